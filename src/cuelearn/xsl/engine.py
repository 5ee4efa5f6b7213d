"""The one loop that trains and tests every word model, for one candidate or for many."""

import functools
import itertools
import types
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.jit import inline, kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.lanes import WIDTH, lane, zeros
from cuelearn.core.model import Candidates, count_candidates
from cuelearn.core.tasks import check_stop, map_tasks, n_threads
from cuelearn.xsl import compiling
from cuelearn.xsl.choice import luce, share, softmax
from cuelearn.xsl.study import Design

if TYPE_CHECKING:
    from cuelearn.xsl.model import WordModel

# In cells visited, roughly: the least that is worth a thread, and the most between two Ctrl-Cs.
_SMALL_JOB, _LARGE_CALL = 300_000, 100_000_000

tight = functools.partial(inline, allocates=False)


class Job(NamedTuple):
    """What to compute, and where to put it."""

    table: Floats  # blocks × (parameters, then phi), and × lanes where there are many candidates
    softmax: bool
    seed: int
    n_sim: int
    asked: Ragged  # for each test item, the alternatives whose probability is wanted
    p: Floats  # candidates × runs × asked; with one run it gets the mean over the learners
    matrices: Floats  # the learners' mean matrices, flat, for one candidate; or empty
    first_matrix: Any  # where each condition's begin
    every_trial: bool  # keep a matrix for each trial, not only for the last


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
        compiling.step(model, state, W, O, rng)
        t = t + 1 if t + 1 < end else begin


@tight
def _test(
    M: Floats, phi: float, design: Design, c: int, job: Job, block: int, run: int, weights: Floats
) -> None:
    """Add one learner's choice probabilities to `job.p`."""
    alternatives, asked, size = design.alternatives, job.asked, compiling.block_size(weights)
    for item in range(design.first_item[c], design.first_item[c + 1]):
        word = design.item_words[item]
        offered = alternatives.codes[alternatives.starts[item] : alternatives.starts[item + 1]]
        if job.softmax:
            total = softmax(M, word, offered, phi, weights)
        else:
            total = luce(M, word, offered, design.test_noise, weights)
        for q in range(asked.starts[item], asked.starts[item + 1]):
            p = share(weights[asked.codes[q]], total, len(offered))
            for k in range(size):
                job.p[block * size + k, run, q] += lane(p, k)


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


def _evaluate(
    fields: Any, design: Design, job: Job, c_from: int, c_to: int, runs: Any, spare: Any, most: int
) -> None:
    table = compiling.by_block(job.table)
    weights = zeros(table, (most,))
    for c in range(c_from, c_to):
        shape = design.shapes[c, 0], design.shapes[c, 1]
        n_steps = design.reps * (design.first_trial[c + 1] - design.first_trial[c])
        n_stops = n_steps if job.every_trial and n_steps else 1
        M, mean = zeros(table, shape), zeros(table, shape if design.pool else (0, 0))
        for block in range(len(table)):
            model, phi = compiling.candidate(fields, table[block]), table[block, -1]
            for run in range(runs[0], runs[1]):
                rng = compiling.learner_rng(model, spare, job.seed, c, run)
                _reset(M, design, c)
                state, learned = compiling.start(model, M), M
                for stop in range(n_stops):
                    _train(model, state, design, c, stop, n_steps - n_stops + stop + 1, rng)
                    learned = compiling.strengths(model, state)
                    if len(job.matrices):
                        _keep(learned, job, job.first_matrix[c] + stop * M.size)
                if design.pool:
                    _pool(learned, mean, run, job.n_sim)
                if not design.pool or run == job.n_sim - 1:
                    tested = mean if design.pool else learned
                    _test(tested, phi, design, c, job, block, run % job.p.shape[1], weights)


@functools.cache
def _kernel(model: type) -> Any:
    """`_evaluate` under a name of its own, so that each model has its own files in the cache."""
    function = types.FunctionType(_evaluate.__code__, globals())
    function.__qualname__ = f"evaluate_{model.__name__}"
    return kernel(cache=model.__module__.startswith("cuelearn."))(function)


