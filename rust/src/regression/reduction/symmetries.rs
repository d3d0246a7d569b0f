//! Reads symmetries from the slopes of a good approximation.
//!
//! If f reads x and y only as x − y, its slopes by them are opposite. If it is xᵇ·g(y·xᵃ), then
//! x·∂f/∂x = b·f + a·y·∂f/∂y: a linear relation among columns, as in dimensional analysis.

use crate::algebra::normal_form::{Base, Sum};
use crate::eval::Table;
use crate::eval::gradients::for_each_block;
use crate::optimize::{combined, dot, orthonormalise};
use crate::regression::dataset::Dataset;
use crate::regression::sampling::Subset;
use crate::regression::scaling::median;
use crate::{Function, Kind, Result, Rng, Tree};

/// Of a formula on some rows.
pub struct Slopes {
    pub table: Table<f64>,
    pub outputs: Vec<f64>,
    /// This and the variables' slopes are weighted, so that a few large rows do not decide.
    weighted: Vec<f64>,
    read: Vec<Variable>,
}

#[derive(Clone)]
struct Variable {
    formula: Sum,
    values: Vec<f64>,
    slopes: Vec<f64>,
}

fn length(column: &[f64]) -> f64 {
    dot(column, column).sqrt()
}

impl Slopes {
    pub fn new(data: &Dataset, subset: &Subset, tree: &Tree) -> Result<Self> {
        let (table, nodes, rows) = (subset.table(data)?, tree.nodes(), subset.rows.len());
        let is_variable = |&place: &usize| matches!(nodes[place].kind, Kind::Variable { .. });
        let (places, names): (Vec<_>, _) =
            ((0..nodes.len()).filter(is_variable).collect(), tree.names());
        let (mut outputs, mut sums) =
            (vec![0.0; table.width()], vec![vec![0.0; table.width()]; names.len()]);
        for_each_block(tree, &places, &table, |from, block, gradients| {
            outputs[from..][..block.len()].copy_from_slice(block);
            for (&place, part) in places.iter().zip(gradients.chunks_exact(block.len())) {
                let own = names
                    .iter()
                    .zip(&mut sums)
                    .filter(|own| *own.0 == nodes[place].kind.name_and_lag().0);
                let cells = own.flat_map(|(_, sum)| sum[from..].iter_mut().zip(part));
                cells.for_each(|(sum, slope)| *sum += nodes[place].number * slope);
            }
        })?;
        let usual = median(outputs[..rows].iter().map(|output| output.abs()), &subset.weights);
        let weighted = |values: &mut dyn Iterator<Item = f64>| -> Vec<f64> {
            let weighted =
                values.zip(&outputs).map(|(value, &output)| value / libm::hypot(output, usual));
            weighted
                .enumerate()
                .map(|(row, value)| if row < rows && value.is_finite() { value } else { 0.0 })
                .collect()
        };
        let variable = |(&name, sum): (_, &Vec<f64>)| {
            let (index, values) =
                (data.algebra.index(Kind::Variable { name, lag: 0 })?, table.column(name));
            let slopes = weighted(&mut sum.iter().zip(values).map(|(sum, value)| sum / value));
            Some(Variable {
                formula: Base::Variable(index).into(),
                values: values.to_vec(),
                slopes,
            })
        };
        let read = names.iter().zip(&sums).filter_map(variable).collect();
        Ok(Self {
            weighted: weighted(&mut outputs.iter().copied()),
            outputs: outputs[..rows].to_vec(),
            read,
            table,
        })
    }

    pub fn variables(&self) -> Vec<Sum> {
        self.read.iter().map(|variable| variable.formula.clone()).collect()
    }

