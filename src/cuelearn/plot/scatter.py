"""One quantity against another that it should equal."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.io.tables.headers import listing
from cuelearn.io.tables.keys import key_columns
from cuelearn.plot import style
from cuelearn.plot.inputs import By, chosen, groups, numbers, table
from cuelearn.plot.results import Pair, paired

_FEW, _MAX_BINS, _LEAST_IN_BIN = 30, 20, 10


def predicted_observed(
    frame: Any,
    *,
    predicted: str | None = None,
    observed: str | None = None,
    by: By = None,
    per: By = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw people's values against the model's, with the line of equality and Pearson's r.

    A point is an item's accuracy, a point of a learning curve or a share of choices, whichever the
    data hold. Above the line, people's value is higher than the model's.

    Single responses, which are right or wrong, are averaged first, and so are ratings. Words are
    averaged within their condition, if several people were tested on each. Otherwise, unless you
    give `per`, the responses are sorted by their prediction and averaged in up to 20 bins. That
    shows whether the model's 0.8 means 80%. Bins get no r, which would be high for any model.

    Args:
        frame: The result of `fit`, or of any `run` or `simulate`, or a table. A fit is drawn with
            its lapses. Rows that lack either value are left out.
        predicted: The column of the model's values, for the horizontal axis. A result or its table
            needs none.
        observed: The column of people's values, for the vertical axis, on the same scale.
        by: The column, or columns, that group the rows, such as `"condition"`. Up to eight groups
            each get a colour. With more, each group's mean is drawn over the points.
        per: The column, or columns, whose values each make one point from the mean of their rows,
            such as `"stimulus"` or `["participant", "block"]`.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Raises:
        InputError: If there are no results of people's, or a column is absent.

    Examples:
        >>> import cuelearn as cl
        >>> people = cl.category.simulate(cl.category.Gcm(), cl.category.studies.shepard(5, 4))
        >>> cl.plot.predicted_observed(people, by="type", per="block").get_xlabel()
        'predicted accuracy'
    """
    by, per = list(key_columns(by)), list(key_columns(per))
    named = [name for name in (predicted, observed) if name is not None]
    rows, pair = paired(frame, list(dict.fromkeys([*named, *by, *per])), bool(named))
    if pair is None and not named:
        raise InputError(
            "there are no results of people's to draw beside the model's; add them to the data, "
            f"or name predicted= and observed= among the columns {listing(list(rows))}"
        )
    usual = pair or Pair("perf", "accuracy", "")
    x, y = predicted or usual.predicted, observed or usual.observed
    rows = _pairs(table(rows, [x, y]), x, y)
    single = len(rows) >= _FEW and (y == "observed_rating" or rows[y].isin([0, 1]).all())
    if "choice" in rows and y == "share" and per:  # or each point would be the mean of all choices
        per = [*per, "choice"]
    if (single or y == "correct") and not per and {"condition", "word"} <= set(rows):
        per = ["condition", "word"]
        per = per if not single or len(rows) >= 5 * len(rows[per].drop_duplicates()) else []
    parts = groups(rows, by)
    many = len(parts) > style.MAX_SERIES
    points = {key: _points(part, x, y, per, single and not many) for key, part in parts.items()}
    every = np.concatenate([np.empty((0, 2)), *points.values()])
    alone = many and (len(every) == len(parts) or (single and not per))  # only means are drawn
    ax = style.axes(ax, 6.2 if by and not alone else 4.6, 4.6)
    if many:
        means = np.array([part.mean(axis=0) for part in points.values()])
        if alone:
            every = means
            _dots(ax, means, 0)
        else:
            handles = [_dots(ax, every, 7, marker="o", s=9, alpha=0.45), _dots(ax, means, 0)]
            labels = [f"{len(every):,} points", f"{len(means):,} means{_correlation(means)}"]
            style.legend(ax, handles, labels, tuple(by))
    else:
        handles = [_dots(ax, part, i) for i, part in enumerate(points.values())]
        if by and parts:
            style.legend(ax, handles, list(parts), tuple(by))
    _equality(ax, every)
    if single and not per and not many:
        style.note(ax, f"means in {len(every)} bins of the prediction")
    else:
        _note(ax, every)
    if pair is not None and (x, y) == pair[:2]:
        style.name_axes(ax, f"predicted {pair.quantity}", f"observed {pair.quantity}")
    else:
        style.name_axes(ax, f"model ({x})", f"people ({y})")
    return ax


