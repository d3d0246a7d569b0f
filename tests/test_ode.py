"""What `ODEIdentifier` recovers, and how it simulates."""

import os
import signal
import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
import sympy
from trajectories import (
    PREY_CONSTANTS,
    PREY_FORMS,
    TIMES,
    lorenz,
    lotka_volterra,
    noisy,
    path,
    pendulum,
    prey,
)

import gpmark
from gpmark import ODEIdentifier, load

QUICK = {"max_evaluations": 30_000, "random_state": 0}


def terms(formula):
    weights = sympy.expand(formula).replace(sympy.Float(1), 1).as_coefficients_dict()
    return {term: float(weight) for term, weight in weights.items()}


def assert_terms(model, expected, tolerance):
    """The equations have just these terms, with about these weights."""
    for tree, wanted in zip(model.trees_, expected, strict=True):
        assert terms(tree.to_infix()) == pytest.approx(terms(wanted), rel=tolerance), model.formula_


def given(*forms, states=1, order=1, **options):
    """A model with these equations, whatever the data say."""
    t = np.linspace(0, 0.01, 12)
    inputs = options.pop("inputs", None)
    model = ODEIdentifier(form=forms, order=order, **QUICK | options)
    with warnings.catch_warnings(action="ignore"):
        return model.fit(t, np.outer(1 + t, np.ones(states)), inputs and {inputs: np.sin(t)})


LOTKA_VOLTERRA = ["1.3*prey - 0.45*prey*fox", "0.25*prey*fox - 0.8*fox"]


def test_clean_paths_give_the_exact_equations_and_end_the_fit():
    model = ODEIdentifier(random_state=0).fit(TIMES, prey())
    assert_terms(model, LOTKA_VOLTERRA, 1e-12)
    assert model.evaluations_ < model.DEFAULT_EVALUATIONS / 3
    assert model.formula_.startswith("prey' = ") and "\nfox' = " in model.formula_


def test_lotka_volterra_from_a_noisy_path():
    model = ODEIdentifier(**QUICK).fit(TIMES, noisy(prey(), 0.05, 1))
    assert_terms(model, LOTKA_VOLTERRA, 0.1)
    assert model.score(TIMES, prey((2.0, 2.0))) > 0.9


def test_a_damped_pendulum_from_its_angle_alone():
    angle = pd.Series(noisy(path(pendulum, [2.4, 0])[:, 0], 0.02, 2), name="angle")
    model = ODEIdentifier(order=2, **QUICK).fit(TIMES, angle)
    assert_terms(model, ["-6.2*sin(angle) - 0.3*angle_dot"], 0.05)
    truth = path(pendulum, [-1.0, 2.0])
    assert model.simulate(TIMES, [-1.0, 2.0], velocities=True) == pytest.approx(truth, abs=0.25)
    assert model.simulate(TIMES, truth[:20, 0]) == pytest.approx(truth[:, :1], abs=0.1)


@pytest.mark.filterwarnings("ignore:.*may be chaotic")
def test_lorenz_from_noisy_paths():
    t, spurious = np.arange(0, 4, 0.02), 0
    clean = [path(lorenz, start, t) for start in ([-8, 7, 27], [3, 1, 15])]
    expected = ["10*x1 - 10*x0", "28*x0 - x0*x2 - x1", "x0*x1 - 8/3*x2"]
    for draw in range(4):
        paths = [noisy(own, 0.05, 2 * draw + at) for at, own in enumerate(clean)]
        model = ODEIdentifier(max_evaluations=20_000, random_state=0).fit([t, t], paths)
        for tree, wanted in zip(model.trees_, map(terms, expected), strict=True):
            found = terms(tree.to_infix())
            assert {term: found.get(term) for term in wanted} == pytest.approx(wanted, rel=0.15)
            spurious += len(found) - len(wanted)
    # Noise passes for a term in about one draw of ten.
    assert spurious <= 1


def test_a_rate_that_is_no_polynomial():
    states = path(lambda _, y: -1.4 * y / (0.9 + y), [7.0])
    model = ODEIdentifier(random_state=0).fit(TIMES, states)
    beyond = {"x0": np.array([0.1, 3, 50])}
    [rates] = gpmark.evaluate(model.trees_, beyond)
    assert rates == pytest.approx(-1.4 * beyond["x0"] / (0.9 + beyond["x0"]), rel=1e-4)


