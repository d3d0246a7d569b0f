//! Named columns, laid out for the kernels.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::definition::Definitions;
use super::{Operand, Word};
use crate::error::{invalid, require};
use crate::tree::Quoted;
use crate::vector::{Aligned, Real, aligned};
use crate::{Kind, Name, Node, Result, Tree};

/// The words of a column that are computed at a time: few enough to stay in the L1 cache.
pub const fn block_len<W>() -> usize {
    2048 / size_of::<W>()
}

/// A function that the host supplies. It fills its last argument from the others, row by row.
pub type External<W> = Arc<dyn Fn(&[Operand<W>], &mut [W]) -> Result<()> + Send + Sync>;

/// The inputs of trees. A lagged variable is a view of its column, never a copy.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct Table<W> {
    cases: usize,
    /// The words before each column's first case, which lags read.
    lead: usize,
    names: Vec<Name>,
    starts: FxHashMap<Name, usize>,
    words: Aligned<W>,
    ones: Aligned<W>,
    #[serde(skip, default = "FxHashMap::default")]
    externals: FxHashMap<Name, External<W>>,
    /// Those of them that have slopes.
    #[serde(skip)]
    definitions: Definitions,
}

impl<W: Word> Table<W> {
    /// A table whose columns the caller then fills.
    fn blank(names: &[Name], cases: usize, max_lag: usize) -> Result<Self> {
        let width = cases.div_ceil(W::CASES).next_multiple_of(W::PADDING);
        let lead = max_lag.next_multiple_of(W::PADDING);
        let mut starts = FxHashMap::default();
        for (index, &name) in names.iter().enumerate() {
            let repeated = starts.insert(name, index * (lead + width) + lead).is_some();
            require!(!repeated, "two columns are named {}", Quoted(name.as_str()));
        }
        let words = aligned(W::from_number(f64::NAN), names.len() * (lead + width));
        let ones = aligned(W::from_number(1.0), block_len::<W>());
        Ok(Self {
            cases,
            lead,
            names: names.to_vec(),
            starts,
            words,
            ones,
            externals: FxHashMap::default(),
            definitions: Definitions::default(),
        })
    }

    pub fn with_externals(
        mut self,
        externals: impl IntoIterator<Item = (Name, External<W>)>,
    ) -> Self {
        self.externals.extend(externals);
        self
    }

    pub fn externals(&self) -> impl Iterator<Item = (Name, External<W>)> {
        self.externals.iter().map(|(&name, external)| (name, external.clone()))
    }

    pub fn cases(&self) -> usize {
        self.cases
    }

    /// The words that hold a column's cases.
    pub fn used_width(&self) -> usize {
        self.cases.div_ceil(W::CASES)
    }

    /// The words in a column, padding included.
    pub fn width(&self) -> usize {
        self.used_width().next_multiple_of(W::PADDING)
    }

    pub fn has_lags(&self) -> bool {
        self.lead > 0
    }

    pub fn names(&self) -> &[Name] {
        &self.names
    }

    pub fn column(&self, name: Name) -> &[W] {
        &self.words[self.starts[&name]..][..self.width()]
    }

    /// The column as it was `lag` cases earlier.
    pub fn lagged(&self, name: Name, lag: usize) -> &[W] {
        &self.words[self.starts[&name] - lag..][..self.width()]
    }

    fn column_mut(&mut self, name: Name) -> &mut [W] {
        let width = self.width();
        &mut self.words[self.starts[&name]..][..width]
    }

    /// Where a leaf's first case is, for [`read`](Self::read). A constant has no place.
    #[inline]
    pub(super) fn place(&self, leaf: Kind) -> Option<usize> {
        match leaf {
            Kind::Variable { name, lag } => Some(self.starts[&name] - usize::from(lag)),
            _ => None,
        }
    }

    /// At least a block of a leaf's words from `offset` on, before its number scales them.
    #[inline(always)]
    pub(super) fn read(&self, place: Option<usize>, offset: usize) -> &[W] {
        place.map_or(&self.ones, |place| &self.words[place + offset..])
    }

    /// Computes one function node.
    #[inline(always)]
    pub(super) fn apply(
        &self,
        function: Kind,
        operands: &[Operand<W>; 3],
        out: &mut [W],
    ) -> Result<()> {
        match function {
            Kind::Function(function) => W::apply(function, operands, out),
            Kind::Opaque { name, arity } => self.externals[&name](&operands[..arity.into()], out)?,
            Kind::Variable { .. } | Kind::Constant => unreachable!("a leaf is an operand"),
        }
        Ok(())
    }

