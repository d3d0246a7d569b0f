//! A problem with several outputs, which are the branches of one tree.

use std::sync::Arc;

use super::{PerCase, Primitives, Problem, Score, Signature, TruthTable};
use crate::circuit::Resubstitution;
use crate::error::require;
use crate::eval::{Evaluator, External, Table, Word, pack, unpack};
use crate::tree::Role;
use crate::variation::{Mutation, Variation};
use crate::{Forest, Id, Kind, Result, Tree};

/// Fitness is the mean of the outputs' own, and the cases are those of each output in turn.
pub struct Outputs<P> {
    primitives: Primitives,
    /// One for each output, all with the same primitives and inputs.
    pub parts: Vec<P>,
}

/// The inputs for the parts. An evaluator computes every cell of its forest, so the root needs a
/// meaning, though nothing reads its values.
pub fn with_root<W: Word>(inputs: Table<W>) -> Table<W> {
    let Kind::Opaque { name, .. } = Role::Outputs.kind(1) else { unreachable!("it has arguments") };
    let nothing: External<W> = Arc::new(|_, _| Ok(()));
    inputs.with_externals([(name, nothing)])
}

impl<P: Problem> Outputs<P> {
    /// The parts' inputs are [`with_root`].
    pub fn new(parts: Vec<P>) -> Result<Self> {
        let most = usize::from(u16::MAX);
        require!((1..=most).contains(&parts.len()), "there must be 1 to {most} outputs");
        let (own, root) = (parts[0].primitives(), Role::Outputs.kind(parts.len()));
        let is_taken = own.functions.iter().any(|kind| kind.is_outputs());
        require!(
            !is_taken,
            "the root above several outputs is named outputs; rename your function"
        );
        let (names, mut signatures, terminals) = own.types().below_root("outputs", "output");
        signatures.push(Signature { function: root, arguments: vec![1; parts.len()], result: 0 });
        let functions = own.functions.iter().copied().chain([root]).collect();
        let primitives =
            Primitives::new(functions, own.variables(), own.constants.clone(), own.coefficients)?
                .with_types(names, signatures, &terminals)?;
        Ok(Self { primitives, parts })
    }

    /// What `aspect` says of each part and the trees' branches for it.
    fn each<T>(
        &self,
        forest: &Forest,
        roots: &[Id],
        mut aspect: impl FnMut(&P, &[Id]) -> Result<T>,
    ) -> Result<Vec<T>> {
        let of_part = |(place, part)| {
            aspect(
                part,
                &roots.iter().map(|&root| forest.argument(root, place)).collect::<Vec<_>>(),
            )
        };
        self.parts.iter().enumerate().map(of_part).collect()
    }
}

/// For each tree, its cases of each part in turn.
fn joined(parts: Vec<PerCase>, trees: usize) -> PerCase {
    let (mut truths, mut numbers, mut total) = (Vec::new(), Vec::new(), 0);
    for part in &parts {
        match part {
            PerCase::Truths { words, cases } => truths.push((words, cases.div_ceil(64), *cases)),
            PerCase::Numbers { values, cases } => numbers.push((values, *cases)),
        }
        let (PerCase::Truths { cases, .. } | PerCase::Numbers { cases, .. }) = part;
        total += cases;
    }
    let (mut words, mut values) = (Vec::new(), Vec::new());
    for tree in 0..trees {
        let rows = truths.iter().map(|&(all, width, cases)| (&all[tree * width..][..width], cases));
        if rows.clone().all(|(_, cases)| cases % 64 == 0) {
            words.extend(rows.flat_map(|(row, _)| row));
        } else {
            words.extend(pack(rows.flat_map(|(row, cases)| unpack(row, cases))));
        }
        values.extend(numbers.iter().flat_map(|&(all, cases)| &all[tree * cases..][..cases]));
    }
    match numbers.is_empty() {
        true => PerCase::Truths { words, cases: total },
        false => PerCase::Numbers { values, cases: total },
    }
}

impl<P: Problem> Problem for Outputs<P> {
    fn primitives(&self) -> &Primitives {
        &self.primitives
    }

    fn admit(&self, tree: &Tree) -> Result<()> {
        let (root, count) = (tree.nodes()[0].kind, self.parts.len());
        require!(
            root == Role::Outputs.kind(count),
            "the problem has {count} output(s), so a tree is (outputs ...) with one child for each"
        );
        tree.children().iter().try_for_each(|output| self.parts[0].admit(output))?;
        self.primitives.admit(tree)
    }

    fn is_slow(&self) -> bool {
        self.parts[0].is_slow()
    }

    fn truth_tables(&self) -> Vec<&TruthTable> {
        self.parts.iter().flat_map(P::truth_tables).collect()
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
        let parts = self.each(forest, roots, |part, roots| part.score(forest, roots, evaluator))?;
        let whole = |tree: usize| Score {
            fitness: parts.iter().map(|part| part[tree].fitness).sum::<f64>() / parts.len() as f64,
            solved: parts.iter().all(|part| part[tree].solved),
        };
        Ok((0..roots.len()).map(whole).collect())
    }

    fn outputs(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let parts =
            self.each(forest, roots, |part, roots| part.outputs(forest, roots, evaluator))?;
        Ok(joined(parts, roots.len()))
    }

    fn errors(&self, forest: &Forest, roots: &[Id], evaluator: &mut Evaluator) -> Result<PerCase> {
        let parts =
            self.each(forest, roots, |part, roots| part.errors(forest, roots, evaluator))?;
        Ok(joined(parts, roots.len()))
    }
}
