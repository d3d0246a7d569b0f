//! Finds the columns that tell the time, and whether the rows are even steps of it.

use super::cells::cleaned;
use super::{Pattern, TableFile, whole_match};
use crate::{Error, Result};

/// With a unit or without. A capital T is more often a temperature.
static CLOCK_NAME: Pattern =
    whole_match!(r"(t|(?i:time|date|datetime|timestamp))([ _]?[(\[].*|_(ms|s|sec|min|h))?");

/// Each way to read a column as times, since 01/02 may be January or February.
pub type Readings = Vec<Vec<f64>>;

pub struct Clock {
    pub columns: Vec<String>,
    /// The column and the index at which the time first skips or goes back.
    pub fault: Option<(String, usize)>,
}

impl TableFile {
    /// Of the columns with these names, the dates, and the numbers that are named and run as time
    /// does. `read_times` reads dates as seconds.
    pub fn clock(
        &mut self,
        names: Vec<String>,
        read_times: impl Fn(&[Option<String>]) -> Result<Readings>,
    ) -> Result<Clock> {
        let (mut found, mut dates) = (Vec::new(), Vec::new());
        for name in names {
            match self.numbers(&name) {
                Ok(Ok(values)) if CLOCK_NAME.is_match(&name) && has_trend(&values) => {
                    found.push((name, vec![values]));
                }
                Ok(Err(other)) if other.kind == "dates" => {
                    let texts = self.texts(&[&name])?.remove(0);
                    let words: Vec<_> =
                        texts.iter().map(|c| cleaned(c).map(String::from)).collect();
                    found.push((name, read_times(&words)?));
                    dates.push(words);
                }
                Ok(_) | Err(Error::Invalid(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if let ([days, hours], Some((_, readings))) = (&dates[..], found.last_mut()) {
            // The day and the time of day may stand apart.
            let join = |(day, hour): (&Option<_>, &Option<_>)| {
                Some(format!("{} {}", day.as_ref()?, hour.as_ref()?))
            };
            readings.extend(read_times(&days.iter().zip(hours).map(join).collect::<Vec<_>>())?);
        }
        let readable = found.iter().filter(|(_, readings)| !readings.is_empty());
        let faults = readable.map(|(name, readings)| (name, uneven_steps(readings)));
        let fewest = faults.min_by_key(|(_, rows)| rows.len());
        let fault = fewest.and_then(|(name, rows)| Some((name.clone(), *rows.first()?)));
        Ok(Clock { columns: found.into_iter().map(|(name, _)| name).collect(), fault })
    }
}

/// Whether nearly all steps go one way.
fn has_trend(values: &[f64]) -> bool {
    let signs = values.windows(2).filter_map(|pair| pair[1].partial_cmp(&pair[0]));
    signs.map(|sign| f64::from(sign as i8)).sum::<f64>().abs() > 0.8 * (values.len() - 1) as f64
}

/// The rows that go back or skip, in the reading of the times that has the fewest.
pub fn uneven_steps(readings: &[Vec<f64>]) -> Vec<usize> {
    let uneven = |times: &Vec<f64>| -> Vec<usize> {
        let step = |row: usize| times[row] - times[row - 1];
        let mut known: Vec<_> = (1..times.len()).map(step).filter(|step| !step.is_nan()).collect();
        known.sort_unstable_by(f64::total_cmp);
        // Half a step's leeway allows for jitter, and for months.
        let longest = match known.len() {
            0 => 0.0,
            count => 1.5 * known[(count - 1) / 2].midpoint(known[count / 2]),
        };
        (1..times.len()).filter(|&row| !(step(row) > 0.0 && step(row) <= longest)).collect()
    };
    readings.iter().map(uneven).min_by_key(Vec::len).unwrap_or_default()
}
