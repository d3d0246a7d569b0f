//! Chooses a model's inputs where the user names none.

use super::{Pattern, TableFile, whole_match};
use crate::error::quoted;

/// Spreadsheets and loggers often store these as numbers.
static BOOKKEEPING: Pattern = whole_match!("(?i:(.*[ _])?(id|date|day|datetime|timestamp))");
static IDENTIFIER: Pattern = whole_match!(
    "(?i:{}|{})|.*[a-z]I[dD]",
    r"(.*[ _.-])?id|id[ _.-].*|index|idx|row|no\.?|nr\.?|#",
    r"(row|sample|serial|record|case|subject|patient)[ _.]?(id|no|nr|num|number|index)\.?"
);
/// A formula may well be about one of these, although it counts 1, 2, 3.
static VARIABLE: Pattern =
    whole_match!("(?i:(.[0-9]*|time|year|month|week|day|hour|minute|second|age)s?([ _(].*)?)");

impl TableFile {
    /// Those of the columns of numbers that only number the rows, among so many `inputs`.
    ///
    /// `target` has the target's known values, or for labels their order of first appearance.
    pub fn row_counters(
        &mut self,
        numbers: &[(String, &[f64])],
        inputs: usize,
        target: &[f64],
    ) -> Vec<String> {
        // If the rows are sorted by the target, their numbers leak it.
        let is_sorted = target.is_sorted() || target.iter().rev().is_sorted();
        let mut counters = Vec::new();
        for (name, values) in numbers {
            let is_rank = inputs > counters.len() + 1
                && is_sorted
                && counts(values)
                && !VARIABLE.is_match(name);
            let shown = quoted(name);
            if is_rank || (IDENTIFIER.is_match(name) && are_distinct_integers(values)) {
                let note =
                    format!("left out {shown}, which numbers the rows; --inputs can name it");
                self.notes.push(note);
                counters.push(name.clone());
            } else if BOOKKEEPING.is_match(name) || rises_evenly(values) {
                let note =
                    format!("using {shown}; if it only numbers or dates the rows, --ignore it");
                self.notes.push(note);
            }
        }
        counters
    }
}

fn steps(values: &[f64]) -> impl Iterator<Item = f64> {
    values.windows(2).map(|pair| pair[1] - pair[0])
}

fn counts(values: &[f64]) -> bool {
    values.len() > 10 && [0.0, 1.0].contains(&values[0]) && steps(values).all(|step| step == 1.0)
}

fn rises_evenly(values: &[f64]) -> bool {
    if values.len() <= 10 || !steps(values).all(|step| step > 0.0) {
        return false;
    }
    let spread = steps(values).fold(0.0, f64::max) - steps(values).fold(f64::INFINITY, f64::min);
    spread < (values[1] - values[0]) / 1000.0
}

/// Whether all are whole, and more than half are distinct.
fn are_distinct_integers(values: &[f64]) -> bool {
    let mut known: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    let count = known.len();
    known.sort_by(f64::total_cmp);
    known.dedup();
    known.iter().all(|value| value.fract() == 0.0) && 2 * known.len() > count
}
