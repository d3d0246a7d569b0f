"""The experiments of Burks and Punch (2015)."""

from functools import partial

from gpmark.algorithms import DensityFitness
from gpmark.diversity import MarkerDensity, Monitor
from gpmark.experiments._experiment import Experiment

TRIALS = 100
BUDGET = 10_000_000
MARKER_GENERATIONS = 1000
PROBLEMS = ("mux-11", "parity-5", "quartic")
ALGORITHMS = ("standard", "alps", "age-fitness", "density-fitness")
TWO_LEVELS = "density-fitness, 2 levels"


def experiments(trials: int, seed: int, *, asides: bool = False) -> dict[str, Experiment]:
    """By the name of their folder. `asides` adds the three cells that only the text mentions."""
    to_solution = partial(Experiment, trials=trials, seed=seed, max_evaluations=BUDGET)
    return {
        "main": to_solution(PROBLEMS, ALGORITHMS),
        "two-levels": to_solution("quartic", {TWO_LEVELS: DensityFitness(marker_levels=2)}),
        "markers": Experiment(
            "quartic",
            ["standard", "density-fitness"],
            trials=trials,
            seed=seed,
            max_generations=MARKER_GENERATIONS,
            stop_when_solved=False,
            monitors=Monitor(MarkerDensity(), every=10),
        ),
        "parity-6": to_solution("parity-6", ALGORITHMS if asides else ALGORITHMS[2:]),
        "parity-7": to_solution("parity-7", ALGORITHMS[2:] if asides else ALGORITHMS[3:]),
        "parity-8": to_solution("parity-8", ALGORITHMS[3:]),
    }
