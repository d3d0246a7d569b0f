//! The nodes of a tree.

use std::hash::{Hash, Hasher};
use std::num::NonZeroU32;

use crate::Function;

/// An interned name. Its number depends on what the process has seen, so no result may.
pub type Name = symbol_table::GlobalSymbol;

/// What a node is, apart from its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    Function(Function),
    /// A function known by name alone: a user's, or another library's.
    Opaque {
        name: Name,
        arity: u16,
    },
    /// A column, `lag` rows back.
    Variable {
        name: Name,
        lag: u16,
    },
    Constant,
}

impl Kind {
    #[inline]
    pub fn arity(self) -> usize {
        match self {
            Self::Function(function) => function.arity(),
            Self::Opaque { arity, .. } => arity.into(),
            Self::Variable { .. } | Self::Constant => 0,
        }
    }

    /// Its name, with no quotes.
    pub fn label(self) -> &'static str {
        match self {
            Self::Function(function) => function.name(),
            Self::Opaque { name, .. } | Self::Variable { name, .. } => name.as_str(),
            Self::Constant => "#",
        }
    }

    /// Panics unless it is a variable.
    pub fn name_and_lag(self) -> (Name, usize) {
        let Self::Variable { name, lag } = self else { unreachable!("only variables are listed") };
        (name, lag.into())
    }

    /// A number that no other kind has, within this process.
    #[inline]
    pub fn code(self) -> u64 {
        // Each part by itself compiles to no branch.
        let function = if let Self::Function(function) = self { function as u64 + 1 } else { 0 };
        let named = match self {
            Self::Opaque { name, arity: detail } | Self::Variable { name, lag: detail } => {
                u64::from(NonZeroU32::from(name).get()) << 32 | u64::from(detail) << 16
            }
            _ => 0,
        };
        named | function << 1 | u64::from(matches!(self, Self::Variable { .. }))
    }
}

/// A function, a variable or a constant.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub kind: Kind,
    /// A constant's value or a variable's coefficient; 1 for a function.
    pub number: f64,
}

impl Node {
    pub fn constant(value: f64) -> Self {
        Self { kind: Kind::Constant, number: value }
    }
}

impl From<Kind> for Node {
    fn from(kind: Kind) -> Self {
        Self { kind, number: 1.0 }
    }
}

impl From<Function> for Node {
    fn from(function: Function) -> Self {
        Kind::Function(function).into()
    }
}

/// Numbers compare by their bits: `0.0` and `-0.0` divide differently.
impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.number.to_bits() == other.number.to_bits()
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.kind.code());
        state.write_u64(self.number.to_bits());
    }
}
