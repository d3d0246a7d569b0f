//! Equations that run free on a sample: fed their own outputs and not the measured ones.

use std::ops::Range;

use super::sensitivities::{Link, Sensitivities};
use crate::Name;
use crate::eval::Operand;
use crate::eval::derivatives::{Columns, ReverseMode, add_scaled, is_parameter};
use crate::eval::recurrence::{Equation, Feedback, Recurrence, Runs, Signal};
use crate::eval::tape::{Input, Scale, Source};
use crate::optimize::{Jacobian, NormalEquations};
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Residuals;
use crate::regression::sample::Sample;
use crate::vector::{Aligned, aligned, vectorized};

/// For each variable, the equation among those of `signals` that gives it.
pub fn feedback(data: &Dataset, signals: &[Name]) -> Vec<Option<Feedback>> {
    let of = |(name, lag)| {
        Some(Feedback { equation: signals.iter().position(|&own| own == name)?, lag })
    };
    data.algebra.variables.iter().map(|kind| of(kind.name_and_lag())).collect()
}

/// An equation whose outputs are compared with a target.
struct Scored<'s> {
    equation: usize,
    residuals: Residuals<'s, f64>,
    loss: f64,
    /// An exact equation must not outweigh the others without end.
    least_loss: f64,
}

pub struct FreeRun<'s> {
    pub sample: &'s Sample<f64>,
    pub runs: Runs,
    feedback: Vec<Option<Feedback>>,
    /// The equation of the hidden state, whose values before each run are parameters.
    state: Option<usize>,
    /// The first place of each run, if there may be a state.
    pub starts: Vec<usize>,
    scored: Vec<Scored<'s>>,
    /// A simulation that passes this has diverged.
    limit: f64,
    loss: f64,
    /// A column for each equation.
    outputs: Columns<f64>,
    /// For each variable that is fed back, the values that the last run read.
    read: Vec<Option<Aligned<f64>>>,
    reverse_mode: ReverseMode<f64>,
    sensitivities: Sensitivities,
    equations: usize,
    /// For each parameter and each equation, the derivative with the past held.
    direct: Columns<f64>,
    jacobian: Columns<f64>,
    /// The scored equations' weights and weighted residuals, one after another.
    weights: Vec<f64>,
    pub weighted: Vec<f64>,
}

