//! Choosing parents, and choosing survivors.

mod behaviour;
mod double_tournament;
mod elites;
mod epsilon_lexicase;
mod fitness_uniform;
mod lexicase;
mod lexicase_parents;
mod parents;
mod pareto;

pub use behaviour::{Behaviours, classify, smallest_of_each};
pub use double_tournament::double_tournament;
pub use elites::{EliteTies, elites};
pub use epsilon_lexicase::EpsilonLexicase;
pub use fitness_uniform::fitness_uniform;
pub use lexicase::Lexicase;
pub use lexicase_parents::lexicase_parents;
pub use parents::{Parents, Picker};
pub use pareto::{Standings, pareto_tournament};
