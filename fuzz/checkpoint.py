"""Fuzzes the checkpoints of runs and of fits: loads one, and goes on from it.

An input picks a real checkpoint and edits its header, its state and then its bytes. The checksum is
made to fit, so that what it guards is reached. With `--fits` it takes those of fits.
"""

import json
import os
import sys
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import atheris
import msgpack
import numpy as np

with atheris.instrument_imports(include=["gpmark.run._checkpoint"]):
    import gpmark
    from gpmark.run._checkpoint import _checksum

PATH = Path(tempfile.mkdtemp(), "run.checkpoint")
ODD = [0, 1, 2, 9, 2**31, 2**32 - 2, 2**63 - 1, 2**64 - 1, -1.0, 1e308, float("inf"), float("nan")]
TREES = ["x", "d0", "1e308", "2*x[-1]", "(not a0)", "(sin 0.5*x)", "(mine x x x x)", "(< x x)"]
TIMES = np.linspace(0, 6, 60)
TABLE, TARGET = {"x": TIMES, "kind": ["u", "v", "w"] * 20}, np.sin(TIMES) + np.cos(TIMES * 60)
PROBLEMS = [
    *("mux-3", "quartic", "ant", "parity-3+adfs-2"),
    gpmark.problems.classification({"x": TIMES}, TARGET > 0),
    gpmark.problems.get(Path(__file__).parents[1] / "tests/samples/full-adder.pla"),
]


def run(problem: object, name: str, options: dict[str, object], is_first: bool) -> None:
    result = gpmark.evolve(
        problem,
        gpmark.algorithms.get(name, population_size=8, max_size=25),
        seed=1 if is_first else None,
        max_generations=2 if is_first else 5,
        monitors=["eve", "genotypes@2"],
        stop_when_solved=False,
        checkpoint=PATH,
        **options,
    )
    if "genealogy" in options:
        assert len(result.genealogy) >= len(result.ancestry())


def fit(kind: type, data: tuple[object, ...], generations: int, is_first: bool) -> None:
    """The first is interrupted after so many generations."""
    turns = iter(range(generations))

    def monitor(_: object) -> None:
        if next(turns, None) is None:
            raise KeyboardInterrupt

    model = kind(max_evaluations=1500, islands=2, random_state=0, checkpoint=PATH)
    model._config = {"schedule": {"restart_evaluations": 200}, "islands": {"least_share": 200}}
    with suppress(gpmark.Interrupted):
        model.set_params(monitors={"stop": monitor} if is_first else None).fit(*data)


RUNS: list[Callable[[bool], None]] = [
    partial(run, problem, name, options)
    for problem in PROBLEMS
    for name in gpmark.algorithms.BY_NAME
    for options in ({}, {"genealogy": True}, {"islands": 2, "migration_interval": 2, "migrants": 1})
]
FITS: list[Callable[[bool], None]] = [
    partial(fit, kind, data, generations)
    for kind, *data in [
        (gpmark.SymbolicRegressor, {"x": TIMES}, TARGET),
        (gpmark.SymbolicRegressor, TABLE, TARGET),
        (gpmark.SymbolicClassifier, TABLE, TARGET > 0),
        (gpmark.SystemIdentifier, {"x": TIMES}, TARGET),
        (gpmark.ODEIdentifier, TIMES, {"x": np.tanh(TIMES) + TARGET / 99}),
    ]
    for generations in (1, 5, 999)
]


@cache
def example(case: Callable[[bool], None]) -> tuple[object, object, bytes] | None:
    """The header, the state and any genealogy. None if the algorithm does not suit the problem."""
    PATH.unlink(missing_ok=True)
    try:
        case(True)
    except ValueError:
        return None
    text, rest = PATH.read_bytes().split(b"\n", 3)[2:]
    end = len(rest) - (header := json.loads(text))["births"]
    return header, msgpack.unpackb(rest[:end], strict_map_key=False), rest[end:]


def changed(value: object, choices: atheris.FuzzedDataProvider) -> object:
    """`value` with one of its parts replaced, dropped or repeated."""
    if isinstance(value, dict) and value:
        key = choices.PickValueInList(list(value))
        return value | {key: changed(value[key], choices)}
    if isinstance(value, list) and value:
        at = choices.ConsumeIntInRange(0, len(value) - 1)
        part = [changed(value[at], choices)]
        edits = [[*value[:at], *new, *value[at + 1 :]] for new in (part, [], part * 2)]
        return choices.PickValueInList([*edits, [], value[:1], value * 9, [0] * len(value)])
    if isinstance(value, str):
        return choices.PickValueInList([*TREES, choices.ConsumeUnicodeNoSurrogates(8)])
    return choices.PickValueInList([*ODD, None, [choices.PickValueInList(ODD)]])


def check(data: bytes) -> None:
    choices = atheris.FuzzedDataProvider(data)
    case = choices.PickValueInList(FITS if "--fits" in sys.argv else RUNS)
    if (parts := example(case)) is None:
        return
    header, state, births = parts
    if choices.ConsumeIntInRange(0, 7) == 7:
        header = changed(header, choices)
    for _ in range(choices.ConsumeIntInRange(0, 2)):
        state = changed(state, choices)
    body = bytearray(json.dumps(header).encode() + b"\n" + msgpack.packb(state) + births)
    if choices.ConsumeIntInRange(0, 3) == 3:
        at, patch = choices.ConsumeIntInRange(0, len(body)), choices.ConsumeBytes(5)
        body[at : at + len(patch)] = patch
    PATH.write_bytes(b"gpmark checkpoint %d\n%s\n%s" % (1 + len(data) % 2, _checksum(body), body))
    with suppress(ValueError):
        case(False)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    os.fsync = lambda descriptor: None
    atheris.Setup([*sys.argv, "-max_len=40", "-len_control=0"], check)
    atheris.Fuzz()
