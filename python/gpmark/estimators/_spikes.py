"""Lone wild values in a trajectory or a record, which least squares would bend the equations to."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gpmark._messages import joined
from gpmark.estimators._trajectories import FEWEST_IN_ALL, FEWEST_ROWS, Trajectory
from gpmark.io._data import Columns, Floats

# A spike passes the range of its four neighbours by over so many times that range, so many
# deviations of the noise, and this share of the signal's usual range.
RANGES, DEVIATIONS, SHARE = 2.0, 8.0, 0.2
MOST_WILD = 0.02
SHOWN = 3


def _is_spike(values: Floats) -> NDArray[np.bool_]:
    """Never at an end, where a quick transient looks the same."""
    windows = sliding_window_view(np.pad(values, 2, mode="edge"), 5)[:, [0, 1, 3, 4]]
    low, high = windows.min(axis=1), windows.max(axis=1)
    # For white noise, the median size of a second difference is 1.65 deviations.
    noise = np.median(np.abs(np.diff(values, 2))) / 1.65
    least = max(DEVIATIONS * noise, SHARE * np.ptp(np.quantile(values, [0.1, 0.9])))
    excess = np.maximum(values - high, low - values)
    return np.asarray(excess > np.maximum(RANGES * (high - low), least))


def _rows(run: Trajectory, rows: NDArray[np.intp]) -> Trajectory:
    states, inputs = ({name: own[rows] for name, own in part.items()} for part in run[1:])
    return Trajectory(run.t[rows], states, inputs)


def without_spikes(runs: list[Trajectory]) -> tuple[list[Trajectory], str | None]:
    """The rows that are left, and a note on the others."""
    kept, found = [], []
    for run in runs:
        spikes = {name: _is_spike(values) for name, values in run.states.items()}
        is_kept = ~np.any(list(spikes.values()), axis=0)
        # A pulse of an input may well cause one.
        for pulses in map(_is_spike, run.inputs.values()):
            is_kept |= pulses | np.roll(pulses, 1)
        for name, own in spikes.items():
            found += [f"{name} at t = {time:g}" for time in run.t[own & ~is_kept]]
        rows = np.flatnonzero(is_kept)
        # A row's inputs go with it, so a simulation cannot cross the gap.
        parts = np.split(rows, np.flatnonzero(np.diff(rows) > 1) + 1) if run.inputs else [rows]
        kept += [_rows(run, part) for part in parts if len(part) >= FEWEST_ROWS]
    if not found or sum(len(run.t) for run in kept) < FEWEST_IN_ALL:
        return runs, None
    listed = joined(found, SHOWN)
    return kept, f"{len(found)} lone value(s) far from the others were left out: {listed}"


def _is_wild(values: Floats) -> NDArray[np.bool_]:
    """A sampled system may jump from row to row, so these must also dwarf all its other values."""
    if len(values) < FEWEST_IN_ALL or (is_spike := _is_spike(values)).all():
        return np.zeros(len(values), np.bool_)
    low, high = values[~is_spike].min(), values[~is_spike].max()
    return np.asarray(np.maximum(values - high, low - values) > RANGES * (high - low))


def mend_spikes(inputs: Columns, outputs: Columns) -> tuple[NDArray[np.intp], dict[str, str]]:
    """Replaces each wild value in `outputs` by the one before it. Returns their rows and notes."""
    rows, notes = np.empty(0, np.intp), {}
    for name, values in outputs.items():
        own = np.flatnonzero(_is_wild(values))
        # A signal may consist of pulses, and a pulse of an input may cause one after any dead time.
        is_rare = 0 < len(own) <= 1 + MOST_WILD * len(values) and np.ptp(np.delete(values, own)) > 0
        if is_rare and not any(_is_wild(signal).any() for signal in inputs.values()):
            values[own], rows = values[own - 1], np.union1d(rows, own)
            listed = joined(own, SHOWN)
            notes[name] = f"left out {len(own)} lone wild value(s) of {name!r}, at index {listed}"
    return rows, notes
