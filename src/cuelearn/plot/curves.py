"""Learning curves, and the drawing of any set of lines."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from cuelearn.core.errors import InputError
from cuelearn.plot import style
from cuelearn.plot.inputs import By, groups, numbered, numbers, table
from cuelearn.trials.coding import key_columns

_PEOPLE: dict[str, Any] = {"linestyle": ":", "linewidth": 1.1, "markerfacecolor": "white"}


def learning_curves(
    model_curves: Any,
    people: Any = None,
    *,
    x: str | None = "block",
    y: str = "error",
    by: By = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the model's curves as solid lines, and people's as dotted ones with open markers.

    Rows with the same `x` and `by` are averaged. More than eight groups, such as one for each
    learner, are drawn as faint lines behind their mean.

    Args:
        model_curves: The result of `category.run`, or a table of the model's values. If the table
            has a column `p_correct`, that is the `accuracy`, and 1 − `p_correct` the `error`.
        people: A table of people's values, with the same columns `x`, `y` and `by`. By default
            they are the run's own curves or responses, or else a column such as `observed_error`.
            Without any of these, only the model is drawn.
        x: The column of numbers for the horizontal axis. None counts each learner's trials.
        y: The column of numbers for the vertical axis, such as `"error"` or `"accuracy"`.
        by: The column, or columns, whose values each get a curve. By default there is one curve.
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
    by = key_columns(by)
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
    keys = list(model | observed)
    ax = style.axes(ax)
    handles: list[Any] = []
    labels: list[Any] = []
    if not by or len(keys) > style.MAX_SERIES:
        for i, (name, curves) in enumerate([("model", model), ("people", observed)]):
            if curves:
                faint_lines(ax, curves if len(curves) > 1 else {}, style.COLOURS[i])
                mean = pd.concat(curves.values()).groupby(level=0).mean()
                halo = [withStroke(linewidth=4, foreground="white")] if len(curves) > 1 else []
                look = {"zorder": 3, "path_effects": halo, **(_PEOPLE if i else {})}
                handles.append(line(ax, mean, i, **look))
                labels.append(f"{name}, mean of {len(curves):,}" if len(curves) > 1 else name)
        if len(keys) > 1 or observed:
            style.legend(ax, handles, labels)
    elif keys:
        for i, key in enumerate(keys):
            drawn = [line(ax, model[key], i, zorder=3)] if key in model else []
            drawn += [line(ax, observed[key], i, **_PEOPLE)] if key in observed else []
            handles.append(drawn[0])
        if observed:
            handles += [
                Line2D([], [], color=style.GREY, marker="o", markersize=4.5, **look)
                for look in ({}, _PEOPLE)
            ]
        labels = [*keys, "model", "people"][: len(handles)]
        style.legend(ax, handles, labels, by)
    style.name_axes(ax, x, y)
    if all((curve.index % 1 == 0).all() for curve in model.values()):
        style.whole_ticks(ax.xaxis)
    return ax


def line(ax: Axes, curve: pd.Series, i: int, **look: Any) -> Line2D:
    """Draw a curve as the i-th series."""
    every = max(len(curve) // 16, 1)
    look = {"linewidth": 1.6, "markersize": 4.5, "markevery": (i * every // 8, every), **look}
    return ax.plot(
        curve.index, curve.to_numpy(), color=style.COLOURS[i], marker=style.MARKERS[i], **look
    )[0]


def faint_lines(ax: Axes, curves: Mapping[Any, pd.Series], colour: str) -> LineCollection:
    """Draw many curves as a background."""
    points = [np.column_stack([curve.index, curve]) for curve in curves.values()]
    alpha = float(np.clip(2 / np.sqrt(len(points) + 1), 0.05, 0.35))
    lines = LineCollection(points, colors=colour, linewidths=0.6, alpha=alpha, zorder=1)
    lines.set_rasterized(sum(map(len, points)) > 20_000)  # or a PDF would be huge
    if points:
        ax.add_collection(lines)
        ax.autoscale_view()
    return lines


def _curves(source: Any, x: str, y: str, by: Sequence[str]) -> dict[tuple[str, ...], pd.Series]:
    keys = list(by)
    frame = table(source, [x, *keys, y])
    frame = frame[keys].assign(**{name: numbers(frame[name], name) for name in (x, y)})
    means = frame.groupby([*keys, x], observed=True, dropna=False)[y].mean().reset_index(keys)
    means = means[means.index.notna()]
    return {key: rows[y] for key, rows in groups(means, by).items()}
