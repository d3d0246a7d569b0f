//! The lags at which a system's formulas may read each signal, as the records suggest them.

use std::collections::BTreeSet;

use crate::eval::recurrence::LANES;
use crate::optimize::{dot, orthonormalise, project_out_all, square_within};
use crate::regression::config::Lags;

/// For each signal its lags: the usual few, and any dead time or season that shows beyond them.
/// The last `outputs` of `signals` are outputs. Records of these `lengths` follow one another.
pub fn find_lags(
    signals: &[Vec<f64>],
    outputs: usize,
    lengths: &[usize],
    config: &Lags,
) -> Vec<Vec<usize>> {
    let (inputs, total) = (signals.len() - outputs, lengths.iter().sum::<usize>());
    let first = |signal: usize| usize::from(signal >= inputs);
    let mut lags: Vec<BTreeSet<_>> =
        (0..signals.len()).map(|at| (first(at)..=config.usual).collect()).collect();
    let shortest = lengths.iter().copied().min().unwrap_or(0);
    let longest = lengths.iter().copied().max().unwrap_or(0);
    let window = (total / 5).min(longest / 3).min(shortest.saturating_sub(1));
    let window = window.min(config.most_candidates / signals.len());
    let (mut rows, mut start) = (Vec::new(), 0);
    for length in lengths {
        rows.extend(start + window..start + length);
        start += length;
    }
    // Evenly spaced rows could keep in step with a periodic input.
    let count = rows.len().min(config.rows);
    let pick = |at: usize| at * rows.len() / count + at * at % (rows.len() / count);
    let rows: Vec<_> = (0..count).map(|at| rows[pick(at)]).collect();
    if window > config.usual && rows.len() > 3 * signals.len() * (config.usual + 1) {
        let search = Search {
            signals: signals.iter().map(|own| standardised(own)).collect(),
            rows,
            window,
            config,
        };
        for output in inputs..signals.len() {
            let mut found = search.one_step(output, &first);
            let undelayed = (0..inputs).filter(|&input| found.iter().all(|own| own.0 != input));
            let delayed: Vec<_> = undelayed
                .filter_map(|input| Some((input, search.dead_time(input, output)?)))
                .collect();
            found.extend(delayed);
            for (signal, lag) in found {
                let reach = if signal < inputs { config.neighbours } else { 0 };
                lags[signal].extend(lag - reach..=(lag + reach).min(window));
            }
        }
    }
    lags.into_iter().map(Vec::from_iter).collect()
}

fn standardised(values: &[f64]) -> Vec<f64> {
    let (mean, deviation) = crate::problem::mean_and_deviation(values, &vec![1.0; values.len()]);
    values
        .iter()
        .map(|value| if deviation > 0.0 { (value - mean) / deviation } else { 0.0 })
        .collect()
}

struct Search<'a> {
    signals: Vec<Vec<f64>>,
    /// Each has `window` rows of its own record before it.
    rows: Vec<usize>,
    window: usize,
    config: &'a Lags,
}

impl Search<'_> {
    /// It is padded with zeros.
    fn column(&self, values: &[f64], lag: usize, power: i32) -> Vec<f64> {
        let mut column: Vec<_> = self
            .rows
            .iter()
            .map(|&row| {
                [1.0, values[row - lag], values[row - lag] * values[row - lag]][power as usize]
            })
            .collect();
        column.resize(column.len().next_multiple_of(LANES), 0.0);
        column
    }

    /// The signals and lags that forward selection adds to a linear prediction one step ahead. A
    /// square is tried too, as an input may act only through that.
    fn one_step(&self, output: usize, first: &dyn Fn(usize) -> usize) -> Vec<(usize, usize)> {
        let (config, mut errors) = (self.config, self.column(&self.signals[output], 0, 1));
        let (width, variance) = (errors.len(), dot(&errors, &errors));
        let mut basis = self.column(&self.signals[output], 0, 0);
        for (signal, values) in self.signals.iter().enumerate() {
            basis
                .extend((first(signal)..=config.usual).flat_map(|lag| self.column(values, lag, 1)));
            basis
                .extend((first(signal)..=config.usual).flat_map(|lag| self.column(values, lag, 2)));
        }
        let left = self.rows.len().saturating_sub(basis.len() / width).max(1) as f64;
        let rivals = 2 * self.signals.len() * self.window;
        let chance = 2.0 * (libm::log(rivals as f64) + config.least_nats) / left;
        let mut found = Vec::new();
        while found.len() < config.most_found {
            orthonormalise(&mut basis, width);
            project_out_all(&basis, &mut errors);
            let (total, mut best) = (dot(&errors, &errors), (0.0, None));
            for (signal, values) in
                self.signals.iter().enumerate().filter(|_| total > 1e-20 * variance)
            {
                for (lag, power) in
                    (config.usual + 1..=self.window).flat_map(|lag| [(lag, 1), (lag, 2)])
                {
                    let column = self.column(values, lag, power);
                    let (whole, along) = (dot(&column, &column), dot(&column, &errors));
                    let new = whole - square_within(&basis, &column);
                    let gain = -libm::log1p(-(along * along / (new * total)).min(1.0 - 1e-9));
                    // A long lag costs initial values, and so must be worth more.
                    let price = config.price * libm::log(lag as f64 / config.usual as f64);
                    let lead = gain - price.max(chance) - 1e-6 * lag as f64;
                    if new > 1e-10 * whole && lead > best.0 {
                        best = (lead, Some((signal, lag, column)));
                    }
                }
            }
            let Some((signal, lag, column)) = best.1 else { break };
            found.push((signal, lag));
            basis.extend(column);
        }
        found
    }

    /// The delay at which a filter of the first or second order follows the output far better
    /// than at any usual lag. Noise hides that from a prediction one step ahead.
    fn dead_time(&self, input: usize, output: usize) -> Option<usize> {
        let centred = |mut column: Vec<f64>| {
            let mean = column.iter().sum::<f64>() / self.rows.len() as f64;
            column[..self.rows.len()].iter_mut().for_each(|value| *value -= mean);
            column
        };
        let (target, mut left) =
            (centred(self.column(&self.signals[output], 0, 1)), vec![1.0_f64; self.window + 1]);
        let times = (0..)
            .map(|step| libm::pow(2.0, f64::from(step) / 1.5))
            .take_while(|&time| time <= self.signals[input].len() as f64);
        for (time, share) in times.flat_map(|time| [0.0, 0.3, 1.0].map(|share| (time, share))) {
            let (poles, mut states) =
                ([time, share * time].map(|time| libm::exp(-1.0 / time)), [0.0; 2]);
            let filter = |&value: &f64| {
                states[0] = value + poles[0] * (states[0] - value);
                states[1] = states[0] + poles[1] * (states[1] - states[0]);
                states[1]
            };
            let filtered: Vec<_> = self.signals[input].iter().map(filter).collect();
            for (lag, left) in left.iter_mut().enumerate() {
                let column = centred(self.column(&filtered, lag, 1));
                let share =
                    dot(&column, &target).powi(2) / (dot(&column, &column) * dot(&target, &target));
                *left = left.min(1.0 - share);
            }
        }
        let usual = left[..=self.config.usual].iter().copied().fold(1.0, f64::min);
        let (lag, &least) = left.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1))?;
        let (most_left, ratio) = self.config.dead_time;
        ((self.config.usual + 1..self.window).contains(&lag)
            && least < most_left
            && least < ratio * usual)
            .then_some(lag)
    }
}
