//! Elementary functions on [`Lanes`], right for every magnitude, infinities and NaN.
//!
//! Each has a short path for ordinary arguments and a longer one that gives the same bits on
//! them, so a lane's value never depends on its neighbours.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI, SQRT_2};

use super::{Lanes, Real};

/// What the functions need to know of a floating-point format. The polynomials are Chebyshev
/// fits over the reduced range, highest power first.
pub trait Precision: Sized + 'static {
    const FRACTION_BITS: u32;
    const BIAS: u32;
    const SMALLEST_NORMAL: f64;
    /// π/2 and ln 2, each as a sum of ever smaller parts.
    const HALF_PI: [Self; 3];
    const LN_2: [Self; 2];
    /// Angles up to this are reduced by `HALF_PI`; larger ones need all the digits of π.
    const LARGEST_QUICK_ANGLE: f64;
    /// Below this magnitude eˣ is a normal number.
    const LARGEST_QUICK_EXPONENT: f64;
    /// (sin r − r) / r³ in r².
    const SIN: &[Self];
    /// (cos r − 1 + r²/2) / r⁴ in r².
    const COS: &[Self];
    /// (eʳ − 1 − r) / r² in r.
    const EXP: &[Self];
    /// (2 atanh s − 2s) / s³ in s².
    const LOG: &[Self];
    /// (atan r − r) / r³ in r².
    const ATAN: &[Self];
    /// (erf x − x) / x in x², up to 1.
    const ERF: &[Self];
    /// (1 − erf x)·exp(x²) in (x − 2) / (x + 2), for x from 1 to 6.
    const ERF_TAIL: &[Self];
}

impl Precision for f32 {
    const FRACTION_BITS: u32 = 23;
    const BIAS: u32 = 127;
    const SMALLEST_NORMAL: f64 = f32::MIN_POSITIVE as f64;
    const HALF_PI: [f32; 3] = [std::f32::consts::FRAC_PI_2, -4.371139e-8, -1.7151245e-15];
    const LN_2: [f32; 2] = [std::f32::consts::LN_2, -1.9046542e-9];
    const LARGEST_QUICK_ANGLE: f64 = 2.5e5;
    const LARGEST_QUICK_EXPONENT: f64 = 86.0;
    const SIN: &[f32] = &[-0.00019577722, 0.0083327005, -0.16666664];
    const COS: &[f32] = &[2.453775e-5, -0.0013888255, 0.041666664];
    const EXP: &[f32] = &[0.001392625, 0.008363233, 0.041666552, 0.16666576, 0.5];
    const LOG: &[f32] = &[0.29580986, 0.3998876, 0.66666687];
    const ATAN: &[f32] = &[-0.06444282, 0.1074142, -0.14263742, 0.19999534, -0.3333333];
    const ERF: &[f32] =
        &[-0.000564806, 0.004921762, -0.026715055, 0.11280317, -0.37612343, 0.12837912];
    const ERF_TAIL: &[f32] = &[
        -0.0013484752,
        0.006843287,
        0.0038249968,
        -0.07897179,
        0.24165393,
        -0.42718592,
        0.2553957,
    ];
}

