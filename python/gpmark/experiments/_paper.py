"""The experiments of Burks and Punch (2015), and the figures that they published."""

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

MUX, PARITY, QUARTIC = 80_304, 591_788, 481_249
UNSTATED = float("nan")
# The trials solved of 100, and their mean evaluations.
# The other algorithms' means on the three main problems are Table 2's factors times these three.
PUBLISHED = {
    ("mux-11", "standard"): (57, 17.89 * MUX),
    ("mux-11", "alps"): (98, 15.18 * MUX),
    ("mux-11", "age-fitness"): (100, 4.40 * MUX),
    ("mux-11", "density-fitness"): (100, MUX),
    ("parity-5", "standard"): (23, 5.67 * PARITY),
    ("parity-5", "alps"): (25, 7.98 * PARITY),
    ("parity-5", "age-fitness"): (97, 5.00 * PARITY),
    ("parity-5", "density-fitness"): (100, PARITY),
    ("quartic", "standard"): (56, 3.60 * QUARTIC),
    ("quartic", "alps"): (93, 4.49 * QUARTIC),
    ("quartic", "age-fitness"): (100, 2.23 * QUARTIC),
    ("quartic", "density-fitness"): (98, QUARTIC),
    ("quartic", TWO_LEVELS): (100, 1.9 * QUARTIC),
    ("parity-6", "standard"): (1, UNSTATED),
    ("parity-6", "alps"): (2, UNSTATED),
    ("parity-6", "age-fitness"): (6, 6.56e6),
    ("parity-6", "density-fitness"): (88, 3.08e6),
    ("parity-7", "age-fitness"): (1, UNSTATED),
    ("parity-7", "density-fitness"): (37, 4.48e6),
    ("parity-8", "density-fitness"): (6, 5.73e6),
}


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
