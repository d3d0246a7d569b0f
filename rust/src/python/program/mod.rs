//! `gpmark.Program`: a tree as a Python callable.
//!
//! It is interpreted here. Python takes longer to compile a tree's source than most fitness
//! functions take to run it, and with no source, no name of a user's can become code.

mod compiler;

use std::hash::BuildHasher;

pub use compiler::Compiler;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyTuple};
use pyo3::{PyTraverseError, PyVisit};

use super::tree::PyTree;
use crate::eval::value_at;
use crate::{Function, Name, Tree};

/// The values of a program's variables.
type Frame<'py> = Bound<'py, PyTuple>;
type Object<'py> = Bound<'py, PyAny>;
/// No call here takes keywords. But only for `(*args, **kwargs)` does PyO3 skip its parsing.
type Named<'py> = Bound<'py, PyDict>;

/// A subtree, ready to run. Numbers pass between built-in functions without becoming objects.
enum Code {
    Number(f64),
    /// A constant that is no float, or a callable that is handed to a lazy function.
    Object(Py<PyAny>),
    Variable(usize),
    BuiltIn(Function, Box<[Code]>),
    If(Box<[Code; 3]>),
    /// `gpmark.progn`.
    Sequence(Box<[Code]>),
    Call(Py<PyAny>, Box<[Code]>),
    /// A call whose arguments never change: none, or the branches of a lazy function.
    FixedCall(Py<PyAny>, Py<PyTuple>),
    /// A branch of a lazy function that reads variables.
    Branch(Py<Branch>),
}

impl Code {
    /// Leaves, which are half of all nodes, cost no call.
    #[inline(always)]
    fn number(&self, frame: &Frame<'_>) -> PyResult<f64> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::Variable(place) => as_number(&*frame.get_borrowed_item(*place)?),
            _ => self.inner_number(frame),
        }
    }

    fn inner_number(&self, frame: &Frame<'_>) -> PyResult<f64> {
        let Self::BuiltIn(function, arguments) = self else {
            return as_number(&self.object(frame)?);
        };
        let a = arguments[0].number(frame)?;
        let b = arguments.get(1).map_or(Ok(0.0), |b| b.number(frame))?;
        Ok(match function {
            Function::Add => value_at(Function::Add, [a, b, 0.0]),
            Function::Sub => value_at(Function::Sub, [a, b, 0.0]),
            Function::Mul => value_at(Function::Mul, [a, b, 0.0]),
            _ => any_value(*function, a, b),
        })
    }

    fn object<'py>(&self, frame: &Frame<'py>) -> PyResult<Object<'py>> {
        let py = frame.py();
        match self {
            Self::Number(number) => Ok(PyFloat::new(py, *number).into_any()),
            Self::Object(object) => Ok(object.bind(py).clone()),
            Self::Variable(place) => frame.get_item(*place),
            Self::BuiltIn(function, _) => Ok(match self.inner_number(frame)? {
                truth if function.is_predicate() && !truth.is_nan() => {
                    PyBool::new(py, truth > 0.0).to_owned().into_any()
                }
                number => PyFloat::new(py, number).into_any(),
            }),
            Self::If(parts) => match parts[0].number(frame)? {
                test if test.is_nan() => Ok(PyFloat::new(py, test).into_any()),
                test => parts[if test > 0.0 { 1 } else { 2 }].object(frame),
            },
            Self::Sequence(steps) => {
                let (last, earlier) = steps.split_last().expect("a function has arguments");
                earlier.iter().try_for_each(|step| step.object(frame).map(drop))?;
                last.object(frame)
            }
            Self::FixedCall(function, arguments) => function.bind(py).call1(arguments.bind(py)),
            Self::Call(function, arguments) => call(function.bind(py), arguments, frame),
            Self::Branch(branch) => {
                let thunk = Thunk { branch: branch.clone_ref(py), frame: frame.clone().unbind() };
                Ok(Bound::new(py, thunk)?.into_any())
            }
        }
    }

    fn traverse(&self, visit: &PyVisit<'_>) -> Result<(), PyTraverseError> {
        let all = |parts: &[Self]| parts.iter().try_for_each(|part| part.traverse(visit));
        match self {
            Self::Number(_) | Self::Variable(_) => Ok(()),
            Self::Object(object) => visit.call(object),
            Self::BuiltIn(_, parts) | Self::Sequence(parts) => all(parts),
            Self::If(parts) => all(&parts[..]),
            Self::Call(function, parts) => visit.call(function).and_then(|()| all(parts)),
            Self::FixedCall(function, arguments) => {
                visit.call(function).and_then(|()| visit.call(arguments))
            }
            Self::Branch(branch) => visit.call(branch),
        }
    }
}

