"""Draws the pictures of the README and of `gpmark fit`: `python docs/fit_figures.py FOLDER`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import gpmark
from gpmark.cli import main

COMMANDS = {
    "regression": ("braking", "--target distance"),
    "classification": ("bends", "--target outcome"),
    "system": ("oven", "--target temperature --input-lags 3"),
}


def readme(folder: Path) -> None:
    table = gpmark.datasets.load("stops")
    X, y = table.drop(columns="distance"), table["distance"]
    model = gpmark.SymbolicRegressor(random_state=0).fit(X, y)
    print(model.formula_)
    gpmark.plots.effects(model, X, y).savefig(folder / "fit-effects.png", dpi=100)


def commands(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        for task, (name, options) in COMMANDS.items():
            gpmark.datasets.load(name).to_csv(table := Path(scratch) / f"{name}.csv", index=False)
            picture = ["--plot", str(folder / f"fit-{task}.png")]
            main(["fit", str(table), "--task", task, "--seed", "0", *options.split(), *picture])


if __name__ == "__main__":
    readme(Path(sys.argv[1]))
    commands(Path(sys.argv[1]))
