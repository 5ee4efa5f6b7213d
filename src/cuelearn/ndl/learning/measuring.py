"""The measures of each trial, taken before its update.

Columns of weights learn independently, so every trial is run over one tile of them at a time, and
only a few numbers per trial are kept. A rank needs the activation of the trial's own outcome
first, so there are two passes: over the outcomes that occur, and then over all.
"""

from typing import NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.errors import DIVERGED, OVERSHOT
from cuelearn.core.jit import inline, kernel
from cuelearn.core.tasks import check_stop, map_tasks
from cuelearn.ndl.learning.divergence import diverged, overshoots
from cuelearn.ndl.learning.initial_weights import InitialWeights
from cuelearn.ndl.learning.streams import Stream, labels_at
from cuelearn.ndl.learning.tiles import activate
from cuelearn.ndl.predictions import lines
from cuelearn.ndl.predictions.summing import Cases, Summary, summarise_set

_TILE = 128  # columns
_COPIED_NUMBERS = 2**18  # of the columns that wait for their prior and mad
_STEPS_PER_STOP = 2**14  # between checks for Ctrl-C


class Course(NamedTuple):
    """Trials, with each participant's together. Their cues are positions in `used`."""

    cues: Stream
    began: Ints  # by trial: the first trial of its participant
    feedback: Bools  # by trial
    line_starts: Ints  # by trial
    own: Ints  # by line: the outcome's column, or -1
    used: Ints  # the rows of the weights that some trial has
    shape: tuple[int, int]  # of the weights
    initial: InitialWeights | None


class _Rule(NamedTuple):
    alpha: Floats  # by cue that is used
    beta1: float
    beta2: float
    lambda_: float
    high: Bools  # by row of cues: whether it overshoots
    limit: float  # of a weight's size


class _Tile(NamedTuple):
    column: int  # its first, as `Cases.own` counts them
    initial: Floats
    W: Floats
    a: Floats
    change: Floats
    exps: Floats  # room for the softmax, or empty if none is wanted
    copies: Floats  # room for the own outcomes' columns, or empty if none is wanted
    copied: Ints  # their lines


