"""Plain, slow versions of the category models, and random experiments to try them on."""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

from cuelearn import category

NOMINAL = {"colour": ["blue", "green", "red"], "shape": ["circle", "square"], "dots": [1, 2, 10]}
DIMENSIONS = [*NOMINAL, "size"]
SIZE = (2, 12)


def experiment(seed, n_learners=11, *, inference=True, groups=False):
    """Interleaved learners of unequal lengths, with every kind of trial."""
    rng = np.random.default_rng(seed)
    n = 25 * n_learners
    frame = pd.DataFrame({name: rng.choice(values, n) for name, values in NOMINAL.items()})
    frame["size"] = rng.choice([2, 4.5, 9.25, 12], n)
    frame["who"] = rng.integers(n_learners, size=n)
    frame["kind"] = rng.choice(list("ABC"), n, p=[0.5, 0.3, 0.2])
    if groups:
        frame["kind"] = frame["kind"].where(frame["who"] % 2 == 0, rng.choice(list("YZ"), n))
    for name in [*DIMENSIONS, "kind"]:
        frame[name] = frame[name].mask(rng.random(n) < 0.12)
    frame["told"] = rng.random(n) < 0.85
    frame["ask"] = rng.choice(["kind", "kind", "colour", "dots"] if inference else ["kind"], n)
    return frame


def read(frame, dimensions=DIMENSIONS, **more):
    roles = {"learner": "who", "feedback": "told", "queried": "ask", "continuous": {"size": SIZE}}
    return category.Trials.from_frame(frame, dimensions, "kind", **roles | more)


def _categories(frame, rows):
    """All the labels of the learners who share one with these rows' learner."""
    found = set(rows["kind"].dropna())
    for _ in range(3):
        sharing = frame["who"].isin(frame.loc[frame["kind"].isin(found), "who"])
        found = set(frame.loc[sharing, "kind"].dropna())
    return sorted(found)


def _softmax(values):
    weights = np.exp(values - np.max(values))
    return weights / weights.sum()


def sustain(model, frame):
    """A row of results for each trial, and each learner's final positions."""
    results, final = {}, {}
    for who, rows in frame.groupby("who"):
        levels = {name: sorted(frame[name].dropna().unique()) for name in NOMINAL}
        levels["kind"] = _categories(frame, rows)
        tuning = dict.fromkeys([*DIMENSIONS, "kind"], 1.0) | dict(model.lambda_)
        H, w = [], []
        for index, row in zip(rows.index, rows.to_dict("records"), strict=True):
            results[index] = _sustain_trial(model, row, levels, tuning, H, w)
        final[who] = H
    return pd.DataFrame.from_dict(results, orient="index").loc[frame.index], final


