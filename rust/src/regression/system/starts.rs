//! The systems that stepwise selection starts from.

use std::f64::consts::PI;

use super::fitter::{Candidate, Fitter, System};
use super::records::Records;
use super::stepwise::Spend;
use crate::Function::Abs;
use crate::algebra::normal_form::{Base, Sum};
use crate::{Result, Rng};

/// A weight that keeps a term in a sum until it is fitted.
const UNFITTED: f64 = 1e-9;

fn weighted(terms: impl IntoIterator<Item = (usize, f64)>) -> Sum {
    let term = |(variable, weight)| Sum::from(Base::Variable(variable)).times(weight);
    terms.into_iter().map(term).fold(Sum::default(), Sum::plus)
}

/// A linear system on every lag of the inputs and the first `order` of each output, unless that
/// has too many terms.
pub fn linear(records: &Records, order: usize) -> Option<System> {
    let mut variables = records.readable(0, records.outputs());
    let rank = |variable: usize| {
        let source = records.equation_of(variable)?;
        Some((0..variable).filter(|&other| records.equation_of(other) == Some(source)).count())
    };
    variables.retain(|&variable| rank(variable).is_none_or(|rank| rank < order));
    let (data, count) = (&records.data[0], variables.len());
    let formula = weighted(variables.into_iter().map(|variable| (variable, UNFITTED)));
    (count * records.outputs() <= data.config.systems.most_linear && 2 * count < data.rows.len())
        .then(|| vec![formula; records.outputs()].into())
}

/// How the outputs follow from a hidden state.
#[derive(Clone, Copy, PartialEq)]
pub enum Readout {
    /// It drives an output that has its own lag, as one tank fills another.
    Cascade,
    /// A sensor shows it.
    Direct,
    /// A sensor shows its size, but not its sign.
    Rectified,
}

/// A state that is a random linear filter of the inputs.
fn hidden(records: &Records, readout: Readout, rng: &mut Rng) -> Option<System> {
    let (data, state) = (&records.data[0], records.outputs());
    let config = &data.config.systems;
    let (own, inputs): (Vec<_>, Vec<_>) = records
        .readable(state, state + 1)
        .into_iter()
        .partition(|&at| records.equation_of(at).is_some());
    let longest = (data.rows.len().min(config.state_rows) as f64 / 8.0).max(4.0);
    let time = |rng: &mut Rng| libm::pow(longest, rng.unit());
    let order = if readout == Readout::Cascade {
        1
    } else {
        1 + rng.below(own.len()).max(rng.below(own.len()))
    };
    // The characteristic polynomial, from its highest power down.
    let mut polynomial = vec![1.0];
    while polynomial.len() <= order {
        let radius = libm::exp(-1.0 / time(rng));
        let factor = match polynomial.len() < order && rng.chance(config.complex_poles) {
            true => vec![
                1.0,
                -2.0 * radius
                    * libm::cos(PI / 2.0 / time(rng).sqrt().powi(1 + rng.below(2) as i32)),
                radius * radius,
            ],
            false => vec![1.0, -radius],
        };
        let mut product = vec![0.0; polynomial.len() + factor.len() - 1];
        for (i, a) in polynomial.iter().enumerate() {
            factor.iter().enumerate().for_each(|(j, b)| product[i + j] += a * b);
        }
        polynomial = product;
    }
    let (gain, name) =
        (polynomial.iter().sum::<f64>(), |at: usize| data.algebra.variables[at].name_and_lag().0);
    let feedback = own.iter().copied().zip(polynomial[1..].iter().map(|weight| -weight));
    let signals: Vec<_> = inputs.chunk_by(|&a, &b| name(a) == name(b)).collect();
    let main = (!signals.is_empty()).then(|| rng.below(signals.len()))?;
    let driving = signals.iter().enumerate().map(|(at, lags)| {
        (rng.choose(lags), if at == main { gain } else { config.minor_gain * gain })
    });
    let equation = weighted(feedback.chain(driving));

    let x = Sum::from(Base::Variable(own[0]));
    let mut equations = Vec::new();
    for output in 0..state {
        equations.push(match readout {
            Readout::Direct => x.clone().times(UNFITTED),
            Readout::Rectified => {
                data.algebra.allowed_call(Abs, x.clone().plus(UNFITTED.into()))?.times(UNFITTED)
            }
            Readout::Cascade => {
                let last =
                    (0..data.columns.len()).find(|&at| records.equation_of(at) == Some(output))?;
                weighted([(last, libm::exp(-1.0 / time(rng))), (own[0], UNFITTED)])
            }
        });
    }
    equations.push(equation);
    Some(equations.into())
}

impl Fitter<'_> {
    /// The best of many random systems with a hidden state. Its poles have many local minima.
    pub fn with_state(
        &mut self,
        readout: Readout,
        rng: &mut Rng,
        spend: Spend,
    ) -> Result<Option<Candidate>> {
        let (mut found, config) = (Vec::new(), self.config);
        for _ in 0..config.state_starts[readout as usize] {
            if !spend(std::mem::take(&mut self.objective.simulations))? {
                break;
            }
            let Some(system) = hidden(self.records, readout, rng) else { break };
            found.extend(self.fit_outputs_first(system, |weight| weight == UNFITTED));
        }
        found.sort_by(|a, b| self.score(a).total_cmp(&self.score(b)));
        let best = found.into_iter().take(config.state_finalists);
        let best: Vec<_> = best.filter_map(|one| self.fit_in_full(one.system)).collect();
        Ok(self.best(best))
    }
}
