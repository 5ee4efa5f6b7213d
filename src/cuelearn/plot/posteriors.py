"""People's parameters, group effects and predictive checks."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from cuelearn.core.errors import InputError
from cuelearn.fitting.hierarchy.posterior import Posterior
from cuelearn.fitting.hierarchy.predictive import summarise
from cuelearn.fitting.hierarchy.tables import variable
from cuelearn.io.tables.keys import key_columns
from cuelearn.plot import style
from cuelearn.plot.inputs import By, Names, chosen, groups, numbers, table

_MOST_POINTS = 40
_COUNT = "response_number"


def predictive(
    posterior: Posterior,
    *,
    x: str | None = None,
    by: By = None,
    n: int = 500,
    seed: int | None = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw people's accuracy, or mean rating, beside what a hierarchical fit predicts for them.

    The line is the prediction, and the band is its interval, as in `Posterior.predict`. If the
    model is right, about one of people's points in twenty is outside a 95% band.

    Args:
        posterior: The result of `fit_hierarchical`.
        x: The column for the horizontal axis. By default it is `block` if there is one, and
            otherwise each person's responses in order. Over 40 numbers are averaged in 20 bins.
        by: The column, or columns, whose values each get a curve. By default they are the fit's
            groups. `[]` draws one curve.
        n: The number of draws behind the band.
        seed: The seed of those draws.
        ax: The Matplotlib axes to draw on. By default, a new figure is made.

    Returns:
        The axes, to change further or to pass to `plot.save`.

    Raises:
        InputError: If there is no such column, or there are more than eight curves.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> posterior = cl.fit_hierarchical(cl.category.Sustain(), people, ["d"], lapse=0)
        >>> cl.plot.predictive(posterior).get_ylabel()
        'accuracy'
    """
    frame, observed, scores = _checked(posterior)._replicate(n, seed)
    by, x = _grouping(posterior, by), x or ("block" if "block" in frame else _COUNT)
    by, label = [name for name in by if name != x], "response" if x == _COUNT else x
    numeric = x in frame and frame[x].dtype.kind in "iuf"
    if numeric and frame[x].nunique() > _MOST_POINTS:
        frame[x] = frame[x].groupby(pd.cut(frame[x], 20), observed=True).transform("mean")
        label += " (in 20 bins)"
    summary = summarise(frame, observed, scores, [*by, x], posterior.level)
    *keys, x = summary.columns[: len(by) + 1]
    levels = None if numeric else list(groups(summary, x))
    curves, ax = _few(groups(summary, keys), by), style.axes(ax)
    handles: list[Any] = []
    for i, rows in enumerate(curves.values()):
        look: dict[str, Any] = {"color": style.COLOURS[i]}
        if levels is None:
            at = rows[x]
            ax.fill_between(at, rows["low"], rows["high"], alpha=0.18, linewidth=0, **look)
            ax.plot(at, rows["predicted"], linewidth=1.6, **look)
        else:
            rows = pd.concat((own := groups(rows, x)).values())
            at = np.array([levels.index(key) for key in own]) + (i + 0.5) / len(curves) * 0.6 - 0.3
            width = 0.5 / len(curves)
            ax.bar(at, rows["high"] - rows["low"], width, rows["low"], alpha=0.18, **look)
            ax.hlines(rows["predicted"], at - width / 2, at + width / 2, linewidth=1.6, **look)
            ax.use_sticky_edges = False
        ax.plot(at, rows["observed"], style.MARKERS[i], markersize=4.5, mfc="white", **look)
        handles.append(Line2D([], [], marker=style.MARKERS[i], markersize=4.5, mfc="white", **look))
    kinds = {
        "model": Line2D([], [], color=style.GREY),
        f"{100 * posterior.level:g}% interval": Patch(color=style.GREY, alpha=0.18, linewidth=0),
        "people": Line2D([], [], color=style.GREY, marker="o", ms=4.5, mfc="white", linestyle=""),
    }
    style.legend(ax, handles if by else [], list(curves) if by else [], tuple(by) or None, kinds)
    style.name_axes(ax, label, "rating" if posterior._target().problem.rated else "accuracy")
    if levels is None:
        style.whole_ticks(ax.xaxis)
    else:
        style.label_ticks(ax, x=levels)
    return ax


