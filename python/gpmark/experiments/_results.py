"""The trials of an experiment, and what can be made of them."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gpmark._checks import flag
from gpmark._messages import joined
from gpmark.experiments._manifest import FAILURE_COLUMNS, Manifest
from gpmark.experiments._trial import Trial
from gpmark.io._files import PathLike, user_path

if TYPE_CHECKING:
    import pandas as pd

    from gpmark.experiments._imported import Imported
    from gpmark.experiments._ranking import Ranking
    from gpmark.experiments._tables import Tables

MOST_NAMED = 12


class Results:
    """What `Experiment.run` returns. Its tables are pandas frames."""

    def __init__(self, manifest: Manifest, tables: "Tables") -> None:
        self._manifest, self._tables = manifest, tables

    @classmethod
    def load(cls, folder: PathLike) -> Self:
        """All finished trials in a folder, also while its experiment is running."""
        from gpmark.experiments._store import MANIFEST, read_folder

        path = user_path(folder)
        if not (path / MANIFEST).is_file():
            inner = ", ".join(sorted(str(found.parent) for found in path.glob(f"*/{MANIFEST}")))
            cause = f"it has no {MANIFEST}" if path.exists() else "it does not exist"
            hint = inner and f"; these are: {inner}"
            raise FileNotFoundError(f"{path} is not a folder of results: {cause}{hint}")
        return cls(*read_folder(path))

    @cached_property
    def trials(self) -> "pd.DataFrame":
        """A row for each finished trial. `best` is the text of a tree."""
        return self._with_settings(self._tables.trials.drop_columns("cpu_seconds").to_pandas())

    @cached_property
    def history(self) -> "pd.DataFrame":
        """Each trial's `Result.history`, thinned to about every 2% of its length."""
        frame: pd.DataFrame = self._tables.history.to_pandas(strings_to_categorical=True)
        return frame

    @cached_property
    def failures(self) -> "pd.DataFrame":
        """A row for each trial that raised an error in the latest run."""
        import pandas as pd

        frame = pd.DataFrame(self._manifest.failures, columns=FAILURE_COLUMNS)
        return frame.sort_values(list(Trial._fields), ignore_index=True)

    @property
    def cpu_seconds(self) -> float:
        """The processor time of all trials. Unlike `seconds`, it leaves out waiting for a core."""
        return float(self._tables.trials["cpu_seconds"].to_numpy().sum())

    @property
    def config(self) -> dict[str, Any]:
        """The seed, the budget, and the settings of each problem and algorithm."""
        manifest = self._manifest
        labelled = {"problems": manifest.problems, "algorithms": manifest.algorithms}
        return manifest.settings | labelled | {"gpmark": manifest.gpmark}

    def summary(self, baseline: str | None = None) -> "pd.DataFrame":
        """A row for each problem and algorithm, with 95% intervals in `_low` and `_high` columns.

        `mean_evaluations` and `median_evaluations` are of the solved trials alone, which flatters
        an algorithm that mostly fails. `expected_evaluations`, all evaluations spent divided by
        the successes, does not. `factor` and `expected_factor` are the mean and the expected
        evaluations as multiples of those of `baseline`, which is as in `compare`.
        """
        from gpmark.experiments._statistics import summarise

        return self._with_settings(summarise(self.trials, self.failures, baseline))

    def compare(
        self, baseline: str | None = None, metric: str | None = None, *, all_pairs: bool = False
    ) -> "pd.DataFrame":
        """Tests each algorithm against `baseline`, or against every other, on each problem.

        `p` is from a two-sided Mann-Whitney U test of `metric`, `fisher_p` from Fisher's exact test
        of the solved counts, and each has a `_holm` twin that is corrected over all rows. `a12` is
        the chance that a trial of the algorithm beats one of the baseline, ties counting half.

        Args:
            baseline: An algorithm's label. None is density-fitness if it is there, else the first.
            metric: "evaluations" (unsolved trials rank last, by fitness), "solved_evaluations"
                (they are left out, as in the paper), "fitness", "test_fitness", "size" or
                "seconds". None is evaluations where any trial was solved, else (test) fitness.
            all_pairs: Whether to test every pair once. Each algorithm is then the baseline of
                those after it.
        """
        from gpmark.experiments._statistics import compare

        return compare(self.trials, baseline, metric, flag("all_pairs", all_pairs))

    def friedman(self, metric: str | None = None) -> "Ranking":
        """Ranks the algorithms on each problem by the median of `metric`, which is as in `compare`.

        The result has Friedman's `statistic` and `p`, Nemenyi's `critical_difference`, the `ranks`,
        the `mean_ranks`, and the `groups` of algorithms that are not shown to differ. A problem is
        left out unless every algorithm has the metric on it.
        """
        from gpmark.experiments._ranking import FEWEST_ALGORITHMS, FEWEST_PROBLEMS, Ranking

        if ranking := Ranking._of(self.trials, metric):
            return ranking
        raise ValueError(
            f"Friedman's test needs at least {FEWEST_ALGORITHMS} algorithms, and "
            f"{FEWEST_PROBLEMS} problems on which all of them have trials with the metric"
        )

    def with_trials(self, trials: Any, **reading: Any) -> Self:
        """These results and another library's trials. The folder stays as it is.

        Args:
            trials: A frame or a file's path, with a row for each trial and columns as in `trials`.
                It needs `problem`, `algorithm`, and `solved` or `solved_at`.
            **reading: For a file, `sheet`, `sep`, `decimal` or `encoding`, as in `read_table`.
        """
        from gpmark.experiments._imported import Imported
        from gpmark.io._tables._frames import errors_for_python

        with errors_for_python():
            imported = Imported.read(trials, **reading)
        return self._with(imported)

    def _with(self, imported: "Imported") -> Self:
        manifest, tables = self._manifest, self._tables
        imported.check_labels(manifest.problems, manifest.algorithms)
        rows = imported.table(manifest.problems, self.config["budget.max_evaluations"])
        added = tables._replace(trials=rows, history=tables.history.slice(0, 0))
        if twice := set(added.keys()).intersection(tables.keys()):
            problem, algorithm, trial = min(twice)
            raise ValueError(
                f"{imported.name}: trial {trial} of {algorithm} on {problem} is there already"
            )
        given = [*self.trials["algorithm"].unique(), *imported.rows["algorithm"].unique()]
        labels = dict.fromkeys([*manifest.algorithms, *given])
        return type(self)(manifest, tables.arranged([tables, added], manifest.problems, labels))

    def report(
        self,
        path: PathLike = "report.html",
        *,
        baseline: str | None = None,
        metric: str | None = None,
        all_pairs: bool = False,
        files: bool = True,
    ) -> Path:
        """Writes one self-contained page, and returns its path.

        With `files`, a folder beside it, such as `report-files`, gets each figure as PNG and PDF,
        and each table as CSV and LaTeX.
        """
        from gpmark.experiments._findings import Findings
        from gpmark.experiments._report import write_report

        return write_report(user_path(path), Findings(self, baseline, metric, all_pairs), files)

    def _with_settings(self, table: "pd.DataFrame") -> "pd.DataFrame":
        """With the columns of any grids after `algorithm`. They are empty for other algorithms."""
        import pandas as pd

        labels = table["algorithm"]
        arms = {label: self._manifest.grids.get(label, {}) for label in labels.unique()}
        names = dict.fromkeys(name for columns in arms.values() for name in columns)
        for place, name in enumerate(names, 2):
            levels = {label: at[name] for label, at in arms.items() if name in at}
            has_text = any(isinstance(level, str) for level in levels.values())
            column = pd.Series({k: str(v) for k, v in levels.items()} if has_text else levels)
            table.insert(place, f"{name}_setting" if name in table else name, labels.map(column))
        return table

    def _failure_notice(self) -> str | None:
        if not self._manifest.failures:
            return None
        first = self.failures.iloc[0]
        return (
            f"{len(self.failures):,} trial(s) failed and are left out, such as trial {first.trial} "
            f"of {first.algorithm} on {first.problem} (seed {first.seed}): {first.error}"
        )

    def __repr__(self) -> str:
        labels = (some(list(self.trials[name].unique())) for name in ("algorithm", "problem"))
        failed = f", {len(self.failures):,} failed" if self._manifest.failures else ""
        subject = f" of {' on '.join(labels)}" if len(self.trials) else ""
        return f"<Results: {len(self.trials):,} trials{subject}{failed}>"


def some(labels: Collection[str]) -> str:
    """The labels, or a few of very many."""
    return joined(labels, MOST_NAMED if len(labels) <= MOST_NAMED else 2)
