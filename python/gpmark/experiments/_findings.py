"""The tables of an experiment, computed once for the terminal and the page."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from gpmark.experiments._ranking import Ranking
from gpmark.experiments._statistics import choose_baseline
from gpmark.experiments._text import SPARE, comparison_text, ranks_text, summary_text, to_plain

if TYPE_CHECKING:
    from gpmark.experiments._results import Results


class Findings:
    def __init__(
        self, results: "Results", baseline: str | None, metric: str | None, all_pairs: bool
    ) -> None:
        self.results, self.metric, self.all_pairs = results, metric, all_pairs
        self.baseline = choose_baseline(results.trials, baseline)
        self.summary = results.summary(baseline)
        self.tests = results.compare(baseline, metric, all_pairs=all_pairs)
        self.ranking = Ranking._of(results.trials, metric)

    def verdict(self, ranking: Ranking) -> str:
        problems = self.summary["problem"].unique()
        others = ", ".join(problem for problem in problems if problem not in ranking.ranks.index)
        return (
            f"Friedman's test over {len(ranking.ranks):,} problems gives a chi-squared of "
            f"{ranking.statistic:.2f} and p = {ranking.p:.2g}. Nemenyi's critical difference at "
            f"the 5% level is {ranking.critical_difference:.2f}."
        ) + (others and f" Left out, as not every algorithm has the metric there: {others}.")

    def as_text(self) -> str:
        parts = [to_plain(summary_text(self.summary).drop(columns=SPARE, errors="ignore"))]
        if len(self.tests):
            parts.append(to_plain(comparison_text(self.tests)))
        if self.ranking:
            means = ranks_text(self.ranking.ranks).iloc[:, :2]
            parts.append(f"{to_plain(means)}\n{self.verdict(self.ranking)}")
        return "\n\n".join(parts)

    def as_json(self) -> dict[str, Any]:
        def rows(table: pd.DataFrame) -> Any:
            return table.to_dict("records")

        ranking = self.ranking
        return {
            "summary": rows(self.summary),
            "comparison": rows(self.tests),
            "friedman": ranking
            and vars(ranking)
            | {"ranks": ranking.ranks.to_dict("index"), "mean_ranks": ranking.mean_ranks.to_dict()},
            "failures": rows(self.results.failures),
        }
