//! Interval arithmetic and the guards, against evaluation at many points.

use super::*;
use crate::eval::enclosure::enclose;
use crate::eval::interval::Interval;
use crate::regression::domain::guarded;

fn random_interval(rng: &mut Rng) -> Interval {
    Interval::of(
        [(); 2].map(|()| if rng.chance(0.3) { rng.choose(&NUMBERS) } else { rng.within(7.0) }),
    )
}

fn random_point(side: Interval, rng: &mut Rng) -> f64 {
    let inner = rng.between((side.low, side.high));
    rng.choose(&[side.low, side.high, inner, inner])
}

fn holds(bounds: Interval, value: f64) -> bool {
    let margin = 1e-9 * (1.0 + value.abs());
    bounds.low - margin <= value && value <= bounds.high + margin
}

fn value_of(tree: &Tree, input: impl Fn(Kind) -> f64) -> f64 {
    tree.fold(|node, arguments: &[f64]| match node.kind {
        Kind::Constant => node.number,
        Kind::Function(function) => {
            value_at(function, [0, 1, 2].map(|at| arguments.get(at).copied().unwrap_or(0.0)))
        }
        variable => node.number * input(variable),
    })
}

#[test]
fn each_functions_bounds_hold_its_values() {
    let mut rng = Rng::new(1966);
    for &function in Function::ALL {
        let mut finite = 0;
        for _ in 0..2000 {
            let reach =
                if matches!(function, Function::Asin | Function::Acos) { 0.25 } else { 1.0 };
            let sides = [(); 3].map(|()| random_interval(&mut rng) * reach.into());
            let bounds = function.bounds(sides);
            finite += usize::from(bounds.is_finite());
            for _ in 0..if bounds.is_finite() { 10 } else { 0 } {
                let point = sides.map(|side| random_point(side, &mut rng));
                assert!(holds(bounds, value_at(function, point)), "{function:?} at {point:?}");
            }
        }
        assert!(finite > 100, "{function:?} was bounded only {finite} times");
    }
}

#[test]
fn a_formulas_enclosure_holds_its_values_and_splitting_tightens_it() {
    let (mut rng, mut tightened) = (Rng::new(1974), 0);
    let data = data(FUNCTION_SETS[1], Arc::new(Gaussian), false);
    for _ in 0..2000 {
        let mut formula = data.algebra.read(&random_tree(&data, 3, &mut rng));
        let Some(tree) = data.algebra.tree(&formula) else { continue };
        let (tape, parameters) = (Tape::new(&formula), formula.parameters());
        let sides = [(); 4].map(|()| random_interval(&mut rng)).map(|side| side.magnitude());
        let [rough, tight] =
            [0, 100].map(|passes| enclose(&tape, &parameters, |at| sides[at], 0.0.into(), passes));
        tightened += usize::from(
            tight.is_finite() && !(rough.is_finite() && rough.width() <= tight.width()),
        );
        for _ in 0..if tight.is_finite() { 20 } else { 0 } {
            let point = sides.map(|side| random_point(side, &mut rng));
            let value = value_of(&tree, |kind| point[data.algebra.index(kind).unwrap()]);
            assert!(holds(tight, value), "{tree} is {value} at {point:?}");
        }
    }
    assert!(tightened > 50, "only {tightened} enclosures got tighter");
}

#[test]
fn a_guarded_tree_is_the_tree_within_the_domain_and_finite_everywhere() {
    const FAR: [f64; 9] = [0.0, 1.0, -1.0, 1e-300, -3.5, 1e9, -1e20, 1e300, f64::MIN];
    let (mut rng, mut compared) = (Rng::new(2003), 0);
    for functions in FUNCTION_SETS {
        let data = data(functions, Arc::new(Gaussian), false);
        let domain = |name: Name| {
            Some(if name.as_str() == "z" {
                Interval::of([-2.0, 2.0])
            } else {
                Interval::of([0.0, 2.0])
            })
        };
        for round in 0..1000 {
            let tree = random_tree(&data, 4, &mut rng);
            let held = guarded(&tree, domain, round % 2 == 0, None).unwrap();
            for _ in 0..10 {
                let point = [(); 4].map(|()| rng.choose(&FAR));
                let value = value_of(&held, |kind| point[data.algebra.index(kind).unwrap()]);
                assert!(value.is_finite(), "{tree}, guarded as {held}, is {value} at {point:?}");
            }
            let row = rng.choose(&data.rows);
            let Some(expected) = sound_value(&tree, &data, row, &mut rng) else { continue };
            let found = value(&held, &data, row, |part| part);
            assert!(is_close(found, expected), "{tree} = {expected}; {held} = {found}");
            compared += 1;
        }
    }
    assert!(compared > 500, "only {compared} trees were compared");
}
