//! Vector code chosen at run time: AVX-512, AVX2, NEON, or one number at a time.
//!
//! Every path gives the same bits. A multiply-add is fused exactly where the source says so, and
//! sums run over the same [`Real::LINE`] logical lanes.

mod lanes;
pub mod math;

use std::sync::LazyLock;

use aligned_vec::{AVec, ConstAlign};
pub use fearless_simd::Simd;
pub use lanes::{Lanes, Real};

#[cfg(target_arch = "x86_64")]
pub type Native = fearless_simd::Avx2;
#[cfg(target_arch = "aarch64")]
pub type Native = fearless_simd::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Native = fearless_simd::Fallback;

/// The bytes in a cache line, which is also the width of our vectors.
pub const LINE_BYTES: usize = 64;

/// A vector that starts on a cache line.
pub type Aligned<T> = AVec<T, ConstAlign<LINE_BYTES>>;

pub fn aligned<T: Clone>(value: T, len: usize) -> Aligned<T> {
    let mut values = Aligned::with_capacity(LINE_BYTES, len);
    values.resize(len, value);
    values
}

/// `values`, and then `padding` up to `len`.
pub fn padded<T: Real>(values: impl Iterator<Item = f64>, padding: f64, len: usize) -> Aligned<T> {
    let mut column = aligned(T::from_f64(padding), len);
    column.iter_mut().zip(values).for_each(|(place, value)| *place = T::from_f64(value));
    column
}

/// AVX-512, unless `GPMARK_VECTOR` is `avx2` or `portable`. The CPUs that count as having it are
/// Ice Lake, Zen 4 and later, whose clocks it does not slow.
#[cfg(target_arch = "x86_64")]
pub static AVX512: LazyLock<Option<fearless_simd::Avx512>> = LazyLock::new(|| {
    let wanted = std::env::var_os("GPMARK_VECTOR").is_none_or(|path| path != "avx2");
    fearless_simd::Level::new().as_avx512().filter(|_| wanted && NATIVE.is_some())
});

/// The CPU's usual vector unit, unless `GPMARK_VECTOR=portable` turns it off.
pub static NATIVE: LazyLock<Option<Native>> = LazyLock::new(|| {
    let wanted = std::env::var_os("GPMARK_VECTOR").is_none_or(|path| path != "portable");
    #[cfg(target_arch = "x86_64")]
    let found = fearless_simd::Level::new().as_avx2();
    #[cfg(target_arch = "aarch64")]
    let found = fearless_simd::Level::new().as_neon();
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let found = None;
    found.filter(|_| wanted)
});

/// Starts fetching the `len` values from each of `starts` into the cache.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(simd: Option<Native>, values: &[T], starts: [usize; 4], len: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = simd {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn fetch(simd: Avx2, line: *const i8) {
                _mm_prefetch::<_MM_HINT_T0>(line);
            }
        );
        for offset in (0..len).step_by(LINE_BYTES / size_of::<T>()) {
            for start in starts {
                fetch(simd, values.as_ptr().wrapping_add(start + offset).cast());
            }
        }
    }
}

/// Whether a line fits in one register.
pub fn has_wide_registers() -> bool {
    #[cfg(target_arch = "x86_64")]
    return AVX512.is_some();
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// The name of the path in use.
pub fn vector_path() -> &'static str {
    match *NATIVE {
        Some(_) if has_wide_registers() => "avx512",
        Some(_) if cfg!(target_arch = "aarch64") => "neon",
        Some(_) => "avx2",
        None => "portable",
    }
}

/// Compiles `$body` once for each path and runs the right one. In the first form `$zero` is a
/// zero of that path's [`Lanes`] type. The second is for loops that the compiler vectorises, which
/// are mostly too short to earn a copy for AVX-512. Whatever the body calls must be
/// `#[inline(always)]`, closures too, or it is compiled without the vector instructions.
macro_rules! vectorized {
    (@on $simd:ident, $zero:ident: $real:ty => $body:expr) => {
        $crate::vector::Simd::vectorize(
            $simd,
            #[inline(always)]
            || {
                let $zero = <$real as $crate::vector::Real>::wide_zero($simd);
                $body
            },
        )
    };
    (@usual $zero:ident: $real:ty => $body:expr) => {
        match *$crate::vector::NATIVE {
            Some(simd) => $crate::vector::vectorized!(@on simd, $zero: $real => $body),
            None => {
                let $zero = <$real as $crate::vector::Real>::from_f64(0.0);
                $body
            }
        }
    };
    ($zero:ident: $real:ty => $body:expr) => {
        match () {
            #[cfg(target_arch = "x86_64")]
            () if $crate::vector::AVX512.is_some() => {
                let simd = $crate::vector::AVX512.expect("it was just seen");
                $crate::vector::vectorized!(@on simd, $zero: $real => $body)
            }
            () => $crate::vector::vectorized!(@usual $zero: $real => $body),
        }
    };
    ($body:expr) => {
        $crate::vector::vectorized!(@usual _zero: f64 => $body)
    };
}
pub(crate) use vectorized;

/// `N` sums over `0..len`, a whole number of lines. `add(at, sums)` adds the terms that start at `at`.
#[inline(always)]
pub fn sums<V: Lanes, const N: usize>(
    zero: V,
    len: usize,
    mut add: impl FnMut(usize, [V; N]) -> [V; N],
) -> [f64; N] {
    let line = V::Scalar::LINE;
    let mut lanes = [[V::Scalar::from_f64(0.0); 16]; N];
    for lane in (0..line).step_by(V::LEN) {
        let mut partial = [zero; N];
        for index in 0..len / line {
            partial = add(index * line + lane, partial);
        }
        for (sum, lanes) in partial.iter().zip(&mut lanes) {
            sum.store(&mut lanes[lane..]);
        }
    }
    let mut totals = [0.0; N];
    for (total, lanes) in totals.iter_mut().zip(&mut lanes) {
        for half in [8, 4, 2, 1] {
            for lane in 0..if half < line { half } else { 0 } {
                lanes[lane] = lanes[lane] + lanes[lane + half];
            }
        }
        *total = lanes[0].to_f64();
    }
    totals
}
