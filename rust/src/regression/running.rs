//! Running stages: one on islands, or many restarts side by side.

use std::sync::{Arc, LazyLock};
use std::time::Instant;

use super::config::Stage;
use super::dataset::Dataset;
use super::front::improving;
use super::journal::unusable;
use super::prior::is_power_law;
use super::reduction::Reduction;
use super::search::Search;
use super::shipping::Recipe;
use super::stages::{Allowance, Fit, Options, Outcome};
use crate::algorithm::{Archive, Elite};
use crate::run::{Budget, Islands, Migration, Run, encoded};
use crate::variation::{Limits, Logarithms};
use crate::{Result, Tree, Workers};

/// A stage's problem, and its starting points from the best down.
struct Start {
    recipe: Recipe,
    search: Arc<Search>,
    trees: Vec<Tree>,
    elites: Vec<Elite>,
}

impl Start {
    fn new(
        data: &Dataset,
        recipe: Recipe,
        seeds: &[Tree],
        deadline: Option<Instant>,
        workers: &Workers,
    ) -> Result<Self> {
        // A reduction may be undefined on the rows that are drawn, or take them out of range.
        let (search, recipe) = match recipe.search(data) {
            Err(_) if recipe.reduction.is_some() => {
                return Self::new(
                    data,
                    Recipe { reduction: None, ..recipe },
                    seeds,
                    deadline,
                    workers,
                );
            }
            search => (search?, recipe),
        };
        let seeds = if recipe.reduction.is_some() { &[] } else { seeds };
        let points = search.starting_points(seeds, deadline, workers)?;
        let trees = points.iter().map(|point| point.tree.clone()).collect();
        let elites = points.into_iter().filter_map(|point| point.elite).collect();
        Ok(Self { recipe, search, trees, elites })
    }

    fn run(&self, options: &Options, population_size: usize, seed: u64) -> Result<Run> {
        let config = &self.search.data.config.evolution;
        let (mut settings, mut scheme) = options.algorithm.clone();
        let room = (config.child_size * self.recipe.max_size as f64) as u32 + 2;
        settings.limits = Limits { max_depth: room, max_size: room };
        settings.population_size = population_size;
        let seeded = (config.seeded_share * population_size as f64) as usize;
        let seeded = seeded.max(1).min(scheme.survival().initial(&settings).0);
        let trees = self.trees.iter().filter(|tree| tree.size() <= room as usize);
        let trees: Vec<_> = trees.take(seeded).cloned().collect();
        let mut run = Run::new(self.search.clone(), settings, scheme, seed).with_initial(&trees)?;
        (run.state.hooks, run.recipe) = (options.hooks.clone(), encoded(&self.recipe));
        self.elites.iter().for_each(|elite| run.state.scorer.archive.offer(elite.clone(), 0));
        Ok(run)
    }

    /// What a follower of the fit may see, who knows nothing of a smaller problem's variables.
    fn shown<'a>(&self, archive: &'a Archive) -> &'a Archive {
        static EMPTY: LazyLock<Archive> = LazyLock::new(Archive::default);
        if self.recipe.reduction.is_some() { &EMPTY } else { archive }
    }

    fn outcome(&self, whole: &Dataset, archive: &Archive) -> Outcome {
        let (data, reduction) = (&self.search.data, &self.recipe.reduction);
        let in_user_units = |tree| {
            let formula = data.to_user(data.algebra.read(tree));
            match reduction {
                Some(reduction) => reduction.restored(whole, formula),
                None => data.algebra.tree(&formula),
            }
        };
        let front = improving(archive.elites(), |elite| {
            [data.likelihood.worsened(elite.loss, elite.doubts), elite.score]
        });
        let best = archive.elites().min_by(|a, b| a.score.total_cmp(&b.score));
        // On a few rows, a fit with an offset may prune away all of the line through the logarithms.
        let line = self.search.logarithms.as_ref().and_then(Logarithms::power_law);
        let line = line.and_then(|formula| data.algebra.tree(&formula));
        let starts = self.elites.iter().map(|elite| &elite.tree).chain(&line);
        let power_laws = starts.filter(|tree| is_power_law(&data.algebra.read(tree)));
        Outcome {
            trees: front.filter_map(|elite| in_user_units(&elite.tree)).collect(),
            power_laws: power_laws.filter_map(in_user_units).collect(),
            best: best.and_then(|elite| in_user_units(&elite.tree)),
            is_exact: archive.has_exact(),
            sample: match reduction {
                Some(_) => self.recipe.subset(whole).rows,
                None => self.search.double.rows.clone(),
            },
        }
    }
}

struct Restart(Start, Run);

impl AsMut<Run> for Restart {
    fn as_mut(&mut self) -> &mut Run {
        &mut self.1
    }
}

