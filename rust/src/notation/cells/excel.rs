//! A gap is an empty cell, and a time is the sheet's own: a number of days.

use crate::Result;
use crate::error::{quoted, require};
use crate::notation::encoding::{Holds, Rule};
use crate::notation::excel::MAX_TEXT;
use crate::notation::writer::Piece;

const DAY: f64 = 86_400.0;
/// 1970-01-01, in a sheet's days.
const EPOCH: f64 = 25_569.0;

pub fn variable(cell: &str, rule: &Rule) -> Result<String> {
    let if_gap = |then: f64, otherwise: &str| {
        format!("IF(TRIM({cell})=\"\", {}, {otherwise})", number(then))
    };
    Ok(match rule {
        Rule::Plain => cell.into(),
        Rule::Filled(column) => {
            let (origin, unit) = (EPOCH + column.origin_seconds / DAY, number(column.unit_seconds));
            let value = match column.kind {
                Holds::Number => format!("1*{cell}"),
                Holds::Date => format!("({cell} - {})*{DAY}/{unit}", number(origin)),
                _ => format!("{cell}*{DAY}/{unit}"),
            };
            if_gap(column.fill(), &value)
        }
        Rule::IsMissing => if_gap(1.0, "0"),
        Rule::ByText(levels, pooled) => {
            let keys = levels.iter().map(|&(text, value)| Ok((key(text)?, value)));
            // MATCH would ignore the letters' case, and take * and ? for wildcards.
            let test = |keys| format!("EXACT(TRIM({cell}), {keys})");
            looked_up(keys.collect::<Result<_>>()?, *pooled, test)
        }
        Rule::ByCode { levels, missing, pooled } => {
            let keys = levels.iter().map(|&(code, value)| (number(code), value));
            let found = looked_up(keys.collect(), *pooled, |keys| format!("(1*{cell}={keys})"));
            if_gap(missing.unwrap_or(*pooled), &found)
        }
        Rule::Nearest { first, values, .. } => format!(
            "INDEX({}, 1, MIN(MAX(INT({cell} + 0.5) - {}, 1), {}))",
            array(values.iter().copied().map(number)),
            number(first - 1.0),
            values.len()
        ),
    })
}

/// The value of the key that passes the test. Keys that have the pooled value need none.
fn looked_up(
    mut levels: Vec<(String, f64)>,
    pooled: f64,
    test: impl Fn(String) -> String,
) -> String {
    levels.retain(|level| level.1 != pooled);
    if levels.is_empty() {
        return format!("({})", number(pooled));
    }
    let values = array([pooled].into_iter().chain(levels.iter().map(|level| level.1)).map(number));
    let places = array((1..=levels.len()).map(|place| place.to_string()));
    let test = test(array(levels.into_iter().map(|level| level.0)));
    format!("INDEX({values}, 1, 1 + SUMPRODUCT(MAX({test}*{places})))")
}

/// As `TRIM` leaves it, with single spaces.
fn key(level: &str) -> Result<String> {
    require!(
        level.encode_utf16().count() <= MAX_TEXT,
        "a spreadsheet formula cannot hold a level of over {MAX_TEXT} characters: {:.40}…",
        quoted(level)
    );
    let words: Vec<_> = level.split(' ').filter(|word| !word.is_empty()).collect();
    Ok(format!("\"{}\"", words.join(" ").replace('"', "\"\"")))
}

fn array(items: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", items.collect::<Vec<_>>().join(","))
}

fn number(value: f64) -> String {
    Piece::number(value).text
}
