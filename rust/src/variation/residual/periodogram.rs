//! The frequency at which a column repeats most strongly, for uneven places too.

use std::f64::consts::TAU;

use crate::vector::math::{cos, sin};
use crate::vector::{Aligned, Lanes, aligned, sums, vectorized};

/// The frequencies that are tried within the width of one peak.
const OVERSAMPLING: f64 = 4.0;

pub struct Wave {
    /// Of sin(`frequency`·x + `phase`).
    pub frequency: f64,
    pub phase: f64,
    /// How many independent frequencies it is the best of.
    pub rivals: f64,
}

/// Both columns are padded, `values` with 0. It tries up to `most_cycles` over the places' range,
/// and no more than the closest two can show.
pub fn strongest_wave(places: &[f32], values: &[f32], most_cycles: f64) -> Option<Wave> {
    let mut sorted = places.to_vec();
    sorted.sort_unstable_by(f32::total_cmp);
    sorted.dedup();
    let (low, span) = (sorted[0], f64::from(sorted[sorted.len() - 1] - sorted[0]));
    let gap = sorted.windows(2).map(|pair| pair[1] - pair[0]).reduce(f32::min)?;
    let rivals = most_cycles.min(span / f64::from(2.0 * gap));
    let step = TAU / (OVERSAMPLING * span);
    let angles = Aligned::from_iter(0, places.iter().map(|place| (place - low) * step as f32));
    let mut spectrum = vec![[0.0; 2]; (OVERSAMPLING * rivals) as usize];
    vectorized!(zero: f32 => transform(zero, &angles, values, &mut spectrum));
    let power = |&at: &usize| spectrum[at][0] * spectrum[at][0] + spectrum[at][1] * spectrum[at][1];
    let best = (0..spectrum.len()).max_by(|a, b| power(a).total_cmp(&power(b)))?;
    let (frequency, [with_cosine, with_sine]) = ((best + 1) as f64 * step, spectrum[best]);
    let phase = libm::atan2(with_cosine, with_sine) - frequency * f64::from(low);
    Some(Wave { frequency, phase, rivals })
}

/// The sums of `values` times the cosine and the sine of 1, 2, 3… times `angles`.
#[inline(always)]
fn transform<V: Lanes<Scalar = f32>>(
    zero: V,
    angles: &[f32],
    values: &[f32],
    out: &mut [[f64; 2]],
) {
    let [mut cosines, mut sines, mut imaginary] = [0.0; 3].map(|zero| aligned(zero, angles.len()));
    let mut real = Aligned::from_slice(0, values);
    for at in (0..angles.len()).step_by(V::LEN) {
        cos(zero.load(&angles[at..])).store(&mut cosines[at..]);
        sin(zero.load(&angles[at..])).store(&mut sines[at..]);
    }
    for totals in out {
        *totals = sums(
            zero,
            angles.len(),
            #[inline(always)]
            |at, [along, across]| {
                let (cosine, sine) = (zero.load(&cosines[at..]), zero.load(&sines[at..]));
                let (a, b) = (zero.load(&real[at..]), zero.load(&imaginary[at..]));
                let (a, b) = (a.fused(cosine, -(b * sine)), a.fused(sine, b * cosine));
                a.store(&mut real[at..]);
                b.store(&mut imaginary[at..]);
                [along + a, across + b]
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn it_finds_a_wave_at_uneven_places() {
        for seed in 0..30 {
            let mut rng = Rng::new(seed);
            let (frequency, phase) = (rng.between((2.0, 150.0)), rng.within(3.0));
            let places: Vec<f32> = (0..256).map(|_| rng.between((3.0, 13.0)) as f32).collect();
            let wave = |frequency: f64, phase: f64| {
                places.iter().map(move |&x| libm::sin(frequency * f64::from(x) + phase))
            };
            let values: Vec<f32> = wave(frequency, phase).map(|value| value as f32).collect();
            let found = strongest_wave(&places, &values, 300.0).unwrap();
            let agreement: f64 = wave(found.frequency, found.phase)
                .zip(wave(frequency, phase))
                .map(|(a, b)| a * b)
                .sum();
            assert!(agreement > 0.7 * 128.0, "seed {seed}: {frequency} and {}", found.frequency);
        }
    }
}
