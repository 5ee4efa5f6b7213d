"""Learning curves, and the drawing of any set of lines."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_number
from cuelearn.core.errors import InputError
from cuelearn.io.tables.keys import key_columns
from cuelearn.plot import style
from cuelearn.plot.inputs import By, groups, numbered, numbers, table
from cuelearn.plot.results import as_run, design_groups, is_rated

Curves = dict[tuple[str, ...], pd.Series]

_PEOPLE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.1, "markerfacecolor": "white"}
_LONG, _N_BINS = 60, 32


def learning_curves(
    model_curves: Any,
    people: Any = None,
    *,
    x: str | None = "block",
    y: str | None = None,
    by: By = None,
    bin_width: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the model's curves as solid lines, and people's as dotted ones with open markers.

    Rows with the same `x` and `by` are averaged. A curve of over 60 points is averaged in bins, as
    the axis then says. More than eight groups, such as one for each learner, are drawn as faint
    lines behind their mean.

    Args:
        model_curves: The result of `category.run`, or of `fit` to trials, with its lapses. Or a
            table of the model's values. If the table has a column `p_correct`, that is the
            `accuracy`, and 1 − `p_correct` the `error`.
        people: A table of people's values, with the same columns `x`, `y` and `by`. By default
            they are the run's own curves or responses, or else a column such as `observed_error`.
            Without any of these, only the model is drawn.
        x: The column of numbers for the horizontal axis. None counts each learner's trials, as is
            also done for a run with no blocks, and for ratings whose blocks start again.
        y: The column of numbers for the vertical axis, such as `"accuracy"`. By default it is
            `"error"`, or `"rating"` where people gave ratings.
        by: The column, or columns, whose values each get a curve. By default there is one curve,
            or for ratings one for each set of cues, in each `group` of a design.
        bin_width: The stretch of `x` that each point averages, such as 25 trials. By default it is
            a round number that gives a long curve up to 32 points. With 0 there are no bins.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Examples:
        >>> import cuelearn as cl
        >>> from cuelearn import category
        >>> run = category.run(category.Sustain(), category.studies.shepard(5, 4, types=[1, 6]))
        >>> ax = cl.plot.learning_curves(run, by="type")
        >>> len(ax.lines), ax.get_xlabel(), ax.get_ylabel()
        (2, 'block', 'error')
    """
    model_curves = as_run(model_curves)
    if x == "block" and hasattr(model_curves, "curve") and x not in table(model_curves, [], [x]):
        x = None
    if is_rated(model_curves) and y in (None, "rating"):
        y = "rating"
        by = [*design_groups(model_curves), *model_curves.data.roles.cues] if by is None else by
        model_curves, x = _ratings(model_curves, x)
    y, by = y or "error", key_columns(by)
    if x is None:
        model_curves, x = numbered(model_curves, x)
    if hasattr(model_curves, "curve") and y in ("error", "accuracy"):
        model_curves = model_curves.curve([*by, x])
    if x in by:
        raise InputError(f"{x!r} is the horizontal axis, so it cannot be in `by` as well")
    frame = table(model_curves, [x, *by], [y, "p_correct", f"observed_{y}"])
    if people is None and f"observed_{y}" in frame:
        people = frame.assign(**{y: frame[f"observed_{y}"]})
    if y in ("error", "accuracy") and "p_correct" in frame:
        # In a run's table, a column of that name is people's own, or SUSTAIN's error signal.
        correct = numbers(frame["p_correct"], "p_correct")
        frame[y] = 1 - correct if y == "error" else correct
    model = _curves(frame, x, y, by)
    observed = {} if people is None else _curves(people, x, y, by)
    keys, every = list(model | observed), [*model.values(), *observed.values()]
    steps = np.unique(np.concatenate([[], *(curve.index for curve in every)]))
    if bin_width is None:
        n_bins = _N_BINS if len(keys) <= style.MAX_SERIES else _N_BINS // 2
        bin_width = _round_width(steps, n_bins) if max(map(len, every), default=0) > _LONG else 0
    if (width := check_number("bin_width", bin_width, 0)) and len(steps):
        at = _middles(steps, width)
        model, observed = (
            {key: c.groupby(at[steps.searchsorted(c.index)]).mean() for key, c in curves.items()}
            for curves in (model, observed)
        )
    ax = style.axes(ax)
    if not by or len(keys) > style.MAX_SERIES:
        _draw_means(ax, model, observed)
    elif keys:
        _draw_groups(ax, model, observed, by)
    style.name_axes(ax, f"{x} (in bins of {width:g})" if width else x, y)
    if (steps % 1 == 0).all():
        style.whole_ticks(ax.xaxis)
    return ax


