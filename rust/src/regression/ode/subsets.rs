//! The subsets of a linear model's columns with the shortest descriptions, by best-first search.

use nalgebra::DMatrix;
use rustc_hash::FxHashSet;

/// A column that the others explain but for this share is not added to them.
const LEAST_NOVELTY: f64 = 1e-11;
/// The neighbours of a subset that wait their turn.
const BRANCHES: usize = 5;
/// So many subsets are visited between two looks at the clock: two for each of the most states.
const STRETCH: usize = 64;
/// The nats of each node beyond the limit, which lead a search back within it.
const EXCESS_NATS: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Column {
    /// The formula that it is a part of. One that has none is in every subset.
    pub owner: Option<usize>,
    pub nats: f64,
    pub nodes: usize,
}

#[derive(Clone)]
pub struct Subset {
    /// In order.
    pub columns: Vec<usize>,
    pub weights: Vec<f64>,
    pub nats: f64,
}

pub struct Regression<'a> {
    /// The dot products of the columns, and last of the target.
    pub products: &'a DMatrix<f64>,
    pub columns: &'a [Column],
    /// How many independent values the target has.
    pub values: f64,
    /// No loss below this can be believed.
    pub floor: f64,
    /// The most nodes in a formula.
    pub max_size: usize,
}

/// A least-squares fit, with what the effect of any one change follows from.
struct Solved {
    columns: Vec<usize>,
    /// For each of its columns, its weight in the regression of each column and of the target.
    weights: Vec<Vec<f64>>,
    /// The diagonal of the inverse of its columns' products.
    variances: Vec<f64>,
    /// What is left of each column's square, and of its product with the target.
    squares: Vec<f64>,
    products: Vec<f64>,
}

