//! Whether trees are true on each row of a table of numbers.
//!
//! A gate sees only whether each argument is above 0 or undefined. So the gates at the top of a
//! tree work on 64 rows at a time, and only the *tests* below them, such as comparisons, are
//! computed as numbers. Bits are small enough to remember, so a child costs at most one test.

use super::program::{Program, Scratch};
use super::{Evaluator, Operand, Table, Word, block_len};
use crate::vector::{Lanes, vectorized};
use crate::{Forest, Function, Id, Kind, Result, Tree, Workers};

const BUDGET_BYTES: usize = 128 << 20;
/// The words of a block of rows.
const BLOCK_WORDS: usize = block_len::<f64>() / 64;

/// A bit for each row, and perhaps some more. `is_true` means nothing where a row is undefined.
#[derive(Clone, Copy)]
pub struct Truths<'a> {
    pub is_true: &'a [u64],
    pub is_undefined: &'a [u64],
}

/// The truths of some cells of one forest on one table.
#[derive(Default)]
pub(super) struct TruthMemo {
    /// For each cell its true rows, and then its undefined ones if it has any. Empty if unknown.
    cells: Vec<Box<[u64]>>,
    bytes: usize,
    /// A clear bit for each row.
    zeros: Vec<u64>,
    room: Forest,
}

impl Evaluator {
    /// Calls `deliver` with each root's truths, in order.
    pub fn truths(
        &mut self,
        table: &Table<f64>,
        forest: &Forest,
        roots: &[Id],
        mut deliver: impl FnMut(Truths),
    ) -> Result<()> {
        if table.width() <= block_len::<f64>() {
            // The memo of numbers holds such a table.
            for outputs in self.outputs(table, forest, roots)?.chunks(table.used_width()) {
                let [is_true, is_undefined] = &bits(outputs);
                deliver(Truths { is_true, is_undefined });
            }
            return Ok(());
        }
        let (memo, mut rest) = (&mut self.memo.truths, roots);
        while !rest.is_empty() {
            let (done, later) = rest.split_at(memo.learn(table, forest, rest, &self.workers)?);
            done.iter().for_each(|&root| deliver(memo.of(root)));
            rest = later;
        }
        Ok(())
    }
}

fn gate(kind: Kind) -> Option<Function> {
    if let Kind::Function(function) = kind {
        Some(function).filter(|one| one.is_logic())
    } else {
        None
    }
}

/// The true rows and the undefined ones of at most a block.
#[inline(never)]
fn bits(outputs: &[f64]) -> [[u64; BLOCK_WORDS]; 2] {
    let [mut is_true, mut is_undefined] = [[0; BLOCK_WORDS]; 2];
    let (whole, rest) = outputs.as_chunks::<64>();
    vectorized!(zero: f64 => for (word, values) in whole.iter().enumerate() {
        (is_true[word], is_undefined[word]) = word_of(zero, values);
    });
    if !rest.is_empty() {
        is_true[whole.len()] = which(rest, |value| value > 0.0);
        is_undefined[whole.len()] = which(rest, f64::is_nan);
    }
    [is_true, is_undefined]
}

#[inline(always)]
fn word_of<V: Lanes<Scalar = f64>>(zero: V, values: &[f64; 64]) -> (u64, u64) {
    let (mut is_true, mut sum) = (0, zero);
    for (group, stored) in V::groups(values, 64 / V::LEN).iter().enumerate() {
        let value = zero.read(stored);
        is_true |= zero.which_below(value) << (group * V::LEN);
        sum = sum + value;
    }
    let is_finite = sum.magnitude().all_below(zero.of(f64::INFINITY));
    (is_true, if is_finite { 0 } else { which(values, f64::is_nan) })
}

#[inline(always)]
fn which(values: &[f64], test: impl Fn(f64) -> bool) -> u64 {
    let mut word = 0;
    for (bit, &value) in values.iter().enumerate() {
        word |= u64::from(test(value)) << bit;
    }
    word
}

