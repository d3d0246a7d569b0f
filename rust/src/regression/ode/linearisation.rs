//! How the states along a path answer small changes in their rates and their starts.
//!
//! Along a simulation these are the sensitivity equations. Along a smoothed path, where nothing is
//! fed back, they are plain integrals: the integral form of the equations.

use nalgebra::{DMatrix, DVector};

use super::field::{Evaluation, Field, Forcing, padded};
use super::integrator::Path;
use super::scorer::Scorer;
use super::smoothing::Smoothed;
use super::transitions::transitions;
use crate::optimize::NormalEquations;
use crate::vector::vectorized;

const LANES: usize = 4;

pub struct Linearisation<'a> {
    pub scorer: &'a Scorer,
    pub path: Path,
    /// A column for each variable, at the middle of each step.
    pub variables: Vec<Vec<f64>>,
    /// The path's own, there.
    rates: Vec<Vec<f64>>,
    /// For each step and state: its slope by each earlier state, and then by each rate.
    transitions: Vec<f64>,
}

/// The dot products of some forcings' weighted effects, and last of the residuals, once the start of
/// each segment has made up for what it can.
pub struct Products {
    pub matrix: DMatrix<f64>,
    /// For each segment and state, the change of its start that stands in for each column.
    pub starts: Vec<f64>,
    /// The squared residuals that the starts remove.
    pub explained: f64,
    /// The most that a change of a start grows by.
    pub growth: f64,
    pub nanoseconds: usize,
}

impl Products {
    pub fn loss(&self) -> f64 {
        let last = self.matrix[self.matrix.len() - 1];
        if last.is_finite() { last.max(0.0) } else { f64::INFINITY }
    }

    pub fn normal(&self) -> Option<NormalEquations> {
        let count = self.matrix.nrows() - 1;
        let gradient = DVector::from_fn(count, |at, _| self.matrix[(at, count)]);
        NormalEquations::of(self.matrix.view((0, 0), (count, count)).into(), gradient)
    }

    /// `starts`, moved to suit `changes` of the parameters and a `share` of the residuals.
    pub fn moved(&self, starts: &[f64], changes: &[f64], share: f64) -> Vec<f64> {
        let own = |(start, row): (&f64, &[f64])| {
            let caused: f64 = row.iter().zip(changes).map(|(a, b)| a * b).sum();
            start + share * row[row.len() - 1] - caused
        };
        starts.iter().zip(self.starts.chunks_exact(self.matrix.nrows())).map(own).collect()
    }
}

impl<'a> Linearisation<'a> {
    /// `path` is the simulation of `field`.
    pub fn of_simulation(scorer: &'a Scorer, field: Field, path: Path) -> Self {
        let (count, has_jumps) = (scorer.scales.len(), field.has_jumps());
        let mut variables = columns(scorer, &path);
        let changes = variables.split_off(variables.len() - count);
        let lengths = variables.remove(0);
        // A secant across a whole step sees the jump that it passes, where a slope would not.
        let secants = |state: usize| {
            let reach = |(value, change): (&f64, &f64)| {
                let least = 1e-6 * (1e-2 * scorer.scales[state] + value.abs());
                if has_jumps { least.max(0.5 * change.abs()) } else { least }
            };
            let reaches: Vec<f64> =
                variables[state].iter().zip(&changes[state]).map(reach).collect();
            let [mut above, below] = [1.0, -1.0].map(|sign| {
                let moved =
                    variables[state].iter().zip(&reaches).map(|(a, b)| a + sign * b).collect();
                let all = variables
                    .iter()
                    .enumerate()
                    .map(|(at, own)| if at == state { &moved } else { own });
                Evaluation::new(field, all).rates
            });
            for (above, below) in above.iter_mut().zip(below) {
                for ((slope, low), reach) in above.iter_mut().zip(below).zip(&reaches) {
                    *slope = Some((*slope - low) / (2.0 * reach))
                        .filter(|own| own.is_finite())
                        .unwrap_or(0.0);
                }
            }
            above
        };
        let slopes: Vec<Vec<Vec<f64>>> = (0..count).map(secants).collect();
        let rates = Evaluation::new(field, &variables).rates;
        let transitions =
            transitions(scorer, &lengths, |state, rate, step| slopes[state][rate][step]);
        Self { scorer, path, variables, rates, transitions }
    }

