"""The delta rule, plainly and slowly, and random events to try it on."""

import numpy as np
import pandas as pd


def split(text, once=True):
    labels = [label for label in text.split("_") if label]
    return list(dict.fromkeys(labels)) if once else labels


def steps(events, alpha=0.1, betas=(0.1, 0.1), lambda_=1.0, start=None, once=True):
    """Yield the labels and W, and then each event's activations, errors and W, which changes."""
    pairs = [(split(c, once), split(o)) for c, o in zip(events.Cues, events.Outcomes, strict=True)]
    cues, outcomes = ({label for pair in pairs for label in pair[i]} for i in (0, 1))
    start = pd.DataFrame() if start is None else start.to_pandas()
    cues, outcomes = sorted(cues | set(start.index)), sorted(outcomes | set(start.columns))
    W = start.reindex(index=cues, columns=outcomes, fill_value=0).to_numpy(float, copy=True)
    yield cues, outcomes, W
    row = {cue: i for i, cue in enumerate(cues)}
    for own_cues, own_outcomes in pairs:
        present = np.array([outcome in own_outcomes for outcome in outcomes], bool)
        activation = W[[row[cue] for cue in own_cues]].sum(axis=0)
        error = lambda_ * present - activation
        for cue in own_cues:
            salience = alpha[cue] if isinstance(alpha, dict) else alpha
            W[row[cue]] += salience * np.where(present, *betas) * error
        yield activation, error, W


def weights(events, *arguments, **options):
    (cues, outcomes, W), *_ = steps(events, *arguments, **options)
    return pd.DataFrame(W, cues, outcomes)


def random_events(n, n_cues, n_outcomes, seed=0):
    """Events with repeated labels, and some with no cue or no outcome. Every label occurs."""
    rng = np.random.default_rng(seed)

    def column(letter, n_labels, most):
        rows = [list(rng.integers(n_labels, size=rng.integers(most + 1))) for _ in range(n)]
        for label in range(n_labels if n else 0):
            rows[rng.integers(n)].append(label)
        return ["_".join(f"{letter}{label}" for label in row) for row in rows]

    columns = {"Cues": column("c", n_cues, 4), "Outcomes": column("o", n_outcomes, 2)}
    return pd.DataFrame(columns, dtype=object)


def assert_close(found, expected, tolerance=1e-12):
    """`found` is a DataArray, and `expected` a DataFrame with the same labels in the same order."""
    assert found[found.dims[0]].values.tolist() == list(expected.index)
    assert found[found.dims[1]].values.tolist() == list(expected.columns)
    np.testing.assert_allclose(found.values, expected.to_numpy(float), rtol=0, atol=tolerance)
