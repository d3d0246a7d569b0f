//! Which rows of a large table stand in for all of them.

use crate::Rng;
use crate::regression::dataset::Dataset;

/// A sample holds no more numbers than this, however many variables there are.
const MOST_CELLS: usize = 1 << 22;
/// A long record is simulated in stretches of this many rows.
const STRETCH: usize = 1024;
/// A value is rare if it is more than this many deviations from its column's mean.
const RARE: f64 = 3.0;
/// Rare rows are drawn more often, but at most this share of a sample is owed to that.
const RARE_SHARE: f64 = 1.0 / 3.0;

/// TableObjective in order, with weights that make their loss an unbiased estimate of the whole table's.
#[derive(Clone)]
pub struct Subset {
    pub rows: Vec<usize>,
    pub weights: Vec<f64>,
}

impl Subset {
    /// With their own weights.
    pub fn of(data: &Dataset, rows: Vec<usize>) -> Self {
        Self { weights: rows.iter().map(|&row| data.weights[row]).collect(), rows }
    }

    /// About `most` rows, and up to a quarter more from the start of `required`.
    pub fn new(data: &Dataset, most: usize, required: &[usize], rng: &mut Rng) -> Self {
        let most = most.min(256.max(MOST_CELLS / data.columns.len().max(1)));
        if data.rows.len() <= most {
            Self::of(data, data.rows.clone())
        } else if data.output.is_some() {
            Self::of(data, stretches(&data.rows, most, rng))
        } else {
            Self::by_priority(data, most, &required[..required.len().min(most / 4)], rng)
        }
    }

    /// Priority sampling (Duffield, Lund and Thorup 2007): heavy and rare rows are likelier to be
    /// drawn, and then count for less.
    fn by_priority(data: &Dataset, most: usize, required: &[usize], rng: &mut Rng) -> Self {
        let weight = |place: usize| data.weights[data.rows[place]];
        let excess =
            |place: usize| (f64::from(data.rare_rows.rarity[place]) / (RARE * RARE) - 1.0).max(0.0);
        let places = 0..data.rows.len();
        let plain: f64 = places.clone().map(weight).sum();
        let rare: f64 = places.clone().map(|place| weight(place) / plain * excess(place)).sum();
        let boost = (RARE_SHARE / (1.0 - RARE_SHARE) / rare).min(1.0);
        let importance = |place| weight(place) / plain * (1.0 + boost * excess(place));

        let mut ranked: Vec<_> =
            places.map(|place| (importance(place) / (1.0 - rng.unit()), place)).collect();
        let (drawn, &mut (threshold, _), _) =
            ranked.select_nth_unstable_by(most, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let drawn = drawn.iter().map(|&(_, place)| {
            (data.rows[place], weight(place) * (threshold / importance(place)).max(1.0))
        });
        let mut rows: Vec<_> =
            required.iter().map(|&row| (row, data.weights[row])).chain(drawn).collect();
        // A required row is certain to be drawn, and so keeps its own weight.
        rows.sort_by_key(|&(row, _)| row);
        rows.dedup_by_key(|&mut (row, _)| row);
        let (rows, weights) = rows.into_iter().unzip();
        Self { rows, weights }
    }

    pub fn only(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let pairs = self.rows.iter().copied().zip(self.weights.iter().copied());
        let (rows, weights) = pairs.filter(|&(row, _)| is_kept(row)).unzip();
        Self { rows, weights }
    }
}

/// One stretch from each of some even parts of `rows`.
fn stretches(rows: &[usize], most: usize, rng: &mut Rng) -> Vec<usize> {
    let length = STRETCH.min(most);
    let bound = |part: usize| (part as u64 * rows.len() as u64 / (most / length) as u64) as usize;
    let pick = |part| {
        &rows[bound(part) + rng.below(bound(part + 1) - bound(part) - length + 1)..][..length]
    };
    (0..most / length).flat_map(pick).copied().collect()
}
