//! What the end of each record says of systems that were fitted to the rest.

use super::fitter::{Candidate, Fitter, System};
use super::simulation::stretches;
use super::starts::linear;
use super::stepwise::Stepwise;

impl Stepwise<'_> {
    /// Each system's loss on the end of each record, after a fit to the rest. Runs go through
    /// from the one to the other, so that any drift shows.
    pub fn unseen_losses(&self, systems: &[Candidate]) -> Vec<f64> {
        let Fitter { records, config, excerpt, horizon, .. } = self.fitter;
        let (data, mut is_later) = (&records.data[0], vec![false; records.data[0].target.len()]);
        for record in stretches(&data.rows) {
            let count = (config.validation_share * record.len() as f64) as usize;
            data.rows[record.end - count..record.end].iter().for_each(|&row| is_later[row] = true);
        }
        let parts =
            [false, true].map(|wanted| records.scoring(excerpt, |row| is_later[row] == wanted));
        let [Some(earlier), Some(later)] = &parts else {
            return systems.iter().map(|one| one.loss).collect();
        };
        let [mut earlier, mut later] =
            [earlier, later].map(|part| Fitter::new(records, part, horizon));
        let unseen = |one: &Candidate| {
            let mut system = one.system.clone();
            earlier.minimise(&mut system, &self.fitter.free(&one.system), config.fit);
            later.loss(&system).min(f64::MAX)
        };
        systems.iter().map(unseen).collect()
    }

    /// The loss of errors that are this share of a constant's.
    fn share(&self, errors: f64) -> f64 {
        let constant = self.archive.values().next().map_or(0.0, |one| one.loss);
        self.fitter.records.data[0].likelihood.of_errors(errors) * constant
    }

    /// Whether a linear system that never forgets follows even unseen rows closely.
    pub fn integrates(&mut self) -> bool {
        let (persistence, errors) = self.fitter.config.integration;
        let line = linear(self.fitter.records, usize::MAX)
            .and_then(|line| self.fitter.fit_by_stages(line));
        line.is_some_and(|line| {
            self.fitter.persistence(&line.system).is_some_and(|own| own > persistence)
                && self.unseen_losses(&[line])[0] < self.share(errors)
        })
    }

    /// The scaled loss of one free run through each record.
    fn whole_loss(&self, one: &Candidate) -> f64 {
        let records = self.fitter.records;
        let member =
            records.trees(&one.system.equations).and_then(|own| records.member(own, None).ok());
        member.map_or(f64::MAX, |member| (member.loss / records.loss_unit()).min(f64::MAX))
    }

    /// Whether the best system's errors go on growing in runs longer than the excerpt's, as those of
    /// an integrating plant do. The excerpt then rewards the wrong terms.
    pub fn drifts(&self) -> bool {
        let (Fitter { records, config, horizon, .. }, best) = (&self.fitter, self.best());
        let ratio = records.data[0].likelihood.of_errors(config.drift);
        horizon.is_none()
            && self.whole_loss(&best) > ratio * best.loss.max(self.fitter.criterion.floor)
    }

    /// Whether a free run only shares slow trends with the outputs, as any two random walks may.
    /// Once both are whitened, it then gains too little on a constant (Cochrane and Orcutt).
    fn is_spurious(&self, one: &Candidate) -> bool {
        let Fitter { records, excerpt, .. } = self.fitter;
        let mut fitter = Fitter::new(records, excerpt, None);
        fitter.loss(&one.system);
        let run = &fitter.objective.run;
        let price = libm::exp(fitter.criterion.per_nat * one.nats);
        let innovations = |values: &[f64]| {
            let places = (run.runs.stride..values.len()).filter(|&at| run.runs.ages[at] > 0.0);
            let (mut count, mut sums) = (0.0, [0.0; 5]);
            for (now, last) in places.map(|at| (values[at], values[at - run.runs.stride])) {
                let own = [now, last, now * now, last * last, now * last];
                (count, sums) = (count + 1.0, std::array::from_fn(|at| sums[at] + own[at]));
            }
            let [now, last, nows, lasts, both] = sums.map(|sum| sum / count);
            nows - now * now - (both - now * last).powi(2) / (lasts - last * last)
        };
        excerpt.samples.iter().enumerate().all(|(equation, sample)| {
            let pairs = sample.target.iter().zip(run.outputs(equation));
            let errors: Vec<_> = pairs.map(|(target, output)| target - output).collect();
            let constant = innovations(&sample.target[..errors.len()]);
            constant.is_nan() || price * innovations(&errors) > constant
        })
    }

    /// If no free run follows the records but their past predicts them, how far ahead it does.
    /// `one_step` is the best system one step ahead.
    pub fn horizon(&self, one_step: &System) -> Option<usize> {
        let (Fitter { records, config, excerpt, .. }, best) = (&self.fitter, self.best());
        let is_followed = best.loss < self.share(config.following.0) && {
            let finalists: Vec<_> = self.finalists().into_iter().map(|own| own.0).collect();
            let unseen = self.unseen_losses(&finalists).into_iter().fold(f64::MAX, f64::min);
            unseen.max(self.whole_loss(&best)) < self.share(config.sure_errors)
                || unseen < self.share(config.following.1) && !self.is_spurious(&best)
        };
        let loss = |horizon| Fitter::new(records, excerpt, Some(horizon)).loss(one_step);
        (!is_followed && loss(1) < config.one_step_lead * best.loss).then_some(())?;
        let is_near = |&horizon: &usize| loss(horizon) < self.share(config.horizon_errors);
        Some(config.horizons.into_iter().take_while(is_near).last().unwrap_or(1))
    }
}
