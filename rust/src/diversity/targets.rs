//! The items of a few trees side by side, each tree in one lane of a vector.

use super::items::{Entry, Vocabulary};
use super::terms::{Loss, Terms};

pub(super) const LANES: usize = 8;

/// A number for each target.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Line(pub [f64; LANES]);

impl Line {
    /// `lane` again, in a way that tells the compiler that a whole vector starts at 0.
    #[inline(always)]
    fn first<V: Loss>(lane: usize) -> usize {
        lane % (LANES + 1 - V::LEN)
    }

    /// As many lanes as `like` has, from `lane` on.
    #[inline(always)]
    pub fn get<V: Loss>(&self, like: V, lane: usize) -> V {
        like.load(&self.0[Self::first::<V>(lane)..])
    }

    #[inline(always)]
    pub fn set<V: Loss>(&mut self, value: V, lane: usize) {
        value.store(&mut self.0[Self::first::<V>(lane)..]);
    }

    #[inline(always)]
    pub fn add<V: Loss>(&mut self, value: V, weight: f64, lane: usize) {
        self.set(value.fused(value.of(weight), self.get(value, lane)), lane);
    }
}

/// An item of each target, with its loss against one class.
#[derive(Clone, Copy, Default)]
pub(super) struct Rival {
    pub loss: Line,
    pub number: Line,
}

/// Items with one pair of types. A target with too few has padding, which starts at the worst loss.
#[derive(Default)]
pub(super) struct Targets {
    starts: Vec<Line>,
    fields: Vec<[Line; 4]>,
    level_deltas: Vec<Line>,
    /// The losses from the fields alone.
    partial: Vec<Line>,
    pub rivals: Vec<Rival>,
    pub for_class: Shortlist,
    pub for_window: Shortlist,
}

impl Targets {
    pub fn load<'a>(
        &mut self,
        targets: impl Iterator<Item = &'a [Entry]> + Clone,
        vocabulary: &Vocabulary,
    ) {
        fn refill<T: Clone>(list: &mut Vec<T>, len: usize, value: T) {
            list.clear();
            list.resize(len, value);
        }
        let len = targets.clone().map(<[Entry]>::len).max().unwrap_or(0);
        refill(&mut self.starts, len, Line([1.0; LANES]));
        refill(&mut self.fields, len, [Line::default(); 4]);
        refill(&mut self.level_deltas, len, Line::default());
        refill(&mut self.rivals, len, Rival::default());
        self.partial.resize(len, Line::default());
        for (lane, entries) in targets.enumerate() {
            for (at, entry) in entries.iter().enumerate() {
                self.starts[at].0[lane] = 0.0;
                self.level_deltas[at].0[lane] = entry.class.level_delta();
                self.rivals[at].number.0[lane] = entry.number;
                for (line, field) in self.fields[at].iter_mut().zip(vocabulary.fields(entry.class))
                {
                    line.0[lane] = field;
                }
            }
        }
    }

    /// The first step in comparing a class with every item.
    #[inline(always)]
    pub fn compare_fields<V: Loss>(&mut self, zero: V, terms: &Terms, of: [f64; 4], lane: usize) {
        let query = [zero.of(of[0]), zero.of(of[1]), zero.of(of[2]), zero.of(of[3])];
        for ((partial, start), [a, b, c, d]) in
            self.partial.iter_mut().zip(&self.starts).zip(&self.fields)
        {
            let own = [a.get(zero, lane), b.get(zero, lane), c.get(zero, lane), d.get(zero, lane)];
            partial.set(terms.with_fields(start.get(zero, lane), query, own), lane);
        }
    }

    /// The second step, which sets the rivals' losses. Returns the least.
    #[inline(always)]
    pub fn compare_levels<V: Loss>(&mut self, terms: &Terms, level_delta: V, lane: usize) -> V {
        let mut best = level_delta.of(1.0);
        for ((rival, partial), own) in
            self.rivals.iter_mut().zip(&self.partial).zip(&self.level_deltas)
        {
            let loss = terms.with_levels(partial.get(best, lane), level_delta, own.get(best, lane));
            rival.loss.set(loss, lane);
            best = loss.least(best);
        }
        best
    }
}