def people(fits: Any, parameters: Names = None, *, by: By = None, ax: Axes | None = None) -> Axes:
    """Draw each person's estimates in order of size, with a panel for each parameter.

    Args:
        fits: The result of `fit_hierarchical`, whose people also get their credible intervals. Or
            the table of `fit_each`, or its file.
        parameters: The name, or names, of those to draw. By default all are, up to 24.
        by: The column, or columns, whose values each get a colour. By default they are the groups
            of a hierarchical fit.
        ax: The Matplotlib axes whose place the panels take. By default, a new figure is made.

    Returns:
        The axes of the first panel, to pass to `plot.save`. All are in its `figure.axes`.

    Raises:
        InputError: If there is no such parameter or column, or there are more than eight groups.

    Examples:
        >>> import pandas as pd
        >>> import cuelearn as cl
        >>> fits = pd.DataFrame({"learner": [1, 2], "d": [9.5, 4.25], "loss": [31.2, 40.7]})
        >>> cl.plot.people(fits).get_ylabel()
        'd'
    """
    ends = {}
    if isinstance(fits, Posterior):
        frame, by = fits.people.dropna(subset="loss").reset_index(drop=True), _grouping(fits, by)
        names = chosen(list(fits.population.index), parameters)
        tails, draws = [(1 - fits.level) / 2, (1 + fits.level) / 2], fits.draws["posterior"]
        ends = {name: np.quantile(draws[variable(name)], tails, axis=(0, 1)) for name in names}
        by = [f"{name}_input" if f"{name}_input" in frame else name for name in by]
        frame = table(frame, [*by, *names])
    else:
        by, whole = list(key_columns(by)), table(fits, [])
        names = chosen(list(whole) if parameters else _estimated(whole), parameters)
        frame = table(whole, [*by, *names])
    parts, panels = _few(groups(frame, by), by), style.panels(ax, len(names), 3.2, 2.9)
    for panel, name in zip(panels, names, strict=True):
        values, first, handles = numbers(frame[name], name), 1.0, []
        for i, rows in enumerate(parts.values()):
            order = rows.index.to_numpy()[np.argsort(values[rows.index])]
            at, colour = first + np.arange(len(order)), style.COLOURS[i]
            if ends:
                width = min(1.2, 90 / len(frame))
                panel.vlines(at, *ends[name][:, order], color=colour, alpha=0.35, linewidth=width)
            size = float(np.clip(28 / len(frame) ** 0.5, 1.5, 4.5))
            handles += panel.plot(at, values[order], style.MARKERS[i], color=colour, ms=size)
            first = at[-1] + 1 + len(frame) / 25
        panel.set_xticks([])
        style.name_axes(panel, "people, in order", name)
    if by:
        style.legend(_top_right(panels), handles, list(parts), tuple(by))
    return panels[0]


def effects(posterior: Posterior, parameters: Names = None, *, ax: Axes | None = None) -> Axes:
    """Draw what each group or covariate does to the median person, in each parameter's own units.

    A line is the credible interval. Where it is clear of the dashed line at 0, the sign is sure.

    Args:
        posterior: The result of `fit_hierarchical` with covariates.
        parameters: The name, or names, of those to draw. By default all are, up to 24.
        ax: The Matplotlib axes whose place the panels take. By default, a new figure is made.

    Returns:
        The axes of the first panel, to pass to `plot.save`. All are in its `figure.axes`.

    Raises:
        InputError: If the fit had no covariates, or there is no such parameter.

    Examples:
        >>> import cuelearn as cl
        >>> design = cl.category.studies.shepard(n_learners=4, n_blocks=2, types=[1])
        >>> people = cl.category.simulate(cl.category.Sustain(d=8), design).data
        >>> known = dict(covariates="learner", lapse=0, max_evaluations=4000)
        >>> posterior = cl.fit_hierarchical(cl.category.Sustain(), people, ["d"], **known)
        >>> cl.plot.effects(posterior).get_xlabel()
        'change in d'
    """
    if (found := _checked(posterior).effects).empty:
        raise InputError("this fit has no effects to draw; give fit_hierarchical covariates")
    names = chosen(list(posterior.population.index), parameters)
    n_terms = len(found) // len(posterior.population)
    panels = style.panels(ax, len(names), 2.6 + 1.4 / min(len(names), 4), 1.2 + 0.35 * n_terms)
    for panel, name in zip(panels, names, strict=True):
        rows, at = found.loc[name], np.arange(n_terms)
        panel.axvline(0, color=style.GREY, linestyle="--", linewidth=0.8)
        panel.hlines(at, rows["change_low"], rows["change_high"], color=style.COLOURS[0])
        panel.plot(rows["change"], at, "o", color=style.COLOURS[0])
        panel.set_ylim(n_terms - 0.5, -0.5)
        panel.locator_params("x", nbins=4)
        style.name_axes(panel, f"change in {name}", "")
        labels = [
            f"{term}, per SD" if term in posterior.settings["covariates"] else f"{term} − {first}"
            for term, first in rows["reference"].items()
        ]
        place: Any = panel.get_subplotspec()
        style.label_ticks(
            panel, y=labels if panel is panels[0] or place.is_first_col() else [""] * n_terms
        )
    style.note(_top_right(panels), f"{100 * posterior.level:g}% intervals")
    return panels[0]


def _top_right(panels: list[Axes]) -> Axes:
    return next(p for p in panels if len(panels) == 1 or p.get_subplotspec().is_last_col())  # type: ignore[union-attr]


def _checked(posterior: Any) -> Posterior:
    if not isinstance(posterior, Posterior):
        kind = type(posterior).__name__
        raise InputError(f"this plot takes the result of fit_hierarchical, not {kind}")
    return posterior


def _grouping(posterior: Posterior, by: By) -> list[str]:
    named = posterior.settings["covariates"].items()
    return [name for name, first in named if first] if by is None else list(key_columns(by))


def _few(parts: dict[Any, pd.DataFrame], by: list[str]) -> dict[Any, pd.DataFrame]:
    if len(parts) > style.MAX_SERIES:
        raise InputError(
            f"{', '.join(by)} makes {len(parts)} groups, and a plot has {style.MAX_SERIES} "
            "colours; choose another `by`"
        )
    return parts


def _estimated(fits: pd.DataFrame) -> list[str]:
    """The columns of estimates, which are the fractions that stand just before the loss."""
    before = fits.columns[: list(fits).index("loss")] if "loss" in fits else []
    names = list(itertools.takewhile(lambda name: fits[name].dtype.kind == "f", before[::-1]))
    if not names:
        raise InputError(
            "this table has no estimates before a column loss, as that of fit_each has; "
            "name the parameters to draw"
        )
    return names[::-1]
