"""What a fitted model says of itself, as sections."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pandas as pd
from markupsafe import Markup

from gpmark._core import Tree
from gpmark._messages import joined
from gpmark._trees import leaf
from gpmark.io._models._levels import OTHER
from gpmark.pages._mathml import typeset
from gpmark.pages._page import Equation, Section, Table

DIGITS = 6
FRONT_DIGITS = 4
MOST_ROWS = 25
"""Of a table of levels, and of the rows that are named as outliers."""
MOST_FRONT_TREES = 3
MOST_DOMAIN_LEVELS = 6
CELL = Markup('<span class="typeset" style="display: none">{}</span><code class="plain">{}</code>')
"""An `Equation` in a table."""

NOISES = {
    "squared": "Noise of one size. The loss is the squared error.",
    "relative": "Noise in proportion to the value. The loss is about the squared relative error.",
    "poisson": "Noise that grows as the root of the value. The loss is the Poisson deviance.",
    "robust": "A few rows lie far from the rest, and count for little or nothing.",
    "absolute": "The loss is the absolute error, so the formula gives the median.",
}


def sections(model: Any) -> list[Section]:
    return [formula(model), *constants(model), *validity(model), front(model)]


def formula(model: Any, notes: Sequence[str] = ()) -> Section:
    equations = zip(model._front.choice.trees, model._predictor.sides, strict=True)
    return Section(
        "Formula",
        _kind(model),
        equations=[equation(tree, side) for tree, side in equations],
        # Its first lines are the tables of levels, which have a section.
        legend=model._predictor.legend(digits=DIGITS)[len(model._predictor.tables) :],
        remarks=[f"Note: {one}." for one in dict.fromkeys([*notes, *getattr(model, "notes_", ())])],
        source=model.formula_,
    )


def equation(tree: Tree, side: str | None, digits: int = DIGITS, is_large: bool = True) -> Equation:
    text, markup = tree.to_infix(digits=digits), typeset(tree, digits, side=side, is_large=is_large)
    return Equation(markup, f"{side} = {text}" if side else text)


def _kind(model: Any) -> str:
    if hasattr(model, "simulate"):
        return "An index such as [−2] is the value two steps earlier."
    if model._front.has_form:
        return "This has the form that was given."
    if not any(tree.variables for tree in model.trees_):
        return "These rows show no relation that noise could not have made."
    softmax = "The softmax of the scores gives the probabilities. " * (len(model.trees_) > 1)
    if getattr(model, "is_average_", False):
        return "This stands for an average of many formulas. Trust its predictions, not its terms."
    if not hasattr(model, "is_law_"):
        return softmax
    if model.is_law_:
        return f"{softmax}This is short and fits well enough to be taken for a law."
    return f"{softmax}This is an approximation within its domain."


def constants(model: Any) -> Iterator[Section]:
    if len(getattr(model, "levels_", ())):
        yield _levels(model.levels_)
    if len(getattr(model, "constants_", ())):
        form = equation(model.form_, *model._predictor.sides)
        yield Section("Constants", tables=[constants_table(model)], equations=[form])


def constants_table(model: Any) -> Table:
    rows = [
        (_symbol(name), _number(value), _number(error, 2), _interval(low, high), *unit)
        for name, value, error, low, high, *unit in model.constants_.itertuples()
    ]
    titles = ["name", "value", "standard error", "95% interval", *model.constants_.columns[4:]]
    return text_table("constants", titles, rows)


def validity(model: Any, outlier_rows: Sequence[int] | None = None) -> Iterator[Section]:
    """`outlier_rows` are their numbers in a file."""
    yield Section("Noise model", _noise(model, outlier_rows))
    if hasattr(model, "domain_"):
        yield _domain(model)


def _interval(low: float, high: float) -> str:
    """With the digits that tell its ends apart, and two more."""
    if not (width := high - low) > 0 or math.isinf(width):
        return ""
    digits = min(math.ceil(math.log10(max(-low, high) / width)) + 2, 12)
    return f"{_number(low, digits)} to {_number(high, digits)}"


def _levels(levels: pd.DataFrame) -> Section:
    """A table for each column, with all of its constants."""
    tables, remarks = [], []
    for column, own in levels.groupby("column", sort=False):
        counts = own.groupby("level", sort=False)["rows"].first()
        # The pooled value has no rows.
        shown = counts[counts.index.isin([*counts.nlargest(MOST_ROWS).index, OTHER])]
        own = own[own["level"].isin(shown.index)]
        entries = own[["constant", "level", "value", "standard_error"]].itertuples(index=False)
        cells = {(name, level): _estimate(value, error) for name, level, value, error in entries}
        names = list(own["constant"].unique())
        rows = [
            (str(level), *(cells.get((name, level), "") for name in names), f"{count:,}")
            for level, count in shown.items()
        ]
        tables.append(text_table(str(column), [column, *names, "rows"], rows))
        if len(counts) > len(shown):
            remarks.append(f"Only the {MOST_ROWS} commonest levels of {column} are shown.")
    note = "With standard errors." + f" A new level counts as {OTHER}." * (
        OTHER in set(levels["level"])
    )
    return Section("Levels", note, tables, remarks=remarks)


def _estimate(value: float, error: float) -> str:
    return _number(value) + ("" if pd.isna(error) else f" ± {_number(error, 2)}")


def _noise(model: Any, outlier_rows: Sequence[int] | None) -> str:
    if hasattr(model, "classes_"):
        return "Each row's class is drawn with the model's probabilities. The loss is the log loss."
    if hasattr(model, "simulate"):
        return f"The loss is the {model.loss} error of a free run."
    noise = getattr(model, "loss_", model.loss)
    quantile = "The formula gives that quantile. The loss is twice the pinball loss."
    own = "The loss is your own, less its value for perfect predictions."
    is_quantile = re.fullmatch(r"[0-9.]+", str(noise))
    text = f"“{noise}”: {NOISES.get(noise, quantile if is_quantile else own)}"
    if outliers := list(outlier_rows or getattr(model, "outliers_", ())):
        where = "rows of the file" if outlier_rows else "positions from 0"
        text += f" Set aside as outliers ({where}): {joined(outliers, MOST_ROWS)}."
    return text


def _domain(model: Any) -> Section:
    domain = model.domain_
    used = domain[domain["is_used"]]
    rows = [(str(name), *_extent(one)) for name, one in used.iterrows()]
    table = pd.DataFrame(rows, columns=["input", "low", "high", "unit", "if missing", "levels"])
    table = table.loc[:, (table != "").any()]
    note = (
        "Beyond these ends the formula extrapolates, as a law."
        if model.is_law_
        else "Beyond these ends, an input is held at the nearest one."
    )
    unused = [str(name) for name in domain.index[~domain["is_used"]]]
    return Section(
        "Domain",
        note if rows else "",
        [Table("domain", table, table)] if rows else [],
        remarks=[f"Not in the formula: {joined(unused, MOST_ROWS)}."] if unused else [],
    )


def _extent(column: "pd.Series[Any]") -> tuple[str, ...]:
    low, high, fill = (_number(column[name]) for name in ("low", "high", "fill"))
    return low, high, column["unit"], fill, joined(column["levels"], MOST_DOMAIN_LEVELS)


def front(
    model: Any, held_out: Mapping[int, float] | None = None, sides: Sequence[str] = ()
) -> Section:
    """`held_out` has losses by the members' sizes."""
    members, chosen = model._front.members, model._front.chosen
    columns: dict[str, list[str]] = {
        "size": [f"{one.size}{' ★' * (at == chosen)}" for at, one in enumerate(members)],
        "loss": [_number(one.loss, 4) for one in members],
    }
    if held_out is not None:
        columns["held-out loss"] = [_number(held_out.get(one.size), 4) for one in members]
    if len(model.trees_) <= MOST_FRONT_TREES:
        names: Sequence[str | None] = sides or (
            model._predictor.sides if len(model.trees_) > 1 else [None]
        )
        # Some members of a system's front may have a hidden state.
        names = [*names[: len(model.trees_)], "state"]
        columns["formula"] = [
            Markup("<br>").join(
                CELL.format(*equation(tree, side, FRONT_DIGITS, is_large=False))
                for tree, side in zip(one.trees, names, strict=False)
            )
            for one in members
        ]
    table = text_table("front", list(columns), list(zip(*columns.values(), strict=True)))
    return Section(
        "Front",
        "The best formula of each size. ★ marks the chosen one.",
        [table._replace(marked=chosen)],
    )


def text_table(name: str, header: Sequence[Any], rows: Sequence[Sequence[str]]) -> Table:
    # As objects, typeset cells stay markup and all others are escaped.
    frame = pd.DataFrame(rows, columns=list(header), dtype=object)
    return Table(name, frame, frame)


def _symbol(name: str) -> Markup:
    return typeset(leaf(name), DIGITS)


def _number(value: Any, digits: int = DIGITS) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value)
    rounded = float(f"{value:.{digits}g}") or 0.0  # Not −0.
    return f"{rounded:,.12g}".replace("-", "−")
