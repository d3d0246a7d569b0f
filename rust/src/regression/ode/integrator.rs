//! Dormand and Prince's Runge-Kutta method of order 5, with adaptive steps and bounded work.

use std::ops::Range;

use super::field::{Field, Program};
use super::paths::{Interpolation, Paths};

const TIMES: [f64; 6] = [0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
#[rustfmt::skip]
const STAGES: [&[f64]; 6] = [
    &[0.2],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];
#[rustfmt::skip]
const ERRORS: [f64; 7] =
    [71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -0.025];

/// The share of a state's size that counts as its scale, where that is more.
const RELATIVE: f64 = 0.01;
/// A step that cannot be shortened fails at this error, unless the field has jumps.
const WORST_ERROR: f64 = 1e-3;
/// Where friction sticks no step is short enough, so the shortest is this many times longer.
const JUMP_STEP_FACTOR: usize = 8;

/// The states of a simulation or a smoother.
#[derive(Clone, Default)]
pub struct Path {
    /// All states of one row after another.
    pub states: Vec<f64>,
    /// For each step: its length, the variables at its middle, and each state's change.
    pub steps: Vec<f64>,
    /// For each row, how many steps come before it.
    pub steps_before: Vec<usize>,
}

#[derive(Clone, Copy)]
pub struct Precision<'a> {
    /// Of each state.
    pub scales: &'a [f64],
    pub tolerance: f64,
    /// After so many steps between two rows, the rest is crossed in as many at most.
    pub substeps: usize,
    /// The most steps in all.
    pub allowance: usize,
    /// A state has exploded once it is this many times its start and its scale.
    pub bound: f64,
}

pub struct Integrator<'a> {
    program: Program,
    paths: &'a Paths,
    precision: Precision<'a>,
    has_jumps: bool,
    pub keeps_steps: bool,
    /// How many steps have been tried.
    pub tried: usize,
    /// For each state, its rate at each stage.
    slopes: Vec<[f64; 7]>,
    rates: Vec<f64>,
}

impl<'a> Integrator<'a> {
    pub fn new(field: Field, paths: &'a Paths, precision: Precision<'a>) -> Self {
        Self {
            program: Program::new(field),
            paths,
            precision,
            has_jumps: field.has_jumps(),
            keeps_steps: true,
            tried: 0,
            slopes: vec![[0.0; 7]; precision.scales.len()],
            rates: vec![0.0; field.template.tapes.len()],
        }
    }

    /// About how long it has worked.
    pub fn nanoseconds(&self) -> usize {
        6 * self.tried * (self.program.nanoseconds() + 5 * self.slopes.len())
    }

    /// Fills in one stage, at the states that the program holds.
    #[inline(always)]
    fn stage(&mut self, stage: usize, row: usize, time: f64) {
        let (count, given) = (self.slopes.len(), self.rates.len());
        let variables = self.program.variables();
        for (input, value) in variables[count..].iter_mut().zip(self.paths.inputs_at(row, time)) {
            *input = value;
        }
        let (lower, highest) = self.slopes.split_at_mut(count - given);
        lower.iter_mut().zip(&variables[given..]).for_each(|(own, &rate)| own[stage] = rate);
        self.program.run(&mut self.rates);
        highest.iter_mut().zip(&self.rates).for_each(|(own, &rate)| own[stage] = rate);
    }

    #[inline(always)]
    fn advance<const STAGE: usize>(&mut self, state: &[f64], row: usize, time: f64, step: f64) {
        let moved = self.program.variables().iter_mut().zip(state).zip(&self.slopes);
        for ((moved, start), slopes) in moved {
            let rate: f64 = STAGES[STAGE].iter().zip(slopes).map(|(a, b)| a * b).sum();
            *moved = start + step * rate;
        }
        self.stage(STAGE + 1, row, time + TIMES[STAGE] * step);
    }

