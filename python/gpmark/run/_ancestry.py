"""A genealogy as tables: every tree, one tree's ancestors, and how each operator fared."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpmark import _core
from gpmark._checks import whole
from gpmark.run._genealogy import Births

if TYPE_CHECKING:
    import pandas as pd

NO_ID = 2**32 - 1
PARENTS = ("parent", "mate")
CATEGORIES = ("operator", "marker")
WHOLE = ("id", "generation", *PARENTS, "size")
TYPES = {
    **dict.fromkeys(("id", "generation", *PARENTS), pa.int64()),
    "operator": pa.dictionary(pa.int32(), pa.string()),
    "fitness": pa.float64(),
    "size": pa.int64(),
    "parent_fitness": pa.float64(),
    "marker": pa.dictionary(pa.int32(), pa.string()),
}


def _column(name: str, values: Any) -> pa.Array:
    if name in CATEGORIES:
        return pa.DictionaryArray.from_arrays(values[0], pa.array(values[1], pa.string()))
    if name in WHOLE:
        return pa.array(values.astype(np.int64), mask=values == NO_ID if name in PARENTS else None)
    return pa.array(values, TYPES.get(name, pa.large_string()))


def _read(source: Any, what: str) -> pa.Table:
    try:
        return pq.ParquetFile(source).read()
    except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise ValueError(f"{what} is damaged ({error})") from None


def _table(part: Any) -> pa.Table:
    if isinstance(part, Path):
        with part.open("rb") as file:
            return _read(file, f"the genealogy's file {part}")
    if isinstance(part, dict):
        return pa.table({name: _column(name, values) for name, values in part.items()})
    return part


def write_parquet(parts: Sequence[Any], file: BinaryIO) -> None:
    tables = list(map(_table, parts))
    options = {"use_dictionary": list(CATEGORIES), "write_statistics": ["id", "generation"]}
    with pq.ParquetWriter(file, tables[0].schema, **options) as writer:
        for table in tables:
            writer.write_table(table)


def to_bytes(parts: Sequence[Any]) -> bytes:
    if parts:
        write_parquet(parts, file := io.BytesIO())
    return file.getvalue() if parts else b""


def from_bytes(content: bytes) -> list[pa.Table]:
    return [_read(pa.BufferReader(content), "its genealogy")] if content else []


def frame(parts: Iterable[Any]) -> "pd.DataFrame":
    import pandas as pd

    # The core's columns are converted one name at a time, which halves the memory that is needed.
    sources = [part if isinstance(part, dict) else _table(part) for part in parts]
    first, columns = (sources or [pa.schema(TYPES).empty_table()])[0], {}
    for name in first if isinstance(first, dict) else first.column_names:
        arrays: list[pa.Array] = []
        for one in sources or [first]:
            arrays += [_column(name, one[name])] if isinstance(one, dict) else one[name].chunks
        nullable = {pa.int64(): pd.Int64Dtype()}.get if name in PARENTS else None
        whole_column = pa.chunked_array(arrays, TYPES.get(name, pa.large_string()))
        columns[name] = whole_column.to_pandas(types_mapper=nullable)
    for name in CATEGORIES:
        # So that the frame does not depend on where the run paused.
        codes, texts = columns[name].cat.codes.to_numpy(), columns[name].cat.categories
        used = texts[np.bincount(codes, minlength=len(texts)) > 0]
        columns[name] = columns[name].cat.set_categories(sorted(used))
    return pd.DataFrame(columns, copy=False)


def ancestors(births: Births, id: int | None, *, with_mates: bool) -> "pd.DataFrame":
    """Reads one part at a time, from the last, so a long genealogy need not fit in memory."""
    id = _best(births) if id is None else whole("id", id, 0, NO_ID - 1)
    wanted, found = [id], []
    for table in map(_table, reversed(births.parts)):
        ids, parents, mates = (
            table[name].fill_null(NO_ID).to_numpy().astype(np.uint32) for name in ("id", *PARENTS)
        )
        rows, wanted = _core.ancestors(ids, parents, mates if with_mates else parents, wanted)
        found.append(table.take(rows))
        if not wanted:
            return frame(reversed(found))
    raise ValueError(f"the genealogy has no tree with the id {max(wanted)}")


def _best(births: Births) -> int:
    """If the run's best is of a generation that was cut short, the fittest that is recorded."""
    leaders = []
    for table in map(_table, reversed(births.parts)):
        ids, fitness, sizes = (table[name].to_numpy() for name in ("id", "fitness", "size"))
        if births.best is not None and births.best in ids:
            return births.best
        at = np.lexsort((sizes, -fitness))[0]
        leaders.append((-fitness[at], sizes[at], int(ids[at])))
    if not leaders:
        raise ValueError("the genealogy is empty, as the run stopped within its first generation")
    return min(leaders)[2]


def operator_success(births: Births) -> "pd.DataFrame":
    import pandas as pd

    def counted(part: Any) -> pd.DataFrame:
        rows = frame([part])
        own, before = rows["fitness"], rows["parent_fitness"]
        outcomes = {"better": own > before, "equal": own == before, "worse": own < before}
        marks = pd.DataFrame({"trees": 1, **outcomes})
        return marks.groupby(rows["operator"], observed=True).sum().rename(index=str)

    of_best = ancestors(births, None, with_mates=True)["operator"].astype(str).value_counts()
    counts = pd.concat(map(counted, births.parts))
    counts = counts.groupby(counts.index.astype(str)).sum()
    outcomes = counts[["better", "equal", "worse"]]
    shares = outcomes.div(outcomes.sum(axis=1), axis=0)
    table = counts[["trees"]].join(shares).rename_axis("operator")
    return table.assign(ancestors=of_best.reindex(table.index, fill_value=0))