def test_short_paths_at_uneven_times():
    rng = np.random.default_rng(3)
    times = [np.sort(rng.uniform(0, 2, count)) + 100 for count in rng.integers(12, 25, 8)]
    paths = [prey(rng.uniform(1, 6, 2), t) for t in times]
    assert_terms(ODEIdentifier(**QUICK).fit(times, paths), LOTKA_VOLTERRA, 1e-4)


@pytest.mark.parametrize("way", ["hold", "linear"])
def test_inputs_drive_a_system_in_the_way_that_they_did(way):
    u = np.random.default_rng(4).normal(size=len(TIMES))
    states = [0.5]
    for row in range(len(TIMES) - 1):
        ends = u[row : row + 2] if way == "linear" else u[[row, row]]
        span = TIMES[row : row + 2]
        rates = lambda t, y: 2 * np.interp(t, span, ends) - 0.7 * y  # noqa: B023, E731
        states.append(path(rates, states[-1:], span)[-1, 0])
    model = ODEIdentifier(**QUICK).fit(TIMES, states, u)
    assert model.interpolation_ == {"u0": way}
    assert_terms(model, ["2*u0 - 0.7*x0"], 1e-4)
    assert model.simulate(TIMES, 0.5, u)[:, 0] == pytest.approx(states, abs=1e-4)


def test_dry_friction_in_a_long_record():
    t = np.arange(0, 30, 0.005)
    force = 3 * np.sin(1.1 * t) + 1.5 * np.sin(3.7 * t)
    truth = given("1.5*u - 0.8*x0_dot - 0.4*sign(x0_dot)", order=2, inputs="u")
    position = truth.simulate(t, [0, 0], force)
    position += np.random.default_rng(5).normal(0, 1e-4, position.shape)
    model = ODEIdentifier(order=2, random_state=0, max_evaluations=60_000)
    model.fit(t, position, {"u": force})
    assert_terms(model, ["1.5*u - 0.8*x0_dot - 0.4*sign(x0_dot)"], 0.01)
    assert model.horizon_ == len(t)


def test_noise_alone_gets_no_dynamics():
    states = np.random.default_rng(6).normal(5, 1, (len(TIMES), 1))
    model = ODEIdentifier(**QUICK)
    with pytest.warns(UserWarning, match="mostly noise"):
        model.fit(TIMES, np.column_stack([states, np.full(len(TIMES), 2)]))
    assert np.ptp(model.simulate(TIMES, [5, 2]), axis=0) == pytest.approx(0, abs=0.7)


def test_a_state_that_is_not_measured_gets_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="use order 2") as caught:
        model = ODEIdentifier(max_evaluations=3000, random_state=0).fit(TIMES, np.cos(2 * TIMES))
    model.save(tmp_path / "model.json")
    assert load(tmp_path / "model.json").notes_ == model.notes_ == [str(caught[0].message)]


def test_lone_wild_values_are_left_out():
    states = noisy(prey(), 0.02, 12)
    states.loc[40, "prey"], states.loc[99, "fox"] = -999, 30
    with pytest.warns(UserWarning, match=r"2 lone value\(s\).*prey at t = 3.01887, fox at"):
        model = ODEIdentifier(**QUICK).fit(TIMES, states)
    assert_terms(model, LOTKA_VOLTERRA, 0.05)


def test_a_wild_value_costs_no_input_and_a_pulse_is_not_one():
    u = np.random.default_rng(13).normal(0, 0.1, len(TIMES))
    u[50] = 20
    options = {"interpolation": "hold", "inputs": "u"}
    states = given("40*u - 40*x0", **options).simulate(TIMES, 0, u)
    states[100] = 9
    with pytest.warns(UserWarning, match="1 lone value"):
        model = ODEIdentifier(form="a*u0 - b*x0", interpolation="hold", **QUICK).fit(
            TIMES, states, u
        )
    assert model.constants_["value"].tolist() == pytest.approx([40, 40], rel=1e-3)


def test_a_form_gets_its_constants_with_standard_errors_that_cover():
    errors = []
    for seed in range(25):
        model = ODEIdentifier(form=PREY_FORMS, random_state=seed)
        found = model.fit(TIMES, noisy(prey(), 0.1, seed)).constants_
        errors += list((found["value"] - pd.Series(PREY_CONSTANTS)) / found["standard_error"])
    assert 0.7 < np.sqrt(np.mean(np.square(errors))) < 1.35


def epidemic(_, y):
    cases = 0.6 * y[0] * y[1] / (1 + 0.5 * y[1])
    return [-cases, cases - 0.4 * y[1]]


