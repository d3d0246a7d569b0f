//! The random trees behind `gpmark.TreeGenerator`.

use pyo3::prelude::*;
use pyo3::types::PyString;

use super::problem::PyProblem;
use super::tree::PyTree;
use crate::error::{invalid, quoted};
use crate::problem::{Primitives, Type, Types};
use crate::run::{decoded, encoded};
use crate::tree::MAX_NODES;
use crate::variation::{Grower, Limits, Method};
use crate::{Forest, Rng};

/// A full tree that would be larger is made shallower.
const LIMITS: Limits = Limits { max_depth: u32::MAX - 1, max_size: MAX_NODES as u32 / 10 };

/// It holds no Python object, and so needs no owner.
#[pyclass(name = "Grower", module = "gpmark._core")]
pub struct PyGrower {
    grower: Grower,
    forest: Forest,
}

impl PyGrower {
    pub fn new(primitives: &Primitives) -> Self {
        let mut forest = Forest::default();
        Self { grower: Grower::new(primitives, &mut forest), forest }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        (0..self.grower.types.count()).map(|of| &self.grower.types[of].name[..])
    }

    fn type_named(&self, name: &str) -> crate::Result<Type> {
        self.names().position(|own| own == name).ok_or_else(|| {
            let names: Vec<_> = self.names().filter(|own| !own.is_empty()).map(quoted).collect();
            let names = if names.is_empty() { "none".into() } else { names.join(", ") };
            invalid!("the problem has no type {}; it has {names}", quoted(name))
        })
    }
}

#[pymethods]
impl PyGrower {
    #[staticmethod]
    fn of(problem: &PyProblem) -> Self {
        Self::new(problem.problem().primitives())
    }

    #[staticmethod]
    fn _unpickle(bytes: &[u8]) -> PyResult<Self> {
        Ok(Self::new(&decoded(bytes)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>().getattr("_unpickle")?, (encoded(&self.grower.primitives),)))
    }

    /// `of` is the name of a type, if not of a whole tree's.
    fn tree(
        &mut self,
        seed: u64,
        depths: (u32, u32),
        is_full: bool,
        of: Option<&str>,
    ) -> PyResult<PyTree> {
        let of = of.map_or(Ok(Types::ROOT), |name| self.type_named(name))?;
        let (forest, rng) = (&mut self.forest, &mut Rng::new(seed));
        let method = if is_full { Method::Full } else { Method::Grow };
        let (cells, depth) = (forest.cells().len(), Grower::depth(depths, rng));
        let grown = self.grower.grow(forest, of, method, depth, LIMITS, rng);
        let tree = grown.map(|(root, _)| PyTree(forest.tree(root)));
        forest.truncate(cells);
        Ok(tree.ok_or_else(|| invalid!("no tree of {} nodes has that type", LIMITS.max_size))?)
    }

    /// The name of the type of each place in a whole tree.
    fn types<'py>(&self, py: Python<'py>, tree: &PyTree) -> PyResult<Vec<Bound<'py, PyString>>> {
        let names: Vec<_> = self.names().map(|name| PyString::new(py, name)).collect();
        Ok(self.grower.types.of_places(&tree.0)?.into_iter().map(|of| names[of].clone()).collect())
    }
}
