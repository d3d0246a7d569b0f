"""Many trials: running them, keeping them, and comparing algorithms on them."""

from gpmark.experiments._experiment import Experiment
from gpmark.experiments._grid import Grid
from gpmark.experiments._results import Results

__all__ = ["Experiment", "Grid", "Results"]
