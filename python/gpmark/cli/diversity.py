"""Measure the diversity of a file with a tree on each line."""

import argparse
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from gpmark import Tree
from gpmark.cli import _options, _outputs, _pictures
from gpmark.cli._outputs import Output
from gpmark.io._data import Floats
from gpmark.io._files import drafted
from gpmark.run._measure import Measure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="- for standard input; blank lines and # comments are skipped")
    parser.add_argument(
        "--notation",
        default="gpmark",
        metavar="NAME",
        help="gpmark (default), infix, deap, gplearn",
    )
    parser.add_argument("--opaque", action="store_true", help="keep unknown functions by name")
    parser.add_argument(
        "--function",
        action="append",
        default=[],
        metavar="THEIRS=OURS",
        help="read a function of DEAP's or gplearn's as a built-in one, such as protectedDiv=%%",
    )
    parser.add_argument(
        "--measure",
        action="append",
        metavar="NAME[:SETTING=VALUE]",
        help="such as similarity:symmetric=true; may be repeated (default: all that need no data)",
    )
    parser.add_argument("--against", metavar="FILE", help="compare each tree with all of these")
    parser.add_argument(
        "--matrix", metavar="FILE", help="save the first pairwise measure's matrix (.csv, .npy)"
    )
    _pictures.add_plot(parser, "that matrix as a clustered heat map")
    parser.add_argument("--threads", type=int, metavar="N", help="default: as many as help")
    _options.add_json(parser)


def run(options: argparse.Namespace) -> None:
    from gpmark.diversity import ExcessSimilarity, PairMeasure

    _outputs.check(
        Output(options.plot, _pictures.FORMATS),
        Output(options.matrix, (".csv", ".npy")),
        inputs=[options.file, options.against],
    )
    measures = _measures(options)
    pairwise = [measure for measure in measures if isinstance(measure, PairMeasure)]
    if not pairwise and (options.matrix or options.plot or options.against):
        raise ValueError("--matrix, --plot and --against need a similarity or a distance")
    if options.plot and options.against:
        raise ValueError("--plot draws one population, so it cannot go with --against")
    trees = _trees(options.file, 1 if options.against else 2, options)
    others = _trees(options.against, 1, options) if options.against else None
    if options.plot:
        from gpmark.plots._heatmap import heatmap, require_drawable

        require_drawable(len(trees))
    if options.matrix or options.plot:
        matrix = pairwise[0].matrix(trees, others, threads=options.threads)
    if options.matrix:
        _save_matrix(matrix, options.matrix)
    if options.plot:
        draw = partial(heatmap, matrix, measure=pairwise[0])
        _pictures.save(options.plot, lambda figure: draw(ax=figure.add_subplot()))
    facts: dict[str, Any] = {"trees": len(trees)}
    facts["mean_size"] = sum(tree.size for tree in trees) / len(trees)
    for measure in measures:
        if isinstance(measure, PairMeasure):
            facts |= measure.readings(trees, others, threads=options.threads)
        elif isinstance(measure, ExcessSimilarity):
            facts |= zip(measure.columns(), measure._values(trees, options.threads), strict=True)
        else:
            facts |= measure.readings(trees)
    if options.json:
        _options.print_json(facts)
        return
    width = max(map(len, facts)) + 2
    for name, value in facts.items():
        print(f"{name:<{width}}{value:{'' if isinstance(value, int) else '.6g'}}")


def _measures(options: argparse.Namespace) -> list[Measure]:
    from gpmark.diversity._monitors import BY_NAME, as_monitors

    usable = [name for name, measure in BY_NAME.items() if measure.reads == "trees"]
    measures = [cast(Measure, m.measure) for m in as_monitors(options.measure or usable)]
    for measure in measures:
        if measure.name not in usable:
            raise ValueError(
                f"{measure.name} needs a run; the measures of trees are {', '.join(usable)}"
            )
    return measures


def _trees(path: str, fewest: int, options: argparse.Namespace) -> list[Tree]:
    from gpmark.diversity import read_trees

    functions = {}
    for assignment in options.function:
        theirs, has_value, ours = assignment.partition("=")
        if not has_value:
            raise ValueError(f"--function {assignment}: expected THEIRS=OURS")
        functions[theirs] = ours or None
    trees = read_trees(path, notation=options.notation, opaque=options.opaque, functions=functions)
    if len(trees) < fewest:
        wanted = "two trees" if fewest == 2 else "one tree"
        raise ValueError(f"{path} must hold at least {wanted}, not {len(trees)}")
    return trees


def _save_matrix(matrix: Floats, path: str) -> None:
    with drafted(path) as file:
        if path.lower().endswith(".npy"):
            # Given the file itself, NumPy writes through C's stdio and can miss a full disk.
            np.save(cast(Any, SimpleNamespace(write=file.write)), matrix)
        else:
            np.savetxt(file, matrix, fmt="%.17g", delimiter=",")
