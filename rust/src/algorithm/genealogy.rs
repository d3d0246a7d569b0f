//! The record of every tree that a run makes, with its parents and its operator.
//!
//! The breeder notes each new tree's origin, and until the tree is scored its `id` is the number of
//! that note. Scoring turns the note into a [`Birth`], so there is one for each evaluation.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Best;
use crate::diversity::Marker;
use crate::error::require;
use crate::variation::Mutation;
use crate::{Forest, Individual, Result, Tree};

const NO_ID: u32 = Individual::NO_ID;

/// What a tree was before any mutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Random,
    /// By the user.
    Given,
    Migration,
    Crossover,
    Join,
    Copy,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Origin {
    pub source: Source,
    pub mutation: Option<Mutation>,
    pub parent: u32,
    pub mate: u32,
    /// That of the fitter parent, or NaN.
    pub parent_fitness: f64,
}

impl Origin {
    pub fn parentless(source: Source) -> Self {
        Self { source, mutation: None, parent: NO_ID, mate: NO_ID, parent_fitness: f64::NAN }
    }

    pub fn of(source: Source, parent: &Individual) -> Self {
        Self { parent: parent.id, parent_fitness: parent.fitness, ..Self::parentless(source) }
    }

    pub fn of_pair(source: Source, parent: &Individual, mate: &Individual) -> Self {
        let parent_fitness = parent.fitness.max(mate.fitness);
        Self { mate: mate.id, parent_fitness, ..Self::of(source, parent) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Birth {
    pub id: u32,
    pub generation: u32,
    pub origin: Origin,
    pub fitness: f64,
    pub size: u32,
    /// An index into [`Births::markers`].
    pub marker: u32,
    pub tree: Option<Box<Tree>>,
}

/// In order of generation, and every parent before its children.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Births {
    pub rows: Vec<Birth>,
    pub markers: Vec<String>,
}

impl Births {
    /// Those of several islands as one, with each marker listed once.
    pub fn merged(parts: Vec<Self>) -> Self {
        let (mut all, mut codes, is_several) =
            (Self::default(), FxHashMap::default(), parts.len() > 1);
        for Self { mut rows, markers } in parts {
            let code = |text| {
                *codes.entry(text).or_insert_with_key(|text: &String| {
                    all.markers.push(text.clone());
                    all.markers.len() as u32 - 1
                })
            };
            let own: Vec<u32> = markers.into_iter().map(code).collect();
            rows.iter_mut().for_each(|row| row.marker = own[row.marker as usize]);
            if all.rows.is_empty() { all.rows = rows } else { all.rows.append(&mut rows) }
        }
        if is_several {
            all.rows.sort_by_key(|row| row.generation);
        }
        all
    }
}

/// By default it is off, and every id is [`Individual::NO_ID`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Genealogy {
    /// The step between ids, so that islands share none. It is 0 if nothing is recorded.
    islands: u32,
    next_id: u32,
    keeps_trees: bool,
    /// The run's best tree, as far as it is among the births.
    best: Option<(u32, Tree)>,
    /// Those that the host has not taken yet.
    births: Births,
    #[serde(skip)]
    notes: Vec<Origin>,
    #[serde(skip)]
    generation: u32,
    /// For a marker and its hash on some tree, the index of that text.
    #[serde(skip)]
    codes: (Option<Marker>, FxHashMap<u64, u32>),
}

/// What [`Genealogy::roll_back`] returns to.
pub struct Bookmark(usize, u32, Option<(u32, Tree)>);

impl Genealogy {
    pub fn new(island: u32, islands: u32, keeps_trees: bool) -> Self {
        Self { islands, next_id: island, keeps_trees, ..Self::default() }
    }

    #[inline(always)]
    pub fn is_on(&self) -> bool {
        self.islands > 0
    }

    pub fn is_off(&self) -> bool {
        !self.is_on()
    }

    /// Whether a stored one can be used.
    pub fn is_valid(&self) -> bool {
        self.births.rows.iter().all(|row| (row.marker as usize) < self.births.markers.len())
    }

    /// `child`, which is unscored, with a note of its origin.
    #[inline(always)]
    pub fn noted(&mut self, child: Individual, origin: impl FnOnce() -> Origin) -> Individual {
        if self.is_off() {
            return child;
        }
        self.notes.push(origin());
        Individual { id: self.notes.len() as u32 - 1, ..child }
    }

