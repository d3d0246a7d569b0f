//! The functions and terminals of a problem.

use crate::error::require;
use crate::eval::{Table, Word};
use crate::{Forest, Function, Kind, Name, Result, Tree};

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Primitives {
    pub functions: Vec<Kind>,
    /// Variables, and [`Kind::Constant`] if there are random constants.
    pub terminals: Vec<Kind>,
    /// The range that new constants are drawn from.
    pub constants: Option<(f64, f64)>,
    /// The range that new variables' coefficients are drawn from. Without it they are 1.
    pub coefficients: Option<(f64, f64)>,
}

impl Primitives {
    pub fn new(
        functions: Vec<Kind>,
        mut terminals: Vec<Kind>,
        constants: Option<(f64, f64)>,
        coefficients: Option<(f64, f64)>,
    ) -> Result<Self> {
        terminals.extend(constants.map(|_| Kind::Constant));
        require!(
            !functions.is_empty(),
            "the function set is empty; the functions are {}",
            Function::names()
        );
        require!(
            !terminals.is_empty(),
            "there are no variables and no constants to make leaves from"
        );
        for (index, function) in functions.iter().enumerate() {
            let arities = 1..=Forest::MAX_ARITY;
            require!(
                arities.contains(&function.arity()),
                "{function} must take 1 to {} arguments",
                arities.end()
            );
            require!(
                !functions[..index].contains(function),
                "the function set has {function} twice"
            );
        }
        for (low, high) in constants.into_iter().chain(coefficients) {
            require!(
                low <= high && (high - low).is_finite(),
                "({low}, {high}) is not a finite range from low to high"
            );
        }
        Ok(Self { functions, terminals, constants, coefficients })
    }

    /// The longest lag among the terminals.
    pub fn max_lag(&self) -> usize {
        let lag = |&kind| if let Kind::Variable { lag, .. } = kind { lag.into() } else { 0 };
        self.terminals.iter().map(lag).max().unwrap_or(0)
    }

    /// Built-in functions over plain variables.
    pub fn plain(functions: &[Function], variables: &[Name]) -> Result<Self> {
        let variables = variables.iter().map(|&name| Kind::Variable { name, lag: 0 });
        Self::new(
            functions.iter().copied().map(Kind::Function).collect(),
            variables.collect(),
            None,
            None,
        )
    }

    /// Fails unless `table` can evaluate every tree made of these.
    pub fn check<W: Word>(&self, table: &Table<W>) -> Result<()> {
        require!(table.cases() > 0, "there are no rows to learn from");
        self.functions
            .iter()
            .chain(&self.terminals)
            .try_for_each(|&kind| table.admit_node(kind.into()))
    }

    /// Fails unless `tree` uses only these functions and variables. Any constant will do.
    pub fn admit(&self, tree: &Tree) -> Result<()> {
        for kind in tree.nodes().iter().map(|node| node.kind).filter(|&kind| kind != Kind::Constant)
        {
            let (allowed, role) = if kind.arity() > 0 {
                (&self.functions, "functions")
            } else {
                (&self.terminals, "terminals")
            };
            let listed =
                || allowed.iter().take(40).map(Kind::to_string).collect::<Vec<_>>().join(" ");
            require!(
                allowed.contains(&kind),
                "{kind} is not among the problem's {role}: {}",
                listed()
            );
        }
        Ok(())
    }
}
