//! The search for a form's unknown functions.
//!
//! Each in turn is searched for on its own arguments, with the working responses of the whole form
//! as its target. The best formulas are then tried in the form, with all constants fitted together.

use std::sync::Arc;

use super::filling::{Body, Filled, Unknown};
use super::multistart::Fitter;
use super::problem::Problem;
use crate::algebra::normal_form::Sum;
use crate::eval::Table;
use crate::regression::config::Stage;
use crate::regression::criterion::Criterion;
use crate::regression::dataset::{Dataset, Inputs};
use crate::regression::finishing::write;
use crate::regression::likelihood::Gaussian;
use crate::regression::model::tree_values;
use crate::regression::named_constants::constant_places;
use crate::regression::sampling::Subset;
use crate::regression::stages::{Allowance, Fit};
use crate::regression::tables::with_constant;
use crate::{Kind, Result, Tree};

pub struct Backfitting<'a> {
    pub fitter: &'a Fitter,
    pub rows: (&'a Dataset, &'a Subset),
    pub unknowns: &'a [Unknown],
}

/// What is known of one function.
#[derive(Clone, Default)]
struct Progress {
    best: Option<Body>,
    /// For the long search.
    seeds: Vec<Tree>,
    /// Whether a formula has done as well as the polynomial.
    is_matched: bool,
}

