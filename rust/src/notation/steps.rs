//! Names for intermediate values, in a language that has statements.

use super::is_word;
use super::table::Template;
use super::writer::Piece;

/// Longer arguments get a statement of their own, so that no depth of tree troubles a compiler.
const MAX_INLINE: usize = 60;

/// Names `t0`, `t1`, … with their expressions, in the order in which they must be computed.
#[derive(Default)]
pub struct Steps(pub Vec<(String, String)>);

impl Steps {
    /// Gives a name to each argument that is long, or that the template would compute twice.
    pub fn shorten(&mut self, Template(_, template): Template, arguments: &mut [Piece]) {
        for (argument, place) in arguments.iter_mut().zip(["$a", "$b", "$c"]) {
            let is_repeated = template.matches(place).count() > 1;
            if (is_repeated || argument.text.len() > MAX_INLINE) && !is_word(&argument.text, "") {
                let name = format!("t{}", self.0.len());
                let expression = std::mem::replace(argument, Piece::atom(name.clone()));
                self.0.push((name, expression.text));
            }
        }
    }
}
