"""pyoperon as the regression benchmarks race it: its best setting, on standardised data."""

import numpy as np
from pyoperon.sklearn import SymbolicRegressor


def operon(seconds: int, seed: int) -> SymbolicRegressor:
    return SymbolicRegressor(
        allowed_symbols="add,sub,mul,div,exp,log,sqrt,sin,cos,square,pow,tanh,constant,variable",
        optimizer_iterations=5,
        population_size=500,
        n_threads=1,
        max_time=seconds,
        generations=10**9,
        max_evaluations=10**15,
        random_state=seed,
    )


def standardised(values: np.ndarray, like: np.ndarray) -> np.ndarray:
    deviation = like.std(axis=0)
    return (values - like.mean(axis=0)) / np.where(deviation > 0, deviation, 1)
