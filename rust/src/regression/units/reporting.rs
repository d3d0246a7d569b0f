//! The units of a finished model's constants, in the user's own symbols.

use super::UnitSystem;
use super::echelon::is_zero;
use super::inference::Inference;
use crate::optimize::{combined, to_digits};
use crate::regression::named_constants::{constant_places, with_names};
use crate::regression::uncertainty::{Constant, Uncertainty};
use crate::regression::{Front, Member};
use crate::{Kind, Name, Result, Tree};

/// The places of its named constants, and of those that depend on a level.
fn named(member: &Member) -> Vec<(usize, Name)> {
    let variables = |tree: &Tree, is_wanted: &dyn Fn(&str) -> bool| -> Vec<(usize, Name)> {
        let own = tree.nodes().iter().enumerate().filter_map(|(place, node)| match node.kind {
            Kind::Variable { name, .. } => is_wanted(name.as_str()).then_some((place, name)),
            _ => None,
        });
        own.collect()
    };
    let is_table = |name: &str| member.tables.iter().any(|table| table.name == name);
    let mut named = variables(&member.trees[0], &is_table);
    if let Some(Uncertainty { form, constants, is_given, .. }) = &member.uncertainty {
        named.extend(match is_given {
            true => variables(form, &|name| constants.iter().any(|one| one.name == name)),
            false => constants.iter().map(|one| (one.place, one.name.as_str().into())).collect(),
        });
    }
    named
}

/// Names the constants at `places` too, which the data do not fix and so have no error.
fn add_constants(own: &mut Uncertainty, tree: &Tree, more: &[usize], taken: &[Name]) -> Result<()> {
    let mut places: Vec<usize> = own.constants.iter().map(|one| one.place).collect();
    places.extend_from_slice(more);
    places.sort_unstable();
    let old: Vec<_> = places
        .iter()
        .map(|&place| own.constants.iter().position(|one| one.place == place))
        .collect();
    let entry = |row: usize, column: usize| {
        old[row].zip(old[column]).map_or(0.0, |(row, at)| own.covariance_factor[row][at - row])
    };
    let rows = (0..old.len()).map(|row| (row..old.len()).map(|at| entry(row, at)).collect());
    own.covariance_factor = rows.collect();
    let (form, named) = with_names(tree, &places, taken)?;
    let constant = |(at, (name, value)): (usize, _)| {
        let standard_error = old[at].map_or(0.0, |old| own.constants[old].standard_error);
        Constant { name, place: places[at], value, standard_error }
    };
    (own.constants, own.form) = (named.into_iter().enumerate().map(constant).collect(), form);
    Ok(())
}

impl UnitSystem {
    /// With a name for every constant that has a unit, such as the reference in (M/M₀)^0.75.
    pub fn completed(&self, front: &Front, taken: &[Name]) -> Result<Front> {
        let completed = |mut member: Member| {
            let Some(own) = member.uncertainty.as_mut().filter(|own| !own.is_given) else {
                return Ok(member);
            };
            // Collecting a formula's effects writes it anew.
            let inference = Inference::new(self, &member.trees[0], &[], false);
            for constant in &mut own.constants {
                constant.place += 2 * inference.gaps.partition_point(|&gap| gap <= constant.place);
            }
            member.trees[0] = inference.completed();
            let (tree, named) = (&member.trees[0], named(&member));
            let inference = Inference::new(self, tree, &named, false);
            let mut more = constant_places(tree);
            more.retain(|&place| named.iter().all(|own| own.0 != place));
            more.retain(|&place| !self.is_one(&inference.unit(place)));
            if let Some(own) = &mut member.uncertainty {
                add_constants(own, tree, &more, taken)?;
            }
            Ok(member)
        };
        Ok(front.replaced(front.members.iter().cloned().map(completed).collect::<Result<_>>()?))
    }

    /// Each constant's name and unit. `None` if the model is not consistent, as a form may not be.
    pub fn of_constants(&self, member: &Member) -> Option<Vec<(String, String)>> {
        let is_given = member.uncertainty.as_ref()?.is_given;
        self.of_named(&member.trees[0], &named(member), is_given)
    }

    /// The same of the constants at these places of a tree, which the user may have given.
    pub fn of_named(
        &self,
        tree: &Tree,
        named: &[(usize, Name)],
        is_given: bool,
    ) -> Option<Vec<(String, String)>> {
        let inference = Inference::new(self, tree, named, is_given);
        let entry = |(at, &(place, name)): (usize, &(usize, Name))| {
            // A table takes the unit of its place, and leaves its coefficient pure.
            let is_coefficient = named[..at].iter().any(|own| own.0 == place);
            let unit = if is_coefficient { Vec::new() } else { inference.unit(place) };
            (name.to_string(), self.text(self.simplest(unit)))
        };
        inference.gaps.is_empty().then(|| named.iter().enumerate().map(entry).collect())
    }

    /// The same unit in fewer symbols, if it is 1, a column's, or a power of one symbol.
    fn simplest(&self, powers: Vec<f64>) -> Vec<f64> {
        let count = self.symbols.len();
        let alone = |at: usize| {
            let with =
                move |power| (0..count).map(|own| if own == at { power } else { 0.0 }).collect();
            [1.0, -1.0, 2.0, -2.0, 3.0, -3.0].map(with)
        };
        let given = [&self.target].into_iter().chain(self.columns.iter().map(|column| &column.1));
        let others = given.map(|unit| unit.powers.clone()).chain((0..count).flat_map(alone));
        let others = [vec![0.0; count]].into_iter().chain(others);
        let alike = others.filter(|other| self.is_one(&combined(other, -1.0, &powers)));
        let symbols = |powers: &Vec<f64>| powers.iter().filter(|&&own| !is_zero(&[own])).count();
        [powers.clone()].into_iter().chain(alike).min_by_key(symbols).unwrap_or_default()
    }

    /// Such as `kg/(m*s^2)`.
    fn text(&self, powers: Vec<f64>) -> String {
        let side = |sign: f64| -> Vec<String> {
            let own = self.symbols.iter().zip(&powers).filter(|own| !is_zero(&[*own.1]));
            let own = own.map(|(symbol, power)| (&symbol.name, to_digits(sign * power, 14)));
            let written = |(name, power): (&String, f64)| match power {
                1.0 => name.clone(),
                _ => format!("{name}^{power}"),
            };
            own.filter(|own| own.1 > 0.0).map(written).collect()
        };
        let (above, below) = (side(1.0), side(-1.0));
        let above = if above.is_empty() { "1".into() } else { above.join("*") };
        match &below[..] {
            [] => above,
            [only] => format!("{above}/{only}"),
            _ => format!("{above}/({})", below.join("*")),
        }
    }
}
