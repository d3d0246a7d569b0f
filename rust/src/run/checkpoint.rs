//! A run's state as bytes.
//!
//! The format is MessagePack with named fields, and trees as text. Users keep these files, so a
//! field that is added to anything stored here needs a default, and none may be renamed.

use serde::{Deserialize, Serialize};

use super::{History, Run, room};
use crate::algorithm::{Archive, Best, Genealogy, Progress, Scheme};
use crate::error::{invalid, require};
use crate::population::roots;
use crate::{Individual, Result, Tree};

pub fn encoded(value: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(value).expect("every field can be stored")
}

pub fn decoded<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|error| invalid!("its state cannot be read: {error}"))
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Checkpoint {
    progress: Progress,
    pub scheme: Scheme,
    best: Option<Best>,
    trees: Vec<Tree>,
    members: Vec<Individual>,
    history: History,
    #[serde(default, skip_serializing_if = "Archive::is_empty")]
    archive: Archive,
    #[serde(default, skip_serializing_if = "Genealogy::is_off")]
    genealogy: Genealogy,
}

impl Checkpoint {
    pub fn trees(&self) -> impl Iterator<Item = &Tree> {
        self.trees.iter().chain(self.archive.elites().map(|elite| &elite.tree))
    }

    /// Whether a run can go on from here. A file's checksum catches damage, but not a faulty
    /// writer.
    fn is_valid(&self) -> bool {
        let History { evaluations, best_fitness, mean_fitness, mean_size } = &self.history;
        let Progress { generation, evaluations: count, rng, .. } = &self.progress;
        let rows = generation.saturating_add((!self.members.is_empty()).into());
        let lengths = [evaluations.len(), best_fitness.len(), mean_fitness.len(), mean_size.len()];
        let mut rng = rng.clone();
        self.trees.len() == self.members.len()
            && lengths.iter().all(|&len| len as u64 == rows)
            && (rows == 0 || (self.best.is_some() && !self.members.is_empty()))
            && *count == evaluations.last().copied().unwrap_or(0)
            && self.genealogy.is_valid()
            && self.archive.is_valid()
            && i64::try_from(*count).is_ok()
            && self.members.iter().all(|member| !member.fitness.is_nan())
            && !matches!(&self.scheme, Scheme::Layered(layered) if layered.filled_at > *generation)
            // A generator whose state is all zeros never leaves it.
            && (0..4).any(|_| rng.bits() != 0)
    }
}

impl Run {
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(encoded(&self.checkpoint()?))
    }

    pub(super) fn checkpoint(&self) -> Result<Checkpoint> {
        let (forest, roots) = (&self.state.forest, roots(&self.population).collect::<Vec<_>>());
        // The trees, and their text in the hands of the host.
        room::to_flatten(forest, &roots, 3)?;
        Ok(Checkpoint {
            progress: self.state.progress.clone(),
            scheme: self.scheme.clone(),
            best: self.state.scorer.best.clone(),
            trees: forest.trees(&roots),
            members: self.population.clone(),
            history: self.history.clone(),
            archive: self.state.scorer.archive.committed(),
            genealogy: self.state.genealogy.clone(),
        })
    }

    /// Puts a new run where one with the same problem, algorithm and seed was saved.
    pub fn restore(&mut self, bytes: &[u8]) -> Result<()> {
        self.adopt(decoded(bytes)?)
    }

    pub(super) fn adopt(&mut self, mut saved: Checkpoint) -> Result<()> {
        require!(saved.is_valid(), "its parts do not agree");
        room::to_plant(&saved.trees)?;
        // One of the user's functions may have become built in since the run was saved.
        for tree in saved.trees.iter_mut().chain(saved.best.as_mut().map(|best| &mut best.tree)) {
            *tree = tree.preferring(&self.state.scorer.problem.primitives().functions);
        }
        for (member, tree) in saved.members.iter_mut().zip(&saved.trees) {
            member.root = self.state.plant(tree)?;
        }
        (self.state.progress, self.state.scorer.best) = (saved.progress, saved.best);
        (self.scheme, self.population, self.history) = (saved.scheme, saved.members, saved.history);
        (self.state.scorer.archive, self.state.genealogy) = (saved.archive, saved.genealogy);
        if self.state.progress.founders == 0 && !self.population.is_empty() {
            self.upgrade();
        }
        self.state.collect_garbage(&mut self.population);
        Ok(())
    }

    /// Version 0.1.0 numbered only the initial founders, and kept the first of equally fit trees.
    fn upgrade(&mut self) {
        let state = &mut self.state;
        state.progress.founders = self.scheme.survival().initial(&state.settings).0 as u32;
        for member in &mut self.population {
            if member.founder == Individual::NO_FOUNDER {
                member.founder = state.progress.new_founder();
            }
            if let Some(best) = &mut state.scorer.best
                && best.loses_to(member, &state.forest)
            {
                *best = Best::new(state.forest.tree(member.root), member.fitness, best.solved_at);
            }
        }
    }
}
