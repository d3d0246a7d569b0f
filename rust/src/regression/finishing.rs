//! From what the search found to the formulas that the user is offered.

use crate::algebra::normal_form::Sum;
use crate::algebra::to_tree::drop_leading_minus;
use crate::eval::evaluate;
use crate::eval::forecast::Forecast;
use crate::eval::tape::Tape;
use crate::optimize::levenberg_marquardt::{Objective, Stopping};
use crate::optimize::rounding::{clean, round};
use crate::regression::criterion::Criterion;
use crate::regression::likelihood::Residuals;
use crate::regression::model::objective;
use crate::regression::model::simulation::stretches;
use crate::regression::refinement::{Candidate, Refiner};
use crate::regression::sample::{Sample, Units};
use crate::regression::sampling::Subset;
use crate::regression::search::Search;
use crate::vector::Real;
use crate::{Result, Rng, Tree, Workers};

/// A formula in the user's units.
pub struct Member {
    pub tree: Tree,
    /// On all rows.
    pub loss: f64,
    /// The default choice is the member with the lowest.
    pub score: f64,
}

/// A formula that is fitted and rounded, but not yet measured on all rows.
struct Finished {
    tree: Tree,
    formula: Sum,
    is_risky: bool,
    penalty: f64,
}

impl Search {
    /// Each tree refitted in double precision on up to `most_rows` rows and rounded, unless it
    /// then is too large or undefined on some row.
    pub fn finish(
        &self,
        trees: &[Tree],
        most_rows: usize,
        workers: &Workers,
    ) -> Result<Vec<Option<Member>>> {
        let formulas = trees.iter().map(|tree| self.read(tree)).collect::<Result<Vec<_>>>()?;
        let rng = &mut Rng::for_data(!self.options.seed);
        let subset = Subset::new(&self.data, most_rows, &self.data.rare_rows.extremes, rng);
        let samples = [Units::Scaled, Units::User]
            .map(|units| Sample::<f64>::new(&self.data, subset.clone(), units));
        let criterion = Criterion::new(&self.data, samples[0].effective_rows());
        let mut members: Vec<Option<Member>> = formulas.iter().map(|_| None).collect();
        let scratch =
            || (samples.each_ref().map(|sample| objective(&self.data, sample)), self.all_rows());
        let nanoseconds = 500 * formulas.len() * subset.rows.len();
        workers.for_each(
            members.iter_mut().zip(formulas),
            nanoseconds,
            scratch,
            |([scaled, user], all_rows), (member, formula)| {
                let Some(Finished { tree, mut formula, is_risky, penalty }) =
                    self.polish(formula, criterion, scaled.as_mut(), user.as_mut())
                else {
                    return Ok(());
                };
                let loss = self.loss_on_all_rows(&tree, all_rows)?;
                let (parameters, scaled_loss) =
                    (formula.parameters().len(), loss / self.loss_unit() + penalty);
                let score =
                    criterion.score(&formula, tree.size(), parameters, scaled_loss, is_risky);
                *member = (loss.is_finite() && tree.size() <= self.options.max_size)
                    .then_some(Member { tree, loss, score });
                Ok(())
            },
        )?;
        Ok(members)
    }

    /// Each tree's loss on all rows, as it is.
    pub fn losses(&self, trees: &[Tree]) -> Result<Vec<f64>> {
        let mut all_rows = self.all_rows();
        trees.iter().map(|tree| self.loss_on_all_rows(tree, &mut all_rows)).collect()
    }

