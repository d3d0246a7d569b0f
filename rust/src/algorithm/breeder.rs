//! New trees: random ones, and children by crossover and mutation.

use std::sync::Arc;

use super::{Archive, Genealogy, Origin, Progress, Settings, Source};
use crate::problem::Problem;
use crate::selection::Picker;
use crate::variation::{
    Crossover, Grower, Initialization, Method, Mutation, crossover_points, join, operators,
};
use crate::{Forest, Hooks, Id, Individual, Result, Rng, Tree, Workers};

/// How many children are made at a time: the paths to their points stay in the cache, and a huge
/// generation can be stopped in between.
const BATCH: usize = 512;
/// The random trees that are drawn between checks of the deadline.
const TREES_PER_CHECK: usize = 1024;

/// The parts of a run that variation uses. Every new tree that it makes is unscored.
pub struct Breeder<'a> {
    pub problem: &'a dyn Problem,
    pub archive: &'a Archive,
    pub settings: &'a Settings,
    pub hooks: Option<&'a dyn Hooks>,
    pub grower: &'a Grower,
    pub workers: &'a Workers,
    pub forest: &'a mut Forest,
    pub progress: &'a mut Progress,
    pub genealogy: &'a mut Genealogy,
}

/// Whether each mating towards `count` children is a crossover or a copy, and the parents needed.
pub(super) fn crossings(count: usize, probability: f64, rng: &mut Rng) -> (Vec<bool>, usize) {
    let (mut crossings, mut parents) = (Vec::with_capacity(count), 0);
    while parents < count {
        let crosses = rng.chance(probability);
        crossings.push(crosses);
        parents += 1 + usize::from(crosses);
    }
    (crossings, parents)
}

