//! Measures of how alike trees are.

mod baseline;
mod census;
mod distance;
mod features;
mod items;
mod marker;
mod matching;
mod outputs;
mod pairwise;
mod similarity;
mod targets;
mod terms;

pub use baseline::size_matched;
pub use census::{entropy, peak_densities};
pub use distance::{Distance, Distances};
pub use items::Item;
pub use marker::{Marker, densities};
pub use outputs::{Agreement, Correlation, Direction};
pub use pairwise::{Pairwise, Summary};
pub use similarity::{ItemSimilarity, Mode};