    /// As [`noted`](Self::noted) for the mutant of `former`, which may itself be unscored.
    #[inline(always)]
    pub fn mutant(&mut self, child: Individual, former: &Individual, by: Mutation) -> Individual {
        if self.is_off() {
            return child;
        }
        let origin = match former.fitness.is_nan() {
            true => self.note(former),
            false => Origin::of(Source::Copy, former),
        };
        self.noted(child, || Origin { mutation: Some(by), ..origin })
    }

    fn note(&self, unscored: &Individual) -> Origin {
        self.notes.get(unscored.id as usize).copied().unwrap_or(Origin::parentless(Source::Given))
    }

    /// Starts the births of this generation, or goes on with them.
    pub fn begin(&mut self, generation: u64) -> Bookmark {
        self.notes.clear();
        self.generation = generation.try_into().unwrap_or(u32::MAX);
        Bookmark(self.births.rows.len(), self.next_id, self.best.clone())
    }

    pub fn roll_back(&mut self, Bookmark(rows, next_id, best): Bookmark) {
        self.births.rows.truncate(rows);
        (self.next_id, self.best) = (next_id, best);
    }

    /// Records the members at `places`, which have just been scored, and gives them their ids.
    pub fn record(
        &mut self,
        members: &mut [Individual],
        places: &[usize],
        forest: &Forest,
        marker: Marker,
    ) -> Result<()> {
        let last = u64::from(self.next_id) + u64::from(self.islands) * places.len() as u64;
        require!(last < NO_ID.into(), "a genealogy can number at most {NO_ID} trees");
        if self.codes.0 != Some(marker) {
            self.codes = (Some(marker), FxHashMap::default());
        }
        let hashes = marker.of_roots(forest, places.iter().map(|&place| members[place].root));
        for (&place, hash) in places.iter().zip(hashes) {
            let (member, texts) = (&mut members[place], &mut self.births.markers);
            let marker = *self.codes.1.entry(hash).or_insert_with(|| {
                texts.push(marker.text(&forest.tree(member.root)));
                texts.len() as u32 - 1
            });
            self.births.rows.push(Birth {
                id: self.next_id,
                generation: self.generation,
                origin: self.note(member),
                fitness: member.fitness,
                size: forest[member.root].size,
                marker,
                tree: self.keeps_trees.then(|| forest.tree(member.root).into()),
            });
            member.id = self.next_id;
            self.next_id += self.islands;
        }
        Ok(())
    }

    /// Looks for a new best tree among `members`.
    pub fn follow(&mut self, best: &Best, members: &[Individual], forest: &Forest) {
        if self.is_off() || self.best.as_ref().is_some_and(|(_, tree)| *tree == best.tree) {
            return;
        }
        let is_best = |member: &&Individual| {
            member.fitness == best.fitness && forest.is_tree(member.root, &best.tree)
        };
        if let Some(member) = members.iter().find(is_best) {
            self.best = Some((member.id, best.tree.clone()));
        }
    }

    pub fn best(&self) -> Option<&(u32, Tree)> {
        self.best.as_ref()
    }

    /// How many births the host has not taken.
    pub fn waiting(&self) -> usize {
        self.births.rows.len()
    }

    /// Hands over the births of the generations before `end`.
    pub fn take(&mut self, end: usize) -> Births {
        let Births { rows, markers } = &mut self.births;
        let later = rows.split_off(rows.partition_point(|row| (row.generation as usize) < end));
        let markers = if later.is_empty() {
            self.codes.1.clear();
            std::mem::take(markers)
        } else {
            markers.clone()
        };
        Births { rows: std::mem::replace(rows, later), markers }
    }
}

/// Which of these rows are in `wanted` or are ancestors of those, from the last row up. Their
/// parents that are in no row are left in `wanted`.
pub fn ancestors([ids, parents, mates]: [&[u32]; 3], wanted: &mut FxHashSet<u32>) -> Vec<usize> {
    let mut found = Vec::new();
    for (row, ((id, &parent), &mate)) in ids.iter().zip(parents).zip(mates).enumerate().rev() {
        if wanted.remove(id) {
            wanted.extend([parent, mate].into_iter().filter(|&id| id != NO_ID));
            found.push(row);
        }
    }
    found
}
