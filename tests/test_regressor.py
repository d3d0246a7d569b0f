import os
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from estimators import assert_passes_checks, members, posix_only, quick, table
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gpmark
from gpmark import SymbolicRegressor, Tree, evaluate

X, y = table()
NEW_X, NEW_Y = table(noise=0, seed=1)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


def regressor(**options):
    return quick(SymbolicRegressor, **options)


def test_passes_scikit_learns_checks():
    assert_passes_checks(regressor(max_evaluations=300))


def test_works_in_a_pipeline_under_grid_search():
    pipeline = make_pipeline(StandardScaler(), regressor())
    search = GridSearchCV(pipeline, {"symbolicregressor__max_size": [3, 30]}, cv=2).fit(X, y)
    assert search.best_params_ == {"symbolicregressor__max_size": 30}
    assert search.score(NEW_X, NEW_Y) > 0.99


def test_recovers_an_exact_formula_with_plain_constants_and_stops():
    model = regressor(max_evaluations=10**6).fit(X, 2.5 * X[:, 0] * X[:, 1] - 3)
    assert model.formula_ == "2.5*x0*x1 - 3"
    assert model.evaluations_ < 50_000


def test_noise_alone_gets_a_tiny_formula():
    assert regressor().fit(X, np.random.default_rng(1).normal(size=100)).tree_.size <= 3


def test_a_pole_just_outside_the_data_is_not_chosen():
    x = np.linspace(0, 1, 60)[:, None]
    noisy = np.exp(3 * x[:, 0]) + np.random.default_rng(0).normal(0, 0.5, 60)
    model = regressor(initial="1/(1.1 - x0)").fit(x, noisy)
    beyond = np.linspace(1, 1.15, 500)
    assert model.predict(beyond[:, None]) == pytest.approx(np.exp(3 * beyond), rel=0.3)


@pytest.mark.parametrize("algorithm", ["standard", "alps", "density-lexicase", gpmark.AgeFitness()])
def test_runs_on_other_algorithms(algorithm):
    assert regressor(algorithm=algorithm).fit(X, y).score(NEW_X, NEW_Y) > 0.95


def test_uses_only_the_given_functions_besides_sums_and_products():
    model = regressor(functions="+ * tanh").fit(X, np.exp(X[:, 0]) / (3 + X[:, 1]))
    used = {node.name for _ in members(model) for node in model.tree_.nodes if node.arity}
    assert {"*"} <= used <= {"+", "-", "*", "tanh"}


@pytest.mark.parametrize(("loss", "power"), [("squared", 2), ("absolute", 1)])
def test_the_front_holds_each_models_loss_on_all_rows(loss, power):
    # More rows than either the search or the last fit of the constants looks at.
    X, y = table(20_000, noise=0.3)
    y, weights = y + np.sin(3 * X[:, 2]), np.random.default_rng(0).uniform(0.5, 2, len(y))
    model = regressor(loss=loss, max_evaluations=1000, max_size=20).fit(X, y, weights)
    front = model.front_
    assert model.formula_ in set(front.formula)
    assert len(front) > 3
    assert (np.diff(front["size"]) > 0).all()
    assert (np.diff(front.loss) < 0).all()
    for row in members(model):
        predicted = model.predict(X)
        assert (model.tree_.size, model.formula_) == (row["size"], row["formula"])
        assert np.average(abs(predicted - y) ** power, weights=weights) == pytest.approx(
            row["loss"]
        )
        assert (evaluate([model.tree_], X)[0] == predicted).all()
        assert evaluate([Tree.from_infix(model.formula_)], X)[0] == pytest.approx(predicted)


def test_a_formula_that_is_undefined_on_one_unsampled_row_is_not_offered():
    x = np.linspace(0.01, 5, 40_000)
    target = np.log(x)
    x[20_001] = -1
    model = regressor(max_evaluations=600).fit(x[:, None], target)
    assert all(np.isfinite(model.predict(x[:, None])).all() for _ in members(model))


def test_absolute_error_ignores_outliers_and_squared_error_does_not():
    spoilt = 2 * X[:, 0] + 1 + 50 * (np.arange(100) < 8)
    robust, plain = (regressor(loss=loss).fit(X, spoilt) for loss in ("absolute", "squared"))
    assert robust.predict(NEW_X) == pytest.approx(2 * NEW_X[:, 0] + 1, abs=0.02)
    assert plain.predict(X).mean() == pytest.approx(spoilt.mean(), rel=0.1)