    pub fn of_smoothed(scorer: &'a Scorer, smoothed: &[Smoothed]) -> Self {
        let (paths, mut path) = (&scorer.paths, Path::default());
        let (order, mut rates) = (paths.order, vec![Vec::new(); smoothed.len()]);
        for segment in &scorer.segments {
            let all = |row| {
                (0..order).flat_map(move |at| smoothed.iter().map(move |one| (one.jets[row], at)))
            };
            let mut state: Vec<f64> = all(segment.start).map(|(jet, at)| jet[at]).collect();
            for row in segment.clone() {
                path.states.extend_from_slice(&state);
                path.steps_before.push(rates[0].len());
                if row + 1 == segment.end {
                    break;
                }
                let step = paths.times[row + 1] - paths.times[row];
                let ends = || all(row).zip(all(row + 1)).map(|((a, at), (b, _))| (a, b, at));
                path.steps.push(step);
                path.steps.extend(ends().map(|(a, b, at)| {
                    0.5 * (a[at] + b[at]) + step / 8.0 * (a[at + 1] - b[at + 1])
                }));
                path.steps
                    .extend(paths.inputs_at(row, 0.5 * step).chain(state.iter().map(|_| 0.0)));
                for (place, (a, b, at)) in ends().enumerate() {
                    if at + 1 < order {
                        // A position must be the integral of the velocity that is used.
                        state[place] += step * (0.5 * (a[1] + b[1]) + step / 12.0 * (a[2] - b[2]));
                        continue;
                    }
                    let bend = step * step / 48.0 * (a[at + 3] + b[at + 3]);
                    rates[place % smoothed.len()].push((b[at] - a[at]) / step - bend);
                    state[place] = b[at];
                }
            }
        }
        let mut variables = columns(scorer, &path);
        variables.truncate(variables.len() - scorer.scales.len());
        let transitions = transitions(scorer, &variables.remove(0), |_, _, _| 0.0);
        Self {
            scorer,
            path,
            variables,
            rates: rates.into_iter().map(padded).collect(),
            transitions,
        }
    }

    /// A lower loss than this is beyond what a linear model of the path can predict.
    pub fn least_credible_loss(&self) -> f64 {
        let scorer = self.scorer;
        scorer.least_loss() + scorer.config.credible_share * scorer.loss(&self.path)
    }

    /// What takes the path's rates to those of `evaluation`.
    pub fn change(&self, evaluation: &Evaluation) -> Forcing {
        let difference =
            |(new, old): (&Vec<f64>, &Vec<f64>)| new.iter().zip(old).map(|(a, b)| a - b).collect();
        evaluation.rates.iter().zip(&self.rates).map(difference).enumerate().collect()
    }

    /// For the residuals that `field` should leave, and its parameters at the places `free`.
    pub fn products_of(&self, field: Field, free: &[usize]) -> Products {
        let mut evaluation = Evaluation::new(field, &self.variables);
        self.products(&evaluation.forcings(free), &self.change(&evaluation))
    }

