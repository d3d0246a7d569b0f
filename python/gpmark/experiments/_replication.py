"""Our trials beside the paper's tables and figures."""

from collections.abc import Mapping
from functools import partial
from importlib import resources
from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from gpmark._core import pooled_test
from gpmark.experiments._cells import CELL
from gpmark.experiments._figures import Figures
from gpmark.experiments._inference import fisher_p
from gpmark.experiments._paper import ALGORITHMS, PROBLEMS, TRIALS
from gpmark.experiments._report import BEST_FITNESS, TESTS, tests_table
from gpmark.experiments._results import Results
from gpmark.experiments._statistics import PAPERS_BASELINE, summarise
from gpmark.experiments._text import MISSING, comparison_text, count, number
from gpmark.pages._page import Plot, Section, Table
from gpmark.plots import marker_density
from gpmark.plots._axes import column_label

SIGNIFICANCE = 0.001
STANDARD_ERRORS = 5
FEWEST_SOLVED = 20
RULE = (
    f"A cell agrees when Fisher's exact test of its solved count against the paper's gives p > "
    f"{SIGNIFICANCE} and, where the paper solved at least {FEWEST_SOLVED}, the two means "
    f"differ by less than {STANDARD_ERRORS} of our standard errors (z). Means are of the solved "
    "trials. Expected evaluations are all that were spent, divided by the successes."
)
POOLED = (
    "Cells that each agree can still lean one way. This Cochran-Mantel-Haenszel test pools their "
    f"solved counts against the paper's. Its p is exact, and agreement is p > {SIGNIFICANCE}."
)
MEANS = "Mean evaluations of the solved trials alone, as in the paper, with its 95% interval."


def verdict(p: float, z: float, solved: int, trials: int, paper_solved: int) -> str:
    if p <= SIGNIFICANCE:
        return "DIFFERS in rate"
    if paper_solved < FEWEST_SOLVED or abs(z) < STANDARD_ERRORS:
        return "agrees"
    # Times to a solution have a long tail, which the few trials of a short run often miss.
    is_short = trials < TRIALS and solved < FEWEST_SOLVED
    return "rate agrees; too few for the mean" if is_short else "DIFFERS in mean"


def published() -> pd.DataFrame:
    """For each of the paper's cells, the trials solved of 100 and their mean evaluations."""
    with resources.files(__package__).joinpath("published.csv").open("rb") as file:
        paper = pd.read_csv(file, comment="#")
    paper["paper_mean"] = paper.pop("factor") * paper.pop("base")
    return paper


def cell_table(results: Mapping[str, Results]) -> Table:
    """Tables 3 and 4, and the variant with two levels."""
    trials = pd.concat(part.trials for name, part in results.items() if name != "markers")
    ours = summarise(trials)
    kept = "trials solved mean_evaluations standard_error expected_evaluations factor"
    data = published().merge(ours[[*CELL, *kept.split(), "expected_factor"]])
    counts = zip(data["solved"], data["trials"], data["paper_solved"], strict=True)
    data["fisher_p"] = [fisher_p(*three, TRIALS) for three in counts]
    data["z"] = (data["mean_evaluations"] - data["paper_mean"]) / data["standard_error"]
    data["verdict"] = list(
        map(verdict, *(data[c] for c in ("fisher_p", "z", "solved", "trials", "paper_solved")))
    )

    def describe(row: Any) -> dict[str, str]:
        error = "" if row.solved < 2 else f" ± {count(row.standard_error)}"
        return {
            "problem": row.problem,
            "algorithm": row.algorithm,
            "solved": f"{row.solved}/{row.trials}",
            "paper's": f"{row.paper_solved}/{TRIALS}",
            "Fisher p": number(row.fisher_p, ".2g"),
            "mean evaluations": count(row.mean_evaluations) + error,
            "paper's mean": count(row.paper_mean),
            "z": number(row.z, "+.1f") if row.paper_solved >= FEWEST_SOLVED else MISSING,
            "expected": count(row.expected_evaluations),
            "verdict": row.verdict,
        }

    return Table("cells", pd.DataFrame(map(describe, data.itertuples())), data, keys=CELL)


def pooled_table(cells: pd.DataFrame) -> Table:
    """The solved counts of all cells together, and of each family of problems."""
    rows = []
    families = cells.groupby(cells["problem"].str.partition("-")[0], sort=False)
    for family, part in [("all", cells), *families]:
        counts = part[["solved", "trials", "paper_solved"]].assign(paper_trials=TRIALS)
        z, p = pooled_test(counts.itertuples(index=False))
        differs = f"DIFFERS: {'fewer' if z < 0 else 'more'} solved"
        test = {"z": z, "p": p, "verdict": "agrees" if p > SIGNIFICANCE else differs}
        rows.append({"problems": family, "cells": len(part), **counts.sum(), **test})
    data = pd.DataFrame(rows)
    text = data.assign(z=data["z"].map("{:+.1f}".format), p=data["p"].map("{:.2g}".format))
    return Table("pooled", text.astype(str).rename(columns=column_label), data)


