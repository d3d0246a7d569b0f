"""Fuzzes checkpoints: loads one, and runs some generations from it.

An input picks a real checkpoint and edits its header, its state and then its bytes. The checksum is
made to fit, so that what it guards is reached.
"""

import json
import os
import sys
import tempfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import atheris
import msgpack

with atheris.instrument_imports(include=["gpmark.run._checkpoint"]):
    import gpmark
    from gpmark.run._checkpoint import _checksum

PATH = Path(tempfile.mkdtemp(), "run.checkpoint")
RUNS = [
    partial(
        gpmark.evolve,
        problem,
        gpmark.algorithms.get(name, population_size=8, max_size=7),
        monitors=["eve", "genotypes@2"],
        stop_when_solved=False,
        checkpoint=PATH,
    )
    for problem in ("mux-3", "quartic")
    for name in gpmark.algorithms.BY_NAME
]
ODD = [0, 1, 2, 9, 2**31, 2**32 - 2, 2**63 - 1, 2**64 - 1, -1.0, 1e308, float("inf"), float("nan")]
TREES = ["x", "d0", "1e308", "2*x[-1]", "(not a0)", "(sin 0.5*x)", "(mine x x x x)"]


@cache
def example(index: int) -> tuple[object, object]:
    PATH.unlink(missing_ok=True)
    RUNS[index](seed=1, max_generations=2)
    header, state = PATH.read_bytes().split(b"\n", 3)[2:]
    return json.loads(header), msgpack.unpackb(state)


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
    index = choices.ConsumeIntInRange(0, len(RUNS) - 1)
    header, state = example(index)
    if choices.ConsumeIntInRange(0, 7) == 7:
        header = changed(header, choices)
    for _ in range(choices.ConsumeIntInRange(0, 2)):
        state = changed(state, choices)
    body = bytearray(json.dumps(header).encode() + b"\n" + msgpack.packb(state))
    if choices.ConsumeIntInRange(0, 3) == 3:
        at, patch = choices.ConsumeIntInRange(0, len(body)), choices.ConsumeBytes(5)
        body[at : at + len(patch)] = patch
    PATH.write_bytes(b"gpmark checkpoint %d\n%s\n%s" % (1 + len(data) % 2, _checksum(body), body))
    with suppress(ValueError):
        RUNS[index](max_generations=5)


if __name__ == "__main__":
    os.fsync = lambda descriptor: None
    atheris.Setup([*sys.argv, "-max_len=40", "-len_control=0"], check)
    atheris.Fuzz()
