import os
import pickle
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpmark
from gpmark import DensityLexicase, StandardGP, Tree, evolve, problems
from gpmark.run._budget import Budget

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork or signals")


def noisy_table(rows):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return problems.regression(X[:, :2], X[:, 0] * X[:, 1] + X[:, 2])


def assert_same_run(a, b):
    assert (a.best, a.fitness, a.evaluations) == (b.best, b.fitness, b.evaluations)
    assert a.population == b.population
    assert a.history.equals(b.history)


# A change here changes what every seed gives, so it belongs in a new version.
@pytest.mark.parametrize(
    ("problem", "algorithm", "evaluations", "total_size", "fitness"),
    [
        ("parity-5", "standard", 21202, 112894, 0.75),
        ("mux-11", "alps", 4231, 5159, 0.701171875),
        ("quartic", "age-fitness", 24046, 14293, 0.5579553843688493),
        ("quartic", "density-fitness", 24163, 14862, 0.4879282726468444),
    ],
)
def test_golden_runs(problem, algorithm, evaluations, total_size, fitness):
    result = evolve(problem, algorithm, seed=2015, max_generations=50)
    found = result.evaluations, result.population.sizes.sum(), result.fitness
    assert found == (evaluations, total_size, fitness)


def test_a_drawn_seed_is_reported_and_repeats_the_run():
    first, second = (evolve("quartic", max_generations=3) for _ in range(2))
    assert first.seed != second.seed
    assert_same_run(first, evolve("quartic", seed=first.seed, max_generations=3))


@pytest.mark.parametrize("problem", [noisy_table(5000), "parity-16"])
def test_threads_change_nothing(problem):
    runs = [evolve(problem, "standard", seed=1, max_generations=3, threads=n) for n in (1, 8)]
    assert_same_run(*runs)


def test_runs_in_python_threads_do_not_meet():
    with ThreadPoolExecutor(2) as pool:
        assert_same_run(*pool.map(lambda _: evolve("quartic", seed=1, max_generations=30), "ab"))


def test_fresh_processes_threads_and_the_portable_path_give_the_same_run(fresh_python):
    code = """
import os, numpy, gpmark
gpmark.Tree.parse(os.environ["FIRST_NAMES"])
X = numpy.arange(600).reshape(-1, 2) % 17 / 4 - 2
every = [name for name, _ in gpmark._core.functions()]
table = gpmark.problems.regression(X, X[:, 0] / (3 + X[:, 1]), functions=every)
print(gpmark.vector_path())
for problem, generations in (("quartic", 15), ("mux-11", 15), (table, 15), ("parity-16", 2)):
    budget = {"max_generations": generations, "threads": int(os.environ["THREADS"])}
    result = gpmark.evolve(problem, "density-fitness", seed=1, **budget)
    print(result.population.fitness.tolist(), result.best)
"""
    path, *native = fresh_python(code, FIRST_NAMES="x", THREADS="1").splitlines()
    other = fresh_python(code, FIRST_NAMES="(+ d3 x1)", THREADS="8", GPMARK_VECTOR="portable")
    assert path == gpmark.vector_path()
    assert other.splitlines() == ["portable", *native]
    narrower = fresh_python(code, FIRST_NAMES="x", THREADS="1", GPMARK_VECTOR="avx2")
    assert narrower.splitlines() == ["avx2" if path == "avx512" else path, *native]


@posix_only
def test_a_forked_child_can_run_with_threads(fresh_python):
    code = """
import multiprocessing, gpmark
def run():
    return gpmark.evolve("parity-16", "standard", seed=1, max_generations=1, threads=4).best
first = run()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(run).get(120) == first)
"""
    assert fresh_python(code) == "True\n"


def test_counted_budgets_stop_at_the_first_generation_that_reaches_them():
    result = evolve("parity-7", "standard", seed=1, max_evaluations=5e3, max_generations=99)
    *_, before, last = result.history.evaluations
    assert before < 5000 <= last == result.evaluations
    assert result.stop_reason == "max_evaluations"
    result = evolve("parity-7", "standard", seed=1, max_generations=0)
    assert (result.stop_reason, result.generations) == ("max_generations", 0)


