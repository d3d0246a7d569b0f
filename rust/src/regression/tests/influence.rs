//! Leverages and the jackknife, against fitting again without each row.

use nalgebra::{DMatrix, DVector};

use super::*;
use crate::optimize::jackknife;

fn least_squares(columns: &DMatrix<f64>, target: &DVector<f64>) -> DVector<f64> {
    columns.tr_mul(columns).cholesky().unwrap().solve(&columns.tr_mul(target))
}

#[test]
fn leverages_and_variances_match_leaving_each_row_out() {
    let mut rng = Rng::new(1985);
    for _ in 0..50 {
        let cell = |_, column| if column == 0 { 1.0 } else { rng.within(1.0).powi(5) };
        let columns = DMatrix::from_fn(ROWS, 3, cell);
        let target = DVector::from_fn(ROWS, |row, _| columns[(row, 1)] + rng.within(1.0));
        let fitted = least_squares(&columns, &target);
        let residuals = &target - &columns * &fitted;
        let influence = jackknife(
            columns.clone().as_mut_slice(),
            residuals.as_slice(),
            fitted.as_slice(),
            ROWS,
        );

        let (mut variances, noise) = (DVector::zeros(3), residuals.norm_squared() / ROWS as f64);
        for row in 0..ROWS {
            let without =
                least_squares(&columns.clone().remove_row(row), &target.clone().remove_row(row));
            let remainder = residuals[row] / (target[row] - (columns.row(row) * &without)[0]);
            assert!(is_close(influence.leverages[row], 1.0 - remainder));
            // An error counts as no less than its expected size.
            let raised = (noise * remainder / residuals[row].powi(2)).max(1.0);
            variances += (without - &fitted).map(|change| raised * change * change);
        }
        for (at, [_, free]) in (1..).zip(&influence.supports) {
            let fewer = columns.clone().remove_column(at);
            let worse = (&target - &fewer * least_squares(&fewer, &target)).norm_squared();
            assert!(is_close(free.gain, worse - residuals.norm_squared()));
            assert!(is_close(free.squared_t, fitted[at].powi(2) / variances[at]));
        }
    }
}
