//! A gap is NULL, or the empty text that SQLite imports for one.

use super::{elapsed, float};
use crate::notation::encoding::{Holds, Rule};
use crate::notation::sql::quoted;

/// What the first step selects: text, or a number that is NULL in a gap.
pub fn column(name: &str, holds: Option<Holds>) -> String {
    let name = quoted(name, "\"");
    let (text, number) =
        (format!("TRIM(CAST({name} AS TEXT))"), format!("CAST({name} AS DOUBLE PRECISION)"));
    match holds {
        None => number,
        Some(Holds::Text) => format!("COALESCE({text}, '')"),
        Some(Holds::Date | Holds::Time | Holds::Duration) => format!("NULLIF({text}, '')"),
        Some(_) => format!("CASE WHEN {text} <> '' THEN {number} END"),
    }
}

/// `step` gives a name to a value.
pub fn variable(cell: &str, rule: &Rule, step: &mut impl FnMut(String) -> String) -> String {
    // PostgreSQL would take the bare numbers for decimals.
    let case = |subject: &str, cases: Vec<(String, f64)>, other: f64| {
        let cases =
            cases.iter().map(|(test, value)| format!("\n      WHEN {test} THEN {}", float(*value)));
        let (cases, other) = (cases.collect::<String>(), float(other));
        format!("CAST(CASE{subject}{cases}\n      ELSE {other} END AS DOUBLE PRECISION)")
    };
    match rule {
        Rule::Plain => cell.into(),
        Rule::Filled(column) => {
            let number = match column.kind {
                Holds::Date => since_1970(cell, step),
                Holds::Time | Holds::Duration => format!(
                    "CASE WHEN {cell} LIKE '__:%' THEN {}\n      WHEN {cell} LIKE '_:%' THEN {}\n      \
                     ELSE CAST({cell} AS DOUBLE PRECISION) END",
                    since_midnight(cell),
                    since_midnight(&format!("'0' || {cell}"))
                ),
                _ => cell.into(),
            };
            format!("COALESCE({}, {})", elapsed(&number, column), float(column.fill()))
        }
        Rule::IsMissing => case("", vec![(format!("{cell} IS NULL"), 1.0)], 0.0),
        Rule::ByText(levels, pooled) => {
            let cases = levels.iter().map(|&(text, value)| (quoted(text, "'"), value));
            case(&format!(" {cell}"), cases.collect(), *pooled)
        }
        Rule::ByCode { levels, missing, pooled } => {
            let codes =
                levels.iter().map(|&(code, value)| (format!("{cell} = {}", float(code)), value));
            let gap = (format!("{cell} IS NULL"), missing.unwrap_or(*pooled));
            case("", codes.chain([gap]).collect(), *pooled)
        }
        Rule::Nearest { first, values, .. } => {
            let test = |place| format!("{cell} < {}", float(first + f64::from(place) + 0.5));
            let cases = (0..).map(test).zip(values.iter().copied());
            case("", cases.collect(), values.last().copied().unwrap_or(0.0))
        }
    }
}

/// The seconds of an ISO date, from its text, as SQLite and PostgreSQL share no function for dates.
fn since_1970(text: &str, step: &mut impl FnMut(String) -> String) -> String {
    let part = |start, length| format!("CAST(SUBSTR({text}, {start}, {length}) AS INTEGER)");
    // In a year that begins in March, the leap day comes last.
    let year = step(format!("{} - (14 - {})/12", part(1, 4), part(6, 2)));
    let days = format!(
        "365*{year} + {year}/4 - {year}/100 + {year}/400 + (153*(({} + 9) % 12) + 2)/5 + {} - 719469",
        part(6, 2),
        part(9, 2)
    );
    let zone = step(format!("LTRIM(SUBSTR({text}, 12), '0123456789:.')"));
    let clock = step(format!("REPLACE(SUBSTR({text}, 12), {zone}, '')"));
    let offset = step(format!("REPLACE(TRIM({zone}), ':', '')"));
    format!(
        "(86400.0*({days})\n      + {}\n      - CASE WHEN {offset} LIKE '-%' THEN -1 ELSE 1 END*(3600*{} + 60*{}))",
        since_midnight(&clock),
        digits(&offset, "2, 2"),
        digits(&offset, "4, 2")
    )
}

fn since_midnight(text: &str) -> String {
    let [hours, minutes, seconds] = ["1, 2", "4, 2", "7"].map(|place| digits(text, place));
    format!("(3600*{hours} + 60*{minutes} + {seconds})")
}

/// The number at this place in the text, which is 0 if the text ends before it.
fn digits(text: &str, place: &str) -> String {
    format!("CAST('0' || SUBSTR({text}, {place}) AS DOUBLE PRECISION)")
}
