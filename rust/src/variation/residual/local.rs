//! Peaks, steps, kinks and poles, placed where the residuals are large. Fitting cannot move such
//! a term far, as its gradient vanishes away from its place.

use super::TermSearch;
use crate::Function::{self, Abs, Div, Exp, Greater, Max, Min, Tanh};
use crate::algebra::normal_form::{Base, Sum};
use crate::optimize::to_digits;

impl TermSearch<'_, '_> {
    /// Candidates in one variable, for a term that `slopes` weigh.
    pub(super) fn local_terms(&mut self, residuals: &[f32], slopes: &[f32]) -> Vec<Sum> {
        let (data, config) = (&self.search.data, self.config);
        let (index, rows) = (self.rng.choose(&data.varying), self.search.single.rows.len());
        let (values, column) = (self.search.single.column(index), data.columns[index]);
        let (algebra, span) = (&data.algebra, column.range.width() / column.scaling.scale);
        let from = |centre: f64| Sum::from(Base::Variable(index)).plus((-centre).into());
        let call = |function, arguments: Vec<Sum>| {
            algebra.allows(function).then(|| algebra.apply(function, arguments.into_iter()))
        };
        let mut terms = Vec::new();
        for draw in 0..config.local_terms {
            // The largest error among ever more rows.
            let drawn = (0..1 << (draw % 8)).map(|_| self.rng.below(rows));
            let row = drawn.max_by(|&a, &b| residuals[a].abs().total_cmp(&residuals[b].abs()));
            let centre = f64::from(values[row.unwrap_or(0)]);
            let width = span * libm::exp2(-self.rng.between(config.local_octaves));
            let other = self.rng.choose(&data.varying);
            let distance = from(centre).times(1.0 / width);
            terms.extend(match self.rng.choose(&[Exp, Exp, Exp, Tanh, Tanh, Abs, Max, Min, Div]) {
                Exp => {
                    // A spot on a map shows in neither of its coordinates alone.
                    let mut square = algebra.raise(distance, 2);
                    if other != index && self.rng.chance(config.spot) {
                        let (column, centre) = (
                            data.columns[other],
                            self.search.single.column(other)[row.unwrap_or(0)],
                        );
                        let scale = span / width * column.scaling.scale / column.range.width();
                        let across =
                            Sum::from(Base::Variable(other)).plus(f64::from(-centre).into());
                        square = square.plus(algebra.raise(across.times(scale), 2));
                    }
                    call(Exp, vec![square.times(-1.0)])
                }
                Div => {
                    let gap = self.rng.within(8.0) * width / rows as f64;
                    algebra.allows(Div).then(|| algebra.raise(from(centre + gap), -1))
                }
                kink @ (Min | Max) => call(kink, vec![from(0.0), centre.into()]),
                function => call(function, vec![distance]),
            });
        }
        if let Some(ends) = breakpoint(&values[..rows], residuals, slopes) {
            let [low, high] = ends.map(|end| column.scaling.shift + column.scaling.scale * end);
            let sides = vec![column.scaling.to_user(from(0.0)), shortest_between(low, high).into()];
            terms.extend(call(Greater, sides));
        }
        terms
    }

    /// Each function that is like its argument near 0, of a term whose `values` these are.
    pub(super) fn bends(&mut self, term: &Sum, values: &[f32]) -> Vec<Sum> {
        let data = &self.search.data;
        let largest = f64::from(values.iter().fold(0.0, |most: f32, value| most.max(value.abs())));
        let is_odd = |function: &Function| {
            let at = |x: f64| crate::eval::value_at(*function, [x, 0.0, 0.0]);
            function.arity() == 1 && at(-0.5) == -at(0.5) && (0.9..1.2).contains(&(2.0 * at(0.5)))
        };
        let mut bends = Vec::new();
        for function in data.functions().into_iter().filter(is_odd) {
            for reach in self.config.bend_reaches {
                let argument = term.clone().times(reach / largest);
                bends.push(
                    data.algebra.apply(function, [argument].into_iter()).times(largest / reach),
                );
            }
        }
        bends
    }
}

/// The two neighbouring values between which the residuals' mean changes most clearly (CUSUM).
fn breakpoint(values: &[f32], residuals: &[f32], slopes: &[f32]) -> Option<[f64; 2]> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]).then(a.cmp(&b)));
    let total: f64 = slopes.iter().map(|&slope| f64::from(slope * slope)).sum();
    let (mut score, mut below, mut best) = (0.0, 0.0, (0.0, None));
    for pair in order.windows(2) {
        score += f64::from(residuals[pair[0]] * slopes[pair[0]]);
        below += f64::from(slopes[pair[0]] * slopes[pair[0]]);
        let gain = score * score / (below * (total - below));
        if values[pair[0]] < values[pair[1]] && gain > best.0 {
            best = (gain, Some([pair[0], pair[1]].map(|row| f64::from(values[row]))));
        }
    }
    best.1
}

/// A step has no slope to be fitted or rounded by, so it gets a short place at once.
fn shortest_between(low: f64, high: f64) -> f64 {
    let middle = low.midpoint(high);
    let mut roundings = [0.0].into_iter().chain((1..16).map(|digits| to_digits(middle, digits)));
    roundings.find(|place| (place - middle).abs() < 0.49 * (high - low)).unwrap_or(middle)
}