#[rustfmt::skip]
impl Precision for f64 {
    const FRACTION_BITS: u32 = 52;
    const BIAS: u32 = 1023;
    const SMALLEST_NORMAL: f64 = f64::MIN_POSITIVE;
    const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];
    const LN_2: [f64; 2] = [std::f64::consts::LN_2, 2.3190468138462996e-17];
    const LARGEST_QUICK_ANGLE: f64 = 1e13;
    const LARGEST_QUICK_EXPONENT: f64 = 707.0;
    const SIN: &[f64] = &[
        -7.584263996034166e-13, 1.605848950955874e-10, -2.5052105961377e-8, 2.7557319218542833e-6,
        -0.0001984126984126402, 0.008333333333333331, -0.16666666666666666,
    ];
    const COS: &[f64] = &[
        -1.1379086634729478e-11, 2.0876096058995368e-9, -2.755731702592346e-7, 2.4801587298282115e-5,
        -0.001388888888888707, 0.041666666666666664,
    ];
    const EXP: &[f64] = &[
        2.09147553258932e-9, 2.5105312729622103e-8, 2.755727347871858e-7, 2.755725517000089e-6,
        2.480158732567746e-5, 0.0001984126987500228, 0.0013888888888883711, 0.008333333333326084,
        0.04166666666666667, 0.1666666666666667, 0.5,
    ];
    const LOG: &[f64] = &[
        0.14617807153417325, 0.15331611722055008, 0.1818289243253687, 0.22222211089379496,
        0.28571428626253836, 0.3999999999989889, 0.666666666666667,
    ];
    const ATAN: &[f64] = &[
        -0.01912278764345682, 0.03918740290273182, -0.05083915053306858, 0.05857855104198358,
        -0.06664477563804053, 0.07692180780934722, -0.09090904474199038, 0.11111111012693953,
        -0.14285714284634626, 0.1999999999999537, -0.3333333333333333,
    ];
    const ERF: &[f64] = &[
        -7.795898827002142e-10, 1.3720064546777686e-8, -1.6208483801871705e-7, 1.6447424703317362e-6,
        -1.492473690741966e-5, 0.00012055294904839707, -0.0008548325975389692, 0.0052239776071164225,
        -0.02686617064323777, 0.11283791670945006, -0.37612638903183543, 0.12837916709551256,
    ];
    const ERF_TAIL: &[f64] = &[
        3.917059299925389e-6, 1.820143195975009e-6, -1.4067532694582058e-5, -2.7647305443610053e-5,
        2.754312818566672e-5, 0.00017436697232946864, 4.3554202452705896e-5, -0.0009819773208131022,
        -0.0008471431980760424, 0.006997461747753573, 0.00373289240349224, -0.07897858101585253,
        0.24165819424246987, -0.4271858474139579, 0.25539567631050575,
    ];
}

#[inline(always)]
fn polynomial<V: Lanes>(x: V, coefficients: &[V::Scalar]) -> V {
    let mut sum = x.splat(coefficients[0]);
    for &coefficient in &coefficients[1..] {
        sum = sum.fused(x, x.splat(coefficient));
    }
    sum
}

/// Adding this rounds to a whole number, which then stands in the low bits of the sum.
#[inline(always)]
fn rounder<V: Lanes>(like: V) -> V {
    like.of(1.5 * (1u64 << V::Scalar::FRACTION_BITS) as f64)
}

/// Splits `x` into n·`step` + r. Returns n in the low bits of a number, and r.
#[inline(always)]
fn reduce<V: Lanes>(x: V, step: &[V::Scalar]) -> (V, V) {
    let rounded = x.fused(x.of(1.0 / step[0].to_f64()), rounder(x));
    let steps = rounded - rounder(x);
    let mut rest = x;
    for &part in step {
        rest = steps.fused(x.splat(-part), rest);
    }
    (rounded, rest)
}

/// sin(`angle` + `quarter_turns`·π/2) for a moderate angle.
#[inline(always)]
fn quick_sine<V: Lanes>(angle: V, quarter_turns: f64) -> V {
    let (quadrant, r) = reduce(angle, &V::Scalar::HALF_PI);
    let quadrant = if quarter_turns == 0.0 { quadrant } else { quadrant + r.of(quarter_turns) };
    let (square, one) = (r * r, r.of(1.0));
    let sine = (r * square).fused(polynomial(square, V::Scalar::SIN), r);
    let cosine = polynomial(square, V::Scalar::COS).fused(square, r.of(-0.5)).fused(square, one);
    let width = 8 * size_of::<V::Scalar>() as u32;
    let minus_one_if_odd = quadrant.bits_left(width - 1).bits_xor(one);
    let sign = quadrant.bits_left(width - 2).bits_and(r.of(-0.0));
    minus_one_if_odd.if_below(r.of(0.0), cosine, sine).bits_xor(sign)
}

