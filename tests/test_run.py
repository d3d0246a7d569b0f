"""A run in its user's hands: steps, inserted trees, new scores, ask and tell, and executors."""

import pickle
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest

import gpmark
from gpmark import Run, StandardGP, Tree, algorithms, evolve, problems

X = {"x": np.linspace(-1, 1, 12)}
SMALL = StandardGP(population_size=30)
ISLANDS = {"islands": 3, "migration_interval": 2}
each_spread = pytest.mark.parametrize("spread", [{}, ISLANDS], ids=["one", "islands"])
custom = partial(problems.custom, functions="+ - *", terminals="x", maximize=False)


def misses(trees):
    return abs(gpmark.evaluate(trees, X) - np.sin(3 * X["x"]))


def loss(trees):
    return misses(trees).sum(axis=1)


def curve(power):
    return problems.regression(X, X["x"] ** power + 0.1, functions="+ - *")


def assert_same(a, b):
    assert (a.population, a.best, a.evaluations) == (b.population, b.best, b.evaluations)
    assert a.history.equals(b.history)


@each_spread
@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_steps_make_the_run_of_evolve(name, spread):
    options = {"seed": 3, "max_generations": 7, "monitors": "marker-density", **spread}
    algorithm = algorithms.get(name, population_size=30)
    run = Run("keijzer-6", algorithm, **options)
    assert run.population.generation == 0 and run.result().stop_reason == "paused"
    run.step(2)
    run = pickle.loads(pickle.dumps(run))
    while not run.done:
        run.step()
    assert run.result().stop_reason == "max_generations" and "generation 7" in repr(run)
    assert_same(run.result(), evolve("keijzer-6", algorithm, **options))
    run.step()
    assert run.generation == run.population.generation == 8


@each_spread
def test_inserted_trees_replace_the_least_fit(spread):
    run = Run("nguyen-2", SMALL, seed=1, genealogy=True, **spread)
    run.step(3)
    before, count = run.population, run.evaluations
    solution = Tree.parse("(+ x (* x (+ x (* x (+ x (* x x))))))")
    run.insert([solution, "x"])
    after = run.population
    changed = np.flatnonzero(after.ids != before.ids)
    assert {after[at] for at in changed} == {solution, Tree.parse("x")}
    assert sorted(before.fitness[changed]) == sorted(before.fitness[:30])[:2]
    assert run.done and run.best == solution and run.evaluations == count + 2
    assert run.result().lineage().operator.tolist() == ["given"]
    assert run.result().history.best_fitness.iloc[-1] == run.fitness


@pytest.mark.parametrize(
    ("trees", "options", "message"),
    [
        (["x", "y"], {}, "tree 1: y is not among"),
        (["x"] * 31, {}, "31 trees to insert, and the population has 30"),
        (["(sin " * 18 + "x" + ")" * 18], {}, "max_depth is 17"),
        (["x"], {"island": 1}, "island must be at most 0"),
    ],
)
def test_a_refused_insert_changes_nothing(trees, options, message):
    run = Run("quartic", SMALL, seed=1)
    before = run.result()
    with pytest.raises(ValueError, match=message):
        run.insert(trees, **options)
    assert_same(run.result(), before)


@each_spread
@pytest.mark.parametrize("algorithm", [SMALL, gpmark.DensityLexicase(population_size=30)])
def test_rescoring_on_another_problem(algorithm, spread):
    run = Run(curve(2), algorithm, seed=1, genealogy=True, **spread)
    run.step(5)
    trees, count, new = run.population.trees, run.evaluations, curve(3)
    run.rescore(new)
    assert run.population == trees and run.evaluations == count + len(trees)
    assert run.fitness == new.fitness(trees).max() and run.problem is new
    assert run.result().lineage().id.iloc[-1] in run.population.ids
    run.step(5)
    assert np.array_equal(run.population.fitness, new.fitness(run.population))
    with pytest.raises(ValueError, match="the run's own functions"):
        run.rescore("quartic")


@each_spread
def test_a_failed_rescore_or_step_leaves_the_run_whole(spread):
    calls_left = [np.inf]

    def fragile(trees):
        calls_left[0] -= 1
        if calls_left[0] < 0:
            raise ConnectionError
        return loss(trees)

    run, twin = (Run(custom(one), SMALL, seed=1, **spread) for one in (fragile, loss))
    for action in (Run.step, Run.rescore, Run.step):
        run.step(0)
        calls_left[0] = len(spread)
        with pytest.raises(ConnectionError) as raised:
            action(run)
        assert raised.value.result.generations == twin.generation
        calls_left[0] = np.inf
        action(run), action(twin)
        assert_same(run.result(), twin.result())


def test_a_steered_run_resumes(tmp_path):
    size = [0]
    problem = custom(lambda trees: [abs(tree.size - size[0]) for tree in trees])

    def go(end, **options):
        with Run(problem, SMALL, seed=1, genealogy=True, **options) as run:
            while run.generation < end:
                size[0] = 5 * run.generation
                run.rescore()
                run.insert(["(+ x x)"])
                run.step()
        return run

    closed = go(3, checkpoint=tmp_path / "run")
    with pytest.raises(ValueError, match="closed"):
        closed.step()
    resumed, whole = go(6, checkpoint=tmp_path / "run").result(), go(6).result()
    assert_same(resumed, whole)
    assert resumed.genealogy.equals(whole.genealogy)


