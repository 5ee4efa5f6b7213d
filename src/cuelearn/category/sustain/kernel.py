"""The SUSTAIN kernel: it takes `WIDTH` jobs at a time through their trials, one in each lane.

A job is one run of one candidate on one learner. A trial is a long chain of exp and log that each
wait for the last, so separate jobs fill the lanes far better than one job's clusters would.
"""

from typing import Any, NamedTuple

import numpy as np

from cuelearn.category.sustain import rule
from cuelearn.category.sustain.rule import Layout, Network, Trial
from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.jit import inline, kernel
from cuelearn.core.lanes import WIDTH, any_lane, as_lanes, exp, lane, log, where
from cuelearn.core.random import start_stream, uniform

N_SCRATCH = 14
N_REPORTED = 4  # winner, activation, recognition, clusters; then error, tunings and attention
_WORK_PER_CALL = 20_000_000  # clusters × units, summed over trials: some hundredths of a second


class Stimuli(NamedTuple):
    """The trials of all learners."""

    table: Floats  # a row per trial
    column: Ints  # per unit: the column that it reads
    level: Ints  # per unit: the code that turns it on, or -1 if it takes the number itself
    ctrl: Ints  # per trial: catlearn's control code
    query: Ints  # per trial: the dimension asked for
    starts: Ints  # of each learner's trials
    n_categories: Ints  # per learner
    order: Ints  # the learners, longest first, so that those who share lanes end together
    ask_all: bool  # the probabilities of an unsupervised trial span every unit


class Start(NamedTuple):
    """Where learners begin. An axis of length 1 serves all."""

    tuning: Floats  # candidate × learner × dimension
    H: Floats  # cluster × unit; NaN stands for the first stimulus
    w: Floats
    span: Ints  # per learner: its first row of H and w, and their number


class Settings(NamedTuple):
    params: Floats  # candidate × (r, beta, d, eta, tau)
    n_runs: int
    maxcat: float
    recompute: bool
    random_ties: bool
    seed: int


class Output(NamedTuple):
    """An empty array is not filled."""

    wanted: Ints  # per trial: a unit
    chosen: Floats  # candidate and run × trial: the probability of that unit
    probs: Floats  # unit, from the first that is ever asked for, × trial
    report: Floats  # measure × trial
    final: Floats  # per learner: first row of its clusters, their number, and its tunings


class Space(NamedTuple):
    """One task's memory. The last axis of each array of floats is the lanes."""

    H: Floats
    w: Floats
    per_cluster: Floats  # (2 + 2·dimensions) × cluster
    scratch: Floats  # N_SCRATCH × enough for any row
    jobs: Ints  # 4 × lanes: first trial, length, learner, row of `chosen`
    rows: Ints
    rng: Any
    cursor: Ints  # the pack of jobs, its next trial, its first row of H and w, its rows in use


@kernel(allocates=False)
def advance(
    stimuli: Stimuli,
    layout: Layout,
    start: Start,
    settings: Settings,
    output: Output,
    space: Space,
    end: int,
) -> int:
    """Work from `space.cursor` up to pack `end`, or until it is time to look for Ctrl-C.

    Returns the number of rows that `space` must have to go on, or 0 when all is done.
    """
    n_units, n_dims = len(stimuli.column), len(layout.continuous)
    s, c = as_lanes(space.scratch), as_lanes(space.per_cluster)
    now = Trial(
        s[0][:n_units], s[1], s[2], s[3], s[4], s[5], s[6][:n_dims], s[7],
        c[0], c[1], c[2 : 2 + n_dims], c[2 + n_dims :], space.rows, s[13],
    )  # fmt: skip
    tuning, cells, codes, params, report = s[8], s[9], s[10], s[11], s[12]
    pack, step, base, n = space.cursor[0], space.cursor[1], space.cursor[2], space.cursor[3]
    work, needed = 0, 0
    while pack < end and not needed:
        longest, n_initial = _assign(stimuli, start, settings, space, pack)
        n = n if step else n_initial
        net = Network(as_lanes(space.H)[base:], as_lanes(space.w)[base:], tuning)
        while step < longest:
            work += (n + 20) * (n_units + 4)
            if base + n >= len(space.H) or work > _WORK_PER_CALL + (n + 20) * (n_units + 4):
                needed = base + n + 1
                break
            _fetch(stimuli, space, step)
            _present(stimuli, layout, now, cells, codes)
            if step == 0:
                _reset(start, settings, space, base, n)
            count = _trial(net, now, layout, settings, space, step, n, codes, params, report)
            n += any_lane(count > n)
            _record(layout, output, space, step)
            step += 1
        if not needed:
            if len(output.final):
                _keep(output, space, base, n_dims)
                base += n
            pack, step = pack + 1, 0
    space.cursor[0], space.cursor[1], space.cursor[2], space.cursor[3] = pack, step, base, n
    return needed