def _draw_means(ax: Axes, model: Curves, people: Curves) -> None:
    """The model's mean and people's, each over its own curves if it has several."""
    lines = {}
    for i, (name, curves, look) in enumerate([("model", model, {}), ("people", people, _PEOPLE)]):
        if len(curves) > 1:
            faint_lines(ax, curves, style.COLOURS[i])
            name += f", mean of {len(curves):,}"
            look = look | {"path_effects": [withStroke(linewidth=4, foreground="white")]}
        if curves:
            mean = pd.concat(curves.values()).groupby(level=0).mean()
            lines[name] = line(ax, mean, i, zorder=3, **look)
    if len(model) > 1 or people:
        style.legend(ax, list(lines.values()), list(lines))


def _draw_groups(ax: Axes, model: Curves, people: Curves, by: Sequence[str]) -> None:
    """Each group in a colour of its own."""
    names, handles = list(model | people), []
    for i, name in enumerate(names):
        drawn = [line(ax, model[name], i, zorder=3)] if name in model else []
        drawn += [line(ax, people[name], i, **_PEOPLE)] if name in people else []
        handles.append(drawn[0])
    grey: Any = {"color": style.GREY, "marker": "o", "markersize": 4.5}
    key = {"model": Line2D([], [], **grey), "people": Line2D([], [], **grey, **_PEOPLE)}
    style.legend(ax, handles, names, by, key if people else None)


def line(ax: Axes, curve: pd.Series, i: int, **look: Any) -> Line2D:
    """Draw a curve as the i-th series."""
    every = 1 if len(curve) <= _N_BINS else len(curve) // 16
    look = {"linewidth": 1.6, "markersize": 4.5, "markevery": (i * every // 8, every), **look}
    return ax.plot(
        curve.index, curve.to_numpy(), color=style.COLOURS[i], marker=style.MARKERS[i], **look
    )[0]


def faint_lines(ax: Axes, curves: Mapping[Any, pd.Series], colour: str) -> None:
    """Draw many curves as a background."""
    points = [np.column_stack([curve.index, curve]) for curve in curves.values()]
    alpha = float(np.clip(min(2 / np.sqrt(len(points) + 1), 40 / (len(points) + 1)), 0.01, 0.35))
    lines = LineCollection(points, colors=colour, linewidths=0.6, alpha=alpha, zorder=1)
    lines.set_rasterized(sum(map(len, points)) > 20_000)  # or a PDF would be huge
    ax.add_collection(lines)
    ax.autoscale_view()


def _ratings(run: Any, x: str | None) -> tuple[pd.DataFrame, str]:
    """The predicted and observed ratings of the same trials, and the column to draw them over."""
    if x == "block":  # a design counts its blocks afresh in each phase
        blocks, learner = run.data.columns(x)[x], run.data.learner
        x = x if blocks.groupby(learner).is_monotonic_increasing.all() else None
    frame = numbered(run, None)[0]
    if (given := frame["observed_rating"].notna()).any():
        frame = frame[given]
    else:
        frame = frame.drop(columns="observed_rating")
    return frame.assign(rating=frame["predicted_rating"]), x or "trial"


def _round_width(steps: Floats, n_bins: int) -> float:
    least = (np.ptp(steps) + np.diff(steps).min()) / n_bins
    widths = np.array([1, 2, 2.5, 5, 10]) * 10 ** np.floor(np.log10(least))
    whole = (widths % 1 == 0) | (steps % 1 != 0).any()
    return float(widths[(widths >= least * (1 - 1e-9)) & whole][0])


def _middles(steps: Floats, width: float) -> Floats:
    """For each step, the mean of those in its bin."""
    bins = (steps - steps[0]) / width + 1e-9
    if width > 4 * np.diff(steps).min(initial=np.inf) and bins[-1] % 1 < 0.25:
        bins = bins.clip(max=max(bins[-1] - 0.25, 0))  # a stub at the end would be mostly noise
    return pd.Series(steps).groupby(bins // 1).transform("mean").to_numpy()


def _curves(source: Any, x: str, y: str, by: Sequence[str]) -> Curves:
    keys = list(by)
    frame = table(source, [x, *keys, y])
    frame = frame[keys].assign(**{name: numbers(frame[name], name) for name in (x, y)})
    means = frame.groupby([*keys, x], observed=True, dropna=False)[y].mean().reset_index(keys)
    means = means[means.index.notna()]
    return {key: rows[y] for key, rows in groups(means, by).items()}
