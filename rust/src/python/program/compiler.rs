//! Turns trees into programs.

use std::sync::Arc;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyCFunction, PyInt, PyTuple};
use pyo3::{PyTraverseError, PyVisit};
use rustc_hash::FxHashMap;

use super::{Branch, Code, Program};
use crate::error::{invalid, require};
use crate::problem::{Constants, TRUTH, Type, Types};
use crate::python::problem::PyProblem;
use crate::python::public;
use crate::python::tree::PyTree;
use crate::tree::Unknown;
use crate::{Function, Kind, Name, Node, Tree};

/// A program recurses over its tree.
const MOST_DEPTH: usize = 300;

/// A `gpmark._functions.OwnFunction`.
#[derive(FromPyObject)]
pub struct Meaning {
    name: String,
    arity: u16,
    #[pyo3(attribute("on_values"))]
    compute: Option<Py<PyAny>>,
    lazy: bool,
}

#[pyclass(module = "gpmark._core", frozen)]
pub struct Compiler {
    /// An action is a leaf, and so has the kind of a variable.
    meanings: FxHashMap<Kind, Meaning>,
    kinds: Vec<Kind>,
    /// Without them, each tree's own in order of first use.
    variables: Option<Arc<[Name]>>,
    places: FxHashMap<Name, usize>,
    types: Option<Types>,
    /// A function of a tree that does the same, and can be pickled.
    pub(super) remake: Py<PyAny>,
    progn: Py<PyAny>,
}

#[derive(FromPyObject)]
enum Variables<'py> {
    Of(PyRef<'py, PyProblem>),
    Named(Vec<String>),
}

#[pymethods]
impl Compiler {
    /// `variables` are names, or the problem whose terminals they are.
    #[new]
    fn new(
        py: Python<'_>,
        functions: Vec<Meaning>,
        variables: Option<Variables<'_>>,
        remake: Py<PyAny>,
    ) -> PyResult<Self> {
        let kind = |meaning: &Meaning| match (Name::from(&meaning.name), meaning.arity) {
            (name, 0) => Kind::Variable { name, lag: 0 },
            (name, arity) => Kind::Opaque { name, arity },
        };
        let kinds: Vec<Kind> = functions.iter().map(kind).collect();
        let (variables, types): (Option<Arc<[Name]>>, _) = match variables {
            None => (None, None),
            Some(Variables::Named(names)) => (Some(names.iter().map(Name::from).collect()), None),
            Some(Variables::Of(problem)) => {
                let problem = problem.problem();
                let terminals = problem.primitives().terminals.iter();
                let leaves =
                    terminals.filter(|&kind| *kind != Kind::Constant && !kinds.contains(kind));
                (
                    Some(leaves.map(|kind| kind.name_and_lag().0).collect()),
                    Some(problem.primitives().types()),
                )
            }
        };
        let (meanings, mut places) =
            (FxHashMap::from_iter(kinds.iter().copied().zip(functions)), FxHashMap::default());
        for (place, &name) in variables.as_deref().unwrap_or(&[]).iter().enumerate() {
            let is_taken = places.insert(name, place).is_some()
                || meanings.contains_key(&Kind::Variable { name, lag: 0 });
            if is_taken {
                return Err(invalid!(
                    "the name {name:?} is used twice among the variables and functions"
                )
                .into());
            }
        }
        Ok(Self {
            meanings,
            kinds,
            variables,
            places,
            types,
            remake,
            progn: public(py, "progn")?.unbind(),
        })
    }

    /// From a tree or its text.
    fn __call__(this: &Bound<'_, Self>, tree: &Bound<'_, PyAny>) -> PyResult<Program> {
        let compiler = this.get();
        let tree = match (tree.cast::<PyTree>(), tree.extract::<std::borrow::Cow<str>>()) {
            (Ok(tree), _) => tree.get().0.clone(),
            (_, Ok(text)) => Tree::parse(&text, Unknown::Keep)?,
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "expected a Tree or its text, not {}",
                    tree.get_type().name()?
                )));
            }
        };
        let is_defined = tree.is_program() && !compiler.kinds.contains(&tree.nodes()[0].kind);
        let tree = if is_defined { tree.inlined()? } else { tree }.preferring(&compiler.kinds);
        let own_places: FxHashMap<Name, usize>;
        let (variables, places) = match &compiler.variables {
            Some(variables) => (variables.clone(), &compiler.places),
            None => {
                let mut names = tree.names();
                names.retain(|&name| {
                    !compiler.meanings.contains_key(&Kind::Variable { name, lag: 0 })
                });
                own_places = names.iter().copied().zip(0..).collect();
                (names.into(), &own_places)
            }
        };
        let types = compiler.types.as_ref().map(|types| types.of_places(&tree)).transpose()?;
        let mut reader =
            Reader { py: this.py(), compiler, places, nodes: tree.nodes(), types, at: 0, reads: 0 };
        Ok(Program { code: reader.code(0)?, tree, variables, compiler: this.clone().unbind() })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.meanings.values().try_for_each(|meaning| visit.call(&meaning.compute))?;
        visit.call(&self.remake).and_then(|()| visit.call(&self.progn))
    }
}

