//! Places in trees: picking them, and putting other subtrees there. Each takes O(depth).

use std::hint::select_unpredictable;

use super::Limits;
use crate::problem::{Type, Types};
use crate::tree::Cell;
use crate::{Forest, Id, Rng};

/// The nodes that a point is picked from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Among {
    Functions,
    Leaves,
    Nodes,
}

/// A node of a tree.
#[derive(Clone, Copy)]
pub struct Point {
    root: Id,
    pub subtree: Id,
    pub depth: u32,
    /// The step that leads here, if the depth is not 0.
    last_step: u32,
}

/// From an ancestor into one of its branches.
#[derive(Clone, Copy, Default)]
struct Step {
    ancestor: Id,
    branch: u32,
    /// The most levels in the ancestor's other branches.
    other_levels: u32,
    previous: u32,
}

/// A walk towards the node of a given rank in prefix order, counting only some kinds of node.
#[derive(Clone, Copy)]
struct Descent {
    point: u32,
    at: Id,
    rank: u32,
    last_step: u32,
    /// All ones if functions count, else 0.
    functions: u32,
    leaves: u32,
}

impl Descent {
    #[inline(always)]
    fn new(point: usize, root: Id, among: Among) -> Self {
        let mask_unless = |other| u32::from(among != other).wrapping_neg();
        let (functions, leaves) = (mask_unless(Among::Leaves), mask_unless(Among::Functions));
        Self { point: point as u32, at: root, rank: 0, last_step: 0, functions, leaves }
    }

    #[inline(always)]
    fn count(&self, cell: &Cell) -> u32 {
        (cell.functions & self.functions) + ((cell.size - cell.functions) & self.leaves)
    }

    #[inline(always)]
    fn goes_on(&self, cell: &Cell) -> bool {
        (self.rank >= self.functions & 1) & (cell.size > 1)
    }
}

/// Points in many trees, with the ways to them.
pub struct Points {
    points: Vec<Point>,
    steps: Vec<Step>,
}

impl std::ops::Index<usize> for Points {
    type Output = Point;

    fn index(&self, index: usize) -> &Point {
        &self.points[index]
    }
}

impl Points {
    /// Picks a uniform node in each tree, of those that `among` says. A lone leaf is its own point.
    ///
    /// The walks go down together, a level at a time. Then none waits for its own cache misses,
    /// and no branch depends on how deep one goes.
    pub fn pick(
        forest: &Forest,
        roots: &[Id],
        among: impl Fn(&mut Rng) -> Among,
        rng: &mut Rng,
    ) -> Self {
        let mut points: Vec<Point> = roots
            .iter()
            .map(|&root| Point { root, subtree: root, depth: 0, last_step: 0 })
            .collect();
        let start = |(point, &at): (usize, &Id)| {
            let descent = Descent::new(point, at, among(rng));
            Descent { rank: rng.below(descent.count(&forest[at]) as usize) as u32, ..descent }
        };
        let mut descents: Vec<Descent> = roots.iter().enumerate().map(start).collect();
        if forest.has_bundles() {
            let mut points = Self { points, steps: Vec::with_capacity(8 * roots.len()) };
            descents.into_iter().for_each(|descent| points.descend(forest, descent));
            return points;
        }
        descents.retain(|descent| descent.goes_on(&forest[descent.at]));
        let (mut steps, mut depth) = (Vec::with_capacity(8 * roots.len()), 0);
        while !descents.is_empty() {
            let (first_step, mut going) = (steps.len(), 0);
            steps.resize(first_step + descents.len(), Step::default());
            depth += 1;
            for (index, step) in steps[first_step..].iter_mut().enumerate() {
                let descent = descents[index];
                let ([a, b, c], rank) =
                    (forest[descent.at].children, descent.rank - (descent.functions & 1));
                let first = descent.count(&forest[a]);
                let second = first + descent.count(&forest[b]);
                let choose = |[x, y, z]: [u32; 3]| {
                    select_unpredictable(
                        rank >= second,
                        z,
                        select_unpredictable(rank >= first, y, x),
                    )
                };
                let [x, y, z] = [forest[a].levels, forest[b].levels, forest[c].levels];
                let other_levels = choose([y.max(z), x.max(z), x.max(y)]);
                *step = Step {
                    ancestor: descent.at,
                    branch: choose([0, 1, 2]),
                    other_levels,
                    previous: descent.last_step,
                };
                let (at, last_step) = (choose([a, b, c]), (first_step + index) as u32);
                let point = &mut points[descent.point as usize];
                (point.subtree, point.depth, point.last_step) = (at, depth, last_step);
                let next =
                    Descent { at, rank: rank - choose([0, first, second]), last_step, ..descent };
                descents[going] = next;
                going += usize::from(next.goes_on(&forest[at]));
            }
            descents.truncate(going);
        }
        Self { points, steps }
    }

    /// Moves a point to another position in its tree, in prefix order.
    fn move_to(&mut self, index: usize, forest: &Forest, position: u32) {
        let descent = Descent::new(index, self.points[index].root, Among::Nodes);
        self.descend(forest, Descent { rank: position, ..descent });
    }

