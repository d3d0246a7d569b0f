//! The remembered outputs of every subtree, so that a child costs only its new nodes.

use std::ops::Range;

use memmap2::MmapMut;

use super::table::block_len;
use super::truths::TruthMemo;
use super::word::Batch;
use super::{Operand, Table, Word};
use crate::functions::{Kernel, Meaning};
use crate::tree::Cell;
use crate::vector::{NATIVE, prefetch};
use crate::{Forest, Function, Id, Kind, Result, Workers};

/// Beyond this size, prefetching operands saves more time than it takes.
const CACHED_BYTES: usize = 8 << 20;
/// New cells are computed in batches of this size, so that a parent finds its child in the cache.
const BATCH_BYTES: usize = 512 << 10;
/// How many cells ahead operands are prefetched.
const LOOK_AHEAD: usize = 4;

/// Outputs for the first cells of one forest on one table.
pub struct Memo {
    budget_bytes: usize,
    /// The bytes per cell.
    stride: usize,
    known: usize,
    /// The whole budget, of which only the pages in use cost memory.
    memory: Option<MmapMut>,
    pub(super) truths: TruthMemo,
}

impl Memo {
    pub const DEFAULT_BUDGET: usize = 256 << 20;

    pub fn new(budget_bytes: usize) -> Self {
        Self { budget_bytes, stride: 0, known: 0, memory: None, truths: TruthMemo::default() }
    }

    /// Brings the memo up to date and returns every cell's outputs, one after another.
    ///
    /// Returns `None` where a memo would be slower. Beyond a block of rows, fetching a subtree's
    /// outputs from memory is slower than computing them again in the cache.
    pub(super) fn update<W: Word>(
        &mut self,
        table: &Table<W>,
        forest: &Forest,
        workers: &Workers,
    ) -> Result<Option<&[W]>> {
        let (width, cells) = (table.width(), forest.cells().len());
        if width > block_len::<W>() || cells * width * size_of::<W>() > self.budget_bytes {
            return Ok(None);
        }
        self.stride = width * size_of::<W>();
        self.memory = self.memory.take().or_else(|| reserve(self.budget_bytes));
        let Some(memory) = &mut self.memory else { return Ok(None) };
        let words: &mut [W] = bytemuck::cast_slice_mut(&mut memory[..cells * self.stride]);
        let is_large = cells * self.stride > CACHED_BYTES;
        let batch = BATCH_BYTES / (self.stride + size_of::<Cell>());
        while self.known < cells {
            workers.check()?;
            let new = self.known as Id..cells.min(self.known + batch) as Id;
            compute_cells(table, forest, new.clone(), words, is_large)?;
            self.known = new.end as usize;
        }
        Ok(Some(words))
    }

    /// Follows [`Forest::retain`], given what it returned.
    pub fn retain(&mut self, former: &[Id]) {
        self.truths.retain(former);
        self.known = former.partition_point(|&old| (old as usize) < self.known);
        let Some(memory) = self.memory.as_deref_mut() else { return };
        for (new, old) in former[..self.known].iter().map(|&old| old as usize).enumerate() {
            let mut copy = |len: usize| memory.copy_within(old * len..old * len + len, new * len);
            // A constant length spares a call.
            match self.stride {
                8 => copy(8),
                16 => copy(16),
                32 => copy(32),
                stride => copy(stride),
            }
        }
    }
}

fn reserve(bytes: usize) -> Option<MmapMut> {
    let memory = MmapMut::map_anon(bytes).ok()?;
    // Huge pages avoid most page faults and address translations. Small ones still work.
    #[cfg(target_os = "linux")]
    let _ = memory.advise(memmap2::Advice::HugePage);
    Some(memory)
}

