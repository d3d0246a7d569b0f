"""Options and output that several subcommands share."""

import argparse
import json
import math
import sys
from typing import Any

from gpmark.run._budget import DEFAULT_EVALUATIONS

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def count(text: str) -> int:
    """A whole number, also written as 1e6 or 1_000_000."""
    if text.isdecimal():
        return int(text)
    if not float(text).is_integer():
        raise ValueError(text)
    return int(float(text))


def setting(text: str) -> Any:
    """A value of an algorithm's setting: a number, true, false, none, a list in JSON, or text."""
    try:
        return json.loads(text.lower().replace("none", "null"))
    except (ValueError, RecursionError):
        return text


def add_budget(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "budget", f"With none of these limits, {DEFAULT_EVALUATIONS:,} evaluations."
    )
    group.add_argument("--max-evaluations", type=count, metavar="N", help="such as 1e6")
    group.add_argument("--max-generations", type=count, metavar="N", help="after the initial one")
    group.add_argument("--max-time", type=float, metavar="SECONDS", help="by the clock")
    group.add_argument("--keep-going", action="store_true", help="do not stop at a solution")


def budget(options: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments for what `add_budget` added."""
    names = "max_evaluations", "max_generations", "max_time"
    limits = {name: getattr(options, name) for name in names}
    return limits | {"stop_when_solved": False if options.keep_going else None}


def separator(text: str) -> str:
    sign = SEPARATOR_NAMES.get(text, text)
    if len(sign) != 1 or not sign.isascii() or sign in '"\r\n':
        raise argparse.ArgumentTypeError(f"expected one character, tab or space, not {text!r}")
    return sign


def add_table(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", help="a text table, a workbook or a Parquet file, or - for standard input"
    )
    add_reading(parser.add_argument_group("reading the table"))


def add_reading(group: "argparse._ArgumentGroup", *, has_dates: bool = True) -> None:
    group.add_argument(
        "--sheet", metavar="NAME", help="of a workbook (default: the first with numbers)"
    )
    group.add_argument("--sep", type=separator, help="between cells (default: found from the file)")
    group.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help='"." or "," (likewise)'
    )
    if has_dates:
        group.add_argument(
            "--dates", choices=["dmy", "mdy", "ymd"], help="the order in 01/02/03 (likewise)"
        )
    group.add_argument("--encoding", help="such as cp1252 (default: utf-8, or marked utf-16)")


def add_columns(parser: "argparse._ActionsContainer", option: str, help: str) -> None:
    parser.add_argument(option, action="append", default=[], metavar="A,B", help=help)


def add_times(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--time", metavar="COLUMN", help="default: the one that tells the time")
    parser.add_argument("--trajectory", metavar="COLUMN", help="names the path of each row")


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def print_json(value: Any) -> None:
    """Prints strict JSON, in which a non-finite number is null."""

    def strict(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: strict(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [strict(item) for item in value]
        return None if isinstance(value, float) and not math.isfinite(value) else value

    print(json.dumps(strict(value), allow_nan=False))


def say(message: str) -> None:
    print(message, file=sys.stderr)
