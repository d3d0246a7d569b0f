//! A circuit as a list of gates, with the value of each on every case.

use crate::Result;
use crate::memory::require_room;

/// The place of a gate or a leaf in its [`Netlist`]. Place 0 stands for a missing input.
pub type Signal = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gate {
    pub inputs: [Signal; 3],
    /// Its place among the functions of the basis.
    pub function: u16,
    /// Bit a + 2b + 4c is its value on the inputs a, b and c.
    pub truth: u8,
}

impl Gate {
    /// What carries `source` to an output. A search may replace it as it would a gate.
    pub fn wire(source: Signal) -> Self {
        Self { inputs: [source, 0, 0], function: u16::MAX, truth: 0xaa }
    }

    /// Writes its values to `out`, given those of its inputs.
    #[inline(always)]
    pub fn apply(&self, [a, b, c]: [&[u64]; 3], out: &mut [u64]) {
        let bit = |place: u8| u64::from(self.truth >> place & 1).wrapping_neg();
        let pick = |by: u64, no: u64, yes: u64| no ^ (by & (no ^ yes));
        let of_two = |a, b, first: u8| {
            pick(b, pick(a, bit(first), bit(first + 1)), pick(a, bit(first + 2), bit(first + 3)))
        };
        let words = out.iter_mut().zip(a.iter().zip(b));
        if self.inputs[2] == 0 {
            words.for_each(|(out, (&a, &b))| *out = of_two(a, b, 0));
        } else {
            for ((out, (&a, &b)), &c) in words.zip(c) {
                *out = pick(c, of_two(a, b, 0), of_two(a, b, 4));
            }
        }
    }
}

/// How large a tree is, or several together.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub size: u32,
    pub levels: u32,
}

/// Leaves, then gates after their inputs, and last a wire for each output. Every gate is in use.
#[derive(Clone, Default)]
pub struct Netlist {
    pub gates: Vec<Gate>,
    pub first_gate: usize,
    pub outputs: usize,
    /// The words of each signal.
    pub width: usize,
    pub values: Vec<u64>,
    /// Of each signal's tree, in which a shared gate counts every time.
    pub extents: Vec<Extent>,
}

impl Netlist {
    /// One with only leaves, which have these values.
    pub fn of_leaves<'a>(leaves: impl Iterator<Item = &'a [u64]>, width: usize) -> Self {
        let (mut values, mut extents) = (vec![0; width], vec![Extent::default()]);
        for leaf in leaves {
            values.extend_from_slice(leaf);
            extents.push(Extent { size: 1, levels: 1 });
        }
        let first_gate = extents.len();
        let gates = vec![Gate::default(); first_gate];
        Self { gates, first_gate, outputs: 0, width, values, extents }
    }

    /// Takes away all but the leaves.
    pub fn clear(&mut self) {
        self.gates.truncate(self.first_gate);
        self.extents.truncate(self.first_gate);
    }

    /// Adds a gate, whose values are unknown until the next [`simulate`](Self::simulate).
    #[inline]
    pub fn push(&mut self, gate: Gate) -> Signal {
        let [a, b, c] = gate.inputs.map(|input| self.extents[input as usize]);
        let size = a.size.saturating_add(b.size).saturating_add(c.size).saturating_add(1);
        self.extents.push(Extent { size, levels: 1 + a.levels.max(b.levels).max(c.levels) });
        self.gates.push(gate);
        self.gates.len() as Signal - 1
    }

    /// Fails unless there is memory for the values of a walk from here, which holds three lists.
    pub fn require_room(&self) -> Result<()> {
        let (gates, cases) = (self.gates.len(), 64 * self.width);
        let what = format_args!("the values of {gates} gates on {cases} cases");
        require_room(4 * gates, self.width * size_of::<u64>(), what)
    }

    pub fn simulate(&mut self) {
        let width = self.width;
        self.values.resize(self.gates.len() * width, 0);
        for (place, gate) in self.gates.iter().enumerate().skip(self.first_gate) {
            let (done, rest) = self.values.split_at_mut(place * width);
            let inputs = gate.inputs.map(|input| &done[input as usize * width..][..width]);
            gate.apply(inputs, &mut rest[..width]);
        }
    }

    #[inline(always)]
    pub fn value(&self, signal: Signal) -> &[u64] {
        &self.values[signal as usize * self.width..][..self.width]
    }

    pub fn wires(&self) -> std::ops::Range<usize> {
        self.gates.len() - self.outputs..self.gates.len()
    }

    /// The signal of each output.
    pub fn sources(&self) -> impl Iterator<Item = Signal> {
        self.gates[self.wires()].iter().map(|wire| wire.inputs[0])
    }

    pub fn gate_count(&self) -> usize {
        self.wires().start - self.first_gate
    }

    /// The nodes of all the outputs' trees, and the levels of the deepest.
    pub fn extent(&self) -> Extent {
        self.sources().fold(Extent::default(), |all, source| {
            let own = self.extents[source as usize];
            Extent { size: all.size.saturating_add(own.size), levels: all.levels.max(own.levels) }
        })
    }

    /// Becomes `old` with `signal` in the place of `target`, less the gates that this leaves idle.
    ///
    /// `new` gates are numbered after those of `old`, and may read any that is not `downstream` of
    /// the target. `places` is only room to work in.
    pub fn substitute(
        &mut self,
        old: &Self,
        (target, downstream): (Signal, &[bool]),
        (signal, new): (Signal, &[Gate]),
        places: &mut Vec<Signal>,
    ) {
        let (len, wires) = (old.gates.len(), old.wires());
        let gate_at = |place: usize| match old.gates.get(place) {
            None => new[place - len],
            Some(_) if place == target as usize && place >= wires.start => Gate::wire(signal),
            Some(gate) => {
                let inputs = gate.inputs.map(|input| if input == target { signal } else { input });
                Gate { inputs, ..*gate }
            }
        };
        let old_gates = old.first_gate..wires.start;
        let order = (old_gates.clone().filter(|&place| !downstream[place]))
            .chain(len..len + new.len())
            .chain(old_gates.filter(|&place| downstream[place]))
            .chain(wires.clone());
        // A place that is not 0 first marks a gate in use, and then says where it went.
        places.clear();
        places.resize(len + new.len(), 0);
        places[wires.clone()].fill(1);
        order.clone().rev().for_each(|place| {
            if places[place] != 0 {
                gate_at(place).inputs.iter().for_each(|&input| places[input as usize] = 1);
            }
        });
        (0..old.first_gate).for_each(|leaf| places[leaf] = leaf as Signal);
        self.clear();
        self.outputs = old.outputs;
        order.for_each(|place| {
            if places[place] != 0 {
                let gate = gate_at(place);
                let inputs = gate.inputs.map(|input| places[input as usize]);
                places[place] = self.push(Gate { inputs, ..gate });
            }
        });
    }
}
