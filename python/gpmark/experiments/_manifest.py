"""What an experiment's folder says about its trials: the config, and the version of the format."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import msgspec
from msgspec.structs import asdict, replace

from gpmark._core import __version__
from gpmark.experiments._grid import Level
from gpmark.experiments._trial import FailedTrial, without_values
from gpmark.io._files import write_atomically
from gpmark.run._identity import Identity, Settings, from_version_1
from gpmark.run._replay import Scores

FORMAT = "gpmark experiment"
FORMAT_VERSION = 2
FAILURE_COLUMNS = list(FailedTrial.__annotations__)


class Config(NamedTuple):
    """The identity of an experiment."""

    settings: Identity
    problems: dict[str, Identity]
    algorithms: dict[str, Identity]
    grids: dict[str, dict[str, Level]]

    @property
    def has_hooks(self) -> bool:
        parts = [self.settings, *self.problems.values(), *self.algorithms.values()]
        return any(part.has_hooks for part in parts)


class Format(msgspec.Struct):
    format_version: int


class Manifest(msgspec.Struct):
    settings: Settings
    """The seed, the budget and the monitors."""
    problems: dict[str, Settings]
    algorithms: dict[str, Settings]
    failures: list[FailedTrial]
    gpmark: str = __version__
    scores: dict[str, Scores] = {}
    """For each problem, the record of its errors and behavior functions."""
    grids: dict[str, dict[str, Level]] = {}
    """For each algorithm that is an arm of a grid, its columns."""

    def difference(self, config: Config, problems: set[str], algorithms: set[str]) -> str | None:
        """No setting may change for these labels, which have finished trials."""
        for stored, now, used in (
            (self.problems, config.problems, problems),
            (self.algorithms, config.algorithms, algorithms),
        ):
            for label in filter(used.__contains__, now):
                if change := now[label].difference(stored[label]):
                    return f"for {label!r}, {change}"
        return config.settings.difference(self.settings) if problems else None

    def admit(self, config: Config, problems: set[str], algorithms: set[str]) -> Self:
        """With `config` added, and without the other labels that have no finished trials."""
        return replace(
            self,
            settings=config.settings.settings,
            problems=_admit(self.problems, config.problems, problems),
            algorithms=_admit(self.algorithms, config.algorithms, algorithms),
            gpmark=__version__,
            scores={label: scores for label, scores in self.scores.items() if label in problems},
            grids={label: at for label, at in self.grids.items() if label in algorithms}
            | config.grids,
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
            if not isinstance(content, dict) or content.get("format") != FORMAT:
                raise ValueError("it is not an experiment's")
            version = msgspec.convert(content, Format).format_version
            stored = msgspec.convert(content, cls) if version <= FORMAT_VERSION else None
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is damaged ({error}). Restore it") from None
        if stored is None:
            raise ValueError(f"{path} needs a later gpmark than {__version__}")
        if version == 1:
            stored.settings = from_version_1(stored.settings)
            for labelled in (stored.problems, stored.algorithms):
                labelled.update({label: from_version_1(old) for label, old in labelled.items()})
            stored.failures = list(map(without_values, stored.failures))
        return stored

    def write(self, path: Path) -> None:
        """Leaves the file alone if it would stay the same."""
        content = {"format": FORMAT, "format_version": FORMAT_VERSION} | asdict(self)
        content["failures"] = list(map(without_values, self.failures))
        data = json.dumps(content, indent=2).encode() + b"\n"
        if not path.exists() or path.read_bytes() != data:
            write_atomically(path, data)


def _admit(
    stored: dict[str, Settings], now: dict[str, Identity], used: set[str]
) -> dict[str, Settings]:
    kept = {label: settings for label, settings in stored.items() if label in used}
    given = {label: identity.settings for label, identity in now.items()}
    # The order is the latest experiment's, unless that is a mere part of what is stored.
    return given if kept.keys() <= given.keys() else kept | given
