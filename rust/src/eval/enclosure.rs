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
        let splits = repeated.iter().map(|&at| {
            let halves = halves(sides[at]).map(|half| {
                let mut sides = sides.clone();
                sides[at] = half;
                (enclosure.bounds(&sides), sides)
            });
            // The split that helps most, and else that of the widest side.
            let [a, b] = halves.each_ref().map(|half| excess(half.0).max(0.0));
            ((a / 2.0 + b / 2.0, -sides[at].width() / whole[at].width()), halves)
        });
        boxes.extend(
            splits.reduce(|a, b| if b.0 < a.0 { b } else { a }).expect("one is repeated").1,
        );
    }
    boxes.into_iter().map(|(bounds, _)| bounds).reduce(Interval::hull).expect("there is a box")
}

pub(super) fn halves(Interval { low, high }: Interval) -> [Interval; 2] {
    let is_wide = low > 0.0 && high > WIDE_RATIO * low;
    let middle = if is_wide { low.sqrt() * high.sqrt() } else { low.midpoint(high) };
    [Interval { low, high: middle }, Interval { low: middle, high }]
}
