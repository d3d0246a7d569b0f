//! A crossover that adds to a tree and takes nothing away.

use super::Grower;
use crate::problem::{Signature, Type};
use crate::{Forest, Id, Rng};

/// A random function of both subtrees, which are of the type `of`, in random order and with new
/// leaves as any other arguments. If the function drawn cannot take both, it is just `donor`, as
/// in subtree crossover.
pub fn join(
    forest: &mut Forest,
    [own, donor]: [Id; 2],
    of: Type,
    grower: &Grower,
    rng: &mut Rng,
) -> Id {
    let functions = &grower.types[of].functions;
    let Some(Signature { function, arguments, .. }) = functions.get(rng.below(functions.len()))
    else {
        return donor;
    };
    let count = arguments.iter().filter(|&&argument| argument == of).count();
    if count < 2 {
        return donor;
    }
    let mut alike = vec![own, donor];
    alike.resize_with(count, || grower.smallest(forest, of, rng));
    (1..count).for_each(|at| alike.swap(at, rng.below(at + 1)));
    let mut alike = alike.into_iter();
    let argument = |forest: &mut Forest, place: usize| match arguments[place] {
        same if same == of => alike.next(),
        other => Some(grower.smallest(forest, other, rng)),
    };
    forest.join_each(*function, argument).unwrap_or(donor)
}
