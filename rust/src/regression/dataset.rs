//! A user's table, with what is fitted to it and how.

use std::sync::Arc;

use super::config::Config;
use super::constraints::Constraints;
use super::domain;
use super::levels::{Category, Effect};
use super::likelihood::{Likelihood, Residuals};
use super::model::{Model, Tabular};
use super::sampling::{RareRows, effective_rows};
use super::scaling::Scaling;
use super::units::UnitSystem;
use crate::algebra::normal_form::{Base, Sum};
use crate::algebra::rules::Algebra;
use crate::error::{invalid, require};
use crate::eval::Table;
use crate::eval::interval::Interval;
use crate::problem::{Constants, Primitives, mean_and_deviation};
use crate::{Function, Kind, Result, Tree};

/// What is known of one variable.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Column {
    pub scaling: Scaling,
    /// Of its values.
    pub range: Interval,
    /// A little more than that: where formulas must hold.
    pub domain: Interval,
}

impl Column {
    fn of(values: &[f64], scaling: Scaling, config: &Config) -> Self {
        let range = extremes(values);
        let is_binary = values.iter().all(|&value| value == range.low || value == range.high);
        Self {
            scaling,
            range,
            domain: if is_binary { range } else { domain::around(range, config) },
        }
    }
}

pub fn extremes(values: &[f64]) -> Interval {
    let widen = |(low, high), &value: &f64| (value.min(low), value.max(high));
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), widen);
    Interval { low, high }
}

/// The columns that formulas read, which several targets may share.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Inputs {
    pub config: Config,
    pub primitives: Primitives,
    pub algebra: Algebra,
    pub table: Table<f64>,
    /// One for each of the algebra's variables.
    pub columns: Vec<Column>,
    /// The variables that are not constant.
    pub varying: Vec<usize>,
    /// A row of weight 0 is only there for lags to read.
    pub weights: Vec<f64>,
    rare_rows: RareRows,
    pub has_centred: bool,
    pub categories: Arc<[Category]>,
    /// They are the last of the variables.
    pub effects: Vec<Effect>,
    pub units: Option<Arc<UnitSystem>>,
    pub constraints: Option<Arc<Constraints>>,
}

impl Inputs {
    /// Formulas may call `functions`, and those that `table` has definitions of.
    pub fn new(
        functions: &[Function],
        variables: Vec<Kind>,
        table: Table<f64>,
        weights: Vec<f64>,
        config: Config,
    ) -> Result<Arc<Self>> {
        let range = |reach: f64| (-reach, reach);
        let own = table.definitions().0.iter().map(|function| function.kind());
        let primitives = Primitives::new(
            functions.iter().copied().map(Kind::Function).chain(own).collect(),
            variables,
            Constants::uniform(Some(range(config.evolution.constant_range))),
            config.evolution.coefficient_range.map(range),
        )?;
        primitives.check(&table)?;
        require!(weights.len() == table.cases(), "the inputs and weights differ in length");
        let rows = weighted_rows(&weights)?;
        let mut algebra = Algebra::new(&primitives);
        algebra.own = table.definitions().clone();
        let (mut columns, mut rare_rows) = (Vec::<Column>::new(), RareRows::new(weights.len()));
        for signal in algebra.variables.chunk_by(|a, b| a.name_and_lag().0 == b.name_and_lag().0) {
            // The lags of one signal stand together, and share what is known of it.
            let (name, lag) = signal[0].name_and_lag();
            let values = &table.column(name)[..weights.len()];
            let moments = mean_and_deviation(values, &weights);
            rare_rows.note(&rows, |row| values[row.saturating_sub(lag)], moments);
            let column = Column::of(values, Scaling::of_input(moments, &config), &config);
            require!(
                column.domain.width().is_finite(),
                "the values of {name:?} are too large to compute with"
            );
            columns.extend(signal.iter().map(|_| column));
        }
        let mut inputs = Self {
            varying: (0..columns.len()).filter(|&at| columns[at].range.width() > 0.0).collect(),
            has_centred: false,
            config,
            primitives,
            algebra,
            table,
            columns,
            weights,
            rare_rows,
            categories: Arc::default(),
            effects: Vec::new(),
            units: None,
            constraints: None,
        };
        inputs.note_centring(inputs.columns.len());
        Ok(Arc::new(inputs))
    }

    /// Of the first `count` columns.
    fn note_centring(&mut self, count: usize) {
        let columns = &self.columns[..count];
        self.has_centred = columns.iter().any(|column| column.scaling.shift != 0.0);
        for (is_positive, column) in self.algebra.is_positive.iter_mut().zip(columns) {
            *is_positive = column.range.low > 0.0 && column.scaling.shift == 0.0;
        }
    }