def test_select_takes_the_best_member_within_a_size():
    model = regressor().fit(X, y)
    front = model.front_
    for size in range(1, 60):
        assert model.select(size=size).formula_ == front[front["size"] <= size].formula.iloc[-1]
    assert model.front_.equals(front)
    with pytest.raises(ValueError, match="size must be at least 1"):
        model.select(size=0)


def test_refit_moves_the_constants_and_keeps_the_choice():
    model = regressor().fit(X, 2 * X[:, 0] * X[:, 1] + 1)
    target = 7 * NEW_X[:, 0] * NEW_X[:, 1] - 4
    assert model.refit(NEW_X, target).formula_ == "7*x0*x1 - 4"
    for row in members(model):
        assert np.mean((model.predict(NEW_X) - target) ** 2) == pytest.approx(row["loss"])
    assert model.select(size=1).refit(NEW_X, target).tree_.size == 1


@pytest.mark.parametrize(
    "initial",
    ["sin(5*x0*x1 + x2)", ["(sin (+ (* 5*x0 x1) x2))"], [Tree.parse("(sin (+ (* 5*x0 x1) x2))")]],
)
def test_a_starting_formula_has_its_constants_fitted(initial):
    target = 3 * np.sin(5.1 * X[:, 0] * X[:, 1] + 0.9 * X[:, 2])
    assert regressor(max_evaluations=1).fit(X, target).score(X, target) < 0.5
    model = regressor(max_evaluations=1, initial=initial).fit(X, target)
    assert model.predict(X) == pytest.approx(target)


def test_a_starting_formula_may_raise_negative_numbers_to_a_whole_power():
    model = regressor(max_evaluations=1, initial="x0**10").fit(X, 2 * X[:, 0] ** 10)
    assert model.predict(X) == pytest.approx(2 * X[:, 0] ** 10)


@pytest.mark.parametrize("max_size", [1, 2, 7])
def test_no_formula_exceeds_max_size(max_size):
    model = regressor(max_size=max_size, initial="x0").fit(X, y + np.sin(3 * X[:, 2]))
    assert all(model.tree_.size <= max_size for _ in members(model))


@pytest.mark.parametrize(("max_size", "formula"), [(1, "2*x0"), (3, "x0*x1"), (7, "x0*x1*x2 + 1")])
def test_a_formula_of_exactly_max_size_is_found(max_size, formula):
    target = evaluate([Tree.from_infix(formula)], X)[0]
    model = regressor(max_size=max_size).fit(X, target)
    assert model.predict(X) == pytest.approx(target)
    assert model.tree_.size <= max_size


@pytest.mark.parametrize(("scale", "shift"), [(1e20, 0), (1e-20, 0), (1, 1e9)])
@pytest.mark.parametrize("changed", ["target", "column"])
def test_units_do_not_matter(changed, scale, shift):
    def in_units(X, y):
        if changed == "target":
            return X, y * scale + shift
        return X * [scale, 1, 1] + [shift, 0, 0], y

    assert regressor().fit(*in_units(X, y)).score(*in_units(NEW_X, NEW_Y)) > 0.995


def test_a_row_of_weight_zero_is_dropped():
    corrupt_X, corrupt_y = X.copy(), y.copy()
    corrupt_X[0, 0], corrupt_y[1] = np.nan, 1e30
    weighted = regressor().fit(corrupt_X, corrupt_y, np.arange(100) >= 2)
    assert weighted.front_.equals(regressor().fit(X[2:], y[2:]).front_)


def test_a_row_of_weight_two_counts_twice():
    # Each x has two targets, so the best line lies at their weighted mean.
    x = np.tile(np.linspace(-50, 50, 200), 2)[:, None]
    target, weights = x[:, 0] + np.repeat([0, 3], 200), np.repeat([1, 2], 200)
    weighted = regressor().fit(x, target, weights)
    repeated = regressor().fit(x.repeat(weights, axis=0), target.repeat(weights))
    for model in weighted, repeated:
        assert model.predict(x) == pytest.approx(x[:, 0] + 2, abs=0.05)
        assert model.front_.loss.iloc[-1] == pytest.approx(2, rel=0.02)


def test_very_uneven_weights_still_give_a_model():
    weights = np.exp(3 * np.random.default_rng(0).normal(size=100))
    assert regressor().fit(X, y, weights).score(X, y, weights) > 0.9


