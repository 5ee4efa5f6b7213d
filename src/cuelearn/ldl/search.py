"""The search for the paths of cues that a meaning supports.

A cue's support at a place, s G (CᵀC + ridge·I)⁻¹ Cᵀ Yₜ, is linear in the meaning s. It is 0 unless
some training form has that cue at that place. So each such *node* has a vector, and a support is
one dot product, which is taken only when a path gets that far.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from cuelearn.core.arrays import Bools, Floats, Ints
from cuelearn.core.checks import check_memory
from cuelearn.core.jit import inline, kernel
from cuelearn.core.labels import Ragged
from cuelearn.core.tasks import check_stop, slices
from cuelearn.ldl.items import Learnt
from cuelearn.ldl.mappings import form_weights
from cuelearn.ldl.vectors import TIE, centred, dot, entries, make_room, map_rows, moments
from cuelearn.ndl.equilibrium.danks import incidence
from cuelearn.ndl.events.coding import BOUNDARY

_BLOCK = 256  # meanings


class Graph(NamedTuple):
    """The paths that a lexicon allows, and what supports them."""

    links: Ragged  # the cues that may follow each cue, and in a last row, those that may begin
    ends: Bools  # by cue
    node: (
        Ints  # by place and cue: its row of `vectors`. Row 0 is of zeros, and then come place 0's.
    )
    vectors: Floats
    F: Floats  # with its rows centred


class Rules(NamedTuple):
    """What a candidate must satisfy, and when a search gives up."""

    threshold: float
    max_weak: int
    tolerance: float
    max_paths: int


def make_graph(learnt: Learnt) -> Graph:
    """The links between the training forms' cues, and the vector of each node."""
    training, (n_cues, d) = learnt.training, learnt.F.shape
    starts, codes = training.paths
    place = np.arange(len(codes)) - np.repeat(starts[:-1], training.paths.lengths)
    before = np.where(place > 0, np.roll(codes, 1), n_cues)
    links = sparse.csr_array((np.ones(len(codes)), (before, codes)), (n_cues + 1, n_cues))
    nodes, which = np.unique(place * n_cues + codes, return_inverse=True)
    size = 8.0 * (len(nodes) * d + n_cues**2)
    check_memory(f"production with {n_cues:,} cues", size, "use smaller grams, or fewer dimensions")
    longest = max(len(learnt.coding.units(form)) for form in training.forms.tolist())
    node = np.zeros((longest + 1, n_cues), np.uint32)
    node.flat[nodes] = np.arange(1, len(nodes) + 1)
    Y = incidence(Ragged(starts, which + 1), len(nodes) + 1)
    H = form_weights(training.C, training.S, learnt.p, learnt.G, learnt.ridge)
    return Graph(
        entries(links),
        np.array([cue.endswith(BOUNDARY) for cue in training.cues]),
        node,
        (Y.T @ training.C).tocsr() @ H,
        centred(learnt.F),
    )


def search(graph: Graph, S: Floats, rules: Rules, top: int, executor: Any) -> list[Any]:
    """For each meaning, the `top` correlations, their paths and the number of candidates.

    A path is followed by -1s. The number is -1 where the search gave up.
    """
    size = 8.0 * len(S) * top * (len(graph.node) + 2)
    check_memory(f"the top {top:,} candidates of {len(S):,} meanings", size, "ask for fewer")
    shared = graph, S, rules, top
    parts = map_rows(_search_block, shared, len(S), _BLOCK, executor=executor, label="producing")
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def supports(graph: Graph, s: Floats, path: Ints) -> Floats:
    """The support of each cue of a path."""
    return graph.vectors[graph.node[np.arange(len(path)), path]] @ s


def _search_block(shared: tuple[Graph, Floats, Rules, int], rows: slice) -> tuple[Any, ...]:
    graph, S, rules, top = shared
    S, n_places = S[rows], len(graph.node)
    r, paths = np.full((len(S), top), -np.inf), np.full((len(S), top, n_places), -1, np.int32)
    counts, lengths = np.zeros(len(S), np.int64), moments(S)[1]
    # Every search tries every first cue, so these supports are one product.
    first = S @ graph.vectors[: graph.node[0].max() + 1].T
    memory = np.zeros(len(graph.vectors)), np.full(len(graph.vectors), -1)
    stack = np.zeros((3, n_places + 1), np.int64), np.zeros((n_places + 1, S.shape[1]))
    for run in slices(len(S), max(1, 10**7 // rules.max_paths)):
        check_stop()
        meanings, found = (S, lengths, first), (r, paths, counts)
        _search(graph, rules, meanings, run.start, run.stop, memory, stack, found)
    return r, paths, counts


@kernel(allocates=False, reorder=True)
def _search(
    graph: Graph,
    rules: Rules,
    meanings: Any,
    start: int,
    stop: int,
    memory: Any,
    stack: Any,
    found: Any,
) -> None:
    """Walk depth first. A first walk only counts, so that one which explodes costs little."""
    (S, lengths, first), (support, support_of), (r, paths, counts) = meanings, memory, found
    (links, following), sums = graph.links, stack[1]
    path, next_link, n_weak = stack[0][0], stack[0][1], stack[0][2]
    for i in range(start, stop):
        for n in range(first.shape[1]):
            support[n], support_of[n] = first[i, n], i
        for ranking in range(2):
            t = n_paths = n_summed = counts[i] = 0
            path[0] = len(graph.ends)  # the cue at place t is path[t + 1]
            next_link[0] = links[path[0]]
            while t >= 0 and n_paths <= rules.max_paths:
                if t == len(graph.node) or next_link[t] == links[path[t] + 1]:
                    t -= 1
                    continue
                cue = following[next_link[t]]
                next_link[t] += 1
                n = graph.node[t, cue]
                if support_of[n] != i:
                    support[n], support_of[n] = dot(graph.vectors, n, S, i), i
                n_weak[t + 1] = n_weak[t] + (support[n] <= rules.threshold)
                if n_weak[t + 1] > rules.max_weak or support[n] <= rules.tolerance:
                    continue
                n_paths, n_summed = n_paths + 1, min(n_summed, t)
                t += 1
                path[t], next_link[t] = cue, links[cue]  # nothing follows a last cue
                if graph.ends[cue]:
                    counts[i] += 1
                    if ranking:
                        _add_rows(sums, graph.F, path, n_summed, t)
                        n_summed = t
                        score = dot(sums, t, S, i) / (np.sqrt(dot(sums, t, sums, t)) * lengths[i])
                        _keep(r[i], paths[i], score, path, t)
            if n_paths > rules.max_paths:
                counts[i] = -1
                break


@inline
def _add_rows(sums: Floats, F: Floats, path: Ints, start: int, stop: int) -> None:
    """Make `sums[t]` the sum of F's rows for the path's first t cues. Up to `start`, it is."""
    for t in range(start, stop):
        before, after, added = sums[t], sums[t + 1], F[path[t + 1]]
        for k in range(len(after)):
            after[k] = before[k] + added[k]


@inline
def _keep(scores: Floats, paths: Ints, score: float, path: Ints, length: int) -> None:
    if score > scores[-1] + TIE:
        place = make_room(scores, paths, score)
        for t in range(paths.shape[1]):
            paths[place, t] = path[t + 1] if t < length else -1
