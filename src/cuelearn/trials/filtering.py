"""Follows a stochastic model through people's responses, by a particle filter.

A person's likelihood is the mean, over the model's runs, of the probability of all their responses.
Over hundreds of trials, a few lucky runs would carry that mean, and its logarithm would be far too
low. So runs that have fallen behind give way to copies of those that explain the person so far, and
the copies then draw numbers of their own (Gordon, Salmond and Smith, 1993).
"""

from typing import Any

import numpy as np

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.jit import kernel
from cuelearn.core.labels import Ragged, ranges
from cuelearn.core.lanes import maximum
from cuelearn.core.model import FLOOR, Candidates
from cuelearn.core.random import derive_seed
from cuelearn.core.tasks import check_stop, map_tasks, slices
from cuelearn.engine.choice import with_lapses
from cuelearn.engine.driver import Record
from cuelearn.trials.plan import plan_for, read_only
from cuelearn.trials.table import Trials

_RUNS_AT_ONCE = 512  # of one candidate, so that their states stay in the processor's cache


def follow(
    model: Any,
    trials: Trials,
    candidates: Candidates,
    lapse: Floats,
    scored: Bools,
    n_sim: int,
    seed: int,
) -> Floats | None:
    """See `Model.follow`."""
    plan, answered = plan_for(model, trials), trials.coded.answered
    wanted = np.maximum(trials.coded.response, 0)
    if not plan.run(model, candidates, Record(wanted), range(1), seed).drew:
        return None  # copies would never part, so resampling could only lose runs
    counts, chance = answered.copy(), 1 / np.maximum(trials.n_options, 1)
    counts[answered] = scored
    out = np.empty((len(lapse), len(trials)))
    # The trials between chances to resample. Fewer are more exact and cost time, as more runs do.
    length = min(max(8000 // n_sim, 2), 8)

    def follow_some(_: None, learners: Ints) -> None:
        """The longest come first, so those who have ended drop off the end."""
        states = plan.given.take(learners) if len(plan.given.first) > 1 else plan.given
        weights = np.ones((len(learners), len(lapse), n_sim))
        begin, end = trials.starts[learners], trials.starts[learners + 1]
        for step in range(0, end[0] - begin[0], length):
            check_stop()
            lengths = np.minimum(end - begin - step, length)
            n = np.count_nonzero(lengths > 0)
            rows = Ragged.from_lengths(lengths[:n], ranges(begin[:n] + step, lengths[:n]))
            t, own_seed = rows.codes, derive_seed(seed, 7, int(learners[0]), step)
            p, states, _ = plan.fed(_part(plan.feed, learners[:n], rows)).run(
                model,
                candidates,
                Record(wanted[t], final=True),
                range(n_sim),
                own_seed,
                given=states.take(slice(weights[:n].size if step else n)),
            )
            out[:, t] = _weigh(p[:, :, 0], lapse, chance[t], counts[t], rows.starts, weights)
            states = states.take(_resample(weights[:n].reshape(-1, n_sim), own_seed / 2**63))

    size = max(_RUNS_AT_ONCE // n_sim, 1)
    map_tasks(follow_some, None, [plan.order[some] for some in slices(len(plan.order), size)])
    return out[:, None, answered]


def _part(feed: Any, learners: Ints, rows: Ragged) -> Any:
    """The feed of some trials of some learners."""
    per_trial = {name: getattr(feed, name) for name in ("values", "query", "answer", "feedback")}
    own = {name: values[rows.codes] for name, values in per_trial.items()}
    own |= {"starts": rows.starts, "group": feed.group[learners]}
    return feed._replace(**{name: read_only(values, values.dtype) for name, values in own.items()})


@kernel
def _weigh(
    p: Floats, lapse: Floats, chance: Floats, counts: Bools, starts: Ints, weights: Floats
) -> Floats:
    """The weighted mean of candidates × runs × trials. A response that counts moves the weights."""
    mean = np.zeros((len(p), p.shape[2]))
    for i in range(len(starts) - 1):
        for c in range(len(p)):
            w, total = weights[i, c], np.zeros(p.shape[2])
            for run in range(len(w)):
                for t in range(starts[i], starts[i + 1]):
                    q = maximum(p[c, run, t], FLOOR)
                    mean[c, t] += w[run] * q
                    total[t] += w[run]
                    if counts[t]:
                        w[run] *= with_lapses(q, lapse[c], chance[t])
            mean[c, starts[i] : starts[i + 1]] /= total[starts[i] : starts[i + 1]]
            w /= w.mean()
    return mean


@kernel
def _resample(weights: Floats, u: float) -> Ints:
    """The run that each goes on from, for rows of weights whose mean is 1.

    A row is resampled once its runs are worth fewer than half as many equal ones. The draws are
    evenly spaced from `u`, which adds the least noise (Kitagawa, 1996).
    """
    n = weights.shape[1]
    parents = np.arange(weights.size)
    for row, w in enumerate(weights):
        if (w * w).sum() > 2 * n:
            parent, below = 0, w[0]
            for run in range(n):
                while below <= run + u and parent < n - 1:
                    parent += 1
                    below += w[parent]
                parents[row * n + run] = row * n + parent
            w[:] = 1.0
    return parents
