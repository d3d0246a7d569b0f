//! Sequences of trees, in which a tree's text stands for the tree.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyString;

use super::PyTree;
use super::foreign::functions_from;
use crate::error::invalid;
use crate::notation::{Library, Syntax};
use crate::tree::Unknown;
use crate::{Result, Tree};

/// An iterable of trees or their texts.
pub fn trees_from(objects: &Bound<'_, PyAny>) -> PyResult<Vec<Tree>> {
    checked_trees_from(objects, Unknown::Refuse, |_| Ok(()))
}

/// As [`trees_from`], with a say in which trees will do.
pub fn checked_trees_from(
    objects: &Bound<'_, PyAny>,
    unknown: Unknown,
    check: impl Fn(&Tree) -> Result<()>,
) -> PyResult<Vec<Tree>> {
    if objects.is_instance_of::<PyTree>() || objects.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(
            "expected a sequence of trees; put a single tree in a list",
        ));
    }
    let mut trees = Vec::new();
    for (index, object) in objects.try_iter()?.enumerate() {
        let object = object?;
        let tree = if let Ok(tree) = object.cast::<PyTree>() {
            Ok(tree.get().0.clone())
        } else if let Ok(text) = object.cast::<PyString>() {
            Tree::parse(text.to_str()?, unknown)
        } else {
            return Err(PyTypeError::new_err(format!(
                "expected a Tree or its text, not {}",
                object.get_type().name()?
            )));
        };
        let tree = tree.and_then(|tree| check(&tree).map(|()| tree));
        trees.push(tree.map_err(|error| invalid!("tree {index}: {error}"))?);
        objects.py().check_signals()?;
    }
    Ok(trees)
}

/// A list of `Tree`s from an iterable of trees or their texts.
#[pyfunction]
pub fn as_trees(trees: &Bound<'_, PyAny>) -> PyResult<Vec<PyTree>> {
    Ok(trees_from(trees)?.into_iter().map(PyTree).collect())
}

/// The trees of a file's content. `notation` is one of `NOTATIONS`, and errors begin with `path`.
#[pyfunction]
pub fn read_trees(
    path: &Bound<'_, PyAny>,
    content: &[u8],
    notation: &str,
    opaque: bool,
    functions: Option<&Bound<'_, PyAny>>,
) -> PyResult<Vec<PyTree>> {
    let syntax = match notation {
        "infix" => Syntax::Infix,
        "deap" => Syntax::Foreign(Library::Deap, functions_from(functions)?),
        "gplearn" => Syntax::Foreign(Library::Gplearn, functions_from(functions)?),
        _ => Syntax::Prefix(if opaque { Unknown::Keep } else { Unknown::Refuse }),
    };
    let trees = syntax.read_lines(content).map_err(|error| invalid!("{path}, {error}"))?;
    Ok(trees.into_iter().map(PyTree).collect())
}
