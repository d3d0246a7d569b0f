//! How much the levels of a category differ, as in a random-effects meta-analysis.

/// Newton's method needs a few, as the equation is nearly linear.
const STEPS: usize = 12;

/// What the rows of one level say of its value.
#[derive(Clone, Copy, Default)]
pub struct Evidence {
    /// The inverse of the variance of the level's own estimate.
    pub information: f64,
    /// That estimate times the information.
    pub score: f64,
}

impl Evidence {
    /// The estimate under a prior of mean 0 and this variance.
    pub fn shrunk(self, variance: f64) -> f64 {
        self.score * variance / (1.0 + self.information * variance)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Shrinkage {
    /// Of the levels' true values.
    pub variance: f64,
    /// Twice the logarithm of the evidence for that, against one value for all.
    pub gain: f64,
    /// How many free constants the shrunk values are worth.
    pub freedom: f64,
    /// Twice the nats that state the values as precisely as the data tell them.
    pub length: f64,
}

impl Shrinkage {
    /// The variance is the one at which the estimates scatter as they should (Paule and Mandel
    /// 1982).
    pub fn new(levels: &[Evidence]) -> Self {
        let estimate = |one: &Evidence| (one.score / one.information, 1.0 / one.information);
        let estimates: Vec<(f64, f64)> =
            levels.iter().filter(|one| one.information > 1e-200).map(estimate).collect();
        // The weighted sum of squares, minus its slope by the variance, and the sum of the weights.
        let scatter = |variance: f64| {
            let weighted = estimates.iter().map(|&(value, own)| (value, 1.0 / (own + variance)));
            let total: f64 = weighted.clone().map(|one| one.1).sum();
            let mean: f64 = weighted.clone().map(|(value, weight)| value * (weight / total)).sum();
            weighted.fold((0.0, 0.0, total), |(sum, slope, total), (value, weight)| {
                let square = weight * (value - mean) * (value - mean);
                (sum + square, slope + weight * square, total)
            })
        };
        let (expected, alike) = (estimates.len() as f64 - 1.0, scatter(0.0));
        if expected < 1.0 || alike.0 <= expected {
            return Self::default();
        }
        let (mut variance, mut now) = (0.0, alike);
        for _ in 0..STEPS {
            if now.0 < 1.01 * expected {
                break;
            }
            variance += (now.0 / expected - 1.0) * now.0 / now.1;
            now = scatter(variance);
        }
        let ratios = estimates.iter().map(|one| variance / one.1);
        let length = ratios.clone().map(libm::log1p).sum::<f64>() + libm::log(now.2 / alike.2);
        let freedom = ratios.map(|ratio| ratio / (1.0 + ratio)).sum::<f64>();
        let found = Self { variance, gain: alike.0 - now.0 - length, freedom, length };
        if found.gain.is_finite() { found } else { Self::default() }
    }
}