def test_only_no_budget_at_all_gets_the_default():
    assert Budget().or_default().max_evaluations == 10_000_000
    assert Budget(max_time=600).or_default() == Budget(max_time=600)
    assert Budget(max_generations=0).or_default() == Budget(max_generations=0)


def test_a_time_budget_is_used_in_full():
    result = evolve("parity-9", "standard", max_time=0.1)
    assert result.stop_reason == "max_time"
    assert result.seconds >= 0.1


def test_time_is_checked_within_a_generation_and_leaves_a_usable_tree():
    problem = noisy_table(1_000_000)
    result = evolve(problem, "standard", max_time=0)
    assert (result.stop_reason, result.evaluations) == ("max_time", 1)
    assert result.fitness == problem.fitness([result.best])[0]


def test_fitness_and_solved_hold_on_all_rows_though_selection_samples_them():
    x = np.linspace(0, 1, 5000)
    problem = problems.regression({"x": x}, np.where(np.arange(5000) == 77, 9, x))
    result = evolve(problem, DensityLexicase(opening=0), seed=1, initial=["x"], max_generations=3)
    assert not result.solved
    np.testing.assert_array_equal(result.population.fitness, problem.fitness(result.population))


def test_a_run_that_evaluates_nothing_stalls():
    result = evolve("parity-5", StandardGP(population_size=10, crossover_probability=0))
    assert (result.stop_reason, result.generations, result.evaluations) == ("stalled", 1000, 10)


def test_evaluations_are_counted_to_the_first_solution():
    initial = ["a0", "d1", "(if a0 d1 d0)", Tree.parse("(if (not a0) d0 d1)")]
    result = evolve("mux-3", "standard", initial=initial)
    assert (result.stop_reason, result.evaluations, str(result.best)) == ("solved", 3, initial[2])
    result = evolve("mux-3", "standard", initial=initial, stop_when_solved=False, max_generations=2)
    assert (result.solved, result.generations) == (True, 2)
    assert result.evaluations > 500


def test_the_best_ever_seen_is_returned_even_when_lost():
    good = "(if a0 d1 (if a1 d2 d0))"
    algorithm = StandardGP(population_size=4, elites=0, mutation_probability=1)
    result = evolve("mux-6", algorithm, seed=1, initial=[good], max_generations=30)
    assert (str(result.best), result.fitness) == (good, 0.875)
    assert result.population.fitness.max() < 0.875


@pytest.mark.parametrize("problem", ["parity-7", "quartic"])
def test_the_callback_sees_each_generation_and_changes_nothing(problem):
    seen = []
    result = evolve(problem, seed=1, callback=lambda p: seen.append(p) or p.generation == 20)
    assert result.stop_reason == "callback"
    assert_same_run(result, evolve(problem, result.algorithm, seed=1, max_generations=20))
    history = result.history
    assert list(history.generation) == [p.generation for p in seen] == list(range(21))
    assert list(history.best_fitness) == list(np.maximum.accumulate([max(p.fitness) for p in seen]))
    np.testing.assert_allclose(history.mean_fitness, [p.fitness.mean() for p in seen])
    np.testing.assert_allclose(history.mean_size, [np.mean([t.size for t in p]) for p in seen])

    early, (X, y) = seen[3], result.cases
    np.testing.assert_array_equal(early.fitness, result.problem.fitness(early, seed=1))
    np.testing.assert_array_equal(early.outputs, gpmark.evaluate(early, X, y.dtype))
    errors = np.abs(early.outputs.astype(float) - y)
    np.testing.assert_array_equal(early.errors, np.where(np.isnan(errors), np.inf, errors))
    with pytest.raises(ValueError, match="read-only"):
        early.fitness[0] = 1


