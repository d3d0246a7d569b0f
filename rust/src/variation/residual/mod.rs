//! Adds the terms that a formula's residuals call for.
//!
//! A score test costs a few dot products, where a fit costs hundreds. So each child is the best of
//! many candidates, as in orthogonal matching pursuit, and the same test serves a sum within a
//! bracket or a call.

mod library;
mod local;
mod periodogram;
mod scan;

use library::Feature;
pub use library::Library;
use periodogram::{Wave, strongest_wave};
use scan::{Scan, times, without_outlier};

use super::Variation;
use crate::Function::{Cos, Div, Exp, Sin};
use crate::algebra::normal_form::{Base, Sum};
use crate::algorithm::Breeder;
use crate::regression::config;
use crate::regression::model::TableObjective;
use crate::regression::search::Search;
use crate::vector::Aligned;
use crate::{Individual, Result, Rng};

/// An offset that changes nothing, and gives the formula a slope by its sum.
const PROBE: f64 = 1e-6;

pub struct ResidualTerms<'a>(pub &'a Search);

impl Variation for ResidualTerms<'_> {
    fn vary(&self, children: &mut [Individual], breeder: &mut Breeder) -> Result<()> {
        let (search, archive, data) = (self.0, breeder.archive, &self.0.data);
        if data.varying.is_empty() || search.stage.residual_rates == (0.0, 0.0) {
            return Ok(());
        }
        let scratch = || TableObjective::new(&search.single);
        breeder.replace_each(children, scratch, |objective, tree, _, rng| {
            let ((fresh, spent), draw) = (search.stage.residual_rates, rng.unit());
            let formula = (draw < fresh.max(spent)).then(|| data.algebra.read(&tree()))?;
            let is_spent = archive.visits(formula.outline()) >= data.config.evolution.most_visits;
            (draw < if is_spent { spent } else { fresh }).then_some(())?;
            let grown = TermSearch { search, config: &data.config.residuals, objective, rng }
                .grown(formula)?;
            data.algebra.tree(&data.model.genotype(grown))
        })
    }
}

struct TermSearch<'a, 's> {
    search: &'s Search,
    config: &'s config::Residuals,
    objective: &'a mut TableObjective<'s, f32>,
    rng: &'a mut Rng,
}

/// A sum of a formula, and what can be tested there.
struct Site<'a> {
    sum: &'a mut Sum,
    scan: Scan,
    /// The formula's weighted slopes by the sum.
    slopes: Aligned<f32>,
    /// Its value where the user's formula would have 0.
    zero: f64,
    /// The formula's brackets and calls.
    own: Vec<Feature>,
}

impl TermSearch<'_, '_> {
    fn grown(&mut self, mut formula: Sum) -> Option<Sum> {
        let (config, mut bases) = (self.config, Vec::new());
        formula.collect_bases(&mut bases);
        let mut own = Vec::new();
        for _ in 0..bases.len().min(config.own_factors) {
            let base =
                self.search.data.algebra.tidy(bases[self.rng.below(bases.len())].clone().into());
            let power =
                if self.search.data.algebra.allows(Div) { self.rng.choose(&[1, -1]) } else { 1 };
            own.extend(self.feature(self.search.data.algebra.raise(base, power)));
        }
        let is_inner = !bases.is_empty() && self.rng.chance(config.inner);
        let place = if is_inner { 1 + self.rng.below(formula.count_sums().max(2) - 1) } else { 0 };

        // The sum's offset is the parameter whose slopes are wanted.
        let offset = std::mem::replace(&mut formula.nth_sum(place)?.offset, f64::NAN);
        let index = formula.parameters().iter().position(|number| number.is_nan())?;
        formula.nth_sum(place)?.offset = if offset == 0.0 { PROBE } else { offset };
        let (jacobian, residuals) = self.objective.linearised(&mut formula)?;
        let slopes =
            Aligned::from_slice(0, &jacobian[index * residuals.len()..][..residuals.len()]);
        let scan = Scan::new(jacobian, &without_outlier(residuals));
        let zero = if place == 0 { self.search.data.target_scaling.scaled(0.0) } else { 0.0 };
        let mut site = Site { sum: formula.nth_sum(place)?, scan, slopes, zero, own };

        match self.rng.weighted(&config.odds) {
            0 => self.add_products(&mut site)?,
            1 => self.change_term(&mut site)?,
            2 => self.add_local(&mut site)?,
            3 => self.add_wave(&mut site)?,
            _ => self.bend(&mut site)?,
        }
        Some(self.search.data.algebra.tidy(formula))
    }

