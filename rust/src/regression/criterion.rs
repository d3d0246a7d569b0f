//! Weighs a formula's loss against its length, in the search and in the final choice alike.

use crate::Kind;
use crate::algebra::normal_form::{Base, Factor, Sum};
use crate::regression::dataset::Dataset;
use crate::regression::likelihood::Loss;

/// Errors this small against the target's deviation are rounding: the fit is exact.
const EXACT: f64 = 1e-11;
/// A node is one of many that the search tries, so it must explain this many nats.
const NODE_NATS: f64 = 2.5;
/// A call of `sin`, `exp` or the like can fit more noise than arithmetic, and costs so many more nodes.
const CALL_NODES: f64 = 2.0;
/// However many rows there are, a node must be worth reading: lower the squared error by this share.
const WORTH_READING: f64 = 0.002;
/// A formula that may blow up must halve the squared error of one that does not.
const RISK: f64 = 0.7;
/// What a number or a call costs where a law is sought, which has few of either.
const PLAINNESS: f64 = 0.5;

/// A formula that has earned this many nodes is seldom a law with noise, and mostly an
/// approximation with more to gain.
const LAW_NODES: usize = 24;
/// The share of the price that further nodes cost. That still outweighs what they gain from noise.
const FURTHER_SHARE: f64 = 0.4;
/// The same during the search, which would otherwise stall among formulas of middling size.
const FURTHER_SHARE_IN_SEARCH: f64 = 0.15;

const FEWEST_ROWS: f64 = 30.0;

/// A description length (Rissanen 1978) per row, on the scale of [`Loss::deviance`].
#[derive(Clone, Copy)]
pub struct Criterion {
    loss: Loss,
    /// No loss counts as lower.
    pub floor: f64,
    per_node: f64,
    /// The share of `per_node` that a node beyond [`LAW_NODES`] costs, if less than all.
    further_share: Option<f64>,
    /// For a term that is only a variable, in the place of its two nodes' price.
    per_linear_term: f64,
    per_parameter: f64,
    per_call: f64,
    rows: f64,
    /// More parameters than this could fit anything.
    pub most_parameters: usize,
}

impl Criterion {
    /// For losses on that many rows, in scaled units.
    pub fn new(data: &Dataset, rows: f64) -> Self {
        // A simulation's errors persist, so that neighbouring rows tell little that is new.
        let rows = if data.output.is_some() { rows / 2.0 } else { rows };
        // On a handful of rows, or a few heavy ones, full prices would leave only a constant.
        let rows = rows.max(FEWEST_ROWS);
        let choice_nats = libm::log(data.columns.len() as f64);
        let (linear_nats, worth_reading) = match data.loss {
            // The prior on the weights already keeps a linear term from fitting noise.
            Loss::Logistic => (0.5, 0.1 * WORTH_READING),
            // It is one of only so many variables (Foster and George 1994).
            _ => (choice_nats.max(2.0), WORTH_READING),
        };
        // Over half of the nodes are leaves, and among very many columns one always fits by chance.
        let per_node = 2.0 * NODE_NATS.max(0.6 * choice_nats) / rows + worth_reading;
        // Time series and log-odds overfit too easily for a rebate.
        let has_lags = data.output.is_some() || data.primitives.max_lag() > 0;
        let is_plain_table = !has_lags && data.loss != Loss::Logistic;
        Self {
            loss: data.loss,
            floor: data.loss.of_errors(EXACT),
            per_node,
            further_share: is_plain_table.then_some(FURTHER_SHARE),
            per_linear_term: 2.0 * linear_nats / rows + 2.0 * worth_reading,
            per_parameter: 0.0,
            per_call: CALL_NODES * per_node,
            rows,
            most_parameters: data.rows.len() / 2 + 1,
        }
    }

    pub fn with_floor(self, floor: f64) -> Self {
        Self { floor, ..self }
    }

    /// With a tenth of the price for each node.
    pub fn lenient(self) -> Self {
        Self { per_node: 0.1 * self.per_node, per_linear_term: 0.1 * self.per_linear_term, ..self }
    }

    /// Favours laws over approximations, which lower their error steadily with each number.
    pub fn plain(self) -> Self {
        Self { per_parameter: PLAINNESS, per_call: PLAINNESS, further_share: None, ..self }
    }

    /// Lets large formulas grow. The final choice is stricter.
    pub fn bold(self) -> Self {
        Self { further_share: self.further_share.and(Some(FURTHER_SHARE_IN_SEARCH)), ..self }
    }

    fn rebate(&self) -> f64 {
        self.further_share.map_or(0.0, |share| (1.0 - share) * self.per_node)
    }

    /// Lower is better.
    pub fn score(
        &self,
        formula: &Sum,
        size: usize,
        parameters: usize,
        loss: f64,
        is_risky: bool,
    ) -> f64 {
        let is_linear = |factors: &[Factor]| {
            matches!(factors, [Factor { base: Base::Variable(_), power: 1, .. }])
        };
        let linear = formula.terms.iter().filter(|term| is_linear(&term.factors)).count() as f64;
        let price = self.per_linear_term * linear + self.per_node * (size as f64 - 2.0 * linear)
            - self.rebate() * (size as f64 - 2.0 * linear - LAW_NODES as f64).max(0.0)
            + self.per_parameter * parameters as f64
            + self.per_call * formula.calls() as f64;
        self.loss.deviance(loss.max(self.floor)) + price + if is_risky { RISK } else { 0.0 }
    }

    /// The rise in `loss` that is worth saving a node of a formula of this size.
    pub fn allowance(&self, loss: f64, size: usize) -> f64 {
        let per_node = self.per_node - if size > LAW_NODES { self.rebate() } else { 0.0 };
        self.loss.worsened(loss.max(self.floor), per_node.min(self.per_linear_term / 2.0)) - loss
    }

    /// The highest loss after rounding so many parameters: about a standard error each, and little in all.
    pub fn rounding_limit(&self, loss: f64, rounded: usize) -> f64 {
        self.loss.worsened(loss, (rounded as f64 / self.rows).min(0.002)) + 1e-3 * self.floor
    }
}

impl Dataset {
    /// The nodes that a scaled formula will have in the user's units, with an offset.
    pub fn size(&self, formula: &Sum) -> usize {
        let nodes = self.algebra.nodes(formula);
        let is_centred = |kind: Kind| {
            self.algebra.index(kind).is_some_and(|index| self.columns[index].scaling.shift != 0.0)
        };
        let centred = if self.has_centred {
            nodes.iter().filter(|node| is_centred(node.kind)).count()
        } else {
            0
        };
        nodes.len()
            + 2 * centred
            + 2 * usize::from(formula.offset == 0.0 && !formula.terms.is_empty())
    }
}
