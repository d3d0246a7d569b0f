//! Some rows of the data, laid out for fitting.

use std::sync::OnceLock;

use super::dataset::{Dataset, extremes};
use super::likelihood::{Precision, Residuals};
use super::model::Probes;
use super::sampling::Subset;
use super::scaling::Scaling;
use crate::vector::Aligned;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Units {
    Scaled,
    User,
}

/// Takes a variable and its value in the user's units.
type Transform = Box<dyn Fn(usize, f64) -> f64 + Send + Sync>;

/// Its columns are made on first use, as formulas read few of a wide table's.
pub struct Sample<T> {
    pub data: Dataset,
    /// The data's rows that it holds.
    pub rows: Vec<usize>,
    pub target: Vec<f64>,
    pub weights: Vec<f64>,
    pub target_range: (f64, f64),
    transform: Transform,
    columns: Vec<OnceLock<Aligned<T>>>,
    probes: Probes,
    probe_columns: Vec<OnceLock<Aligned<T>>>,
}

impl<T: Precision> Sample<T> {
    pub fn new(data: &Dataset, subset: Subset, units: Units) -> Self {
        let used = move |own: Scaling| if units == Units::Scaled { own } else { Scaling::NONE };
        let inputs = data.inputs.clone();
        let input = move |at: usize, value| used(inputs.columns[at].scaling).scaled(value);
        Self::mapped(data, subset, Box::new(input), |value| used(data.target_scaling).scaled(value))
    }

    /// With any transforms of the values in the user's units.
    pub fn mapped(
        data: &Dataset,
        Subset { rows, weights }: Subset,
        transform: Transform,
        target: impl Fn(f64) -> f64,
    ) -> Self {
        let target: Vec<f64> = rows.iter().map(|&row| target(data.target[row])).collect();
        let unmade = || data.columns.iter().map(|_| OnceLock::new()).collect();
        Self {
            data: data.clone(),
            probes: data.model.probes(data, &rows),
            rows,
            target_range: extremes(&target),
            target,
            weights,
            transform,
            columns: unmade(),
            probe_columns: unmade(),
        }
    }

    /// The length of its columns, which are padded to whole lines with the last row.
    pub fn width(&self) -> usize {
        self.rows.len().next_multiple_of(T::LINE)
    }

    pub fn probe_width(&self) -> usize {
        self.probes.count.next_multiple_of(T::LINE)
    }

    pub fn column(&self, variable: usize) -> &[T] {
        self.columns[variable].get_or_init(|| {
            let values: Vec<_> =
                self.rows.iter().copied().map(self.data.values(variable)).collect();
            self.padded(variable, &values)
        })
    }

    pub fn probe(&self, variable: usize) -> &[T] {
        self.probe_columns[variable]
            .get_or_init(|| self.padded(variable, &(self.probes.values)(variable)))
    }

    fn padded(&self, variable: usize, values: &[f64]) -> Aligned<T> {
        let value = |at: usize| (self.transform)(variable, values[at.min(values.len() - 1)]);
        let places = 0..values.len().next_multiple_of(T::LINE);
        Aligned::from_iter(0, places.map(|at| T::from_f64(value(at))))
    }

    pub fn residuals(&self) -> Residuals<'_, T> {
        Residuals::new(&*self.data.likelihood, &self.target, &self.weights)
    }

    /// The target's range, widened on each side by `margin` times its width.
    pub fn plausible(&self, margin: f64) -> (f64, f64) {
        let (low, high) = self.target_range;
        let margin = margin * (high - low) + 1e-6 * (1.0 + high.abs());
        (low - margin, high + margin)
    }
}
