"""The trials of an experiment, and what can be made of them."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from gpmark.experiments._manifest import FAILURE_COLUMNS, Manifest
from gpmark.experiments._trial import Trial
from gpmark.io._files import PathLike, user_path

if TYPE_CHECKING:
    import pandas as pd

    from gpmark.experiments._tables import Tables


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
        frame: pd.DataFrame = self._tables.trials.drop_columns("cpu_seconds").to_pandas()
        return frame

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

        return summarise(self.trials, self.failures, baseline)

    def compare(self, baseline: str | None = None, metric: str | None = None) -> "pd.DataFrame":
        """Tests each algorithm against `baseline`, on each problem.

        `p` is from a two-sided Mann-Whitney U test of `metric`, `fisher_p` from Fisher's exact test
        of the solved counts, and each has a `_holm` twin that is corrected over all rows. `a12` is
        the chance that a trial of the algorithm beats one of the baseline, ties counting half.

        Args:
            baseline: An algorithm's label. None is density-fitness if it is there, else the first.
            metric: "evaluations" (unsolved trials rank last, by fitness), "solved_evaluations"
                (they are left out, as in the paper), "fitness", "test_fitness", "size" or
                "seconds". None is evaluations where any trial was solved, else (test) fitness.
        """
        from gpmark.experiments._statistics import compare

        return compare(self.trials, baseline, metric)

    def report(
        self,
        path: PathLike = "report.html",
        *,
        baseline: str | None = None,
        metric: str | None = None,
        files: bool = True,
    ) -> Path:
        """Writes one self-contained page, and returns its path.

        With `files`, a folder beside it, such as `report-files`, gets each figure as PNG and PDF,
        and each table as CSV and LaTeX.
        """
        from gpmark.experiments._page import write_page
        from gpmark.experiments._report import sections

        parts = sections(self, baseline, metric)
        return write_page(user_path(path), "Experiment report", parts, files=files)

    def _failure_notice(self) -> str | None:
        if not self._manifest.failures:
            return None
        first = self.failures.iloc[0]
        return (
            f"{len(self.failures):,} trial(s) failed and are left out, such as trial {first.trial} "
            f"of {first.algorithm} on {first.problem} (seed {first.seed}): {first.error}"
        )

    def __repr__(self) -> str:
        labels = (", ".join(self.trials[name].unique()) for name in ("algorithm", "problem"))
        failed = f", {len(self.failures):,} failed" if self._manifest.failures else ""
        subject = f" of {' on '.join(labels)}" if len(self.trials) else ""
        return f"<Results: {len(self.trials):,} trials{subject}{failed}>"
