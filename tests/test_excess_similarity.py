"""Similarity above that of unrelated trees of the same sizes."""

import math

import pytest
from pytest import approx

import gpmark
from gpmark.diversity import ExcessSimilarity, size_matched


def arities(tree):
    return sorted(node.arity for node in tree.nodes)


@pytest.fixture(scope="module")
def bloated():
    config = gpmark.StandardGP(population_size=40)
    return gpmark.evolve("mux-11", config, seed=0, max_generations=60).population


def test_stand_ins_have_the_sizes_and_symbols_of_the_trees(bloated):
    others = size_matched(bloated)
    assert list(map(arities, others)) == list(map(arities, bloated))
    ours, theirs = ({node.name for t in trees for node in t.nodes} for trees in (bloated, others))
    assert ours == theirs
    assert others == size_matched(bloated) != size_matched(bloated, seed=1)
    assert size_matched([]) == []


def test_stand_ins_keep_nothing_of_a_shape_or_of_a_symbols_frequency():
    chain = "(+ x " * 200 + "y" + ")" * 200
    [other] = size_matched([chain])
    assert other.depth < 30
    assert 70 < sum(node.name == "y" for node in other.nodes) < 130


def test_size_raises_similarity_but_not_its_excess():
    raw = []
    for functions in (5, 150):
        tree = "(and a (or b (nand c " * (functions // 3) + "d" + ")))" * (functions // 3)
        unrelated = size_matched([tree] * 100, seed=7)
        raw.append(gpmark.ItemSimilarity()(unrelated))
        assert ExcessSimilarity()(unrelated) == approx(0, abs=0.02)
        assert ExcessSimilarity().readings([tree] * 100)["excess_similarity_share"] == approx(1)
    assert raw[1] > raw[0] + 0.2


def test_settings_reach_both_the_similarity_and_its_baseline(bloated):
    similarity = gpmark.ItemSimilarity(max_level_delta=1)
    baseline = similarity(size_matched(bloated, seed=3))
    excess = similarity(bloated) - baseline
    readings = ExcessSimilarity(max_level_delta=1, seed=3).readings(bloated)
    assert list(readings.values()) == approx([excess, baseline, excess / (1 - baseline)])


def test_trees_that_cannot_differ_have_no_share():
    excess, baseline, share = ExcessSimilarity().readings(["x", "x"]).values()
    assert (excess, baseline, math.isnan(share)) == (0, 1, True)
    with pytest.raises(ValueError, match="two"):
        ExcessSimilarity()(["x"])


def test_as_a_monitor_it_takes_the_scales_of_its_run():
    config = gpmark.StandardGP(population_size=20, max_depth=5)
    monitors = ["similarity", "excess-similarity"]
    history = gpmark.evolve("quartic", config, seed=0, max_generations=3, monitors=monitors).history
    total = history["excess_similarity"] + history["excess_similarity_baseline"]
    assert total.tolist() == approx(history["similarity"].tolist())
