"""Pictures of runs, experiments, trees and models. Each takes a matplotlib `ax` and returns it."""

from gpmark.plots._effects import effect, effects
from gpmark.plots._heatmap import heatmap
from gpmark.plots._history import diversity, fitness, marker_density, overview, size
from gpmark.plots._lineage import lineage
from gpmark.plots._models import confusion, front, predictions, simulation
from gpmark.plots._residuals import residuals
from gpmark.plots._studies import critical_difference, grid
from gpmark.plots._trajectories import paths, phase_portrait
from gpmark.plots._tree import tree

__all__ = [
    "confusion",
    "critical_difference",
    "diversity",
    "effect",
    "effects",
    "fitness",
    "front",
    "grid",
    "heatmap",
    "lineage",
    "marker_density",
    "overview",
    "paths",
    "phase_portrait",
    "predictions",
    "residuals",
    "simulation",
    "size",
    "tree",
]
