//! The global minimum of a formula's loss, by many descents on a sample of the rows.
//!
//! Descents start in turn from new guesses, and from the best minimum with a few constants guessed
//! anew (basin hopping). The best few are then finished on more rows.

use std::time::Instant;

use super::formula::{Constant, Formula};
use super::problem::{Point, Problem};
use crate::error::invalid;
use crate::regression::dataset::Dataset;
use crate::regression::sampling::Subset;
use crate::{Result, Rng, Workers};

pub struct Fitter {
    pub workers: Workers,
    pub deadline: Option<Instant>,
    pub rng: Rng,
    /// How many guesses it has tried.
    pub guesses: u64,
}

impl Fitter {
    /// About `rows`, and more for each number that is fitted.
    pub fn sample(&mut self, data: &Dataset, formula: &Formula, rows: usize) -> Subset {
        let rows = rows + data.config.forms.rows_per_unknown * formula.unknowns();
        Subset::new(data, rows, &data.rare_rows.extremes, &mut self.rng)
    }

    fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// The formula at the minimum that is nearest to its values, and its loss.
    pub fn local(
        &self,
        (data, subset): (&Dataset, &Subset),
        formula: &Formula,
        stopping: (usize, f64),
    ) -> Result<(Formula, f64)> {
        let mut problem = Problem::new(data, formula, subset)?;
        let point = problem.minimise(problem.values(), stopping, &self.workers)?;
        Ok((problem.formula_at(&point.values), point.loss))
    }

    /// The formula at the lowest minimum. `effort` is a share of the usual patience.
    pub fn global(&mut self, data: &Dataset, formula: &Formula, effort: f64) -> Result<Formula> {
        let config = &data.config.forms;
        let [few, many] =
            [config.rows.0, config.rows.1].map(|rows| self.sample(data, formula, rows));
        let effort = effort * (config.rows.0 as f64 / few.rows.len() as f64).min(1.0);
        let minima = self.minima(&mut Problem::new(data, formula, &few)?, effort)?;
        let (mut problem, mut best) = (Problem::new(data, formula, &many)?, None::<Point>);
        for point in minima {
            let point = problem.minimise(point.values, config.finish, &self.workers)?;
            if problem.beats(point.loss, best.as_ref().map_or(f64::INFINITY, |best| best.loss)) {
                best = Some(point);
            }
        }
        let best = best.ok_or_else(|| {
            invalid!(
                "the form is undefined on some row for all the constants that were tried; look for \
                 a logarithm, a root or a divisor that meets 0 or a negative value"
            )
        })?;
        let mut formula = problem.formula_at(&best.values);
        let nonlinear = problem.slots.iter().filter(|slot| !slot.is_linear);
        let mut categories: Vec<usize> = nonlinear.filter_map(|slot| slot.category).collect();
        categories.sort_unstable();
        categories.dedup();
        for category in categories {
            formula = self.by_level(data, formula, category)?;
            formula = self.local((data, &many), &formula, config.finish)?.0;
        }
        Ok(formula)
    }

    /// Searches each level alone, as its minimum may be far from those of the others.
    fn by_level(
        &mut self,
        data: &Dataset,
        mut formula: Formula,
        category: usize,
    ) -> Result<Formula> {
        let (config, own) = (&data.config.forms, &data.categories[category]);
        let mut rows = vec![Vec::new(); own.levels];
        data.rows.iter().for_each(|&row| rows[own.codes[row] as usize].push(row));
        let effort = (config.searched_levels / own.levels as f64).min(1.0);
        for (level, rows) in rows.iter().enumerate().filter(|(_, rows)| !rows.is_empty()) {
            let spaced = rows.iter().copied().step_by(rows.len().div_ceil(config.rows.0));
            let narrowed = |one: &Constant| match one.category == Some(category) {
                true => Constant { category: None, values: vec![one.values[level]], ..one.clone() },
                false => Constant { is_fixed: true, ..one.clone() },
            };
            let constants = formula.constants.iter().map(narrowed).collect();
            let alone = Formula { tree: formula.tree.clone(), constants };
            let subset = Subset::of(data, spaced.collect());
            let mut problem = Problem::new(data, &alone, &subset)?;
            if let Some(best) = self.minima(&mut problem, effort)?.into_iter().next() {
                let best = problem.canonical(best, &self.workers)?;
                for slot in &problem.slots {
                    formula.constants[slot.constant].values[level] = best.values[slot.range.start];
                }
            }
        }
        Ok(formula)
    }

