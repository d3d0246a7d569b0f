"""Compare algorithms over many trials, with statistics and a report."""

import argparse
import re
from typing import Any

from gpmark import algorithms, problems
from gpmark._checks import listed, one_of
from gpmark.cli import _experiments, _options, _outputs
from gpmark.cli._outputs import Output
from gpmark.io._files import user_path


def _axis(text: str) -> tuple[str, list[Any]]:
    name, _, values = text.partition("=")
    if not values:
        raise argparse.ArgumentTypeError(f"expected a form such as max_size=50,100, not {text!r}")
    parts = re.findall(r"\s*\[[^]]*\]|[^,]+", values)
    return name.strip().replace("-", "_"), [_options.setting(part.strip()) for part in parts]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "problems", nargs="+", metavar="PROBLEM", help=f"{problems.NAMES}; or one .toml file"
    )
    parser.add_argument(
        "--algorithms",
        metavar="A,B",
        help=f"from {', '.join(algorithms.BY_NAME)} (default: the paper's four)",
    )
    parser.add_argument(
        "--grid",
        type=_axis,
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="values to try for a setting of each algorithm; repeat it for every combination",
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
    suffix = first.suffix.lower()
    if suffix == ".toml" or (suffix not in ("", ".pla") and first.is_file()):
        if len(options.problems) > 1:
            raise ValueError(f"give either problems or one file, not {' '.join(options.problems)}")
        if options.grid and not options.algorithms:
            raise ValueError(f"--grid needs --algorithms; or write the grid in {first}")
        experiment = Experiment.from_toml(first, **_given(options, ()))
        folder = folder or first.with_name(f"{first.stem}-results")
    else:
        names = listed("problems", ",".join(options.problems))
        experiment = Experiment(names, **_given(options, ALGORITHMS))
    # A slip in these is reported now, and not after hours of trials.
    others, labels = _experiments.imported(options), list(experiment.algorithms)
    for trials in others:
        trials.check_labels(experiment.problems, experiment.algorithms)
        labels += list(trials.rows["algorithm"].unique())
    if options.baseline is not None:
        one_of("--baseline", options.baseline, labels)
    if options.metric is not None:
        one_of("--metric", options.metric, METRICS)
    page = None if folder is None or options.no_report else folder / "report.html"
    _outputs.check(Output(page, makes_folders=True), inputs=options.with_trials)
    with _experiments.workers(options) as workers:
        results = _experiments.run(experiment, folder, workers)
    return _experiments.show(results, others, page, options)


def _given(options: argparse.Namespace, default: tuple[str, ...]) -> dict[str, Any]:
    """The arguments of `Experiment` that the command line sets."""
    from gpmark.experiments import Grid

    arms = listed("algorithms", options.algorithms) if options.algorithms else default
    if len(grid := dict(options.grid)) < len(options.grid):
        raise ValueError("--grid names a setting twice; list its values once, with commas")
    given = _options.budget(options) | {
        "algorithms": [Grid(name, **grid) if grid else name for name in arms] or None,
        "trials": options.trials,
        "seed": options.seed,
        "monitors": options.monitors,
    }
    return {name: value for name, value in given.items() if value is not None}