# The rows of `Space.scratch` that are read or written one lane at a time.
_X, _ASKED, _P, _ATTENTION, _TUNING, _CELLS, _CODES, _PARAMS, _REPORT = 0, 2, 4, 7, 8, 9, 10, 11, 12
_CTRL, _QUERY, _N_CATEGORIES, _DRAW = range(4)
_COUNT = 3  # of the report


@inline
def _trial(
    net: Network,
    now: Trial,
    layout: Layout,
    settings: Settings,
    space: Space,
    step: int,
    n: int,
    codes: Any,
    params: Any,
    report: Any,
) -> Any:
    """Compete, respond, recruit and learn. Return each lane's number of clusters."""
    r, beta, d, eta, tau = params[0], params[1], params[2], params[3], params[4]
    ctrl, count = codes[_CTRL], report[_COUNT]
    n_dims = len(layout.continuous)
    for i in range(n_dims):
        report[N_REPORTED + 1 + i] = net.tuning[i]

    best = rule.activate(net, now, layout, n, count, rule.attend(net, now, layout, r))
    winner, n_tied = rule.nth_best(now, n, best, 0.0 * best)
    if settings.random_ties and any_lane(n_tied > 1):
        for k in range(WIDTH):
            run = space.jobs[3, k] % settings.n_runs
            start_stream(space.rng, settings.seed, space.jobs[2, k], (run << 40) + step)
            space.scratch[_CODES, _DRAW, k] = int(uniform(space.rng) * lane(n_tied, k))
        winner, n_tied = rule.nth_best(now, n, best, codes[_DRAW])
    rivalry, familiarity = rule.compete(now, n, best, beta)
    out = best / rivalry
    n_rows = rule.crown(now, n, winner)
    learned = rule.emit(net, now, layout, n_rows, out)
    wrong = rule.respond(now, layout, d)

    surprised = (ctrl == 0) & wrong & (learned | (codes[_QUERY] == n_dims - 1))
    surprised |= (ctrl == 3) & (best < tau) & (count < settings.maxcat)
    if any_lane(surprised):
        winner = where(surprised, rule.recruit(net, now, layout, n, count, surprised), winner)
        # A cluster at x has act = 1, so a new one rescales the sums and adds 1 to each.
        new, scale = winner == count, exp(beta * log(best))
        rivalry = where(new, rivalry * scale + 1, rivalry)
        familiarity = where(new, familiarity * scale + 1, familiarity)
        out = where(surprised, 1 / rivalry, out)
        count += where(new, 1.0, 0.0)
        n_rows = rule.crown(now, n + any_lane(count > n), winner)
        if settings.recompute:
            rule.emit(net, now, layout, n_rows, out)

    rate = where((ctrl == 2) | (ctrl == 5), 0.0, eta)
    report[N_REPORTED] = rule.learn(net, now, layout, n_rows, out, rate)
    report[0], report[1], report[2], report[_COUNT] = winner + 1, out, familiarity / rivalry, count
    return count