def test_equations_share_constants_and_unknown_functions():
    states = dict(zip("SI", path(epidemic, [5.0, 0.05]).T, strict=True))
    forms = {"S": "-S*f(I)", "I": "S*f(I) - gamma*I"}
    model = ODEIdentifier(form=forms, random_state=0).fit(TIMES, states)
    assert model.constants_.loc["gamma", "value"] == pytest.approx(0.4, rel=1e-4)
    assert model.simulate(TIMES, [9, 4]) == pytest.approx(path(epidemic, [9, 4]), abs=1e-3)


def test_a_form_for_one_state_leaves_the_other_to_the_search():
    model = ODEIdentifier(form={"prey": PREY_FORMS[0]}, **QUICK).fit(TIMES, prey())
    assert_terms(model, LOTKA_VOLTERRA, 1e-5)
    assert list(model.constants_.index) == ["a", "b", "c0", "c1"]


def test_fixed_values_and_limits_hold():
    options = {"fixed": {"a": 1.3}, "limits": {"d": (0, 0.75)}}
    found = ODEIdentifier(form=PREY_FORMS, **options, **QUICK).fit(TIMES, prey()).constants_
    assert found.loc["a", ["value", "standard_error"]].tolist() == [1.3, 0]
    assert found.loc["d", "value"] == 0.75


def test_constants_that_stand_in_for_each_other_are_named():
    with pytest.warns(UserWarning, match="do not determine a, b"):
        model = ODEIdentifier(form="-a*b*x0", **QUICK).fit(TIMES, np.exp(-0.3 * TIMES))
    assert model.constants_["value"].prod() == pytest.approx(0.3)


def test_units_reach_the_constants():
    states = {"x": path(lambda _, y: [y[1], -4 * y[0] - 0.3 * y[1]], [1, 0])[:, 0]}
    for form in ("-k*x - c*x_dot", None):
        model = ODEIdentifier(order=2, form=form, units={"x": "cm"}, time_unit="min", **QUICK)
        found = model.fit(TIMES, states).constants_
        assert dict(zip(found["value"].abs().round(3), found["unit"], strict=True)) == {
            4: "1/min^2",
            0.3: "1/min",
        }


def test_simulation_is_accurate_however_far_apart_the_times_are():
    model = given("1.3*x0 - 0.45*x0*x1", "0.25*x0*x1 - 0.8*x1", states=2)
    for t in (np.array([0, 3, 200.0]), np.linspace(0, 30, 10_000)):
        truth = path(lotka_volterra, [6, 1.5], t, rtol=1e-12)
        assert model.simulate(t, [6, 1.5]) == pytest.approx(truth, rel=1e-6)
    assert model.simulate([7], {"x1": 2, "x0": 1}).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("form", "end", "finite"), [("x0**2", 2, 5), ("-sqrt(x0) - 1", 1, 6), ("-50*x0", 1e12, 1)]
)
def test_a_simulation_that_fails_says_where(form, end, finite):
    model, started = given(form), time.process_time()
    with pytest.warns(RuntimeWarning, match="explode, are undefined or are too stiff"):
        states = model.simulate(np.linspace(0, end, 10), 1)
    assert np.isfinite(states).sum() == finite
    assert time.process_time() - started < 10


def test_friction_that_sticks_is_simulated():
    model = given("-sign(x0_dot)", order=2)
    assert model.simulate([0, 1, 2, 5], [0, 2])[:, 0] == pytest.approx([0, 1.5, 2, 2], abs=1e-3)


def test_one_seed_gives_one_result_at_any_thread_count():
    states = noisy(prey(), 0.2, 7)
    one, two = (ODEIdentifier(n_jobs=jobs, **QUICK).fit(TIMES, states) for jobs in (1, 3))
    assert one.front_.equals(two.front_) and one.constants_.equals(two.constants_)
    assert one.evaluations_ == two.evaluations_


def test_the_front_trades_size_for_loss():
    model = ODEIdentifier(**QUICK).fit(TIMES, noisy(prey(), 0.05, 8))
    front, size = model.front_, sum(tree.size for tree in model.trees_)
    assert front["size"].is_monotonic_increasing and front["loss"].is_monotonic_decreasing
    assert model.select(size - 1).formula_ == front[front["size"] < size]["formula"].iloc[-1]


def test_monitors_follow_the_search():
    options = {"max_evaluations": 8000, "random_state": 0}
    plain = ODEIdentifier(**options).fit(TIMES, noisy(prey(), 0.05, 9))
    watched = ODEIdentifier(monitors=[gpmark.ItemSimilarity()], **options)
    watched.fit(TIMES, noisy(prey(), 0.05, 9))
    assert watched.formula_ == plain.formula_
    assert watched.history_.filter(like="similarity").notna().any(axis=None)


