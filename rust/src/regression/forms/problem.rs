//! A formula on some rows: its outputs, its loss and its slopes by the constants.

use std::ops::Range;

use super::formula::{Formula, linear_constants, name_of, subtree_ends};
use crate::eval::derivatives::ReverseMode;
use crate::eval::interval::Interval;
use crate::eval::tape::{Input, Source, Tape};
use crate::eval::value_at;
use crate::memory::require_room;
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Residuals;
use crate::regression::sampling::Subset;
use crate::{Kind, Result};

/// The most rows that are computed at once, so that every step's values stay in the cache.
const BLOCK: usize = 512;

/// A constant that is fitted.
pub struct Slot {
    /// Its index in the formula.
    pub constant: usize,
    pub category: Option<usize>,
    /// The places of its values among all.
    pub range: Range<usize>,
    /// Each row's level, if it has a category.
    pub codes: Vec<u32>,
    pub limits: Interval,
    pub is_linear: bool,
}

/// What a variable of the tape reads.
enum Column {
    Known(Vec<f64>),
    Slot(usize),
}

/// The values of all slots, and their loss.
#[derive(Clone)]
pub struct Point {
    pub values: Vec<f64>,
    pub loss: f64,
}

pub struct Problem<'a> {
    pub data: &'a Dataset,
    pub formula: &'a Formula,
    pub subset: &'a Subset,
    pub slots: Vec<Slot>,
    /// For each node, its slot if it is one, and the place after its subtree.
    pub owners: Vec<Option<usize>>,
    pub ends: Vec<usize>,
    /// For each variable's node, its column.
    sources: Vec<Option<usize>>,
    columns: Vec<Column>,
    tape: Tape,
    reverse_mode: ReverseMode<f64>,
    /// A block of rows for each slot, and one for the outputs.
    blocks: Vec<Vec<f64>>,
    pub residuals: Residuals<'a, f64>,
    /// For each slot, from the last evaluation that wanted it.
    pub slopes: Vec<Vec<f64>>,
    /// Each row's working target and the root of its weight, before any formula is fitted.
    start: Vec<(f64, f64)>,
}

impl<'a> Problem<'a> {
    pub fn new(data: &'a Dataset, formula: &'a Formula, subset: &'a Subset) -> Result<Self> {
        let (tree, rows, scaling) = (&formula.tree, &subset.rows, data.target_scaling);
        let target: Vec<f64> = rows.iter().map(|&row| data.target[row]).collect();
        let residuals = Residuals::new(&*data.likelihood, scaling.scale, &target, &subset.weights);
        let (width, (tape, variables)) =
            (residuals.outputs.len(), Tape::of_tree(tree, &[], &Default::default())?);
        require_room(3 * variables.len(), 8 * width, format_args!("a form on {width} rows"))?;
        let block = width.min(BLOCK);
        let padded = || (0..width.next_multiple_of(block)).map(|at| rows[at.min(rows.len() - 1)]);
        let names: Vec<_> = variables.iter().map(|kind| kind.name_and_lag().0).collect();
        let mut columns: Vec<Option<Column>> = names.iter().map(|_| None).collect();
        let mut slots = Vec::<Slot>::new();
        for (index, constant) in formula.constants.iter().enumerate() {
            let Some(at) = names.iter().position(|&name| name == constant.name) else { continue };
            let (category, limits) = (constant.category, constant.limits);
            let code = |row: usize| category.map_or(0, |own| data.categories[own].codes[row]);
            columns[at] = Some(if constant.is_fixed {
                Column::Known(padded().map(|row| constant.values[code(row) as usize]).collect())
            } else {
                let first = slots.last().map_or(0, |slot| slot.range.end);
                let range = first..first + constant.values.len();
                let codes = category.map_or(Vec::new(), |_| padded().map(code).collect());
                slots.push(Slot {
                    constant: index,
                    category,
                    range,
                    codes,
                    limits,
                    is_linear: false,
                });
                Column::Slot(slots.len() - 1)
            });
        }
        let read = |(column, &name): (Option<Column>, _)| {
            column.unwrap_or_else(|| {
                let values = data.table.column(name);
                Column::Known(padded().map(|row| values[row]).collect())
            })
        };
        let columns: Vec<Column> = columns.into_iter().zip(&names).map(read).collect();
        let source = |node| names.iter().position(|&name| name_of(node) == Some(name));
        let sources: Vec<_> = tree.nodes().iter().map(source).collect();
        let owner = |source: &Option<usize>| match columns[(*source)?] {
            Column::Slot(slot) => Some(slot),
            Column::Known(_) => None,
        };
        let owners: Vec<_> = sources.iter().map(owner).collect();
        let are_linear = linear_constants(tree, &owners, slots.len());
        slots.iter_mut().zip(are_linear).for_each(|(slot, is_linear)| slot.is_linear = is_linear);
        let start = |(&target, root): (&f64, &f64)| {
            let (working, information) = data.likelihood.start(scaling.scaled(target));
            let is_same = working == scaling.scaled(target);
            let working = if is_same { target } else { scaling.shift + scaling.scale * working };
            (working, root * information.sqrt())
        };
        Ok(Self {
            start: target.iter().zip(residuals.sqrt_weights.iter()).map(start).collect(),
            slopes: vec![vec![0.0; width]; slots.len()],
            blocks: vec![vec![0.0; block]; slots.len() + 1],
            reverse_mode: ReverseMode::new(block),
            ends: subtree_ends(tree),
            data,
            formula,
            subset,
            slots,
            owners,
            sources,
            columns,
            tape,
            residuals,
        })
    }

