//! The user's own loss and functions, as a fit and its model call them.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use super::in_python;
use super::problem::functions::OwnFunction;
use super::tree::PyTree;
use crate::eval::External;
use crate::eval::definition::{Definition, Definitions};
use crate::regression::Noise;
use crate::regression::likelihood::OwnLoss;
use crate::{Error, Result};

/// Of a Ctrl-C that came while the user's code ran.
const NONE: u8 = 0;
const WAITING: u8 = 1;
const TOLD: u8 = 2;

#[derive(Clone, Default)]
pub struct OwnCode {
    pub functions: Definitions,
    loss: Option<Arc<Definition>>,
    interruption: Arc<AtomicU8>,
}

pub fn is_ctrl_c(error: &Error) -> bool {
    let Error::Host(error) = error else { return false };
    let is_it = |error: &PyErr| in_python(|py| Ok(error.is_instance_of::<PyKeyboardInterrupt>(py)));
    error.downcast_ref().is_some_and(|error| is_it(error).unwrap_or(false))
}

impl OwnCode {
    /// For work that a Ctrl-C ends at once.
    pub fn new(functions: &[OwnFunction], loss: Option<&OwnFunction>) -> Result<Self> {
        let mut code = Self { interruption: Arc::new(TOLD.into()), ..Self::default() };
        let defined = |function: &OwnFunction| {
            function.definition(|compute| code.deferring(compute)).map(Arc::new)
        };
        let functions = Definitions(functions.iter().map(defined).collect::<Result<_>>()?);
        (code.loss, code.functions) = (loss.map(defined).transpose()?, functions);
        Ok(code)
    }

    /// Of a `gpmark.estimators._search.Search`, whose first Ctrl-C waits for [`check`](Self::check).
    pub fn of(search: &Bound<'_, PyAny>) -> PyResult<Self> {
        let functions: Vec<OwnFunction> = search.getattr("own_functions")?.extract()?;
        let loss: Option<OwnFunction> = search.getattr("own_loss")?.extract()?;
        let code = Self::new(&functions, loss.as_ref())?;
        code.interruption.store(NONE, Relaxed);
        Ok(code)
    }

    /// The call that a Ctrl-C cut short is made again, so that the fit can finish what it has.
    fn deferring(&self, compute: External<f64>) -> External<f64> {
        let state = self.interruption.clone();
        let is_first = move || state.compare_exchange(NONE, WAITING, Relaxed, Relaxed).is_ok();
        Arc::new(move |operands, out| match compute(operands, out) {
            Err(error) if is_ctrl_c(&error) && is_first() => compute(operands, out),
            outcome => outcome,
        })
    }

    /// Raises a Ctrl-C that waits.
    pub fn check(&self) -> PyResult<()> {
        match self.interruption.compare_exchange(WAITING, TOLD, Relaxed, Relaxed) {
            Ok(_) => Err(PyKeyboardInterrupt::new_err(())),
            Err(_) => Ok(()),
        }
    }

    /// The Python loss, or else the one that `loss` names or defines.
    pub fn noise(&self, loss: &str, target: &[f64], weights: &[f64]) -> Result<Noise> {
        Ok(match self.own_loss(loss, target, weights)? {
            Some(own) => Noise::Given(Arc::new(own)),
            None => loss.parse()?,
        })
    }

    pub fn own_loss(&self, loss: &str, target: &[f64], weights: &[f64]) -> Result<Option<OwnLoss>> {
        let function = self.loss.clone().or(OwnLoss::formula(loss)?.map(Arc::new));
        function.map(|function| OwnLoss::new(function, target, weights)).transpose()
    }
}

/// How many arguments the function with this formula takes.
#[pyfunction]
pub fn formula_arity(name: &str, formula: &str) -> PyResult<usize> {
    Ok(Definition::function(name.into(), formula)?.arity)
}

/// `tree` with each of `functions` that has a formula written out.
#[pyfunction]
pub fn expanded(tree: &PyTree, functions: Vec<OwnFunction>) -> PyResult<PyTree> {
    Ok(PyTree(OwnCode::new(&functions, None)?.functions.expanded(&tree.0)?))
}
