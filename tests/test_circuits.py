"""Several outputs, shrinking past a solution, simplifying, and netlists."""

import itertools
import json
import pickle
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference

import gpmark
from gpmark import DensityLexicase, HillClimbing, Tree, algorithms, evolve, problems
from gpmark.cli import main

SAMPLES = Path(__file__).parent / "samples"
GATES = "and or nand nor xor xnor"


def bits(words, count):
    return np.asarray(words)[:, None] >> np.arange(count) & 1


def adder(width=2, functions=GATES):
    rows = np.arange(4**width)
    total = rows % 2**width + (rows >> width)
    return problems.truth_table(bits(rows, 2 * width), bits(total, width + 1), functions=functions)


def truths(trees, X):
    """A column for each tree, by the independent evaluator."""
    X = {name: np.asarray(values, float) for name, values in X.items()}
    return np.array([reference.evaluate(tree, X) for tree in trees]).T > 0


def distinct_gates(trees):
    found, pending = set(), list(trees)
    while pending:
        if (tree := pending.pop()).children and tree not in found:
            found.add(tree)
            pending += tree.children
    return len(found)


def confirm(result):
    X, Y = result.cases
    assert result.solved and result.fitness == 1 and result.best.name == "outputs"
    assert np.ma.filled(truths(result.best.children, X) == Y, True).all()
    assert result.best.gates == distinct_gates(result.best.children)


def test_a_circuit_is_solved_and_then_shrunk():
    problem = adder(3)
    result = evolve(problem, max_evaluations=20_000)
    confirm(result)
    assert result.stop_reason == "max_evaluations" and result.solved_at < 10_000
    # A half adder has 2 gates and a full adder 5.
    assert result.best.gates == 12
    assert evolve(problem, stop_when_solved=True).stop_reason == "solved"
    assert Tree.parse(str(result.best)) == result.best
    assert pickle.loads(pickle.dumps(problem)).fitness([str(result.best)]) == [1]


def test_a_circuit_has_a_short_default_budget():
    result = evolve(adder(1))
    assert (result.evaluations, result.best.gates) == (100_000, 2)


@pytest.mark.parametrize(
    "functions",
    [
        "nand",
        "nor",
        "and not",
        "and or not if",
        "and xor xnor",
        {"implies": lambda a, b: ~a | b, "no": np.logical_not},
    ],
    ids=lambda names: names if isinstance(names, str) else " ".join(names),
)
def test_any_complete_set_of_gates_will_do(functions):
    problem = adder(2, functions)
    result = evolve(problem, max_evaluations=8_000)
    X, Y = problem.cases()
    own = () if isinstance(functions, str) else functions
    assert (gpmark.evaluate(result.best.children, X, bool, functions=own).T == Y).all()
    assert problem.fitness([result.best]) == [1]


def test_gates_that_cannot_make_the_outputs_get_as_near_as_they_can():
    result = evolve(adder(1, "and or"), max_evaluations=2_000)
    assert not result.solved and result.fitness == 7 / 8


@pytest.mark.parametrize("count", [1, 3, 4, 11])
def test_outputs_may_be_any_number_and_constant_or_equal(count):
    X = bits(range(8), 3)
    Y = np.column_stack([0 * X[:, 0], X[:, 1], X[:, 1], X[:, 0] | 1, X[:, 0] & X[:, 2]] * 3)
    result = evolve(problems.truth_table(X, Y[:, :count]), max_evaluations=2_000)
    confirm(result)
    assert len(result.best.children) == count


@pytest.mark.parametrize("rows", [5, 64, 100])
def test_cases_are_those_of_each_output_in_turn(rows):
    rng = np.random.default_rng(rows)
    X, Y = rng.random((rows, 9)) < 0.5, rng.random((rows, 5)) < 0.5
    masked = np.ma.array(Y, mask=rng.random(Y.shape) < 0.3)
    masked.mask[:, 4] = True
    problem = problems.truth_table(X, masked)
    population = evolve(problem, "standard", max_generations=1).population
    for place in range(0, 500, 50):
        outputs = truths(population[place].children, problem.cases().X)
        wrong = np.ma.filled(outputs != masked, False)
        assert (population.outputs[place] == outputs.T.ravel()).all()
        assert (population.errors[place] == wrong.T.ravel()).all()
        shares = wrong.sum(axis=0) / np.maximum(1, masked.count(axis=0))
        assert population.fitness[place] == pytest.approx(1 - shares.mean())


