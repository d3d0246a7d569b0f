//! An additive model: a slope and a few soft steps in each column, all shrunk.

use nalgebra::{DMatrix, DVector};

use super::grid::{Grid, centred, normalised};
use crate::algebra::normal_form::{Base, Sum};
use crate::optimize::dot;
use crate::problem::mean_and_deviation;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Residuals;
use crate::regression::scaling::mean;
use crate::{Function, Result, Rng};

pub struct Additive {
    /// In the user's units.
    pub terms: Vec<Sum>,
    /// Each term on the table's rows.
    values: Vec<Vec<f64>>,
}

impl Additive {
    pub fn new(data: &Dataset) -> Self {
        let (config, count) = (&data.config.averaging, data.rows.len());
        let weights: Vec<f64> = data.rows.iter().map(|&row| data.weights[row]).collect();
        let (mut terms, mut values) = (Vec::new(), Vec::new());
        for &index in &data.varying {
            let own: Vec<f64> = data.rows.iter().copied().map(data.values(index)).collect();
            let slope = config.steepness / mean_and_deviation(&own, &weights).1;
            let mut sorted = own.clone();
            sorted.sort_unstable_by(f64::total_cmp);
            let mut knots =
                config.knots.map(|share| sorted[(share * count as f64) as usize]).to_vec();
            knots.dedup();
            sorted.dedup();
            let has_steps =
                sorted.len() > 2 && slope.is_finite() && data.algebra.allows(Function::Tanh);
            let variable = Sum::from(Base::Variable(index));
            for knot in knots.into_iter().filter(|_| has_steps) {
                let argument = variable.clone().plus((-knot).into()).times(slope);
                terms.push(data.algebra.apply(Function::Tanh, [argument].into_iter()));
                values.push(own.iter().map(|value| libm::tanh(slope * (value - knot))).collect());
            }
            terms.push(variable);
            values.push(own);
        }
        Self { terms, values }
    }

    /// How often the target's ranks, shuffled, follow the terms as closely as they do in their own
    /// order. Such a permutation test holds its level under noise of any shape.
    pub fn p_value(&self, data: &Dataset, target: &[f64], rng: &mut Rng) -> f64 {
        let (config, rows) = (&data.config.averaging, &data.rows);
        let (even, mut sorted) = (vec![1.0; rows.len()], target.to_vec());
        let standard = |values: &Vec<f64>| normalised(centred(values, &even)).0;
        let columns: Vec<_> = self.values.iter().map(standard).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let rank = |own: &f64| {
            (sorted.partition_point(|other| other < own)
                + sorted.partition_point(|other| other <= own)) as f64
        };
        let mut ranks = standard(&target.iter().map(rank).collect());
        // The sum of each term's Bayes factor, which one strong term or many weak ones can raise.
        let evidence = |ranks: &[f64]| -> f64 {
            let factor = |column: &Vec<f64>| {
                libm::exp(config.signal * rows.len() as f64 / 2.0 * dot(column, ranks).powi(2))
            };
            columns.iter().map(factor).sum()
        };
        let seen = evidence(&ranks);
        let is_as_close = |_: &usize| {
            (1..rows.len()).for_each(|at| ranks.swap(at, rng.below(at + 1)));
            evidence(&ranks) >= seen
        };
        (1 + (0..config.shuffles).filter(is_as_close).count()) as f64 / (1 + config.shuffles) as f64
    }

    /// A ridge regression's values on the grid. A term's prior variance follows its correlation
    /// with the target, and the common factor has the highest marginal likelihood.
    pub fn ridge(
        &self,
        data: &Dataset,
        residuals: &Residuals<f64>,
        grid: &Grid,
    ) -> Result<Vec<f64>> {
        let (config, has_tails) = (&data.config.averaging, data.likelihood.tail_scale().is_some());
        let weight = |&row: &usize| {
            if has_tails { residuals.sqrt_weights[row].powi(2) } else { data.weights[row] }
        };
        let weights: Vec<f64> = data.rows.iter().map(weight).collect();
        let mut outputs = vec![mean(grid.target.iter().copied(), &weights); grid.rows()];
        let (target, spread) = normalised(centred(&grid.target, &weights));
        let scaled = |(at, values): (usize, &Vec<f64>)| {
            let (column, length) = normalised(centred(values, &weights));
            (dot(&column, &target), at, column, length)
        };
        let mut terms: Vec<_> =
            self.values.iter().enumerate().map(scaled).filter(|term| term.0 != 0.0).collect();
        terms.sort_by(|a, b| b.0.abs().total_cmp(&a.0.abs()));
        terms.truncate(config.most_terms);
        // Each column is scaled by its correlation, so that all weights have one prior.
        let gram = DMatrix::from_fn(terms.len(), terms.len(), |a, b| {
            terms[a].0 * terms[b].0 * dot(&terms[a].2, &terms[b].2)
        });
        let products = DVector::from_fn(terms.len(), |at, _| terms[at].0 * terms[at].0);
        let rows = data.effective_rows(&weights);
        let fit = |step: i32| {
            let penalty = products.sum() / rows * libm::exp2(step.into());
            let factors =
                (&gram / penalty + DMatrix::identity(terms.len(), terms.len())).cholesky()?;
            let solution = factors.solve(&products) / penalty;
            let volume: f64 =
                factors.l_dirty().diagonal().iter().map(|&pivot| 2.0 * libm::log(pivot)).sum();
            Some((volume + (rows - 1.0) * libm::log(1.0 - solution.dot(&products)), solution))
        };
        let best = (-9..=9)
            .filter_map(fit)
            .filter(|fit| fit.0.is_finite())
            .min_by(|a, b| a.0.total_cmp(&b.0));
        for (&(correlation, at, _, length), weight) in
            terms.iter().zip(best.iter().flat_map(|best| &best.1))
        {
            let Some(tree) = data.algebra.tree(&self.terms[at]) else { continue };
            let values = grid.values(&tree)?;
            let centre = mean(values.iter().copied(), &weights);
            for (output, value) in outputs.iter_mut().zip(values) {
                *output += spread * weight * correlation * ((value - centre) / length);
            }
        }
        Ok(outputs)
    }
}
