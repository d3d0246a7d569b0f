//! The stages that identify a system.

use std::sync::Arc;

use super::fitter::{Candidate, Fitter, System};
use super::prediction::Predictor;
use super::records::{Excerpt, Records, Signals};
use super::simulation::Simulation;
use super::starts::{Readout, linear};
use super::stepwise::Stepwise;
use crate::algebra::normal_form::Sum;
use crate::regression::config::Stage;
use crate::regression::dataset::{Dataset, Inputs};
use crate::regression::finishing::Finished;
use crate::regression::front::Front;
use crate::regression::likelihood::Likelihood;
use crate::regression::noise::Noise;
use crate::regression::stages::{Allowance, Fit, Outcome};
use crate::regression::tables::with_constant;
use crate::{Result, Rng};

impl Fit<'_> {
    /// Searches one step ahead, then stepwise and by evolution on the free run, and chooses on the
    /// later part of each record.
    pub fn identification(
        &mut self,
        inputs: &Arc<Inputs>,
        signals: &Signals,
        likelihood: Arc<dyn Likelihood>,
    ) -> Result<Front> {
        let (records, budget) =
            (Records::new(inputs, signals, &likelihood, &[])?, self.options.budget);
        let (config, seed) = (&inputs.config.systems, self.options.seed);
        let first =
            self.one_step(inputs, &records, self.share(config.one_step_share, budget, 0.0))?;
        if first.iter().all(|(_, outcome)| outcome.is_exact) {
            return self.exact_system(&records, first);
        }
        let mut seeds = Vec::new();
        for rank in 0..config.one_step_seeds {
            let own = |(at, (_, outcome)): (usize, &(Dataset, Outcome))| {
                let tree = outcome.representatives(config.one_step_seeds).take(rank + 1).last();
                tree.map_or(Ok(Sum::default()), |tree| records.data[at].read(&tree))
            };
            seeds
                .push(System::from(first.iter().enumerate().map(own).collect::<Result<Vec<_>>>()?));
        }
        for tree in &self.options.initial {
            seeds.push(vec![records.data[0].read(tree)?].into());
        }

        let earlier = self.options.earlier.formulas.iter().filter(|_| records.outputs() == 1);
        seeds
            .extend(earlier.filter_map(|tree| Some(vec![records.data[0].read(tree).ok()?].into())));

        let rows = self.final_rows(&records.data[0], 1);
        let spared = Self::finishing_seconds(&records.data[0], rows);
        let (until, excerpt) =
            (self.share(1.0, budget, spared), records.excerpt(config.stepwise_rows, seed));
        let mut search = self.stepwise(&records, &excerpt, None, &seeds, until)?;
        if let Some(horizon) = search.horizon(&seeds[0]) {
            let earlier = std::mem::take(&mut search.archive);
            search = self.stepwise(&records, &excerpt, Some(horizon), &seeds, until)?;
            // Systems fitted to a free run stay bounded, which one fitted over the horizon may not.
            for Candidate { system, .. } in
                earlier.into_values().filter(|one| one.sizes.len() == records.outputs())
            {
                search.fitter.fit(system, (1, f64::INFINITY)).inspect(|one| search.offer(one));
            }
        }
        let longer = (rows.min(records.data[0].rows.len()) > excerpt.rows)
            .then(|| records.excerpt(rows, !seed));
        if let Some(longer) = longer.as_ref().filter(|_| self.has_time(until) && search.drifts()) {
            search = search.moved_to(longer, &mut |count| self.spend(count, until))?;
        } else {
            for output in 0..records.outputs() {
                let share = config.evolution_share / (records.outputs() - output) as f64;
                self.evolve_equation(inputs, &mut search, output, self.share(share, until, 0.0))?;
            }
        }
        let cost = search.fitter.excerpt.rows.div_ceil(excerpt.rows) as u64;
        let (best, spend) = (search.best(), &mut |count| self.spend(cost * count, until));
        let best = search.improved(best, spend)?;
        search.fitter.set_price(&best.system, config.correlation_powers.1);
        search.prune_to_constant(best, spend)?;
        let longer = longer.as_ref().filter(|_| !self.is_interrupted);
        self.choose_system(&mut search, longer)
    }

    /// Counts evaluations that no stage has, and returns whether there may be more.
    fn spend(&mut self, evaluations: u64, until: Allowance) -> Result<bool> {
        let most = until.evaluations.unwrap_or(u64::MAX).max(self.evaluations);
        self.evaluations = (self.evaluations + evaluations).min(most);
        let checked = self.workers.check();
        self.unless_interrupted(checked)?;
        Ok(self.has_room(until, 1))
    }

    /// The regressor's search for each output. It is many times quicker than simulating.
    fn one_step(
        &mut self,
        inputs: &Arc<Inputs>,
        records: &Records,
        until: Allowance,
    ) -> Result<Vec<(Dataset, Outcome)>> {
        let (mut found, initial) = (Vec::new(), self.options.initial.clone());
        for (at, own) in records.data[..records.outputs()].iter().enumerate() {
            let data = Dataset::new(inputs, &own.target, own.likelihood.clone())?;
            self.check_initial(&data)?;
            let end = self.share(1.0 / (records.outputs() - at) as f64, until, 0.0);
            let (outcome, _) =
                self.explore(&data, &Noise::Given(data.likelihood.clone()), &initial, end)?;
            found.push((data, outcome));
        }
        Ok(found)
    }

    /// Exact equations are right even if they are chaotic, and rounding errors ruin their free run.
    fn exact_system(&mut self, records: &Records, first: Vec<(Dataset, Outcome)>) -> Result<Front> {
        let (mut searches, rows) = (Vec::new(), self.final_rows(&records.data[0], 1));
        for (data, outcome) in first {
            let found = self.finish(&data, &with_constant(outcome.trees), rows)?;
            searches.push(found.into_iter().flatten().collect::<Vec<_>>());
        }
        let front = |horizon| {
            let member = |picks: &[&Finished], _| {
                records.member(picks.iter().map(|one| one.tree.clone()).collect(), horizon)
            };
            Front::joined(&searches, member, || true)
        };
        let free = front(None)?;
        let loss = records.data[0].likelihood.of_errors(1e-6) * records.loss_unit();
        if free.choice().loss <= loss { Ok(free) } else { front(Some(1)) }
    }

    /// Stepwise selection from linear systems, from `seeds` and from systems with a hidden state.
    fn stepwise<'a>(
        &mut self,
        records: &'a Records,
        excerpt: &'a Excerpt,
        horizon: Option<usize>,
        seeds: &[System],
        until: Allowance,
    ) -> Result<Stepwise<'a>> {
        let (fitter, rng) = (Fitter::new(records, excerpt, horizon), Rng::new(self.options.seed));
        let (config, max_size) = (fitter.config, self.options.max_size);
        let mut search = Stepwise { fitter, archive: Default::default(), max_size, rng };
        let until = self.share(config.stepwise_share, until, 0.0);
        let constant = search.fit(vec![Sum::default(); records.outputs()].into());
        constant.ok_or_else(super::overflow)?;

        search.fitter.integrates = horizon.is_none() && search.integrates();
        let mut starts = Vec::new();
        let lines = config.orders.map(|order| linear(records, order).into_iter().collect());
        for systems in [seeds.to_vec()].into_iter().chain(lines) {
            let mut found = Vec::new();
            for system in systems {
                found.extend(search.fitter.fit(system.clone(), config.fit));
                found.extend(search.fitter.fit_by_stages(system));
            }
            found.iter().for_each(|one| search.offer(one));
            starts.extend(search.fitter.best(found));
        }
        if (1..=config.most_state_runs).contains(&search.fitter.objective.run.starts.len()) {
            let (beginning, end) =
                (records.beginning(config.state_rows), self.share(config.state_share, until, 0.0));
            let mut fitter = Fitter::new(records, &beginning, None);
            for (at, readout) in
                [Readout::Cascade, Readout::Direct, Readout::Rectified].into_iter().enumerate()
            {
                let end = self.share(1.0 / (3 - at) as f64, end, 0.0);
                let Some(one) = fitter
                    .with_state(readout, &mut search.rng, &mut |count| self.spend(count, end))?
                else {
                    continue;
                };
                let fitted = search.fitter.fit_in_full(one.system.equations.into());
                starts.extend(fitted.inspect(|one| search.offer(one)));
            }
        }

        // The best start of each kind comes first, and gets the most.
        starts.sort_by(|a, b| search.fitter.score(a).total_cmp(&search.fitter.score(b)));
        let (mut firsts, mut others) = (Vec::<Candidate>::new(), Vec::new());
        for start in starts {
            let is_first = firsts.iter().all(|one| one.sizes.len() != start.sizes.len());
            if is_first { firsts.push(start) } else { others.push(start) }
        }
        for start in firsts.into_iter().chain(others) {
            search.fitter.set_price(&search.best().system, config.correlation_powers.0);
            let end = self.share(config.path_share, until, 0.0);
            search.improved(start, &mut |count| self.spend(count, end))?;
        }
        search.fitter.set_price(&search.best().system, config.correlation_powers.0);
        Ok(search)
    }

    /// The evolutionary search for one equation of the best system, with the others held.
    fn evolve_equation(
        &mut self,
        inputs: &Arc<Inputs>,
        search: &mut Stepwise,
        subject: usize,
        until: Allowance,
    ) -> Result<()> {
        let (Fitter { records, config, horizon, criterion, .. }, best) =
            (&search.fitter, search.best());
        let (records, config, horizon, equations) =
            (*records, *config, *horizon, &best.system.equations);
        let (outputs, likelihood) = (&records.signals.outputs, &records.data[0].likelihood);
        let trees = records.trees(equations);
        let scaled = equations[..outputs.len()]
            .iter()
            .map(|own| records.data[0].algebra.tree(own))
            .collect();
        let (Some(trees), Some(scaled), true) = (trees, scaled, best.loss > criterion.floor) else {
            return Ok(());
        };
        // To this search, a hidden state is one more input.
        let mut data = records.data[subject].clone();
        let Ok(prior) = records.state_prior(&trees) else { return Ok(()) };
        if let Some(prior) = prior {
            let mut columns = records
                .predicted(&Predictor { trees: &trees, outputs, state: Some(&prior) }, None)?;
            let Ok(mut with_state) = Records::new(
                inputs,
                &records.signals,
                likelihood,
                &columns.swap_remove(outputs.len()),
            ) else {
                return Ok(());
            };
            data = with_state.data.swap_remove(subject);
        }
        data.model =
            Arc::new(Simulation { outputs: outputs.clone(), equations: scaled, subject, horizon });
        let alike = search.archive.values().filter(|one| one.sizes.len() <= best.sizes.len());
        let seeds: Vec<_> =
            alike.filter_map(|one| records.tree(subject, &one.system.equations[subject])).collect();
        let plain = criterion.overdispersed(1.0).per_nat;
        let stage = Stage {
            rows: config.rows,
            price: data.config.search.price * criterion.per_nat / plain,
            ..data.config.search
        };
        for tree in self.stage(&data, (stage, config.evolved_size), &seeds, until)?.trees {
            let mut system = best.system.clone();
            system.equations[subject] = records.data[subject].read(&tree)?;
            search.fit(system);
        }
        search.fitter.objective.simulations = 0;
        Ok(())
    }
}
