//! Tells Python how a fit is going.

use pyo3::prelude::*;

use crate::algorithm::Archive;
use crate::python::in_python;
use crate::python::own_code::is_ctrl_c;
use crate::python::population::PyPopulation;
use crate::python::run::history_columns;
use crate::python::tree::PyTree;
use crate::regression::{Dataset, Leader, Observer};
use crate::run::{History, Islands};
use crate::{Error, Result};

/// Calls a `gpmark.estimators._search.Search` and its checkpoint. Only a bar needs a leader.
pub struct Watcher {
    pub search: Py<PyAny>,
    pub has_monitors: bool,
    pub leader: Option<Leader>,
    pub checkpoint: Option<Py<PyAny>>,
}

impl Observer for Watcher {
    fn follows_generations(&self) -> bool {
        self.has_monitors
    }

    fn generation(&mut self, islands: &Islands) -> Result<()> {
        let (population, limits) = (islands.population()?, islands.runs()[0].state.settings.limits);
        in_python(|py| {
            let population = PyPopulation::wrap(py, population, None)?;
            self.search.call_method1(py, "generation", (population, limits.max_depth)).map(drop)
        })
    }

    fn stage(&mut self, history: &History) -> Result<()> {
        if !self.has_monitors {
            return Ok(());
        }
        in_python(|py| {
            self.search.call_method1(py, "stage", (history_columns(py, history)?,)).map(drop)
        })
    }

    fn progress(&mut self, data: &Dataset, archive: &Archive, evaluations: u64) -> Result<()> {
        let Some(leader) = &mut self.leader else { return Ok(()) };
        if let Some((tree, loss)) = leader.follow(data, archive)? {
            in_python(|py| self.search.call_method1(py, "lead", (PyTree(tree), loss)).map(drop))?;
        }
        in_python(|py| self.search.call_method1(py, "progress", (evaluations,)).map(drop))
    }

    fn save(&mut self, journal: &[u8]) -> Result<()> {
        let Some(checkpoint) = &self.checkpoint else { return Ok(()) };
        in_python(|py| checkpoint.call_method1(py, "save", (journal,)).map(drop))
    }

    fn is_interruption(&self, error: &Error) -> bool {
        is_ctrl_c(error)
    }
}
