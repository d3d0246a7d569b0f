"""A user's function may have the name of one that was built in later, and then takes its place."""

import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import scipy.special
import stored_runs
import sympy

import gpmark
from gpmark import Tree, problems

SAMPLE = Path(__file__).parent / "samples/namesakes-v1.checkpoint"
X = {"x": np.array([0.25, 0.5])}


@pytest.mark.parametrize("name", ["asin", "acos", "atan", "erf", "Erf", "arcsin"])
def test_the_users_function_is_computed(name):
    text = f"({name} x)"
    trees = [text, Tree.parse(text, opaque=True)]
    assert gpmark.evaluate(trees, X, functions={name: lambda a: 4 * a}).tolist() == [[1, 2]] * 2


def test_the_built_in_one_is_computed_beside_other_functions():
    found = gpmark.evaluate(["(cbrt (erf x))"], X, functions=np.cbrt)[0]
    np.testing.assert_allclose(found, np.cbrt(scipy.special.erf(X["x"])), 1e-15)
    with pytest.raises(ValueError, match="two functions are named 'erf'"):
        gpmark.evaluate(["x"], X, functions=["erf", scipy.special.erf])


def test_text_tells_the_two_apart():
    text = '(+ (erf x) ("erf" (atan (Erf x) (arcsin x))))'
    tree = Tree.parse(text, opaque=True)
    assert [node.name for node in tree.nodes if node.kind == "function"] == ["+", "erf"]
    assert str(tree) == text and pickle.loads(pickle.dumps(tree)) == tree
    assert tree.to_infix() == "erf(x) + erf(atan(Erf(x), arcsin(x)))"
    assert tree.children[1].to_sympy().func == sympy.Function("erf")


def test_a_name_and_an_arity_stay_opaque():
    problem = problems.custom(
        lambda trees: [tree.size for tree in trees], functions={"erf": 1}, terminals=["a"]
    )
    best = gpmark.evolve(problem, seed=0, max_generations=1).best
    assert (best.name, best.nodes[0].kind) == ("erf", "opaque")


def test_deap_names():
    tree = Tree.from_deap("erf(arctan(atan(asin(x), x)))")
    assert str(tree) == '(erf (atan (atan ("asin" x) x)))'


def test_a_checkpoint_of_the_first_release_resumes(tmp_path):
    path = shutil.copy(SAMPLE, tmp_path)
    resumed, whole = stored_runs.namesakes(path, 9), stored_runs.namesakes(None, 9)
    assert list(resumed.population.trees) == list(whole.population.trees)
    stored = stored_runs.namesakes(shutil.copy(SAMPLE, tmp_path / "again"), 6)
    assert any('"erf"' in str(tree) for tree in stored.population.trees)
