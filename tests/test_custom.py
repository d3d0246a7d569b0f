import copy
import gc
import math
import pickle
import traceback
import weakref

import numpy as np
import pytest

import gpmark
from gpmark import Tree, problems

X = np.random.default_rng(0).normal(size=(30, 2))
ANT = {"functions": {"if_food": 2, "do3": 3, "Twice": 1}, "terminals": "move left right"}
PAPER = ["standard", "alps", "age-fitness", "density-fitness"]


def moves(trees):
    return [str(tree).count("move") for tree in trees]


def misses(trees):
    return np.abs([[str(t).count(word) - 4 for word in ("move", "left", "do3")] for t in trees])


def relu(a):
    return np.maximum(a, 0)


def run(problem, algorithm="density-fitness", **options):
    return gpmark.evolve(problem, algorithm, **{"seed": 1, "max_generations": 5} | options)


@pytest.mark.parametrize("algorithm", [None, *PAPER])
def test_a_target_is_reached(algorithm):
    result = run(problems.custom(moves, target=100, **ANT), algorithm, max_generations=500)
    assert result.solved
    assert result.fitness == moves([result.best])[0] >= 100
    assert list(result.population.fitness) == moves(result.population)


@pytest.mark.parametrize("name", gpmark.algorithms.BY_NAME)
def test_every_algorithm_runs_on_negative_and_non_finite_fitness(name):
    def loss(trees):
        return np.where([tree.size % 7 for tree in trees], misses(trees).sum(axis=1) + 1, np.nan)

    problem = problems.custom(loss, maximize=False, errors=misses, behavior=misses, **ANT)
    result = run(problem, gpmark.algorithms.get(name, population_size=60))
    assert result.generations == 5
    assert result.fitness == -loss([result.best])[0]


@pytest.mark.parametrize("algorithm", ["standard", "age-fitness", "density-fitness"])
def test_one_call_a_generation_scores_the_new_trees(algorithm):
    batches = []
    problem = problems.custom(lambda trees: batches.append(trees) or moves(trees), **ANT)
    result = run(problem, algorithm)
    assert list(np.cumsum([len(batch) for batch in batches])) == list(result.history.evaluations)
    assert all(type(batch) is list and type(batch[0]) is Tree for batch in batches)


def test_minimising_reports_the_negative_and_reads_the_target_as_given():
    problem = problems.custom(lambda t: misses(t).sum(axis=1), maximize=False, target=1, **ANT)
    assert list(problem.fitness(["move", "(do3 move move left)"])) == [-11, -8]
    result = run(problem, max_generations=200)
    assert result.solved
    assert misses([result.best]).sum() == -result.fitness <= 1


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("bad", [math.nan, math.inf, -math.inf, None])
def test_non_finite_fitness_ranks_last(bad, maximize):
    def fitness(trees):
        return [bad if "left" in str(tree) else 1.0 for tree in trees]

    problem = problems.custom(fitness, maximize=maximize, target=5 if maximize else 0, **ANT)
    assert problem.fitness(["left"])[0] == -math.inf
    result = run(problem, "standard", max_generations=20)
    assert not result.solved
    assert "left" not in str(result.best)
    assert np.isfinite(result.population.fitness).mean() > 0.9
    assert set(result.history.mean_fitness) == {1.0 if maximize else -1.0}


@pytest.mark.parametrize("algorithm", PAPER)
def test_a_run_with_no_finite_fitness_ends_unsolved(algorithm):
    result = run(problems.custom(lambda trees: [math.nan] * len(trees), **ANT), algorithm)
    assert (result.fitness, result.solved) == (-math.inf, False)


def test_with_a_table_the_batch_is_the_outputs():
    def loss(outputs):
        return np.abs(outputs - relu(X[:, 0]) * X[:, 1]).max(axis=1)

    problem = problems.custom(loss, functions=["+ *", relu], X=X, maximize=False, target=0)
    result = run(problem, max_generations=100)
    outputs = gpmark.evaluate(result.population, result.cases.X, functions=problem.functions)
    assert result.solved
    np.testing.assert_array_equal(result.population.outputs, outputs)
    np.testing.assert_array_equal(result.population.fitness, -loss(outputs))


