//! Users' tables, as people really save them: with titles, decimal commas, gaps and totals.
//!
//! ```
//! use gpmark::tabular::{Marks, TableFile};
//!
//! let text = "Tests of May\n\nspeed;distance\n10;7,5\n20;28,25\n";
//! let open = Box::new(move || Ok(Box::new([Ok(text.to_string())].into_iter()) as _));
//! let mut table = TableFile::from_text(open, None, Marks::default())?;
//! assert_eq!(table.numbers("distance")?, Ok(vec![7.5, 28.25]));
//! # Ok::<(), gpmark::Error>(())
//! ```

mod cells;
mod clock;
mod header;
mod inputs;
mod labels;
mod layout;
mod lines;
mod numbers;
mod records;
mod summaries;
mod table;
mod text;
mod units;
mod values;

pub use cells::Texts;
pub use clock::{Clock, Readings, uneven_steps};
pub use labels::Label;
pub use numbers::{Marks, NotNumbers};
pub use records::{Blocks, Open};
pub use table::{Column, Source, TableFile};
pub use values::{Levels, Values};

/// A regular expression that must match the whole of a text, compiled on first use.
macro_rules! whole_match {
    ($($pattern:tt)*) => {
        std::sync::LazyLock::new(|| {
            let pattern = format!("^(?:{})$", format_args!($($pattern)*));
            regex::Regex::new(&pattern).expect("the pattern is valid")
        })
    };
}
use whole_match;

type Pattern = std::sync::LazyLock<regex::Regex>;
