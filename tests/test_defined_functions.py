"""Automatically defined functions."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference

import gpmark
from gpmark import DensityLexicase, StandardGP, Tree, evolve, problems
from gpmark.problems import ADF, with_adfs

x = np.linspace(-1, 1, 9)
REAL = problems.regression({"x": x}, x**4 + x, functions="+ * sin", coefficients=(-2, 2))


def interpreted(program, row):
    """One row's value, by calling the definitions."""
    main, *bodies = program.children

    def value(tree, names):
        node, arguments = tree.nodes[0], [value(child, names) for child in tree.children]
        if node.name is None:
            return node.number
        if node.name.startswith("adf"):
            given = {f"arg{place}": one for place, one in enumerate(arguments)}
            return node.number * value(bodies[int(node.name[3:])], row | given)
        if not arguments:
            return node.number * names[node.name]
        return reference.FUNCTIONS[node.name][1](*arguments)

    return value(main, row)


@pytest.mark.parametrize(
    "problem",
    [
        with_adfs("parity-4", 2, 3),
        with_adfs("mux-3", 1, 6),
        with_adfs("parity-3", 0, ADF(2, terminals=True), 7),
        with_adfs(REAL, 0, 1, 4),
    ],
    ids=lambda problem: problem.name,
)
def test_outputs_are_those_of_calling_the_definitions(problem):
    algorithm = StandardGP(population_size=30, max_size=45, mutation_probability=0.5)
    result = evolve(problem, algorithm, max_generations=3, stop_when_solved=False)
    X, population = result.cases.X, result.population
    rows = [dict(zip(X, map(float, row), strict=True)) for row in zip(*X.values(), strict=True)]
    scored = np.isfinite(population.fitness)
    trees = [tree for tree, is_scored in zip(population, scored, strict=True) if is_scored]
    expected = np.array([[interpreted(tree, row) for row in rows] for tree in trees])
    kind = bool if problem.boolean else float
    for found in (population.outputs[scored], gpmark.evaluate(trees, X, kind)):
        np.testing.assert_allclose(found.astype(float), expected, rtol=1e-6, atol=1e-9)
    assert len(trees) > 20 and (problem.fitness(population) == population.fitness).all()


def test_parity_is_solved_with_defined_functions():
    result = evolve(with_adfs("parity-9", 2, 3), max_evaluations=1_000_000)
    X, y = result.cases
    assert result.solved and (gpmark.evaluate([result.best], X, bool)[0] == y).all()
    assert Tree.parse(str(result.best)) == result.best and result.test_fitness is None


def test_each_branch_keeps_to_its_own_parts():
    problem = with_adfs("parity-3", ADF(1, functions="nand"), ADF(2, functions=["or", "adf0"]))
    algorithm = DensityLexicase(mutations="point subtree insert delete borrow hoist shrink")
    names = [set(), set(), set()]

    def note(population):
        for tree in population:
            for seen, branch in zip(names, tree.children, strict=True):
                seen.update(node.name for node in branch.nodes)

    evolve(problem, algorithm, max_generations=4, stop_when_solved=False, callback=note)
    main = {"and", "or", "nand", "nor", "adf0", "adf1", "d0", "d1", "d2"}
    assert names == [main, {"nand", "arg0"}, {"or", "adf0", "arg0", "arg1"}]


def test_a_fitness_function_gets_inlined_trees():
    seen = set()

    def fitness(trees):
        seen.update(node.name for tree in trees for node in tree.nodes)
        return [tree.size for tree in trees]

    problem = with_adfs(problems.custom(fitness, functions={"both": 2}, terminals="step"), 1, 0)
    result = evolve(problem, StandardGP(population_size=50, max_size=40), max_generations=12)
    assert seen == {"both", "step"}
    assert 40 < result.fitness == result.best.inline().size <= 10_000


def test_fitness_may_be_told_or_spread_over_an_executor():
    def fitness(trees):
        return [-abs(tree.size - 30) for tree in trees]

    own, told = (with_adfs(problems.custom(one, terminals="x"), 1) for one in (fitness, None))
    options = {"algorithm": StandardGP(population_size=30), "seed": 1, "max_generations": 4}
    plain, run = evolve(own, **options), gpmark.Run(told, **options)
    while not run.done:
        run.tell(fitness(run.ask()))
    with ThreadPoolExecutor(2) as pool:
        spread = evolve(own, executor=pool, **options)
    assert plain.population == run.population == spread.population


