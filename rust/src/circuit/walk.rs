//! A random walk over circuits by resubstitution, which never makes a right output wrong.

use super::basis::Basis;
use super::netlist::{Extent, Gate, Netlist, Signal};
use super::resynthesis::{Desired, Resynthesis};
use crate::{Result, Rng, Workers};

/// The moves of a walk. On its way a circuit may grow, so that it can leave a local minimum.
pub const MOVES: usize = 16;
/// Metropolis's temperature, in distinct gates and in nodes.
const TEMPERATURES: (f64, f64) = (0.3, 4.0);
/// The chance that a move mends wrong cases, if its gate can, and then that it tries for them all.
const MEND_PROBABILITY: f64 = 0.5;
const MEND_ALL_PROBABILITY: f64 = 0.3;
/// A mending move is a patch of any size with a chance of the gates over this, within the limits.
/// Patches always make progress but hide a circuit's structure, so a small one gets few.
const GATES_PER_PATCH: f64 = 2000.0;
const PATCH_PROBABILITIES: (f64, f64) = (0.005, 0.25);
/// A patch reads only trees up to a size of 2 to a random power below this. It would else double a
/// tree's size with a few gates.
const PATCH_POWERS: usize = 8;
/// While cases are wrong, the cost of using up all but 1/e of the nodes that the limit leaves.
const BARRIER: f64 = 100.0;
const TWO_STEPS_PROBABILITY: f64 = 0.7;
/// The chance that a step may be a function of several gates, such as an exclusive or of nands.
const COMPOUND_PROBABILITY: f64 = 0.6;
const COMPOUND_GATES: u32 = 5;

/// What an output must be, on the cases that matter.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub values: &'a [u64],
    pub cares: &'a [u64],
}

/// What a circuit should do, and what it may be made of.
pub struct Goal<'a> {
    pub outputs: &'a [Output<'a>],
    pub basis: &'a Basis,
    /// The leaves before this one may stay in a circuit, but are not put in.
    pub first_divisor: usize,
    pub most: Extent,
    /// Whether a shared gate counts once, or every node of the tree.
    pub shares: bool,
}

impl Goal<'_> {
    fn errors(&self, netlist: &Netlist) -> u64 {
        let wrong = |(wire, output): (usize, &Output)| {
            let words = netlist.value(wire as Signal).iter().zip(output.values).zip(output.cares);
            words.map(|((own, value), care)| u64::from(((own ^ value) & care).count_ones())).sum()
        };
        netlist.wires().zip(self.outputs).map::<u64, _>(wrong).sum()
    }

    fn cost(&self, netlist: &Netlist) -> u32 {
        if self.shares { netlist.gate_count() as u32 } else { netlist.extent().size }
    }
}

/// A circuit on its way, and room to work in.
pub struct Walker {
    pub netlist: Netlist,
    trial: Netlist,
    /// Whether each signal is the target or depends on it.
    downstream: Vec<bool>,
    /// The values of those, were the target inverted.
    flipped: Vec<u64>,
    desired: Desired,
    /// The cases that inverting the target would mend, with no harm to another output.
    mendable: Vec<u64>,
    divisors: Vec<Signal>,
    new: Vec<Gate>,
    places: Vec<Signal>,
}

impl Walker {
    /// `leaves` has no gates yet.
    pub fn new(leaves: Netlist) -> Self {
        let words = || vec![0; leaves.width];
        Self {
            trial: leaves.clone(),
            downstream: Vec::new(),
            flipped: Vec::new(),
            desired: Desired { values: words(), cares: words() },
            mendable: words(),
            divisors: Vec::new(),
            new: Vec::new(),
            places: Vec::new(),
            netlist: leaves,
        }
    }

    /// Makes [`MOVES`] moves, and leaves the gates of the last circuit that had the fewest errors
    /// and then the least cost, without their values.
    pub fn walk(&mut self, goal: &Goal, rng: &mut Rng, workers: &Workers) -> Result<()> {
        self.netlist.require_room()?;
        self.netlist.simulate();
        let first = self.netlist.first_gate;
        let mut now = (goal.errors(&self.netlist), goal.cost(&self.netlist));
        let (mut best, mut kept) = (now, self.netlist.gates[first..].to_vec());
        for _ in 0..MOVES {
            workers.check()?;
            if self.propose(goal, rng).is_some_and(|mends| mends || self.accepts(now, goal, rng)) {
                self.trial.simulate();
                std::mem::swap(&mut self.netlist, &mut self.trial);
                now = (goal.errors(&self.netlist), goal.cost(&self.netlist));
                if now <= best {
                    best = now;
                    self.netlist.gates[first..].clone_into(&mut kept);
                }
            }
        }
        self.netlist.clear();
        kept.into_iter().for_each(|gate| _ = self.netlist.push(gate));
        Ok(())
    }

    fn accepts(&self, (errors, cost): (u64, u32), goal: &Goal, rng: &mut Rng) -> bool {
        let mut growth = f64::from(goal.cost(&self.trial)) - f64::from(cost);
        if errors > 0 {
            let room = |one: &Netlist| f64::from(goal.most.size - one.extent().size) + 1.0;
            growth += BARRIER * libm::log(room(&self.netlist) / room(&self.trial));
        }
        let temperature = if goal.shares { TEMPERATURES.0 } else { TEMPERATURES.1 };
        growth <= 0.0 || rng.chance(libm::exp(-growth / temperature))
    }

