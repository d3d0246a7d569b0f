import itertools
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from gpmark import Experiment
from gpmark._core import pooled_test
from gpmark.experiments._inference import (
    fisher_p,
    friedman,
    holm,
    mann_whitney,
    median_interval,
    normal_range,
    ratio_interval,
    share_interval,
)
from gpmark.experiments._replication import pooled_table, verdict
from gpmark.experiments._statistics import compare, summarise

BUDGET = 1000
pytestmark = pytest.mark.filterwarnings("error")


def cell(algorithm, solved_at, **columns):
    """None is an unsolved trial."""
    usual = {
        "problem": "p",
        "algorithm": algorithm,
        "solved": [at is not None for at in solved_at],
        "solved_at": np.array(solved_at, dtype=float),
        "evaluations": [at or BUDGET for at in solved_at],
        "fitness": [0.5 if at is None else 1.0 for at in solved_at],
    }
    return pd.DataFrame(usual | {"test_fitness": np.nan, "size": 5, "seconds": 1.0} | columns)


def only(frame):
    assert len(frame) == 1
    return frame.iloc[0]


def test_a_summary_by_hand():
    row = only(summarise(cell("a", [10, 20, 30, 40, 50, 60, 70, 80, 180, None])))
    assert (row.solved, row.trials, row.success_rate) == (9, 10, 0.9)
    assert (row.success_low, row.success_high) == approx((0.55498, 0.99747), abs=1e-5)
    assert (row.mean_evaluations, row.median_evaluations) == (60, 50)
    reach = 2.306004 * math.sqrt(20400 / 8 / 9)
    assert (row.mean_low, row.mean_high) == approx((60 - reach, 60 + reach))
    assert (row.median_low, row.median_high) == (20, 80)
    assert row.expected_evaluations == approx((540 + BUDGET) / 9)


def test_an_algorithm_that_mostly_fails_is_not_flattered():
    lucky, steady = [5, 6, *[None] * 18], list(range(100, 120))
    trials = pd.concat([cell("lucky", lucky), cell("density-fitness", steady)])
    row = summarise(trials).iloc[0]
    assert row.factor == approx(5.5 / 109.5)
    assert row.expected_factor == approx(18011 / 2 / 109.5)
    fair = only(compare(trials, None, None))
    assert (fair.algorithm, fair.metric, fair.a12) == ("lucky", "evaluations", approx(0.1))
    assert fair.p == approx(1.0487e-6, rel=1e-4)
    assert fair.fisher_p == approx(2 * math.comb(22, 2) / math.comb(40, 20))
    assert only(compare(trials, None, "solved_evaluations")).a12 == 1


def test_runs_that_go_on_count_the_evaluations_at_their_solution():
    row = only(summarise(cell("a", [10, 30, None], evaluations=BUDGET)))
    assert (row.mean_evaluations, row.expected_evaluations) == (20, 520)


def test_a12_is_the_share_of_pairs_won(rng):
    ours, theirs = ([rng.choice([0.1, 0.2, -3, -math.inf]) for _ in range(n)] for n in (9, 14))
    trials = pd.concat(
        [cell("a", [None] * 14, fitness=theirs), cell("b", [None] * 9, fitness=ours)]
    )
    row = only(compare(trials, None, None))
    wins = [(x > y) + (x == y) / 2 for x, y in itertools.product(ours, theirs)]
    assert (row.metric, row.a12) == ("fitness", approx(np.mean(wins)))


def test_test_rows_decide_where_nothing_is_solved_and_nan_ranks_last():
    overfit = cell("b", [None] * 3, fitness=0.9, test_fitness=[0.1, np.nan, 0.2])
    row = only(compare(pd.concat([cell("a", [None] * 3, test_fitness=0.4), overfit]), "a", None))
    assert (row.metric, row.a12, row["median"]) == ("test_fitness", 0, 0.1)


