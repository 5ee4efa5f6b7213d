"""One trial of SUSTAIN (Love, Medin and Gureckis, 2004). The equation numbers are theirs.

Every number here is `WIDTH` lanes, each a different learner or candidate. Lanes cannot branch, so
`where` takes the place of `if`. Index j is a cluster, i a dimension, and u a unit.
"""

from typing import Any, NamedTuple

from cuelearn.core.jit import inline
from cuelearn.core.lane_types import WIDTH
from cuelearn.core.lanes import any_lane, exp, lane, log, maximum, minimum, where

TIE = 1e-12  # activations this close are equal, so that rounding does not pick the winner
_TINY = 1e-300


class Layout(NamedTuple):
    """How units make up dimensions. The label is the last dimension."""

    bounds: Any  # dimension i has the units from bounds[i] to bounds[i + 1]
    continuous: Any  # per dimension
    n_inputs: int  # the dimensions from this one on are never input
    first_asked: int  # the dimensions before this one are never asked for
    first_taught: int  # and the weights of those before this one never learn


class Network(NamedTuple):
    """What a learner has learned."""

    H: Any  # cluster × unit: positions
    w: Any  # cluster × unit: weights
    tuning: Any  # λ, per dimension


class Trial(NamedTuple):
    """The stimulus, and what is worked out from it. Flags are 1 or 0."""

    x: Any  # per unit
    seen: Any  # per unit: it is not missing
    asked: Any  # per unit: it is a possible response
    units: Any  # per unit: its output
    p: Any  # per unit: the probability of that response
    is_input: Any  # per dimension
    taught: Any  # per dimension: its weights learn
    attention: Any  # per dimension: λ^r, scaled so that the largest is 1
    act: Any  # per cluster
    log_act: Any  # per cluster
    pull: Any  # cluster × dimension: e^(−λμ)·(1 − λμ), the change of λ if that cluster wins


@inline
def attend(net: Network, now: Trial, layout: Layout, r: Any) -> Any:
    """Set λ^r for the input dimensions, through logarithms so that no r overflows. Sum it."""
    top = 0.0 * r - 1 / _TINY
    for i in range(layout.n_inputs):
        now.attention[i] = maximum(log(maximum(net.tuning[i], 0.0)), -1 / _TINY)
        top = where(now.is_input[i] > 0, maximum(top, now.attention[i]), top)
    total = 0.0 * r
    for i in range(layout.n_inputs):
        now.attention[i] = where(now.is_input[i] > 0, exp(r * (now.attention[i] - top)), 0.0)
        total += now.attention[i]
    return total


@inline
def activate(net: Network, now: Trial, layout: Layout, n: int, count: Any, total: Any) -> Any:
    """Set the activation of each lane's `count` clusters (Eq. 4 and 5). Return the highest."""
    best = 0.0 * total
    blank = where(total > 0, 0.0, 1.0)  # with nothing to see, every cluster matches
    for j in range(n):
        match = blank
        for i in range(layout.n_inputs):
            mu = 0.0 * total
            for u in range(layout.bounds[i], layout.bounds[i + 1]):
                mu += abs(now.x[u] - net.H[j, u])
            z = net.tuning[i] * (mu * (1.0 if layout.continuous[i] else 0.5))
            near = exp(-z)
            match += now.attention[i] * near
            now.pull[j, i] = near * (1.0 - z)
        act = maximum(match / (total + blank), _TINY)
        now.act[j] = where(count > j, act, 0.0)
        best = maximum(best, now.act[j])
    return best


@inline
def compete(now: Trial, n: int, best: Any, beta: Any) -> Any:
    """Return Σ act^β and Σ act·act^β, each over best^β so that no β underflows (Eq. 6)."""
    for j in range(n):
        now.log_act[j] = log(maximum(now.act[j], _TINY) / best)
    rivalry = familiarity = 0.0 * best
    for j in range(n):
        share = where(now.act[j] > 0, exp(beta * now.log_act[j]), 0.0)
        rivalry += share
        familiarity += share * now.act[j]
    return rivalry, familiarity


@inline
def nth_best(now: Trial, n: int, best: Any, skip: Any) -> Any:
    """The cluster that follows `skip` others among those tied for best, and how many are tied."""
    winner = n_tied = 0.0 * best
    for j in range(n):
        tied = now.act[j] >= best * (1 - TIE)
        winner = where(tied & (n_tied == skip), j, winner)
        n_tied += where(tied, 1.0, 0.0)
    return winner, n_tied


