"""The rules, as plainly as they can be written, and a small language to try them on."""

import numpy as np
import pandas as pd

from cuelearn import ldl, ndl

FEATURES = ["Stem", "Ending"]


def language(n_stems, seed=0, dimensions=12):
    """A table of stems with five endings, two of which sound alike, and its meanings."""
    rng = np.random.default_rng(seed)
    syllables = [c + v for c in "mnlt" for v in "aä"]
    stems = ["".join(rng.choice(syllables, rng.integers(1, 4))) for _ in range(n_stems)]
    endings = list(enumerate(["", "n", "la", "nat", "n"]))
    rows = [(stem + end, i, j) for i, stem in enumerate(stems) for j, end in endings]
    table = pd.DataFrame(rows, columns=["Word", *FEATURES])
    table["Count"] = rng.integers(1, 9, len(table)) ** 2
    return table, ldl.simulate_meanings(table, FEATURES, dimensions, seed).to_numpy()


def close(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(np.asarray(found, float), expected, tolerance, tolerance)


def correlate(a, B):
    a, B = a - a.mean(), B - B.mean(axis=1, keepdims=True)
    with np.errstate(invalid="ignore"):
        return B @ a / np.sqrt((a @ a) * (B * B).sum(axis=1))


def regress(X, Y, p, ridge):
    X, Y = np.sqrt(p)[:, None] * X, np.sqrt(p)[:, None] * Y
    if ridge:
        return np.linalg.solve(X.T @ X + ridge * np.eye(X.shape[1]), X.T @ Y)
    return np.linalg.pinv(X, 1e-10) @ Y


class Plain:
    def __init__(self, forms, S, grams=3, frequency=None, ridge=0.02):
        self.forms, self.S, self.grams, self.ridge = list(forms), S, grams, ridge
        self.cues = sorted({c for cues in ndl.ortho_coding(forms, grams) for c in cues.split("_")})
        self.C = np.array([self.x(form) for form in forms])
        p = np.ones(len(S)) if frequency is None else np.array(frequency) / max(frequency)
        self.F, self.G = regress(self.C, S, p, ridge), regress(S, self.C, p, ridge)

    def path(self, form):
        padded = f"#{form}#"
        cues = [padded[i : i + self.grams] for i in range(max(1, len(padded) - self.grams + 1))]
        return [self.cues.index(cue) if cue in self.cues else None for cue in cues]

    def x(self, form):
        return np.isin(range(len(self.cues)), [c for c in self.path(form) if c is not None]) * 1.0

    def measures(self, form, s, known):
        """`s` is None for a pseudoword."""
        x, path = self.x(form), self.path(form)
        s_hat = x @ self.F
        c_hat, r = (s_hat if s is None else s) @ self.G, correlate(s_hat, known)
        own = np.nan if s is None else correlate(s_hat, s[None])[0]
        along = [0 if c is None else c_hat[c] for c in path]
        return {
            "target_correlation": own,
            "rank": 1 + (r > own + 1e-12).sum() + 0 * own,
            "nearest_correlation": r.max(),
            "mean_correlation": r.mean(),
            "density": np.sort(r)[-8:].mean(),
            "nearest_distance": np.linalg.norm(known - s_hat, axis=1).min(),
            "l1_meaning": np.abs(s_hat).sum(),
            "l1_form": np.abs(c_hat).sum(),
            "form_correlation": correlate(c_hat, x[None])[0],
            "support": sum(along),
            "last_support": along[-1],
            "unknown_cues": path.count(None),
        }

    def learn(self, form, s, eta, eta_production):
        x = self.x(form)
        self.F = self.F + eta * np.outer(x, s - x @ self.F)
        self.G = self.G + eta_production * np.outer(s, x - s @ self.G)

    def candidates(self, s, threshold, max_weak, tolerance):
        """Each candidate's correlation, form and supports, best first."""
        paths = [self.path(form) for form in self.forms]
        links = {link for path in paths for link in zip([None, *path], path, strict=False)}
        shares = s @ self.G @ regress(self.C, np.eye(len(paths)), np.ones(len(paths)), self.ridge)
        live, found = [([None], [])], []
        for t in range(max(map(len, self.forms)) + 1):
            support = np.zeros(len(self.cues))
            for path, share in zip(paths, shares, strict=True):
                support[path[t : t + 1]] += share
            longer = [([*p, b], [*v, support[b]]) for p, v in live for a, b in links if a == p[-1]]
            live = [
                (path, values)
                for path, values in longer
                if sum(v <= threshold for v in values) <= max_weak and min(values) > tolerance
            ]
            for (_, *path), values in live:
                if self.cues[path[-1]].endswith("#"):
                    form = self.cues[path[0]] + "".join(self.cues[c][-1] for c in path[1:])
                    found.append((correlate(self.F[path].sum(0), s[None])[0], form[1:-1], values))
        return sorted(found, reverse=True)