    fn feature(&mut self, formula: Sum) -> Option<Feature> {
        Feature::new(self.search, self.objective, formula)
    }

    /// One of the site's terms with the slopes by its weight, and else 1 with those by the sum.
    fn start(&mut self, site: &Site, is_term: bool) -> (Sum, Aligned<f32>) {
        if !is_term || site.sum.terms.is_empty() {
            return (1.0.into(), site.slopes.clone());
        }
        let term = site.sum.terms[self.rng.below(site.sum.terms.len())].clone();
        let mut term = Sum { offset: 0.0, terms: vec![term] };
        let slopes = times(&site.slopes, &self.objective.values(&mut term));
        (term, slopes)
    }

    /// The product, built a factor at a time, that best explains the residuals when `slopes` weigh
    /// it. They are left multiplied by it.
    fn best_product(&mut self, site: &mut Site, slopes: &mut Aligned<f32>) -> Option<(Sum, f64)> {
        let (search, config, library) = (self.search, self.config, &self.search.library);
        let (mut product, mut weight, mut length, mut price) = (None, 0.0, f64::INFINITY, 0.0);
        let calls = if self.rng.chance(config.plain) { 0 } else { config.calls };
        for _ in 0..config.most_factors {
            let mut features = library.powers(search, self.objective, config.powers, self.rng);
            features.extend(library.calls(search, self.objective, calls, self.rng));
            let tested = features.into_iter().chain(&site.own).filter_map(|feature| {
                let (share, weight) = site.scan.test(slopes, &feature.values);
                (share > 0.0)
                    .then(|| (libm::log(1.0 - share) + price + feature.price, weight, feature))
            });
            let Some(best) =
                tested.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|best| best.0 < length)
            else {
                break;
            };
            (length, weight, price) = (best.0, best.1, price + best.2.price);
            *slopes = times(slopes, &best.2.values);
            let before = product.unwrap_or(1.0.into());
            product = Some(search.data.algebra.multiply(before, best.2.formula.clone()));
        }
        Some((product?, weight))
    }

    fn add(&self, site: &mut Site, term: Sum, weight: f64) {
        *site.sum = std::mem::take(site.sum).plus(term.times(self.config.step * weight));
    }

    fn add_products(&mut self, site: &mut Site) -> Option<()> {
        for count in 0..self.config.most_terms {
            let is_term = self.rng.chance(self.config.on_term);
            let (start, mut slopes) = self.start(site, is_term);
            let Some((product, weight)) = self.best_product(site, &mut slopes) else {
                return (count > 0).then_some(());
            };
            self.add(site, self.search.data.algebra.multiply(start, product), weight);
            if !self.rng.chance(self.config.further_term) {
                break;
            }
            site.scan.include(slopes);
        }
        Some(())
    }

    /// A term or the whole sum: t → t·m, t·(1 + c·m)ᵖ or t·exp(c·m). To first order the last two are alike.
    fn change_term(&mut self, site: &mut Site) -> Option<()> {
        let algebra = &self.search.data.algebra;
        let (term, mut slopes) = match self.rng.chance(self.config.whole_sum) {
            true => {
                let mut whole = site.sum.clone().plus((-site.zero).into());
                let slopes = times(&site.slopes, &self.objective.values(&mut whole));
                (whole, slopes)
            }
            false => self.start(site, true),
        };
        let (product, weight) = self.best_product(site, &mut slopes)?;
        let small = product.clone().times(self.config.step * weight);
        let factor =
            match self.rng.choose(&[0.0, 0.0, 1.0, -1.0, -1.0, 0.5, -0.5, -2.0, f64::INFINITY]) {
                0.0 => product,
                f64::INFINITY if algebra.allows(Exp) => algebra.apply(Exp, [small].into_iter()),
                power => algebra.plain_power(&small.times(1.0 / power).plus(1.0.into()), power)?,
            };
        let rest = std::mem::take(site.sum).plus(term.clone().times(-1.0));
        *site.sum = rest.plus(algebra.multiply(term, factor));
        Some(())
    }

    /// Of `candidates`, with the share that it explains and its weight.
    fn best_of(
        &mut self,
        site: &mut Site,
        slopes: &[f32],
        candidates: Vec<Sum>,
    ) -> Option<(Sum, f64, f64)> {
        let tested = candidates.into_iter().filter_map(|candidate| {
            let Feature { formula, values, price } = self.feature(candidate)?;
            let (share, weight) = site.scan.test(slopes, &values);
            (share > 0.0).then(|| (libm::log(1.0 - share) + price, (formula, share, weight)))
        });
        tested.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
    }

    /// Whether noise would seldom give the best of so many rivals this share.
    fn stands_out(&self, share: f64, rivals: f64) -> Option<()> {
        let nats = -libm::log(1.0 - share) * self.search.single.rows.len() as f64 / 2.0;
        (nats > libm::log(rivals) + self.config.least_nats).then_some(())
    }

    fn add_local(&mut self, site: &mut Site) -> Option<()> {
        let is_term = self.rng.chance(self.config.on_term);
        let (start, slopes) = self.start(site, is_term);
        let candidates = self.local_terms(site.scan.residuals(), &slopes);
        let (local, share, weight) = self.best_of(site, &slopes, candidates)?;
        self.stands_out(share, self.config.local_terms as f64)?;
        self.add(site, self.search.data.algebra.multiply(start, local), weight);
        Some(())
    }

    /// In a variable or the product of two.
    fn add_wave(&mut self, site: &mut Site) -> Option<()> {
        let (data, rows) = (&self.search.data, self.search.single.rows.len() as f64);
        let function = [Sin, Cos].into_iter().find(|&function| data.algebra.allows(function))?;
        let is_term = self.rng.chance(self.config.on_term);
        let (start, slopes) = self.start(site, is_term);
        let variables = (0..self.rng.choose(&[1, 1, 2]))
            .map(|_| Base::Variable(self.rng.choose(&data.varying)));
        let mut axis = variables
            .fold(1.0.into(), |axis, variable| data.algebra.multiply(axis, variable.into()));
        // Each range of frequencies gets an equal share of the time.
        let (fewest, most) = self.config.cycles;
        let cycles = (fewest / (1.0 - self.rng.unit())).min(most * rows);
        let places = self.objective.values(&mut axis);
        let Wave { frequency, phase, rivals } =
            strongest_wave(&places, &times(site.scan.residuals(), &slopes), cycles)?;
        let phase = phase - if function == Cos { std::f64::consts::FRAC_PI_2 } else { 0.0 };
        let wave =
            data.algebra.apply(function, [axis.times(frequency).plus(phase.into())].into_iter());
        let (wave, share, weight) = self.best_of(site, &slopes, vec![wave])?;
        self.stands_out(share, rivals)?;
        self.add(site, data.algebra.multiply(start, wave), weight);
        Some(())
    }

    /// t → f(c·t)/c, for a term or for all of the site's.
    fn bend(&mut self, site: &mut Site) -> Option<()> {
        let all = Sum { offset: 0.0, ..site.sum.clone() };
        let mut term =
            if self.rng.chance(self.config.on_term) { self.start(site, true).0 } else { all };
        term.terms.first()?;
        let values = self.objective.values(&mut term);
        let (candidates, slopes) = (self.bends(&term, &values), site.slopes.clone());
        let (bent, ..) = self.best_of(site, &slopes, candidates)?;
        *site.sum = std::mem::take(site.sum).plus(term.times(-1.0)).plus(bent);
        Some(())
    }
}
