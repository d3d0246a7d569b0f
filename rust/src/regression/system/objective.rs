//! A free run as a function of one equation's parameters, or of all at once.

use super::free_run::FreeRun;
use crate::algebra::normal_form::Sum;
use crate::eval::recurrence::Equation;
use crate::eval::tape::Tape;
use crate::optimize::{NormalEquations, Objective};

pub struct SystemObjective<'s> {
    pub run: FreeRun<'s>,
    equations: Vec<(Tape, Vec<f64>)>,
    initial: Vec<f64>,
    /// The equation that a caller's tape stands for. Without one, a caller's parameters are those
    /// of all equations and then the initial values, and its tape is not read.
    subject: Option<usize>,
    pub simulations: u64,
}

impl<'s> SystemObjective<'s> {
    pub fn new(run: FreeRun<'s>) -> Self {
        Self { run, equations: Vec::new(), initial: Vec::new(), subject: None, simulations: 0 }
    }

    /// Takes these equations from now on. Returns all their parameters, and a tape that has only
    /// the scopes of those.
    pub fn set(
        &mut self,
        formulas: &[Sum],
        initial: &[f64],
        subject: Option<usize>,
    ) -> (Tape, Vec<f64>) {
        self.equations =
            formulas.iter().map(|own| (Tape::new(own), own.clone().parameters())).collect();
        (self.initial, self.subject) = (initial.to_vec(), subject);
        let (mut joined, mut parameters) = (Tape::default(), Vec::new());
        for (tape, own) in &self.equations {
            joined.scopes.extend(tape.scopes.iter().cloned().map(|mut scope| {
                let inner = scope.parameters;
                scope.parameters = parameters.len() + inner.start..parameters.len() + inner.end;
                scope
            }));
            parameters.extend(own);
        }
        parameters.extend(initial);
        (joined, parameters)
    }
}

/// The equations and the initial values that a caller's tape and parameters stand for.
fn unpacked<'a>(
    (held, initial): (&'a [(Tape, Vec<f64>)], &'a [f64]),
    subject: Option<usize>,
    (tape, mut parameters): Equation<'a>,
) -> (Vec<Equation<'a>>, &'a [f64]) {
    let mut equations: Vec<Equation> = held.iter().map(|(tape, own)| (tape, &own[..])).collect();
    if let Some(subject) = subject {
        equations[subject] = (tape, parameters);
        return (equations, initial);
    }
    for (_, own) in &mut equations {
        (*own, parameters) = parameters.split_at(own.len());
    }
    (equations, parameters)
}

impl Objective for SystemObjective<'_> {
    fn loss(&mut self, tape: &Tape, parameters: &[f64]) -> f64 {
        let held = (&self.equations[..], &self.initial[..]);
        let (equations, initial) = unpacked(held, self.subject, (tape, parameters));
        self.simulations += 1;
        self.run.loss(&equations, initial)
    }

    fn linearize(&mut self, tape: &Tape, parameters: &[f64]) -> Option<NormalEquations> {
        let held = (&self.equations[..], &self.initial[..]);
        let (equations, initial) = unpacked(held, self.subject, (tape, parameters));
        match self.subject {
            Some(subject) => self.run.linearize(&equations, subject..subject + 1, 0),
            None => self.run.linearize(&equations, 0..equations.len(), initial.len()),
        }
    }

    fn outputs(&self) -> Vec<f64> {
        self.run.outputs(self.subject.unwrap_or(0)).to_vec()
    }
}
