"""The delta rule trial by trial, for models of experiments."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.labels import code_labels
from cuelearn.io.matrices.labels import label_index, label_text
from cuelearn.io.tables import read_table
from cuelearn.ndl.events.reading import EventSource
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.rates import cue_alphas, is_per_cue, rate_lists
from cuelearn.ndl.learning.schedule import make_schedule
from cuelearn.ndl.learning.trace_pass import Experiment, run_trials
from cuelearn.ndl.weights import check_weights

if TYPE_CHECKING:
    import xarray as xr


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """What the learner did on each trial.

    Along `event` run the coordinates `row` (of the input, from 0), `trial` (within the
    participant, from 1) and `participant`. If several rates were given, a dimension `rate` comes
    first, with the coordinates `alpha`, `beta1`, `beta2` and `lambda_`.

    Attributes:
        activation: Event × outcome, before the event's update.
        error: Event × outcome: the target, λ or 0, less the activation.
        present: Event × outcome: whether the outcome occurred.
        history: Event × cue × outcome: the chosen weights after the update, or None.
    """

    activation: xr.DataArray
    error: xr.DataArray
    present: xr.DataArray
    history: xr.DataArray | None

    def to_frame(self) -> pd.DataFrame:
        """A row for each rate, event and outcome, with `present`, `activation` and `error`."""
        import xarray as xr

        parts = {"present": self.present, "activation": self.activation, "error": self.error}
        frame = xr.Dataset(parts).to_dataframe(self.activation.dims).reset_index()
        return frame[[*(name for name in frame.columns if name not in parts), *parts]]

    def __repr__(self) -> str:
        sizes = " × ".join(f"{n:,} {dim}s" for dim, n in self.activation.sizes.items())
        parts = "activation, error, present" + (", history" if self.history is not None else "")
        return f"<Trace: {sizes}; {parts}>"


def trace(
    events: EventSource,
    alpha: Any = 0.1,
    betas: Any = (0.1, 0.1),
    lambda_: Any = 1.0,
    *,
    participant: Any = None,
    outcomes: Iterable[Any] | None = None,
    history: Iterable[Any] | bool = False,
    weights: Any = None,
    remove_duplicates: bool | None = None,
    shuffle: bool | None = None,
    seed: int | None = None,
    epochs: int = 1,
) -> Trace:
    """Learn as `learn` does, and keep each event's activations and errors.

    `alpha`, `betas` and `lambda_` may each be a list of what `learn` takes. Lists must be equally
    long, and their first items are the first learner's rates, and so on.

    Args:
        events: Anything that `read_events` takes.
        alpha: A number, a mapping from the cue, or a list of those.
        betas: A pair, or a list of pairs.
        lambda_: A number, or a list of numbers.
        participant: The name of a column, or a label for each row. Every participant starts
            afresh. Their rows need not be together.
        outcomes: Those to follow. The default is all, and the others do not affect them.
        history: The cues whose weights to keep after every event, or True for all.
        weights: Those with which every participant starts.
        remove_duplicates: As in `learn`.
        shuffle: As in `learn`.
        seed: As in `learn`.
        epochs: As in `learn`.

    Raises:
        DivergenceError: If one of the rates makes the followed weights grow without end.
    """
    import xarray as xr

    alphas, rates, several = rate_lists(alpha, betas, lambda_)
    start = None if weights is None else check_weights(weights)
    schedule = make_schedule(events, start, remove_duplicates, shuffle, seed, epochs)
    person, people = _participants(participant, events, schedule.n_rows)
    order, cues, known = schedule.order, schedule.cue_labels, schedule.outcome_labels
    followed = _chosen("outcomes", outcomes, known)
    kept = _chosen("history", () if history is None else history, cues)
    shape = len(order), len(alphas), len(followed)
    check_memory(
        "a trace of {:,} events × {:,} rates × {:,} outcomes".format(*shape),
        (17 + 8 * len(kept)) * np.prod(shape, dtype=float) + 8 * len(cues) * len(followed),
        "follow fewer outcomes, rates or cues at once",
    )

    initial = InitialWeights.align(start, cues, known[followed])
    column = np.full(len(known), -1)
    column[followed] = np.arange(len(followed))
    person = person[order]
    steps = np.argsort(person, kind="stable")
    starts = np.searchsorted(person[steps], np.arange(len(people) + 1))
    experiment = Experiment(
        cues=schedule.cues,
        outcomes=schedule.outcomes,
        column=column,
        steps=steps,
        starts=starts,
        alpha=np.column_stack([cue_alphas(value, schedule) for value in alphas]),
        rates=rates,
        initial=initial.dense(len(cues)) if initial else np.zeros((len(cues), len(followed))),
        kept=kept,
    )
    results = run_trials(experiment, initial.largest if initial else 0.0)

    trial = np.empty(len(order), np.int64)
    trial[steps] = np.arange(len(order)) - starts[person[steps]] + 1
    coords: dict[str, Any] = {
        "event": pd.RangeIndex(len(order)),
        "outcome": label_index(known[followed]),
        "row": ("event", order.astype(np.int64)),
        "trial": ("event", trial),
    }
    if participant is not None:
        coords["participant"] = ("event", people.to_numpy()[person])
    present = xr.DataArray(results.present, coords, ("event", "outcome"), "present")
    if several:
        numbers = [np.nan if is_per_cue(value) else float(value) for value in alphas]
        columns = zip(("alpha", "beta1", "beta2", "lambda_"), (numbers, *rates.T), strict=True)
        coords |= {"rate": pd.RangeIndex(len(alphas))} | {k: ("rate", v) for k, v in columns}

    def label(name: str, values: Floats, **more: Any) -> xr.DataArray:
        dims = ("rate", "event", *more, "outcome")
        values = np.moveaxis(values, -2, 0)
        if not several:
            dims, values = dims[1:], values[0]
        return xr.DataArray(values, coords | more, dims, name, schedule.attrs)

    return Trace(
        label("activation", results.activation),
        label("error", results.error),
        present,
        label("weight", results.history, cue=label_index(cues[kept])) if len(kept) else None,
    )


def _participants(participant: Any, source: Any, n_rows: int) -> tuple[Ints, pd.Index]:
    if participant is None:
        return np.zeros(n_rows, np.int64), pd.Index([0])
    if isinstance(participant, Mapping):
        raise InputError("participant must name a column, or be a list of labels, not a mapping")
    if isinstance(participant, str):
        if not isinstance(source, pd.DataFrame | str | os.PathLike):
            raise InputError("these events have no columns; give participant a label for each row")
        text = () if isinstance(source, pd.DataFrame) else [participant]
        participant = read_table(source, columns=[participant], text=text)[participant]
        participant = participant.mask(participant == "") if text else participant
    elif pd.api.types.is_list_like(participant) and not hasattr(participant, "dtype"):
        participant = list(participant)
    if np.ndim(participant) != 1 or len(participant) != n_rows:
        raise InputError(f"participant must name a column, or have {n_rows:,} labels, one per row")
    person, people = code_labels(participant)
    if (person < 0).any():
        raise InputError(f"row {person.argmin() + 1} has no participant")
    return person, people


def _chosen(name: str, chosen: Any, labels: pd.Index) -> Ints:
    if chosen is None or isinstance(chosen, bool | np.bool_):
        return np.arange(len(labels) if chosen is None or chosen else 0)
    chosen = chosen if pd.api.types.is_list_like(chosen) else [chosen]
    wanted = list(dict.fromkeys(label_text(label) for label in chosen))
    places = labels.get_indexer(label_index(wanted))
    if (places < 0).any():
        raise InputError(f"{name} has {wanted[places.argmin()]!r}, which is not in the events")
    return places
