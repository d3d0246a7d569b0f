//! Where a model holds, and what it predicts elsewhere.
//!
//! Stored models predict by [`guarded`], so a change to it needs a new version of the model file.

use super::config::Config;
use super::constraints::side;
use super::dataset::{Dataset, extremes};
use super::front::Member;
use super::likelihood::widened;
use crate::Function::*;
use crate::error::invalid;
use crate::eval::interval::Interval;
use crate::eval::proof::Prover;
use crate::eval::{Table, evaluate};
use crate::optimize::clean;
use crate::{Function, Kind, Name, Node, Result, Tree, Workers};

/// A law holds for inputs up to this many times the largest seen.
const REACH: f64 = 1e9;
/// If a call could pass this, its arguments are held,
const OVERFLOW: f64 = 1e300;
/// to this or to [`REACH`] times their values in the domain.
pub const HELD: f64 = 1e90;
/// The largest logarithm of a power or an exponential.
const LARGEST_LOG: f64 = 600.0;
/// A sum that is not 0 is at least this share of either term.
const ROUNDING: f64 = 1e-17;
/// A divisor this small may count as 0.
const NEGLIGIBLE: f64 = 1e-100;
/// No double is near enough to a pole for its tangent to reach this.
const LARGEST_TANGENT: f64 = 1e19;

/// A little more than `range`, with short ends. A column of one sign keeps it.
pub fn around(range: Interval, config: &Config) -> Interval {
    padded(range, config.domain.input_margin, config.domain.least_share)
}

/// The limits of what a formula predicts, if it is no law and may run wild in the domain. That is a
/// box, and with skewed or correlated columns no row lies anywhere near its corners.
pub fn output_limits(
    data: &Dataset,
    table: &Table<f64>,
    member: &Member,
) -> Result<Option<Interval>> {
    if member.is_law {
        return Ok(None);
    }
    let mut outputs = vec![0.0; data.target.len()];
    evaluate(&member.trees, table, &Workers::new(Some(1)), &mut outputs)?;
    let fitted = extremes(&data.rows.iter().map(|&row| outputs[row]).collect::<Vec<_>>());
    let limits = padded(fitted, data.config.domain.fitted_margin, f64::MIN);
    let (config, sides) = (&data.config.domain, |name| side(data, member, name));
    let prover = Prover::new(&member.trees[0], &data.algebra.own, &sides, config.final_passes);
    let calm = widened(fitted, config.output_margin);
    let holds = |(sign, goal)| prover.least_value(sign, goal).proved >= goal;
    let is_usable = fitted.width() > 0.0 && limits.is_finite();
    Ok((is_usable && ![(1.0, calm.low), (-1.0, -calm.high)].into_iter().all(holds))
        .then_some(limits))
}

/// Wider by a `share` at each end. One that moves towards 0 keeps `least_share` of its size.
fn padded(range: Interval, share: f64, least_share: f64) -> Interval {
    let margin = share * range.width();
    let below = |end: f64| {
        let added = if end >= 0.0 { margin.min((1.0 - least_share) * end) } else { margin };
        let step = power_of_ten(added / 10.0);
        let mut moved = ((end - added) / step).ceil() * step;
        clean(&mut moved);
        if moved < end { moved } else { end }
    };
    Interval { low: below(range.low), high: -below(-range.high) + 0.0 }
}

/// The nearest at or above `value`.
fn power_of_ten(value: f64) -> f64 {
    format!("1e{}", libm::log10(value).ceil().clamp(-300.0, 300.0)).parse().unwrap_or(value)
}

/// A subtree, with bounds on it over the domain and over all inputs.
#[derive(Clone)]
struct Part {
    nodes: Vec<Node>,
    inside: Interval,
    anywhere: Interval,
    /// No value but 0 is smaller than this.
    least: f64,
    /// Whether `anywhere` holds to the last digit, as it need not after an elementary function.
    is_exact: bool,
}

impl Part {
    fn leaf(node: Node, inside: Interval, anywhere: Interval) -> Self {
        let least = anywhere.magnitude().low;
        Self { nodes: vec![node], inside, anywhere, least, is_exact: true }
    }

    fn constant(value: f64) -> Self {
        Self::leaf(Node::constant(value), value.into(), value.into())
    }

    fn input(kind: Kind, domain: Interval, extrapolates: bool) -> Self {
        let limits = if extrapolates { beyond(domain, 0.0) } else { domain };
        Self::leaf(kind.into(), domain, either_sign(f64::MAX)).within(limits)
    }

