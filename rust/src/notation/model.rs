//! A whole model, as a language writes it: a number, or a choice among labels.

use super::encoding::{Encoding, Rule};
use super::writer::{Notation, Piece, write};
use crate::error::{quoted, require};
use crate::{Name, Result, Tree};

/// What a classifier calls a class.
pub enum Label {
    Truth(bool),
    Whole(i64),
    Real(f64),
    Text(String),
}

/// One tree for a number. For labels, the first with the highest score is predicted; two labels
/// have one tree, which is the second's score against 0.
#[derive(Clone, Copy)]
pub struct Model<'a> {
    pub(super) trees: &'a [Tree],
    pub(super) labels: &'a [Label],
    pub(super) encoding: &'a Encoding,
}

impl<'a> From<&'a Tree> for Model<'a> {
    fn from(tree: &'a Tree) -> Self {
        Self { trees: std::slice::from_ref(tree), labels: &[], encoding: Encoding::NONE }
    }
}

impl<'a> Model<'a> {
    pub fn new(trees: &'a [Tree], labels: &'a [Label], encoding: &'a Encoding) -> Result<Self> {
        let count = if labels.len() > 2 { labels.len() } else { 1 };
        let is_whole = trees.len() == count && labels.len() != 1;
        require!(is_whole, "{} formula(s) cannot give {} label(s)", trees.len(), labels.len());
        Ok(Self { trees, labels, encoding })
    }

    /// The names of the variables, in order of first use.
    pub fn names(self) -> Vec<Name> {
        let mut seen = std::collections::HashSet::new();
        self.trees.iter().flat_map(Tree::names).filter(|&name| seen.insert(name)).collect()
    }

    /// The columns that the variables come from, in order of first use.
    pub fn columns(self) -> Vec<Name> {
        let mut seen = std::collections::HashSet::new();
        let columns = self.names().into_iter().map(|name| self.encoding.source(name).0);
        columns.filter(|&name| seen.insert(name)).collect()
    }

    /// For a language in which a null character ends a text. `others` are more of its texts.
    pub(super) fn refuse_nulls<'b, N: Notation>(
        self,
        others: impl Iterator<Item = &'b str>,
    ) -> Result<()>
    where
        'a: 'b,
    {
        let levels = self.names().into_iter().flat_map(|name| match self.encoding.source(name).1 {
            Rule::ByText(levels, _) => levels,
            _ => Vec::new(),
        });
        for text in others.chain(levels.map(|level| -> &'b str { level.0 })) {
            require!(
                !text.contains('\0'),
                "{} cannot hold the text {}",
                N::NAME.to_uppercase(),
                quoted(text)
            );
        }
        Ok(())
    }

    pub(super) fn max_lag(self) -> usize {
        self.trees.iter().map(Tree::max_lag).max().unwrap_or(0)
    }

    /// For a language that sees one row at a time.
    pub(super) fn refuse_lags<N: Notation>(self) -> Result<()> {
        require!(
            self.max_lag() == 0,
            "a formula with lags cannot be exported to {}, which gets one row at a time; use \
             python or excel",
            N::NAME
        );
        Ok(())
    }

    pub(super) fn pieces<N: Notation>(self, notation: &mut N) -> Result<Vec<Piece>> {
        self.trees.iter().map(|tree| write(notation, tree, None)).collect()
    }

    /// A line for each tree, in a notation that has no labels.
    pub fn lines(self, write: impl Fn(&Tree) -> Result<String>) -> Result<String> {
        Ok(self.trees.iter().map(write).collect::<Result<Vec<_>>>()?.join("\n"))
    }

    /// Each label, given how the language writes text, and false and true.
    pub(super) fn literals(self, text: impl Fn(&str) -> String, truths: [&str; 2]) -> Vec<String> {
        let literal = |label: &Label| match label {
            &Label::Truth(truth) => truths[usize::from(truth)].into(),
            Label::Whole(number) => number.to_string(),
            &Label::Real(number) => Piece::float(number).text,
            Label::Text(label) => text(label),
        };
        self.labels.iter().map(literal).collect()
    }
}
