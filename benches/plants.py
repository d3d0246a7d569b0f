"""Made-up plants on which the defaults of system identification are chosen.

Each is fitted on a noisy record, and tested against the clean output under another input.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.signal import butter, lfilter

Case = tuple[str, np.ndarray, dict[str, np.ndarray]]
"""A name, the input and the output to fit, and those of each test."""
Rates = Callable[[np.ndarray, float], list[float]]


def steps(rng: np.random.Generator, rows: int, hold: int, low: float, high: float) -> np.ndarray:
    return np.repeat(rng.uniform(low, high, rows), rng.integers(1 + hold // 2, 2 * hold, rows))[
        :rows
    ]


def waves(rng: np.random.Generator, rows: int, band: float) -> np.ndarray:
    signal = lfilter(*butter(4, band), rng.normal(size=rows))
    return signal / signal.std()


def sampled(rates: Rates, start: list[float], u: np.ndarray, step: float, top=np.inf) -> np.ndarray:
    """The states in each row, by the midpoint rule. None passes `top`."""
    state, path, step = np.array(start), [], step / 4
    for push in u:
        path.append(state)
        for _ in range(4):
            middle = state + step / 2 * np.array(rates(state, push))
            state = np.minimum(state + step * np.array(rates(middle, push)), top)
    return np.transpose(path)


def duffing(rng):
    u = waves(rng, 3000, 0.3)
    rates = lambda s, u: [s[1], u - 0.2 * s[1] - s[0] - 0.15 * s[0] ** 3]  # noqa: E731
    return u, sampled(rates, [0.0, 0.0], u, 0.5)[0]


def two_tanks(rng):
    def rates(levels, u):
        upper, lower = np.sqrt(np.maximum(levels, 0))
        return [0.05 * u - 0.06 * upper, 0.07 * upper - 0.055 * lower]

    u = 2.4 + waves(rng, 1000, 0.025)
    return u, sampled(rates, [4.0, 5.0], u, 3, top=9.0)[1]


def motor(rng):
    u = steps(rng, 2000, 40, -2, 2)
    rates = lambda s, u: [s[1], u - s[1] - 0.3 * np.tanh(30 * s[1])]  # noqa: E731
    return u, sampled(rates, [0.0, 0.0], u, 0.05)[0]


def valve(rng):
    u = steps(rng, 800, 12, -2, 2)
    return u, lfilter([0] * 9 + [0.05], [1, -1.5, 0.55], np.clip(u, -0.8, 1.2))


def tachometer(rng):
    u = steps(rng, 500, 6, -1, 1.5)
    return u[100:], abs(lfilter([0, 0.03, 0.03], np.convolve([1, -0.85], [1, -1.3, 0.75]), u))[100:]


def reactor(rng):
    u = steps(rng, 600, 20, 0.2, 2)
    rates = lambda s, u: [u * (1 - s[0]) - 1.5 * s[0] ** 2, 1.5 * s[0] ** 2 - (u + 0.4) * s[1]]  # noqa: E731
    return u, sampled(rates, [0.5, 0.25], u, 0.15)[1]


def heater(rng):
    u = steps(rng, 300, 15, 0, 3)
    return u, 20 + lfilter([0, 0, 0.1], [1, -0.92], u**2)


def store(rng):
    u = steps(rng, 600, 10, -1, 1)
    return u, lfilter([0, 0.02], np.convolve([1, -1], [1, -0.8]), u)


def rational(rng):
    u, y = steps(rng, 500, 2, -1.5, 1.5), np.zeros(500)
    for k in range(2, 500):
        y[k] = (
            y[k - 1] * y[k - 2] * (y[k - 1] + 2.5) / (1 + y[k - 1] ** 2 + y[k - 2] ** 2) + u[k - 1]
        )
    return u, y


def culture(rng):
    u, y = steps(rng, 500, 6, 0.1, 3), np.ones(500)
    for k in range(1, 500):
        y[k] = y[k - 1] * (0.7 + 0.8 * u[k - 1] / (0.5 + u[k - 1] + y[k - 1])) + 0.02
    return u, y


NOISE = {
    rational: 0.1,
    culture: 0.05,
    duffing: 0.01,
    two_tanks: 0.02,
    motor: 0.001,
    valve: 0.1,
    tachometer: 0.05,
    reactor: 0.05,
    heater: 0.2,
    store: 0.02,
}
"""As a share of the output's deviation."""


def plants() -> Iterator[Case]:
    for plant, noise in NOISE.items():
        rng = np.random.default_rng(0)
        (u, y), name = plant(rng), plant.__name__
        record = np.array([u, y + noise * y.std() * rng.normal(size=len(y))])
        yield name, record, {name: np.array(plant(rng))}
