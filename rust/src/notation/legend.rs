//! The lines below a formula that say what its variables are.

use super::encoding::{Column, Encoding, Rule};
use super::infix::infix;
use super::latex::latex;
use super::latex_text::latex_text;
use super::model::Model;
use super::writer::Piece;
use crate::error::{quoted, with_commas};
use crate::{Kind, Name, Node, Result, Tree};

/// How the lines are written.
#[derive(Clone, Copy)]
pub struct Legend {
    pub is_latex: bool,
    /// Rounds the numbers.
    pub digits: Option<usize>,
    /// A longer table shows only its first levels.
    pub most_levels: Option<usize>,
}

impl Legend {
    /// A line for each table of levels, each time, and each column that had gaps.
    pub fn lines(self, trees: &[Tree], encoding: &Encoding) -> Result<Vec<String>> {
        let names = Model { trees, labels: &[], encoding }.names();
        let mut lines = Vec::new();
        for &name in &names {
            lines.extend(self.table(name, encoding.source(name).1)?);
        }
        let mut explained = Vec::new();
        for name in names {
            let name = match encoding.source(name).1 {
                Rule::Nearest { variable, .. } => variable,
                _ => name,
            };
            if let (_, Rule::Filled(column)) = encoding.source(name)
                && !explained.contains(&name)
            {
                explained.push(name);
                lines.extend(self.column(name, column)?);
            }
        }
        Ok(lines.into_iter().map(|line| self.words("where ") + &line).collect())
    }

    fn column(self, name: Name, column: &Column) -> Result<Option<String>> {
        let fill = self.leaf(Node::constant(column.fill()))? + &self.words(" if missing");
        let meaning = match (&column.meaning, column.has_gaps) {
            (None, false) => return Ok(None),
            (None, true) => fill,
            (Some(meaning), false) => self.words(meaning),
            (Some(meaning), true) => self.words(&format!("{meaning}, or ")) + &fill,
        };
        Ok(Some(format!("{} = {meaning}", self.variable(name)?)))
    }

    fn table(self, name: Name, rule: Rule) -> Result<Option<String>> {
        let code = |code| Piece::number(code).text;
        let text = |text: &str| match text {
            "" => "missing".into(),
            _ if self.is_latex => format!("“{text}”"),
            _ => quoted(text),
        };
        let (mut levels, pooled): (Vec<(String, f64)>, _) = match rule {
            Rule::Plain | Rule::Filled(_) | Rule::IsMissing => return Ok(None),
            Rule::ByText(levels, pooled) => {
                (levels.iter().map(|&(level, value)| (text(level), value)).collect(), Some(pooled))
            }
            Rule::ByCode { levels, missing, pooled } => {
                let levels = levels.iter().map(|&(level, value)| (code(level), value));
                (levels.chain(missing.map(|value| (text(""), value))).collect(), Some(pooled))
            }
            Rule::Nearest { first, values, .. } => {
                let levels = (0..).map(|place| code(first + f64::from(place)));
                (levels.zip(values.iter().copied()).collect(), None)
            }
        };
        let hidden = levels.split_off(levels.len().min(self.most_levels.unwrap_or(usize::MAX)));
        let entry = |(level, value): &(String, f64)| {
            let (level, value) = (self.words(level), self.leaf(Node::constant(*value))?);
            Ok(if self.is_latex {
                format!("{value} & {level}")
            } else {
                format!("{level}: {value}")
            })
        };
        let mut entries = levels.iter().map(entry).collect::<Result<Vec<_>>>()?;
        if !hidden.is_empty() {
            entries.push(self.words(&format!("… {} more", with_commas(hidden.len()))));
        }
        entries.extend(pooled.map(|pooled| entry(&("other".into(), pooled))).transpose()?);
        let table = match self.is_latex {
            true => format!(r"\begin{{cases}} {} \end{{cases}}", entries.join(r" \\ ")),
            false => format!("{{{}}}", entries.join(", ")),
        };
        let end = if pooled.is_none() { self.words(" at the nearest level") } else { "".into() };
        Ok(Some(format!("{} = {table}{end}", self.variable(name)?)))
    }

    fn words(self, text: &str) -> String {
        if self.is_latex { format!(r"\text{{{}}}", latex_text(text)) } else { text.into() }
    }

    fn variable(self, name: Name) -> Result<String> {
        self.leaf(Kind::Variable { name, lag: 0 }.into())
    }

    fn leaf(self, node: Node) -> Result<String> {
        let tree = Tree::new(vec![node])?;
        if self.is_latex { latex(&tree, self.digits, false) } else { infix(&tree, self.digits) }
    }
}
