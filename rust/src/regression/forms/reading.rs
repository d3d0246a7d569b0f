//! What the user says of a form, checked against the table.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::formula::{Constant, Formula, applied, checked_limits, rewritten};
use crate::error::{invalid, quoted, require};
use crate::notation::infix_with_unknowns;
use crate::regression::dataset::Inputs;
use crate::{Kind, Name, Result, Tree};

/// The most nodes in a form. Its tree is walked by recursion, which must not overflow the stack.
pub const MAX_SIZE: usize = 500;
/// Functions that trees lack, though forms often have them.
const SPELT_OUT: [(&str, &str); 4] = [
    ("log10", "log(x)/log(10)"),
    ("log2", "log(x)/log(2)"),
    ("sinh", "(exp(x) - exp(-x))/2"),
    ("cosh", "(exp(x) + exp(-x))/2"),
];

#[derive(Deserialize)]
pub struct Form {
    pub tree: Tree,
    /// These three are by the constants' names.
    pub start: BTreeMap<String, f64>,
    pub limits: BTreeMap<String, (Option<f64>, Option<f64>)>,
    pub fixed: BTreeMap<String, f64>,
    /// The names of each category's levels, for messages.
    pub levels: BTreeMap<String, Vec<String>>,
    /// False in the refit of functions that were found, but not as laws.
    pub is_law: bool,
    /// In a refit, the constants of the functions that were found.
    pub found: Vec<String>,
}

/// The tree of a form. Its constants are variables, and its unknown functions are opaque.
pub fn read(text: &str) -> Result<Tree> {
    let mut tree = infix_with_unknowns(text)?;
    for (name, body) in SPELT_OUT {
        require!(tree.size() <= MAX_SIZE, "a form may have at most {MAX_SIZE} nodes");
        let (kind, body) = (Kind::Opaque { name: name.into(), arity: 1 }, Tree::from_infix(body)?);
        tree = rewritten(&tree, |node, arguments| {
            let is_short = arguments.iter().all(|nodes| nodes.len() <= MAX_SIZE);
            (node.kind == kind && is_short).then(|| applied(body.nodes(), &["x".into()], arguments))
        })?;
    }
    require!(tree.size() <= MAX_SIZE, "a form may have at most {MAX_SIZE} nodes");
    require!(tree.max_lag() == 0, "a form reads one row at a time, and so can have no lag");
    Ok(tree)
}

impl Form {
    /// Every name that is no column is a constant.
    pub(super) fn formula(&self, inputs: &Inputs) -> Result<Formula> {
        let names =
            self.tree.names().into_iter().filter(|name| !inputs.table.names().contains(name));
        let constants = names.map(|name| self.constant(name, inputs)).collect::<Result<_>>()?;
        Ok(Formula { tree: self.tree.clone(), constants })
    }

    fn constant(&self, name: Name, inputs: &Inputs) -> Result<Constant> {
        let place =
            |column: &str| inputs.categories.iter().position(|one| one.name.as_str() == column);
        require!(
            place(name.as_str()).is_none(),
            "{} is a category, which a form can use only in brackets, as in a[{name}]",
            quoted(name.as_str())
        );
        let column = name.as_str().strip_suffix(']').and_then(|rest| rest.split_once('['));
        let category = |(_, column)| {
            place(column).ok_or_else(|| invalid!("{name} needs a category {}", quoted(column)))
        };
        let category = column.map(category).transpose()?;
        let fixed = self.fixed.get(name.as_str());
        let given = fixed.or(self.start.get(name.as_str())).copied();
        let ends = self.limits.get(name.as_str()).copied().unwrap_or_default();
        let limits = checked_limits(name, ends, given)?;
        let value = given.unwrap_or(1f64.clamp(limits.low, limits.high));
        Ok(Constant {
            name,
            category,
            values: vec![value; category.map_or(1, |at| inputs.categories[at].levels)],
            limits,
            is_fixed: fixed.is_some(),
            has_start: given.is_some(),
        })
    }

    /// How far a formula's values are from the starting ones.
    pub(super) fn distance(&self, formula: &Formula) -> f64 {
        let own = |constant: &Constant| {
            let (start, value) = (self.start.get(constant.name.as_str())?, constant.values[0]);
            Some((value - start).abs() / (value.abs() + start.abs()).max(f64::MIN_POSITIVE))
        };
        formula.constants.iter().filter_map(own).sum()
    }
}
