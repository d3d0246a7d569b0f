//! The names that configs may use, read from the core's enums so that each list stands once.

use serde::de::value::StrDeserializer;
use serde::{Deserialize, Serialize};

/// An error that keeps the names which serde expected.
#[derive(Debug, thiserror::Error)]
#[error("expected one of {0:?}")]
struct Expected(&'static [&'static str]);

impl serde::de::Error for Expected {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self(&[])
    }

    fn unknown_variant(_: &str, names: &'static [&'static str]) -> Self {
        Self(names)
    }
}

/// The names of an enum's variants, but for `hook`, which a config gives as a function.
pub fn names<'a, T: Deserialize<'a>>() -> Vec<&'static str> {
    let names = T::deserialize(StrDeserializer::new("")).map_or_else(|Expected(all)| all, |_| &[]);
    names.iter().copied().filter(|&name| name != "hook").collect()
}

pub fn name_of(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}
