"""`gpmark fit --task ode`, and `gpmark predict` with such a model."""

import argparse
import sys
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from gpmark._messages import joined
from gpmark.cli import _columns, _ode_units, _options, _pictures, _predictions_output
from gpmark.cli._fit_report import SEARCH, SHOWN_DIGITS, constant, labelled
from gpmark.cli._options import say
from gpmark.cli._tasks import Values
from gpmark.io._data import Columns, Floats
from gpmark.io._models import ModelFile
from gpmark.io._models._equations import Comparison, Equations, r_squared
from gpmark.io._tables import NotNumbers, TableFile, find_clock, refuse_summaries


def _runs(table: TableFile, clock: str, t: Floats, label: str | None, kept: Values) -> list[Values]:
    """The places of each trajectory's rows, among those that are `kept`."""
    codes = np.zeros(len(t), int) if label is None else table.levels(label)[0]
    if (is_unnamed := kept & (codes < 0)).any():
        raise ValueError(f"column {label!r}, row {table.rows[is_unnamed.argmax()]}: it is empty")
    rows = np.flatnonzero(kept)
    rows = rows[np.argsort(pd.factorize(codes[rows])[0], kind="stable")]
    ends = [0, *np.flatnonzero(np.diff(codes[rows])) + 1, len(rows)]
    runs = [rows[start:end] for start, end in pairwise(ends)]
    for run in runs:
        if len(late := run[1:][np.diff(t[run]) <= 0]):
            raise ValueError(
                f"column {clock!r}, row {table.rows[late[0]]}: the time repeats or goes back. Sort "
                "the rows, or name the column that tells trajectories apart with --trajectory"
            )
    return runs


def _clock(table: TableFile, given: str | None, others: Sequence[str]) -> str:
    if given is not None:
        return table.find(given)
    usual = [name for name in table.names if name.lower() in ("t", "time") and name not in others]
    if len(found := usual or find_clock(table, others).columns) != 1:
        raise ValueError("name the column of the times with --time")
    return found[0]


def _inputs(table: TableFile, chosen: list[str], skipped: set[str]) -> Columns:
    if taken := skipped.intersection(chosen):
        raise ValueError(f"--inputs cannot name {min(taken)!r}, which has another use")
    columns = {name: table.numbers(name) for name in chosen}
    for name in () if chosen else (name for name in table.names if name not in skipped):
        try:
            values = table.numbers(name)
        except NotNumbers as error:
            table.notes.append(f"left out {name!r}, which holds {error.kind}")
            continue
        if pd.Series(values).nunique() > 1:
            columns[name] = values
        else:
            table.notes.append(f"left out {name!r}, which never changes")
    counters = () if chosen else table.row_counters(columns, len(columns) + 1, np.zeros(len(table)))
    return {name: values for name, values in columns.items() if name not in counters}


def fit(model: Any, options: argparse.Namespace) -> None:
    """`model` has the options that every task takes."""
    from gpmark.cli._cluster import connected
    from gpmark.cli._fitting import interruption_of
    from gpmark.estimators._spikes import without_spikes
    from gpmark.estimators._trajectories import FEWEST_ROWS

    if options.holdout and options.holdout[0]:
        raise ValueError("--holdout is not for ode; score other trajectories with gpmark predict")
    if options.export in ("sql", "excel", "dot"):
        raise ValueError(f"differential equations cannot be exported to {options.export}")
    table = _columns.read(options)
    names = list(dict.fromkeys(_columns.named(table, options.target)))
    clock, label = (
        _clock(table, options.time, names),
        options.trajectory and table.find(options.trajectory),
    )
    if clock in names:
        raise ValueError(f"{clock!r} holds the times, so it cannot be a state")
    skipped = {*names, clock, label, *_columns.named(table, options.ignore)}
    chosen = _columns.named(table, options.inputs)
    unit = _ode_units.time_unit(table, clock, options)
    t = _ode_units.times(table, clock, unit or "s")
    states = {name: table.numbers(name) for name in names}
    # The time may drive a system too.
    inputs = {clock: t} if clock in chosen else {}
    if chosen != [clock]:
        inputs |= _inputs(table, [name for name in chosen if name != clock], skipped)
    refuse_summaries(table, states | inputs)
    remedy = None if options.drop_missing else "fill it in, or give --drop-missing"
    kept = _columns.complete_rows(table, {clock: t} | states | inputs, remedy)
    table.notes += [f"left out {np.sum(~kept):,} row(s) with missing values"] * (not kept.all())
    runs = _runs(table, clock, t, label, kept)
    if label and 0 < len(shortest := min(runs, key=len)) < FEWEST_ROWS:
        raise ValueError(
            f"column {label!r}, row {table.rows[shortest[0]]}: that trajectory has only "
            f"{len(shortest)} row(s), and needs {FEWEST_ROWS}"
        )
    data: list[Any] = [[t[run] for run in runs]]
    data += [
        [pd.DataFrame(own, range(len(t))).iloc[run] for run in runs] for own in (states, inputs)
    ]
    settings = {name: getattr(options, name) for name in ("order", "interpolation")}
    settings["form"] = options.form and [part.strip() or None for part in options.form.split(";")]
    settings["units"] = _ode_units.units(table, clock, unit, [*states, *inputs], options)
    settings["time_unit"] = unit
    model.set_params(**{name: value for name, value in settings.items() if value is not None})
    for note in table.notes:
        say(f"note: {note}")
    driven = f", driven by {joined(inputs)}" * bool(inputs)
    say(f"{kept.sum():,} row(s) in {len(runs):,} path(s); equations for {joined(names)}{driven}")
    started = time.perf_counter()
    with (
        connected(options.scheduler, options.checkpoint) as model.executor,
        warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught,
    ):
        interruption = interruption_of(model.fit, *data)
    for warning in caught:
        table.notes.append(str(warning.message))
        say(f"note: {warning.message}")
    model.target_name_, model._notation = clock, table.notation
    own, seconds = model._equations, time.perf_counter() - started
    model._front = own = replace(own, layout=structs.replace(own.layout, trajectory=label))
    fitted = without_spikes(model._trajectories(*data))[0]
    compared = [one.compared_with(own) for one in fitted]
    facts: dict[str, Any] = {"task": "ode", "states": names, "inputs": list(inputs)}
    facts |= {
        "notes": table.notes,
        "rows": int(kept.sum()),
        "scores": {"r2": r_squared(compared)},
        "seed": model.seed_,
    }
    facts |= {"evaluations": model.evaluations_, "seconds": round(seconds, 3), "saved": None}
    # A full disk must not cost the printed formulas, nor a closed pipe the files.
    try:
        if options.out:
            model.save(options.out)
            facts["saved"] = options.out
        if options.plot:
            _draw(options.plot, own, compared)
        if options.report:
            model.report(options.report, *data)
    finally:
        _report(model, facts, options)
    if interruption:
        raise interruption