def test_terminals_choose_columns():
    table = {"a": [1.0, 2.0], "note": ["text", "text"]}
    problem = problems.custom(lambda outputs: outputs.sum(axis=1), terminals=["a"], X=table)
    assert problem.fitness(["(* a a)"])[0] == 5


@pytest.mark.parametrize("errors", [misses, lambda t: np.tile(misses(t) > 2, 30)])
def test_errors_and_behavior_reach_the_population(errors):
    population = run(problems.custom(moves, errors=errors, behavior=misses, **ANT)).population
    np.testing.assert_array_equal(population.errors, errors(population))
    np.testing.assert_array_equal(population.outputs, misses(population))


def test_initial_text_uses_the_problems_functions():
    problem, text = problems.custom(moves, **ANT), "(do3 move (Twice left) move)"
    assert str(run(problem, initial=[text], max_generations=0).population[0]) == text
    with pytest.raises(ValueError, match="tree 1: do3 takes 3 argument"):
        run(problem, initial=[text, "(do3 move)"])
    with pytest.raises(ValueError, match="unknown function jump; yours are if_food do3 Twice"):
        run(problem, initial=["(jump move)"])


def test_problem_and_result_pickle():
    result = run(problems.custom(moves, name="ant", **ANT), monitors={"n": len})
    loaded = pickle.loads(pickle.dumps(result))
    assert run(copy.deepcopy(loaded.problem)).population == loaded.population
    assert repr(loaded.problem) == (
        "<ant problem: functions if_food do3 Twice, terminals move left right>"
    )


@pytest.mark.parametrize(
    "make",
    [
        lambda f: problems.custom(lambda trees: f(np.array(moves(trees))), **ANT),
        lambda f: problems.regression(X, X[:, 0] ** 3, functions=["+ *", {"own": f}]),
    ],
)
def test_a_checkpoint_resumes_the_same_problem_only(make, tmp_path):
    path = tmp_path / "run.checkpoint"
    run(make(relu), max_generations=2, checkpoint=path)
    assert run(make(relu), checkpoint=path).population == run(make(relu)).population
    with pytest.raises(ValueError, match="another run"):
        run(make(np.negative), checkpoint=path)


def test_built_in_monitors():
    names = ["genotypes", "phenotypes", "behaviours", "marker-density", "edit-distance"]
    problem = problems.custom(moves, behavior=misses, **ANT)
    history = run(problem, gpmark.StandardGP(population_size=20), monitors=names).history
    assert history.shape[1] >= 5 + len(names)
    assert history.notna().all(axis=None)


def test_an_experiment_sends_a_lambda_to_its_workers(tmp_path):
    problem = problems.custom(lambda trees: [-tree.size for tree in trees], target=-1, **ANT)
    own = problems.regression(X, np.hypot(*X.T), functions=["+", np.hypot], constants=None)
    experiment = gpmark.Experiment(
        problems={"ant": problem, "own": own}, algorithms=["standard"], trials=2, max_generations=9
    )
    results = experiment.run(tmp_path, jobs=2)
    assert list(results.trials.solved) == [True] * 4
    assert "hypot" in gpmark.Results.load(tmp_path).trials.best.iloc[-1]


def test_sets_give_one_run_in_every_process(fresh_python):
    code = """
import gpmark
problem = gpmark.problems.custom(
    lambda trees: [t.size for t in trees], functions=set("+-*/"), terminals=set("abcdef"))
print(gpmark.evolve(problem, "standard", seed=1, max_generations=1).best)"""
    assert fresh_python(code, PYTHONHASHSEED="1") == fresh_python(code, PYTHONHASHSEED="2")


def test_an_exception_comes_back_with_its_traceback_and_the_run_so_far():
    calls = iter(range(3, -1, -1))

    def fragile(trees):
        return [1 / next(calls)] * len(trees)

    with pytest.raises(ZeroDivisionError) as caught:
        run(problems.custom(fragile, **ANT))
    assert traceback.extract_tb(caught.tb)[-1].name == "fragile"
    assert caught.value.result.generations == 2