    pub fn rows(&self) -> usize {
        self.subset.rows.len()
    }

    /// Those that the formula came with.
    pub fn values(&self) -> Vec<f64> {
        let own = |slot: &Slot| &self.formula.constants[slot.constant].values;
        self.slots.iter().flat_map(own).copied().collect()
    }

    pub fn formula_at(&self, values: &[f64]) -> Formula {
        let mut formula = self.formula.clone();
        for slot in &self.slots {
            let constant = &mut formula.constants[slot.constant];
            (constant.values, constant.has_start) = (values[slot.range.clone()].to_vec(), true);
        }
        formula
    }

    /// Gives all of a slot's levels the nearest value within its limits.
    pub fn set(&self, values: &mut [f64], slot: usize, value: f64) {
        let Slot { range, limits, .. } = &self.slots[slot];
        values[range.clone()].fill(value.clamp(limits.low, limits.high));
    }

    /// The slots of the subtree at `place`, once for each use.
    pub fn slots_in(&self, place: usize) -> impl Iterator<Item = usize> {
        self.owners[place..self.ends[place]].iter().flatten().copied()
    }

    /// The value of the subtree at `place` in one row.
    pub fn value(&self, place: usize, row: usize, values: &[f64]) -> f64 {
        let node = self.formula.tree.nodes()[place];
        let Kind::Function(function) = node.kind else {
            let read = |source: usize| match self.columns[source] {
                Column::Known(ref column) => column[row],
                Column::Slot(slot) => {
                    let Slot { range, codes, .. } = &self.slots[slot];
                    values[range.start + codes.get(row).map_or(0, |&code| code as usize)]
                }
            };
            return node.number * self.sources[place].map_or(1.0, read);
        };
        let (mut arguments, mut child) = ([0.0; 3], place + 1);
        for argument in &mut arguments[..function.arity()] {
            (*argument, child) = (self.value(child, row, values), self.ends[child]);
        }
        value_at(function, arguments)
    }

    /// The loss, infinite if undefined. Writes the outputs, and the slopes that are `wanted`.
    pub fn evaluate(&mut self, values: &[f64], wanted: impl Fn(&Slot) -> bool) -> f64 {
        let Self { slots, columns, tape, reverse_mode, blocks, residuals, slopes, .. } = self;
        let (outputs, blocks) = blocks.split_last_mut().expect("the outputs have a block");
        let (width, block) = (residuals.outputs.len(), outputs.len());
        let slot_of = |input: &Input| match input.source {
            Source::Variable(at) => match columns[at] {
                Column::Slot(slot) => Some(slot).filter(|&slot| wanted(&slots[slot])),
                Column::Known(_) => None,
            },
            _ => None,
        };
        for from in (0..width).step_by(block) {
            let rows = from..width.min(from + block);
            for ((slot, own), slopes) in slots.iter().zip(&mut *blocks).zip(&mut *slopes) {
                let values = &values[slot.range.clone()];
                if slot.category.is_some() {
                    let codes = own.iter_mut().zip(&slot.codes[from..]);
                    codes.for_each(|(value, &code)| *value = values[code as usize]);
                } else if from == 0 {
                    own.fill(values[0]);
                }
                if wanted(slot) {
                    slopes[rows.clone()].fill(0.0);
                }
            }
            let variables = &|at: usize| match columns[at] {
                Column::Known(ref column) => &column[from..],
                Column::Slot(slot) => &blocks[slot][..],
            };
            reverse_mode.forward(tape, &[], variables);
            reverse_mode.total(tape, &[], variables, outputs);
            residuals.outputs[rows.clone()].copy_from_slice(&outputs[..rows.len()]);
            let is_wanted = |input: &Input| slot_of(input).is_some();
            reverse_mode.backward(tape, &[], variables, is_wanted, |input, adjoint, _| {
                let Some(slot) = slot_of(input) else { return };
                let scale = adjoint.scale * input.scale(&[]);
                let pairs = slopes[slot][rows.clone()].iter_mut().zip(adjoint.values);
                pairs.for_each(|(slope, adjoint)| *slope += adjoint * scale);
            });
        }
        residuals.measure()
    }

    /// The outputs on the subset's rows, with the formula's own values.
    pub fn outputs(&mut self) -> Vec<f64> {
        self.evaluate(&self.values(), |_| false);
        self.residuals.outputs[..self.rows()].to_vec()
    }

    /// Poses the least-squares problem of the likelihood's own start, which suits outputs that may
    /// be far off.
    pub fn use_starting_weights(&mut self) {
        let Residuals { outputs, sqrt_weights, weighted, .. } = &mut self.residuals;
        for (at, &(target, root)) in self.start.iter().enumerate() {
            (sqrt_weights[at], weighted[at]) = (root, root * (target - outputs[at]));
        }
    }

    /// What the output should be in a row.
    pub fn working_target(&self, row: usize) -> f64 {
        self.start[row].0
    }

    /// A loss this low is rounding.
    pub fn floor(&self) -> f64 {
        self.data.loss_unit() * self.data.likelihood.of_errors(self.data.config.criterion.exact)
    }

    /// Whether `loss` is lower than `other` by more than the precision of a search.
    pub fn beats(&self, loss: f64, other: f64) -> bool {
        loss + self.data.config.forms.tie * loss.abs() + self.floor() < other
    }
}
