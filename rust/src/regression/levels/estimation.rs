//! Fits a formula's constants and effects together, by penalised Gauss-Newton steps.

use std::cell::OnceCell;

use super::equations::{Block, Equations, by_level};
use super::shrinkage::{Evidence, Shrinkage};
use super::{Category, Column, Mixed};
use crate::eval::Table;
use crate::eval::gradients::for_each_block;
use crate::regression::criterion::Criterion;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Residuals;
use crate::regression::named_constants::constant_places;
use crate::regression::sampling::Subset;
use crate::{Function, Name, Node, Result, Tree};

/// The first keeps a step finite where two constants say the same.
pub const DAMPINGS: [f64; 6] = [1e-12, 1e-8, 1e-4, 1e-2, 0.5, 10.0];

/// The rows that effects are fitted to.
pub struct Rows<'a> {
    pub data: &'a Dataset,
    pub subset: &'a Subset,
    pub criterion: Criterion<'a>,
    target: Vec<f64>,
    codes: Vec<OnceCell<Vec<u32>>>,
    /// Whether a level of one row gets the pooled value. Until the noise model is known, it would
    /// hide a wrong target and take it for a sign that all levels differ widely.
    pub pools_singles: bool,
}

/// A formula, with its derivatives and what they say of its effects.
#[derive(Clone)]
pub struct Estimate {
    pub mixed: Mixed,
    /// The leaves that have a fitted number, or an effect.
    pub places: Vec<usize>,
    /// For each effect, its rank among those.
    pub ranks: Vec<usize>,
    /// In the user's units.
    pub loss: f64,
    pub outputs: Vec<f64>,
    pub sqrt_weights: Vec<f64>,
    /// These and the residuals are weighted.
    slopes: Vec<f64>,
    pub residuals: Vec<f64>,
    /// What turns a change of the loss into one of the deviance of all rows.
    pub precision: f64,
    pub shrinkages: Vec<Shrinkage>,
}

impl<'a> Rows<'a> {
    pub fn new(data: &'a Dataset, subset: &'a Subset) -> Self {
        Self {
            data,
            subset,
            criterion: Criterion::new(data, data.effective_rows(&subset.weights)),
            target: subset.rows.iter().map(|&row| data.target[row]).collect(),
            codes: vec![OnceCell::new(); data.categories.len()],
            pools_singles: false,
        }
    }

    pub fn codes(&self, category: usize) -> &[u32] {
        let Category { codes: all, levels, .. } = &self.data.categories[category];
        self.codes[category].get_or_init(|| {
            let (codes, mut counts) =
                (self.subset.rows.iter().map(|&row| all[row]), vec![0; levels + 1]);
            codes.clone().for_each(|code| counts[code as usize] += 1);
            let is_pooled = |code: u32| self.pools_singles && counts[code as usize] == 1;
            codes.map(|code| if is_pooled(code) { *levels as u32 } else { code }).collect()
        })
    }

    /// The columns that a tree reads, with each effect's deviations from its pooled value.
    fn table(&self, Mixed { tree, effects }: &Mixed) -> Result<Table<f64>> {
        let column = |&name: &Name| -> Vec<f64> {
            let Some(effect) = effects.iter().find(|effect| effect.name == name) else {
                let all = self.data.table.column(name);
                return self.subset.rows.iter().map(|&row| all[row]).collect();
            };
            let deviation = |&code: &u32| effect.values[code as usize] - effect.pooled();
            self.codes(effect.category).iter().map(deviation).collect()
        };
        let names = tree.names();
        let table = Table::of_numbers(&names, names.iter().map(column), self.target.len(), 0)?;
        Ok(table.with_definitions(&self.data.algebra.own))
    }