/// Those of some rivals that can still give a best match, moved to the front of each lane.
#[derive(Default)]
pub(super) struct Shortlist {
    places: Vec<Rival>,
}

impl Shortlist {
    /// The rivals that can beat the ceiling, and of those with one number only the best.
    #[inline(always)]
    pub fn below<V: Loss>(&mut self, ceiling: V, rivals: &[Rival], lane: usize) -> &[Rival] {
        let (zero, one) = (ceiling.of(0.0), ceiling.of(1.0));
        let (mut loss, mut number) = (one, zero.of(f64::NAN));
        let mut counts = self.start(rivals.len());
        for rival in rivals {
            let (next_loss, next_number) =
                (rival.loss.get(zero, lane), rival.number.get(zero, lane));
            // The best of a run of equal numbers is known only when the next run begins.
            let passes = number.if_equal(next_number, zero, loss.if_below(ceiling, one, zero));
            self.offer(&mut counts, [loss, number, passes], lane);
            loss = number.if_equal(next_number, next_loss.least(loss), next_loss);
            number = next_number;
        }
        self.offer(&mut counts, [loss, number, loss.if_below(ceiling, one, zero)], lane);
        self.finish(counts)
    }

    /// Lowers the ceiling to what holds for all numbers from `low` to `high`, and lists the
    /// rivals that beat it somewhere between them.
    #[inline(always)]
    pub fn within<V: Loss>(
        &mut self,
        [low, high]: [V; 2],
        ceiling: &mut V,
        terms: &Terms,
        rivals: &[Rival],
        lane: usize,
    ) -> &[Rival] {
        let (zero, one) = (low.of(0.0), low.of(1.0));
        for rival in rivals {
            let (loss, number) = (rival.loss.get(zero, lane), rival.number.get(zero, lane));
            let furthest = (low - number).least(number - high).magnitude();
            *ceiling = terms.with_gap(loss, furthest).least(*ceiling);
        }
        let mut counts = self.start(rivals.len());
        for rival in rivals {
            let (loss, number) = (rival.loss.get(zero, lane), rival.number.get(zero, lane));
            let nearest = (number - low).least(high - number).least(zero).magnitude();
            let passes = terms.with_gap(loss, nearest).if_below(*ceiling, one, zero);
            self.offer(&mut counts, [loss, number, passes], lane);
        }
        self.finish(counts)
    }

    #[inline(always)]
    fn start(&mut self, most: usize) -> [usize; LANES] {
        self.places.resize(self.places.len().max(most + 1), Rival::default());
        [0; LANES]
    }

    /// Takes a loss and a number in each lane where the third value is not 0.
    #[inline(always)]
    fn offer<V: Loss>(&mut self, counts: &mut [usize; LANES], values: [V; 3], first: usize) {
        if !values[2].of(0.0).any_below(values[2]) {
            return;
        }
        let [mut loss, mut number, mut passes] = [Line::default(); 3];
        loss.set(values[0], first);
        number.set(values[1], first);
        passes.set(values[2], first);
        for offset in 0..V::LEN {
            let lane = Line::first::<V>(first) + offset;
            let place = &mut self.places[counts[lane]];
            (place.loss.0[lane], place.number.0[lane]) = (loss.0[lane], number.0[lane]);
            counts[lane] += usize::from(passes.0[lane].to_bits() != 0);
        }
    }

    /// Pads the shorter lanes with the worst loss.
    #[inline(always)]
    fn finish(&mut self, counts: [usize; LANES]) -> &[Rival] {
        let listed = &mut self.places[..counts.into_iter().max().unwrap_or(0)];
        for (at, place) in listed.iter_mut().enumerate() {
            for (loss, count) in place.loss.0.iter_mut().zip(counts) {
                *loss = if at < count { *loss } else { 1.0 };
            }
        }
        listed
    }
}
