"""A run's state in a file.

The file is a line that names the format and its version, a line with the SHA-256 of the rest, a
line of JSON, and the core's state. Reading it runs no code.
"""

import hashlib
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from gpmark._checks import number, valid_seed, whole
from gpmark._core import __version__
from gpmark.io._files import PathLike, user_path, write_atomically
from gpmark.run._driver import Driver
from gpmark.run._identity import Facts, Identity

FORMAT = b"gpmark checkpoint "
FORMAT_VERSION = 1
# What reading a header of the wrong shape raises.
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    identity: Facts
    seed: int
    seconds: float
    readings: dict[str, dict[int, float]]
    measured_rows: int
    """The generations that the monitors have had their turn at."""
    state: bytes
    gpmark: str = __version__

    def write(self, path: Path) -> None:
        header = {name: value for name, value in vars(self).items() if name != "state"}
        body = json.dumps(header).encode() + b"\n" + self.state
        write_atomically(path, b"%s%d\n%s\n%s" % (FORMAT, FORMAT_VERSION, _checksum(body), body))

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if there is no file, or an empty one such as `tempfile` makes."""
        if not path.exists():
            return None
        if not path.is_file():
            raise ValueError(f"the checkpoint {path} must be a plain file")
        with path.open("rb") as file:
            if not (start := file.read(len(FORMAT))):
                return None
            if start != FORMAT:
                raise ValueError(f"{path} is not a gpmark checkpoint, or its start is damaged")
            version, checksum, body = (
                file.readline(10).strip(),
                file.readline().strip(),
                file.read(),
            )
        if version.isdigit() and int(version) > FORMAT_VERSION:
            raise ValueError(f"the checkpoint {path} needs a later gpmark than {__version__}")
        with suppress(*MALFORMED):
            if version == b"%d" % FORMAT_VERSION and checksum == _checksum(body):
                text, _, state = body.partition(b"\n")
                return cls._from_header(json.loads(text), state)
        raise ValueError(f"the checkpoint {path} is damaged; delete it to start the run anew")

    @classmethod
    def _from_header(cls, header: dict[str, Any], state: bytes) -> Self:
        return cls(
            identity=dict(header["identity"].items()),
            seed=valid_seed(header["seed"]),
            seconds=number("seconds", header["seconds"], 0, sys.float_info.max),
            readings={
                column: {whole("a row", int(row), 0): float(x) for row, x in readings.items()}
                for column, readings in header["readings"].items()
            },
            measured_rows=whole("measured_rows", header["measured_rows"], 0),
            state=state,
        )


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


class Checkpointer:
    """Keeps one run's file up to date."""

    PERIOD_SECONDS = 5.0
    # A large state is saved less often, so that saving takes at most this share of the time.
    LARGEST_SHARE = 0.02

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint must be the path of a file, not {path!r}")
        self._path = user_path(path).absolute()
        self._stored = Checkpoint.read(self._path)
        self.stored_seed = None if self._stored is None else self._stored.seed

    def keep(self, driver: Driver) -> Self:
        """Puts a new run where the file left off. A `with` block then saves it on leaving."""
        self._driver, stored, self._stored = driver, self._stored, None
        self._due = time.monotonic() + self.PERIOD_SECONDS
        if stored is None:
            self._facts = self._identity().facts
            # A path that cannot be written is reported now, and not after the first work.
            self.save()
        else:
            self._facts = stored.identity
            self._resume(stored)
        return self

    def __enter__(self) -> Callable[[], None]:
        return self.save_if_due

    def __exit__(self, *exception: object) -> None:
        self.save()

    def _identity(self) -> Identity:
        driver = self._driver
        identity = Identity.of(
            seed=driver.seed,
            problem=driver.problem,
            algorithm=driver.algorithm,
            initial=driver.initial,
            monitors=driver.recorder.monitors,
        )
        unset = Identity.of(algorithm=driver.unresolved).defaults
        return identity._replace(defaults=identity.defaults | unset)

    def _resume(self, stored: Checkpoint) -> None:
        driver = self._driver
        if change := self._identity().difference(stored.identity):
            raise ValueError(f"the checkpoint {self._path} is of another run: {change}")
        try:
            driver.run.restore(stored.state)
            rows = driver.run.rows
            if any(max(readings, default=-1) >= rows for readings in stored.readings.values()):
                raise ValueError("it has readings of generations that it lacks")
        except ValueError as error:
            raise ValueError(f"the checkpoint {self._path} cannot be used: {error}") from None
        driver.started -= stored.seconds
        driver.recorder.readings, driver.measured_rows = stored.readings, stored.measured_rows

    def save_if_due(self) -> None:
        if time.monotonic() >= self._due:
            self.save()

    def save(self) -> None:
        driver, started = self._driver, time.monotonic()
        run = driver.run
        if (best := run.best) and (best[2] or 0) > run.history()["evaluations"].max(initial=0):
            # Solved in a generation that was cut short: a run resumed from here would not end it.
            return
        self._facts = self._identity().settled(self._facts)
        Checkpoint(
            identity=self._facts,
            seed=driver.seed,
            seconds=driver.seconds,
            readings=driver.recorder.readings,
            measured_rows=driver.measured_rows,
            state=run.save(),
        ).write(self._path)
        now = time.monotonic()
        self._due = now + max(self.PERIOD_SECONDS, (now - started) / self.LARGEST_SHARE)