    /// With the centred columns as the user gave them, if any is near enough to 0 for that.
    fn uncentred(&self) -> Option<Arc<Self>> {
        let count = self.columns.len() - self.effects.len();
        let is_near = |Column { scaling, .. }: &Column| {
            let far = self.config.scaling.too_far_from_zero * scaling.scale;
            scaling.shift != 0.0 && scaling.shift.abs() < far
        };
        self.columns[..count].iter().any(is_near).then(|| {
            let mut inputs = self.clone();
            for column in inputs.columns[..count].iter_mut().filter(|column| is_near(column)) {
                column.scaling = Scaling::of_size(column.scaling.shift.abs(), &self.config);
            }
            inputs.note_centring(count);
            Arc::new(inputs)
        })
    }

    pub fn functions(&self) -> Vec<Function> {
        let function = |kind: &Kind| if let Kind::Function(own) = kind { Some(*own) } else { None };
        self.primitives.functions.iter().filter_map(function).collect()
    }

    /// A variable's value in a row of positive weight, in the user's units.
    pub fn values(&self, variable: usize) -> impl Fn(usize) -> f64 {
        let (name, lag) = self.algebra.variables[variable].name_and_lag();
        let column = self.table.column(name);
        move |row| column[row - lag]
    }

    /// The nodes that a scaled formula will have in the user's units, with an offset.
    pub fn size(&self, formula: &Sum) -> usize {
        let nodes = self.algebra.nodes(formula);
        let is_centred = |kind: Kind| {
            self.algebra.index(kind).is_some_and(|index| self.columns[index].scaling.shift != 0.0)
        };
        let centred = nodes.iter().filter(|node| self.has_centred && is_centred(node.kind)).count();
        nodes.len()
            + 2 * centred
            + 2 * usize::from(formula.offset == 0.0 && !formula.terms.is_empty())
    }

    /// What the user's units and costs add to a formula's nats, apart from its outer offset.
    pub fn further_nats(&self, formula: &Sum) -> f64 {
        let count = self.units.as_ref().map_or(0, |units| units.dimensioned_constants(formula));
        let priced = self.constraints.as_ref().filter(|own| !own.costs.is_empty());
        self.config.units.price * count as f64
            + priced.map_or(0.0, |own| own.nats(&self.algebra.nodes(formula)))
    }

    /// Those of the outer offset.
    pub fn offset_nats(&self) -> f64 {
        let is_charged = self.units.as_ref().is_some_and(|units| units.charges_offset());
        self.config.prior.offset + if is_charged { self.config.units.price } else { 0.0 }
    }

    /// A finished tree with a constant for each unit that it lacks.
    pub fn consistent(&self, tree: Tree) -> Tree {
        self.units.as_ref().map(|units| units.consistent(&tree)).unwrap_or(tree)
    }

    /// Fails unless the algebra can read `tree`.
    pub fn admit(&self, tree: &Tree) -> Result<()> {
        let unknown = tree.nodes().iter().find(|node| !self.algebra.knows(node.kind));
        unknown.map_or(Ok(()), |node| {
            Err(invalid!("{} is neither a variable here nor a built-in function", node.kind))
        })
    }
}

fn weighted_rows(weights: &[f64]) -> Result<Arc<[usize]>> {
    let rows: Arc<[usize]> = (0..weights.len()).filter(|&row| weights[row] > 0.0).collect();
    require!(!rows.is_empty(), "there are no rows to learn from");
    Ok(rows)
}

/// Inputs, a target, a noise model, and a way to run formulas. It is cheap to clone.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Dataset {
    pub inputs: Arc<Inputs>,
    #[serde(with = "super::shipping::likelihood")]
    pub likelihood: Arc<dyn Likelihood>,
    #[serde(with = "super::shipping::model")]
    pub model: Arc<dyn Model>,
    pub target: Arc<[f64]>,
    pub target_scaling: Scaling,
    pub weights: Arc<[f64]>,
    /// Whether a weight is the inverse of its row's variance, and not its importance.
    pub has_precisions: bool,
    /// How many times more a term can gain from this noise than from normal noise.
    pub overdispersion: f64,
    /// The rows of positive weight.
    pub rows: Arc<[usize]>,
    pub rare_rows: Arc<RareRows>,
}

impl std::ops::Deref for Dataset {
    type Target = Inputs;

    fn deref(&self) -> &Inputs {
        &self.inputs
    }
}