/// Replaces the lanes of `quick` whose angle is huge and finite by `exact(angle)`.
#[inline(always)]
fn mend_huge_angles<V: Lanes>(angle: V, quick: V, exact: fn(f64) -> f64) -> V {
    let (limit, size) = (angle.of(V::Scalar::LARGEST_QUICK_ANGLE), angle.magnitude());
    if !limit.any_below(size) {
        return quick;
    }
    angle.each(
        quick,
        #[inline(always)]
        |angle, quick| {
            if angle.abs() > V::Scalar::LARGEST_QUICK_ANGLE && angle.is_finite() {
                exact(angle)
            } else {
                quick
            }
        },
    )
}

/// `value`, negated where `sign` has its sign bit set.
#[inline(always)]
fn flip_like<V: Lanes>(value: V, sign: V) -> V {
    value.bits_xor(sign.bits_and(sign.of(-0.0)))
}

#[inline(always)]
pub fn sin<V: Lanes>(x: V) -> V {
    mend_huge_angles(x, flip_like(quick_sine(x.magnitude(), 0.0), x), libm::sin)
}

#[inline(always)]
pub fn cos<V: Lanes>(x: V) -> V {
    mend_huge_angles(x, quick_sine(x.magnitude(), 1.0), libm::cos)
}

#[inline(always)]
pub fn tan<V: Lanes>(x: V) -> V {
    let size = x.magnitude();
    mend_huge_angles(x, flip_like(quick_sine(size, 0.0) / quick_sine(size, 1.0), x), libm::tan)
}

/// atan(`rise` / `run`), where neither is negative. The angle is taken from the nearest of 0, π/4
/// and π/2.
#[inline(always)]
fn angle<V: Lanes>(rise: V, run: V) -> V {
    let (flat, steep) = (run * run.of(SQRT_2 - 1.0), run * run.of(SQRT_2 + 1.0));
    let above = rise.if_below(flat, rise, steep.if_below(rise, -run, rise - run));
    let below = rise.if_below(flat, run, steep.if_below(rise, rise, rise + run));
    let start = steep.if_below(rise, run.of(FRAC_PI_2), run.of(FRAC_PI_4));
    let r = above / below;
    rise.if_below(flat, r.of(0.0), start) + (r * r * r).fused(polynomial(r * r, V::Scalar::ATAN), r)
}

#[inline(always)]
pub fn atan<V: Lanes>(x: V) -> V {
    flip_like(angle(x.magnitude(), x.of(1.0)), x)
}

#[inline(always)]
pub fn asin<V: Lanes>(x: V) -> V {
    flip_like(angle(x.magnitude(), (-x).fused(x, x.of(1.0)).root()), x)
}

#[inline(always)]
pub fn acos<V: Lanes>(x: V) -> V {
    let acute = angle((-x).fused(x, x.of(1.0)).root(), x.magnitude());
    x.if_below(x.of(0.0), x.of(PI) - acute, acute)
}

/// Splits eˣ into 2ⁿ·(1 + q). Returns n in the low bits of a number, and q.
#[inline(always)]
fn split_exp<V: Lanes>(x: V) -> (V, V) {
    let (power, r) = reduce(x, &V::Scalar::LN_2);
    (power, (r * r).fused(polynomial(r, V::Scalar::EXP), r))
}

/// 2ⁿ, for the n in the low bits of `power`.
#[inline(always)]
fn two_to<V: Lanes>(power: V) -> V {
    power.bits_left(V::Scalar::FRACTION_BITS).bits_plus(power.of(1.0))
}

