"""Held-out rows of real and made-up tables, beside ridge regression and extra trees."""

from argparse import Namespace
from typing import Any

import cases
import numpy as np
import pandas as pd
from generators import MESSY, NOISES
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Report = tuple[pd.DataFrame, pd.DataFrame]
"""A row for each fit, and their summary."""


def ridge() -> Any:
    return make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 15)))


def race(split: cases.Split, seed: int, *, trees: bool = True) -> dict[str, Any]:
    X, X_test, y, y_test = split
    model, seconds = cases.timed_fit(X, y, seed)
    peers = {"ridge": ridge()}
    if trees:
        peers["extra trees"] = ExtraTreesRegressor(min_samples_leaf=2, random_state=seed)
    fitted = {"gpmark": model} | {name: peer.fit(X, y) for name, peer in peers.items()}
    scores = {name: cases.score(y_test, one.predict(X_test)) for name, one in fitted.items()}
    blows_up = scores["gpmark"] == -np.inf or scores["gpmark"] < -1 <= scores["ridge"]
    row = scores | {"blow-ups": blows_up, "seconds": seconds, "formula": model.formula_}
    # The release has neither.
    if hasattr(model, "loss_"):
        low, high = model.predict_interval(X_test, level=0.9)
        row |= {"covered": np.mean((low <= y_test) & (y_test <= high)), "loss": model.loss_}
    return row


def summarised(rows: list[dict[str, Any]], *by: str) -> Report:
    """Means, with R² clipped at 0, and the count of blow-ups."""
    fits = pd.DataFrame(rows)
    means = [
        name for name in ("gpmark", "ridge", "extra trees", "covered", "seconds") if name in fits
    ]
    groups = [fits[name] for name in by]
    summary = fits[means].clip(lower=0).groupby(groups).mean()
    return fits, summary.join(
        fits["blow-ups"].groupby(groups).agg(["sum", "size"]).set_axis(["blow-ups", "fits"], axis=1)
    )


def small(options: Namespace) -> Report:
    """The real tables that have so many training rows, which Friedman's made-up ones are not."""
    rows = []
    for use in options.use.split("|"):
        for file in cases.pmlb_tables(options.folder, use):
            for size, seed in ((size, seed) for size in (30, 150) for seed in options.seeds):
                split = cases.split(file, seed, size)
                if "_fri_" not in file.name and len(split[0]) == size:
                    rows.append({"use": use, "table": file.name, "rows": size} | race(split, seed))
    return summarised(rows, "rows", "use")


def whole(options: Namespace) -> Report:
    """As SRBench does, the mean over the tables of each one's median."""
    rows = [
        {"use": use, "table": file.name} | race(cases.split(file, seed), seed, trees=False)
        for use in options.use.split("|")
        for file in cases.pmlb_tables(options.folder, use)
        for seed in options.seeds
    ]
    fits, summary = summarised(rows, "use")
    medians = fits.groupby(["use", "table"])["gpmark"].median().clip(lower=0)
    return fits, summary.assign(medians=medians.groupby("use").mean(), all=medians.mean())


def messy(options: Namespace) -> Report:
    rows = []
    for make, size, seed in (
        (make, size, seed) for make in MESSY for size in (40, 200) for seed in options.seeds
    ):
        rng = np.random.default_rng([size, seed])
        (X, y), (X_test, y_test) = make(rng, size), make(rng, 2000)
        rows.append(
            {"table": make.__name__, "rows": size} | race([X, X_test, y, y_test], seed, trees=False)
        )
    return summarised(rows, "table")


def noise(options: Namespace) -> Report:
    rows = []
    for index, (shape, draw) in enumerate(NOISES.items()):
        for size, seed in (
            (size, seed) for size in (6, 10, 30, 100, 1000) for seed in options.seeds
        ):
            rng = np.random.default_rng([index, size, seed])
            X = (
                rng.lognormal(size=(size, 1 + seed % 5))
                if seed % 2
                else rng.uniform(-3, 3, (size, 1 + seed % 5))
            )
            model, _ = cases.timed_fit(X, draw(rng, size), seed)
            rows.append(
                {
                    "shape": shape,
                    "rows": size,
                    "constant": not model.tree_.variables,
                    "formula": model.formula_,
                }
            )
    fits = pd.DataFrame(rows)
    return fits, fits.pivot_table("constant", "shape", "rows", margins=True)