@pytest.mark.parametrize(
    "fitness", [lambda trees: 1.0, lambda trees: None, lambda trees: moves(trees)[1:], misses]
)
def test_fitness_of_the_wrong_shape(fitness):
    with pytest.raises(ValueError, match="fitness function must return one number for each of"):
        run(problems.custom(fitness, **ANT))


@pytest.mark.parametrize(
    ("errors", "message"),
    [
        (None, r"give problems\.custom an errors function"),
        (moves, r"shape \(500, cases\)"),
        (lambda trees: np.empty((len(trees), 0)), r"shape \(500, cases\)"),
        (lambda trees: np.ones((len(trees), trees[0].size)), r"shape \(500, \d+\)"),
    ],
)
def test_missing_or_misshapen_errors(errors, message):
    with pytest.raises(ValueError, match=message):
        run(problems.custom(moves, errors=errors, **ANT), callback=lambda p: p.errors is None)


def test_lexicase_is_the_default_with_errors_and_refused_without():
    with_errors = problems.custom(lambda trees: -misses(trees).sum(axis=1), errors=misses, **ANT)
    assert run(with_errors, None).algorithm.name == "density-lexicase"
    for algorithm in ("density-lexicase", gpmark.StandardGP(parents="lexicase")):
        with pytest.raises(ValueError, match=r"give problems\.custom an errors function"):
            run(problems.custom(moves, **ANT), algorithm)


def test_missing_outputs():
    with pytest.raises(ValueError, match="a table X or a behavior function"):
        run(problems.custom(moves, **ANT), callback=lambda population: population.outputs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fitness": "moves"}, "fitness must be a function"),
        ({"errors": 3}, "errors must be a function"),
        ({"functions": []}, "function set is empty"),
        ({"functions": ["progn"]}, 'unknown function "progn"'),
        ({"functions": {"IF": 2}}, "name of a built-in"),
        ({"functions": [np.sin]}, "name of a built-in"),
        ({"functions": [relu, {"relu": 2}]}, "two functions are named 'relu'"),
        ({"functions": {"do4": 65_536}}, "arity of 'do4' must be at most 65,?535"),
        ({"functions": [lambda a: a]}, "has no name"),
        ({"functions": {"f": lambda *a: a[0]}}, "cannot tell how many arguments"),
        ({"functions": [3]}, "functions must be a list of names"),
        ({"terminals": "move do3"}, "'do3' is used twice"),
        ({"terminals": "move move"}, "'move' is used twice"),
        ({"terminals": ["x", 1.0]}, "for numbers use constants"),
        ({"terminals": None}, "no variables and no constants"),
        ({"X": X}, "'move' is not a column"),
        ({"X": X, "terminals": None}, "'if_food' has an arity but no meaning"),
        ({"X": [[math.nan]], "terminals": None}, "column 'x0', row 0: NaN"),
        ({"target": math.inf}, "target must be finite"),
        ({"maximize": "no"}, "maximize must be True or False"),
    ],
)
def test_bad_definitions(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        problems.custom(**{"fitness": moves} | ANT | options)


@pytest.mark.parametrize("rows", [1, 30, 700])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_evaluate_with_numpy_functions(rows, dtype):
    a, b = np.random.default_rng(rows).normal(size=(2, rows)).astype(dtype)
    functions = [np.hypot, relu, {"clip": (np.clip, 3), "big": lambda v: v > 1, "ln": np.log}]
    trees = ["(+ (hypot 2*a (relu b)) 1)", "(clip a -1 1)", "(big a)", "(ln a)"]
    outputs = gpmark.evaluate(trees, {"a": a, "b": b}, dtype, functions=functions)
    with np.errstate(all="ignore"):
        expected = [np.hypot(2 * a, relu(b)) + 1, a.clip(-1, 1), a > 1, np.log(a)]
    np.testing.assert_allclose(outputs, expected, rtol=1e-6)


@pytest.mark.parametrize("algorithm", ["density-fitness", None])
@pytest.mark.parametrize("rows", [20, 300])
def test_a_numpy_function_runs_as_the_built_in_one_does(rows, algorithm):
    table = np.random.default_rng(1).normal(size=(rows, 2))
    y = table[:, 0] ** 3
    own, built_in = (
        run(problems.regression(table, y, functions=["+ *", two]), algorithm, threads=4)
        for two in ({"minus": np.subtract, "size": np.abs}, "- abs")
    )
    assert [str(t).replace("minus", "-").replace("size", "abs") for t in own.population] == [
        str(tree) for tree in built_in.population
    ]
    assert own.history.equals(built_in.history)


def test_a_numpy_function_in_a_truth_table():
    rows = np.arange(128)[:, None] >> np.arange(7) & 1
    implies = {"implies": lambda a, b: ~a | b}
    problem = problems.truth_table(rows, rows[:, 0] <= rows[:, 6], functions=implies)
    assert list(problem.fitness(["(implies x0 x6)", "(implies x6 x0)"])) == [1, 0.5]
    result = run(problem)
    outputs = gpmark.evaluate([result.best], rows, bool, functions=implies)
    assert (outputs[0] == result.cases.y).all()


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: a.sum(), "a real number for each row"),
        (lambda a: a + 1j, "a real number for each row"),
        (lambda a: a - a.mean(), "from that row's arguments alone"),
        (np.cumsum, "from that row's arguments alone"),
    ],
)
def test_functions_that_are_not_row_by_row(function, message):
    with pytest.raises(ValueError, match=message):
        problems.regression(X, X[:, 0], functions={"f": (function, 1)})