impl Breeder<'_> {
    /// Random trees, half grown and then half full, that the run has not drawn before.
    pub fn ramped(&mut self, count: usize, age: u32) -> Result<Vec<Individual>> {
        self.grower.check(self.settings.limits)?;
        if self.settings.initialization == Initialization::Hook {
            return self.own_trees(count, age);
        }
        let mut members = Vec::with_capacity(count);
        while members.len() < count {
            if members.len() % TREES_PER_CHECK == TREES_PER_CHECK - 1 {
                self.workers.check()?;
            }
            let cells = self.forest.cells().len();
            let (root, fingerprint) = self.random_tree(members.len() < count / 2);
            let progress = &mut *self.progress;
            if progress.redraws_left == 0 || Arc::make_mut(&mut progress.drawn).insert(fingerprint)
            {
                members.push(self.founder(root, age));
            } else {
                progress.redraws_left -= 1;
                self.forest.truncate(cells);
            }
        }
        if self.progress.redraws_left == 0 {
            self.progress.drawn = Arc::default();
        }
        Ok(members)
    }

    /// A random tree of age 0. They are grown and full in `turn`.
    pub fn immigrant(&mut self, turn: usize) -> Result<Individual> {
        if self.settings.initialization == Initialization::Hook {
            return Ok(self.own_trees(1, 0)?[0]);
        }
        let (root, _) = self.random_tree(turn.is_multiple_of(2));
        Ok(self.founder(root, 0))
    }

    fn random_tree(&mut self, is_turn_to_grow: bool) -> (Id, u64) {
        let Settings { initialization, initial_depth, limits, .. } = *self.settings;
        let method = match initialization {
            Initialization::Grow => Method::Grow,
            Initialization::Ramped if is_turn_to_grow => Method::Grow,
            _ => Method::Full,
        };
        self.grower.tree_between(initial_depth, self.forest, method, limits, &mut self.progress.rng)
    }

    /// A random tree as the first of its line.
    pub(super) fn founder(&mut self, root: Id, age: u32) -> Individual {
        let member = Individual::unscored(root, age, self.progress.new_founder());
        self.genealogy.noted(member, || Origin::parentless(Source::Random))
    }

    /// Makes `child` the mutant at `root`.
    #[inline(always)]
    pub fn mutate(&mut self, child: &mut Individual, root: Id, keeps_root: bool, by: Mutation) {
        let founder = if keeps_root { child.founder } else { self.progress.new_founder() };
        *child = self.genealogy.mutant(Individual::unscored(root, child.age, founder), child, by);
    }

    /// The tree at `root` as the child of `parent`, which took a part of `mate`.
    #[inline(always)]
    fn child(
        &mut self,
        (root, keeps_root): (Id, bool),
        [parent, mate]: [&Individual; 2],
        source: Source,
    ) -> Individual {
        let founder = if keeps_root { parent.founder } else { mate.founder };
        let child = Individual::unscored(root, parent.age.max(mate.age), founder);
        self.genealogy.noted(child, || Origin::of_pair(source, parent, mate))
    }

    /// Appends `count` children and copies to `out`, with one mating for each of `crossings`.
    pub(super) fn vary(
        &mut self,
        pool: &[Individual],
        mut picker: Picker<'_>,
        crossings: &[bool],
        count: usize,
        out: &mut Vec<Individual>,
    ) -> Result<()> {
        let (first, end) = (out.len(), out.len() + count);
        let rng = &mut self.progress.rng;
        // Parents take their children's places, and the pairs among them are then crossed there.
        let (mut places, mut roots) = (Vec::with_capacity(count), Vec::with_capacity(count + 1));
        for &crosses in crossings {
            let pick = picker.pick(rng);
            out.push(pool[pick]);
            if crosses {
                let mate = pool[picker.pick_mate(pick, rng)];
                places.push(out.len() - 1);
                roots.extend([pool[pick].root, mate.root]);
                out.push(mate);
            }
        }
        for (places, roots) in places.chunks(BATCH / 2).zip(roots.chunks(BATCH)) {
            self.workers.check()?;
            match self.settings.crossover {
                Crossover::Subtree => self.swap_subtrees(places, roots, out),
                crossover => self.cross(crossover, places, roots, out)?,
            }
        }
        out.truncate(end);
        for operator in operators(self.problem, self.settings)? {
            for children in out[first..].chunks_mut(BATCH) {
                self.workers.check()?;
                operator.vary(children, self)?;
            }
        }
        Ok(())
    }

    /// Replaces the pair at each of `places` by its children. `roots` are the pairs' own.
    fn cross(
        &mut self,
        crossover: Crossover,
        places: &[usize],
        roots: &[Id],
        out: &mut [Individual],
    ) -> Result<()> {
        let children = if crossover == Crossover::Hook {
            self.own_crossover(roots)?
        } else {
            let (limits, rng) = (self.settings.limits, &mut self.progress.rng);
            let cross =
                |&pair| crossover.children(self.forest, pair, &self.grower.types, limits, rng);
            roots.as_chunks().0.iter().flat_map(cross).collect()
        };
        for (&place, children) in places.iter().zip(children.chunks(2)) {
            let pair = [out[place], out[place + 1]];
            for (own, other) in [(0, 1), (1, 0)] {
                if let Some(made) = children[own] {
                    out[place + own] =
                        self.child(made, [&pair[own], &pair[other]], Source::Crossover);
                }
            }
        }
        Ok(())
    }

    /// As [`cross`](Self::cross), by subtree crossover.
    fn swap_subtrees(&mut self, places: &[usize], roots: &[Id], out: &mut [Individual]) {
        let Settings { limits, join_probability, .. } = *self.settings;
        let mut points = crossover_points(self.forest, roots, &mut self.progress.rng);
        points.match_types(self.forest, &self.grower.types, &mut self.progress.rng);
        for (index, &place) in places.iter().enumerate() {
            let pair = [out[place], out[place + 1]];
            for (own, other) in [(0, 1), (1, 0)] {
                let (point, mut donor) = (2 * index + own, points[2 * index + other].subtree);
                let (forest, rng) = (&mut *self.forest, &mut self.progress.rng);
                let joins = join_probability > 0.0 && rng.chance(join_probability);
                if joins {
                    let of = points.type_at(point, forest, &self.grower.types);
                    donor = join(forest, [points[point].subtree, donor], of, self.grower, rng);
                }
                if let Some(root) = points.graft(point, forest, donor, limits) {
                    let source = if joins { Source::Join } else { Source::Crossover };
                    let made = (root, points[point].depth > 0);
                    out[place + own] = self.child(made, [&pair[own], &pair[other]], source);
                }
            }
        }
    }

    /// Puts the tree that `make(scratch, tree, count, rng)` returns in each child's place, if it is
    /// within the limits. `tree()` is the child's own, and `count` the evaluations before it.
    ///
    /// Children are spread over the threads, each with its own random stream.
    pub fn replace_each<S>(
        &mut self,
        children: &mut [Individual],
        scratch: impl Fn() -> S + Sync,
        make: impl Fn(&mut S, &dyn Fn() -> Tree, u64, &mut Rng) -> Option<Tree> + Sync,
    ) -> Result<()> {
        let (seed, forest, limits) =
            (self.progress.rng.bits(), &*self.forest, self.settings.limits);
        let numbered = children.iter().zip(self.progress.evaluations..);
        let trees = self.workers.map(
            numbered,
            8_000 * children.len(),
            scratch,
            |scratch, (child, count)| {
                let made =
                    make(scratch, &|| forest.tree(child.root), count, &mut Rng::new(seed ^ count));
                Ok(made.filter(|tree| limits.allow(tree)))
            },
        )?;
        for (child, tree) in children.iter_mut().zip(trees) {
            if let Some(tree) = tree {
                *child = Individual::unscored(self.forest.plant(&tree), child.age, child.founder);
            }
        }
        Ok(())
    }
}
