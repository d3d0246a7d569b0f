//! How a change to one step of a free run spreads to all later ones.

use crate::eval::derivatives::Columns;
use crate::eval::recurrence::{Feedback, LANES, Runs};
use crate::vector::{Aligned, Lanes, aligned, vectorized};

/// An equation's use of a variable that is fed back.
#[derive(Clone, Copy)]
pub struct Link {
    pub equation: usize,
    pub variable: usize,
    pub source: Feedback,
}

/// The system, linearised along a run.
pub struct Sensitivities {
    pub links: Vec<Link>,
    /// For each link, the equation's derivative by the variable.
    pub slopes: Columns<f64>,
    /// By step, equation, column and lane. A step must wait for the last, but its columns and lanes
    /// need not wait for each other.
    buffer: Aligned<f64>,
}

impl Sensitivities {
    pub fn new(width: usize) -> Self {
        Self { links: Vec::new(), slopes: Columns::new(width), buffer: aligned(0.0, 0) }
    }

    /// Where a run still reads measured values, nothing is passed on.
    pub fn cut_at_starts(&mut self, runs: &Runs) {
        let slopes = self.slopes.first(self.links.len()).chunks_exact_mut(runs.ages.len());
        for (link, slopes) in self.links.iter().zip(slopes) {
            let lag = link.source.lag as f64;
            vectorized!(for (slope, &age) in slopes.iter_mut().zip(&runs.ages) {
                *slope = if age < lag { 0.0 } else { *slope };
            });
        }
    }

    /// Each of `direct` is a column of changes to each of some `equations`. For each, `out` gets
    /// the changes that follow in each `scored` equation, times that one's weights.
    pub fn spread(
        &mut self,
        (runs, equations): (&Runs, usize),
        direct: &[f64],
        scored: &[(usize, &[f64])],
        out: &mut [f64],
    ) {
        let (width, batch) = (runs.ages.len(), if runs.stride == 1 { 32 } else { 8 });
        let outs = out.chunks_mut(batch * scored.len() * width);
        for (direct, out) in direct.chunks(batch * equations * width).zip(outs) {
            match runs.stride {
                1 => self.spread_batch::<1>(width, equations, direct, scored, out),
                _ => self.spread_batch::<LANES>(width, equations, direct, scored, out),
            }
        }
    }

    fn spread_batch<const STRIDE: usize>(
        &mut self,
        width: usize,
        equations: usize,
        direct: &[f64],
        scored: &[(usize, &[f64])],
        out: &mut [f64],
    ) {
        let span = (direct.len() / (equations * width) * STRIDE).next_multiple_of(LANES);
        let (row, steps) = (equations * span, width / STRIDE);
        if self.buffer.len() < steps * row {
            self.buffer.resize(steps * row, 0.0);
        }
        let buffer = &mut self.buffer[..steps * row];
        if STRIDE == 1 {
            buffer.fill(0.0);
        }
        vectorized!(for (at, values) in direct.chunks_exact(width).enumerate() {
            let first = at % equations * span + at / equations * STRIDE;
            for (step, values) in buffer.chunks_exact_mut(row).zip(values.chunks_exact(STRIDE)) {
                step[first..first + STRIDE].copy_from_slice(values);
            }
        });
        let (links, slopes) = (&self.links[..], &*self.slopes.first(self.links.len()));
        vectorized!(zero: f64 => propagate::<_, STRIDE>(zero, links, slopes, buffer, [span, row]));
        vectorized!(for (at, out) in out.chunks_exact_mut(width).enumerate() {
            let (equation, weights) = scored[at % scored.len()];
            let first = equation * span + at / scored.len() * STRIDE;
            let pairs = out.chunks_exact_mut(STRIDE).zip(weights.chunks_exact(STRIDE));
            for (step, (out, weights)) in buffer.chunks_exact(row).zip(pairs) {
                let values = &step[first..first + STRIDE];
                (0..STRIDE).for_each(|lane| out[lane] = values[lane] * weights[lane]);
            }
        });
    }
}

/// Adds to each step its earlier steps, times the slopes at those lags. A step has `row` numbers,
/// `span` for each equation.
#[inline(always)]
fn propagate<V: Lanes<Scalar = f64>, const STRIDE: usize>(
    zero: V,
    links: &[Link],
    slopes: &[f64],
    buffer: &mut [f64],
    [span, row]: [usize; 2],
) {
    let (steps, groups) = (buffer.len() / row, LANES / V::LEN);
    for step in 0..steps {
        let (earlier, now) = buffer.split_at_mut(step * row);
        for (at, link) in links.iter().enumerate() {
            let Some(from) = step.checked_sub(link.source.lag) else { continue };
            let from =
                V::groups(&earlier[from * row + link.source.equation * span..], span / V::LEN);
            let slopes = &slopes[(at * steps + step) * STRIDE..][..STRIDE];
            zero.update(
                &mut now[link.equation * span..][..span],
                #[inline(always)]
                |at, sum| {
                    let slope = match STRIDE {
                        1 => zero.splat(slopes[0]),
                        _ => zero.load(&slopes[at % groups * V::LEN..]),
                    };
                    zero.read(&from[at]).fused(slope, sum)
                },
            );
        }
    }
}
