"""Classification beside logistic regression, by the log loss on unseen rows.

The tables are scikit-learn's own, the CSV files in a folder's classification/ (whose last column
is the label) and made-up ones. gpmark runs on one core with default settings.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import header, row

import gpmark

# Each class's score, from five normal columns.
SCORES = {
    "a line": lambda a, b, c: [0 * a, 4 * a + 2 * b - 1],
    "weak slopes": lambda a, b, c: [0 * a, 0.6 * a - 0.4 * b + 0.4 * c],
    "a product": lambda a, b, c: [0 * a, 3 * a * b + c],
    "three grades": lambda a, b, c: [-4 * a - 2 * b - 2, 0 * a, 4 * a + 2 * b - 2],
    "three regions": lambda a, b, c: [3 - 2 * a * a - 2 * b * b, 2 * a, -2 * a],
}


def tables(folder: Path, seed: int, held_out: bool) -> Iterator[tuple[str, list[np.ndarray]]]:
    """Each with its training and test columns, and then their labels."""
    if held_out:
        found = {"iris": datasets.load_iris(), "wine": datasets.load_wine()}
        real = {name: (table.data, table.target) for name, table in found.items()}
    else:
        found = {file.stem: pd.read_csv(file) for file in folder.glob("classification/*.csv")}
        real = {name: (table.iloc[:, :-1], table.iloc[:, -1]) for name, table in found.items()}
    for name, (X, y) in sorted(real.items()):
        yield name, train_test_split(X, y, test_size=1 / 3, stratify=y, random_state=seed)
    rng = np.random.default_rng(seed)
    for name, scores in () if held_out else SCORES.items():
        for rows in (100, 500):
            X = rng.normal(size=(rows + 5000, 5))
            odds = np.column_stack(scores(*X.T[:3]))
            y = (odds + rng.gumbel(size=odds.shape)).argmax(axis=1)
            yield f"{name}, {rows} rows", [X[:rows], X[rows:], y[:rows], y[rows:]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5))
    parser.add_argument("--held-out", action="store_true", help="tables that informed no default")
    parser.add_argument("--max-evaluations", type=int)
    parser.add_argument("--config", type=json.loads, default={}, help="changes to tuned numbers")
    options = parser.parse_args()
    gpmark.SymbolicClassifier._config = options.config
    results = []
    for seed in options.seeds:
        for name, (X, X_test, y, y_test) in tables(options.folder, seed, options.held_out):
            ours = gpmark.SymbolicClassifier(
                max_evaluations=options.max_evaluations, random_state=seed
            )
            peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
            losses = [log_loss(y_test, one.fit(X, y).predict_proba(X_test)) for one in (ours, peer)]
            results.append([name, *losses, sum(tree.size for tree in ours.trees_)])
    means = pd.DataFrame(results).groupby(0, sort=False).mean()
    header("Table", "gpmark", "Logistic regression", "gpmark's nodes")
    for name, (own, theirs, size) in [*means.iterrows(), ("Mean", means.mean())]:
        row([name, f"{own:.3f}", f"{theirs:.3f}", f"{size:.0f}"])


if __name__ == "__main__":
    main()
