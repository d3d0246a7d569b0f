"""Opens a model file as the estimator that wrote it."""

from gpmark.estimators._classifier import SymbolicClassifier
from gpmark.estimators._regressor import SymbolicRegressor
from gpmark.estimators._system import SystemIdentifier
from gpmark.io._files import PathLike
from gpmark.io._models import ModelFile, naming_damage

ESTIMATORS: dict[str, type[SymbolicRegressor | SymbolicClassifier | SystemIdentifier]] = {
    kind.__name__: kind for kind in (SymbolicRegressor, SymbolicClassifier, SystemIdentifier)
}


def load(path: PathLike) -> SymbolicRegressor | SymbolicClassifier | SystemIdentifier:
    """The fitted estimator that `save` wrote to `path`, with its whole front.

    No code in the file is run. A damaged file raises a ValueError that names the cause.
    """
    saved = ModelFile.read(path)
    with naming_damage(path):
        return ESTIMATORS[saved.estimator]._from_file(saved)
