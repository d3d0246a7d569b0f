//! Fits all the parameters of a system to its free run, and gives it a description length.

use super::objective::SystemObjective;
use super::records::{Excerpt, Records};
use super::test_signal::TestSignal;
use crate::Function::{Abs, Neg};
use crate::algebra::normal_form::{Base, Sum, Term};
use crate::eval::enclosure::enclose;
use crate::eval::interval::Interval;
use crate::eval::recurrence::Equation;
use crate::eval::tape::Tape;
use crate::optimize::{NormalEquations, Objective, Stopping, levenberg_marquardt};
use crate::regression::config::Systems;
use crate::regression::criterion::Criterion;
use crate::regression::dataset::extremes;
use crate::{Kind, Node, Tree};

/// Equations in scaled units: one for each output, and then any for a hidden state.
#[derive(Clone, Default)]
pub struct System {
    pub equations: Vec<Sum>,
    /// The state's values before each run of the excerpt that it was fitted on.
    pub initial: Vec<f64>,
}

impl From<Vec<Sum>> for System {
    fn from(equations: Vec<Sum>) -> Self {
        Self { equations, initial: Vec::new() }
    }
}

impl System {
    pub fn set_parameters(&mut self, mut parameters: &[f64]) {
        for formula in &mut self.equations {
            let count = formula.parameters().len();
            formula.set_parameters(&parameters[..count]);
            parameters = &parameters[count..];
        }
        self.initial = parameters.to_vec();
    }

    pub fn outlines(&self) -> Vec<u64> {
        self.equations.iter().map(Sum::outline).collect()
    }
}

#[derive(Clone)]
pub struct Candidate {
    pub system: System,
    pub loss: f64,
    /// The nodes of each equation.
    pub sizes: Vec<usize>,
    pub parameters: usize,
    pub nats: f64,
    /// The deviance of a row that it is charged for straying, bends, long lags and a hidden state.
    pub doubts: f64,
    pub explodes: bool,
    /// At or near its parameters.
    pub normal: NormalEquations,
}

pub struct Fitter<'a> {
    pub records: &'a Records,
    pub config: &'a Systems,
    pub excerpt: &'a Excerpt,
    pub horizon: Option<usize>,
    pub objective: SystemObjective<'a>,
    pub criterion: Criterion<'a>,
    /// Whether the records show that the plant itself does not stay bounded.
    pub integrates: bool,
    signal: TestSignal<'a>,
}

impl<'a> Fitter<'a> {
    pub fn new(records: &'a Records, excerpt: &'a Excerpt, horizon: Option<usize>) -> Self {
        let data = &records.data[0];
        let rows = (excerpt.rows * records.outputs()) as f64;
        Self {
            records,
            config: &data.config.systems,
            excerpt,
            horizon,
            objective: SystemObjective::new(records.free_run(excerpt, horizon).in_scaled_units()),
            criterion: Criterion::new(data, rows),
            integrates: false,
            signal: TestSignal::new(data, &records.signals.all()),
        }
    }

    pub fn deviance(&self, loss: f64) -> f64 {
        self.records.data[0].likelihood.deviance(loss.max(self.criterion.floor))
    }

    /// Lower is better.
    pub fn score(&self, one: &Candidate) -> f64 {
        self.criterion.length(&Sum::default(), one.parameters, one.loss, one.nats) + one.doubts
    }

    /// The lower in score.
    pub fn best(&self, all: impl IntoIterator<Item = Candidate>) -> Option<Candidate> {
        all.into_iter().min_by(|a, b| self.score(a).total_cmp(&self.score(b)))
    }

    pub fn loss(&mut self, system: &System) -> f64 {
        let (tape, parameters) = self.objective.set(&system.equations, &system.initial, None);
        self.objective.loss(&tape, &parameters)
    }

    /// Which parameters may move. Nothing measures a state's zero and scale, so its offset and its
    /// largest weight on the inputs stay.
    pub fn free(&self, system: &System) -> Vec<bool> {
        let mut marked = system.clone();
        if let Some(state) = marked.equations.get_mut(self.records.outputs()) {
            state.offset = f64::NAN;
            input_term(self.records, state).into_iter().for_each(|term| term.weight = f64::NAN);
        }
        let parameters = marked.equations.iter_mut().flat_map(Sum::parameters);
        parameters.chain(marked.initial).map(|number| !number.is_nan()).collect()
    }

    /// Lowers the loss by moving the `free` parameters, and returns it.
    pub fn minimise(
        &mut self,
        system: &mut System,
        free: &[bool],
        (steps, tolerance): (usize, f64),
    ) -> Option<(f64, NormalEquations)> {
        let (tape, mut parameters) = self.objective.set(&system.equations, &system.initial, None);
        let (loss, floor) = (self.objective.loss(&tape, &parameters), 1e-6 * self.criterion.floor);
        let stopping =
            Stopping::new(&self.records.data[0].config.optimiser, steps, tolerance, floor);
        let stopping = Stopping { free: Some(free), ..stopping };
        let minimum =
            levenberg_marquardt(&mut self.objective, &tape, &mut parameters, loss, stopping);
        system.set_parameters(&parameters);
        Some((minimum.loss, minimum.normal?))
    }

