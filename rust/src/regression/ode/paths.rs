//! Measured trajectories, and their inputs between the rows.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::problem::mean_and_deviation;

/// How an input moves from one row to the next.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Interpolation {
    Hold,
    Linear,
    Cubic,
}

impl Interpolation {
    pub const ALL: [Self; 3] = [Self::Hold, Self::Linear, Self::Cubic];

    /// A signal that mostly keeps its value moves in steps.
    pub fn likely(values: &[f64]) -> Self {
        let kept = values.windows(2).filter(|pair| pair[0] == pair[1]).count();
        if 2 * kept > values.len() { Self::Hold } else { Self::Linear }
    }

    /// The polynomial in the time since `row`, from its constant up.
    fn curve(self, times: &[f64], values: &[f64], row: usize) -> [f64; 4] {
        if self == Self::Hold || row + 1 == times.len() {
            return [values[row], 0.0, 0.0, 0.0];
        }
        let count = if self == Self::Cubic { times.len().min(4) } else { 2 };
        let first = (row + 1).saturating_sub(count / 2).min(times.len() - count);
        let (knots, mut differences) = (&times[first..first + count], [0.0; 4]);
        differences[..count].copy_from_slice(&values[first..first + count]);
        for level in 1..count {
            for at in (level..count).rev() {
                differences[at] =
                    (differences[at] - differences[at - 1]) / (knots[at] - knots[at - level]);
            }
        }
        (0..count).rev().fold([0.0; 4], |[a, b, c, d], at| {
            let shift = times[row] - knots[at];
            [differences[at] + shift * a, a + shift * b, b + shift * c, c + shift * d]
        })
    }
}

/// One or more trajectories, one after another.
#[derive(Clone)]
pub struct Paths {
    pub times: Vec<f64>,
    /// A column for each measured state.
    pub states: Vec<Vec<f64>>,
    pub inputs: Vec<Vec<f64>>,
    /// The rows of each trajectory, in which the times rise.
    pub pieces: Vec<Range<usize>>,
    /// The derivative that the equations give.
    pub order: usize,
    pub interpolation: Vec<Interpolation>,
    /// For each row and input.
    curves: Vec<[f64; 4]>,
}

impl Paths {
    pub fn new(
        times: Vec<f64>,
        (states, inputs): (Vec<Vec<f64>>, Vec<Vec<f64>>),
        lengths: &[usize],
        order: usize,
        interpolation: Vec<Interpolation>,
    ) -> Self {
        let next = |end: &mut usize, length: &usize| {
            *end += length;
            Some(*end - length..*end)
        };
        let pieces = lengths.iter().scan(0, next).collect();
        Self { times, states, inputs, pieces, order, interpolation: vec![], curves: vec![] }
            .interpolated(interpolation)
    }

    pub fn interpolated(mut self, interpolation: Vec<Interpolation>) -> Self {
        self.curves.clear();
        for piece in &self.pieces {
            for row in 0..piece.len() {
                self.curves.extend(self.inputs.iter().zip(&interpolation).map(|(values, way)| {
                    way.curve(&self.times[piece.clone()], &values[piece.clone()], row)
                }));
            }
        }
        Self { interpolation, ..self }
    }

    pub fn rows(&self) -> usize {
        self.times.len()
    }

    pub fn longest(&self) -> usize {
        self.pieces.iter().map(Range::len).max().unwrap_or(0)
    }

    /// Each input's value, so long after `row`.
    #[inline(always)]
    pub fn inputs_at(&self, row: usize, time: f64) -> impl Iterator<Item = f64> {
        let count = self.inputs.len();
        let curves = self.curves[row * count..][..count].iter();
        curves.map(move |[a, b, c, d]| a + time * (b + time * (c + time * d)))
    }

    /// The trajectories, each cut into equal parts of at most about `length` rows.
    pub fn cut(&self, length: usize) -> Vec<Range<usize>> {
        let parts = |piece: &Range<usize>| {
            let (start, rows) = (piece.start, piece.len());
            let count = ((rows + length / 2) / length).max(1);
            (0..count).map(move |at| start + at * rows / count..start + (at + 1) * rows / count)
        };
        self.pieces.iter().flat_map(parts).collect()
    }

    /// The largest change of any signal from row to row, against its deviation.
    pub fn pace(&self) -> f64 {
        let own = |values: &Vec<f64>| {
            let pairs = self.pieces.iter().flat_map(|piece| values[piece.clone()].windows(2));
            let squares: f64 = pairs.map(|pair| (pair[1] - pair[0]) * (pair[1] - pair[0])).sum();
            (squares / self.rows() as f64).sqrt() / spread(values)
        };
        self.states.iter().chain(&self.inputs).map(own).fold(0.0, f64::max)
    }

    /// The means of every `bin` rows. If there are over `most`, only evenly spread stretches of
    /// about `stretch` are kept.
    pub fn reduced(&self, bin: usize, most: usize, stretch: usize) -> Self {
        let is_cut = self.rows() / bin > most;
        let mut parts = if is_cut { self.cut(stretch * bin) } else { self.pieces.clone() };
        if is_cut {
            // The golden ratio keeps the choice out of step with any period of the signals.
            let phase = |part: usize| (part as f64 * 0.618_033_988_749_895).fract();
            let share = (most * bin) as f64 / self.rows() as f64;
            let kept = parts.into_iter().enumerate().filter(|&(at, _)| phase(at) < share);
            parts = kept.map(|(_, part)| part).collect();
        }
        let width = |part: &Range<usize>| bin.min(part.len() / 8).max(1);
        let means = |values: &Vec<f64>| -> Vec<f64> {
            let bins = parts.iter().flat_map(|part| values[part.clone()].chunks_exact(width(part)));
            let mean = |bin: &[f64]| {
                bin[0] + bin.iter().map(|value| value - bin[0]).sum::<f64>() / bin.len() as f64
            };
            bins.map(mean).collect()
        };
        let lengths: Vec<usize> = parts.iter().map(|part| part.len() / width(part)).collect();
        let signals =
            (self.states.iter().map(means).collect(), self.inputs.iter().map(means).collect());
        Self::new(means(&self.times), signals, &lengths, self.order, self.interpolation.clone())
    }
}

/// The deviation, or the size of values that never change.
pub fn spread(values: &[f64]) -> f64 {
    let (mean, deviation) = mean_and_deviation(values, &vec![1.0; values.len()]);
    let sizes = [deviation, mean.abs()].into_iter();
    sizes.into_iter().find(|&size| size > 1e-12 * mean.abs()).unwrap_or(1.0)
}
