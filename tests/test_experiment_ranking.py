"""Tests of all pairs, and Friedman's test with its diagram."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx
from scipy import stats
from small_experiments import SMALL, small
from test_experiment_statistics import cell

from gpmark import plots
from gpmark.cli import main
from gpmark.experiments._inference import holm
from gpmark.experiments._ranking import Ranking
from gpmark.experiments._statistics import compare

pytestmark = pytest.mark.filterwarnings("error:::scipy")

# The ranks in Table 6 of Demšar (2006), "Statistical comparisons of classifiers over multiple
# data sets": a row for each of four classifiers.
DEMSAR = [
    [4, 1, 4, 4, 4, 1, 3, 2.5, 4, 2.5, 4, 3, 4, 3],
    [3, 2, 1, 1, 2, 2.5, 2, 2.5, 3, 2.5, 2.5, 2, 1, 1],
    [2, 3, 2, 3, 3, 4, 4, 4, 2, 2.5, 1, 4, 2, 4],
    [1, 4, 3, 2, 1, 2.5, 1, 1, 1, 2.5, 2.5, 1, 3, 2],
]


def ranking_of(losses):
    """From a row for each algorithm and a column for each problem."""
    trials = pd.concat(
        cell(f"a{a}", [None] * len(row), problem=list(map(str, range(len(row)))), fitness=-row)
        for a, row in enumerate(np.array(losses))
    )
    return Ranking._of(trials, None)


def test_demsars_example():
    ranking = ranking_of(DEMSAR)
    assert list(ranking.ranks.mean()) == approx([3.143, 2.000, 2.893, 1.964], abs=5e-4)
    # His 9.28 has no correction for the three tied pairs and the one tie of four.
    assert ranking.statistic * (1 - (3 * 6 + 60) / (14 * 60)) == approx(9.28, abs=5e-3)
    assert ranking.critical_difference == approx(1.25, abs=5e-3)
    assert ranking.groups == [["a3", "a1", "a2", "a0"]]


@pytest.mark.parametrize(("count", "q"), [(3, 2.343), (5, 2.728), (10, 3.164)])
def test_the_critical_values_are_those_of_demsars_table(count, q):
    losses = np.random.default_rng(count).integers(9, size=(count, 12))
    ranking = ranking_of(losses)
    assert ranking.critical_difference / np.sqrt(count * (count + 1) / 72) == approx(q, abs=1e-3)
    assert (ranking.statistic, ranking.p) == approx(tuple(stats.friedmanchisquare(*losses)))


def test_bars_join_exactly_those_within_the_critical_difference():
    ranking = ranking_of(np.random.default_rng(0).normal(np.arange(8)[:, None], 2, (8, 25)))
    means, groups = ranking.mean_ranks, ranking.groups
    for a, b in itertools.combinations(means.index, 2):
        is_near = abs(means[a] - means[b]) <= ranking.critical_difference
        assert any({a, b} <= set(group) for group in groups) == is_near
    assert not any(set(a) <= set(b) for a, b in itertools.permutations(groups, 2))
    ax = plots.critical_difference(ranking, ax=Figure().add_subplot())
    bars = [line.get_xdata() for line in ax.lines if line.get_linewidth() > 2]
    assert len(bars) > 1
    for (low, high), group in zip(bars, groups, strict=True):
        assert (low, high) == approx((means[group[0]], means[group[-1]]), abs=0.1)
    assert set(means.index) <= {text.get_text() for text in ax.texts}


def test_all_ties_and_too_little_to_rank():
    tied = ranking_of(np.ones((3, 4)))
    assert (tied.statistic, tied.p, len(tied.groups)) == (0, 1, 1)
    assert ranking_of(np.eye(2)) is ranking_of(np.ones((3, 1))) is None
    with pytest.raises(ValueError, match="at least 3 algorithms"):
        small().run(jobs=1).friedman()


def test_those_that_mostly_fail_go_by_fitness_and_then_by_successes():
    solved_at = {"slow": [90, 95, None], "lucky": [1, None, None], "never": [None] * 3}
    rows = [cell(name, at, problem=p) for p in "pq" for name, at in solved_at.items()]
    rows += [cell("close", [None] * 3, problem=p, fitness=0.9) for p in "pqr"]
    ranks = Ranking._of(pd.concat(rows), None).ranks
    assert list(ranks.index) == ["p", "q"]
    assert ranks.loc["p"].to_dict() == {"slow": 1, "close": 2, "lucky": 3, "never": 4}
    solved_only = Ranking._of(pd.concat(rows), "solved_evaluations").ranks
    assert list(solved_only.loc["p"]) == [2, 1, 3.5, 3.5]


def test_all_pairs_are_tested_once_and_corrected_together():
    rng = np.random.default_rng(0)
    samples = {(p, a): rng.normal(n, 1, 9) for p in "pq" for n, a in enumerate("abcd")}
    trials = pd.concat(cell(a, [None] * 9, problem=p, fitness=s) for (p, a), s in samples.items())
    tests = compare(trials, "c", None, True)
    assert (
        len({(r.problem, frozenset([r.algorithm, r.baseline])) for r in tests.itertuples()}) == 12
    )
    assert list(tests["baseline"][:6]) == list("cccaab")
    for row in tests.itertuples():
        pair = samples[row.problem, row.algorithm], samples[row.problem, row.baseline]
        assert (row.u, row.p) == approx(tuple(stats.mannwhitneyu(*pair, method="exact")))
    assert list(tests["p_holm"]) == list(holm(tests["p"].to_numpy()))
    assert tests["p_holm"].min() == approx(12 * tests["p"].min())


def test_the_command_gives_pairs_and_ranks(tmp_path, capsys):
    algorithms = {"a": SMALL, "algorithm": "alps", "$c$": "standard"}
    results = small(algorithms=algorithms, problems={"algorithm": "mux-6", "=1": "quartic"})
    ranking = results.run(tmp_path, jobs=1).friedman("size")
    assert main(["report", str(tmp_path), "--all-pairs", "--metric", "size", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert len(printed["comparison"]) == 6
    assert printed["friedman"]["p"] == ranking.p
    assert printed["friedman"]["mean_ranks"] == ranking.mean_ranks.to_dict()
    assert f"p = {ranking.p:.2g}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    files = tmp_path / "report-files"
    assert list(pd.read_csv(files / "ranks.csv"))[2:] == ["algorithm (problem)", "'=1"]
    assert (files / "critical-difference.pdf").exists()
