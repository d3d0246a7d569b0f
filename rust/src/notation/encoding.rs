//! How a model's variables come from the user's columns.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::is_word;
use crate::Name;

/// A variable that this does not explain is a column of numbers, read as it stands.
#[derive(Default, Deserialize)]
pub struct Encoding {
    columns: BTreeMap<String, Column>,
    tables: Vec<LevelTable>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Holds {
    Number,
    Date,
    /// Of day.
    Time,
    Duration,
    Text,
    /// Levels that are all numbers.
    Code,
}

#[derive(Deserialize)]
pub struct Column {
    pub kind: Holds,
    fill: Option<f64>,
    pub has_gaps: bool,
    /// The variable that is 1 where a cell is missing.
    indicator: Option<String>,
    /// Of a time, such as "days since 2024-01-01".
    pub meaning: Option<String>,
    pub origin_seconds: f64,
    pub unit_seconds: f64,
    /// The empty one is that of a missing cell.
    levels: Vec<String>,
}

impl Column {
    pub fn fill(&self) -> f64 {
        self.fill.unwrap_or(0.0)
    }
}

#[derive(Deserialize)]
struct LevelTable {
    name: String,
    column: String,
    values: Vec<f64>,
    pooled: f64,
    first: Option<f64>,
}

/// How a variable follows from a cell.
pub enum Rule<'a> {
    Plain,
    /// The number or the elapsed time, or else the fill.
    Filled(&'a Column),
    IsMissing,
    /// By the cell's text without surrounding spaces, which is empty in a gap.
    ByText(Vec<(&'a str, f64)>, Pooled),
    ByCode {
        levels: Vec<(f64, f64)>,
        missing: Option<f64>,
        pooled: Pooled,
    },
    /// By the whole number that is nearest to another variable, counted from `first`.
    Nearest {
        variable: Name,
        first: f64,
        values: &'a [f64],
    },
}

/// The value of a level that the fit did not see.
pub type Pooled = f64;

impl Encoding {
    pub const NONE: &'static Self = &Self { columns: BTreeMap::new(), tables: Vec::new() };

    pub(super) fn holds(&self, column: Name) -> Option<Holds> {
        self.columns.get(column.as_str()).map(|column| column.kind)
    }

    pub(super) fn has_text(&self) -> bool {
        self.columns.values().any(|column| column.kind == Holds::Text)
    }

    /// The column that a variable comes from, and how.
    pub(super) fn source(&self, variable: Name) -> (Name, Rule<'_>) {
        let Some(table) = self.tables.iter().find(|table| table.name == variable.as_str()) else {
            return self.numeric_source(variable);
        };
        let (name, pooled) = (Name::from(table.column.as_str()), table.pooled);
        if let Some(first) = table.first {
            let rule = Rule::Nearest { variable: name, first, values: &table.values };
            return (self.numeric_source(name).0, rule);
        }
        let levels = self.columns.get(&table.column).into_iter().flat_map(|column| &column.levels);
        let texts: Vec<_> = levels.map(String::as_str).zip(table.values.iter().copied()).collect();
        if self.holds(name) != Some(Holds::Code) {
            return (name, Rule::ByText(texts, pooled));
        }
        let levels = texts.iter().filter_map(|&(text, value)| Some((text.parse().ok()?, value)));
        let missing = texts.iter().find(|(text, _)| text.is_empty()).map(|&(_, value)| value);
        (name, Rule::ByCode { levels: levels.collect(), missing, pooled })
    }

    /// As [`source`](Self::source), for a variable that is no table.
    pub(super) fn numeric_source(&self, variable: Name) -> (Name, Rule<'_>) {
        if let Some(column) = self.columns.get(variable.as_str()) {
            return (variable, Rule::Filled(column));
        }
        let indicates = |column: &Column| column.indicator.as_deref() == Some(variable.as_str());
        match self.columns.iter().find(|(_, column)| indicates(column)) {
            Some((name, _)) => (name.as_str().into(), Rule::IsMissing),
            None => (variable, Rule::Plain),
        }
    }
}

/// A variable whose name is made from a column's.
pub enum Derived<'a> {
    /// `a[origin]`
    Constant(&'a str, &'a str),
    /// `missing(power)`
    Indicator(&'a str),
}

impl<'a> Derived<'a> {
    /// A longer word before a bracket with signs in it is a column with its unit, as `speed[m/s]`.
    pub fn of(name: &'a str) -> Option<Self> {
        if let Some(column) = name.strip_prefix("missing(").and_then(|rest| rest.strip_suffix(')'))
        {
            return Some(Self::Indicator(column));
        }
        let (constant, column) = name.strip_suffix(']')?.split_once('[')?;
        let letters = constant.trim_end_matches(|last: char| last.is_ascii_digit());
        let is_short = matches!(letters.len(), 1 | 2) && letters.chars().all(char::is_alphabetic);
        let are_words = is_word(constant, "") && is_word(column, "");
        (is_short || are_words).then_some(Self::Constant(constant, column))
    }
}
