"""Trains and tests word models, on the engine's compilation and choice rules.

A trial's words and objects index the matrix, so the jobs of a pack must share a condition and a
run, and differ only in their candidates. That is why word models have a loop of their own.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.jit import inline
from cuelearn.core.labels import Ragged, offsets
from cuelearn.core.lanes import (
    aligned_empty,
    any_lane,
    as_lanes,
    lane,
    minimum,
    n_lanes,
    where,
    zeros,
)
from cuelearn.core.model import Candidates, count_candidates
from cuelearn.core.random import check_draws, generator, start_stream
from cuelearn.core.tasks import check_stop, n_threads
from cuelearn.engine import compiling
from cuelearn.engine.adopting import is_ours
from cuelearn.engine.choice import luce, share, softmax
from cuelearn.engine.packs import lane_numbers, map_spans
from cuelearn.engine.state import lay_out
from cuelearn.xsl.design import Design

_CELLS_PER_STOP, _TRIALS_PER_STOP = 100_000_000, 2000

tight = functools.partial(inline, allocates=False)


class Job(NamedTuple):
    """What to compute, and where to put it."""

    table: Floats  # (parameters, then phi) × candidates
    places: Ints  # of the parameters among those
    shares: Ints  # condition × (its first candidate, the one after its last, where `p` counts from)
    softmax: bool
    seed: int  # -1 where nothing is drawn
    n_sim: int
    asked: Ragged  # for each test item, the alternatives whose probability is wanted
    p: Floats  # candidates × runs × asked; with one run it gets the mean over the learners
    matrices: Floats  # the learners' mean matrices, flat, for one candidate; or empty
    first_matrix: Ints  # where each condition's begin
    every_trial: bool  # keep a matrix for each trial, not only for the last
    patience: int  # the number of trials between two looks for Ctrl-C


class _Checked:
    """One learner of a plain model, with checks of what a compiler would refuse."""

    def __init__(self, model: Any, seed: int, condition: int, run: int) -> None:
        self.model, self.rng = model, generator(model.stochastic, seed, condition, run)
        self.start, self.diverged_on = model.start, model.diverged_on

    def step(self, state: Any, words: Ints, objects: Ints, _: Any) -> None:
        # Copies, which the model may shuffle, and as wide as NumPy's own.
        result = self.model.step(state, words.astype(int), objects.astype(int), self.rng)
        if result is not None and result is not state:
            raise InputError(
                f"{type(self.model).__name__}.step returned a value, which would be lost; "
                "change the state in place, as in M[:] = ..., and return nothing"
            )

    def strengths(self, state: Any) -> Floats:
        matrix = self.model.strengths(state)
        return matrix if isinstance(matrix, np.ndarray) else np.zeros(())


def _learner(model: Any, seed: int, condition: int, run: int) -> Any:
    return _Checked(model, seed, condition, run)


overload(_learner, strict=False, inline="always")(
    lambda model, seed, condition, run: lambda model, seed, condition, run: model
)


@tight
def _reset(M: Floats, design: Design, c: int) -> None:
    cells, start = M.flat, design.start
    for i in range(M.size):
        cells[i] = start[design.first_cell[c] + i] if len(start) else 0.0


@tight
def _train(model: Any, state: Any, design: Design, c: int, first: int, last: int, rng: Any) -> None:
    """Present the trials from `first` to `last`, which count on through the repetitions."""
    words, objects = design.words, design.objects
    begin, end = design.first_trial[c], design.first_trial[c + 1]
    t = begin + first % max(1, end - begin)
    for _ in range(first, last):
        W = words.codes[words.starts[t] : words.starts[t + 1]]
        O = objects.codes[objects.starts[t] : objects.starts[t + 1]]  # noqa: E741
        model.step(state, W, O, rng)
        t = t + 1 if t + 1 < end else begin


@tight
def _spoil_if_diverged(model: Any, state: Any, M: Floats, design: Design, c: int) -> None:
    own = slice(design.first_trial[c], design.first_trial[c + 1] + 1)
    words = Ragged(design.words.starts[own], design.words.codes)
    diverged = model.diverged_on(
        state, words, Ragged(design.objects.starts[own], design.objects.codes)
    )
    for w in range(M.shape[0] if any_lane(diverged) else 0):
        for o in range(M.shape[1]):
            M[w, o] = where(diverged, np.nan, M[w, o])


@tight
def _test(
    M: Floats, phi: Any, design: Design, c: int, job: Job, first: int, run: int, weights: Floats
) -> None:
    """Add one learner's choice probabilities to `job.p`."""
    alternatives, asked = design.alternatives, job.asked
    out, skip = job.p[first : job.shares[c, 1], run], job.shares[c, 2]
    for item in range(design.first_item[c], design.first_item[c + 1]):
        word = design.item_words[item]
        offered = alternatives.codes[alternatives.starts[item] : alternatives.starts[item + 1]]
        n = len(offered)
        for i in range(n):
            trained = word < M.shape[0] and offered[i] < M.shape[1]
            weights[i] = M[word, offered[i]] if trained else 0.0
        # Under softmax the noise would cancel.
        total = softmax(weights, n, phi) if job.softmax else luce(weights, n, design.test_noise)
        for q in range(asked.starts[item], asked.starts[item + 1]):
            p = share(weights[asked.codes[q]], total, n)
            for k in range(n_lanes(phi)):
                if k < len(out):
                    out[k, np.uint64(q - skip)] += lane(p, k)  # unsigned, so never wrapped


