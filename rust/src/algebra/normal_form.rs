//! The normal form that constants are fitted in: a weighted sum of products.
//!
//! Trees that differ only in how they are written have one normal form, with as few parameters as
//! its shape allows. Every number is a weight or an offset, so setting it to 0 removes a part.

use std::hash::Hasher;
use std::sync::Arc;

use crate::Function;
use crate::eval::definition::Definition;
use crate::hash::Fingerprint;

/// `offset + Σ terms`. An offset of 0 is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sum {
    pub offset: f64,
    pub terms: Vec<Term>,
}

/// `weight · Π factors`. There is at least one factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub weight: f64,
    pub factors: Vec<Factor>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    /// Identifies the base apart from its parameters, and orders factors.
    shape: u64,
    pub power: i32,
    pub base: Base,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Base {
    /// An index into the problem's variables.
    Variable(usize),
    /// A sum in brackets.
    Group(Sum),
    Call(Function, Vec<Sum>),
    /// A call of a user's function, of which little is known.
    Own(Arc<Definition>, Vec<Sum>),
}

impl Base {
    pub fn sums(&self) -> &[Sum] {
        match self {
            Self::Variable(_) => &[],
            Self::Group(sum) => std::slice::from_ref(sum),
            Self::Call(_, arguments) | Self::Own(_, arguments) => arguments,
        }
    }

    pub fn sums_mut(&mut self) -> &mut [Sum] {
        match self {
            Self::Variable(_) => &mut [],
            Self::Group(sum) => std::slice::from_mut(sum),
            Self::Call(_, arguments) | Self::Own(_, arguments) => arguments,
        }
    }

    pub fn is_call(&self) -> bool {
        matches!(self, Self::Call(..) | Self::Own(..))
    }

    /// The exponent, if this is a power with a constant one.
    pub fn exponent(&self) -> Option<f64> {
        if let Self::Call(Function::Pow, arguments) = self {
            arguments[1].as_constant()
        } else {
            None
        }
    }

    /// Whether it is a comparison or the like. Its numbers have no slopes, and are not fitted.
    pub fn is_step(&self) -> bool {
        matches!(self, Self::Call(function, _) if function.is_predicate() || *function == Function::Sign)
    }

    /// Whether the scale of the sum inside can move outside, so that its pivot is not fitted.
    pub fn ignores_scale(&self) -> bool {
        matches!(
            self,
            Self::Group(_) | Self::Call(Function::Sqrt | Function::Log | Function::Abs, _)
        ) || self.exponent().is_some()
    }
}

impl Factor {
    #[inline]
    pub fn new(base: Base) -> Self {
        if let Base::Variable(index) = base {
            return Self { shape: index as u64, power: 1, base };
        }
        let mut hash = Fingerprint::default();
        hash.write_u64(if let Base::Call(function, _) = base { function as u64 + 1 } else { 0 });
        if let Base::Own(function, _) = &base {
            hash.write(function.name.as_str().as_bytes());
        }
        base.sums().iter().for_each(|sum| hash.write_u64(sum.shape()));
        Self { shape: hash.finish() | 1 << 63, power: 1, base }
    }
}

impl Term {
    /// Plain products come first, the shortest first.
    fn order(&self) -> u64 {
        if let [Factor { shape, power: 1, .. }] = self.factors[..] {
            return shape;
        }
        let mut hash = Fingerprint::default();
        for factor in &self.factors {
            hash.write_u64(factor.shape);
            hash.write_u64(factor.power as u64);
        }
        hash.finish() >> 2 | 1 << 62 | self.factors[self.factors.len() - 1].shape & 1 << 63
    }

    /// Multiplies by `factor`, which may cancel one.
    pub fn include(&mut self, factor: Factor) {
        match self
            .factors
            .iter()
            .position(|own| own.shape == factor.shape && own.base == factor.base)
        {
            Some(place) if self.factors[place].power == -factor.power => {
                drop(self.factors.remove(place))
            }
            Some(place) => self.factors[place].power += factor.power,
            None => self
                .factors
                .insert(self.factors.partition_point(|own| own.shape <= factor.shape), factor),
        }
    }
}

