//! The extension module `gpmark._core`. It converts, calls the core, and converts back.
//!
//! Python's cycle collector must be shown each reference exactly once. So a Python object that the
//! core shares through an `Arc` is reported by the one class that made it, and every other class
//! that holds the `Arc` also holds and reports that owner.

mod arrays;
mod circuit;
mod diversity;
mod evaluate;
mod executor;
mod experiments;
mod export;
mod fit;
mod genealogy;
mod grower;
mod hooks;
mod names;
mod ode;
mod own_code;
mod population;
mod predict;
mod problem;
mod program;
mod run;
mod tabular;
mod tree;

use std::sync::Arc;

use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

use crate::{Error, Workers};

/// Fitting makes many small, short-lived formulas, which the system's allocator is slow at.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => PyValueError::new_err(message),
            Error::Memory(message) => PyMemoryError::new_err(message),
            Error::Deadline => PyTimeoutError::new_err(error.to_string()),
            Error::Host(error) => error
                .downcast::<PyErr>()
                .map_or_else(|other| PyRuntimeError::new_err(other.to_string()), |error| *error),
        }
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self::Host(Box::new(error))
    }
}

/// Calls into Python from the core.
///
/// A daemon thread may get here after the interpreter has gone, when attaching could crash. The
/// error ends its work, and the thread then waits for the process to end.
fn in_python<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> crate::Result<T> {
    Ok(Python::try_attach(call).ok_or_else(|| Error::Host("Python has shut down".into()))??)
}

/// One of the package's public names. The bindings import no other module of gpmark.
fn public<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    static PACKAGE: PyOnceLock<Py<PyModule>> = PyOnceLock::new();
    PACKAGE.get_or_try_init(py, || py.import("gpmark").map(Bound::unbind))?.bind(py).getattr(name)
}

/// Workers that answer Ctrl-C.
fn workers(threads: Option<usize>) -> Workers {
    Workers::new(threads).with_signal(Arc::new(|| in_python(|py| py.check_signals())))
}

#[pymodule]
mod _core {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::circuit::read_pla;
    #[pymodule_export]
    use super::diversity::{
        best_matches, checked_families, compare, entropy, genetic_items, quick_mean, size_matched,
        tree_shapes,
    };
    #[pymodule_export]
    use super::evaluate::evaluate;
    #[pymodule_export]
    use super::executor::{PyDataset, perform};
    #[pymodule_export]
    use super::experiments::{pooled_test, rank_sum_p, thinned_rows};
    #[pymodule_export]
    use super::export::{export, legend};
    #[pymodule_export]
    use super::fit::{fit, read_form};
    #[pymodule_export]
    use super::genealogy::ancestors;
    #[pymodule_export]
    use super::grower::PyGrower;
    use super::names::{name_of, names};
    #[pymodule_export]
    use super::ode::{export_equations, fitted_start, integrate};
    #[pymodule_export]
    use super::own_code::{expanded, formula_arity};
    #[pymodule_export]
    use super::population::PyPopulation;
    #[pymodule_export]
    use super::predict::{checked_uncertainty, deviations, find_lags, forecast, guarded, losses};
    #[pymodule_export]
    use super::problem::branches::{circuit_problem, defined_problem, targets_problem};
    #[pymodule_export]
    use super::problem::{PyPrimitives, PyProblem, example_table};
    #[pymodule_export]
    use super::program::{Compiler, Program};
    #[pymodule_export]
    use super::run::{PyRun, unused_settings};
    #[pymodule_export]
    use super::tabular::{NotNumbers, PyTableFile, refuse_summaries, uneven_steps};
    #[pymodule_export]
    use super::tree::{
        PyTree, as_trees, brief_infix, closed_form, drawing, functions, is_reserved, latex_text,
        marker_density, nesting, read_trees,
    };
    use crate::algorithm::Objective;
    use crate::notation::Syntax;
    use crate::problem::{BENCHMARKS, TruthTable};
    use crate::selection::Parents;
    use crate::variation::{Crossover, Initialization, Mutation};

    /// The vector instructions in use: "avx512", "avx2", "neon" or "portable".
    #[pyfunction]
    fn vector_path() -> &'static str {
        crate::vector::vector_path()
    }

    /// The cores that this process may use, within any CPU quota of its container.
    #[pyfunction]
    fn usable_cores() -> usize {
        crate::Workers::cores()
    }

    /// Raises `MemoryError` unless this many bytes can be had. `what` names their use.
    #[pyfunction]
    fn require_room(bytes: usize, what: &str) -> PyResult<()> {
        Ok(crate::memory::require_room(1, bytes, format_args!("{what}"))?)
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("MAX_ARITY", u16::MAX)?;
        module.add("BENCHMARKS", BENCHMARKS.iter().map(|one| one.name).collect::<Vec<_>>())?;
        module.add("NOTATIONS", Syntax::NAMES)?;
        module.add("FIT_CONFIG", super::fit::default_config())?;
        module.add("MAX_FORM_SIZE", crate::regression::forms::MAX_SIZE)?;
        let on_formulas = Mutation::ON_FORMULAS.iter().map(name_of);
        module.add("FORMULA_MUTATIONS", on_formulas.collect::<Vec<_>>())?;
        module.add("SANTA_FE", crate::problem::programs::SANTA_FE)?;
        module.add("HELD", crate::regression::domain::HELD)?;
        module.add("CROSSOVERS", names::<Crossover>())?;
        module.add("INITIALIZATIONS", names::<Initialization>())?;
        module.add("MUTATIONS", names::<Mutation>())?;
        module.add("OBJECTIVES", names::<Objective>())?;
        module.add("PARENTS", names::<Parents>())?;
        module.add("MAX_PARITY", TruthTable::MAX_INPUTS)?;
        module.add("MULTIPLEXERS", TruthTable::MULTIPLEXERS)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
