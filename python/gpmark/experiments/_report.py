"""What an experiment's report says."""

from functools import partial

import pandas as pd

from gpmark.experiments._figures import Figures
from gpmark.experiments._results import Results
from gpmark.experiments._statistics import choose_baseline, fitness_metric
from gpmark.experiments._tables import HISTORY
from gpmark.experiments._text import comparison_text, summary_text
from gpmark.pages._page import Plot, Section, Table
from gpmark.plots._axes import column_label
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
FAILURES_SHOWN = 20


def sections(results: Results, baseline: str | None, metric: str | None) -> list[Section]:
    trials = results.trials
    baseline = choose_baseline(trials, baseline)
    parts = []
    if len(results.failures):
        # An error's message may hold a secret, and a report is for sharing.
        failures = results.failures.drop(columns="traceback")
        failures["error"] = failures["error"].str.partition(":")[0]
        table = Table("failures", failures.head(FAILURES_SHOWN).astype(str), failures)
        note = f"{len(failures):,} trial(s) raised an error, and are in no table or figure below."
        parts.append(Section("Failures", note, [table]))
    if trials.empty:
        return [*parts, Section("Summary", "No trial has finished."), _settings(results)]
    summary = results.summary(baseline)
    table = Table("summary", summary_text(summary), summary)
    parts.append(Section("Summary", SUMMARY.format(baseline=baseline), [table]))
    if len(tests := results.compare(baseline, metric)):
        parts.append(Section("Tests", TESTS, [Table("tests", comparison_text(tests), tests)]))
    for problem in trials["problem"].unique():
        parts.append(Section(problem, plots=_plots(Figures(results, problem))))
    return [*parts, _settings(results)]


def _plots(figures: Figures) -> list[Plot]:
    trials, history = figures.trials, figures.history
    plots = [Plot("fitness", BEST_FITNESS, figures.best_fitness)] if len(history) else []
    metric = fitness_metric(trials)
    if trials["solved"].any():
        plots.append(Plot("success", "The share solved within a budget.", figures.success))
        plots.append(Plot("evaluations", EXPECTED, partial(figures.evaluations, "expected")))
    if metric == "test_fitness" or trials["solved"].mean() < 0.5:
        caption = f"Each trial's final {column_label(metric)}, and the median."
        plots.append(Plot("final", caption, partial(figures.final_fitness, metric)))
    for column in history.columns.drop(HISTORY.names) if len(history) else ():
        caption = f"Mean {column_label(column)}, while at least half of the trials run. {BAND}"
        plots.append(Plot(f"monitor-{column}", caption, partial(figures.monitored, column)))
    return [plot._replace(name=f"{figures.problem[:30]}-{plot.name}") for plot in plots]


def _settings(results: Results) -> Section:
    def joined(settings: Settings) -> str:
        return ", ".join(
            f"{path.partition('.')[2]}={shown(value)}" if "." in path else f"{path}: {value}"
            for path, value in settings.items()
            if value not in (None, []) and path != "budget" and not path.startswith("monitors")
        )

    manifest = results._manifest
    rows = [("every trial", joined(manifest.settings))]
    for column, labelled in (("problem", manifest.problems), ("algorithm", manifest.algorithms)):
        rows += [(label, joined(labelled[label])) for label in results.trials[column].unique()]
    table = pd.DataFrame(rows, columns=["label", "settings"])
    versions = ", ".join(results.trials["version"].unique()) or manifest.gpmark
    note = f"Run by gpmark {versions}, in {results.cpu_seconds:,.1f} seconds of processor time."
    return Section("Settings", note, [Table("settings", table, table)])
