"""Accuracy on real tables: gpmark at 5 s beside pyoperon at 10 s, each on one core.

The folder holds CSV files whose last column is the target. Each seed also splits the rows, 3 to 1.
Sizes count a weighted variable as three nodes, as pyoperon does. Figures are medians.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from cases import score
from regression_peer import operon, standardised
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from timing import header, row

import gpmark
from gpmark.estimators._search import default_algorithm


def splits(file: Path, seeds: int) -> Iterator[tuple[int, list[np.ndarray]]]:
    table = pd.read_csv(file).to_numpy(np.float64)
    for seed in range(seeds):
        yield seed, train_test_split(table[:, :-1], table[:, -1], random_state=seed)


def gpmark_fit(seed: int, split: list[np.ndarray], **options: object) -> tuple[float, int]:
    X, X_test, y, y_test = split
    model = gpmark.SymbolicRegressor(random_state=seed, **options).fit(X, y)
    weighted = sum(node.kind == "variable" and node.number != 1 for node in model.tree_.nodes)
    return score(y_test, model.predict(X_test)), model.tree_.size + 2 * weighted


def operon_fit(seed: int, split: list[np.ndarray]) -> tuple[float, int]:
    X, X_test, y, y_test = split
    model = operon(10, seed).fit(standardised(X, X), standardised(y, y))
    predicted = model.predict(standardised(X_test, X))
    return score(standardised(y_test, y), predicted), model.stats_["model_complexity"]


def versus_operon(files: list[Path], seeds: int) -> None:
    header("Table", "gpmark R²", "Size", "pyoperon R²", "Size", "Linear R²", "gpmark's worst R²")
    for file in files:
        runs = []
        for seed, split in splits(file, seeds):
            linear = LinearRegression().fit(split[0], split[2]).score(split[1], split[3])
            runs.append([*gpmark_fit(seed, split, max_time=5), *operon_fit(seed, split), linear])
        figures = [*np.median(runs, axis=0), np.min(runs, axis=0)[0]]
        row([file.stem, *(f"{figure:.5g}" for figure in figures)])


def algorithms(files: list[Path], seeds: int, seconds: float) -> None:
    """The default's population size and variation, under each way to select."""
    default = default_algorithm()
    shared = ("population_size", "crossover_probability", "mutation_probability", "mutations")
    settings = {name: getattr(default, name) for name in shared}
    rivals = {
        "Density/Fitness, tournament parents": gpmark.DensityFitness(
            parents="tournament", **settings
        ),
        "Density/Fitness": gpmark.DensityFitness(**settings),
        "Standard GP": gpmark.StandardGP(**settings),
        "ALPS": gpmark.ALPS(**settings),
        "Age/Fitness": gpmark.AgeFitness(**settings),
        "DensityLexicase": gpmark.DensityLexicase(opening=0, patience=0, **settings),
    }
    header("Algorithm", *(file.stem for file in files), "Error against the first")
    errors = []
    for name, algorithm in rivals.items():
        options = {"algorithm": algorithm, "max_time": seconds}
        scores = [
            [gpmark_fit(*split, **options)[0] for split in splits(file, seeds)] for file in files
        ]
        errors.append(np.log(1 - np.array(scores)).mean())
        row(
            [
                name,
                *(f"{np.median(r2):.5g}" for r2 in scores),
                f"{np.exp(errors[-1] - errors[0]):.2f}",
            ]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tables", default="", help="names with commas between; default: all")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--algorithms", type=float, metavar="SECONDS", help="compare gpmark's own")
    options = parser.parse_args()
    names = options.tables.split(",") if options.tables else ["*"]
    files = [file for name in names for file in sorted(options.folder.glob(f"{name}.csv"))]
    if options.algorithms:
        algorithms(files, options.seeds, options.algorithms)
    else:
        versus_operon(files, options.seeds)


if __name__ == "__main__":
    main()
