//! Trees compiled to instructions that run over a table one block at a time.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::table::block_len;
use super::{Operand, Table, Word};
use crate::vector::{Aligned, aligned, vectorized};
use crate::{Forest, Id, Kind, Result, Tree};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    /// A leaf: its place in the table, and the bits of its number.
    Leaf(Option<usize>, u64),
    /// An instruction's result: first the instruction's index, then the slot that it is given.
    Computed(u32),
}

/// Hashes one word, which is quicker than the four of a derived hash.
impl Hash for Source {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match *self {
            Self::Leaf(place, bits) => bits.rotate_left(32) ^ place.unwrap_or(1) as u64,
            Self::Computed(index) => index.into(),
        });
    }
}

const UNUSED: Source = Source::Leaf(None, 0);

#[derive(Clone, Copy)]
enum Action {
    Apply {
        function: Kind,
        slot: u32,
    },
    /// Keeps a copy of the first source, for a function with more arguments than fit here.
    Hold,
    /// Applies a function to the copies that were kept.
    ApplyToHeld {
        function: Kind,
        slot: u32,
    },
    /// The first source holds the outputs of the root with this index.
    Deliver {
        root: u32,
    },
}

#[derive(Clone, Copy)]
struct Instruction {
    action: Action,
    sources: [Source; 3],
}

/// Computes a set of trees. A subtree that several share is computed once per block.
pub struct Program<'t, W> {
    table: &'t Table<W>,
    instructions: Vec<Instruction>,
    slots: usize,
}

/// The blocks of intermediate results. One serves any number of programs.
pub struct Scratch<W>(Aligned<W>);

impl<W: Word> Default for Scratch<W> {
    fn default() -> Self {
        Self(aligned(W::zeroed(), 0))
    }
}

impl<'t, W: Word> Program<'t, W> {
    pub fn new(table: &'t Table<W>, forest: &Forest, roots: &[Id]) -> Self {
        let mut deliveries: Vec<(Id, u32)> = roots.iter().copied().zip(0..).collect();
        deliveries.sort_unstable();
        let mut deliveries = deliveries.into_iter().peekable();
        let used = forest.reachable(roots.iter().copied());
        // Looking for equal subtrees costs more than computing them again on a few rows.
        let mut known = (table.width() > block_len::<W>()).then(|| {
            let cells = used.iter().filter(|&&is_used| is_used).count();
            FxHashMap::with_capacity_and_hasher(cells * 2 / 3, FxBuildHasher)
        });
        let mut instructions = Vec::with_capacity(forest.cells().len());
        let mut sources = vec![UNUSED; forest.cells().len()];
        for id in (1..used.len() as Id).filter(|&id| used[id as usize]) {
            let cell = &forest[id];
            let source = if cell.size == 1 {
                Source::Leaf(table.place(cell.kind), forest.node(id).number.to_bits())
            } else if forest.has_bundles() && cell.is_bundle() {
                continue;
            } else if forest.has_bundles() && cell.kind.arity() > Forest::BRANCHES {
                instructions.extend(forest.arguments(id).map(|argument| Instruction {
                    action: Action::Hold,
                    sources: [sources[argument as usize], UNUSED, UNUSED],
                }));
                let action = Action::ApplyToHeld { function: cell.kind, slot: 0 };
                instructions.push(Instruction { action, sources: [UNUSED; 3] });
                Source::Computed(instructions.len() as u32 - 1)
            } else {
                let sources = cell.children.map(|child| sources[child as usize]);
                let mut emit = || {
                    instructions.push(Instruction {
                        action: Action::Apply { function: cell.kind, slot: 0 },
                        sources,
                    });
                    Source::Computed(instructions.len() as u32 - 1)
                };
                match &mut known {
                    Some(known) => *known.entry((cell.kind.code(), sources)).or_insert_with(emit),
                    None => emit(),
                }
            };
            sources[id as usize] = source;
            while let Some((_, root)) = deliveries.next_if(|&(root, _)| root == id) {
                instructions.push(Instruction {
                    action: Action::Deliver { root },
                    sources: [source, UNUSED, UNUSED],
                });
            }
        }
        let slots = assign_slots(&mut instructions);
        Self { table, instructions, slots }
    }

