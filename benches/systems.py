"""System identification beside SysIdentPy. gpmark runs on one core with default settings.

The folder's sysid/ holds tanks.csv, and NAME-train and NAME-test files of the other records.
Defaults are chosen on `--only tuning`: made-up plants, and parts of the training records.
"""

import argparse
import json
import time
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from plants import Case, plants
from sysidentpy.basis_function import Polynomial
from sysidentpy.model_structure_selection import FROLS
from sysidentpy.parameter_estimation import LeastSquares
from timing import header, row

import gpmark

GIVEN = {"silverbox": 50, "emps": 20, "tanks": 5, "drives": 10, "ball-beam": 10, "buck": 5}
"""The measured outputs that each free run starts from, unless its formula needs more."""
Terms = dict[tuple[tuple[str, int], ...], float]


def measured(folder: Path) -> Iterator[Case]:
    def read(file: Path) -> np.ndarray:
        return pd.read_csv(file).to_numpy().T[-2:]

    for name in GIVEN:
        if name == "tanks":
            both = pd.read_csv(folder / "sysid/tanks.csv").to_numpy().T
            yield name, both[:2], {name: both[2:]}
        else:
            files = sorted(folder.glob(f"sysid/{name}-test*"))
            tests = {file.name.split(".")[0].replace("-test", ""): read(file) for file in files}
            yield name, read(next(folder.glob(f"sysid/{name}-train*"))), tests


def training(folder: Path) -> Iterator[Case]:
    for name, record, _ in measured(folder):
        end = int(0.7 * record.shape[1])
        yield name, record[:, :end], {name: record[:, end:]}


def rmse(simulated: np.ndarray, measured: np.ndarray) -> float:
    return float(np.nan_to_num(np.sqrt(np.mean((simulated.ravel() - measured) ** 2)), nan=np.inf))


def frols(u: np.ndarray, y: np.ndarray, lags: int, degree: int, **options: object) -> FROLS:
    model = FROLS(
        xlag=lags, ylag=lags, basis_function=Polynomial(degree), estimator=LeastSquares(), **options
    )
    return model.fit(X=u[:, None], y=y[:, None])


def peer_errors(record: np.ndarray, tests: Iterable[np.ndarray]) -> np.ndarray:
    """For each test, the least error of nine settings. The test picks, which favours the peer."""
    models = [frols(*record, *setting) for setting in product((2, 3, 5), (1, 2, 3))]
    runs = (
        [rmse(one.predict(X=u[:, None], y=y[: one.max_lag, None]), y) for one in models]
        for u, y in tests
    )
    return np.min(list(runs), axis=1)


def free_runs(cases: Iterable[Case], options: argparse.Namespace) -> None:
    header("Record", "Median RMSE", "Each seed", "CPU s", "Given", "Deviation", "SysIdentPy's best")
    ratios = []
    for name, record, tests in cases:
        if options.names and name not in options.names:
            continue
        errors, seconds, starts = [], [], []
        for seed in range(options.seeds):
            start = time.process_time()
            model = gpmark.SystemIdentifier(random_state=seed).fit(*record)
            seconds.append(time.process_time() - start)
            starts.append(given := max(GIVEN.get(name, 5), model.max_lag_))
            runs = ((model.simulate(u, y[:given]), y) for u, y in tests.values())
            errors.append([rmse(run[given:], y[given:]) for run, y in runs])
        peer = [np.nan] * len(tests) if options.no_peer else peer_errors(record, tests.values())
        for (test, (_, y)), own, theirs in zip(
            tests.items(), np.transpose(errors), peer, strict=True
        ):
            each, cost = ", ".join(f"{one:.3g}" for one in own), f"{np.median(seconds):.1f}"
            figures = [cost, max(starts), f"{y.std():.3g}", f"{theirs:.3g}"]
            row([test, f"{np.median(own):.3g}", each, *figures])
            ratios.extend(own / y.std())
    print(f"Geometric mean of RMSE over deviation: {np.exp(np.log(ratios).mean()):.4f}")


