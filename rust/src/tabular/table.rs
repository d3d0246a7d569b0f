//! A table whose columns become numbers or labels only when they are asked for.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use super::cells::{cleaned, first_characters, tidy};
use super::{Marks, Pattern, Texts, whole_match};
use crate::error::{invalid, quoted, require};
use crate::{Error, Result};

/// What pandas calls an index that had no name.
static NAMELESS: Pattern = whole_match!("|Unnamed: [0-9]+|__index_level_[0-9]+__");
const MOST_LISTED: usize = 30;

/// A column as its file stores it.
#[derive(Clone, Debug)]
pub enum Column {
    /// NaN where a value is missing.
    Numbers(Vec<f64>),
    Text(Texts),
    /// What it has instead, such as "dates".
    Other(String),
}

/// A file's columns, by place. Each has a cell for every row.
pub trait Source: Send + Sync {
    fn is_text(&self, place: usize) -> bool;
    fn column(&self, place: usize) -> Result<Cow<'_, Column>>;
    /// The columns as a CSV file would hold them.
    fn texts(&self, places: &[usize]) -> Result<Vec<Texts>>;
}

pub struct TableFile {
    pub header: Vec<String>,
    /// Of the columns that have one.
    pub names: Vec<String>,
    /// The others go by their place, as "column 1".
    pub nameless: Vec<String>,
    /// Columns' names, each with what the row below the header gives as its unit.
    pub units: Vec<(String, String)>,
    /// The rows' numbers in a spreadsheet.
    pub rows: Vec<usize>,
    /// What reading has passed over or guessed so far.
    pub notes: Vec<String>,
    /// What to try when a column is not found, such as another sheet.
    pub hint: String,
    pub(super) source: Box<dyn Source>,
    pub(super) marks: Marks,
    /// The decimal marks that the first rows, or the columns read so far, gave away.
    pub(super) shown: BTreeSet<char>,
    places: HashMap<String, Vec<usize>>,
}

impl TableFile {
    pub fn new(
        header: &[String],
        source: Box<dyn Source>,
        rows: Vec<usize>,
        marks: Marks,
    ) -> Result<Self> {
        require!(!rows.is_empty(), "the table has no rows below its header");
        let header: Vec<String> = header.iter().map(|name| tidy(name)).collect();
        let names: Vec<_> =
            header.iter().filter(|name| !NAMELESS.is_match(name)).cloned().collect();
        let (mut places, mut nameless) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (place, name) in header.iter().enumerate() {
            if !NAMELESS.is_match(name) {
                places.entry(name.clone()).or_default().push(place);
                continue;
            }
            let name = format!("column {}", place + 1);
            if source.column(place)?.has_values() && !names.contains(&name) {
                places.insert(name.clone(), vec![place]);
                nameless.push(name);
            }
        }
        let notes = nameless.iter().map(|name| format!("passed over {name}, which has no name"));
        let (notes, shown) = (notes.collect(), marks.evident.clone());
        let hint = if header.len() == 1 { "; if that is several, give --sep" } else { "" };
        Ok(Self {
            hint: hint.into(),
            header,
            names,
            nameless,
            units: Vec::new(),
            rows,
            notes,
            source,
            marks,
            shown,
            places,
        })
    }

    /// The decimal mark of the numbers read so far, if the file or the user said, and the
    /// separator.
    pub fn notation(&self) -> Option<(char, Option<char>)> {
        let marks = Marks { evident: self.shown.clone(), ..self.marks };
        Some((marks.settled()?, marks.separator))
    }

    /// The columns with this name, or failing that with it in another letter case or without the `#`
    /// that starts a header.
    pub fn matches(&self, name: &str) -> Vec<String> {
        let name = tidy(name);
        if let Some(places) = self.places.get(&name) {
            return vec![name; places.len()];
        }
        let folded = |name: &str| {
            let bare = name.strip_prefix('#').map_or(name, str::trim_start);
            bare.to_lowercase().to_uppercase()
        };
        self.names.iter().filter(|known| folded(known) == folded(&name)).cloned().collect()
    }

    /// The table's own spelling of a column's name.
    pub fn find(&self, name: &str) -> Result<String> {
        let mut found = self.matches(name);
        require!(found.len() <= 1, "two columns are named {}", quoted(name));
        found.pop().ok_or_else(|| {
            let mut listed: Vec<_> =
                self.names.iter().take(MOST_LISTED).map(|n| quoted(n)).collect();
            listed.extend((self.names.len() > MOST_LISTED).then(|| "...".to_string()));
            let hint = &self.hint;
            let (name, listed) = (quoted(name), listed.join(", "));
            let listed = first_characters(&listed, 600);
            invalid!("there is no column {name}; the columns are {listed}{hint}")
        })
    }

    pub fn place(&self, name: &str) -> Result<usize> {
        Ok(self.places[&self.find(name)?][0])
    }

    /// The columns as they stand in the file.
    pub fn texts(&self, names: &[impl AsRef<str>]) -> Result<Vec<Texts>> {
        let places = names.iter().map(|name| self.place(name.as_ref()));
        self.source.texts(&places.collect::<Result<Vec<_>>>()?)
    }

    /// An error that shows one cell and says where it is.
    pub(super) fn bad_cell(&self, name: &str, index: usize, why: &str) -> Error {
        let describe = |texts: Vec<Texts>| {
            let shown = quoted(first_characters(texts[0].get(index), 40));
            invalid!("column {}, row {}: {shown} {why}", quoted(name), self.rows[index])
        };
        self.texts(&[name]).map_or_else(|error| error, describe)
    }
}

impl Column {
    fn has_values(&self) -> bool {
        match self {
            Self::Numbers(numbers) => numbers.iter().any(|number| !number.is_nan()),
            Self::Text(texts) => texts.iter().any(|cell| cleaned(cell).is_some()),
            Self::Other(_) => true,
        }
    }
}
