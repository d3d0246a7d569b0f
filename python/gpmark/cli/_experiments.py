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
    from gpmark.experiments._imported import Imported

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
    parser.add_argument(
        "--all-pairs", action="store_true", help="test every pair, not each against the baseline"
    )
    _options.add_json(parser)
    group = parser.add_argument_group("other libraries")
    group.add_argument(
        "--with-trials",
        action="append",
        default=[],
        metavar="FILE",
        help="a table with a row for each of their trials: problem, algorithm, solved, and any of "
        "evaluations, fitness, test_fitness, size and seconds; may be repeated",
    )
    _options.add_reading(group, has_dates=False)


def imported(options: argparse.Namespace) -> "list[Imported]":
    if not options.with_trials:
        return []
    from gpmark.experiments._imported import Imported

    notation = {name: getattr(options, name) for name in ("sheet", "sep", "decimal", "encoding")}
    with _plain_warnings():
        return [Imported.read(path, **notation) for path in options.with_trials]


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


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Shows each warning as one line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_: announce(str(message))
        yield


def run(experiment: "Experiment", folder: Path | None, workers: dict[str, Any]) -> "Results":
    with _plain_warnings():
        try:
            return experiment.run(folder, **workers)
        except KeyboardInterrupt:
            if folder is not None:
                announce("the finished trials are kept; the same command goes on from there")
            raise


def show(
    results: "Results",
    others: "list[Imported]",
    page: Path | None,
    options: argparse.Namespace,
    *,
    files: bool = True,
) -> int:
    """Prints the tables, writes the page if there is to be one, and returns the exit status."""
    from gpmark.experiments._findings import Findings

    with _plain_warnings():
        for trials in others:
            results = results._with(trials)
    findings = Findings(results, options.baseline, options.metric, options.all_pairs)
    if options.json:
        _options.print_json(findings.as_json())
    elif len(findings.summary):
        print(findings.as_text())
    sys.stdout.flush()
    if page is not None:
        from gpmark.experiments._report import write_report

        write_report(page, findings, files)
        announce(f"wrote {page}")
    return TRIALS_FAILED if len(results.failures) else 0


def announce(message: str) -> None:
    _options.say(f"gpmark: {message}")
