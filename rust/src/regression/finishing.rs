//! From what the search found to the formulas that the user is offered.

use super::constraints::Repairer;
use super::criterion::Criterion;
use super::dataset::Dataset;
use super::laws;
use super::refinement::{Candidate, Refiner};
use super::sample::{Sample, Units};
use super::sampling::Subset;
use crate::algebra::normal_form::Sum;
use crate::algebra::rules::Algebra;
use crate::algebra::to_tree::{divide_by_weights, drop_leading_minus};
use crate::eval::tape::Tape;
use crate::optimize::{Objective, Stopping, clean, levenberg_marquardt, round, round_steps};
use crate::{Function, Result, Tree, Workers};

/// Rounding can uncover more to simplify, such as an exponent that is a whole number.
const ROUNDING_PASSES: usize = 3;

/// A formula in the user's units.
#[derive(Clone)]
pub struct Finished {
    pub tree: Tree,
    /// On all rows.
    pub loss: f64,
    /// The default choice has the lowest.
    pub score: f64,
    /// Whether it is supported well enough to hold beyond the data.
    pub is_law: bool,
    /// Whether it stands for an average of many formulas.
    pub is_average: bool,
}

/// Each tree refitted in double precision on `subset`, simplified and rounded, unless it then has
/// over `max_size` nodes or is undefined on some row.
pub fn finish(
    data: &Dataset,
    trees: &[Tree],
    subset: &Subset,
    max_size: usize,
    workers: &Workers,
) -> Result<Vec<Option<Finished>>> {
    let mut finished = finish_each(data, trees, subset, max_size, workers)?;
    if let Some(uncentred) = data.uncentred() {
        let others = finish_each(&uncentred, trees, subset, max_size, workers)?;
        for (own, other) in finished.iter_mut().zip(others) {
            *own = own.take().into_iter().chain(other).min_by(|a, b| a.score.total_cmp(&b.score));
        }
    }
    let criterion = Criterion::new(data, data.effective_rows(&subset.weights));
    laws::weigh_rivals(data, &criterion, &mut finished);
    Ok(finished)
}

fn finish_each(
    data: &Dataset,
    trees: &[Tree],
    subset: &Subset,
    max_size: usize,
    workers: &Workers,
) -> Result<Vec<Option<Finished>>> {
    let samples = [Units::Scaled, Units::User, Units::Converted]
        .map(|units| Sample::new(data, subset.clone(), units));
    let scratch = || (Finisher::new(&samples), data.residuals());
    let constant = scratch().0.simplest(Sum::default());
    let nanoseconds = 500 * trees.len() * subset.rows.len();
    workers.map(trees.iter(), nanoseconds, scratch, |(finisher, all_rows), tree| {
        let given = data.read(tree)?;
        let Some(simplest) = finisher.simplest(given.clone()) else { return Ok(None) };
        let mut formula = finisher.rounded(&simplest);
        let is_refused = |formula: &Sum| {
            write(&data.algebra, formula.clone()).is_some_and(|tree| !data.obeys(&tree))
        };
        let repairer = Repairer::new(&samples[1]).filter(|_| is_refused(&formula));
        if let Some(repairer) = repairer {
            // The last fit may have cost a formula the shape that it had in the search.
            let repaired = |scaled| repairer.finished(&data.to_user(scaled), &finisher.criterion);
            let repaired = [simplest.fitted.formula.clone(), given].into_iter().find_map(repaired);
            let Some(repaired) = repaired else { return Ok(None) };
            formula = repaired;
        }
        let Some(tree) = write(&data.algebra, formula.clone()) else { return Ok(None) };
        // The nodes that x/3 takes beyond 1/3*x do not count in the score.
        let nodes = tree.size() as f64 + data.further_nats(&formula);
        let tree = with_divisors(&data.algebra, formula)
            .map(|tree| data.consistent(tree))
            .filter(|tree| tree.size() <= max_size && data.obeys(tree))
            .unwrap_or_else(|| data.consistent(tree));
        let (loss, criterion) = (data.loss(&tree, all_rows)?, finisher.criterion);
        let Assessed { fitted, penalty, .. } = &simplest;
        let deviance = |loss: f64| data.likelihood.deviance(loss.max(criterion.floor));
        let scaled_loss = loss / data.loss_unit() + penalty;
        let is_exact = scaled_loss <= criterion.floor;
        // What rounding costs is within the noise, and so does not count.
        let is_sampled = subset.rows.len() < data.rows.len();
        let score = match () {
            () if is_exact => deviance(0.0) + criterion.per_nat * nodes,
            () if is_sampled || repairer.is_some() => {
                fitted.score - deviance(fitted.loss) + deviance(scaled_loss)
            }
            () => fitted.score,
        };
        let is_law = is_exact
            || constant.as_ref().is_some_and(|constant| {
                finisher.is_supported(
                    &simplest,
                    score,
                    &constant.fitted,
                    laws::usual_share_left(data, subset, &all_rows.outputs),
                )
            });
        let is_usable = loss.is_finite() && tree.size() <= max_size;
        Ok(is_usable.then_some(Finished { tree, loss, score, is_law, is_average: false }))
    })
}

