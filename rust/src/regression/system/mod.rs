//! System identification: difference equations that are judged by their free run.

mod choice;
mod finishing;
mod fitter;
mod free_run;
mod hidden_state;
mod lags;
mod objective;
mod prediction;
mod pruning;
mod records;
mod refit;
mod sensitivities;
mod simulation;
mod stages;
mod starts;
mod stepwise;
mod terms;
mod test_signal;
#[cfg(test)]
mod tests;
mod validation;

pub use finishing::Dynamics;
pub use lags::find_lags;
pub use prediction::{Predictor, StatePrior};
pub use records::Signals;
pub use simulation::Simulation;

fn overflow() -> crate::Error {
    crate::error::invalid!("no formula has a finite loss: the output's values are too large")
}
