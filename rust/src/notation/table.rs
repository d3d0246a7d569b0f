//! How each function is written in each language. A new function is one row, and one line each
//! for C and SQL.
//!
//! In a template, `$a`, `$b` and `$c` are the arguments. A role may follow:
//!
//! | Role | Writes |
//! |---|---|
//! | `$a:product`, `$a:power`, `$a:atom` | The argument, in brackets unless it binds that tightly |
//! | `$a:truth` | The condition that the argument is true |
//! | `$a:number` | The argument, made a number if it is a cell that could hold TRUE or FALSE |

use std::f64::consts::{FRAC_2_PI, FRAC_2_SQRT_PI};
use std::sync::LazyLock;

use super::writer::Binding::{self, Condition, Power, Product, Sum};
use crate::Function;

#[derive(Clone, Copy)]
pub struct Template(pub Binding, pub &'static str);

/// A template without a binding is an atom, such as a call.
impl From<&'static str> for Template {
    fn from(text: &'static str) -> Self {
        Self(Binding::Atom, text)
    }
}

pub struct Row {
    /// This is also SymPy's syntax.
    pub infix: Template,
    pub python: Template,
    pub excel: Template,
    pub latex: Template,
}

macro_rules! row {
    ($all:expr) => {
        row!($all, $all, $all, $all)
    };
    ($infix:expr, $python:expr, $excel:expr, $latex:expr $(,)?) => {
        Row {
            infix: $infix.into(),
            python: $python.into(),
            excel: $excel.into(),
            latex: $latex.into(),
        }
    };
}