    /// In normal form, and with a state only if that has an equation and an output reads it.
    pub fn tidied(&self, mut system: System) -> System {
        let (records, state) = (self.records, self.records.outputs());
        let is_state = |variable| records.equation_of(variable) == Some(state);
        let reads = |formula: &Sum| Tape::new(formula).variables().into_iter().any(is_state);
        if !system.equations[..state].iter().any(reads) || self.horizon.is_some() {
            system.equations.truncate(state);
        }
        let has_state = system.equations.len() > state;
        let variable = |at| {
            if has_state || !is_state(at) { Base::Variable(at).into() } else { Sum::default() }
        };
        for formula in &mut system.equations {
            *formula = records.data[0].algebra.substitute(std::mem::take(formula), &variable);
        }
        system.initial.truncate(if has_state { usize::MAX } else { 0 });
        system
    }

    /// From the parameters that it has. `None` if its run diverges.
    pub fn fit(&mut self, system: System, effort: (usize, f64)) -> Option<Candidate> {
        let mut system = self.tidied(system);
        let (records, has_state) = (self.records, system.equations.len() > self.records.outputs());
        if has_state && system.initial.len() != self.objective.run.initial_values() {
            self.settle(&mut system)?;
        }
        let free = self.free(&system);
        let (loss, normal) = self.minimise(&mut system, &free, effort)?;
        if let Some(plain) = self.without_needless_abs(&system, loss) {
            return self.fit(plain, effort);
        }
        let laid_out = |formula: &Sum| (Tape::new(formula), formula.clone().parameters());
        let held: Vec<_> = system.equations.iter().map(laid_out).collect();
        let parameters: Vec<f64> = held.iter().flat_map(|own| &own.1).copied().collect();
        let structure = |formula| self.criterion.structure_nats(formula, false);
        let nats = system.equations.iter().map(structure).sum::<f64>()
            + self.criterion.parameter_nats(&parameters, 0, &normal, loss, true);
        let equations: Vec<_> = held.iter().map(|(tape, own)| (tape, &own[..])).collect();
        let ranges: Vec<_> =
            self.excerpt.samples.iter().map(|own| own.target_range).enumerate().collect();
        let straying = self.signal.straying(&equations, &ranges);
        let share = straying.map_or(1.0, |share| if self.integrates { 0.0 } else { share });
        let share = if equations.iter().all(|&own| self.is_defined(own)) { share } else { 1.0 };
        let variables = held.iter().flat_map(|own| own.0.variables());
        let reach = variables.map(|variable| records.lag_of(variable)).max().unwrap_or(0);
        let lags = (reach as f64 / records.data[0].config.lags.usual as f64).max(1.0);
        let is_linear = held.iter().all(|own| own.0.steps.is_empty());
        let risk =
            self.config.stray_charge * share + self.config.nonlinear_charge * f64::from(!is_linear);
        // An exact equation is right wherever it leads.
        let doubts = risk * f64::from(loss > self.criterion.floor)
            + self.config.lag_charge * libm::log(lags);
        Some(Candidate {
            sizes: system.equations.iter().map(|formula| records.data[0].size(formula)).collect(),
            parameters: parameters.len(),
            doubts: doubts + if has_state { self.config.state_charge } else { 0.0 },
            explodes: straying.is_none(),
            system,
            loss,
            nats,
            normal,
        })
    }

    /// Without an absolute value whose argument keeps its sign, if it has one.
    fn without_needless_abs(&mut self, system: &System, loss: f64) -> Option<System> {
        let (algebra, mut trials) = (&self.records.data[0].algebra, Vec::new());
        for (equation, formula) in system.equations.iter().enumerate() {
            let tree = algebra.tree(formula)?;
            let nodes = tree.nodes();
            for at in (0..nodes.len()).filter(|&at| nodes[at].kind == Kind::Function(Abs)) {
                for sign in [&[][..], &[Node::from(Neg)]] {
                    let plain = Tree::new([&nodes[..at], sign, &nodes[at + 1..]].concat()).ok()?;
                    let mut trial = system.clone();
                    trial.equations[equation] = algebra.read(&plain);
                    trials.extend(
                        (trial.equations[equation].calls() < formula.calls()).then_some(trial),
                    );
                }
            }
        }
        trials.first()?;
        let found = trials.into_iter().find(|trial| (self.loss(trial) - loss).abs() <= 1e-9 * loss);
        // The caller reads the last run.
        self.loss(system);
        found
    }

