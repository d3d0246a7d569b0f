//! Writes a model as a function in C99.

use super::cells;
use super::encoding::{Encoding, Holds, Rule};
use super::is_word;
use super::model::{Label, Model};
use super::rates::Rates;
use super::steps::{Steps, Stepwise};
use super::table::{Template, c_template};
use super::writer::{Notation, Piece, operand};
use crate::error::{invalid, quoted, require};
use crate::{Function, Name, Result};

/// The keywords, and the names from the headers that the source uses.
const RESERVED: &str = "auto break case char const continue default do double else enum extern \
    float for goto if inline int long register restrict return short signed sizeof static struct \
    switch typedef union unsigned void volatile while main cos exp fabs fmax fmin isnan log pow \
    sin sqrt tan tanh NAN NULL floor size_t strlen strncmp strspn asin acos atan erf";

/// The source of `double name(const double x[])`, where `x` is one row of `columns`. With labels
/// that are not numbers, it returns `const char *`. If any column holds text, a second argument
/// has that, at the same places.
pub fn c(model: Model, columns: &[String], name: &str) -> Result<String> {
    require_name(name)?;
    model.refuse_lags::<C>()?;
    model.refuse_nulls::<C>([].into_iter())?;
    let (labels, is_text) = labels(model);
    let (kind, missing) = if is_text { ("const char *", "NULL") } else { ("double ", "NAN") };
    let mut c =
        C { name, encoding: model.encoding, inputs: model.columns(), steps: Steps::default() };
    let pieces = model.pieces(&mut c)?;
    let values: Vec<_> = pieces.iter().map(|piece| operand(&c, piece, "")).collect();

    let (mut body, mut tests) = (Vec::new(), Vec::new());
    let is_text = |&input: &Name| model.encoding.holds(input) == Some(Holds::Text);
    for (index, input) in c.inputs.iter().enumerate() {
        let (shown, holds) = (input.as_str(), model.encoding.holds(*input));
        let place = columns.iter().position(|column| column == shown);
        let place = place.ok_or_else(|| invalid!("there is no column {}", quoted(shown)))?;
        let (kind, row) = if is_text(input) { ("char *", "text") } else { ("double ", "x") };
        let unit = match holds {
            Some(Holds::Date) => ", in seconds since 1970",
            Some(Holds::Time | Holds::Duration) => ", in seconds",
            _ => "",
        };
        body.push(format!("const {kind}v{index} = {row}[{place}]; /* {}{unit} */", literal(shown)));
        tests.extend(holds.is_none().then(|| format!("isnan(v{index})")));
    }
    // fmin and fmax would take a limit for a missing value.
    if !tests.is_empty() {
        body.push(format!("if ({}) return {missing};", tests.join(" || ")));
    }
    let (has_text, reads_text) = (model.encoding.has_text(), c.inputs.iter().any(is_text));
    body.extend(c.inputs.iter().all(is_text).then(|| "(void)x;".into()));
    body.extend((has_text && !reads_text).then(|| "(void)text;".into()));
    body.extend(c.steps.list.iter().map(|(step, value)| format!("const double {step} = {value};")));
    match &labels[..] {
        [] => body.push(format!("return {};", values[0])),
        [first, second] => body.push(format!("return {} > 0 ? {second} : {first};", values[0])),
        _ => body.extend([
            format!("const double scores[] = {{\n        {}\n    }};", values.join(",\n        ")),
            format!("{kind}const labels[] = {{{}}};", labels.join(", ")),
            "int best = 0;".into(),
            format!("for (int i = 1; i < {}; i++)", labels.len()),
            "    if (scores[i] > scores[best]) best = i;".into(),
            "return labels[best];".into(),
        ]),
    }
    let helper = match reads_text {
        true => format!("#include <string.h>\n\n{}", cells::c::level_function(name)),
        false => "\n".into(),
    };
    let (text, about_text) = match has_text {
        true => (
            ", const char *const text[]",
            "\n   A column of text is at its place in text instead, as UTF-8 or NULL.",
        ),
        false => ("", ""),
    };
    Ok(format!(
        "#include <math.h>\n#include <stddef.h>\n{helper}\
         /* x is one row, with the {} column(s) of the fit in their order.{about_text} */\n\
         {kind}{name}(const double x[]{text})\n{{\n    {}\n}}\n",
        columns.len(),
        body.join("\n    ")
    ))
}

