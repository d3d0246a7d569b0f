"""An estimator's options as the JSON values of a model file."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gpmark import algorithms
from gpmark._core import Tree


def encoded(value: Any) -> Any:
    """An option as JSON. An algorithm with Python hooks cannot be stored, and becomes None."""
    if isinstance(value, algorithms.Algorithm):
        settings = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        try:
            return {"algorithm": value.name, "settings": json.loads(json.dumps(settings))}
        except TypeError:
            return None
    if isinstance(value, Tree):
        return str(value)
    if isinstance(value, Mapping | pd.Series):
        return {"pairs": [[encoded(key), encoded(item)] for key, item in value.items()]}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [encoded(item) for item in value]
    if isinstance(value, float) and np.isinf(value):
        return None  # JSON has no infinity, and None is no limit either.
    return value.item() if isinstance(value, np.generic) else value


def decoded(value: Any) -> Any:
    if isinstance(value, dict) and "algorithm" in value:
        return algorithms.get(value["algorithm"], **value["settings"])
    if isinstance(value, dict):
        return {decoded(key): decoded(item) for key, item in value["pairs"]}
    return tuple(map(decoded, value)) if isinstance(value, list) else value
