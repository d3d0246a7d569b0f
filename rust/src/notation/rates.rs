//! Differential equations, as a language writes them: a derivative for each state.

use super::writer::{Notation, Piece, write};
use crate::error::require;
use crate::{Kind, Name, Result, Tree};

#[derive(Clone, Copy)]
pub struct Rates<'a> {
    trees: &'a [Tree],
    /// The states, any velocities, and the inputs.
    pub(super) variables: &'a [Name],
    /// The derivative that the trees give.
    order: usize,
}

impl<'a> Rates<'a> {
    pub fn new(trees: &'a [Tree], variables: &'a [Name], order: usize) -> Result<Self> {
        let mut read = trees.iter().flat_map(Tree::variables);
        require!(
            (1..=variables.len()).contains(&order.saturating_mul(trees.len()))
                && read.all(|(name, lag)| lag == 0 && variables.contains(&name)),
            "the equations do not suit their variables"
        );
        Ok(Self { trees, variables, order })
    }

    /// Those of the system of first order, in which a position's is its velocity.
    pub(super) fn derivatives<N: Notation>(self, notation: &mut N) -> Result<Vec<Piece>> {
        let count = self.trees.len();
        let velocity = |&name: &Name| Tree::new(vec![Kind::Variable { name, lag: 0 }.into()]);
        let lower = self.variables[count..self.order * count].iter().map(velocity);
        let all = lower.chain(self.trees.iter().cloned().map(Ok));
        all.map(|tree| write(notation, &tree?, None)).collect()
    }
}