def factor_table(cells: pd.DataFrame) -> Table:
    """Table 2."""
    rivals = cells[cells["problem"].isin(PROBLEMS) & cells["algorithm"].isin(ALGORITHMS[:-1])]
    bases = cells[cells["algorithm"] == PAPERS_BASELINE].set_index("problem")["paper_mean"]
    data = rivals.assign(paper_factor=rivals["paper_mean"] / rivals["problem"].map(bases))
    titles = {"factor": "factor", "paper_factor": "paper's", "expected_factor": "expected factor"}
    shown = {title: [number(f, ".2f") for f in data[name]] for name, title in titles.items()}
    return Table("factors", data[CELL].assign(**shown), data[[*CELL, *titles]], keys=CELL)


def test_table(main: Results) -> Table:
    """The paper's claim: on solved trials, each rival needs more evaluations, at p < 0.001."""
    data = main.compare(PAPERS_BASELINE, "solved_evaluations")
    holds = (data["p"] < SIGNIFICANCE) & (data["a12"] < 0.5)
    data["verdict"] = holds.map({True: "agrees", False: "not shown"})
    text = comparison_text(data)[[*CELL, "median", "baseline's", "A12", "p", "Holm p"]]
    return Table("paper-tests", text.assign(verdict=data["verdict"]), data, keys=CELL)


def marker_table(markers: Results) -> Table:
    """Figures 3 and 4 at two generations."""
    history = markers.history
    levels = [column for column in history if str(column).startswith("marker_density")]
    shown = history[history["generation"].isin([200, history["generation"].max()])]
    means = shown.groupby(["algorithm", "generation"], sort=False, observed=True)[levels].mean()
    means.columns = [":".join(str(column).split("_")[-2:]) for column in levels]
    text = means.map(lambda density: number(density, ".2f")).reset_index().astype(str)
    return Table("markers", text, means.reset_index(), keys=["algorithm", "generation"])


def _marker_figure(history: pd.DataFrame, algorithm: str, axes: Axes) -> None:
    marker_density(history[history["algorithm"] == algorithm], ax=axes)
    axes.set_title(f"{algorithm} on quartic")


def sections(results: Mapping[str, Results]) -> list[Section]:
    main, markers = results["main"], results["markers"]
    cells, fair = cell_table(results), main.compare(PAPERS_BASELINE)
    figures = [Figures(main, problem) for problem in PROBLEMS]

    def numbered(first: int, caption: str, draws: list[Any]) -> list[Plot]:
        return [
            Plot(f"figure-{n}", f"Figure {n}. {caption}", d) for n, d in enumerate(draws, first)
        ]

    densities = [partial(_marker_figure, markers.history, a) for a in ("standard", PAPERS_BASELINE)]
    spent = sum(int(part.trials["evaluations"].sum()) for part in results.values())
    minutes = sum(part.cpu_seconds for part in results.values()) / 60
    effort = f" In all, {spent:,} evaluations took {minutes:.1f} minutes of processor time."
    return [
        Section("Solved trials and evaluations (Tables 3 and 4)", RULE + effort, [cells]),
        Section("Solved trials, pooled over the cells", POOLED, [pooled_table(cells.data)]),
        Section(
            "Performance factors (Table 2)",
            "Mean and expected evaluations as multiples of those of density-fitness.",
            [factor_table(cells.data)],
        ),
        Section(
            "Significance",
            f"The paper finds density-fitness quicker than each rival at p < {SIGNIFICANCE}, on "
            "the solved trials. The first table is that test, and the second counts all trials. "
            + TESTS,
            [test_table(main), tests_table(fair)],
        ),
        Section(
            "Marker density (Figures 3 and 4)",
            "In the paper, nearly 60% of standard GP's population share one marker even at levels "
            "4:5 by generation 200, and under density-fitness only levels 0:1 rise, slowly.",
            [marker_table(markers)],
            numbered(3, "The highest density of any marker, averaged over trials.", densities),
        ),
        Section(
            "Evaluations (Figures 5 to 7)",
            plots=numbered(5, MEANS, [partial(each.evaluations, "mean") for each in figures]),
        ),
        Section(
            "Best fitness (Figures 8 to 10)",
            plots=numbered(8, BEST_FITNESS, [each.best_fitness for each in figures]),
        ),
    ]
