"""The options that spread a run over islands, threads and machines."""

from typing import Any, NamedTuple

from gpmark._checks import whole

MOST_ISLANDS = 4096
MIGRATION_INTERVAL, MIGRANTS = 50, 5


class Spread(NamedTuple):
    """What the core's run reads."""

    islands: int = 1
    migration_interval: int = MIGRATION_INTERVAL
    migrants: int = MIGRANTS
    threads: int | None = None
    remote: Any = None
    has_hooks: bool = False

    @property
    def options(self) -> dict[str, int]:
        """The arguments of `evolve` that bear on the result."""
        return dict(zip(self._fields[:3], self[:3], strict=True)) if self.islands > 1 else {}


def island_count(islands: object) -> int:
    return whole("islands", islands, 1, MOST_ISLANDS)


def checked_spread(
    islands: int, migration_interval: int, migrants: int, threads: int | None
) -> Spread:
    spread = Spread(
        island_count(islands),
        whole("migration_interval", migration_interval, 1),
        whole("migrants", migrants, 0),
        threads,
    )
    if spread.islands == 1 and spread[:3] != Spread()[:3]:
        raise ValueError("migration_interval and migrants need islands=2 or more")
    return spread
