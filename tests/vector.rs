//! The vector maths against libm, and the derivatives against finite differences.

use std::f64::consts::FRAC_PI_2;

use gpmark::vector::{Lanes, NATIVE, Real, math, sums};
use gpmark::{Function, Kernel, Meaning, Rng};

/// Every magnitude, the ordinary range densely, the worst angles, and the edges of each path.
fn arguments() -> Vec<f64> {
    let mut rng = Rng::new(1);
    let mut values = vec![0.0, 1.0, f64::INFINITY, f64::NAN, f64::MAX, f32::MAX.into()];
    for edge in [86.0, 88.72, 103.9, 707.0, 709.78, 745.13, 20.0, 2.5e5, 1e13, 1.0] {
        values.extend((0..100).map(|_| edge * rng.between((0.999, 1.001))));
    }
    for exponent in -1074..1024 {
        values.extend((0..4).map(|_| libm::ldexp(rng.between((1.0, 2.0)), exponent)));
    }
    for exponent in -8..48 {
        values.extend((0..100).map(|_| libm::ldexp(rng.between((1.0, 2.0)), exponent)));
        values.extend((0..20).map(|_| libm::ldexp(rng.unit(), exponent).round() * FRAC_PI_2));
    }
    values.iter().flat_map(|&value| [value, -value]).collect()
}

fn same_bits<T: Real>(a: T, b: T) -> bool {
    let (a, b) = (a.to_f64(), b.to_f64());
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

/// The error in units of the last place of `T`.
fn ulps<T: Real>(found: T, exact: f64) -> f64 {
    match (found.to_f64(), T::from_f64(exact)) {
        (_, rounded) if same_bits(found, rounded) => 0.0,
        (found, rounded) if exact == 0.0 || !(found - rounded.to_f64()).is_finite() => {
            f64::INFINITY
        }
        (found, _) => {
            let exponent = libm::ilogb(exact.abs().max(T::SMALLEST_NORMAL));
            (found - exact).abs() / libm::ldexp(1.0, exponent - T::FRACTION_BITS as i32)
        }
    }
}

/// A function on lanes of any width.
trait Elementary {
    fn of<V: Lanes>(x: V) -> V;
}

/// Calls `$check` with a zero of each vector path that the CPU has.
macro_rules! on_each_path {
    ($real:ty, $zero:ident => $check:expr) => {
        if let Some($zero) = NATIVE.map(<$real>::wide_zero) {
            $check;
        }
        #[cfg(target_arch = "x86_64")]
        if let Some($zero) = gpmark::vector::AVX512.map(<$real>::wide_zero) {
            $check;
        }
    };
}

fn check<T: Real, F: Elementary>(exact: fn(f64) -> f64, limit: f64) {
    let mut values: Vec<T> = arguments().into_iter().map(T::from_f64).collect();
    let errors = values.iter().map(|&x| (ulps(F::of(x), exact(x.to_f64())), x.to_f64()));
    let (worst, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    println!("{}: {worst:.2} ulp at {at:e}", std::any::type_name::<T>());
    assert!(worst <= limit);
    on_each_path!(T, zero => check_lanes::<_, F>(zero, &mut values));
}

fn check_lanes<V: Lanes, F: Elementary>(zero: V, values: &mut [V::Scalar]) {
    let (mut rng, mut out) = (Rng::new(2), vec![values[0]; V::LEN]);
    // In order, neighbours are alike and take the short paths. Shuffled, they take the long ones.
    for _ in 0..2 {
        for line in values.chunks_exact(V::LEN) {
            F::of(zero.load(line)).store(&mut out);
            for (&x, &found) in line.iter().zip(&out) {
                assert!(same_bits(found, F::of(x)), "the lanes differ at {:e}", x.to_f64());
            }
        }
        (1..values.len()).for_each(|last| values.swap(last, rng.below(last + 1)));
    }
}

macro_rules! within_ulps {
    ($($name:ident: $limit:expr),+) => {$(
        #[test]
        fn $name() {
            struct Own;
            impl Elementary for Own {
                fn of<V: Lanes>(x: V) -> V {
                    math::$name(x)
                }
            }
            check::<f64, Own>(libm::$name, $limit);
            check::<f32, Own>(libm::$name, $limit);
        }
    )+};
}

within_ulps!(sin: 2.0, cos: 2.0, tan: 4.0, exp: 2.0, log: 2.0, tanh: 4.0);
within_ulps!(asin: 4.0, acos: 4.0, atan: 4.0, erf: 2.0);

fn total<V: Lanes>(zero: V, values: &[V::Scalar]) -> f64 {
    sums(zero, values.len(), |at, [sum]| [sum + zero.load(&values[at..])])[0]
}

#[test]
fn sums_do_not_depend_on_the_width() {
    fn check<T: Real>() {
        let mut rng = Rng::new(3);
        let values: Vec<T> = (0..320).map(|_| T::from_f64(rng.unit())).collect();
        let scalar = total(T::from_f64(0.0), &values);
        assert!((scalar - values.iter().map(|value| value.to_f64()).sum::<f64>()).abs() < 1e-3);
        on_each_path!(T, zero => assert_eq!(total(zero, &values), scalar));
    }
    check::<f32>();
    check::<f64>();
}

/// A function's value and slopes at one point.
struct At([f64; 3]);

impl Kernel for At {
    type Output = (f64, [f64; 3]);

    fn run<M: Meaning>(self) -> Self::Output {
        (M::value(self.0), M::slopes(self.0, M::value(self.0)))
    }
}

#[test]
fn slopes_match_finite_differences() {
    let mut rng = Rng::new(4);
    for &function in Function::ALL {
        let mut checked = 0;
        for _ in 0..200 {
            let point = [(); 3].map(|()| rng.between((-3.0, 3.0)));
            let (value, slopes) = function.specialize(At(point));
            for argument in (0..3).filter(|_| value.is_finite()) {
                let moved = |step: f64| {
                    let mut point = point;
                    point[argument] += step;
                    function.specialize(At(point)).0
                };
                let estimate = (moved(1e-7) - moved(-1e-7)) / 2e-7;
                let error = (slopes[argument] - estimate).abs() / (1.0 + estimate.abs());
                assert!(error < 1e-5, "{function:?} at {point:?}: {slopes:?}, not {estimate}");
                checked += 1;
            }
        }
        assert!(checked > 100);
    }
}
