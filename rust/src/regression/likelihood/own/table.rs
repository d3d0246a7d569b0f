//! A user's loss on some rows as pieces of parabolas, so that a search never calls their code.
//!
//! The pieces are four to an octave of the error, and a float's leading bits say which it is in.
//! They are exact for squared and absolute errors of any weight.

use super::profile::Profile;
use crate::eval::definition::Definition;
use crate::regression::likelihood::Rows;
use crate::vector::Real;

/// With more, a table could take too much memory.
pub const MOST_ROWS: usize = 1 << 15;
/// What is added to the size of a scaled error, so that the first piece starts at 0.
const START: f32 = 1.0 / (1 << 22) as f32;
/// The bits of a float that say where in its piece it is.
const WITHIN: u32 = 21;
/// On each side of the target. They reach to 1,024 of its deviations.
const PIECES: usize = 128;
/// The ends and the middles of one side's pieces.
const POINTS: usize = 2 * PIECES + 1;
/// The rows in one call of the user's function.
const BLOCK: usize = 16;
/// How often the place where a loss stops being defined is halved.
const BISECTIONS: usize = 22;

#[derive(Clone, Copy)]
struct Piece {
    value: f32,
    slope: f32,
    bend: f32,
    /// How far into it the loss is defined.
    reach: f32,
}

pub struct LossTable {
    /// For errors above 0, and then for those below.
    curves: Vec<[Piece; 2 * PIECES]>,
    /// Each row's curve. A loss of the error alone needs only one.
    of_row: Vec<u32>,
}

/// The size of the error at one of [`POINTS`].
fn size(point: usize) -> f64 {
    let shifted = f32::from_bits(START.to_bits() + ((point as u32) << (WITHIN - 1)));
    f64::from(shifted) - f64::from(START)
}

impl Piece {
    /// Through its losses at the start, the middle and the end, as far as it stays monotone.
    fn through([start, middle, end]: [f64; 3], width: f64) -> Self {
        // It ends where the loss is undefined.
        let end = if end.is_finite() { end } else { 2.0 * middle - start };
        let rise = if (middle + end).is_finite() { end - start } else { 0.0 };
        let bend = (2.0 * (start + end - 2.0 * middle)).max(-rise.abs()).min(rise.abs());
        Self {
            value: start as f32,
            slope: ((rise - bend) / width) as f32,
            bend: (bend / (width * width)) as f32,
            reach: f32::INFINITY,
        }
    }
}

impl LossTable {
    /// `target` and `floors` are in the user's units, and the table is in scaled ones.
    pub fn new(function: &Definition, profile: &Profile, target: &[f64], floors: &[f64]) -> Self {
        // Each point is a row and its scaled error.
        let losses = |points: &[(usize, f64)]| {
            let y = points.iter().map(|&(row, _)| target[row]).collect();
            let p = points.iter().map(|&(row, error)| target[row] - profile.scaling.scale * error);
            let mut losses = function.values(&[y, p.collect()]);
            for (loss, &(row, _)) in losses.iter_mut().zip(points) {
                let scaled = (*loss - floors[row]) / profile.unit;
                *loss = if scaled.abs() < 1e25 { scaled.max(0.0) } else { f64::NAN };
            }
            losses
        };
        let errors: Vec<f64> = [1.0, -1.0]
            .iter()
            .flat_map(|sign| (0..POINTS).map(move |at| sign * size(at)))
            .collect();
        let is_near = |(a, b): (&f64, &f64)| {
            (a - b).abs() <= 1e-4 * a + profile.least || a.is_nan() && b.is_nan()
        };
        let (mut table, mut last) = (Self { curves: Vec::new(), of_row: Vec::new() }, Vec::new());
        let mut edges = Vec::new();
        for rows in (0..target.len()).collect::<Vec<_>>().chunks(BLOCK) {
            let points = rows.iter().flat_map(|&row| errors.iter().map(move |&error| (row, error)));
            let values = losses(&points.collect::<Vec<_>>());
            for (&row, values) in rows.iter().zip(values.chunks_exact(2 * POINTS)) {
                if last.is_empty() || !values.iter().zip(&last).all(is_near) {
                    let curve = table.curves.len();
                    table.curves.push(std::array::from_fn(|piece| {
                        let at = 2 * piece + piece / PIECES;
                        let own = [values[at], values[at + 1], values[at + 2]];
                        if own[0].is_finite() && (own[1] + own[2]).is_nan() {
                            let (start, end) = (errors[at], errors[at + 2]);
                            edges.push(Edge { row, curve, piece, start, inside: start, end });
                        }
                        Piece::through(own, (errors[at + 2] - errors[at]).abs())
                    }));
                    last = values.to_vec();
                }
                table.of_row.push(table.curves.len() as u32 - 1);
            }
        }
        for _ in 0..if edges.is_empty() { 0 } else { BISECTIONS } {
            let middles: Vec<_> =
                edges.iter().map(|edge| (edge.row, edge.inside.midpoint(edge.end))).collect();
            for ((edge, middle), loss) in edges.iter_mut().zip(&middles).zip(losses(&middles)) {
                *(if loss.is_nan() { &mut edge.end } else { &mut edge.inside }) = middle.1;
            }
        }
        for Edge { curve, piece, start, inside, .. } in edges {
            table.curves[curve][piece].reach = (inside - start).abs() as f32;
        }
        table
    }

    /// As [`OwnLoss::write_losses`](super::OwnLoss::write_losses), for errors that are finite.
    pub fn write_losses<T: Real>(&self, rows: &mut Rows<T>) {
        const LAST: u32 = START.to_bits() + ((PIECES as u32) << WITHIN) - 1;
        let given = rows.target.iter().zip(rows.outputs).zip(&self.of_row);
        let written = rows.weighted.iter_mut().zip(rows.sqrt_weights.iter_mut());
        for (((&target, &output), &curve), (loss, rise)) in given.zip(written) {
            let error = (target - output).to_f64() as f32;
            let bits = (error.abs() + START).to_bits().min(LAST);
            let within = f32::from_bits(bits) - f32::from_bits(bits >> WITHIN << WITHIN);
            let place = (bits.wrapping_sub(START.to_bits()) >> WITHIN) as usize % PIECES;
            let side = usize::from(error.is_sign_negative());
            let piece = self.curves[curve as usize][side * PIECES + place];
            let (bent, is_defined) = (piece.bend * within, within <= piece.reach);
            let value = piece.value + within * (piece.slope + bent);
            *loss = T::from_f64(f64::from(if is_defined { value } else { f32::NAN }));
            *rise = T::from_f64(f64::from(piece.slope + bent + bent));
        }
    }
}

/// A piece in which the loss stops being defined, between the errors `inside` and `end`.
struct Edge {
    row: usize,
    curve: usize,
    piece: usize,
    start: f64,
    inside: f64,
    end: f64,
}
