//! Predictions of a system's signals from trees over lagged signals.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::error::require;
use crate::eval::derivatives::ReverseMode;
use crate::eval::recurrence::{Feedback, Recurrence, Runs, Signal};
use crate::eval::tape::Tape;
use crate::eval::{Table, block_len};
use crate::{Kind, Name, Result, Tree, Workers};

/// The rows between looks at whether to stop.
const ROWS_PER_CHECK: usize = 1 << 16;

/// Trees on a record, each of which predicts one of its columns.
pub struct Forecast<'a> {
    /// Each with the variables that it reads.
    tapes: Vec<(Tape, Vec<(Name, usize)>)>,
    table: &'a Table<f64>,
    signals: &'a [Name],
}

impl<'a> Forecast<'a> {
    pub fn new(trees: &[Tree], signals: &'a [Name], table: &'a Table<f64>) -> Result<Self> {
        require!(trees.len() == signals.len(), "a system needs one formula for each signal");
        for &name in signals {
            table.admit_node(Kind::Variable { name, lag: 0 }.into())?;
        }
        let tape = |tree: &Tree| {
            table.admit(tree)?;
            require!(
                !tree.variables().any(|(name, lag)| lag == 0 && signals.contains(&name)),
                "the formula reads the output that it predicts"
            );
            let (tape, variables) = Tape::of_tree(tree, &[], &Default::default())?;
            Ok((tape, variables.into_iter().map(Kind::name_and_lag).collect()))
        };
        Ok(Self { tapes: trees.iter().map(tape).collect::<Result<_>>()?, table, signals })
    }

    fn equation(&self, name: Name) -> Option<usize> {
        self.signals.iter().position(|&signal| signal == name)
    }

    /// Runs free over `rows`. `outputs` has a column for each signal, as long as the table, and is
    /// read for as many rows before them as the lags reach.
    pub fn simulate(
        &self,
        rows: Range<usize>,
        workers: &Workers,
        outputs: &mut [f64],
    ) -> Result<()> {
        let signal = |equation: usize, index: usize| {
            let (name, lag) = self.tapes[equation].1[index];
            let feedback = self.equation(name).map(|equation| Feedback { equation, lag });
            Signal { values: self.table.lagged(name, lag), feedback }
        };
        let equations: Vec<_> = self.tapes.iter().map(|(tape, _)| (tape, &[][..])).collect();
        let recurrence = Recurrence::new(&equations, signal);
        let runs = Runs::unbroken(1, 0, outputs.len() / self.signals.len());
        for from in rows.clone().step_by(ROWS_PER_CHECK) {
            workers.check()?;
            recurrence.run(&runs, from..rows.end.min(from + ROWS_PER_CHECK), None, outputs);
        }
        Ok(())
    }

    /// For each signal, each row from `known` on, predicted from the signals measured `steps` rows
    /// before it. Earlier rows are as measured.
    ///
    /// Predictions k steps ahead read those k − lag steps ahead, so each horizon is one vector
    /// pass.
    pub fn ahead(&self, known: usize, steps: usize, workers: &Workers) -> Result<Vec<f64>> {
        let (rows, block) = (self.table.cases(), block_len::<f64>());
        let variables = self.tapes.iter().flat_map(|(_, variables)| variables);
        let fed_back = variables.filter(|(name, _)| self.signals.contains(name));
        let depth = fed_back.map(|&(_, lag)| lag).max().unwrap_or(0);
        let steps = if depth == 0 { 1 } else { steps };
        let padded = |name: Name| [&self.table.column(name)[..rows], &vec![0.0; block]].concat();
        let measured: FxHashMap<Name, _> =
            self.table.names().iter().map(|&name| (name, padded(name))).collect();
        // The latest horizons, in a ring. Those not yet computed are the measurements.
        let ring = depth.min(steps) + 1;
        let mut horizons: Vec<_> =
            self.signals.iter().map(|name| vec![measured[name].clone(); ring]).collect();
        let (mut reverse_mode, mut outputs) = (ReverseMode::new(block), vec![0.0; block]);
        for step in 1..=steps {
            for (equation, (tape, own)) in self.tapes.iter().enumerate() {
                for from in (known..rows).step_by(block) {
                    workers.check()?;
                    let variables = &|index: usize| {
                        let (name, lag) = own[index];
                        let column = match self.equation(name) {
                            Some(source) if lag < step => &horizons[source][(step - lag) % ring],
                            _ => &measured[&name],
                        };
                        &column[from - lag..]
                    };
                    reverse_mode.forward(tape, &[], variables);
                    reverse_mode.total(tape, &[], variables, &mut outputs);
                    horizons[equation][step % ring][from..from + block].copy_from_slice(&outputs);
                }
            }
        }
        Ok(horizons.iter().flat_map(|own| &own[steps % ring][..rows]).copied().collect())
    }
}
