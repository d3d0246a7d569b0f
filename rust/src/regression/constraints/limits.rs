//! The last proof, on the models as the user gets them, and how far beyond the domain it reaches.

use super::Constraints;
use crate::error::invalid;
use crate::eval::interval::Interval;
use crate::eval::proof::Prover;
use crate::optimize::to_digits;
use crate::regression::dataset::extremes;
use crate::regression::{Front, Inputs, Member};
use crate::{Name, Result};

/// An end that faces 0 moves to these shares of itself,
const SHARES: [f64; 5] = [0.5, 0.1, 1e-3, 1e-9, 0.0];
/// and from there on by these multiples of the domain's width.
const WIDTHS: [f64; 6] = [0.25, 1.0, 3.0, 10.0, 1e3, 1e9];

/// Ever higher ends for a side.
fn higher_ends(side: Interval) -> Vec<f64> {
    let nearer = SHARES.into_iter().filter(|_| side.high < 0.0).map(|share| share * side.high);
    let further = WIDTHS.into_iter().map(|widths| side.high.max(0.0) + widths * side.width());
    let short = nearer.chain(further).map(|end| to_digits(end, 6));
    short.filter(|&end| end > side.high && end.is_finite()).collect()
}

/// Of a column, or of a constant that depends on a level.
pub fn side(inputs: &Inputs, member: &Member, name: Name) -> Interval {
    match member.tables.iter().find(|table| table.name == name.as_str()) {
        Some(table) => extremes(&table.values).hull(table.pooled.into()),
        None => inputs.domain_of(name),
    }
}

fn is_column(member: &Member, name: Name) -> bool {
    member.tables.iter().all(|table| table.name != name.as_str())
}

impl Constraints {
    fn breach(&self, inputs: &Inputs, member: &Member) -> Option<&str> {
        // A table's values differ a little from those that its formula was proved with.
        let passes = 2 * inputs.config.proofs.final_passes;
        if member.tables.iter().any(|table| self.is_monotone_in(table.column.as_str().into())) {
            return Some("monotone");
        }
        member.trees.iter().find_map(|tree| {
            self.breach_of_form(tree, &|name| is_column(member, name)).or_else(|| {
                self.breach_of_shape(&Prover::new(
                    tree,
                    &inputs.algebra.own,
                    &|name| side(inputs, member, name),
                    passes,
                ))
            })
        })
    }

    /// The members that are proved to keep the constraints. If the choice is not, the next smaller
    /// one takes its place.
    pub fn enforced(&self, inputs: &Inputs, front: Front) -> Result<Front> {
        let breaches: Vec<_> = front.members.iter().map(|one| self.breach(inputs, one)).collect();
        let chosen = breaches[..=front.chosen].iter().filter(|breach| breach.is_none()).count();
        let kept = front.members.into_iter().zip(&breaches).filter(|one| one.1.is_none());
        let members: Vec<Member> = kept.map(|one| one.0).collect();
        match breaches[front.chosen].filter(|_| members.is_empty()) {
            Some(option) => Err(invalid!(
                "the fitted formula could not be proved to keep `{option}` over the domain"
            )),
            None => Ok(Front { members, chosen: chosen.saturating_sub(1) }),
        }
    }

    /// For a law, a wide box in which it is proved to keep its shape. Inputs are held to that.
    pub fn limits(&self, inputs: &Inputs, member: &Member) -> Option<Vec<(Name, Interval)>> {
        let has_shape = !self.monotone.is_empty() || self.goals().next().is_some();
        let tree = member.trees.first().filter(|_| member.is_law && has_shape)?;
        let columns = tree.names().into_iter().filter(|&name| is_column(member, name));
        let mut sides: Vec<_> = columns.map(|name| (name, inputs.domain_of(name))).collect();
        let holds = |sides: &[(Name, Interval)]| {
            let own = |name: Name| {
                let found = sides.iter().find(|side| side.0 == name);
                found.map_or_else(|| side(inputs, member, name), |side| side.1)
            };
            let passes = inputs.config.proofs.final_passes;
            self.breach_of_shape(&Prover::new(tree, &inputs.algebra.own, &own, passes)).is_none()
        };
        // The ends move out in turns, so that none uses up the room of the others.
        let ends = |(at, &(_, side)): (usize, &(Name, Interval))| {
            [(at, 1.0, higher_ends(side).into_iter()), (at, -1.0, higher_ends(-side).into_iter())]
        };
        let mut moving: Vec<_> = sides.iter().enumerate().flat_map(ends).collect();
        while !moving.is_empty() {
            moving.retain_mut(|(at, sign, ends)| {
                let Some(end) = ends.next() else { return false };
                let mut wider = sides.clone();
                wider[*at].1 = wider[*at].1.hull((*sign * end + 0.0).into());
                holds(&wider).then(|| sides = wider).is_some()
            });
        }
        Some(sides)
    }
}
