//! The normal form of formulas: reading trees into it, simplifying, and writing it out again.

mod calls;
mod factoring;
pub mod normal_form;
pub mod rules;
mod scales;
mod to_tape;
pub mod to_tree;
