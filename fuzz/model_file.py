"""Fuzzes `gpmark.load`: `python fuzz/model_file.py -max_total_time=600`.

Needs atheris. Any file is refused with ValueError, or gives a model that predicts, saves, and opens
again as the same model.
"""

import json
import random
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import atheris
import numpy as np

with atheris.instrument_imports(include=["gpmark"]):
    from gpmark.estimators import ODEIdentifier, SystemIdentifier, load

SAMPLES = Path(__file__).parents[1] / "tests" / "samples"
ODD_VALUES = [
    *(None, True, 0, -1, 2**64, 10**400, 1e308, float("nan"), "", "y", "\ud800", [], {}, [[]]),
    *("|O", "|b1", "<f8", "<M8[s]", "<m8", "|S3", "|V999999999", "<U500000000", "(9,9)i8", "i1,i1"),
    *(1, 9999, 2**31, 2**62, 0.0, -1e308, 1e-320, float("inf")),
    *("y[-9999]", "(log -1)", {"pairs": [[1, 2]]}, {"algorithm": "alps", "settings": {}}),
]


def mutate(data: bytes, max_size: int, seed: int) -> bytes:
    """Mostly changes one JSON value, as changing bytes rarely gets past the JSON parser."""
    rng = random.Random(seed)
    try:
        holder = [json.loads(data)]
    except (ValueError, RecursionError):
        return atheris.Mutate(data, max_size)
    places, pending = [], [holder]
    while pending:
        parent = pending.pop()
        for key in parent if isinstance(parent, dict) else range(len(parent)):
            places.append((parent, key))
            pending += [parent[key]] * isinstance(parent[key], dict | list)
    (parent, key), (other, other_key) = rng.choice(places), rng.choice(places)
    match rng.randrange(6):
        case 0:
            return atheris.Mutate(data, max_size)
        case 1 if parent is not holder:
            del parent[key]
        case 2:
            parent[key] = json.loads(json.dumps(other[other_key]))
        case 3 if isinstance(parent[key], str):
            text = atheris.Mutate(parent[key].encode(errors="replace") or b" ", 200)
            parent[key] = text.decode(errors="replace")
        case _:
            parent[key] = rng.choice(ODD_VALUES)
    return json.dumps(holder[0]).encode()[:max_size]


def uses(model: Any) -> Iterator[Callable[[], object]]:
    """Calls on rows that suit the model's columns."""
    steps, parts = np.linspace(0.1, 2, 40), getattr(model, "estimators_", [model])
    X = dict.fromkeys(parts[0]._names, steps)
    for one in parts:
        one.n_jobs = None  # As in scikit-learn, an option is checked when it is used.
    if isinstance(model, ODEIdentifier):
        states = {name: X.pop(name) for name in model.state_names_}
        yield lambda: model.score(steps, states, X or None)
        yield lambda: model.simulate(steps, np.ones(len(states)), X or None)
    elif isinstance(model, SystemIdentifier):
        y = np.ones((len(steps), len(model.target_names_))).squeeze()
        yield lambda: model.predict(X, y, steps=2)
        yield lambda: model.simulate(X, y[:30])
    else:
        for name, column in (parts[0]._front.encoding or {}).items():
            if column.kind != "number":
                X[name] = np.resize(np.array([*column.levels, None], object), len(steps))
        yield lambda: model.predict(X)
        if hasattr(model, "predict_interval") and hasattr(model, "constants_"):
            yield lambda: model.predict_interval(X)
    for one in parts:
        for name in ("formula_", "front_", "constants_", "levels_", "domain_", "notes_"):
            yield partial(getattr, one, name, None)
        for language in ("python", "c", "sql", "excel", "latex"):
            yield partial(one.export, language)


def check(data: bytes) -> None:
    path = Path(scratch.name, "model.json")
    path.write_bytes(data)
    try:
        model = load(path)
    except ValueError:
        return
    for use in uses(model):
        with suppress(ValueError):
            use()
    with suppress(ValueError, TypeError):
        model.save(path)
    assert load(path).trees_ == model.trees_


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scratch = tempfile.TemporaryDirectory()
    seeds = ",".join(map(str, SAMPLES.glob("*.json")))
    options = ["-timeout=5", "-max_len=20000", f"-seed_inputs={seeds}", *sys.argv[1:]]
    atheris.Setup([sys.argv[0], *options], check, custom_mutator=mutate)
    atheris.Fuzz()
