"""Matrices as images."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes

from cuelearn.core.arrays import Floats
from cuelearn.core.errors import InputError
from cuelearn.plot import style
from cuelearn.plot.inputs import held, in_reading_order, labelled

_CELLS_PER_INCH = 60  # so that each has a pixel of its own, and none is lost
_PAGE = 10  # inches
_QUANTITIES = {"word": "association", "cue": "weight", "event": "activation"}


def heatmap(matrix: Any, *, label: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw a matrix of associations, weights or activations as coloured cells.

    Signed values run from blue through white at 0 to red. If there are more rows or columns than
    pixels, each pixel shows the value furthest from 0 in its block. In a matrix of over 2,500
    cells the colours end at the 99.5th percentile, so that a few outliers don't hide the rest.

    Args:
        matrix: A DataArray, DataFrame or array of numbers with two dimensions, or a result that
            holds one, such as a word model's fit. Its first dimension runs down the figure, and
            missing values are grey.
        label: The title of the colour bar. By default it is the matrix's name, or else says what
            matrices with these dimensions hold.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Examples:
        >>> import cuelearn as cl
        >>> from cuelearn import xsl
        >>> condition = xsl.Condition([["bim", "tol"], ["bim"]], [["cup", "dog"], ["cup"]])
        >>> ax = cl.plot.heatmap(xsl.run(xsl.Cooccurrence(), condition).fits[0], label="count")
        >>> [tick.get_text() for tick in ax.get_yticklabels()]
        ['bim', 'tol']
    """
    matrix = in_reading_order(_as_matrix(held(matrix, "matrix", "activation_matrix", "weights")))
    n_rows, n_columns = matrix.shape
    ax = _axes(ax, matrix, _side(n_columns, 3, 7.5), _side(n_rows, 2.5, 6.5))
    style.name_axes(ax, *matrix.dims[::-1])
    if not matrix.size:
        return ax
    width, height = np.multiply(style.inches(ax), _CELLS_PER_INCH)
    down, across = int(np.ceil(n_rows / height)), int(np.ceil(n_columns / width))
    cells = _extremes(matrix, down, across)

    finite = cells[np.isfinite(cells)]
    sizes = np.abs(finite[finite != 0])
    top = (np.quantile(sizes, 0.995) if cells.size > 2500 else sizes.max()) if len(sizes) else 1.0
    signed = finite.min(initial=0) < -1e-9 * top  # not for rounding errors
    image = ax.imshow(
        np.clip(cells, -2 * top, 2 * top),  # infinities would be drawn as missing
        cmap=colormaps["RdBu_r" if signed else "Blues"].with_extremes(bad="#BBBBBB"),
        vmin=-top if signed else 0,
        vmax=top,
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, cells.shape[1] * across - 0.5, cells.shape[0] * down - 0.5, -0.5),
    )
    ax.set(xlim=(-0.5, n_columns - 0.5), ylim=(n_rows - 0.5, -0.5))
    label = label or matrix.name or _QUANTITIES.get(matrix.dims[0], "value")
    if down * across > 1:
        label = f"{label} (strongest in each {down:,} × {across:,} block)"
    beyond = int((cells < -top).any()) + 2 * int((cells > top).any())
    style.colour_bar(ax, image, label, ("neither", "min", "max", "both")[beyond])
    _label_cells(ax, matrix)
    return ax


def confusion(table: Any, *, ax: Axes | None = None) -> Axes:
    """Draw a table of counts, such as how often model recovery chose each model.

    Each cell is shaded by its share of its row, and shows its count if there is room. A dark
    diagonal means that the true model, or class, was usually the one chosen.

    Args:
        table: A DataFrame with a row for each true class and a column for each chosen one, such
            as that of `recover_models`. No count may be negative or missing.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> models = ["Sustain", "Alcove"]
        >>> ax = cl.plot.confusion(pd.DataFrame([[18, 2], [5, 15]], index=models, columns=models))
        >>> ax.get_ylabel(), ax.get_xlabel()
        ('true', 'chosen')
    """
    matrix = in_reading_order(_as_matrix(table, ("true", "chosen")))
    counts = matrix.to_numpy().astype(float)
    if not (counts >= 0).all():
        raise InputError("a confusion table must hold counts, none negative or missing")
    side = max(min(0.55 * len(counts), 7), _side(len(counts), 2.5, 7))
    ax = _axes(ax, matrix, side, side)
    style.name_axes(ax, *matrix.dims[::-1])
    if not counts.size:
        return ax
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals > 0, totals, 1)
    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    style.colour_bar(ax, image, "share of the row")
    if max(counts.shape) <= min(style.inches(ax)) / 0.3:
        for (i, j), count in np.ndenumerate(counts):
            shown = f"{count:,.0f}" if count.is_integer() else f"{count:.2f}"
            colour = "white" if shares[i, j] > 0.6 else "black"
            ax.text(j, i, shown, ha="center", va="center", color=colour, fontsize=9)
    _label_cells(ax, matrix)
    return ax


def _as_matrix(matrix: Any, dims: tuple[str, str] = ("row", "column")) -> Any:
    """A DataArray of numbers with two dimensions. One that is on disk stays there."""
    import xarray as xr

    if isinstance(matrix, pd.DataFrame):
        return labelled(matrix, dims)
    given = matrix if isinstance(matrix, xr.DataArray) else np.asarray(matrix)
    if given.ndim != 2 or given.dtype.kind not in "biuf":
        found = f"the shape {given.shape}" if given.ndim else type(matrix).__name__
        raise InputError(f"expected a matrix of numbers with two dimensions, not {found}")
    return given if given is matrix and hasattr(given, "dims") else xr.DataArray(given, dims=dims)


def _side(n: int, least: float, usual: float) -> float:
    """The inches for `n` rows. A figure may grow to a whole page, if all its labels then fit."""
    needed = 1.08 * n * style.LEAST_LINE
    return max(float(np.clip(0.2 * n, least, usual)), needed if needed <= _PAGE else 0)


def _axes(ax: Axes | None, matrix: Any, width: float, height: float) -> Axes:
    """The given axes, or new ones of about this size with room around them for the labels."""
    rows, columns = (matrix[dim].to_numpy() for dim in matrix.dims)
    left, below = (style.label_inches(v[:: len(v) // 50 + 1]) for v in (rows, columns))
    upright = (below + 0.075) * len(columns) > width
    return style.axes(ax, width + left + 1.5, height + (below if upright else 0.15) + 0.6)


def _label_cells(ax: Axes, matrix: Any) -> None:
    ax.spines[:].set(visible=True, color="#BBBBBB", position=("outward", 1))  # clear of the cells
    ax.tick_params(length=2)
    # Last, since moving a spine makes new ticks, which would parse math again.
    style.label_ticks(ax, y=matrix[matrix.dims[0]].to_numpy(), x=matrix[matrix.dims[1]].to_numpy())


def _extremes(matrix: Any, down: int, across: int) -> Floats:
    """The value furthest from 0 in each block, from a few rows at a time."""
    n_rows, n_columns = matrix.shape
    step = down * max(2**24 // (down * n_columns), 1)
    lefts, rows = np.arange(0, n_columns, across), []
    for start in range(0, n_rows, step):
        strip = matrix.variable[start : start + step].to_numpy()
        for top in range(0, len(strip), down):
            high, low = (
                pick.reduceat(pick.reduce(strip[top : top + down]), lefts).astype(float)
                for pick in (np.fmax, np.fmin)
            )
            rows.append(np.where(high >= -low, high, low))
    return np.array(rows)