    /// Whether it has no pole where each signal is within its range. A run seldom hits one, but
    /// other inputs will.
    fn is_defined(&self, (tape, parameters): Equation) -> bool {
        let (records, data) = (self.records, &self.records.data[0]);
        let side = |variable: usize| match records.equation_of(variable) {
            Some(state) if state == records.outputs() => {
                extremes(self.objective.run.outputs(state))
            }
            _ => {
                data.columns[variable].domain.map(|end| data.columns[variable].scaling.scaled(end))
            }
        };
        let (any, passes) =
            (Interval { low: f64::MIN, high: f64::MAX }, data.config.domain.search_passes);
        tape.steps.is_empty() || enclose(tape, parameters, side, any, passes).is_finite()
    }

    /// How many times more an offset moves the first output at the ends of the runs than half way.
    /// It is 1 for a plant that forgets, and at least 2 for one that integrates.
    pub fn persistence(&mut self, system: &System) -> Option<f64> {
        let (tape, parameters) = self.objective.set(&system.equations, &system.initial, None);
        self.objective.loss(&tape, &parameters).is_finite().then_some(())?;
        self.objective.linearize(&tape, &parameters)?;
        let (run, weights) = (&self.objective.run, &self.excerpt.subset.weights);
        let oldest = run.runs.ages.iter().copied().fold(0.0, f64::max);
        let effect = |age: f64| {
            let place = run.runs.ages.iter().position(|&own| own == age)?;
            Some(run.jacobian(1)[place].abs() / weights[place].sqrt())
        };
        Some(effect(oldest)? / effect((oldest / 2.0).floor())?)
    }

    /// Fits one step ahead, and then over longer and longer runs. The short ones have no local
    /// minima to speak of, and lead to the right one of the long.
    pub fn fit_by_stages(&mut self, mut system: System) -> Option<Candidate> {
        let (config, longest) = (self.config, self.horizon.unwrap_or(usize::MAX));
        if system.equations.len() > self.records.outputs() {
            let one = self.fit_outputs_first(system, |_| true)?;
            return self.fit_in_full(one.system);
        }
        let (free, mut found) = (self.free(&system), Vec::new());
        for horizon in config.stages.into_iter().filter(|&own| own < longest) {
            self.objective.run.runs = self.excerpt.runs(Some(horizon));
            if self.minimise(&mut system, &free, config.fit).is_some() {
                found.push(system.clone());
            }
        }
        self.objective.run.runs = self.excerpt.runs(self.horizon);
        found.push(system);
        let losses: Vec<_> = found.iter().map(|system| self.loss(system)).collect();
        let (best, _) = found.into_iter().zip(losses).min_by(|a, b| a.1.total_cmp(&b.1))?;
        self.fit(best, config.thorough_fit)
    }

    /// A free run's errors are far from independent, and so say less than their number. This
    /// raises the price of a nat by a `power` of the autocorrelation time of a system's errors.
    pub fn set_price(&mut self, system: &System, power: f64) {
        self.loss(system);
        let (stride, run, mut time) = (self.objective.run.runs.stride, &self.objective.run, 0.0);
        for (equation, sample) in self.excerpt.samples.iter().enumerate() {
            let pairs = sample.target.iter().zip(run.outputs(equation));
            let errors: Vec<_> = pairs.map(|(target, output)| target - output).collect();
            let covariance = |lag: usize| -> f64 {
                errors.iter().zip(errors.iter().skip(lag * stride)).map(|(a, b)| a * b).sum()
            };
            let (variance, lags) = (covariance(0), 1..errors.len() / stride / 4);
            let correlations = lags.map(|lag| covariance(lag) / variance);
            let least = self.config.least_correlation;
            time += 1.0 + 2.0 * correlations.take_while(|&own| own > least).sum::<f64>();
        }
        let power = if self.integrates { self.config.integrating_power } else { power };
        let factor = libm::pow(time / self.records.outputs() as f64, power);
        self.criterion = self.criterion.overdispersed(factor);
    }
}

/// The plain term of a state's equation with the largest weight on an input.
pub fn input_term<'a>(records: &Records, state: &'a mut Sum) -> Option<&'a mut Term> {
    let is_input = |term: &Term| {
        matches!(term.factors[..], [ref only] if only.power == 1
            && matches!(only.base, Base::Variable(at) if records.equation_of(at).is_none()))
    };
    let mut places = 0..state.count_sums();
    let has_one =
        |&place: &usize| state.nth_sum(place).is_some_and(|sum| sum.terms.iter().any(is_input));
    let place = places.find(has_one)?;
    let terms = state.nth_sum(place)?.terms.iter_mut().filter(|term| is_input(term));
    terms.max_by(|a, b| a.weight.abs().total_cmp(&b.weight.abs()))
}
