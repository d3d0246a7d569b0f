//! Genetic-item similarity (Winkler, Affenzeller and Wagner 2008).

use std::sync::Mutex;

use rustc_hash::FxHashSet;
use serde::Deserialize;

use super::Pairwise;
use super::items::{
    Bag, Class, Item, MAX_DISTINCT, Tally, Vocabulary, for_each_item, item_count, require_few,
};
use super::matching::Queries;
use super::pairwise::{blocks, partners};
use super::targets::{LANES, Line, Targets};
use super::terms::Terms;
use crate::error::{invalid, quoted};
use crate::{Function, Result, Tree, Workers};

/// With up to this many distinct nodes, a population of any size has few distinct items.
const FEW_NODES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Additive,
    Multiplicative,
}

/// The mean, over one tree's items, of the best match among another's.
/// The Python config holds the defaults and checks the ranges.
#[derive(Clone, Debug, Deserialize)]
pub struct ItemSimilarity {
    pub mode: Mode,
    /// Of the level delta and the branch; then, for the ancestor and the descendant in turn, of
    /// the variant, the coefficient, the lag and the variable.
    pub weights: [f64; 10],
    /// The names of functions that share a type.
    pub families: Vec<Vec<String>>,
    pub max_level_delta: Option<usize>,
    pub symmetric: bool,
    pub max_height: f64,
    pub max_lag: f64,
    pub coefficient_scale: f64,
    pub constant_scale: f64,
}

impl ItemSimilarity {
    /// Families as the measure needs them: built-in functions by their own spelling, each only
    /// once.
    pub fn checked_families(mut families: Vec<Vec<String>>) -> Result<Vec<Vec<String>>> {
        for family in &mut families {
            for name in family.iter_mut() {
                if let Some(function) = Function::named(name).filter(|_| Function::reserves(name)) {
                    *name = function.name().into();
                }
            }
            family.sort();
            family.dedup();
        }
        let names = || families.iter().flatten();
        match names().find(|&name| names().filter(|&other| other == name).count() > 1) {
            Some(name) => Err(invalid!("{} is in more than one of the families", quoted(name))),
            None => Ok(families),
        }
    }

    fn reach(&self) -> usize {
        self.max_level_delta.unwrap_or(usize::MAX)
    }

    /// By descendant in prefix order, and then from the nearest ancestor up.
    pub fn items(&self, tree: &Tree) -> Result<Vec<Item>> {
        require_few(item_count(tree, self.reach()), MAX_DISTINCT)?;
        let mut items = Vec::new();
        for_each_item(tree, self.reach(), |item| items.push(item));
        Ok(items)
    }

    /// For each item of `a`, the index of its best match in `b` and their similarity.
    /// It has none if no item of `b` has its types.
    pub fn matches(
        &self,
        a: &Tree,
        b: &Tree,
        workers: &Workers,
    ) -> Result<Vec<Option<(usize, f64)>>> {
        let vocabulary = Vocabulary::new([a, b].into_iter(), &self.families);
        let described = |tree: &Tree| -> Result<Vec<_>> {
            let labels = vocabulary.labels_of(tree);
            let describe = |item: Item| {
                let class = Class::new(item, &labels);
                let number = tree.nodes()[item.descendant].number;
                (vocabulary.types(class), class, number)
            };
            Ok(self.items(tree)?.into_iter().map(describe).collect())
        };
        let targets = described(b)?;
        let best_match = |(types, class, number): (_, Class, f64)| {
            workers.check()?;
            let terms = Terms::new(self, types);
            let rivals = targets.iter().enumerate().filter(|(_, target)| target.0 == types);
            let losses = rivals.map(|(index, &(_, theirs, their_number))| {
                let loss =
                    terms.with_fields(0.0, vocabulary.fields(class), vocabulary.fields(theirs));
                let loss = terms.with_levels(loss, class.level_delta(), theirs.level_delta());
                (index, terms.with_gap(loss, (number - their_number).abs()))
            });
            let best = losses.min_by(|a, b| a.1.total_cmp(&b.1));
            Ok(best.map(|(index, loss)| (index, (1.0 - loss).max(0.0))))
        };
        described(a)?.into_iter().map(best_match).collect()
    }

    /// The mean over all pairs, in time linear in the number of trees. It is `None` if their
    /// leaves vary so much that the [summary](Pairwise::summary) would take no longer.
    pub fn quick_mean(
        &self,
        rows: &[Tree],
        columns: Option<&[Tree]>,
        workers: &Workers,
    ) -> Result<Option<f64>> {
        let pairs = rows.len() as f64 * partners(rows, columns)? as f64;
        let trees = || rows.iter().chain(columns.unwrap_or_default());
        let mut nodes = FxHashSet::default();
        if trees().flat_map(Tree::nodes).any(|node| nodes.insert(node) && nodes.len() > FEW_NODES) {
            return Ok(None);
        }
        let vocabulary = Vocabulary::new(trees(), &self.families);
        // A tree loses nothing against itself, so it need not be left out.
        let mut loss = self.pooled_loss(rows, columns, &vocabulary, workers)?;
        if let Some(columns) = columns.filter(|_| self.symmetric) {
            loss = (loss + self.pooled_loss(columns, Some(rows), &vocabulary, workers)?) / 2.0;
        }
        Ok(Some((1.0 - loss / pairs).max(0.0)))
    }