@pytest.mark.parametrize(
    ("inputs", "target"), [(X[:3], [5, 5, 5]), (X[:1], [5]), (np.ones((4, 3)), [5, 5, 5, 5])]
)
def test_a_constant_target_gives_that_constant(inputs, target):
    model = regressor().fit(inputs, target)
    assert model.formula_ == "5"
    assert model.predict(X).tolist() == [5] * 100


def test_a_constant_column_is_not_used():
    model = regressor().fit(X * [1, 1, 0] + [0, 0, 7], y)
    assert model.score(NEW_X, NEW_Y) > 0.99
    assert not any("x2" in formula for formula in model.front_.formula)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        lambda array: array.repeat(2, axis=0)[::2],
        read_only,
        lambda array: array.astype(np.int16),
        lambda array: array.astype(np.float32),
        lambda array: array.astype(bool),
        lambda array: array.astype(">f8"),
        lambda array: array.tolist(),
        lambda array: pd.Series(array) if array.ndim == 1 else pd.DataFrame(array),
    ],
)
def test_every_kind_of_array_gives_the_same_model(convert):
    bits, target = (X > 0).astype(float), (y > 1).astype(float)
    plain = regressor(max_evaluations=400).fit(bits, target)
    model = regressor(max_evaluations=400).fit(convert(bits), convert(target))
    assert model.front_.equals(plain.front_)
    predicted = model.predict(convert(bits))
    assert predicted.dtype == np.float64
    assert (predicted == plain.predict(bits)).all()


def test_a_mapping_of_series_is_read_by_position():
    columns = {"a": pd.Series(X[:, 0]), "b": pd.Series(X[:, 1], index=range(99, -1, -1))}
    assert regressor().fit(columns, y).front_.equals(regressor().fit(FRAME[["a", "b"]], y).front_)


def test_awkward_names_survive_fit_predict_save_and_export(tmp_path):
    names = ["E", "I", "N", "lambda", "sin", "x 1", "x_1", "rate_%", "température"]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 9)), columns=names)
    target = frame.to_numpy() @ np.arange(1, 10)
    regressor(max_evaluations=400).fit(frame, target).save(tmp_path / "model.json")
    model = gpmark.load(tmp_path / "model.json")
    assert model.predict(frame) == pytest.approx(target)
    assert evaluate([Tree.from_infix(model.formula_)], frame)[0] == pytest.approx(target)
    assert {symbol.name for symbol in model.tree_.to_sympy().free_symbols} == set(names)


@pytest.mark.parametrize("columns", [["b", "a", "c"], ["a"]])
def test_predicting_on_other_columns_is_refused(columns):
    with pytest.raises(ValueError, match="feature names should match"):
        regressor(max_evaluations=1).fit(FRAME, y).predict(FRAME[columns])


def with_cell(values, place, cell):
    values = np.array(values, dtype=object if isinstance(cell, str) else float)
    values[place] = cell
    return values


