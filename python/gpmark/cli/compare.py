"""Compare algorithms over many trials, with statistics and a report."""

import argparse
from typing import Any

from gpmark import algorithms, problems
from gpmark._checks import listed, one_of
from gpmark.cli import _experiments, _options, _outputs
from gpmark.cli._outputs import Output
from gpmark.io._files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problems", nargs="+", metavar="PROBLEM", help=f"{problems.NAMES}; or one .toml file"
    )
    parser.add_argument(
        "--algorithms",
        metavar="A,B",
        help=f"from {', '.join(algorithms.BY_NAME)} (default: the paper's four)",
    )
    parser.add_argument("--trials", type=_options.count, metavar="N", help="default: 30")
    parser.add_argument("--seed", type=int, help="default: 0")
    parser.add_argument(
        "--monitor",
        action="append",
        dest="monitors",
        metavar="NAME[:SETTING=VALUE][@EVERY]",
        help="a measure of diversity to record, such as genotypes@10",
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="DIR",
        help="keeps the trials and the report; run again to resume (default: for FILE.toml, "
        "FILE-results; otherwise nothing is kept)",
    )
    parser.add_argument("--no-report", action="store_true", help="skip the page and its figures")
    _experiments.add_comparison(parser)
    _options.add_budget(parser)
    _experiments.add_workers(parser)


def run(options: argparse.Namespace) -> int:
    from gpmark.experiments import Experiment
    from gpmark.experiments._paper import ALGORITHMS
    from gpmark.experiments._trial import METRICS

    first, folder = user_path(options.problems[0]), options.out
    if first.suffix.lower() == ".toml" or (first.suffix and first.is_file()):
        if len(options.problems) > 1:
            raise ValueError(f"give either problems or one file, not {' '.join(options.problems)}")
        experiment = Experiment.from_toml(first, **_given(options))
        folder = folder or first.with_name(f"{first.stem}-results")
    else:
        names = listed("problems", ",".join(options.problems))
        arguments = _given(options)
        experiment = Experiment(names, arguments.pop("algorithms", ALGORITHMS), **arguments)
    # A slip in these is reported now, and not after hours of trials.
    if options.baseline is not None:
        one_of("--baseline", options.baseline, experiment.algorithms)
    if options.metric is not None:
        one_of("--metric", options.metric, METRICS)
    page = None if folder is None or options.no_report else folder / "report.html"
    _outputs.check(Output(page, makes_folders=True))
    with _experiments.workers(options) as workers:
        results = _experiments.run(experiment, folder, workers)
    return _experiments.show(results, page, options)


def _given(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments of `Experiment` that the command line sets."""
    given = _options.budget(options) | {
        "algorithms": options.algorithms and listed("algorithms", options.algorithms),
        "trials": options.trials,
        "seed": options.seed,
        "monitors": options.monitors,
        "stop_when_solved": False if options.keep_going else None,
    }
    return {name: value for name, value in given.items() if value is not None}
