//! A problem's functions and terminals.

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::functions::{OwnFunction, OwnFunctions};
use crate::Kind;
use crate::error::invalid;
use crate::problem::{Constants, Declaration, Primitives};

#[pyclass(name = "Primitives", module = "gpmark._core", frozen)]
pub struct PyPrimitives(pub Primitives, pub OwnFunctions);

#[derive(FromPyObject)]
pub enum Listed {
    BuiltIn(String),
    Own(OwnFunction),
}

/// The types that it takes, and those that it gives.
type Declared = (Vec<String>, Vec<String>);

#[pymethods]
impl PyPrimitives {
    /// `variables` are names with their lags, and each of `constants` is a kind and two numbers.
    /// `types` has the root's, each function's and each terminal's.
    #[new]
    #[pyo3(signature = (functions, variables, constants = Vec::new(), coefficients = None, types = None))]
    fn new(
        functions: Vec<Listed>,
        variables: Vec<(String, u16)>,
        constants: Vec<(String, f64, f64)>,
        coefficients: Option<(f64, f64)>,
        types: Option<(String, Vec<Option<Declared>>, Vec<Declared>)>,
    ) -> PyResult<Self> {
        let (functions, own) = kinds_of(functions)?;
        let variables =
            variables.iter().map(|(name, lag)| Kind::Variable { name: name.into(), lag: *lag });
        let source = |(kind, a, b): (String, f64, f64)| match kind.as_str() {
            "uniform" => Ok(Constants::Uniform(a, b)),
            "integers" => Ok(Constants::Integers(a, b)),
            "gaussian" => Ok(Constants::Gaussian(a, b)),
            "fixed" => Ok(Constants::Fixed(a)),
            _ => Err(invalid!("unknown constants {kind:?}")),
        };
        let constants = constants.into_iter().map(source).collect::<crate::Result<_>>()?;
        let mut primitives =
            Primitives::new(functions, variables.collect(), constants, coefficients)?;
        if let Some((root, functions, terminals)) = types {
            let declaration = |(takes, gives)| Declaration { takes, gives };
            let functions = functions.into_iter().map(|one| one.map(declaration)).collect();
            primitives = primitives.declared(
                &root,
                functions,
                terminals.into_iter().map(declaration).collect(),
            )?;
        }
        Ok(Self(primitives, own))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.1.python_objects().try_for_each(|object| visit.call(object))
    }
}

impl PyPrimitives {
    /// The terminals of a benchmark, with other functions.
    pub fn chosen(usual: &Primitives, functions: Vec<Listed>) -> PyResult<Self> {
        let (functions, own) = kinds_of(functions)?;
        Ok(Self(Primitives::new(functions, usual.variables(), usual.constants.clone(), None)?, own))
    }
}

fn kinds_of(functions: Vec<Listed>) -> crate::Result<(Vec<Kind>, OwnFunctions)> {
    let mut own = OwnFunctions::default();
    let kind = |listed| match listed {
        Listed::BuiltIn(name) => name.parse().map(Kind::Function),
        Listed::Own(function) => {
            let kind = function.kind();
            own.0.push(function);
            Ok(kind)
        }
    };
    Ok((functions.into_iter().map(kind).collect::<crate::Result<_>>()?, own))
}
