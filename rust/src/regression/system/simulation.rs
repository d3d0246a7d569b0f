//! The model by which the evolutionary search judges one equation of a system.

use serde::{Deserialize, Serialize};

use super::free_run::FreeRun;
use super::objective::SystemObjective;
use crate::eval::forecast::Forecast;
use crate::eval::recurrence::{LANES, Runs};
use crate::eval::tape::Tape;
use crate::optimize::{NormalEquations, Objective};
use crate::regression::dataset::Dataset;
use crate::regression::model::{Model, TableObjective};
use crate::regression::sample::Sample;
use crate::regression::sampling::Subset;
use crate::sampling::stratified;
use crate::{Name, Result, Rng, Tree, Workers};

/// The ranges of places in `rows` whose rows follow one another.
pub fn stretches(rows: &[usize]) -> Vec<std::ops::Range<usize>> {
    let mut end = 0;
    let next = |run: &[usize]| {
        end += run.len();
        end - run.len()..end
    };
    rows.chunk_by(|a, b| a + 1 == *b).map(next).collect()
}

/// A stretch for each lane, of `most` rows in all. There must be more.
pub fn spread_stretches(data: &Dataset, most: usize, rng: &mut Rng) -> Subset {
    let places = stratified(data.rows.len(), LANES, most / LANES, rng);
    Subset::of(data, places.flat_map(|places| &data.rows[places]).copied().collect())
}

/// The rows as a part for each lane, with their steps side by side. Parts overlap rather than have
/// fewer than `shortest` rows, and a row then shares its weight among its places.
pub fn interleaved(subset: &Subset, shortest: usize) -> Subset {
    let count = subset.rows.len();
    let steps = count.div_ceil(LANES).max(shortest.min(count));
    let index = |place: usize| place % LANES * (count - steps) / (LANES - 1) + place / LANES;
    let (indices, mut uses) = ((0..steps * LANES).map(index), vec![0.0; count]);
    indices.clone().for_each(|at| uses[at] += 1.0);
    let (rows, weights) =
        indices.map(|at| (subset.rows[at], subset.weights[at] / uses[at])).unzip();
    Subset { rows, weights }
}

/// It has no objective in single precision, for which its derivatives are too nearly alike.
#[derive(Clone, Serialize, Deserialize)]
pub struct Simulation {
    pub outputs: Vec<Name>,
    /// An equation for each, in scaled units. They run along with the one that is searched for.
    pub equations: Vec<Tree>,
    pub subject: usize,
    pub horizon: Option<usize>,
}

impl Model for Simulation {
    fn as_simulation(&self) -> Option<&Simulation> {
        Some(self)
    }

    fn objective<'a>(&self, sample: &'a Sample<f64>) -> Box<dyn Objective + 'a> {
        let runs = Runs::of(&sample.rows, LANES, self.horizon, sample.width());
        let run = FreeRun::new([(self.subject, sample)], &self.outputs, None, runs);
        let mut system = SystemObjective::new(run.in_scaled_units());
        let formulas = self.equations.iter().map(|tree| sample.data.algebra.read(tree));
        system.set(&formulas.collect::<Vec<_>>(), &[], Some(self.subject));
        Box::new(Restarting { system, one_step: TableObjective::new(sample) })
    }

    /// Here the other outputs are as measured.
    fn outputs(&self, data: &Dataset, tree: &Tree, out: &mut [f64]) -> Result<()> {
        let own = std::slice::from_ref(&self.outputs[self.subject]);
        let (forecast, workers) =
            (Forecast::new(std::slice::from_ref(tree), own, &data.table)?, Workers::new(Some(1)));
        if let Some(steps) = self.horizon {
            out.copy_from_slice(&forecast.ahead(data.rows[0], steps, &workers)?);
            return Ok(());
        }
        out.copy_from_slice(&data.target);
        stretches(&data.rows).into_iter().try_for_each(|places| {
            forecast.simulate(data.rows[places.start]..data.rows[places.end - 1] + 1, &workers, out)
        })
    }

    fn subset(&self, data: &Dataset, most: usize, _: &[usize], rng: &mut Rng) -> Subset {
        spread_stretches(data, most, rng)
    }

    fn arranged(&self, data: &Dataset, subset: Subset) -> Subset {
        interleaved(
            &subset,
            data.config.systems.shortest_run.min(self.horizon.unwrap_or(usize::MAX)),
        )
    }

    /// The whole system is tested once the search has ended.
    fn instability(&self, _: &Sample<f64>, _: &Tape, _: &[f64], _: usize) -> f64 {
        0.0
    }
}

/// Variation often leaves parameters that diverge. One-step least squares is then the better start.
struct Restarting<'s> {
    system: SystemObjective<'s>,
    one_step: TableObjective<'s, f64>,
}

impl Objective for Restarting<'_> {
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64 {
        self.system.loss(tape, parameters)
    }

    fn solve(&mut self, tape: &Tape, parameters: &mut [f64], is_warm: bool) -> f64 {
        if is_warm {
            return self.loss(tape, parameters);
        }
        let mut solved = parameters.to_vec();
        if !self.one_step.solve(tape, &mut solved, false).is_finite() {
            return f64::INFINITY;
        }
        let (inherited, fresh) = (self.loss(tape, parameters), self.loss(tape, &solved));
        if inherited < fresh {
            return self.loss(tape, parameters);
        }
        parameters.copy_from_slice(&solved);
        fresh
    }

    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations> {
        self.system.linearize(tape, parameters)
    }

    fn outputs(&self) -> Vec<f64> {
        self.system.outputs()
    }
}
