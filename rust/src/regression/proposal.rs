//! The formula that is fitted for a child: its own, a rewriting of that, or a sketch.

use crate::algebra::normal_form::Sum;
use crate::regression::archive::Archive;
use crate::regression::model::table::TableObjective;
use crate::regression::search::Search;
use crate::variation::power_law::Logarithms;
use crate::variation::rewrite::Rewriter;
use crate::{Forest, Id, Result, Rng, Workers};

/// How often a formula that has been fitted before is rewritten in search of a new one.
const REWRITES: usize = 3;
/// After this many trees, the nth is a sketch with a chance of this many in n. The simplest laws
/// are found before, and later on the search lives more and more off what it has.
const SKETCHES: f64 = 250.0;

impl Search {
    /// A formula for each root, unless its shape has been fitted often enough.
    pub(crate) fn proposals(
        &self,
        forest: &Forest,
        roots: &[Id],
        archive: &mut Archive,
        workers: &Workers,
    ) -> Result<Vec<Option<Sum>>> {
        let mut formulas: Vec<Option<Sum>> = vec![None; roots.len()];
        workers.for_each(
            formulas.iter_mut().zip(roots).zip(archive.scored..),
            8_000 * roots.len(),
            || self.logarithms.as_ref().map(Logarithms::objective),
            |sketching, ((formula, &root), index)| {
                let own = self.data.algebra.read(&forest.tree(root));
                let mut rng = Rng::new(self.options.seed ^ index.rotate_right(32));
                let sketch = sketching
                    .as_mut()
                    .filter(|_| !archive.has_exact())
                    .and_then(|objective| self.sketch(&own, index as f64, objective, &mut rng));
                *formula = Some(sketch.unwrap_or_else(|| self.rewritten(own, archive, rng)));
                Ok(())
            },
        )?;
        for formula in &mut formulas {
            formula.take_if(|formula| !archive.visit(formula.outline()));
        }
        Ok(formulas)
    }

    fn sketch(
        &self,
        own: &Sum,
        index: f64,
        objective: &mut TableObjective<f64>,
        rng: &mut Rng,
    ) -> Option<Sum> {
        (index >= SKETCHES && rng.chance(SKETCHES / index)).then_some(())?;
        self.logarithms.as_ref()?.sketch(&self.data, &self.variables, own, objective, rng)
    }

    fn rewritten(&self, mut formula: Sum, archive: &Archive, rng: Rng) -> Sum {
        let mut rewriter = Rewriter {
            data: &self.data,
            variables: &self.variables,
            target_range: self.double.target_range,
            rng,
        };
        if rewriter.rng.chance(if self.options.seeks_law { 0.4 } else { 0.1 }) {
            formula = rewriter.rewrite(formula);
        }
        for _ in 0..REWRITES {
            if archive.is_fresh(formula.outline()) {
                break;
            }
            formula = rewriter.rewrite(formula);
        }
        formula
    }
}
