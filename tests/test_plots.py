import itertools

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from small_experiments import small

import gpmark
from gpmark import plots


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def results():
    monitors = {"top": "marker-density", "sim": "similarity@2", "$a^^b$": len}
    config = gpmark.StandardGP(population_size=20)
    return [
        gpmark.evolve("parity-5", config, seed=seed, max_generations=4, monitors=monitors)
        for seed in (0, 1)
    ]


def test_lines_show_the_history(results):
    ax, history = pyplot.figure().add_subplot(), results[0].history
    assert plots.fitness(results[0], ax=ax) is ax
    assert ax.lines[1].get_ydata().tolist() == history.mean_fitness.tolist()
    assert plots.diversity(history, columns="sim").lines[0].get_xdata().tolist() == [0, 2, 4]
    labels = [line.get_label() for line in plots.marker_density(results).lines]
    assert labels == [f"levels {start}:{start + 1}" for start in range(5)]


def test_runs_are_averaged_and_compared(results):
    first, both = plots.size({"first": results[0], "both": results}).lines
    np.testing.assert_allclose(both.get_ydata(), sum(r.history.mean_size for r in results) / 2)
    assert (first.get_label(), both.get_label()) == ("first", "both")
    assert first.get_color() != both.get_color()
    legend = plots.fitness({"first": results[0], "both": results}).get_legend()
    assert [text.get_text() for text in legend.texts] == ["first", "both", "best", "mean"]


def test_many_runs_have_their_own_colours_and_a_legend_beside_them(results):
    ax = plots.size({f"run {number}": results[0] for number in range(13)})
    ax.figure.draw_without_rendering()
    assert len({to_hex(line.get_color()) for line in ax.lines}) == 13
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


def test_a_run_that_has_ended_keeps_its_best_fitness():
    def history(*best):
        return pd.DataFrame({"best_fitness": best, "mean_fitness": best}).rename_axis("generation")

    best, mean = plots.fitness([history(1.0).reset_index(), history(0, 0.5).reset_index()]).lines
    assert (best.get_ydata().tolist(), mean.get_ydata().tolist()) == ([0.5, 0.75], [0.5, 0.5])
    best, mean = plots.fitness([history(*b).reset_index() for b in ([1], [1], [0, 1])]).lines
    assert (best.get_xdata().tolist(), mean.get_xdata().tolist()) == ([0, 1], [0])


def test_an_experiment_is_drawn_by_algorithm_and_without_its_trials_last_rows():
    results = small(problems="parity-6", max_evaluations=4000, monitors="genotypes").run(jobs=1)
    assert [line.get_label() for line in plots.diversity(results).lines] == ["a", "b"]
    # As if the first trial had stopped at a generation that thinning leaves out.
    rows = results.history.query("algorithm == 'a' and (trial > 0 or generation <= 100)").copy()
    rows.loc[rows.query("trial == 0").index[-1], "generation"] = 99
    x, y = plots.size(rows).lines[0].get_data()
    assert 99 not in x and 100 in x
    assert y[0] == pytest.approx(rows.query("generation == 0")["mean_size"].mean())


def test_the_overview_has_a_panel_for_each_monitor_and_keeps_names_as_text(results):
    figure = plots.overview(results[0])
    figure.canvas.draw()
    assert [len(ax.lines) for ax in figure.axes] == [2, 1, 5, 2, 1]


def test_missing_columns_are_explained(results):
    with pytest.raises(ValueError, match="no column 'entropy'"):
        plots.diversity(results, columns=["entropy"])
    with pytest.raises(ValueError, match="monitors='marker-density'"):
        plots.marker_density(gpmark.evolve("parity-3", max_generations=0))


def test_the_heat_map_puts_like_trees_together():
    ax = plots.heatmap(["(+ x y)", "(sin 2)", "(+ y x)", "(cos 2)"])
    order = [int(label.get_text()) for label in ax.get_xticklabels()]
    assert {*order[:2]} in ({0, 2}, {1, 3})
    assert ax.images[0].get_array()[:2, 2:].max() == 0


def test_a_heat_map_takes_a_result_and_a_measures_name(results):
    image = plots.heatmap(results[0], measure="edit-distance", cluster=False).images[0]
    expected = gpmark.diversity.EditDistance().matrix(results[0].population)
    np.testing.assert_array_equal(image.get_array(), expected)
    with pytest.raises(TypeError, match="a similarity or a distance"):
        plots.heatmap(results[0], measure="genotypes")


def test_too_large_a_heat_map_is_refused():
    with pytest.raises(ValueError, match="at most 5,000 trees"):
        plots.heatmap(["x"] * 5001)


def test_a_drawing_highlights_the_marker_and_has_no_overlaps():
    ax = plots.tree('(+ (* x (+ "$a^^b$" 0.5*speed[-2])) (sin (if 1.25 y y)))', marker=(1, 2))
    ax.figure.canvas.draw()
    boxes = [text.get_bbox_patch() for text in ax.texts]
    marked = [t for t in ax.texts if to_hex(t.get_bbox_patch().get_facecolor()) != "#ffffff"]
    assert [text.get_text() for text in marked] == ["*", "x", "+", "sin", "if"]
    extents = [box.get_window_extent() for box in boxes]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(extents, 2))
