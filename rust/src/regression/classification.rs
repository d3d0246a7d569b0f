//! Formulas for labels: one search for each class's log-odds against the rest.

use std::sync::Arc;

use super::dataset::{Dataset, Inputs};
use super::finishing::Finished;
use super::front::{Front, Member};
use super::likelihood::Bernoulli;
use super::noise::Noise;
use super::softmax::Softmax;
use super::stages::Fit;
use crate::error::require;
use crate::eval::{Table, evaluate};
use crate::vector::math::{exp, log};
use crate::vector::{Lanes, aligned, vectorized};
use crate::{Result, Tree, Workers};

/// Targets this far short of 0 and 1 keep the odds finite for a class that has no rows.
const LABEL_SMOOTHING: f64 = 1e-7;

pub struct Labels {
    /// Each row's class.
    pub codes: Vec<usize>,
    pub classes: usize,
}

impl Labels {
    /// The classes that get a formula. Of two, the first has the score 0.
    fn modelled(&self) -> std::ops::Range<usize> {
        usize::from(self.classes == 2)..self.classes
    }

    pub(super) fn against_the_rest(&self, inputs: &Arc<Inputs>, class: usize) -> Result<Dataset> {
        let target =
            |&code: &usize| if code == class { 1.0 - LABEL_SMOOTHING } else { LABEL_SMOOTHING };
        Dataset::new(
            inputs,
            &self.codes.iter().map(target).collect::<Vec<_>>(),
            Arc::new(Bernoulli),
        )
    }

    /// The weighted mean log loss of the softmax of the trees' outputs, on all rows.
    pub(super) fn log_loss(
        &self,
        table: &Table<f64>,
        weights: &[f64],
        trees: &[Tree],
    ) -> Result<f64> {
        let (rows, width) = (self.codes.len(), table.width());
        let [mut outputs, mut own] = [0.0; 2].map(|zero| aligned(zero, width));
        // The logarithm of each row's sum of exponentials so far.
        let mut totals = aligned(if self.classes == 2 { 0.0 } else { f64::MIN }, width);
        for (class, tree) in self.modelled().zip(trees) {
            evaluate(
                std::slice::from_ref(tree),
                table,
                &Workers::new(Some(1)),
                &mut outputs[..rows],
            )?;
            vectorized!(zero: f64 => add_exponentials(zero, &outputs, &mut totals));
            (0..rows)
                .filter(|&row| self.codes[row] == class)
                .for_each(|row| own[row] = outputs[row]);
        }
        let losses = (0..rows).map(|row| weights[row] * (totals[row] - own[row]));
        Ok(losses.sum::<f64>() / weights.iter().sum::<f64>())
    }
}

#[inline(always)]
fn add_exponentials<V: Lanes<Scalar = f64>>(zero: V, outputs: &[f64], totals: &mut [f64]) {
    for (outputs, totals) in outputs.chunks_exact(V::LEN).zip(totals.chunks_exact_mut(V::LEN)) {
        let (a, b) = (zero.load(outputs), zero.load(totals));
        (a.if_below(b, b, a) + log(zero.of(1.0) + exp(-(a - b).magnitude()))).store(totals);
    }
}

impl Fit<'_> {
    pub fn classification(&mut self, inputs: &Arc<Inputs>, labels: &Labels) -> Result<Front> {
        let (config, searches) = (&inputs.config.classes, labels.modelled().len());
        let [each, per_row] = config.least_seconds;
        let needed = searches as f64 * (each + per_row * labels.codes.len() as f64);
        require!(
            searches <= config.few
                || self.options.budget.seconds.is_none_or(|seconds| seconds >= needed),
            "{searches} classes on {} rows need a max_time of at least {:.1}",
            labels.codes.len(),
            (10.0 * needed).ceil() / 10.0
        );
        self.check_initial(&labels.against_the_rest(inputs, 1)?)?;
        self.each_class(inputs, labels, |fit, data, index| {
            fit.search_table(data, &Noise::Given(Arc::new(Bernoulli)), index, searches)
        })
    }

    /// As [`refit`](Self::refit), for models with a tree for each class.
    pub fn refit_classes(
        &mut self,
        inputs: &Arc<Inputs>,
        labels: &Labels,
        models: &[Vec<Tree>],
    ) -> Result<Front> {
        self.each_class(inputs, labels, |fit, data, index| {
            let trees = models.iter().filter_map(|trees| trees.get(index).cloned());
            let (data, trees) = fit.refitted_effects(data, trees.collect(), true)?;
            Ok((fit.refit(&data, trees)?, data))
        })
    }

    fn each_class(
        &mut self,
        inputs: &Arc<Inputs>,
        labels: &Labels,
        search: impl Fn(&mut Self, &Dataset, usize) -> Result<(Vec<Finished>, Dataset)>,
    ) -> Result<Front> {
        let is_valid = labels.classes > 1 && labels.codes.iter().all(|&code| code < labels.classes);
        require!(is_valid, "the labels must be numbers of two or more classes");
        let found = labels
            .modelled()
            .enumerate()
            .map(|(index, class)| search(self, &labels.against_the_rest(inputs, class)?, index));
        // Each class's data take a few columns, which only effects need.
        let if_needed =
            |(found, data): (_, Dataset)| (found, (!data.categories.is_empty()).then_some(data));
        let (found, parts): (Vec<_>, Vec<_>) =
            found.map(|one| one.map(if_needed)).collect::<Result<_>>()?;
        let parts: Vec<Dataset> = parts.into_iter().flatten().collect();
        let inputs = &inputs.joined(&parts)?;
        let softmax = (found.len() > 1).then(|| Softmax::new(inputs, labels)).transpose()?;
        let join = |picks: &[&Finished], size: Option<usize>| {
            let mut trees: Vec<_> = picks.iter().map(|pick| pick.tree.clone()).collect();
            if let Some(softmax) = &softmax {
                trees = softmax.calibrated(&trees, size.unwrap_or(self.options.max_size))?;
            }
            Ok(Member {
                loss: labels.log_loss(&inputs.table, &inputs.weights, &trees)?,
                trees,
                is_law: picks.iter().all(|pick| pick.is_law),
                ..Member::default()
            })
        };
        // Joining takes about as long again as the finishing that the searches left time for.
        let (mut until, config) = (self.options.budget, &inputs.config.classes);
        until.seconds = until
            .seconds
            .map(|seconds| config.overrun * seconds + inputs.config.finishing.seconds[0]);
        let front = Front::joined(&found, join, || self.has_time(until))?;
        if inputs.effects.is_empty() {
            Ok(front)
        } else {
            self.with_tables(&front, &parts, Some(labels))
        }
    }
}