def test_a_dropped_run_saves_and_releases_its_checkpoint(tmp_path):
    run = Run(curve(2), SMALL, seed=1, checkpoint=tmp_path / "run")
    run.rescore(curve(3))
    run.step(4)
    del run
    with pytest.raises(ValueError, match="of another run"):
        Run(curve(2), SMALL, checkpoint=tmp_path / "run")
    assert Run(curve(3), SMALL, checkpoint=tmp_path / "run").generation == 4


@each_spread
def test_a_stalled_run_says_so(spread):
    run = Run("parity-6", StandardGP(population_size=4, crossover_probability=0), **spread)
    with pytest.raises(ValueError, match="has stalled"):
        run.step(2000)


def test_a_fitness_function_cannot_use_its_own_run():
    run = Run(custom(lambda trees: [run.generation] * len(trees)), SMALL)
    with pytest.raises(RuntimeError, match="in the middle of a generation"):
        run.step()


@each_spread
@pytest.mark.parametrize(
    "algorithm",
    [SMALL, gpmark.ALPS(population_size=30, layers=3, age_gap=2), "density-lexicase"],
    ids=["standard", "alps", "lexicase"],
)
def test_ask_and_tell_make_the_run_of_a_fitness_function(algorithm, spread):
    options = {"seed": 1, "max_generations": 6, "genealogy": True, **spread}
    algorithm = algorithms.get(algorithm, population_size=30)
    run, asked = Run(custom(None), algorithm, **options), 0
    while not run.done:
        trees = run.ask()
        assert run.ask() == trees
        run = pickle.loads(pickle.dumps(run))
        run.tell(loss(trees), errors=misses(trees))
        asked += len(trees)
    expected = evolve(custom(loss, errors=misses), algorithm, **options)
    assert_same(run.result(), expected)
    assert asked == expected.evaluations and run.result().genealogy.equals(expected.genealogy)


def test_ask_and_tell_resume_insert_and_rescore(tmp_path):
    def told(run):
        run.tell(loss(trees := run.ask()))
        return trees

    with Run(custom(None), SMALL, seed=1, checkpoint=tmp_path / "run") as run:
        told(run), told(run)
        waiting = run.ask()
    run = Run(custom(None), SMALL, checkpoint=tmp_path / "run")
    assert told(run) == waiting and run.generation == 2
    run.insert(["(* x x)"])
    assert told(run) == [Tree.parse("(* x x)")] and Tree.parse("(* x x)") in run.population
    run.rescore()
    assert run.ask() == list(run.population)
    run.tell(np.arange(30))
    assert run.population.fitness.tolist() == list(range(0, -30, -1)) and run.generation == 2


def test_ask_and_tell_out_of_turn():
    run = Run(custom(None), StandardGP(population_size=30, parents="lexicase"), seed=1)
    for call, message in [
        (partial(run.tell, [1]), "call ask first"),
        (run.result, "no fitness yet"),
        (run.step, "no fitness function"),
        (partial(evolve, custom(None)), "no fitness function"),
        (Run("mux-6").ask, "use step"),
        (partial(Run, custom(None, X=X)), "in place of X"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    trees = run.ask()
    with pytest.raises(ValueError, match="one number for each of the 30 trees"):
        run.tell([1, 2])
    run.tell(loss(trees))
    trees = run.ask()
    with pytest.raises(ValueError, match="call tell first"):
        run.rescore()
    with pytest.raises(ValueError, match="needs each tree's errors"):
        run.tell(loss(trees))
    run.tell(loss(trees), errors=misses(trees))
    assert run.ask() != trees


def test_ask_and_tell_refuse_an_operator_with_state():
    outside = gpmark.TreeGenerator(custom(None), 1)
    run = Run(custom(None), StandardGP(initialization=lambda rng: outside.tree()))
    with pytest.raises(ValueError, match="draw from their rng alone"):
        run.tell(loss(run.ask()))


def test_an_executor_changes_no_result():
    threads, lock = set(), threading.Lock()

    def on_threads(trees):
        with lock:
            threads.add(threading.current_thread())
        return loss(trees)

    algorithm = gpmark.DensityLexicase(population_size=30)
    run = partial(evolve, algorithm=algorithm, seed=1, max_generations=3)
    expected = run(custom(loss, errors=misses))
    with ThreadPoolExecutor(2) as pool:
        assert_same(run(custom(on_threads, errors=misses), executor=pool), expected)
    assert threads and threading.current_thread() not in threads
    on_table = custom(lambda outputs: outputs.sum(axis=1), X=X)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert_same(run(custom(lambda trees: loss(trees), errors=misses), executor=pool), expected)
        assert_same(run(on_table, algorithm=SMALL, executor=pool), run(on_table, algorithm=SMALL))


def test_a_fault_on_a_worker_keeps_the_run():
    def short(trees):
        return loss(trees)[: None if len(trees) in (2, 4) else -1]

    algorithm = StandardGP(population_size=16, crossover_probability=1, elites=7)
    with ThreadPoolExecutor(1) as pool:
        with pytest.raises(ValueError, match="one number for each of the 3 trees") as raised:
            evolve(custom(short), algorithm, seed=1, executor=pool)
        with pytest.raises(ValueError, match="islands=2 or more, or a fitness in Python"):
            evolve("mux-6", executor=pool)
    assert len(raised.value.result.population) == 16
