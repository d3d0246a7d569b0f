"""Finished trials as a pair of tables, and such a pair as Parquet files."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from gpmark.experiments._trial import Success, Trial
from gpmark.io._files import write_atomically

KEY = list(Trial._fields)
TRIALS = pa.schema(
    {
        "problem": pa.string(),
        "algorithm": pa.string(),
        "trial": pa.int64(),
        "seed": pa.int64(),
        "solved": pa.bool_(),
        "evaluations": pa.int64(),
        "fitness": pa.float64(),
        "test_fitness": pa.float64(),
        "size": pa.int64(),
        "seconds": pa.float64(),
        "best": pa.string(),
        "solved_at": pa.int64(),
        "generations": pa.int64(),
        "stop_reason": pa.string(),
        "version": pa.string(),
        "cpu_seconds": pa.float64(),
    }
)
SOLVED_LATE = "solved_late"
"""The `stop_reason` of a trial whose `best` came past the budget, and has another fitness."""
OPTIONAL = ("test_fitness", "solved_at")
HISTORY = pa.schema(
    [
        *(TRIALS.field(name) for name in KEY),
        ("generation", pa.int64()),
        ("evaluations", pa.int64()),
        ("best_fitness", pa.float64()),
        ("mean_fitness", pa.float64()),
        ("mean_size", pa.float64()),
    ]
)
"""The monitors' columns follow these."""


class Tables(NamedTuple):
    trials: pa.Table
    history: pa.Table

    @classmethod
    def of(cls, finished: Sequence[tuple[Trial, Success]]) -> Self:
        rows = [trial._asdict() | outcome.row for trial, outcome in finished]
        trials = pa.Table.from_pylist(rows, schema=TRIALS)
        histories = [outcome.history for _, outcome in finished]
        lengths = [history.shape[1] for history in histories]
        history = trials.select(KEY).take(np.repeat(np.arange(len(rows)), lengths))
        for name, column in zip(finished[0][1].columns, np.hstack(histories), strict=True):
            kind = HISTORY.field(name).type if name in HISTORY.names else pa.float64()
            history = history.append_column(name, pa.array(column).cast(kind))
        return cls(trials, history)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        pairs = zip((TRIALS.empty_table(), HISTORY.empty_table()), *parts, strict=True)
        return cls(*(pa.concat_tables(tables, promote_options="default") for tables in pairs))

    @classmethod
    def arranged(
        cls,
        parts: Sequence[Self],
        problems: Collection[str],
        algorithms: Collection[str],
        trials: int = 2**32,
    ) -> Self:
        """The first `trials` trials with these labels, in their order, each with its history.

        Where a trial is in several parts, the first counts.
        """
        whole = cls.joined(parts)
        places, row_places = (_places(table, problems, algorithms, trials) for table in whole)
        sources, row_sources = (
            np.repeat(np.arange(len(parts)), [len(part[table]) for part in parts])
            for table in range(2)
        )
        places, first = np.unique(places, return_index=True)
        places, first = places[places >= 0], first[places >= 0]
        rows = np.flatnonzero(np.isin(row_places, places))
        rows = rows[row_sources[rows] == sources[first][places.searchsorted(row_places[rows])]]
        rows = rows[np.argsort(row_places[rows], kind="stable")]
        return cls(_taken(whole.trials, first), _taken(whole.history, rows))

    def within(self, budget: int | None) -> Self:
        """With the trials that solved past `budget` evaluations as unsolved.

        A run finishes its last generation, which would favour large populations. Such a trial
        keeps the fitness of its last generation within the budget, or NaN if it has none.
        """
        if budget is None or (pc.max(self.trials["solved_at"]).as_py() or 0) <= budget:
            return self
        trials, history = (table.to_pandas().set_index(KEY) for table in self)
        late = (trials["solved_at"] > budget).to_numpy()
        timely = history["best_fitness"].where(history["evaluations"] <= budget)
        timely = timely.groupby(KEY).ffill()
        final = timely.groupby(KEY).last().reindex(trials.index)
        unsolved = {"solved": False, "solved_at": None, "stop_reason": SOLVED_LATE}
        return type(self)(
            _replaced(self.trials, late, fitness=final.to_numpy(), **unsolved),
            _replaced(
                self.history, history.index.isin(trials.index[late]), best_fitness=timely.to_numpy()
            ),
        )

    def keys(self) -> list[Trial]:
        return list(map(Trial, *(self.trials[name].to_pylist() for name in KEY)))

    def distinct(self, column: str) -> set[str]:
        return set(self.trials[column].unique().to_pylist())

    @classmethod
    def read(cls, trials_path: Path) -> Self:
        """Trials count without their histories, but not histories without their trials."""
        trials = _read(trials_path, TRIALS, "to run its trials again")
        try:
            history = _read(history_path(trials_path), HISTORY, "to go on without its curves")
        except FileNotFoundError:
            history = HISTORY.empty_table()
        return cls(trials, history)

    def write(self, trials_path: Path) -> None:
        for table, path in ((self.history, history_path(trials_path)), (self.trials, trials_path)):
            content = pa.BufferOutputStream()
            pq.write_table(
                table, content, compression="zstd", use_dictionary=KEY, write_page_checksum=True
            )
            write_atomically(path, content.getvalue().to_pybytes())


def history_path(trials_path: Path) -> Path:
    return trials_path.with_name(trials_path.name.replace("trials", "history"))


def _places(
    table: pa.Table, problems: Collection[str], algorithms: Collection[str], trials: int
) -> NDArray[np.int64]:
    """For each row, a number by which its trial sorts, or -1 if that is not wanted."""
    problem, algorithm = (
        pc.index_in(table[name], pa.array(list(labels), pa.string())).fill_null(-1).to_numpy()
        for name, labels in (("problem", problems), ("algorithm", algorithms))
    )
    trial = table["trial"].to_numpy()
    places = (problem.astype(np.int64) * len(algorithms) + algorithm) * trials + trial
    return np.where((problem >= 0) & (algorithm >= 0) & (trial < trials), places, -1)


def _replaced(table: pa.Table, rows: NDArray[np.bool_], **values: object) -> pa.Table:
    for name, value in values.items():
        column = pc.if_else(rows, value, table[name])
        table = table.set_column(table.column_names.index(name), name, column)
    return table


def _taken(table: pa.Table, rows: NDArray[np.intp]) -> pa.Table:
    return table if np.array_equal(rows, np.arange(len(table))) else table.take(rows)


def _read(path: Path, schema: pa.Schema, effect: str) -> pa.Table:
    content = pa.BufferReader(path.read_bytes())
    try:
        file = pq.ParquetFile(content, page_checksum_verification=True)
        table = file.read(use_threads=False)
        table.validate(full=True)
        others = table.drop_columns(schema.names).schema.types
        if (
            len(table) != file.metadata.num_rows
            or table.select(schema.names).schema != schema
            or not all(map(pa.types.is_floating, others))
            or any(table[name].null_count for name in schema.names if name not in OPTIONAL)
        ):
            raise ValueError("its rows or columns are not those that were written")
    except (pa.ArrowException, OSError, KeyError, ValueError) as error:
        raise ValueError(
            f"{path} is damaged ({error}). Restore it, or delete it {effect}"
        ) from None
    return table