# A search that began would outlast any test run.
ENDLESS = {"max_evaluations": 10**15}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((with_cell(X, (7, 1), np.inf), y), "column 'x1', row 7: inf"),
        ((with_cell(X, (7, 1), "high"), y), "column 'x1', row 7: 'high'"),
        ((FRAME.assign(b=with_cell(y, 7, "high")), y), "column 'b', row 7: 'high'"),
        ((FRAME.assign(b=1j), y), "column 'b' holds complex"),
        ((FRAME.set_axis(["a", "a", "c"], axis=1), y), "two columns are named 'a'"),
        ((X, with_cell(y, 3, np.inf)), "the target, row 3: inf"),
        ((X, with_cell(y, 3, "high")), "the target, row 3: 'high'"),
        ((X, y[:99]), "100 rows, but the target has length 99"),
        ((X, y * 1e200), "rescale it"),
        ((X, y * 1e-200), "rescale it"),
        ((X, X[:, :, None]), "dim 3"),
        ((FRAME[:0], y[:0]), "empty"),
        ((X, y, with_cell(np.ones(100), 4, -1)), "sample_weight, row 4"),
        ((X, y, np.zeros(100)), "every sample_weight is zero"),
    ],
)
def test_bad_data_is_named_before_the_search(arguments, message):
    with pytest.raises(ValueError, match=message):
        regressor(**ENDLESS).fit(*arguments)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"functions": ""}, "function set is empty; the functions are"),
        ({"functions": "+ sine"}, 'unknown function "sine"; the functions are'),
        ({"max_size": 0}, "max_size must be at least 1"),
        ({"max_size": 201}, "max_size must be at most 200"),
        ({"max_time": -1}, "max_time must be at least 0"),
        ({"max_evaluations": 0}, "max_evaluations must be at least 1"),
        ({"loss": "mse"}, "one of squared, absolute"),
        ({"algorithm": "best"}, "density-fitness"),
        ({"algorithm": gpmark.StandardGP(max_size=9)}, "max_size and max_depth have no effect"),
        ({"algorithm": gpmark.StandardGP(mutations=["insert"])}, "mutations has no effect"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
        ({"random_state": -1}, "random_state must be at least 0"),
        ({"max_sise": 9}, "max_sise"),
        ({"initial": "x0 +"}, "neither a tree .* nor infix"),
        ({"initial": 3}, "initial must hold trees"),
        ({"initial": "speed"}, "speed is neither a variable"),
        ({"initial": "log(x0)"}, "not finite on every row"),
        ({"initial": "x0*x1*x2", "max_size": 3}, "5 nodes, and max_size is 3"),
    ],
)
def test_bad_options_are_named_before_the_search(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        regressor(**ENDLESS | options).fit(X, y)


def test_a_failed_fit_does_not_leave_the_old_model_on_new_columns():
    model = regressor(max_evaluations=1).fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(FRAME, y * np.nan)
    with pytest.raises(NotFittedError):
        model.predict(FRAME)


def test_an_unseeded_fit_tells_its_seed():
    first = regressor(random_state=None).fit(X, y)
    assert regressor(random_state=first.seed_).fit(X, y).front_.equals(first.front_)
    assert not regressor(random_state=1).fit(X, y).front_.equals(regressor().fit(X, y).front_)


def test_a_time_limit_alone_is_not_cut_short_by_the_default_budget(monkeypatch):
    monkeypatch.setattr(SymbolicRegressor, "DEFAULT_EVALUATIONS", 1)
    options = {"max_evaluations": None, "monitors": lambda p: 0 / (3 - p.generation)}
    regressor(**options).fit(X, y)
    with pytest.raises(ZeroDivisionError):
        regressor(max_time=10**6, **options).fit(X, y)


def test_initial_formulas_fit_into_a_small_bottom_layer():
    algorithm = gpmark.ALPS(population_size=40, layers=20)
    model = regressor(algorithm=algorithm, initial=["x0", "x1"], max_evaluations=300)
    assert model.fit(X, 2 * X[:, 0]).score(X, 2 * X[:, 0]) > 0.99


def test_a_million_rows_and_no_time_give_a_usable_model():
    X = np.random.default_rng(0).normal(size=(10**6, 2))
    model = regressor(max_evaluations=None, max_time=0).fit(X, X @ [3, -2] + np.sin(X[:, 0]) / 9)
    assert model.predict([[1, 1], [0, 2]]) == pytest.approx([1.09, -4], abs=0.1)


def test_a_pickle_is_small_and_predicts_the_same_in_a_new_process(fresh_python, tmp_path):
    model, path = regressor().fit(*table(5000)), tmp_path / "model.pickle"
    path.write_bytes(pickle.dumps(model))
    assert path.stat().st_size < 20_000
    code = f"""
import pickle
print(pickle.load(open({str(path)!r}, "rb")).predict({X[:5].tolist()}).tolist())
"""
    assert fresh_python(code) == f"{model.predict(X[:5]).tolist()}\n"


FRONTS = """
import gpmark
def fronts(n_jobs):
    options = {"max_evaluations": 1500, "random_state": 5, "n_jobs": n_jobs}
    braking, bends, oven = map(gpmark.datasets.load, ["braking", "bends", "oven"])
    models = [
        gpmark.SymbolicRegressor(**options).fit(braking.iloc[:, :-1], braking.distance),
        gpmark.SymbolicClassifier(**options).fit(bends.iloc[:, :-1], bends.outcome),
        gpmark.SystemIdentifier(**options).fit(oven.current, oven.temperature),
    ]
    return str([(model.formula_, list(model.front_.formula)) for model in models])
"""


@pytest.fixture(scope="module")
def fronts():
    exec(FRONTS, namespace := {})
    return namespace["fronts"](None)


def test_one_seed_gives_one_result_on_any_cpu_and_thread_count(fronts, fresh_python):
    assert fresh_python(FRONTS + "print(fronts(8))", GPMARK_VECTOR="portable") == fronts + "\n"
    assert fresh_python(FRONTS + "print(fronts(2))", GPMARK_VECTOR="avx2") == fronts + "\n"


@posix_only
def test_a_forked_child_can_fit_after_its_parent(fronts, fresh_python):
    code = """
import multiprocessing
print(fronts(3))
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.apply_async(fronts, [-1]).get(120))
"""
    assert fresh_python(FRONTS + code).splitlines() == [fronts, fronts]


@posix_only
def test_ctrl_c_leaves_the_best_so_far_and_the_next_fit_works():
    timer = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT))

    def interrupt_soon(population):
        if population.generation == 10 and timer.ident is None:
            timer.start()

    model = regressor(monitors=interrupt_soon, **ENDLESS)
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt) as caught:
            model.fit(X, y)
    finally:
        signal.signal(signal.SIGINT, former)
    assert isinstance(caught.value, gpmark.Interrupted)
    assert caught.value.result is model
    assert model.score(NEW_X, NEW_Y) > 0.9
    assert model.set_params(monitors=None, max_evaluations=3000).fit(X, y).score(X, y) > 0.99