def measure_trials(course: Course, alpha: Floats, rates: Floats, asked: list[str]) -> lines.Found:
    """The measures by line, for one learner's α by cue and its β₁, β₂ and λ."""
    (beta1, beta2, lambda_), alpha = map(float, rates), alpha[course.used]
    scale = max(lambda_, course.initial.largest if course.initial else 0.0)
    high = overshoots(course.cues, alpha * max(beta1, beta2))
    rule = _Rule(alpha, beta1, beta2, lambda_, high, DIVERGED * scale)
    n_trials, n_outcomes = len(course.began), course.shape[1]
    found = lines.nothing_found(len(course.own), n_outcomes)
    if not (n_trials and n_outcomes):
        return found

    occurring = np.unique(course.own[course.own >= 0])
    place = np.where(course.own >= 0, np.searchsorted(occurring, course.own), -1)
    cases = Cases(np.arange(n_trials + 1), course.line_starts, place, found["activation"])
    shared = course, rule, cases, occurring, found, asked
    map_tasks(_of_own, shared, range(0, len(occurring), _TILE), label="own outcomes")
    if lines.OF_ALL_OUTCOMES.isdisjoint(asked):
        return found

    # The spans follow from the sizes alone, so that no sum depends on the number of threads.
    cases, firsts = cases._replace(own=course.own), np.arange(0, n_outcomes, _TILE)
    n_spans = min(len(firsts), int(np.clip(2**22 // len(course.own), 4, 32)))
    spans = np.array_split(firsts, n_spans)
    parts = map_tasks(_of_all, (course, rule, cases, asked), spans, label="all outcomes")
    trial = np.arange(n_trials).repeat(np.diff(course.line_starts))
    return found | lines.from_summaries(parts, cases, trial, asked)


def _of_own(shared: tuple[Course, _Rule, Cases, Ints, lines.Found, list[str]], first: int) -> None:
    """Fill in the activation, prior and mad of the lines whose outcome is in one tile."""
    course, rule, cases, occurring, found, asked = shared
    columns, n_cues = occurring[first : first + _TILE], course.shape[0]
    wants_spread = "prior" in asked or "mad" in asked
    room = max(_TILE, _COPIED_NUMBERS // max(1, n_cues)) if wants_spread else 0
    tile = _tile(course, columns, first, False, room)
    if wants_spread:  # the other rows stay as they began
        idle = _initial(course, np.setdiff1d(np.arange(n_cues), course.used), columns).T.copy()
    t, nothing = 0, Summary(np.zeros((0, 4)), np.zeros(0), np.zeros(0, np.int64))
    while t < len(course.began):
        t, n = _run(course, rule, tile, cases, nothing, t)
        if n:
            copied = tile.copied[:n]
            whole = np.hstack([tile.copies[:n], idle[cases.own[copied] - first]])
            found["prior"][copied], found["mad"][copied] = lines.spread(whole, "mad" in asked)


def _of_all(shared: tuple[Course, _Rule, Cases, list[str]], firsts: Ints) -> Summary:
    """The summary of the tiles that begin at those columns."""
    course, rule, cases, asked = shared
    cases, found = lines.start_summary(cases, asked)
    for first in firsts.tolist():
        columns = np.arange(first, min(first + _TILE, course.shape[1]))
        _run(course, rule, _tile(course, columns, first, "probability" in asked), cases, found, 0)
    return found


def _initial(course: Course, rows: Ints, columns: Ints) -> Floats:
    if course.initial is None:
        return np.zeros((len(rows), len(columns)))
    return course.initial.part(rows, columns, course.shape[0])


def _tile(course: Course, columns: Ints, first: int, softmax: bool, room: int = 0) -> _Tile:
    initial, n = _initial(course, course.used, columns), len(columns)
    scratch = np.empty(n), np.empty(n), np.empty(n * softmax), np.empty((room, len(course.used)))
    return _Tile(first, initial, initial.copy(), *scratch, np.empty(room, np.int64))


def _run(
    course: Course, rule: _Rule, tile: _Tile, cases: Cases, found: Summary, start: int
) -> tuple[int, int]:
    check_stop()
    t, n = _trials(course.cues, course.began, course.feedback, rule, tile, cases, found, start)
    if t < 0:
        raise diverged(rule.alpha, rule.beta1, rule.beta2)
    return t, n


@kernel(allocates=False)
def _trials(
    cues: Stream,
    began: Ints,
    feedback: Bools,
    rule: _Rule,
    tile: _Tile,
    cases: Cases,
    found: Summary,
    start: int,
) -> tuple[int, int]:
    """Measure and learn until the trials end or the copies fill up.

    Returns the next trial, or -1 after divergence, and the number of columns that were copied.
    """
    W, a, change, n = tile.W, tile.a, tile.change, 0
    is_first_pass = len(found.by_set) == 0
    for t in range(start, len(began)):
        if t % _STEPS_PER_STOP == _STEPS_PER_STOP - 1:
            check_stop()
        mine = range(cases.line_starts[t], cases.line_starts[t + 1])
        if n and n + len(mine) > len(tile.copies):
            return t, n
        activate(a, W, cues, t)
        for k in range(len(a)):
            change[k] = -rule.beta2 * a[k]
        for i in mine:
            k = cases.own[i] - tile.column
            if 0 <= k < len(a):
                change[k] = rule.beta1 * (rule.lambda_ - a[k])
                if is_first_pass:
                    cases.activation[i] = a[k]
                if len(tile.copies):
                    for c in range(len(W)):
                        tile.copies[n, c] = W[c, k]
                    tile.copied[n] = i
                    n += 1
        if not is_first_pass:
            summarise_set(a, tile.exps, tile.column, t, cases, found)
        if feedback[t]:
            for j in labels_at(cues, t):
                w, alpha = W[cues.codes[j]], rule.alpha[cues.codes[j]]
                for k in range(len(a)):
                    w[k] += alpha * change[k]
        is_last = t + 1 == len(began) or began[t + 1] != began[t]
        if is_last and not _start_afresh(cues, began[t], t + 1, feedback, rule, tile):
            return -1, 0
    return len(began), n


@inline
def _start_afresh(
    cues: Stream, start: int, stop: int, feedback: Bools, rule: _Rule, tile: _Tile
) -> bool:
    """Undo one participant's learning, and say whether it had stayed within the limits."""
    within = True
    for t in range(start, stop):
        if rule.high[cues.rows[t]] and feedback[t]:
            activate(tile.a, tile.W, cues, t)
            for value in tile.a:
                within &= abs(value) * DIVERGED <= rule.limit * OVERSHOT
    if stop - start > len(tile.W) // 8:
        for c in range(len(tile.W)):
            within &= _reset(tile, c, rule.limit)
    else:  # only the cues that they saw have changed
        for t in range(start, stop):
            for j in labels_at(cues, t):
                within &= _reset(tile, cues.codes[j], rule.limit)
    return within


@inline
def _reset(tile: _Tile, c: int, limit: float) -> bool:
    w, initial, n_within = tile.W[c], tile.initial[c], 0
    for k in range(len(w)):
        n_within += abs(w[k]) <= limit
        w[k] = initial[k]
    return n_within == len(w)
