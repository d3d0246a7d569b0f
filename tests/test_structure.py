"""Laws that the search finds by reading residuals and symmetries."""

import numpy as np
import pytest

import gpmark


def uniform(rows, *ranges):
    return lambda rng: np.column_stack([rng.uniform(*ends, rows) for ends in ranges])


def even(*arguments):
    return lambda rng: np.arange(*arguments)[:, None]


def peak(x, centre, width):
    return np.exp(-(((x - centre) / width) ** 2) / 2)


LAWS = {
    "a fast wave": (even(0, 4, 0.002), lambda t: np.cos(2 * np.pi * 24.5 * t) + 0.05),
    "a wave at uneven places": (uniform(300, (0, 100)), lambda x: np.sin(1.759 * x)),
    "a minimum": (uniform(80, *[(0, 100)] * 3), lambda a, b, c: np.minimum(a, b) * c),
    "two peaks far from 0": (
        even(6555, 6564, 0.1),
        lambda x: 0.024 * peak(x, 6558.45, 0.57) + 0.0098 * peak(x, 6560.28, 0.5),
    ),
    "a logistic in years": (
        even(1790, 1951, 10.0),
        lambda t: 197273 / (1 + np.exp(-0.03134 * (t - 1913.25))),
    ),
    "a pole among the rows": (
        uniform(1000, (1, 10), (-10, 10), (-10, 10)),
        lambda m, z, v: 9.8 * m * z**2 / (z + 1) + m * v**2,
    ),
    "the cube of a determinant": (
        uniform(30, *[(0, 1)] * 4),
        lambda a, b, c, d: (a * d - b * c) ** 3,
    ),
    "the law of cosines": (
        uniform(1000, *[(1, 5)] * 4),
        lambda a, b, s, t: np.sqrt(a**2 + b**2 - 2 * a * b * np.cos(s - t)),
    ),
    "refraction": (uniform(1000, (0, 1), (1, 5)), lambda n, t: np.arcsin(n * np.sin(t))),
}


@pytest.mark.parametrize("name", LAWS)
def test_a_law_is_exact_on_most_seeds(name):
    inputs, law = LAWS[name]

    def is_exact(seed):
        X = inputs(np.random.default_rng(seed))
        model = gpmark.SymbolicRegressor(random_state=seed).fit(X, law(*X.T))
        return model.score(X, law(*X.T)) > 1 - 1e-15 and model.tree_.size <= 36

    first, second = is_exact(0), is_exact(1)
    assert (first and second) or ((first or second) and is_exact(2))


@pytest.mark.parametrize("seed", range(3))
def test_a_step_gets_a_short_place(seed):
    rng = np.random.default_rng(seed)
    x, z = rng.integers(100, size=400) / 10, rng.uniform(0, 10, 400)
    y = 2 * (x > 3.35) + z + rng.normal(0, 0.1, 400)
    model = gpmark.SymbolicRegressor(max_evaluations=8000, random_state=seed)
    model.fit({"x": x, "z": z}, y)
    assert ">" in model.formula_
    assert max(len(repr(node.number)) for node in model.tree_.nodes if node.kind == "constant") < 8
    # A single row at the edge cannot be told from an outlier.
    assert np.sum(abs(model.predict({"x": x, "z": z}) - y) > 0.5) <= 1


def test_smooth_noisy_data_seldom_get_a_special_function():
    special = 0
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = rng.uniform(1, 5, (100, 3))
        y = X[:, 0] * np.sqrt(X[:, 1]) + rng.normal(0, 0.5, 100)
        model = gpmark.SymbolicRegressor(max_evaluations=15_000, random_state=seed).fit(X, y)
        names = {node.name for node in model.tree_.nodes}
        special += bool(names & {"abs", "min", "max", ">", "tan", "asin", "acos", "atan", "erf"})
    assert special <= 1


def test_the_root_of_a_square_is_written_as_an_absolute_value():
    x = np.linspace(-2, 2, 50)
    model = gpmark.SymbolicRegressor(initial="sqrt(x**2)", max_evaluations=500, random_state=0)
    assert model.fit({"x": x}, abs(x)).formula_ == "abs(x)"
