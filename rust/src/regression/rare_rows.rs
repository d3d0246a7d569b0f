//! What a uniform sample would miss: the rows of a rare class or flag, and the one row on which a
//! logarithm or a quotient is undefined.

#[derive(Default)]
pub struct RareRows {
    /// For each row, the largest square of its values' distances from their means, in deviations.
    pub rarity: Vec<f32>,
    /// For each column, the rows of its lowest and highest values, and one where it is 0.
    pub extremes: Vec<usize>,
}

impl RareRows {
    /// Takes note of one column, given its mean and deviation.
    pub fn note(
        &mut self,
        rows: &[usize],
        value: impl Fn(usize) -> f64,
        (mean, deviation): (f64, f64),
    ) {
        self.rarity.resize(rows.len(), 0.0);
        let scale = if deviation > 0.0 { 1.0 / deviation } else { 0.0 };
        let (mut lowest, mut highest, mut zero) = ((f64::MAX, rows[0]), (f64::MIN, rows[0]), None);
        for (&row, rarity) in rows.iter().zip(&mut self.rarity) {
            let value = value(row);
            let distance = ((value - mean) * scale).abs().min(1e9) as f32;
            *rarity = rarity.max(distance * distance);
            lowest = if value < lowest.0 { (value, row) } else { lowest };
            highest = if value > highest.0 { (value, row) } else { highest };
            zero = if value == 0.0 { Some(row) } else { zero };
        }
        self.extremes.extend([lowest.1, highest.1].into_iter().chain(zero));
    }
}