@tight
def _keep(M: Floats, job: Job, at: int) -> None:
    for w in range(M.shape[0]):
        for o in range(M.shape[1]):
            job.matrices[at + w * M.shape[1] + o] += lane(M[w, o], 0) / job.n_sim


@tight
def _pool(M: Floats, mean: Floats, run: int, n_sim: int) -> None:
    for w in range(M.shape[0]):
        for o in range(M.shape[1]):
            mean[w, o] = (mean[w, o] if run else 0.0) + M[w, o] / n_sim


def _evaluate(options: Any, design: Design, job: Job, span: Any, rng: Any, space: Any) -> None:
    values, weights = as_lanes(space[0]), as_lanes(space[1])
    lanes, patience = lane_numbers(values[0]), job.patience
    for c in range(span[0], span[1]):
        if job.shares[c, 0] == job.shares[c, 1]:
            continue
        shape = design.shapes[c, 0], design.shapes[c, 1]
        n_steps = design.reps * (design.first_trial[c + 1] - design.first_trial[c])
        M, mean = zeros(values, shape), zeros(values, shape if design.pool else (0, 0))
        for pack in range(job.shares[c, 0], job.shares[c, 1], n_lanes(lanes)):
            row = int(minimum(pack + lanes, job.shares[c, 1] - 1))  # spare lanes repeat the last
            for i in range(len(values)):
                values[i] = job.table[i, row]
            candidate = compiling.bind(options, values, job.places, options)
            for run in range(job.n_sim):
                if job.seed >= 0:
                    start_stream(rng, job.seed, c, run)
                model = _learner(candidate, job.seed, c, run)
                _reset(M, design, c)
                state, learned, done = model.start(M), M, -1
                while done < n_steps:
                    first = max(done, 0)
                    done = min(first + (1 if job.every_trial else job.patience), n_steps)
                    _train(model, state, design, c, first, done, rng)
                    if job.every_trial or done == n_steps:
                        learned = model.strengths(state)
                        if learned.shape != shape:
                            raise InputError(
                                "a word model's strengths(self, state) must return a matrix of "
                                "the shape of M, with a row for each word"
                            )
                        if done == n_steps:
                            _spoil_if_diverged(model, state, learned, design, c)
                        if len(job.matrices):
                            _keep(
                                learned, job, job.first_matrix[c] + first * job.every_trial * M.size
                            )
                    patience -= done - first + 1
                    if patience < 0:
                        check_stop()
                        patience = job.patience
                if design.pool:
                    _pool(learned, mean, run, job.n_sim)
                if not design.pool or run == job.n_sim - 1:
                    tested = mean if design.pool else learned
                    _test(tested, values[-1], design, c, job, pack, run % job.p.shape[1], weights)


