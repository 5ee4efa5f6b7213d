"""The delta rule trial by trial, for models of experiments."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.labels import code_labels
from cuelearn.core.spelling import code_people, truth
from cuelearn.io.matrices.labels import label_index, label_text
from cuelearn.io.tables import read_table
from cuelearn.io.tables.many import check_participants, named_participant
from cuelearn.ndl.events.coded import Events
from cuelearn.ndl.events.reading import EventSource, Reading
from cuelearn.ndl.events.roles import is_table
from cuelearn.ndl.events.words import check_capitals
from cuelearn.ndl.learning.experiment import Experiment
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.measuring import trial_table
from cuelearn.ndl.learning.rates import alpha_and_betas, cue_alphas, is_per_cue, rate_lists
from cuelearn.ndl.learning.recording import record_trials
from cuelearn.ndl.learning.schedule import make_schedule
from cuelearn.ndl.predictions.lines import check_measures
from cuelearn.ndl.weights import check_weights, refuse_outcome_vectors


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """What the learner predicted and learnt on each trial. `trace` returns it.

    The arrays have a dimension `event`, in the order of learning. Along it run the coordinates
    `row` (the row of the input, from 0), `trial` (within the participant, from 1) and, if there
    are any, `participant`. If several rates were given, a dimension `rate` comes first, with the
    coordinates `alpha`, `beta1`, `beta2` and `lambda_`.

    Attributes:
        activation: Event × outcome. The summed weights of the event's cues, before its update.
        error: Event × outcome. The target, which is λ or 0, less the activation. It is NaN on a
            test trial.
        present: Event × outcome. Whether the outcome occurred.
        history: Event × cue × outcome. The weights of the chosen cues after the update, or None
            if no cues were chosen.

    Examples:
        >>> from cuelearn import ndl
        >>> ndl.trace([("light", "food")] * 2, alpha=1, betas=(0.5, 0.5)).to_frame()
           event outcome  row  trial  present  activation  error
        0      0    food    0      1     True         0.0    1.0
        1      1    food    1      2     True         0.5    0.5
    """

    activation: xr.DataArray
    error: xr.DataArray
    present: xr.DataArray
    history: xr.DataArray | None

    def to_frame(self) -> pd.DataFrame:
        """Return the activations and errors as a table: a row per rate, event and outcome."""
        parts = {"present": self.present, "activation": self.activation, "error": self.error}
        frame = xr.Dataset(parts).to_dataframe(self.activation.dims).reset_index()
        return frame[[*(name for name in frame.columns if name not in parts), *parts]]

    def __repr__(self) -> str:
        sizes = " × ".join(f"{n:,} {dim}s" for dim, n in self.activation.sizes.items())
        parts = "activation, error, present" + (", history" if self.history is not None else "")
        return f"<Trace: {sizes}; {parts}>"


def trace(
    events: EventSource,
    alpha: Any = None,
    betas: Any = None,
    lambda_: Any = 1.0,
    *,
    rate: Any = None,
    measures: bool | str | Sequence[str] = False,
    words: str | None = None,
    participant: Any = None,
    feedback: Any = None,
    outcomes: Iterable[Any] | None = None,
    history: Iterable[Any] | bool = False,
    weights: Any = None,
    add_background: bool | None = None,
    remove_duplicates: bool | None = None,
    shuffle: bool | None = None,
    seed: int | None = None,
    epochs: int = 1,
    outcome_column: str | None = None,
    **reading: Any,
) -> Any:
    """Learn by the Rescorla-Wagner rule, as `learn` does, and keep a record of every trial.

    Use it to model an experiment: the activations and errors are predictors of each response. To
    try several rates at once, give lists for any of `rate`, `alpha`, `betas` and `lambda_`. The
    lists must be equally long, and their first items make the first learner, and so on.

    Args:
        events: The events, as a DataFrame, a path or anything else that `read_events` takes.
        alpha: The salience α of the cues, at least 0: one number, a mapping from each cue to its
            own, or a list of those. A more salient cue is learnt faster. The default is 0.1.
        betas: The learning rates for present and for absent outcomes, each at least 0, or a list
            of such pairs. The default is 0.1 for both.
        lambda_: The target λ for a present outcome, at least 0, or a list of targets.
        rate: One learning rate, α × β, or a list of them, in place of `alpha` and `betas`.
        measures: True returns a table of what `ndl.measures` gives just before each update, and a
            list of names returns only those. No matrix of events × outcomes is then held, so this
            suits weights of any size. `prior` and `mad` take the longest.
        words: The name of a column of words, which are coded as those of `weights` were, or else
            as letter trigrams. Each row is one trial, unless `frequency=` names a column.
        participant: The name of the column that says whose trial each row is, or a label for each
            row. Every participant starts afresh, and their rows need not be together. A word list
            in several files needs one: `"file"`, a column, or `""` if all are one person's.
        feedback: The name of a column of true or false, or such a value for each row. Where it is
            false the trial is a test, which is recorded and teaches nothing.
        outcomes: The outcomes to record. The default is all. The others do not affect them, so
            choosing a few only saves time and memory.
        history: The cues whose weights to record after every event, or True for all.
        weights: The weights with which every participant starts, or their path, in place of zeros.
        add_background: True adds the cue `Environ` to every event. The default is as for
            `weights`, or else False.
        remove_duplicates: True counts a cue once in an event, and False as often as it is written.
            The default is True, unless `weights` were learnt with False.
        shuffle: True learns the events of each epoch in a random order, and False in the order
            given, with the repeats of a row together. You must choose if any frequency exceeds 1,
            because the order changes the result.
        seed: A whole number of at least 0 that fixes the shuffled order. Without one, each call
            has a new order. Either way, the activations' `attrs["seed"]` reproduces it.
        epochs: The number of passes through the events, at least 1.
        outcome_column: The name of the column of outcomes, in place of `Outcomes`.
        **reading: Other options of `read_events`: `cues`, `frequency`, how words are cut, and
            which rows to use.

    Returns:
        A `Trace`, or with `measures` a table in the order of learning. That has your table's
        columns, then `row` (of the input, from 0), `step` (within the participant, from 1),
        `outcome` and the measures. The weights have every label from the start, so an outcome
        that is not yet learnt has an activation of 0, and `unknown_cues` counts the cues that
        are not.

    Raises:
        DivergenceError: If some rates are so high that errors grow instead of shrinking.

    References:
        Rescorla, R. A., and Wagner, A. R. (1972). A theory of Pavlovian conditioning. In
        *Classical conditioning II* (pp. 64–99). Appleton-Century-Crofts.

    Examples:
        >>> from cuelearn import ndl
        >>> trials = [("light", "food"), ("light", "food"), ("light_tone", "food")]
        >>> run = ndl.trace(trials, alpha=1, betas=(0.5, 0.5), history=["tone"])
        >>> run.error.sel(outcome="food").values.tolist()
        [1.0, 0.5, 0.25]
        >>> run.history.sel(cue="tone", outcome="food").values.tolist()
        [0.0, 0.0, 0.125]
        >>> shown = {"Word": ["hand", "sand", "hand"], "RT": [640, 702, 581]}
        >>> ndl.trace(shown, rate=0.1, words="Word", measures="activation").round(3)
           Word   RT  row  step outcome  activation
        0  hand  640    0     1    hand        0.00
        1  sand  702    1     2    sand        0.00
        2  hand  581    2     3    hand        0.36
    """
    alphas, rates, several = rate_lists(*alpha_and_betas(alpha, betas, rate, True), lambda_)
    asked = None if measures is False else check_measures(None if measures is True else measures)
    if asked is not None and (outcomes is not None or history is not False):
        raise InputError(
            "measures are of all outcomes, and cannot go with outcomes or history; to name the "
            "column of outcomes, use outcome_column"
        )
    start = None if weights is None else check_weights(weights)
    refuse_outcome_vectors(start)
    if words is not None and reading.get("frequency") is None:
        reading["frequency"] = False
    needs = [name for name in (participant, feedback) if isinstance(name, str) and name]
    how = Reading(words, outcomes=outcome_column, **reading)
    source, events = events, how.events(events, start, asked is not None or bool(needs), needs)
    if start is not None and words and reading.get("lower_case") is None:
        check_capitals(events, start)
    ordering = shuffle, seed, epochs
    schedule = make_schedule(events, start, remove_duplicates, *ordering, add_background)
    order, cues, known = schedule.order, schedule.cue_labels, schedule.outcome_labels
    given, participant = participant, named_participant(participant)
    person, people = _participants(participant, events)
    check_participants(events.table, source if is_table(source) else None, given, person)
    person, teaches = person[order], _feedback(feedback, events)[order]
    followed = _chosen("outcomes", outcomes, known)
    kept = _chosen("history", () if history is None else history, cues)
    shape = len(order), len(alphas), len(followed)
    if asked is None:
        check_memory(
            "a trace of {:,} events × {:,} rates × {:,} outcomes".format(*shape),
            (17 + 8 * len(kept)) * np.prod(shape, dtype=float) + 8 * len(cues) * len(followed),
            "follow fewer outcomes, rates or cues at once, or ask for measures",
        )
    by_cue = np.array([cue_alphas(value, schedule) for value in alphas])
    initial = InitialWeights.align(start, cues, known)
    experiment = Experiment(schedule, initial, person, teaches, by_cue, rates, kept)
    row, trial = order.astype(np.int64), experiment.trial_at - experiment.starts[person] + 1
    numbers = [np.nan if is_per_cue(value) else float(value) for value in alphas]
    by_rate = dict(zip(("alpha", "beta1", "beta2", "lambda_"), (numbers, *rates.T), strict=True))

    if asked is not None:
        by_step = {"row": row, "step": trial}
        if not isinstance(participant, str | None):
            by_step["participant"] = people.to_numpy()[person]
        return trial_table(experiment, events, asked, by_rate if several else {}, by_step)

    results = record_trials(experiment, followed)
    coords: dict[str, Any] = {
        "event": pd.RangeIndex(len(order)),
        "outcome": label_index(known[followed]),
        "row": ("event", row),
        "trial": ("event", trial),
    }
    if participant is not None:
        coords["participant"] = ("event", people.to_numpy()[person])
    if several:
        coords["rate"] = pd.RangeIndex(len(alphas))
        coords |= {name: ("rate", values) for name, values in by_rate.items()}
    coords["cue"] = label_index(cues[kept])

    def by_dimension(values: Floats, *more: str) -> xr.Variable:
        values = np.moveaxis(values.reshape(*values.shape[:-1], *shape[1:]), -2, 0)
        variable = xr.Variable(("rate", "event", *more, "outcome"), values, schedule.attrs)
        return variable if several else variable[0]

    arrays = {
        "activation": by_dimension(results.activation),
        "error": by_dimension(results.error),
        "present": (("event", "outcome"), results.present),
        "weight": by_dimension(results.history, "cue"),
    }
    found = xr.Dataset(arrays, coords)
    return Trace(found.activation, found.error, found.present, found.weight if len(kept) else None)


def _by_row(name: str, given: Any, events: Events) -> Any:
    """The values of an argument that names a column of the events, or lists one for each row."""
    if isinstance(given, Mapping):
        raise InputError(f"{name} must name a column, or be a list of labels, not a mapping")
    if isinstance(given, str):
        if events.table is None:
            raise InputError(f"these events have no columns; give {name} a label for each row")
        given = read_table(events.table, columns=[given])[given]
    elif pd.api.types.is_list_like(given) and not hasattr(given, "dtype"):
        given = list(given)
    if np.ndim(given) != 1 or len(given) != len(events):
        raise InputError(f"{name} must name a column, or have {len(events):,} labels, one per row")
    return given


def _feedback(feedback: Any, events: Events) -> Bools:
    if feedback is None:
        return np.ones(len(events), bool)
    codes, cells = code_labels(_by_row("feedback", feedback, events))
    told = np.array([*map(truth, cells), -1])[codes]
    if (told < 0).any():
        raise InputError(f"the feedback of row {told.argmin() + 1} must be true or false")
    return told == 1


def _participants(participant: Any, events: Events) -> tuple[Ints, pd.Index]:
    if participant is None:
        return np.zeros(len(events), np.int64), pd.Index([0])
    person, people = code_people(_by_row("participant", participant, events))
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
