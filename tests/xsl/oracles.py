"""Plain, slow versions of the deterministic word models. Trials are (rows, columns) of M."""

import numpy as np


def rescorla_wagner(m, trials, M):
    for words, objects in trials:
        W, cues, outcomes = (M, words, objects) if m.cues == "words" else (M.T, objects, words)
        prediction = W[cues].sum(axis=0)
        for o in range(W.shape[1]):
            if o in outcomes or m.outcomes == "all":
                target = m.lambda_ * (o in outcomes)
                W[cues, o] += m.alpha * m.beta * m.lambda_ * (target - prediction[o])
        M *= m.C
    return M


def cooccurrence(m, trials, M):
    for words, objects in trials:
        M *= m.C
        M[np.ix_(words, objects)] += 1
    return M


def entropy(x):
    p = x / x.sum()
    p = p[p > 0]
    return -(p * np.log2(p)).sum()


def uncertainty_familiarity(m, trials, M, sample=lambda s: s):
    def fill(rows, columns):
        cells = np.ix_(rows, columns)
        M[cells] = np.where(M[cells] == 0, 0.01, M[cells])

    for words, objects in trials:
        fill(words, objects)
        known_words, known_objects = M.sum(axis=1) > 0, M.sum(axis=0) > 0
        fill(words, known_objects)
        fill(known_words, objects)
        cells, gain = np.ix_(words, objects), 0
        if words and objects:
            H = np.add.outer([entropy(M[w]) for w in words], [entropy(M[:, o]) for o in objects])
            s = sample(M[cells] * np.exp(m.B * (H - H.max())))
            gain = m.X * s / s.sum()
        M *= m.C
        M[cells] += gain
    return M


def fazly(m, trials, A):
    def meanings():
        return (A + m.lambda_) / (A.sum(axis=1, keepdims=True) + m.beta * m.lambda_)

    for words, objects in trials:
        M = meanings()[np.ix_(words, objects)]
        A[np.ix_(words, objects)] += (M + m.epsilon) / (M.sum(axis=0) + m.alpha * m.epsilon)
    return meanings()


def kalman(m, trials, M):
    n_words, n_objects = M.shape
    v = np.full(M.shape, m.sigma2_0)
    S = np.tile(m.sigma2_0 * np.eye(n_words), (n_objects, 1, 1))
    for words, objects in trials:
        v += m.tau2
        S += m.tau2 * np.eye(n_words)
        x = np.isin(np.arange(n_words), words).astype(float)
        for o in range(n_objects) if m.outcomes == "all" else objects:
            y = o in objects
            if m.covariance == "independent":
                k = x * v[:, o] / (v[:, o] + m.sigma2_obs)
                M[:, o] += k * (y - M[:, o])
                v[:, o] *= 1 - k
            else:
                u = S[o] @ x
                k = u / (x @ u + m.sigma2_obs)
                M[:, o] += k * (y - x @ M[:, o])
                S[o] -= np.outer(k, u)
    return M


def bayesian_decay(m, trials, M):
    P = np.ones(M.shape) / max(len(M), 1)
    for words, objects in trials:
        for w, o in np.ndindex(P.shape):
            P[w, o] *= [1, m.alpha, m.delta][(w in words) + (o in objects)]
        P /= P.sum(axis=0)
    return P**m.ch_dec / (P**m.ch_dec).sum(axis=1, keepdims=True)


def tilles(m, trials, M):
    met, seen = set(), set()
    for words, objects in trials:
        if not objects:
            continue
        new = list(set(objects) - seen) or objects
        seen |= set(objects)
        S, absent, n = list(seen), list(seen - set(objects)), len(seen)
        for w in set(words) - met:
            M[w, S] = (1 - m.b) / n
            M[w, new] += m.b / len(new)
        met |= set(words)
        for w in met:
            a = 1 - (1 - m.alpha_0) * entropy(M[w]) / np.log2(n) if n > 1 else 1
            part, givers, takers = (m.x, absent, objects) if w in words else (m.b, objects, absent)
            if takers:
                shares = M[w, takers] if M[w, takers].any() else np.ones(len(takers))
                M[w, takers] += part * M[w, givers].sum() * shares / shares.sum()
                M[w, givers] *= 1 - part
            M[w, S] = a * M[w, S] + (1 - a) / n
    return M


ORACLES = {
    "BayesianDecay": bayesian_decay,
    "Tilles": tilles,
    "RescorlaWagner": rescorla_wagner,
    "Cooccurrence": cooccurrence,
    "UncertaintyFamiliarity": uncertainty_familiarity,
    "Fazly": fazly,
    "Kalman": kalman,
}


def matrix(model, words, objects, reps=1, start=None):
    rows, columns = (sorted({x for trial in side for x in trial}) for side in (words, objects))
    trials = [
        ([rows.index(w) for w in set(W)], [columns.index(o) for o in set(seen)])
        for W, seen in zip(words, objects, strict=True)
    ]
    M = np.zeros((len(rows), len(columns))) if start is None else start.copy()
    return ORACLES[type(model).__name__](model, trials * reps, M)


def propose_but_verify(m, trials, shape, rng):
    M = np.zeros(shape)
    for words, objects in trials:
        for w in words if objects else ():
            guess = M[w].argmax()
            if rng.random() < M[w, guess] and guess in objects:
                M[w, guess] += m.alpha_increase
            else:
                M[w] = 0
                M[w, rng.choice(objects)] = m.alpha
    return M


def pursuit(m, trials, shape, rng):
    A, lexicon, met = np.zeros(shape), np.zeros(shape), set()
    for words, objects in trials:
        if not objects:
            continue
        new = [w for w in words if w not in met]
        for w in rng.sample(new, len(new)):
            claimed = {o: A[:, o].max() for o in objects}
            A[w, rng.choice([o for o in objects if claimed[o] == min(claimed.values())])] = m.gamma
        for w in met & set(words):
            h = rng.choice(np.flatnonzero(A[w] == A[w].max()).tolist())
            if h not in objects:
                A[w, h] *= 1 - m.gamma
                h = rng.choice(objects)
            A[w, h] += m.gamma * (1 - A[w, h])
        met |= set(words)
        P = (A + m.lambda_) / (A.sum(axis=1, keepdims=True) + shape[1] * m.lambda_)
        lexicon[m.threshold < P] = 1
    return lexicon


def guess_and_test(m, trials, shape, rng):
    M = np.zeros(shape)
    for words, objects in trials:
        for w in words if objects else ():
            if rng.random() < m.f or not M[w, objects].any():
                M[w] = 0
            if not M[w].any() and rng.random() < m.sa:
                M[w, rng.choice(objects)] = 1
    return M


def uncertainty_sampling(m, trials, shape, rng):
    def sample(s):
        drawn = [rng.choices(range(len(row)), row, k=int(m.K)) for row in s]
        return s * [[o in own for o in range(s.shape[1])] for own in drawn]

    return uncertainty_familiarity(m, trials, np.zeros(shape), sample)