    /// One walk by itself, which may pass through bundles.
    fn descend(&mut self, forest: &Forest, mut descent: Descent) {
        let (root, mut depth) = (descent.at, 0);
        while forest[descent.at].is_bundle() || descent.goes_on(&forest[descent.at]) {
            let (ancestor, children) = (descent.at, forest[descent.at].children);
            if !forest[ancestor].is_bundle() {
                descent.rank -= descent.functions & 1;
                depth += 1;
            }
            let (mut branch, mut other_levels) = (0, 0);
            while let Some(rest) =
                descent.rank.checked_sub(descent.count(&forest[children[branch]]))
            {
                (descent.rank, branch) = (rest, branch + 1);
            }
            for other in (0..Forest::BRANCHES).filter(|&other| other != branch) {
                other_levels = forest[children[other]].levels.max(other_levels);
            }
            let previous = std::mem::replace(&mut descent.last_step, self.steps.len() as u32);
            self.steps.push(Step { ancestor, branch: branch as u32, other_levels, previous });
            descent.at = children[branch];
        }
        self.points[descent.point as usize] =
            Point { root, subtree: descent.at, depth, last_step: descent.last_step };
    }

    /// The steps from a point up to its root.
    fn way_up(&self, index: usize) -> impl Iterator<Item = Step> {
        let Point { root, depth, last_step, .. } = self.points[index];
        let above =
            move |step: &Step| (step.ancestor != root).then(|| self.steps[step.previous as usize]);
        std::iter::successors((depth > 0).then(|| self.steps[last_step as usize]), above)
    }

    /// The type of a point's place.
    #[inline]
    pub fn type_at(&self, index: usize, forest: &Forest, types: &Types) -> Type {
        if types.is_plain() {
            return Types::ROOT;
        }
        let way: Vec<Step> = self.way_up(index).collect();
        // The types of the arguments that lie under the next step.
        let mut below = &[Types::ROOT][..];
        for Step { ancestor, branch, .. } in way.into_iter().rev() {
            let cell = &forest[ancestor];
            if !cell.is_bundle() {
                below = types.arguments(cell.kind, below[0]);
            }
            below = Forest::parts(below).nth(branch as usize).expect("a step leads to an argument");
        }
        below[0]
    }

    /// Moves the points of each pair, 0 and 1 and so on, until their places are of one type.
    ///
    /// The second moves to a uniform place of the first's type. If it has none, the first moves
    /// to a type that both have, as their roots do. A function stays a function if it can, and a
    /// leaf a leaf.
    pub fn match_types(&mut self, forest: &Forest, types: &Types, rng: &mut Rng) {
        let pairs = if types.is_plain() { 0 } else { self.points.len() / 2 };
        for (first, second) in (0..pairs).map(|pair| (2 * pair, 2 * pair + 1)) {
            let mut of = self.type_at(first, forest, types);
            if of == self.type_at(second, forest, types) {
                continue;
            }
            let places = |index: usize| types.places(forest, self.points[index].root).collect();
            let theirs: Vec<(Id, Type)> = places(second);
            if theirs.iter().all(|&(_, other)| other != of) {
                let (ours, mut is_shared): (Vec<_>, _) =
                    (places(first), vec![false; types.count()]);
                theirs.iter().for_each(|&(_, of)| is_shared[of] = true);
                of = self.move_among(first, forest, &ours, |of| is_shared[of], rng);
            }
            self.move_among(second, forest, &theirs, |other| other == of, rng);
        }
    }

    fn move_among(
        &mut self,
        index: usize,
        forest: &Forest,
        places: &[(Id, Type)],
        is_wanted: impl Fn(Type) -> bool,
        rng: &mut Rng,
    ) -> Type {
        let is_leaf = |id: Id| forest[id].size == 1;
        let was_leaf = is_leaf(self.points[index].subtree);
        let wanted = (0..places.len()).filter(|&position| is_wanted(places[position].1));
        let alike = wanted.clone().filter(|&position| is_leaf(places[position].0) == was_leaf);
        let position = rng.any_of(alike).or_else(|| rng.any_of(wanted)).expect("one is wanted");
        self.move_to(index, forest, position as u32);
        places[position].1
    }

    /// The tree with `subtree` at the point with this index, unless that is over a limit. The
    /// caller sees to it that the subtree is of the [type](Self::type_at) there.
    #[inline(always)]
    pub fn graft(
        &self,
        index: usize,
        forest: &mut Forest,
        subtree: Id,
        limits: Limits,
    ) -> Option<Id> {
        let point = self.points[index];
        let size = forest[point.root].size - forest[point.subtree].size + forest[subtree].size;
        if size > limits.max_size || point.depth + forest[subtree].levels - 1 > limits.max_depth {
            return None;
        }
        if subtree == point.subtree {
            return Some(point.root);
        }
        if forest.has_bundles() {
            let copy = |id, step: Step| forest.with_child(step.ancestor, step.branch as usize, id);
            return Some(self.way_up(index).fold(subtree, copy));
        }
        // Carrying the new subtree's figures along spares reading back each cell just written.
        let (old, new) = (forest[point.subtree], forest[subtree]);
        let (mut id, mut levels, mut step) = (subtree, new.levels, point.last_step);
        for _ in 0..point.depth {
            let Step { ancestor, branch, other_levels, previous } = self.steps[step as usize];
            let Cell { kind, children: [a, b, c], size, functions, .. } = forest[ancestor];
            let or_new = |place, child| select_unpredictable(place == branch, id, child);
            let children = [or_new(0, a), or_new(1, b), or_new(2, c)];
            let (size, functions) =
                (size - old.size + new.size, functions - old.functions + new.functions);
            levels = 1 + levels.max(other_levels);
            (id, step) =
                (forest.push(Cell { kind, children, size, functions, levels }, 1.0), previous);
        }
        Some(id)
    }
}
