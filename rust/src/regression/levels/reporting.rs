//! A finished formula's effects as the user gets them: few, rounded, and with standard errors.

use serde::{Deserialize, Serialize};

use super::estimation::{DAMPINGS, Estimate, Rows};
use super::{Category, Column, Effect, Mixed};
use crate::error::invalid;
use crate::eval::{Table, evaluate};
use crate::optimize::{dot, to_digits};
use crate::regression::dataset::{Dataset, Inputs, extremes};
use crate::regression::domain::output_limits;
use crate::regression::sampling::Subset;
use crate::regression::uncertainty::Uncertainty;
use crate::regression::{Fit, Front, Labels, Member};
use crate::{Name, Result, Tree, Workers};

/// The digits of an exact value, beyond which the fit's rounding errors would show.
const MOST_DIGITS: f64 = 12.0;

/// A pooled value gets one more digit than its error calls for.
const POOLED_PRECISION: f64 = 100.0;

/// A constant that depends on a level. Model files hold this.
#[derive(Clone, Serialize, Deserialize)]
pub struct LevelTable {
    /// Of the variable that trees read.
    pub name: String,
    pub column: String,
    pub values: Vec<f64>,
    pub standard_errors: Vec<f64>,
    /// For a level that was not seen.
    pub pooled: f64,
    /// If the column is numeric, the number that is its first level.
    pub first: Option<f64>,
}

impl LevelTable {
    /// `inputs` gains the category of a numeric column.
    pub(super) fn effect(&self, inputs: &mut Inputs) -> Result<Effect> {
        let (name, levels) = (Name::from(&self.column), self.values.len());
        if let Some(first) = self.first
            && inputs.categories.iter().all(|one| one.name != name)
            && levels > 0
            && inputs.table.names().contains(&name)
        {
            let values = &inputs.table.column(name)[..inputs.weights.len()];
            let added = Category::numbered(name, values, first, levels);
            inputs.categories = inputs.categories.iter().cloned().chain([added]).collect();
        }
        self.known_effect(inputs).ok_or_else(|| invalid!("{} has the wrong levels", self.name))
    }

    /// `None` unless `inputs` have a category with these levels.
    pub(super) fn known_effect(&self, inputs: &Inputs) -> Option<Effect> {
        let own = (self.column.as_str(), self.values.len(), self.first);
        let is_own = |one: &Category| (one.name.as_str(), one.levels, one.first) == own;
        let category = inputs.categories.iter().position(is_own)?;
        let values = self.values.iter().copied().chain([self.pooled]).collect();
        Some(Effect { name: Name::from(&self.name), category, values })
    }

    /// The columns that `trees` read, on all rows.
    fn columns(tables: &[Self], trees: &[Tree], inputs: &Inputs) -> Result<Table<f64>> {
        let mut names: Vec<Name> = trees.iter().flat_map(Tree::names).collect();
        names.sort_by_key(|name| name.as_str());
        names.dedup();
        let column = |&name: &Name| {
            let table = tables.iter().find(|table| table.name == name.as_str());
            let category = |table: &Self| {
                inputs.categories.iter().find(|one| one.name.as_str() == table.column)
            };
            let Some((table, category)) = table.zip(table.and_then(category)) else {
                return inputs.table.column(name).to_vec();
            };
            let value = |&code: &u32| *table.values.get(code as usize).unwrap_or(&table.pooled);
            category.codes.iter().map(value).collect()
        };
        let table = Table::of_numbers(&names, names.iter().map(column), inputs.weights.len(), 0)?;
        Ok(table.with_definitions(&inputs.algebra.own))
    }
}

impl Fit<'_> {
    /// `front` with tables in the place of effects. Each of its trees was fitted to one of `parts`.
    pub(in crate::regression) fn with_tables(
        &self,
        front: &Front,
        parts: &[Dataset],
        labels: Option<&Labels>,
    ) -> Result<Front> {
        let subsets: Vec<Subset> = parts.iter().map(|data| self.level_rows(data)).collect();
        let reported = |(): &mut (), member: &Member| {
            let mut own = Member { trees: Vec::new(), ..member.clone() };
            for ((tree, data), subset) in member.trees.iter().zip(parts).zip(&subsets) {
                let reported = Reported::new(data, subset, tree, own.tables.len())?;
                if labels.is_none() {
                    own.uncertainty = reported.uncertainty(data, subset)?;
                }
                own.trees.push(reported.tree);
                own.tables.extend(reported.tables);
            }
            let (data, table) =
                (&parts[0], LevelTable::columns(&own.tables, &own.trees, &parts[0])?);
            if labels.is_none() {
                own.output_limits = output_limits(data, &table, &own)?;
            }
            let loss = match labels {
                Some(labels) => labels.log_loss(&table, &data.weights, &own.trees)?,
                None => data.loss_of(
                    |out| evaluate(&own.trees, &table, &Workers::new(Some(1)), out),
                    &mut data.residuals(),
                )?,
            };
            Ok(Member { loss: if loss.is_finite() { loss } else { own.loss }, ..own })
        };
        let nanoseconds = 500 * front.members.len() * subsets[0].rows.len();
        let members = self.workers.without_signal().map(
            front.members.iter(),
            nanoseconds,
            || (),
            reported,
        )?;
        Ok(front.replaced(members))
    }
}

