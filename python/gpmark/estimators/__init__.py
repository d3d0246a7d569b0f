"""Formulas from data, with scikit-learn's interface."""

from sklearn.base import clone

from gpmark.estimators import _targets
from gpmark.estimators._classifier import SymbolicClassifier
from gpmark.estimators._ode import ODEIdentifier
from gpmark.estimators._regressor import SymbolicRegressor
from gpmark.estimators._system import SystemIdentifier
from gpmark.io._files import PathLike
from gpmark.io._models import ModelFile, naming_damage

__all__ = [  # noqa: RUF022 - the reference lists them in this order.
    "SymbolicRegressor",
    "SymbolicClassifier",
    "SystemIdentifier",
    "ODEIdentifier",
    "load",
]


def load(
    path: PathLike,
) -> SymbolicRegressor | SymbolicClassifier | SystemIdentifier | ODEIdentifier:
    """The fitted estimator that `save` wrote to `path`, with its whole front.

    No code in the file is run. A damaged file raises a ValueError that names the cause.
    """
    files = ModelFile.read_all(path)
    kinds = SymbolicRegressor, SymbolicClassifier, SystemIdentifier, ODEIdentifier
    [kind] = (kind for kind in kinds if kind.__name__ == files[0].estimator)
    with naming_damage(path):
        model, *others = map(kind._from_file, files)
    if others:
        models, model = [model, *others], clone(model)
        _targets.adopt(model, models)
    return model