def _sustain_trial(m, row, levels, tuning, H, w):
    x = {name: np.array([float(row[name] == v) for v in values]) for name, values in levels.items()}
    size = (row["size"] - SIZE[0]) / (SIZE[1] - SIZE[0])
    x["size"] = np.array([0.5 if math.isnan(size) else size])
    seen, query = [name for name in x if not pd.isna(row[name])], row["ask"]
    inputs, supervised = [name for name in seen if name != query], query in seen
    before = len(H)

    def add():
        H.append({name: units.copy() for name, units in x.items()})
        w.append({name: np.zeros(len(values)) for name, values in levels.items()})

    def compete():
        mu = [{i: abs(x[i] - h[i]).sum() / (1 if i == "size" else 2) for i in inputs} for h in H]
        act = np.array(
            [sum(a * math.exp(-tuning[i] * d[i]) for i, a in attention.items()) for d in mu]
        )
        act = act if inputs else np.ones(len(H))
        return mu, act, act * _softmax(m.beta * np.log(act))

    if not H:
        add()
    shares = _softmax(m.r * np.log([tuning[i] for i in inputs])) if inputs else []
    attention = dict(zip(inputs, shares, strict=True))
    mu, act, out = compete()
    winner = int(np.argmax(act >= act.max() * (1 - 1e-12)))
    units = {name: weights * out[winner] for name, weights in w[winner].items()}
    p = _softmax(m.d * units[query])
    prefix = "p_" if query == "kind" else f"p_{query}_"
    names = [v if isinstance(v, str) else int(v) for v in levels[query]]
    result = {f"{prefix}{name}": value for name, value in zip(names, p, strict=True)}
    result["p_correct"] = p @ x[query] if supervised else np.nan
    result |= {f"tuning_{i}": tuning[i] for i in DIMENSIONS}
    result |= {f"attention_{i}": attention.get(i, 0.0) for i in DIMENSIONS}
    result["attention_entropy"] = -sum(a * math.log2(a) for a in shares if a > 0)

    if supervised:
        top = np.sort(units[query])
        recruit = top[-1] == top[-2] or x[query][units[query].argmax()] != 1
        recruit &= query == "kind" or w[winner][query].any()
    else:
        recruit = act.max() < m.tau and len(H) < (m.maxcat or math.inf)
    if recruit and row["told"]:
        same = [all((h[i] == x[i]).all() for i in seen) for h in H]
        if not any(same):
            add()
        winner = [*same, True].index(True)
        mu, act, out = compete()
        if m.recompute:
            units = {name: weights * out[winner] for name, weights in w[winner].items()}

    eta, error = m.eta if row["told"] else 0, 0
    for i in inputs:
        H[winner][i] += eta * (x[i] - H[winner][i])
        tuning[i] += eta * math.exp(-tuning[i] * mu[winner][i]) * (1 - tuning[i] * mu[winner][i])
    for i in [query] if supervised else [i for i in inputs if i != "size"]:
        target = np.where(x[i] == 1, np.maximum(units[i], 1), np.minimum(units[i], 0))
        w[winner][i] += eta * (target - units[i]) * out[winner]
        error += abs(target - units[i]).sum()
    return result | {
        "winner": winner + 1,
        "activation": out[winner],
        "recognition": out.sum(),
        "endorsement": out.sum() / (out.sum() + m.k),
        "n_clusters": len(H),
        "recruited": len(H) > before,
        "error": error,
    }


def _distances(a, b):
    apart = [float(a[i] != b[i]) for i in range(3)] + [abs(a[3] - b[3]) / (SIZE[1] - SIZE[0])]
    return np.where(pd.isna(list(a)) | pd.isna(list(b)), 0, apart)


def exemplar_model(learn, model, frame):
    """The table of `p_<category>` from `learn`, which yields one learner's probabilities."""
    results = {}
    for _, rows in frame.groupby("who"):
        labels = _categories(frame, rows)
        cells = rows[DIMENSIONS].astype(object)
        stimuli = list(map(tuple, cells.where(cells.notna(), None).to_numpy()))
        stimuli = [(*s[:3], math.nan if s[3] is None else s[3]) for s in stimuli]
        told = [
            labels.index(kind) if given and not pd.isna(kind) else None
            for kind, given in zip(rows["kind"], rows["told"], strict=True)
        ]
        for index, p in zip(rows.index, learn(model, stimuli, told, len(labels)), strict=True):
            results[index] = {f"p_{label}": value for label, value in zip(labels, p, strict=True)}
    return pd.DataFrame.from_dict(results, orient="index").loc[frame.index].fillna(0)


def alcove(m, stimuli, told, n):
    nodes = list(dict.fromkeys(s for s, k in zip(stimuli, told, strict=True) if k is not None))
    alpha, w = np.full(4, 1 / 4), np.zeros((n, len(nodes)))
    for x, k in zip(stimuli, told, strict=True):
        d = np.array([_distances(h, x) for h in nodes])
        a = np.exp(-m.c * (d**m.r @ alpha) ** (m.q / m.r))
        out = w @ a
        yield _softmax(m.phi * out)
        if k is not None:
            e = np.where(np.arange(n) == k, np.maximum(out, 1), np.minimum(out, -1)) - out
            alpha = np.maximum(0, alpha - m.la * m.c * (e @ w * a) @ d)
            w += m.lw * np.outer(e, a)


def gcm(m, stimuli, told, n):
    weights, exemplars = np.array(m.weights) / sum(m.weights), defaultdict(list)
    for x, k in zip(stimuli, told, strict=True):
        s = np.zeros(n) if exemplars else np.ones(n)
        for label, stored in exemplars.items():
            dist = np.array([_distances(y, x) for y in stored]) ** m.r_metric @ weights
            s[label] = np.exp(-m.sensitivity * dist ** (m.p / m.r_metric)).sum()
        yield s**m.gamma / (s**m.gamma).sum()
        if k is not None:
            exemplars[k].append(x)
