//! States and their rates from noisy rows, by local polynomials (Fan and Gijbels 1996).

use std::ops::Range;

use super::paths::{Paths, spread};
use crate::regression::config::Odes;
use crate::regression::scaling::median;

/// A value and so many of its derivatives.
const JET: usize = 5;
pub type Jet = [f64; JET];

/// A polynomial's degree, and the rows that it spans on each side.
#[derive(Clone, Copy)]
pub struct Window {
    pub degree: usize,
    pub half: usize,
    /// The mean squared error on new rows, by generalised cross-validation.
    pub error: f64,
}

/// A polynomial at the row that it was fitted around.
#[derive(Clone, Copy, Default)]
struct Local {
    jet: Jet,
    /// Of each of those, for noise of variance 1. The first is the row's leverage.
    variances: Jet,
}

/// One signal, in pieces that are smoothed apart.
#[derive(Clone, Copy)]
pub struct Signal<'a> {
    pub times: &'a [f64],
    pub values: &'a [f64],
    pub pieces: &'a [Range<usize>],
}

impl Signal<'_> {
    fn around(&self, row: usize, half: usize) -> Range<usize> {
        let piece = &self.pieces[self.pieces.partition_point(|piece| piece.end <= row)];
        let count = piece.len().min(2 * half + 1);
        let first = row.saturating_sub(half).clamp(piece.start, piece.end - count);
        first..first + count
    }

    /// The fit of each degree up to `most`, by orthogonal polynomials. Too few rows repeat the last.
    fn fits(&self, row: usize, half: usize, most: usize) -> Vec<Local> {
        let (rows, now) = (self.around(row, half), self.times[row]);
        let reach = 1.2 * (now - self.times[rows.start]).max(self.times[rows.end - 1] - now);
        // For each row: its place, weight and value, and the last two polynomials there.
        let point = |at: usize| {
            let place = if at == row { 0.0 } else { (self.times[at] - now) / reach };
            [place, 1.0 - place * place, self.values[at] - self.values[row], 1.0, 0.0]
        };
        let mut points: Vec<[f64; 5]> = rows.clone().map(point).collect();
        let (mut own, mut before, mut last_norm) = ([1.0, 0.0, 0.0, 0.0, 0.0], [0.0; JET], 1.0);
        let (mut fit, mut fits) = (Local::default(), Vec::with_capacity(most + 1));
        fit.jet[0] = self.values[row];
        for _ in 0..=most.min(rows.len().saturating_sub(2).max(rows.len().min(2) - 1)) {
            let (mut norm, mut moment, mut product) = (0.0, 0.0, 0.0);
            for &[place, weight, value, height, _] in &points {
                norm += weight * height * height;
                moment += weight * height * height * place;
                product += weight * height * value;
            }
            if norm < 1e-24 {
                break;
            }
            for (at, slope) in own.iter().enumerate() {
                fit.jet[at] += slope * product / norm;
                fit.variances[at] += slope * slope / norm;
            }
            fits.push(fit);
            let (centre, ratio) = (moment / norm, norm / last_norm);
            for [place, _, _, height, lower] in &mut points {
                (*height, *lower) = ((*place - centre) * *height - ratio * *lower, *height);
            }
            let next = std::array::from_fn(|at| {
                let carried = if at > 0 { at as f64 * own[at - 1] / reach } else { 0.0 };
                carried - centre * own[at] - ratio * before[at]
            });
            (own, before, last_norm) = (next, own, norm);
        }
        fits.resize(most + 1, fit);
        fits
    }

    /// The smoothest window among those that predict about best.
    pub fn window(&self, config: &Odes) -> Window {
        let (rows, mut half, mut tried) = (self.times.len(), 3, Vec::new());
        let probes: Vec<usize> = (0..rows).step_by(rows.div_ceil(config.probes)).collect();
        let longest = self.pieces.iter().map(Range::len).max().unwrap_or(0);
        loop {
            let most = (2 * half - 1).min(if half <= 12 { 9 } else { 5 });
            let mut sums = vec![(0.0, 0.0); most + 1];
            for &row in &probes {
                for (sum, fit) in sums.iter_mut().zip(self.fits(row, half, most)) {
                    let residual = self.values[row] - fit.jet[0];
                    *sum = (sum.0 + residual * residual, sum.1 + fit.variances[0]);
                }
            }
            for degree in (3..=most).step_by(2) {
                let count = probes.len() as f64;
                let left = (1.0 - sums[degree].1 / count).max(1e-3);
                let error = sums[degree].0 / count / (left * left);
                tried.push((left, Window { degree, half, error }));
            }
            if 2 * half + 1 >= longest || half >= config.widest {
                break;
            }
            half += (half / 3).max(1);
        }
        let least = tried.iter().map(|one| one.1.error).fold(f64::INFINITY, f64::min);
        let limit = least * (1.0 + config.window_slack / (probes.len() as f64).sqrt());
        let near = tried.iter().filter(|one| one.1.error <= limit);
        near.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or(&tried[0]).1
    }
}

