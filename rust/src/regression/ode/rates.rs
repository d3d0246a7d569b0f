//! The symbolic search for each unknown function, on a table of estimated states and rates.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::effort::Effort;
use super::field::{Evaluation, padded};
use super::linearisation::Linearisation;
use super::proposals::terms;
use super::selection::Selection;
use super::shooting::with_field;
use super::smoothing::{Signal, Smoothed, variables};
use super::template::{System, Template};
use crate::algebra::normal_form::Sum;
use crate::eval::Table;
use crate::regression::forms::variable;
use crate::regression::likelihood::Gaussian;
use crate::regression::stages::Allowance;
use crate::regression::units::UnitSystem;
use crate::regression::{Config, Dataset, Inputs, Noise};
use crate::{Function, Result};

/// What an unknown's formulas read. The variables that it may not read are constant.
pub fn inputs(
    (template, unknown): (&Template, usize),
    (columns, weights): (&[Vec<f64>], Vec<f64>),
    (functions, units, config): (&[Function], &[UnitSystem], Config),
) -> Result<Arc<Inputs>> {
    let (own, names) = (&template.unknowns[unknown], &template.variables);
    let read = columns.iter().enumerate().map(|(at, column)| {
        let is_read = own.arguments.contains(&at);
        column.iter().map(move |&value| if is_read { value } else { 0.0 })
    });
    let table = Table::of_numbers(names, read, weights.len(), 0)?;
    let kinds = names.iter().map(|&name| variable(name).kind).collect();
    let units = own.equation.and_then(|at| units.get(at)).cloned();
    Inputs::new(functions, kinds, table, weights, config)?.with_units(units)
}

