//! A column is any sequence, of a frame of any library.

use super::{elapsed, float, listed};
use crate::error::quoted;
use crate::notation::encoding::{Column, Holds, Rule};

/// The global names that the functions below define or use.
pub const GLOBALS: &str =
    "_text _number _seconds _looked_up _erf datetime isinstance type str int ValueError";

const TEXT: &str = r#"def _text(cell):
    """Empty for a missing cell."""
    if cell is None or type(cell).__name__ == "NAType" or cell != cell:
        return ""
    is_whole = isinstance(cell, (float, np.floating)) and float(cell).is_integer()
    return str(int(cell) if is_whole else cell).strip(" ")
"#;
const NUMBER: &str = r#"def _number(cell):
    return float(cell) if _text(cell) else np.nan
"#;
const SECONDS: &str = r#"def _seconds(cell):
    """Since 1970 for a date, in UTC if it has a time zone."""
    import datetime

    text = _text(cell)
    if not text:
        return np.nan
    if isinstance(cell, np.timedelta64):
        return cell / np.timedelta64(1, "s")
    if isinstance(cell, datetime.timedelta):
        return cell.total_seconds()
    if ":" in text[:4]:
        parts = [*text.split(":"), 0]
        return 3600 * float(parts[0]) + 60 * float(parts[1]) + float(parts[2])
    moment = datetime.datetime.fromisoformat(text)
    return moment.replace(tzinfo=moment.tzinfo or datetime.timezone.utc).timestamp()
"#;
const LOOKED_UP: &str = r#"def _looked_up(cells, pooled, values):
    """The keys of values are text, or for codes numbers."""

    def value(text):
        try:
            return values[text] if text in values else values.get(float(text), pooled)
        except ValueError:
            return pooled

    return np.array([value(_text(cell)) for cell in cells], dtype=float)
"#;
const ERF: &str = r#"def _erf(values):
    from math import erf

    return np.vectorize(erf, otypes=[float])(values)
"#;

/// The functions that a formula and its lines of [`column`] and [`variable`] call.
pub fn functions(body: &str) -> String {
    let all = [("_number(", NUMBER), ("_seconds(", SECONDS), ("_looked_up(", LOOKED_UP)];
    let used: Vec<_> = all.iter().filter(|one| body.contains(one.0)).map(|one| one.1).collect();
    let needed = (!used.is_empty()).then_some(TEXT).into_iter().chain(used);
    let needed = needed.chain(body.contains("_erf(").then_some(ERF));
    needed.map(|source| format!("{source}\n\n")).collect()
}

/// The array for a column of `X`, in which a missing number is NaN.
pub fn column(name: &str, holds: Option<Holds>, has_gaps: bool) -> String {
    let cells = format!("X[{}]", quoted(name));
    let each =
        |read| format!("np.array([{read}(cell) for cell in np.asarray({cells})], dtype=float)");
    match holds {
        // Arrow gives NumPy a category's gaps as one of its levels.
        Some(Holds::Text | Holds::Code) => {
            format!("{cells}.to_pylist() if hasattr({cells}, \"to_pylist\") else {cells}")
        }
        Some(Holds::Date | Holds::Time | Holds::Duration) => each("_seconds"),
        _ if has_gaps => each("_number"),
        _ => format!("np.array({cells}, dtype=float)"),
    }
}

pub fn variable(cells: &str, rule: &Rule) -> String {
    let looked_up = |pooled: f64, entries: Vec<(String, f64)>| {
        let entries = entries.iter().map(|(key, value)| format!("{key}: {}", float(*value)));
        format!("_looked_up({cells}, {}, {{\n{:12}{}}})", float(pooled), "", listed(entries, 12))
    };
    let filled = |column: &Column| {
        format!("np.where(np.isnan({cells}), {}, {})", float(column.fill()), elapsed(cells, column))
    };
    match rule {
        Rule::Plain => cells.into(),
        Rule::Filled(column) => filled(column),
        Rule::IsMissing => format!("np.isnan({cells}).astype(float)"),
        Rule::ByText(levels, pooled) => {
            looked_up(*pooled, levels.iter().map(|&(text, value)| (quoted(text), value)).collect())
        }
        Rule::ByCode { levels, missing, pooled } => {
            let codes = levels.iter().map(|&(code, value)| (float(code), value));
            looked_up(*pooled, codes.chain(missing.map(|value| (quoted(""), value))).collect())
        }
        Rule::Nearest { first, values, .. } => format!(
            "np.array([{}])[np.clip(np.floor({cells} + 0.5) - {}, 0, {}).astype(np.intp)]",
            listed(values.iter().copied().map(float), 12),
            float(*first),
            values.len().saturating_sub(1)
        ),
    }
}