@pytest.mark.parametrize(("trials", "p"), [(10, 0.087), (30, 0.112), (100, 0.121), (5000, 0.125)])
def test_four_successes_against_none_are_not_significant(trials, p):
    lucky = cell("b", [1, 2, 3, 4, *[None] * (trials - 4)])
    row = only(compare(pd.concat([cell("a", [None] * trials), lucky]), None, None))
    assert row.p == approx(p, abs=5e-4)


@pytest.mark.parametrize("metric", ["fitness", "size"])
def test_ties_in_other_metrics_are_not_significant(metric):
    a, b = (
        cell(name, [None] * 30, **{metric: [1] * n + [2] * (30 - n)})
        for name, n in (("a", 0), ("b", 4))
    )
    assert only(compare(pd.concat([a, b]), None, metric)).p == approx(0.112, abs=5e-4)


@pytest.mark.parametrize("levels", [2, 4, 1000])
def test_p_is_that_of_all_permutations(levels, rng):
    for _ in range(10):
        ours, theirs = ([rng.randrange(levels) for _ in range(rng.randint(1, 7))] for _ in "ab")
        ranks = stats.rankdata(ours + theirs)
        sums = np.array([sum(c) for c in itertools.combinations(ranks, len(ours))])
        seen = ranks[: len(ours)].sum()
        p = min(1, 2 * min(np.mean(sums <= seen), np.mean(sums >= seen)))
        assert mann_whitney(np.array(ours), np.array(theirs))[1] == approx(p)


@pytest.mark.parametrize("levels", [30, 10**6])
def test_large_samples_take_the_normal_approximation(levels):
    ours, theirs = np.random.default_rng(0).integers(levels, size=(2, 500))
    assert mann_whitney(ours, theirs) == approx(tuple(stats.mannwhitneyu(ours, theirs)))


@pytest.mark.parametrize("column", ["fitness", "test_fitness"])
def test_one_success_does_not_hide_a_gap_in_fitness(column):
    worse = cell("a", [None] * 30, **{column: np.linspace(0.5, 0.6, 30)})
    for first in (None, 900):
        better = cell("b", [first, *[None] * 29], **{column: np.linspace(0.9, 0.7, 30)})
        row = only(compare(pd.concat([worse, better]), None, None))
        assert (row.a12, row.p) == (1, approx(2 / math.comb(60, 30), rel=1e-6, abs=0))


def test_the_first_success_on_parity_leaves_the_gap_significant():
    algorithms = ["density-fitness", "density-lexicase"]
    results = Experiment("parity-5", algorithms, max_evaluations=13_000).run(jobs=1)
    row = only(results.compare())
    assert (row.metric, row.solved < 5, row.p < 1e-10) == ("evaluations", True, True)


def test_a_solved_trial_beats_any_unsolved_one():
    trials = pd.concat([cell("a", [None], fitness=9.0), cell("b", [BUDGET], fitness=0.1)])
    assert only(compare(trials, None, None)).a12 == 1


@pytest.mark.parametrize("mean", [0.3, 1, 6])
def test_the_interval_of_expected_evaluations_covers(mean):
    """Restarts change nothing where the time to a solution is exponential."""
    times = np.random.default_rng(0).exponential(mean, (400, 30))
    _, low, high = np.array([ratio_interval(t.clip(max=1), t < 1) for t in times]).T
    assert 0.92 < np.mean((low < mean) & (mean < high)) < 0.99


def test_the_pooled_test():
    assert pooled_test([(4, 10, 0, 10)])[1] == approx(0.087, abs=5e-4)
    assert pooled_test([(5, 5, 100, 100), (0, 5, 0, 100)]) == (0, 1)
    # Each cell expects 50 with the variance 100**4 / (200**2 * 199).
    z, p = pooled_test([(45, 100, 55, 100)] * 9)
    assert z == approx(-45 / math.sqrt(9 * 2500 / 199))
    assert p == approx(2 * stats.norm.cdf(z * 44.5 / 45), rel=0.05)