/// One pass over a tree's nodes.
struct Reader<'a, 'py> {
    py: Python<'py>,
    compiler: &'a Compiler,
    places: &'a FxHashMap<Name, usize>,
    nodes: &'a [Node],
    types: Option<Vec<Type>>,
    at: usize,
    /// The variables so far.
    reads: usize,
}

impl Reader<'_, '_> {
    fn code(&mut self, depth: usize) -> PyResult<Code> {
        let (py, node) = (self.py, self.nodes[self.at]);
        if depth > MOST_DEPTH {
            return Err(invalid!("a tree may be at most {MOST_DEPTH} deep to be compiled").into());
        }
        self.at += 1;
        let arity = node.kind.arity();
        let arguments = |reader: &mut Self| {
            (0..arity).map(|_| reader.code(depth + 1)).collect::<PyResult<Box<[Code]>>>()
        };
        let code = match (node.kind, self.compiler.meanings.get(&node.kind)) {
            (Kind::Constant, _) => return Ok(self.constant(node.number)),
            (Kind::Function(Function::If), _) => {
                Code::If(arguments(self)?.try_into().ok().expect("it has three"))
            }
            (Kind::Function(function), _) => Code::BuiltIn(function, arguments(self)?),
            (_, Some(Meaning { compute: Some(compute), lazy, .. })) => match lazy {
                _ if arity == 0 => {
                    Code::FixedCall(compute.clone_ref(py), PyTuple::empty(py).unbind())
                }
                true => self.lazy_call(compute.clone_ref(py), arity, depth)?,
                false if compute.is(&self.compiler.progn) => Code::Sequence(arguments(self)?),
                false => Code::Call(compute.clone_ref(py), arguments(self)?),
            },
            (kind, None) if kind.is_outputs() => {
                let tuple =
                    PyCFunction::new_closure(py, None, None, |all, _| all.clone().unbind())?;
                Code::Call(tuple.into_any().unbind(), arguments(self)?)
            }
            _ => Code::Variable(self.variable(node.kind)?),
        };
        Ok(if node.number == 1.0 {
            code
        } else {
            Code::BuiltIn(Function::Mul, [Code::Number(node.number), code].into())
        })
    }

    fn variable(&mut self, kind: Kind) -> crate::Result<usize> {
        require!(
            kind.arity() == 0,
            "the function {kind} of {} argument(s) has no meaning; give a callable for it among the functions",
            kind.arity()
        );
        let (name, lag) = kind.name_and_lag();
        require!(lag == 0, "{kind} needs earlier rows, so use gpmark.evaluate");
        self.reads += 1;
        self.places.get(&name).copied().ok_or_else(|| invalid!("{kind} is not among the variables"))
    }

    /// A truth value or an integer, if that is what the problem draws at its place.
    fn constant(&self, number: f64) -> Code {
        let (Some(types), Some(places)) = (&self.compiler.types, &self.types) else {
            return Code::Number(number);
        };
        let choices = &types[places[self.at - 1]];
        let mut sources = choices.terminals.iter().filter_map(|terminal| terminal.constants);
        if choices.name == TRUTH {
            Code::Object(PyBool::new(self.py, number > 0.0).to_owned().into_any().unbind())
        } else if sources.any(|one| matches!(one, Constants::Integers(..)) && one.allows(number))
            && number == (number as i64) as f64
        {
            Code::Object(PyInt::new(self.py, number as i64).into_any().unbind())
        } else {
            Code::Number(number)
        }
    }

    fn lazy_call(&mut self, function: Py<PyAny>, arity: usize, depth: usize) -> PyResult<Code> {
        let (py, mut branches) = (self.py, Vec::with_capacity(arity));
        for _ in 0..arity {
            let reads = self.reads;
            branches.push(match self.code(depth + 1)? {
                Code::FixedCall(action, none) if none.bind(py).is_empty() => Code::Object(action),
                code if self.reads == reads => Code::Object(Py::new(py, Branch(code))?.into_any()),
                code => Code::Branch(Py::new(py, Branch(code))?),
            });
        }
        let fixed = branches
            .iter()
            .map(|one| if let Code::Object(object) = one { Some(object) } else { None });
        Ok(match fixed.collect::<Option<Vec<_>>>() {
            Some(fixed) => Code::FixedCall(function, PyTuple::new(py, fixed)?.unbind()),
            None => Code::Call(function, branches.into()),
        })
    }
}