impl TruthMemo {
    fn of(&self, id: Id) -> Truths<'_> {
        let words = &self.cells[id as usize][..];
        let (is_true, rest) =
            words.split_at_checked(self.zeros.len()).unwrap_or((&self.zeros, &[]));
        Truths { is_true, is_undefined: if rest.is_empty() { &self.zeros } else { rest } }
    }

    fn keep(&mut self, id: Id, mut words: Vec<u64>, is_undefined: &[u64]) {
        if is_undefined.iter().fold(0, |any, word| any | word) != 0 {
            words.extend(is_undefined);
        }
        self.bytes += size_of_val(&words[..]);
        self.cells[id as usize] = words.into();
    }

    /// Computes as many of the first of `roots` as the budget allows, and returns their count.
    fn learn(
        &mut self,
        table: &Table<f64>,
        forest: &Forest,
        roots: &[Id],
        workers: &Workers,
    ) -> Result<usize> {
        if self.bytes > BUDGET_BYTES {
            *self = Self::default();
        }
        let width = table.width().div_ceil(block_len::<f64>()) * BLOCK_WORDS;
        self.zeros.resize(width, 0);
        self.cells.resize(forest.cells().len(), Box::default());
        let (mut new, mut count) = (Vec::new(), 0);
        while count < roots.len() && new.len() * 16 * width < BUDGET_BYTES / 4 {
            let mut next = new.len();
            let is_new = |id: &Id| self.cells[*id as usize].is_empty();
            new.extend(Some(roots[count]).filter(is_new));
            while let Some(&id) = new.get(next) {
                if gate(forest[id].kind).is_some() {
                    new.extend(forest.arguments(id).filter(is_new));
                }
                next += 1;
            }
            count += 1;
        }
        // Cells come after their children.
        new.sort_unstable();
        new.dedup();
        let tests: Vec<Id> = new.extract_if(.., |id| gate(forest[*id].kind).is_none()).collect();
        self.test(table, forest, &tests, workers)?;
        new.into_iter().for_each(|id| self.combine(forest, id));
        Ok(count)
    }

    fn test(
        &mut self,
        table: &Table<f64>,
        forest: &Forest,
        tests: &[Id],
        workers: &Workers,
    ) -> Result<()> {
        if tests.is_empty() {
            return Ok(());
        }
        // A program of the run's own forest would cost a sweep of all its cells.
        let trees: Vec<Tree> = tests.iter().map(|&id| forest.tree(id)).collect();
        let program = Program::of_trees(table, &mut self.room, &trees);
        let mut found = vec![[[0; BLOCK_WORDS]; 2]; program.blocks().len() * tests.len()];
        workers.for_each(
            found.chunks_mut(tests.len()).zip(program.blocks()),
            program.nanoseconds(),
            Scratch::default,
            |scratch, (found, block)| {
                program.run(block, scratch, |test, outputs| found[test] = bits(outputs))
            },
        )?;
        for (index, &id) in tests.iter().enumerate() {
            let [is_true, is_undefined] = [0, 1].map(|plane| {
                let blocks = found[index..].iter().step_by(tests.len());
                blocks.map(|block| block[plane]).collect::<Vec<_>>().into_flattened()
            });
            self.keep(id, is_true, &is_undefined);
        }
        Ok(())
    }

    fn combine(&mut self, forest: &Forest, id: Id) {
        let (function, children) =
            (gate(forest[id].kind).expect("it is no test"), forest[id].children);
        let [a, b, c] = children.map(|child| self.of(child));
        let operands = [a, b, c].map(|one| Operand { values: one.is_true, scale: u64::MAX });
        let (mut is_true, mut is_undefined) = (self.zeros.clone(), Vec::new());
        vectorized!(u64::apply(function, &operands, &mut is_true));
        if children.iter().any(|&child| self.cells[child as usize].len() > is_true.len()) {
            is_undefined.extend((0..is_true.len()).map(|at| {
                // `if` ignores the branch not taken.
                let [of_b, of_c] = if function == Function::If {
                    [a.is_true[at], !a.is_true[at]]
                } else {
                    [u64::MAX; 2]
                };
                a.is_undefined[at] | b.is_undefined[at] & of_b | c.is_undefined[at] & of_c
            }));
        }
        self.keep(id, is_true, &is_undefined);
    }

    /// Follows [`Forest::retain`], given what it returned.
    pub(super) fn retain(&mut self, former: &[Id]) {
        let kept =
            former.iter().map_while(|&old| self.cells.get_mut(old as usize).map(std::mem::take));
        self.cells = kept.collect();
        self.bytes = self.cells.iter().map(|words| size_of_val(&words[..])).sum();
    }
}
