//! Fitting a system's parameters: along a known path, and by multiple shooting.

use super::field::Field;
use super::integrator::Path;
use super::linearisation::{Linearisation, Products};
use super::scorer::Scorer;
use super::template::{System, Template};
use crate::eval::tape::Tape;
use crate::optimize::{NormalEquations, Objective, Stopping, levenberg_marquardt};
use crate::regression::config::Optimiser;

/// A system of which the parameters at the places `free` are fitted.
#[derive(Clone, Copy)]
pub struct Minimiser<'a> {
    pub template: &'a Template,
    pub system: &'a System,
    pub free: &'a [usize],
    pub optimiser: &'a Optimiser,
    pub steps: usize,
}

pub struct Solution {
    pub system: System,
    /// Of the segments.
    pub starts: Vec<f64>,
    pub loss: f64,
    /// Of the free parameters.
    pub normal: NormalEquations,
}

/// Runs `work` on the field of a system.
pub fn with_field<T>(template: &Template, system: &System, work: impl FnOnce(Field) -> T) -> T {
    let (tapes, parameters) = (system.tapes(), system.parameters());
    work(Field { template, bodies: &tapes.iter().collect::<Vec<_>>(), parameters: &parameters })
}

impl Minimiser<'_> {
    /// The integral form: the rates are taken along `reference`, so nothing can explode.
    pub fn along(&self, reference: &Linearisation, nanoseconds: &mut usize) -> Option<Solution> {
        with_field(self.template, self.system, |field| {
            let mut objective =
                Integral { free: Free { field, places: self.free }, reference, nanoseconds };
            let mut values = objective.free.values();
            let (loss, normal) = self.minimise(&mut objective, reference.scorer, &mut values)?;
            let (starts, products) =
                (reference.scorer.starts(&reference.path), objective.products(&values, &[]));
            let system = self.system.with_parameters(&objective.free.all(&values));
            Some(Solution { system, starts: products.moved(&starts, &[], 1.0), loss, normal })
        })
    }

    /// Also returns the simulation, and the most that a change of a start grows by.
    pub fn shoot(
        &self,
        scorer: &Scorer,
        starts: &[f64],
        nanoseconds: &mut usize,
    ) -> Option<(Solution, Path, f64)> {
        with_field(self.template, self.system, |field| {
            let free = Free { field, places: self.free };
            let mut values = [free.values(), vec![0.0]].concat();
            let mut objective = Shooting {
                free,
                scorer,
                starts: starts.to_vec(),
                base: None,
                best: None,
                nanoseconds,
            };
            let (_, normal) = self.minimise(&mut objective, scorer, &mut values)?;
            let (loss, path) = objective.best?;
            let system = self.system.with_parameters(&free.all(&values));
            Some((
                Solution { system, starts: scorer.starts(&path), loss, normal },
                path,
                objective.base?.1.growth,
            ))
        })
    }

    fn minimise(
        &self,
        objective: &mut dyn Objective,
        scorer: &Scorer,
        values: &mut Vec<f64>,
    ) -> Option<(f64, NormalEquations)> {
        // A step that gains under a twentieth of a nat is not worth taking.
        let (tape, tolerance) = (Tape::default(), 0.1 / scorer.values());
        let stopping =
            Stopping::new(self.optimiser, self.steps, tolerance, 1e-4 * scorer.least_loss());
        let loss = objective.loss(&tape, values);
        let minimum = levenberg_marquardt(objective, &tape, values, loss, stopping);
        Some((minimum.loss, minimum.normal?))
    }
}

/// The parameters of a field that are fitted.
#[derive(Clone, Copy)]
struct Free<'a> {
    field: Field<'a>,
    places: &'a [usize],
}

