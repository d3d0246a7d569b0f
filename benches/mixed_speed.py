"""What a column of many levels, and labels in the place of numbers, add to a default fit's time."""

import time
from functools import partial

import numpy as np
import pandas as pd
from timing import row

import gpmark


def seconds(kind: type, X: pd.DataFrame, y: np.ndarray, seed: int) -> float:
    start = time.process_time()
    kind(random_state=seed).fit(X, y)
    return time.process_time() - start


def times(rows: int, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(1, 3, (rows, 5)), columns=list("uvxyz"))
    levels = rng.integers(1000, size=rows)
    y = X.u * X.v - 2 * np.log(X.x) + X.y / X.z + rng.normal(size=1000)[levels]
    y += rng.normal(size=rows)
    timed = partial(seconds, seed=seed)
    return {
        "numbers": timed(gpmark.SymbolicRegressor, X, y),
        "1,000 levels": timed(gpmark.SymbolicRegressor, X.assign(g=pd.Categorical(levels)), y),
        "labels": timed(gpmark.SymbolicClassifier, X, y > y.median()),
    }


if __name__ == "__main__":
    for rows in 3000, 30_000:
        means = pd.DataFrame(times(rows, seed) for seed in range(2)).mean()
        row([f"{rows:,} rows", *(f"{name} {value:.1f} s" for name, value in means.items())])
