//! New trees: random ones, and children by crossover and mutation.

use std::sync::Arc;

use super::{Archive, Progress, Settings};
use crate::problem::Problem;
use crate::selection::Picker;
use crate::variation::{Grower, Method, crossover_points, join, operators};
use crate::{Forest, Id, Individual, Result, Rng, Tree, Workers};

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
    pub grower: &'a Grower,
    pub workers: &'a Workers,
    pub forest: &'a mut Forest,
    pub progress: &'a mut Progress,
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
        let (forest, progress) = (&mut *self.forest, &mut *self.progress);
        let mut members = Vec::with_capacity(count);
        while members.len() < count {
            if members.len() % TREES_PER_CHECK == TREES_PER_CHECK - 1 {
                self.workers.check()?;
            }
            let method = if members.len() < count / 2 { Method::Grow } else { Method::Full };
            let cells = forest.cells().len();
            let (root, fingerprint) =
                self.grower.tree(forest, method, self.settings.limits, &mut progress.rng);
            if progress.redraws_left == 0 || Arc::make_mut(&mut progress.drawn).insert(fingerprint)
            {
                members.push(Individual::unscored(root, age, progress.new_founder()));
            } else {
                progress.redraws_left -= 1;
                forest.truncate(cells);
            }
        }
        if progress.redraws_left == 0 {
            progress.drawn = Arc::default();
        }
        Ok(members)
    }

    /// A random tree of age 0.
    pub fn immigrant(&mut self, method: Method) -> Individual {
        let (root, _) =
            self.grower.tree(self.forest, method, self.settings.limits, &mut self.progress.rng);
        Individual::unscored(root, 0, self.progress.new_founder())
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
            self.cross(places, roots, out);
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
    fn cross(&mut self, places: &[usize], roots: &[Id], out: &mut [Individual]) {
        let (forest, rng) = (&mut *self.forest, &mut self.progress.rng);
        let Settings { limits, join_probability, .. } = *self.settings;
        let mut points = crossover_points(forest, roots, rng);
        points.match_types(forest, &self.grower.types, rng);
        for (index, &place) in places.iter().enumerate() {
            let pair = [out[place], out[place + 1]];
            for (own, other) in [(0, 1), (1, 0)] {
                let (point, mut donor) = (2 * index + own, points[2 * index + other].subtree);
                if join_probability > 0.0 && rng.chance(join_probability) {
                    let of = points.type_at(point, forest, &self.grower.types);
                    donor = join(forest, [points[point].subtree, donor], of, self.grower, rng);
                }
                if let Some(root) = points.graft(point, forest, donor, limits) {
                    let founder = pair[if points[point].depth == 0 { other } else { own }].founder;
                    out[place + own] =
                        Individual::unscored(root, pair[0].age.max(pair[1].age), founder);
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
