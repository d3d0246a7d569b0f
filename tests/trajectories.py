"""Paths of known systems, integrated by SciPy."""

import numpy as np
import pandas as pd
from scipy.integrate import solve_ivp

TIMES = np.linspace(0, 12, 160)
PREY_FORMS = ["a*prey - b*prey*fox", "c*prey*fox - d*fox"]
PREY_CONSTANTS = {"a": 1.3, "b": 0.45, "c": 0.25, "d": 0.8}


def path(rates, start, t=TIMES, **options):
    tight = {"rtol": 1e-10, "atol": 1e-12, "t_eval": t}
    return solve_ivp(rates, (t[0], t[-1]), start, "DOP853", **tight | options).y.T


def noisy(states, level, seed):
    noise = np.random.default_rng(seed).normal(0, level, states.shape)
    return states + noise * np.asarray(states).std(axis=0)


def lotka_volterra(_, y):
    return [1.3 * y[0] - 0.45 * y[0] * y[1], 0.25 * y[0] * y[1] - 0.8 * y[1]]


def prey(start=(6.0, 1.5), t=TIMES):
    return pd.DataFrame(path(lotka_volterra, start, t), columns=["prey", "fox"])


def lorenz(_, y):
    return [10 * (y[1] - y[0]), y[0] * (28 - y[2]) - y[1], y[0] * y[1] - 8 / 3 * y[2]]


def pendulum(_, y):
    return [y[1], -6.2 * np.sin(y[0]) - 0.3 * y[1]]
