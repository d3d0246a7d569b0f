"""What `--form` changes in `gpmark fit`."""

from collections.abc import Container, Mapping
from typing import Any

from gpmark.estimators._forms import parsed, unknown_functions


def holdout(form: str | None) -> tuple[float, bool] | None:
    """A form that leaves nothing to search for keeps no rows back, unless it is told to."""
    return None if form is None or unknown_functions(parsed(form)) else (0.0, False)


def used_columns(form: str, columns: Mapping[str, Any]) -> dict[str, Any]:
    """Those that the form reads as numbers, or names in brackets for their levels."""
    names = parsed(form).variables
    inner = {name.removesuffix("]").partition("[")[2] for name in names}
    return {name: values for name, values in columns.items() if name in names or name in inner}


def require_columns(form: str | None, names: Container[str], inputs: Container[str]) -> None:
    """A column of the file that is no input would be taken for a constant."""
    for name in () if form is None else parsed(form).variables:
        if name in names and name not in inputs:
            raise ValueError(
                f"the form uses the column {name!r}, which is no input: it is a target, weighs "
                "the rows, or was left out"
            )
