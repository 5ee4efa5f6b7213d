"""A traced experiment as a table of each trial's measures."""

from typing import Any

import numpy as np
import pandas as pd

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.labels import Ragged
from cuelearn.ndl.events.coded import Events
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.measuring import Course, measure_trials
from cuelearn.ndl.learning.schedule import Schedule
from cuelearn.ndl.learning.streams import Stream
from cuelearn.ndl.predictions import lines


def trial_table(
    events: Events,
    schedule: Schedule,
    initial: InitialWeights | None,
    person: Ints,
    feedback: Bools,
    learners: list[tuple[Floats, Floats, dict[str, Any]]],
    by_step: dict[str, Any],
    asked: list[str],
) -> pd.DataFrame:
    """The lines of each learner in turn, in the order of learning.

    A learner is its α by cue, its β₁, β₂ and λ, and the columns that name it. `person`, `feedback`
    and the columns `by_step` have a value for each step.
    """
    steps = np.argsort(person, kind="stable")
    labels = schedule.outcome_labels
    distinct = events.outcome_side.distinct()
    own = lines.as_lines(distinct.rows.take(distinct.index[schedule.order[steps]]), len(labels))
    column = np.full(len(labels) + 1, -1)
    column[: len(distinct.labels)] = labels.get_indexer(distinct.labels)
    used, codes = np.unique(schedule.cues.codes, return_inverse=True)
    course = Course(
        Stream(schedule.cues.starts, codes.astype(np.uint32), schedule.cues.rows[steps]),
        np.searchsorted(person[steps], person[steps]),
        feedback[steps],
        own.starts,
        column[own.codes],
        used,
        (len(schedule.cue_labels), len(labels)),
        initial,
    )
    in_order = Ragged(own.starts, np.arange(len(own.codes))).take(np.argsort(steps))
    step, line = np.arange(len(steps)).repeat(in_order.lengths), in_order.codes
    n_unknown, all_unknown = (
        x[np.argsort(steps)][step] for x in _unknown(course, events, schedule)
    )
    keys = {name: values[step] for name, values in by_step.items()}
    keys["outcome"] = lines.labels_at(labels, course.own[line])

    parts = []
    for alpha, rates, names in learners:
        found = measure_trials(course, alpha, rates, asked)
        silent = all_unknown | (found["diversity"][line] == 0)
        found = {name: n_unknown if name == "unknown_cues" else found[name][line] for name in asked}
        parts.append(pd.DataFrame(names | keys | lines.finished(found, silent, labels)))
    table = pd.concat(parts, ignore_index=True)
    columns = {str(name): values.array for name, values in table.items()}
    return lines.as_table(columns, events.table, np.tile(schedule.order[step], len(parts)))


def _unknown(course: Course, events: Events, schedule: Schedule) -> tuple[Ints, Bools]:
    """How many distinct cues of each trial have not been learnt before it, and whether all."""
    side, n_trials = events.cue_side.distinct(), len(course.began)
    is_new = np.ones(course.shape[0], bool)
    if course.initial:
        is_new[course.initial.rows] = False
    is_new = is_new[schedule.cue_labels.get_indexer(side.labels)]
    rows = np.empty(events.cue_side.rows.n_rows, np.int64)  # the stream has the events' own rows
    rows[events.cue_side.index] = side.index
    rows = rows[course.cues.rows]
    new = side.rows.where(is_new[side.rows.codes]).take(rows)
    trial = np.arange(n_trials).repeat(new.lengths)
    pair, pairs = pd.factorize(course.began[trial] << 32 | new.codes)
    learnt_at = np.full(len(pairs), n_trials)
    np.minimum.at(learnt_at, pair, np.where(course.feedback[trial], trial, n_trials))
    n_new = np.bincount(trial[trial <= learnt_at[pair]], minlength=n_trials)
    return n_new, (n_new > 0) & (n_new == side.rows.lengths[rows])
