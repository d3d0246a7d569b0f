"""A fit's journal in a checkpoint file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gpmark._core import __version__
from gpmark.run._checkpoint import Checkpoint, CheckpointFile
from gpmark.run._identity import Identity


class FitCheckpoint(CheckpointFile):
    """The core reads `state` and `PERIOD_SECONDS`, and calls `save`."""

    @property
    def state(self) -> bytes | None:
        return self.stored.state or None if self.stored else None

    @contextmanager
    def keep(self, seed: int, settings: dict[str, Any]) -> Iterator[None]:
        """Holds the file for the fit with these settings, and refuses that of any other."""
        self._seed, self._identity = seed, Identity.of(gpmark=__version__, seed=seed, **settings)
        with self._locked():
            if self.stored is None:
                # A path that cannot be written is reported now, and not after the first work.
                self._store(b"")
            elif "problem" in self.stored.identity:
                raise ValueError(f"the checkpoint {self._path} is of a run of evolve, not a fit")
            elif change := self._identity.difference(self.stored.identity):
                raise ValueError(
                    f"the checkpoint {self._path} is of another fit: {change}; "
                    "name another file, or delete it to start anew"
                )
            yield

    def save(self, journal: bytes) -> None:
        """A full disk is no reason to lose the fit."""
        try:
            self._store(journal)
        except OSError as error:
            warnings.warn(f"the checkpoint was not saved: {error}", RuntimeWarning, stacklevel=1)

    def _store(self, journal: bytes) -> None:
        checkpoint = Checkpoint(
            identity=self._identity.settings,
            seed=self._seed,
            # The journal has the fit's own time.
            seconds=0,
            readings={},
            measured_rows=0,
            gpmark=__version__,
            state=journal,
        )
        self._write(checkpoint)
