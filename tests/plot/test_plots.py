from types import SimpleNamespace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from matplotlib.figure import Figure

import cuelearn as cl
from cuelearn import category, ndl, plot, xsl

plt.switch_backend("Agg")

AWKWARD = ["$\\bad{$", "_x"]  # broken math, and a name that legends would hide


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()


def legend(ax):
    return [entry.get_text() for entry in ax.get_legend().get_texts()]


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def heights(ax):
    return [np.asarray(line.get_ydata()).tolist() for line in ax.lines]


def test_signed_values_diverge_about_zero(ax):
    image = plot.heatmap(pd.DataFrame([[-1, 4], [0, np.nan]], [7.0, "b"]), ax=ax).images[0]
    assert image.get_clim() == (-4, 4)
    assert ticks(ax.yaxis) == ["7", "b"]
    assert plot.heatmap(np.array([[0.0, 2.0]]), ax=ax).images[1].get_clim() == (0, 2)


def test_a_large_matrix_keeps_its_one_strong_weight_and_its_labels_apart(ax):
    values = np.zeros((1776, 2780), np.float32)
    values[1775, 1001], values[1774, 1000] = -3, 2
    cues = [f"cue{i}" for i in range(1776)]
    plot.heatmap(xr.DataArray(values, {"cue": cues}, ("cue", "outcome")), ax=ax)
    ax.figure.draw_without_rendering()
    cells = ax.images[0].get_array()
    assert cells[-1].min() == -3
    assert cells.shape[0] <= ax.bbox.height and cells.shape[1] <= ax.bbox.width
    assert ticks(ax.yaxis) == [cues[int(at)] for at in ax.get_yticks()]
    for axis in (ax.xaxis, ax.yaxis):
        boxes = [label.get_window_extent() for label in axis.get_ticklabels()]
        assert not any(box.count_overlaps(boxes[:i]) for i, box in enumerate(boxes))


def test_curves_are_means_and_people_share_their_groups_colour(ax):
    model = pd.DataFrame({"Type": [1, 1, 1, 2], "block": [2, 1, 1, 1], "p_correct": [1, 0, 0.5, 1]})
    people = pd.DataFrame({"type": ["2"], "block": [1], "error": [0.4]})
    plot.learning_curves(model, people, by="type", ax=ax)
    assert heights(ax) == [[0.75, 0], [0], [0.4]]
    assert ax.lines[2].get_color() == ax.lines[1].get_color() != ax.lines[0].get_color()
    assert legend(ax) == ["1", "2", "", "model", "people"]


def test_many_learners_are_drawn_behind_their_mean(ax):
    frame = pd.DataFrame({"who": np.repeat(range(600), 2), "block": [1, 2] * 600})
    plot.learning_curves(frame.assign(error=frame["who"]), by="who", ax=ax)
    assert heights(ax) == [[299.5, 299.5]]
    assert len(ax.collections[0].get_segments()) == 600


