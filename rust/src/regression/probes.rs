//! Made-up inputs a little beyond the data, on which a sound formula stays calm.

use crate::Rng;
use crate::regression::dataset::{Column, Dataset, name_and_lag};

const ROWS: usize = 192;
const TEST_SIGNAL_ROWS: usize = 1024;
const LONGEST_PIECE: usize = 100;
/// How far a probe lies beyond a row, as a share of the way from another row.
const REACH: f64 = 0.15;

/// A column for each variable, in the user's units, given the rows of a sample.
pub fn probes(data: &Dataset, rows: &[usize]) -> Vec<Vec<f64>> {
    let variables = 0..data.columns.len();
    if data.output.is_some() {
        return variables.map(|variable| test_signal(data, variable, rows)).collect();
    }
    let pairs = row_pairs(data, rows);
    let column = |variable| {
        let value = data.values(variable);
        pairs
            .iter()
            .map(|&(row, other)| beyond(value(row), value(other), &data.columns[variable]))
            .collect()
    };
    variables.map(column).collect()
}

/// For each probe, the row that it lies beyond and the row that it moves away from. Moving along
/// such a line keeps whatever linear relations the columns have. Extreme rows come first.
fn row_pairs(data: &Dataset, rows: &[usize]) -> Vec<(usize, usize)> {
    let (mut rng, mut pairs) = (Rng::new(0), Vec::new());
    for variable in
        (0..data.columns.len()).filter(|&variable| !data.columns[variable].is_binary).take(ROWS / 6)
    {
        let value = data.values(variable);
        let extremes = |(low, high), &row| {
            (
                if value(row) < value(low) { row } else { low },
                if value(row) > value(high) { row } else { high },
            )
        };
        let (lowest, highest) = rows.iter().fold((rows[0], rows[0]), extremes);
        pairs.extend([
            (lowest, highest),
            (highest, lowest),
            (lowest, rng.choose(rows)),
            (highest, rng.choose(rows)),
        ]);
    }
    pairs.resize_with(ROWS, || (rng.choose(rows), rng.choose(rows)));
    pairs
}

/// The inputs are pieces of the record in a new order, a little amplified. The output starts as
/// it was measured.
fn test_signal(data: &Dataset, variable: usize, rows: &[usize]) -> Vec<f64> {
    if data.feedback(variable).is_some() {
        return vec![data.values(variable)(rows[0]); TEST_SIGNAL_ROWS];
    }
    let (name, lag) = name_and_lag(data.algebra.variables[variable]);
    let (column, measured, mut rng) =
        (&data.columns[variable], data.table.column(name), Rng::new(0));
    let pieces = std::iter::repeat_with(|| {
        rows[rng.below(rows.len())..].iter().take(1 + rng.below(LONGEST_PIECE))
    })
    .flatten();
    let middle = column.low.midpoint(column.high);
    let signal: Vec<f64> =
        pieces.take(TEST_SIGNAL_ROWS).map(|&row| beyond(measured[row], middle, column)).collect();
    (0..TEST_SIGNAL_ROWS).map(|row| signal[row.saturating_sub(lag)]).collect()
}

/// A column that keeps one sign in the data keeps it in the probes, so that logarithms and
/// reciprocals of it stay sound.
fn beyond(value: f64, other: f64, column: &Column) -> f64 {
    let moved = value + REACH * (value - other);
    match () {
        () if column.is_binary => value,
        () if column.low >= 0.0 => moved.max(0.7 * value),
        () if column.high <= 0.0 => moved.min(0.7 * value),
        () => moved,
    }
}
