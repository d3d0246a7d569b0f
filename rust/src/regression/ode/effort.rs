//! The budget that simulations spend.

use crate::Result;
use crate::regression::stages::{Allowance, Fit};

/// So many fits are made between two looks at the budget, whatever the number of threads.
const BATCH: usize = 8;

/// A fit, and where the present part of it ends.
pub struct Effort<'a, 'f> {
    pub fit: &'a mut Fit<'f>,
    pub until: Allowance,
    /// About how long an evaluation of the symbolic search takes.
    pub unit: usize,
}

impl Effort<'_, '_> {
    pub fn has_room(&self) -> bool {
        self.fit.has_room(self.until, 1)
    }

    /// Counts work by a model of its time, so that no clock decides a result.
    pub fn charged<T>(&mut self, work: impl FnOnce(&mut usize) -> T) -> T {
        let mut nanoseconds = 0;
        let result = work(&mut nanoseconds);
        self.fit.evaluations += nanoseconds.div_ceil(self.unit) as u64;
        result
    }

    /// The results for the first few of `items`, and for as many more as there is room for.
    pub fn map<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        rows: usize,
        work: impl Fn(&T, &mut usize) -> Option<R> + Sync,
    ) -> Result<Vec<R>> {
        let (mut results, workers) = (Vec::new(), self.fit.workers.without_signal());
        for batch in items.chunks(BATCH) {
            let timed = |(): &mut (), item| {
                let mut nanoseconds = 0;
                Ok((work(item, &mut nanoseconds), nanoseconds))
            };
            for (result, own) in
                workers.map(batch.iter(), 2000 * rows * batch.len(), || (), timed)?
            {
                self.charged(|nanoseconds| *nanoseconds = own);
                results.extend(result);
            }
            let signal = self.fit.workers.check();
            self.fit.unless_interrupted(signal)?;
            if !results.is_empty() && !self.has_room() {
                break;
            }
        }
        Ok(results)
    }
}
