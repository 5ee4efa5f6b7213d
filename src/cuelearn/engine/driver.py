"""The one driver of every model that learns from a table of trials.

Its unit of work is a job: one run of one candidate on one learner. Any job can go in any lane, and
a pack is the jobs that run side by side. The driver owns resets, seeds, frozen trials, the choice
rule, recording, divergence and interrupts. It is written as the models are, for floats or lanes.
"""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.jit import inline
from cuelearn.core.lanes import (
    aligned_empty,
    any_lane,
    as_lanes,
    lane,
    log,
    maximum,
    minimum,
    n_lanes,
    where,
)
from cuelearn.core.model import FLOOR
from cuelearn.core.numba_internals import lower_as, new_counters
from cuelearn.core.random import check_draws, start_stream
from cuelearn.core.tasks import check_stop
from cuelearn.engine import compiling
from cuelearn.engine.choice import softmax, with_lapses
from cuelearn.engine.compiling import bind, new_state, new_trial
from cuelearn.engine.contents import UNSET, Contents
from cuelearn.engine.model import TrialModel
from cuelearn.engine.packs import lane_numbers, map_spans
from cuelearn.engine.state import Layout, OutOfRoom

_WORK_PER_STOP = 20_000_000  # entries of the state, summed over the trials of packs
_FIRST_ROOM = 2**15
_TRIALS_PER_LOG = 24  # the product of so many probabilities at the floor is still a float
_FEWER = "lower n_sim, or run fewer learners at once"
_NONE = np.zeros(0, np.int64)


class Feed(NamedTuple):
    """The trials of all learners. See `Trial` for what models get of them."""

    values: Floats  # trial × column, with the features from `first_column` on
    first_column: int
    query: Ints  # per trial
    answer: Ints
    feedback: Bools
    starts: Ints  # learner i has the trials from starts[i] to starts[i + 1]
    group: Ints  # per learner
    n_options: Ints  # group × query
    nominal: Bools
    first_unit: Ints  # unsigned, so that kernels index with no test for negatives
    n_shown: int
    first_asked: int
    first_taught: int
    unsupervised: bool  # a trial with no answer teaches too
    n_cues: int = 0  # the first features, where they are cues; the outcomes then follow the label
    has_outcomes: bool = False


class Jobs(NamedTuple):
    """Each entry of `order` is a learner, who runs `n_candidates`, each of them `n_runs` times."""

    order: Ints  # longest first, so that those who share a pack end together
    table: Floats  # candidate × number
    columns: Ints  # group × parameter's entry: the column of `table` that it takes
    places: Ints  # of the parameters among those entries
    first_candidate: Ints  # per entry of `order`
    n_candidates: int
    first_run: int = 0
    n_runs: int = 1
    seed: int = -1  # -1 where nothing is drawn
    n_spare_rows: int = 0  # rows and cues that no lane has, which must make no difference


class Record(NamedTuple):
    """What to keep of each trial: probabilities, then entries of the state before and after it."""

    wanted: Ints = _NONE  # per trial, the one answer whose probability is kept; empty for all
    before: Ints = _NONE
    after: Ints = _NONE
    final: bool = False
    place: Ints = _NONE  # per trial, its place in the results or -1; empty to keep every trial
    # With a rate for each candidate, only each job's log likelihood of the `wanted` answers is
    # kept, and -1 among them is not scored. A learner may then stand in `order` many times.
    lapse: Floats = np.zeros(0)

    def only(self, kept: Bools) -> "Record":
        """The same, of some trials."""
        return self._replace(place=np.where(kept, kept.cumsum() - 1, -1))


class Outcome(NamedTuple):
    """The results of `drive`."""

    values: Floats  # candidate × run × column × trial; the first column is NaN if it diverged
    final: Contents  # if it was asked for, the state of each job in turn
    drew: Any  # whether random numbers were drawn on any trial, and not only at the start


