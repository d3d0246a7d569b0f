//! From what the search found to the formulas that the user is offered.

use super::criterion::Criterion;
use super::dataset::Dataset;
use super::refinement::{Candidate, Refiner};
use super::sample::{Sample, Units};
use super::sampling::{Subset, effective_rows};
use crate::algebra::normal_form::Sum;
use crate::algebra::rules::Algebra;
use crate::algebra::to_tree::drop_leading_minus;
use crate::eval::tape::Tape;
use crate::optimize::{Objective, Stopping, clean, round};
use crate::{Result, Rng, Tree, Workers};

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
}

/// Each tree refitted in double precision on up to `most_rows` rows and rounded, unless it then
/// has over `max_size` nodes or is undefined on some row.
pub fn finish(
    data: &Dataset,
    trees: &[Tree],
    (most_rows, max_size): (usize, usize),
    seed: u64,
    workers: &Workers,
) -> Result<Vec<Option<Finished>>> {
    let subset = Subset::new(data, most_rows, &data.rare_rows.extremes, &mut Rng::for_data(!seed));
    let criterion = Criterion::new(data, effective_rows(&subset.weights));
    let samples =
        [Units::Scaled, Units::User].map(|units| Sample::new(data, subset.clone(), units));
    let scratch =
        || (samples.each_ref().map(|sample| data.model.objective(sample)), data.residuals());
    let nanoseconds = 500 * trees.len() * subset.rows.len();
    workers.map(trees.iter(), nanoseconds, scratch, |([scaled, user], all_rows), tree| {
        let polished = polish(data, data.read(tree)?, criterion, scaled.as_mut(), user.as_mut());
        let Some((mut formula, is_risky, penalty)) = polished else { return Ok(None) };
        let Some(tree) = write(&data.algebra, formula.clone()) else { return Ok(None) };
        let loss = data.loss(&tree, all_rows)?;
        let (parameters, scaled_loss) =
            (formula.parameters().len(), loss / loss_unit(data) + penalty);
        let score = criterion.score(&formula, tree.size(), parameters, scaled_loss, is_risky);
        Ok((loss.is_finite() && tree.size() <= max_size).then_some(Finished { tree, loss, score }))
    })
}

/// A formula in the user's units as the user sees it.
pub fn write(algebra: &Algebra, mut formula: Sum) -> Option<Tree> {
    formula.for_each_parameter(&mut clean);
    drop_leading_minus(&mut formula);
    algebra.tree(&formula)
}

/// A scaled loss of 1, in the user's units.
fn loss_unit(data: &Dataset) -> f64 {
    data.likelihood.of_errors(data.target_scaling.scale)
}

/// The formula fitted and rounded, whether it is risky, and its prior's part of the loss.
fn polish(
    data: &Dataset,
    formula: Sum,
    criterion: Criterion,
    scaled: &mut dyn Objective,
    user: &mut dyn Objective,
) -> Option<(Sum, bool, f64)> {
    let (config, floor) = (&data.config.finishing, 1e-9 * criterion.floor);
    let stopping = Stopping::new(&data.config.optimiser, config.steps, config.tolerance, floor);
    let lenient = criterion.lenient(config.pruning_share);
    let refiner = Refiner { data, criterion: lenient, max_size: usize::MAX, stopping };
    let Candidate { formula, loss, .. } =
        refiner.refine(scaled, formula, true, &|_| f64::INFINITY)?;
    let mut formula = data.algebra.tidy(formula);
    let (tape, parameters) = (Tape::new(&formula), formula.parameters());
    scaled.loss(&tape, &parameters);
    let (penalty, is_risky) = (scaled.penalty(), scaled.is_risky(&tape, &parameters));
    let mut formula = data.to_user(formula);
    for _ in 0..ROUNDING_PASSES {
        formula.settle_scales();
        let outline = formula.outline();
        let limit = |rounded| loss_unit(data) * criterion.rounding_limit(loss, rounded);
        round(user, &mut formula, stopping, &limit);
        formula = data.algebra.tidy(formula);
        if formula.outline() == outline {
            break;
        }
    }
    Some((formula, is_risky, penalty))
}