impl From<f64> for Sum {
    fn from(offset: f64) -> Self {
        Self { offset, terms: Vec::new() }
    }
}

impl From<Base> for Sum {
    fn from(base: Base) -> Self {
        Self { offset: 0.0, terms: vec![Term { weight: 1.0, factors: vec![Factor::new(base)] }] }
    }
}

impl Sum {
    /// A call as it stands, with none of the algebra's rules applied.
    pub fn call(function: Function, argument: Self) -> Self {
        Base::Call(function, vec![argument]).into()
    }

    /// A call of a user's function, or its value if the arguments are constant. An even or odd one
    /// has no leading minus inside.
    pub fn own_call(function: &Arc<Definition>, mut arguments: Vec<Self>) -> Self {
        if arguments[0].terms.get(arguments[0].pivot()).is_some_and(|term| term.weight < 0.0)
            && let Some(sign) = function.parity()
        {
            arguments[0] = std::mem::take(&mut arguments[0]).times(-1.0);
            return Self::from(Base::Own(function.clone(), arguments)).times(sign);
        }
        match arguments.iter().map(Self::as_constant).collect::<Option<Vec<_>>>() {
            Some(constants) => function.value_at(&constants).into(),
            None => Base::Own(function.clone(), arguments).into(),
        }
    }

    pub fn as_constant(&self) -> Option<f64> {
        self.terms.is_empty().then_some(self.offset)
    }

    pub fn as_product(&self) -> Option<&Term> {
        self.terms.first().filter(|_| self.terms.len() == 1 && self.offset == 0.0)
    }

    /// Each term, and then the offset.
    pub fn parts(self) -> impl Iterator<Item = Self> {
        let terms = self.terms.into_iter().map(|term| Self { offset: 0.0, terms: vec![term] });
        terms.chain([self.offset.into()])
    }

    /// A number that is equal for formulas that differ only in their parameters.
    pub fn shape(&self) -> u64 {
        self.outline() ^ u64::from(self.offset != 0.0)
    }

    /// As [`shape`](Self::shape), whether or not there is an offset.
    pub fn outline(&self) -> u64 {
        let mut hash = Fingerprint::default();
        hash.write_u64(0);
        self.terms.iter().for_each(|term| hash.write_u64(term.order()));
        hash.finish()
    }

    pub fn plus(mut self, other: Self) -> Self {
        self.offset += other.offset;
        for term in other.terms {
            match self.terms.iter().position(|own| own.factors == term.factors) {
                Some(place) if self.terms[place].weight == -term.weight => {
                    drop(self.terms.remove(place))
                }
                Some(place) => self.terms[place].weight += term.weight,
                None => {
                    let order = term.order();
                    self.terms.insert(self.terms.partition_point(|own| own.order() <= order), term);
                }
            }
        }
        self
    }

    /// Applies `change` to the offset and to each weight.
    pub fn rescaled(mut self, change: impl Fn(f64) -> f64) -> Self {
        self.offset = if self.offset == 0.0 { 0.0 } else { change(self.offset) };
        self.terms.iter_mut().for_each(|term| term.weight = change(term.weight));
        self.terms.retain(|term| term.weight != 0.0);
        self
    }

    pub fn times(self, number: f64) -> Self {
        self.rescaled(|weight| weight * number)
    }

    /// The first term with the largest weight. Where the scale is free, its weight is ±1.
    pub fn pivot(&self) -> usize {
        let larger = |best: usize, next: usize| {
            if self.terms[next].weight.abs() > self.terms[best].weight.abs() { next } else { best }
        };
        (0..self.terms.len()).fold(0, larger)
    }

    /// Calls `visit` on each number that is fitted: the outer offset, the outer weights, and
    /// then those inside each term.
    pub fn for_each_parameter(&mut self, visit: &mut impl FnMut(&mut f64)) {
        visit(&mut self.offset);
        self.visit_terms(None, visit);
    }

