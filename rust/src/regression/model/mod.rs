//! The objective that suits the data.

pub mod simulation;
pub mod table;

use crate::optimize::levenberg_marquardt::Objective;
use crate::regression::dataset::Dataset;
use crate::regression::model::simulation::SimulationObjective;
use crate::regression::model::table::TableObjective;
use crate::regression::sample::Sample;

pub fn objective<'a>(data: &'a Dataset, sample: &'a Sample<f64>) -> Box<dyn Objective + 'a> {
    if data.output.is_some() {
        Box::new(SimulationObjective::new(data, sample))
    } else {
        Box::new(TableObjective::new(sample))
    }
}