@pytest.mark.parametrize(("n", "width"), [(60, 0), (61, 2), (300, 10), (601, 20), (800, 25)])
def test_a_long_curve_is_averaged_in_round_bins(ax, n, width):
    frame = pd.DataFrame({"block": np.arange(1, n + 1), "error": np.arange(1.0, n + 1) ** 2})
    plot.learning_curves(frame, frame.query("block > 1"), ax=ax)
    bins = np.minimum((frame["block"] - 1) // (width or 1), 29 if n == 601 else n)
    np.testing.assert_allclose(ax.lines[0].get_xydata(), frame.groupby(bins).mean())
    assert set(ax.lines[1].get_xdata()) <= set(ax.lines[0].get_xdata())
    assert ax.get_xlabel() == (f"block (in bins of {width})" if width else "block")
    assert len(plot.learning_curves(frame, bin_width=0, ax=ax).lines[2].get_xdata()) == n


def test_numbers_in_labels_are_sorted_as_numbers(ax):
    for labels in (["-2", "-1", "0.25", "0.5", "2", "10"], ["S1", "S2", "S10", "T1"]):
        frame = pd.DataFrame({"who": sorted(labels), "block": 1, "error": 0.5})
        assert legend(plot.learning_curves(frame, by="who", ax=ax)) == labels
        matrix = pd.DataFrame([labels.index(name) for name in frame["who"]], frame["who"])
        assert ticks(plot.heatmap(matrix, ax=ax).yaxis) == labels
        assert ax.images[-1].get_array().ravel().tolist() == [*range(len(labels))]
    chosen = ["T1", "S10", "S2", "S1"]  # an order that someone chose is kept
    frame["who"] = pd.Categorical(frame["who"], chosen)
    assert legend(plot.learning_curves(frame, by="who", ax=ax)) == chosen
    assert ticks(plot.heatmap(matrix.loc[chosen], ax=ax).yaxis) == chosen


@pytest.mark.parametrize("shape", [(100, 3), (55, 100)])
def test_every_row_that_fits_a_page_is_labelled(shape):
    ax = plot.heatmap(np.ones(shape))
    ax.figure.draw_without_rendering()
    plt.close(ax.figure)
    for axis, n, side in zip((ax.yaxis, ax.xaxis), shape, ax.bbox.size[::-1], strict=True):
        assert len(ticks(axis)) == n
        assert 6 <= axis.get_ticklabels()[0].get_size() <= side / ax.figure.dpi * 72 / n


def test_predicted_against_observed(ax):
    frame = pd.DataFrame({"condition": np.repeat(range(53), 2), "perf": np.arange(106.0)})
    frame["accuracy"] = (-frame["perf"]).where(frame["perf"] > 0)
    plot.predicted_observed(frame, by="condition", ax=ax)
    assert ax.get_title("right") == "n = 105, r = -1.00"
    assert ax.collections[1].get_offsets()[:2].tolist() == [[1, -1], [2.5, -2.5]]
    assert ax.get_xlim() == ax.get_ylim()


def test_a_surface_shows_the_lowest_loss_over_other_parameters(ax):
    grid = pd.MultiIndex.from_product([[1, 2], [10, 20, 30], [0, 1]], names=["a", "b", "c"])
    candidates = grid.to_frame(index=False)
    losses = candidates.sum(axis=1).where(candidates["b"] < 30, np.inf)
    plot.loss_surface(candidates, losses.sort_values(), "a", "b", ax=ax)
    assert ax.collections[0].get_array().tolist() == [[11, 12], [21, 22], [None, None]]
    assert ax.lines[0].get_xydata().tolist() == [[1, 10]]
    ax.clear()
    plot.loss_surface(candidates, losses, "b", ax=ax)
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [11, 21, np.nan])


def test_random_candidates_are_binned(ax):
    candidates = pd.DataFrame(np.random.default_rng(0).random((5000, 2)), columns=["a", "b"])
    cells = (
        plot.loss_surface(candidates, candidates["a"], "a", "b", ax=ax).collections[0].get_array()
    )
    assert cells.shape == (25, 25)
    assert (np.diff(cells.mean(axis=0)) > 0).all()


def test_comparison_puts_the_best_first(ax):
    table = pd.DataFrame({"model": ["a", "b", "c"], "cv_loss": [np.inf, 2.0, 1.0]})
    assert ticks(plot.comparison(table, ax=ax).yaxis) == ["c", "b", "a"]
    assert [text.get_text() for text in ax.texts] == ["1.000", "2.000", "inf"]


def test_comparison_shows_the_error_of_each_difference_in_its_own_column_only(ax):
    table = pd.DataFrame({"model": [*"abc"], "cv_loss": [110.0, 100, 130], "aic": [1, 2, 3]})
    table = table.assign(difference=[10, 0, 30], difference_error=[4, 0, np.nan])
    (bar,) = plot.comparison(table, ax=ax).collections[0].get_segments()
    assert bar.tolist() == [[106, 1], [114, 1]]
    ax.clear()
    assert not plot.comparison(table, "aic", ax=ax).collections


def test_model_frequencies(ax):
    summary = pd.DataFrame({"model": ["a", "b"], "bic": [7, 5], "frequency": [0.3, 0.7]})
    summary["protected_exceedance"] = [0.004, 0.996]
    fits = pd.DataFrame({"site": [*"xxyyxxyy"], "who": [1] * 4 + [2] * 4, "model": [*"ab"] * 4})
    fits["probability"] = [0.9, 0.1, 0.4, 0.6, np.nan, np.nan, 0, 1]
    both = SimpleNamespace(summary=summary, fits=fits)
    assert plot.model_frequencies(both, ax=ax) is ax
    assert ticks(ax.yaxis) == ["b", "a"]
    assert [bar.get_width() for bar in ax.patches] == [0.7, 0.3]
    assert [text.get_text() for text in ax.texts] == [">0.99", "<0.01", "PXP"]
    assert ax.figure.axes[1].images[0].get_array().tolist() == [[1, 0.6, 0.1], [0, 0.4, 0.9]]
    assert len(plot.model_frequencies(summary, ax=Figure().subplots()).figure.axes) == 1
    assert plot.comparison(both, ax=ax).get_xlabel() == "BIC (lower is better)"