/// Kept apart, so that the frames of the recursion stay small.
#[inline(never)]
fn any_value(function: Function, a: f64, b: f64) -> f64 {
    crate::vector::vectorized!(value_at(function, [a, b, 0.0]))
}

#[inline]
fn call<'py>(
    function: &Object<'py>,
    arguments: &[Code],
    frame: &Frame<'py>,
) -> PyResult<Object<'py>> {
    match arguments {
        [a] => function.call1((a.object(frame)?,)),
        [a, b] => function.call1((a.object(frame)?, b.object(frame)?)),
        [a, b, c] => function.call1((a.object(frame)?, b.object(frame)?, c.object(frame)?)),
        _ => {
            let values =
                arguments.iter().map(|one| one.object(frame)).collect::<PyResult<Vec<_>>>()?;
            function.call1(PyTuple::new(frame.py(), values)?)
        }
    }
}

#[inline(always)]
fn as_number(object: &Object<'_>) -> PyResult<f64> {
    #[cold]
    fn explained(error: PyErr, object: &Object<'_>) -> PyErr {
        match object.get_type().name() {
            Ok(name) if error.is_instance_of::<PyTypeError>(object.py()) => {
                PyTypeError::new_err(format!(
                    "a built-in function takes single numbers, not {name}; for arrays use gpmark.evaluate"
                ))
            }
            _ => error,
        }
    }
    object.extract().map_err(|error| explained(error, object))
}

/// An argument of a lazy function. One that reads no variable is handed over as it is.
#[pyclass(module = "gpmark._core", frozen)]
struct Branch(Code);

#[pymethods]
impl Branch {
    #[pyo3(signature = (*none, **named))]
    fn __call__<'py>(&self, none: &Frame<'py>, named: Option<&Named<'_>>) -> PyResult<Object<'py>> {
        require_none(none, named)?;
        self.0.object(none)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.0.traverse(&visit)
    }
}

/// A branch with the values of its variables.
#[pyclass(module = "gpmark._core", frozen)]
struct Thunk {
    branch: Py<Branch>,
    frame: Py<PyTuple>,
}

#[pymethods]
impl Thunk {
    #[pyo3(signature = (*none, **named))]
    fn __call__<'py>(&self, none: &Frame<'py>, named: Option<&Named<'_>>) -> PyResult<Object<'py>> {
        require_none(none, named)?;
        self.branch.get().0.object(self.frame.bind(none.py()))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.branch).and_then(|()| visit.call(&self.frame))
    }
}

#[inline]
fn require_none(arguments: &Frame<'_>, named: Option<&Named<'_>>) -> PyResult<()> {
    match arguments.len() + named.map_or(0, |named| named.len()) {
        0 => Ok(()),
        _ => Err(PyTypeError::new_err("a lazy function's argument is called with no arguments")),
    }
}

/// A tree as a function of single values, from `Tree.compile` or `Problem.compile`.
///
/// Call it with a value for each of `variables`, in order.
#[pyclass(module = "gpmark", frozen)]
pub struct Program {
    code: Code,
    tree: Tree,
    variables: std::sync::Arc<[Name]>,
    compiler: Py<Compiler>,
}

#[pymethods]
impl Program {
    #[pyo3(signature = (*values, **named))]
    fn __call__<'py>(
        &self,
        values: &Frame<'py>,
        named: Option<&Named<'_>>,
    ) -> PyResult<Object<'py>> {
        if named.is_some_and(|named| !named.is_empty()) {
            return Err(PyTypeError::new_err("a program takes its values in order, not by name"));
        }
        if values.len() != self.variables.len() {
            return Err(PyTypeError::new_err(format!(
                "the program takes {} value(s), for {}, and was given {}",
                self.variables.len(),
                self.variables(values.py())?.repr()?,
                values.len()
            )));
        }
        self.code.object(values)
    }

    /// What it was compiled from.
    #[getter]
    fn tree(&self) -> PyTree {
        PyTree(self.tree.clone())
    }

    /// The names of its arguments.
    #[getter]
    fn variables<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.variables.iter().map(|name| name.as_str()))
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.compiler.is(&other.compiler) && self.tree == other.tree
    }

    fn __hash__(&self) -> u64 {
        rustc_hash::FxBuildHasher.hash_one(&self.tree)
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(format!("<Program of {}: {}>", self.variables(py)?.repr()?, self.tree))
    }

    fn __reduce__(&self, py: Python<'_>) -> (Py<PyAny>, (PyTree,)) {
        (self.compiler.get().remake.clone_ref(py), (self.tree(),))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.compiler).and_then(|()| self.code.traverse(&visit))
    }
}
