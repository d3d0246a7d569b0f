//! What a host may do to a run between generations: insert trees, and score them all again.

use std::sync::Arc;

use super::{Run, room};
use crate::algorithm::{Origin, Scorer, Source};
use crate::error::{invalid, require};
use crate::problem::Problem;
use crate::{Individual, Result, Tree};

/// New scores that a run has not taken yet, so that all its islands take theirs or none does.
pub struct Rescored {
    scorer: Scorer,
    population: Vec<Individual>,
    evaluations: u64,
}

impl Run {
    /// Scores `trees`, and gives them the places of the least fit.
    pub fn insert(&mut self, trees: &[Tree]) -> Result<()> {
        let size = self.population.len();
        require!(
            trees.len() <= size,
            "there are {} trees to insert, and the population has {size}",
            trees.len()
        );
        room::to_plant(trees)?;
        for (index, tree) in trees.iter().enumerate() {
            self.state.admit(tree).map_err(|error| invalid!("tree {index}: {error}"))?;
        }
        self.state.scorer.evaluator.workers.set_deadline(None);
        let (_, age) = self.scheme.survival().initial(&self.state.settings);
        let members = self.whole_or_nothing(self.generation(), |run| {
            let mut members = run.given(trees, age)?;
            run.state.score(&mut members)?;
            Ok(members)
        })?;
        for (place, member) in self.ranking().into_iter().rev().zip(members) {
            self.population[place] = member;
        }
        self.amend_history();
        Ok(())
    }

    /// The user's trees as unscored founders.
    pub(super) fn given(&mut self, trees: &[Tree], age: u32) -> Result<Vec<Individual>> {
        let state = &mut self.state;
        let plant = |tree| {
            let member =
                Individual::unscored(state.plant(tree)?, age, state.progress.new_founder());
            Ok(state.genealogy.noted(member, || Origin::parentless(Source::Given)))
        };
        trees.iter().map(plant).collect()
    }

    /// The population's scores on `problem`, with nothing remembered from earlier ones.
    pub(super) fn rescored(&mut self, problem: &Arc<dyn Problem>) -> Result<Rescored> {
        require!(
            problem.primitives() == self.state.scorer.problem.primitives(),
            "the new problem must have the run's own functions, terminals and constants"
        );
        let mut scorer = Scorer::new(problem.clone());
        scorer.evaluator.workers = self.state.workers().clone();
        scorer.evaluator.workers.set_deadline(None);
        let mut population = Individual::rated(&self.population, std::iter::repeat(f64::NAN));
        let mut evaluations = self.state.progress.evaluations;
        scorer.score(&mut self.state.forest, &mut population, &mut evaluations)?;
        Ok(Rescored { scorer, population, evaluations })
    }

    /// The best tree so far is forgotten, as its fitness no longer compares.
    pub(super) fn take_scores(&mut self, Rescored { scorer, population, evaluations }: Rescored) {
        let state = &mut self.state;
        (state.scorer, self.population, state.progress.evaluations) =
            (scorer, population, evaluations);
        state.follow_best(&self.population);
        self.scheme.survival().forget_fitness();
        self.abandoned = 0;
        self.amend_history();
    }

    fn amend_history(&mut self) {
        self.history.drop_last();
        self.history.record(&self.population, &self.state);
        self.state.collect_garbage(&mut self.population);
    }
}