def test_the_manual_states_the_pooled_test_of_its_cells():
    page = (Path(__file__).parent.parent / "docs" / "paper.md").read_text(encoding="utf-8")
    found = re.findall(r"^\| (\S+) \| [^|]+ \| (\d+)/(100) \| (\d+)/100", page, re.MULTILINE)
    cells = pd.DataFrame(found, columns=["problem", "solved", "trials", "paper_solved"])
    table = pooled_table(cells.astype(dict.fromkeys(cells.columns[1:], int))).text
    assert len(cells) == 17
    assert table["verdict"][0] == "DIFFERS: fewer solved"
    for row in table.to_numpy():
        assert f"| {' | '.join(row)} |" in page


@pytest.mark.parametrize("trials", [1, 5, 6, 30, 100, 5000])
def test_intervals_and_fishers_p_are_scipys(trials, rng):
    for solved in {0, 1, trials // 3, trials}:
        interval = stats.binomtest(solved, trials).proportion_ci(0.95, method="exact")
        assert share_interval(solved, trials) == approx(tuple(interval), abs=1e-10)
        for others in (trials, 100):
            for theirs in (0, others // 2, others, rng.randint(0, others)):
                p = stats.fisher_exact([[solved, trials - solved], [theirs, others - theirs]])[1]
                assert fisher_p(solved, trials, theirs, others) == approx(p, rel=1e-8, abs=1e-300)
    sample = np.array([rng.random() for _ in range(trials)])
    interval = stats.quantile_test(sample).confidence_interval(0.95)
    assert median_interval(sample) == approx(tuple(interval), nan_ok=True)


@pytest.mark.parametrize("count", [3, 4, 20, 1000])
def test_friedmans_test_and_nemenyis_range_are_scipys(count):
    scores = np.random.default_rng(count).integers(4, size=(7, count))
    expected = stats.friedmanchisquare(*scores.T)
    assert friedman(stats.rankdata(scores, axis=1)) == approx(tuple(expected))
    assert normal_range(count) == approx(stats.studentized_range.ppf(0.95, count, np.inf))


def test_holm():
    corrected = holm(np.array([0.04, 0.01, np.nan, 0.03, 0.6]))
    assert corrected == approx([0.09, 0.04, np.nan, 0.09, 0.6], nan_ok=True)
    assert list(holm(np.array([0.7, 0.8]))) == [1, 1]


@pytest.mark.parametrize("solved_at", [[None], [None] * 8, [7], [7] * 8])
def test_no_successes_one_trial_and_all_ties(solved_at):
    trials = pd.concat([cell("a", solved_at), cell("b", solved_at)])
    row = only(compare(trials, None, None))
    assert (row.p, row.p_holm, row.fisher_p, row.a12) == (1, 1, 1, 0.5)
    summary = summarise(trials).iloc[1]
    assert summary.expected_evaluations == (solved_at[0] or math.inf)
    assert 0 <= summary.success_low <= summary.success_rate <= summary.success_high <= 1
    assert math.isnan(summary.mean_low) == (solved_at != [7] * 8)
    assert math.isnan(only(compare(trials, None, "solved_evaluations")).p) == (None in solved_at)


def test_nothing_to_compare_and_bad_choices():
    trials = cell("a", [1, 2])
    assert compare(trials, None, None).empty
    assert summarise(trials[:0]).empty
    for baseline, metric in (("z", None), (None, "speed"), (None, "test_fitness")):
        with pytest.raises(ValueError, match=baseline or metric):
            compare(trials, baseline, metric)


def test_verdicts_on_the_paper():
    assert verdict(0.0011, -4.9, 50, 100, 57) == "agrees"
    assert verdict(0.001, 0, 50, 100, 57) == "DIFFERS in rate"
    assert verdict(0.5, -5, 15, 100, 20) == "DIFFERS in mean"
    assert verdict(0.5, 9, 8, 100, 19) == "agrees"
    assert "too few" in verdict(0.5, math.nan, 1, 3, 57)
    assert "too few" in verdict(0.5, -6, 6, 10, 57)
