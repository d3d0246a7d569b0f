//! The kernels: one function applied to a block of cases.

use crate::functions::{Kernel, Meaning};
use crate::vector::{Lanes, Real, vectorized};
use crate::{Function, Kind, Node};

/// An argument of a kernel: `scale` times `values`. A weighted variable is its column with its
/// coefficient, and a constant is a column of ones, so leaves need no instruction of their own.
#[derive(Clone, Copy)]
pub struct Operand<'a, W> {
    pub values: &'a [W],
    pub scale: W,
}

/// Many uses of one function. On a few rows, a call for each would cost more than its work.
pub trait Batch<W> {
    /// Mark this `#[inline(always)]`.
    fn for_each(self, apply: impl Fn(&[Operand<W>; 3], &mut [W]));
}

/// The unit that cases are stored in: one real number, or 64 truth values.
pub trait Word: bytemuck::Pod + Send + Sync {
    const CASES: usize;
    /// Columns are padded to a multiple of this many words.
    const PADDING: usize;

    fn from_number(number: f64) -> Self;
    fn scaled(self, scale: Self) -> Self;
    fn supports(node: Node) -> bool;
    /// Operands are at least as long as `out`, even those that the function ignores.
    fn apply(function: Function, operands: &[Operand<Self>; 3], out: &mut [Self]);
    /// Applies `M` as [`apply`](Self::apply) does, to each of `batch`.
    fn apply_each<M: Meaning>(batch: impl Batch<Self>);
}

impl<T: Real> Word for T {
    const CASES: usize = 1;
    const PADDING: usize = T::LINE;

    fn from_number(number: f64) -> T {
        T::from_f64(number)
    }

    fn scaled(self, scale: T) -> T {
        self * scale
    }

    fn supports(_: Node) -> bool {
        true
    }

    #[inline(always)]
    fn apply(function: Function, operands: &[Operand<T>; 3], out: &mut [T]) {
        function.specialize(Apply { operands, out });
    }

    #[inline(never)]
    fn apply_each<M: Meaning>(batch: impl Batch<T>) {
        vectorized!(zero: T => batch.for_each(
            #[inline(always)]
            |operands, out| map::<M, _>(zero, operands, out)
        ));
    }
}

struct Apply<'a, T> {
    operands: &'a [Operand<'a, T>; 3],
    out: &'a mut [T],
}

impl<T: Real> Kernel for Apply<'_, T> {
    type Output = ();

    #[inline(never)]
    fn run<M: Meaning>(self) {
        let Self { operands, out } = self;
        vectorized!(zero: T => map::<M, _>(zero, operands, out));
    }
}

#[inline(always)]
fn map<M: Meaning, V: Lanes>(zero: V, operands: &[Operand<V::Scalar>; 3], out: &mut [V::Scalar]) {
    let [a, b, c] = [operands[0], operands[1.min(M::ARITY - 1)], operands[M::ARITY - 1]];
    let scales = [zero.splat(a.scale), zero.splat(b.scale), zero.splat(c.scale)];
    let count = out.len() / V::LEN;
    let (a, b, c) =
        (V::groups(a.values, count), V::groups(b.values, count), V::groups(c.values, count));
    zero.update(
        out,
        #[inline(always)]
        |at, _| {
            M::value([
                zero.read(&a[at]) * scales[0],
                zero.read(&b[at]) * scales[1],
                zero.read(&c[at]) * scales[2],
            ])
        },
    );
}

/// For each logic function, which of the terms 1, a, b, ab, c, ac, bc, abc it is the exclusive or
/// of, as masks. One formula then serves them all, with no branch to mispredict.
const TERMS: [[u64; 8]; Function::ALL.len()] = {
    let mut table = [[0; 8]; Function::ALL.len()];
    let mut entry = 0;
    while entry < table.len() * 64 {
        let (function, term, inputs) = (entry / 64, entry / 8 % 8, entry % 8);
        let value =
            Function::ALL[function].truth([inputs & 1 != 0, inputs & 2 != 0, inputs & 4 != 0]);
        if inputs & !term == 0 && matches!(value, Some(true)) {
            table[function][term] ^= u64::MAX;
        }
        entry += 1;
    }
    table
};

/// The terms that any function has. The compiler drops the others from the formula.
const USED_TERMS: [u64; 8] = {
    let (mut used, mut entry) = ([0; 8], 0);
    while entry < TERMS.len() * 8 {
        used[entry % 8] |= TERMS[entry / 8][entry % 8];
        entry += 1;
    }
    used
};

impl Word for u64 {
    const CASES: usize = 64;
    const PADDING: usize = 1;

    fn from_number(number: f64) -> u64 {
        if number > 0.0 { u64::MAX } else { 0 }
    }

    fn scaled(self, scale: u64) -> u64 {
        self & scale
    }

    fn supports(node: Node) -> bool {
        match node.kind {
            Kind::Function(function) => function.is_logic(),
            Kind::Variable { lag, .. } => lag == 0 && node.number == 1.0,
            Kind::Constant | Kind::Opaque { .. } => true,
        }
    }

    #[inline(never)]
    fn apply_each<M: Meaning>(batch: impl Batch<u64>) {
        vectorized!(batch.for_each(
            #[inline(always)]
            |operands, out| Self::apply(M::FUNCTION, operands, out)
        ));
    }

    #[inline(always)]
    fn apply(function: Function, [a, b, c]: &[Operand<u64>; 3], out: &mut [u64]) {
        let mut terms = TERMS[function as usize];
        for (term, is_used) in terms.iter_mut().zip(USED_TERMS) {
            *term &= is_used;
        }
        for (out, ((x, y), z)) in out.iter_mut().zip(a.values.iter().zip(b.values).zip(c.values)) {
            let (x, y, z) = (x & a.scale, y & b.scale, z & c.scale);
            let without_z = terms[0] ^ (x & terms[1]) ^ (y & (terms[2] ^ (x & terms[3])));
            let with_z = terms[4] ^ (x & terms[5]) ^ (y & (terms[6] ^ (x & terms[7])));
            *out = without_z ^ (z & with_z);
        }
    }
}

impl<W: Word> Operand<'_, W> {
    #[inline(always)]
    pub fn write_to(&self, out: &mut [W]) {
        for (out, value) in out.iter_mut().zip(self.values) {
            *out = value.scaled(self.scale);
        }
    }
}

/// A function's value on one row, or one vector of rows, with the bits that the kernels give.
#[inline(always)]
pub fn value_at<V: Lanes>(function: Function, arguments: [V; 3]) -> V {
    struct At<V>([V; 3]);

    impl<V: Lanes> Kernel for At<V> {
        type Output = V;

        #[inline(always)]
        fn run<M: Meaning>(self) -> V {
            M::value(self.0)
        }
    }

    function.specialize(At(arguments))
}
