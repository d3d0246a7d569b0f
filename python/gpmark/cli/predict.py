"""Apply a saved model to the rows of a table."""

import argparse
import math

from gpmark.cli import _options, _outputs, _pictures
from gpmark.cli._outputs import Output


def numbers(text: str) -> list[float]:
    values = [float(number) for number in text.split(",")]
    if not all(map(math.isfinite, values)):
        raise ValueError(text)
    return values


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a file that `gpmark fit --out` or `save` wrote")
    _options.add_table(parser)
    parser.add_argument(
        "--size", type=int, metavar="NODES", help="use the best formula of at most this size"
    )
    parser.add_argument(
        "--allow-missing", action="store_true", help="predict nothing for rows with gaps"
    )
    _options.add_columns(parser, "--keep", "copy these columns beside the predictions")
    parser.add_argument("--probabilities", action="store_true", help="add each class's probability")
    parser.add_argument(
        "--interval", type=float, metavar="LEVEL", help="add low and high, at a level such as 0.9"
    )
    parser.add_argument("--out", metavar="FILE", help="write the CSV here")
    _pictures.add_plot(parser, "the predictions against the target column")
    system = parser.add_argument_group(
        "systems", "By default a free run, from the first values of the target column."
    ).add_mutually_exclusive_group()
    system.add_argument("--start", type=numbers, metavar="Y0,Y1", help="run from these values")
    system.add_argument("--steps", type=int, metavar="N", help="predict this many steps ahead")
    _options.add_times(parser.add_argument_group("differential equations, which also take --start"))
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    _outputs.check(
        Output(options.out),
        Output(options.plot, _pictures.FORMATS),
        inputs=[options.data, options.model],
    )
    from gpmark.cli._predicting import predict

    predict(options)
