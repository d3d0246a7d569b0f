"""Reading tables of 20, 10,000 and 100,000 rows, and the commands on them, without start-up."""

import contextlib
import io
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from gpmark import datasets
from gpmark.cli import main
from gpmark.io._tables import open_table

ROWS = (20, 10_000, 100_000)
FOLDER = tempfile.TemporaryDirectory()
TASKS = {"regression": "y", "classification": "label", "system": "y"}


@cache
def file(rows, style="plain"):
    X = np.random.default_rng().uniform(0, 3000, (rows, 5)).round(2)
    y = (X[:, 0] * X[:, 1] + np.roll(X[:, 2], 1) ** 2).round(1)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y, label=np.where(y > 4e6, "high", "low"))
    table["when"] = pd.date_range("2024-01-01", periods=rows, freq="min")
    path = Path(FOLDER.name, f"{rows}-{style}")
    if style == "Parquet":
        table.to_parquet(path)
    else:
        options = {
            "decimal commas": {"sep": ";", "decimal": ","},
            "groups of digits": {"float_format": "{:,.2f}".format},
        }
        table.to_csv(path, index=False, **options.get(style, {}))
    return str(path)


def read(path):
    table = open_table(path)
    return [table.numbers(name) for name in table.names[:6]]


def command(*words):
    with contextlib.redirect_stderr(io.StringIO()), contextlib.redirect_stdout(io.StringIO()):
        assert main(words) == 0


def fit(task, path):
    model, search = str(Path(FOLDER.name, f"{task}.json")), ["--max-evaluations", "1000"]
    search += ["--seed", "0", "--threads", "1"]
    command("fit", path, "--task", task, "--target", TASKS[task], *search, "--out", model)
    return model


def reading(style):
    return lambda scale: partial(read, file(ROWS[scale], style))


def fitting(task):
    return lambda scale: partial(fit, task, file(ROWS[scale]))


def predicting(task, *options):
    model = cache(lambda: fit(task, file(500)))
    options += ("--out", str(Path(FOLDER.name, "out.csv")))
    return lambda scale: partial(command, "predict", model(), file(ROWS[scale]), *options)


CASES = {
    **{
        f"read, {style}": reading(style)
        for style in ("plain", "decimal commas", "groups of digits", "Parquet")
    },
    **{f"gpmark fit, {task}": fitting(task) for task in TASKS},
    **{f"gpmark predict, {task}": predicting(task) for task in TASKS},
    "gpmark predict --keep --json": predicting("regression", "--keep", "x0,when", "--json"),
    "gpmark example": lambda scale: partial(command, "example", datasets.NAMES[scale]),
}
