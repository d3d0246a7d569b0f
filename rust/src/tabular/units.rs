//! Tells a row of units from a row of data.

use super::cells::{is_dash, is_missing};
use super::numbers::is_number;
use super::{Pattern, whole_match};

/// Only enough of them to recognise the row. Its other cells may hold any unit.
const SYMBOLS: &str = concat!(
    "[pnuµμmcdhkMGT]?(m|g|s|A|K|mol|Hz|N|Nm|Pa|J|W|Wh|Ah|VA|C|V|F|Ω|Ω|S|T|H|[lL]|M|eV|bar|cal|rad|B)",
    "|[°º]? ?[CF]|[°%‰℃$€£¥Å]|[hdt]|USD|EUR|GBP|a\\.u\\.",
    "|(?i:(sec|second|min|minute|hr|hour|day|week|month|yr|year|met(er|re)|gram|lit(er|re)|volt",
    "|amp|watt|ohm|deg|degree|lb|mile|count)s?|deg ?[cf]|celsius|kelvin|percent|pp[mb]|rpm|psi|atm",
    "|mmhg|torr|db|in|inch|ft|oz|mi|mph|mpg|kph|hp|cc|ha|lux|px)"
);
static UNIT: Pattern = whole_match!(
    r"[\[(].*[\])]|(1/)?{factor}([ */·.]+\(?{factor}\)?)*",
    factor = format!(r"({SYMBOLS})(\^?-?[0-9]|[⁻¹²³]+)?")
);

/// Whether a row below the header gives units. `are_numbers` says which columns are of numbers.
pub fn are_units(cells: &[String], are_numbers: &[bool]) -> bool {
    // A pure number has the unit 1.
    if cells.iter().any(|cell| cell != "1" && is_number(cell)) {
        return false;
    }
    if cells.len() > 1 && cells.iter().all(|cell| cell.is_empty() || is_dash(cell)) {
        return true;
    }
    let above_numbers = cells.iter().zip(are_numbers).filter(|&(_, &is_of_numbers)| is_of_numbers);
    let words: Vec<_> = above_numbers.filter(|(cell, _)| *cell != "1" && is_given(cell)).collect();
    let known = words.iter().filter(|(cell, _)| UNIT.is_match(cell)).count();
    known > 0 && 2 * known >= words.len()
}

fn is_given(cell: &str) -> bool {
    // nA is nanoamperes, not a missing value.
    !is_dash(cell) && (cell == "nA" || !is_missing(cell))
}

/// A cell's unit, without brackets around it.
pub fn unit(cell: &str) -> Option<&str> {
    let within = |(open, close)| cell.strip_prefix(open)?.strip_suffix(close);
    let inner = [('[', ']'), ('(', ')')].into_iter().find_map(within);
    let bare = inner.filter(|inner| inner.find('(') <= inner.find(')')).unwrap_or(cell).trim();
    is_given(bare).then_some(bare)
}
