"""Input that is too large is refused quickly, in a process with little memory and time."""

import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs limits on address space")

CAPPED = """
import resource
import numpy as np
from gpmark import *

resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
LARGE = Tree.parse("(sin " * 99_999 + "x" + ")" * 99_999)
WIDE = np.zeros((1, 10_000))
LONG = {{"x": np.linspace(0, 1, 1_000_000)}}


def unlimited(size, **settings):
    return StandardGP(population_size=size, max_size=100_000, max_depth=100_000, **settings)


def first(problem, size):
    tiny = StandardGP(population_size=size, max_size=1)
    return evolve(problem, tiny, max_generations=0).population


def copies_of_a_large_tree():
    problem = problems.custom(lambda trees: [t.size for t in trees], functions="sin", terminals="x")
    algorithm = unlimited(5000, crossover_probability=0, parents=lambda p, n, rng: [0] * n)
    return evolve(problem, algorithm, initial=[LARGE], max_generations=1).population


for call in {calls!r}:
    try:
        eval(call)
        print("accepted")
    except (ValueError, MemoryError) as error:
        print(type(error).__name__, error)
"""
REFUSED = {
    "Tree.parse('(neg ' * 20_000_000)": "at most 1000000 nodes",
    "Tree.from_deap('neg(' * 20_000_000)": "at most 1000000 nodes",
    "Tree.from_deap('1' * 1_000_000 + 'x')": "expected a number",
    "Tree.from_nodes(iter(lambda: Node('function', 'neg', 1, 0, 1), None))": "at most 1000000",
    "Tree.parse('(f' + ' x' * 65_536 + ')', opaque=True)": "1 to 65535 arguments",
    "problems.parity(25)": "at most 24",
    "StandardGP(population_size=1_000_001)": "at most 1,000,000",
    "StandardGP(max_size=100_001)": "at most 100,000",
    "StandardGP(population_size=1_000_000, max_size=101)": "times max_size",
    "evolve('mux-6', threads=1025)": "at most 1,024",
    "evolve('mux-6', StandardGP(population_size=10**6, max_size=50), islands=4096)": (
        "MemoryError 4096 islands"
    ),
    "evolve('mux-6', max_time=10**400)": "too large",
    "evolve('mux-6', checkpoint='/dev/zero')": "plain file",
    "evolve('quartic', unlimited(5000), initial=[LARGE] * 5000)": "MemoryError 5000 trees",
    "problems.quartic().fitness([LARGE] * 5000)": "MemoryError 5000 trees",
    "copies_of_a_large_tree().trees": "MemoryError 5000 trees",
    "evaluate(['x'] * 1000, LONG)": "MemoryError Unable to allocate",
    "evaluate([f'x{i}[-65535]' for i in range(10_000)], WIDE)": "MemoryError 10000 columns",
    "SystemIdentifier(input_lags=10_000).fit(np.eye(12_000, 80), np.arange(12_000))": (
        "MemoryError 800005 variables"
    ),
    "SystemIdentifier().fit(np.arange(60), np.eye(60, 33))": "outputs must be at most 32",
    "first('parity-20', 4000).outputs": "MemoryError the outputs of 4000 trees",
    "first(problems.custom(len, X=LONG), 1000)": "the outputs of 1000 trees",
}


def test_what_is_too_large_is_refused(fresh_python):
    messages = fresh_python(CAPPED.format(calls=list(REFUSED))).splitlines()
    for (call, expected), message in zip(REFUSED.items(), messages, strict=True):
        assert expected in message, call


def test_what_is_large_but_within_the_limits_works(fresh_python):
    calls = [
        "evolve('quartic', unlimited(20), initial=[LARGE], max_generations=3).population.trees",
        "evolve('mux-11', StandardGP(population_size=50_000), max_generations=0)",
        "evaluate(['(sin x)'] * 20, LONG, threads=1024)",
    ]
    assert fresh_python(CAPPED.format(calls=calls)).splitlines() == ["accepted"] * len(calls)