    /// Computes one of the host's functions from whole copies of its arguments.
    pub(super) fn apply_to_all(
        &self,
        function: Kind,
        arguments: &[Vec<W>],
        out: &mut [W],
    ) -> Result<()> {
        let Kind::Opaque { name, .. } = function else { unreachable!("it is not built in") };
        let operand = |values| Operand { values, scale: W::from_number(1.0) };
        let operands: Vec<_> = arguments.iter().map(Vec::as_slice).map(operand).collect();
        self.externals[&name](&operands, out)
    }

    /// Fails unless `tree` can be evaluated here. Nothing else in this module checks.
    pub fn admit(&self, tree: &Tree) -> Result<()> {
        tree.nodes().iter().try_for_each(|&node| self.admit_node(node))
    }

    #[inline]
    pub fn admit_node(&self, node: Node) -> Result<()> {
        require!(W::supports(node), "{node} is arithmetic, which Boolean cases do not allow");
        match node.kind {
            Kind::Variable { name, .. } if !self.starts.contains_key(&name) => {
                Err(invalid!("there is no column {name:?}"))
            }
            Kind::Variable { lag, .. } if usize::from(lag) > self.lead => {
                Err(invalid!("the lag of {node} is too long"))
            }
            Kind::Opaque { name, .. } if !self.externals.contains_key(&name) => Err(invalid!(
                "the function {name:?} is opaque: it can be compared but not evaluated"
            )),
            _ => Ok(()),
        }
    }
}

impl<T: Real> Table<T> {
    /// Copies `cases` numbers from each column. Lags up to `max_lag` read NaN before the first.
    pub fn of_numbers(
        names: &[Name],
        columns: impl IntoIterator<Item = impl IntoIterator<Item = T>>,
        cases: usize,
        max_lag: usize,
    ) -> Result<Self> {
        let mut columns = columns.into_iter();
        Self::filled(names, cases, max_lag, |_, column| {
            if let Some(values) = columns.next() {
                column.iter_mut().zip(values).for_each(|(place, value)| *place = value);
            }
        })
    }

    /// `fill` gets each column's index and its `cases` numbers to write.
    pub fn filled(
        names: &[Name],
        cases: usize,
        max_lag: usize,
        mut fill: impl FnMut(usize, &mut [T]),
    ) -> Result<Self> {
        let mut table = Self::blank(names, cases, max_lag)?;
        for (index, &name) in names.iter().enumerate() {
            let (column, padding) = table.column_mut(name).split_at_mut(cases);
            fill(index, column);
            // Padding is then finite wherever the real rows are.
            column.last().into_iter().for_each(|&last| padding.fill(last));
        }
        Ok(table)
    }
}

impl Table<f64> {
    /// Lets it compute and differentiate these functions.
    pub fn with_definitions(self, definitions: &Definitions) -> Self {
        let externals = definitions.0.iter().cloned().map(|function| {
            let name = function.name;
            let external: External<f64> = Arc::new(move |operands, out| {
                function.apply(operands, out);
                Ok(())
            });
            (name, external)
        });
        Self { definitions: definitions.clone(), ..self.with_externals(externals) }
    }

    pub fn definitions(&self) -> &Definitions {
        &self.definitions
    }
}

impl Table<u64> {
    /// Every combination of the inputs, of which input i is bit i of the case's number.
    pub fn of_every_case(names: &[Name]) -> Result<Self> {
        let cases = 1 << names.len();
        let column = |input| (0..cases).map(move |case| case >> input & 1 == 1);
        Self::of_truths(names, (0..names.len()).map(column), cases)
    }

    /// Which bits of each word are cases.
    pub fn in_use(&self) -> Vec<u64> {
        let (mut words, spare) = (vec![u64::MAX; self.width()], self.width() * 64 - self.cases);
        words.last_mut().into_iter().for_each(|last| *last >>= spare);
        words
    }

    pub fn of_truths(
        names: &[Name],
        columns: impl IntoIterator<Item = impl IntoIterator<Item = bool>>,
        cases: usize,
    ) -> Result<Self> {
        let mut table = Self::blank(names, cases, 0)?;
        for (&name, values) in names.iter().zip(columns) {
            table.column_mut(name).copy_from_slice(&pack(values));
        }
        Ok(table)
    }
}

/// Truth values, 64 to a word from the lowest bit up.
pub fn pack(values: impl IntoIterator<Item = bool>) -> Vec<u64> {
    let mut values = values.into_iter().peekable();
    let word = || {
        values.peek()?;
        Some(
            (0..64)
                .zip(values.by_ref())
                .fold(0, |word, (bit, value)| word | u64::from(value) << bit),
        )
    };
    std::iter::from_fn(word).collect()
}

pub fn unpack(words: &[u64], cases: usize) -> impl Iterator<Item = bool> {
    (0..cases).map(|case| words[case / 64] >> (case % 64) & 1 == 1)
}
