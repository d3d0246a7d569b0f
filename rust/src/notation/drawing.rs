//! Where the nodes of a tree stand in a drawing.

use crate::Tree;

/// A node's place. The root is at `x` = 0, and is its own parent.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub x: f64,
    pub depth: usize,
    pub parent: usize,
}

/// A subtree's left and right edge on each level, measured from its root.
type Outline = Vec<(f64, f64)>;

/// Pushes siblings together until they touch. `widths` and the result are in prefix order.
pub fn drawing(tree: &Tree, widths: &[f64]) -> Vec<Place> {
    let (mut places, mut index) = (vec![Place::default(); tree.size()], tree.size());
    tree.fold(|_, children: &[(usize, Outline)]| {
        index -= 1;
        let (mut below, mut shift) = (Outline::new(), 0.0);
        for (child, outline) in children {
            let overlaps = below.iter().zip(outline).map(|(placed, next)| placed.1 - next.0);
            shift = overlaps.reduce(f64::max).unwrap_or(0.0);
            places[*child] = Place { x: shift, depth: 0, parent: index };
            for (level, (left, right)) in outline.iter().enumerate() {
                match below.get_mut(level) {
                    Some(edges) => edges.1 = right + shift,
                    None => below.push((left + shift, right + shift)),
                }
            }
        }
        let (middle, half) = (shift / 2.0, widths[index] / 2.0);
        children.iter().for_each(|(child, _)| places[*child].x -= middle);
        let centred = below.iter().map(|(left, right)| (left - middle, right - middle));
        (index, [(-half, half)].into_iter().chain(centred).collect())
    });
    // So far each `x` is measured from the parent.
    for index in 1..places.len() {
        let parent = places[places[index].parent];
        places[index].x += parent.x;
        places[index].depth = parent.depth + 1;
    }
    places
}
