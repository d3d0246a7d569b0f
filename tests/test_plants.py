"""Kinds of plant that a system's search must get right with default lags."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from estimators import lags_of, members, quick
from scipy.integrate import solve_ivp
from scipy.signal import lfilter

import gpmark
from gpmark import SystemIdentifier, plots
from gpmark.cli import main

SAMPLES = Path(__file__).parent / "samples"


def identifier(**options):
    return quick(SystemIdentifier, **{"max_evaluations": 12_000} | options)


def steps(rows, hold, seed, levels=None):
    rng = np.random.default_rng(seed)
    values = rng.choice([-1.0, 1.0], rows) if levels is None else rng.uniform(*levels, rows)
    return np.repeat(values, rng.integers(1 + hold // 2, 2 * hold + 1, rows))[:rows]


def noisy(y, share, seed=0):
    return y + share * np.std(np.asarray(y), axis=0) * np.random.default_rng(seed).normal(
        size=y.shape
    )


def rectified(seed):
    u = steps(400, 7, seed)
    return u[100:], abs(lfilter([0, 0, 0.05], np.convolve([1, -0.9], [1, -1.45, 0.8]), u))[100:]


def coupled(seed):
    u, y = steps(400, 4, seed, (-1, 1)), np.zeros((400, 2))
    for row in range(2, 400):
        y[row, 0] = 0.8 * y[row - 1, 0] - 0.3 * y[row - 1, 1] + 0.5 * u[row - 1]
        y[row, 1] = 0.6 * y[row - 1, 1] + 0.4 * y[row - 2, 0] + 0.2 * y[row - 1, 0] * u[row - 1]
    return u, pd.DataFrame(y * [1, 1000], columns=["level", "flow"])


@pytest.fixture(scope="module")
def sensor():
    u, y = rectified(0)
    return identifier(max_evaluations=30_000).fit(u, noisy(y, 0.05))


@pytest.fixture(scope="module")
def pair():
    u, y = coupled(0)
    return identifier(max_evaluations=20_000).fit(u, noisy(y, 0.05))


def test_an_input_may_act_in_its_own_row():
    u = steps(500, 3, 0)
    model = identifier().fit(u, lfilter([0.001, -0.001], [1, -0.90484], u))
    assert lags_of(model.tree_) == {("u", 0), ("u", 1), ("y", 1)}
    assert model.front_.loss.iloc[-1] < 1e-25


@pytest.mark.parametrize(("delay", "noise"), [(15, 0), (40, 0.1)])
def test_a_dead_time_is_found(delay, noise):
    u, new = steps(900, 12, 0), steps(900, 12, 1)
    y, wanted = (lfilter([0] * delay + [0.1], [1, -0.9], one) for one in (u, new))
    model = identifier().fit(u, noisy(y, noise))
    assert ("u", delay) in lags_of(model.tree_)
    assert model.score(new, wanted) > 0.995


def test_a_chaotic_signal_gets_a_predictor_and_a_warning():
    def lorenz(_, s):
        return [10 * (s[1] - s[0]), s[0] * (28 - s[2]) - s[1], s[0] * s[1] - 8 / 3 * s[2]]

    times = 5 + 0.025 * np.arange(3000)
    x = solve_ivp(lorenz, (0, times[-1]), [1, 1, 20], t_eval=times, rtol=1e-9, atol=1e-9).y[0]
    with pytest.warns(UserWarning, match="no free run follows the record"):
        model = identifier(max_evaluations=None).fit(np.empty((2000, 0)), x[:2000])
    none, later = np.empty((1000, 0)), x[2000:]
    assert model.horizon_ >= 1
    assert np.std(model.predict(none, later) - later) < 0.003 * x.std()
    assert abs(model.simulate(none, later[: model.max_lag_])).max() < 5 * abs(x).max()
    assert model.refit(none, later).horizon_ >= 1


def test_a_plant_that_integrates_is_not_held_to_its_record():
    u, new = steps(1000, 10, 0, (-1, 1)), steps(1000, 10, 1, (-0.5, 1.5))
    y, wanted = (lfilter([0, 0.02], np.convolve([1, -1], [1, -0.8]), one) for one in (u, new))
    assert np.ptp(wanted) > 4 * np.ptp(y)
    assert identifier().fit(u, noisy(y, 0.01)).score(new, wanted) > 0.95


def test_a_long_record_of_an_integrating_plant_is_followed_to_its_end():
    u = steps(12_000, 150, 0, (-1, 1))
    y = lfilter([0, 1e-4], np.convolve([1, -1], [1, -0.99]), u + 0.2 * u * abs(u))
    assert identifier(max_evaluations=30_000).fit(u, noisy(y, 1e-5)).score(u, y) > 0.999


@pytest.mark.filterwarnings("ignore:no free run follows")
def test_an_unstable_plant_under_control_gets_a_bounded_model():
    rng, u, y = np.random.default_rng(0), np.zeros(1200), np.zeros(1200)
    goal, push = steps(1200, 40, 0, (-1, 1)), 0.002 * rng.normal(size=1200)
    for row in range(2, 1200):
        y[row] = 2 * y[row - 1] - y[row - 2] + 0.01 * u[row - 1] + push[row]
        u[row] = u[row - 1] + 0.3 * (goal[row] - y[row] - 15 * (y[row] - y[row - 1]) - u[row - 1])
    y = noisy(y, 0.01)
    model = identifier().fit(u[:600], y[:600])
    errors = model.simulate(u[600:], y[600:][: model.max_lag_]) - y[600:]
    assert np.sqrt(np.mean(errors**2)) < 2 * y.std()


def test_dry_friction_is_a_sign():
    u, y = steps(800, 15, 0, (-2, 2)), np.zeros(800)
    for row in range(1, 800):
        y[row] = 0.95 * y[row - 1] + 0.1 * u[row - 1] - 0.04 * np.sign(y[row - 1])
    model = identifier().fit(u, y)
    assert "sign(y[-1])" in model.formula_
    assert model.predict(u, y) == pytest.approx(y, abs=1e-9)


def test_a_rectifying_sensor_gets_a_hidden_state(sensor):
    u, y = rectified(1)
    assert "\nwhere state = " in sensor.formula_
    assert set(sensor.state_.variables) == {"u", "state"}
    assert sensor.score(u, y) > 0.97
    state = sensor.simulate_state(u, y[: sensor.max_lag_])
    assert np.corrcoef(abs(state[19:-1]), y[20:])[0, 1] > 0.98


def test_given_output_lags_rule_a_hidden_state_out():
    model = identifier(output_lags=5, max_evaluations=4000).fit(*rectified(0))
    assert all(model.state_ is None for _ in members(model))
    with pytest.raises(ValueError, match="no hidden state"):
        model.simulate_state(*rectified(0))


def test_a_hidden_state_is_refitted(sensor, tmp_path):
    u, y = rectified(2)
    sensor.save(tmp_path / "model.json")
    model = gpmark.load(tmp_path / "model.json").refit(u, 5 * y)
    assert model.score(u, 5 * y) > 0.999


def test_coupled_outputs_run_free_together(pair):
    u, y = coupled(1)
    run = pair.simulate(u, y[["flow", "level"]].head(pair.max_lag_))
    assert pair.target_names_ == ["level", "flow"]
    assert [line.split(" = ")[0] for line in pair.formula_.splitlines()] == ["level", "flow"]
    assert (np.std(run - y.to_numpy(), axis=0) < 0.05 * y.std()).all()
    spoilt = y.copy()
    spoilt.iloc[pair.max_lag_ :] = 1e6
    assert (pair.predict(u, spoilt, steps=len(u)) == run).all()


def test_exact_coupled_outputs_are_found_over_several_records():
    us, ys = zip(coupled(0), coupled(1), strict=True)
    model = identifier(max_evaluations=60_000).fit(list(us), [y.to_numpy() for y in ys])
    assert lags_of(model.trees_[0]) == {("y0", 1), ("y1", 1), ("u", 1)}
    assert model.score(*coupled(2)) == pytest.approx(1)


@pytest.mark.parametrize("ahead", [1, 2, 7])
def test_coupled_predictions_are_the_ends_of_short_runs(pair, ahead):
    u, y = coupled(1)
    y = noisy(y, 0.3)
    predicted = pair.predict(u, y, steps=ahead)
    for row in range(20, 60):
        run = pair.simulate(u[: row + 1], y[: row - ahead + 1])
        assert predicted[row] == pytest.approx(run[row])


@pytest.mark.parametrize("kind", ["sensor", "pair"])
def test_several_equations_are_saved_exported_and_drawn(kind, request, tmp_path):
    model, (u, y) = request.getfixturevalue(kind), (rectified if kind == "sensor" else coupled)(1)
    model.save(tmp_path / "model.json")
    loaded, predicted = gpmark.load(tmp_path / "model.json"), model.predict(u, y)
    assert loaded.front_.equals(model.front_)
    assert (loaded.predict(u, y) == predicted).all()

    table, scope = pd.DataFrame({"u": u} | ({"y": y} if kind == "sensor" else dict(y))), {}
    exec(model.export("python"), scope)
    assert scope["formula"](table)[200:] == pytest.approx(predicted[200:], abs=1e-4)
    if kind == "sensor":
        table["state"] = model.simulate_state(u, y[: model.max_lag_])
    known = model.max_lag_
    assert scope["formula"](table)[known:] == pytest.approx(predicted[known:])
    for language in ("infix", "latex", "excel"):
        assert len(model.export(language).splitlines()) == 2

    page = model.report(tmp_path / "page.html", u, y, held_out=(u, y)).read_text()
    assert page.count("<svg") + page.count("<img") >= 4
    assert len(plots.simulation(y, predicted).child_axes) == 2 * (kind == "pair")


@pytest.mark.parametrize("name", ["state", "outputs"])
def test_a_stored_system_opens(name):
    model = gpmark.load(SAMPLES / f"system-{name}-v2.json")
    assert model.score(*(rectified if name == "state" else coupled)(1)) > 0.97


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"covariances": [1.0, 5.0, 1.0]}, "statistics are damaged"),
        ({"covariances": []}, "not a usable gpmark model"),
        ({"noise": [1.0, 1.0]}, "statistics are damaged"),
        ({"name": "u"}, "two of its signals have one name"),
    ],
)
def test_a_damaged_state_is_named(change, message, tmp_path):
    content = json.loads((SAMPLES / "system-state-v2.json").read_text())
    content["front"][content["chosen"]]["dynamics"]["state"] |= change
    (tmp_path / "model.json").write_text(json.dumps(content))
    with pytest.raises(ValueError, match=message):
        gpmark.load(tmp_path / "model.json").score(*rectified(1))


def test_the_commands_take_several_outputs(tmp_path, capsys):
    u, y = coupled(0)
    table, model, out = (str(tmp_path / name) for name in ("record.csv", "model.json", "out.csv"))
    y.assign(u=u).to_csv(table, index=False)
    fit = ["fit", table, "--task", "system", "--target", "level", "--target", "flow", "--seed", "0"]
    pictures = ["--plot", str(tmp_path / "fit.png"), "--report", str(tmp_path / "fit.html")]
    assert not main([*fit, "--max-evaluations", "20000", "--out", model, "--json", *pictures])
    summary = json.loads(capsys.readouterr().out)
    assert list(summary["formula"]) == ["level", "flow"]
    assert summary["scores"]["r2"] > 0.999
    for options in (["--plot", str(tmp_path / "run.png")], ["--steps", "3"]):
        assert not main(["predict", model, table, "--out", out, *options])
        predicted = pd.read_csv(out)
        assert list(predicted) == ["prediction(level)", "prediction(flow)"]
        assert predicted.to_numpy() == pytest.approx(y.to_numpy(), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y["level"], "a column for each of the outputs"),
        (lambda y: y.rename(columns={"flow": "rate"}), "has the columns"),
        (lambda y: y.mask(y.index.to_numpy()[:, None] == [9, -1]), "'level', row 9: NaN"),
    ],
)
def test_wrong_outputs_are_named(pair, change, message):
    u, y = coupled(1)
    with pytest.raises(ValueError, match=message):
        pair.predict(u, change(y))


def first_order(seed):
    u = np.random.default_rng(seed).normal(size=300)
    return u, lfilter([0, 0.5], [1, -0.8], u)


def test_a_lone_wild_value_is_left_out():
    u, y = first_order(0)
    y = noisy(y, 0.05, seed=1)
    y[100] = 500
    with pytest.warns(UserWarning, match="1 lone wild value.* at index 100"):
        model = identifier().fit(u, y)
    assert y[100] == 500
    assert lags_of(model.tree_) == {("u", 1), ("y", 1)}
    assert model.score(*first_order(1)) > 0.999


def test_the_answer_to_a_pulse_is_no_wild_value():
    u = first_order(0)[0]
    u[100] = 500
    model = identifier().fit(u, lfilter([0, 0, 2], [1], u))
    assert (model.formula_, model.notes_) == ("2*u[-2]", [])


def test_a_constant_output_does_not_spoil_the_others():
    u, y = first_order(0)
    model = identifier().fit(u, np.c_[noisy(y, 0.05, seed=1), 0 * y])
    assert lags_of(model.trees_[0]) == {("u", 1), ("y0", 1)}
    assert model.formula_.endswith("y1 = 0")


@pytest.mark.parametrize("seed", range(8))
def test_a_random_walk_gets_a_predictor_and_no_free_run(seed):
    u, shocks = np.random.default_rng(seed).normal(size=(2, 300))
    with pytest.warns(UserWarning, match="no free run follows the record"):
        model = identifier().fit(u, np.cumsum(shocks))
    assert np.std(model.predict(u, np.cumsum(shocks)) - np.cumsum(shocks)) < 1.05 * shocks.std()
    assert model.score(u, np.cumsum(shocks)) > -np.inf


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_integrator_holds_far_beyond_its_record(seed):
    rng = np.random.default_rng(seed)
    u = rng.uniform(-1, 1, 400)
    model = identifier().fit(u, rng.normal(lfilter([0, 0.1], [1, -1], u), 0.01))
    for level in (-1, 1):
        run = model.simulate(np.repeat([0, level], [20, 51]), np.zeros(20))
        assert run[-1] == pytest.approx(5 * level, rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_one_step_of_the_input_gives_a_linear_model(seed):
    u = (np.arange(100) >= 10) * 1.0
    y = np.random.default_rng(seed).normal(lfilter([0, 0.2], [1, -0.9], u), 0.01)
    assert identifier().fit(u, y).simulate(1.5 * u, y[:8])[-1] == pytest.approx(3, rel=0.02)


def test_a_short_record_hides_no_dead_time():
    u = first_order(0)[0]
    y = lfilter([0] * 15 + [1], [1, -0.8], u)
    model = identifier().fit([u[:270], u[270:]], [y[:270], y[270:]])
    assert lags_of(model.tree_) == {("u", 15), ("y", 1)}


def test_a_signal_of_one_sign_gets_no_absolute_value():
    record = gpmark.datasets.load("oven")[:480]
    model = identifier(max_evaluations=None).fit(record[["current"]], record["temperature"])
    assert "abs" not in model.formula_