    fn visit_terms(&mut self, pivot: Option<usize>, visit: &mut impl FnMut(&mut f64)) {
        for (_, term) in
            self.terms.iter_mut().enumerate().filter(|&(index, _)| Some(index) != pivot)
        {
            visit(&mut term.weight);
        }
        let factors = self.terms.iter_mut().flat_map(|term| &mut term.factors);
        for factor in factors.filter(|factor| !factor.base.is_step()) {
            let ignores_scale = factor.base.ignores_scale();
            for sum in factor.base.sums_mut() {
                let pivot = ignores_scale.then(|| sum.pivot());
                if sum.offset != 0.0 {
                    visit(&mut sum.offset);
                }
                sum.visit_terms(pivot, visit);
            }
        }
    }

    /// Rounds constant exponents to multiples of ½, where `is_chosen` holds for their rank among
    /// them. Returns whether it held for any. The result may need to be made normal again.
    pub fn snap_exponents(&mut self, is_chosen: impl Fn(usize) -> bool) -> bool {
        let (mut pending, mut rank, mut has_snapped) = (vec![self], 0, false);
        while let Some(sum) = pending.pop() {
            for Factor { base, .. } in sum.terms.iter_mut().flat_map(|term| &mut term.factors) {
                if let Some(exponent) = base.exponent() {
                    if is_chosen(rank) {
                        (base.sums_mut()[1].offset, has_snapped) =
                            ((2.0 * exponent).round() / 2.0, true);
                    }
                    rank += 1;
                }
                pending.extend(base.sums_mut());
            }
        }
        has_snapped
    }

    /// Drops the terms of each bracket whose offset is over `ratio` times all their weights.
    /// Pruning cannot, as one of those is not fitted. Returns whether there was any such bracket.
    pub fn drop_dwarfed(&mut self, ratio: f64) -> bool {
        let mut has_dropped = false;
        for Factor { base, .. } in self.terms.iter_mut().flat_map(|term| &mut term.factors) {
            let ignores_scale = base.ignores_scale();
            for sum in base.sums_mut().iter_mut().filter(|sum| !sum.terms.is_empty()) {
                if ignores_scale && sum.offset.abs() > ratio * sum.terms[sum.pivot()].weight.abs() {
                    (sum.terms, has_dropped) = (Vec::new(), true);
                }
                has_dropped |= sum.drop_dwarfed(ratio);
            }
        }
        has_dropped
    }

    /// How many functions it calls, besides arithmetic.
    pub fn calls(&self) -> usize {
        let within = |base: &Base| {
            usize::from(base.is_call()) + base.sums().iter().map(Self::calls).sum::<usize>()
        };
        self.terms.iter().flat_map(|term| &term.factors).map(|factor| within(&factor.base)).sum()
    }

    /// Appends its brackets and calls, at any depth.
    pub fn collect_bases(&self, out: &mut Vec<Base>) {
        for Factor { base, .. } in self.terms.iter().flat_map(|term| &term.factors) {
            out.extend((!matches!(base, Base::Variable(_))).then(|| base.clone()));
            base.sums().iter().for_each(|sum| sum.collect_bases(out));
        }
    }

    /// Itself, and the sums within it that are not constant.
    pub fn count_sums(&self) -> usize {
        let inner =
            self.terms.iter().flat_map(|term| &term.factors).flat_map(|own| own.base.sums());
        1 + inner.filter(|sum| !sum.terms.is_empty()).map(Self::count_sums).sum::<usize>()
    }

    /// One of those that [`count_sums`](Self::count_sums) counts.
    pub fn nth_sum(&mut self, place: usize) -> Option<&mut Self> {
        let Some(mut place) = place.checked_sub(1) else { return Some(self) };
        let factors = self.terms.iter_mut().flat_map(|term| &mut term.factors);
        for sum in factors.flat_map(|own| own.base.sums_mut()).filter(|sum| !sum.terms.is_empty()) {
            match place.checked_sub(sum.count_sums()) {
                Some(rest) => place = rest,
                None => return sum.nth_sum(place),
            }
        }
        None
    }

    pub fn parameters(&mut self) -> Vec<f64> {
        let mut parameters = Vec::with_capacity(16);
        self.for_each_parameter(&mut |number| parameters.push(*number));
        parameters
    }

    /// The result may need to be made normal again.
    pub fn set_parameters(&mut self, parameters: &[f64]) {
        let mut parameters = parameters.iter();
        self.for_each_parameter(&mut |number| *number = *parameters.next().expect("one for each"));
    }
}
