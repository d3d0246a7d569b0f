"""Write a saved model as code that computes its predictions."""

import argparse

from gpmark.cli import _outputs
from gpmark.cli._outputs import Output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a file that `gpmark fit --out` or `save` wrote")
    parser.add_argument(
        "--to", required=True, choices=["python", "c", "sql", "excel", "latex", "infix"]
    )
    parser.add_argument(
        "--size", type=int, metavar="NODES", help="use the best formula of at most this size"
    )
    parser.add_argument("--target", metavar="COLUMN", help="which, of a model of several targets")
    parser.add_argument("--name", help="of the function in Python or C (default: formula)")
    parser.add_argument(
        "--header",
        metavar="A,B",
        help="the names of a sheet's columns, for excel (default: the inputs of the fit)",
    )
    parser.add_argument("--out", metavar="FILE", help="write it here")


def run(options: argparse.Namespace) -> None:
    if options.name is not None and options.to not in ("python", "c"):
        raise ValueError(f"--name is for python and c, not {options.to}")
    if options.header is not None and options.to != "excel":
        raise ValueError(f"--header is for excel, not {options.to}")
    _outputs.check(Output(options.out), inputs=[options.model])
    import csv

    from gpmark.io._files import write_atomically
    from gpmark.io._models import ModelFile
    from gpmark.io._models._equations import Equations

    models = {one.target: one for one in ModelFile.read_all(options.model)}
    name = next(iter(models)) if options.target is None and len(models) == 1 else options.target
    if name not in models:
        raise ValueError(f"--target must name one of the model's targets: {', '.join(models)}")
    saved = models[name]
    header = options.header and next(csv.reader([options.header], skipinitialspace=True))
    columns = saved.columns if saved.lags is None else (*saved.columns, saved.target)
    front = saved.front if options.size is None else saved.front.choose(options.size)
    if isinstance(front, Equations):
        text = front.export(options.to, options.name)
    else:
        text = saved.predictor(options.size).export(options.to, columns, options.name, header)
    if options.out:
        write_atomically(options.out, f"{text.rstrip()}\n".encode())
    else:
        print(text.rstrip())
