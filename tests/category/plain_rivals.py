"""Plain, slow versions of more category models. Each yields one learner's probabilities."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, softmax

from tests.category.oracles import SIZE


def prototype(m, stimuli, told, n):
    weights, seen = np.array(m.weights) / sum(m.weights), {}
    for x, k in zip(stimuli, told, strict=True):
        s = np.zeros(n) if seen else np.ones(n)
        for label, members in seen.items():
            apart = np.zeros(4)
            for i, values in enumerate(zip(*members, strict=True)):
                if (values := [v for v in values if not pd.isna(v)]) and not pd.isna(x[i]):
                    nominal = np.mean([v != x[i] for v in values])
                    apart[i] = nominal if i < 3 else abs(np.mean(values) - x[i]) / np.ptp(SIZE)
            s[label] = np.exp(-m.sensitivity * (apart**m.r_metric @ weights) ** (m.p / m.r_metric))
        yield s / s.sum()
        if k is not None:
            seen.setdefault(k, []).append(x)


def decision_bound(m, stimuli, told, n):
    for x in stimuli:
        p = ndtr(m.side * (x @ m.weights / np.linalg.norm(m.weights) - m.criterion) / m.noise)
        yield 1 - p, p


def guessing(m, stimuli, told, n):
    return [np.array(m.choice_bias) / sum(m.choice_bias)] * len(stimuli)


def diva(m, stimuli, told, n):
    V, U = np.array(m.in_wts), np.array(m.out_wts)
    for x, k in zip(stimuli, told, strict=True):
        u = np.append(1, 2 * x - 1)
        h = expit(u @ V)
        g = np.append(1, h)
        y, t = (g @ U, 2 * x - 1) if m.continuous else (expit(g @ U), x)
        apart = np.mean([abs(a - b) for a, b in itertools.combinations(y, 2)], axis=0)
        f = np.minimum(1e7, np.exp(m.beta_val * apart))
        yield softmax(m.phi / (np.maximum(1e-7, (y - t) ** 2) @ f / f.sum()))
        if k is not None:
            e = 2 * m.learning_rate * (t - y[k])
            V += np.outer(u, U[k, 1:] @ e * h * (1 - h))
            U[k] += np.outer(g, e)


def covis(m, stimuli, told, rng, n):
    """The second response of `n` learners, as 0 or 1. Here the noise is drawn, not integrated."""
    taught = [(x, k) for x, k in zip(stimuli, told, strict=True) if k is not None]
    units, D, who = np.zeros((0, stimuli.shape[1])), stimuli.shape[1], np.arange(n)

    def senses(x):
        return np.exp(-((units - x) ** 2).sum(axis=1) / m.sconst)

    for x, _ in taught:
        if (senses(x) < 0.2).all():
            units = np.vstack([units, x])
    sign = np.where(np.mean([(x > m.decbound) == k for x, k in taught], axis=0) < 0.5, -1, 1)
    Z, r = np.full((n, D), 1 / D), rng.integers(D, size=n)
    w = rng.uniform(0.001, 0.0035, (n, len(units), 2))
    T, V, most = np.full(n, m.etrust), np.zeros(n), np.zeros(n)
    for x, k in zip(stimuli, told, strict=True):
        h = sign[r] * (x[r] - m.decbound)
        rule = h + rng.normal(0, m.sigma_e, n) > 0
        S = senses(x) @ w + rng.normal(0, m.sigma_p, (n, 2))
        gap = S[:, 1] - S[:, 0]
        confidence = abs(gap) / np.maximum(most, abs(gap))
        trusted = T * abs(h) / max(m.decbound, 1 - m.decbound) > (1 - T) * confidence
        yield np.where(trusted, rule, gap > 0)
        if k is None:
            continue
        right = rule == k
        Z[who, r] = np.where(right, Z[who, r] + m.corcon, np.maximum(0, Z[who, r] - m.errcon))
        T = np.where(right, T + m.ocp * (1 - T), T * (1 - m.oep))
        Y = Z.copy()
        Y[who, r] += m.perscon
        Y[who, rng.integers(D, size=n)] += rng.poisson(m.lambda_, n)
        r = np.where(right, r, (np.log(Y + math.ulp(0)) + rng.gumbel(size=Y.shape)).argmax(axis=1))
        R, most = np.where((gap > 0) == k, 1, -1), np.maximum(most, abs(gap))
        d = np.clip(0.8 * (R - V), -0.2, 0.8)[:, None, None]
        V += 0.025 * (R - V)
        change = np.where(d > 0, m.alphaw * d * (1 - w), m.betaw * d * w)
        w = np.clip(w + senses(x)[:, None] * np.maximum(0, S - m.nmda)[:, None] * change, 0, 1)
