"""An experiment's folder.

Finished trials go to `batches/` twice a second, and from there into `trials.parquet` and
`history.parquet` when a run ends. Each file appears whole or not at all, in an order that leaves
every stored trial readable after a kill at any moment.
"""

import errno
import os
import threading
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gpmark.experiments._manifest import Config, Manifest
from gpmark.experiments._tables import Tables, history_path
from gpmark.experiments._trial import Success, Trial
from gpmark.io._files import DRAFTS

MANIFEST = "experiment.json"
MERGED = "trials.parquet"
BATCHES = "batches"
BATCH_SECONDS = 0.5
# So many batches are gathered into one, as a day's run would otherwise make 300,000 files.
GATHERED = 128
NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


def read_folder(folder: Path) -> tuple[Manifest, Tables]:
    """Also works while another process writes."""
    parts = _read_batches(folder)
    if (folder / MERGED).exists():
        parts.insert(0, Tables.read(folder / MERGED))
    if (folder / MANIFEST).exists():
        manifest = Manifest.read(folder / MANIFEST)
    elif parts or history_path(folder / MERGED).exists():
        raise ValueError(
            f"{folder} has tables but no {MANIFEST} to say what they are; "
            "restore it, or use another folder"
        )
    else:
        manifest = Manifest()
    for column, labels in (("problem", manifest.problems), ("algorithm", manifest.algorithms)):
        if unknown := Tables.joined(parts).distinct(column) - labels.keys():
            raise ValueError(f"{folder / MANIFEST} is damaged: it lacks {min(unknown)!r}")
    return manifest, _arranged(parts, manifest)


def _arranged(parts: list[Tables], manifest: Manifest) -> Tables:
    tables = Tables.arranged(parts, manifest.problems, manifest.algorithms)
    return tables.within(manifest.settings.get("budget.max_evaluations"))


def _read_batches(folder: Path) -> list[Tables]:
    while True:
        paths = sorted(filter(Path.exists, folder.glob(f"{BATCHES}/*-{MERGED}")))
        # A batch that goes meanwhile is in a newer one, or in the merged files.
        with suppress(FileNotFoundError):
            return [Tables.read(path) for path in paths]


class Store:
    """The one writer of a folder. Without a folder, it keeps trials in memory only."""

    def __init__(self, folder: Path | None, config: Config) -> None:
        self._folder = folder
        stored, self.tables = read_folder(folder) if folder else (Manifest(), Tables.joined([]))
        try:
            self.manifest = stored.admit(
                config, *map(self.tables.distinct, ("problem", "algorithm"))
            )
        except ValueError as change:
            raise ValueError(
                f"{folder} holds trials of another experiment: {change}. Use another folder, "
                "or a new label for a changed problem or algorithm"
            ) from None
        if folder is not None:
            _remove([*folder.glob(DRAFTS), *folder.glob(f"{BATCHES}/{DRAFTS}")])
        self._written = stored
        self._write_manifest()
        self._unwritten: deque[tuple[Trial, Success]] = deque()
        self._batches: list[Tables] = []
        self._loose: dict[Path, Tables] = {}
        self._closing = threading.Event()
        self._error: Exception | None = None
        self._writer = threading.Thread(target=self._write_regularly, daemon=True)
        self._writer.start()

    def add(self, finished: list[tuple[Trial, Success]]) -> None:
        self._unwritten.extend(finished)
        if self._error is not None:
            raise self._error

    def _write_regularly(self) -> None:
        try:
            while not self._closing.wait(BATCH_SECONDS):
                self._write_batch()
        except Exception as error:
            self._error = error

    def _write_batch(self) -> None:
        finished = [self._unwritten.popleft() for _ in range(len(self._unwritten))]
        if not finished:
            return
        self._batches.append(batch := Tables.of(finished))
        if self._folder is None:
            return
        (self._folder / BATCHES).mkdir(exist_ok=True)
        path = self._folder / BATCHES / f"{os.urandom(8).hex()}-{MERGED}"
        if len(self._loose) + 1 < GATHERED:
            batch.write(path)
            self._loose[path] = batch
        else:
            Tables.joined([*self._loose.values(), batch]).write(path)
            _remove([*self._loose, *map(history_path, self._loose)])
            self._loose.clear()

    def _write_manifest(self) -> None:
        if self._folder is not None and repr(self.manifest) != repr(self._written):
            self.manifest.write(self._folder / MANIFEST)
            self._written = self.manifest

    def close(self) -> None:
        self._closing.set()
        self._writer.join()
        self._write_batch()
        self._write_manifest()
        self.tables = _arranged([self.tables, *self._batches], self.manifest)
        if self._folder is None or not (self._batches or (self._folder / BATCHES).exists()):
            return
        self.tables.write(self._folder / MERGED)
        for pattern in ("*-trials.parquet", "*-history.parquet"):
            _remove(self._folder.glob(f"{BATCHES}/{pattern}"))
        with suppress(OSError):
            (self._folder / BATCHES).rmdir()


def _remove(paths: Iterable[Path]) -> None:
    """Windows keeps a file that a reader has open. No harm comes of that."""
    for path in list(paths):
        with suppress(OSError):
            path.unlink()


@contextmanager
def locked(folder: Path | None) -> Iterator[None]:
    """The system lifts the lock when its process ends, however it ends."""
    if folder is None:
        yield
        return
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise OSError(f"{folder} is in use by another run of an experiment") from None
    except (OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno not in NO_LOCKS:
            reason = "it is a file" if folder.is_file() else error.strerror
            raise type(error)(f"cannot write results to {folder}: {reason}") from None
        # As on many clusters.
        notice = f"the file system of {folder} has no locks, so start no second run in it"
        warnings.warn(notice, RuntimeWarning, stacklevel=4)
    try:
        yield
    finally:
        lock.release()
