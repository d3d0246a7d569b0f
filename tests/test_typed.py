"""Strongly typed GP, the kinds of constants, and rules that classify."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pytest
import reference
from numpy.typing import NDArray

import gpmark
from gpmark import Primitive, Tree, problems
from gpmark.problems import Fixed, Gaussian, Integers, Uniform

T = TypeVar("T")


def repeat(text: str, times: int) -> str:
    assert (type(text), type(times)) == (str, int)
    return (text * times)[:20]


def splice(a: str, b: str, start: int, stop: int, is_mirrored: bool) -> str:
    assert list(map(type, (a, b, start, stop, is_mirrored))) == [str, str, int, int, bool]
    return (a[:start] + b + a[stop:])[:20][:: -1 if is_mirrored else 1]


def length(text: str) -> int:
    return len(text + "")


def either(test: Callable[[], bool], a: Callable[[], T], b: Callable[[], T]) -> T:
    assert type(test()) is bool
    return a() if test() else b()


def likeness(programs):
    return [sum(map(str.__eq__, program("ab", "n"), "banana")) for program in programs]


def words(**options):
    """Its functions fail on an argument of the wrong type."""
    parts = {
        "functions": [repeat, splice, length, Primitive(either, lazy=True), "< not"],
        "terminals": {"u": str, "v": str},
        "constants": [Integers(0, 3), Fixed(True)],
        "returns": str,
        "compiled": True,
        "errors": lambda programs: np.c_[likeness(programs)] <= np.arange(6),
        "behavior": lambda programs: np.c_[likeness(programs)],
    }
    return problems.custom(likeness, **parts | options)


def run(problem, name="standard", **settings):
    algorithm = gpmark.algorithms.get(name, population_size=60, max_size=60, **settings)
    return gpmark.evolve(problem, algorithm, seed=1, max_generations=8, stop_when_solved=False)


@pytest.mark.parametrize("name", gpmark.algorithms.BY_NAME)
def test_every_algorithm_keeps_to_the_types(name):
    result = run(words(), name)
    assert np.array_equal(words().fitness(result.population), result.population.fitness)


@pytest.mark.parametrize(
    "settings",
    [
        *({"crossover": name} for name in ("one-point", "uniform", "size-fair")),
        *(
            {"mutations": name, "mutation_probability": 1}
            for name in ("point", "subtree", "insert", "delete", "borrow", "hoist", "shrink")
        ),
        {"join_probability": 1},
    ],
    ids=str,
)
def test_every_operator_keeps_to_the_types(settings):
    result = run(words(), **settings)
    assert result.evaluations > 200
    assert np.array_equal(words().fitness(result.population), result.population.fitness)


def test_an_ill_typed_child_is_named_and_the_run_is_kept():
    def blind(a, b, rng):
        return a.replace(rng.integers(a.size), b.subtree(rng.integers(b.size)))

    with pytest.raises(ValueError, match=r"blind.*ill-typed") as caught:
        run(words(), crossover=blind)
    assert len(caught.value.result.population) == 60


def test_a_subclass_fits_where_its_base_does_and_types_may_be_names():
    class Shape: ...

    class Circle(Shape): ...

    functions = {
        "area": Primitive(takes=[Shape], returns="size"),
        "radius": Primitive(takes=[Circle], returns="size"),
        "+": Primitive(takes=["size", "size"], returns="size"),
    }
    problem = problems.custom(
        lambda trees: [tree.size for tree in trees],
        functions=functions,
        terminals={"blob": Shape, "disc": Circle},
        returns="size",
    )
    calls = {one for tree in run(problem).population for one in reference.subtrees(tree)}
    found = {(one[0], one[1].name) for one in calls if len(reference.children(one)) == 1}
    assert found == {("area", "blob"), ("area", "disc"), ("radius", "disc")}


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda: words(terminals={"u": float}), "nothing can produce the type 'str'"),
        (lambda: words(returns="mood"), "nothing can produce the type 'mood', which a tree must"),
        (lambda: words(functions=[repeat], constants=None), "'int', which repeat takes"),
        (lambda: words(terminals={"u": str, "v": list}), "v gives the type 'list', which has no"),
        (lambda: words(returns=None), "need returns="),
        (lambda: words(returns=3), "a type must be a class or a name"),
        (lambda: words(functions={"f": Primitive(len, takes=[T], returns=str)}), "type variable"),
        (lambda: words(functions={"f": Primitive(len, returns=str)}), "give takes="),
        (lambda: words(functions={"f": Primitive()}), "needs a function"),
        (lambda: words().fitness(["(repeat u v)"]), "argument 2 of repeat must be 'int', but v"),
        (lambda: words().fitness(["(repeat u 0.5)"]), "ill-typed"),
        (lambda: words().compile("(length u)"), "the root must be"),
        (lambda: gpmark.evolve(words(), initial=["(not 1)"]), "ill-typed"),
        (lambda: problems.parity(functions={"not": Primitive(takes=[int])}), "has types"),
        (
            lambda: problems.truth_table([[0]], [0], functions={"not": Primitive(takes=[int])}),
            "has types",
        ),
        (lambda: problems.classification(np.eye(2), [0, 1], functions="+ and"), "nothing can"),
        (lambda: problems.classification(np.eye(2), [0, 2]), "y"),
        (lambda: words(constants=Uniform(2, 1)), "from low to high"),
        (lambda: words(constants=[1, 2, 3]), "or use Uniform"),
        (lambda: Integers(0, 1.5), "high"),
        (lambda: Gaussian(0, -1), "deviation"),
        (lambda: words(constants=Fixed(math.inf)), "finite"),
        (lambda: Fixed(2**60 + 1), "constant"),
        (lambda: Fixed("a"), "constant"),
        (Fixed, "at least one"),
    ],
)
def test_bad_input(act, message):
    with pytest.raises((ValueError, TypeError), match=message):
        act()


def test_a_type_that_no_tree_within_the_limits_has():
    problem = problems.classification(np.eye(2), [0, 1])
    with pytest.raises(ValueError, match="max_size"):
        gpmark.evolve(problem, gpmark.StandardGP(max_size=2))


def draws(constants):
    problem = problems.custom(len, functions="+", constants=constants)
    tree = gpmark.TreeGenerator(problem, 1).tree(12, "full")
    return np.array([node.number for node in tree.nodes if not node.arity])


def test_constants_follow_their_distributions():
    assert set(draws([Integers(-1, 2), Fixed(math.pi, 9)])) == {-1, 0, 1, 2, math.pi, 9}
    normal = (draws(Gaussian(3, 2)) - 3) / 2
    moments = [normal.mean(), normal.std(), np.mean(abs(normal) < 1)]
    assert np.allclose(moments, [0, 1, 0.683], atol=0.04)
    assert np.array_equal(draws(Uniform(2, 5)), draws((2, 5)))


def table(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = {"a": rng.integers(-2, 3, rows), "b": rng.normal(size=rows), "c": rng.random(rows) < 0.5}
    return X, (X["a"] > X["b"]) ^ X["c"] ^ (rng.random(rows) < 0.1)


def kind(node):
    """The type of a tree of built-in functions, which must be well typed."""
    if not isinstance(node, tuple):
        return bool if getattr(node, "name", None) == "c" else float
    name, kinds = node[0], list(map(kind, node[1:]))
    if name == "if":
        assert kinds[0] is bool and kinds[1] is kinds[2]
        return kinds[1]
    assert set(kinds) == {bool if name in reference.LOGIC else float}
    return bool if name in (*reference.LOGIC, "<", "eq") else float


FUNCTIONS = "and or not xor nand if < eq + / log"


@pytest.mark.parametrize("rows", [1, 64, 256, 257, 1100])
@pytest.mark.parametrize("typed", [True, False])
def test_classification_agrees_with_evaluate(rows, typed):
    X, y = table(rows)
    problem = problems.classification(X, y, functions=FUNCTIONS, typed=typed)

    def check(population):
        if population.generation % 30 == 0:
            outputs = gpmark.evaluate(population, X)
            is_wrong = np.isnan(outputs) | ((outputs > 0) != y)
            assert np.array_equal(population.errors, is_wrong)
            assert np.array_equal(population.outputs, outputs > 0)
            assert np.allclose(population.fitness, 1 - is_wrong.mean(axis=1))

    # It is long enough for dead subtrees to be dropped.
    options = {"seed": 1, "max_generations": 60, "stop_when_solved": False, "callback": check}
    result = gpmark.evolve(problem, gpmark.DensityFitness(population_size=300), **options)
    assert not typed or {kind(reference.parse(tree)) for tree in result.population} == {bool}


def test_classification_is_rescored_on_other_rows_and_tested_on_unseen_ones():
    first, second = (problems.classification(*table(600, n), test=table(300, 2)) for n in (0, 1))
    run = gpmark.Run(first, seed=1, max_generations=40)
    run.step(5)
    run.rescore(second)
    assert np.array_equal(run.population.fitness, second.fitness(run.population))
    result, (X, y) = run.finish(), table(300, 2)
    assert result.test_fitness == np.mean((gpmark.evaluate([result.best], X)[0] > 0) == y) > 0.8


def test_typed_regression():
    X, _ = table(40)
    y = np.where(X["c"], X["a"], X["b"])
    result = gpmark.evolve(problems.regression(X, y, functions=FUNCTIONS, typed=True), seed=1)
    assert result.solved and {kind(reference.parse(tree)) for tree in result.population} == {float}


def test_on_a_table_an_annotated_array_stands_for_its_cells():
    def is_near(a: np.ndarray, b: NDArray[np.float64]) -> NDArray[np.bool_]:
        return abs(a - b) < 1

    X, _ = table(300)
    problem = problems.classification(X, is_near(X["a"], X["b"]), functions=[is_near, "and"])
    assert problem.fitness(["(is_near a b)"]) == 1


def test_any_takes_every_class():
    def show(value: Any) -> str:
        return str(value)

    assert words(functions=[show]).compile("(show (show 2))")("", "") == "2"


def test_deaps_typed_trees_are_read():
    assert Tree.from_deap("and_(eq(a, 1), True)") == Tree.parse("(and (eq a 1) 1)")
