//! Boolean trees as circuits: resubstitution, simplifying, and PLA files.

mod basis;
mod netlist;
mod operator;
mod parts;
pub mod pla;
mod resynthesis;
mod simplify;
mod walk;

pub use operator::Resubstitution;
pub use parts::Parts;
pub use simplify::simplified;
pub use walk::Output;