def test_a_tree_too_large_to_inline_ranks_last():
    doubling = "(program " + "(adf0 " * 40 + "x" + ")" * 40 + " (+ arg0 arg0))"
    assert with_adfs(REAL, 1).fitness([doubling, "(program x arg0)"])[0] == -np.inf
    with pytest.raises(ValueError, match="would exceed"):
        Tree.parse(doubling).inline()
    boolean = doubling.replace("+", "nand")
    assert gpmark.evaluate([boolean], {"x": [0, 1]}, bool).tolist() == [[False, True]]


def test_several_outputs_share_defined_functions():
    X = np.arange(16)[:, None] >> np.arange(4) & 1
    Y = np.column_stack([X[:, :3].sum(axis=1) % 2, X[:, 1:].sum(axis=1) % 2])
    result = evolve(with_adfs(problems.truth_table(X, Y), 2))
    main, *bodies = result.best.children
    outputs = [f"(program {output} {bodies[0]})" for output in main.children]
    assert (gpmark.evaluate(outputs, X, bool).T == Y).all()


@pytest.mark.parametrize("inner", ["parity-7", REAL, "ant"], ids=repr)
def test_checkpoints_islands_and_monitors(inner, tmp_path):
    problem = pickle.loads(pickle.dumps(with_adfs(inner, 2, 0)))
    monitors = ["marker-density", "similarity@5"]
    options = {"seed": 1, "islands": 2, "migration_interval": 3, "monitors": monitors}
    algorithm = gpmark.DensityFitness(population_size=30)
    whole = evolve(problem, algorithm, max_generations=10, **options)
    for generations in (5, 10):
        file = tmp_path / "run"
        resumed = evolve(
            problem, algorithm, max_generations=generations, checkpoint=file, **options
        )
    assert resumed.best == whole.best and resumed.history.equals(whole.history)


def test_test_rows_experiments_and_compiling():
    problem = with_adfs("nguyen-1", 1)
    exact = Tree.parse("(program (adf0 (adf0 x)) (+ x (* x arg0)))")
    assert problem.test_fitness(exact) == pytest.approx(1)
    assert problem.compile("(program (adf0 (adf0 x)) (* arg0 arg0))")(2.0) == 16
    trials = gpmark.Experiment([problem], ["standard"], trials=2, max_generations=2).run(jobs=1)
    assert trials.trials.best.str.startswith("(program").all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: with_adfs("parity-3", ADF(2, functions="and adf0")), "adf0 is recursive"),
        (lambda: with_adfs("parity-3", ADF(2, functions="adf1"), 2), "none is recursive"),
        (lambda: with_adfs("parity-3", 1).fitness(["(program d0 (adf0 arg0))"]), "is recursive"),
        (lambda: Tree.parse("(program adf0 adf1 adf0)").inline(), "adf0 calls adf1.*recursive"),
        (lambda: Tree.parse("(program (adf1 x) arg0)").inline(), "adf1 is called, but has no"),
        (lambda: Tree.parse("(program (adf0 x) arg1)").inline(), r"reads 2 argument\(s\)"),
        (lambda: with_adfs("parity-3", 1).fitness(["(program arg0 arg0)"]), "ill-typed"),
        (lambda: with_adfs("parity-3", 1).fitness(["(program d0 2*arg0)"]), "arithmetic"),
        (lambda: with_adfs("parity-3", 1).fitness(["d0"]), r"\(program main"),
        (lambda: with_adfs("parity-3", ADF(2, functions="xor")), 'cannot have the function "xor"'),
        (lambda: with_adfs("parity-3"), "1 to 16 defined functions"),
        (lambda: with_adfs("parity-3", 17), "arity"),
        (lambda: with_adfs("parity-3", ADF(0, terminals=False)), "nothing can produce"),
        (lambda: with_adfs(with_adfs("parity-3", 1), 1), "already has"),
        (lambda: with_adfs(problems.regression({"arg0": x}, x), 1), "need the name arg0"),
        (
            lambda: with_adfs(problems.regression({"x": x}, x, functions="< if", typed=True), 1),
            "one type",
        ),
    ],
)
def test_bad_definitions_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