    /// Fewer variables, and a factor, that leave the formula as it is to about `tolerance`. Which
    /// of the equivalent ones they are is drawn at random.
    pub fn invariants(&self, data: &Dataset, tolerance: f64, rng: &mut Rng) -> (Vec<Sum>, Sum) {
        let (algebra, mut pool) = (&data.algebra, self.read.clone());
        let mut variables: Vec<Variable> = Vec::new();
        while !pool.is_empty() {
            let next = pool.swap_remove(rng.below(pool.len()));
            let sign_for = |known: &Variable| {
                let is_alike = |&sign: &f64| {
                    length(&combined(&next.slopes, -sign, &known.slopes))
                        < tolerance * length(&next.slopes)
                };
                [1.0, -1.0].into_iter().find(is_alike)
            };
            match variables.iter_mut().find_map(|known| Some((sign_for(known)?, known))) {
                Some((sign, known)) => {
                    known.formula = known.formula.clone().plus(next.formula.times(sign));
                    known.values = combined(&known.values, sign, &next.values);
                }
                None => variables.push(next),
            }
        }

        let is_moderate = |power: &f64| power.abs() <= data.config.reductions.largest_power;
        // The factor, and then each group: its column, and the variables in it with their powers.
        let mut groups = vec![(self.weighted.clone(), Vec::new())];
        for (at, variable) in variables.iter().enumerate() {
            let own: Vec<f64> =
                variable.slopes.iter().zip(&variable.values).map(|(a, b)| a * b).collect();
            let columns: Vec<&[f64]> = groups.iter().map(|group| &group.0[..]).collect();
            let is_positive = variable.values.iter().all(|&value| value > 0.0);
            let step = if is_positive && algebra.allows(Function::Sqrt) { 0.5 } else { 1.0 };
            match relation(&columns, &own, step, tolerance)
                .filter(|powers| algebra.allows(Function::Div) && powers.iter().all(is_moderate))
            {
                Some(powers) => groups
                    .iter_mut()
                    .zip(powers)
                    .for_each(|(group, power)| group.1.push((at, power))),
                None => groups.push((own, vec![(at, 1.0)])),
            }
        }
        let product = |powers: &[(usize, f64)], scale: f64| {
            let factors = powers.iter().filter_map(|&(at, power)| {
                algebra.plain_power(&variables[at].formula, scale * power)
            });
            factors.fold(Sum::from(1.0), |product, factor| algebra.multiply(product, factor))
        };
        let mut whole = |powers: &[(usize, f64)]| {
            let is_positive = variables[powers[0].0].values.iter().all(|&value| value > 0.0);
            let is_root = is_positive && powers.iter().any(|power| power.1.fract() != 0.0);
            let is_turned =
                is_positive && powers.iter().any(|power| power.1 < 0.0) && rng.chance(0.5);
            product(powers, if is_root { 2.0 } else { 1.0 } * if is_turned { -1.0 } else { 1.0 })
        };
        (groups[1..].iter().map(|group| whole(&group.1)).collect(), product(&groups[0].1, 1.0))
    }
}

/// Multiples of `step` that make `column` of `others`, to within `tolerance` of what the first of
/// those leaves of it.
fn relation(others: &[&[f64]], column: &[f64], step: f64, tolerance: f64) -> Option<Vec<f64>> {
    let count = others.len();
    let factor = orthonormalise(&mut [others, &[column]].concat().concat(), column.len());
    let fitted = factor
        .view((0, 0), (count, count))
        .solve_upper_triangular(&factor.view((0, count), (count, 1)))?;
    let weights: Vec<f64> = fitted.iter().map(|weight| (weight / step).round() * step).collect();
    let rest = others
        .iter()
        .zip(&weights)
        .fold(column.to_vec(), |rest, (other, weight)| combined(&rest, -weight, other));
    // A plain power, or an idle variable, is measured against the formula itself.
    let is_plain = weights[1..].iter().all(|&weight| weight == 0.0);
    let scale = if is_plain {
        tolerance * length(others[0])
    } else {
        length(&combined(column, -weights[0], others[0]))
    };
    (length(&rest) < tolerance * scale).then_some(weights)
}
