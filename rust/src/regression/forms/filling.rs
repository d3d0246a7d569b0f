//! A form with a body for each of its unknown functions.

use super::formula::{Constant, Formula, applied, name_of, rewritten, variable};
use super::multistart::Fitter;
use super::problem::Problem;
use crate::Function::{Add, Mul};
use crate::error::require;
use crate::regression::dataset::Dataset;
use crate::regression::sampling::Subset;
use crate::{Kind, Name, Result, Tree};

pub struct Unknown {
    pub name: Name,
    /// What its body calls the arguments.
    pub arguments: Vec<Name>,
    /// The arguments of each call, from the last call to the first.
    pub calls: Vec<Vec<Tree>>,
}

impl Unknown {
    /// All that `tree` calls, in order.
    pub fn all(tree: &Tree) -> Result<Vec<Self>> {
        let mut unknowns = Vec::<Self>::new();
        for (place, node) in tree.nodes().iter().enumerate() {
            let Kind::Opaque { name, .. } = node.kind else { continue };
            let given = tree.subtree(place).children();
            let mut inner = given.iter().flat_map(Tree::nodes);
            require!(
                !inner.any(|node| matches!(node.kind, Kind::Opaque { .. })),
                "the unknown function {name} has another within it, and no data can tell the two apart"
            );
            if let Some(known) = unknowns.iter_mut().find(|known| known.name == name) {
                let (before, now) = (known.arguments.len(), given.len());
                require!(
                    before == now,
                    "{name} has {before} argument(s) in one place and {now} in another"
                );
                known.calls.insert(0, given);
                continue;
            }
            let label = |(at, argument): (usize, &Tree)| {
                let own = name_of(&argument.nodes()[0])
                    .filter(|&own| argument.nodes() == [variable(own)]);
                let own = own.filter(|_| !given[..at].contains(argument));
                own.unwrap_or_else(|| format!("argument {}", at + 1).into())
            };
            let arguments = given.iter().enumerate().map(label).collect();
            unknowns.push(Self { name, arguments, calls: vec![given] });
        }
        Ok(unknowns)
    }
}

#[derive(Clone)]
pub struct Body {
    pub tree: Tree,
    /// Of the numbers that are fitted, in order.
    pub places: Vec<usize>,
    /// Those of its structure, unless it is a polynomial that stands in for a formula.
    pub nats: Option<f64>,
    pub is_law: bool,
}

#[derive(Clone)]
pub struct Filled {
    /// With the user's constants alone.
    pub form: Formula,
    pub bodies: Vec<Body>,
    pub loss: f64,
}

/// A name that no user can have written.
fn private(owner: Name, index: usize) -> Name {
    format!("\0{owner} {index}").into()
}

impl Filled {
    /// The bodies' constants follow the user's. Each call of `shifted` gains a last constant, 0,
    /// whose slope is that of the call.
    pub fn formula(&self, unknowns: &[Unknown], shifted: Option<Name>) -> Result<Formula> {
        let (mut constants, mut bodies) = (self.form.constants.clone(), Vec::new());
        for (unknown, body) in unknowns.iter().zip(&self.bodies) {
            let mut nodes = Vec::new();
            for (place, node) in body.tree.nodes().iter().enumerate() {
                if body.places.binary_search(&place).is_err() {
                    nodes.push(*node);
                    continue;
                }
                let name = private(unknown.name, constants.len());
                constants.push(Constant::plain(name, node.number));
                match node.kind {
                    Kind::Constant => nodes.push(variable(name)),
                    kind => nodes.extend([Mul.into(), variable(name), kind.into()]),
                }
            }
            bodies.push(nodes);
        }
        let tree = rewritten(&self.form.tree, |node, arguments| {
            let Kind::Opaque { name, .. } = node.kind else { return None };
            let at = unknowns.iter().position(|unknown| unknown.name == name)?;
            let mut nodes = applied(&bodies[at], &unknowns[at].arguments, arguments);
            if shifted == Some(name) {
                let shift = private(name, constants.len());
                constants.push(Constant::plain(shift, 0.0));
                nodes.splice(..0, [Add.into(), variable(shift)]);
            }
            Some(nodes)
        })?;
        Ok(Formula { tree, constants })
    }

    /// With the values of a [`formula`](Self::formula) that has been fitted.
    pub fn adopt(&mut self, mut fitted: Formula, loss: f64) -> Result<()> {
        let mut inner = fitted.constants.split_off(self.form.constants.len()).into_iter();
        for body in &mut self.bodies {
            let mut nodes = body.tree.nodes().to_vec();
            body.places
                .iter()
                .zip(&mut inner)
                .for_each(|(&at, one)| nodes[at].number = one.values[0]);
            body.tree = Tree::new(nodes)?;
        }
        (self.form.constants, self.loss) = (fitted.constants, loss);
        Ok(())
    }

    /// With all constants fitted together.
    pub fn fitted(
        mut self,
        fitter: &Fitter,
        rows: (&Dataset, &Subset),
        unknowns: &[Unknown],
    ) -> Result<Self> {
        let formula = self.formula(unknowns, None)?;
        let (fitted, loss) = fitter.local(rows, &formula, rows.0.config.forms.joint)?;
        self.adopt(if loss.is_finite() { fitted } else { formula }, loss)?;
        Ok(self)
    }

    /// The values of each argument, on the rows of one call after another.
    pub fn arguments(
        &self,
        (data, subset): (&Dataset, &Subset),
        unknown: &Unknown,
    ) -> Result<Vec<Vec<f64>>> {
        let mut columns = vec![Vec::new(); unknown.arguments.len()];
        for call in &unknown.calls {
            for (column, tree) in columns.iter_mut().zip(call) {
                let formula =
                    Formula { tree: tree.clone(), constants: self.form.constants.clone() };
                column.extend(Problem::new(data, &formula, subset)?.outputs());
            }
        }
        Ok(columns)
    }

    /// How many numbers are fitted.
    pub fn unknowns(&self) -> usize {
        self.form.unknowns() + self.bodies.iter().map(|body| body.places.len()).sum::<usize>()
    }

    /// The deviance of a row that it can be expected to have on new rows, as in the corrected AIC.
    pub fn risk(&self, (data, subset): (&Dataset, &Subset)) -> f64 {
        let (count, rows) = (self.unknowns() as f64, subset.rows.len() as f64);
        let floor = data.likelihood.of_errors(data.config.criterion.exact);
        data.likelihood.deviance((self.loss / data.loss_unit()).max(floor))
            + 2.0 * count / (rows - count - 1.0).max(0.1)
    }
}
