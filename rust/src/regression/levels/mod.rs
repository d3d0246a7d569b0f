//! Constants that depend on a column's level, as in `a[origin]*weight + b`.
//!
//! A formula with such constants is a nonlinear mixed-effects model (Lindstrom and Bates 1990): the
//! levels' values are shrunk towards a pooled one. They are fitted between the stages of a search.
//! Within a stage each is an ordinary variable, so the number of levels costs the search nothing.

mod collection;
mod equations;
mod estimation;
mod evidence;
mod reporting;
mod selection;
mod shrinkage;
mod stages;
#[cfg(test)]
mod tests;

use std::sync::Arc;

pub(super) use equations::by_level;
pub use reporting::LevelTable;
use rustc_hash::FxHashSet;

use super::config::Config;
use super::dataset::{Dataset, Inputs, extremes};
use crate::error::require;
use crate::eval::Table;
use crate::{Kind, Name, Node, Result, Tree};

/// A column of levels.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Category {
    pub name: Name,
    /// Each row's level. The code `levels` is for a level that has no value of its own.
    pub(super) codes: Vec<u32>,
    pub(super) levels: usize,
    /// If the levels are consecutive whole numbers of a numeric column, the lowest.
    first: Option<f64>,
}

impl Category {
    pub fn new(name: Name, codes: &[f64], levels: usize, rows: usize) -> Result<Self> {
        let is_code = |&code: &f64| code.fract() == 0.0 && (0.0..=levels as f64).contains(&code);
        require!(
            codes.len() == rows && codes.iter().all(is_code),
            "{name:?} does not hold codes of {levels} levels"
        );
        let codes = codes.iter().map(|&code| code as u32).collect();
        Ok(Self { name, codes, levels, first: None })
    }

    /// A numeric column, each value of which counts as the nearest of the levels.
    fn numbered(name: Name, values: &[f64], first: f64, levels: usize) -> Self {
        let code = |value: &f64| ((value + 0.5).floor() - first).clamp(0.0, (levels - 1) as f64);
        let codes = values.iter().map(|value| code(value) as u32).collect();
        Self { name, codes, levels, first: Some(first) }
    }

    /// If a numeric column could be codes, such as hours: many rows of each of a few whole numbers.
    fn of_numbers(name: Name, values: &[f64], config: &Config) -> Option<Self> {
        let (range, config) = (extremes(values), &config.levels);
        let levels = range.width() + 1.0;
        let is_possible = levels >= config.fewest_numbers as f64
            && levels * config.rows_per_number as f64 <= values.len() as f64
            && values.iter().all(|value| value.fract() == 0.0);
        let category =
            is_possible.then(|| Self::numbered(name, values, range.low, levels as usize))?;
        let mut is_seen = vec![false; category.levels];
        category.codes.iter().for_each(|&code| is_seen[code as usize] = true);
        is_seen.into_iter().all(|is_seen| is_seen).then_some(category)
    }
}

/// A constant's value for each level of a category. Trees read it as a variable.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Effect {
    pub name: Name,
    category: usize,
    /// The last is the pooled value.
    values: Vec<f64>,
}

impl Effect {
    fn kind(&self) -> Kind {
        Kind::Variable { name: self.name, lag: 0 }
    }

    fn pooled(&self) -> f64 {
        self.values[self.values.len() - 1]
    }

    fn column(&self, inputs: &Inputs) -> Vec<f64> {
        let codes = &inputs.categories[self.category].codes;
        codes.iter().map(|&code| self.values[code as usize]).collect()
    }
}

/// An effect, and what stands for it in each row.
type Column = (Effect, Vec<f64>);

/// A formula in the user's units, in which each effect occurs once.
#[derive(Clone)]
struct Mixed {
    tree: Tree,
    effects: Vec<Effect>,
}

impl Mixed {
    /// With the names that follow `taken` others.
    fn renamed(mut self, inputs: &Inputs, taken: usize) -> Result<Self> {
        let old: Vec<Kind> = self.effects.iter().map(Effect::kind).collect();
        for (effect, letter) in self.effects.iter_mut().zip(letters(inputs).skip(taken)) {
            effect.name = format!("{letter}[{}]", inputs.categories[effect.category].name).into();
        }
        let renamed = |node: &Node| match old.iter().position(|&kind| kind == node.kind) {
            Some(at) => Node { kind: self.effects[at].kind(), ..*node },
            None => *node,
        };
        self.tree = Tree::new(self.tree.nodes().iter().map(renamed).collect())?;
        Ok(self)
    }
}

