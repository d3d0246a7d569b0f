"""Whether an experiment's functions still do what they did in the trials that its folder holds."""

import warnings
from collections.abc import Callable

import numpy as np
import pyarrow.compute as pc

from gpmark._core import __version__
from gpmark.experiments._manifest import Manifest
from gpmark.experiments._tables import KEY, SOLVED_LATE, Tables
from gpmark.experiments._trial import Setup
from gpmark.experiments._workers import Workers
from gpmark.run._replay import GENERATIONS, TREES, Difference, Record, difference


def changed_behaviour(manifest: Manifest, tables: Tables, workers: Workers) -> str | None:
    """Checks one trial of each cell. The workers do it, as they ran the stored trials."""
    futures = {}
    for problem, algorithm in dict.fromkeys(trial[:2] for trial in tables.keys()):  # noqa: SIM118
        if problem not in workers.problems:
            continue
        is_in_cell = (pc.field("problem") == problem) & (pc.field("algorithm") == algorithm)
        rows = tables.trials.filter(is_in_cell).to_pylist()
        row = max(rows, key=lambda row: (row["version"] == __version__, row["generations"]))
        # The trees of an algorithm that is now left out still show what the problem was.
        is_kept = algorithm in workers.options
        is_early = pc.field("generation") <= (GENERATIONS if is_kept else -1)
        start = tables.history.filter(is_in_cell & (pc.field("trial") == row["trial"]) & is_early)
        history = {name: np.array(start[name], float) for name in start.drop(KEY).column_names}
        # A trial that solved past its budget is stored with the fitness that it had before.
        timely = [row for row in rows if row["stop_reason"] != SOLVED_LATE]
        if row not in timely:
            history["best_fitness"][:] = np.nan
        scores = {"fitness": {row["best"]: row["fitness"] for row in timely[:TREES]}}
        record = Record(
            scores | manifest.scores.get(problem, {}), history, row["seed"], row["version"]
        )
        label = algorithm if is_kept else next(iter(workers.options))
        futures[f"{algorithm!r} on {problem!r}"] = workers.submit(_check, problem, label, record)
    noise = None
    for cell, future in futures.items():
        try:
            while (answer := workers.fetch(future)) is None:
                pass
        except workers.crashes:
            return f"for {cell}, a stored trial now takes its worker down"
        if found := answer[0]:
            if not found.is_noise:
                return f"for {cell}, {found.text}"
            noise = noise or f"for {cell}, {found.text}"
    if noise:
        warnings.warn(noise, RuntimeWarning, stacklevel=4)
    return None


def _check(setup: Callable[[], Setup], record: Record) -> list[Difference | None]:
    """In a list, as None from a worker means that it must be asked again."""
    problem, options = setup()
    try:
        return [difference(problem, options | {"threads": 1}, record)]
    except (Exception, SystemExit) as error:
        return [Difference(f"a stored trial now raises {type(error).__name__}: {error}", False)]
