//! Bounds on a tape's output over a box, tightened by branch and bound.

use super::interval::Interval;
use super::tape::{Input, Operation, Source, Tape};

/// A box whose ends differ by more than this factor is split at their geometric mean.
const WIDE_RATIO: f64 = 30.0;

struct Enclosure<'a> {
    tape: &'a Tape,
    parameters: &'a [f64],
    variables: Vec<usize>,
    /// Each step's bounds.
    steps: Vec<Interval>,
}

impl Enclosure<'_> {
    /// `sides` has an interval for each of `variables`.
    fn bounds(&mut self, sides: &[Interval]) -> Interval {
        let read = |input: &Input, steps: &[Interval]| {
            let scale = input.scale(self.parameters);
            match input.source {
                Source::Ones => scale.into(),
                Source::Variable(index) => {
                    sides[self.variables.partition_point(|&other| other < index)].map(|x| x * scale)
                }
                Source::Step(index) => steps[index].map(|x| x * scale),
            }
        };
        self.steps.clear();
        for step in &self.tape.steps {
            let arguments = step.inputs.each_ref().map(|input| read(input, &self.steps));
            self.steps.push(match step.function {
                Operation::BuiltIn(function) => function.bounds(arguments),
                Operation::Own { index, .. } => self.tape.own[index as usize].bounds(arguments),
            });
        }
        self.tape.parts.iter().fold(0.0.into(), |sum: Interval, part| sum + read(part, &self.steps))
    }
}

/// Bounds on the output where each variable is within `side(variable)`.
///
/// One pass overstates them wherever a variable occurs twice. So the box is split until they are
/// within `goal`, or for about `most_passes`.
pub fn enclose(
    tape: &Tape,
    parameters: &[f64],
    side: impl Fn(usize) -> Interval,
    goal: Interval,
    most_passes: usize,
) -> Interval {
    let variables = tape.variables();
    let whole: Vec<Interval> = variables.iter().map(|&variable| side(variable)).collect();
    let is_repeated = |at: &usize| {
        let reads = |input: &&Input| input.source == Source::Variable(variables[*at]);
        tape.inputs().filter(reads).count() > 1 && whole[*at].width() > 0.0
    };
    let repeated: Vec<usize> = (0..variables.len()).filter(is_repeated).collect();
    let mut enclosure = Enclosure { tape, parameters, variables, steps: Vec::new() };
    let excess = |bounds: Interval| {
        if bounds.is_finite() {
            (goal.low - bounds.low).max(bounds.high - goal.high)
        } else {
            f64::MAX
        }
    };
    let mut boxes = vec![(enclosure.bounds(&whole), whole.clone())];
    for _ in 0..if repeated.is_empty() { 0 } else { most_passes.div_ceil(2 * repeated.len()) } {
        let by_excess = |a: &usize, b: &usize| excess(boxes[*a].0).total_cmp(&excess(boxes[*b].0));
        let worst = (0..boxes.len()).max_by(by_excess).expect("there is a box");
        if excess(boxes[worst].0) <= 0.0 {
            break;
        }
        let (_, sides) = boxes.swap_remove(worst);
        let bound = |sides: &[Interval]| enclosure.bounds(sides);
        let miss = |bounds| excess(bounds).max(0.0);
        let parts = best_split(&sides, &whole, repeated.iter().copied(), bound, miss);
        boxes.extend(parts.expect("one is repeated"));
    }
    boxes.into_iter().map(|(bounds, _)| bounds).reduce(Interval::hull).expect("there is a box")
}

/// The two halves of a box within `whole`, each with its `bound`. Of the sides at `places`, it
/// splits the one that leaves the least `miss`, and among equals the widest.
pub(super) fn best_split<B: Copy>(
    sides: &[Interval],
    whole: &[Interval],
    places: impl Iterator<Item = usize>,
    mut bound: impl FnMut(&[Interval]) -> B,
    miss: impl Fn(B) -> f64,
) -> Option<[(B, Vec<Interval>); 2]> {
    let splits = places.map(|at| {
        let parts = halves(sides[at]).map(|half| {
            let mut sides = sides.to_vec();
            sides[at] = half;
            (bound(&sides), sides)
        });
        let [a, b] = parts.each_ref().map(|part| miss(part.0));
        ((a / 2.0 + b / 2.0, -sides[at].width() / whole[at].width()), parts)
    });
    splits.reduce(|a, b| if b.0 < a.0 { b } else { a }).map(|(_, parts)| parts)
}

pub(super) fn halves(Interval { low, high }: Interval) -> [Interval; 2] {
    let is_wide = low > 0.0 && high > WIDE_RATIO * low;
    let middle = if is_wide { low.sqrt() * high.sqrt() } else { low.midpoint(high) };
    [Interval { low, high: middle }, Interval { low: middle, high }]
}
