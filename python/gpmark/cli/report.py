"""Print an experiment's statistics and write its report, also while it runs."""

import argparse

from gpmark.cli import _experiments, _outputs
from gpmark.cli._outputs import Output
from gpmark.io._files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=user_path, metavar="DIR", help="an experiment's folder")
    parser.add_argument("--out", type=user_path, metavar="PAGE", help="default: DIR/report.html")
    parser.add_argument(
        "--no-files",
        action="store_true",
        help="only the page, which is quicker: no PNG, PDF or CSV",
    )
    _experiments.add_comparison(parser)


def run(options: argparse.Namespace) -> None:
    from gpmark.experiments import Results

    results = Results.load(options.folder)
    page = options.out or options.folder / "report.html"
    stored = [*options.folder.glob("*.json"), *options.folder.rglob("*.parquet")]
    _outputs.check(Output(page, makes_folders=True), inputs=[*stored, *options.with_trials])
    if notice := results._failure_notice():
        _experiments.announce(notice)
    others = _experiments.imported(options)
    _experiments.show(results, others, page, options, files=not options.no_files)
