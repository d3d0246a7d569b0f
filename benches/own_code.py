"""The CPU time of a fit with a user's own loss or function, against built-in ones."""

import sys
import time

import numpy as np

from gpmark import SymbolicRegressor

USUAL = SymbolicRegressor.functions
CASES = {
    "the default": {},
    "loss absolute": {"loss": "absolute"},
    "formula log-cosh": {"loss": "log(exp(y - p) + exp(p - y))"},
    "Python log-cosh": {"loss": lambda y, p: np.logaddexp(y - p, p - y)},
    "Python absolute": {"loss": lambda y, p: np.abs(y - p)},
    "Python relative": {"loss": lambda y, p: (1 - p / y) ** 2},
    "formula function": {"functions": [USUAL, {"hill": "a**2/(1 + a**2)"}]},
    "Python function": {"functions": [USUAL, {"hill": lambda a: a**2 / (1 + a**2)}]},
}


def main() -> None:
    for rows in map(int, sys.argv[1:] or (200, 5000, 100_000)):
        rng = np.random.default_rng(0)
        X = rng.uniform(0, 1, (rows, 5))
        a, b, c, d, e = X.T
        truth = 5 + 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
        y = truth + rng.normal(size=rows)
        for name, options in CASES.items():
            started = time.process_time()
            model = SymbolicRegressor(random_state=0, **options).fit(X, y)
            seconds, error = time.process_time() - started, np.std(model.predict(X) - truth)
            print(f"{rows:>7} rows  {name:<17}{seconds:6.1f} s  error {error:.2f}", flush=True)


if __name__ == "__main__":
    main()
