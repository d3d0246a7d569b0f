//! When islands exchange trees, and which.

use super::Run;
use crate::algorithm::{Archive, Origin, Source};
use crate::{Individual, Result, Tree};

/// Each island sends copies of its fittest trees to the next on a ring.
#[derive(Clone, Copy, Debug)]
pub struct Migration {
    /// The fewest and the most generations between two.
    pub intervals: (u64, u64),
    /// Within those, an interval is this share of the generations so far.
    pub growth: f64,
    pub migrants: usize,
}

impl Migration {
    /// The generation of the one that follows that at `generation`.
    pub(super) fn after(&self, generation: u64) -> u64 {
        let interval = ((self.growth * generation as f64) as u64).min(self.intervals.1);
        generation.saturating_add(interval.max(self.intervals.0).max(1))
    }

    pub(super) fn exchange(&self, runs: &mut [Run]) -> Result<()> {
        let mut groups: Vec<_> = runs.iter().map(|run| run.emigrants(self.migrants)).collect();
        groups.rotate_right(1);
        let best = Archive::pooled(runs.iter().map(|run| &run.state.scorer.archive));
        for (run, migrants) in runs.iter_mut().zip(groups) {
            run.immigrate(migrants)?;
            let (archive, count) = (&mut run.state.scorer.archive, run.state.progress.evaluations);
            best.elites().for_each(|elite| archive.offer(elite.clone(), count));
        }
        Ok(())
    }
}

impl Run {
    /// The population's places, from the fittest down.
    pub(super) fn ranking(&self) -> Vec<usize> {
        let (members, forest) = (&self.population, &self.state.forest);
        let mut places: Vec<usize> = (0..members.len()).collect();
        let costs: Vec<_> = members.iter().map(|member| forest.cost(member.root)).collect();
        places.sort_by(|&a, &b| {
            members[b].fitness.total_cmp(&members[a].fitness).then(costs[a].cmp(&costs[b]))
        });
        places
    }

    /// Its fittest distinct trees.
    fn emigrants(&self, count: usize) -> Vec<(Tree, Individual)> {
        let mut migrants: Vec<(Tree, Individual)> = Vec::new();
        for member in self.ranking().into_iter().map(|place| self.population[place]) {
            if migrants.len() == count {
                break;
            }
            let tree = self.state.forest.tree(member.root);
            if migrants.iter().all(|(other, _)| *other != tree) {
                migrants.push((tree, member));
            }
        }
        migrants
    }

    /// Those that it lacks take the places of its least fit, in the worse half at most.
    fn immigrate(&mut self, migrants: Vec<(Tree, Individual)>) -> Result<()> {
        let mut places = self.ranking().split_off(self.population.len().div_ceil(2));
        // They count as born in the next generation, after their parents on every island.
        self.state.genealogy.begin(self.generation() + 1);
        for (tree, migrant) in migrants {
            let forest = &self.state.forest;
            let is_same = |own: &Individual| {
                own.fitness == migrant.fitness && forest.is_tree(own.root, &tree)
            };
            if !self.population.iter().any(is_same)
                && let Some(place) = places.pop()
            {
                let (root, founder) = (self.state.plant(&tree)?, self.state.progress.new_founder());
                let origin = || Origin::of(Source::Migration, &migrant);
                self.population[place] =
                    self.state.genealogy.noted(Individual { root, founder, ..migrant }, origin);
                if self.state.genealogy.is_on() {
                    self.state.record(&mut self.population[place..=place], &[0])?;
                }
            }
        }
        Ok(())
    }
}
