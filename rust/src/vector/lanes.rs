//! One interface over a number and a vector of numbers, so that each formula is written once.

use std::ops::{Add, Div, Mul, Neg, Sub};

use fearless_simd::{
    Bytes, Select, Simd, SimdBase, SimdFloat, SimdFrom, SimdMask, f32x16, f64x8, u32x16, u64x8,
};

use super::LINE_BYTES;
use super::math::Precision;

/// `f32` or `f64`.
pub trait Real:
    Lanes<Scalar = Self> + Precision + bytemuck::Pod + PartialOrd + Send + Sync
{
    /// The numbers in a cache line. Columns are padded to a multiple of it.
    const LINE: usize = LINE_BYTES / size_of::<Self>();
    type Wide<S: Simd>: Lanes<Scalar = Self>;

    fn wide_zero<S: Simd>(simd: S) -> Self::Wide<S>;
    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;
}

/// Numbers that are computed side by side. Methods that make a value take `self` only as proof
/// that the CPU has the instructions.
pub trait Lanes:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    type Scalar: Real;
    /// `LEN` numbers in memory.
    type Stored: bytemuck::Pod;
    const LEN: usize;

    fn read(self, stored: &Self::Stored) -> Self;
    fn stored(self) -> Self::Stored;
    fn splat(self, value: Self::Scalar) -> Self;
    /// Reads the start of `values`.
    fn load(self, values: &[Self::Scalar]) -> Self;
    fn store(self, values: &mut [Self::Scalar]);

    /// `self * factor + term`, rounded once.
    fn fused(self, factor: Self, term: Self) -> Self;
    fn magnitude(self) -> Self;
    fn root(self) -> Self;

    /// `then` where `self < other`, else `otherwise`, also for NaN.
    fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self;
    fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self;
    fn all_below(self, other: Self) -> bool;
    fn any_below(self, other: Self) -> bool;
    /// A bit for each lane, from the lowest up.
    fn which_below(self, other: Self) -> u64;

    fn bits_left(self, shift: u32) -> Self;
    fn bits_right(self, shift: u32) -> Self;
    fn bits_and(self, other: Self) -> Self;
    fn bits_xor(self, other: Self) -> Self;
    /// Adds the bit patterns as integers.
    fn bits_plus(self, other: Self) -> Self;
    fn bits_minus(self, other: Self) -> Self;

    /// The first `count` groups of `LEN` values. A loop that indexes several of these has no bounds
    /// to check, and unlike zipped chunks it does not depend on what the compiler inlines.
    #[inline(always)]
    fn groups(values: &[Self::Scalar], count: usize) -> &[Self::Stored] {
        &bytemuck::cast_slice(&values[..count * Self::LEN])[..count]
    }

    /// Sets each group of `out`, which is a whole number of lines, from its index and old value.
    #[inline(always)]
    fn update(self, out: &mut [Self::Scalar], new: impl Fn(usize, Self) -> Self) {
        let count = out.len() / Self::LEN;
        let out: &mut [Self::Stored] = &mut bytemuck::cast_slice_mut(out)[..count];
        #[expect(clippy::needless_range_loop, reason = "the index is known to be below `count`")]
        for at in 0..count {
            out[at] = new(at, self.read(&out[at])).stored();
        }
    }

    #[inline(always)]
    fn of(self, value: f64) -> Self {
        self.splat(Real::from_f64(value))
    }

    /// NaN where `self` is NaN, else `value`.
    #[inline(always)]
    fn unless_nan(self, value: Self) -> Self {
        self.if_equal(self, value, self)
    }

    /// Applies `function` to one lane of `self` and `other` at a time, in double precision.
    #[inline(always)]
    fn each(self, other: Self, function: impl Fn(f64, f64) -> f64) -> Self {
        let mut lanes = [[Self::Scalar::from_f64(0.0); 16]; 2];
        let [left, right] = &mut lanes;
        self.store(left);
        other.store(right);
        for (left, right) in left.iter_mut().zip(right).take(Self::LEN) {
            *left = Real::from_f64(function(left.to_f64(), right.to_f64()));
        }
        self.load(left)
    }
}

