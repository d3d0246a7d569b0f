//! The stages that find formulas for a table, and refit them.

use super::dataset::Dataset;
use super::finishing::Finished;
use super::front::Front;
use super::stages::Fit;
use crate::{Node, Result, Tree};

/// `trees` and a constant, which can always be finished.
pub(super) fn with_constant(mut trees: Vec<Tree>) -> Vec<Tree> {
    trees.extend(Tree::new(vec![Node::constant(0.0)]));
    trees
}

impl Fit<'_> {
    pub fn regression(&mut self, data: &Dataset) -> Result<Front> {
        self.check_initial(data)?;
        Front::of(self.search_table(data, 0, 1)?)
    }

    /// The finished formulas of one of several searches, which have equal shares of the budget.
    pub(super) fn search_table(
        &mut self,
        data: &Dataset,
        index: usize,
        searches: usize,
    ) -> Result<Vec<Finished>> {
        let spared = Self::finishing_seconds(data, self.final_rows(data, searches));
        let until = self.share(1.0 / (searches - index) as f64, self.options.budget, spared);
        let searched = winsorised(data, || {
            let pilot = self.share(data.config.schedule.pilot_share, until, 0.0);
            let initial = self.options.initial.clone();
            Ok(self.stage(data, (data.config.search, usize::MAX), &initial, pilot)?.trees)
        })?;
        let trees = with_constant(self.explore(searched.as_ref().unwrap_or(data), until)?.trees);
        let finished =
            self.finish_on(searched.as_ref(), data, &trees, self.final_rows(data, searches))?;
        Ok(finished.into_iter().flatten().collect())
    }

    /// `trees` with their constants fitted to `data`. The first stays the choice, unless the new
    /// rows leave it undefined.
    pub fn refit(&mut self, data: &Dataset, trees: Vec<Tree>) -> Result<Vec<Finished>> {
        let (trees, rows) = (with_constant(trees), data.config.finishing.most_rows);
        let fitted = winsorised(data, || Ok(trees.clone()))?;
        let mut finished = self.finish_on(fitted.as_ref(), data, &trees, rows)?;
        finished[0].iter_mut().for_each(|chosen| chosen.score = f64::NEG_INFINITY);
        Ok(finished.into_iter().flatten().collect())
    }

    /// Finished on `fitted` if it is given, with their losses on `data`.
    fn finish_on(
        &mut self,
        fitted: Option<&Dataset>,
        data: &Dataset,
        trees: &[Tree],
        rows: usize,
    ) -> Result<Vec<Option<Finished>>> {
        let mut finished = self.finish(fitted.unwrap_or(data), trees, rows)?;
        if fitted.is_some() {
            let mut residuals = data.residuals();
            for one in finished.iter_mut().flatten() {
                one.loss = data.loss(&one.tree, &mut residuals)?;
            }
        }
        Ok(finished)
    }
}

/// `data` with its outliers winsorised, if it has any and none of `formulas()` explains them.
fn winsorised(
    data: &Dataset,
    formulas: impl FnOnce() -> Result<Vec<Tree>>,
) -> Result<Option<Dataset>> {
    let Some(target) = data.likelihood.winsorised(&data.target, &data.config) else {
        return Ok(None);
    };
    let mut residuals = data.residuals();
    residuals.outputs[..target.len()].copy_from_slice(&target);
    let excess = residuals.measure();
    if data.losses(&formulas()?)?.iter().any(|&loss| loss < excess / 2.0) {
        return Ok(None);
    }
    let winsorised = Dataset::new(&data.inputs, &target, data.likelihood.clone())?;
    Ok(Some(Dataset { model: data.model.clone(), ..winsorised }))
}