    /// The sum of the losses of all pairs, from one bag that holds the items of all the rows.
    fn pooled_loss(
        &self,
        rows: &[Tree],
        columns: Option<&[Tree]>,
        vocabulary: &Vocabulary,
        workers: &Workers,
    ) -> Result<f64> {
        let (mut tally, mut bags) = (Tally::default(), Vec::new());
        for block in blocks(self, rows) {
            bags = self.bags(&rows[block], vocabulary, workers)?;
            for bag in &bags {
                for entry in &bag.entries {
                    let item = (entry.class, entry.number.to_bits());
                    *tally.entry(item).or_default() += entry.weight / bag.weight;
                }
            }
        }
        let pool = [Bag::emptying(&mut tally, vocabulary)];
        let queries = Queries::new(self, vocabulary, &pool, workers)?;
        let targets = columns.unwrap_or(rows);
        let mut losses = vec![0.0; targets.len()];
        for block in blocks(self, targets) {
            if columns.is_some() || block.len() < rows.len() {
                bags = self.bags(&targets[block.clone()], vocabulary, workers)?;
            }
            match_all(&queries, &pool, &bags, workers, |tile, sums| {
                tile.iter().zip(sums[0].0).for_each(|(at, loss)| losses[block.start + at] = loss);
            })?;
        }
        Ok(losses.iter().sum())
    }

    fn bags(&self, trees: &[Tree], vocabulary: &Vocabulary, workers: &Workers) -> Result<Vec<Bag>> {
        let mut bags: Vec<Bag> = trees.iter().map(|_| Bag::default()).collect();
        let nanoseconds = 150 * trees.iter().map(Tree::size).sum::<usize>();
        let jobs = bags.iter_mut().zip(trees);
        workers.for_each(jobs, nanoseconds, Tally::default, |tally, (bag, tree)| {
            *bag = Bag::of(tree, self.reach(), vocabulary, tally)?;
            Ok(())
        })?;
        Ok(bags)
    }

    /// Calls `put(i, j, similarity)` for each of `sources` and each of `targets`.
    fn directed(
        &self,
        [sources, targets]: [&[Bag]; 2],
        vocabulary: &Vocabulary,
        workers: &Workers,
        mut put: impl FnMut(usize, usize, f64) + Send,
    ) -> Result<()> {
        let queries = Queries::new(self, vocabulary, sources, workers)?;
        match_all(&queries, sources, targets, workers, |tile, sums| {
            for (source, (losses, bag)) in sums.iter().zip(sources).enumerate() {
                let similarities = losses.0.map(|loss| (1.0 - loss / bag.weight).max(0.0));
                tile.iter()
                    .zip(similarities)
                    .for_each(|(&target, value)| put(source, target, value));
            }
        })
    }
}

/// Hands `take` the indices of a few targets at a time, and each source's losses against them.
fn match_all(
    queries: &Queries,
    sources: &[Bag],
    targets: &[Bag],
    workers: &Workers,
    take: impl FnMut(&[usize], &[Line]) + Send,
) -> Result<()> {
    // Targets of like size need little padding, and the threads finish on small ones.
    let mut order: Vec<usize> = (0..targets.len()).collect();
    order.sort_by_key(|&target| std::cmp::Reverse(targets[target].entries.len()));
    let nanoseconds = targets.len() * sources.iter().map(|bag| bag.entries.len()).sum::<usize>();
    let take = Mutex::new(take);
    let scratch = || (Targets::default(), vec![Line::default(); sources.len()]);
    workers.for_each(order.chunks(LANES), nanoseconds, scratch, |(scratch, sums), tile| {
        let bags: Vec<&Bag> = tile.iter().map(|&target| &targets[target]).collect();
        sums.fill(Line::default());
        queries.add_losses(&bags, sums, scratch, workers)?;
        take.lock().expect("no holder panics")(tile, sums);
        Ok(())
    })
}

impl Pairwise for ItemSimilarity {
    type Subject = Tree;

    /// Items with numbers of their own are seldom merged, and the others mostly are.
    fn load(&self, tree: &Tree) -> usize {
        let items = tree.with_depths().map(|(node, depth)| {
            (depth.min(self.reach()) + 1) * if node.number == 1.0 { 1 } else { 4 }
        });
        items.sum::<usize>() / 4
    }

    fn fill(
        &self,
        rows: &[Tree],
        columns: Option<&[Tree]>,
        workers: &Workers,
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let trees = rows.iter().chain(columns.unwrap_or_default());
        let vocabulary = &Vocabulary::new(trees, &self.families);
        let rows = &self.bags(rows, vocabulary, workers)?;
        let columns = columns.map(|trees| self.bags(trees, vocabulary, workers)).transpose()?;
        let forward = [rows, columns.as_deref().unwrap_or(rows)];
        self.directed(forward, vocabulary, workers, |i, j, value| out[i][j] = value)?;
        match columns {
            _ if !self.symmetric => {}
            Some(columns) => {
                self.directed([&columns, rows], vocabulary, workers, |j, i, back| {
                    out[i][j] = (out[i][j] + back) / 2.0;
                })?
            }
            None => (0..rows.len()).flat_map(|i| (0..i).map(move |j| (i, j))).for_each(|(i, j)| {
                out[i][j] = (out[i][j] + out[j][i]) / 2.0;
                out[j][i] = out[i][j];
            }),
        }
        Ok(())
    }
}
