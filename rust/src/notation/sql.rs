//! Writes a model as one expression that both SQLite and PostgreSQL run.
//!
//! They share no function for the smaller of two values, and `CASE` repeats its arguments. So the
//! expression is a subquery, in which a chain of one-row tables names the steps.

use std::collections::HashMap;

use super::cells;
use super::encoding::{Encoding, Rule};
use super::model::{Label, Model};
use super::steps::{Steps, Stepwise};
use super::table::{Template, row, sql_template};
use super::writer::{Notation, Piece, operand, substitute};
use crate::{Function, Name, Result};

/// A product with a number above this seldom underflows, and goes without the test for that.
const SMALL_FACTOR: f64 = 1e-15;

/// An expression over the columns of a row. It is NULL if one that has no fill is.
pub fn sql(model: Model) -> Result<String> {
    model.refuse_lags::<Sql>()?;
    let mut sql =
        Sql { encoding: model.encoding, inputs: model.columns(), steps: Steps::default() };
    let labels = model.labels.iter().filter_map(|label| match label {
        Label::Text(text) => Some(text.as_str()),
        _ => None,
    });
    model.refuse_nulls::<Sql>(labels.chain(sql.inputs.iter().map(|name| name.as_str())))?;
    let pieces = model.pieces(&mut sql)?;
    let labels = model.literals(|text| quoted(text, "'"), ["FALSE", "TRUE"]);
    let value = sql.prediction(pieces, &labels);
    if sql.inputs.is_empty() && sql.steps.list.is_empty() {
        return Ok(format!("({value})"));
    }

    // Only the first table reads the user's columns, so no step can hide one.
    let read = |(index, name): (usize, &Name)| {
        format!("{} AS v{index}", cells::sql::column(name.as_str(), model.encoding.holds(*name)))
    };
    let inputs: Vec<_> = sql.inputs.iter().enumerate().map(read).collect();
    let first = if inputs.is_empty() { "0 AS v0".into() } else { inputs.join(",\n    ") };
    let mut text = format!("(WITH\n  s0 AS (SELECT\n    {first})");
    let levels = levels(&sql.steps);
    for (last, steps) in levels.iter().enumerate() {
        // LIMIT keeps a planner from copying each step into all its uses.
        let (next, steps) = (last + 1, steps.join(",\n    "));
        text += &format!(",\n  s{next} AS (SELECT *,\n    {steps}\n    FROM s{last} LIMIT 1)");
    }
    let unfilled = (0..inputs.len()).filter(|&at| model.encoding.holds(sql.inputs[at]).is_none());
    let tests: Vec<_> = unfilled.map(|at| format!("v{at} IS NOT NULL")).collect();
    let filter =
        if tests.is_empty() { "".into() } else { format!(" WHERE {}", tests.join(" AND ")) };
    Ok(format!("{text}\nSELECT {value}\nFROM s{}{filter})", levels.len()))
}

/// The steps as columns, in groups that each need only the groups before.
fn levels(steps: &Steps) -> Vec<Vec<String>> {
    let (mut levels, mut known) = (Vec::<Vec<String>>::new(), HashMap::new());
    for (name, value) in &steps.list {
        let words = value.split(|next: char| !next.is_alphanumeric());
        let level = words.filter_map(|word| known.get(word)).max().map_or(0, |last| last + 1);
        known.insert(name.as_str(), level);
        levels.resize(levels.len().max(level + 1), Vec::new());
        levels[level].push(format!("{value} AS {name}"));
    }
    levels
}

pub(super) fn quoted(text: &str, quote: &str) -> String {
    format!("{quote}{}{quote}", text.replace(quote, &quote.repeat(2)))
}

struct Sql<'a> {
    encoding: &'a Encoding,
    inputs: Vec<Name>,
    steps: Steps,
}

impl Sql<'_> {
    fn prediction(&mut self, pieces: Vec<Piece>, labels: &[String]) -> String {
        let only = operand(self, &pieces[0], "");
        match labels {
            // PostgreSQL takes a bare number for a decimal.
            [] if self.inputs.is_empty() => format!("CAST({only} AS DOUBLE PRECISION)"),
            [] => only,
            [first, second] => format!("CASE WHEN {only} > 0 THEN {second} ELSE {first} END"),
            _ => {
                let scores: Vec<_> = pieces.into_iter().map(|one| self.named(one).text).collect();
                let case = |(at, label): (usize, &String)| {
                    let tests =
                        scores[at + 1..].iter().map(|other| format!("{} >= {other}", scores[at]));
                    match tests.collect::<Vec<_>>().join(" AND ").as_str() {
                        "" => format!("\n  ELSE {label}"),
                        tests => format!("\n  WHEN {tests} THEN {label}"),
                    }
                };
                format!("CASE{} END", labels.iter().enumerate().map(case).collect::<String>())
            }
        }
    }
}

impl Stepwise for Sql<'_> {
    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn cell(&mut self, column: Name, _: u16) -> Result<String> {
        Ok(format!("v{}", self.inputs.iter().take_while(|&&input| input != column).count()))
    }

    fn by_rule(&mut self, cell: &str, rule: &Rule) -> Result<String> {
        let mut step = |value| self.named(Piece::atom(value)).text;
        let value = cells::sql::variable(cell, rule, &mut step);
        Ok(step(value))
    }
}

impl Notation for Sql<'_> {
    const NAME: &'static str = "sql";
    const INDICATOR: [&'static str; 2] = ["CASE WHEN ", " THEN 1.0 ELSE 0.0 END"];
    /// `POWER` rounds differently.
    const JOINS_SQUARES: bool = false;

    fn template(function: Function) -> Template {
        sql_template(function)
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        self.encoded(self.encoding, name, lag)
    }

    /// With a point, as whole numbers would divide without a remainder.
    fn number(value: f64) -> Piece {
        Piece::float(value)
    }

    fn call(&mut self, function: Function, arguments: Vec<Piece>) -> Piece {
        let is_large = |one: &Piece| one.as_number().is_some_and(|x| x.abs() > SMALL_FACTOR);
        if function == Function::Mul && arguments.iter().any(is_large) {
            let plain = row(function).infix;
            let arguments = self.shortened(plain, arguments);
            return substitute(self, plain, &arguments);
        }
        self.call_in_steps(function, arguments)
    }
}
