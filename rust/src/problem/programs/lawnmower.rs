//! The lawnmower (Koza 1994), whose program runs once and should mow all of a square torus.

use super::{World, function, mark, terminal};
use crate::problem::{Constants, Primitives};
use crate::{Forest, Id, Kind, Result};

/// Every node's value is a vector, modulo the side.
type Vector = (u32, u32);

pub struct Lawnmower {
    primitives: Primitives,
    side: u32,
}

impl Lawnmower {
    /// The constant c stands for the vector (c div `side`, c mod `side`).
    pub fn new(side: u32) -> Result<Self> {
        crate::error::require!((1..=256).contains(&side), "a lawn's side is 1 to 256, not {side}");
        let functions = vec![function("frog", 1), function("vadd", 2), function("prog2", 2)];
        let terminals = ["mow", "left"].map(terminal).into();
        let vectors = vec![Constants::Integers(0.0, f64::from(side * side - 1))];
        Ok(Self { primitives: Primitives::new(functions, terminals, vectors, None)?, side })
    }

    fn sum(&self, a: Vector, b: Vector) -> Vector {
        let wrapped = |sum: u32| sum.min(sum.wrapping_sub(self.side));
        (wrapped(a.0 + b.0), wrapped(a.1 + b.1))
    }
}

impl World for Lawnmower {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn goals(&self) -> usize {
        self.side.pow(2) as usize
    }

    fn run(&self, forest: &Forest, roots: &[Id], reached: std::slice::ChunksMut<u64>) {
        let (side, Primitives { functions, terminals, .. }) = (self.side, &self.primitives);
        let (frog, add, mow) = (functions[0], functions[1], terminals[0]);
        let (mut order, mut pending, mut values) = (Vec::new(), Vec::new(), Vec::<Vector>::new());
        for (&root, reached) in roots.iter().zip(reached) {
            // Read backwards, this has each function after its arguments, left to right.
            pending.push(root);
            while let Some(id) = pending.pop() {
                order.push(id);
                pending.extend(forest.arguments(id));
            }
            let (mut place, mut turns) = ((0, 0), 0);
            let mut jump = |(ahead, left): Vector, turns: usize| {
                let (back, right) = (side - ahead, side - left);
                place = self.sum(
                    place,
                    [(ahead, left), (right, ahead), (back, right), (left, back)][turns % 4],
                );
                mark(reached, (place.0 * side + place.1) as usize, true);
            };
            values.clear();
            for id in order.drain(..).rev() {
                let (kind, last) = (forest[id].kind, values.len().wrapping_sub(1));
                match kind {
                    Kind::Constant => {
                        let number =
                            forest.node(id).number.rem_euclid(f64::from(side * side)) as u32;
                        values.push((number / side, number % side));
                    }
                    Kind::Variable { .. } => {
                        if kind == mow {
                            jump((1, 0), turns)
                        } else {
                            turns += 1
                        }
                        values.push((0, 0));
                    }
                    _ if kind == frog => jump(values[last], turns),
                    _ => {
                        let first = if kind == add { values[last - 1] } else { (0, 0) };
                        values[last - 1] = self.sum(first, values[last]);
                        values.pop();
                    }
                }
            }
        }
    }
}
