//! The gates that a circuit may use, and how to make any function of two signals from them.

use super::netlist::{Gate, Signal};

/// Truth tables of two signals a and b, in which bit a + 2b is the value.
pub const FIRST: u8 = 0b1010;
pub const SECOND: u8 = 0b1100;
/// The truth table of `if`.
const MULTIPLEXER: u8 = 0b1101_1000;

/// The smallest tree that computes a function of two signals.
#[derive(Clone, Copy)]
struct Recipe {
    gates: u32,
    /// Its inputs are truth tables, which have recipes of their own.
    root: Gate,
    arity: usize,
}

pub struct Basis {
    recipes: [Option<Recipe>; 16],
    pub multiplexer: Option<Gate>,
}

impl Basis {
    /// `functions` are each an arity of 1 to 3 and a [truth table](Gate::truth).
    pub fn new(functions: &[(usize, u8)]) -> Self {
        let gate = |index: usize| Gate {
            inputs: [0; 3],
            function: index as u16,
            truth: functions[index].1,
        };
        let multiplexer = functions.iter().position(|&own| own == (3, MULTIPLEXER)).map(gate);
        let mut basis = Self { recipes: [None; 16], multiplexer };
        for signal in [FIRST, SECOND] {
            basis.recipes[signal as usize] =
                Some(Recipe { gates: 0, root: Gate::default(), arity: 0 });
        }
        let mut has_improved = true;
        while std::mem::take(&mut has_improved) {
            for (index, &(arity, _)) in functions.iter().enumerate() {
                for digits in 0..1 << (4 * arity) {
                    let inputs = [0, 4, 8].map(|shift| digits >> shift & 15);
                    has_improved |= basis.offer(Gate { inputs, ..gate(index) }, arity);
                }
            }
        }
        basis
    }

    /// Keeps `root` as a recipe, and says so, if it is the smallest for its truth table.
    fn offer(&mut self, root: Gate, arity: usize) -> bool {
        let parts = root.inputs[..arity].iter().map(|&truth| self.gates(truth as u8));
        let Some(gates) = parts.sum::<Option<u32>>().map(|sum| sum + 1) else { return false };
        let value = |case: u32| {
            let [a, b, c] = root.inputs.map(|truth| truth >> case & 1);
            (root.truth >> (a + 2 * b + 4 * c) & 1) << case
        };
        let known = &mut self.recipes[(0..4).map(value).sum::<u8>() as usize];
        let is_smaller = known.is_none_or(|known| gates < known.gates);
        if is_smaller {
            *known = Some(Recipe { gates, root, arity });
        }
        is_smaller
    }

    /// How many gates a function of two signals takes, if it can be made.
    #[inline]
    pub fn gates(&self, truth: u8) -> Option<u32> {
        self.recipes[truth as usize].map(|recipe| recipe.gates)
    }

    /// Makes a function of two signals, by giving its gates to `add`.
    pub fn build(
        &self,
        truth: u8,
        signals: [Signal; 2],
        add: &mut impl FnMut(Gate) -> Signal,
    ) -> Signal {
        let Recipe { root, arity, .. } = self.recipes[truth as usize].expect("it can be made");
        if arity == 0 {
            return signals[usize::from(truth == SECOND)];
        }
        let mut inputs = [0; 3];
        for (input, &part) in inputs.iter_mut().zip(&root.inputs[..arity]) {
            *input = self.build(part as u8, signals, add);
        }
        add(Gate { inputs, ..root })
    }
}