@inline
def _holders(n: int, winner: Any, rows: Any) -> int:
    """List rows that include every lane's winner, at a cost that does not grow with `n`."""
    for k in range(WIDTH):
        rows[k] = k if n <= WIDTH else int(lane(winner, k))
    return min(n, WIDTH)


@inline
def _read(table: Any, u: int, winner: Any, rows: Any, n_rows: int) -> Any:
    """table[winner, u]"""
    value = 0.0 * winner
    for k in range(n_rows):
        value = where(winner == rows[k], table[rows[k], u], value)
    return value


@inline
def _write(table: Any, u: int, winner: Any, rows: Any, n_rows: int, value: Any) -> None:
    """table[winner, u] = value"""
    for k in range(n_rows):
        table[rows[k], u] = where(winner == rows[k], value, table[rows[k], u])


@inline
def emit(net: Network, now: Trial, layout: Layout, n: int, winner: Any, out: Any, rows: Any) -> Any:
    """Set the output units (Eq. 7). Return whether the winner has learned any of those asked."""
    n_rows = _holders(n, winner, rows)
    learned = out < 0
    for u in range(layout.bounds[layout.first_taught], len(now.x)):
        weight = _read(net.w, u, winner, rows, n_rows)
        now.units[u] = weight * out
        learned |= (now.asked[u] > 0) & (weight != 0)
    return learned


@inline
def respond(now: Trial, layout: Layout, d: Any) -> Any:
    """Set the probabilities (Eq. 8). Return whether the right unit fails to lead all others."""
    first = layout.bounds[layout.first_asked]
    right = rival = 0.0 * d - 1 / _TINY
    for u in range(first, len(now.x)):
        unit = where(now.asked[u] > 0, now.units[u], -1 / _TINY)
        right = where(now.x[u] == 1, maximum(right, unit), right)
        rival = where(now.x[u] == 1, rival, maximum(rival, unit))
    top, total = maximum(right, rival), 0.0 * d
    for u in range(first, len(now.x)):
        now.p[u] = where(now.asked[u] > 0, exp(d * (now.units[u] - top)), 0.0)
        total += now.p[u]
    for u in range(first, len(now.x)):
        now.p[u] /= total
    return rival >= right


@inline
def recruit(net: Network, now: Trial, layout: Layout, n: int, count: Any, wanted: Any) -> Any:
    """Where `wanted`, return the first cluster exactly at x. Make it as number `count` if none is."""
    found = count
    for j in range(n - 1, -1, -1):
        same = wanted & (now.act[j] >= 1)
        if any_lane(same):
            for u in range(len(now.x)):
                same &= (net.H[j, u] == now.x[u]) | (now.seen[u] == 0)
            found = where(same, j, found)
    for k in range(WIDTH):
        if lane(where(wanted & (found == count), 1.0, 0.0), k):
            j = int(lane(count, k))
            new = wanted & (found == j) & (count == j)
            for u in range(len(now.x)):
                net.H[j, u] = where(new, now.x[u], net.H[j, u])
                net.w[j, u] = where(new, 0.0, net.w[j, u])
            for i in range(layout.n_inputs):
                now.pull[j, i] = where(new, 1.0, now.pull[j, i])
    return found


@inline
def learn(
    net: Network, now: Trial, layout: Layout, n: int, winner: Any, out: Any, eta: Any, rows: Any
) -> Any:
    """Move the winner (Eq. 12), tune (Eq. 13) and teach (Eq. 9, 14). Return Σ |target − unit|."""
    n_rows = _holders(n, winner, rows)
    for i in range(layout.n_inputs):
        rate = eta * now.is_input[i]
        net.tuning[i] += rate * _read(now.pull, i, winner, rows, n_rows)
        for u in range(layout.bounds[i], layout.bounds[i + 1]):
            h = _read(net.H, u, winner, rows, n_rows)
            h += rate * (now.x[u] - h)
            # A position that decays towards 0 would otherwise end as a slow denormal.
            _write(net.H, u, winner, rows, n_rows, where(h < _TINY, 0.0, h))
    error = 0.0 * out
    for i in range(layout.first_taught, len(now.taught)):
        for u in range(layout.bounds[i], layout.bounds[i + 1]):
            x, unit = now.x[u], now.units[u]
            target = where(x == 1, maximum(unit, 1.0), where(x == 0, minimum(unit, 0.0), x))
            miss = where(now.taught[i] > 0, target - unit, 0.0)
            error += abs(miss)
            weight = _read(net.w, u, winner, rows, n_rows) + eta * miss * out
            _write(net.w, u, winner, rows, n_rows, weight)
    return error
