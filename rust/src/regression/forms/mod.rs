//! Fitting a form that the user has written, such as `Vm[state]*conc/(K + conc)` or `A*x**n*f(T)`.
//!
//! Its tree is used as it stands, in the user's units, with nothing added and nothing rounded.

mod backfitting;
mod factors;
mod filling;
mod formula;
mod guesses;
mod jacobian;
mod levenberg_marquardt;
mod multistart;
mod noise;
mod polynomials;
mod problem;
mod reading;
mod reporting;
mod symmetry;
mod waves;

use std::sync::Arc;

use backfitting::Backfitting;
use filling::Unknown;
use formula::{Formula, name_of};
pub(super) use formula::{checked_limits, substituted, unused_names, variable};
use multistart::Fitter;
use problem::Problem;
pub use reading::{Form, MAX_SIZE, read};

use super::likelihood::Bernoulli;
use super::sampling::Subset;
use super::{Dataset, Fit, Inputs, Labels, Noise, Regression};
use crate::error::{invalid, require};
use crate::memory::require_room;
use crate::optimize::clean;
use crate::{Name, Node, Result, Rng, Tree};

impl Fit<'_> {
    /// The form gives the log-odds of the second class.
    pub fn form_of_labels(
        &mut self,
        inputs: &Arc<Inputs>,
        labels: &Labels,
        form: &Form,
    ) -> Result<Regression> {
        let count = labels.classes;
        require!(
            count == 2,
            "a form gives the log-odds of two classes, and the target has {count}"
        );
        self.form(&labels.against_the_rest(inputs, 1)?, &Noise::Given(Arc::new(Bernoulli)), form)
    }

    /// `data` has the [first likelihood](Noise::first_likelihood) of `noise`.
    pub fn form(&mut self, data: &Dataset, noise: &Noise, form: &Form) -> Result<Regression> {
        // As in classical weighted least squares, each row is one observation.
        let data = &Dataset { has_precisions: true, ..data.clone() };
        let (formula, unknowns) = (form.formula(data)?, Unknown::all(&form.tree)?);
        require_rows(data, &formula, unknowns.len())?;
        let mut fitter = Fitter {
            workers: self.workers.clone(),
            deadline: self.deadline(self.share(
                data.config.forms.time_share,
                self.options.budget,
                0.0,
            )),
            rng: Rng::new(self.options.seed),
            guesses: 0,
        };
        let all = &Subset::of(data, data.rows.to_vec());
        let (data, mut formula, is_law) = if unknowns.is_empty() {
            let fitted = fitter.global(data, &formula, 1.0)?;
            let (data, fitted) = fitter.adapted(data, noise, fitted, true)?;
            // Starting values say which of several equal answers is meant.
            let usual = fitter.canonical(&data, &fitted)?;
            let fitted =
                if form.distance(&fitted) < form.distance(&usual) { fitted } else { usual };
            let fitted = fitter.finished((&data, all), &fitted)?;
            (data, fitted.ok_or_else(undefined)?, form.is_law)
        } else {
            self.with_functions(&mut fitter, (data, all), noise, (form, &formula), &unknowns)?
        };
        self.evaluations += fitter.guesses;
        require_rows(&data, &formula, 0)?;
        if !form.found.is_empty() {
            // A constant that the user did not write is no cause for an error.
            for (name, _, others) in reporting::redundant(&mut Problem::new(&data, &formula, all)?)
            {
                let mut names = [name].into_iter().chain(others);
                let spare = names.find(|name| form.found.iter().any(|own| own == name.as_str()));
                formula
                    .constants
                    .iter_mut()
                    .for_each(|one| one.is_fixed |= Some(one.name) == spare);
            }
        }
        let mut problem = Problem::new(&data, &formula, all)?;
        reporting::require_determined(&mut problem, form)?;
        reporting::reported(&mut problem, is_law)
    }

    /// The data with their noise model, the form with formulas for its unknown functions, and
    /// whether all those are laws.
    fn with_functions(
        &mut self,
        fitter: &mut Fitter,
        (first, all): (&Dataset, &Subset),
        noise: &Noise,
        (form, formula): (&Form, &Formula),
        unknowns: &[Unknown],
    ) -> Result<(Dataset, Formula, bool)> {
        let (config, given) = (&first.config.forms, formula.constants.len());
        let few = &fitter.sample(first, formula, config.function_rows);
        let mut filled = fitter.with_polynomials((first, few), formula, unknowns)?;
        let whole = filled.formula(unknowns, None)?;
        let tree =
            whole.with_values(|one| formula.constants.iter().all(|own| own.name != one.name))?;
        let own = Formula { tree, ..filled.form.clone() };
        reporting::require_determined(&mut Problem::new(first, &own, all)?, form)?;
        let (data, adapted) = fitter.adapted(first, noise, whole, false)?;
        filled.adopt(adapted, f64::INFINITY)?;
        let filled = filled.fitted(fitter, (&data, few), unknowns)?;
        // From here on, Ctrl-C only ends the search.
        fitter.workers = fitter.workers.without_signal();
        let backfitting = Backfitting { fitter, rows: (&data, few), unknowns };
        let found = backfitting.search(self, filled)?.into_iter();
        for (is_exact, found) in
            found.map(|one| (backfitting.is_exact(&one), one)).collect::<Vec<_>>()
        {
            // A polynomial's own errors may have passed for the noise.
            let formula =
                fitter.local((first, few), &found.formula(unknowns, None)?, config.joint)?.0;
            let (data, formula) = fitter.adapted(first, noise, formula, false)?;
            let Some(mut formula) = fitter.finished((&data, all), &formula)? else { continue };
            if is_exact {
                formula.constants[given..].iter_mut().for_each(|one| clean(&mut one.values[0]));
            }
            let redundant = reporting::redundant(&mut Problem::new(&data, &formula, all)?);
            let redundant: Vec<Name> = redundant.into_iter().map(|one| one.0).collect();
            let formula = named(&data, formula, given, &redundant)?;
            return Ok((data, formula, is_exact || found.bodies.iter().all(|body| body.is_law)));
        }
        Err(undefined())
    }
}

