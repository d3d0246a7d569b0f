"""A run's state in a file.

The file is a line that names the format and its version, a line with the SHA-256 of the rest, a
line of JSON, the core's state, and any genealogy as Parquet. Reading it runs no code.
"""

import errno
import hashlib
import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Annotated, Self

import msgspec
from msgspec import Meta

from gpmark import algorithms
from gpmark._checks import valid_seed
from gpmark._core import __version__
from gpmark.algorithms import Algorithm
from gpmark.io._files import PathLike, locked, user_path, write_atomically
from gpmark.problems import Problem
from gpmark.problems._custom import Custom
from gpmark.run._driver import Driver
from gpmark.run._identity import Identity, Settings, from_version_1
from gpmark.run._replay import TREES, Record, Scores, difference, per_case_scores

FORMAT = b"gpmark checkpoint "
FORMAT_VERSION = 2
Count = Annotated[int, Meta(ge=0)]


class Checkpoint(msgspec.Struct, frozen=True, kw_only=True):
    identity: Settings
    seed: Count
    seconds: Annotated[float, Meta(ge=0, le=sys.float_info.max)]
    readings: dict[str, dict[Count, float]]
    measured_rows: Count
    """The generations that the monitors have had their turn at."""
    scores: Scores = {}
    gpmark: str
    """The version that began the run."""
    is_steered: bool = False
    """Whether trees or scores came from its user, so that it cannot be replayed."""
    genealogy: tuple[Annotated[str, Meta(pattern="^[0-9a-f]+$")], Count] | None = None
    """The token of its files, and their number."""
    state: bytes
    births: bytes = b""

    def with_its_defaults(self, algorithm: Algorithm, problem: Problem) -> Algorithm:
        """A run keeps the defaults that it began with, where they would now be others."""
        opening = self.identity.get("algorithm.opening")
        if getattr(algorithm, "opening", 0) is None and isinstance(opening, int):
            algorithm = algorithms.get(algorithm, opening=opening)
        if isinstance(problem, Custom):
            # Version 0.1.0 gave every custom problem the defaults for real cases.
            real = algorithm.resolve(boolean=False)
            stored = {at: old for at, old in self.identity.items() if at.startswith("algorithm")}
            if not Identity.of(algorithm=real).difference(stored):
                return real
        return algorithm

    def write(self, path: Path) -> None:
        header = msgspec.structs.asdict(self)
        header["births"] = len(self.births)
        state = header.pop("state")
        body = b"".join([json.dumps(header).encode(), b"\n", state, self.births])
        write_atomically(path, b"%s%d\n%s\n%s" % (FORMAT, FORMAT_VERSION, _checksum(body), body))

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if there is no file, or an empty one such as `tempfile` makes."""
        if not _first_lines(path):
            return None
        with path.open("rb") as file:
            if file.read(len(FORMAT)) != FORMAT:
                raise ValueError(f"{path} is not a gpmark checkpoint, or its start is damaged")
            version, checksum = file.readline(10).strip(), file.readline().strip()
            body = file.read()
        if version.isdigit() and int(version) > FORMAT_VERSION:
            raise ValueError(f"the checkpoint {path} needs a later gpmark than {__version__}")
        try:
            if version not in (b"1", b"2") or checksum != _checksum(body):
                raise ValueError("its checksum does not match")
            text, _, state = body.partition(b"\n")
            header = {"births": 0} | json.loads(text)
            end = len(state) - header["births"]
            header |= {"state": state[:end], "births": state[end:]}
            stored = msgspec.convert(header, cls, str_keys=True)
            valid_seed(stored.seed)
        except (ValueError, TypeError, RecursionError) as error:
            raise ValueError(
                f"the checkpoint {path} is damaged ({error}); delete it to start the run anew"
            ) from None
        if version == b"1":
            return msgspec.structs.replace(stored, identity=from_version_1(stored.identity))
        return stored


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).hexdigest().encode()


def _first_lines(path: Path) -> bytes:
    """They hold the checksum, and so tell one save from another."""
    if path.exists() and not path.is_file():
        raise ValueError(f"the checkpoint {path} must be a plain file")
    with suppress(FileNotFoundError), path.open("rb") as file:
        return file.read(100)
    return b""


class CheckpointFile:
    """The file of one run or fit."""

    PERIOD_SECONDS = 5.0

    def __init__(self, path: PathLike) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(f"checkpoint must be the path of a file, not {path!r}")
        self._path = user_path(path).absolute()
        if not self._path.parent.exists():
            raise FileNotFoundError(errno.ENOENT, "No such folder", str(self._path.parent))
        self._last_seen = _first_lines(self._path)
        self.stored = Checkpoint.read(self._path)

    def _locked(self) -> AbstractContextManager[None]:
        real = self._path.resolve()
        return locked(real.with_name(f".{real.name[:200]}.lock"), self._path)

    def _write(self, checkpoint: Checkpoint) -> None:
        if _first_lines(self._path) not in (self._last_seen, b""):
            # Only where the file system has no locks.
            raise OSError(f"{self._path} is in use by another run")
        checkpoint.write(self._path)
        self._last_seen = _first_lines(self._path)


class Checkpointer(CheckpointFile):
    """Keeps one run's file up to date."""

    # A large state is saved less often, so that saving takes at most this share of the time.
    LARGEST_SHARE = 0.02

    @contextmanager
    def keep(self, driver: Driver) -> Iterator[Callable[[], None]]:
        """Puts a new run where the file left off, and saves it on leaving the `with` block."""
        stored, self.stored, self._driver = self.stored, None, driver
        self._scores = stored.scores if stored else {}
        self._version = stored.gpmark if stored else __version__
        self._identify()
        with self._locked():
            if stored is None:
                # A path that cannot be written is reported now, and not after the first work.
                self.save()
            else:
                self._resume(stored)
            del stored
            self._due = time.monotonic() + self.PERIOD_SECONDS
            try:
                yield self.save_if_due
            finally:
                self.save()

    def _identify(self) -> None:
        driver = self._driver
        options = driver.options | (
            {"genealogy": driver.birth_log.setting} if driver.birth_log else {}
        )
        self._problem = driver.problem
        self._identity = Identity.of(seed=driver.seed, problem=driver.problem, **options)

    @contextmanager
    def _naming_file(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"the checkpoint {self._path} cannot be used: {error}") from None

    def _resume(self, stored: Checkpoint) -> None:
        if "data" in stored.identity:
            raise ValueError(f"the checkpoint {self._path} is of a fit, not a run of evolve")
        driver = self._driver
        defaults = self._identity.defaults | Identity.of(algorithm=driver.unresolved).defaults
        if change := self._identity._replace(defaults=defaults).difference(stored.identity):
            raise ValueError(f"the checkpoint {self._path} is of another run: {change}")
        # Until the run is known to be the same, nothing may touch its genealogy's files.
        fields, birth_log, driver.birth_log = msgspec.structs.asdict(stored), driver.birth_log, None
        with self._naming_file():
            driver.restore(fields)
        if (
            self._identity.has_hooks
            and not stored.is_steered
            and (so_far := driver.result_so_far())
        ):
            trees, fitness = so_far.population, so_far.population.fitness
            some = range(0, len(trees), len(trees) // TREES + 1)
            scores = {str(trees[at]): fitness[at] for at in some}
            scores[str(so_far.best)] = so_far.fitness
            known = {"fitness": scores} | stored.scores
            record = Record(known, so_far.history_columns, driver.seed, self._version)
            if found := difference(driver.problem, driver.options, record):
                if not found.is_noise:
                    raise ValueError(f"the checkpoint {self._path} is of another run: {found.text}")
                warnings.warn(found.text, RuntimeWarning, stacklevel=6)
        with self._naming_file():
            driver.resume(fields, birth_log)

    def save_if_due(self) -> None:
        if (started := time.monotonic()) >= self._due:
            # On Windows a reader may keep the file for long, which is no reason to end the run.
            with suppress(PermissionError):
                self.save()
            now = time.monotonic()
            self._due = now + max(self.PERIOD_SECONDS, (now - started) / self.LARGEST_SHARE)

    def save(self) -> None:
        driver, run = self._driver, self._driver.run
        if (best := run.best) and (best[2] or 0) > run.history()["evaluations"].max(initial=0):
            # Solved in a generation that was cut short: a run resumed from here would not end it.
            return
        if driver.problem is not self._problem:
            self._identify()
        if not self._scores and not driver.is_steered:
            self._scores = per_case_scores(driver.problem, run.population())
        checkpoint = Checkpoint(
            identity=self._identity.settings,
            seed=driver.seed,
            scores=self._scores,
            gpmark=self._version,
            **driver.state(),
        )
        self._write(checkpoint)
