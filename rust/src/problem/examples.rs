//! Small made-up tables to try things on. The last column of each is its target.

use super::synthetic::{Columns, Draws, computed};
use crate::Result;

/// For regression: a car's stopping distance. `mass` has no effect on it.
pub fn braking() -> Result<Columns> {
    let mut table = readings(300, &[SPEED, ("reaction", 0.6, 2.0, 2), GRIP, MASS]);
    let distance = computed("speed*reaction + speed^2/(2*9.81*grip)", &table)?;
    table.push(("distance", rounded(noisy(distance, 1.0), 1)));
    Ok(table)
}

/// For regression on an untidy table: braking tests on a dry (0), wet (1) or snowy (2) road. `day`
/// has no effect, and a few reaction times were not written down.
pub fn stops() -> Result<Columns> {
    let [day, surface] = [("day", 0.0, 89.0, 0), ("surface", -0.49, 2.49, 0)];
    let mut table = readings(240, &[day, surface, SPEED, ("reaction", 0.7, 1.3, 2)]);
    let grip = "if(surface < 0.5, 0.8, if(surface < 1.5, 0.5, 0.25))";
    let exact = computed(&format!("speed*reaction + speed^2/(2*9.81*{grip})"), &table)?;
    let factors = noisy(vec![1.0; exact.len()], 0.07);
    let distance = exact.iter().zip(factors).map(|(exact, factor)| exact * factor).collect();
    table[3].1.iter_mut().skip(2).step_by(23).for_each(|reaction| *reaction = f64::NAN);
    table.push(("distance", rounded(distance, 1)));
    Ok(table)
}

/// For classification: whether a car holds (0) or skids (1) in a bend.
pub fn bends() -> Result<Columns> {
    let mut table = readings(400, &[SPEED, ("radius", 20.0, 150.0, 0), GRIP]);
    let loads = noisy(computed("speed^2/(9.81*radius*grip)", &table)?, 0.05);
    table.push(("outcome", loads.iter().map(|&load| f64::from(load > 1.0)).collect()));
    Ok(table)
}

/// For system identification: a temperature that follows a heater's current.
pub fn oven() -> Result<Columns> {
    let (_, levels) = readings(60, &[("current", 0.0, 5.0, 1)]).remove(0);
    let current: Vec<f64> = levels.into_iter().flat_map(|level| [level; 10]).collect();
    let mut temperature = vec![20.0; current.len()];
    for k in 2..current.len() {
        temperature[k] = 0.9 * temperature[k - 1] + 0.8 * current[k - 2] * current[k - 2] + 2.0;
    }
    Ok(vec![("current", current), ("temperature", rounded(noisy(temperature, 0.1), 2))])
}

/// A name, a low and a high value, and the decimals to round to.
type Reading = (&'static str, f64, f64, u32);

const SPEED: Reading = ("speed", 5.0, 35.0, 1);
const GRIP: Reading = ("grip", 0.3, 0.9, 2);
const MASS: Reading = ("mass", 900.0, 2400.0, 0);

fn readings(rows: usize, columns: &[Reading]) -> Columns {
    let mut draws = Draws::new(0, 0);
    let draw = |&(name, low, high, decimals): &Reading| {
        (name, rounded(draws.uniform(low, high, rows), decimals))
    };
    columns.iter().map(draw).collect()
}

/// The noise is nearly normal: the sum of three uniform draws.
fn noisy(values: Vec<f64>, deviation: f64) -> Vec<f64> {
    let mut draws = Draws::new(1, 0);
    let [a, b, c] = [(); 3].map(|()| draws.uniform(-deviation, deviation, values.len()));
    values.iter().enumerate().map(|(row, value)| value + (a[row] + b[row] + c[row])).collect()
}

fn rounded(values: Vec<f64>, decimals: u32) -> Vec<f64> {
    let scale = f64::from(10u32.pow(decimals));
    values.iter().map(|value| (value * scale).round_ties_even() / scale).collect()
}