def test_a_checkpoint_and_a_warm_start_go_on(tmp_path):
    states, options = noisy(prey(), 0.05, 10), {"max_evaluations": 8000, "random_state": 0}
    first, again = (
        ODEIdentifier(checkpoint=tmp_path / "fit", **options).fit(TIMES, states) for _ in range(2)
    )
    assert again.front_.equals(first.front_)
    again.set_params(checkpoint=None, warm_start=True).fit(TIMES, states[["fox", "prey"]])
    assert again.evaluations_ > first.evaluations_ and again.state_names_ == ("prey", "fox")


def test_a_late_fit_cuts_its_search_for_subsets_short(monkeypatch):
    def front(visits):
        monkeypatch.setattr(ODEIdentifier, "_config", {"odes": {"visits": visits}})
        return ODEIdentifier(max_time=0, random_state=0).fit(TIMES, noisy(prey(), 0.05, 12)).front_

    # With no time at all, each search stops at its first look at the clock.
    assert front(10**7)["size"].tolist() == front(100)["size"].tolist()


def test_ctrl_c_leaves_the_best_so_far():
    model, states = ODEIdentifier(max_time=600), noisy(prey(), 0.05, 11)
    threading.Timer(1.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(gpmark.Interrupted):
        model.fit(TIMES, states)
    assert model.simulate(TIMES[:3], [6, 1.5]).shape == (3, 2)


T, X = np.arange(20.0), np.sqrt(np.arange(40.0)).reshape(20, 2)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((T[::-1], X), "row 1: the time goes back from 19 to 18"),
        ((T // 2, X), "row 1: the time repeats 0"),
        ((np.where(T == 4, np.nan, T), X), "t, row 4: NaN"),
        ((T, np.where(X == 3, np.inf, X)), "state 'x1', row 4: inf"),
        ((T, X, np.where(T == 2, np.nan, T)), "input 'u0', row 2: NaN"),
        ((T[:5], X[:5]), "too few rows"),
        (([T, T[:2]], [X, X[:2]]), "the shortest has 2"),
        (([T[:1], T], [X[:1], X]), "the shortest has 1"),
        ((T, X.T), "t has 20 rows, but the states have 2"),
        ((T, X, T[1:]), "t has 20 rows, but the inputs have 19"),
        (([T, T], [X]), "2 trajectories, so states must be a list of as many"),
        (([T, T], [X, X], T), "so inputs must be a list"),
        (([T, T], [X, X[:, 0]]), r"trajectory 1: the states must be \['x0', 'x1'\]"),
        (([T, T], [{"a": T}, {"b": T}]), r"must be \['a'\], but there are \['b'\]"),
        ((T, {"a": T}, {"a": T}), "are named 'a'"),
        ((T, None), "states is None"),
        ((0.1, X), "t must hold the time of each row"),
        ((T, X * 1e200), "too large or too small"),
    ],
)
def test_bad_data_are_refused(data, message):
    with pytest.raises(ValueError, match=message):
        ODEIdentifier().fit(*data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 3}, "order must be at most 2"),
        ({"form": "a*x0"}, "form has 1 equation"),
        ({"form": {"z": "a"}}, "form names 'z'"),
        ({"form": ["a*x0*t", None]}, "give it as an input"),
        ({"form": ["f(2*x0)", None]}, "must be a state or an input"),
        ({"form": ["f(x0)", "f(x1)"]}, "same arguments in every call"),
        ({"form": ["log(-a*a - x0*x0 - 1)", None]}, "with which it can be simulated"),
        ({"start": {"a": 1}}, "constants of a form"),
        ({"units": {"x0": "wibble"}}, "none that pint knows"),
        ({"interpolation": "spline"}, "interpolation must be one of"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ODEIdentifier(**options).fit(T, X)


def test_bad_starts_and_inputs_are_refused():
    model = given("u - x0", "x0", states=2, inputs="u")
    for arguments, message in [
        (([1, 2, 3], T), "start must hold x0, x1"),
        (([1, np.nan], T), "start, row 1: NaN"),
        (({"x0": 1}, T), "lacks the state 'x1'"),
        (([1, 2],), r"the inputs must be \['u'\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.simulate(T, *arguments)


def test_dates_count_in_seconds():
    t = pd.date_range("2024-03-01", periods=30, freq="min")
    model = ODEIdentifier(form="-k*x0", **QUICK).fit(t, np.exp(-0.06 * np.arange(30)))
    assert model.constants_.loc["k", "value"] == pytest.approx(0.001)