    /// `forest` is only room to work in.
    pub fn of_trees(table: &'t Table<W>, forest: &mut Forest, trees: &[Tree]) -> Self {
        forest.clear();
        let roots: Vec<Id> = trees.iter().map(|tree| forest.plant(tree)).collect();
        Self::new(table, forest, &roots)
    }

    /// A rough cost of running every block.
    pub fn nanoseconds(&self) -> usize {
        self.instructions.len() * self.table.width() * size_of::<W>() / 32
    }

    /// The ranges of words that [`run`](Self::run) takes.
    pub fn blocks(&self) -> impl ExactSizeIterator<Item = Range<usize>> + Send + use<W> {
        let (width, len) = (self.table.width(), block_len::<W>());
        (0..width).step_by(len).map(move |start| start..width.min(start + len))
    }

    /// Calls `deliver` with each root's index and its outputs on `block`.
    pub fn run(
        &self,
        block: Range<usize>,
        scratch: &mut Scratch<W>,
        mut deliver: impl FnMut(usize, &[W]),
    ) -> Result<()> {
        let (len, one) = (block.len(), W::from_number(1.0));
        if scratch.0.len() < (self.slots + 1) * len {
            scratch.0.resize((self.slots + 1) * len, W::zeroed());
        }
        let mut held = Vec::new();
        vectorized!({
            for instruction in &self.instructions {
                let target = match instruction.action {
                    Action::Apply { slot, .. } | Action::ApplyToHeld { slot, .. } => slot as usize,
                    Action::Deliver { .. } | Action::Hold => self.slots,
                };
                let (before, rest) = scratch.0.split_at_mut(target * len);
                let (out, after) = rest.split_at_mut(len);
                let mut operands = [Operand { values: &[], scale: one }; 3];
                for (operand, source) in operands.iter_mut().zip(&instruction.sources) {
                    match *source {
                        Source::Leaf(place, bits) => {
                            let scale = W::from_number(f64::from_bits(bits));
                            *operand =
                                Operand { values: self.table.read(place, block.start), scale };
                        }
                        Source::Computed(slot) if (slot as usize) < target => {
                            operand.values = &before[slot as usize * len..]
                        }
                        Source::Computed(slot) => {
                            operand.values = &after[(slot as usize - target - 1) * len..]
                        }
                    }
                }
                match (instruction.action, instruction.sources[0]) {
                    (Action::Apply { function, .. }, _) => {
                        self.table.apply(function, &operands, out)?
                    }
                    (Action::Hold, _) => {
                        operands[0].write_to(out);
                        held.push(out.to_vec());
                    }
                    (Action::ApplyToHeld { function, .. }, _) => {
                        self.table.apply_to_all(function, &std::mem::take(&mut held), out)?
                    }
                    (Action::Deliver { root }, Source::Computed(_)) => {
                        deliver(root as usize, &operands[0].values[..len])
                    }
                    (Action::Deliver { root }, Source::Leaf(..)) => {
                        operands[0].write_to(out);
                        deliver(root as usize, out);
                    }
                }
            }
            Ok(())
        })
    }
}

/// Gives each result a slot that is free from its instruction to its last use, reusing the most
/// recent, which is still in the cache. Returns the number of slots.
fn assign_slots(instructions: &mut [Instruction]) -> usize {
    let mut slot_of: Vec<Option<u32>> = vec![None; instructions.len()];
    let (mut free, mut slots) = (Vec::new(), 0);
    for (index, instruction) in instructions.iter_mut().enumerate().rev() {
        for source in &mut instruction.sources {
            if let Source::Computed(result) = source {
                *result = *slot_of[*result as usize].get_or_insert_with(|| {
                    free.pop().unwrap_or_else(|| {
                        slots += 1;
                        slots - 1
                    })
                });
            }
        }
        if let Action::Apply { slot, .. } | Action::ApplyToHeld { slot, .. } =
            &mut instruction.action
        {
            *slot = slot_of[index].expect("every result is used");
            free.push(*slot);
        }
    }
    slots as usize
}