def evaluate(
    model: Any,
    design: Design,
    candidates: Candidates,
    asked: Ragged,
    n_sim: int,
    seed: int,
    *,
    keep: bool = False,
    trajectory: bool = False,
    counts: Ints | None = None,
) -> Job:
    """Train and test each candidate. `keep` keeps the matrices and each learner's choices.

    With `counts`, each condition in turn takes that many of the candidates, and a candidate's
    probabilities are those of its own condition alone.
    """
    n = count_candidates(candidates)
    n_sim, seed = (n_sim, seed) if model.stochastic else (1, -1)
    cells, steps = np.diff(design.first_cell), design.reps * np.diff(design.first_trial)
    width = compiling.width(model) if n > 1 else 1
    for name in (name for name in candidates if name and model.parameters()[name].vector):
        raise InputError(f"{name} is a vector; a word model's parameters are numbers")
    unset = np.full(n, np.nan)
    table = np.array([candidates.get(name, unset) for name in (*model.parameters(), "phi")])
    first_matrix = offsets(cells * (np.maximum(steps, 1) if trajectory else 1))
    shares, n_asked = np.tile([0, n, 0], (len(cells), 1)), len(asked.codes)
    if counts is not None:
        ends, first_asked = counts.cumsum(), asked.starts[design.first_item]
        shares = np.column_stack([ends - counts, ends, first_asked[:-1]])
        n_asked = np.diff(first_asked).max()
    shape = (n, n_sim if keep and not design.pool else 1, n_asked)
    largest = design.shapes.max(axis=0, initial=0).tolist()
    size = model.state_size(*largest)
    check_memory(
        f"{type(model).__name__} on {largest[0]:,} words × {largest[1]:,} objects",
        8
        * (size * width * min(n_threads(), len(cells)) + np.prod(shape) + first_matrix[-1] * keep),
        "leave out the trajectory" if trajectory else "use fewer words, or a smaller model",
    )
    job = Job(
        table,
        lay_out(tuple((name, ()) for name in model.parameters())).places,
        shares,
        "phi" in candidates,
        seed,
        n_sim,
        asked,
        np.zeros(shape),
        np.zeros(first_matrix[-1] * keep),
        first_matrix,
        trajectory,
        max(_CELLS_PER_STOP // (size + 1), _TRIALS_PER_STOP) if model.compiled else 1,
    )
    if not is_ours(type(model)):  # signed, so that a user's model may subtract them
        signed = [r._replace(codes=r.codes.view(np.int32)) for r in (design.words, design.objects)]
        design = design._replace(words=signed[0], objects=signed[1])
    lengths = len(table), int(design.alternatives.lengths.max(initial=0))

    def run_conditions(span: range) -> None:
        rng, ends = np.zeros(1, np.uint64), (span.start, span.stop)
        space = tuple(aligned_empty(length, *(width,) * (width > 1)) for length in lengths)
        compiling.call(_evaluate, model, design, job, ends, rng, space, allocates=True)
        check_draws(seed >= 0 or not rng[0])

    n_packs = -((shares[:, 0] - shares[:, 1]) // width)
    work = 3 * cells + 4 * steps * design.shapes.sum(axis=1) ** 0.5
    map_spans(run_conditions, n_packs * n_sim * work, model)
    if shape[1] == 1 and n_sim > 1 and not design.pool:
        job.p[...] /= n_sim
    return job
