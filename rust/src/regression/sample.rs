//! Some rows of the data, laid out for fitting.

use std::sync::OnceLock;

use super::dataset::{Dataset, extremes};
use super::likelihood::{Likelihood, OwnLoss, Precision, Residuals};
use super::sampling::Subset;
use super::scaling::Scaling;
use crate::eval::interval::Interval;
use crate::vector::Aligned;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Units {
    Scaled,
    User,
    /// The user's, converted where they disagree with each other.
    Converted,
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
    pub target_range: Interval,
    /// The target's scale in these units.
    scale: f64,
    transform: Transform,
    columns: Vec<OnceLock<Aligned<T>>>,
    /// A user's loss, prepared for these rows.
    own_loss: OnceLock<OwnLoss>,
    units: Units,
}

impl<T: Precision> Sample<T> {
    pub fn new(data: &Dataset, subset: Subset, units: Units) -> Self {
        let used = move |own: Scaling| if units == Units::Scaled { own } else { Scaling::NONE };
        let inputs = data.inputs.clone();
        let input = move |at: usize, value| match (units, &inputs.units) {
            (Units::Converted, Some(known)) => known.conversion(at).scaled(value),
            _ => used(inputs.columns[at].scaling).scaled(value),
        };
        let target = used(data.target_scaling);
        let sample = Self::mapped(data, subset, Box::new(input), |value| target.scaled(value));
        Self { scale: data.target_scaling.scale / target.scale, units, ..sample }
    }

    /// With any transforms of the values in the user's units.
    pub fn mapped(
        data: &Dataset,
        Subset { rows, weights }: Subset,
        transform: Transform,
        target: impl Fn(f64) -> f64,
    ) -> Self {
        let target: Vec<f64> = rows.iter().map(|&row| target(data.target[row])).collect();
        Self {
            data: data.clone(),
            rows,
            target_range: extremes(&target),
            scale: 1.0,
            target,
            weights,
            transform,
            columns: data.columns.iter().map(|_| OnceLock::new()).collect(),
            own_loss: OnceLock::new(),
            units: Units::Scaled,
        }
    }

    /// The length of its columns, which are padded to whole lines with the last row.
    pub fn width(&self) -> usize {
        self.rows.len().next_multiple_of(T::LINE)
    }

    pub fn column(&self, variable: usize) -> &[T] {
        self.columns[variable].get_or_init(|| {
            let (values, last) = (self.data.values(variable), self.rows.len() - 1);
            let value = |at: usize| (self.transform)(variable, values(self.rows[at.min(last)]));
            Aligned::from_iter(0, (0..self.width()).map(|at| T::from_f64(value(at))))
        })
    }

    pub fn residuals(&self) -> Residuals<'_, T> {
        let prepared = |own: &OwnLoss| {
            let target = |at: usize| self.data.target[self.rows[at.min(self.rows.len() - 1)]];
            let is_rough = size_of::<T>() < size_of::<f64>();
            own.on((0..self.width()).map(target).collect(), self.units == Units::Scaled, is_rough)
        };
        let likelihood: &dyn Likelihood = match self.data.likelihood.as_own() {
            Some(own) => self.own_loss.get_or_init(|| prepared(own)),
            None => &*self.data.likelihood,
        };
        Residuals::new(likelihood, self.scale, &self.target, &self.weights)
    }
}
