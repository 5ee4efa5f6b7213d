"""One trial of SUSTAIN (Love, Medin and Gureckis, 2004). The equation numbers are theirs.

Every number here is `WIDTH` lanes, each a different learner or candidate. Lanes cannot branch, so
`where` takes the place of `if`. Index j is a cluster, i a dimension, and u a unit.
"""

from typing import Any, NamedTuple

from cuelearn.core.jit import inline
from cuelearn.core.lanes import WIDTH, any_lane, exp, lane, log, maximum, minimum, where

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
    z: Any  # dimension × cluster: λ·μ
    near: Any  # dimension × cluster: exp(−λ·μ)
    rows: Any  # some clusters, as plain integers, among which are the winners of all lanes
    wins: Any  # for each of those: it is this lane's winner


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
    # Three short loops, not one: the processor then overlaps many of the slow exps.
    for j in range(n):
        position = net.H[j]
        for i in range(layout.n_inputs):
            mu = 0.0 * total
            for u in range(layout.bounds[i], layout.bounds[i + 1]):
                mu += abs(now.x[u] - position[u])
            now.z[i, j] = net.tuning[i] * (mu if layout.continuous[i] else 0.5 * mu)
    for i in range(layout.n_inputs):
        z, near = now.z[i], now.near[i]
        for j in range(n):
            near[j] = exp(-z[j])
    best = 0.0 * total
    blank = where(total > 0, 0.0, 1.0)  # with nothing to see, every cluster matches
    for j in range(n):
        match = blank
        for i in range(layout.n_inputs):
            match += now.attention[i] * now.near[i, j]
        act = maximum(match / (total + blank), _TINY)
        now.act[j] = where(count > j, act, 0.0)
        best = maximum(best, now.act[j])
    return best


@inline
def compete(now: Trial, n: int, best: Any, beta: Any) -> Any:
    """Return Σ act^β and Σ act·act^β, each over best^β so that no β underflows (Eq. 6)."""
    for j in range(n):
        now.log_act[j] = log(maximum(now.act[j], _TINY))
    log_best = log(best)
    rivalry = familiarity = 0.0 * best
    for j in range(n):
        share = where(now.act[j] > 0, exp(beta * (now.log_act[j] - log_best)), 0.0)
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
def crown(now: Trial, n: int, winner: Any) -> int:
    """List clusters that include every lane's winner, and return how many: never over `WIDTH`."""
    unlisted = winner
    for k in range(min(n, WIDTH)):
        now.rows[k] = k if n <= WIDTH else int(lane(winner, k))
        now.wins[k] = where(unlisted == now.rows[k], 1.0, 0.0)
        unlisted = where(unlisted == now.rows[k], -1.0, unlisted)  # each lane wins once
    return min(n, WIDTH)


@inline
def emit(net: Network, now: Trial, layout: Layout, n_rows: int, out: Any) -> Any:
    """Set the output units (Eq. 7). Return whether the winner has learned any of those asked."""
    learned = out < 0
    for u in range(layout.bounds[layout.first_taught], len(now.x)):
        weight = 0.0 * out
        for k in range(n_rows):
            weight = where(now.wins[k] > 0, net.w[now.rows[k], u], weight)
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
    """Where `wanted`, return the first cluster exactly at x, or make one as number `count`."""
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
                now.z[i, j] = where(new, 0.0, now.z[i, j])
                now.near[i, j] = where(new, 1.0, now.near[i, j])
    return found


@inline
def learn(net: Network, now: Trial, layout: Layout, n_rows: int, out: Any, eta: Any) -> Any:
    """Tune (Eq. 13), move the winner (Eq. 12) and teach it (Eq. 9, 14). Sum |target − unit|."""
    for i in range(layout.n_inputs):
        rate, change = eta * now.is_input[i], 0.0 * eta
        for k in range(n_rows):
            j = now.rows[k]
            change = where(now.wins[k] > 0, now.near[i, j] * (1.0 - now.z[i, j]), change)
        net.tuning[i] += rate * change
        for u in range(layout.bounds[i], layout.bounds[i + 1]):
            x = now.x[u]
            for k in range(n_rows):
                h = net.H[now.rows[k], u]
                h += now.wins[k] * rate * (x - h)
                net.H[now.rows[k], u] = where(h < _TINY, 0.0, h)  # not a slow denormal
    error = 0.0 * out
    for i in range(layout.first_taught, len(now.taught)):
        for u in range(layout.bounds[i], layout.bounds[i + 1]):
            x, unit = now.x[u], now.units[u]
            target = where(x == 1, maximum(unit, 1.0), where(x == 0, minimum(unit, 0.0), x))
            miss = where(now.taught[i] > 0, target - unit, 0.0)
            error += abs(miss)
            for k in range(n_rows):
                net.w[now.rows[k], u] += now.wins[k] * (eta * miss * out)
    return error
