//! The raw view behind `gpmark.Population`.

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::arrays::per_case_array;
use super::problem::PyProblem;
use super::tree::{PyTree, marker_at};
use super::{public, workers};
use crate::algorithm::Aspect;
use crate::diversity::peak_densities;
use crate::eval::Evaluator;
use crate::problem::Problem;
use crate::run::room;
use crate::{Forest, Id, Individual, Population};

#[pyclass(name = "Snapshot", module = "gpmark._core", frozen)]
pub struct PyPopulation(pub Population, Option<Py<PyProblem>>);

impl PyPopulation {
    /// A `gpmark.Population` for the user's code.
    pub fn wrap<'py>(
        py: Python<'py>,
        population: Population,
        problem: Option<&Py<PyProblem>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let snapshot = Self(population, problem.map(|problem| problem.clone_ref(py)));
        public(py, "Population")?.call1((snapshot,))
    }

    fn per_case<'py>(&self, py: Python<'py>, aspect: Aspect) -> PyResult<Bound<'py, PyAny>> {
        let Population { problem, forest, .. } = &self.0;
        let mut evaluator = Evaluator::forgetful(workers(Some(1)));
        per_case_array(
            py,
            py.detach(|| aspect(&**problem, forest, &self.0.roots(), &mut evaluator))?,
        )
    }
}

pub fn flattened(forest: &Forest, roots: &[Id]) -> crate::Result<Vec<PyTree>> {
    room::to_flatten(forest, roots, 1)?;
    Ok(forest.trees(roots).into_iter().map(PyTree).collect())
}

#[pymethods]
impl PyPopulation {
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.1)
    }

    #[getter]
    fn generation(&self) -> u64 {
        self.0.generation
    }

    fn __len__(&self) -> usize {
        self.0.members.len()
    }

    fn trees(&self) -> PyResult<Vec<PyTree>> {
        Ok(flattened(&self.0.forest, &self.0.roots())?)
    }

    fn fitness<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, self.0.members.iter().map(|member| member.fitness))
    }

    fn sizes<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(
            py,
            self.0.members.iter().map(|member| self.0.forest[member.root].size.into()),
        )
    }

    fn ages<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.members.iter().map(|member| member.age.into()))
    }

    fn founders<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        PyArray1::from_iter(py, self.0.members.iter().map(|member| member.founder.into()))
    }

    /// -1 in a run without a genealogy.
    fn ids<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<i64>> {
        let id = |one: &Individual| if one.id == Individual::NO_ID { -1 } else { one.id.into() };
        PyArray1::from_iter(py, self.0.members.iter().map(id))
    }

    /// By the run's own marker.
    fn density<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_vec(py, self.0.densities())
    }

    /// The highest density of the marker from each of `starts`.
    fn peak_densities(&self, starts: Vec<i64>, levels: i64) -> PyResult<Vec<f64>> {
        let markers = starts.into_iter().map(|start| marker_at(start, levels));
        let markers = markers.collect::<crate::Result<Vec<_>>>()?;
        Ok(peak_densities(&self.0.forest, &self.0.roots(), &markers))
    }

    /// The problem's longest lag, and the widths of its ranges of coefficients and constants.
    fn scales(&self) -> (usize, Option<f64>, Option<f64>) {
        let primitives = self.0.problem.primitives();
        let width = |range: Option<(f64, f64)>| range.map(|(low, high)| high - low);
        (primitives.max_lag(), width(primitives.coefficients), width(primitives.constant_range()))
    }

    fn outputs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.per_case(py, Problem::outputs)
    }

    fn errors<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.per_case(py, Problem::errors)
    }
}