    /// A few rows outside the sample on which the best formula so far is undefined, or far worse
    /// than on any inside it. The worst come first.
    pub fn worst_rows(&self) -> Result<Vec<usize>> {
        let (data, sample) = (&*self.data, &self.double.rows);
        let best =
            self.archive().improving().into_iter().min_by(|a, b| a.score.total_cmp(&b.score));
        let is_sampled = sample.len() < data.rows.len() && data.output.is_none();
        let Some(tree) = best
            .filter(|_| is_sampled)
            .and_then(|best| data.algebra.tree(&data.to_user(best.formula)))
        else {
            return Ok(Vec::new());
        };
        let mut outputs = vec![0.0; data.target.len()];
        evaluate(&[tree], &data.table, &Workers::new(Some(1)), &mut outputs)?;
        let error = |row: usize| data.loss.error(outputs[row], data.target[row]);
        let least = 1e-9 * data.target_scaling.scale;
        let usual = sample.iter().map(|&row| error(row)).fold(least, f64::max);
        let mut rows: Vec<usize> =
            data.rows.iter().copied().filter(|&row| error(row) > 10.0 * usual).collect();
        rows.sort_by(|&a, &b| error(b).total_cmp(&error(a)));
        rows.truncate(4);
        Ok(rows)
    }

    /// A scaled loss of 1, in the user's units.
    fn loss_unit(&self) -> f64 {
        self.data.loss.of_errors(self.data.target_scaling.scale)
    }

    fn polish(
        &self,
        formula: Sum,
        criterion: Criterion,
        scaled: &mut dyn Objective,
        user: &mut dyn Objective,
    ) -> Option<Finished> {
        let (data, unit) = (&*self.data, self.loss_unit());
        let stopping = Stopping {
            steps: 12,
            tolerance: 1e-4,
            floor: 1e-9 * criterion.floor,
            threshold: f64::INFINITY,
            free: None,
        };
        // Pruning at the full price would only turn one member of the front into another.
        let refiner =
            Refiner { data, criterion: criterion.lenient(), max_size: usize::MAX, stopping };
        let Candidate { formula, loss, .. } =
            refiner.refine(scaled, formula, true, &|_| f64::INFINITY)?;
        let mut formula = data.algebra.tidy(formula);
        let (tape, parameters) = (Tape::new(&formula), formula.parameters());
        scaled.loss(&tape, &parameters);
        let (penalty, is_risky) = (scaled.penalty(), scaled.is_risky(&tape, &parameters));
        let mut formula = data.to_user(formula);
        // Rounding can uncover more to simplify, such as an exponent that is a whole number.
        for _ in 0..3 {
            let outline = formula.outline();
            round(user, &mut formula, stopping, &|rounded| {
                unit * criterion.rounding_limit(loss, rounded)
            });
            formula = data.algebra.tidy(formula);
            if formula.outline() == outline {
                break;
            }
        }
        formula.for_each_parameter(&mut clean);
        drop_leading_minus(&mut formula);
        Some(Finished { tree: data.algebra.tree(&formula)?, formula, is_risky, penalty })
    }

    fn all_rows(&self) -> Residuals<f64> {
        let padded = |values: &[f64]| {
            [values, &[0.0; f64::LINE][..self.data.table.width() - values.len()]].concat()
        };
        Residuals::new(self.data.loss, &padded(&self.data.target), &padded(&self.data.weights))
    }

    fn loss_on_all_rows(&self, tree: &Tree, residuals: &mut Residuals<f64>) -> Result<f64> {
        let (data, workers) = (&*self.data, Workers::new(Some(1)));
        let outputs = &mut residuals.outputs[..data.target.len()];
        if let Some(output) = data.output {
            let forecast = Forecast::new(tree, &data.table, output)?;
            for places in stretches(&data.rows) {
                forecast.simulate(
                    data.rows[places.start]..data.rows[places.end - 1] + 1,
                    &workers,
                    outputs,
                )?;
            }
        } else {
            evaluate(std::slice::from_ref(tree), &data.table, &workers, outputs)?;
        }
        outputs
            .iter_mut()
            .zip(&data.weights)
            .filter(|(_, weight)| **weight == 0.0)
            .for_each(|(output, _)| *output = 0.0);
        Ok(residuals.measure())
    }
}
