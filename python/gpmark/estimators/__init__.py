"""Formulas from data, with scikit-learn's interface."""

from gpmark.estimators._classifier import SymbolicClassifier
from gpmark.estimators._regressor import SymbolicRegressor
from gpmark.estimators._system import SystemIdentifier
from gpmark.io._files import PathLike
from gpmark.io._models import ModelFile, naming_damage

__all__ = ["SymbolicClassifier", "SymbolicRegressor", "SystemIdentifier", "load"]


def load(path: PathLike) -> SymbolicRegressor | SymbolicClassifier | SystemIdentifier:
    """The fitted estimator that `save` wrote to `path`, with its whole front.

    No code in the file is run. A damaged file raises a ValueError that names the cause.
    """
    saved = ModelFile.read(path)
    kinds = SymbolicRegressor, SymbolicClassifier, SystemIdentifier
    [kind] = (kind for kind in kinds if kind.__name__ == saved.estimator)
    with naming_damage(path):
        return kind._from_file(saved)