def test_rows_that_do_not_matter_save_gates():
    X = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}
    Y = np.ma.array([[0], [1], [1], [0]], mask=[[0], [0], [0], [1]])
    result = evolve(problems.truth_table(X, Y), max_evaluations=2_000)
    confirm(result)
    assert result.best.gates == 1 and (result.cases.y.mask == Y.mask).all()


def test_a_table_too_wide_to_remember_is_solved():
    X = bits(range(2**15), 15)
    Y = np.column_stack([X[:, 0] ^ X[:, 14], X[:, 0] ^ X[:, 14] ^ X[:, 7]])
    result = evolve(problems.truth_table(X, Y, functions=GATES), stop_when_solved=True)
    assert (gpmark.evaluate(result.best.children, X, bool).T == Y).all()


@pytest.mark.parametrize(("max_size", "max_depth"), [(40, 200), (1000, 4), (5, 1)])
def test_limits_hold_for_the_tree_of_a_circuit(max_size, max_depth):
    seen = []
    algorithm = HillClimbing(max_size=max_size, max_depth=max_depth)
    evolve(adder(3), algorithm, max_generations=300, callback=seen.extend)
    assert max(tree.size for tree in seen) <= max_size
    assert max(tree.depth for tree in seen) <= max_depth
    with pytest.raises(ValueError, match="at least 5 nodes"):
        evolve(adder(3), HillClimbing(max_size=4))


def test_resubstitution_makes_no_right_case_wrong_and_nothing_larger_for_no_gain():
    problem = adder(3)
    result = evolve(problem, max_generations=150, genealogy=True, genealogy_trees=True)
    births = result.genealogy.set_index("id")
    X, Y = problem.cases()
    children = births[births.operator == "resubstitute mutation"]
    assert len(children) == 600
    for child in children.itertuples():
        old, new = Tree.parse(str(births.tree[child.parent])), Tree.parse(str(child.tree))
        before, after = (gpmark.evaluate(one.children, X, bool).T == Y for one in (old, new))
        assert (after >= before).all() and (after.sum() > before.sum() or new.gates <= old.gates)


@pytest.mark.parametrize("name", algorithms.BY_NAME)
def test_every_algorithm_takes_several_outputs(name):
    algorithm = algorithms.get(name, population_size=40)
    result = evolve(adder(), algorithm, max_generations=10, stop_when_solved=False)
    assert {len(tree.children) for tree in result.population} == {3}
    assert (result.problem.fitness(result.population) == result.population.fitness).all()


def test_every_measure_takes_several_outputs():
    monitors = list(gpmark.diversity.BY_NAME)
    result = evolve(adder(), max_generations=3, monitors=monitors)
    assert result.history.notna().all().all() and result.history.shape[1] > len(monitors)
    assert result.best.marker(0, 1) == "(outputs)"


@pytest.mark.parametrize(
    ("problem", "options"),
    [(adder(3), {}), (adder(3), {"islands": 3}), ("mux-6", {"stop_when_solved": False})],
)
def test_a_resumed_run_is_the_unbroken_one(problem, options, tmp_path):
    whole = evolve(problem, seed=3, max_generations=260, **options)
    evolve(problem, seed=3, max_generations=130, checkpoint=tmp_path / "run", **options)
    resumed = evolve(problem, max_generations=260, checkpoint=tmp_path / "run", **options)
    assert resumed.best == whole.best and resumed.history.equals(whole.history)
    assert list(resumed.population) == list(whole.population)


