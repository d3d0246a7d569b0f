"""Classification beside logistic regression, on the CSV files in a folder's classification/.

The last column of each is the label. gpmark runs on one core with default settings.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import header, row

import gpmark


def classification(folder: Path, seeds: int, seconds: float, folds: int) -> None:
    header("Table", "gpmark's accuracy", "Largest formula", "Scaled logistic regression")
    for file in sorted(folder.glob("classification/*.csv")):
        table, ours, theirs, sizes = pd.read_csv(file), [], [], []
        X, y = table.iloc[:, :-1], table.iloc[:, -1]
        for seed in range(seeds):
            split = StratifiedKFold(folds, shuffle=True, random_state=seed)
            model = gpmark.SymbolicClassifier(max_time=seconds, random_state=seed)
            runs = cross_validate(model, X, y, cv=split, return_estimator=True)
            ours.append(runs["test_score"].mean())
            sizes += [tree.size for fitted in runs["estimator"] for tree in fitted.trees_]
            peer = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
            theirs.append(cross_val_score(peer, X, y, cv=split).mean())
        row([file.stem, f"{np.median(ours):.3f}", max(sizes), f"{np.median(theirs):.3f}"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2)
    parser.add_argument("--folds", type=int, default=5)
    classification(**vars(parser.parse_args()))
