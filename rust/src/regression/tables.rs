//! The stages that find formulas for a table, and refit them.

use rustc_hash::FxHashSet;

use super::averaging::{Averaging, is_decided};
use super::dataset::Dataset;
use super::domain::output_limits;
use super::finishing::Finished;
use super::front::{Front, Member};
use super::noise::Noise;
use super::noise::outliers;
use super::stages::{Allowance, Fit};
use super::uncertainty::Uncertainty;
use crate::error::require;
use crate::{Node, Result, Tree};

pub struct Regression {
    pub front: Front,
    /// The name of the noise model in use.
    pub loss: String,
    pub outliers: Vec<usize>,
}

/// `trees` and a constant, which can always be finished.
pub(super) fn with_constant(mut trees: Vec<Tree>) -> Vec<Tree> {
    trees.extend(Tree::new(vec![Node::constant(0.0)]));
    trees
}

impl Fit<'_> {
    /// `data` has the [first likelihood](Noise::first_likelihood) of `noise`.
    pub fn regression(&mut self, data: &Dataset, noise: &Noise) -> Result<Regression> {
        self.check_initial(data)?;
        let (mut found, data) = self.search_table(data, noise, 0, 1)?;
        if !is_decided(&data, &found)
            && let Some(mut averaging) = self.averaging(&data)?
        {
            let choice = averaging.choice(&found, &self.formulas)?;
            found.extend(choice);
        }
        self.conclude(&data, found, self.final_rows(&data, 1))
    }

    /// As [`refit`](Self::refit), with the noise model chosen anew. If the first tree
    /// `is_average`, its weights follow a new average of `trees`.
    pub fn refit_regression(
        &mut self,
        data: &Dataset,
        noise: &Noise,
        trees: Vec<Tree>,
        is_average: bool,
    ) -> Result<Regression> {
        let (data, trees) = &self.refitted_effects(data, trees, false)?;
        let data = noise.adapt(
            data,
            &trees[..1],
            self.options.max_size,
            self.options.seed,
            &self.workers,
        )?;
        let (data, trees) = self.refitted_effects(&data, trees.clone(), true)?;
        let mut found = self.refit(&data, trees.clone())?;
        if is_average && data.has_effects(&trees[0]) {
            found[0].is_average = true;
        } else if is_average
            && let (Some(chosen), Some(averaging)) = (found.first_mut(), self.averaging(&data)?)
            && let Some(average) = averaging.refitted(chosen, &trees)?
        {
            *chosen = average;
        }
        self.conclude(&data, found, data.config.finishing.most_rows)
    }

    fn averaging<'d>(&self, data: &'d Dataset) -> Result<Option<Averaging<'d>>> {
        if self.is_interrupted {
            Ok(None)
        } else {
            Averaging::new(data, self.options.max_size, self.options.seed, self.workers.clone())
        }
    }

    /// `found` were finished on so many `rows`.
    fn conclude(&self, data: &Dataset, found: Vec<Finished>, rows: usize) -> Result<Regression> {
        let subset = self.final_subset(data, rows);
        let mut front = Front::of(found)?;
        let outliers = outliers::named(data, &front.choice().trees[0])?;
        if data.effects.is_empty() {
            let table = subset.table(data)?;
            let nanoseconds = 200 * front.members.len() * subset.rows.len();
            let estimate = |(): &mut (), member: &mut Member| {
                member.uncertainty = Uncertainty::new(data, &subset, &table, &member.trees[0])?;
                member.output_limits = output_limits(data, &data.table, member)?;
                Ok(())
            };
            self.workers.without_signal().for_each(
                front.members.iter_mut(),
                nanoseconds,
                || (),
                estimate,
            )?;
        } else {
            front = self.with_tables(&front, std::slice::from_ref(data), None)?;
        }
        let is_trimmed = !outliers.is_empty() && data.likelihood.is_quadratic();
        let loss = if is_trimmed { "robust".into() } else { data.likelihood.name() };
        Ok(Regression { front, loss, outliers })
    }

    /// The finished formulas of one of several searches, which have equal shares of the budget, and
    /// the data as they were fitted.
    pub(super) fn search_table(
        &mut self,
        data: &Dataset,
        noise: &Noise,
        index: usize,
        searches: usize,
    ) -> Result<(Vec<Finished>, Dataset)> {
        self.formulas.clear();
        let rows = self.final_rows(data, searches);
        let spared = Self::finishing_seconds(data, rows);
        let until = self.share(1.0 / (searches - index) as f64, self.options.budget, spared);
        let (data, seeds) = &self.first_effects(data, noise, index, until)?;
        let winsorised = winsorised(data, || {
            let pilot = self.share(data.config.schedule.pilot_share, until, 0.0);
            Ok(self.stage(data, (data.config.search, usize::MAX), seeds, pilot)?.trees)
        })?;
        let first = winsorised.as_ref().unwrap_or(data);
        let (seeds, uncentred) = self.search_uncentred(first, noise, seeds, until)?;
        let (outcome, adapted) = self.explore(first, noise, &seeds, until)?;
        let (adapted, with_effects) = self.last_effects(&adapted, &outcome, index)?;
        let in_effect = |data: &Dataset| Dataset { inputs: adapted.inputs.clone(), ..data.clone() };
        let winsorised = winsorised.as_ref().map(in_effect);
        let data = if winsorised.is_some() { in_effect(data) } else { adapted.clone() };
        self.formulas.extend_from_slice(&with_effects);
        let outline = |tree: &Tree| data.algebra.read(tree).outline();
        let mut seen: FxHashSet<u64> = outcome.trees.iter().map(outline).collect();
        let short =
            self.formulas.iter().filter(|tree| tree.size() <= data.config.finishing.law_size);
        let others = with_effects
            .iter()
            .chain(&outcome.power_laws)
            .chain(&uncentred)
            .chain(short)
            .filter(|tree| seen.insert(outline(tree)));
        let trees = with_constant(outcome.trees.iter().chain(others).cloned().collect());
        let finished = self.finish_on(winsorised.as_ref(), &data, &trees, rows)?;
        Ok((finished.into_iter().flatten().collect(), data))
    }

    /// Looks for a law that centring would hide. Returns `seeds` with what it found, and its best.
    fn search_uncentred(
        &mut self,
        data: &Dataset,
        noise: &Noise,
        seeds: &[Tree],
        until: Allowance,
    ) -> Result<(Vec<Tree>, Vec<Tree>)> {
        let schedule = data.config.schedule;
        let Some(data) = data.uncentred().filter(|_| schedule.uncentred_share > 0.0) else {
            return Ok((seeds.to_vec(), Vec::new()));
        };
        let end = self.share(schedule.uncentred_share, until, 0.0);
        let (outcome, _) = self.explore(&data, noise, seeds, end)?;
        let best = outcome.best.into_iter().chain(outcome.power_laws).collect();
        Ok(([seeds, &outcome.trees].concat(), best))
    }

    /// `trees` with their constants fitted to `data`. The first stays the choice, unless the new
    /// rows leave it undefined.
    pub fn refit(&mut self, data: &Dataset, trees: Vec<Tree>) -> Result<Vec<Finished>> {
        let (trees, rows) = (with_constant(trees), data.config.finishing.most_rows);
        let fitted = winsorised(data, || Ok(trees.clone()))?;
        let mut finished = self.finish_on(fitted.as_ref(), data, &trees, rows)?;
        // Effects are fitted with the constants already. Their cross-fitted values are too rough to
        // prune by, where several stand in for each other.
        let (tree, loss) = (trees[0].clone(), data.losses(&trees[..1])?[0]);
        let outline = |tree: &Tree| data.algebra.read(tree).outline();
        let is_whole = finished[0].as_ref().is_some_and(|one| outline(&one.tree) == outline(&tree));
        if data.has_effects(&tree) && !is_whole && loss.is_finite() {
            let score = f64::NEG_INFINITY;
            finished[0] = Some(Finished { tree, loss, score, is_law: false, is_average: false });
        }
        finished[0].iter_mut().for_each(|chosen| chosen.score = f64::NEG_INFINITY);
        Ok(finished.into_iter().flatten().collect())
    }

    /// Finished on `fitted` if it is given, with their losses on `data`.
    fn finish_on(
        &mut self,
        fitted: Option<&Dataset>,
        data: &Dataset,
        trees: &[Tree],
        rows: usize,
    ) -> Result<Vec<Option<Finished>>> {
        let mut finished = self.finish(fitted.unwrap_or(data), trees, rows)?;
        require!(
            data.constraints.is_none() || finished.iter().any(Option::is_some),
            "no formula was found that keeps all the constraints; the data may contradict them"
        );
        if fitted.is_some() {
            let mut residuals = data.residuals();
            for one in finished.iter_mut().flatten() {
                one.loss = data.loss(&one.tree, &mut residuals)?;
            }
        }
        Ok(finished)
    }
}

/// `data` with its outliers winsorised, if it has any and none of `formulas()` explains them.
fn winsorised(
    data: &Dataset,
    formulas: impl FnOnce() -> Result<Vec<Tree>>,
) -> Result<Option<Dataset>> {
    let Some(target) = data.likelihood.winsorised(&data.target, &data.config) else {
        return Ok(None);
    };
    let mut residuals = data.residuals();
    residuals.outputs[..target.len()].copy_from_slice(&target);
    let excess = residuals.measure();
    if data.losses(&formulas()?)?.iter().any(|&loss| loss < excess / 2.0) {
        return Ok(None);
    }
    let winsorised = Dataset::new(&data.inputs, &target, data.likelihood.clone())?;
    Ok(Some(Dataset { model: data.model.clone(), ..winsorised }))
}
