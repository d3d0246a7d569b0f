//! Weighs the formulas of several classes against each other.
//!
//! Each was found against all the other classes, where a class that lies between two others needs
//! a curved formula. Under a softmax a constant will do, once the scales and offsets are fitted
//! together.

use nalgebra::{DMatrix, DVector};

use super::classification::Labels;
use super::dataset::Inputs;
use super::finishing::write;
use super::sampling::{Subset, effective_rows};
use crate::eval::{Table, evaluate};
use crate::sampling::by_priority;
use crate::{Result, Rng, Tree, Workers};

const NEWTON_STEPS: usize = 30;
const CONJUGATE_STEPS: usize = 20;
/// A step that promises fewer nats than this is not taken.
const TOLERANCE: f64 = 1e-3;

/// The rows to fit to: a sample of each class.
pub struct Softmax<'a> {
    inputs: &'a Inputs,
    table: Table<f64>,
    codes: Vec<usize>,
    /// They sum to the number of rows that they are worth, which the priors stand against.
    weights: DVector<f64>,
}

impl<'a> Softmax<'a> {
    pub fn new(inputs: &'a Inputs, labels: &Labels) -> Result<Self> {
        let (config, mut by_class) = (&inputs.config.classes, vec![Vec::new(); labels.classes]);
        labels.codes.iter().enumerate().for_each(|(row, &code)| by_class[code].push(row));
        let each =
            (config.most_rows.min(config.most_outputs / labels.classes) / labels.classes).max(1);
        let (mut rng, weight) = (Rng::new(0), |row: usize| inputs.weights[row]);
        let drawn = by_class.iter().flat_map(|rows| by_priority(rows, each, weight, &mut rng));
        let (rows, weights): (Vec<_>, Vec<_>) =
            drawn.map(|(row, factor)| (row, factor * weight(row))).unzip();
        let scale = effective_rows(&weights) / weights.iter().sum::<f64>();
        let subset = Subset { rows, weights };
        Ok(Self {
            inputs,
            table: subset.table(inputs)?,
            codes: subset.rows.iter().map(|&row| labels.codes[row]).collect(),
            weights: scale * DVector::from_vec(subset.weights),
        })
    }

    /// The trees with a scale and an offset folded into each, as far as `max_size` allows.
    pub fn calibrated(&self, trees: &[Tree], max_size: usize) -> Result<Vec<Tree>> {
        let mut outputs = DMatrix::zeros(self.codes.len(), trees.len());
        evaluate(trees, &self.table, &Workers::new(Some(1)), outputs.as_mut_slice())?;
        let algebra = &self.inputs.algebra;
        let rescaled = |tree: &Tree, scale: f64, offset: f64| {
            let formula = algebra.read(tree).times(scale).plus(offset.into());
            write(algebra, formula).filter(|tree| tree.size() <= max_size)
        };
        let mut deviations = DMatrix::zeros(2, trees.len());
        for (class, tree) in trees.iter().enumerate() {
            let can_scale = rescaled(tree, 2.0, 0.0).is_some();
            let can_shift = rescaled(tree, if can_scale { 2.0 } else { 1.0 }, 0.1).is_some();
            for (part, is_free) in [can_scale, can_shift].into_iter().enumerate() {
                let deviation = self.inputs.config.classes.prior_deviations[part];
                deviations[(part, class)] = if is_free { deviation } else { 0.0 };
            }
        }
        let posterior = Posterior { rows: self, outputs, deviations };
        // One decimal keeps the constants short.
        let changes = posterior
            .mode()
            .component_mul(&posterior.deviations)
            .map(|x| (10.0 * x).round() / 10.0);
        let changed = |(class, tree): (usize, &Tree)| {
            rescaled(tree, 1.0 + changes[(0, class)], changes[(1, class)])
                .unwrap_or_else(|| tree.clone())
        };
        Ok(trees.iter().enumerate().map(changed).collect())
    }
}