@pytest.mark.parametrize(
    ("name", "problem"),
    [("circuit", adder()), ("shrinking", "mux-6"), ("adfs", problems.with_adfs("parity-4", 2))],
)
def test_stored_checkpoints_go_on(name, problem, tmp_path):
    file = shutil.copy(SAMPLES / f"{name}-v2.checkpoint", tmp_path)
    algorithm = None if name == "circuit" else DensityLexicase(population_size=20)
    options = {"max_generations": 1100, "stop_when_solved": False}
    result = evolve(problem, algorithm, checkpoint=file, **options)
    assert result.solved_at < result.history.evaluations[1000] and result.generations == 1100


def test_threads_and_executors_change_no_circuit():
    options = {"seed": 2, "max_generations": 120, "islands": 2}
    alone = evolve(adder(5), threads=1, **options)
    with ThreadPoolExecutor(2) as pool:
        for other in ({"threads": 2}, {"executor": pool}):
            assert evolve(adder(5), **options, **other).best == alone.best
    wide = [evolve(adder(7), seed=2, max_generations=10, threads=n).best for n in (1, 2)]
    assert wide[0] == wide[1]


def test_an_experiment_counts_the_gates_of_a_circuit():
    budget = {"max_evaluations": 4_000, "stop_when_solved": False}
    trials = gpmark.Experiment([adder()], ["hill-climbing"], trials=2, **budget).run(jobs=1).trials
    assert trials["size"].tolist() == [Tree.parse(best).gates for best in trials.best] == [7, 7]


def test_one_output_shrinks_past_its_solution_and_not_before():
    plain = DensityLexicase(shrink_solutions=False)
    first, same = evolve("mux-6", seed=4), evolve("mux-6", plain, seed=4)
    assert first.best == same.best and first.history.equals(same.history)
    result = evolve("parity-4", max_generations=2500, stop_when_solved=False)
    X, y = result.cases
    # Khrapchenko's bound is 16 leaves.
    assert result.best.size == 31 and (truths([result.best], X)[:, 0] == y).all()


def test_a_stuck_climber_starts_over():
    patient, hasty = (HillClimbing(patience=patience) for patience in (0, 20))
    assert evolve(adder(1), patient, max_generations=200).population.ages.tolist() == [200] * 4
    assert evolve(adder(1), hasty, max_generations=200).population.ages.max() < 200


def test_several_real_targets():
    x = np.linspace(1, 2, 30)
    Y = pd.DataFrame({"square": x * x, "cube": x * x * x})
    options = {"functions": "+ *", "constants": None}
    problem = problems.regression({"x": x}, Y, test=({"x": x + 1}, Y), **options)
    alone = [problems.regression({"x": x}, Y[name], **options).fitness(["x"]) for name in Y]
    assert problem.fitness(["(outputs x x)"]) == pytest.approx(np.mean(alone))
    result = evolve(problem)
    assert problem.outputs == ("square", "cube") and result.test_fitness < 1
    np.testing.assert_allclose(gpmark.evaluate(result.best.children, {"x": x}).T, result.cases.y)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: problems.truth_table([[0], [1]], [[0, 1], [2, 0]]), "output 'y0', row 1"),
        (lambda: problems.truth_table([[0], [1]], [[0, 1], [1, np.nan]]), "output 'y1', row 1"),
        (lambda: problems.truth_table([[0], [1]], [[0, 1]]), "2 rows, but"),
        (lambda: problems.truth_table([[0], [1]], np.empty((2, 0))), "outputs"),
        (lambda: adder(1, "and +"), "arithmetic"),
        (lambda: adder(1).fitness(["(outputs x0)"]), "2 output"),
        (lambda: adder(1).fitness(["(outputs x0 (outputs x0 x1))"]), "not among"),
        (lambda: evolve("quartic", HillClimbing(mutations="resubstitute")), "a truth table"),
        (lambda: gpmark.evaluate(["(outputs a b)"], {"a": [0], "b": [1]}), "its children"),
        (lambda: Tree.parse("(and a (+ a b))").simplify(), r"not one with \+"),
        (lambda: Tree.parse("(and a b[-1])").simplify(), "not one with b"),
        (lambda: Tree.parse("(and a b)").simplify(functions="sin"), "not one with sin"),
        (lambda: Tree.parse("(outputs a b)").to_netlist(["s"]), "2 output"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("text", "functions", "simple"),
    [
        ("(not (not a))", None, "a"),
        ("(or a (and a b))", None, "a"),
        ("(and a (not a))", None, "0.0"),
        ("(if a 1 1)", None, "1.0"),
        ("(or 0 1)", None, "1.0"),
        ("(and a b)", None, "(and a b)"),
        ("a", None, "a"),
        ("(or (and a b) (and (not a) c))", ["if"], "(if a b c)"),
        ("(outputs (not (not a)) (and b b))", None, "(outputs a b)"),
    ],
)
def test_known_simplifications(text, functions, simple):
    assert str(Tree.parse(text).simplify(functions=functions)) == simple


