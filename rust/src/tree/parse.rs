//! Reads the tree notation.

use super::print::is_plain;
use super::{Kind, MAX_NODES, Name, Node, Tree};
use crate::error::invalid;
use crate::{Error, Function, Result};

/// What to do with a function that is not built in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unknown {
    Refuse,
    /// Keep it as [`Kind::Opaque`].
    Keep,
}

impl Tree {
    pub fn parse(text: &str, unknown: Unknown) -> Result<Self> {
        let mut reader = Reader { text, rest: text.trim_start() };
        let mut nodes: Vec<Node> = Vec::new();
        // For each open bracket: its function's place in `nodes`, and the arguments so far.
        let mut open: Vec<(usize, usize)> = Vec::new();
        while nodes.is_empty() || !open.is_empty() {
            if nodes.len() > MAX_NODES {
                return Err(reader.error(&format!("a tree may have at most {MAX_NODES} nodes")));
            }
            if reader.rest.starts_with(')') {
                let (place, arguments) = open.pop().ok_or_else(|| reader.error("unmatched ')'"))?;
                reader.close(&mut nodes[place].kind, arguments, unknown)?;
            } else if reader.rest.is_empty() {
                return Err(reader.error(if open.is_empty() {
                    "expected a tree"
                } else {
                    "missing ')'"
                }));
            } else {
                if let Some((_, arguments)) = open.last_mut() {
                    *arguments += 1;
                }
                if reader.take("(") {
                    open.push((nodes.len(), 0));
                    nodes.push(reader.function(unknown)?.into());
                } else {
                    nodes.push(reader.leaf()?);
                }
                if reader.rest.starts_with(|next| !ends_node(next)) {
                    return Err(reader.error("expected a space or a bracket"));
                }
            }
            reader.rest = reader.rest.trim_start();
        }
        if !reader.rest.is_empty() {
            return Err(reader.error("unexpected text after the tree"));
        }
        Self::new(nodes)
    }
}

impl std::str::FromStr for Tree {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, Unknown::Refuse)
    }
}

fn ends_node(letter: char) -> bool {
    letter.is_whitespace() || letter == '(' || letter == ')'
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn error(&self, problem: &str) -> Error {
        let position = self.text[..self.text.len() - self.rest.len()].chars().count() + 1;
        match self.rest.chars().take(20).collect::<String>().as_str() {
            "" => invalid!("at the end of the tree text: {problem}"),
            near => invalid!("at character {position} ({near:?}): {problem}"),
        }
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Reads up to the end of the node, or to one of `stops`.
    fn word(&mut self, stops: &[char]) -> &'a str {
        let end = self.rest.find(|next| ends_node(next) || stops.contains(&next));
        let word;
        (word, self.rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        word
    }

    fn name(&mut self) -> Result<Name> {
        let start = *self;
        if !self.take("\"") {
            let word = self.word(&['[', '*']);
            let problem = "expected a number or a name (put an unusual name in double quotes)";
            return if is_plain(word) { Ok(word.into()) } else { Err(start.error(problem)) };
        }
        let (mut name, mut letters) = (String::new(), self.rest.chars());
        loop {
            name.push(
                match letters.next().ok_or_else(|| start.error("missing closing quote"))? {
                    '"' => break,
                    '\\' => match letters.next() {
                        Some('n') => '\n',
                        Some('r') => '\r',
                        Some(letter @ ('"' | '\\')) => letter,
                        _ => {
                            return Err(
                                start.error(r#"a backslash must be followed by \, ", n or r"#)
                            );
                        }
                    },
                    letter => letter,
                },
            );
        }
        self.rest = letters.as_str();
        Ok(name.into())
    }

    fn function(&mut self, unknown: Unknown) -> Result<Kind> {
        self.rest = self.rest.trim_start();
        let start = *self;
        let word = self.word(&[]);
        if word.is_empty() {
            return Err(start.error("expected a function after '('"));
        }
        let is_ours =
            Function::reserves(word) || Function::ALL.iter().any(|ours| ours.name() == word);
        let has_role = || Kind::Opaque { name: word.into(), arity: 1 }.role().is_some();
        if !is_ours && (unknown == Unknown::Keep || Function::named(word).is_none() && has_role()) {
            *self = start;
            return Ok(Kind::Opaque { name: self.name()?, arity: 0 });
        }
        word.parse().map(Kind::Function).map_err(|error| start.error(&error.to_string()))
    }

    fn close(&mut self, function: &mut Kind, arguments: usize, unknown: Unknown) -> Result<()> {
        if let Kind::Function(ours) = *function
            && unknown == Unknown::Keep
            && ours.arity() != arguments
            && !Function::reserves(ours.name())
        {
            *function = Kind::Opaque { name: ours.name().into(), arity: 0 };
        }
        if let Kind::Opaque { arity, .. } = function {
            *arity = u16::try_from(arguments).ok().filter(|&count| count > 0).ok_or_else(|| {
                self.error(&format!("a function takes 1 to {} arguments", u16::MAX))
            })?;
        }
        if function.arity() != arguments {
            return Err(self.error(&format!(
                "{function} takes {} argument(s), not {arguments}",
                function.arity()
            )));
        }
        self.take(")");
        Ok(())
    }

    fn leaf(&mut self) -> Result<Node> {
        let start = *self;
        let number = match self.word(&['*']).parse::<f64>() {
            Ok(number) if !number.is_finite() => return Err(start.error("numbers must be finite")),
            Ok(number) if !self.take("*") => return Ok(Node::constant(number)),
            Ok(coefficient) => coefficient,
            Err(_) => {
                *self = start;
                1.0
            }
        };
        Ok(Node { kind: Kind::Variable { name: self.name()?, lag: self.lag()? }, number })
    }

    fn lag(&mut self) -> Result<u16> {
        let start = *self;
        if !self.take("[") {
            return Ok(0);
        }
        let lag = self
            .word(&[']'])
            .parse::<i32>()
            .ok()
            .and_then(|offset| u16::try_from(-i64::from(offset)).ok());
        lag.filter(|_| self.take("]"))
            .ok_or_else(|| start.error("a lag is written [-k], with k from 0 to 65535"))
    }
}