/// Of the changes to each class's scale and offset (2 × classes), in their priors' deviations.
struct Posterior<'a> {
    rows: &'a Softmax<'a>,
    /// Rows × classes.
    outputs: DMatrix<f64>,
    deviations: DMatrix<f64>,
}

impl Posterior<'_> {
    /// What `changes` add to the outputs.
    fn effect(&self, changes: &DMatrix<f64>) -> DMatrix<f64> {
        let changes = changes.component_mul(&self.deviations);
        self.outputs.map_with_location(|_, class, output| {
            changes[(0, class)] * output + changes[(1, class)]
        })
    }

    /// The transpose of [`effect`](Self::effect), with the rows' weights.
    fn pull_back(&self, slopes: &DMatrix<f64>) -> DMatrix<f64> {
        self.deviations.map_with_location(|part, class, deviation| {
            let feature = |row| if part == 0 { self.outputs[(row, class)] } else { 1.0 };
            let terms = self.rows.weights.iter().enumerate();
            deviation
                * terms
                    .map(|(row, weight)| weight * slopes[(row, class)] * feature(row))
                    .sum::<f64>()
        })
    }

    /// Its negative logarithm, and each row's probabilities.
    fn cost(&self, changes: &DMatrix<f64>) -> (f64, DMatrix<f64>) {
        let (mut scores, mut cost) =
            (&self.outputs + self.effect(changes), changes.norm_squared() / 2.0);
        for (row, mut scores) in scores.row_iter_mut().enumerate() {
            let (highest, own) = (scores.max(), scores[self.rows.codes[row]]);
            scores.apply(|score| *score = libm::exp(*score - highest));
            let total = scores.sum();
            scores /= total;
            cost += self.rows.weights[row] * (highest + libm::log(total) - own);
        }
        (cost, scores)
    }

    /// By Newton steps that conjugate gradients solve for, as the Hessian of many classes is large.
    fn mode(&self) -> DMatrix<f64> {
        let mut changes = DMatrix::zeros(2, self.outputs.ncols());
        let (mut cost, mut probabilities) = self.cost(&changes);
        for _ in 0..NEWTON_STEPS {
            let errors = probabilities
                .map_with_location(|row, class, p| f64::from(self.rows.codes[row] == class) - p);
            let descent = self.pull_back(&errors) - &changes;
            let step = conjugate_gradients(&descent, |direction| {
                let moved = self.effect(direction).component_mul(&probabilities);
                let means = moved.column_sum();
                let spread = moved.map_with_location(|row, class, own| {
                    own - probabilities[(row, class)] * means[row]
                });
                self.pull_back(&spread) + direction
            });
            let promise = step.dot(&descent);
            let lengths = std::iter::successors(Some(1.0), |length| Some(length / 2.0));
            let trials =
                lengths.take_while(|length| length * promise > TOLERANCE && promise.is_finite());
            let mut trials = trials
                .map(|length| &changes + length * &step)
                .map(|trial| (self.cost(&trial), trial));
            let Some(better) = trials.find(|((reached, _), _)| *reached < cost) else { break };
            ((cost, probabilities), changes) = better;
        }
        changes
    }
}

/// About the x for which `times(x)` is `goal`, where `times` is positive definite.
fn conjugate_gradients(
    goal: &DMatrix<f64>,
    times: impl Fn(&DMatrix<f64>) -> DMatrix<f64>,
) -> DMatrix<f64> {
    let (mut solution, mut residual, mut direction) = (0.0 * goal, goal.clone(), goal.clone());
    for _ in 0..CONJUGATE_STEPS {
        let before = residual.norm_squared();
        if before <= TOLERANCE * goal.norm_squared() {
            break;
        }
        let image = times(&direction);
        let length = before / direction.dot(&image);
        solution += length * &direction;
        residual -= length * image;
        direction = &residual + residual.norm_squared() / before * direction;
    }
    solution
}