impl Selection<'_> {
    /// For each state the better of `plain`, and the best simulation with its residuals smoothed.
    fn estimates(&self, effort: &mut Effort, plain: &[Smoothed]) -> Vec<Smoothed> {
        let (Some(path), paths) = (self.path(effort), &self.scorer.paths) else {
            return plain.to_vec();
        };
        let (count, given, order) = (self.scorer.scales.len(), plain.len(), paths.order);
        let states =
            (0..count).map(|at| path.states[at..].iter().step_by(count).copied().collect());
        let columns: Vec<Vec<f64>> =
            states.chain(paths.inputs.iter().cloned()).map(padded).collect();
        let rates = with_field(&self.problem.template, &self.best().system, |field| {
            Evaluation::new(field, &columns).rates
        });
        let better = |(state, plain): (usize, &Smoothed)| {
            let left: Vec<f64> =
                paths.states[state].iter().zip(&columns[state]).map(|(a, b)| a - b).collect();
            let base = |row: usize| {
                std::array::from_fn(|at| match at {
                    _ if at < order => columns[at * given + state][row],
                    _ if at == order => rates[state][row],
                    _ => 0.0,
                })
            };
            let signal =
                Signal { times: &paths.times, values: &left, pieces: &self.scorer.segments };
            let own = Smoothed::new(signal, base, order, &self.scorer.config);
            let is_finite = own.jets.iter().flatten().all(|value| value.is_finite());
            if is_finite && own.window.error < plain.window.error { own } else { plain.clone() }
        };
        plain.iter().enumerate().map(better).collect()
    }

    /// Its target is the value of the unknown that would give the estimated rates.
    fn table(&self, unknown: usize, estimates: &[Smoothed]) -> Option<Dataset> {
        let (problem, paths) = (self.problem, &self.scorer.paths);
        let columns: Vec<Vec<f64>> = variables(paths, estimates).into_iter().map(padded).collect();
        let (mut target, mut weights): (Vec<f64>, Vec<f64>) =
            with_field(&problem.template, &self.best().system, |field| {
                let mut evaluation = Evaluation::new(field, &columns);
                let slopes = evaluation.slopes(unknown);
                let response = |row: usize| {
                    let (mut gradient, mut weight) = (0.0, 0.0);
                    for (equation, slopes) in &slopes {
                        let (own, slope) = (&estimates[*equation], slopes[row]);
                        gradient += own.precisions[row]
                            * slope
                            * (own.jets[row][paths.order] - evaluation.rates[*equation][row]);
                        weight += own.precisions[row] * slope * slope;
                    }
                    let value = evaluation.body(unknown)[row] + gradient / weight;
                    if value.is_finite() && weight.is_finite() {
                        (value, weight)
                    } else {
                        (0.0, 0.0)
                    }
                };
                (0..paths.rows()).map(response).unzip()
            });
        let heaviest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        for (value, weight) in target.iter_mut().zip(&mut weights) {
            *weight /= heaviest;
            (*value, *weight) = if *weight < 1e-12 { (0.0, 0.0) } else { (*value, *weight) };
        }
        let settings = (&problem.functions[..], &problem.units[..], problem.config);
        let inputs = inputs((&problem.template, unknown), (&columns, weights), settings).ok()?;
        let data = Dataset::new(&inputs, &target, Arc::new(Gaussian)).ok()?;
        (!data.varying.is_empty()).then_some(Dataset { has_precisions: true, ..data })
    }

    /// Finished formulas, from the best down.
    fn formulas(
        &self,
        effort: &mut Effort,
        (unknown, data): (usize, &Dataset),
        until: Allowance,
    ) -> Result<Vec<Sum>> {
        let (fit, config, algebra) =
            (&mut *effort.fit, &self.problem.config, &self.problem.inputs[unknown].algebra);
        let own = algebra.tree(&self.best().system.bodies[unknown]);
        let seeds: Vec<_> = fit.options.initial.iter().cloned().chain(own).collect();
        fit.formulas.clear();
        let (outcome, _) = fit.explore(data, &Noise::Given(Arc::new(Gaussian)), &seeds, until)?;
        let mut others = std::mem::take(&mut fit.formulas);
        others.sort_by_key(|tree| tree.size());
        let mut seen = FxHashSet::default();
        let trees = outcome
            .trees
            .into_iter()
            .chain(others)
            .filter(|tree| seen.insert(algebra.read(tree).outline()));
        let trees: Vec<_> = trees.take(config.odes.finished).collect();
        let mut found: Vec<_> = fit
            .finish(data, &trees, config.restart.rows.max(config.odes.probes))?
            .into_iter()
            .flatten()
            .collect();
        found.sort_by(|a, b| a.score.total_cmp(&b.score));
        seen.clear();
        let is_allowed = |body: &Sum| self.problem.template.unknowns[unknown].allows(body);
        let bodies = found.iter().map(|one| algebra.read(&one.tree));
        Ok(bodies.filter(|body| is_allowed(body) && seen.insert(body.shape())).collect())
    }

    /// Gives each unknown a search of at most so many evaluations, and tries what it finds.
    pub fn search(
        &mut self,
        effort: &mut Effort,
        plain: &[Smoothed],
        evaluations: u64,
    ) -> Result<()> {
        let (estimates, config, count) =
            (self.estimates(effort, plain), &self.problem.config.odes, self.terms.len());
        let (end, mut fronts) =
            (effort.fit.share(config.search_share, effort.until, 0.0), vec![Vec::new(); count]);
        for (unknown, front) in fronts.iter_mut().enumerate() {
            let until = effort
                .fit
                .at_most(evaluations, effort.fit.share(1.0 / (count - unknown) as f64, end, 0.0));
            let Some(data) = self.table(unknown, &estimates).filter(|_| effort.has_room()) else {
                continue;
            };
            *front = self.formulas(effort, (unknown, &data), until)?;
            let (mut seen, earlier) =
                (FxHashSet::default(), std::mem::take(&mut self.terms[unknown]));
            let all = front
                .iter()
                .flat_map(terms)
                .chain(earlier)
                .filter(|term| seen.insert(term.shape()));
            self.terms[unknown] = all.take(config.kept_terms).collect();
        }
        let replaced = |system: &System, unknown: usize| -> Vec<System> {
            fronts[unknown].iter().map(|body| system.with_body(unknown, body.clone())).collect()
        };
        // In the integral form, one equation's errors do not spread to the others.
        let (scorer, mut joined) =
            (self.scorer.with_length(self.problem.first_length), self.best().system.clone());
        let integral = Linearisation::of_smoothed(&scorer, plain);
        for (unknown, front) in fronts.iter().enumerate() {
            front.iter().take(1).for_each(|best| joined.bodies[unknown] = best.clone());
        }
        let mut systems = self.problem.sparse(&integral, &joined, &self.terms, effort);
        systems.truncate(config.simulated);
        systems.insert(0, joined.clone());
        for unknown in (0..count).filter(|_| count > 1) {
            systems.extend(replaced(&joined, unknown).into_iter().skip(1).take(config.runners_up));
        }
        self.attempt(effort, (0, usize::MAX, true), |_, _, _| systems)?;
        for unknown in 0..count {
            if effort.has_room() {
                self.attempt(effort, (0, usize::MAX, true), |own, _, _| {
                    replaced(&own.best().system, unknown)
                })?;
            }
        }
        Ok(())
    }
}
