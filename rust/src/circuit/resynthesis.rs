//! Making a signal with desired values from the signals at hand, one gate at a time from the top.

use super::basis::{Basis, FIRST, SECOND};
use super::netlist::{Gate, Netlist, Signal};
use crate::Rng;

const XOR: u8 = FIRST ^ SECOND;
/// How many first steps are tried in the search for a gate, and how many conditions for an `if`.
const STEPS_TRIED: usize = 16;
const CONDITIONS_TRIED: usize = 8;
/// The chance that the first of two steps is an exclusive or, which any signal allows.
const EXCLUSIVE_PROBABILITY: f64 = 0.4;

/// What a signal must be, on the cases that matter.
#[derive(Clone, Default)]
pub struct Desired {
    pub values: Vec<u64>,
    pub cares: Vec<u64>,
}

/// A gate on a known signal and on the rest, which is still to be found.
#[derive(Clone, Copy)]
struct Step {
    known: Signal,
    /// Of the known signal and the rest.
    truth: u8,
}

impl Step {
    /// Its values where the rest is false and where it is true, given a word of the known signal.
    #[inline(always)]
    fn cofactors(self, known: u64) -> [u64; 2] {
        let bit = |place: u8| u64::from(self.truth >> place & 1).wrapping_neg();
        [0, 2].map(|first| (!known & bit(first)) | (known & bit(first + 1)))
    }
}

pub struct Resynthesis<'a> {
    pub netlist: &'a Netlist,
    pub basis: &'a Basis,
    /// The signals that may be used, in a random order. There is at least one.
    pub divisors: &'a [Signal],
    /// The gates made, which are numbered after those of the netlist.
    pub new: &'a mut Vec<Gate>,
    pub rng: &'a mut Rng,
}