    /// Makes the trial by replacing a random gate, if it finds a way within the limits. Returns
    /// whether that mends a case.
    fn propose(&mut self, goal: &Goal, rng: &mut Rng) -> Option<bool> {
        let first = self.netlist.first_gate;
        let target = first + rng.below(self.netlist.gates.len() - first);
        self.observe(target, goal);
        let mends = self.mendable.iter().any(|&word| word != 0) && rng.chance(MEND_PROBABILITY);
        let (least, most) = PATCH_PROBABILITIES;
        let share = self.netlist.gate_count() as f64 / GATES_PER_PATCH;
        let patches = mends && rng.chance(share.clamp(least, most));
        let largest = if patches { 1 << rng.below(PATCH_POWERS) } else { u32::MAX };
        self.gather(goal.first_divisor, largest, rng);
        let (old, is_wire) = (self.netlist.gates[target], self.netlist.wires().contains(&target));
        if mends {
            let all = !patches && rng.chance(MEND_ALL_PROBABILITY);
            self.require_mending(all, rng);
            self.divisors.push(if is_wire { old.inputs[0] } else { target as Signal });
        }
        self.new.clear();
        let Self { netlist, desired, mendable, divisors, new, .. } = self;
        let gates = if rng.chance(COMPOUND_PROBABILITY) { COMPOUND_GATES } else { 1 };
        let takes_two = rng.chance(TWO_STEPS_PROBABILITY);
        let mut search = Resynthesis { netlist, basis: goal.basis, divisors, new, rng };
        let signal = match search.existing(desired) {
            Some(found) if !is_wire || found != old.inputs[0] => found,
            _ if patches => search.greedy(desired, mendable)?,
            _ if takes_two => search.two_steps(desired, gates)?,
            _ => search.one_step(desired, gates)?,
        };
        if let [Gate { inputs: [a, b, c], truth, .. }] = self.new[..]
            && (truth, true) == (old.truth, [[a, b, c], [b, a, c]].contains(&old.inputs))
        {
            return None;
        }
        self.downstream[target] = false;
        let place = (target as Signal, &self.downstream[..]);
        self.trial.substitute(&self.netlist, place, (signal, &self.new), &mut self.places);
        let Extent { size, levels } = self.trial.extent();
        (size <= goal.most.size && levels <= goal.most.levels).then_some(mends)
    }

    /// Finds on which cases the outputs can see `target`, by simulating the circuit with it inverted.
    fn observe(&mut self, target: usize, goal: &Goal) {
        let Self { netlist, downstream, flipped, desired, mendable, .. } = self;
        let (width, own) = (netlist.width, netlist.value(target as Signal));
        downstream.clear();
        downstream.resize(netlist.gates.len(), false);
        flipped.resize(netlist.values.len(), 0);
        downstream[target] = true;
        flipped[target * width..].iter_mut().zip(own).for_each(|(word, own)| *word = !own);
        for (place, gate) in netlist.gates.iter().enumerate().skip(target + 1) {
            let reads = gate.inputs.map(|input| downstream[input as usize]);
            if reads[0] | reads[1] | reads[2] {
                downstream[place] = true;
                let (done, rest) = flipped.split_at_mut(place * width);
                let input = |at: usize| {
                    let words = if reads[at] { &*done } else { &netlist.values };
                    &words[gate.inputs[at] as usize * width..][..width]
                };
                gate.apply([input(0), input(1), input(2)], &mut rest[..width]);
            }
        }
        desired.cares.fill(0);
        mendable.fill(0);
        for (wire, output) in netlist.wires().zip(goal.outputs).filter(|pair| downstream[pair.0]) {
            for word in 0..width {
                let value = netlist.values[wire * width + word];
                let changed = (value ^ flipped[wire * width + word]) & output.cares[word];
                desired.cares[word] |= changed & !(value ^ output.values[word]);
                mendable[word] |= changed;
            }
        }
        for word in 0..width {
            mendable[word] &= !desired.cares[word];
            desired.values[word] = own[word] ^ mendable[word];
        }
    }

    /// Lists the signals that may take the target's place, and have trees up to the `largest` size.
    fn gather(&mut self, first: usize, largest: u32, rng: &mut Rng) {
        let Self { netlist, downstream, divisors, .. } = self;
        divisors.clear();
        for (place, extent) in
            netlist.extents[..netlist.wires().start].iter().enumerate().skip(first)
        {
            if !downstream[place] && extent.size <= largest {
                let last = divisors.len();
                divisors.push(place as Signal);
                divisors.swap(rng.below(last + 1), last);
            }
        }
    }

    /// Makes `all` the mendable cases matter, or else a random one of them.
    fn require_mending(&mut self, all: bool, rng: &mut Rng) {
        let Self { desired: Desired { cares, .. }, mendable, .. } = self;
        if all {
            return cares.iter_mut().zip(mendable).for_each(|(care, wrong)| *care |= *wrong);
        }
        let counts: Vec<usize> = mendable.iter().map(|word| word.count_ones() as usize).collect();
        let word = rng.weighted(&counts);
        let rest = (0..rng.below(counts[word])).fold(mendable[word], |bits, _| bits & (bits - 1));
        let case = 1 << rest.trailing_zeros();
        (cares[word], mendable[word]) = (cares[word] | case, mendable[word] & !case);
    }
}
