//! A gap is NaN or a null pointer, and a time is in seconds.

use super::{elapsed, float, listed};
use crate::notation::c::literal;
use crate::notation::encoding::Rule;

/// The source of the function that [`variable`] calls for text, with `name` in its own.
pub fn level_function(name: &str) -> String {
    format!(
        "/* The place of a cell among the levels, or their count. Spaces around it are ignored. */
static int {name}_level(const char *cell, int count, const char *const levels[])
{{
    const char *start = cell ? cell + strspn(cell, \" \") : \"\";
    size_t length = strlen(start);
    while (length > 0 && start[length - 1] == ' ') length--;
    for (int i = 0; i < count; i++)
        if (strncmp(start, levels[i], length) == 0 && levels[i][length] == 0) return i;
    return count;
}}

"
    )
}

pub fn variable(cell: &str, rule: &Rule, name: &str) -> String {
    let array = |values: &[f64]| {
        format!("(const double[]){{\n        {}}}", listed(values.iter().copied().map(float), 8))
    };
    match rule {
        Rule::Plain => cell.into(),
        Rule::Filled(column) => {
            format!("isnan({cell}) ? {} : {}", float(column.fill()), elapsed(cell, column))
        }
        Rule::IsMissing => format!("isnan({cell}) ? 1.0 : 0.0"),
        Rule::ByText(levels, pooled) => {
            let values: Vec<_> = levels.iter().map(|level| level.1).chain([*pooled]).collect();
            let texts = listed(levels.iter().map(|level| literal(level.0)), 8);
            format!(
                "{}\n        [{name}_level({cell}, {}, (const char *const[]){{\n        {texts}}})]",
                array(&values),
                levels.len()
            )
        }
        Rule::ByCode { levels, missing, pooled } => {
            let codes =
                levels.iter().map(|&(code, value)| (format!("{cell} == {}", float(code)), value));
            let tests = codes.chain(missing.map(|value| (format!("isnan({cell})"), value)));
            let cases = tests.map(|(test, value)| format!("{test} ? {} :\n        ", float(value)));
            cases.collect::<String>() + &float(*pooled)
        }
        Rule::Nearest { first, values, .. } => format!(
            "{}\n        [(int)fmin(fmax(floor({cell} + 0.5) - {}, 0), {})]",
            array(values),
            float(*first),
            values.len().saturating_sub(1)
        ),
    }
}