    fn call(function: Function, arguments: &[&Self]) -> Self {
        let bounds = |of: fn(&Self) -> Interval| {
            function
                .bounds([0, 1, 2].map(|at| arguments.get(at).map_or(0.0.into(), |part| of(part))))
        };
        let (inside, anywhere) = (bounds(|part| part.inside), bounds(|part| part.anywhere));
        let terms = arguments.iter().filter(|_| matches!(function, Add | Sub));
        let least = terms.map(|term| ROUNDING * term.anywhere.magnitude().low).fold(0.0, f64::max);
        let is_elementary = matches!(
            function,
            Pow | Exp | Log | ProtectedLog | Sin | Cos | Tan | Tanh | Asin | Acos | Atan | Erf
        );
        let nodes = arguments.iter().flat_map(|part| part.nodes.iter().copied());
        Self {
            nodes: [function.into()].into_iter().chain(nodes).collect(),
            inside,
            anywhere,
            least: least.max(anywhere.magnitude().low),
            is_exact: !is_elementary && arguments.iter().all(|part| part.is_exact),
        }
    }

    /// Whoever computes it holds its values within [`HELD`].
    fn opaque(node: Node, arguments: &[Self]) -> Self {
        let mut part = Self::leaf(node, either_sign(HELD), either_sign(HELD));
        part.nodes.extend(arguments.iter().flat_map(|argument| &argument.nodes));
        part
    }

    fn size(&self) -> f64 {
        self.anywhere.magnitude().high
    }

    fn is_safe(&self) -> bool {
        self.size() < OVERFLOW
    }

    /// Held at those of the limits that it could pass. It must not be NaN.
    fn within(&self, Interval { low, high }: Interval) -> Self {
        let mut held = self.clone();
        if !self.anywhere.is_defined() {
            held.anywhere = either_sign(f64::INFINITY);
        }
        if held.anywhere.low < low {
            held = Self::call(Max, &[&held, &Self::constant(low)]);
        }
        if held.anywhere.high > high {
            held = Self::call(Min, &[&held, &Self::constant(high)]);
        }
        held
    }

    /// As [`within`](Self::within), but its values in the domain stay if `call` is finite on those.
    fn towards(&self, low: f64, high: f64, call: &Self) -> Self {
        let limits = Interval { low, high };
        self.within(if call.inside.is_finite() { limits.hull(self.inside) } else { limits })
    }

    fn moderate(&self) -> Self {
        self.within(beyond(self.inside, HELD))
    }

    /// Held at 0, or just above it, unless it is there already.
    fn positive(&self, may_be_zero: bool) -> Self {
        let Interval { low, high } = self.anywhere;
        let margin = if self.is_exact { 0.0 } else { 1e-12 * high.min(1.0) };
        if low > margin || (low == 0.0 && may_be_zero && self.is_exact) {
            return self.clone();
        }
        let least = if may_be_zero { 0.0 } else { power_of_ten(self.inside.low.max(0.0) / REACH) };
        Self::call(Max, &[self, &Self::constant(least)])
    }

    /// Held from -1 to 1, unless it is there already.
    fn sine(&self) -> Self {
        let slack = if self.is_exact { 1.0 } else { 1.0 + 1e-12 };
        Self { anywhere: self.anywhere * slack.into(), ..self.clone() }.within(either_sign(1.0))
    }

    fn quotient(&self, function: Function, divisor: &Self) -> Self {
        let mut divisor = divisor.clone();
        if self.size() >= OVERFLOW * divisor.least {
            // Adding and subtracting it rounds a tiny divisor to 0, and changes no other.
            let sizes = divisor.inside.magnitude();
            let usual = if sizes.low > 0.0 { sizes.low } else { sizes.high / REACH.powi(4) };
            let tiny = Self::constant(power_of_ten(NEGLIGIBLE.min(usual * ROUNDING / REACH)));
            divisor = Self::call(Sub, &[&Self::call(Add, &[&divisor, &tiny]), &tiny]);
        }
        let is_safe = self.size() < OVERFLOW * divisor.least;
        let dividend = if is_safe { self.clone() } else { self.moderate() };
        if !divisor.anywhere.contains(0.0) {
            return Self::call(function, &[&dividend, &divisor]);
        }
        let anywhere = either_sign((dividend.size() / divisor.least).max(1.0));
        Self { anywhere, ..Self::call(ProtectedDiv, &[&dividend, &divisor]) }
    }

