"""Reads a file's columns as the kinds that a model was fitted to."""

import unicodedata
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from gpmark.cli._tasks import Values, label_texts
from gpmark.io._models._encoding import Column, Encoding, gaps, read
from gpmark.io._tables import NotNumbers, TableFile


def values(table: TableFile, name: str, column: Column) -> Any:
    if column.kind == "code":
        # Only as numbers are 0,5 and 0.50 the level 0.5.
        with suppress(ValueError):
            return table.numbers(name)
    if column.levels:
        return _levels(table, name, column.levels)
    if column.kind == "number":
        try:
            return table.numbers(name)
        except NotNumbers:
            if not pd.isna(table.values(name)).all():
                raise
    found = table.values(name)
    if found.dtype.kind != ("M" if column.kind == "date" else "m") and not pd.isna(found).all():
        raise ValueError(f"column {name!r} must hold {column.kind}s, as it did in the fit")
    return found


def _levels(table: TableFile, name: str, levels: tuple[str, ...]) -> "pd.Categorical[Any]":
    """In the model's spelling. The reader tidies spaces and accents, and a frame keeps them."""
    codes, found = pd.factorize(table.labels(name, filter(None, levels)))
    tidied = [" ".join(unicodedata.normalize("NFC", level).split()).strip('"') for level in levels]
    spelling = dict(zip(label_texts(np.array(tidied, object)), levels, strict=True))
    spelling |= {level: level for level in levels}
    texts = zip(map(str, found), label_texts(found), strict=True)
    words = [spelling.get(text) or spelling.get(key, text) for text, key in texts]
    return pd.Categorical(words).take(codes, allow_fill=True)


def note_substitutes(table: TableFile, encoding: Encoding, X: pd.DataFrame, rows: Values) -> None:
    """Says where the model had to put something in the place of a cell."""
    for name in X:
        column = encoding[str(name)]
        cells = read(str(name), X[name], column.kind)
        if column.levels:
            is_odd, what = (
                ~cells.isin(column.levels),
                "a level that is new, and get the pooled value",
            )
        else:
            is_odd, what = gaps(cells), "no value, and get the median of the fit"
        if (is_odd := is_odd & rows).any():
            count, first = is_odd.sum(), table.rows[is_odd.argmax()]
            table.notes.append(
                f"in column {name!r}, {count:,} row(s) have {what}; first row {first}"
            )
