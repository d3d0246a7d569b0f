"""The built-in problems whose trees act, against plain simulators, and a choice of functions."""

import numpy as np
import pytest
import reference

import gpmark
from gpmark import problems

# The solution that Koza (1992) reports.
KOZAS_ANT = (
    "(if_food_ahead move (prog3 left (prog2 (if_food_ahead move right) (prog2 right "
    "(prog2 left right))) (prog2 (if_food_ahead move left) move)))"
)


def walk(tree, trail, steps):
    rows = trail.split()
    squares = {(y, x): mark for y, row in enumerate(rows) for x, mark in enumerate(row)}
    pieces = [square for square, mark in squares.items() if mark == "#"]
    place = next((square for square, mark in squares.items() if mark == "S"), (0, 0))
    dy, dx, eaten = 0, 1, set()

    def run(node):
        nonlocal place, dy, dx, steps
        ahead = (place[0] + dy) % len(rows), (place[1] + dx) % len(rows[0])
        if isinstance(node, tuple):
            is_food = squares[ahead] == "#" and ahead not in eaten
            for child in [node[2 - is_food]] if node[0] == "if_food_ahead" else node[1:]:
                run(child)
        elif (steps := steps - 1) >= 0:
            if node.name == "move":
                eaten.add(place := ahead)
            else:
                dy, dx = (-dx, dy) if node.name == "left" else (dx, -dy)

    while steps > 0:
        run(tree)
    return [piece in eaten for piece in pieces]


def mow(tree, side):
    place, heading, mown = 0j, 1, set()

    def wrapped(vector):
        return complex(vector.real % side, vector.imag % side)

    def run(node):
        nonlocal place, heading
        if isinstance(node, float):
            return complex(*divmod(node, side))
        name = node[0] if isinstance(node, tuple) else node.name
        values = [run(child) for child in reference.children(node)]
        if name in ("mow", "frog"):
            mown.add(place := wrapped(place + heading * (values[0] if values else 1)))
        heading *= 1j if name == "left" else 1
        return sum(values) if name == "vadd" else values[-1] if values else 0

    run(tree)
    return [complex(*divmod(square, side)) in mown for square in range(side * side)]


def leaves(tree):
    return [node.name for node in reference.subtrees(tree) if not isinstance(node, tuple)]


def in_order(tree):
    names = leaves(tree)
    return [next((n for n in names if n[1:] == str(i)), "") == f"x{i}" for i in range(1, 71)]


def in_majority(tree):
    names = leaves(tree)
    return [names.count(f"x{i}") >= max(1, names.count(f"n{i}")) for i in range(1, 6)]


NARROW = "..#.#\n#S..#\n.##.."


@pytest.mark.parametrize(
    ("problem", "simulate"),
    [
        (problems.ant(), lambda tree: walk(tree, problems.ant().trail, 600)),
        (problems.ant(9, trail=NARROW), lambda tree: walk(tree, NARROW, 9)),
        (problems.ant(3, trail=".#"), lambda tree: walk(tree, ".#", 3)),
        (problems.lawnmower(), lambda tree: mow(tree, 8)),
        (problems.lawnmower(9), lambda tree: mow(tree, 9)),
        (problems.lawnmower(1), lambda tree: mow(tree, 1)),
        (problems.order(70), in_order),
        (problems.majority(5), in_majority),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_run_agrees_with_a_plain_simulator(problem, simulate):
    algorithm = gpmark.DensityFitness(population_size=101, initial_depth=(0, 5))
    options = {"seed": 1, "max_generations": 6, "stop_when_solved": False}
    population = gpmark.evolve(problem, algorithm, **options).population
    reached = np.array([simulate(reference.parse(tree)) for tree in population])
    assert np.array_equal(population.outputs, reached)
    assert np.array_equal(population.errors, ~reached)
    assert np.array_equal(population.fitness, reached.sum(axis=1))
    assert np.array_equal(problem.fitness(map(str, population)), population.fitness)


def test_the_santa_fe_trail_has_its_known_solution():
    assert problems.ant().fitness([KOZAS_ANT, "move", "left"]).tolist() == [89, 3, 0]
    assert problems.ant(400).fitness([KOZAS_ANT])[0] < 89
    assert gpmark.evolve("ant", seed=1, initial=[KOZAS_ANT], max_generations=0).solved


@pytest.mark.parametrize("name", ["ant", "lawnmower-6", "order-8", "majority-8"])
def test_the_default_algorithm_solves_it_alike_on_any_threads(name):
    one, two = (gpmark.evolve(name, seed=1, threads=threads) for threads in (1, 2))
    assert one.solved and one.population == two.population


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: problems.ant(trail=""), "no food"),
        (lambda: problems.ant(trail="S#\n#"), "row 2 of the trail has 1 squares"),
        (lambda: problems.ant(trail="S#é"), "row 1 of the trail has 'é'"),
        (lambda: problems.ant(trail="S#S"), "2 starts"),
        (lambda: problems.ant(trail="#."), "food at the start"),
        (lambda: problems.ant(trail=["S#"]), "the text of a map"),
        (lambda: problems.get("ant-0"), "steps must be at least 1"),
        (lambda: problems.lawnmower(257), "at most 256"),
        (lambda: problems.order(0), "at least 1"),
        (lambda: problems.ant().fitness(["(+ move left)"]), "not among the problem's functions"),
        (lambda: problems.ant().fitness(["(prog2 move)"]), "prog2"),
        (lambda: problems.ant().fitness(["(prog2 move 1)"]), "no meaning"),
        (lambda: problems.order().fitness(["2*x1"]), "no meaning"),
        (lambda: problems.lawnmower().fitness(["(frog 0.5)"]), "no meaning"),
        (lambda: gpmark.evolve("order-4", initial=["(join x1 3)"]), "no meaning"),
        (lambda: problems.get("ant:and"), "functions are fixed"),
        (lambda: problems.get("parity-4:+"), r"\+"),
        (lambda: problems.get("parity-4:"), "function"),
        (lambda: problems.parity(4, functions={"join": 2}), "no meaning"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def function_names(population):
    return {node.name for tree in population for node in tree.nodes if node.arity}


@pytest.mark.parametrize(
    "name", ["parity-4:xor:not", "mux-6:nand", "quartic:+:*", "nguyen-7:+:log"]
)
def test_a_benchmark_keeps_its_cases_with_other_functions(name):
    usual, *functions = name.split(":")
    result = gpmark.evolve(name, seed=3, max_generations=2, stop_when_solved=False)
    assert result.problem.name == name and function_names(result.population) == set(functions)
    assert np.array_equal(result.cases.y, problems.get(usual).cases(3).y)
    assert (result.test_fitness is None) != usual.startswith("nguyen")


def test_a_benchmark_with_a_function_of_five_arguments():
    def odd(a, b, c, d, e):
        return a ^ b ^ c ^ d ^ e

    problem = problems.parity(5, functions=["not", odd])
    assert problem.fitness(["(not (odd d0 d1 d2 d3 d4))"]) == 1
    assert gpmark.evolve(problem, seed=1, max_evaluations=20_000).solved
