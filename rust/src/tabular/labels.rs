//! Reads a column as the labels of classes.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::cells::{is_dash, is_missing, tidy, trimmed, truth};
use super::numbers::is_number;
use super::{Pattern, TableFile, whole_match};
use crate::Result;
use crate::error::quoted;

static WHOLE: Pattern = whole_match!("{}", "-?(0|[1-9][0-9]{0,17})([.,]0{1,2})?");

#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Whole(i64),
    Text(String),
    Missing,
}

impl TableFile {
    /// Some labels, which are whole numbers if all are, and for each row the index of its own.
    ///
    /// Among words, NA may be North America. It is a label unless a model's `classes` lack it.
    pub fn labels(
        &mut self,
        name: &str,
        classes: Option<&[String]>,
    ) -> Result<(Vec<Label>, Vec<usize>)> {
        let texts = self.texts(&[name])?.remove(0);
        let (mut words, mut known) = (Vec::new(), FxHashMap::default());
        let code = |cell| {
            *known.entry(cell).or_insert_with(|| {
                words.push((!str::is_empty(cell)).then(|| tidy(cell)));
                words.len() - 1
            })
        };
        let codes = texts.iter().map(trimmed).map(code).collect();
        let (mut missing, sure): (BTreeSet<_>, BTreeSet<_>) =
            words.iter().flatten().partition(|word| is_missing(word));
        // A dash is a class beside words, such as a plus, or beside a single number.
        let (dashes, sure): (Vec<_>, Vec<_>) = sure.into_iter().partition(|word| is_dash(word));
        if classes.is_some() || (sure.len() > 1 && sure.iter().all(|word| is_number(word))) {
            missing.extend(dashes);
        }
        if let Some(classes) = classes {
            missing.retain(|word| !classes.contains(word));
        } else if !sure.iter().all(|word| is_number(word) || truth(word).is_some()) {
            for word in std::mem::take(&mut missing) {
                let word = quoted(word);
                self.notes
                    .push(format!("took {word} for a class; if it is none, empty those cells"));
            }
        }
        let words = words.iter().map(|word| word.as_ref().filter(|word| !missing.contains(word)));
        let wholes =
            words.clone().map(|word| word.map_or(Some(Label::Missing), |word| whole(word)));
        let labels = wholes.collect::<Option<_>>().unwrap_or_else(|| {
            words.map(|word| word.cloned().map_or(Label::Missing, Label::Text)).collect()
        });
        Ok((labels, codes))
    }
}

fn whole(word: &str) -> Option<Label> {
    let digits = word.split(['.', ',']).next().filter(|_| WHOLE.is_match(word))?;
    digits.parse().ok().map(Label::Whole)
}
