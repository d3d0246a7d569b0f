"""Raw tables with text columns and gaps, beside a one-hot linear model and gradient boosting.

The folder holds gzipped CSV files whose column `target` is to be explained. Each is split 3 to 1.
"""

import argparse
import json
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cases import SRBENCH_SEEDS
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from timing import row

import gpmark

MOST_CLASSES = 10


def linear(has_labels: bool) -> Any:
    """The dummies of ridge regression are standardised too, as it chooses its own penalty."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    if has_labels:
        return make_pipeline(columns, LogisticRegression(max_iter=2000))
    return make_pipeline(columns, StandardScaler(), RidgeCV(np.logspace(-3, 3, 13)))


def models(has_labels: bool, seed: int) -> dict[str, Any]:
    ours = gpmark.SymbolicClassifier if has_labels else gpmark.SymbolicRegressor
    boosting = HistGradientBoostingClassifier if has_labels else HistGradientBoostingRegressor
    return {
        "gpmark": ours(random_state=seed),
        "linear": linear(has_labels),
        "boosting": boosting(random_state=seed),
    }


def scores(file: Path, index: int, only: str | None) -> dict[str, float]:
    """The held-out R², or for labels the log loss."""
    X = pd.read_csv(file)
    y = X.pop("target")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    X, X_test, y, y_test = train_test_split(X, y, random_state=SRBENCH_SEEDS[index])
    has_labels, found = y.nunique() <= MOST_CLASSES, {}
    for name, model in models(has_labels, index).items():
        if only in (None, name):
            start = time.process_time()
            model.fit(X, y)
            found |= {"seconds": time.process_time() - start} if name == "gpmark" else {}
            found[name] = (
                log_loss(y_test, model.predict_proba(X_test))
                if has_labels
                else r2_score(y_test, model.predict(X_test))
            )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", nargs="+", default=["*"])
    parser.add_argument("--splits", type=int, nargs="+", default=range(5))
    parser.add_argument("--only", choices=["gpmark", "linear", "boosting"])
    parser.add_argument("--config", type=json.loads, default={}, help="changes to tuned numbers")
    options = parser.parse_args()
    gpmark.SymbolicRegressor._config = gpmark.SymbolicClassifier._config = options.config
    warnings.simplefilter("ignore")
    for name in options.tables:
        for file in sorted(options.folder.glob(f"{name}.csv.gz")):
            found = pd.DataFrame(scores(file, index, options.only) for index in options.splits)
            cells = [f"{name} {value:.3f}" for name, value in found.mean().items()]
            each = found.get("gpmark", [])
            row([file.name.split(".")[0], *cells, " ".join(f"{one:.3f}" for one in each)])


if __name__ == "__main__":
    main()