def test_an_exception_in_the_callback_carries_the_run_so_far():
    with pytest.raises(ZeroDivisionError) as caught:
        evolve("parity-7", seed=1, callback=lambda population: 0 / (3 - population.generation))
    assert_same_run(caught.value.result, evolve("parity-7", seed=1, max_generations=3))


def time_is_up(number, frame):
    raise TimeoutError


@posix_only
@pytest.mark.parametrize("problem", ["parity-9", noisy_table(20_000)])
@pytest.mark.parametrize(
    ("handler", "raised"),
    [(signal.default_int_handler, gpmark.Interrupted), (time_is_up, TimeoutError)],
)
def test_a_signal_stops_the_run_and_the_next_one_works(problem, handler, raised):
    def interrupt_soon(population):
        if population.generation == 0:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()

    former = signal.signal(signal.SIGINT, handler)
    try:
        with pytest.raises(raised) as caught:
            evolve(problem, "standard", seed=1, max_time=60, callback=interrupt_soon)
    finally:
        signal.signal(signal.SIGINT, former)
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert result.stop_reason == "interrupted"
    again = evolve(problem, "standard", seed=1, max_generations=result.generations)
    assert again.population == result.population


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat(fresh_python):
    code = """
import gpmark
def report(population):
    if population.generation in (500, 3000):
        print(open("/proc/self/status").read().split("VmRSS:")[1].split()[0])
gpmark.evolve("parity-7", "density-fitness", seed=1, max_generations=3000, callback=report)
"""
    early, late = map(int, fresh_python(code).split())
    assert late - early < 15_000


def test_a_result_pickles():
    result = evolve("quartic", "alps", seed=3, max_generations=2)
    loaded = pickle.loads(pickle.dumps(result))
    assert_same_run(loaded, result)
    assert list(loaded.cases.y) == list(result.cases.y)
    assert not loaded.population.fitness.flags.writeable
    assert repr(loaded).startswith("<Result of alps on quartic: fitness")


def test_progress_is_shown_on_request_and_only_on_standard_error(capsys):
    evolve("parity-7", max_generations=3)
    assert capsys.readouterr() == ("", "")
    evolve("parity-7", max_generations=3, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "evaluations, best" in err


def test_importing_loads_numpy_at_most(fresh_python):
    code = """
import sys, numpy
before = set(sys.modules)
import gpmark.cli
print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert set(fresh_python(code).split()) - {"numpy"} == {"gpmark"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"problem": 5}, "a problem or its name"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"seed": "1"}, "seed must be a whole number"),
        ({"max_evaluations": 0}, "max_evaluations must be at least 1"),
        ({"max_generations": -1}, "max_generations must be at least 0"),
        ({"max_time": float("nan")}, "max_time must be at least 0"),
        ({"threads": 0}, "threads must be at least 1"),
        ({"progress": "no"}, "progress must be True or False"),
        ({"checkpoint": True}, "checkpoint must be the path"),
        ({"algorithm": StandardGP}, r"write StandardGP\(\)"),
        ({"callback": 1}, "callback must be a function"),
        ({"generations": 5}, "generations"),
        ({"initial": "x"}, "put a single tree in a list"),
        ({"initial": ["x", "y"]}, "tree 1: y is not among the problem's terminals: x"),
        ({"initial": ["(tan x)"]}, "tan is not among the problem's functions"),
        ({"initial": ["x"] * 501}, "501 initial trees, and room for 300"),
        ({"initial": ["(sin x)"], "algorithm": StandardGP(max_size=1)}, "max_size is 1"),
        ({"initial": ["(sin x)"], "algorithm": StandardGP(max_depth=0)}, "max_depth is 0"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evolve(**{"problem": "quartic"} | options)


def test_of_equally_fit_trees_the_best_is_the_smallest_seen():
    sizes = []

    def note_solutions(population):
        sizes.extend(population.sizes[population.fitness == 1])

    options = {"max_evaluations": 300_000, "stop_when_solved": False, "callback": note_solutions}
    result = evolve("mux-11", seed=3, **options)
    assert result.fitness == 1 and result.best.size <= min(sizes) < sizes[0]
