//! The terms that a free run's errors call for.
//!
//! A score test on the linearised run costs one pass over the rows, where a fit costs hundreds.

use super::fitter::{Fitter, System};
use crate::Function::{Abs, Max, Sign, Sqrt, Tanh};
use crate::Rng;
use crate::algebra::normal_form::{Base, Sum};
use crate::algebra::rules::Algebra;
use crate::eval::tape::Tape;
use crate::optimize::{Objective, dot, orthonormalise, project_out_all, square_within};
use crate::regression::dataset::extremes;

/// An offset that changes nothing, and gives an equation a slope by its sum.
const PROBE: f64 = 1e-9;
/// How many terms are tested at a time.
const BATCH: usize = 32;

/// One of the sums of one equation.
#[derive(Clone, Copy)]
pub struct Site {
    pub equation: usize,
    pub place: usize,
}

pub struct Proposal {
    pub site: Site,
    pub term: Sum,
    pub weight: f64,
    /// What it should change the score by.
    pub change: f64,
}

/// Each equation, and the longest sum within it, which is its body if it saturates.
fn sites(system: &mut System) -> Vec<Site> {
    let of_one = |(equation, formula): (usize, &mut Sum)| {
        let places = 1..formula.count_sums();
        let lengths = places.filter_map(|place| Some((formula.nth_sum(place)?.terms.len(), place)));
        let inner = lengths.max().filter(|&(terms, _)| terms >= formula.terms.len());
        [0].into_iter().chain(inner.map(|own| own.1)).map(move |place| Site { equation, place })
    };
    system.equations.iter_mut().enumerate().flat_map(of_one).collect()
}