    /// Leaves the new states in the program, and returns the error against their scales.
    fn attempt(&mut self, state: &[f64], row: usize, time: f64, step: f64) -> f64 {
        self.tried += 1;
        self.advance::<0>(state, row, time, step);
        self.advance::<1>(state, row, time, step);
        self.advance::<2>(state, row, time, step);
        self.advance::<3>(state, row, time, step);
        self.advance::<4>(state, row, time, step);
        self.advance::<5>(state, row, time, step);
        let mut total = 0.0;
        for ((slopes, scale), value) in self.slopes.iter().zip(self.precision.scales).zip(state) {
            let error: f64 = ERRORS.iter().zip(slopes).map(|(a, b)| a * b).sum();
            total += (step * error).abs() / (scale + RELATIVE * value.abs());
        }
        total.min(f64::INFINITY)
    }

    fn keep(&mut self, state: &[f64], (row, time, step): (usize, f64, f64), steps: &mut Vec<f64>) {
        let (ends, bend) =
            (self.program.variables(), if self.has_jumps { 0.0 } else { step / 8.0 });
        steps.push(step);
        let pairs = state.iter().zip(&*ends);
        let middle =
            |((a, b), own): ((&f64, &f64), &[f64; 7])| 0.5 * (a + b) + bend * (own[0] - own[6]);
        steps.extend(pairs.clone().zip(&self.slopes).map(middle));
        steps.extend(self.paths.inputs_at(row, time + 0.5 * step));
        steps.extend(pairs.map(|(a, b)| b - a));
    }

    /// Appends `rows` to `path`, from `start` at the first. Returns whether it got through.
    pub fn run(&mut self, rows: Range<usize>, start: &[f64], path: &mut Path) -> bool {
        let Precision { scales, tolerance, substeps, allowance, bound } = self.precision;
        let forced = substeps.div_ceil(if self.has_jumps { JUMP_STEP_FACTOR } else { 1 }) as f64;
        let mut is_stuck = false;
        let bounds: Vec<f64> =
            start.iter().zip(scales).map(|(a, b)| bound * (a.abs() + b)).collect();
        let (count, mut state, mut wanted) = (start.len(), start.to_vec(), f64::INFINITY);
        let is_held = self.paths.interpolation.contains(&Interpolation::Hold);
        let width = 1 + 2 * count + self.paths.inputs.len();
        for row in rows.clone() {
            path.states.extend_from_slice(&state);
            path.steps_before.push(path.steps.len() / width);
            if row + 1 == rows.end {
                break;
            }
            if row == rows.start || is_held {
                self.program.variables()[..count].copy_from_slice(&state);
                self.stage(0, row, 0.0);
            }
            let span = self.paths.times[row + 1] - self.paths.times[row];
            let (mut time, unforced) = (0.0, self.tried + if is_stuck { 0 } else { substeps });
            loop {
                let least = if self.tried < unforced { 0.0 } else { span / forced };
                let is_last = 1.01 * wanted.max(least) >= span - time;
                let step = if is_last { span - time } else { wanted.max(least) };
                let error = self.attempt(&state, row, time, step);
                let is_forced = wanted <= least && error > tolerance;
                if self.tried > allowance
                    || is_forced && (error.is_infinite() || error > WORST_ERROR && !self.has_jumps)
                {
                    return false;
                }
                // The fourth root is a little bolder than the fifth, and needs no logarithm.
                let factor = (0.85 * (tolerance / error).sqrt().sqrt()).clamp(0.1, 5.0);
                let is_taken = error <= tolerance || is_forced;
                wanted = if is_taken && is_last {
                    wanted.min(span).max(step * factor)
                } else {
                    step * factor
                };
                if !is_taken {
                    continue;
                }
                if self.keeps_steps {
                    self.keep(&state, (row, time, step), &mut path.steps);
                }
                state.copy_from_slice(&self.program.variables()[..count]);
                self.slopes.iter_mut().for_each(|own| own[0] = own[6]);
                if !state.iter().zip(&bounds).all(|(value, &bound)| value.abs() < bound) {
                    return false;
                }
                (time, is_stuck) = (time + step, is_forced && self.has_jumps);
                if is_last {
                    break;
                }
            }
        }
        true
    }
}
