"""Rerun the experiments of Burks and Punch (2015), and compare with their figures."""

import argparse
from pathlib import Path

from gpmark.cli import _experiments, _options, _outputs
from gpmark.cli._outputs import Output
from gpmark.io._files import user_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=user_path,
        default=Path("paper-results"),
        metavar="DIR",
        help="keeps the trials and the report; run again to resume (default: %(default)s)",
    )
    parser.add_argument(
        "--trials", type=_options.count, metavar="N", help="a cell (default: as in the paper)"
    )
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    parser.add_argument(
        "--asides",
        action="store_true",
        help="add the three parity cells that only the paper's text mentions",
    )
    _options.add_json(parser)
    _experiments.add_workers(parser)


def run(options: argparse.Namespace) -> int:
    from gpmark.experiments._paper import TRIALS, experiments

    page = options.out / "report.html"
    _outputs.check(Output(page, makes_folders=True))
    trials = TRIALS if options.trials is None else options.trials
    parts, results = experiments(trials, options.seed, asides=options.asides), {}
    with _experiments.workers(options) as workers:
        for number, (name, experiment) in enumerate(parts.items(), 1):
            _experiments.announce(f"part {number} of {len(parts)}: {name}")
            results[name] = _experiments.run(experiment, options.out / name, workers)
    if any(len(part.failures) for part in results.values()):
        return _experiments.TRIALS_FAILED

    from gpmark.experiments._page import write_page
    from gpmark.experiments._replication import sections
    from gpmark.experiments._text import to_plain

    report = sections(results)
    if options.json:
        tables = (table for section in report for table in section.tables)
        _options.print_json({table.name: table.data.to_dict("records") for table in tables})
    else:
        texts = (f"{s.title}\n{to_plain(s.tables[0].text)}" for s in report if s.tables)
        print("\n\n".join(texts), flush=True)
    write_page(page, "Burks and Punch (2015), rerun", report, files=True)
    _experiments.announce(f"wrote {page}")
    return 0
