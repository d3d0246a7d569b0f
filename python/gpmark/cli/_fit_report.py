"""What `gpmark fit` prints."""

import argparse
import shutil
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from gpmark import Tree, formulas
from gpmark.cli import _options
from gpmark.cli._tasks import SCORE_NAMES, described

SHOWN_DIGITS = 4


class Row(NamedTuple):
    """A row of the front."""

    size: int
    loss: float
    scores: dict[str, float] | None
    trees: Sequence[Tree]


def report(
    summary: dict[str, Any],
    front: list[Row],
    sides: list[str],
    chosen: Sequence[Tree],
    header: list[str],
    first_row: int,
    options: argparse.Namespace,
) -> None:
    size = next(member.size for member in front if member.trees == chosen)
    if options.json:
        rows = [
            {"size": size, "loss": loss, "scores": scores, "formula": _formula(trees, sides)}
            for size, loss, scores, trees in front
        ]
        _options.print_json(
            summary | {"size": size, "formula": _formula(chosen, sides), "front": rows}
        )
        return
    equations = [f"{side} = {tree.to_infix()}" for side, tree in zip(sides, chosen, strict=True)]
    lines = [*_front_table(front, size, summary), "", *_closing_lines(summary), "", *equations]
    print("\n".join(lines), file=sys.stderr if options.export else sys.stdout)
    for number, tree in enumerate(chosen if options.export else (), 1):
        if options.export == "excel":
            print(formulas.to_excel(tree, header, first_row=first_row))
        elif options.export == "python":
            print(tree.to_python(f"formula_{number}" if len(chosen) > 1 else "formula"))
        else:
            print(getattr(tree, f"to_{options.export}")())


def _formula(trees: Sequence[Tree], sides: list[str]) -> str | dict[str, str]:
    texts = [tree.to_infix() for tree in trees]
    return texts[0] if len(texts) == 1 else dict(zip(sides, texts, strict=True))


def _front_table(front: list[Row], chosen_size: int, summary: dict[str, Any]) -> list[str]:
    score = next(iter(summary["scores"]))
    title = f"{'held-out ' * bool(summary['held_out_rows'])}{SCORE_NAMES.get(score, score)}"
    width = max(len(title), 10)
    lines = [f"  size  {'loss':>10}  {title:>{width}}  formula"]
    for size, loss, scores, trees in front:
        mark, shown = "*" if size == chosen_size else " ", f"{scores[score]:.5g}" if scores else ""
        text = "; ".join(formulas.to_infix(tree, digits=SHOWN_DIGITS) for tree in trees)
        lines.append(f"{mark} {size:>4}  {loss:>10.4g}  {shown:>{width}}  {text}")
    if not sys.stdout.isatty():
        return lines
    room = max(shutil.get_terminal_size().columns, 60)
    return [line if len(line) <= room else f"{line[: room - 1]}…" for line in lines]


def _closing_lines(summary: dict[str, Any]) -> list[str]:
    held = summary["held_out_rows"]
    rows = f"{held:,} held-out rows" if held else "the training rows"
    manner = "a free run over " * (summary["task"] == "system")
    entries = {
        "inputs": ", ".join(summary["inputs"]),
        "search": "{evaluations:,} evaluations in {seconds:.1f} s, seed {seed}".format(**summary),
        "score": f"{described(summary['scores'])} on {manner}{rows}",
        "constants": summary["refitted"] and f"then refitted on all {summary['rows']:,} rows",
        "saved": summary["saved"],
    }
    return [f"{name:<11}{text}" for name, text in entries.items() if text]
