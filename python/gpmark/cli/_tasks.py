"""What differs between regression, classification and system identification."""

import re
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpmark.cli import _fit_knowledge, _pictures
from gpmark.io._models import Predictor
from gpmark.io._tables import NotNumbers, TableFile

Values: TypeAlias = NDArray[Any]


class Regression:
    name = "regression"
    estimator = "SymbolicRegressor"
    options: tuple[str, ...] = (
        "loss",
        "weights",
        "errors",
        "interval",
        "categories",
        "form",
        "define",
        *_fit_knowledge.OPTIONS,
    )
    """The command-line options that only some tasks have."""
    plot = "predictions"

    def target(self, table: TableFile, name: str, classes: Any = None) -> Values:
        try:
            return table.numbers(name)
        except NotNumbers as error:
            if error.kind != "text":
                raise
            raise ValueError(f"{error}; for labels, use --task classification") from None

    def held_out(self, y: Values, share: float, is_last: bool, seed: int) -> NDArray[np.bool_]:
        """Which rows the search must not see."""
        order = np.arange(len(y)) if is_last else self._shuffled(y, seed)
        is_held = np.zeros(len(y), bool)
        is_held[order[len(y) - round(share * len(y)) :]] = True
        return is_held

    def _shuffled(self, y: Values, seed: int) -> Values:
        return np.argsort(np.random.PCG64(seed).random_raw(len(y)), kind="stable")

    def predictions(self, model: Predictor, X: pd.DataFrame, y: Values, rows: Values) -> Values:
        """For the rows where `rows` is true."""
        return np.asarray(model.outputs(X[rows])[0])

    def scores(self, actual: Values, predicted: Values, weights: Any = None) -> dict[str, float]:
        """The first is the one that the front shows."""
        mean = partial(np.average, weights=weights)
        with np.errstate(all="ignore"):
            # Dividing first keeps the squares of huge and tiny values in range.
            scale = np.abs(actual).max() or 1.0
            error = mean(((predicted - actual) / scale) ** 2)
            variance = mean((actual / scale - mean(actual / scale)) ** 2)
            return {
                "r2": float(1 - error / variance) if variance else np.nan,
                "rmse": float(np.sqrt(error) * scale),
                "mae": float(mean(np.abs(predicted - actual))),
            }

    def comparable(self, actual: Values, predicted: Values) -> tuple[Values, ...]:
        """The two in one notation."""
        return actual, predicted

    def draw(
        self, path: str, name: Any, actual: Values, predicted: Values, title: str, front: Any = None
    ) -> None:
        """The predictions against the truth, beside what `front(ax)` draws, if it is given."""
        from gpmark import plots

        def fill(figure: Any) -> None:
            figure.set_size_inches(6.4 if front is None else 11.5, 4.6)
            *others, ax = figure.subplots(ncols=1 if front is None else 2, squeeze=False)[0]
            for other in others:
                front(other)
            getattr(plots, self.plot)(*self.comparable(actual, predicted), name=name, ax=ax)
            ax.set_title(title, fontsize="medium")

        _pictures.save(path, fill)


class Classification(Regression):
    name = "classification"
    estimator = "SymbolicClassifier"
    options = (
        "balanced",
        "weights",
        "probabilities",
        "categories",
        "form",
        "define",
        *_fit_knowledge.OPTIONS,
    )
    plot = "confusion"

    def target(self, table: TableFile, name: str, classes: Any = None) -> Values:
        return table.labels(name, classes)

    def _shuffled(self, y: Values, seed: int) -> Values:
        """Spreads each class evenly, from the very front, so that the search sees them all."""
        order = super()._shuffled(y, seed)
        classes = pd.Series(y[order]).groupby(y[order])
        places = classes.cumcount() / classes.transform("size")
        return order[np.argsort(places.to_numpy(), kind="stable")]

    def predictions(self, model: Predictor, X: pd.DataFrame, y: Values, rows: Values) -> Values:
        return model.labels(model.outputs(X[rows]))

    def scores(self, actual: Values, predicted: Values, weights: Any = None) -> dict[str, float]:
        codes, _ = pd.factorize(np.concatenate(self.comparable(actual, predicted)))
        truth, given = codes.reshape(2, -1)
        hits = (truth == given) * (1 if weights is None else weights)
        recalls = np.bincount(truth, hits) / np.bincount(truth, weights)
        return {
            "accuracy": float(np.average(truth == given, weights=weights)),
            "balanced_accuracy": float(recalls.mean()),
        }

    def comparable(self, actual: Values, predicted: Values) -> tuple[Values, ...]:
        return label_texts(actual), label_texts(predicted)


def label_texts(labels: Values) -> Values:
    """A model fitted in Python may have 1.0 or True where a file has 1 or TRUE."""
    codes, distinct = pd.factorize(labels)
    texts = [re.sub(r"^(-?[0-9]+)\.0$", r"\1", str(label)) for label in distinct]
    texts = [text.title() if text.lower() in ("true", "false") else text for text in texts]
    return np.array(texts, object)[codes]


class System(Regression):
    name = "system"
    estimator = "SystemIdentifier"
    options = ("loss", "input_lags", "output_lags", "start", "steps")
    plot = "simulation"

    def held_out(self, y: Values, share: float, is_last: bool, seed: int) -> NDArray[np.bool_]:
        return super().held_out(y, share, True, seed)

    def predictions(self, model: Predictor, X: pd.DataFrame, y: Values, rows: Values) -> Values:
        """A free run to the end, from the measured values just before the first of `rows`."""
        system = model.system
        first = min(max(int(rows.argmax()), system.start_rows), len(X))
        start, measured = max(first - system.start_rows, 0), y.reshape(len(y), -1)
        run = system.simulate(X.iloc[start:], len(X) - start, measured[start:first])
        return run[-rows.sum() :, : measured.shape[1]].reshape(y[rows].shape)

    def scores(self, actual: Values, predicted: Values, weights: Any = None) -> dict[str, float]:
        """Several outputs share only the mean of their R², as their units may differ."""
        if actual.ndim > 1:
            pairs = zip(actual.T, predicted.T, strict=True)
            return {"r2": float(np.mean([self.scores(*pair)["r2"] for pair in pairs]))}
        scores = super().scores(actual, predicted)
        return {"rmse": scores["rmse"]} | scores


class Ode(Regression):
    """Its steps are in `_odes.py`."""

    name = "ode"
    estimator = "ODEIdentifier"
    options = (
        "form",
        "units",
        "no_units",
        "start",
        "time",
        "trajectory",
        "order",
        "time_unit",
        "interpolation",
    )


Task: TypeAlias = Regression
TASKS = {task.name: task for task in (Regression(), Classification(), System(), Ode())}
BY_ESTIMATOR = {task.estimator: task for task in TASKS.values()}
SCORE_NAMES = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "balanced_accuracy": "balanced accuracy"}


def refuse_foreign_options(task: Task, options: Any) -> None:
    for other in TASKS.values():
        for name in other.options:
            value = getattr(options, name, None)
            if name not in task.options and value not in (None, []) and value is not False:
                raise ValueError(f"--{name.replace('_', '-')} is for {other.name}, not {task.name}")


def described(scores: dict[str, float]) -> str:
    return ", ".join(f"{SCORE_NAMES.get(name, name)} {value:.5g}" for name, value in scores.items())
