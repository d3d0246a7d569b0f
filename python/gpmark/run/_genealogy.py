"""A run's genealogy as it grows: in memory, or in a folder of Parquet files."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from gpmark import _core
from gpmark._checks import flag
from gpmark.io._files import PathLike, drafted, user_path

if TYPE_CHECKING:
    import pyarrow as pa

PART_ROWS = 1_000_000
"""The rows that a streamed genealogy holds in memory, and then writes as one file."""
SPARE_BYTES = 100_000_000
"""A genealogy in memory stops its run while so much is still free."""


class Births(NamedTuple):
    """A genealogy up to some generation."""

    parts: tuple["Path | pa.Table | dict[str, Any]", ...]
    """In order: files, tables, or the core's columns."""
    best: int | None


class BirthLog:
    """Takes a genealogy's rows from the core, and keeps them in memory or writes them."""

    def __init__(self, folder: Path | None, keeps_trees: bool) -> None:
        self.folder, self.keeps_trees = folder, keeps_trees
        self.token, self.files = os.urandom(4).hex(), 0
        """A run's files have its token in their names, so that it touches no others."""
        self._chunks: list[Any] = []

    @classmethod
    def of(cls, genealogy: bool | PathLike, keeps_trees: bool) -> Self | None:
        keeps_trees = flag("genealogy_trees", keeps_trees)
        if isinstance(genealogy, str | os.PathLike) and os.fspath(genealogy):
            return cls(user_path(genealogy).absolute(), keeps_trees)
        if flag("genealogy, unless it is a path,", genealogy):
            return cls(None, keeps_trees)
        if keeps_trees:
            raise ValueError("genealogy_trees has no effect without a genealogy")
        return None

    @property
    def setting(self) -> str:
        """What a checkpoint compares."""
        return ("on disk" if self.folder else "in memory") + ", with trees" * self.keeps_trees

    def _file(self, index: int) -> Path:
        assert self.folder
        return self.folder / f"part-{index:08}-{self.token}.parquet"

    def _contents(self) -> list[Path]:
        if self.folder is None:
            return []
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"a genealogy is a folder of files, and {self.folder} is a file")
        self.folder.mkdir(exist_ok=True)
        return sorted(path for path in self.folder.iterdir() if not path.name.startswith("."))

    def require_unused(self) -> None:
        if self._contents():
            raise ValueError(f"the folder {self.folder} is not empty; give the genealogy another")

    def collect(self, run: _core.Run, is_urgent: bool) -> None:
        held = len(self._chunks)
        run.take_births(self._chunks, is_urgent)
        if not self.folder and len(self._chunks) > held:
            _core.require_room(SPARE_BYTES, "more of a genealogy that is given no folder")
        if self.folder and sum(len(chunk["id"]) for chunk in self._chunks) >= PART_ROWS:
            self._write()

    def flush(self, run: _core.Run) -> None:
        run.take_births(self._chunks, True)
        if self.folder and self._chunks:
            self._write()

    def _write(self) -> None:
        from gpmark.run._ancestry import write_parquet

        with drafted(self._file(self.files)) as file:
            write_parquet(self._chunks, file)
        self.files, self._chunks = self.files + 1, []

    def births(self, run: _core.Run) -> Births:
        with suppress(OSError):  # The rows stay in memory, and closing the run reports it.
            self.flush(run)
        return Births((*map(self._file, range(self.files)), *self._chunks), run.best_id)

    def save(self, run: _core.Run) -> tuple[tuple[str, int], bytes]:
        """The token, the number of files, and the rows that are in none."""
        from gpmark.run._ancestry import to_bytes

        self.flush(run)
        return (self.token, self.files), to_bytes(self._chunks)

    def restore(self, files: tuple[str, int], rows: bytes) -> None:
        from gpmark.run._ancestry import from_bytes

        (self.token, self.files), self._chunks = files, from_bytes(rows)
        for index, path in enumerate(found := self._contents()):
            if path != self._file(index):
                raise ValueError(f"{path} is not the next part of its genealogy")
        if len(found) < self.files:
            raise ValueError(f"a part of its genealogy, {self._file(len(found))}, is missing")
        # These were written after the checkpoint, and their generations will be made again.
        for path in reversed(found[self.files :]):
            path.unlink()
