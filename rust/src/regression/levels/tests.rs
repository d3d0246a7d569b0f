use nalgebra::{DMatrix, DVector};

use super::equations::{Block, Equations};
use super::shrinkage::{Evidence, Shrinkage};
use crate::Rng;

const ROWS: usize = 64;

#[test]
fn elimination_gives_the_step_and_the_variances_of_dummy_columns() {
    for seed in 0..30 {
        let mut rng = Rng::new(seed);
        let mut numbers = |count| (0..count).map(|_| rng.within(1.0)).collect::<Vec<_>>();
        let [a, b, residuals, first, second] = [ROWS; 5].map(&mut numbers);
        let deviations = [7, 3].map(&mut numbers);
        let codes = [7, 3]
            .map(|levels| (0..ROWS).map(|_| rng.below(levels + 1) as u32).collect::<Vec<_>>());
        let block = |at: usize, slopes| Block {
            slopes,
            codes: &codes[at],
            deviations: &deviations[at],
            ridge: 0.5,
        };
        let blocks = [block(0, &first[..]), block(1, &second[..])];
        let equations = Equations::new(&[&a, &b], &blocks, &residuals, 100);

        let (mut design, mut ridge, mut values) =
            (DMatrix::zeros(ROWS, 12), DVector::zeros(12), DVector::zeros(12));
        design.column_mut(0).copy_from_slice(&a);
        design.column_mut(1).copy_from_slice(&b);
        for (block, &start) in blocks.iter().zip(&equations.starts) {
            for (level, &deviation) in block.deviations.iter().enumerate() {
                (ridge[start + level], values[start + level]) = (block.ridge, deviation);
                for row in (0..ROWS).filter(|&row| block.codes[row] as usize == level) {
                    design[(row, start + level)] = block.slopes[row];
                }
            }
        }
        let inverse =
            (design.tr_mul(&design) + DMatrix::from_diagonal(&ridge)).cholesky().unwrap().inverse();
        let step = &inverse
            * (design.tr_mul(&DVector::from_vec(residuals.clone())) - ridge.component_mul(&values));
        let factored = equations.factored(0.0).unwrap();
        assert!((DVector::from_vec(factored.step()) - step).norm() < 1e-10, "seed {seed}");
        for at in 1..12 {
            let plain = inverse[(0, 0)] + 2.0 * inverse[(0, at)] + inverse[(at, at)];
            assert!((factored.variance(&[0, at]) - plain).abs() < 1e-10, "seed {seed}");
        }
    }
}

#[test]
fn with_equal_information_the_variance_is_the_excess_scatter() {
    for seed in 0..30 {
        let mut rng = Rng::new(seed);
        let (information, spread) = (rng.between((1.0, 50.0)), rng.between((0.0, 3.0)));
        let values: Vec<f64> = (0..20).map(|_| 5.0 + rng.within(spread)).collect();
        let level = |value: &f64| Evidence { information, score: information * value };
        let mean = values.iter().sum::<f64>() / 20.0;
        let scatter = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / 19.0;
        let found = Shrinkage::new(&values.iter().map(level).collect::<Vec<_>>()).variance;
        assert!(
            (found - (scatter - 1.0 / information).max(0.0)).abs() <= 0.011 * scatter,
            "seed {seed}"
        );
    }
}
