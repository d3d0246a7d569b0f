"""Other libraries' trials, from a frame or a file."""

import os
import re
import warnings
from collections.abc import Collection
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from gpmark.experiments._cells import CELL
from gpmark.experiments._tables import KEY, SOLVED_LATE, TRIALS
from gpmark.io._tables import open_table

TEXTS = (*CELL, "best", "version")
COUNTS = ("trial", "seed", "evaluations", "solved_at", "size", "generations")
MEASURES = ("fitness", "test_fitness", "seconds")
COLUMNS = (*CELL, "solved", *COUNTS, *MEASURES, "best", "version")
IMPORTED = "imported"
"""The `stop_reason` of such a trial."""
# A run that only finishes its last generation stays within this share of its budget.
OVERRUN = 1.1


class Imported(NamedTuple):
    name: str
    """For messages."""
    rows: pd.DataFrame
    """Checked, with all of `COLUMNS`, and indexed by the source's own numbers for its rows."""

    @classmethod
    def read(cls, source: Any, **notation: Any) -> Self:
        """`notation` is that of `open_table`."""
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            table = open_table(name, **notation)
            names, index = table.names, pd.Index(table.rows)

            def column(name: str, is_text: bool) -> Any:
                return table.categories(name) if is_text else table.values(name)
        else:
            name, frame = "the trials", _as_frame(source)
            names, index = list(frame.columns), pd.RangeIndex(len(frame))

            def column(name: str, is_text: bool) -> Any:
                return frame[name]

        try:
            known = _known(names, name)
            found = {
                ours: np.asarray(column(n, ours in TEXTS), object) for ours, n in known.items()
            }
            return cls(name, _checked(pd.DataFrame(found, index).reindex(columns=COLUMNS)))
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from None

    def check_labels(self, problems: Collection[str], algorithms: Collection[str]) -> None:
        """Against those of the experiment."""
        if taken := set(self.rows["algorithm"]).intersection(algorithms):
            raise ValueError(
                f"{self.name}: the experiment has an algorithm {min(taken)!r} too; rename this one"
            )
        if not self.rows["problem"].isin(list(problems)).any():
            raise ValueError(
                f"{self.name}: no trial is on a problem of the experiment. The first is on "
                f"{self.rows['problem'].iloc[0]!r}, and the experiment has {', '.join(problems)}"
            )

    def table(self, problems: Collection[str], budget: int | None) -> pa.Table:
        """The trials on these problems, held to the budget that our own had."""
        if others := ", ".join(sorted(set(self.rows["problem"]).difference(problems))):
            _warn(self.name, f"left out the trials on {others}, which the experiment does not have")
        rows = self.rows[self.rows["problem"].isin(list(problems))]
        limit = budget or np.inf
        is_late = rows["solved_at"] > limit
        if count := (is_late | (~rows["solved"] & (rows["evaluations"] > OVERRUN * limit))).sum():
            _warn(
                self.name,
                f"{count:,} trial(s) ran past the budget of {budget:,} evaluations. They count as "
                "unsolved, but keep the fitness that they ended with",
            )
        rows = rows.assign(
            solved=rows["solved"] & ~is_late,
            solved_at=rows["solved_at"].mask(is_late),
            evaluations=rows["evaluations"].clip(upper=limit),
            stop_reason=np.where(is_late, SOLVED_LATE, IMPORTED),
            cpu_seconds=0.0,
        )
        return pa.Table.from_pandas(rows, TRIALS, preserve_index=False).replace_schema_metadata()


def _as_frame(source: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(source.to_pandas() if hasattr(source, "to_pandas") else source)
    except ValueError as error:
        raise TypeError(f"expected a frame of trials or a file's path ({error})") from None


def _known(names: list[Any], source: str) -> dict[str, Any]:
    """For each of our columns, the source's. Case and spaces do not matter."""
    known, others = {}, []
    for name in names:
        ours = re.sub(r"[\s-]+", "_", str(name).strip().lower())
        if ours in known:
            raise ValueError(f"two columns are called {ours!r}")
        if ours in COLUMNS:
            known[ours] = name
        elif ours not in TRIALS.names:
            others.append(repr(name))
    for needed in (*CELL, "solved_at" if "solved_at" in known else "solved"):
        if needed not in known:
            found = ", ".join(map(str, names)) or "none"
            raise ValueError(f"there is no column {needed!r}; the columns are {found}")
    if others:
        _warn(source, f"passed over {', '.join(others)}; the columns read are {', '.join(COLUMNS)}")
    return known


def _checked(given: pd.DataFrame) -> pd.DataFrame:
    def refuse(is_wrong: "pd.Series[bool]", name: str, fault: str) -> None:
        if is_wrong.any():
            row, value = next(iter(given[name][is_wrong].items()))
            shown = "an empty cell" if pd.isna(value) else repr(value)
            raise ValueError(f"column {name!r}, row {row}: {shown} {fault}")

    if given.empty:
        raise ValueError("there are no rows")
    rows = pd.DataFrame({name: given[name].astype("string").str.strip() for name in TEXTS})
    for name in CELL:
        refuse(rows[name].fillna("") == "", name, "is no label")
    for name in ("solved", *COUNTS, *MEASURES):
        rows[name] = numbers = pd.to_numeric(given[name], errors="coerce").astype(float)
        wanted = "true or false" if name == "solved" else "a number"
        refuse(numbers.isna() & given[name].notna(), name, f"is not {wanted}")
    # A seed that a float cannot hold would be shown wrong, and nothing depends on it.
    rows["seed"] = rows["seed"].where(rows["seed"].between(0, 2**53))
    for name in COUNTS:
        is_count = rows[name].between(0, 2**32 - 1 if name == "trial" else 2**53)
        is_wrong = rows[name].notna() & ~(is_count & (rows[name] % 1 == 0))
        refuse(is_wrong, name, "is not a count")
    refuse((rows["seconds"] < 0) | np.isinf(rows["seconds"]), "seconds", "is not a time")

    if rows["solved"].isna().all() and rows["solved_at"].notna().any():
        rows["solved"] = rows["solved_at"].notna()
    refuse(~rows["solved"].isin([0, 1]), "solved", "is not true or false")
    rows["solved"] = solved = rows["solved"].astype(bool)
    refuse(~solved & rows["solved_at"].notna(), "solved_at", "is given for an unsolved trial")
    rows["solved_at"] = rows["solved_at"].fillna(rows["evaluations"]).where(solved)
    refuse(rows["solved_at"] == 0, "evaluations", "is too few for a solved trial")

    labels = [rows[name] for name in CELL]
    for name in ("trial", "evaluations", "size", "seconds"):
        is_partial = rows[name].isna() & rows[name].notna().groupby(labels).transform("any")
        refuse(is_partial, name, "is among filled ones")
    rows["trial"] = rows["trial"].fillna(rows.groupby(CELL).cumcount())
    refuse(rows.duplicated(KEY), "trial", "comes twice for one problem and algorithm")
    best_solved = rows["fitness"].where(solved).groupby(labels).transform("max")
    worst_unsolved = rows["fitness"].mask(solved).groupby(labels).transform("min")
    is_loss = ~solved & (worst_unsolved > best_solved)
    refuse(is_loss, "fitness", "is above that of the solved trials, but higher must be better")
    return rows


def _warn(source: str, notice: str) -> None:
    warnings.warn(f"{source}: {notice}", RuntimeWarning, stacklevel=4)