    /// `None` if it is undefined on some row. Earlier estimates have spent `freedom` of the rows.
    pub fn estimate(&self, mixed: Mixed, freedom: f64) -> Result<Option<Estimate>> {
        // An effect is written as its pooled value plus a deviation, to get the slope by it.
        let (fitted, mut nodes) = (constant_places(&mixed.tree), Vec::new());
        let (mut places, mut leaves, mut ranks) =
            (Vec::new(), Vec::new(), vec![0; mixed.effects.len()]);
        for (place, &node) in mixed.tree.nodes().iter().enumerate() {
            let effect = mixed.effects.iter().position(|effect| effect.kind() == node.kind);
            if let Some(at) = effect {
                ranks[at] = places.len();
                nodes.extend([
                    Function::Mul.into(),
                    Node::constant(node.number),
                    Function::Add.into(),
                ]);
            }
            if effect.is_some() || fitted.contains(&place) {
                places.push(place);
                leaves.push(nodes.len());
            }
            nodes.extend(effect.map(|at| Node::constant(mixed.effects[at].pooled())));
            nodes.push(if effect.is_some() { node.kind.into() } else { node });
        }
        let (data, table) = (self.data, self.table(&mixed)?);
        let (width, scale) = (table.width(), data.target_scaling.scale);
        let mut residuals =
            Residuals::new(&*data.likelihood, scale, &self.target, &self.subset.weights);
        let mut slopes = vec![0.0; width * leaves.len()];
        for_each_block(&Tree::new(nodes)?, &leaves, &table, |from, block, gradients| {
            residuals.outputs[from..][..block.len()].copy_from_slice(block);
            for (column, part) in
                slopes.chunks_exact_mut(width).zip(gradients.chunks_exact(block.len()))
            {
                column[from..][..block.len()].copy_from_slice(part);
            }
        })?;
        let loss = residuals.measure();
        if !loss.is_finite() {
            return Ok(None);
        }
        for column in slopes.chunks_exact_mut(width) {
            let weighted = |(slope, root): (&mut f64, &f64)| {
                *slope = if slope.is_finite() { *slope * root } else { 0.0 }
            };
            column.iter_mut().zip(residuals.sqrt_weights.iter()).for_each(weighted);
        }
        let (Criterion { rows, floor, .. }, unit) = (self.criterion, data.loss_unit());
        let left = (rows - freedom - places.len() as f64).max(rows.sqrt());
        let mut estimate = Estimate {
            precision: left * data.likelihood.slope((loss / unit).max(floor)) / unit,
            outputs: residuals.outputs.to_vec(),
            sqrt_weights: residuals.sqrt_weights.to_vec(),
            residuals: residuals.weighted.to_vec(),
            shrinkages: Vec::new(),
            mixed,
            places,
            ranks,
            loss,
            slopes,
        };
        let shrinkage = |at: usize| Shrinkage::new(&self.own_evidence(&estimate, at, &[]));
        estimate.shrinkages = (0..estimate.ranks.len()).map(shrinkage).collect();
        // Effects of one category take up much of each other, and would then seem not to vary.
        let beyond_others = |(at, effect): (usize, &super::Effect)| {
            let known = self.known(&estimate, effect.category, Some(estimate.ranks[at]));
            match known.is_empty() {
                true => estimate.shrinkages[at],
                false => Shrinkage::new(&self.own_evidence(&estimate, at, &known)),
            }
        };
        estimate.shrinkages =
            estimate.mixed.effects.iter().enumerate().map(beyond_others).collect();
        Ok(Some(estimate))
    }

    /// With the rank of each constant that is an unknown.
    pub fn equations(&self, estimate: &Estimate) -> (Equations, Vec<usize>) {
        let effects = &estimate.mixed.effects;
        // A pooled value of 0 or 1 is held, as another constant carries the level or the scale.
        let is_held = |rank: &usize| {
            let mut own = effects.iter().zip(&estimate.ranks).filter(|one| one.1 == rank);
            effects.len() > 1 && own.any(|(effect, _)| [0.0, 1.0].contains(&effect.pooled()))
        };
        let free: Vec<usize> = (0..estimate.places.len()).filter(|rank| !is_held(rank)).collect();
        let deviations: Vec<Vec<f64>> =
            (0..effects.len()).map(|at| estimate.mixed.deviations(at).collect()).collect();
        let block = |(at, ridge): (usize, f64)| Block {
            slopes: estimate.slopes(estimate.ranks[at]),
            codes: self.codes(effects[at].category),
            deviations: &deviations[at],
            ridge,
        };
        let blocks: Vec<_> = estimate.ridges().enumerate().map(block).collect();
        let columns: Vec<_> = free.iter().map(|&rank| estimate.slopes(rank)).collect();
        let room = self.data.config.levels.dense_levels;
        (Equations::new(&columns, &blocks, &estimate.residuals, room), free)
    }

