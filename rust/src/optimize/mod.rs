//! Fitting a formula's parameters by nonlinear least squares.

pub mod levenberg_marquardt;
pub mod normal_equations;
pub mod rounding;