@posix_only
def test_a_signal_handlers_exception_stops_the_fit():
    former = signal.signal(signal.SIGUSR1, lambda *_: 1 / 0)
    try:
        with pytest.raises(ZeroDivisionError):
            threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGUSR1)).start()
            regressor(**ENDLESS).fit(X, y)
    finally:
        signal.signal(signal.SIGUSR1, former)


@posix_only
def test_ctrl_c_in_refit_is_raised_and_leaves_a_model(monkeypatch):
    X, y = table(400_000)
    model, core_fit = regressor().fit(X[:100], y[:100]), gpmark._core.fit

    def interrupt(*_):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        raise KeyboardInterrupt

    def interrupted_fit(*arguments):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
        return core_fit(*arguments)

    monkeypatch.setattr(gpmark._core, "fit", interrupted_fit)
    former = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        with pytest.raises(gpmark.Interrupted):
            model.refit(X, 2 * y)
    finally:
        signal.signal(signal.SIGVTALRM, former)
    assert model.score(X, 2 * y) > 0.99


@pytest.mark.parametrize(
    ("law", "functions", "formula"),
    [
        ("min(a, b)*c", "* min", "c*Min(a, b)"),
        ("3*max(a, 2*b)/c", "* / max", "3*Max(a, 2*b)/c"),
        ("max(2*a, 90) + c", "+ max", "c + Max(2*a, 90)"),
    ],
)
def test_a_scale_is_not_split_between_a_minimum_and_its_arguments(law, functions, formula):
    columns = dict(zip("abc", np.random.default_rng(0).uniform(1, 100, (3, 80)), strict=True))
    target = evaluate([Tree.from_infix(law)], columns)[0]
    model = regressor(functions=functions, initial=law, max_evaluations=1).fit(columns, target)
    assert model.formula_ == formula


def test_mutations_decide_whether_formulas_are_rewritten():
    def shapes(*mutations):
        algorithm = gpmark.StandardGP(
            population_size=20, crossover_probability=0, mutations=mutations
        )
        seen = set()
        regressor(
            algorithm=algorithm,
            max_evaluations=300,
            monitors=lambda population: seen.update(map(str, population.trees)),
        ).fit(X, y)
        return len(seen)

    # Only restarts have templates, so that operator leaves this short search as it began.
    assert shapes("power-law") <= 20 < shapes("rewrite")
    with pytest.raises(ValueError, match="need an estimator"):
        gpmark.evolve("quartic", gpmark.StandardGP(mutations=["rewrite"]))


def test_a_model_with_protected_functions_exports_what_it_predicts():
    x = np.linspace(-2, 2, 41)[:, None]
    formula = Tree.parse("(+ (% 3 x0) (rlog x0))")
    model = regressor(functions="% rlog", initial=formula).fit(x, evaluate([formula], x)[0])
    assert "Piecewise" in model.formula_
    exec(model.tree_.to_python(), namespace := {})
    assert namespace["formula"](x) == pytest.approx(model.predict(x))
    assert evaluate([Tree.from_infix(model.formula_)], x)[0] == pytest.approx(model.predict(x))


def test_a_monitors_exception_stops_the_fit():
    with pytest.raises(ZeroDivisionError):
        regressor(monitors=lambda population: 1 / 0, **ENDLESS).fit(X, y)


def test_monitors_fill_the_history_and_change_nothing():
    plain = regressor().fit(X, y)
    watched = regressor(monitors={"largest": lambda population: population.sizes.max()}).fit(X, y)
    assert watched.front_.equals(plain.front_)
    assert (watched.history_.largest >= watched.history_.mean_size).all()
    assert not hasattr(plain, "history_")
