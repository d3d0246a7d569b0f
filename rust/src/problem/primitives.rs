//! The functions and terminals of a problem.

use super::{Constants, Signature, Terminal, Type, Types};
use crate::error::require;
use crate::eval::{Table, Word};
use crate::{Function, Kind, Name, Result, Tree};

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Primitives {
    pub functions: Vec<Kind>,
    /// Variables, and then a [`Kind::Constant`] for each of `constants`.
    pub terminals: Vec<Kind>,
    pub constants: Vec<Constants>,
    /// The range that new variables' coefficients are drawn from. Without it they are 1.
    pub coefficients: Option<(f64, f64)>,
    types: Option<Types>,
}

impl Primitives {
    pub fn new(
        functions: Vec<Kind>,
        mut terminals: Vec<Kind>,
        constants: Vec<Constants>,
        coefficients: Option<(f64, f64)>,
    ) -> Result<Self> {
        terminals.extend(constants.iter().map(|_| Kind::Constant));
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
            require!(function.arity() > 0, "{function} must take an argument");
            require!(
                !functions[..index].contains(function),
                "the function set has {function} twice"
            );
        }
        let ranges = Constants::uniform(coefficients);
        constants.iter().chain(&ranges).try_for_each(|constants| constants.check())?;
        Ok(Self { functions, terminals, constants, coefficients, types: None })
    }

    /// Makes trees strongly typed. Types are indices into `names`, of which the first is a whole
    /// tree's. A function has a signature for each type that it gives, and `terminals` pairs the
    /// index of a terminal with each of its types.
    pub fn with_types(
        self,
        names: Vec<String>,
        signatures: Vec<Signature>,
        terminals: &[(usize, Type)],
    ) -> Result<Self> {
        let all: Vec<Terminal> = self.each_terminal().collect();
        let terminals = terminals.iter().map(|&(index, of)| (all[index], of)).collect();
        Ok(Self { types: Some(Types::new(names, signatures, terminals)?), ..self })
    }

    pub fn types(&self) -> Types {
        let plain = || Types::plain(&self.functions, self.each_terminal().collect());
        self.types.clone().unwrap_or_else(plain)
    }

    pub fn is_typed(&self) -> bool {
        self.types.as_ref().is_some_and(|types| !types.is_plain())
    }

    /// The terminals that are no constants.
    pub fn variables(&self) -> Vec<Kind> {
        self.terminals[..self.terminals.len() - self.constants.len()].to_vec()
    }

    pub fn each_terminal(&self) -> impl Iterator<Item = Terminal> {
        let mut constants = self.constants.iter().copied();
        self.terminals.iter().enumerate().map(move |(index, &kind)| {
            let constants = if kind == Kind::Constant { constants.next() } else { None };
            Terminal { index, kind, constants }
        })
    }

    /// About the least and the greatest of new constants.
    pub fn constant_range(&self) -> Option<(f64, f64)> {
        let ranges = self.constants.iter().map(|constants| constants.range());
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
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
            Vec::new(),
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

    /// Fails unless `tree` uses only these functions and variables, and is well typed. Without
    /// types, any constant will do.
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
        self.types.iter().try_for_each(|types| types.of_places(tree).map(drop))
    }
}