impl<'s> FreeRun<'s> {
    /// Each of `scored` is an equation with its target. They have the same rows.
    pub fn new(
        scored: impl IntoIterator<Item = (usize, &'s Sample<f64>)>,
        signals: &[Name],
        state: Option<usize>,
        runs: Runs,
    ) -> Self {
        let (equations, samples): (Vec<_>, Vec<_>) = scored.into_iter().unzip();
        let (sample, data, width) = (samples[0], &samples[0].data, samples[0].width());
        let scored = equations.into_iter().zip(&samples).map(|(equation, own)| {
            let size = own.target_range.magnitude().high;
            let rounding = data.config.criterion.exact * if size > 0.0 { size } else { 1.0 };
            let least_loss = data.likelihood.of_errors(1e-3 * rounding).max(f64::MIN_POSITIVE);
            Scored { equation, residuals: own.residuals(), loss: 0.0, least_loss }
        });
        let feedback = feedback(data, signals);
        let is_start = |&place: &usize| state.is_some() && runs.ages[place] == 0.0;
        Self {
            sample,
            read: feedback.iter().map(|own| own.map(|_| aligned(0.0, width))).collect(),
            starts: (0..sample.rows.len()).filter(is_start).collect(),
            scored: scored.collect(),
            limit: f64::MAX,
            loss: f64::INFINITY,
            outputs: Columns::new(width),
            reverse_mode: ReverseMode::new(width),
            sensitivities: Sensitivities::new(width),
            equations: 0,
            direct: Columns::new(width),
            jacobian: Columns::new(width * samples.len()),
            weights: Vec::new(),
            weighted: Vec::new(),
            feedback,
            state,
            runs,
        }
    }

    /// It then gives up on a run as soon as that leaves the scaled range of any system.
    pub fn in_scaled_units(self) -> Self {
        Self { limit: self.sample.data.config.systems.divergence, ..self }
    }

    /// How many initial values a system with a hidden state has: for each run, one for each lag.
    pub fn initial_values(&self) -> usize {
        self.starts.len() * self.sample.data.config.systems.state_order
    }

    /// The places at which a lag of the state reads an initial value, each with its index.
    fn initial_places(&self, source: Feedback) -> Vec<(usize, usize)> {
        let (order, runs) = (self.sample.data.config.systems.state_order, &self.runs);
        let lag = if Some(source.equation) == self.state { source.lag } else { 0 };
        let places = self.starts.iter().enumerate().flat_map(|(run, &start)| {
            (0..lag).map(move |age| (age, start + age * runs.stride, run * order + lag - 1 - age))
        });
        let is_in_run = |&(age, place, _): &_| runs.ages.get(place) == Some(&(age as f64));
        places.filter(is_in_run).map(|(_, place, index)| (place, index)).collect()
    }

    /// The geometric mean of the scored equations' losses, infinite if the run diverges.
    pub fn loss(&mut self, equations: &[Equation], initial: &[f64]) -> f64 {
        let (sample, width) = (self.sample, self.sample.width());
        for variable in (0..self.feedback.len()).filter(|_| !initial.is_empty()) {
            let places = self.feedback[variable].map(|source| self.initial_places(source));
            for (place, index) in places.into_iter().flatten() {
                self.read[variable].iter_mut().for_each(|read| read[place] = initial[index]);
            }
        }
        let signal = |_, variable: usize| match (self.feedback[variable], &self.read[variable]) {
            (Some(source), Some(read)) if Some(source.equation) == self.state => {
                Signal { values: read, feedback: Some(source) }
            }
            (feedback, _) => Signal { values: sample.column(variable), feedback },
        };
        self.equations = equations.len();
        let outputs = self.outputs.first(equations.len());
        if !Recurrence::new(equations, signal).run(&self.runs, 0..width, Some(self.limit), outputs)
        {
            return f64::INFINITY;
        }
        for own in &mut self.scored {
            own.residuals.outputs.copy_from_slice(&outputs[own.equation * width..][..width]);
            own.loss = own.residuals.measure();
        }
        let logarithms = self.scored.iter().map(|own| libm::log(own.loss.max(own.least_loss)));
        self.loss = match &self.scored[..] {
            [only] => only.loss,
            all => libm::exp(logarithms.sum::<f64>() / all.len() as f64),
        };
        self.loss
    }

    /// An equation's outputs in the last run.
    pub fn outputs(&self, equation: usize) -> &[f64] {
        &self.outputs.all()[equation * self.sample.width()..][..self.sample.rows.len()]
    }

    /// Notes what the last run read for these variables, for [`values`](Self::values).
    pub fn note_variables(&mut self, variables: impl IntoIterator<Item = usize>) {
        let (width, Runs { stride, ages }) = (self.sample.width(), &self.runs);
        for variable in variables {
            let source = self.feedback[variable].filter(|own| own.equation < self.equations);
            let (Some(source), Some(read)) = (source, &mut self.read[variable]) else { continue };
            if Some(source.equation) != self.state {
                read.copy_from_slice(self.sample.column(variable));
            }
            let (back, lag) = ((source.lag * stride).min(width), source.lag as f64);
            let own = &self.outputs.all()[source.equation * width..];
            vectorized!(for ((value, &age), &own) in
                read[back..].iter_mut().zip(&ages[back..]).zip(own)
            {
                *value = if age < lag { *value } else { own };
            });
        }
    }

    /// Writes the values of any formula along the last run.
    pub fn values(&mut self, (tape, parameters): Equation, out: &mut [f64]) {
        let (sample, read) = (self.sample, &self.read);
        let variables = &|at: usize| read[at].as_deref().unwrap_or_else(|| sample.column(at));
        self.reverse_mode.forward(tape, parameters, variables);
        self.reverse_mode.total(tape, parameters, variables, out);
    }

    /// Where the loss was last taken, for the parameters of the `free` equations and then so many
    /// initial values. A parameter moves an output directly, and through every past output.
    pub fn linearize(
        &mut self,
        equations: &[Equation],
        free: Range<usize>,
        initial: usize,
    ) -> Option<NormalEquations> {
        let (sample, width) = (self.sample, self.sample.width());
        let links = equations.iter().enumerate().flat_map(|(equation, (tape, _))| {
            let feedback = &self.feedback;
            let link =
                move |variable| Some(Link { equation, variable, source: feedback[variable]? });
            tape.variables().into_iter().filter_map(link)
        });
        let links: Vec<_> = links.collect();
        self.note_variables(links.iter().map(|link| link.variable));
        let starts: Vec<_> = links.iter().map(|link| self.initial_places(link.source)).collect();
        let own_count: usize = equations[free.clone()].iter().map(|own| own.1.len()).sum();
        let (count, height, read) = (own_count + initial, equations.len(), &self.read);
        let (slopes, direct) =
            (self.sensitivities.slopes.first(links.len()), self.direct.first(count * height));
        slopes.fill(0.0);
        if height > 1 {
            direct.fill(0.0);
        }
        let variables = &|at: usize| read[at].as_deref().unwrap_or_else(|| sample.column(at));
        let mut first = 0;
        for (equation, &(tape, parameters)) in equations.iter().enumerate() {
            let is_free = free.contains(&equation);
            let link = |input: &Input| {
                let is_own = |link: &Link| input.source == Source::Variable(link.variable);
                links.iter().position(|link| link.equation == equation && is_own(link))
            };
            self.reverse_mode.forward(tape, parameters, variables);
            self.reverse_mode.backward(
                tape,
                parameters,
                variables,
                |input| is_free && is_parameter(input) || link(input).is_some(),
                |input, adjoint, values| {
                    if let (Scale::Parameter(index), true) = (input.scale, is_free) {
                        let out = &mut direct[((first + index) * height + equation) * width..];
                        let pairs = adjoint.values[..width].iter().zip(values);
                        vectorized!(for (out, (outer, value)) in out.iter_mut().zip(pairs) {
                            *out = outer * adjoint.scale * value;
                        });
                    }
                    if let Some(link) = link(input) {
                        let scale = adjoint.scale * input.scale(parameters);
                        add_scaled(
                            Operand { scale, ..adjoint },
                            &mut slopes[link * width..][..width],
                        );
                    }
                },
            );
            first += if is_free { parameters.len() } else { 0 };
        }
        for (at, (link, places)) in links.iter().zip(starts).enumerate().filter(|_| initial > 0) {
            for (place, index) in places {
                let column = (own_count + index) * height + link.equation;
                direct[column * width + place] += slopes[at * width + place];
            }
        }
        self.sensitivities.links = links;
        self.sensitivities.cut_at_starts(&self.runs);

        self.weigh();
        let scored = Self::columns(&self.scored, &self.weights);
        let (direct, columns) = (self.direct.first(count * height), self.jacobian.first(count));
        self.sensitivities.spread((&self.runs, height), direct, &scored, columns);
        NormalEquations::new(Jacobian { columns, shifts: &vec![0.0; count] }, &self.weighted)
    }

    /// Each equation counts by the inverse of its own loss, as its noise is of unknown size.
    fn weigh(&mut self) {
        self.weights.clear();
        self.weighted.clear();
        for Scored { residuals, loss, least_loss, .. } in &self.scored {
            let share = match self.scored.len() {
                1 => 1.0,
                count => (self.loss / (count as f64 * loss.max(*least_loss))).sqrt(),
            };
            self.weights.extend(residuals.sqrt_weights.iter().map(|root| root * share));
            self.weighted.extend(residuals.weighted.iter().map(|error| error * share));
        }
    }

    fn columns<'a>(scored: &[Scored], weights: &'a [f64]) -> Vec<(usize, &'a [f64])> {
        let weights = weights.chunks_exact(weights.len() / scored.len());
        scored.iter().map(|own| own.equation).zip(weights).collect()
    }

    /// The first `count` columns of the last linearisation's weighted Jacobian.
    pub fn jacobian(&self, count: usize) -> &[f64] {
        &self.jacobian.all()[..count * self.weighted.len()]
    }

    /// An equation's derivative by a parameter, with the past held.
    pub fn direct(&self, parameter: usize, equation: usize) -> &[f64] {
        let width = self.sample.width();
        &self.direct.all()[(parameter * self.equations + equation) * width..][..width]
    }

    /// The Jacobian's columns for further parameters, given their direct columns.
    pub fn spread(&mut self, direct: &[f64], out: &mut [f64]) {
        let scored = Self::columns(&self.scored, &self.weights);
        self.sensitivities.spread((&self.runs, self.equations), direct, &scored, out);
    }
}
