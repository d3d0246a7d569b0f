"""Find a formula for one column of a table."""

import argparse

from gpmark import algorithms
from gpmark.cli import _fit_knowledge, _options, _outputs, _pictures
from gpmark.cli._cluster import add_scheduler
from gpmark.cli._outputs import Output


def holdout(text: str) -> tuple[float, bool]:
    """The share of the rows, and whether they are the last."""
    share = float(text.removeprefix("last:"))
    if not 0 <= share < 1:
        raise argparse.ArgumentTypeError(f"expected a share from 0 to below 1, not {text!r}")
    return share, text.startswith("last:")


def lags(text: str) -> str | int | list[int]:
    if text == "auto":
        return text
    return [int(lag) for lag in text.split(",") if lag] if "," in text else int(text)


def input_lags(text: str) -> tuple[str, str | int | list[int]]:
    """The input's name, which is empty for all of them, and its lags."""
    name, _, value = text.rpartition("=")
    return name, lags(value)


def value(text: str) -> tuple[str, float]:
    name, number = text.split("=")
    return name.strip(), float(number)


def limits(text: str) -> tuple[str, tuple[float | None, float | None]]:
    name, ends = text.split("=")
    low, high = (float(end) if end.strip() else None for end in ends.split(":"))
    return name.strip(), (low, high)


def definition(text: str) -> dict[str, str]:
    name, sign, formula = text.partition("=")
    if not sign or not name.strip().isidentifier():
        raise argparse.ArgumentTypeError(f'expected a form such as "hill=a/(1 + a)", not {text!r}')
    return {name.strip(): formula.strip()}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_table(parser)
    parser.add_argument(
        "--target",
        required=True,
        action="append",
        metavar="COLUMN",
        help="the column to explain, or several: a,b",
    )
    parser.add_argument(
        "--task",
        choices=["regression", "classification", "system", "ode"],
        default="regression",
        help="default: regression; the rows of a system are even steps in time",
    )
    _add_rows_and_columns(parser.add_argument_group("rows and columns"))
    _add_form(parser.add_argument_group("a known form"))
    _fit_knowledge.add_arguments(parser.add_argument_group("units and constraints"))
    _add_dynamics(parser.add_argument_group("differential equations, whose states are --target"))
    _add_search(parser.add_argument_group("search"))
    _add_course(parser.add_argument_group("long fits"))
    parser.add_argument("--out", metavar="FILE", help="save the model, with its whole front")
    _pictures.add_plot(parser, "the front and the fit")
    parser.add_argument(
        "--report", metavar="FILE", help="write a page with the formula and pictures (.html)"
    )
    parser.add_argument(
        "--export",
        choices=["infix", "latex", "python", "c", "sql", "excel", "dot"],
        help="print the formula alone, in this form; the rest goes to standard error",
    )
    _options.add_json(parser)


def _add_rows_and_columns(group: "argparse._ArgumentGroup") -> None:
    _options.add_columns(group, "--inputs", "use these columns (default: all)")
    _options.add_columns(group, "--ignore", "leave out these columns")
    _options.add_columns(group, "--categories", "take these columns' numbers as levels")
    weighing = group.add_mutually_exclusive_group()
    weighing.add_argument("--weights", metavar="COLUMN", help="how much each row counts")
    weighing.add_argument("--errors", metavar="COLUMN", help="the error bar of each row's target")
    group.add_argument("--drop-missing", action="store_true", help="leave out rows with gaps")
    group.add_argument(
        "--holdout",
        type=holdout,
        metavar="[last:]SHARE",
        help="rows kept from the search to score it (default: 0.2; a system's are its last)",
    )


def _add_form(group: "argparse._ArgumentGroup") -> None:
    group.add_argument("--form", help='fit this as written, such as "Vm*conc/(K + conc)"')
    for option, kind, shape, meaning in [
        ("--start", value, "NAME=VALUE", "a constant's starting value; none is needed"),
        ("--limits", limits, "NAME=LOW:HIGH", "a constant's range, in which an end may be empty"),
        ("--fixed", value, "NAME=VALUE", "a constant's known value"),
    ]:
        group.add_argument(
            option,
            type=kind,
            nargs="+",
            action="extend",
            dest=f"form_{option[2:]}",
            metavar=shape,
            help=meaning,
        )


def _add_dynamics(group: "argparse._ArgumentGroup") -> None:
    _options.add_times(group)
    group.add_argument("--order", type=int, choices=[1, 2], help="2 finds accelerations")
    group.add_argument(
        "--time-unit", metavar="UNIT", help="of the rates (default: the time column's, or s)"
    )
    group.add_argument(
        "--interpolation",
        choices=["auto", "hold", "linear", "cubic"],
        help="of the inputs between rows",
    )


def _add_search(group: "argparse._ArgumentGroup") -> None:
    group.add_argument("--max-time", type=float, metavar="SECONDS", help="for the whole search")
    group.add_argument(
        "--max-evaluations",
        type=_options.count,
        metavar="N",
        help="trees to try; with neither limit, a default number",
    )
    group.add_argument("--max-size", type=_options.count, metavar="NODES", help="of a formula")
    group.add_argument("--functions", nargs="+", metavar="NAMES", help='such as "+ - * / exp"')
    group.add_argument(
        "--define",
        type=definition,
        action="append",
        metavar="NAME=FORMULA",
        help="a further function, of a, b and c; may be repeated",
    )
    losses = "auto (the default), squared, absolute, relative, robust, poisson, a quantile"
    losses += ", or a formula in the target y and the prediction p"
    group.add_argument("--loss", help=f"{losses}; a system's is squared or absolute")
    group.add_argument("--algorithm", metavar="NAME", help=", ".join(algorithms.BY_NAME))
    group.add_argument("--initial", action="append", metavar="FORMULA", help="one to start from")
    group.add_argument("--seed", type=int, help="default: a random one, which is printed")
    group.add_argument("--threads", type=int, metavar="N", help="default: as many as help")
    group.add_argument(
        "--input-lags",
        type=input_lags,
        action="append",
        metavar="[COLUMN=]LAGS",
        help="of a system: auto, 3 for 1 to 3, or a list such as 0,2; may be repeated",
    )
    group.add_argument("--output-lags", type=lags, metavar="LAGS", help="likewise")
    group.add_argument("--balanced", action="store_true", help="weigh all classes equally")


def _add_course(group: "argparse._ArgumentGroup") -> None:
    group.add_argument(
        "--islands", type=int, metavar="N", help="populations that exchange formulas"
    )
    add_scheduler(group)
    group.add_argument("--checkpoint", metavar="FILE", help="keep the fit there; rerun to resume")
    group.add_argument("--warm-start", metavar="MODEL", help="go on from a saved model's formulas")


def run(options: argparse.Namespace) -> None:
    if options.export and options.json:
        raise ValueError("give --export or --json, not both")
    if (options.form_start or options.form_limits or options.form_fixed) and not options.form:
        raise ValueError("--start, --limits and --fixed are for the constants of --form")
    _outputs.check(
        Output(options.out),
        Output(options.checkpoint),
        Output(options.plot, _pictures.FORMATS),
        Output(options.report, (".html", ".htm")),
        inputs=[options.data],
    )
    from gpmark.cli._fitting import fit

    fit(options)
