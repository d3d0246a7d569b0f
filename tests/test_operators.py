"""The built-in crossovers and mutations against their definitions, and users' own operators."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import gpmark
from gpmark import Experiment, StandardGP, Tree, TreeGenerator, algorithms, evolve, problems

SHORT = {"seed": 1, "max_generations": 6, "stop_when_solved": False}
WIDE = problems.custom(
    lambda trees: [-abs(tree.size - 40) for tree in trees],
    functions={"one": 1, "two": 2, "five": 5, "seven": 7},
    terminals="a b c",
)
each_problem = pytest.mark.parametrize("problem", ["mux-6", WIDE], ids=["mux", "wide"])


def swap(a, b, rng):
    return a.replace(int(rng.integers(a.size)), b.subtree(int(rng.integers(b.size))))


def regrow(tree, rng):
    return tree.replace(rng.integers(tree.size), rng.tree((0, 2)))


def stump(rng):
    return rng.tree(2, "full")


def families(problem, **settings):
    """Each child of a short run, with its parent and its mate."""
    algorithm = StandardGP(population_size=60, initial_depth=(2, 3), **settings)
    rows = evolve(problem, algorithm, genealogy=True, genealogy_trees=True, **SHORT).genealogy
    trees = dict(zip(rows.id, map(partial(Tree.parse, opaque=True), rows.tree), strict=True))
    born = rows[rows.parent.notna()]
    assert len(born) > 100
    return [(trees[row.id], trees[row.parent], trees.get(row.mate)) for row in born.itertuples()]


def subtrees(tree):
    return [tree, *(one for child in tree.children for one in subtrees(child))]


def common_positions(a, b, at_a=0, at_b=0):
    yield at_a, at_b
    if len(a.children) == len(b.children):
        for ours, theirs in zip(a.children, b.children, strict=True):
            yield from common_positions(ours, theirs, at_a + 1, at_b + 1)
            at_a, at_b = at_a + ours.size, at_b + theirs.size


def test_positions_are_in_prefix_order():
    tree = Tree.parse("(+ (* x 2) (sin y))")
    assert [tree.subtree(at) for at in range(tree.size)] == subtrees(tree)
    assert tree.depths.tolist() == [0, 1, 2, 2, 1, 2]
    assert tree.sizes.tolist() == [6, 3, 1, 1, 2, 1]
    assert str(tree.replace(np.int64(1), Tree.parse("z"))) == "(+ z (sin y))"
    assert str(tree.replace(5, tree.subtree(1))) == "(+ (* x 2.0) (sin (* x 2.0)))"
    assert tree.replace(0, tree.subtree(4)) == tree.children[1]


@pytest.mark.parametrize("position", [-1, 3, 2**40])
def test_a_position_outside_the_tree_is_refused(position):
    tree = Tree.parse("(+ x y)")
    for call in (tree.subtree, partial(lambda at: tree.replace(at, tree))):
        with pytest.raises(IndexError, match="positions are 0 to 2"):
            call(position)


def test_random_trees():
    rng = TreeGenerator("mux-6", 1)
    assert isinstance(rng, np.random.Generator)
    full = [rng.tree((1, 3), "full") for _ in range(100)]
    assert {tree.depth for tree in full} == {1, 2, 3}
    assert all((tree.depths[tree.sizes == 1] == tree.depth).all() for tree in full)
    assert {rng.tree(2).depth for _ in range(200)} == {0, 1, 2}
    problems.get("mux-6").fitness(full)
    copy = pickle.loads(pickle.dumps(rng))
    assert (copy.tree(), copy.random()) == (rng.tree(), rng.random())
    with pytest.raises(ValueError, match="no type 'bool'"):
        rng.tree(type="bool")


@pytest.mark.parametrize("method", ["ramped", "grow", "full"])
def test_the_initial_depth(method):
    algorithm = StandardGP(initialization=method, initial_depth=(1, 2), population_size=200)
    trees = evolve("quartic", algorithm, seed=1, max_generations=0).population
    assert max(tree.depth for tree in trees) == 2
    is_full = [
        tree.depth > 0 and (tree.depths[tree.sizes == 1] == tree.depth).all() for tree in trees
    ]
    assert all(is_full[:100]) == (method == "full")
    assert all(is_full[100:]) == (method != "grow")


@each_problem
def test_one_point_crossover_swaps_at_a_common_place(problem):
    for child, a, b in families(problem, crossover="one-point"):
        places = list(common_positions(a, b))[1:]
        assert child in [a.replace(ours, b.subtree(theirs)) for ours, theirs in places]


@each_problem
def test_uniform_crossover_takes_each_common_place_from_either_parent(problem):
    taken = []

    def check(child, a, b):
        if a.children and len(a.children) == len(b.children):
            assert child.name in (a.name, b.name)
            taken.extend([child.name == a.name] * (a.name != b.name))
            for parts in zip(child.children, a.children, b.children, strict=True):
                check(*parts)
        else:
            assert child in (a, b)
            taken.extend([child == a] * (a != b))

    for family in families(problem, crossover="uniform"):
        check(*family)
    assert 0.4 < np.mean(taken) < 0.6


@each_problem
def test_size_fair_crossover_keeps_the_mean_size(problem):
    changes = []
    for child, a, b in families(problem, crossover="size-fair"):
        change, donors = child.size - a.size, set(subtrees(b))
        changes.append(change)
        assert any(
            at < child.size
            and change <= size + 1
            and child.subtree(at) in donors
            and a.replace(at, child.subtree(at)) == child
            for at, size in enumerate(a.sizes)
        )
    assert abs(np.mean(changes)) < 4 * np.std(changes) / len(changes) ** 0.5


@each_problem
@pytest.mark.parametrize("name", ["hoist", "shrink"])
def test_hoist_and_shrink(problem, name):
    settings = {"crossover_probability": 0, "mutation_probability": 1, "mutations": name}
    for child, parent, _ in families(problem, initialization="full", elites=20, **settings):
        assert child.size < parent.size
        assert any(
            parent.replace(at, new := child.subtree(at)) == child
            and (new in subtrees(parent.subtree(at)) if name == "hoist" else new.size == 1)
            for at in range(child.size)
        )


def test_a_double_tournament_prefers_the_smaller_by_its_parsimony():
    flat = problems.custom(lambda trees: np.zeros(len(trees)), functions="neg", terminals="x")
    for parsimony in (1, 1.4, 2):
        algorithm = StandardGP(
            population_size=20_000,
            parents="double-tournament",
            parsimony=parsimony,
            crossover_probability=0,
            elites=0,
        )
        initial = [Tree.parse("x"), Tree.parse("(neg x)")] * 10_000
        sizes = evolve(flat, algorithm, initial=initial, max_generations=1).population.sizes
        assert (sizes == 1).mean() == pytest.approx(1 / 4 + parsimony / 4, abs=0.02)


@each_problem
def test_own_children_join_the_run_exactly_as_returned(problem):
    returned = set()

    def tangle(a, b, rng):
        child = a
        for _ in range(rng.integers(4)):
            child = swap(child, b, rng)
        returned.add((child, a, b))
        return child

    made = set(families(problem, crossover=tangle, max_size=60, max_depth=6))
    assert made <= returned
    dropped = [child for child, *_ in returned - made]
    # With an odd number of places, a generation's last child has none.
    assert dropped and sum(tree.size <= 60 and tree.depth <= 6 for tree in dropped) <= 6
    assert all(child.size <= 60 and child.depth <= 6 for child, *_ in made)


def test_a_child_whose_nodes_moved_between_arguments():
    before, after = Tree.parse("(+ x (* x x))"), Tree.parse("(+ (* x x) x)")
    longer = Tree.parse("(+ x (- x (* x x)))")
    for wanted in (after, longer):
        algorithm = StandardGP(
            population_size=2,
            crossover_probability=0,
            mutation_probability=1,
            mutations=lambda tree, rng, wanted=wanted: wanted,
        )
        result = evolve("quartic", algorithm, initial=[before] * 2, max_generations=1)
        assert result.population == [wanted] * 2


def test_a_crossover_may_return_both_children():
    for child, a, b in families("mux-6", crossover=lambda a, b, rng: (b, a)):
        assert child == b and a is not None


@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_every_algorithm_takes_own_operators_and_resumes(name, tmp_path):
    own = {"initialization": stump, "crossover": swap, "mutations": ["point", regrow]}
    expected = {"stump", "swap", "regrow", "point mutation"}
    if name == "hill-climbing":
        expected = expected - {own.pop("crossover").__name__}
    algorithm = algorithms.get(name, population_size=40, mutation_probability=0.3, **own)
    run = partial(evolve, "mux-6", algorithm, seed=2, stop_when_solved=False, genealogy=True)
    whole = run(max_generations=12)
    used = set(" + ".join(whole.genealogy.operator.cat.categories).split(" + "))
    assert used == expected
    run(max_generations=5, checkpoint=tmp_path / "run")
    resumed = run(max_generations=12, checkpoint=tmp_path / "run")
    assert resumed.population == whole.population and resumed.genealogy.equals(whole.genealogy)


def test_a_checkpoint_refuses_a_changed_operator(tmp_path):
    def run(depth):
        mutation = partial(lambda depth, tree, rng: tree.replace(0, rng.tree(depth)), depth)
        algorithm = StandardGP(population_size=30, mutations=mutation, mutation_probability=0.5)
        evolve("mux-6", algorithm, checkpoint=tmp_path / "run", **SHORT)

    run(2)
    with pytest.raises(ValueError, match="a function of yours has changed"):
        run(3)


def test_islands_and_experiments_give_one_result_anywhere():
    algorithm = StandardGP(
        population_size=30, crossover=swap, mutations=regrow, mutation_probability=0.2
    )
    run = partial(evolve, "parity-4", algorithm, islands=3, migration_interval=2, **SHORT)
    with ThreadPoolExecutor(2) as pool:
        assert run(threads=1).population == run(threads=3).population
        assert run(threads=1).population == run(executor=pool).population
    experiment = Experiment(["mux-6", "quartic"], algorithm, trials=2, max_generations=3)
    here, there = (experiment.run(jobs=jobs).trials for jobs in (1, 2))
    assert len(here) == 4 and here["best"].tolist() == there["best"].tolist()


def test_built_in_operators_by_name_in_toml(tmp_path):
    (tmp_path / "study.toml").write_text(
        'problems = "mux-6"\n[algorithms.standard]\ncrossover = "size-fair"\n'
        'initial_depth = [1, 4]\nparents = "double-tournament"\nparsimony = 1.2\n'
    )
    [algorithm] = Experiment.from_toml(tmp_path / "study.toml").algorithms.values()
    assert algorithm == StandardGP(
        crossover="size-fair", initial_depth=(1, 4), parents="double-tournament", parsimony=1.2
    )


def test_an_estimator_takes_own_operators():
    X, calls = np.random.default_rng(0).uniform(1, 2, (60, 2)), []

    def counted(a, b, rng):
        calls.append(a)
        return swap(a, b, rng)

    y = np.tanh(X[:, 0] - X[:, 1]) + np.cos(X[:, 0] * X[:, 1])
    algorithm = gpmark.DensityFitness(crossover=counted, population_size=50)
    model = gpmark.SymbolicRegressor(algorithm=algorithm, max_evaluations=2000, random_state=0)
    assert model.fit(X, y).score(X, y) > 0.5 and calls


def failing(a, b, rng):
    raise ZeroDivisionError("of my own")


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"crossover": failing}, ZeroDivisionError, "of my own"),
        ({"crossover": lambda a, b, rng: None}, TypeError, "crossover .* two, not NoneType"),
        ({"crossover": lambda a, b, rng: (a, "x")}, TypeError, "must return a Tree .* not str"),
        ({"mutations": lambda tree, rng: (tree,)}, TypeError, "mutation .* a Tree, not tuple"),
        ({"mutations": lambda tree, rng: Tree.parse("z")}, ValueError, "<lambda> .* z is not"),
        ({"crossover": lambda a, b, rng: a.subtree(a.size)}, IndexError, "positions are"),
    ],
)
def test_a_faulty_operator_is_named_and_the_run_kept(settings, error, message):
    with pytest.raises(error, match=message) as raised:
        evolve("mux-6", StandardGP(mutation_probability=0.5, **settings), **SHORT)
    assert len(raised.value.result.population) == 500


def test_an_initialization_that_never_fits_is_refused():
    with pytest.raises(ValueError, match="1000 trees in a row that are over max_size 2"):
        evolve("mux-6", StandardGP(initialization=stump, max_size=2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"crossover": "two-point"}, "one of subtree, one-point, uniform, size-fair"),
        ({"crossover": regrow}, r"crossover function must take \(a, b, rng\)"),
        ({"mutations": [swap]}, r"mutation function must take \(tree, rng\)"),
        ({"initialization": regrow}, r"must take \(rng\)"),
        ({"initial_depth": (4, 2)}, "at least 4"),
        ({"initial_depth": "2,4"}, "a pair such as"),
        ({"initial_depth": 10**5}, "at most 100"),
        ({"parsimony": 0.5}, "from 1 to 2"),
        ({"initialization": stump, "initial_depth": 2}, "no effect"),
        ({"crossover": "uniform", "join_probability": 0.5}, "no effect"),
        ({"crossover": swap, "crossover_probability": 0}, "no effect"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evolve("mux-6", StandardGP(**settings), max_generations=0)
