//! Problems whose cases are a truth table.

use std::sync::{Arc, OnceLock};

use super::sample::sample_cases;
use super::{PerCase, Primitives, Problem, SLOW_WIDTH, Score};
use crate::circuit::{Output, Parts, Resubstitution};
use crate::error::require;
use crate::eval::{Evaluator, Measure, Table, pack};
use crate::variation::{Mutation, Variation};
use crate::{Forest, Function, Id, Name, Result, Tree};

/// Fitness is the share of cases that are right.
pub struct TruthTable {
    primitives: Primitives,
    pub inputs: Table<u64>,
    pub target: Vec<u64>,
    /// Which bits of each word are cases that matter.
    cares: Vec<u64>,
    /// How many those are.
    matter: usize,
    parts: OnceLock<Parts>,
}

impl TruthTable {
    /// The most inputs of a table with every combination of them.
    pub const MAX_INPUTS: usize = 24;
    pub const MULTIPLEXERS: [usize; 4] = [3, 6, 11, 20];

    pub fn new(primitives: Primitives, inputs: Table<u64>, target: Vec<u64>) -> Result<Self> {
        primitives.check(&inputs)?;
        require!(target.len() == inputs.width(), "the inputs and the outputs differ in length");
        let (cares, matter) = (inputs.in_use(), inputs.cases());
        Ok(Self { primitives, inputs, target, cares, matter, parts: OnceLock::new() })
    }

    /// Any output is right on the other cases.
    pub fn only_on(mut self, cases: &[u64]) -> Self {
        self.cares.iter_mut().zip(cases).for_each(|(care, cases)| *care &= cases);
        self.matter = self.cares.iter().map(|word| word.count_ones() as usize).sum();
        self
    }

    pub fn output(&self) -> Output<'_> {
        Output { values: &self.target, cares: &self.cares }
    }

    /// Its functions and variables as those of a circuit. None may take over three arguments.
    pub fn parts(&self) -> Result<&Parts> {
        if let Some(parts) = self.parts.get() {
            return Ok(parts);
        }
        let functions = &self.primitives.functions;
        let parts = Parts::new(functions, functions.len(), &self.inputs)?;
        Ok(self.parts.get_or_init(|| parts))
    }

    /// The same cases with other primitives, whose own functions `extend` adds to the table.
    pub fn with(
        &self,
        primitives: Primitives,
        extend: impl Fn(Table<u64>) -> Table<u64>,
    ) -> Result<Self> {
        Self::new(primitives, extend(self.inputs.clone()), self.target.clone())
    }

    /// Input i is bit i of the case's number.
    fn complete(
        functions: &[Function],
        names: &[Name],
        output: impl Fn(usize) -> bool,
    ) -> Result<Self> {
        let (inputs, cases) = (Table::of_every_case(names)?, 1 << names.len());
        Self::new(Primitives::plain(functions, names)?, inputs, pack((0..cases).map(output)))
    }

    pub fn multiplexer(inputs: usize) -> Result<Self> {
        require!(Self::MULTIPLEXERS.contains(&inputs), "no multiplexer has {inputs} inputs");
        let address = inputs.ilog2() as usize;
        let names: Vec<Name> = numbered('a', address).chain(numbered('d', 1 << address)).collect();
        let functions = [Function::And, Function::Or, Function::Not, Function::If];
        Self::complete(&functions, &names, |case| {
            case >> (address + case % (1 << address)) & 1 == 1
        })
    }

    pub fn even_parity(inputs: usize) -> Result<Self> {
        require!(
            (1..=Self::MAX_INPUTS).contains(&inputs),
            "parity takes 1 to {} inputs, not {inputs}",
            Self::MAX_INPUTS
        );
        let functions = [Function::And, Function::Or, Function::Nand, Function::Nor];
        Self::complete(&functions, &numbered('d', inputs).collect::<Vec<_>>(), |case| {
            case.count_ones() % 2 == 0
        })
    }

    /// Each tree's outputs, combined word by word with the target, on the cases that are `kept`.
    fn per_case(
        &self,
        mut words: Vec<u64>,
        kept: &[u64],
        combine: impl Fn(u64, u64) -> u64,
    ) -> PerCase {
        for outputs in words.chunks_exact_mut(self.target.len()) {
            for ((word, target), kept) in outputs.iter_mut().zip(&self.target).zip(kept) {
                *word = combine(*word, *target) & kept;
            }
        }
        PerCase::Truths { words, cases: self.inputs.cases() }
    }
}

fn numbered(prefix: char, count: usize) -> impl Iterator<Item = Name> {
    (0..count).map(move |index| format!("{prefix}{index}").into())
}

impl Measure<u64> for TruthTable {
    /// The number of wrong cases.
    #[inline(always)]
    fn block(&self, start: usize, outputs: &[u64]) -> f64 {
        let mut wrong = 0;
        for ((output, target), care) in
            outputs.iter().zip(&self.target[start..]).zip(&self.cares[start..])
        {
            wrong += u64::from(((output ^ target) & care).count_ones());
        }
        f64::from(wrong as u32)
    }
}

impl Problem for TruthTable {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn admit(&self, tree: &Tree) -> Result<()> {
        self.primitives.admit(tree).and_then(|()| self.inputs.admit(tree))
    }

    fn is_slow(&self) -> bool {
        self.inputs.width() >= SLOW_WIDTH
    }

    fn truth_tables(&self) -> Vec<&TruthTable> {
        vec![self]
    }

    fn variation(&self, mutation: Mutation) -> Option<Box<dyn Variation + '_>> {
        Resubstitution::of(self, mutation)
    }

    fn score(
        &self,
        forest: &Arc<Forest>,
        roots: &[Id],
        evaluator: &mut Evaluator,
    ) -> Result<Vec<Score>> {
        let cases = self.matter.max(1) as f64;
        let wrong = evaluator.totals(&self.inputs, forest, roots, self)?;
        let score = |wrong| Score { fitness: (cases - wrong) / cases, solved: wrong == 0.0 };
        Ok(wrong.into_iter().map(score).collect())
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let words = evaluator.outputs(&self.inputs, forest, roots)?;
        Ok(self.per_case(words, &self.inputs.in_use(), |output, _| output))
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let words = evaluator.outputs(&self.inputs, forest, roots)?;
        Ok(self.per_case(words, &self.cares, |output, target| output ^ target))
    }

    fn sample(&self, seed: u64) -> Option<Box<dyn Problem>> {
        let (cases, names) = (sample_cases(&self.inputs, seed)?, self.inputs.names());
        let kept = |words: &[u64]| -> Vec<bool> {
            cases.iter().map(|case| words[case / 64] >> (case % 64) & 1 == 1).collect()
        };
        let columns = names.iter().map(|&name| kept(self.inputs.column(name)));
        let inputs = Table::of_truths(names, columns, cases.len()).ok()?;
        let inputs = inputs.with_externals(self.inputs.externals());
        Some(Box::new(Self::new(self.primitives.clone(), inputs, pack(kept(&self.target))).ok()?))
    }
}