#[inline(always)]
pub fn exp<V: Lanes>(x: V) -> V {
    let one = x.of(1.0);
    if x.magnitude().all_below(x.of(V::Scalar::LARGEST_QUICK_EXPONENT)) {
        let (power, q) = split_exp(x);
        return (one + q) * two_to(power);
    }
    // Scaling in two halves lets the result overflow and underflow as it should.
    let limit = x.of(1.5 * V::Scalar::LARGEST_QUICK_EXPONENT);
    let (power, q) = split_exp(limit.if_below(x, limit, x.if_below(-limit, -limit, x)));
    let half = (power - rounder(x)).fused(x.of(0.5), rounder(x));
    (one + q) * two_to(half) * two_to(power - (half - rounder(x)))
}

#[inline(always)]
pub fn tanh<V: Lanes>(x: V) -> V {
    let (size, saturated) = (x.magnitude(), x.of(20.0));
    let (power, q) = split_exp(saturated.if_below(size, saturated, size) * x.of(2.0));
    let exp_minus_one = two_to(power).fused(q, two_to(power) - x.of(1.0));
    flip_like(exp_minus_one / (exp_minus_one + x.of(2.0)), x)
}

#[inline(always)]
pub fn erf<V: Lanes>(x: V) -> V {
    let (one, two, saturated) = (x.of(1.0), x.of(2.0), x.of(6.0));
    let size = saturated.if_below(x.magnitude(), saturated, x.magnitude());
    let near = size.fused(polynomial(size * size, V::Scalar::ERF), size);
    let (power, q) = split_exp(-(size * size));
    let tail = polynomial((size - two) / (size + two), V::Scalar::ERF_TAIL);
    let far = (-tail).fused((one + q) * two_to(power), one);
    flip_like(size.if_below(one, near, far), x)
}

/// ln(x / 2^`shift`) for a positive normal `x`.
#[inline(always)]
fn quick_log<V: Lanes>(x: V, shift: V) -> V {
    let (one, bits) = (x.of(1.0), V::Scalar::FRACTION_BITS);
    // x = 2ⁿ·(1 + f), with 1 + f between √½ and √2.
    let exponent =
        x.bits_plus(one.bits_minus(x.of(std::f64::consts::FRAC_1_SQRT_2))).bits_right(bits);
    let f = x.bits_plus(one).bits_minus(exponent.bits_left(bits)) - one;
    let n = exponent.bits_plus(rounder(x)) - (rounder(x) + x.of(V::Scalar::BIAS.into()) + shift);
    let s = f / (f + x.of(2.0));
    let square = s * s;
    // ln(1 + f) = 2 atanh s, and 2s = f − sf.
    let shortfall = (-square).fused(polynomial(square, V::Scalar::LOG), f);
    let [high, low] = V::Scalar::LN_2;
    n.fused(x.splat(high), (-s).fused(shortfall, n * x.splat(low)) + f)
}

#[inline(always)]
pub fn log<V: Lanes>(x: V) -> V {
    let (zero, infinity, normal) =
        (x.of(0.0), x.of(f64::INFINITY), x.of(V::Scalar::SMALLEST_NORMAL));
    if x.if_below(normal, infinity, x).all_below(infinity) {
        return quick_log(x, zero);
    }
    let lifted = x.if_below(normal, x * x.of((1u64 << 60) as f64), x);
    let value = quick_log(lifted, x.if_below(normal, x.of(60.0), zero));
    let positive = x.if_below(infinity, value, x);
    zero.if_below(x, positive, x.if_equal(zero, -infinity, x.of(f64::NAN)))
}

#[inline(always)]
pub fn pow<V: Lanes>(base: V, exponent: V) -> V {
    // Doubles have the digits to spare for a single-precision power by multiplication, which is
    // many times quicker.
    let has_digits_to_spare = V::Scalar::FRACTION_BITS < f64::FRACTION_BITS;
    base.each(
        exponent,
        #[inline(always)]
        |base, exponent| {
            let whole = exponent as u32 % 64;
            if !has_digits_to_spare || f64::from(whole) != exponent {
                return libm::pow(base, exponent);
            }
            (0..whole).fold(1.0, |product, _| product * base)
        },
    )
}
