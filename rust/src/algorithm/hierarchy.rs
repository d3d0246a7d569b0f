//! Hierarchical fair competition (Hu et al. 2005): layers by fitness, so that trees compete
//! only with others of similar fitness.

use serde::{Deserialize, Serialize};

use super::layered::split;
use super::{RunState, Survival};
use crate::selection::{EliteTies, elites};
use crate::{Individual, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hierarchy {
    /// At least 2.
    pub layers: usize,
    /// Per layer.
    pub elites: usize,
    pub elite_ties: EliteTies,
    /// The share of the bottom layer that is new random trees in each generation.
    pub inflow: f64,
    /// The generations between settings of the thresholds.
    pub calibration_interval: u64,
    /// The population is its layers from the bottom up. These are the sizes of all but the top one.
    #[serde(default)]
    pub lower_sizes: Vec<usize>,
    /// Each layer above the bottom admits those who are fitter than its threshold.
    #[serde(default)]
    pub thresholds: Vec<f64>,
}

impl Hierarchy {
    /// Spaces the thresholds evenly from the initial population's mean fitness towards the best.
    fn calibrate(&mut self, population: &[Individual]) {
        let fitness = population.iter().map(|member| member.fitness).filter(|f| f.is_finite());
        let Some(best) = fitness.clone().reduce(f64::max) else { return };
        let count = fitness.clone().count() as f64;
        let mean = || fitness.map(|fitness| fitness / count).sum();
        let floor = self.thresholds.first().copied().unwrap_or_else(mean);
        let shares = (0..self.layers - 1).map(|step| step as f64 / (self.layers - 1) as f64);
        self.thresholds = shares.map(|s| floor * (1.0 - s) + best.max(floor) * s).collect();
    }
}

impl Survival for Hierarchy {
    fn advance(
        &mut self,
        population: &[Individual],
        state: &mut RunState,
    ) -> Result<Vec<Individual>> {
        if state.progress.generation.is_multiple_of(self.calibration_interval) {
            self.calibrate(population);
        }
        let mut layers = vec![Vec::new(); self.layers];
        for (layer, members) in split(population, &self.lower_sizes)?.into_iter().enumerate() {
            for member in members {
                let earned = self.thresholds.iter().filter(|&&bar| member.fitness > bar).count();
                layers[layer.max(earned).min(self.layers - 1)].push(*member);
            }
        }

        let capacity = state.settings.population_size / self.layers;
        let mut next = Vec::with_capacity(population.len());
        self.lower_sizes.clear();
        for (layer, members) in layers.iter().enumerate() {
            let residents: Vec<Individual> = elites(members, capacity, self.elite_ties).collect();
            let (first, kept) = (next.len(), &residents[..self.elites.min(residents.len())]);
            if !residents.is_empty() {
                let newcomers = if layer == 0 { self.inflow * capacity as f64 } else { 0.0 };
                let children = (capacity - kept.len()).saturating_sub(newcomers.ceil() as usize);
                state.breed(&residents, children, &mut next)?;
                next.extend(kept);
                next[first..].iter_mut().for_each(|member| *member = member.older());
            }
            while layer == 0 && next.len() < capacity {
                next.push(state.breeder().immigrant(next.len())?);
            }
            self.lower_sizes.push(next.len() - first);
        }
        self.lower_sizes.pop();
        state.score(&mut next)?;
        Ok(next)
    }
}
