//! Fitting a system with a hidden state, whose initial values are parameters too.

use super::fitter::{Candidate, Fitter, System};
use super::prediction::{MOST_ROWS, Predictor, StatePrior};

impl Fitter<'_> {
    /// The values of a state's column before each run.
    fn initial_values(&self, state: &[f64]) -> Vec<f64> {
        let (rows, order) = (&self.excerpt.subset.rows, self.config.state_order);
        let before =
            |&place: &usize| (1..=order).map(move |lag| state[rows[place].saturating_sub(lag)]);
        self.objective.run.starts.iter().flat_map(before).collect()
    }

    /// Takes the state before each run from one run through the records, which itself starts from
    /// where a first such run ends up.
    pub fn settle(&self, system: &mut System) -> Option<()> {
        let (records, end) = (self.records, self.excerpt.subset.rows.iter().max()? + 1);
        let equation = records.tree(records.outputs(), &system.equations[records.outputs()])?;
        let later = &records.state_column(&equation, 0.0, end).ok()?[end / 2..];
        let usual = later.iter().sum::<f64>() / later.len() as f64;
        system.initial = self.initial_values(&records.state_column(&equation, usual, end).ok()?);
        Some(())
    }

    /// Fitted again from the state that the first outputs suggest, if it has one. Under an
    /// absolute value, a descent cannot take an initial value to the other side.
    pub fn restarted(&mut self, system: &System, effort: (usize, f64)) -> Option<Candidate> {
        let (records, equations) = (self.records, system.equations.clone());
        let trees = records.trees(&equations)?;
        let prior = StatePrior { rows: MOST_ROWS, ..records.state_prior(&trees).ok()?? };
        let (outputs, state) = (&records.signals.outputs, Some(&prior));
        let columns = records.predicted(&Predictor { trees: &trees, outputs, state }, None).ok()?;
        self.fit(System { equations, initial: self.initial_values(columns.last()?) }, effort)
    }

    /// The better of a thorough fit, and another from its restart.
    pub fn fit_in_full(&mut self, system: System) -> Option<Candidate> {
        let one = self.fit(system, self.config.thorough_fit)?;
        let again = self.restarted(&one.system, self.config.thorough_fit);
        self.best([one].into_iter().chain(again))
    }

    /// Until the outputs read the state with about the right weights, its parameters have no
    /// useful slopes. So their offsets, and the weights that are `free`, are fitted first.
    pub fn fit_outputs_first(
        &mut self,
        system: System,
        is_free: impl Fn(f64) -> bool,
    ) -> Option<Candidate> {
        let (mut system, mut free) = (self.tidied(system), Vec::new());
        if system.equations.len() > self.records.outputs() {
            self.settle(&mut system)?;
        }
        for (equation, formula) in system.equations.iter().enumerate() {
            let is_outer = |(at, number): (usize, f64)| {
                equation < self.records.outputs()
                    && (at == 0 || at <= formula.terms.len() && is_free(number))
            };
            free.extend(formula.clone().parameters().into_iter().enumerate().map(is_outer));
        }
        free.resize(free.len() + system.initial.len(), false);
        self.minimise(&mut system, &free, (self.config.first_steps.0, self.config.fit.1));
        self.fit(system, self.config.fit)
    }
}