pub fn row(function: Function) -> Row {
    use Function::*;
    match function {
        Add => row!(Template(Sum, "$a + $b:product")),
        Sub => row!(Template(Sum, "$a - $b:product")),
        Neg => row!(Template(Product, "-$a:product")),
        Mul => Row {
            latex: Template(Product, r"$a:product \cdot $b:power"),
            ..row!(Template(Product, "$a:product*$b:power"))
        },
        Div => Row {
            latex: Template(Power, r"\frac{$a}{$b}"),
            ..row!(Template(Product, "$a:product/$b:power"))
        },
        ProtectedDiv => row!(
            "Piecewise((1, Eq($b, 0)), ($a:product/$b:power, True))",
            "np.where($b == 0, 1.0, np.divide($a, $b))",
            "IF($b:number = 0, 1, $a:product/$b:power)",
            r"\operatorname{pdiv}\left($a, $b\right)",
        ),
        Aq => row!(
            Template(Product, "$a:product/sqrt(1 + $b:atom**2)"),
            Template(Product, "$a:product/np.sqrt(1 + np.square($b))"),
            Template(Product, "$a:product/SQRT(1 + $b:atom^2)"),
            Template(Power, r"\frac{$a}{\sqrt{1 + {$b:atom}^{2}}}"),
        ),
        // A spreadsheet reads -a^2 as (-a)^2, so its powers are calls.
        Square => row!(
            Template(Power, "$a:atom**2"),
            "np.square($a)",
            "POWER($a, 2)",
            Template(Power, "{$a:atom}^{2}"),
        ),
        Cube => row!(
            Template(Power, "$a:atom**3"),
            Template(Product, "$a:power*$a:power*$a:power"),
            "POWER($a, 3)",
            Template(Power, "{$a:atom}^{3}"),
        ),
        Pow => row!(
            Template(Power, "$a:atom**$b:atom"),
            "np.power($a, $b)",
            // POWER alone refuses 0^0, and takes odd roots of negative numbers.
            "IF($b:number = 0, 1, IF(AND($a:number < 0, MOD($b, 1) > 0), NA(), POWER($a, $b)))",
            Template(Power, "{$a:atom}^{$b}"),
        ),
        Abs => row!("abs($a)", "np.abs($a)", "ABS($a)", r"\left|$a\right|"),
        Sqrt => row!("sqrt($a)", "np.sqrt($a)", "SQRT($a)", r"\sqrt{$a}"),
        Exp => row!("exp($a)", "np.exp($a)", "EXP($a)", r"\exp\left($a\right)"),
        Log => row!("log($a)", "np.log($a)", "LN($a)", r"\ln\left($a\right)"),
        ProtectedLog => row!(
            "Piecewise((0, Eq($a, 0)), (log(abs($a)), True))",
            "np.where($a == 0, 0.0, np.log(np.abs($a)))",
            "IF($a:number = 0, 0, LN(ABS($a)))",
            r"\operatorname{rlog}\left($a\right)",
        ),
        Sin => row!("sin($a)", "np.sin($a)", "SIN($a)", r"\sin\left($a\right)"),
        Cos => row!("cos($a)", "np.cos($a)", "COS($a)", r"\cos\left($a\right)"),
        Tan => row!("tan($a)", "np.tan($a)", "TAN($a)", r"\tan\left($a\right)"),
        Tanh => row!("tanh($a)", "np.tanh($a)", "TANH($a)", r"\tanh\left($a\right)"),
        Asin => row!("asin($a)", "np.arcsin($a)", "ASIN($a)", r"\arcsin\left($a\right)"),
        Acos => row!("acos($a)", "np.arccos($a)", "ACOS($a)", r"\arccos\left($a\right)"),
        Atan => row!("atan($a)", "np.arctan($a)", "ATAN($a)", r"\arctan\left($a\right)"),
        // NumPy has none, so the source defines `_erf`.
        Erf => row!("erf($a)", "_erf($a)", "ERF($a:number)", r"\operatorname{erf}\left($a\right)"),
        Sign => row!("sign($a)", "np.sign($a)", "SIGN($a)", r"\operatorname{sign}\left($a\right)"),
        Min => row!(
            "Min($a, $b)",
            "np.minimum($a, $b)",
            "MIN($a:number, $b:number)",
            r"\min\left($a, $b\right)",
        ),
        Max => row!(
            "Max($a, $b)",
            "np.maximum($a, $b)",
            "MAX($a:number, $b:number)",
            r"\max\left($a, $b\right)",
        ),
        Less => Row {
            python: "np.where(np.isnan($a) | np.isnan($b), np.nan, $a < $b)".into(),
            ..row!(Template(Condition, "$a:number < $b:number"))
        },
        Greater => Row {
            python: "np.where(np.isnan($a) | np.isnan($b), np.nan, $a > $b)".into(),
            ..row!(Template(Condition, "$a:number > $b:number"))
        },
        Equal => row!(
            Template(Condition, "Eq($a:number, $b:number)"),
            "np.where(np.isnan($a) | np.isnan($b), np.nan, $a == $b)",
            Template(Condition, "$a:number = $b:number"),
            Template(Condition, "$a:number = $b:number"),
        ),
        // np.heaviside gives 1, 0 or NaN, where NumPy's logic would lose the NaN.
        Not => row!(
            Template(Condition, "Not($a:truth)"),
            Template(Sum, "1 - np.heaviside($a, 0)"),
            Template(Condition, "NOT($a:truth)"),
            Template(Condition, r"\neg \left($a:truth\right)"),
        ),
        And => row!(
            Template(Condition, "And($a:truth, $b:truth)"),
            Template(Sum, "np.heaviside($a, 0)*np.heaviside($b, 0)"),
            Template(Condition, "AND($a:truth, $b:truth)"),
            Template(Condition, r"\left($a:truth\right) \wedge \left($b:truth\right)"),
        ),
        Nand => row!(
            Template(Condition, "Nand($a:truth, $b:truth)"),
            Template(Sum, "1 - np.heaviside($a, 0)*np.heaviside($b, 0)"),
            Template(Condition, "NOT(AND($a:truth, $b:truth))"),
            Template(Condition, r"\overline{\left($a:truth\right) \wedge \left($b:truth\right)}"),
        ),
        Or => row!(
            Template(Condition, "Or($a:truth, $b:truth)"),
            Template(Sum, "np.maximum(np.heaviside($a, 0), np.heaviside($b, 0))"),
            Template(Condition, "OR($a:truth, $b:truth)"),
            Template(Condition, r"\left($a:truth\right) \vee \left($b:truth\right)"),
        ),
        Nor => row!(
            Template(Condition, "Nor($a:truth, $b:truth)"),
            Template(Sum, "1 - np.maximum(np.heaviside($a, 0), np.heaviside($b, 0))"),
            Template(Condition, "NOT(OR($a:truth, $b:truth))"),
            Template(Condition, r"\overline{\left($a:truth\right) \vee \left($b:truth\right)}"),
        ),
        Xor => row!(
            Template(Condition, "Xor($a:truth, $b:truth)"),
            Template(Sum, "np.abs(np.heaviside($a, 0) - np.heaviside($b, 0))"),
            Template(Condition, "($a:truth) <> ($b:truth)"),
            Template(Condition, r"\left($a:truth\right) \oplus \left($b:truth\right)"),
        ),
        Xnor => row!(
            Template(Condition, "Equivalent($a:truth, $b:truth)"),
            Template(Sum, "1 - np.abs(np.heaviside($a, 0) - np.heaviside($b, 0))"),
            Template(Condition, "($a:truth) = ($b:truth)"),
            Template(Condition, r"\overline{\left($a:truth\right) \oplus \left($b:truth\right)}"),
        ),
        If => row!(
            "Piecewise(($b, $a:truth), ($c, True))",
            "np.select([$a > 0, $a <= 0], [$b, $c], np.nan)",
            "IF($a:truth, $b:number, $c:number)",
            r"\operatorname{if}\left($a:truth, $b, $c\right)",
        ),
    }
}

