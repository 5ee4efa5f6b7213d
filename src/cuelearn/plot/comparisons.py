"""Which model does best: for everyone together, and person by person."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cuelearn.core.errors import InputError
from cuelearn.fitting.ranking import ranking
from cuelearn.plot import inputs, style

_LOSSES = {"cv_loss": "held-out loss", "aic": "AIC", "bic": "BIC"}


def comparison(table: Any, loss: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw each model's loss, with the best at the top.

    A bar is one standard error of the model's difference from the best, to either side. A model
    that is less than two of these from the dashed line is not clearly worse than the best.

    Args:
        table: The result of `compare` or `compare_each`, or a table with one row for each model
            and its name in the column `model`.
        loss: The column to draw. By default it is the one by which the models were ranked, which
            is the only one that has standard errors.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> table = pd.DataFrame({"model": ["Gcm", "Sustain"], "cv_loss": [412.5, 398.1]})
        >>> [label.get_text() for label in cl.plot.comparison(table).get_yticklabels()]
        ['Sustain', 'Gcm']
    """
    table, errors = inputs.held(table, "summary"), ["difference", "difference_error"]
    if loss is None:
        found = inputs.table(table, ["model"], [*_LOSSES, "loss"])
        loss = ranking(found)
        loss = "bic" if loss not in found and "bic" in found else loss
    frame = inputs.table(table, ["model", loss], errors)
    frame = frame.iloc[np.argsort(inputs.numbers(frame[loss], loss), kind="stable")]
    values, rows = inputs.numbers(frame[loss], loss), np.arange(len(frame))
    finite = np.isfinite(values)
    ax = style.axes(ax, 6.4, _height(len(frame)))
    _model_rows(ax, frame["model"])
    for row in range(len(frame)):
        ax.axhline(row, color="#E4E4E4", linewidth=0.8, zorder=0)
        if finite[row]:
            ax.plot(values[row], row, "o" if row else "D", color=style.COLOURS[0 if row else 1])
    _beside(ax, [_number(value) for value in values])
    if set(errors) <= set(frame) and finite.any():
        difference, error = (inputs.numbers(frame[name], name) for name in errors)
        # They may be of another column, or of a winner whose row was dropped.
        if np.allclose(difference[finite], values[finite] - values[finite][0], rtol=1e-3):
            known = finite & (error > 0)
            ends = values[known] - error[known], values[known] + error[known]
            ax.hlines(rows[known], *ends, color=style.COLOURS[0], linewidth=1.4, zorder=1)
            ax.axvline(values[finite][0], color=style.GREY, linewidth=0.8, linestyle="--", zorder=0)
            if known.any():
                style.note(ax, "bars: ± 1 standard error of the difference from the best")
    ax.ticklabel_format(axis="x", useOffset=False, scilimits=(-4, 7))
    style.name_axes(ax, f"{_LOSSES.get(loss, loss)} (lower is better)", "")
    return ax


def model_frequencies(result: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the estimated share of people who use each model, with the commonest at the top.

    The dashed line is the share that each would have if all were equally common. Beside each bar is
    its protected exceedance probability (PXP): the probability that this model is the commonest,
    allowing that the differences may be chance.

    The result of `compare_each` gets a second panel. It has a column for each person, shaded by the
    probability that they use each model, with the people sorted by their likeliest model.

    Args:
        result: The result of `compare_each`, or its `summary`, or the table of `model_frequencies`.
        ax: The Matplotlib axes whose place the panels take. By default, a new figure is made.

    Returns:
        The axes of the shares, to change further or to pass to `plot.save`. All the panels are in
            its `figure.axes`.

    Raises:
        InputError: If the table has no column `model` or `frequency`.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> shares = pd.DataFrame({"model": ["Gcm", "Sustain"], "frequency": [0.3, 0.7]})
        >>> [label.get_text() for label in cl.plot.model_frequencies(shares).get_yticklabels()]
        ['Sustain', 'Gcm']
    """
    protected = "protected_exceedance"
    frame = inputs.table(inputs.held(result, "summary"), ["model", "frequency"], [protected])
    frame = frame.iloc[np.argsort(-inputs.numbers(frame["frequency"], "frequency"), kind="stable")]
    fits, n = inputs.held(result, "fits"), len(frame)
    if fits is result:
        ax = style.axes(ax, 6.4, _height(n))
    else:
        people = _by_person(fits, frame["model"])
        ax, right = style.panels(ax, 2, 4.6, _height(n))
        _draw_people(right, people)
    shares = inputs.numbers(frame["frequency"], "frequency")
    ax.barh(np.arange(n), shares, 0.65, color=style.COLOURS[0])
    ax.axvline(1 / max(n, 1), color=style.GREY, linewidth=0.8, linestyle="--")
    ax.set_xlim(0, 1)
    _model_rows(ax, frame["model"])
    if protected in frame:
        _beside(ax, [_probability(p) for p in inputs.numbers(frame[protected], protected)], "PXP")
    style.name_axes(ax, "estimated share of people", "")
    return ax


def _by_person(fits: pd.DataFrame, models: pd.Series) -> pd.DataFrame:
    """Person × model probabilities. People who could not be scored are left out."""
    keys = list(fits.columns[: fits.columns.get_loc("model")])
    fits = inputs.table(fits, ["model", "probability"])
    person = fits.groupby(keys, observed=True, dropna=False).ngroup() if keys else None
    if person is None or fits.assign(person=person).duplicated(["person", "model"]).any():
        raise InputError("fits must have a row for each person and model, with the person first")
    wide = fits.assign(person=person).pivot(index="person", columns="model", values="probability")
    return wide.reindex(columns=models).dropna(how="all")


def _draw_people(ax: Axes, people: pd.DataFrame) -> None:
    p = people.fillna(0).to_numpy(float)
    order = np.lexsort((-p.max(axis=1), p.argmax(axis=1)))
    extent = (0.5, len(p) + 0.5, p.shape[1] - 0.5, -0.5)
    look: dict[str, Any] = {"aspect": "auto", "interpolation": "nearest", "vmin": 0, "vmax": 1}
    style.colour_bar(ax, ax.imshow(p[order].T, "Blues", extent=extent, **look), "probability")
    ax.set_yticks([])  # its rows are those of the bars
    ax.spines[:].set(visible=True, color="#BBBBBB")
    style.whole_ticks(ax.xaxis)
    style.name_axes(ax, f"{len(p):,} people, by their likeliest model", "")


def _height(n_models: int) -> float:
    return float(np.clip(1.2 + 0.32 * n_models, 2.2, 12))


def _model_rows(ax: Axes, names: pd.Series) -> None:
    ax.set_ylim(max(len(names), 1) - 0.5, -0.5)
    style.label_ticks(ax, y=names.to_numpy())


def _beside(ax: Axes, cells: Sequence[str], heading: str = "") -> None:
    """A column of figures to the right of the rows."""
    look: dict[str, Any] = {"xytext": (6, 0), "textcoords": "offset points", "fontsize": 9}
    for row, cell in enumerate(cells):
        ax.annotate(cell, (1, row), xycoords=ax.get_yaxis_transform(), va="center", **look)
    if heading:
        ax.annotate(heading, (1, 1), xycoords=ax.transAxes, va="bottom", color=style.GREY, **look)


def _number(value: float) -> str:
    if np.isnan(value):
        return "missing"
    return f"{value:,.1f}" if abs(value) >= 100 else f"{value:#.4g}"


def _probability(p: float) -> str:
    """Rounded, but never to certainty."""
    return "" if np.isnan(p) else ">0.99" if p > 0.99 else "<0.01" if p < 0.01 else f"{p:.2f}"