@pytest.mark.parametrize("problem", ["mux-6", "parity-3", "mux-20", adder()], ids=repr)
def test_a_simplified_tree_is_equivalent_and_no_larger(problem):
    population = evolve(problem, gpmark.StandardGP(population_size=8), max_generations=0).population
    X = {
        name: np.random.default_rng(at).random(300) < 0.5
        for at, name in enumerate(problems.get(problem).cases().X)
    }
    before = after = 0
    for tree in population:
        simple, several = tree.simplify(), tree.name == "outputs"
        old, new = (one.children if several else [one] for one in (tree, simple))
        assert (truths(old, X) == truths(new, X)).all()
        assert simple.gates <= tree.gates if several else simple.size <= tree.size
        assert {n.name for n in simple.nodes if n.arity} <= {n.name for n in tree.nodes}
        before, after = before + tree.size, after + simple.size
    assert after < before


def test_a_netlist_names_each_gate_once():
    tree = Tree.parse('(outputs (xor (and a g1) "c d") (and a g1) (and a g1) a (not (or a a)))')
    assert tree.gates == 4
    assert tree.to_netlist(["s", "t", "u", "v", "a"]).splitlines() == [
        "t = and(a, g1)",
        's = xor(t, "c d")',
        "g_1 = or(a, a)",
        "g_2 = not(g_1)",
        "u = t",
        "v = a",
        "a = g_2",
    ]
    assert Tree.parse("(* (+ x 1) (+ x 1))").to_netlist() == "g1 = +(x, 1.0)\ny0 = *(g1, g1)"


def test_the_command_line_prints_a_netlist_that_computes_the_file(capsys):
    arguments = ["run", str(SAMPLES / "full-adder.pla"), "--max-evaluations", "3000"]
    assert main([*arguments, "--json"]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert (facts["problem"], facts["gates"], facts["solved"]) == ("full-adder", 5, True)
    assert main(arguments) == 0
    lines = re.findall(r"(\w+) = (\w+)\((\w+), (\w+)\)", capsys.readouterr().out)
    for row in itertools.product([0, 1], repeat=3):
        values = dict(zip(["a", "b", "cin"], row, strict=True))
        for name, gate, first, second in lines:
            values[name] = reference.FUNCTIONS[gate][1](values[first], values[second])
        assert len(lines) == 5 and values["sum"] + 2 * values["cout"] == sum(row)


def test_a_compiled_circuit_gives_a_tuple():
    tree = Tree.parse("(outputs (xor x0 x1) (and x0 x1))")
    for compiled in (tree.compile(), adder(1).compile(tree)):
        assert [compiled(a, 1) for a in (0, 1)] == [(1, 0), (0, 1)]


def test_a_solution_of_the_last_problem_is_forgotten():
    X = bits(range(16), 4)
    run = gpmark.Run(problems.truth_table(X, X[:, 0]), seed=1)
    run.step(5)
    run.rescore(problems.truth_table(X, X.sum(axis=1) % 2))
    before = run.evaluations
    run.step()
    # The children and an immigrant, with no mutant of the old solution.
    assert run.fitness < 1 and run.evaluations - before <= 151