/// A finished formula with its effects collected.
struct Reported {
    tree: Tree,
    tables: Vec<LevelTable>,
    /// The cross-fitted effects, and each constant's place and standard error.
    columns: Vec<Column>,
    errors: Vec<(usize, f64)>,
}

impl Reported {
    /// `tree` reads the effects of `data`. Its own take the names that follow `taken` others.
    fn new(data: &Dataset, subset: &Subset, tree: &Tree, taken: usize) -> Result<Self> {
        let mixed = Mixed::collected(data, tree, &data.effects)?.renamed(data, taken)?;
        let table = |effect: &Effect| {
            let (category, levels) = (&data.categories[effect.category], effect.values.len() - 1);
            LevelTable {
                name: effect.name.to_string(),
                column: category.name.to_string(),
                values: effect.values[..levels].to_vec(),
                standard_errors: vec![0.0; levels],
                pooled: effect.pooled(),
                first: category.first,
            }
        };
        let mut reported = Self {
            tree: mixed.tree.clone(),
            tables: mixed.effects.iter().map(table).collect(),
            columns: mixed.effects.iter().map(|one| (one.clone(), one.column(data))).collect(),
            errors: Vec::new(),
        };
        let rows = Rows::new(data, subset);
        if !mixed.effects.is_empty()
            && let Some(first) = rows.estimate(mixed, 0.0)?
            && let Some(estimate) = rows.estimate(first.mixed.clone(), first.freedom())?
        {
            reported.add_errors(&rows, &estimate)?;
        }
        Ok(reported)
    }

    fn add_errors(&mut self, rows: &Rows, estimate: &Estimate) -> Result<()> {
        self.columns = rows.cross_fitted(estimate);
        let (equations, free) = rows.equations(estimate);
        let Some(factored) = DAMPINGS.iter().find_map(|&damping| equations.factored(damping))
        else {
            return Ok(());
        };
        let pooled = |at: usize| free.iter().position(|&rank| rank == estimate.ranks[at]);
        let levels =
            |at: usize| equations.starts[at]..equations.starts[at] + self.tables[at].values.len();
        // An effect that shares its level or its scale with another constant is stated around it.
        let centred = factored
            .given_sums((0..self.tables.len()).filter(|&at| pooled(at).is_none()).map(levels));
        let error = |unknowns: &[usize]| {
            let known = |part: &Vec<f64>| unknowns.iter().map(|&at| part[at]).sum::<f64>().powi(2);
            let variance = factored.variance(unknowns) - centred.iter().map(known).sum::<f64>();
            (variance.max(0.0) / estimate.precision).sqrt().min(f64::MAX)
        };
        // No other constant makes up for this rounding, so it is against the error given the others.
        let round = |value: &mut f64, information: f64| {
            let step = rows.data.config.finishing.rounding_errors / information.sqrt();
            let digits = libm::log10(value.abs()).floor() - libm::log10(step).floor() + 1.0;
            *value = if information == 0.0 {
                *value
            } else if digits < 1.0 {
                0.0
            } else {
                to_digits(*value, digits.min(MOST_DIGITS) as usize)
            };
        };
        let mut nodes = self.tree.nodes().to_vec();
        for (at, &rank) in free.iter().enumerate() {
            let (place, slopes) = (estimate.places[rank], estimate.slopes(rank));
            self.errors.push((place, error(&[at])));
            // Finishing has rounded all but the constants that effects have added to.
            let mut number = nodes[place].number;
            if number != to_digits(number, MOST_DIGITS as usize - 2) {
                round(&mut number, estimate.precision * dot(slopes, slopes));
                nodes[place].number = number;
            }
        }
        self.tree = Tree::new(nodes)?;
        for (at, table) in self.tables.iter_mut().enumerate() {
            for (own, unknown) in table.standard_errors.iter_mut().zip(equations.starts[at]..) {
                *own = error(&pooled(at).into_iter().chain([unknown]).collect::<Vec<_>>());
            }
            let information =
                rows.own_evidence(estimate, at, &[]).into_iter().map(|one| one.information);
            let information = information.sum::<f64>();
            table.values.iter_mut().for_each(|value| round(value, information));
            // The levels' own scatter leaves the pooled value much less certain.
            let scatter = extremes(&table.values).width().powi(2) / table.values.len() as f64;
            round(&mut table.pooled, information.min(POOLED_PRECISION / scatter));
        }
        Ok(())
    }

    /// Its errors on new rows come from cross-fitted effects, and so include those of the effects.
    fn uncertainty(&self, data: &Dataset, subset: &Subset) -> Result<Option<Uncertainty>> {
        let data = data.with_effects(self.columns.clone())?;
        let mut uncertainty = Uncertainty::new(&data, subset, &subset.table(&data)?, &self.tree)?;
        for constant in uncertainty.iter_mut().flat_map(|own| &mut own.constants) {
            let own = self.errors.iter().find(|own| own.0 == constant.place);
            constant.standard_error = constant.standard_error.max(own.map_or(0.0, |own| own.1));
        }
        Ok(uncertainty)
    }
}
