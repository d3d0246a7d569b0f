//! How one step of a path carries small changes on.

use super::scorer::Scorer;

/// By the exponential midpoint rule. `slope(state, rate, step)` is an entry of the Jacobian.
pub fn transitions(
    scorer: &Scorer,
    lengths: &[f64],
    slope: impl Fn(usize, usize, usize) -> f64,
) -> Vec<f64> {
    // With a known size the compiler unrolls the loops.
    match scorer.scales.len() {
        1 => exponentials(1, scorer, lengths, slope),
        2 => exponentials(2, scorer, lengths, slope),
        3 => exponentials(3, scorer, lengths, slope),
        count => exponentials(count, scorer, lengths, slope),
    }
}

#[inline(always)]
fn exponentials(
    count: usize,
    scorer: &Scorer,
    lengths: &[f64],
    slope: impl Fn(usize, usize, usize) -> f64,
) -> Vec<f64> {
    let (given, size) = (scorer.paths.states.len(), count * count);
    let (lower, mut room) = (count - given, vec![0.0; 5 * size]);
    let mut out = Vec::with_capacity(lengths.len() * count * (count + given));
    let (jacobian, room) = room.split_at_mut(size);
    let (integral, room) = room.split_at_mut(size);
    let (power, room) = room.split_at_mut(size);
    let (product, ratios) = room.split_at_mut(size);
    (0..size).for_each(|at| ratios[at] = scorer.scales[at % count] / scorer.scales[at / count]);
    let unit = |at: usize| f64::from(at / count == at % count);
    let multiply = |a: &[f64], b: &[f64], out: &mut [f64]| {
        for (at, out) in out[..size].iter_mut().enumerate() {
            *out = (0..count)
                .map(|inner| a[at / count * count + inner] * b[inner * count + at % count])
                .sum();
        }
    };
    for (step, &length) in lengths.iter().enumerate() {
        for (at, entry) in jacobian.iter_mut().enumerate() {
            let (row, state) = (at / count, at % count);
            *entry = if row < lower {
                f64::from(state == row + given)
            } else {
                slope(state, row - lower, step)
            };
        }
        let norm = jacobian.iter().zip(&*ratios).map(|(a, b)| (a * b).abs()).fold(0.0, f64::max);
        let (mut length, mut halvings) = (length, 0);
        while norm * length > 0.5 && halvings < 40 {
            (length, halvings) = (0.5 * length, halvings + 1);
        }
        (0..size).for_each(|at| integral[at] = unit(at) + 0.25 * length * jacobian[at]);
        for share in [1.0 / 3.0, 0.5] {
            multiply(jacobian, integral, product);
            (0..size).for_each(|at| integral[at] = unit(at) + share * length * product[at]);
        }
        integral.iter_mut().for_each(|entry| *entry *= length);
        multiply(jacobian, integral, power);
        (0..size).for_each(|at| power[at] += unit(at));
        for _ in 0..halvings {
            multiply(power, integral, product);
            (0..size).for_each(|at| integral[at] += product[at]);
            multiply(power, power, product);
            power.copy_from_slice(product);
        }
        for (power, integral) in power.chunks_exact(count).zip(integral.chunks_exact(count)) {
            out.extend(power.iter().chain(&integral[lower..]));
        }
    }
    out
}