@inline
def _assign(stimuli: Stimuli, start: Start, settings: Settings, space: Space, pack: int) -> Any:
    """Give each lane its job. Return the most trials, and the most initial clusters, of any."""
    per_learner = len(settings.params) * settings.n_runs
    longest = n_initial = 0
    for k in range(WIDTH):
        job = min(pack * WIDTH + k, len(stimuli.order) * per_learner - 1)  # spare lanes repeat one
        learner, row = stimuli.order[job // per_learner], job % per_learner
        length = stimuli.starts[learner + 1] - stimuli.starts[learner]
        space.jobs[0, k], space.jobs[1, k] = stimuli.starts[learner], length
        space.jobs[2, k], space.jobs[3, k] = learner, row
        space.scratch[_CODES, _N_CATEGORIES, k] = stimuli.n_categories[learner]
        for p in range(settings.params.shape[1]):
            space.scratch[_PARAMS, p, k] = settings.params[row // settings.n_runs, p]
        longest = max(longest, length)
        n_initial = max(n_initial, start.span[min(learner, len(start.span) - 1), 1])
    return longest, n_initial


@inline
def _reset(start: Start, settings: Settings, space: Space, base: int, n: int) -> None:
    for k in range(WIDTH):
        learner, candidate = space.jobs[2, k], space.jobs[3, k] // settings.n_runs
        tuning = start.tuning[
            min(candidate, len(start.tuning) - 1), min(learner, start.tuning.shape[1] - 1)
        ]
        for i in range(len(tuning)):
            space.scratch[_TUNING, i, k] = tuning[i]
        span = start.span[min(learner, len(start.span) - 1)]
        space.scratch[_REPORT, _COUNT, k] = span[1]
        for j in range(span[1]):
            for u in range(start.H.shape[1]):
                h = start.H[span[0] + j, u]
                space.H[base + j, u, k] = space.scratch[_X, u, k] if np.isnan(h) else h
                space.w[base + j, u, k] = start.w[span[0] + j, u]


@inline
def _fetch(stimuli: Stimuli, space: Space, step: int) -> None:
    """Copy each lane's row of the table. A learner that has ended repeats its last, frozen."""
    for k in range(WIDTH):
        t = space.jobs[0, k] + min(step, space.jobs[1, k] - 1)
        cells = stimuli.table[t]
        for c in range(stimuli.column[0], len(cells)):
            space.scratch[_CELLS, c, k] = cells[c]
        space.scratch[_CODES, _CTRL, k] = stimuli.ctrl[t] if step < space.jobs[1, k] else 2
        space.scratch[_CODES, _QUERY, k] = stimuli.query[t]


@inline
def _present(stimuli: Stimuli, layout: Layout, now: Trial, cells: Any, codes: Any) -> None:
    """Spread the cells over the units, and give each dimension its part in the trial."""
    supervised, label = codes[_CTRL] <= 2, len(layout.continuous) - 1
    ask_all = ~supervised & stimuli.ask_all
    for i in range(label + 1):
        queried = codes[_QUERY] == i
        seen = 0.0 * codes[_CTRL]
        for u in range(layout.bounds[i], layout.bounds[i + 1]):
            cell, level = cells[stimuli.column[u]], stimuli.level[u]
            seen = now.seen[u] = where(cell == cell, 1.0, 0.0)
            if level >= 0:
                now.x[u] = where(cell == level, 1.0, 0.0)
            else:
                now.x[u] = where(cell == cell, cell, 0.5)
            offered = (codes[_N_CATEGORIES] > level) | (i != label)
            now.asked[u] = where((queried & offered) | ask_all, 1.0, 0.0)
        now.is_input[i] = where(queried, 0.0, seen)
        has_output = 0.0 if layout.continuous[i] else 1.0
        now.taught[i] = where(supervised, where(queried, seen, 0.0), now.is_input[i] * has_output)


@inline
def _record(layout: Layout, output: Output, space: Space, step: int) -> None:
    first, n_dims = layout.bounds[layout.first_asked], len(layout.continuous)
    n_reported = min(len(output.report), N_REPORTED + 1 + n_dims)
    for k in range(WIDTH):
        if step >= space.jobs[1, k]:
            continue
        t = space.jobs[0, k] + step
        if len(output.wanted):
            output.chosen[space.jobs[3, k], t] = space.scratch[_P, output.wanted[t], k]
            continue
        for u in range(first, first + len(output.probs)):
            asked = space.scratch[_ASKED, u, k]
            output.probs[u - first, t] = space.scratch[_P, u, k] if asked else np.nan
        for m in range(n_reported):
            output.report[m, t] = space.scratch[_REPORT, m, k]
        for i in range(len(output.report) - n_reported):
            output.report[n_reported + i, t] = space.scratch[_ATTENTION, i, k]


@inline
def _keep(output: Output, space: Space, base: int, n_dims: int) -> None:
    """Note where each lane's clusters are. Later packs use the rows after them."""
    for k in range(WIDTH):
        final = output.final[space.jobs[2, k]]
        final[0], final[1] = base, space.scratch[_REPORT, _COUNT, k]
        for i in range(n_dims):
            final[2 + i] = space.scratch[_TUNING, i, k]