impl Backfitting<'_> {
    /// The form with formulas for all its functions, in several ways, from the best down.
    pub fn search(&self, fit: &mut Fit, mut current: Filled) -> Result<Vec<Filled>> {
        let (config, count) = (&self.rows.0.config, self.unknowns.len());
        let (schedule, budget) = (config.schedule, fit.options.budget);
        let until = fit.share(1.0, budget, Fit::finishing_seconds(self.rows.0, config.search.rows));
        let restarts_end = fit.share(schedule.restart_share, until, 0.0);
        let (mut progress, mut found) = (vec![Progress::default(); count], Vec::<Filled>::new());
        let mut long_stages = count * if count > 1 { config.forms.long_rounds } else { 1 };
        for round in 0.. {
            let is_restart = fit.has_room(restarts_end, schedule.restart_evaluations)
                && schedule.restart_share > 0.0;
            let are_matched = progress.iter().all(|own| own.is_matched);
            for (at, own) in progress.iter_mut().enumerate() {
                if is_restart && own.is_matched && !are_matched {
                    continue;
                }
                let (plan, end) = if is_restart {
                    let size = schedule.restart_sizes[round % schedule.restart_sizes.len()];
                    let end = fit.share(1.0 / (count - at) as f64, until, 0.0);
                    ((config.restart, size), fit.at_most(schedule.restart_evaluations, end))
                } else {
                    long_stages -= 1;
                    (
                        (config.search, usize::MAX),
                        fit.share(1.0 / (long_stages + 1) as f64, until, 0.0),
                    )
                };
                self.improve(fit, &mut current, (at, own), (plan, is_restart), end)?;
            }
            let bodies = progress.iter().map(|own| own.best.clone()).collect::<Option<_>>();
            if let Some(bodies) = bodies {
                let whole = self.fitted(Filled { bodies, ..current.clone() })?;
                if whole.risk(self.rows) < current.risk(self.rows) {
                    current = whole.clone();
                }
                found.extend(whole.loss.is_finite().then_some(whole));
            }
            let is_exact = found.last().is_some_and(|whole| self.is_exact(whole));
            if is_exact || long_stages == 0 || !fit.has_room(until, 1) {
                break;
            }
        }
        found.sort_by(|a, b| self.length(a).total_cmp(&self.length(b)));
        if let Some(best) = found.first() {
            found.insert(0, self.simplest(fit, best.clone())?);
        }
        Ok(found)
    }

    /// One stage of the search for one function.
    fn improve(
        &self,
        fit: &mut Fit,
        current: &mut Filled,
        (at, progress): (usize, &mut Progress),
        (plan, is_restart): ((Stage, usize), bool),
        until: Allowance,
    ) -> Result<()> {
        let config = &self.rows.0.config;
        let is_polynomial = current.bodies[at].nats.is_none();
        let data = self.responses(current, at, is_polynomial && !progress.is_matched)?;
        let earlier = progress.best.iter().map(|body| body.tree.clone());
        let seeds =
            if is_restart { vec![] } else { earlier.chain(progress.seeds.clone()).collect() };
        let outcome = fit.stage(&data, plan, &seeds, until)?;
        progress.is_matched |= outcome.is_exact;
        progress
            .seeds
            .extend(outcome.trees.iter().rev().take(config.schedule.restart_seeds).cloned());
        let trees = with_constant([outcome.trees, outcome.power_laws].concat());
        let most = if outcome.is_exact { 1 } else { config.forms.candidates };
        let bodies = self.finished(fit, &data, &trees)?.into_iter().take(most);
        let mut best = None::<Filled>;
        for body in progress.best.take().into_iter().chain(bodies) {
            let trial = self.with_body(current, at, body)?;
            if best.as_ref().is_none_or(|best| self.length(&trial) < self.length(best)) {
                best = Some(trial);
            }
        }
        let Some(best) = best else { return Ok(()) };
        progress.best = Some(best.bodies[at].clone());
        let is_as_good = best.risk(self.rows) <= current.risk(self.rows);
        progress.is_matched |= is_polynomial && is_as_good;
        if is_as_good || (!is_polynomial && best.loss.is_finite()) {
            *current = best;
        }
        Ok(())
    }

    /// Simplified and rounded, from the best down.
    fn finished(&self, fit: &mut Fit, data: &Dataset, trees: &[Tree]) -> Result<Vec<Body>> {
        let mut all: Vec<_> =
            fit.finish(data, trees, data.rows.len())?.into_iter().flatten().collect();
        all.sort_by(|a, b| a.score.total_cmp(&b.score));
        all.dedup_by_key(|one| data.algebra.read(&one.tree).outline());
        Ok(all.into_iter().map(|one| body(data, one.tree, one.is_law)).collect())
    }

    /// Now that the responses are good, each body is finished again. It then loses any scale or
    /// offset that another constant can take over, as `A` does in `A*f(T)`.
    fn simplest(&self, fit: &mut Fit, mut best: Filled) -> Result<Filled> {
        for at in 0..self.unknowns.len() {
            let data = self.responses(&best, at, false)?;
            let changes: [&dyn Fn(Sum) -> Sum; 2] = [&|sum| Sum { offset: 0.0, ..sum }, &|sum| {
                let scale = sum.terms.get(sum.pivot()).map_or(sum.offset, |term| term.weight);
                sum.rescaled(|weight| weight / scale)
            }];
            let again = self.finished(fit, &data, std::slice::from_ref(&best.bodies[at].tree))?;
            let mut again = again.into_iter();
            for change in [None, Some(changes[0]), Some(changes[1])] {
                let Body { tree, is_law, .. } = &best.bodies[at];
                let changed = match change {
                    None => again.next().map(|own| Body { is_law: own.is_law || *is_law, ..own }),
                    Some(change) => write(&data.algebra, change(data.algebra.read(tree)))
                        .map(|tree| body(&data, tree, *is_law)),
                };
                let Some(changed) = changed else { continue };
                let trial = self.with_body(&best, at, changed)?;
                if self.length(&trial) <= self.length(&best) + 1e-6 {
                    best = trial;
                }
            }
        }
        Ok(best)
    }

    fn fitted(&self, filled: Filled) -> Result<Filled> {
        filled.fitted(self.fitter, self.rows, self.unknowns)
    }

    fn with_body(&self, filled: &Filled, at: usize, body: Body) -> Result<Filled> {
        let mut changed = filled.clone();
        changed.bodies[at] = body;
        self.fitted(changed)
    }

    pub fn is_exact(&self, filled: &Filled) -> bool {
        let data = self.rows.0;
        filled.loss / data.loss_unit() <= data.likelihood.of_errors(data.config.criterion.exact)
    }

    /// The description length of a row. Each number in a formula is stated to the noise's precision.
    fn length(&self, filled: &Filled) -> f64 {
        let (data, subset) = self.rows;
        let criterion = Criterion::new(data, subset.rows.len() as f64);
        let loss = (filled.loss / data.loss_unit()).max(criterion.floor);
        let each = 0.5 * libm::log1p(criterion.rows * data.likelihood.slope(loss));
        let nats = |body: &Body| Some(body.nats? + each * body.places.len() as f64);
        let nats: f64 = filled.bodies.iter().filter_map(nats).sum();
        data.likelihood.deviance(loss) + criterion.per_nat * nats
    }

    /// The table on which a function is searched for: what it should be in each row for the form to
    /// fit, weighted by how much it matters there. If it `may_match`, a formula counts as exact
    /// when it does about as well as the present body.
    fn responses(&self, filled: &Filled, at: usize, may_match: bool) -> Result<Dataset> {
        let ((data, subset), unknown) = (self.rows, &self.unknowns[at]);
        let (rows, calls) = (subset.rows.len(), unknown.calls.len());
        let formula = filled.formula(self.unknowns, Some(unknown.name))?;
        let mut problem = Problem::new(data, &formula, subset)?;
        let first = formula.constants.len() - calls;
        problem.evaluate(&problem.values(), |slot| slot.constant >= first);
        let (shifts, residuals) =
            (&problem.slopes[problem.slots.len() - calls..], &problem.residuals);
        let (mut changes, mut weights) = (Vec::new(), Vec::new());
        for (slopes, row) in shifts.iter().flat_map(|own| (0..rows).map(move |row| (own, row))) {
            let (root, total) = (
                residuals.sqrt_weights[row],
                shifts.iter().map(|own| own[row] * own[row]).sum::<f64>(),
            );
            let change = residuals.weighted[row] / root * slopes[row] / total;
            let weight = (root * slopes[row]).powi(2);
            let is_sound = change.is_finite() && weight.is_normal();
            changes.push(if is_sound { change } else { 0.0 });
            weights.push(if is_sound { weight } else { 0.0 });
        }
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        weights
            .iter_mut()
            .for_each(|own| *own = if heaviest > 0.0 { *own / heaviest } else { 1.0 });
        let columns = filled.arguments(self.rows, unknown)?.into_iter();
        let table = Table::of_numbers(&unknown.arguments, columns, rows * calls, 0)?;
        let mut target = tree_values(&filled.bodies[at].tree, &table)?;
        target.iter_mut().zip(&changes).for_each(|(value, change)| *value += change);

        let mut config = data.config;
        config.evolution.patience = config.forms.exact_patience;
        let size = |values| crate::problem::mean_and_deviation(values, &weights).1;
        let left = config.forms.match_factor * size(&changes) / size(&target);
        if may_match && left < config.forms.most_mismatch {
            config.criterion.exact = config.criterion.exact.max(left);
        }
        let variables = unknown.arguments.iter().map(|&name| Kind::Variable { name, lag: 0 });
        let inputs = Inputs::new(&data.functions(), variables.collect(), table, weights, config)?;
        Ok(Dataset { has_precisions: true, ..Dataset::new(&inputs, &target, Arc::new(Gaussian))? })
    }
}

fn body(data: &Dataset, tree: Tree, is_law: bool) -> Body {
    let criterion = Criterion::new(data, data.rows.len() as f64);
    let nats = Some(criterion.structure_nats(&data.algebra.read(&tree), true));
    Body { places: constant_places(&tree), tree, nats, is_law }
}