    /// The lowest few, from the best down. Of equals, the one from the formula's own values stays.
    fn minima(&mut self, problem: &mut Problem, effort: f64) -> Result<Vec<Point>> {
        let config = problem.data.config.forms;
        let slots = 0..problem.slots.len();
        let nonlinear: Vec<usize> = slots.filter(|&slot| !problem.slots[slot].is_linear).collect();
        let usual =
            config.patience.0 + config.patience.1 * nonlinear.len().min(config.most_nonlinear);
        let patience = if nonlinear.is_empty() { 1 } else { (effort * usual as f64) as usize + 3 };
        let (mut minima, mut improved, mut scans) = (Vec::<Point>::new(), 0, 0);
        for attempt in 0..config.most_patiences * patience {
            let best = minima.first();
            let is_done =
                |best: &Point| best.loss <= problem.floor() || attempt >= improved + patience;
            if best.is_some_and(|best| is_done(best) || self.is_late()) {
                break;
            }
            let (values, is_open) = self.starting_point(problem, &nonlinear, best, attempt);
            let mut start = Point { values: values.clone(), loss: f64::INFINITY };
            for _ in 0..if nonlinear.iter().any(|&slot| is_open[slot]) { config.guesses } else { 1 }
            {
                let guess = problem.guess(&values, is_open.clone(), &mut self.rng);
                let point = problem.solved(guess, false);
                start = if point.loss < start.loss { point } else { start };
                self.guesses += 1;
            }
            self.workers.check()?;
            if !start.loss.is_finite() {
                continue;
            }
            let point = problem.minimise(start.values.clone(), config.descent, &self.workers)?;
            let mut is_new = offer(problem, &mut minima, point);
            improved = if is_new { attempt } else { improved };
            // A descent from a wrong frequency may have led the other constants astray.
            let mut from =
                (scans == 0 || attempt % config.scan_interval == 0).then_some(start.values);
            while (is_new || from.is_some()) && scans < config.most_scans && !self.is_late() {
                let Some(values) = from.take().or(minima.first().map(|best| best.values.clone()))
                else {
                    break;
                };
                (is_new, scans) = (self.scan(problem, values, &mut minima)?, scans + 1);
                improved = if is_new { attempt } else { improved };
            }
        }
        Ok(minima)
    }

    /// The values that an attempt starts from, and which slots it guesses.
    fn starting_point(
        &mut self,
        problem: &Problem,
        nonlinear: &[usize],
        best: Option<&Point>,
        attempt: usize,
    ) -> (Vec<f64>, Vec<bool>) {
        let slots = &problem.slots;
        let Some(best) = best.filter(|_| attempt % 2 == 1 && nonlinear.len() > 1) else {
            let is_given = |at: usize| attempt == 0 && problem.formula.constants[at].has_start;
            return (problem.values(), slots.iter().map(|slot| !is_given(slot.constant)).collect());
        };
        // Constants that are written side by side belong together, as a peak's place and width do.
        let most = problem.data.config.forms.most_hopped.min(nonlinear.len() - 1);
        let (first, count) = (self.rng.below(nonlinear.len()), 1 + self.rng.below(most));
        let mut is_open: Vec<bool> = slots.iter().map(|slot| slot.is_linear).collect();
        nonlinear.iter().skip(first).take(count).for_each(|&slot| is_open[slot] = true);
        (best.values.clone(), is_open)
    }

    /// Moves each frequency in turn to its best peak. Returns whether that gave a new best minimum.
    fn scan(
        &self,
        problem: &mut Problem,
        mut values: Vec<f64>,
        minima: &mut Vec<Point>,
    ) -> Result<bool> {
        let (waves, mut is_new) = (problem.waves(&values), false);
        for &wave in waves.iter().filter(|wave| wave.power != 0.0) {
            let mut lowest = f64::INFINITY;
            for peak in problem.peaks((wave, &waves), &values.clone(), &self.workers)? {
                let start = problem.solved(peak, false).values;
                let point =
                    problem.minimise(start, problem.data.config.forms.descent, &self.workers)?;
                if point.loss < lowest {
                    (lowest, values) = (point.loss, point.values.clone());
                }
                is_new |= offer(problem, minima, point);
            }
        }
        Ok(is_new)
    }
}

/// Keeps `point` if it is among the lowest distinct minima. Returns whether it is clearly the best.
fn offer(problem: &Problem, minima: &mut Vec<Point>, point: Point) -> bool {
    let config = &problem.data.config.forms;
    let is_near =
        |other: &Point| (other.loss - point.loss).abs() <= config.distinct * point.loss.abs();
    if !point.loss.is_finite() {
        return false;
    }
    if let Some(near) = minima.iter_mut().find(|other| is_near(other)) {
        if problem.beats(point.loss, near.loss) {
            *near = point;
        }
        return false;
    }
    let place = minima.partition_point(|other| other.loss < point.loss);
    minima.insert(place, point);
    minima.truncate(config.minima);
    place == 0
}
