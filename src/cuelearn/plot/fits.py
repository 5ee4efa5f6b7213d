"""The loss over a model's parameters."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.plot import inputs, style

_MAX_STEPS = 300


def loss_surface(
    candidates: pd.DataFrame, losses: Any, x: str, y: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Draw the lowest loss at each value of one or two parameters, and mark the best candidate.

    Candidates that are not on a grid are put in bins. Grey marks where every loss is infinite.
    The colours of a surface are finest near the lowest loss, and end at the 90th percentile.

    Args:
        candidates: The parameters that `sweep` was given.
        losses: What it returned.
        x: The parameter for the horizontal axis.
        y: The parameter for the vertical axis. Without one, the loss is drawn as a curve.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> people = cl.category.simulate(cl.category.Gcm(4), cl.category.studies.shepard(2, 4))
        >>> grid = pd.DataFrame({"sensitivity": range(1, 9)})
        >>> losses = cl.sweep(cl.category.Gcm(), people.data, grid)
        >>> cl.plot.loss_surface(grid, losses, "sensitivity").get_xlabel()
        'sensitivity'
    """
    names = [x] if y is None else [x, y]
    frame = inputs.table(candidates, names)
    loss = _aligned(losses, candidates)
    values = [inputs.numbers(frame[name], name) for name in names]
    if not np.isfinite(values).all():
        raise InputError(f"the candidates' {' and '.join(names)} must be finite numbers")
    if not np.isfinite(loss).any():
        raise InputError("no candidate has a finite loss, so there is nothing to draw")
    steps, cells = zip(*(_steps(v, len(names)) for v in values), strict=True)
    lowest = np.full([len(s) for s in steps], np.nan)
    np.fmin.at(lowest, cells, loss)
    best = int(np.argmin(loss))
    what = getattr(losses, "name", None) or "loss"

    ax = style.axes(ax, 6.4, 4.8)
    if y is None:
        _profile(ax, steps[0], lowest)
        point = (values[0][best], loss[best])
    else:
        _surface(ax, steps, lowest, what)
        point = (values[0][best], values[1][best])
    ax.plot(
        *point, "*", markersize=14, color=style.COLOURS[1], mec="white", clip_on=False, zorder=4
    )
    where = ", ".join(f"{n} = {v[best]:.4g}" for n, v in zip(names, values, strict=True))
    style.note(ax, f"lowest: {loss[best]:.5g} at {where}")
    style.name_axes(ax, x, y or what)
    return ax


def _aligned(losses: Any, candidates: pd.DataFrame) -> Floats:
    """The losses in the candidates' order, with NaN as infinity."""
    if len(losses) != len(candidates):
        raise InputError(f"there are {len(candidates):,} candidates and {len(losses):,} losses")
    by_label = isinstance(losses, pd.Series) and losses.index.is_unique
    if by_label and candidates.index.is_unique and candidates.index.isin(losses.index).all():
        losses = losses.loc[candidates.index]  # one of the two may have been sorted
    loss = inputs.numbers(losses, "losses")
    return np.where(np.isnan(loss), np.inf, loss)


def _steps(values: Floats, n_axes: int) -> tuple[Floats, Ints]:
    """The steps along one axis, and the step of each candidate."""
    steps, at = np.unique(values, return_inverse=True)
    on_grid = n_axes == 1 or len(steps) * 2 <= len(values)
    if len(steps) <= (_MAX_STEPS if on_grid else 10):
        return steps, at
    n = int(np.clip((len(values) / 8) ** (1 / n_axes), 6, 80))
    edges = (np.geomspace if _is_logarithmic(steps) else np.linspace)(steps[0], steps[-1], n + 1)
    return (edges[1:] + edges[:-1]) / 2, np.searchsorted(edges[1:-1], values)


def _is_logarithmic(steps: Floats) -> bool:
    """Whether the steps span orders of magnitude, and crowd at the low end."""
    return len(steps) > 2 and steps[0] > 0 and steps[0] * 20 < steps[-1] > 4 * np.median(steps)


def _profile(ax: Axes, steps: Floats, lowest: Floats) -> None:
    steps, lowest = steps[~np.isnan(lowest)], lowest[~np.isnan(lowest)]
    finite = np.isfinite(lowest)
    marker = "o" if len(steps) <= 40 or not finite.all() else None
    ax.plot(steps, np.where(finite, lowest, np.nan), color=style.COLOURS[0], marker=marker, ms=3)
    if not finite.all():
        at_top: dict[str, Any] = {
            "transform": ax.get_xaxis_transform(),
            "color": style.GREY,
            "clip_on": False,
        }
        marks = ax.plot(steps[~finite], np.ones((~finite).sum()), "x", markersize=4, **at_top)
        style.legend(ax, marks, ["infinite"])
    if lowest[finite].max() > 100 * lowest.min() > 0:
        ax.set_yscale("log")
    if _is_logarithmic(steps):
        _log_scale(ax, "x")


def _surface(ax: Axes, steps: tuple[Floats, ...], lowest: Floats, what: str) -> None:
    edges = [_edges(s) for s in steps]
    finite = lowest[np.isfinite(lowest)]
    low, high = finite.min(), np.quantile(finite, 0.9)
    high = high if high > low else max(finite.max(), low + 1)
    norm, colours = PowerNorm(0.5, low, high), colormaps["viridis_r"]
    mesh = ax.pcolormesh(*edges, lowest.T, cmap=colours, norm=norm, rasterized=True)
    style.colour_bar(ax, mesh, what, "max" if finite.max() > high else "neither")
    if np.isinf(lowest).any():
        infinite = np.where(np.isinf(lowest.T), 0.35, np.nan)
        ax.pcolormesh(*edges, infinite, cmap="Greys", vmin=0, vmax=1, rasterized=True)
    for s, side in zip(steps, "xy", strict=True):
        if _is_logarithmic(s):
            _log_scale(ax, side)


def _log_scale(ax: Axes, side: str) -> None:
    ax.set(**{f"{side}scale": "log"})
    getattr(ax, f"{side}axis").set_major_formatter("{x:g}")  # as a parameter is typed


def _edges(steps: Floats) -> Floats:
    """Halfway between the steps, and as far beyond the ends."""
    if len(steps) == 1:
        return steps + np.array([-0.5, 0.5]) * (abs(steps[0]) or 1)
    logarithmic = _is_logarithmic(steps)
    padded = np.pad(np.log(steps) if logarithmic else steps, 1, "reflect", reflect_type="odd")
    edges = (padded[1:] + padded[:-1]) / 2
    return np.exp(edges) if logarithmic else edges