impl Rates<'_> {
    /// The source of `void name(const double y[], const double u[], double rates[])`.
    pub fn c(self, name: &str) -> Result<String> {
        require_name(name)?;
        let inputs = self.variables.to_vec();
        let mut c = C { name, encoding: Encoding::NONE, inputs, steps: Steps::default() };
        let rates = self.derivatives(&mut c)?;
        let read = |(index, variable): (usize, &Name)| {
            let (row, at) = index.checked_sub(rates.len()).map_or(("y", index), |at| ("u", at));
            let shown = literal(variable.as_str());
            format!("const double v{index} = {row}[{at}]; (void)v{index}; /* {shown} */")
        };
        let mut body: Vec<_> = self.variables.iter().enumerate().map(read).collect();
        body.extend((self.variables.len() == rates.len()).then(|| "(void)u;".into()));
        body.extend(
            c.steps.list.iter().map(|(step, value)| format!("const double {step} = {value};")),
        );
        body.extend(
            rates
                .iter()
                .enumerate()
                .map(|(at, rate)| format!("rates[{at}] = {};", operand(&c, rate, ""))),
        );
        Ok(format!(
            "#include <math.h>\n\n/* Writes the derivatives of the states y, given the inputs u. */\n\
             void {name}(const double y[], const double u[], double rates[])\n{{\n    {}\n}}\n",
            body.join("\n    ")
        ))
    }
}

fn require_name(name: &str) -> Result<()> {
    let is_free = !name.starts_with('_') && !RESERVED.split(' ').any(|word| word == name);
    require!(
        name.is_ascii() && is_word(name, "") && is_free,
        "name must be a C identifier that the source does not use, not {}",
        quoted(name)
    );
    Ok(())
}

/// The labels' literals, and whether they are text, as all are unless a double holds each.
fn labels(model: Model) -> (Vec<String>, bool) {
    let is_text = model.labels.iter().any(|label| match label {
        Label::Whole(number) => number.unsigned_abs() > 1 << f64::MANTISSA_DIGITS,
        label => matches!(label, Label::Text(_)),
    });
    let as_text = |one: String| if is_text && !one.starts_with('"') { literal(&one) } else { one };
    (model.literals(literal, ["0", "1"]).into_iter().map(as_text).collect(), is_text)
}

/// A UTF-8 string literal that can also stand in a comment, and holds no trigraph.
pub(super) fn literal(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?*".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

struct C<'a> {
    name: &'a str,
    encoding: &'a Encoding,
    inputs: Vec<Name>,
    steps: Steps,
}

impl Stepwise for C<'_> {
    fn steps(&mut self) -> &mut Steps {
        &mut self.steps
    }

    fn cell(&mut self, column: Name, _: u16) -> Result<String> {
        Ok(format!("v{}", self.inputs.iter().take_while(|&&input| input != column).count()))
    }

    fn by_rule(&mut self, cell: &str, rule: &Rule) -> Result<String> {
        Ok(self.named(Piece::atom(cells::c::variable(cell, rule, self.name))).text)
    }
}

impl Notation for C<'_> {
    const NAME: &'static str = "c";
    const INDICATOR: [&'static str; 2] = ["(", " ? 1.0 : 0.0)"];
    /// `pow` rounds differently.
    const JOINS_SQUARES: bool = false;

    fn template(function: Function) -> Template {
        c_template(function)
    }

    fn variable(&mut self, name: Name, lag: u16) -> Result<String> {
        self.encoded(self.encoding, name, lag)
    }

    fn number(value: f64) -> Piece {
        Piece::float(value)
    }

    fn call(&mut self, function: Function, arguments: Vec<Piece>) -> Piece {
        self.call_in_steps(function, arguments)
    }
}