impl Resynthesis<'_> {
    fn add(&mut self, gate: Gate) -> Signal {
        add(self.new, self.netlist, gate)
    }

    fn build(&mut self, truth: u8, signals: [Signal; 2]) -> Signal {
        self.basis.build(truth, signals, &mut |gate| add(self.new, self.netlist, gate))
    }

    /// A signal at hand.
    pub fn existing(&self, desired: &Desired) -> Option<Signal> {
        let Desired { values, cares } = desired;
        // Most divisors fail on one word, if it is the one that matters most.
        let word = (0..cares.len()).max_by_key(|&word| cares[word].count_ones()).unwrap_or(0);
        let (netlist, value, care) = (self.netlist, values[word], cares[word]);
        self.divisors.iter().copied().find(|&divisor| {
            (netlist.values[divisor as usize * netlist.width + word] ^ value) & care == 0
                && (netlist.value(divisor).iter().zip(values).zip(cares))
                    .all(|((own, value), care)| (own ^ value) & care == 0)
        })
    }

    /// The steps that settle the cases in which their known signal has one value, and rightly.
    fn unate_steps(&self, desired: &Desired, most_gates: u32) -> Vec<Step> {
        let mut steps = Vec::new();
        for &known in self.divisors {
            // For each value of the signal, the cases that should be false and that should be true.
            let mut met = [[0; 2]; 2];
            let words = self.netlist.value(known).iter().zip(&desired.values).zip(&desired.cares);
            for ((own, value), care) in words {
                for (met, own) in met.iter_mut().zip([!own & care, own & care]) {
                    *met = [met[0] | (own & !value), met[1] | (own & value)];
                }
                if met.as_flattened().iter().all(|&cases| cases != 0) {
                    break;
                }
            }
            for (side, [no, yes]) in met.into_iter().enumerate() {
                if (no == 0) != (yes == 0) {
                    let settled = if side == 1 { FIRST } else { FIRST ^ 15 };
                    for rest in [SECOND, SECOND ^ 15] {
                        let truth = if no == 0 { rest | settled } else { rest & !settled };
                        if self.is_within(truth, most_gates) {
                            steps.push(Step { known, truth });
                        }
                    }
                }
            }
        }
        steps
    }

    fn is_within(&self, truth: u8, most_gates: u32) -> bool {
        self.basis.gates(truth).is_some_and(|gates| gates <= most_gates)
    }

    /// Writes what the rest must be after `step`. This is semantic backpropagation.
    fn invert(&self, step: Step, desired: &Desired, rest: &mut Desired) {
        let words = self.netlist.value(step.known).iter().zip(&desired.values).zip(&desired.cares);
        let out = rest.values.iter_mut().zip(&mut rest.cares);
        for ((rest_value, rest_care), ((&known, value), care)) in out.zip(words) {
            let [no, yes] = step.cofactors(known);
            (*rest_value, *rest_care) = (no ^ value, (no ^ yes) & care);
        }
    }

    /// One function of signals at hand, of at most so many gates.
    pub fn one_step(&mut self, desired: &Desired, most: u32) -> Option<Signal> {
        let mut rest = desired.clone();
        let start = self.rng.below(4);
        (0..4).find_map(|turn| match (start + turn) % 4 {
            0 => self.of_one(desired, &mut rest, most),
            1 => self.unate(desired, &mut rest, most),
            2 => self.exclusive(desired, most),
            _ => self.selection(desired, &mut rest),
        })
    }

    /// A constant, or the complement of a signal.
    fn of_one(&mut self, desired: &Desired, rest: &mut Desired, most: u32) -> Option<Signal> {
        [0, 15, SECOND ^ 15].into_iter().find_map(|truth| {
            self.is_within(truth, most + 1).then_some(())?;
            let any = self.divisors[0];
            self.invert(Step { known: any, truth }, desired, rest);
            rest.cares.copy_from_slice(&desired.cares);
            let is_constant = || rest.values.iter().zip(&rest.cares).all(|(a, b)| a & b == 0);
            let signal = match truth {
                0 | 15 => is_constant().then_some(any)?,
                _ => self.existing(rest)?,
            };
            Some(self.build(truth, [signal; 2]))
        })
    }

    fn unate(&mut self, desired: &Desired, rest: &mut Desired, most: u32) -> Option<Signal> {
        let steps = self.unate_steps(desired, most);
        let start = self.rng.below(steps.len());
        steps.iter().cycle().skip(start).take(steps.len().min(STEPS_TRIED)).find_map(|&step| {
            self.invert(step, desired, rest);
            let other = self.existing(rest)?;
            Some(self.build(step.truth, [step.known, other]))
        })
    }

    fn exclusive(&mut self, desired: &Desired, most: u32) -> Option<Signal> {
        let truths = [XOR, XOR ^ 15].map(|truth| self.is_within(truth, most).then_some(truth));
        truths[0].or(truths[1])?;
        // The digest of an exclusive or is that of the digests, so a table finds the pairs.
        let digest = |words: &[u64]| {
            let mix = |sum: u64, (word, care): (&u64, &u64)| {
                (sum ^ sum << 7).rotate_left(9) ^ (word & care)
            };
            words.iter().zip(&desired.cares).fold(0, mix)
        };
        let (wanted, all) = (digest(&desired.values), digest(&desired.cares));
        let bits = (4 * self.divisors.len()).next_power_of_two().ilog2();
        let slot =
            |digest: u64| (digest.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize;
        let mut seen: Vec<(u64, Signal)> = vec![(0, 0); 1 << bits];
        for &a in self.divisors {
            let own = digest(self.netlist.value(a));
            for (truth, flip) in truths.into_iter().zip([0, u64::MAX]) {
                let sought = own ^ wanted ^ (all & flip);
                let (found, b) = seen[slot(sought)];
                let pairs = || self.netlist.value(a).iter().zip(self.netlist.value(b));
                let words = || pairs().zip(desired.values.iter().zip(&desired.cares));
                if found == sought
                    && b != 0
                    && let Some(truth) = truth
                    && words().all(|((a, b), (value, care))| (a ^ b ^ flip ^ value) & care == 0)
                {
                    return Some(self.build(truth, [a, b]));
                }
            }
            seen[slot(own)] = (own, a);
        }
        None
    }

    /// Writes what one branch of an `if` on `condition` must be.
    fn branch(&self, condition: Signal, is_taken: bool, desired: &Desired, rest: &mut Desired) {
        let truth = SECOND & if is_taken { FIRST } else { !FIRST };
        self.invert(Step { known: condition, truth }, desired, rest);
    }

    fn selection(&mut self, desired: &Desired, rest: &mut Desired) -> Option<Signal> {
        let gate = self.basis.multiplexer?;
        (0..CONDITIONS_TRIED).find_map(|_| {
            let condition = self.rng.choose(self.divisors);
            let mut branch = |is_taken| {
                self.branch(condition, is_taken, desired, rest);
                self.existing(rest)
            };
            let inputs = [condition, branch(true)?, branch(false)?];
            Some(self.add(Gate { inputs, ..gate }))
        })
    }

    /// A random first step, and one more for the rest.
    pub fn two_steps(&mut self, desired: &Desired, most: u32) -> Option<Signal> {
        let mut rest = desired.clone();
        let part = |this: &mut Self, rest: &Desired| {
            this.existing(rest).or_else(|| this.one_step(rest, most))
        };
        if let Some(gate) = self.basis.multiplexer.filter(|_| self.rng.chance(0.5)) {
            let condition = self.rng.choose(self.divisors);
            let mut branch = |is_taken| {
                self.branch(condition, is_taken, desired, &mut rest);
                part(self, &rest)
            };
            let inputs = [condition, branch(true)?, branch(false)?];
            return Some(self.add(Gate { inputs, ..gate }));
        }
        let truth = self.rng.choose(&[XOR, XOR ^ 15]);
        let step = if self.is_within(truth, most) && self.rng.chance(EXCLUSIVE_PROBABILITY) {
            Step { known: self.rng.choose(self.divisors), truth }
        } else {
            let steps = self.unate_steps(desired, most);
            *steps.get(self.rng.below(steps.len()))?
        };
        self.invert(step, desired, &mut rest);
        let other = self.one_step(&rest, most)?;
        Some(self.build(step.truth, [step.known, other]))
    }

    /// A decision list of any length: each step settles as many cases as it can. It prefers those
    /// that also give the `mendable` cases, which are not among the cares, their desired values.
    pub fn greedy(&mut self, desired: &Desired, mendable: &[u64]) -> Option<Signal> {
        let (mut desired, mut rest, mut steps) = (desired.clone(), desired.clone(), Vec::new());
        let (mut mendable, mut mended) = (mendable.to_vec(), 1);
        let mut signal = loop {
            if let Some(last) = self.existing(&desired).or_else(|| self.one_step(&desired, 1)) {
                break last;
            }
            // The cases settled, and the mendable ones that are mended and that stay open.
            let outcome = |step: Step| {
                let mut counts = [0; 3];
                let words = self.netlist.value(step.known).iter().zip(&desired.values);
                for ((&known, value), (care, wrong)) in
                    words.zip(desired.cares.iter().zip(&mendable))
                {
                    let [no, yes] = step.cofactors(known);
                    let open = no ^ yes;
                    let cases = [!open & care, !open & !(no ^ value) & wrong, open & wrong];
                    for (count, cases) in counts.iter_mut().zip(cases) {
                        *count += u64::from(cases.count_ones());
                    }
                }
                counts
            };
            let merit = |&step: &Step| {
                let [settled, won, open] = outcome(step);
                let gates = self.basis.gates(step.truth).map_or(1, u64::from);
                let size = self.netlist.extents[step.known as usize].size;
                (((settled * (mended + won + open)) << 6) / gates, std::cmp::Reverse(size))
            };
            let step = self.unate_steps(&desired, u32::MAX).into_iter().max_by_key(merit)?;
            mended += outcome(step)[1];
            for (wrong, &known) in mendable.iter_mut().zip(self.netlist.value(step.known)) {
                let [no, yes] = step.cofactors(known);
                *wrong &= no ^ yes;
            }
            self.invert(step, &desired, &mut rest);
            std::mem::swap(&mut desired, &mut rest);
            steps.push(step);
        };
        for step in steps.into_iter().rev() {
            signal = self.build(step.truth, [step.known, signal]);
        }
        Some(signal)
    }
}

/// The signal of `gate` among the `new` ones, to which it is added unless it is there.
fn add(new: &mut Vec<Gate>, netlist: &Netlist, gate: Gate) -> Signal {
    let place = new.iter().position(|other| *other == gate).unwrap_or_else(|| {
        new.push(gate);
        new.len() - 1
    });
    (netlist.gates.len() + place) as Signal
}