def test_confusion_is_shaded_by_row(ax):
    plot.confusion(pd.DataFrame([[3, 1], [0, 0]]), ax=ax)
    assert ax.images[0].get_array().tolist() == [[0.75, 0.25], [0, 0]]
    assert [text.get_text() for text in ax.texts] == ["3", "1", "0", "0"]


def test_recovery(ax):
    frame = pd.DataFrame({"parameter": list("aaabbb"), "true": [1, 2, 3, 10, 20, 30]})
    frame["estimate"] = [1, 2, 3, 30, 20, 10]
    assert plot.recovery(frame, ax=ax) is ax
    shown = [(a.get_xlabel(), a.get_title("right"), a.get_ylim()) for a in ax.figure.axes]
    assert shown == [
        ("true a", "n = 3, r = 1.00", (0.9, 3.1)),
        ("true b", "n = 3, r = -1.00", (9, 31)),
    ]
    ax.clear()
    assert plot.recovery(frame, "b", ax=ax).collections[0].get_offsets()[0].tolist() == [10, 30]


def test_the_weights_of_a_trace_are_averaged_over_participants(ax):
    events = pd.DataFrame({"Cues": ["a", "b", "a", "a"], "Outcomes": "x", "who": [1, 2, 1, 2]})
    trace = ndl.trace(events, alpha=[0.5, 1], betas=(1, 1), participant="who", history=["a"])
    plot.weight_history(trace, ax=ax)
    assert heights(ax)[:2] == [[0.25, 0.625], [0.5, 1]]
    assert legend(ax) == ["alpha=0.5, a, x", "alpha=1, a, x"]
    with pytest.raises(cl.InputError, match="history=True"):
        plot.weight_history(ndl.trace(events), ax=ax)


def test_groups_of_unequal_length_get_their_own_curves(ax):
    events = pd.DataFrame({"Cues": [*"aaabaaa"], "Outcomes": "x", "who": [*"pppqqrr"]})
    trace = ndl.trace(events, 0.5, (1, 1), participant="who", history=["a"])
    plot.weight_history(trace, ax=ax)
    np.testing.assert_array_equal(heights(ax)[:2], [[0.25, 0.625, np.nan], [0.5, 0.75, 0.875]])
    assert legend(ax) == ["2 with 2 trials, a, x", "p, a, x"]


def test_of_many_weights_the_strongest_are_named(ax):
    history = xr.DataArray(np.outer([0, 1], np.arange(-7, 5)), dims=("trial", "cue"))
    assert legend(plot.weight_history(history, ax=ax)) == [*"0123", "4", "11", "6 others"]


def test_a_word_models_results(ax):
    condition = xsl.Condition(words=[[1, 2], [1]], objects=[[1, 2], [1]], accuracy=[0.9, 0.6])
    run = xsl.run(xsl.RescorlaWagner(), condition, trajectory=True)
    (fit,) = run.fits
    assert heights(plot.weight_history(run, ax=ax))[0] == fit.trajectory[:, 0, 0].values.tolist()
    np.testing.assert_array_equal(plot.heatmap(fit, ax=ax).images[0].get_array(), fit.matrix)
    points = plot.predicted_observed(run, ax=ax).collections[-1].get_offsets()
    np.testing.assert_array_equal(points.T, [fit.perf, [0.9, 0.6]])


