"""Print a small table, as CSV, to try `gpmark fit` on."""

import argparse
import sys

from gpmark import datasets


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name",
        nargs="?",
        choices=datasets.NAMES,
        default="braking",
        help="braking (regression; the default), stops (the same, untidy), bends (classification), "
        "oven (a system) or puromycin (measured, for a form)",
    )


def run(options: argparse.Namespace) -> None:
    datasets.load(options.name).to_csv(sys.stdout, index=False, lineterminator="\n")