/// Names for effects that no column has. `c` is for plain constants, and others would be misread.
fn letters(inputs: &Inputs) -> impl Iterator<Item = String> {
    let round = |round: usize| {
        let suffix = if round == 1 { String::new() } else { round.to_string() };
        "abdghkmnpqrsuvw".chars().map(move |letter| format!("{letter}{suffix}"))
    };
    (1..).flat_map(round).filter(|letter| {
        let numbers = inputs.numbers().iter().map(|kind| kind.name_and_lag().0);
        let mut names = numbers.chain(inputs.categories.iter().map(|category| category.name));
        !names.any(|name| name.as_str().split('[').next() == Some(letter))
    })
}

impl Inputs {
    /// A table of numbers alone keeps to plain trees, which need nothing else to be evaluated.
    pub fn with_categories(mut self: Arc<Self>, mut categories: Vec<Category>) -> Arc<Self> {
        if !categories.is_empty() {
            let of_numbers = |&name: &Name| {
                let values = &self.table.column(name)[..self.weights.len()];
                // Levels have no order.
                let is_free = self.constraints.as_ref().is_none_or(|own| !own.is_monotone_in(name));
                Category::of_numbers(name, values, &self.config).filter(|_| is_free)
            };
            categories.extend(self.table.names().iter().filter_map(of_numbers));
            Arc::make_mut(&mut self).categories = categories.into();
        }
        self
    }

    pub fn has_effects(&self, tree: &Tree) -> bool {
        self.effects.iter().any(|effect| tree.names().contains(&effect.name))
    }

    /// The variables that are not effects.
    fn numbers(&self) -> &[Kind] {
        &self.algebra.variables[..self.algebra.variables.len() - self.effects.len()]
    }

    fn effect_columns(&self) -> impl Iterator<Item = Column> {
        let column = |name| self.table.column(name)[..self.weights.len()].to_vec();
        self.effects.iter().map(move |effect| (effect.clone(), column(effect.name)))
    }

    /// With these effects in the place of its own.
    fn with_effects(&self, effects: Vec<Column>) -> Result<Arc<Self>> {
        let extra = effects.iter().map(|(effect, _)| effect.kind());
        let variables: Vec<Kind> = self.numbers().iter().copied().chain(extra).collect();
        let names: Vec<Name> = variables.iter().map(|kind| kind.name_and_lag().0).collect();
        let numbers = names[..self.numbers().len()].iter().map(|&name| self.table.column(name));
        let columns = numbers.chain(effects.iter().map(|(_, column)| &column[..]));
        let columns = columns.map(|column| column.iter().copied());
        let table = Table::of_numbers(&names, columns, self.weights.len(), 0)?;
        let table = table.with_definitions(&self.algebra.own);
        let mut inputs =
            Self::new(&self.functions(), variables, table, self.weights.clone(), self.config)?;
        let own = Arc::make_mut(&mut inputs);
        (own.categories, own.constraints) = (self.categories.clone(), self.constraints.clone());
        own.effects = effects.into_iter().map(|(effect, _)| effect).collect();
        inputs.with_units(self.units.as_deref().cloned())
    }

    /// With the effects that the models of a file have, and those models in its names.
    pub fn with_stored(
        self: &Arc<Self>,
        models: Vec<(Vec<Tree>, Vec<LevelTable>)>,
    ) -> Result<(Arc<Self>, Vec<Vec<Tree>>)> {
        if models.iter().all(|(_, tables)| tables.is_empty()) {
            return Ok((self.clone(), models.into_iter().map(|(trees, _)| trees).collect()));
        }
        let (mut inputs, mut columns, mut renamed) = (Self::clone(self), Vec::new(), Vec::new());
        inputs.categories =
            self.categories.iter().filter(|one| one.first.is_none()).cloned().collect();
        for (trees, tables) in models {
            let effects = tables.iter().map(|table| table.effect(&mut inputs));
            let effects = effects.collect::<Result<Vec<_>>>()?;
            let own = |tree: Tree| {
                let is_read = |effect: &&Effect| tree.names().contains(&effect.name);
                let effects = effects.iter().filter(is_read).cloned().collect();
                let mixed = Mixed { tree, effects }.renamed(&inputs, columns.len())?;
                columns.extend(mixed.effects.iter().map(|one| (one.clone(), one.column(&inputs))));
                Ok(mixed.tree)
            };
            renamed.push(trees.into_iter().map(own).collect::<Result<_>>()?);
        }
        Ok((inputs.with_effects(columns)?, renamed))
    }

    /// With the effects of all of `parts`, in which one name means one effect.
    pub(super) fn joined(self: &Arc<Self>, parts: &[Dataset]) -> Result<Arc<Self>> {
        if self.categories.is_empty() {
            return Ok(self.clone());
        }
        let mut seen = FxHashSet::default();
        let columns = parts.iter().flat_map(|part| part.effect_columns());
        self.with_effects(columns.filter(|(effect, _)| seen.insert(effect.name)).collect())
    }
}

impl Dataset {
    fn with_effects(&self, effects: Vec<Column>) -> Result<Self> {
        Ok(Self { inputs: self.inputs.with_effects(effects)?, ..self.clone() })
    }
}