/// One state at each row.
#[derive(Clone)]
pub struct Smoothed {
    pub window: Window,
    pub jets: Vec<Jet>,
    /// The inverse variances of the derivative that the equations give.
    pub precisions: Vec<f64>,
}

impl Smoothed {
    /// `signal` is what `base(row)` leaves of the state.
    pub fn new(signal: Signal, base: impl Fn(usize) -> Jet, order: usize, config: &Odes) -> Self {
        let (window, rows) = (signal.window(config), 0..signal.times.len());
        let fit = |row| signal.fits(row, window.half, window.degree)[window.degree];
        let fits: Vec<Local> = rows.clone().map(fit).collect();
        let variance = |row: usize| {
            let (mut squares, mut freedom) = (0.0, 1e-3);
            for at in signal.around(row, window.half) {
                squares += (signal.values[at] - fits[at].jet[0]).powi(2);
                freedom += (1.0 - fits[at].variances[0]).max(0.0);
            }
            squares / freedom * fits[row].variances[order]
        };
        let variances: Vec<f64> = rows.clone().map(variance).collect();
        let whole = |row: usize| {
            let base = base(row);
            std::array::from_fn(|at| base[at] + fits[row].jet[at])
        };
        let jets: Vec<Jet> = rows.map(whole).collect();
        let size = config.rate_floor * spread(&column(&jets, order));
        let least = median(variances.iter().copied(), &vec![1.0; jets.len()]) + size * size;
        let precisions = variances.iter().map(|own| 1.0 / (own + least)).collect();
        Self { window, jets, precisions }
    }

    pub fn all(paths: &Paths, config: &Odes) -> Vec<Self> {
        let own = |signal| Self::new(signal, |_| [0.0; JET], paths.order, config);
        signals(paths).map(own).collect()
    }
}

pub fn signals(paths: &Paths) -> impl Iterator<Item = Signal<'_>> {
    paths.states.iter().map(|values| Signal { times: &paths.times, values, pieces: &paths.pieces })
}

pub fn column(jets: &[Jet], derivative: usize) -> Vec<f64> {
    jets.iter().map(|jet| jet[derivative]).collect()
}

/// A column for each variable: the states, any velocities, and the inputs.
pub fn variables(paths: &Paths, smoothed: &[Smoothed]) -> Vec<Vec<f64>> {
    let states =
        (0..paths.order).flat_map(|at| smoothed.iter().map(move |one| column(&one.jets, at)));
    states.chain(paths.inputs.iter().cloned()).collect()
}

/// The states and any velocities at the first row of each segment, each with its variance.
pub fn starts(paths: &Paths, segments: &[Range<usize>], config: &Odes) -> Vec<(f64, f64)> {
    let windows: Vec<Window> = signals(paths).map(|signal| signal.window(config)).collect();
    let own = |rows: &Range<usize>| {
        let fit = |(signal, own): (Signal, &Window)| {
            (signal.fits(rows.start, own.half, own.degree)[own.degree], own.error)
        };
        let fits: Vec<(Local, f64)> = signals(paths).zip(&windows).map(fit).collect();
        let each = |at: usize| {
            fits.iter().map(move |(fit, noise)| (fit.jet[at], noise * fit.variances[at]))
        };
        (0..paths.order).flat_map(each).collect::<Vec<_>>()
    };
    segments.iter().flat_map(own).collect()
}
