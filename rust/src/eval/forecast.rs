//! Predictions of a system's output from a tree over lagged signals.

use rustc_hash::FxHashMap;

use crate::error::require;
use crate::eval::derivatives::ReverseMode;
use crate::eval::recurrence::{Recurrence, Signal};
use crate::eval::tape::Tape;
use crate::eval::{Table, block_len};
use crate::{Kind, Name, Result, Tree, Workers};

/// The rows between looks at whether to stop.
const ROWS_PER_CHECK: usize = 1 << 16;

/// A tree on one record, whose column `output` it predicts.
pub struct Forecast<'a> {
    tape: Tape,
    variables: Vec<(Name, usize)>,
    table: &'a Table<f64>,
    output: Name,
}

impl<'a> Forecast<'a> {
    pub fn new(tree: &Tree, table: &'a Table<f64>, output: Name) -> Result<Self> {
        table.admit(tree)?;
        table.admit_node(Kind::Variable { name: output, lag: 0 }.into())?;
        require!(
            !tree.variables().any(|variable| variable == (output, 0)),
            "the formula reads the output that it predicts"
        );
        let (tape, variables) = Tape::of_tree(tree, &[], &Default::default())?;
        Ok(Self {
            tape,
            variables: variables.into_iter().map(Kind::name_and_lag).collect(),
            table,
            output,
        })
    }

    /// Runs free over `rows`, reading measured outputs only before them.
    pub fn simulate(
        &self,
        rows: std::ops::Range<usize>,
        workers: &Workers,
        outputs: &mut [f64],
    ) -> Result<()> {
        let signal = |index: usize| {
            let (name, lag) = self.variables[index];
            Signal {
                values: self.table.lagged(name, lag),
                feedback: (name == self.output).then_some(lag),
            }
        };
        let recurrence = Recurrence::new(&self.tape, &[], signal);
        for from in rows.clone().step_by(ROWS_PER_CHECK) {
            workers.check()?;
            recurrence.run(
                rows.start,
                from..rows.end.min(from + ROWS_PER_CHECK),
                f64::INFINITY,
                outputs,
            );
        }
        Ok(())
    }

    /// Each row from `known` on, predicted from the outputs measured `steps` rows before it.
    /// Earlier rows are as measured.
    ///
    /// Predictions k steps ahead read those k − lag steps ahead, so each horizon is one vector
    /// pass.
    pub fn ahead(&self, known: usize, steps: usize, workers: &Workers) -> Result<Vec<f64>> {
        let (rows, block, measured) =
            (self.table.cases(), block_len::<f64>(), self.table.column(self.output));
        let depth = self
            .variables
            .iter()
            .filter(|(name, _)| *name == self.output)
            .map(|&(_, lag)| lag)
            .max()
            .unwrap_or(0);
        let steps = if depth == 0 { 1 } else { steps };
        // The latest horizons, in a ring. Those not yet computed are the measurements.
        let mut horizons =
            vec![[&measured[..rows], &vec![0.0; block]].concat(); depth.min(steps) + 1];
        let inputs = |name: Name| [&self.table.column(name)[..rows], &vec![0.0; block]].concat();
        let padded: FxHashMap<Name, _> =
            self.table.names().iter().map(|&name| (name, inputs(name))).collect();
        let (ring, mut reverse_mode, mut outputs) =
            (horizons.len(), ReverseMode::new(block), vec![0.0; block]);
        for step in 1..=steps {
            for from in (known..rows).step_by(block) {
                workers.check()?;
                let variables = &|index: usize| {
                    let (name, lag) = self.variables[index];
                    let column = if name == self.output && lag < step {
                        &horizons[(step - lag) % ring]
                    } else {
                        &padded[&name]
                    };
                    &column[from - lag..]
                };
                reverse_mode.forward(&self.tape, &[], variables);
                reverse_mode.total(&self.tape, &[], variables, &mut outputs);
                horizons[step % ring][from..from + block].copy_from_slice(&outputs);
            }
        }
        let mut predictions = horizons.swap_remove(steps % ring);
        predictions.truncate(rows);
        Ok(predictions)
    }
}
