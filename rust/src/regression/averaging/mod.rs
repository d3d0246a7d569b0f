//! Model averaging, for a small table on which no law shows.
//!
//! There, which formula scores best is mostly chance, and an average of many predicts better. The
//! reference is such an average: of the formulas of every stage, and of a ridge regression. It is
//! then projected onto a few of their terms (Piironen, Paasiniemi and Vehtari 2020), so that the
//! model is still one formula.

mod additive;
mod grid;
mod projection;

use additive::Additive;
use grid::Grid;

use super::config::Stage;
use super::dataset::{Dataset, extremes};
use super::finishing::Finished;
use super::search::Search;
use crate::Function::{Cos, Sin, Tan};
use crate::algebra::normal_form::Sum;
use crate::algorithm::Elite;
use crate::eval::tape::Tape;
use crate::problem::mean_and_deviation;
use crate::{Result, Rng, Tree, Workers};

pub struct Averaging<'a> {
    data: &'a Dataset,
    /// It refits formulas on all the rows.
    search: Search,
    grid: Grid,
    additive: Additive,
    max_size: usize,
    rng: Rng,
    workers: Workers,
}

/// An average's values on the grid, and the terms of its formulas, in the user's units.
struct Reference {
    values: Vec<f64>,
    terms: Vec<Sum>,
}

fn has_wave(tree: &Tree) -> bool {
    [Sin, Cos, Tan].iter().any(|&wave| tree.nodes().contains(&wave.into()))
}

fn is_constant(finished: &Finished) -> bool {
    finished.tree.names().is_empty()
}

/// Whether one of `found` leaves so little unexplained that no average is worth making.
pub fn is_decided(data: &Dataset, found: &[Finished]) -> bool {
    let Some(best) = found.iter().min_by(|a, b| a.score.total_cmp(&b.score)) else { return false };
    found.iter().any(|one| is_constant(one) && one.score - best.score > margins(data, best).0)
}

/// The lead over a constant with which `best` stands, and the gap to the average.
fn margins(data: &Dataset, best: &Finished) -> (f64, f64) {
    let config = &data.config.averaging;
    let has_effects = data.has_effects(&best.tree) && data.varying.len() >= config.wide;
    if has_effects && !best.is_law {
        config.with_effects
    } else {
        (config.decisive_lead, config.least_gap)
    }
}

impl<'a> Averaging<'a> {
    /// `None` if the table is too large to gain, or the loss is not one for the mean.
    pub fn new(
        data: &'a Dataset,
        max_size: usize,
        seed: u64,
        workers: Workers,
    ) -> Result<Option<Self>> {
        let (config, rows) = (&data.config.averaging, data.rows.len());
        let is_small = rows <= config.most_rows && rows * data.columns.len() <= config.most_cells;
        if !is_small || data.varying.is_empty() || !data.likelihood.estimates_mean() {
            return Ok(None);
        }
        let stage = Stage { rows, price: config.price, ..data.config.search };
        let (search, mut rng) = (Search::new(data, stage, max_size, seed)?, Rng::for_data(seed));
        let grid = Grid::new(data, &mut rng)?;
        Ok(Some(Self { data, search, additive: Additive::new(data), grid, max_size, rng, workers }))
    }

    /// What to choose in place of the best of `found`: most often an average of `formulas`. It is
    /// `None` if the average adds nothing to that best.
    pub fn choice(&mut self, found: &[Finished], formulas: &[Tree]) -> Result<Option<Finished>> {
        let (data, config) = (self.data, &self.data.config.averaging);
        let by_score = |a: &&Finished, b: &&Finished| a.score.total_cmp(&b.score);
        let Some(best) = found.iter().min_by(by_score) else { return Ok(None) };
        if is_constant(best)
            && self.additive.p_value(data, &self.grid.target, &mut self.rng) > config.level
        {
            return Ok(None);
        }
        if data.varying.len() == 1 || data.rows.len() < config.fewest_rows {
            // These data cannot support more than the best formula that is no constant.
            let curve = found.iter().filter(|one| !is_constant(one)).min_by(by_score);
            let curve = curve.filter(|_| is_constant(best));
            return Ok(curve.map(|one| Finished { score: f64::NEG_INFINITY, ..one.clone() }));
        }
        // A wave needs stronger evidence than a place in an average.
        let is_plain = |tree: &&Tree| has_wave(&best.tree) || !has_wave(tree);
        let formulas: Vec<_> = formulas.iter().filter(is_plain).cloned().collect();
        let Reference { values, mut terms } = self.reference(&formulas, best)?;
        let gap = self.grid.distance(&self.grid.values(&best.tree)?, &values);
        let (_, spread) = mean_and_deviation(&data.target, &data.weights);
        if !is_constant(best) && gap <= margins(data, best).1 * spread * spread {
            return Ok(None);
        }
        terms.extend_from_slice(&self.additive.terms);
        let average = match self.projected(&values, terms)? {
            None => self.projected(&values, self.additive.terms.clone())?,
            average => average,
        };
        // `best` was selected at the full price of a nat, so a lower loss of its own is no overfit.
        Ok(average.filter(|average| average.loss < best.loss))
    }