def drive(
    model: TrialModel, feed: Feed, layout: Layout, given: Contents, jobs: Jobs, record: Record
) -> Outcome:
    """Run the jobs, on as many threads as they are worth.

    `given` has one state for all of them, one for each learner, or one for each job.
    """
    given = given.take(jobs.order) if len(given.first) == len(feed.group) else given
    width, n_options = compiling.width(model), int(feed.n_options.max(initial=0))
    n_columns = (1 if len(record.wanted) else n_options) + len(record.before) + len(record.after)
    n_places = int(record.place.max()) + 1 if len(record.place) else len(feed.query)
    shape = (jobs.n_candidates, jobs.n_runs, n_columns, n_places)
    if len(record.lapse):
        shape = (jobs.n_candidates, jobs.n_runs, 1, len(jobs.order))
    check_memory("the results", 8 * math.prod(shape), _FEWER)
    out = np.empty(math.prod(shape) + 1)  # lanes whose learners have ended write to the last
    n_jobs = len(jobs.order) * shape[0] * shape[1]
    n_packs = -(-n_jobs // width)
    bases, lanes = np.zeros(n_packs, np.int64), (width,) * (width > 1)
    mean_rows = int(given.cells[given.first].sum()) // max(len(given.first), 1)
    typical = layout.n_fixed + layout.row_size * (mean_rows + 8)
    n_scratch = feed.values.shape[1] + n_options + jobs.columns.shape[1] + 8
    patience, drew = _WORK_PER_STOP * bool(model.compiled), np.zeros(n_packs, bool)
    check_memory("the learners' states", 16 * typical * n_jobs * record.final, _FEWER)

    def run_packs(packs: range) -> list[tuple[int, Floats]]:
        room = typical * (len(packs) + 4) if record.final else _FIRST_ROOM
        room = max(min(room, _FIRST_ROOM), 2 * typical)
        cursor, kept = np.array([packs.start, packs.stop, 0]), []
        scratch, streams = aligned_empty(n_scratch, *lanes), np.zeros(width, np.uint64)
        cues = np.empty(feed.n_cues + 1, np.uint32)
        while cursor[0] < cursor[1]:
            check_memory("the learners' states", 16 * room * width, "use fewer trials or values")
            memory, saved, first = aligned_empty(room, *lanes), np.empty((room, *lanes)), cursor[0]
            space = (out, bases, drew, memory, saved, scratch, streams, cues, cursor)
            fixed = (layout.places, layout.n_fixed, layout.row_size, n_options, n_places, patience)
            try:
                compiling.call(_run_packs, model, feed, given, jobs, record, fixed, space)
            except OutOfRoom:
                room *= 4
            kept.append((first, memory[: cursor[2]]))
            cursor[2] = 0
        check_draws(jobs.seed >= 0 or not streams.any())
        return kept

    work = np.full(n_packs, (typical + 50) * len(feed.query) // max(len(feed.group), 1))
    parts = list(itertools.chain(*map_spans(run_packs, work, model, "learners")))
    if not record.final:
        return Outcome(out[:-1].reshape(shape), given, drew.any())
    for (_, earlier), (first, _) in itertools.pairwise(parts):
        bases[first:] += len(earlier)
    cells = np.concatenate([np.zeros(0), *(memory for _, memory in parts)], axis=None)
    starts = (bases[:, None] * width + np.arange(width)).ravel()[:n_jobs]
    return Outcome(out[:-1].reshape(shape), Contents(cells, starts, width, whole=True), drew.any())


def _run_packs(
    options: Any, feed: Feed, given: Contents, jobs: Jobs, record: Record, fixed: Any, space: Any
) -> None:
    """Run the packs from `cursor[0]` to `cursor[1]`, with their states from `cursor[2]` on."""
    places, n_fixed, row_size, n_answers, n_places, patience = fixed
    out, bases, drew, all_memory, all_saved, all_scratch, streams, cues, cursor = space
    scratch, saved, in_use = as_lanes(all_scratch), as_lanes(all_saved), _counters()
    n_features = feed.values.shape[1] - feed.first_column
    codes, features = scratch[:6], scratch[6 : 6 + n_features]
    evidence = scratch[6 + n_features :][:n_answers]
    params = scratch[6 + n_features + n_answers :][: jobs.columns.shape[1]]
    n_kept = 1 if len(record.wanted) else n_answers
    n_columns = n_kept + len(record.before) + len(record.after)
    per_learner, work = jobs.n_candidates * jobs.n_runs, 0
    lanes = lane_numbers(scratch[0])

    for pack in range(cursor[0], cursor[1]):
        # Spare lanes repeat the last job.
        job = minimum(pack * n_lanes(lanes) + lanes, len(jobs.order) * per_learner - 1)
        entry, own = int(job // per_learner), job % per_learner
        learner = jobs.order[entry]
        run, group = jobs.first_run + own % jobs.n_runs, feed.group[learner]
        candidate = int(jobs.first_candidate[entry] + own // jobs.n_runs)
        for c in range(len(params)):
            params[c] = jobs.table[candidate, jobs.columns[group, c]]
        model = bind(options, params, jobs.places, options)
        first, last = feed.starts[learner], feed.starts[int(learner + 1)] - 1
        together = not any_lane(learner != lane(learner, 0))

        memory = as_lanes(all_memory)[cursor[2] :]
        origin = given.first[int(job // (len(jobs.order) * per_learner // len(given.first)))]
        n_rows = given.cells[int(origin)]
        in_use[0] = _most(n_rows) + jobs.n_spare_rows
        in_use[1], in_use[2] = n_fixed + in_use[0] * row_size, row_size
        if in_use[1] > len(memory):
            raise OutOfRoom
        for i in range(in_use[1]):
            memory[i] = 0.0
        state = new_state(options, memory, places, (memory, in_use))
        diverged, log_likelihood, likelihood = lanes < 0, 0.0 * lanes, 0.0 * lanes + 1
        lapse = record.lapse[candidate] if len(record.lapse) else 0.0 * lanes

        # The step before the first trial is the model's start.
        for step in range(-1, _most(last - first) + 1):
            t, active = int(minimum(first + max(step, 0), last)), first + step <= last
            if together:
                _fetch(feed, record, int(lane(t, 0)), int(lane(group, 0)), features, codes)
            else:
                _fetch(feed, record, t, group, features, codes)
            query, answer, feedback = codes[0], codes[1], codes[2]
            n_options, wanted, place = codes[3], codes[4], codes[5]
            n_cues = 0
            for i in range(feed.n_cues):
                cues[n_cues] = i
                n_cues += any_lane(features[i] > 0) | (jobs.n_spare_rows > 0)
            if jobs.seed >= 0:
                for k in range(n_lanes(lanes)):
                    draw = (int(lane(run, k)) << 40) + step % (1 << 40)
                    start_stream(streams[k:], jobs.seed, int(lane(learner, k)), draw)
            n_named, unused = len(feed.nominal), streams[0]
            ranges = (
                range(feed.n_shown),
                range(feed.first_asked, n_named),
                range(feed.first_taught, n_named),
            )
            shown = (features[: n_named - 1], int(answer), n_options, feed.nominal, features, query)
            cued = (cues[:n_cues], features[n_named:], feed.has_outcomes)
            fields = (*shown, *ranges, *cued, feed.first_unit, streams)
            trial = new_trial(options, memory, places, fields)
            if step < 0:
                for again in range(1 + given.resumed):
                    _load(given, origin, n_fixed + n_rows * row_size, memory)
                    if not again and not given.whole:
                        model.start(state, trial)
                continue

            # Where this trial's results go. From one column to the next is `stride`.
            kept = active & (place >= 0)
            at = where(kept, own * n_columns * n_places + place, len(out) - 1)
            stride, any_kept = where(kept, n_places, 0), any_lane(kept)
            for m in range(len(record.before)):
                out[int(at + (n_kept + m) * stride)] = memory[record.before[m]]

            for k in range(n_answers):
                evidence[k] = 0.0 * n_options  # a plain 0 would become a slow call of memset
            n_saved = _save(memory, saved, in_use, active)
            model.respond(state, trial, evidence)
            _restore(memory, saved, in_use, active, n_saved)
            if any_kept:
                for k in range(n_answers):
                    evidence[k] = where(k < maximum(n_options, 1), evidence[k], -math.inf)
                total = softmax(evidence, n_answers, 1.0)
                diverged |= active & (total != total)
                for k in range(n_answers if len(record.wanted) else 0):
                    evidence[0] = where(wanted == k, evidence[k], evidence[0])
                if len(record.lapse):
                    p = with_lapses(evidence[0] / total, lapse, 1 / maximum(n_options, 1))
                    likelihood *= where(active & (wanted >= 0), maximum(p, FLOOR), 1.0)
                    if step % _TRIALS_PER_LOG == 0:
                        log_likelihood, likelihood = log_likelihood + log(likelihood), 0 * p + 1
                else:
                    for k in range(n_kept):
                        out[int(at + k * stride)] = evidence[k] / total

            learns = active & (feedback > 0) & ((answer >= 0) | feed.unsupervised)
            if any_lane(learns):
                n_saved = _save(memory, saved, in_use, learns)
                model.update(state, trial)
                _restore(memory, saved, in_use, learns, n_saved)

            for m in range(len(record.after) * any_kept):
                column = n_kept + len(record.before) + m
                out[int(at + column * stride)] = memory[record.after[m]]
            drew[pack] |= streams[0] != unused
            work += in_use[1] + 50
            if work > patience:
                check_stop()
                work = 0

        diverged |= model.diverged(state)
        if len(record.lapse):
            log_likelihood = where(diverged, math.nan, log_likelihood + log(likelihood))
            out[int(own * len(jobs.order) + entry)] = log_likelihood
        elif any_lane(diverged):
            for step in range(_most(last - first) + 1):
                t = int(minimum(first + step, last))
                place = record.place[t] if len(record.place) else t
                at = own * n_columns * n_places + place
                out[int(where(diverged & (place >= 0), at, len(out) - 1))] = math.nan
        bases[pack] = cursor[2]
        cursor[0] = pack + 1
        cursor[2] += in_use[1] * record.final


def _counters() -> Ints:
    return np.zeros(3, np.int64)


lower_as(_counters, new_counters)


@inline
def _save(memory: Floats, saved: Floats, in_use: Ints, changing: Any) -> int:
    """Copy the state, if some lane has ended or must not learn, and return how much that is."""
    n_saved = in_use[1] if any_lane(~changing) else 0
    for i in range(n_saved):
        saved[i] = memory[i]
    return n_saved


@inline
def _restore(memory: Floats, saved: Floats, in_use: Ints, changing: Any, n_saved: int) -> None:
    """Put those lanes back as they were."""
    for i in range(in_use[1] if n_saved else 0):
        memory[i] = where(changing, memory[i], saved[i] if i < n_saved else 0.0)


@inline
def _most(x: Any) -> int:
    """The largest whole number in any lane."""
    most = 0
    for k in range(n_lanes(x)):
        most = max(most, int(lane(x, k)))
    return most


@inline
def _fetch(feed: Feed, record: Record, t: Any, group: Any, features: Floats, codes: Floats) -> None:
    for i in range(len(features)):
        features[i] = feed.values[t, feed.first_column + i]
    query = feed.query[t]
    codes[0], codes[1], codes[2] = query, feed.answer[t], feed.feedback[t]
    codes[3], codes[4] = feed.n_options[group, query], record.wanted[t] if len(record.wanted) else 0
    codes[5] = record.place[t] if len(record.place) else t


@inline
def _load(given: Contents, origin: Any, size: Any, memory: Floats) -> None:
    for i in range(_most(size)):
        value = given.cells[int(origin + where(i < size, i * given.step, 0))]
        memory[i] = where(((value != UNSET) | given.whole) & (i < size), value, memory[i])