fn compute_cells<W: Word>(
    table: &Table<W>,
    forest: &Forest,
    mut cells: Range<Id>,
    words: &mut [W],
    is_large: bool,
) -> Result<()> {
    let width = table.width();
    if W::PADDING == 1 && !forest.has_bundles() && table.externals().next().is_none() {
        // A few words cost less to compute than to sort, and a constant width removes the loop.
        match width {
            1 => return cells.try_for_each(|id| compute(table, forest, id, words, 1)),
            2 => return cells.try_for_each(|id| compute(table, forest, id, words, 2)),
            4 => return cells.try_for_each(|id| compute(table, forest, id, words, 4)),
            _ => {}
        }
    }
    let mut order = by_level_and_function(forest, cells);
    if forest.has_bundles() {
        order.retain(|&(id, _)| !forest[id].is_bundle());
    }
    for cells in order.chunk_by(|a, b| a.1 == b.1) {
        let mut ids = cells.iter().map(|&(id, _)| id);
        match forest[cells[0].0].kind {
            Kind::Function(function) => {
                function.specialize(Cells { forest, cells, words, width, is_large })
            }
            Kind::Opaque { .. } => {
                super::external::compute_all(table, forest, ids.collect(), words)?
            }
            _ => ids.try_for_each(|id| compute(table, forest, id, words, width))?,
        }
    }
    Ok(())
}

/// The cells, each with a key that is equal for those of one height and function, in its order.
/// Cells with one key are independent, and none needs a later one.
fn by_level_and_function(forest: &Forest, cells: Range<Id>) -> Vec<(Id, u32)> {
    let kinds = Function::ALL.len() as u32 + 1;
    let key = |cell: &Cell| {
        cell.levels * kinds
            + if let Kind::Function(function) = cell.kind { function as u32 + 1 } else { 0 }
    };
    let keys: Vec<u32> =
        forest.cells()[cells.start as usize..cells.end as usize].iter().map(key).collect();
    let mut starts = vec![0u32; keys.iter().max().map_or(0, |&largest| largest as usize + 2)];
    keys.iter().for_each(|&key| starts[key as usize + 1] += 1);
    (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
    let mut order = vec![(0, 0); keys.len()];
    for (id, key) in cells.zip(keys) {
        order[starts[key as usize] as usize] = (id, key);
        starts[key as usize] += 1;
    }
    order
}

/// Independent cells of one function.
struct Cells<'a, W> {
    forest: &'a Forest,
    cells: &'a [(Id, u32)],
    words: &'a mut [W],
    width: usize,
    /// Whether the memo has outgrown the CPU's caches.
    is_large: bool,
}

impl<W: Word> Kernel for Cells<'_, W> {
    type Output = ();

    fn run<M: Meaning>(self) {
        W::apply_each::<M>(self);
    }
}

impl<W: Word> Batch<W> for Cells<'_, W> {
    #[inline(always)]
    fn for_each(self, apply: impl Fn(&[Operand<W>; 3], &mut [W])) {
        let Self { forest, cells, words, width, is_large } = self;
        let simd = NATIVE.filter(|_| is_large);
        for (index, &(id, _)) in cells.iter().enumerate() {
            if let (Some(_), Some(&(ahead, _))) = (simd, cells.get(index + LOOK_AHEAD)) {
                let [a, b, c] = forest[ahead].children;
                prefetch(simd, words, [a, b, c, ahead].map(|id| id as usize * width), width);
            }
            let (done, rest) = words.split_at_mut(id as usize * width);
            apply(&operands(&forest[id], done, width), &mut rest[..width]);
        }
    }
}

#[inline(always)]
fn operands<'a, W: Word>(cell: &Cell, done: &'a [W], width: usize) -> [Operand<'a, W>; 3] {
    let operand = |child: Id| Operand {
        values: &done[child as usize * width..][..width],
        scale: W::from_number(1.0),
    };
    let [a, b, c] = cell.children;
    [operand(a), operand(b), operand(c)]
}

#[inline(always)]
fn compute<W: Word>(
    table: &Table<W>,
    forest: &Forest,
    id: Id,
    words: &mut [W],
    width: usize,
) -> Result<()> {
    let (done, rest) = words.split_at_mut(id as usize * width);
    let (cell, out) = (&forest[id], &mut rest[..width]);
    if cell.size > 1 {
        return table.apply(cell.kind, &operands(cell, done, width), out);
    }
    let scale = W::from_number(forest.node(id).number);
    Operand { values: table.read(table.place(cell.kind), 0), scale }.write_to(out);
    Ok(())
}