    /// Until a step gains little, or `steps` of them have not gained much.
    pub fn fit(&self, mut estimate: Estimate, mut steps: usize) -> Result<Estimate> {
        let (config, floor) =
            (&self.data.config, 1e-6 * self.criterion.floor * self.data.loss_unit());
        for _ in 0..config.optimiser.most_steps {
            let ((equations, free), before) =
                (self.equations(&estimate), estimate.penalised(&estimate));
            let mut better = None;
            for factored in DAMPINGS.iter().filter_map(|&damping| equations.factored(damping)) {
                let Ok(moved) = estimate.moved(&factored.step(), &free, &equations.starts) else {
                    continue;
                };
                better = self
                    .estimate(moved, estimate.freedom())?
                    .filter(|trial| trial.penalised(&estimate) <= before);
                if better.is_some() {
                    break;
                }
            }
            let Some(better) = better else { break };
            let left = better.penalised(&estimate) / before;
            steps -= usize::from(better.loss > config.optimiser.free_step * estimate.loss);
            estimate = better;
            if steps == 0 || left > 1.0 - config.finishing.tolerance || estimate.loss <= floor {
                break;
            }
        }
        Ok(estimate)
    }

    /// For each effect, each row's value as the rows of other folds tell it. A formula then gains
    /// nothing from what a level's value has learnt of the row's own noise (cross-fitting).
    pub fn cross_fitted(&self, estimate: &Estimate) -> Vec<Column> {
        let folds = self.data.config.levels.folds;
        let column = |(at, effect): (usize, &super::Effect)| {
            let (codes, levels) = (self.codes(effect.category), effect.values.len());
            let mut seen = vec![0; levels];
            let cell = |&code: &u32| {
                seen[code as usize] += 1;
                code * folds + seen[code as usize] % folds
            };
            let (cells, slopes): (Vec<u32>, _) =
                (codes.iter().map(cell).collect(), estimate.slopes(estimate.ranks[at]));
            let [information, scores] = [slopes, &estimate.residuals]
                .map(|other| by_level(&cells, levels * folds as usize, slopes, other));
            let (whole, variance) =
                (self.own_evidence(estimate, at, &[]), estimate.shrinkages[at].variance);
            let mut column = effect.column(self.data);
            for ((&row, &code), &cell) in self.subset.rows.iter().zip(codes).zip(&cells) {
                let Some(whole) = whole.get(code as usize) else { continue };
                let [information, score] =
                    [&information, &scores].map(|sums| estimate.precision * sums[cell as usize]);
                let rest = whole.information - information;
                let score = whole.score - score - information * (column[row] - effect.pooled());
                let others = Evidence { information: rest, score };
                let is_told = rest > 1e-9 * whole.information;
                column[row] = effect.pooled() + if is_told { others.shrunk(variance) } else { 0.0 };
            }
            (effect.clone(), column)
        };
        estimate.mixed.effects.iter().enumerate().map(column).collect()
    }
}

impl Mixed {
    fn deviations(&self, at: usize) -> impl Iterator<Item = f64> {
        let effect = &self.effects[at];
        effect.values[..effect.values.len() - 1].iter().map(|value| value - effect.pooled())
    }
}

impl Estimate {
    /// Of the outputs by the leaf of this rank.
    pub fn slopes(&self, rank: usize) -> &[f64] {
        &self.slopes[rank * self.outputs.len()..][..self.outputs.len()]
    }

    pub fn freedom(&self) -> f64 {
        self.shrinkages.iter().map(|one| one.freedom).sum()
    }

    /// For each effect, the loss of a deviation of 1 under its prior.
    pub fn ridges(&self) -> impl Iterator<Item = f64> {
        self.shrinkages.iter().zip(&self.ranks).map(|(shrinkage, &rank)| {
            let stiffest = 1e4 * crate::optimize::dot(self.slopes(rank), self.slopes(rank));
            (1.0 / (self.precision * shrinkage.variance)).min(stiffest)
        })
    }

    /// With the priors of `other`.
    pub fn penalised(&self, other: &Self) -> f64 {
        let penalty = |(at, ridge): (usize, f64)| {
            ridge * self.mixed.deviations(at).map(|own| own * own).sum::<f64>()
        };
        self.loss + other.ridges().enumerate().map(penalty).sum::<f64>()
    }

    /// Fails if a number is then not finite.
    fn moved(&self, step: &[f64], free: &[usize], starts: &[usize]) -> Result<Mixed> {
        let (mut nodes, mut effects) =
            (self.mixed.tree.nodes().to_vec(), self.mixed.effects.clone());
        for (rank, change) in free.iter().zip(step) {
            match self.ranks.iter().position(|own| own == rank) {
                Some(at) => effects[at].values.iter_mut().for_each(|value| *value += change),
                None => nodes[self.places[*rank]].number += change,
            }
        }
        for (effect, &start) in effects.iter_mut().zip(starts) {
            let levels = effect.values.len() - 1;
            effect.values[..levels]
                .iter_mut()
                .zip(&step[start..])
                .for_each(|(value, change)| *value += change);
        }
        Ok(Mixed { tree: Tree::new(nodes)?, effects })
    }
}
