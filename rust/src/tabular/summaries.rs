//! Finds the rows of totals and statistics that people add to a table.

use super::{Column, Pattern, TableFile, whole_match};
use crate::Result;
use crate::error::require;

const LAST_ROWS: usize = 12;
const SURE_WORDS: &str = concat!(
    r"((.* |sub-?)?totals?|sum|mean|average|avg|median|variance",
    r"|std?\W*dev|std|standard (deviation|error)|summe|gesamt|mittelwert|moyenne)\W*"
);
static SUMMARY: Pattern = whole_match!("{SURE_WORDS}");
/// Max may be a person and SD a state, so with these words the numbers must agree too.
static MAYBE_SUMMARY: Pattern = whole_match!(
    r"{SURE_WORDS}|(total|sum|mean|average|std|s\.?d|sem?|var|min(imum)?|max(imum)?|n|count|all)\b.*"
);

/// One row's value in a column, and those that it might sum up.
struct Candidate<'a> {
    value: f64,
    others: &'a [f64],
}

impl TableFile {
    /// Judges the first and the last rows by their words, and by their numbers in `columns`.
    pub fn refuse_summaries(&self, columns: &[&[f64]]) -> Result<()> {
        let rows = &self.rows;
        require!(columns.iter().all(|one| one.len() == rows.len()), "the columns differ in length");
        let places = (0..self.header.len()).filter(|&place| self.source.is_text(place));
        let texts = places.map(|place| self.source.column(place)).collect::<Result<Vec<_>>>()?;
        for at in (rows.len().saturating_sub(LAST_ROWS).max(2)..rows.len()).chain([0]) {
            let says = |pattern, at| texts.iter().any(|column| has_word(pattern, column, at));
            let is_at_end = at + 1 == rows.len() || says(&MAYBE_SUMMARY, at + 1);
            let follows_first_gap = rows[at] - rows[0] > at && rows[at - 1] - rows[0] + 1 == at;
            let candidates = columns.iter().filter(|one| !one[at].is_nan()).map(|one| Candidate {
                value: one[at],
                others: if at == 0 { &one[1..] } else { &one[..at] },
            });
            let candidates: Vec<_> = candidates.collect();
            let is_summary = (is_at_end && says(&SUMMARY, at))
                || (says(&MAYBE_SUMMARY, at) && are_statistics(&candidates, 0.02))
                || (follows_first_gap && are_statistics(&candidates, 1e-4))
                || are_sums(&candidates);
            require!(
                !is_summary,
                "row {} looks like a summary of the other rows; delete it, and any others of its kind",
                rows[at]
            );
        }
        Ok(())
    }
}

/// A word that recurs in its column is a category, unless it marks subtotals.
fn has_word(pattern: &Pattern, column: &Column, at: usize) -> bool {
    let Column::Text(texts) = column else { return false };
    let word = texts.get(at).trim_matches([' ', '"']).to_lowercase();
    pattern.is_match(&word)
        && (word.starts_with("sub") || texts.iter().filter(|&c| c == texts.get(at)).count() == 1)
}

impl Candidate<'_> {
    fn known(&self) -> impl Iterator<Item = f64> {
        self.others.iter().copied().filter(|value| !value.is_nan())
    }

    fn is_close(&self, statistic: f64, tolerance: f64) -> bool {
        statistic.is_finite() && (self.value - statistic).abs() <= tolerance * statistic.abs()
    }

    fn statistics(&self) -> Option<[f64; 8]> {
        let (count, sum) = (self.known().count() as f64, self.known().sum::<f64>());
        let squares: f64 = self.known().map(|value| (value - sum / count).powi(2)).sum();
        let (least, most) = (self.known().reduce(f64::min)?, self.known().reduce(f64::max)?);
        let variance = squares / (count - 1.0);
        let (deviation, error) = (variance.sqrt(), (variance / count).sqrt());
        (count > 1.0).then_some([count, sum, sum / count, least, most, deviation, variance, error])
    }
}

/// Whether in most columns the value is one statistic of the others, perhaps rounded.
fn are_statistics(candidates: &[Candidate], tolerance: f64) -> bool {
    let mut agreeing = [0; 8];
    for one in candidates {
        for (count, statistic) in agreeing.iter_mut().zip(one.statistics().into_iter().flatten()) {
            *count += usize::from(one.is_close(statistic, tolerance));
        }
    }
    // One column may agree by chance.
    agreeing.iter().any(|&count| count > 1 && 2 * count > candidates.len())
}

/// A series that doubles also ends in its sum, but that is not far larger than its other values.
fn are_sums(candidates: &[Candidate]) -> bool {
    let is_far_larger =
        |one: &Candidate| one.value.abs() > 3.0 * one.known().map(f64::abs).fold(0.0, f64::max);
    candidates.len() > 1
        && candidates[0].others.len() > 2
        && candidates.iter().all(|one| one.is_close(one.known().sum(), 1e-3))
        && candidates.iter().any(is_far_larger)
}
