//! Some rows of the data, laid out for fitting.

use crate::regression::dataset::{Dataset, Scaling};
use crate::regression::likelihood::Loss;
use crate::regression::probes::probes;
use crate::regression::sampling::Subset;
use crate::vector::{Aligned, Real};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Units {
    Scaled,
    User,
}

pub struct Sample<T> {
    pub loss: Loss,
    /// The data's rows that it holds.
    pub rows: Vec<usize>,
    columns: Vec<Aligned<T>>,
    probes: Vec<Aligned<T>>,
    /// Padded to whole lines with the last row, at weight 0.
    pub target: Vec<f64>,
    pub weights: Vec<f64>,
    pub target_range: (f64, f64),
    /// The outputs that a sound formula keeps to, even on the probes.
    pub plausible: (f64, f64),
}

impl<T: Real> Sample<T> {
    pub fn new(data: &Dataset, subset: Subset, units: Units) -> Self {
        let unit = |own: Scaling| if units == Units::Scaled { own } else { Scaling::USER };
        let input = |variable: usize, value| unit(data.columns[variable].scaling).scaled(value);
        Self::mapped(data, subset, input, |value| unit(data.target_scaling).scaled(value))
    }

    /// With `input(variable, value)` and `target(value)` for the values in the user's units.
    pub fn mapped(
        data: &Dataset,
        Subset { rows, mut weights }: Subset,
        input: impl Fn(usize, f64) -> f64,
        target: impl Fn(f64) -> f64,
    ) -> Self {
        let padded = || {
            (0..rows.len().next_multiple_of(T::LINE)).map(|index| rows[index.min(rows.len() - 1)])
        };
        let convert = |variable: usize, values: &mut dyn Iterator<Item = f64>| {
            Aligned::from_iter(0, values.map(|value| T::from_f64(input(variable, value))))
        };
        let columns = (0..data.columns.len())
            .map(|variable| convert(variable, &mut padded().map(data.values(variable))))
            .collect();
        let probes = probes(data, &rows)
            .into_iter()
            .enumerate()
            .map(|(variable, probe)| convert(variable, &mut probe.into_iter()))
            .collect();
        let target: Vec<f64> = padded().map(|row| target(data.target[row])).collect();
        weights.resize(target.len(), 0.0);
        let (low, high) = target
            .iter()
            .fold((f64::MAX, f64::MIN), |(low, high), &value| (value.min(low), value.max(high)));
        let margin = match (data.loss, data.output) {
            (Loss::Logistic, _) => 1e3,
            (_, Some(_)) => 0.5 * (high - low),
            (_, None) => 2.0 * (high - low),
        } + 1e-6 * (1.0 + high.abs());
        Self {
            loss: data.loss,
            rows,
            columns,
            probes,
            target,
            weights,
            target_range: (low, high),
            plausible: (low - margin, high + margin),
        }
    }

    pub fn column(&self, variable: usize) -> &[T] {
        &self.columns[variable]
    }

    pub fn probe(&self, variable: usize) -> &[T] {
        &self.probes[variable]
    }

    pub fn probe_width(&self) -> usize {
        self.probes.first().map_or(T::LINE, |probe| probe.len())
    }

    /// How many rows of equal weight would tell as much (Kish 1965).
    pub fn effective_rows(&self) -> f64 {
        let total: f64 = self.weights.iter().sum();
        1.0 / self.weights.iter().map(|weight| weight / total * (weight / total)).sum::<f64>()
    }
}
