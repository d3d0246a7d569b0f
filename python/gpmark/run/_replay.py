"""Whether a user's functions still do what they did in a stored run."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gpmark._core import Tree, __version__
from gpmark.algorithms import Algorithm, DensityLexicase, Pareto
from gpmark.io._data import Columns, Floats
from gpmark.problems import Problem
from gpmark.problems._custom import Custom
from gpmark.run._budget import Budget
from gpmark.run._evolve import evolve
from gpmark.run._identity import Identity
from gpmark.run._population import Population

Scores: TypeAlias = dict[str, dict[str, float]]
"""For "fitness", "errors" or "behavior", a number for each of some trees' texts."""

TREES, PER_CASE_TREES = 16, 4
GENERATIONS = 10
# A function that differs from the record counts as changed, and not noisy, if so many reruns agree.
REPEATS = 3
# Another machine may round differently.
is_close = partial(np.isclose, rtol=1e-9, atol=1e-20, equal_nan=True)


class Record(NamedTuple):
    """What is known of a stored run."""

    scores: Scores
    history: Columns
    """Its first rows. Without any, nothing is replayed."""
    seed: int
    version: str
    """Of the gpmark that began it."""


class Difference(NamedTuple):
    text: str
    is_noise: bool


def per_case_scores(problem: Problem, trees: Sequence[Tree]) -> Scores:
    """A record of the errors and behavior functions, which a run does not otherwise keep."""
    scores = {}
    for role in ("errors", "behavior"):
        # A function that fails is for the run to report, if the run needs it.
        with suppress(Exception):
            if getattr(problem, role, None) and (texts := list(map(str, trees[:PER_CASE_TREES]))):
                sums = _per_case(problem, role, texts).tolist()
                scores[role] = dict(zip(texts, sums, strict=True))
    return scores


def difference(problem: Problem, options: Mapping[str, Any], record: Record) -> Difference | None:
    """Scores the record's trees again, and replays its start. `options` are those of `evolve`."""
    if Identity.of(problem=problem).has_hooks:
        for role, scores in record.scores.items():
            rescore = partial(_rescore, problem, role, list(scores))
            stored = {f"the {role} of a stored tree": np.array(list(scores.values()))}
            if scores and (found := _compare(stored, rescore)):
                return found
    return _replay(problem, options, record)


def _per_case(problem: Any, role: str, trees: list[str]) -> Floats:
    """A weighted sum of the row that the custom problem's function gives each tree."""

    def summed(batch: Any) -> Any:
        rows = np.nan_to_num(np.asarray(getattr(problem, role)(batch), float), posinf=0, neginf=0)
        with np.errstate(all="ignore"):
            return rows @ np.linspace(1, 2, rows.shape[1])

    return np.asarray(replace(problem, score=summed, maximize=True).fitness(trees))


def _rescore(problem: Problem, role: str, trees: list[str], attempt: int) -> list[Floats]:
    # Each attempt has another batch, which shows a score that depends on the rest of its batch.
    batch = trees + trees[:1] * attempt
    # Fitness comes first, as in a run: the other functions may look up what it has computed.
    fitness = problem.fitness(batch)
    return [(fitness if role == "fitness" else _per_case(problem, role, batch))[: len(trees)]]


def _replay(problem: Problem, options: Mapping[str, Any], record: Record) -> Difference | None:
    algorithm, stored = options["algorithm"], record.history
    monitors = [one for one in options["monitors"] if Identity.of(monitor=one).has_hooks]
    is_alike = _breeds_alike(problem, algorithm, record.version)
    if not is_alike and _has_new_markers(problem, algorithm):
        monitors = []  # They may read the density, which differs from the first generation on.
    # The first generation shows what the fitness function does. Other hooks need more.
    is_unrecorded = getattr(problem, "errors", None) and "errors" not in record.scores
    needs_more = monitors or Identity.of(algorithm=algorithm).has_hooks or is_unrecorded
    rows = min(len(stored["mean_size"]), 1 + GENERATIONS if needs_more and is_alike else 1)
    if not rows or not (needs_more or Identity.of(problem=problem).has_hooks):
        return None
    names = ["mean_size", "mean_fitness", "best_fitness"]
    names += [name for one in monitors for name in one.columns if name in stored]
    budget = Budget(options.get("max_evaluations"), options.get("max_generations"))
    budget = budget.of_each(options.get("islands", 1))
    algorithm = algorithm._for_problem(problem)._effective(problem.boolean)
    algorithm = algorithm._for_budget(budget, problem.boolean)
    seen: list[Population] = []
    arguments: dict[str, Any] = {
        **options,
        "algorithm": _watched(algorithm, seen),
        "callback": seen.append,
        "monitors": monitors,
        "max_generations": rows - 1,
        "max_time": None,
        "stop_when_solved": False,
    }

    def run(attempt: int) -> list[Floats]:
        history = evolve(problem, seed=record.seed, progress=False, **arguments).history_columns
        valid = rows
        if record.version == "0.1.0" and any("founders" in vars(one) for one in seen):
            valid = 1  # A hook has read the founders, and that version numbered only the first.
        if not is_alike and history["mean_size"][0] != stored["mean_size"][0]:
            valid = 0  # That version began with other trees.
        seen.clear()
        return [np.r_[np.resize(history[name], valid), stored[name][valid:rows]] for name in names]

    return _compare({f"{name} at the start": stored[name][:rows] for name in names}, run)


def _watched(algorithm: Algorithm, seen: list[Population]) -> Algorithm:
    """With hooks that add each population that they get to `seen`."""

    def call(hook: Callable[..., Any], population: Population, *others: Any) -> Any:
        seen.append(population)
        return hook(population, *others)

    def watched(setting: Any) -> Any:
        return partial(call, setting) if callable(setting) else setting

    if isinstance(algorithm, Pareto):
        algorithm = replace(algorithm, objectives=list(map(watched, algorithm.objectives)))
    return replace(algorithm, parents=watched(algorithm.parents))


def _breeds_alike(problem: Problem, algorithm: Algorithm, version: str) -> bool:
    """Whether that version of gpmark bred the same trees from a seed as this one does."""
    if version != "0.1.0":
        return version == __version__
    # Since then larger Pareto tournaments and some defaults have changed.
    is_changed = isinstance(algorithm, DensityLexicase) or algorithm.tournament_size > 2
    return not (is_changed or _has_new_markers(problem, algorithm))


def _has_new_markers(problem: Problem, algorithm: Algorithm) -> bool:
    """Version 0.1.0 gave a custom problem with Boolean errors the markers for real cases."""
    is_default = getattr(algorithm, "marker_levels", None) is None
    return is_default and isinstance(problem, Custom) and problem.boolean


def _compare(stored: Columns, measure: Callable[[int], list[Floats]]) -> Difference | None:
    """`measure` takes the number of an attempt. A stored NaN was not measured."""
    attempts, noise = [measure(0)], None
    for at, (name, old) in enumerate(stored.items()):
        new = attempts[0][at]
        if not (differs := ~(np.isnan(old) | is_close(old, new))).any():
            continue
        attempts += map(measure, range(len(attempts), 1 + REPEATS))
        if all(is_close(new, attempt[at]).all() for attempt in attempts):
            change = f"{name} was {old[differs][0]:.12g} and is now {new[differs][0]:.12g}"
            return Difference(f"a function of yours has changed, as {change}", False)
        text = f"{name} differs each time, so a noisy function of yours is taken to be unchanged"
        noise = noise or Difference(text, True)
        if name.startswith(("mean_", "best_")):
            break  # The monitors see other trees.
    return noise