def test_a_category_models_results(ax):
    frame = pd.DataFrame({"who": [1, 2] * 4, "a": [0, 0, 1, 1] * 2, "b": [0, 1, 1, 0, 1, 0, 0, 1]})
    frame = frame.assign(label=frame["a"], said=0, block=[1] * 4 + [2] * 4, attention_check=1)
    trials = category.Trials.from_frame(
        frame, dimensions=["a", "b"], label="label", learner="who", response="said"
    )
    run = category.run(category.Sustain(), trials, regressors=True)
    by_trial = (
        run.trials[["attention_a", "n_clusters", "p_correct"]].groupby(frame.index // 2).mean()
    )
    assert legend(plot.attention(run, ax=ax)) == ["a", "b"]
    np.testing.assert_allclose(heights(ax)[0], by_trial["attention_a"])
    ax.clear()
    assert heights(plot.clusters(run, ax=ax)) == [by_trial["n_clusters"].tolist()]
    ax.clear()
    error = 1 - by_trial["p_correct"].to_numpy().reshape(2, 2).mean(axis=1)
    np.testing.assert_allclose(heights(plot.learning_curves(run, ax=ax)), [error, [0.5, 0.5]])
    ax.clear()  # the table's own column `error` is SUSTAIN's error signal
    drawn = heights(plot.learning_curves(run, x=None, ax=ax))
    np.testing.assert_allclose(drawn, [1 - by_trial["p_correct"], [0, 1, 0, 1]])


def each_plot(labels):
    n = len(labels)
    square = pd.DataFrame(np.eye(n), labels, labels)
    table = pd.DataFrame(dict.fromkeys(["model", "parameter", AWKWARD[0]], labels))
    table[["block", "error", "perf", "accuracy", "true", "estimate", "cv_loss"]] = 1.0
    return {
        "heatmap": lambda ax: plot.heatmap(square.rename_axis(AWKWARD[0]), ax=ax),
        "confusion": lambda ax: plot.confusion(square, ax=ax),
        "history": lambda ax: plot.weight_history(square.reset_index(drop=True), ax=ax),
        "curves": lambda ax: plot.learning_curves(table, by=AWKWARD[0], ax=ax),
        "scatter": lambda ax: plot.predicted_observed(table, by=AWKWARD[0], ax=ax),
        "recovery": lambda ax: plot.recovery(table, ax=ax),
        "comparison": lambda ax: plot.comparison(table, ax=ax),
        "frequencies": lambda ax: plot.model_frequencies(table.assign(frequency=0.5), ax=ax),
    }


@pytest.mark.parametrize("name", each_plot([]))
def test_labels_are_text(ax, name):
    assert each_plot(AWKWARD)[name](ax) is ax
    ax.figure.draw_without_rendering()  # which fails on broken math
    if name == "recovery":
        assert [panel.get_xlabel()[5:] for panel in ax.figure.axes] == AWKWARD
    else:
        assert (legend(ax) if ax.get_legend() else ticks(ax.yaxis)) == AWKWARD


@pytest.mark.parametrize("name", each_plot([]))
def test_empty_input_gives_empty_axes(ax, name):
    assert each_plot([])[name](ax) is ax
    assert not ax.images and ax.get_legend() is None


def test_bad_input(ax):
    frame = pd.DataFrame({"block": [1], "error": ["high"], "a": [1.0], "trial": [1]})
    for draw, message in [
        (lambda: plot.heatmap(np.zeros(3), ax=ax), "two dimensions"),
        (lambda: plot.heatmap(frame, ax=ax), "must hold numbers"),
        (lambda: plot.learning_curves(frame, ax=ax), "'error' must hold numbers"),
        (lambda: plot.predicted_observed(frame, ax=ax), "no results of people's"),
        (lambda: plot.predicted_observed(frame, observed="a", ax=ax), "no column 'perf'"),
        (lambda: plot.learning_curves(frame, y="a", bin_width=-1, ax=ax), "bin_width"),
        (lambda: plot.loss_surface(frame, [np.inf], "a", ax=ax), "no candidate has a finite"),
        (lambda: plot.loss_surface(frame, [1, 2], "a", ax=ax), "1 candidates and 2 losses"),
        (lambda: plot.attention(frame, ax=ax), "regressors=True"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            draw()


def test_saving(tmp_path):
    ax = plot.heatmap(np.eye(2))
    for name, start in [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF"), ("a.svg", b"<?xml")]:
        plot.save(ax, tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
    assert b"/Type3" not in (tmp_path / "a.pdf").read_bytes()
    with pytest.raises(cl.InputError, match=r"must end in \.png"):
        plot.save(ax.figure, tmp_path / "a.csv")
    before = (tmp_path / "a.svg").read_bytes()
    ax.set_title(AWKWARD[0])
    with pytest.raises(ValueError, match="bad"):
        plot.save(ax, tmp_path / "a.svg")
    assert (tmp_path / "a.svg").read_bytes() == before
    plt.close(ax.figure)


def test_two_forms_of_a_name_make_one_curve():
    table = pd.DataFrame({"block": [1, 2], "error": [0.5, 0.25], "who": ["Zo\u00eb", "Zoe\u0308"]})
    (curve,) = cl.plot.learning_curves(table, by="who").lines
    assert curve.get_ydata().tolist() == [0.5, 0.25]
