//! Files with a tree on each line.

use std::collections::HashMap;

use super::Library;
use crate::error::{invalid, require};
use crate::tree::Unknown;
use crate::{Function, Result, Tree};

/// How the trees of a file are written.
pub enum Syntax {
    /// As a [`Tree`] displays itself.
    Prefix(Unknown),
    Infix,
    /// With the built-in function that each of some names stands for.
    Foreign(Library, HashMap<String, Option<Function>>),
}

impl Syntax {
    pub const NAMES: [&str; 4] = ["gpmark", "infix", "deap", "gplearn"];

    fn name(&self) -> &'static str {
        match self {
            Self::Prefix(_) => "gpmark",
            Self::Infix => "infix",
            Self::Foreign(Library::Deap, _) => "deap",
            Self::Foreign(Library::Gplearn, _) => "gplearn",
        }
    }

    /// The trees of UTF-8 text, without blank lines and # comments. An error names its line.
    pub fn read_lines(&self, content: &[u8]) -> Result<Vec<Tree>> {
        let text = str::from_utf8(content).map_err(|error| {
            let number = lines(&String::from_utf8_lossy(&content[..=error.valid_up_to()])).count();
            invalid!("line {number}: this is not UTF-8 text; save the file as UTF-8")
        })?;
        let mut trees = Vec::new();
        for (line, number) in lines(text.trim_start_matches('\u{feff}')).map(str::trim).zip(1..) {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            match self.read(line) {
                Ok(tree) => trees.push(tree),
                Err(error) if trees.is_empty() => {
                    let name = self.name();
                    let others: Vec<_> = Self::NAMES.into_iter().filter(|&n| n != name).collect();
                    let hint = format!(
                        "read in the notation {name}; the others are {}",
                        others.join(", ")
                    );
                    return Err(invalid!("line {number}: {error} ({hint})"));
                }
                Err(error) => return Err(invalid!("line {number}: {error}")),
            }
        }
        Ok(trees)
    }

    fn read(&self, text: &str) -> Result<Tree> {
        let tree = match self {
            Self::Prefix(unknown) => Tree::parse(text, *unknown),
            Self::Infix => Tree::from_infix(text),
            Self::Foreign(library, mapped) => library.translate(&library.parse(text)?, mapped),
        }?;
        require!(!is_quoted(&tree), "the whole tree is in quotes; remove them");
        Ok(tree)
    }
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().flat_map(|line| line.split('\r'))
}

/// A spreadsheet may put a whole line in quotes, which would make it one variable's name.
fn is_quoted(tree: &Tree) -> bool {
    tree.size() == 1
        && tree.variables().any(|(name, _)| {
            let name = name.as_str().trim_matches(['"', '\'']);
            name.ends_with(')') && !name.split('(').next().unwrap_or_default().ends_with(' ')
        })
}