def _draw(path: str, own: Equations, compared: list[Comparison]) -> None:
    from gpmark.plots._trajectories import draw_paths, draw_portrait

    def fill(figure: Any) -> None:
        figure.set_size_inches(11.5, 4.6)
        left, right = figure.subplots(ncols=2, width_ratios=(3, 2))
        draw_paths(own.layout, compared, left)
        draw_portrait(own, compared, right)

    _pictures.save(path, fill)


def _report(model: Any, facts: dict[str, Any], options: argparse.Namespace) -> None:
    own, constants = model._equations, model.constants_.to_dict("index")
    if options.json:
        facts |= {"size": own.choice.size, "formula": model.formula_, "horizon": model.horizon_}
        facts |= {"form": "\n".join(own.lines(model.forms_)), "constants": constants}
        _options.print_json(facts | {"front": model.front_.to_dict("records")})
        return
    lines = [f"  size  {'loss':>10}  equations"]
    for one in own.members:
        mark, text = (
            "*" if one is own.choice else " ",
            "; ".join(own.lines(one.trees, SHOWN_DIGITS)),
        )
        lines.append(f"{mark} {one.size:>4}  {one.loss:>10.4g}  {text}")
    values = ", ".join(constant(name, one) for name, one in constants.items())
    entries = {
        "search": SEARCH.format(**facts),
        "score": f"R² {facts['scores']['r2']:.5g} on a simulation of the training rows",
        "horizon": f"simulations of up to {model.horizon_:,} rows were fitted",
        "form": values and "; ".join(own.lines(model.forms_)),
        "where": values and f"{values} (standard errors)",
        "saved": facts["saved"],
    }
    lines += ["", *labelled(entries)]
    print(*lines, "", model.formula_, sep="\n", file=sys.stderr if options.export else sys.stdout)
    if options.export:
        print(model.export(options.export))


def predict(
    saved: ModelFile, table: TableFile, kept: dict[str, Any], options: argparse.Namespace
) -> None:
    """Simulates each trajectory from `--start`, or from its first measured rows."""
    own = saved.front if options.size is None else saved.front.choose(options.size)
    assert isinstance(own, Equations)
    names, count = own.layout.states, len(own.layout.scales)
    fitted = saved.target if table.matches(saved.target) else None
    clock = _clock(table, options.time or fitted, saved.columns)
    t, label = _ode_units.times(table, clock, own.layout.time_unit), options.trajectory
    if not label and own.layout.trajectory and table.matches(own.layout.trajectory):
        label = own.layout.trajectory
    inputs = {name: t if name == clock else table.numbers(name) for name in own.layout.inputs}
    refuse_summaries(table, inputs)
    every = _columns.complete_rows(table, {clock: t} | inputs, "fill it in")
    blank = np.full(len(t), np.nan)
    measured = np.column_stack(
        [table.numbers(one) if table.matches(one) else blank for one in names]
    )
    if options.start is not None and len(options.start) not in (len(names), count):
        raise ValueError(f"--start must hold {joined(own.variables[:count])}")
    simulated, compared = np.empty((len(t), count)), []
    for run in _runs(table, clock, t, label and table.find(label), every):
        given = [values[run] for values in inputs.values()]
        known = int(np.append(np.isnan(measured[run]).any(axis=1), True).argmax())
        if options.start is not None:
            start = np.pad(options.start, (0, count - len(options.start)))
            simulated[run] = own.run(t[run], start, given)
        elif known:
            simulated[run] = own.follow(t[run], list(measured[run[:known]].T), given)
        else:
            raise ValueError(
                f"a simulation needs the first values of {joined(names)}: put them in row "
                f"{table.rows[run[0]]}, or give --start"
            )
        compared.append((t[run], measured[run], simulated[run]))
    if (is_lost := np.isnan(simulated).any(axis=1)).any():
        table.notes.append(f"the simulation fails from row {table.rows[is_lost.argmax()]} on")
    has_more_than_starts = (~np.isnan(measured).any(axis=1)).sum() > len(compared)
    scores = {"r2": r_squared(compared)} if has_more_than_starts else None
    if options.plot:
        if scores is None:
            raise ValueError(f"--plot needs the measured values of {joined(names)}")
        _draw(options.plot, own, compared)
    results = {f"prediction({name})": simulated[:, at] for at, name in enumerate(names)}
    columns = _predictions_output.beside(kept, results)
    for note in dict.fromkeys(table.notes):
        say(f"note: {note}")
    if scores:
        say(f"against {joined(names)}: R² {scores['r2']:.5g}")
    _predictions_output.write(columns, scores, options)
