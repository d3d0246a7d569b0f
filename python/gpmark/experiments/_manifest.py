"""What an experiment's folder says about its trials: the config, and the version of the format."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from gpmark._core import __version__
from gpmark.experiments._trial import Failure, Trial
from gpmark.io._files import write_atomically
from gpmark.run._identity import Facts, Identity

FORMAT = "gpmark experiment"
FORMAT_VERSION = 1
FAILURE_COLUMNS = [*Trial._fields, "seed", *Failure._fields]


class Config(NamedTuple):
    """The identity of an experiment."""

    settings: Identity
    problems: dict[str, Identity]
    algorithms: dict[str, Identity]


@dataclass(frozen=True)
class Manifest:
    settings: Facts = field(default_factory=dict)
    """The seed, the budget and the monitors."""
    problems: dict[str, Facts] = field(default_factory=dict)
    algorithms: dict[str, Facts] = field(default_factory=dict)
    failures: list[dict[str, Any]] = field(default_factory=list)
    gpmark: str = __version__

    def admit(self, config: Config, problems: set[str], algorithms: set[str]) -> Self:
        """With `config` added. Nothing may change for these labels, which have finished trials."""
        if problems and (change := config.settings.difference(self.settings)):
            raise ValueError(change)
        return replace(
            self,
            settings=self.settings if problems else config.settings.facts,
            problems=_admit(self.problems, config.problems, problems),
            algorithms=_admit(self.algorithms, config.algorithms, algorithms),
            gpmark=__version__,
        )

    def settled(self, config: Config) -> Self:
        """Takes note of what hooks that ran in this process have changed, which is no setting."""

        def each(stored: dict[str, Facts], now: dict[str, Identity]) -> dict[str, Facts]:
            return stored | {label: now[label].settled(stored[label]) for label in now}

        return replace(
            self,
            settings=config.settings.settled(self.settings),
            problems=each(self.problems, config.problems),
            algorithms=each(self.algorithms, config.algorithms),
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if not isinstance(stored, dict) or stored.get("format") != FORMAT:
                raise ValueError("it is not an experiment's")
            if _part(stored, "format_version", int) <= FORMAT_VERSION:
                return cls._checked(stored)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path} is damaged ({error}). Restore it") from None
        raise ValueError(f"{path} needs a later gpmark than {__version__}")

    @classmethod
    def _checked(cls, stored: dict[str, Any]) -> Self:
        parts = {name: _part(stored, name, type(empty)) for name, empty in vars(cls()).items()}
        for labelled in (parts["problems"], parts["algorithms"]):
            for label in labelled:
                _part(labelled, label, dict)
        for failure in parts["failures"]:
            for name in FAILURE_COLUMNS:
                _part(failure, name, int if name in ("trial", "seed") else str)
        return cls(**parts)

    def write(self, path: Path) -> None:
        stored = {"format": FORMAT, "format_version": FORMAT_VERSION} | asdict(self)
        write_atomically(path, json.dumps(stored, indent=2).encode() + b"\n")


def _part(record: Any, name: str, kind: type) -> Any:
    if not isinstance(record, dict) or not isinstance(record.get(name), kind):
        raise ValueError(f"{name!r} is missing or has the wrong type")
    return record[name]


def _admit(stored: dict[str, Facts], now: dict[str, Identity], used: set[str]) -> dict[str, Facts]:
    kept = {label: facts for label, facts in stored.items() if label in used}
    for label, identity in now.items():
        if label in kept and (change := identity.difference(kept[label])):
            raise ValueError(f"for {label!r}, {change}")
    given = {label: identity.facts for label, identity in now.items()}
    # The order is the latest experiment's, unless that is a mere part of what is stored.
    return (given if kept.keys() <= given.keys() else kept | given) | kept
