//! DEAP's individuals and gplearn's programs, as objects or as text.

use std::collections::HashMap;
use std::num::NonZeroU16;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyMapping, PyString};

use crate::error::invalid;
use crate::notation::Library;
use crate::{Function, Kind, Node, Tree};

type Functions = HashMap<String, Option<Function>>;

pub fn from_deap(
    program: &Bound<'_, PyAny>,
    functions: Option<&Bound<'_, PyAny>>,
) -> PyResult<Tree> {
    let is_object = is_object(program, "searchSubtree")?;
    let mut mapped = if is_object { boolean_gates(program)? } else { Functions::new() };
    mapped.extend(functions_from(functions)?);
    let tree = Library::Deap.parse(program.str()?.to_str()?)?;
    Ok(Library::Deap.translate(&tree, &mapped)?)
}

pub fn from_gplearn(
    program: &Bound<'_, PyAny>,
    functions: Option<&Bound<'_, PyAny>>,
) -> PyResult<Tree> {
    let tree = match is_object(program, "program")? {
        true => gplearn_tree(program)?,
        false => Library::Gplearn.parse(program.extract()?)?,
    };
    Ok(Library::Gplearn.translate(&tree, &functions_from(functions)?)?)
}

/// Tells a program, which has `attribute`, from text, and refuses anything else.
fn is_object(program: &Bound<'_, PyAny>, attribute: &str) -> PyResult<bool> {
    let is_text = program.is_instance_of::<PyString>();
    if !is_text && !program.hasattr(attribute)? {
        let kind = program.get_type().name()?;
        return Err(PyTypeError::new_err(format!("expected a program or its text, not {kind}")));
    }
    Ok(!is_text)
}

pub fn functions_from(functions: Option<&Bound<'_, PyAny>>) -> PyResult<Functions> {
    let Some(functions) = functions else { return Ok(Functions::new()) };
    let mapping = functions.cast::<PyMapping>().map_err(|_| {
        let message = format!("functions must map names to built-in functions, not {functions:?}");
        PyTypeError::new_err(message)
    })?;
    let entry = |item: Bound<'_, PyAny>| {
        let (name, ours): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
        let function = Function::named(&ours.to_string());
        if function.is_none() && !ours.is_none() {
            let known = Function::names();
            return Err(invalid!("cannot map {name} to {ours:?}; the functions are {known}").into());
        }
        Ok((name.to_string(), function))
    };
    mapping.items()?.iter().map(entry).collect()
}

/// The gates that a typed primitive set declares to take `bool`, on which Python's are ours.
fn boolean_gates(individual: &Bound<'_, PyAny>) -> PyResult<Functions> {
    let boolean = individual.py().get_type::<PyBool>();
    let mut gates = Functions::new();
    for node in individual.try_iter()? {
        let node = node?;
        let name = node.getattr("name")?.to_string();
        if let Some(gate) = Library::gate(&name)
            && let Some(types) = node.getattr_opt("args")?
            && types.extract::<Vec<Bound<'_, PyAny>>>()?.iter().all(|kind| kind.is(&boolean))
        {
            gates.insert(name, Some(gate));
        }
    }
    Ok(gates)
}

/// The program's own nodes, since its text rounds constants and does not quote names.
fn gplearn_tree(program: &Bound<'_, PyAny>) -> PyResult<Tree> {
    let features = program.getattr("feature_names")?;
    let node = |node: PyResult<Bound<'_, PyAny>>| -> PyResult<Node> {
        let node = node?;
        Ok(if node.is_instance_of::<PyInt>() {
            let name = match features.is_none() {
                true => format!("X{node}"),
                false => features.get_item(node)?.to_string(),
            };
            Kind::Variable { name: name.as_str().into(), lag: 0 }.into()
        } else if let Some(arity) = node.getattr_opt("arity")? {
            let name = node.getattr("name")?.to_string();
            let arity: NonZeroU16 = arity.extract()?;
            Kind::Opaque { name: name.as_str().into(), arity: arity.get() }.into()
        } else {
            Node::constant(node.extract()?)
        })
    };
    Ok(Tree::new(program.getattr("program")?.try_iter()?.map(node).collect::<PyResult<_>>()?)?)
}
