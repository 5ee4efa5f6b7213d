"""One quantity against another that it should equal."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.io.tables.headers import listing
from cuelearn.plot import style
from cuelearn.plot.inputs import By, groups, numbers, table
from cuelearn.trials.coding import key_columns


def predicted_observed(
    frame: Any,
    *,
    predicted: str = "perf",
    observed: str = "accuracy",
    by: By = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw people's values against the model's, with the line of equality and Pearson's r.

    A point above the line is an item on which people's value is higher than the model's.

    Args:
        frame: The result of `xsl.run`, or a table with a row for each point. Rows that lack
            either value are left out.
        predicted: The column of the model's values, for the horizontal axis.
        observed: The column of people's values, for the vertical axis, on the same scale.
        by: The column, or columns, that group the rows, such as `"condition"`. Up to eight groups
            each get a colour. With more, each group's mean is drawn over the rows.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> items = pd.DataFrame({"model": [0.2, 0.5, 0.8], "people": [0.3, 0.4, 0.9]})
        >>> ax = cl.plot.predicted_observed(items, predicted="model", observed="people")
        >>> ax.get_title("right")
        'n = 3, r = 0.93'
    """
    by = key_columns(by)
    pairs = _pairs(table(frame, [predicted, observed, *by]), predicted, observed)
    parts = {k: rows[[predicted, observed]].to_numpy() for k, rows in groups(pairs, by).items()}
    points = pairs[[predicted, observed]].to_numpy()
    ax = style.axes(ax, 6.8 if by else 4.8, 4.6)
    if len(parts) > style.MAX_SERIES:
        means = np.array([part.mean(axis=0) for part in parts.values()])
        handles = [_dots(ax, points, 7, marker="o", s=9, alpha=0.45), _dots(ax, means, 0)]
        labels = [f"{len(points):,} rows", f"{len(means):,} means{_correlation(means)}"]
        style.legend(ax, handles, labels, by)
    else:
        handles = [_dots(ax, part, i) for i, part in enumerate(parts.values())]
        if by and parts:
            style.legend(ax, handles, list(parts), by)
    _equality(ax, points)
    _note(ax, points)
    style.name_axes(ax, f"model ({predicted})", f"people ({observed})")
    return ax


def recovery(frame: Any, parameter: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw estimated parameters against the true values that the data was simulated with.

    Points near the line of equality mean that this design can measure the parameter. Pearson's r
    is given for each parameter.

    Args:
        frame: The result of `recover`, or a table with a row for each simulation and parameter,
            and the columns `parameter`, `true` and `estimate`.
        parameter: The name of the one to draw, in its own units. By default all are drawn, up to
            eight. Several are each scaled so that their true values run from 0 to 1.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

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
        for (name,), rows in groups(pairs, "parameter").items()
    }
    if parameter is not None:
        if parameter not in parts:
            raise InputError(f"there is no parameter {parameter!r}; there are {listing([*parts])}")
        parts = {parameter: parts[parameter]}
    if len(parts) > style.MAX_SERIES:
        raise InputError(f"{len(parts)} parameters are too many for one plot; name one of them")
    ax = style.axes(ax, 4.8 if len(parts) < 2 else 6.8, 4.6)
    if len(parts) == 1:
        ((name, points),) = parts.items()
        _dots(ax, points, 0)
        _equality(ax, points)
        _note(ax, points)
        style.name_axes(ax, f"true {name}", f"estimated {name}")
    elif parts:
        scaled = [(p - p[:, 0].min()) / (np.ptp(p[:, 0]) or 1) for p in parts.values()]
        handles = [_dots(ax, points, i) for i, points in enumerate(scaled)]
        style.legend(ax, handles, [name + _correlation(p) for name, p in parts.items()])
        _equality(ax, np.concatenate(scaled))
        style.name_axes(ax, "true value, scaled from 0 to 1", "estimate, on the same scale")
    return ax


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


def _correlation(points: Floats) -> str:
    if len(points) < 3 or not np.ptp(points, axis=0).all():
        return ""
    return f", r = {np.asarray(np.corrcoef(points.T))[0, 1]:.2f}"


def _note(ax: Axes, points: Floats) -> None:
    ax.set_title(
        f"n = {len(points):,}{_correlation(points)}", loc="right", fontsize=9, color=style.GREY
    )