impl Fitter<'_> {
    /// The terms that promise most, the best first, and how many were tested.
    pub fn proposals(&mut self, system: &System, rng: &mut Rng) -> Option<(Vec<Proposal>, usize)> {
        let (mut system, mut offsets) = (system.clone(), Vec::new());
        let sites = sites(&mut system);
        for is_marked in [false, true] {
            for site in &sites {
                let own = &mut system.equations[site.equation].nth_sum(site.place)?.offset;
                let value = if *own == 0.0 { PROBE } else { *own };
                *own = if is_marked { f64::NAN } else { value };
                let mut parameters = system.equations.iter_mut().flat_map(Sum::parameters);
                offsets.extend(parameters.position(f64::is_nan));
                system.equations[site.equation].nth_sum(site.place)?.offset = value;
            }
        }
        // A comparison's numbers are no parameters.
        (offsets.len() == sites.len()).then_some(())?;
        let (tape, parameters) = self.objective.set(&system.equations, &system.initial, None);
        self.objective.loss(&tape, &parameters).is_finite().then_some(())?;
        self.objective.linearize(&tape, &parameters)?;
        let (run, height) = (&mut self.objective.run, system.equations.len());
        run.note_variables(0..self.records.data[0].columns.len());
        let (mut basis, mut errors) =
            (run.jacobian(parameters.len()).to_vec(), run.weighted.clone());
        let (length, width) = (errors.len(), run.sample.width());
        orthonormalise(&mut basis, length);
        project_out_all(&basis, &mut errors);
        let total = dot(&errors, &errors);

        let (mut found, mut tested) = (Vec::new(), 0);
        let (mut direct, mut columns) =
            (vec![0.0; BATCH * height * width], vec![0.0; BATCH * length]);
        for (&site, offset) in sites.iter().zip(offsets) {
            let slopes = self.objective.run.direct(offset, site.equation).to_vec();
            let own = system.equations[site.equation].nth_sum(site.place)?.clone();
            let mut terms = self.terms(&own, &self.records.readable(site.equation, height), rng);
            tested += terms.len();
            direct.fill(0.0);
            for terms in terms.chunks_mut(BATCH) {
                for (at, term) in terms.iter_mut().enumerate() {
                    let out = &mut direct[(at * height + site.equation) * width..][..width];
                    self.objective.run.values((&Tape::new(term), &term.parameters()), out);
                    out.iter_mut().zip(&slopes).for_each(|(value, slope)| *value *= slope);
                }
                let columns = &mut columns[..terms.len() * length];
                self.objective.run.spread(&direct[..terms.len() * height * width], columns);
                for (term, column) in terms.iter().zip(columns.chunks_exact(length)) {
                    let (whole, along) = (dot(column, column), dot(column, &errors));
                    let new = whole - square_within(&basis, column);
                    if new > 1e-13 * whole && along != 0.0 {
                        let share = (along * along / (new * total)).min(1.0 - 1e-12);
                        let price =
                            self.criterion.per_nat * self.criterion.structure_nats(term, false);
                        let change = libm::log1p(-share) + price;
                        found.push(Proposal {
                            site,
                            term: term.clone(),
                            weight: along / new,
                            change,
                        });
                    }
                }
            }
        }
        found.sort_by(|a, b| a.change.total_cmp(&b.change));
        found.truncate(self.config.proposals);
        Some((found, tested))
    }

    /// The library for a sum: each variable and its bends, and as many products as there is room
    /// for.
    fn terms(&mut self, own: &Sum, variables: &[usize], rng: &mut Rng) -> Vec<Sum> {
        let (records, config) = (self.records, self.config);
        let algebra = &records.data[0].algebra;
        let (mut terms, mut products) = (Vec::new(), Vec::new());
        let mut values = vec![0.0; self.objective.run.sample.width()];
        for (at, &variable) in variables.iter().enumerate() {
            let mut x = Sum::from(Base::Variable(variable));
            self.objective.run.values((&Tape::new(&x), &x.parameters()), &mut values);
            let range = extremes(&values);
            let knots = config.knots.map(|share| Sum::from(range.low + share * range.width()));
            let hinge = |knot| algebra.apply(Max, [x.clone(), knot].into_iter());
            terms.extend(knots.into_iter().filter(|_| algebra.allows(Max)).map(hinge));
            let step = x
                .clone()
                .plus((-(range.low + range.high) / 2.0).into())
                .times(config.tanh_span / range.width());
            terms.extend(algebra.allowed_call(Tanh, step));
            let user = records.data[0].columns[variable].scaling.to_user(x.clone());
            terms.extend(algebra.allowed_call(Sqrt, user.clone()).filter(|_| range.low >= 0.0));
            terms.extend(algebra.allowed_call(Abs, x.clone()).filter(|_| range.low < 0.0));
            terms.extend(frictions(algebra, user));
            // The change from one lag to the next stands for a speed.
            let source = records.equation_of(variable).filter(|_| records.lag_of(variable) == 1);
            if let Some(&next) = variables.get(at + 1)
                && source.is_some_and(|source| records.equation_of(next) == Some(source))
            {
                let speed = x.clone().plus(Sum::from(Base::Variable(next)).times(-1.0));
                terms.extend(frictions(algebra, speed.clone()));
                terms.extend([2, 3].map(|power| algebra.raise(speed.clone(), power)));
            }
            terms.extend([1, 2, 3].map(|power| algebra.raise(x.clone(), power)));
            products.extend(variables[..at].iter().map(|&other| (x.clone(), other)));
            let others = variables.iter().filter(|&&other| other != variable);
            products.extend(others.map(|&other| (algebra.raise(x.clone(), 2), other)));
            let nonlinear = own.clone().parts().filter(|part| {
                part.as_product().is_some_and(|term| {
                    term.factors.len() > 1
                        || term.factors[0].base.is_call() && part.count_sums() <= 2
                })
            });
            products.extend(
                nonlinear.map(|part| (part.clone().times(1.0 / part.terms[0].weight), variable)),
            );
        }
        let room = config.most_products as f64 / products.len() as f64;
        products.retain(|_| room >= 1.0 || rng.chance(room));
        let product = |(term, variable)| algebra.multiply(term, Base::Variable(variable).into());
        terms.extend(products.into_iter().map(product));
        terms.retain(|term| !term.terms.is_empty());
        terms
    }
}

/// Dry friction, and drag.
fn frictions(algebra: &Algebra, speed: Sum) -> impl Iterator<Item = Sum> {
    let drag = algebra.allowed_call(Abs, speed.clone());
    let drag = drag.map(|size| algebra.multiply(size, speed.clone()));
    algebra.allowed_call(Sign, speed).into_iter().chain(drag)
}
