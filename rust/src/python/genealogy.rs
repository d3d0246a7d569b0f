//! A genealogy's rows as columns.

use numpy::{Element, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rustc_hash::FxHashMap;

use super::names::name_of;
use crate::algorithm::{self, Birth, Births, Settings, Source};
use crate::variation::{Crossover, Initialization, Mutation};
use crate::{Hooks, OwnOperator, Result};

/// What a run's operators are called.
pub struct Names {
    random: String,
    crossover: String,
    mutations: FxHashMap<Mutation, String>,
}

impl Names {
    pub fn of(settings: &Settings, hooks: &dyn Hooks) -> Result<Self> {
        let named = |&mutation: &Mutation| match mutation {
            Mutation::Hook(index) => Ok((mutation, hooks.name(OwnOperator::Mutation(index))?)),
            _ => Ok((mutation, name_of(mutation) + " mutation")),
        };
        Ok(Self {
            random: match settings.initialization {
                Initialization::Hook => hooks.name(OwnOperator::Initialization)?,
                _ => name_of(Source::Random),
            },
            crossover: match settings.crossover {
                Crossover::Hook => hooks.name(OwnOperator::Crossover)?,
                built_in => name_of(built_in) + " crossover",
            },
            mutations: settings.mutations.iter().map(named).collect::<Result<_>>()?,
        })
    }

    fn label(&self, source: Source, mutation: Option<Mutation>) -> String {
        let first = match source {
            Source::Random => Some(self.random.clone()),
            Source::Crossover => Some(self.crossover.clone()),
            Source::Copy => None,
            _ => Some(name_of(source)),
        };
        let second = mutation.map(|one| self.mutations.get(&one).cloned().unwrap_or(name_of(one)));
        first.into_iter().chain(second).collect::<Vec<_>>().join(" + ")
    }
}

fn column<'py, T: Element>(
    py: Python<'py>,
    births: &Births,
    value: impl FnMut(&Birth) -> T,
) -> Bound<'py, PyArray1<T>> {
    PyArray1::from_iter(py, births.rows.iter().map(value))
}

/// Those of operators and markers are pairs of codes and their texts.
pub fn columns<'py>(
    py: Python<'py>,
    births: &Births,
    names: &Names,
) -> PyResult<Bound<'py, PyDict>> {
    let (mut codes, mut labels) = (FxHashMap::default(), Vec::new());
    let operators = column(py, births, |Birth { origin, .. }| {
        *codes.entry((origin.source, origin.mutation)).or_insert_with(|| {
            let label = names.label(origin.source, origin.mutation);
            let code = labels.iter().position(|known| *known == label).unwrap_or(labels.len());
            labels.extend((code == labels.len()).then_some(label));
            code as i32
        })
    });
    let columns = PyDict::new(py);
    columns.set_item("id", column(py, births, |row| row.id))?;
    columns.set_item("generation", column(py, births, |row| row.generation))?;
    columns.set_item("parent", column(py, births, |row| row.origin.parent))?;
    columns.set_item("mate", column(py, births, |row| row.origin.mate))?;
    columns.set_item("operator", (operators, labels))?;
    columns.set_item("fitness", column(py, births, |row| row.fitness))?;
    columns.set_item("size", column(py, births, |row| row.size))?;
    columns.set_item("parent_fitness", column(py, births, |row| row.origin.parent_fitness))?;
    columns.set_item("marker", (column(py, births, |row| row.marker as i32), &births.markers))?;
    let texts = births.rows.iter().map(|row| row.tree.as_ref().map(|tree| tree.to_string()));
    if let Some(texts) = texts.collect::<Option<Vec<_>>>() {
        columns.set_item("tree", texts)?;
    }
    Ok(columns)
}

/// The rows of `wanted` and of their ancestors, in order, and the ancestors that are in no row.
#[pyfunction]
pub fn ancestors<'py>(
    ids: PyReadonlyArray1<'py, u32>,
    parents: PyReadonlyArray1<'py, u32>,
    mates: PyReadonlyArray1<'py, u32>,
    wanted: Vec<u32>,
) -> PyResult<(Bound<'py, PyArray1<usize>>, Vec<u32>)> {
    let mut wanted = wanted.into_iter().collect();
    let columns = [ids.as_slice()?, parents.as_slice()?, mates.as_slice()?];
    let rows = algorithm::ancestors(columns, &mut wanted);
    Ok((PyArray1::from_iter(ids.py(), rows.into_iter().rev()), wanted.into_iter().collect()))
}
