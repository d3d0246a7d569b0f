"""What an experiment's report says."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpmark.experiments._cells import CELL, Cell, cells, standings
from gpmark.experiments._figures import LABEL_LETTERS, Figures
from gpmark.experiments._findings import Findings
from gpmark.experiments._grid import GRID
from gpmark.experiments._inference import SIGNIFICANCE
from gpmark.experiments._page import write_page
from gpmark.experiments._results import Results
from gpmark.experiments._tables import HISTORY
from gpmark.experiments._text import SPARE, comparison_text, ranks_table, ranks_text, summary_text
from gpmark.pages._page import Plot, Section, Table
from gpmark.plots._axes import column_label
from gpmark.plots._studies import MOST_RANKED, Size, draw_grid, draw_pairs, draw_ranks, fitted
from gpmark.run._identity import Settings, shown

SUMMARY = (
    "Brackets hold 95% intervals. Mean and median evaluations are of the solved trials alone, "
    "which flatters an algorithm that mostly fails. Expected evaluations are all that were spent, "
    "divided by the successes. The two factors are the mean and the expected evaluations as "
    "multiples of those of {baseline}. Fitness and size are medians, and seconds a mean."
)
TESTS = (
    "A12 is the chance that a trial of the algorithm beats one of the baseline: 0.5 is no "
    "difference. p is from a two-sided Mann-Whitney U test of the metric; on evaluations, unsolved "
    "trials rank below the solved, by fitness. Fisher's exact test compares the solved counts. "
    "Holm's correction covers all rows."
)
BAND = "The band is its 95% interval."
BEST_FITNESS = f"Mean best fitness; a trial that has ended keeps its last value. {BAND}"
EXPECTED = "All evaluations spent, divided by the successes, with its 95% interval."
HEAT_MAP = "Each arm of the grid. Bright is better, and ∞ means that no trial solved."
PAIRS = (
    "The chance that a trial of the row's algorithm beats one of the column's. A star marks a Holm "
    f"p below {SIGNIFICANCE}."
)
RANKS = "On each problem the algorithms are ranked by their median, and 1 is the best. "
DIAGRAM = "Mean ranks. A bar joins algorithms that are not shown to differ."
FAILURES_SHOWN = 20
# The curves of more algorithms than this cannot be told apart, so only the best are drawn.
MOST_DRAWN = 20
BEST_DRAWN = 6
# The column of the summary that a heat map shows for a metric.
MAPPED = {
    "evaluations": "expected_evaluations",
    "solved_evaluations": "mean_evaluations",
    "fitness": "median_fitness",
    "test_fitness": "median_test_fitness",
    "size": "median_size",
    "seconds": "mean_seconds",
}


def write_report(path: Path, findings: Findings, files: bool) -> Path:
    return write_page(path, "Experiment report", list(_sections(findings)), files=files)


def _sections(findings: Findings) -> Iterator[Section]:
    results = findings.results
    if len(results.failures):
        yield _failures(results)
    if results.trials.empty:
        yield Section("Summary", "No trial has finished.")
    else:
        note = SUMMARY.format(baseline=findings.baseline)
        yield Section("Summary", note, [_summary_table(findings.summary)])
    if len(findings.tests):
        yield Section("Tests", TESTS, [tests_table(findings.tests)])
    if ranking := findings.ranking:
        text = ranks_text(ranking.ranks)
        table = Table("ranks", text, ranks_table(ranking.ranks), minor=list(text.columns[2:]))
        cut = f" These are the {MOST_RANKED} best." if len(table.data) > MOST_RANKED else ""
        diagram = _wide("critical-difference", DIAGRAM + cut, partial(draw_ranks, ranking))
        yield Section("Ranks", RANKS + findings.verdict(ranking), [table], [diagram])
    for problem, rivals in cells(results.trials).items():
        yield _problem(findings, problem, rivals)
    yield _settings(results)


def _failures(results: Results) -> Section:
    # An error's message may hold a secret, and a report is for sharing.
    failures = results.failures.drop(columns="traceback")
    failures["error"] = failures["error"].str.partition(":")[0]
    text = failures.head(FAILURES_SHOWN).astype(str)
    note = f"{len(failures):,} trial(s) raised an error, and are in no table or figure below."
    return Section("Failures", note, [Table("failures", text, failures, keys=[*CELL, "trial"])])


def _summary_table(summary: pd.DataFrame) -> Table:
    text = summary_text(summary)
    names = list(text.columns)
    keys = names[: names.index("solved")]
    is_tested = summary.groupby("problem")["median_test_fitness"].count().all()
    main = ["solved", "test fitness" if is_tested else "fitness"]
    main.append("expected evaluations" if summary["solved"].any() else "size")
    minor = [name for name in names if name not in keys + main]
    spare = [*SPARE, "mean evaluations", "factor"] if GRID in summary else SPARE
    return Table("summary", text, summary, keys=keys, spare=spare, minor=minor)


def tests_table(tests: pd.DataFrame) -> Table:
    keys = ["problem", "baseline", "metric", "algorithm"]
    minor = ["median", "baseline's", "p", "solved"]
    return Table("tests", comparison_text(tests), tests, keys=keys, minor=minor)


def _problem(findings: Findings, problem: str, rivals: dict[str, Cell]) -> Section:
    plots, note, drawn = [], "", []
    summary, tests = (t[t["problem"] == problem] for t in (findings.summary, findings.tests))
    if GRID in summary and summary[GRID].notna().any():
        draw = partial(draw_grid, summary, MAPPED.get(findings.metric or ""))
        plots.append(_wide("grid", HEAT_MAP, draw))
    if findings.all_pairs and len(tests):
        plots.append(_wide("pairs", PAIRS, partial(draw_pairs, tests, SIGNIFICANCE)))
    if len(rivals) > MOST_DRAWN:
        best = np.argsort(standings(rivals.values(), findings.metric), kind="stable")[:BEST_DRAWN]
        drawn = [label for n, label in enumerate(rivals) if n in best or label == findings.baseline]
        note = (
            f"Of the {len(rivals):,} algorithms, the curves and bars show the baseline and the "
            f"{BEST_DRAWN} with the best medians."
        )
    is_wide = max(map(len, drawn or rivals)) > LABEL_LETTERS
    figures = Figures(findings.results, problem, drawn)
    plots += [plot._replace(is_wide=is_wide) for plot in _plots(figures)]
    named = [plot._replace(name=f"{problem[:30]}-{plot.name}") for plot in plots]
    return Section(problem, note, plots=named)


def _wide(name: str, caption: str, draw: Callable[[Any], Size]) -> Plot:
    return Plot(name, caption, partial(fitted, draw), is_wide=True)


def _plots(figures: Figures) -> list[Plot]:
    trials, history = figures.trials, figures.history
    plots = [Plot("fitness", BEST_FITNESS, figures.best_fitness)] if len(history) else []
    metric = "test_fitness" if trials["test_fitness"].notna().any() else "fitness"
    if trials["solved_at"].notna().any():
        plots.append(Plot("success", "The share solved within a budget.", figures.success))
        plots.append(Plot("evaluations", EXPECTED, partial(figures.evaluations, "expected")))
    if metric == "test_fitness" or trials["solved"].mean() < 0.5:
        caption = f"Each trial's final {column_label(metric)}, and the median."
        plots.append(Plot("final", caption, partial(figures.final_fitness, metric)))
    for column in history.columns.drop(HISTORY.names) if len(history) else ():
        caption = f"Mean {column_label(column)}, while at least half of the trials run. {BAND}"
        plots.append(Plot(f"monitor-{column}", caption, partial(figures.monitored, column)))
    return plots


def _settings(results: Results) -> Section:
    def joined(settings: Settings) -> str:
        return ", ".join(
            f"{path.partition('.')[2]}={shown(value)}" if "." in path else f"{path}: {value}"
            for path, value in settings.items()
            if value not in (None, []) and path != "budget" and not path.startswith("monitors")
        )

    manifest, trials = results._manifest, results.trials
    rows = [("every trial", joined(manifest.settings))]
    rows += [(label, joined(manifest.problems[label])) for label in trials["problem"].unique()]
    for label in trials["algorithm"].unique():
        if label not in manifest.algorithms:
            rows.append((label, "not run by this experiment"))
            continue
        # The arms of a grid share a row, without the settings that the summary shows.
        columns = manifest.grids.get(label, {})
        settings = manifest.algorithms[label].items()
        shared = {at: value for at, value in settings if f"{at}.".split(".")[1] not in columns}
        rows.append((str(columns.get(GRID, label)), joined(shared)))
    table = pd.DataFrame(dict.fromkeys(rows).keys(), columns=["label", "settings"])
    own = trials[trials["algorithm"].isin(list(manifest.algorithms))]
    versions = ", ".join(own["version"].unique()) or manifest.gpmark
    note = f"Run by gpmark {versions}, in {results.cpu_seconds:,.1f} seconds of processor time."
    return Section("Settings", note, [Table("settings", table, table)])