    fn power(&self, exponent: &Self) -> Self {
        let Interval { low, high } = exponent.anywhere;
        let is_whole = low == high && low.fract() == 0.0;
        if is_whole && low < 0.0 && self.anywhere.contains(0.0) {
            return Self::constant(1.0).quotient(Div, &self.power(&Self::constant(-low)).finite());
        }
        let base = if is_whole { self.clone() } else { self.positive(low > 0.0) };
        let plain = Self::call(Pow, &[&base, exponent]);
        if plain.is_safe() {
            return plain;
        }
        if low < high && !plain.inside.is_finite() {
            // Limits on each side alone would change ordinary values.
            let logarithm = Self::guarded(Mul, &[exponent.clone(), Self::guarded(Log, &[base])]);
            return Self::guarded(Exp, &[logarithm]);
        }
        // How far one side may go in each direction, given how far the other does.
        let room = |others: Interval| {
            [-others.low, others.high].map(|end| LARGEST_LOG / end.max(f64::MIN_POSITIVE))
        };
        let [down, up] = room(base.anywhere.magnitude().map(libm::log));
        let exponent = if low < high { &exponent.towards(-down, up, &plain) } else { exponent };
        let [down, up] = room(exponent.anywhere);
        let (smallest, largest) = (libm::exp(-down), libm::exp(up));
        let base =
            base.towards(if is_whole && low > 0.0 { -largest } else { smallest }, largest, &plain);
        Self::call(Pow, &[&base, exponent])
    }

    /// The last resort, for a formula whose values are near overflow even in the domain.
    fn finite(self) -> Self {
        if self.is_safe() { self } else { self.moderate() }
    }

    /// The call, with its arguments held where it would be undefined or would overflow. Holding
    /// only its result would not do for SQL and spreadsheets, which have no infinity.
    fn guarded(function: Function, arguments: &[Self]) -> Self {
        let (first, last) = (&arguments[0], &arguments[arguments.len() - 1]);
        let plain = Self::call(function, &arguments.iter().collect::<Vec<_>>());
        let part = match function {
            Sqrt | Log => Self::call(function, &[&first.positive(function == Sqrt)]),
            Asin | Acos => Self::call(function, &[&first.sine()]),
            Tan if !plain.is_safe() => Self { anywhere: either_sign(LARGEST_TANGENT), ..plain },
            Div | ProtectedDiv => first.quotient(function, last),
            Pow => first.power(last),
            Aq if last.size().powi(2) >= OVERFLOW => Self::call(Aq, &[first, &last.moderate()]),
            _ if plain.is_safe() => plain,
            Exp => Self::call(Exp, &[&first.towards(f64::MIN, LARGEST_LOG, &plain)]),
            Mul => Self::call(Mul, &[&first.moderate(), &last.moderate()]),
            Square | Cube => Self::call(function, &[&first.moderate()]),
            _ => plain,
        };
        part.finite()
    }
}

fn either_sign(size: f64) -> Interval {
    Interval { low: -size, high: size }
}

/// Round limits that are far beyond `values`, and at least `least` from 0.
fn beyond(values: Interval, least: f64) -> Interval {
    let size = values.magnitude().high;
    let round = power_of_ten((REACH * size).max(least));
    either_sign(if size.is_finite() { round.max(size) } else { round })
}

/// A tree that has the values of `tree` wherever those are defined within the domain, and is finite
/// on every finite row.
///
/// Each input is held to its `domain`, or if the formula `extrapolates` to [`REACH`] times that.
/// Then, where bounds show a need, the argument of a root, power or logarithm is held positive, that
/// of `asin` or `acos` from -1 to 1, a quotient by 0 is 1, and nothing overflows. Last, the result is
/// held within any `output_limits`.
pub fn guarded(
    tree: &Tree,
    domain: impl Fn(Name) -> Option<Interval>,
    extrapolates: bool,
    output_limits: Option<Interval>,
) -> Result<Tree> {
    for (name, _) in tree.variables() {
        let is_sound = |domain: &Interval| domain.is_defined() && domain.is_finite();
        domain(name)
            .filter(is_sound)
            .ok_or_else(|| invalid!("the column {name:?} has no domain"))?;
    }
    let root = tree.fold(|node, arguments: &[Part]| match node.kind {
        Kind::Function(function) => Part::guarded(function, arguments),
        Kind::Variable { name, .. } => {
            let input = Part::input(node.kind, domain(name).expect("it was checked"), extrapolates);
            match node.number {
                1.0 => input,
                -1.0 => Part::call(Neg, &[&input]),
                coefficient => Part::guarded(Mul, &[Part::constant(coefficient), input]),
            }
        }
        Kind::Opaque { .. } => Part::opaque(node, arguments),
        Kind::Constant => Part::constant(node.number),
    });
    Tree::new(output_limits.map_or_else(|| root.clone(), |limits| root.within(limits)).nodes)
}