def test_an_exception_in_a_numpy_function_comes_back():
    def positive(a):
        assert (a > 0).all()
        return a

    with pytest.raises(AssertionError) as caught:
        run(problems.regression(X, X[:, 0], functions=[positive]))
    assert traceback.extract_tb(caught.tb)[-1].name == "positive"


def test_boolean_errors_get_the_boolean_defaults():
    columns, truths = problems.get("mux-11").cases()
    rows = np.random.default_rng(0).choice(2048, 256, replace=False)
    table = {name: column[rows].astype(float) for name, column in columns.items()}

    def wrong(outputs):
        return (outputs > 0) != truths[rows]

    problem = problems.custom(
        lambda outputs: -wrong(outputs).sum(axis=1),
        functions="and or not if",
        X=table,
        errors=wrong,
        target=0,
    )
    built_in = problems.truth_table(table, truths[rows], functions="and or not if")
    ours, theirs = (gpmark.evolve(p, seed=2, max_evaluations=25_000) for p in (problem, built_in))
    assert ours.solved and (ours.algorithm, ours.best) == (theirs.algorithm, theirs.best)


def test_errors_may_know_only_the_trees_that_were_scored():
    known = {}

    def fitness(trees):
        known.update(zip(trees, misses(trees), strict=True))
        return moves(trees)

    problem = problems.custom(fitness, errors=lambda trees: [known[t] for t in trees], **ANT)
    assert run(problem, "density-lexicase").generations == 5


class Owner:
    """Supplies a part of a run, and keeps what the run gives back."""

    def fitness(self, outputs):
        return outputs[:, 0]

    def rows(self, outputs):
        return outputs

    def half(self, a):
        return a / 2

    def parents(self, population, n, rng):
        self.pool = population
        return rng.integers(len(population), size=n)

    def objective(self, population):
        self.candidates = population
        return population.sizes


@pytest.mark.parametrize("role", ["fitness", "errors", "behavior", "function", "table", "hooks"])
def test_an_object_that_keeps_its_result_is_collected_and_not_before(role):
    owner, other = Owner(), Owner()
    parts = {"fitness": other.fitness, "errors": other.rows, "X": X} | {
        "fitness": {"fitness": owner.fitness},
        "errors": {"errors": owner.rows},
        "behavior": {"behavior": owner.rows},
        "function": {"functions": ["+", owner.half]},
    }.get(role, {})
    problem = problems.custom(**parts)
    if role == "table":
        problem = problems.regression(X, X[:, 0] ** 3, functions=["+", owner.half])
    hooks = {"parents": owner.parents, "objectives": owner.objective} if role == "hooks" else {}
    owner.result = run(problem, gpmark.algorithms.Pareto(population_size=20, **hooks))
    population, alive = owner.result.population, weakref.ref(owner)
    del owner, parts, problem, hooks
    gc.collect()
    assert population.outputs.shape == population.errors.shape == (20, 30)
    del population
    gc.collect()
    assert alive() is None
