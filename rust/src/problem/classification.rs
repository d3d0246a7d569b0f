//! Problems of telling two classes apart by a table of numbers.

use std::sync::Arc;

use super::{PerCase, Primitives, Problem, SLOW_WIDTH, Score};
use crate::error::require;
use crate::eval::{Evaluator, Table, Truths, pack};
use crate::{Forest, Id, Result};

/// Fitness is the share of rows that are right. A number is true above 0, and NaN is wrong.
pub struct Classification {
    primitives: Primitives,
    pub inputs: Table<f64>,
    pub target: Vec<u64>,
    /// Which bits of each word are rows.
    in_use: Vec<u64>,
}

impl Classification {
    pub fn new(primitives: Primitives, inputs: Table<f64>, target: Vec<u64>) -> Result<Self> {
        primitives.check(&inputs)?;
        let in_use = pack(std::iter::repeat_n(true, inputs.cases()));
        require!(target.len() == in_use.len(), "the inputs and the classes differ in length");
        Ok(Self { primitives, inputs, target, in_use })
    }

    /// For each word of a tree's rows, `combine(is_true, is_undefined, target)`.
    #[inline(always)]
    fn words<'a>(
        &'a self,
        truths: Truths<'a>,
        combine: impl Fn(u64, u64, u64) -> u64 + 'a,
    ) -> impl Iterator<Item = u64> + 'a {
        let rows = truths.is_true.iter().zip(truths.is_undefined);
        let rows = rows.zip(self.target.iter().zip(&self.in_use));
        rows.map(move |((&is_true, &is_undefined), (&target, in_use))| {
            combine(is_true, is_undefined, target) & in_use
        })
    }

    fn per_case(
        &self,
        (forest, roots, evaluator): (&Forest, &[Id], &mut Evaluator),
        combine: fn(u64, u64, u64) -> u64,
    ) -> Result<PerCase> {
        let (mut words, trees) = (Vec::new(), roots.len());
        crate::memory::require_room(
            trees,
            8 * self.target.len(),
            format_args!("the classes by {trees} trees"),
        )?;
        evaluator.truths(&self.inputs, forest, roots, |truths| {
            words.extend(self.words(truths, combine))
        })?;
        Ok(PerCase::Truths { words, cases: self.inputs.cases() })
    }
}

#[inline(always)]
fn is_wrong(is_true: u64, is_undefined: u64, target: u64) -> u64 {
    is_true ^ target | is_undefined
}

impl Problem for Classification {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn is_slow(&self) -> bool {
        self.inputs.width() >= 4 * SLOW_WIDTH
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let (cases, mut scores) = (self.inputs.cases() as f64, Vec::with_capacity(roots.len()));
        evaluator.truths(&self.inputs, forest, roots, |truths| {
            let mut wrong = 0;
            crate::vector::vectorized!(for word in self.words(truths, is_wrong) {
                wrong += u64::from(word.count_ones());
            });
            scores.push(Score { fitness: (cases - wrong as f64) / cases, solved: wrong == 0 });
        })?;
        Ok(scores)
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        self.per_case((forest, roots, evaluator), |is_true, is_undefined, _| {
            is_true & !is_undefined
        })
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        self.per_case((forest, roots, evaluator), is_wrong)
    }
}