def _table(model: "WordModel", candidates: Candidates, n: int, width: int) -> Floats:
    names = [*model.parameters(), "phi"]
    table = np.full((len(names), -(-n // width) * width), np.nan)
    for row, name in zip(table, names, strict=True):
        if name in candidates:
            if candidates[name].ndim > 1:
                raise InputError(f"{name} is a vector; a word model's parameters are numbers")
            row[:n], row[n:] = candidates[name], candidates[name][-1]
    blocks = np.ascontiguousarray(table.reshape(len(names), -1, width).transpose(1, 0, 2))
    return blocks if width > 1 else blocks[:, :, 0]


def evaluate(
    model: "WordModel",
    design: Design,
    candidates: Candidates,
    asked: Ragged,
    n_sim: int,
    seed: int,
    *,
    keep: bool = False,
    trajectory: bool = False,
) -> Job:
    """Train and test each candidate. `keep` keeps the matrices and each learner's choices."""
    n = count_candidates(candidates)
    n_sim = n_sim if model.stochastic else 1
    cells, steps = np.diff(design.first_cell), design.reps * np.diff(design.first_trial)
    width = WIDTH if model.compiled == "lanes" and n > 1 else 1
    table = _table(model, candidates, n, width)
    first_matrix = np.append(0, np.cumsum(cells * (np.maximum(steps, 1) if trajectory else 1)))
    shape = (len(table) * width, n_sim if keep and not design.pool else 1, len(asked.codes))
    largest = design.shapes.max(axis=0, initial=0).tolist()
    floats = model.state_size(*largest) * width * min(n_threads(), len(cells)) + np.prod(shape)
    check_memory(
        f"{type(model).__name__} on {largest[0]:,} words × {largest[1]:,} objects",
        8 * (floats + first_matrix[-1] * keep),
        "leave out the trajectory" if trajectory else "use fewer words, or a smaller model",
    )
    matrices = np.zeros(first_matrix[-1] * keep)
    job = Job(
        table,
        "phi" in candidates,
        seed,
        n_sim,
        asked,
        np.zeros(shape),
        matrices,
        first_matrix,
        trajectory,
    )
    sides = design.shapes.sum(axis=1)
    work = len(table) * (3 * cells + 4 * steps * sides**0.5)
    worst = 3 * cells + 4 * steps * sides  # of one learner, if it reads whole rows and columns
    shared = (model, design, job, worst, int(design.alternatives.lengths.max(initial=0)))
    map_tasks(_run_conditions, shared, _split(work * n_sim))
    if shape[1] == 1 and n_sim > 1 and not design.pool:
        job.p[...] /= n_sim
    return job._replace(p=job.p[:n])


def _split(work: Floats) -> list[tuple[int, int]]:
    """Ranges of conditions with about equal work."""
    total, threads = work.sum(), n_threads()
    parts = max(total // _LARGE_CALL, min(total // _SMALL_JOB, threads if threads > 1 else 0), 1)
    if parts == 1:
        return [(0, len(work))]
    cuts = np.searchsorted(np.cumsum(work), np.arange(1, min(parts, 1000)) * total / parts)
    return list(itertools.pairwise(sorted({0, *cuts.tolist(), len(work)})))


def _run_conditions(shared: Any, span: tuple[int, int]) -> None:
    model, design, job, worst, most = shared
    loop, fields = _evaluate, model
    if model.compiled:
        loop, fields = _kernel(model.__class__), compiling.as_tuple(model)
    n_learners = max(1, int(_LARGE_CALL // (worst[slice(*span)].sum() + 1)))  # in one call
    n_runs = job.n_sim if design.pool else min(n_learners, job.n_sim)
    n_blocks, width = max(1, n_learners // n_runs), len(job.p) // len(job.table)
    for block in range(0, len(job.table), n_blocks):
        end = block + n_blocks
        part = job._replace(table=job.table[block:end], p=job.p[block * width : end * width])
        for first in range(0, job.n_sim, n_runs):
            check_stop()
            runs = (first, min(first + n_runs, job.n_sim))
            with np.errstate(all="ignore"):  # a plain model that diverges gives NaN, as others do
                loop(fields, design, part, *span, runs, np.zeros(1, np.uint64), most)
