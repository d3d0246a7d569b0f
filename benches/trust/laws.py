"""Whether a law's own form is chosen from noisy rows, and its constants' intervals hold."""

from argparse import Namespace

import cases
import numpy as np
import pandas as pd
from generators import SIMULATED
from numpy import log
from scipy.optimize import minimize_scalar
from tables import Report

import gpmark

# Each law is a sum of these terms and an offset. Only Planck's has a constant inside, which is k.
TERMS = {
    "hubble": lambda t, k: [t.D],
    "kepler": lambda t, k: [t.a**1.5],
    "leavitt": lambda t, k: [t.logP],
    "newton": lambda t, k: [log(t.m1), log(t.m2), log(t.r)],
    "ideal-gas": lambda t, k: [log(t.n), log(t["T"]), log(t.V)],
    "schechter": lambda t, k: [log(t.L), t.L],
    "planck": lambda t, k: [log(t.nu), log(-np.expm1(-k * t.nu / t["T"])) + k * t.nu / t["T"]],
    "rydberg": lambda t, k: [log(1 / t.n_1**2 - 1 / t.n_2**2)],
}
PLANCK = 4.8e-11


def has_form(name: str, table: pd.DataFrame, predicted: np.ndarray) -> bool:
    """Whether the predictions are exactly such a sum, with no term left out."""

    def misfit(ratio: float) -> float:
        terms = np.array(TERMS[name](table, ratio * PLANCK)).T
        terms, centred = (terms - terms.mean(0)) / terms.std(0), predicted - predicted.mean()
        weights = np.linalg.lstsq(terms, centred)[0]
        is_whole = (abs(weights) > 1e-6 * centred.std()).all()
        return float(np.std(centred - terms @ weights) / centred.std()) if is_whole else 1.0

    return minimize_scalar(misfit, bounds=(0.5, 2), options={"xatol": 1e-12}).fun < 1e-6


def measured(options: Namespace) -> Report:
    rows = []
    for name in TERMS:
        table = pd.read_csv(options.folder / "measured" / f"{name}.csv")
        for seed in options.seeds:
            model, _ = cases.timed_fit(table.iloc[:, :-1], table.target, seed)
            found = has_form(name, table, model.predict(table.iloc[:, :-1]))
            rows.append({"law": name, "own form": found, "formula": model.formula_})
    fits = pd.DataFrame(rows)
    return fits, fits.groupby("law").agg({"own form": "sum", "formula": "first"})


def constants(options: Namespace) -> Report:
    """A fit of another form has no constants to compare, and counts only under `own form`."""
    rows = []
    for index, (text, count, disturbed) in enumerate(SIMULATED):
        for size, seed in ((size, seed) for size in (20, 50, 200) for seed in options.seeds):
            rng = np.random.default_rng([index, size, seed])
            values, columns = (
                rng.uniform(1.5, 4, count),
                dict(zip("ab", rng.uniform(0.5, 4, (2, size)), strict=True)),
            )
            law = gpmark.Tree.from_infix(text.format(*values))
            model, _ = cases.timed_fit(
                columns, disturbed(rng, gpmark.evaluate([law], columns)[0]), seed
            )
            true, found = values * ([1, -0.25] if "exp" in text else 1), model.constants_
            is_own = len(found) == count and fits_exactly(
                model, dict(zip(found.index, true, strict=True)), law, columns
            )
            inside = np.mean((found.low <= true) & (true <= found.high)) if is_own else np.nan
            rows.append(
                {"law": text, "own form": is_own, "covered": inside, "formula": model.formula_}
            )
    fits = pd.DataFrame(rows)
    return fits, fits.pivot_table(["own form", "covered"], "law", margins=True, dropna=False)


def fits_exactly(
    model: gpmark.SymbolicRegressor,
    true: dict[str, float],
    law: gpmark.Tree,
    columns: dict[str, np.ndarray],
) -> bool:
    """Whether the model's form is the law when it is given the true constants."""
    given = columns | {name: np.full_like(columns["a"], value) for name, value in true.items()}
    return np.allclose(*gpmark.evaluate([model.form_, law], given), rtol=1e-9)
