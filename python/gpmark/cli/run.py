"""Evolve a solution to one problem."""

import argparse
import dataclasses
from typing import Any

import numpy as np

from gpmark import Result, algorithms, evolve, problems
from gpmark.cli import _options, _outputs, _pictures
from gpmark.cli._cluster import add_scheduler, connected
from gpmark.cli._outputs import Output
from gpmark.io._files import write_atomically
from gpmark.run._islands import MIGRANTS, MIGRATION_INTERVAL
from gpmark.run._result import OWN_COLUMNS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", help=problems.NAMES)
    parser.add_argument(
        "--algorithm",
        metavar="NAME",
        help=f"{', '.join(algorithms.BY_NAME)} (default: {algorithms.get().name}, and "
        f"{algorithms.get(circuit=True).name} for a circuit)",
    )
    parser.add_argument(
        "--population-size", type=_options.count, metavar="N", help="default: the algorithm's"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other setting of the algorithm, such as max_size=100",
    )
    parser.add_argument("--seed", type=int, help="default: a random one, which is printed")
    parser.add_argument("--threads", type=int, metavar="N", help="default: as many as help")
    parser.add_argument(
        "--monitor",
        action="append",
        default=[],
        metavar="NAME[:SETTING=VALUE][@EVERY]",
        help="a measure to follow, such as marker-density or similarity@10; may be repeated",
    )
    parser.add_argument("--checkpoint", metavar="FILE", help="keep the run there; rerun to resume")
    parser.add_argument("--history", metavar="FILE", help="save a row for each generation (.csv)")
    parser.add_argument("--save-trees", metavar="FILE", help="save the last trees, one on a line")
    _pictures.add_plot(parser, "fitness, size and the monitors")
    _add_genealogy(parser.add_argument_group("genealogy"))
    _add_islands(parser.add_argument_group("islands"))
    _options.add_budget(parser)
    _options.add_json(parser)


def _add_genealogy(group: "argparse._ArgumentGroup") -> None:
    group.add_argument(
        "--genealogy",
        metavar="FOLDER",
        help="save every tree's parents and operator as Parquet, and show each operator's success",
    )
    group.add_argument("--genealogy-trees", action="store_true", help="save each tree's text too")
    formats = ", ".join(_pictures.FORMATS)
    group.add_argument("--lineage", metavar="FILE", help=f"draw the best tree's line ({formats})")


def _add_islands(group: "argparse._ArgumentGroup") -> None:
    for name, default, meaning in (
        ("--islands", 1, "populations that exchange trees"),
        ("--migration-interval", MIGRATION_INTERVAL, "generations between exchanges"),
        ("--migrants", MIGRANTS, "trees that each island sends"),
    ):
        text = f"{meaning} (default: {default})"
        group.add_argument(name, type=int, default=default, metavar="N", help=text)
    add_scheduler(group)


def run(options: argparse.Namespace) -> None:
    _outputs.check(
        Output(options.checkpoint),
        Output(options.history, (".csv",)),
        Output(options.save_trees),
        Output(options.plot, _pictures.FORMATS),
        Output(options.lineage, _pictures.FORMATS),
        inputs=[options.problem],
    )
    problem = problems.get(options.problem)
    try:
        with connected(options.scheduler, options.checkpoint) as client:
            result = evolve(
                problem,
                _algorithm(options, problem),
                seed=options.seed,
                threads=options.threads,
                islands=options.islands,
                migration_interval=options.migration_interval,
                migrants=options.migrants,
                executor=client,
                monitors=options.monitor,
                genealogy=options.genealogy or bool(options.lineage),
                genealogy_trees=options.genealogy_trees,
                checkpoint=options.checkpoint,
                **_options.budget(options),
            )
    except BaseException as error:
        # Neither Ctrl-C nor a checkpoint that cannot be saved should cost the run so far.
        if (so_far := getattr(error, "result", None)) is not None:
            _report(so_far, options)
        raise
    _report(result, options)


def _algorithm(options: argparse.Namespace, problem: problems.Problem) -> algorithms.Algorithm:
    settings: dict[str, Any] = {}
    if options.population_size is not None:
        settings["population_size"] = options.population_size
    for assignment in options.set:
        name, has_value, text = assignment.partition("=")
        if not has_value:
            raise ValueError(f"--set {assignment}: expected NAME=VALUE")
        settings[name.replace("-", "_")] = _options.setting(text)
    return dataclasses.replace(
        algorithms.get(options.algorithm, circuit=problem.is_circuit), **settings
    )


def _report(result: Result, options: argparse.Namespace) -> None:
    try:
        _print(result, options.json, bool(options.genealogy and result.population))
    finally:
        # Standard output may be a closed pipe or a full disk.
        _save(result, options)


def _save(result: Result, options: argparse.Namespace) -> None:
    if options.history:
        write_atomically(options.history, result.history.to_csv(index=False).encode())
    if options.save_trees:
        lines = "".join(f"{tree}\n" for tree in result.population)
        write_atomically(options.save_trees, lines.encode())
    if options.plot:
        from gpmark.plots import overview

        _pictures.save(options.plot, lambda figure: overview(result, figure=figure))
    if options.lineage and result.population:
        from gpmark.plots import lineage

        def draw(figure: Any) -> None:
            figure.set_size_inches(8.4, 4.2)
            lineage(result, ax=figure.add_subplot())

        _pictures.save(options.lineage, draw)


def _last_readings(result: Result) -> dict[str, float]:
    columns = result.history_columns
    taken = {name: columns[name][~np.isnan(columns[name])] for name in columns}
    return {n: float(v[-1]) for n, v in taken.items() if n not in OWN_COLUMNS and len(v)}


def _print(result: Result, as_json: bool, has_operators: bool) -> None:
    facts = {
        "problem": result.problem.name,
        "algorithm": result.algorithm.name,
        "seed": result.seed,
        "solved": result.solved,
        "stop_reason": result.stop_reason,
        "fitness": result.fitness,
        "test_fitness": result.test_fitness,
        "evaluations": result.evaluations,
        "generations": result.generations,
        "seconds": round(result.seconds, 3),
        "size": result.best.size,
        "best": str(result.best),
    }
    if result.problem.is_circuit:
        facts |= {
            "gates": result.best.gates,
            "netlist": result.best.to_netlist(result.problem.outputs),
        }
    readings = _last_readings(result)
    operators = result.operator_success() if has_operators else None
    if as_json:
        facts |= {} if operators is None else {"operators": operators.to_dict("index")}
        _options.print_json(facts | ({"monitors": readings} if readings else {}))
        return
    facts |= {"solved": "yes" if result.solved else "no", "evaluations": f"{result.evaluations:,}"}
    facts |= {name: f"{value:.6g}" for name, value in readings.items()}
    if netlist := facts.pop("netlist", None):
        del facts["best"]  # It repeats every shared gate.
    width = max(map(len, facts)) + 1
    for name, value in facts.items():
        if value is not None:
            print(f"{name.replace('_', ' '):<{width}}{value}")
    if netlist:
        print(f"\n{netlist}")
    if operators is not None:
        table = operators.rename_axis(None).to_string(float_format="{:.1%}".format, na_rep="")
        print(f"\n{table}")
