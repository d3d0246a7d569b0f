//! Levenberg-Marquardt with variable projection: after each step, the constants that enter
//! linearly are solved for (Golub and Pereyra 1973).
//!
//! The search's own optimiser does not serve here. It needs the normal form, in which no constant
//! occurs twice or has limits, and it trades precision for speed.

use super::jacobian::Jacobian;
use super::problem::{Point, Problem};
use crate::{Result, Workers};

impl Problem<'_> {
    /// With the linear constants solved for from scratch. All slopes are computed if it
    /// `wants_slopes`.
    pub fn solved(&mut self, mut values: Vec<f64>, wants_slopes: bool) -> Point {
        let linear: Vec<usize> =
            (0..self.slots.len()).filter(|&slot| self.slots[slot].is_linear).collect();
        if !linear.is_empty() {
            linear.iter().for_each(|&slot| self.set(&mut values, slot, 0.0));
            self.evaluate(&values, |slot| slot.is_linear);
            if !self.residuals.outputs.iter().all(|output| output.is_finite()) {
                return Point { values, loss: f64::INFINITY };
            }
            self.use_starting_weights();
            values = self.linear_step(&values);
        }
        self.point(values, wants_slopes)
    }

    fn point(&mut self, values: Vec<f64>, wants_slopes: bool) -> Point {
        let loss = self.evaluate(&values, |_| wants_slopes);
        let is_finite = values.iter().all(|value| value.is_finite());
        Point { loss: if is_finite { loss } else { f64::INFINITY }, values }
    }

    fn linear_step(&self, values: &[f64]) -> Vec<f64> {
        let jacobian = Jacobian::new(self, |slot| self.slots[slot].is_linear);
        jacobian.step(&self.slots, values, Vec::new()).0
    }

    /// With the linear constants improved, and every slope computed.
    pub fn projected(&mut self, values: Vec<f64>) -> Point {
        let mut linear = self.slots.iter().filter(|slot| slot.is_linear).peekable();
        if linear.peek().is_none() {
            return self.point(values, true);
        }
        let is_free =
            linear.all(|slot| slot.limits.low.is_infinite() && slot.limits.high.is_infinite());
        if is_free && self.data.likelihood.is_quadratic() {
            return self.solved(values, true);
        }
        let before = self.evaluate(&values, |slot| slot.is_linear);
        if before.is_finite() {
            let after = self.point(self.linear_step(&values), true);
            if after.loss <= before {
                return after;
            }
        }
        self.point(values, true)
    }

    /// Stops after so many `steps`, or when one promises less than `tolerance` times the loss.
    pub fn minimise(
        &mut self,
        values: Vec<f64>,
        (steps, tolerance): (usize, f64),
        workers: &Workers,
    ) -> Result<Point> {
        let config = self.data.config.forms;
        let (mut point, mut damping) = (self.projected(values), config.first_damping);
        let mut scales = vec![0.0; point.values.len()];
        for _ in 0..steps {
            workers.check()?;
            if !point.loss.is_finite() {
                break;
            }
            let jacobian = Jacobian::new(self, |_| true);
            // Scales shrink slowly, or a constant whose slope vanishes would take huge steps.
            for (scale, length) in scales.iter_mut().zip(jacobian.lengths(&self.slots)) {
                *scale = length.max(config.scale_memory * *scale);
            }
            let (mut growth, mut has_failed) = (config.damping_factors.1, false);
            loop {
                let ridge = |(scale, &(slot, _)): (&f64, &(usize, usize))| {
                    let spared = f64::from(self.slots[slot].is_linear);
                    scale * (damping - spared).max(0.0).sqrt()
                };
                let ridges = scales.iter().zip(&jacobian.unknowns).map(ridge).collect();
                let (values, gain) = jacobian.step(&self.slots, &point.values, ridges);
                if gain.is_nan() || gain <= tolerance * point.loss.abs() {
                    // In a narrow valley, the damping alone may hide what there is to gain.
                    if has_failed || damping <= config.damping_range.0 {
                        return Ok(point);
                    }
                    damping = (damping * damping.min(1e-3)).max(config.damping_range.0);
                    continue;
                }
                let trial = self.projected(values);
                if trial.loss < point.loss {
                    let share = (point.loss - trial.loss) / gain;
                    let change = (1.0 - (2.0 * share - 1.0).powi(3)).max(config.damping_factors.0);
                    (point, damping) = (trial, (damping * change).max(config.damping_range.0));
                    break;
                }
                (damping, growth, has_failed) = (damping * growth, 2.0 * growth, true);
                if damping > config.damping_range.1 {
                    return Ok(point);
                }
            }
        }
        Ok(point)
    }

    /// Near a minimum, rounding hides changes of the loss long before it hides the gradient. So
    /// plain Gauss-Newton steps go on for as long as they shrink.
    pub fn polished(&mut self, values: Vec<f64>, workers: &Workers) -> Result<Point> {
        let (steps, tolerance) = self.data.config.forms.polish;
        let mut point = self.point(values, true);
        let (mut best, mut least_gain) = (point.clone(), f64::INFINITY);
        for _ in 0..steps {
            workers.check()?;
            if !point.loss.is_finite() || self.beats(best.loss, point.loss) {
                break;
            }
            let jacobian = Jacobian::new(self, |_| true);
            let (values, gain) = jacobian.step(&self.slots, &point.values, Vec::new());
            if gain.is_nan() || gain >= least_gain {
                break;
            }
            (best, least_gain) = (point, gain);
            if gain <= tolerance * best.loss {
                break;
            }
            point = self.point(values, true);
        }
        Ok(best)
    }
}