impl Fitter {
    fn canonical(&mut self, data: &Dataset, formula: &Formula) -> Result<Formula> {
        let subset = self.sample(data, formula, data.config.forms.rows.1);
        let mut problem = Problem::new(data, formula, &subset)?;
        let point = problem.minimise(problem.values(), data.config.forms.finish, &self.workers)?;
        let point = problem.canonical(point, &self.workers)?;
        Ok(problem.formula_at(&point.values))
    }

    /// To full precision, unless it is undefined on some row.
    fn finished(
        &self,
        (data, all): (&Dataset, &Subset),
        formula: &Formula,
    ) -> Result<Option<Formula>> {
        let (mut problem, config) = (Problem::new(data, formula, all)?, &data.config.forms);
        let steps = config.finish.0 * config.rows.1 / all.rows.len().max(config.rows.1);
        let stopping = (steps.max(config.descent.0), config.finish.1);
        let point = problem.minimise(problem.values(), stopping, &self.workers)?;
        let point = problem.polished(point.values, &self.workers)?;
        Ok(point.loss.is_finite().then(|| problem.formula_at(&point.values)))
    }
}

fn undefined() -> crate::Error {
    invalid!("the form fits most rows, but is then undefined on others; give its constants limits")
}

fn require_rows(data: &Dataset, formula: &Formula, functions: usize) -> Result<()> {
    let (count, rows) = (formula.unknowns() + functions, data.rows.len());
    require!(
        count < rows,
        "the form has {count} values to fit, and needs more rows than the {rows} given"
    );
    // The levels of all categories but one take a column each.
    let values = |category| {
        let own = formula.constants.iter().filter(|one| one.category == Some(category));
        own.map(|one| one.values.len()).sum::<usize>()
    };
    let dense = count.saturating_sub((0..data.categories.len()).map(values).max().unwrap_or(0));
    require_room(dense, 8 * (rows + count), format_args!("{dense} constants on {rows} rows"))
}

/// The constants after the first `given` are those of functions. Each becomes a number if it is
/// `redundant`, and otherwise gets a name such as `c0`. All are then in the order of the tree.
fn named(
    data: &Dataset,
    mut formula: Formula,
    given: usize,
    redundant: &[Name],
) -> Result<Formula> {
    let inner: Vec<Name> = formula.constants[given..].iter().map(|one| one.name).collect();
    let tree =
        formula.with_values(|one| inner.contains(&one.name) && redundant.contains(&one.name))?;
    let (names, categories) = (tree.names(), data.categories.iter().map(|one| one.name));
    let taken: Vec<Name> =
        names.iter().chain(data.table.names()).copied().chain(categories).collect();
    let mut free = unused_names(&taken);
    let (mut nodes, mut constants) = (tree.nodes().to_vec(), Vec::new());
    for name in names {
        let Some(at) = formula.constants.iter().position(|one| one.name == name) else { continue };
        let mut constant = formula.constants.swap_remove(at);
        if inner.contains(&name) {
            constant.name = free.next().expect("names do not run out");
            for node in nodes.iter_mut().filter(|node| name_of(node) == Some(name)) {
                *node = Node { number: node.number, ..variable(constant.name) };
            }
        }
        constants.push(constant);
    }
    Ok(Formula { tree: Tree::new(nodes)?, constants })
}