pub fn c_template(function: Function) -> Template {
    use Function::*;
    match function {
        Add | Sub | Neg | Mul | Div | Less | Greater | Sqrt | Exp | Log | Sin | Cos | Tan
        | Tanh | Asin | Acos | Atan | Erf => row(function).infix,
        ProtectedDiv => "($b == 0 ? 1.0 : $a:product/$b:power)".into(),
        Aq => Template(Product, "$a:product/sqrt(1.0 + $b:power*$b:power)"),
        Square => Template(Product, "$a:power*$a:power"),
        Cube => row(function).python,
        Pow => "pow($a, $b)".into(),
        Abs => "fabs($a)".into(),
        Sign => "($a > 0 ? 1.0 : $a < 0 ? -1.0 : $a)".into(),
        ProtectedLog => "($a == 0 ? 0.0 : log(fabs($a)))".into(),
        Equal => Template(Condition, "$a:number == $b:number"),
        Min => "fmin($a, $b)".into(),
        Max => "fmax($a, $b)".into(),
        Not => Template(Condition, "!($a:truth)"),
        And => Template(Condition, "($a:truth) && ($b:truth)"),
        Nand => Template(Condition, "!(($a:truth) && ($b:truth))"),
        Or => Template(Condition, "($a:truth) || ($b:truth)"),
        Nor => Template(Condition, "!(($a:truth) || ($b:truth))"),
        Xor => Template(Condition, "($a:truth) != ($b:truth)"),
        Xnor => Template(Condition, "($a:truth) == ($b:truth)"),
        If => "($a:truth ? $b : $c)".into(),
    }
}

/// SQLite has no `ERF`. This is Salzer's series, (2/π)·(x/4 + Σ exp(−n²/16)·sin(nx/2)/n), which is
/// right to 1e-15 up to 6.
static SQL_ERF: LazyLock<String> = LazyLock::new(|| {
    let wave = |n: f64| {
        format!("{:?}*SIN({:?}*$a:power) + ", FRAC_2_PI * libm::exp(-n * n / 16.0) / n, n / 2.0)
    };
    let waves: String = (1..=23).rev().map(f64::from).map(wave).collect();
    format!(
        "CASE WHEN $a > 6 THEN 1.0 WHEN $a < -6 THEN -1.0 \
         WHEN ABS($a) < 1e-8 THEN {FRAC_2_SQRT_PI:?}*$a:power ELSE {waves}{:?}*$a:power END",
        FRAC_2_PI / 4.0
    )
});

/// PostgreSQL takes a result that underflows for an error, so one below about 1e-300 is written as
/// 0. The 1e-320 keeps a logarithm's argument positive.
pub fn sql_template(function: Function) -> Template {
    use Function::*;
    match function {
        Add | Sub | Neg | Less | Greater | Abs | Sqrt | Log | Sin | Cos | Tan | Tanh | Asin
        | Acos | Atan | Sign | Equal => row(function).excel,
        Erf => SQL_ERF.as_str().into(),
        Mul => "CASE WHEN LN(ABS($a) + 1e-320) + LN(ABS($b) + 1e-320) < -700 THEN 0.0 \
                ELSE $a:product*$b:power END"
            .into(),
        Div => "CASE WHEN LN(ABS($a) + 1e-320) - LN(ABS($b) + 1e-320) < -700 THEN 0.0 \
                ELSE $a:product/$b:power END"
            .into(),
        ProtectedDiv => "CASE WHEN $b = 0 THEN 1.0 \
                         WHEN LN(ABS($a) + 1e-320) - LN(ABS($b)) < -700 THEN 0.0 \
                         ELSE $a:product/$b:power END"
            .into(),
        Aq => "CASE WHEN ABS($b) < 1e-150 THEN $a \
               WHEN LN(ABS($a) + 1e-320) - LN(ABS($b) + 1.0) < -700 THEN 0.0 \
               ELSE $a:product/SQRT(1.0 + $b:power*$b:power) END"
            .into(),
        Square => "CASE WHEN ABS($a) < 1e-150 THEN 0.0 ELSE $a:power*$a:power END".into(),
        Cube => "CASE WHEN ABS($a) < 1e-100 THEN 0.0 ELSE $a:power*$a:power*$a:power END".into(),
        Pow => "CASE WHEN $b:product*LN(ABS($a) + 1e-320) < -700 THEN 0.0 ELSE POWER($a, $b) END"
            .into(),
        Exp => "CASE WHEN $a < -700 THEN 0.0 ELSE EXP($a) END".into(),
        ProtectedLog => "CASE WHEN $a = 0 THEN 0.0 ELSE LN(ABS($a)) END".into(),
        Min => "CASE WHEN $a > $b THEN $b ELSE $a END".into(),
        Max => "CASE WHEN $a < $b THEN $b ELSE $a END".into(),
        Not => Template(Condition, "NOT ($a:truth)"),
        And => Template(Condition, "($a:truth) AND ($b:truth)"),
        Nand => Template(Condition, "NOT (($a:truth) AND ($b:truth))"),
        Or => Template(Condition, "($a:truth) OR ($b:truth)"),
        Nor => Template(Condition, "NOT (($a:truth) OR ($b:truth))"),
        Xor | Xnor => row(function).excel,
        If => "CASE WHEN $a:truth THEN $b ELSE $c END".into(),
    }
}
