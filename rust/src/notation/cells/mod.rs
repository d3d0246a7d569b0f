//! For each language, the expression that makes a variable of a cell as the user's table has it.

pub mod c;
pub mod excel;
pub mod python;
pub mod sql;

use super::encoding::Column;
use super::writer::Piece;

fn float(value: f64) -> String {
    Piece::float(value).text
}

/// From seconds to the column's unit and origin.
fn elapsed(seconds: &str, column: &Column) -> String {
    let unit = float(column.unit_seconds);
    match column.origin_seconds {
        _ if column.meaning.is_none() => seconds.into(),
        0.0 => format!("{seconds}/{unit}"),
        origin if origin < 0.0 => format!("({seconds} + {})/{unit}", float(-origin)),
        origin => format!("({seconds} - {})/{unit}", float(origin)),
    }
}

/// The items with commas between them, a few to a line.
fn listed(items: impl Iterator<Item = String>, indent: usize) -> String {
    let items: Vec<_> = items.collect();
    let lines: Vec<_> = items.chunks(4).map(|line| line.join(", ")).collect();
    lines.join(&format!(",\n{:indent$}", ""))
}
