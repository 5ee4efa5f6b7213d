"""A model's inner state over trials."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from cuelearn.core.errors import InputError
from cuelearn.io.tables.keys import key_columns
from cuelearn.plot import style
from cuelearn.plot.curves import faint_lines, learning_curves, line
from cuelearn.plot.inputs import By, held, in_reading_order, labelled, numbered, numbers
from cuelearn.plot.results import design_groups

_MAX_STEPS, _MAX_FAINT, _N_NAMED = 2000, 1000, 6


def weight_history(history: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each weight over trials, averaged over any participants.

    Participants are averaged only with those who had as many trials. Groups of different lengths
    get their own curves, since one mean would jump where a group ends.

    With more than eight weights, the six that end furthest from 0 are named, and up to a thousand
    others are drawn faintly. Choose others with `.sel`, as in `trace.history.sel(outcome="food")`.

    Args:
        history: The result of `ndl.trace(history=...)`, a fit of `xsl.run(trajectory=True)`, the
            result of `conditioning.run(regressors=True)`, or a DataArray with a dimension `trial`
            or `event`.
        ax: The Matplotlib axes to draw on. The default is those of a new figure.

    Examples:
        >>> import cuelearn as cl
        >>> blocking = [("light", "food")] * 20 + [("light_tone", "food")] * 20
        >>> ax = cl.plot.weight_history(cl.ndl.trace(blocking, alpha=0.9, history=True))
        >>> [label.get_text() for label in ax.get_legend().get_texts()]
        ['light, food', 'tone, food']
    """
    weights = in_reading_order(_by_trial(history))
    dims = weights.dims[1:]
    shown = np.unique(np.linspace(0, len(weights) - 1, min(len(weights), _MAX_STEPS)).astype(int))
    trials = weights[weights.dims[0]].to_numpy()[shown]
    ax = style.axes(ax, 7)
    style.name_axes(ax, weights.dims[0], "weight")
    style.whole_ticks(ax.xaxis)
    if not weights.size:
        return ax
    values = weights.to_numpy()[shown].reshape(len(shown), -1)
    named, rest = np.arange(values.shape[1]), {}
    if len(named) > style.MAX_SERIES:
        final = pd.DataFrame(values).ffill().to_numpy()[-1]
        ranked = np.argsort(-np.abs(final), kind="stable")
        named, others = np.sort(ranked[:_N_NAMED]), ranked[_N_NAMED:]
        faint = others[:: -(-len(others) // _MAX_FAINT)]
        faint_lines(ax, {i: pd.Series(values[:, i], trials) for i in faint}, style.GREY)
        count = f"{len(faint):,} of " * (len(faint) < len(others)) + f"{len(others):,} others"
        rest[count] = ax.plot([], [], color=style.GREY, linewidth=0.6)[0]
    handles = [line(ax, pd.Series(values[:, j], trials), i) for i, j in enumerate(named)]
    ax.axhline(0, color=style.GREY, linewidth=0.5, zorder=0)
    if dims:
        places = zip(dims, np.unravel_index(named, weights.shape[1:]), strict=True)
        labels = zip(*(weights[dim].to_numpy()[at] for dim, at in places), strict=True)
        style.legend(ax, [*handles, *rest.values()], [*labels, *rest], dims)
    return ax


def attention(run: Any, *, x: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw the attention to each dimension or cue, averaged over the learners of each `group`.

    Args:
        run: The result of `category.run(..., regressors=True)`, or rows of its `trials`.
        x: The column for the horizontal axis. The default counts each learner's trials, or for a
            table, is its column `trial`.
        ax: The Matplotlib axes to draw on. The default is those of a new figure.

    Examples:
        >>> import cuelearn as cl
        >>> trials = cl.category.studies.shepard(n_learners=2)
        >>> run = cl.category.run(cl.category.Sustain(), trials, regressors=True)
        >>> cl.plot.attention(run.trials.query("type == 1"), x="block").get_ylabel()
        'share of attention'
    """
    frame, x = numbered(run, x)
    tuned, weights = _named(frame, "tuning_"), _named(frame, "w_")
    shown = _named(frame, "attention_") | _named(frame, "alpha_")
    # An experiment's own attention_check has no tuning or weight.
    shares = {
        d: v for d, v in shown.items() if d in tuned or any(w.endswith(f"_{d}") for w in weights)
    }
    if not (shares := shares or _named(frame, "alpha_")):
        raise InputError(
            "there is no attention to draw; run a model that has it, with regressors=True"
        )
    ax = weight_history(_means(shares, frame, x, "cue" if weights else "dimension"), ax=ax)
    style.name_axes(ax, x, "share of attention" if tuned else "attention")
    return ax


def expectations(run: Any, outcome: Any = None, *, by: By = None, ax: Axes | None = None) -> Axes:
    """Draw how strongly each set of cues predicts an outcome, over trials.

    If the run has probes, each gets a curve. Otherwise each kind of trial does, where it occurs.

    Args:
        run: The result of `conditioning.run`.
        outcome: The outcome or category. The default is the first.
        by: The column, or columns, whose values each get curves of their own. For probes, they
            must be among those that name the learners. The default is a design's `group`.
        ax: The Matplotlib axes to draw on. The default is those of a new figure.

    Examples:
        >>> import cuelearn as cl
        >>> trials = cl.conditioning.design(["10A+", "10AB+"])
        >>> run = cl.conditioning.run(cl.conditioning.RescorlaWagner(), trials, probes=["A", "B"])
        >>> cl.plot.expectations(run).get_ylabel()
        'expectation of US'
    """
    if not getattr(getattr(run, "model", None), "reads_cues", False):
        raise InputError("expectations takes the run of a conditioning model")
    data, by = run.data, design_groups(run) if by is None else by
    outcome = (data.coding.outcomes or data.categories)[0] if outcome is None else outcome
    frame, kinds = run.probes, ["probe"]
    if frame is None:
        frame, kinds = numbered(run, None)[0], data.roles.cues or data.roles.dimensions
    by = [*key_columns(by), *kinds]
    ax = learning_curves(frame, x="trial", y=f"v_{outcome}", by=by, bin_width=0, ax=ax)
    style.name_axes(ax, "trial", f"expectation of {outcome}")
    return ax


def clusters(run: Any, *, x: str | None = None, by: By = None, ax: Axes | None = None) -> Axes:
    """Draw the mean number of SUSTAIN's clusters.

    Args:
        run: The result of `category.run`, or rows of its `trials`.
        x: The column for the horizontal axis. The default counts each learner's trials, or for a
            table, is its column `trial`.
        by: The column, or columns, whose values each get a curve of their own.
        ax: The Matplotlib axes to draw on. The default is those of a new figure.

    Examples:
        >>> import cuelearn as cl
        >>> run = cl.category.run(cl.category.Sustain(), cl.category.studies.shepard(n_learners=2))
        >>> cl.plot.clusters(run, by="type").get_ylabel()
        'clusters'
    """
    frame, x = numbered(run, x)
    ax = learning_curves(frame, x=x, y="n_clusters", by=by, bin_width=0, ax=ax)
    ax.set_ylim(bottom=0)
    style.whole_ticks(ax.yaxis)
    style.name_axes(ax, x, "clusters")
    return ax


def _named(frame: pd.DataFrame, prefix: str) -> dict[str, Any]:
    """The columns of numbers whose names start so, by the rest of their names."""
    names = [n for n in frame if str(n).startswith(prefix) and frame[n].dtype.kind in "iuf"]
    return {name.removeprefix(prefix): numbers(frame[name], name) for name in names}


def _means(columns: dict[str, Any], frame: pd.DataFrame, x: str, what: str) -> Any:
    """Means over the learners, at each x. The groups of a design are kept apart."""
    table, at = pd.DataFrame(columns).rename_axis(columns=what), numbers(frame[x], x)
    if "group" not in frame or frame["group"].nunique() < 2:
        return _as_array(table.groupby(at).mean().rename_axis(x))
    means = table.groupby([at, frame["group"].to_numpy()]).mean().rename_axis([x, "group"])
    return means.stack().to_xarray()


def _as_array(frame: pd.DataFrame) -> Any:
    array = labelled(frame, ("trial", "weight"))
    return array.assign_coords({array.dims[0]: frame.index.to_numpy()})  # numbers, not labels


def _by_trial(source: Any) -> Any:
    """A DataArray with trials as its first dimension."""
    if hasattr(source, "probes"):
        frame, x = numbered(source, None)
        if not (weights := _named(frame, "w_")):
            raise InputError("no weights were kept; run a conditioning model with regressors=True")
        return _means(weights, frame, x, "outcome_cue")
    if hasattr(source, "fits"):
        if len(source.fits) != 1:
            raise InputError(f"the run has {len(source.fits)} conditions; pass one, as run.fits[0]")
        source = source.fits[0]
    if getattr(source, "history", ()) is None:
        raise InputError("no weights were kept; call ndl.trace with history=True or a list of cues")
    weights = held(source, "history", "trajectory")
    weights = _as_array(weights) if isinstance(weights, pd.DataFrame) else weights
    if not getattr(weights, "dims", None):
        raise InputError(f"expected a DataArray of weights by trial, not {type(weights).__name__}")
    step = next((dim for dim in ("trial", "event") if dim in weights.dims), weights.dims[0])
    weights = weights.transpose(step, ...)
    if "rate" in weights.dims:  # name the learners by the rates in which they differ
        rates = {name: c.to_numpy() for name, c in weights.coords.items() if c.dims == ("rate",)}
        if differ := {n: v for n, v in rates.items() if n != "rate" and len(set(v)) > 1}:
            weights = weights.assign_coords(
                rate=[
                    " ".join(f"{name}={style.text(values[k])}" for name, values in differ.items())
                    for k in range(weights.sizes["rate"])
                ]
            )
    if step == "event" and "trial" in weights.coords:
        return _mean_by_trial(weights)
    if weights[step].dtype.kind not in "iuf":
        raise InputError(f"expected a numbered dimension trial or event, not {weights.dims}")
    return weights


def _mean_by_trial(weights: Any) -> Any:
    """Average a trace over the participants of each length. Shorter groups end in NaN."""
    import xarray as xr

    trial = pd.Series(weights["trial"].to_numpy())
    who = pd.Series(
        weights["participant"].to_numpy() if "participant" in weights.coords else 0, trial.index
    )
    flat = pd.DataFrame(
        weights.to_numpy().reshape(len(trial), int(np.prod(weights.shape[1:]))), copy=False
    )
    trials, means, names = np.unique(trial), [], []
    for length, people in who.groupby(trial.groupby(who).transform("size")):
        mean = flat.loc[people.index].groupby(trial).mean().reindex(trials)
        means.append(mean.to_numpy().reshape(len(trials), *weights.shape[1:]))
        n = people.nunique()
        names.append(style.text(people.iloc[0]) if n == 1 else f"{n:,} with {length:,} trials")
    coords = {"trial": trials} | {dim: weights[dim].to_numpy() for dim in weights.dims[1:]}
    dims = ("trial", *weights.dims[1:])
    if len(means) <= 1:
        return xr.DataArray(means[0] if means else weights.to_numpy(), coords, dims)
    dims = ("trial", "participant", *dims[1:])
    return xr.DataArray(np.stack(means, axis=1), coords | {"participant": names}, dims)
