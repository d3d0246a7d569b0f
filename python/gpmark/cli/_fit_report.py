"""What `gpmark fit` prints."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from gpmark import Tree
from gpmark._core import brief_infix
from gpmark._messages import joined
from gpmark.cli import _options
from gpmark.cli._tasks import SCORE_NAMES, Values, described

Facts: TypeAlias = dict[str, Any]

SHOWN_DIGITS = 4
SHOWN_LEVELS = 12
SEARCH = "{evaluations:,} evaluations in {seconds:.1f} s, seed {seed}"
BEYOND = {True: "extrapolates, as a law", False: "does not extrapolate beyond its domain"}


class Row(NamedTuple):
    """A row of the front."""

    size: int
    loss: float
    scores: dict[str, float] | None
    trees: Sequence[Tree]


def findings(model: Any, file_rows: Values) -> Facts:
    """What the model knows of itself. `file_rows` are the rows that it was last fitted to."""
    found: Facts = {}
    if hasattr(model, "domain_"):
        found |= {"is_law": model.is_law_, "domain": model.domain_.to_dict("index")}
    if hasattr(model, "levels_"):
        found |= {"levels": model.levels_.to_dict("records"), "legend": model._predictor.legend()}
    if hasattr(model, "loss_"):
        found |= {"is_average": model.is_average_}
        found |= {"noise": model.loss_, "outlier_rows": file_rows[model.outliers_].tolist()}
    if hasattr(model, "horizon_"):
        found |= {"horizon": model.horizon_}
    if hasattr(model, "constants_"):
        found |= {"form": model.form_.to_infix(), "constants": model.constants_.to_dict("index")}
    return found | ({"has_form": True} if model._front.has_form else {})


def report(
    targets: list[tuple[Facts, list[Row], Any]], sheet: Facts, options: argparse.Namespace
) -> None:
    """Each target has a summary, a front and a model. `sheet` is for an export to a spreadsheet."""
    if options.json:
        found = [_facts(*target) for target in targets]
        _options.print_json(found[0] if len(found) == 1 else {"targets": found})
        return
    for at, target in enumerate(targets):
        print(end="\n" * bool(at))
        _print(*target, sheet, options)


def _facts(summary: Facts, front: list[Row], model: Any) -> Facts:
    sides = model._predictor.sides
    rows = [
        {"size": size, "loss": loss, "scores": scores, "formula": _formula(trees, sides)}
        for size, loss, scores, trees in front
    ]
    size, formula = model._front.choice.size, _formula(model._front.choice.trees, sides)
    return summary | {"size": size, "formula": formula, "front": rows}


def _print(
    summary: Facts, front: list[Row], model: Any, sheet: Facts, options: argparse.Namespace
) -> None:
    chosen, size = model._front.choice.trees, model._front.choice.size
    sides = model._predictor.sides
    equations = [f"{side} = {tree.to_infix()}" for side, tree in zip(sides, chosen, strict=True)]
    shortened = (SHOWN_DIGITS, SHOWN_LEVELS) if sys.stdout.isatty() else ()
    equations += model._predictor.legend("infix", *shortened)
    lines = [*_front_table(front, size, summary), "", *_closing_lines(summary), "", *equations]
    print("\n".join(lines), file=sys.stderr if options.export else sys.stdout)
    if options.export in ("infix", "latex", "dot"):
        predictor, trees = (
            model._predictor._replace(functions=()),
            map(model._front.expanded, chosen),
        )
        legend = [] if options.export == "dot" else predictor.legend(options.export)
        print(*(getattr(tree, f"to_{options.export}")() for tree in trees), *legend, sep="\n")
    elif options.export:
        print(model.export(options.export, **sheet))


def _formula(trees: Sequence[Tree], sides: list[str]) -> str | dict[str, str]:
    texts = [tree.to_infix() for tree in trees]
    # Another member of a system's front may have a hidden state where the choice has none.
    return texts[0] if len(texts) == 1 else dict(zip([*sides, "state"], texts, strict=False))


def _front_table(front: list[Row], chosen_size: int, summary: Facts) -> list[str]:
    score = next(iter(summary["scores"]))
    title = f"{'held-out ' * bool(summary['held_out_rows'])}{SCORE_NAMES.get(score, score)}"
    width = max(len(title), 10)
    lines = [f"  size  {'loss':>10}  {title:>{width}}  formula"]
    for size, loss, scores, trees in front:
        mark, shown = "*" if size == chosen_size else " ", f"{scores[score]:.5g}" if scores else ""
        text = "; ".join(brief_infix(tree, SHOWN_DIGITS) for tree in trees)
        lines.append(f"{mark} {size:>4}  {loss:>10.4g}  {shown:>{width}}  {text}")
    if not sys.stdout.isatty():
        return lines
    room = max(shutil.get_terminal_size().columns, 60)
    return [line if len(line) <= room else f"{line[: room - 1]}…" for line in lines]


def constant(name: str, facts: Facts) -> str:
    unit = "" if facts.get("unit") in (None, "1") else f" {facts['unit']}"
    return "{} = {value:.6g} ± {standard_error:.2g}".format(name, **facts) + unit


def _closing_lines(summary: Facts) -> list[str]:
    held = summary["held_out_rows"]
    rows = f"{held:,} held-out rows" if held else "the training rows"
    rows += ", weighted" * summary["weighted"]
    manner = "a free run over " * (summary["task"] == "system")
    constants = [constant(name, one) for name, one in summary.get("constants", {}).items()]
    if summary.get("has_form"):
        levels = [one for one in summary["levels"] if one["rows"]]
        names = (f"{one['constant'].partition('[')[0]}[{one['level']}]" for one in levels)
        shown_levels = zip(names, levels[:SHOWN_LEVELS], strict=False)
        constants += [constant(name, one) for name, one in shown_levels]
        constants += [f"{len(levels) - SHOWN_LEVELS:,} more"] * (len(levels) > SHOWN_LEVELS)
    entries = {
        "inputs": ", ".join(summary["inputs"]),
        "search": SEARCH.format(**summary),
        "score": f"{described(summary['scores'])} on {manner}{rows}",
        "constants": summary["refitted"] and f"then refitted on all {summary['rows']:,} rows",
        "form": constants and summary["form"],
        "where": constants and f"{', '.join(constants)} (standard errors)",
        "average": summary.get("is_average") and "of many formulas: trust it, not its terms",
        "noise": summary.get("noise"),
        "outliers": summary.get("outlier_rows") and f"row(s) {joined(summary['outlier_rows'])}",
        "model": "is_law" in summary and BEYOND[summary["is_law"]],
        "saved": summary["saved"],
    }
    return labelled(entries)


def labelled(entries: dict[str, Any]) -> list[str]:
    """A line for each entry that has something to say."""
    return [f"{name:<11}{text}" for name, text in entries.items() if text]
