"""An experiment's folder.

Finished trials go to `batches/` twice a second, and from there into `trials.parquet` and
`history.parquet` when a run ends. Each file appears whole or not at all, in an order that leaves
every stored trial readable after a kill at any moment.
"""

import os
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gpmark.experiments._manifest import Manifest
from gpmark.experiments._tables import Tables, history_path
from gpmark.experiments._trial import Success, Trial
from gpmark.io._files import DRAFTS, retrying

MANIFEST = "experiment.json"
MERGED = "trials.parquet"
BATCHES = "batches"
BATCH_SECONDS = 0.5
# So many batches are gathered into one, as a day's run would otherwise make 300,000 files.
GATHERED = 128


def read_folder(folder: Path | None) -> tuple[Manifest, Tables]:
    """Also works while another process writes."""
    if folder is None:
        return Manifest({}, {}, {}, []), Tables.joined([])
    return retrying(lambda: _read_folder(folder))


def _read_folder(folder: Path) -> tuple[Manifest, Tables]:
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
        return read_folder(None)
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

    def __init__(self, folder: Path | None, manifest: Manifest, tables: Tables) -> None:
        self._folder, self.manifest, self.tables = folder, manifest, tables
        if folder is not None:
            _remove([*folder.glob(DRAFTS), *folder.glob(f"{BATCHES}/{DRAFTS}")])
        self._write_manifest()
        self._unwritten: deque[tuple[Trial, Success]] = deque()
        self._batches: list[Tables] = []
        self._loose: dict[Path, Tables] = {}
        self._closing = threading.Event()
        self._error: Exception | None = None
        self._writer = threading.Thread(target=self._write_regularly, daemon=True)
        self._writer.start()

    def add(self, finished: list[tuple[Trial, Success]]) -> None:
        for trial, outcome in finished:
            if outcome.scores and trial.problem not in self.manifest.scores:
                self.manifest.scores[trial.problem] = outcome.scores
                self._write_manifest()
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
        if self._folder is not None:
            self.manifest.write(self._folder / MANIFEST)

    def close(self) -> None:
        self._closing.set()
        self._writer.join()
        self._write_batch()
        self._write_manifest()
        self.tables = _arranged([self.tables, *self._batches], self.manifest)
        if self._folder is None or not (self._batches or (self._folder / BATCHES).exists()):
            return
        # On Windows a reader may keep the merged files for long. The batches then stay.
        with suppress(PermissionError):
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
