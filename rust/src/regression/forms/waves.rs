//! The constants within a sine or a cosine. The loss has a minimum for every few periods, so a
//! frequency is found by a least-squares periodogram (Lomb 1976) of the whole formula.

use std::f64::consts::PI;

use super::jacobian::Jacobian;
use super::problem::Problem;
use crate::Function::{Cos, Sin};
use crate::optimize::dot;
use crate::regression::dataset::extremes;
use crate::{Result, Workers};

/// A constant of a wave's argument.
#[derive(Clone, Copy)]
pub struct Wave {
    pub slot: usize,
    /// Of the argument.
    pub place: usize,
    /// The argument's span grows as the constant to this power, which is 0 for a phase.
    pub power: f64,
}

impl Problem<'_> {
    fn angles(&self, place: usize, values: &[f64]) -> Vec<f64> {
        (0..self.rows()).map(|row| self.value(place, row, values)).collect()
    }

    /// The angle that the rows cover.
    pub fn span(&self, wave: Wave, values: &[f64]) -> f64 {
        extremes(&self.angles(wave.place, values)).width()
    }

    /// One for each constant that is within a wave.
    pub fn waves(&self, values: &[f64]) -> Vec<Wave> {
        let mut waves = Vec::<Wave>::new();
        let nodes = self.formula.tree.nodes().iter().enumerate();
        for (call, _) in nodes.filter(|(_, node)| [Sin.into(), Cos.into()].contains(*node)) {
            for slot in self.slots_in(call + 1) {
                if waves.iter().all(|wave| wave.slot != slot) && self.slots[slot].category.is_none()
                {
                    let (wave, mut doubled) =
                        (Wave { slot, place: call + 1, power: 0.0 }, values.to_vec());
                    doubled[self.slots[slot].range.start] *= 2.0;
                    let power = libm::log2(self.span(wave, &doubled) / self.span(wave, values));
                    let power = (2.0 * power).round() / 2.0;
                    waves.extend(power.is_finite().then_some(Wave { power, ..wave }));
                }
            }
        }
        waves
    }

    /// The largest span that the rows can tell from a smaller one: half a period for each gap.
    pub fn nyquist_span(&self, wave: Wave, values: &[f64]) -> f64 {
        let mut angles = self.angles(wave.place, values);
        angles.sort_unstable_by(f64::total_cmp);
        let span = angles[angles.len() - 1] - angles[0];
        let gaps = angles.windows(2).map(|pair| pair[1] - pair[0]);
        let mut gaps: Vec<f64> = gaps.filter(|&gap| gap > 1e-9 * span).collect();
        gaps.sort_unstable_by(f64::total_cmp);
        let is_sampled = self.rows() < self.data.rows.len() && 2 * gaps.len() > self.rows();
        PI * match gaps.get(gaps.len() / 2) {
            _ if is_sampled => self.data.rows.len() as f64,
            Some(usual) => (span / usual).max(gaps.len() as f64),
            None => 0.0,
        }
    }

    /// `values` with the frequency at each of the highest peaks, from the highest down. At each
    /// frequency the linear constants and the phases are free.
    pub fn peaks(
        &mut self,
        (wave, waves): (Wave, &[Wave]),
        values: &[f64],
        workers: &Workers,
    ) -> Result<Vec<Vec<f64>>> {
        let (config, span) = (self.data.config.forms, self.span(wave, values));
        let count = (self.nyquist_span(wave, values) / config.frequency_step) as usize;
        let is_phase = |slot| waves.iter().any(|one| one.slot == slot && one.power == 0.0);
        let is_free: Vec<bool> = (0..self.slots.len())
            .map(|slot| self.slots[slot].is_linear || is_phase(slot))
            .collect();
        let (own, mut scan) = (values[self.slots[wave.slot].range.start], Vec::new());
        for step in 1..=count.min(config.most_frequencies) {
            workers.check()?;
            let (mut values, ratio) = (values.to_vec(), step as f64 * config.frequency_step / span);
            self.set(&mut values, wave.slot, own * libm::pow(ratio, 1.0 / wave.power));
            self.evaluate(&values, |_| true);
            self.use_starting_weights();
            let jacobian = Jacobian::new(self, |slot| is_free[slot]);
            let residuals = &jacobian.residuals;
            let (_, explained) = jacobian.factors(&self.slots, &[]).solve(residuals.clone());
            scan.push(((dot(residuals, residuals) - explained).min(f64::INFINITY), values));
        }
        let left = |at: usize| scan.get(at).map_or(f64::INFINITY, |one| one.0);
        let is_peak = |&at: &usize| left(at) < left(at.wrapping_sub(1)) && left(at) <= left(at + 1);
        let mut peaks: Vec<usize> = (0..scan.len()).filter(is_peak).collect();
        peaks.sort_by(|&a, &b| left(a).total_cmp(&left(b)));
        Ok(peaks.into_iter().take(config.peaks).map(|at| scan[at].1.clone()).collect())
    }
}
