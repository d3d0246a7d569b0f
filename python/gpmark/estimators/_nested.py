"""The algorithm's settings as scikit-learn's nested parameters."""

from contextlib import suppress
from dataclasses import fields
from functools import cache
from typing import Any, Self

from sklearn.base import BaseEstimator

from gpmark import algorithms
from gpmark.algorithms import Algorithm
from gpmark.estimators._search import default_algorithm

PREFIX = "algorithm__"


class NestedAlgorithm(BaseEstimator):  # type: ignore[misc]
    """Algorithms are frozen, so setting `algorithm__population_size` makes a new one."""

    algorithm: Algorithm | str | None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The options. If `deep`, also each of the algorithm's settings, as `algorithm__name`."""
        params: dict[str, Any] = super().get_params(deep)
        # It is for `fit` to refuse a wrong algorithm.
        with suppress(ValueError, TypeError):
            params |= _settings(_algorithm(self.algorithm)) if deep else {}
        return params

    def set_params(self, **params: Any) -> Self:
        """Sets options, and then settings of the algorithm, which may be a name or None."""
        nested = {key: params.pop(key) for key in list(params) if key.startswith(PREFIX)}
        super().set_params(**params)
        if nested:
            algorithm = _algorithm(self.algorithm)
            known = _settings(algorithm)
            if unknown := nested.keys() - known.keys():
                raise ValueError(f"Invalid parameter {min(unknown)!r}; there are {list(known)}")
            if any(value is not known[key] for key, value in nested.items()):
                settings = {key.removeprefix(PREFIX): value for key, value in nested.items()}
                self.algorithm = algorithms.get(algorithm, **settings)
        return self


def _settings(algorithm: Algorithm) -> dict[str, Any]:
    """All but the limits on a tree, which the estimator takes from its own `max_size`."""
    names = [one.name for one in fields(algorithm) if one.name not in ("max_size", "max_depth")]
    return {PREFIX + name: getattr(algorithm, name) for name in names}


def _algorithm(option: Algorithm | str | None) -> Algorithm:
    return option if isinstance(option, Algorithm) else _named(option)


@cache
def _named(name: str | None) -> Algorithm:
    """Cached, as scikit-learn compares parameters by identity."""
    return default_algorithm() if name is None else algorithms.get(name)
