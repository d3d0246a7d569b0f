//! Polynomials that stand in for unknown functions.
//!
//! With those in place the form is a fixed one. Its fit gives the user's constants, and shows what
//! each function is like before any formula for it is known.

use super::filling::{Body, Filled, Unknown};
use super::formula::{Formula, variable};
use super::multistart::Fitter;
use crate::Function::{Add, Log, Mul, Sub};
use crate::regression::dataset::{Dataset, extremes};
use crate::regression::sampling::Subset;
use crate::{Name, Node, Result, Tree};

/// A variable of a polynomial.
struct Axis {
    nodes: Vec<Node>,
    most_degree: usize,
}

impl Axis {
    /// From −1 to 1 over `values`. In the logarithm, powers and quotients have no pole nearby.
    fn of(name: Name, values: &[f64], may_take_log: bool) -> Self {
        let mut distinct = values.to_vec();
        distinct.sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let (mut range, mut inner) = (extremes(values), vec![variable(name)]);
        // Values that are spread evenly down to 0 would leave a long, empty tail.
        let has_tail = range.low * range.high < (0.2 * distinct[distinct.len() / 2]).powi(2);
        if may_take_log && range.low > 0.0 && !has_tail {
            (range, inner) = (range.map(libm::log), vec![Log.into(), variable(name)]);
        }
        let (scale, middle) = (2.0 / range.width(), range.low + range.width() / 2.0);
        let start = [Mul.into(), Node::constant(scale), Sub.into()];
        let most_degree = if scale.is_normal() { distinct.len() - 1 } else { 0 };
        Self { nodes: [&start[..], &inner, &[Node::constant(middle)]].concat(), most_degree }
    }
}

#[derive(Default)]
struct Polynomial {
    nodes: Vec<Node>,
    /// The place and the exponents of each coefficient.
    terms: Vec<(usize, Vec<usize>)>,
}

impl Polynomial {
    /// Of the highest total degree up to `degree` that has at most `most` terms.
    fn new(axes: &[Axis], degree: usize, most: usize) -> Self {
        let mut own = Self::default();
        own.write(axes, degree, &mut Vec::new(), most);
        if own.terms.len() > most && degree > 0 { Self::new(axes, degree - 1, most) } else { own }
    }

    /// By Horner's rule in each axis in turn. It gives up beyond `most` terms.
    fn write(&mut self, axes: &[Axis], degree: usize, exponents: &mut Vec<usize>, most: usize) {
        let Some((axis, others)) = axes.split_first() else {
            self.terms.push((self.nodes.len(), exponents.clone()));
            return self.nodes.push(Node::constant(0.0));
        };
        let highest = if self.terms.len() > most { 0 } else { degree.min(axis.most_degree) };
        for power in 0..=highest {
            self.nodes.extend((power < highest).then_some(Node::from(Add)));
            exponents.push(power);
            self.write(others, degree - power, exponents, most);
            exponents.pop();
            if power < highest {
                self.nodes.push(Mul.into());
                self.nodes.extend(&axis.nodes);
            }
        }
    }

    /// With the coefficients that `earlier` has in `body`.
    fn body(&self, earlier: Option<(&Self, &Body)>) -> Result<Body> {
        let mut nodes = self.nodes.clone();
        for (place, exponents) in &self.terms {
            if let Some((earlier, body)) = earlier
                && let Some((from, _)) = earlier.terms.iter().find(|term| term.1 == *exponents)
            {
                nodes[*place] = body.tree.nodes()[*from];
            }
        }
        let places = self.terms.iter().map(|term| term.0).collect();
        Ok(Body { tree: Tree::new(nodes)?, places, nats: None, is_law: false })
    }
}

impl Fitter {
    /// The form with polynomials of the degrees that predict best.
    pub fn with_polynomials(
        &mut self,
        rows: (&Dataset, &Subset),
        form: &Formula,
        unknowns: &[Unknown],
    ) -> Result<Filled> {
        let (data, config) = (rows.0, &rows.0.config.forms);
        let spare = rows.1.rows.len().saturating_sub(form.unknowns());
        let most = (spare / (config.rows_per_term * unknowns.len())).clamp(1, config.most_terms);
        let mut filled = Filled { form: form.clone(), bodies: Vec::new(), loss: f64::INFINITY };
        // An argument that holds a constant has no known range, and a line would hide that constant.
        let is_moving = |unknown: &Unknown| {
            let mut names = unknown.calls.iter().flatten().flat_map(Tree::names);
            names.any(|name| form.constants.iter().any(|one| one.name == name && !one.is_fixed))
        };
        let (mut axes, mut polynomials) = (Vec::new(), Vec::new());
        for unknown in unknowns {
            let columns = filled.arguments(rows, unknown)?;
            let axis = |(&name, values): (&Name, &Vec<f64>)| match is_moving(unknown) {
                true => Axis { nodes: vec![variable(name)], most_degree: config.moving_degree },
                false => Axis::of(name, values, true),
            };
            let own: Vec<Axis> = unknown.arguments.iter().zip(&columns).map(axis).collect();
            let degree = if is_moving(unknown) { config.moving_degree } else { 1 };
            polynomials.push(Polynomial::new(&own, degree, most));
            filled.bodies.push(polynomials[axes.len()].body(None)?);
            axes.push(own);
        }
        let mut first = filled.formula(unknowns, None)?;
        first.constants[form.constants.len()..].iter_mut().for_each(|one| one.has_start = false);
        filled.adopt(self.global(data, &first, config.polynomial_effort)?, f64::INFINITY)?;
        let mut best = filled.fitted(self, rows, unknowns)?;
        let mut latest = best.clone();
        for (at, unknown) in unknowns.iter().enumerate().filter(|(_, one)| is_moving(one)) {
            let columns = unknown.arguments.iter().zip(best.arguments(rows, unknown)?);
            axes[at] = columns.map(|(&name, values)| Axis::of(name, &values, false)).collect();
            polynomials[at].terms.truncate(1);
        }
        let mut failures = 0;
        for degree in config.degrees {
            let (mut next, mut has_grown) = (latest.clone(), false);
            for (at, earlier) in polynomials.iter_mut().enumerate() {
                let own = Polynomial::new(&axes[at], degree, most);
                has_grown |= own.terms.len() > earlier.terms.len();
                next.bodies[at] = own.body(Some((earlier, &latest.bodies[at])))?;
                *earlier = own;
            }
            latest = if has_grown { next.fitted(self, rows, unknowns)? } else { next };
            let is_better = has_grown && latest.risk(rows) < best.risk(rows);
            failures = if is_better { 0 } else { failures + 1 };
            if is_better {
                best = latest.clone();
            } else if failures == config.degree_patience {
                break;
            }
        }
        Ok(best)
    }
}