def random_system(rng: np.random.Generator) -> tuple[Terms, np.ndarray, np.ndarray]:
    """A bounded polynomial system of 3 to 5 terms, of degree up to 3, with an input in it."""
    variables = list(product("uy", range(1, 6)))
    while True:
        terms: Terms = {}
        for _ in range(count := rng.integers(3, 6)):
            factors = sorted(
                variables[index] for index in rng.integers(10, size=rng.integers(1, 4))
            )
            terms[tuple(factors)] = rng.choice([-1, 1]) * rng.uniform(0.1, 0.9)
        signals = {"u": rng.uniform(-1, 1, 1000), "y": np.zeros(1000)}
        for k in range(5, 1000):
            parts = (
                c * np.prod([signals[name][k - lag] for name, lag in term])
                for term, c in terms.items()
            )
            signals["y"][k] = np.clip(sum(parts), -1e3, 1e3)
        if len(terms) == count and signals["y"].std() > 0.05 and abs(signals["y"]).max() < 100:
            return terms, signals["u"], signals["y"]


def terms_of(tree: gpmark.Tree) -> set[tuple[tuple[str, int], ...]] | None:
    """The terms of the expanded polynomial, or None if it is not one."""
    formula = tree.to_sympy().expand()
    symbols = sorted(formula.free_symbols, key=str)
    if not symbols or not formula.is_polynomial(*symbols):
        return None
    leaves = [gpmark.Tree.parse(str(symbol)).nodes[0] for symbol in symbols]
    return {
        tuple(
            sorted(
                (leaf.name, leaf.lag)
                for leaf, power in zip(leaves, powers, strict=True)
                for _ in range(power)
            )
        )
        for powers in formula.as_poly(*symbols).monoms()
    }


def random_systems(seeds: int) -> None:
    count, exact, start = 4 * seeds, 0, time.process_time()
    for seed in range(count):
        terms, u, y = random_system(np.random.default_rng(seed))
        system = gpmark.SystemIdentifier(random_state=seed).fit(u, y)
        exact += terms_of(system.tree_) == set(terms)
    each = (time.process_time() - start) / count
    print(f"Exact terms and lags in {exact} of {count}, in {each:.1f} s each")


def simulation_rate(steps: int = 1_000_000) -> None:
    u, y = np.random.default_rng(0).uniform(-1, 1, steps), np.zeros(1000)
    for k in range(2, len(y)):
        y[k] = (
            0.5 * y[k - 1]
            - 0.2 * y[k - 2]
            + u[k - 1]
            + 0.3 * u[k - 2] ** 2
            + 0.1 * y[k - 1] * u[k - 1]
        )
    peer = frols(u[:1000], y, 2, 2, order_selection=False, n_terms=5)
    system = gpmark.SystemIdentifier(input_lags=2, output_lags=2, random_state=0).fit(u[:1000], y)
    runs, seconds = [], []
    for simulate in (
        lambda: peer.predict(X=u[:, None], y=y[:2, None]),
        lambda: system.simulate(u, y[:2]),
    ):
        start = time.process_time()
        runs.append(simulate().ravel())
        seconds.append(time.process_time() - start)
    assert np.allclose(*runs, atol=1e-8), "both must have found the same model"
    theirs, ours = seconds
    print(f"A million steps: SysIdentPy {theirs:.2f} s, gpmark {ours:.3f} s ({theirs / ours:.0f}×)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--names", type=lambda text: text.split(","), help="only these records")
    parser.add_argument("--config", type=json.loads, help="tuned numbers to replace, as JSON")
    parser.add_argument("--no-peer", action="store_true")
    parts = {
        "measured": lambda: free_runs(measured(options.folder), options),
        "tuning": lambda: free_runs(chain(plants(), training(options.folder)), options),
        "random": lambda: random_systems(options.seeds),
        "simulation": simulation_rate,
    }
    parser.add_argument("--only", choices=parts)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    gpmark.SystemIdentifier._config = options.config or {}
    for name in [options.only] if options.only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
