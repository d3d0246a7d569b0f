"""Differential equations, and systems with several outputs, on 30, 1,000 and 10,000 rows."""

import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from estimators import drawn
from scipy.integrate import solve_ivp
from scipy.signal import lfilter
from tables import command

import gpmark
from gpmark import plots

ROWS = (30, 1000, 10_000)
FOLDER = tempfile.TemporaryDirectory()
SEARCH = {"max_evaluations": 2000, "random_state": 0}
rng = np.random.default_rng()


def oscillation(rows, start=(2.0, 0.0)):
    """Van der Pol's oscillator, with a row every 0.05."""
    t = 0.05 * np.arange(rows)
    path = solve_ivp(
        lambda _, s: [s[1], (1 - s[0] ** 2) * s[1] - s[0]], t[[0, -1]], start, t_eval=t, rtol=1e-8
    )
    return t, pd.DataFrame(rng.normal(path.y.T, 0.01), columns=["x", "v"])


def chain(states):
    """Tanks that drain into each other."""
    t, rates = (
        np.linspace(0, 20, 200),
        np.eye(states, k=-1) - np.diag(rng.uniform(0.5, 1.5, states)),
    )
    path = solve_ivp(lambda _, s: rates @ s, (0, 20), rng.uniform(1, 2, states), t_eval=t)
    return t, pd.DataFrame(rng.normal(path.y.T, 0.002)).add_prefix("tank")


def plant(rows, outputs=2):
    u = rng.normal(size=(rows, 2))
    drives = np.tanh(u @ rng.normal(size=(2, outputs)))
    y = rng.normal(lfilter([0, 1], [1, -0.7], drives, axis=0), 0.02)
    return pd.DataFrame(u).add_prefix("u"), pd.DataFrame(y).add_prefix("y")


def trajectories(count):
    runs = [oscillation(50, rng.uniform(-2, 2, 2)) for _ in range(count)]
    return map(list, zip(*runs, strict=True))


def ode(**options):
    return gpmark.ODEIdentifier(**SEARCH, **options)


@cache
def equations():
    return ode().fit(*oscillation(300))


@cache
def system():
    return gpmark.SystemIdentifier(**SEARCH).fit(*plant(500))


def of_equations(call):
    return lambda scale: partial(call, equations(), *oscillation(ROWS[scale]))


def of_system(call):
    return lambda scale: partial(call, system(), *plant(ROWS[scale]))


def file(scale):
    t, states = oscillation(ROWS[scale])
    states.assign(t=t).to_csv(path := Path(FOLDER.name, "states.csv"), index=False)
    return str(path)


def saved(model):
    model.save(path := Path(FOLDER.name, "model.json"))
    return str(path)


FIT = ("--task", "ode", "--target", "x,v", "--time", "t", "--max-evaluations", "2000")
CASES = {
    "ODE fit, by rows": lambda scale: partial(ode().fit, *oscillation(ROWS[scale])),
    "ODE fit, of a form": lambda scale: partial(
        ode(form=["v", "m*(1 - x**2)*v - k*x"]).fit, *oscillation(ROWS[scale])
    ),
    "ODE fit, 1, 2 and 20 states": lambda scale: partial(ode().fit, *chain((1, 2, 20)[scale])),
    "ODE fit, 1, 10 and 100 paths": lambda scale: partial(ode().fit, *trajectories(10**scale)),
    "ODE simulate": of_equations(lambda model, t, states: model.simulate(t, [2, 0])),
    "ODE score": of_equations(gpmark.ODEIdentifier.score),
    "ODE export": of_equations(lambda model, *_: model.export("c")),
    "ODE save and load": of_equations(lambda model, *_: gpmark.load(saved(model))),
    "ODE report": of_equations(lambda model, *run: model.report(Path(FOLDER.name, "r.html"), *run)),
    "plots.paths": of_equations(partial(drawn, plots.paths)),
    "plots.phase_portrait": of_equations(partial(drawn, plots.phase_portrait)),
    "gpmark fit, ode": lambda scale: partial(command, "fit", file(scale), *FIT),
    "gpmark predict, ode": lambda scale: partial(
        command,
        "predict",
        saved(equations()),
        file(scale),
        "--time",
        "t",
        "--out",
        f"{FOLDER.name}/out.csv",
    ),
    "two outputs, fit": lambda scale: partial(
        gpmark.SystemIdentifier(**SEARCH).fit, *plant(ROWS[scale])
    ),
    "1, 2 and 8 outputs, fit": lambda scale: partial(
        gpmark.SystemIdentifier(**SEARCH).fit, *plant(500, (1, 2, 8)[scale])
    ),
    "two outputs, simulate": of_system(lambda model, u, y: model.simulate(u, y[:10])),
    "two outputs, predict": of_system(lambda model, u, y: model.predict(u, y, steps=5)),
    "two outputs, score": of_system(gpmark.SystemIdentifier.score),
}