impl Dataset {
    /// With independent rows.
    pub fn new(
        inputs: &Arc<Inputs>,
        target: &[f64],
        likelihood: Arc<dyn Likelihood>,
    ) -> Result<Self> {
        let weights = &inputs.weights;
        require!(target.len() == weights.len(), "the inputs and target differ in length");
        let moments @ (_, deviation) = mean_and_deviation(target, weights);
        require!(
            deviation == 0.0 || (1e-150..1e150).contains(&deviation),
            "the target varies by about {deviation:.0e}, whose square cannot be computed; rescale it"
        );
        let (rows, mut rare_rows) = (weighted_rows(weights)?, inputs.rare_rows.clone());
        rare_rows.note(&rows, |row| target[row], moments);
        Ok(Self {
            inputs: inputs.clone(),
            target_scaling: likelihood.scaling(target, weights)?,
            likelihood,
            model: Arc::new(Tabular),
            target: target.into(),
            weights: weights[..].into(),
            has_precisions: false,
            overdispersion: 1.0,
            rows,
            rare_rows: rare_rows.into(),
        })
    }

    /// The same rows of a table with no column centred, if that differs. Centring hides products
    /// and powers, such as those of a temperature in kelvins.
    pub fn uncentred(&self) -> Option<Self> {
        let inputs = (!self.table.has_lags()).then(|| self.inputs.uncentred())??;
        Some(Self { inputs, ..self.clone() })
    }

    /// With weight 0 on all other rows.
    pub fn only(&self, is_kept: impl Fn(usize) -> bool) -> Result<Self> {
        let weight = |(row, &weight)| if is_kept(row) { weight } else { 0.0 };
        let weights: Arc<[f64]> = self.weights.iter().enumerate().map(weight).collect();
        Ok(Self { rows: weighted_rows(&weights)?, weights, ..self.clone() })
    }

    /// The normal form of a tree in the user's units, in scaled units.
    pub fn read(&self, tree: &Tree) -> Result<Sum> {
        self.admit(tree)?;
        let variable = |at: usize| self.columns[at].scaling.to_user(Base::Variable(at).into());
        let user = self.algebra.read(tree);
        Ok(self.target_scaling.to_scaled(self.algebra.substitute(user, &variable)))
    }

    pub fn to_user(&self, scaled: Sum) -> Sum {
        self.target_scaling.to_user(self.in_user_variables(scaled))
    }

    pub fn in_user_variables(&self, scaled: Sum) -> Sum {
        let variable = |at: usize| self.columns[at].scaling.to_scaled(Base::Variable(at).into());
        self.algebra.substitute(scaled, &variable)
    }

    /// How many rows of equal weight would tell as much as some with these weights.
    pub fn effective_rows(&self, weights: &[f64]) -> f64 {
        let count = weights.len() as f64;
        // A few heavy rows would leave only a constant, though the light ones can tell more.
        let fewest = count.min(self.config.criterion.fewest_rows);
        if self.has_precisions { count } else { effective_rows(weights).max(fewest) }
    }

    /// A scaled loss of 1, in the user's units.
    pub fn loss_unit(&self) -> f64 {
        self.likelihood.loss_unit(self.target_scaling.scale)
    }

    /// Room for [`loss`](Self::loss).
    pub fn residuals(&self) -> Residuals<'_, f64> {
        Residuals::new(&*self.likelihood, self.target_scaling.scale, &self.target, &self.weights)
    }

    /// A tree's loss on all rows, as it is. Its outputs are left in `residuals`.
    pub fn loss(&self, tree: &Tree, residuals: &mut Residuals<f64>) -> Result<f64> {
        self.loss_of(|outputs| self.model.outputs(self, tree, outputs), residuals)
    }

    /// The loss of the outputs that `write` gives.
    pub fn loss_of(
        &self,
        write: impl FnOnce(&mut [f64]) -> Result<()>,
        residuals: &mut Residuals<f64>,
    ) -> Result<f64> {
        let (outputs, padding) = residuals.outputs.split_at_mut(self.target.len());
        write(outputs)?;
        // What a formula does on a row that does not count must not make the loss undefined.
        let usual = outputs[self.rows[0]];
        padding.fill(usual);
        for (output, _) in outputs.iter_mut().zip(&*self.weights).filter(|row| *row.1 == 0.0) {
            *output = usual;
        }
        Ok(residuals.measure())
    }

    pub fn losses<'a>(&self, trees: impl IntoIterator<Item = &'a Tree>) -> Result<Vec<f64>> {
        let mut residuals = self.residuals();
        trees.into_iter().map(|tree| self.loss(tree, &mut residuals)).collect()
    }
}
