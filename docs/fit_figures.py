"""Draws the pictures of fitted models: `python docs/fit_figures.py FOLDER`."""

import re
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import gpmark
from gpmark.cli import main

COMMANDS = {
    "regression": ("braking", "--target distance"),
    "classification": ("bends", "--target outcome"),
    "system": ("oven", "--target temperature"),
}


def readme(folder: Path) -> None:
    table = gpmark.datasets.load("stops")
    X, y = table.drop(columns="distance"), table["distance"]
    model = gpmark.SymbolicRegressor(random_state=0).fit(X, y)
    print(model.formula_)
    gpmark.plots.effects(model, X, y).savefig(folder / "fit-effects.png", dpi=100)


def enzyme(folder: Path) -> None:
    table = gpmark.datasets.load("puromycin")
    X, y = table[["conc", "state"]], table["rate"]
    model = gpmark.SymbolicRegressor(form="Vm[state]*conc/(K + conc)").fit(X, y)
    gpmark.plots.effect(model, X, y, "conc").figure.savefig(folder / "fit-puromycin.png", dpi=100)


def pendulum(folder: Path) -> None:
    """The picture that the tutorial's own code draws."""
    page = Path(__file__).with_name("tutorial-ode.md").read_text(encoding="utf-8")
    with TemporaryDirectory() as scratch:
        with chdir(scratch):
            exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
        shutil.copy(Path(scratch) / "other.png", folder / "fit-pendulum.png")


def commands(folder: Path) -> None:
    with TemporaryDirectory() as scratch:
        for task, (name, options) in COMMANDS.items():
            gpmark.datasets.load(name).to_csv(table := Path(scratch) / f"{name}.csv", index=False)
            picture = ["--plot", str(folder / f"fit-{task}.png")]
            main(["fit", str(table), "--task", task, "--seed", "0", *options.split(), *picture])


if __name__ == "__main__":
    for draw in (readme, enzyme, pendulum, commands):
        draw(Path(sys.argv[1]))
