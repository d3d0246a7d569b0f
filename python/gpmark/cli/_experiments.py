"""What the subcommands for experiments share."""

import argparse
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpmark.cli import _options
from gpmark.cli._cluster import add_scheduler, connected

if TYPE_CHECKING:
    from gpmark.experiments import Experiment, Results

TRIALS_FAILED = 1


def add_comparison(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline", metavar="LABEL", help="default: density-fitness if there, else the first"
    )
    parser.add_argument(
        "--metric",
        help="evaluations, solved_evaluations, fitness, test_fitness, size or seconds "
        "(default: evaluations, or fitness where nothing is solved)",
    )
    _options.add_json(parser)


def add_workers(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("workers").add_mutually_exclusive_group()
    group.add_argument(
        "--jobs", type=_options.count, metavar="N", help="processes (default: one a core)"
    )
    add_scheduler(group)


@contextmanager
def workers(options: argparse.Namespace) -> Iterator[dict[str, Any]]:
    """The keyword arguments of `Experiment.run` for what `add_workers` added."""
    with connected(options.scheduler, "the stored trials") as client:
        yield {"jobs": options.jobs} if client is None else {"executor": client}


def run(experiment: "Experiment", folder: Path | None, workers: dict[str, Any]) -> "Results":
    """Shows each warning as one line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: announce(str(message))
        try:
            return experiment.run(folder, **workers)
        except KeyboardInterrupt:
            if folder is not None:
                announce("the finished trials are kept; the same command goes on from there")
            raise


def show(
    results: "Results", page: Path | None, options: argparse.Namespace, *, files: bool = True
) -> int:
    """Prints the tables, writes the page if there is to be one, and returns the exit status."""
    from gpmark.experiments._text import comparison_text, summary_text, to_plain

    summary = results.summary(options.baseline)
    tests = results.compare(options.baseline, options.metric)
    if options.json:
        tables = {"summary": summary, "comparison": tests, "failures": results.failures}
        _options.print_json({name: table.to_dict("records") for name, table in tables.items()})
    elif len(summary):
        brief = summary_text(summary).drop(
            columns=["success", "median evaluations", "expected factor"], errors="ignore"
        )
        print(to_plain(brief))
        if len(tests):
            print(f"\n{to_plain(comparison_text(tests))}")
    sys.stdout.flush()
    if page is not None:
        results.report(page, baseline=options.baseline, metric=options.metric, files=files)
        announce(f"wrote {page}")
    return TRIALS_FAILED if len(results.failures) else 0


def announce(message: str) -> None:
    _options.say(f"gpmark: {message}")