def _points(rows: pd.DataFrame, x: str, y: str, per: list[str], binned: bool) -> Floats:
    """The rows' values, or their means."""
    values, keys = rows[[x, y]], [rows[name] for name in per]
    if binned and not per:
        n = int(np.clip(len(rows) // _LEAST_IN_BIN, 1, _MAX_BINS))
        # Equal predictions share a bin, or the order of the rows would show as a spread.
        keys = [(rows[x].round(9).rank() - 0.5) * n // len(rows)]
    return (values.groupby(keys, observed=True, dropna=False).mean() if keys else values).to_numpy()


def recovery(frame: Any, parameter: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw estimated parameters against the true values that the data was simulated with.

    Each parameter has a panel, in its own units, with Pearson's r. Points near the line of equality
    mean that this design can measure the parameter.

    Args:
        frame: The result of `recover`, or a table with a row for each simulation and parameter,
            and the columns `parameter`, `true` and `estimate`.
        parameter: The name of the one to draw. By default all are drawn, up to 24.
        ax: The Matplotlib axes whose place the panels take. By default, a new figure is made.

    Returns:
        The axes of the first panel, to pass to `plot.save`. All are in its `figure.axes`.

    Raises:
        InputError: If there is no such parameter, or there are too many.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> fits = pd.DataFrame({"parameter": "d", "true": [2, 8, 14], "estimate": [3, 7, 15]})
        >>> cl.plot.recovery(fits).get_ylabel()
        'estimated d'
    """
    pairs = _pairs(table(frame, ["parameter", "true", "estimate"]), "true", "estimate")
    parts = {
        name: rows[["true", "estimate"]].to_numpy()
        for name, rows in pairs.groupby("parameter", sort=False, observed=True)
    }
    parts = {name: parts[name] for name in chosen(list(parts), parameter)}
    side = 4.6 if len(parts) < 2 else 2.8
    panels = style.panels(ax, max(len(parts), 1), side, side)
    for panel, (name, points) in zip(panels, parts.items(), strict=False):
        _dots(panel, points, 0)
        _equality(panel, points)
        _note(panel, points)
        style.name_axes(panel, f"true {name}", f"estimated {name}")
    return panels[0]


def _pairs(frame: pd.DataFrame, x: str, y: str) -> pd.DataFrame:
    values = {name: numbers(frame[name], name) for name in (x, y)}
    return frame.assign(**values)[np.isfinite(values[x]) & np.isfinite(values[y])]


def _dots(ax: Axes, points: Floats, i: int, **look: Any) -> Any:
    n = len(points)
    look = {
        "marker": style.MARKERS[i],
        "s": 26 if n < 200 else 12 if n < 5000 else 4,
        "alpha": 0.85 if n < 200 else 0.5 if n < 5000 else 0.2,
        **look,
    }
    return ax.scatter(*points.T, color=style.COLOURS[i], linewidths=0, rasterized=n > 5000, **look)


def _equality(ax: Axes, points: Floats) -> None:
    low, high = (points.min(), points.max()) if len(points) else (0.0, 1.0)
    margin = 0.05 * ((high - low) or abs(high) or 1)
    limits = (low - margin, high + margin)
    ax.plot(limits, limits, color=style.GREY, linewidth=0.8, linestyle="--", zorder=0)
    ax.set(xlim=limits, ylim=limits)
    n_steps = 6 if min(style.inches(ax)) > 2.5 else 4
    for axis in (ax.xaxis, ax.yaxis):  # the same ticks on both
        axis.set_major_locator(MaxNLocator(n_steps, steps=[1, 2, 5, 10]))


def _correlation(points: Floats) -> str:
    if len(points) < 3 or not np.ptp(points, axis=0).all():
        return ""
    return f", r = {np.asarray(np.corrcoef(points.T))[0, 1]:.2f}"


def _note(ax: Axes, points: Floats) -> None:
    style.note(ax, f"n = {len(points):,}{_correlation(points)}")
