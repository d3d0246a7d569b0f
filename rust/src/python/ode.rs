//! Simulating and exporting differential equations.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use serde::Deserialize;

use super::workers;
use crate::error::{invalid, require};
use crate::notation::Rates;
use crate::regression::ode::{Interpolation, Paths, Simulator};
use crate::{Name, Result, Tree};

#[derive(Deserialize)]
struct Equations {
    trees: Vec<Tree>,
    /// The states, any velocities, and the inputs.
    variables: Vec<Name>,
    order: usize,
    interpolation: Vec<Interpolation>,
    scales: Vec<f64>,
}

impl Equations {
    fn read(json: &str) -> Result<Self> {
        let own: Self = serde_json::from_str(json).map_err(|error| invalid!("{error}"))?;
        Rates::new(&own.trees, &own.variables, own.order)?;
        require!(
            own.scales.len() == own.order * own.trees.len()
                && own.scales.len() + own.interpolation.len() == own.variables.len(),
            "the equations do not suit their variables"
        );
        Ok(own)
    }

    fn paths(&self, times: &Column, states: &[Column], inputs: &[Column]) -> Result<Paths> {
        let copy = |column: &Column| column.as_array().to_vec();
        let [states, inputs] = [states, inputs].map(|own| own.iter().map(copy).collect::<Vec<_>>());
        let (times, ways) = (copy(times), self.interpolation.clone());
        let rows = times.len();
        require!(
            rows > 0
                && inputs.len() == ways.len()
                && states.iter().chain(&inputs).all(|own| own.len() == rows),
            "the trajectory does not suit the equations"
        );
        Ok(Paths::new(times, (states, inputs), &[rows], self.order, ways))
    }
}

type Column<'py> = PyReadonlyArray1<'py, f64>;

/// The states and any velocities, one row after another. `equations` is JSON.
#[pyfunction]
pub fn integrate<'py>(
    equations: &str,
    times: Column<'py>,
    start: Vec<f64>,
    inputs: Vec<Column>,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let own = Equations::read(equations)?;
    let paths = own.paths(&times, &[], &inputs)?;
    let simulator = Simulator::new(&own.trees, &own.variables, own.scales)?;
    let states = times.py().detach(|| simulator.run(&paths, &start, &workers(Some(1))))?;
    Ok(PyArray1::from_vec(times.py(), states))
}

/// The states and any velocities from which a simulation best follows the measured `states`.
#[pyfunction]
pub fn fitted_start(
    equations: &str,
    times: Column,
    states: Vec<Column>,
    inputs: Vec<Column>,
) -> PyResult<Vec<f64>> {
    let own = Equations::read(equations)?;
    let paths = own.paths(&times, &states, &inputs)?;
    let simulator = Simulator::new(&own.trees, &own.variables, own.scales)?;
    Ok(times.py().detach(|| simulator.start(paths))?)
}

/// A function that gives the derivatives, in "python" or "c".
#[pyfunction]
pub fn export_equations(equations: &str, language: &str, name: &str) -> PyResult<String> {
    let own = Equations::read(equations)?;
    let rates = Rates::new(&own.trees, &own.variables, own.order)?;
    Ok(if language == "c" { rates.c(name) } else { rates.python(name) }?)
}