    /// The average of `formulas` in the terms of `earlier`, which stood for an average too.
    pub fn refitted(&self, earlier: &Finished, formulas: &[Tree]) -> Result<Option<Finished>> {
        let reference = self.reference(formulas, earlier)?;
        let terms = self.data.algebra.read(&earlier.tree).parts().collect();
        // A front's few formulas may make a poor average, and then plain least squares is better.
        let most =
            self.data.likelihood.worsened(earlier.loss, self.data.config.averaging.refit_margin);
        Ok(self.projected(&reference.values, terms)?.filter(|average| average.loss <= most))
    }

    /// Whether a scaled formula is proved to stay near the target's range over the domain.
    fn is_stable(&self, mut formula: Sum, effort: usize) -> bool {
        let (tape, parameters) = (Tape::new(&formula), formula.parameters());
        self.data.model.instability(&self.search.double, &tape, &parameters, effort)
            <= self.data.config.averaging.most_instability
    }

    /// The stable formulas, refitted, with weights that fall with their description lengths. The
    /// best comes first. They are more even than posterior odds, which take one form to be true.
    fn members(&self, formulas: &[Tree]) -> Result<Vec<(Elite, f64)>> {
        let (data, config) = (self.data, &self.data.config);
        let is_stable = |elite: &Elite| {
            self.is_stable(data.algebra.read(&elite.tree), config.domain.search_passes)
        };
        let points = self.search.starting_points(formulas, None, &self.workers)?;
        let mut elites: Vec<_> = points.into_iter().filter_map(|point| point.elite).collect();
        // A formula that is behind the constant even at this price rests on a few rows.
        let constant =
            elites.iter().position(|elite| elite.size == 1 && elite.tree.names().is_empty());
        elites.truncate(constant.map_or(usize::MAX, |at| at + 1));
        elites.retain(is_stable);
        let length = |elite: &Elite| elite.score - elite.doubts;
        elites.sort_by(|a, b| length(a).total_cmp(&length(b)));
        let (shortest, sharpness) =
            (elites.first().map_or(0.0, length), config.averaging.sharpness * self.rows().sqrt());
        let weighted = |elite: Elite| {
            let weight = libm::exp(sharpness * (shortest - length(&elite)));
            (weight > config.averaging.least_weight).then_some((elite, weight))
        };
        Ok(elites.into_iter().map_while(weighted).collect())
    }

    fn rows(&self) -> f64 {
        self.data.effective_rows(&self.search.double.weights)
    }

    /// A `good` formula shows which rows are in a heavy tail.
    fn reference(&self, formulas: &[Tree], good: &Finished) -> Result<Reference> {
        let (data, config, grid) = (self.data, &self.data.config.averaging, &self.grid);
        let range = extremes(&grid.target);
        let held = |value: f64| value.max(range.low).min(range.high);
        let members = self.members(formulas)?;
        let total: f64 = members.iter().map(|member| member.1).sum();
        let (mut values, mut terms) = (vec![0.0; grid.rows()], Vec::new());
        for (elite, weight) in &members {
            let formula = data.to_user(data.algebra.read(&elite.tree));
            let Some(tree) = data.algebra.tree(&formula) else { continue };
            for (sum, value) in values.iter_mut().zip(grid.values(&tree)?) {
                *sum += weight / total * held(value);
            }
            terms.extend(formula.parts());
        }

        let mut residuals = data.residuals();
        data.loss(&good.tree, &mut residuals)?;
        let ridge = self.additive.ridge(data, &residuals, grid)?;
        let rows = if members.is_empty() { 0.0 } else { self.rows() };
        let share = config.ridge_rows / (config.ridge_rows + rows);
        values.iter_mut().zip(ridge).for_each(|(own, ridge)| *own += share * (held(ridge) - *own));
        Ok(Reference { values, terms })
    }

    fn projected(&self, reference: &[f64], terms: Vec<Sum>) -> Result<Option<Finished>> {
        let data = self.data;
        let Some(tree) = projection::project(data, &self.grid, reference, terms, self.max_size)?
        else {
            return Ok(None);
        };
        let tree = data.consistent(tree);
        let loss = data.losses([&tree])?[0];
        let is_usable = loss.is_finite()
            && data.obeys(&tree)
            && tree.size() <= self.max_size
            && self.is_stable(data.read(&tree)?, data.config.domain.final_passes);
        Ok(is_usable.then_some(Finished {
            tree,
            loss,
            score: f64::NEG_INFINITY,
            is_law: false,
            is_average: true,
        }))
    }
}