/// A formula in the user's units as the user sees it.
pub fn write(algebra: &Algebra, formula: Sum) -> Option<Tree> {
    algebra.tree(&cleaned(formula))
}

/// As [`write`], with x/3 for a third of x.
fn with_divisors(algebra: &Algebra, formula: Sum) -> Option<Tree> {
    let mut formula = cleaned(formula);
    divide_by_weights(&mut formula);
    algebra.tree(&formula).filter(|_| algebra.allows(Function::Div))
}

fn cleaned(mut formula: Sum) -> Sum {
    formula.for_each_parameter(&mut clean);
    drop_leading_minus(&mut formula);
    formula
}

/// A formula with its whole description length.
struct Assessed {
    fitted: Candidate,
    /// If not, its offset is what the user's 0 is in scaled units.
    has_offset: bool,
    /// The prior's part of its loss.
    penalty: f64,
}

struct Finisher<'a> {
    data: &'a Dataset,
    sample: &'a Sample<f64>,
    criterion: Criterion<'a>,
    stopping: Stopping<'a>,
    scaled: Box<dyn Objective + 'a>,
    user: Box<dyn Objective + 'a>,
    /// If some of the user's units disagree.
    converted: Option<Box<dyn Objective + 'a>>,
}

impl<'a> Finisher<'a> {
    fn new([scaled, user, converted]: &'a [Sample<f64>; 3]) -> Self {
        let (data, config) = (&scaled.data, &scaled.data.config);
        let criterion = Criterion::new(data, data.effective_rows(&scaled.weights));
        let (steps, tolerance) = (config.finishing.steps, config.finishing.tolerance);
        Self {
            data,
            sample: scaled,
            criterion,
            stopping: Stopping::new(&config.optimiser, steps, tolerance, 1e-9 * criterion.floor),
            scaled: data.model.objective(scaled),
            user: data.model.objective(user),
            converted: (data.units.as_ref().filter(|units| units.has_conversions()))
                .map(|_| data.model.objective(converted)),
        }
    }

    /// The formula fitted and pruned, without its offset and with plain exponents as far as those
    /// changes shorten its description.
    fn simplest(&mut self, formula: Sum) -> Option<Assessed> {
        let (data, stopping) = (self.data, self.stopping);
        let criterion = self.criterion.priced(data.config.finishing.pruning_share);
        let refiner = Refiner { data, criterion, max_size: usize::MAX, stopping };
        let pruned = refiner.refine(self.scaled.as_mut(), formula, true, &|_| f64::INFINITY)?;
        let mut best = self.assess(data.algebra.tidy(pruned.formula), true, f64::INFINITY)?;
        let mut change = 0;
        loop {
            let (mut formula, mut has_offset) = (best.fitted.formula.clone(), best.has_offset);
            if change == 0 {
                // A quantile or a class boundary is missed without an offset.
                has_offset &= data.has_centred || !data.likelihood.estimates_mean();
            } else if !formula.snap_exponents(|index| index + 1 == change) {
                return Some(best);
            }
            let worth = data.likelihood.worsened(
                best.fitted.loss,
                best.fitted.score - data.likelihood.deviance(best.fitted.loss),
            );
            let is_changed = change > 0 || has_offset != best.has_offset;
            let trial = is_changed
                .then(|| self.assess(data.algebra.tidy(formula), has_offset, worth))
                .flatten();
            match trial.filter(|trial| trial.fitted.score < best.fitted.score - 1e-9) {
                // The constant is described as briefly as 0 would be, but stays the mean.
                Some(zero) if zero.fitted.formula.terms.is_empty() && !zero.has_offset => {
                    best.fitted.score = zero.fitted.score;
                    return Some(best);
                }
                Some(better) => (best, change) = (better, 0),
                None => change += 1,
            }
        }
    }