impl Regression<'_> {
    /// By Gauss-Jordan elimination, which skips a column that adds nothing.
    fn solve(&self, wanted: &[usize]) -> Solved {
        let (all, last) = (self.products, self.columns.len());
        let mut own = Solved {
            columns: Vec::new(),
            weights: Vec::new(),
            variances: Vec::new(),
            squares: all.diagonal().as_slice().to_vec(),
            products: all.column(last).as_slice().to_vec(),
        };
        for &column in wanted {
            let mut left = all.column(column).as_slice().to_vec();
            for (&known, weights) in own.columns.iter().zip(&own.weights) {
                let shared = all[(known, column)];
                left.iter_mut().zip(weights).for_each(|(left, weight)| *left -= shared * weight);
            }
            let (pivot, with_target) = (left[column], left[last]);
            if !(pivot > LEAST_NOVELTY * all[(column, column)] && pivot.is_finite()) {
                continue;
            }
            for (at, left) in left.iter_mut().enumerate() {
                own.squares[at] -= *left * *left / pivot;
                own.products[at] -= *left * with_target / pivot;
                *left /= pivot;
            }
            for (weights, variance) in own.weights.iter_mut().zip(&mut own.variances) {
                let share = weights[column];
                *variance += share * share / pivot;
                weights.iter_mut().zip(&left).for_each(|(weight, new)| *weight -= share * new);
            }
            own.columns.push(column);
            own.weights.push(left);
            own.variances.push(1.0 / pivot);
        }
        own
    }

    fn nats(&self, loss: f64) -> f64 {
        0.5 * self.values * libm::log(loss.max(0.0) + self.floor)
    }

    /// The nodes of each formula.
    fn sizes(&self, columns: impl Iterator<Item = usize>) -> Vec<usize> {
        let owners = self.columns.iter().filter_map(|column| column.owner).max();
        let mut sizes = vec![0; owners.map_or(0, |last| last + 1)];
        for Column { owner, nodes, .. } in columns.map(|at| self.columns[at]) {
            owner.into_iter().for_each(|owner| sizes[owner] += nodes);
        }
        sizes
    }

    /// Those that one column more, one fewer or one in another's place gives, from the best down.
    fn neighbours(&self, own: &Solved, price: f64) -> Vec<(f64, Option<usize>, Option<usize>)> {
        let (last, mut found) = (self.columns.len(), Vec::new());
        let optional =
            (0..own.columns.len()).filter(|&at| self.columns[own.columns[at]].owner.is_some());
        for place in optional.map(Some).chain([None]) {
            let dropped = place.map(|at| own.columns[at]);
            let kept = own.columns.iter().copied().filter(|&column| Some(column) != dropped);
            let sizes = self.sizes(kept.clone());
            let excess: usize = sizes.iter().map(|size| size.saturating_sub(self.max_size)).sum();
            let nats = price * kept.map(|at| self.columns[at].nats).sum::<f64>()
                + EXCESS_NATS * excess as f64;
            let freed = |a: usize, b: usize| {
                place.map_or(0.0, |at| own.weights[at][a] * own.weights[at][b] / own.variances[at])
            };
            let loss = own.squares[last] + freed(last, last);
            found.extend(place.map(|_| (nats + self.nats(loss), dropped, None)));
            for (at, column) in
                self.columns.iter().enumerate().filter(|&(at, _)| Some(at) != dropped)
            {
                let (square, product) =
                    (own.squares[at] + freed(at, at), own.products[at] + freed(at, last));
                let has_room =
                    column.owner.is_some_and(|owner| sizes[owner] + column.nodes <= self.max_size);
                let gain = product * product / square;
                // A gain that cannot pay for a nat needs no logarithm.
                if has_room
                    && square > LEAST_NOVELTY * self.products[(at, at)]
                    && gain * self.values > loss
                {
                    found.push((
                        nats + price * column.nats + self.nats(loss - gain),
                        dropped,
                        Some(at),
                    ));
                }
            }
        }
        found.retain(|one| one.0.is_finite());
        let most = 4 * BRANCHES;
        if found.len() > most {
            found.select_nth_unstable_by(most, |a, b| {
                a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2)))
            });
            found.truncate(most);
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        found
    }

    /// Visits so many subsets from `start` on, at a multiple of the columns' prices, or fewer if
    /// the time runs out. Returns those that are within the limits.
    pub fn search(
        &self,
        start: &[usize],
        price: f64,
        visits: usize,
        has_time: impl Fn() -> bool,
    ) -> Vec<Subset> {
        let (mut waiting, mut found) = (vec![(0.0, start.to_vec())], Vec::new());
        let mut seen: FxHashSet<Vec<usize>> = [start.to_vec()].into_iter().collect();
        for _ in (0..visits).take_while(|&done| done == 0 || done % STRETCH != 0 || has_time()) {
            let lower = |&a: &usize, &b: &usize| f64::total_cmp(&waiting[a].0, &waiting[b].0);
            let Some(next) = (0..waiting.len()).min_by(lower) else { break };
            let (own, last) = (self.solve(&waiting.swap_remove(next).1), self.columns.len());
            let changed = |(nats, dropped, added): (f64, Option<usize>, Option<usize>)| {
                let kept = own.columns.iter().copied().filter(|&column| Some(column) != dropped);
                let mut columns: Vec<usize> = kept.chain(added).collect();
                columns.sort_unstable();
                seen.insert(columns.clone()).then_some((nats, columns))
            };
            waiting.extend(
                self.neighbours(&own, price).into_iter().filter_map(changed).take(BRANCHES),
            );
            if self.sizes(own.columns.iter().copied()).iter().all(|&size| size <= self.max_size) {
                let nats: f64 = own.columns.iter().map(|&at| self.columns[at].nats).sum();
                let weights = own.weights.iter().map(|row| row[last]).collect();
                found.push(Subset {
                    nats: nats + self.nats(own.squares[last]),
                    columns: own.columns,
                    weights,
                });
            }
        }
        found
    }
}