impl Fit<'_> {
    /// For the stage that is `ahead` places after the next.
    fn recipe(&self, data: &Dataset, (stage, size): (Stage, usize), ahead: u64) -> Recipe {
        let size = self.options.max_size.min(size);
        // The search counts an offset, which may round to nothing. That matters when size is tight.
        let max_size = size + if size < data.config.schedule.restart_sizes[0] { 2 } else { 0 };
        let seed = self.options.seed.wrapping_add(self.options.earlier.evaluations);
        let seed = seed.wrapping_add((self.stages + ahead) << 40);
        Recipe { stage, max_size, failed_rows: self.failed_rows.clone(), seed, reduction: None }
    }

    /// `seeds`, and the formulas of the fit that this one continues.
    pub(super) fn with_earlier(&self, data: &Dataset, seeds: &[Tree]) -> Vec<Tree> {
        let earlier = self.options.earlier.formulas.iter().filter(|tree| data.admit(tree).is_ok());
        seeds.iter().chain(earlier).cloned().collect()
    }

    /// One run of the algorithm from `seeds`, for formulas of at most `size` nodes.
    pub(super) fn stage(
        &mut self,
        data: &Dataset,
        plan: (Stage, usize),
        seeds: &[Tree],
        until: Allowance,
    ) -> Result<Outcome> {
        let evaluations = until.evaluations.map(|end| end.saturating_sub(self.evaluations).max(1));
        let affordable = evaluations.map_or(u64::MAX, |all| all / data.config.islands.least_share);
        let islands = affordable.clamp(1, self.options.islands.max(1) as u64) as usize;
        let (recipe, seeds) = (self.recipe(data, plan, 0), self.with_earlier(data, seeds));
        self.on_islands(data, recipe, &seeds, islands, &self.budget(evaluations, until))
    }

    /// A restart for each of `plans`. None hears of another. `merge` gets their outcomes in order,
    /// and those after it returns false do not count.
    pub(super) fn restarts(
        &mut self,
        data: &Dataset,
        plans: Vec<((Stage, usize), Option<Reduction>)>,
        seeds: &[Tree],
        until: Allowance,
        mut merge: impl FnMut(&mut Self, Outcome) -> Result<bool>,
    ) -> Result<()> {
        let count = plans.len();
        let recipe =
            |((plan, reduction), ahead)| Recipe { reduction, ..self.recipe(data, plan, ahead) };
        let mut recipes = plans.into_iter().zip(0..).map(recipe).collect::<Vec<_>>().into_iter();
        let budget = self.budget(Some(data.config.schedule.restart_evaluations), until);
        while recipes.len() > 0 {
            let outcome = match self.replay(data) {
                Some(outcome) => recipes.next().map(|_| outcome),
                None if count > 1 && !self.observer.follows_generations() => break,
                None => (recipes.next())
                    .map(|recipe| self.on_islands(data, recipe, seeds, 1, &budget))
                    .transpose()?,
            };
            if !outcome.map_or(Ok(false), |outcome| merge(self, outcome))? {
                return Ok(());
            }
        }
        let (options, crew) = (self.options.clone(), self.crew(recipes.len()));
        let start = |recipe, workers: &Workers| {
            let start = Start::new(data, recipe, seeds, budget.deadline, workers)?;
            let run =
                start.run(&options, options.algorithm.0.population_size, start.recipe.seed)?;
            Ok(Restart(start, run))
        };
        let ended = crew.share(|| encoded(data)).and_then(|()| {
            crew.advance(recipes.collect(), start, (&budget, true), |Restart(start, run), _| {
                let archive = &run.state.scorer.archive;
                let outcome = start.outcome(data, archive);
                self.record(run.evaluations(), &outcome)?;
                let goes_on = merge(self, outcome)?;
                self.observer
                    .progress(data, start.shown(archive), self.evaluations)
                    .map(|()| goes_on)
            })
        });
        self.unless_interrupted(ended).map(drop)
    }

    fn budget(&self, max_evaluations: Option<u64>, until: Allowance) -> Budget {
        let deadline = self.deadline(until);
        Budget { max_evaluations, max_generations: None, deadline, stop_when_solved: true }
    }

    fn on_islands(
        &mut self,
        data: &Dataset,
        recipe: Recipe,
        seeds: &[Tree],
        count: usize,
        budget: &Budget,
    ) -> Result<Outcome> {
        if let Some(outcome) = self.replay(data) {
            return Ok(outcome);
        }
        let (config, usual) = (&data.config.islands, self.options.algorithm.0.population_size);
        let start = Start::new(data, recipe, seeds, budget.deadline, &self.workers)?;
        let size = self.options.island_size.filter(|_| count > 1).unwrap_or(usual);
        let migrants = (config.migrant_share * size as f64).ceil() as usize;
        let migration = Migration { intervals: config.intervals, growth: config.growth, migrants };
        let island = |seed| start.run(&self.options, size, seed);
        let mut islands = Islands::new(count, migration, start.recipe.seed, island)?;
        if self.is_interrupted {
            let outcome = start.outcome(data, &islands.archive());
            self.formulas.extend_from_slice(&outcome.trees);
            return Ok(outcome);
        }
        if let Some(state) = self.journal.as_mut().and_then(|journal| journal.islands(data)) {
            islands.adopt(state).map_err(unusable)?;
        }
        let ended = self.evolve(&mut islands, &start, data, budget);
        if ended.is_err() {
            self.close_journal(Some(&islands))?;
        }
        self.unless_interrupted(ended)?;
        let outcome = start.outcome(data, &islands.archive());
        let noted = self.record(islands.evaluations(), &outcome);
        let noted = noted.and_then(|()| self.observer.stage(islands.history()));
        self.unless_interrupted(noted)?;
        Ok(outcome)
    }

    fn evolve(
        &mut self,
        islands: &mut Islands,
        start: &Start,
        data: &Dataset,
        budget: &Budget,
    ) -> Result<()> {
        let crew = self.crew(islands.runs().len());
        crew.share(|| encoded(data))?;
        loop {
            let rows = islands.history().evaluations.len();
            let pause_at = self.observer.follows_generations().then_some(rows as u64);
            let stop = islands.advance(&crew, budget, pause_at, || true)?;
            if pause_at.is_some() && islands.history().evaluations.len() > rows {
                self.observer.generation(islands)?;
            }
            let evaluations = self.evaluations + islands.evaluations();
            self.observer.progress(data, start.shown(&islands.archive()), evaluations)?;
            if stop.is_some() {
                return Ok(());
            }
            self.save_if_due(Some(islands))?;
        }
    }
}