impl Free<'_> {
    fn values(&self) -> Vec<f64> {
        self.places.iter().map(|&at| self.field.parameters[at]).collect()
    }

    fn all(&self, values: &[f64]) -> Vec<f64> {
        let mut all = self.field.parameters.to_vec();
        self.places.iter().zip(values).for_each(|(&at, &value)| all[at] = value);
        all
    }

    fn clamp(&self, values: &mut [f64]) {
        for (&at, value) in self.places.iter().zip(values) {
            *value =
                self.field.template.constants.get(at).map_or(*value, |own| own.clamped(*value));
        }
    }

    /// A constant that presses against one of its limits stays there.
    fn hold(&self, values: &[f64], products: &mut Products) {
        let matrix = &mut products.matrix;
        for (place, (&at, &value)) in self.places.iter().zip(values).enumerate() {
            let Some((low, high)) = self.field.template.constants.get(at).map(|own| own.range())
            else {
                break;
            };
            let gradient = matrix[(place, matrix.ncols() - 1)];
            if value == if gradient < 0.0 { low } else { high } {
                matrix.row_mut(place).fill(0.0);
                matrix.column_mut(place).fill(0.0);
            }
        }
    }
}

struct Integral<'a> {
    free: Free<'a>,
    reference: &'a Linearisation<'a>,
    nanoseconds: &'a mut usize,
}

impl Integral<'_> {
    fn products(&mut self, values: &[f64], places: &[usize]) -> Products {
        let field = Field { parameters: &self.free.all(values), ..self.free.field };
        let products = self.reference.products_of(field, places);
        *self.nanoseconds += products.nanoseconds;
        products
    }
}

impl Objective for Integral<'_> {
    fn loss(&mut self, _: &Tape, values: &[f64]) -> f64 {
        self.products(values, &[]).loss()
    }

    fn solve(&mut self, tape: &Tape, values: &mut [f64], _: bool) -> f64 {
        self.free.clamp(values);
        self.loss(tape, values)
    }

    fn linearize(&mut self, _: &Tape, values: &[f64]) -> Option<NormalEquations> {
        let mut products = self.products(values, self.free.places);
        self.free.hold(values, &mut products);
        products.normal()
    }
}

/// The starts are eliminated from the normal equations, and follow the parameters. One more
/// parameter scales the step that they would take alone, so that it is damped like the rest.
struct Shooting<'a> {
    free: Free<'a>,
    scorer: &'a Scorer,
    /// At the base.
    starts: Vec<f64>,
    /// The values at which it was last linearised.
    base: Option<(Vec<f64>, Products)>,
    /// The lowest loss so far, which is where a descent stands.
    best: Option<(f64, Path)>,
    nanoseconds: &'a mut usize,
}

impl Objective for Shooting<'_> {
    fn loss(&mut self, _: &Tape, values: &[f64]) -> f64 {
        let starts = self.base.as_ref().map_or(self.starts.clone(), |(base, products)| {
            let mut changes: Vec<f64> = values.iter().zip(base).map(|(a, b)| a - b).collect();
            let share = changes.pop().unwrap_or(0.0);
            products.moved(&self.starts, &changes, share)
        });
        let field = Field { parameters: &self.free.all(values), ..self.free.field };
        let Some(path) = self.scorer.simulate(field, &starts, self.nanoseconds) else {
            return f64::INFINITY;
        };
        let loss = self.scorer.loss(&path);
        if loss < self.best.as_ref().map_or(f64::INFINITY, |best| best.0) {
            self.best = Some((loss, path));
        }
        loss
    }

    fn solve(&mut self, tape: &Tape, values: &mut [f64], _: bool) -> f64 {
        self.free.clamp(values);
        self.loss(tape, values)
    }

    fn linearize(&mut self, _: &Tape, values: &[f64]) -> Option<NormalEquations> {
        let (field, path) = (
            Field { parameters: &self.free.all(values), ..self.free.field },
            &self.best.as_ref()?.1,
        );
        let mut products = Linearisation::of_simulation(self.scorer, field, path.clone())
            .products_of(field, self.free.places);
        self.free.hold(values, &mut products);
        *self.nanoseconds += 2 * products.nanoseconds;
        let (last, mut hessian) = (self.free.places.len(), products.matrix.clone());
        let mut gradient = hessian.column(last).clone_owned();
        hessian.row_mut(last).fill(0.0);
        hessian.column_mut(last).fill(0.0);
        (hessian[(last, last)], gradient[last]) = (products.explained, products.explained);
        (self.starts, self.base) = (self.scorer.starts(path), Some((values.to_vec(), products)));
        NormalEquations::of(hessian, gradient)
    }
}
