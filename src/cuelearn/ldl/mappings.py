"""The regressions of a lexicon. C is sparse, S is dense, and p is each row's weight."""

from typing import Any

import numpy as np
from scipy import linalg, sparse

from cuelearn.core.arrays import Floats
from cuelearn.core.checks import check_memory
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import progress
from cuelearn.ldl.vectors import blas_for
from cuelearn.ndl.equilibrium.cholesky import cholesky, dense
from cuelearn.ndl.equilibrium.least_squares import minimum_norm, product


def mappings(C: Any, S: Floats, p: Floats, ridge: float) -> tuple[Floats, Floats]:
    """F = (CᵀPC + ridge·I)⁻¹ CᵀPS and G = (SᵀPS + ridge·I)⁻¹ SᵀPC."""
    (n, n_cues), d = C.shape, S.shape[1]
    squares, copies = (1.25, 1) if ridge else (3, 4)
    check_memory(
        f"the mappings between {n_cues:,} cues and {d:,} dimensions",
        8.0 * (squares * n_cues**2 + d * (d + 4 * n_cues + copies * n)),
        "use smaller grams, or fewer forms or dimensions",
    )
    with blas_for(n_cues**2 * (n_cues + d) + n * d**2), progress("estimating", 2) as advance:
        if not ridge:
            seen = p > 0
            F = minimum_norm(C[seen], S[seen], p[seen])
            advance(1)
            G = (C.T @ _shares(S, p)).T
        else:
            weighted = (sparse.diags_array(p) @ C).T.tocsr()
            cross = weighted @ S
            F = _solve(dense(weighted @ C), cross, ridge)
            advance(1)
            G = _solve(product(S.T, S if (p == 1).all() else p[:, None] * S), cross.T, ridge)
    return np.ascontiguousarray(F), np.ascontiguousarray(G)


def form_weights(C: Any, S: Floats, p: Floats, G: Floats, ridge: float) -> Floats:
    """H = (CᵀC + ridge·I)⁻¹ Gᵀ, so that C H s says how much of each training form is in s G."""
    with blas_for(G.shape[1] * (G.shape[1] ** 2 + G.size)):
        if not ridge:
            return minimum_norm(C, _shares(S, p), np.ones(len(S)))
        return _solve(dense(C.T @ C), G.T, ridge)


def _shares(S: Floats, p: Floats) -> Floats:
    """B = P S (SᵀPS)⁺, for which Gᵀ = CᵀB. Forming SᵀPS would lose half the digits."""
    root = np.sqrt(p)[:, None]
    return root * linalg.pinv(root * S, check_finite=False).T


def _solve(gram: Floats, right: Floats, ridge: float) -> Floats:
    gram[np.diag_indices(len(gram))] += ridge
    try:
        return linalg.cho_solve((cholesky(gram), True), right, check_finite=False)
    except np.linalg.LinAlgError:
        raise InputError(
            f"a ridge of {ridge:g} is lost in rounding beside these forms and meanings; "
            "use a larger one, or 0 for the solution of least norm"
        ) from None
