import operator
import random

import numpy as np
import pytest

import gpmark
from gpmark import Tree

X = np.random.default_rng(0).uniform(-1, 1, (30, 2))
Y = X[:, 0] ** 2 - X[:, 1]


def protectedDiv(a, b):
    return np.where(b == 0, 1.0, a / np.where(b == 0, 1.0, b))


def test_a_population_that_deap_evolved():
    from functools import partial

    from deap import algorithms, base, gp, tools

    primitives = gp.PrimitiveSet("main", 2)
    for function in (operator.add, operator.sub, operator.mul, protectedDiv):
        primitives.addPrimitive(function, 2)
    for function in (operator.neg, np.cos):
        primitives.addPrimitive(function, 1)
    primitives.addEphemeralConstant("uniform", partial(random.uniform, -1, 1))
    primitives.addTerminal(2)

    class Fitness(base.Fitness):
        weights = (-1.0,)

    def outputs(individual):
        return gp.compile(individual, primitives)(*X.T) + np.zeros(len(X))

    random.seed(0)
    population = [gp.PrimitiveTree(gp.genHalfAndHalf(primitives, 2, 4)) for _ in range(60)]
    for individual in population:
        individual.fitness = Fitness()
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda individual: (np.abs(outputs(individual) - Y).sum(),))
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", gp.cxOnePoint)
    population, _ = algorithms.eaSimple(population, toolbox, 0.9, 0, 5, verbose=False)

    trees = [
        Tree.from_deap(individual, functions={"protectedDiv": "%"}) for individual in population
    ]
    found = gpmark.evaluate(trees, {"ARG0": X[:, 0], "ARG1": X[:, 1]})
    np.testing.assert_allclose(found, list(map(outputs, population)), rtol=1e-9, atol=1e-12)
    opaque = [Tree.from_deap(str(individual)) for individual in population]
    assert [(t.size, t.depth) for t in opaque] == [(len(i), i.height) for i in population]
    assert opaque != trees
    assert gpmark.ItemSimilarity()(opaque) == pytest.approx(gpmark.ItemSimilarity()(trees))


def test_a_population_that_gplearn_evolved():
    from gplearn.genetic import SymbolicRegressor

    names = ["petal width (cm)", "b"]
    functions = ["add", "sub", "mul", "max", "sin", "abs", "div", "log", "sqrt", "inv"]
    model = SymbolicRegressor(
        population_size=100,
        generations=2,
        tournament_size=2,
        function_set=functions,
        feature_names=names,
        const_range=None,
        random_state=0,
    ).fit(X, Y)
    programs = model._programs[-1]
    trees = [Tree.from_gplearn(program) for program in programs]
    assert [(t.size, t.depth) for t in trees] == [(p.length_, p.depth_) for p in programs]
    opaque = [{node.name for node in tree.nodes if node.kind == "opaque"} for tree in trees]
    assert set().union(*opaque) == {"div", "log", "sqrt", "inv"}
    ours = [at for at, used in enumerate(opaque) if not used]
    found = gpmark.evaluate([trees[at] for at in ours], dict(zip(names, X.T, strict=True)))
    assert len(ours) > 5
    np.testing.assert_allclose(found, [programs[at].execute(X) for at in ours], atol=1e-12)
    assert 0 < gpmark.ItemSimilarity()(trees) < 1


@pytest.mark.parametrize(
    ("read", "text", "expected"),
    [
        (Tree.from_gplearn, "sub(-0.250, div(X0, 2nd))", '(- -0.25 (div X0 "2nd"))'),
        (Tree.from_gplearn, "log(info)", '("log" info)'),
        (Tree.from_deap, " x ", "x"),
        (Tree.from_deap, "add(np.float64(1e-07),-1)\n", "(+ 1e-7 -1)"),
        (Tree.from_deap, "and_(True, not_(lt(a, b)))", "(and 1 (not (< a b)))"),
        (Tree.from_deap, "prog4(a, b, 'c, d', e)", "(prog4 a b \"'c, d'\" e)"),
        (Tree.from_deap, "neg(" * 5000 + "x" + ")" * 5000, "(neg " * 5000 + "x" + ")" * 5000),
    ],
    ids=range(7),
)
def test_printed_forms(read, text, expected):
    assert read(text) == Tree.parse(expected, opaque=True)


@pytest.mark.parametrize("read", [Tree.from_deap, Tree.from_gplearn])
@pytest.mark.parametrize(
    "text", ["", "add(x, y", "add(x, y))", "add(x)", "add(x,, y)", "(+ x y)", "x, y", "neg(inf)"]
)
def test_malformed_programs(read, text):
    with pytest.raises(ValueError, match=r"^at |argument"):
        read(text)


def test_mapping_functions():
    assert Tree.from_deap("add(x, y, z)", functions={"add": None}).nodes[0].kind == "opaque"
    with pytest.raises(ValueError, match="cannot map f to 'divide'"):
        Tree.from_deap("x", functions={"f": "divide"})
    with pytest.raises(TypeError, match="program or its text"):
        Tree.from_deap(None)


def test_a_gplearn_program_gives_its_own_nodes():
    from gplearn.genetic import SymbolicRegressor

    names = ["speed(km/h)", "2020"]
    model = SymbolicRegressor(
        population_size=30,
        generations=1,
        function_set=["add", "mul"],
        feature_names=names,
        const_range=(0.0004, 0.00045),
        random_state=0,
    ).fit(X, Y)
    programs = model._programs[-1]
    trees = [Tree.from_gplearn(program) for program in programs]
    assert {name for tree in trees for name in tree.variables} == set(names)
    found = gpmark.evaluate(trees, dict(zip(names, X.T, strict=True)))
    np.testing.assert_allclose(found, [program.execute(X) for program in programs], rtol=1e-12)
    programs[0].feature_names, programs[0].program = None, [1]
    assert Tree.from_gplearn(programs[0]) == Tree.parse("X1")


@pytest.mark.parametrize("text", ["not_(x)", "and_(x, y)", "or_(2, 1)", "xor(lt(x, y), neg(1))"])
def test_python_logic_on_numbers_stays_opaque(text):
    assert Tree.from_deap(text).nodes[0].kind == "opaque"


def test_python_logic_on_truth_values_is_ours():
    from deap import gp

    text, expected = "and_(ARG0, not_(ARG1))", Tree.parse("(and ARG0 (not ARG1))")
    assert Tree.from_deap(text, functions={"and_": "and", "not_": "not"}) == expected
    for kind in (bool, int):
        primitives = gp.PrimitiveSetTyped("main", [kind, kind], kind)
        primitives.addPrimitive(operator.and_, [kind, kind], kind)
        primitives.addPrimitive(operator.not_, [kind], kind)
        tree = Tree.from_deap(gp.PrimitiveTree.from_string(text, primitives))
        assert (tree == expected) == (kind is bool)