    /// The residuals are those after `change`.
    pub fn products(&self, forcings: &[Forcing], change: &Forcing) -> Products {
        let (scorer, paths) = (self.scorer, &self.scorer.paths);
        let (count, given) = (scorer.scales.len(), paths.states.len());
        let (last, span) = (count + forcings.len(), count + given);
        let width = (last + 1).next_multiple_of(LANES);
        let all = forcings.iter().chain([change]).zip(count..);
        let sources: Vec<(usize, &[f64])> = all
            .flat_map(|(own, at)| {
                own.iter().map(move |(rate, values)| ((count + rate) * width + at, &values[..]))
            })
            .collect();
        // A row for each state and then each rate, with a column for each start and then each forcing.
        let (mut effects, mut next) = (vec![0.0; span * width], vec![0.0; count * width]);
        let (mut sums, mut weighted) = (vec![0.0; width * width], vec![0.0; width]);
        let (mut starts, mut explained, mut growth) = (Vec::new(), 0.0, 0.0);
        for (index, segment) in scorer.segments.iter().enumerate() {
            effects.fill(0.0);
            (0..count).for_each(|state| effects[state * width + state] = 1.0);
            sums[..count * width].fill(0.0);
            let start = &self.path.states[segment.start * count..][..count];
            for (state, (gap, weight)) in scorer.anchor_residuals(index, start).enumerate() {
                sums[state * width + state] += weight;
                sums[state * width + last] += weight * gap;
                sums[last * width + last] += weight * gap * gap;
            }
            vectorized!(for row in segment.clone() {
                for step in self.path.steps_before[row.saturating_sub(1).max(segment.start)]
                    ..self.path.steps_before[row]
                {
                    for &(place, values) in &sources {
                        effects[place] = values[step];
                    }
                    next.fill(0.0);
                    let slopes = self.transitions[step * count * span..].chunks_exact(span);
                    for (next, slopes) in next.chunks_exact_mut(width).zip(slopes) {
                        for (earlier, &slope) in effects.chunks_exact(width).zip(slopes) {
                            add(next, slope, earlier);
                        }
                    }
                    effects[..count * width].copy_from_slice(&next);
                }
                for (state, own) in effects.chunks_exact(width).take(given).enumerate() {
                    let root = scorer.sqrt_weights[row * given + state];
                    weighted.fill(0.0);
                    add(&mut weighted, root, own);
                    let residual = paths.states[state][row] - self.path.states[row * count + state];
                    weighted[last] = root * residual - weighted[last];
                    for (at, sums) in sums.chunks_exact_mut(width).take(last + 1).enumerate() {
                        let from = at / LANES * LANES;
                        add(&mut sums[from..], weighted[at], &weighted[from..]);
                    }
                }
            });
            for (state, start) in (0..count).flat_map(|a| (0..count).map(move |b| (a, b))) {
                let scale = scorer.scales[start] / scorer.scales[state];
                growth = (scale * effects[state * width + start]).abs().max(growth);
            }
            explained += eliminate(&mut sums, (count, last, width), &mut starts);
        }
        let entry = |a: usize, b: usize| sums[(count + a.min(b)) * width + count + a.max(b)];
        let matrix = DMatrix::from_fn(forcings.len() + 1, forcings.len() + 1, entry);
        let per_step = 60 + 4 * sources.len() + count * span * (width + 8) / 3;
        let nanoseconds =
            self.rates[0].len() * per_step + paths.rows() * given * last * (width + 24) / 8;
        Products { matrix, starts, explained, growth, nanoseconds }
    }
}

#[inline(always)]
fn add(sums: &mut [f64], scale: f64, values: &[f64]) {
    for (sums, values) in
        sums.as_chunks_mut::<LANES>().0.iter_mut().zip(values.as_chunks::<LANES>().0)
    {
        *sums = std::array::from_fn(|at| sums[at] + scale * values[at]);
    }
}

/// Eliminates the first `count` columns from the upper triangle `sums`, and appends the others'
/// regressions on them to `starts`. Returns what the last column's square loses.
fn eliminate(
    sums: &mut [f64],
    (count, last, width): (usize, usize, usize),
    starts: &mut Vec<f64>,
) -> f64 {
    let (diagonal, mut explained) =
        ((0..count).map(|at| sums[at * width + at]).collect::<Vec<_>>(), 0.0);
    for (at, whole) in diagonal.into_iter().enumerate() {
        let (own, later) = sums[at * width..].split_at_mut(width);
        let inverse = if own[at] > 1e-13 * whole { 1.0 / own[at] } else { 0.0 };
        for (other, sums) in (at + 1..=last).zip(later.chunks_exact_mut(width)) {
            let from = other / LANES * LANES;
            add(&mut sums[from..], -own[other] * inverse, &own[from..]);
        }
        explained += own[last] * own[last] * inverse;
        own.iter_mut().for_each(|entry| *entry *= inverse);
    }
    for at in (0..count).rev() {
        let (own, later) = sums[at * width..].split_at_mut(width);
        for (other, solved) in (at + 1..count).zip(later.chunks_exact(width)) {
            (count..=last).for_each(|column| own[column] -= own[other] * solved[column]);
        }
    }
    (0..count).for_each(|at| starts.extend_from_slice(&sums[at * width..][count..=last]));
    explained
}

/// The steps of `path` as padded columns.
fn columns(scorer: &Scorer, path: &Path) -> Vec<Vec<f64>> {
    let width = 1 + 2 * scorer.scales.len() + scorer.paths.inputs.len();
    (0..width)
        .map(|at| padded(path.steps.iter().skip(at).step_by(width).copied().collect()))
        .collect()
}
