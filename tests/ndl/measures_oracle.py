"""Activations and measures, computed the plain way."""

import numpy as np
import pandas as pd

from cuelearn.ndl.weights import label_weights


def random_problem(n_events, n_cues, n_outcomes, seed=0, **attrs):
    """Events with repeats, empty sets and unknown labels, and weights in no order, with ties."""
    rng = np.random.default_rng(seed)

    def draw(prefix, n, most):
        texts = [
            "_".join(f"{prefix}{i}" for i in rng.integers(0, n + 1, rng.integers(0, most + 1)))
            for _ in range(n_events // 2 + 1)
        ]
        return rng.choice(texts, n_events)

    events = pd.DataFrame({"Cues": draw("c", n_cues, 5), "Outcomes": draw("o", n_outcomes, 3)})
    cues = [f"c{i}" for i in rng.permutation(n_cues)] + ["Environ"]
    outcomes = [f"o{i}" for i in rng.permutation(n_outcomes)]
    values = rng.integers(-40, 40, (len(cues), n_outcomes)) / 8  # sums are exact, in any order
    return events, label_weights(values, cues, outcomes, **attrs)


def plain_activations(events, weights):
    rows = dict(zip(weights.cue.values, weights.values.astype(float), strict=True))
    found = np.zeros((len(events), weights.shape[1]))
    for a, text in zip(found, events.Cues, strict=True):
        cues = set(text.split("_")) if weights.attrs["remove_duplicates"] else text.split("_")
        for cue in [*cues, *["Environ"] * weights.attrs["add_background"]]:
            a += rows.get(cue, 0)
    return found


def plain_measures(events, weights):
    labels, values, rows = weights.outcome.values.tolist(), weights.values.astype(float), []
    for event, a in enumerate(plain_activations(events, weights)):
        own = sorted(set(events.Outcomes.iloc[event].split("_")) - {""})
        cues = set(events.Cues.iloc[event].split("_")) - {""}
        unknown = cues - set(weights.cue.values)
        others = a[[label not in own for label in labels]]
        for outcome in own or [None]:
            row = {"event": event, "outcome": outcome, "diversity": np.abs(a).sum()}
            row["predicted"] = labels[a.argmax()]
            if outcome in labels:
                o = labels.index(outcome)
                w = values[:, o]
                row["activation"] = a[o]
                row["prior"] = np.abs(w).sum()
                row["mad"] = np.median(np.abs(w - np.median(w)))
                row["support"] = a[o] - others.max() if len(others) else np.nan
                row["rank"] = 1 + (a > a[o]).sum()
                row["probability"] = np.exp(a[o] - a.max()) / np.exp(a - a.max()).sum()
            if not a.any() or (cues and cues == unknown):
                row["rank"], row["predicted"] = np.nan, None
            rows.append(row | {"unknown_cues": len(unknown)})
    names = "event outcome activation diversity prior mad support rank probability predicted"
    return pd.DataFrame(rows, columns=[*names.split(), "unknown_cues"])


def assert_same_table(found, expected):
    def plain(table):
        labels = {"outcome", "predicted"} & set(table)
        return table.assign(**{name: table[name].astype(object).fillna("") for name in labels})

    pd.testing.assert_frame_equal(
        plain(found), plain(expected), check_dtype=False, rtol=1e-12, atol=1e-300
    )
