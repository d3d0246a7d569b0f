//! What the rows of each level say of an effect.

use super::equations::by_level;
use super::estimation::{Estimate, Rows};
use super::shrinkage::Evidence;

impl Rows<'_> {
    /// On a new effect, by which the outputs have these weighted slopes, beyond what is
    /// [`known`](Self::known).
    pub fn evidence(
        &self,
        estimate: &Estimate,
        category: usize,
        slopes: &[f64],
        known: &[Vec<f64>],
    ) -> Vec<Evidence> {
        let mut levels = vec![Evidence::default(); self.data.categories[category].levels + 1];
        for ((&code, slope), residual) in
            self.codes(category).iter().zip(slopes).zip(&estimate.residuals)
        {
            let (level, weight) = (&mut levels[code as usize], estimate.precision * slope);
            level.information += weight * slope;
            level.score += weight * residual;
        }
        levels.pop();
        for unit in known {
            let shared = by_level(self.codes(category), levels.len(), unit, slopes);
            for (level, shared) in levels.iter_mut().zip(shared) {
                let rest = level.information - estimate.precision * shared * shared;
                level.information = rest.max(1e-9 * level.information);
            }
        }
        levels
    }

    /// On the deviations of one of its effects.
    pub fn own_evidence(
        &self,
        estimate: &Estimate,
        at: usize,
        known: &[Vec<f64>],
    ) -> Vec<Evidence> {
        let effect = &estimate.mixed.effects[at];
        let mut levels =
            self.evidence(estimate, effect.category, estimate.slopes(estimate.ranks[at]), known);
        for (level, value) in levels.iter_mut().zip(&effect.values) {
            level.score += level.information * (value - effect.pooled());
        }
        levels
    }

    /// What a category's effects can change already, as columns that are orthonormal within each
    /// level, but for their priors. `except` is the rank of one to leave out.
    pub fn known(&self, from: &Estimate, category: usize, except: Option<usize>) -> Vec<Vec<f64>> {
        let (codes, levels) = (self.codes(category), self.data.categories[category].levels + 1);
        let mut units: Vec<Vec<f64>> = Vec::new();
        for ((effect, &rank), ridge) in
            from.mixed.effects.iter().zip(&from.ranks).zip(from.ridges())
        {
            if effect.category != category || except == Some(rank) {
                continue;
            }
            let mut own = from.slopes(rank)[..codes.len()].to_vec();
            for unit in &units {
                let shared = by_level(codes, levels, unit, &own);
                own.iter_mut()
                    .zip(unit)
                    .zip(codes)
                    .for_each(|((own, unit), &code)| *own -= shared[code as usize] * unit);
            }
            let mut lengths = by_level(codes, levels, &own, &own);
            lengths.iter_mut().for_each(|square| *square = (*square + ridge + 1e-200).sqrt());
            own.iter_mut().zip(codes).for_each(|(own, &code)| *own /= lengths[code as usize]);
            units.push(own);
        }
        units
    }
}