    /// Fits it, unless its loss does not promise to reach `threshold`.
    fn assess(&mut self, mut formula: Sum, has_offset: bool, threshold: f64) -> Option<Assessed> {
        let (data, criterion, objective) = (self.data, self.criterion, self.scaled.as_mut());
        if !has_offset {
            formula.offset = data.target_scaling.scaled(0.0);
        }
        let (tape, mut parameters) = (Tape::new(&formula), formula.parameters());
        let free: Vec<bool> = (0..parameters.len()).map(|index| has_offset || index > 0).collect();
        let loss = objective.loss(&tape, &parameters);
        let stopping = Stopping { threshold, free: Some(&free), ..self.stopping };
        let minimum = levenberg_marquardt(objective, &tape, &mut parameters, loss, stopping);
        let (loss, normal) = (minimum.loss, minimum.normal.filter(|_| !minimum.gave_up)?);
        formula.set_parameters(&parameters);
        let nats = criterion.structure_nats(&formula, !has_offset)
            + criterion.parameter_nats(&parameters, formula.terms.len(), &normal, loss, has_offset)
            + if has_offset { data.offset_nats() } else { 0.0 };
        let effort = data.config.domain.final_passes;
        let score = criterion.length(&formula, parameters.len(), loss, nats)
            + criterion
                .doubts(objective, self.sample, (&mut formula, has_offset), effort, &|_| false);
        let fitted = Candidate { size: data.size(&formula), formula, loss, score };
        Some(Assessed { fitted, has_offset, penalty: objective.penalty() })
    }

    /// Whether it could be a law, before its rivals are weighed. It leaves at least the share
    /// `left`.
    fn is_supported(
        &mut self,
        own: &Assessed,
        score: f64,
        constant: &Candidate,
        left: f64,
    ) -> bool {
        let Candidate { formula, loss, .. } = &own.fitted;
        let (left, lead) = (left.max(loss / constant.loss), constant.score - score);
        if !laws::leads(self.data, &self.criterion, formula, left, lead) {
            return false;
        }
        let laid_out = (&Tape::new(formula), &formula.clone().parameters()[..]);
        let doubt =
            self.criterion.unconfirmed(self.scaled.as_mut(), self.sample, laid_out, own.has_offset);
        doubt <= self.data.config.domain.law_doubt
    }

    /// In the user's units.
    fn rounded(&mut self, Assessed { fitted, has_offset, .. }: &Assessed) -> Sum {
        let (data, criterion) = (self.data, self.criterion);
        let mut formula = data.to_user(fitted.formula.clone());
        formula.offset = if *has_offset { formula.offset } else { 0.0 };
        let limit = |count| data.loss_unit() * criterion.rounding_limit(fitted.loss, count);
        let plain =
            rounded(&data.algebra, self.user.as_mut(), formula.clone(), self.stopping, &limit);
        let Some(converted) = &mut self.converted else { return plain };
        data.rounded_if_converted(plain, formula, |formula, more| {
            let limit = |count| limit(count + more);
            rounded(&data.algebra, converted.as_mut(), formula, self.stopping, &limit)
        })
    }
}

/// With simple constants, as far as the loss stays within `limit(count)` for so many rounded.
pub fn rounded(
    algebra: &Algebra,
    objective: &mut dyn Objective,
    mut formula: Sum,
    stopping: Stopping,
    limit: &dyn Fn(usize) -> f64,
) -> Sum {
    for _ in 0..ROUNDING_PASSES {
        formula.settle_scales();
        let outline = formula.outline();
        round_steps(objective, &mut formula, limit(1));
        round(objective, &mut formula, stopping, limit);
        formula = algebra.tidy(formula);
        if formula.outline() == outline {
            break;
        }
    }
    formula
}
