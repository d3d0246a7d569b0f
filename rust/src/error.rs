//! The one error type of the crate, and how its messages write texts and counts.

/// Why a call did not finish.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The input cannot be used. The message names the cause.
    #[error("{0}")]
    Invalid(String),
    /// The work would not fit in memory. The message says how much it needs.
    #[error("{0}")]
    Memory(String),
    /// The deadline passed.
    #[error("out of time")]
    Deadline,
    /// The embedding program's code failed, or asked to stop.
    #[error(transparent)]
    Host(Box<dyn std::error::Error + Send + Sync>),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Ends the work under [`abandonable`] from code that cannot return an error, such as a loss.
///
/// It unwinds without a message, so work that calls the host's code must stay on one thread.
pub fn abandon(error: Error) -> ! {
    std::panic::resume_unwind(Box::new(error))
}

/// The result of `work`, or the error that [abandoned](abandon) it.
pub fn abandonable<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        Err(*payload.downcast().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// A Python string literal, in which what cannot be seen shows as an escape.
pub fn quoted(text: &str) -> String {
    // Rust also escapes a combining mark, but only at the start of a text.
    let is_visible = |letter| format!("a{letter}").escape_debug().count() == 2;
    let quote = if text.contains('\'') && !text.contains('"') { '"' } else { '\'' };
    let escaped = text.chars().map(|letter| match u32::from(letter) {
        _ if letter == quote => format!("\\{quote}"),
        _ if "\\\t\r\n".contains(letter) => letter.escape_default().to_string(),
        _ if letter.is_ascii_graphic() || is_visible(letter) => letter.to_string(),
        code @ ..=0xff => format!("\\x{code:02x}"),
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    });
    format!("{quote}{}{quote}", escaped.collect::<String>())
}

/// A count as messages write it, such as 12,345.
pub fn with_commas(count: usize) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", with_commas(count / 1000), count % 1000),
    }
}

/// An [`Error::Invalid`] with a formatted message.
macro_rules! invalid {
    ($($message:tt)*) => { $crate::Error::Invalid(format!($($message)*)) };
}

/// Returns an [`Error::Invalid`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        match $condition {
            true => {}
            false => return Err($crate::error::invalid!($($message)*)),
        }
    };
}

pub(crate) use {invalid, require};