macro_rules! inlined {
    ($(fn $name:ident($($argument:tt)*) $(-> $result:ty)? $body:block)*) => {
        $(#[inline(always)] fn $name($($argument)*) $(-> $result)? $body)*
    };
}

macro_rules! lanes {
    ($real:ty, $wide:ident, $bits:ident) => {
        impl Real for $real {
            type Wide<S: Simd> = $wide<S>;

            #[inline(always)]
            fn wide_zero<S: Simd>(simd: S) -> $wide<S> {
                SimdBase::splat(simd, 0.0)
            }

            inlined! {
                fn from_f64(value: f64) -> Self { value as $real }
                fn to_f64(self) -> f64 { self.into() }
            }
        }

        impl Lanes for $real {
            type Scalar = $real;
            type Stored = $real;
            const LEN: usize = 1;
            inlined! {
                fn read(self, stored: &$real) -> Self { *stored }
                fn stored(self) -> $real { self }
                fn splat(self, value: $real) -> Self { value }
                fn load(self, values: &[$real]) -> Self { values[0] }
                fn store(self, values: &mut [$real]) { values[0] = self }
                fn fused(self, factor: Self, term: Self) -> Self { self.mul_add(factor, term) }
                fn magnitude(self) -> Self { self.abs() }
                fn root(self) -> Self { self.sqrt() }
                fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self { if self < other { then } else { otherwise } }
                fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self { if self == other { then } else { otherwise } }
                fn all_below(self, other: Self) -> bool { self < other }
                fn any_below(self, other: Self) -> bool { self < other }
                fn which_below(self, other: Self) -> u64 { (self < other).into() }
                fn bits_left(self, shift: u32) -> Self { Self::from_bits(self.to_bits() << shift) }
                fn bits_right(self, shift: u32) -> Self { Self::from_bits(self.to_bits() >> shift) }
                fn bits_and(self, other: Self) -> Self { Self::from_bits(self.to_bits() & other.to_bits()) }
                fn bits_xor(self, other: Self) -> Self { Self::from_bits(self.to_bits() ^ other.to_bits()) }
                fn bits_plus(self, other: Self) -> Self { Self::from_bits(self.to_bits().wrapping_add(other.to_bits())) }
                fn bits_minus(self, other: Self) -> Self { Self::from_bits(self.to_bits().wrapping_sub(other.to_bits())) }
            }
        }

        impl<S: Simd> Lanes for $wide<S> {
            type Scalar = $real;
            type Stored = [$real; <$real>::LINE];
            const LEN: usize = <$real>::LINE;
            inlined! {
                fn read(self, stored: &Self::Stored) -> Self { Self::simd_from(self.simd, *stored) }
                fn stored(self) -> Self::Stored { self.into() }
                fn splat(self, value: $real) -> Self { SimdBase::splat(self.simd, value) }
                fn load(self, values: &[$real]) -> Self { Self::from_slice(self.simd, &values[..<$real>::LINE]) }
                fn store(self, values: &mut [$real]) { self.store_slice(&mut values[..<$real>::LINE]) }
                fn fused(self, factor: Self, term: Self) -> Self { self.mul_add_precise(factor, term) }
                fn magnitude(self) -> Self { self.abs() }
                fn root(self) -> Self { self.sqrt() }
                fn if_below(self, other: Self, then: Self, otherwise: Self) -> Self { self.simd_lt(other).select(then, otherwise) }
                fn if_equal(self, other: Self, then: Self, otherwise: Self) -> Self { self.simd_eq(other).select(then, otherwise) }
                fn all_below(self, other: Self) -> bool { self.simd_lt(other).all_true() }
                fn any_below(self, other: Self) -> bool { self.simd_lt(other).any_true() }
                fn which_below(self, other: Self) -> u64 { self.simd_lt(other).to_bitmask() }
                // Unlike `bitcast`, `to_bits` and `from_bits` are not sure to be inlined.
                fn bits_left(self, shift: u32) -> Self { (self.bitcast::<$bits<S>>() << shift).bitcast() }
                fn bits_right(self, shift: u32) -> Self { (self.bitcast::<$bits<S>>() >> shift).bitcast() }
                fn bits_and(self, other: Self) -> Self { (self.bitcast::<$bits<S>>() & other.bitcast::<$bits<S>>()).bitcast() }
                fn bits_xor(self, other: Self) -> Self { (self.bitcast::<$bits<S>>() ^ other.bitcast::<$bits<S>>()).bitcast() }
                fn bits_plus(self, other: Self) -> Self { (self.bitcast::<$bits<S>>() + other.bitcast::<$bits<S>>()).bitcast() }
                fn bits_minus(self, other: Self) -> Self { (self.bitcast::<$bits<S>>() - other.bitcast::<$bits<S>>()).bitcast() }
            }
        }
    };
}

lanes!(f32, f32x16, u32x16);
lanes!(f64, f64x8, u64x8);
