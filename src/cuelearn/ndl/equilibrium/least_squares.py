"""Weighted least squares of least norm, for a sparse X of counts.

Of all W that minimise Σ f[i]·‖Y[i] − X[i] W‖², find the one with the least ‖W‖.

1. A *private* column has one entry. A row that has some is fitted exactly by them, whatever the
   other weights are. In a lexicon this takes a third of the columns out of the dense algebra.
2. A pivoted Cholesky factor of XᵀX, over the other rows and columns, gives a basis of the columns
   and the null space N. The frequencies are left out: they do not change the null space, and with
   them a rare word's pivot could not be told from a common word's rounding error.
3. On the basis, XᵀFX is positive definite. Its inverse gives one solution, Z.
4. The others are Z + N t, and t is chosen for the least norm, private weights included.
5. Frequencies of very different sizes cost digits in step 3. The error is measured, and if it
   shows, it is removed by iterative refinement.
"""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg import blas

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.errors import InputError
from cuelearn.core.tasks import map_tasks, progress, slices
from cuelearn.ndl.equilibrium.cholesky import cholesky, dense, inverse, pivoted_cholesky

# XᵀX is scaled to a unit diagonal. In a lexicon of 5,000 words, true pivots are then above 1e-3 and
# rounding errors near 1e-15.
_SMALLEST_PIVOT = 1e-10
# Errors, relative to the largest weight: one that is not worth refining, and one that is refused.
_EXACT, _WRONG = 1e-10, 1e-6
_BLOCK = 2**22  # numbers
_STRIP = 32  # rows


def minimum_norm(x: Any, y: Any, f: Floats) -> Floats:
    """Solve for W. `x` is CSR, `y` is CSR or dense, and every `f` is positive."""
    w = np.zeros((x.shape[1], y.shape[1]))
    if not (x.nnz and y.size):
        return w
    n_entries = np.bincount(x.indices, minlength=x.shape[1])
    private, shared = np.flatnonzero(n_entries == 1), np.flatnonzero(n_entries > 1)
    size = x[:, private].power(2).sum(axis=1)
    exact = size > 0
    x_exact, y_exact, d = x[exact], y[exact], 1 / size[exact]
    if len(shared):
        with progress("solving", 4) as advance:
            problem = _Shared(x[~exact], y[~exact], f[~exact], x_exact, y_exact, d, shared)
            for step in problem.find_null_space, problem.invert:
                step()
                advance(1)
            problem.solve(w)
            advance(1)
            problem.refine(w)

    def fit_exactly(_: None, rows: slice) -> None:
        error = _array(y_exact[rows]) - x_exact[rows] @ w
        own = x_exact[rows][:, private].tocoo()
        w[private[own.col]] = error[own.row] * (own.data * d[rows][own.row])[:, None]

    map_tasks(fit_exactly, None, slices(len(d), max(8, _BLOCK // 16 // w.shape[1])))
    return w


class _Shared:
    """The problem of the shared columns.

    X, Y and f are the rows with no private column. V and U are the X and Y of the others, whose
    private weights add (U − V W)ᵀ D (U − V W) to the squared norm, with D = diag(d).
    """

    def __init__(self, x: Any, y: Any, f: Floats, v: Any, u: Any, d: Floats, columns: Ints) -> None:
        self.x, self.y, self.v, self.u, self.d = x[:, columns], y, v[:, columns], u, d[:, None]
        self.columns = columns
        self.f = f / f.max(initial=0)

    def find_null_space(self) -> None:
        """Put a basis first among the columns, and span the null space by N = [−T; I]."""
        gram = self.x.T @ self.x
        scale = 1 / np.sqrt(np.maximum(gram.diagonal(), 1))
        gram = gram.multiply(scale).multiply(scale[:, None]).tocsr()
        factor, order = pivoted_cholesky(gram, _SMALLEST_PIVOT)
        r = factor.shape[1]
        self.x, self.v, self.columns = self.x[:, order], self.v[:, order], self.columns[order]
        k = len(order) - r
        self.n = np.zeros((r + k, k))
        if r and k:
            t = blas.dtrsm(1, factor[:r], factor[r:], side=1, lower=True).T
            self.n[:r] = t * -scale[order[:r], None] / scale[order[r:]]
        np.fill_diagonal(self.n[r:], 1)
        self.rank = r
        self.xtf = (sparse.diags_array(self.f) @ self.x[:, :r]).T.tocsr()

    def invert(self) -> None:
        """Make G, for which W = G [XᵀFY; U].

        With S = (XᵀFX)⁻¹ on the basis, Z = S XᵀFY and M = I + VᵀDV, the least norm is at

            W = Z − N (NᵀMN)⁻¹ (NᵀM Z − NᵀVᵀD U)
        """
        r, n = self.rank, self.n
        self.g = g = np.zeros((len(n), r + len(self.d)), order="F")
        try:
            s = inverse(dense(self.xtf @ self.x[:, :r]))
        except np.linalg.LinAlgError:
            raise self._refusal() from None
        g[:r, :r] = s
        if n.size and g.size:
            dvn = self.d * (self.v @ n)
            mn = n + self.v.T @ dvn
            self.h = cholesky(product(n.T, mn)), True
            t = np.vstack([product(s, mn[:r]), -dvn]).T
            del s, mn, dvn
            t = linalg.cho_solve(self.h, t, overwrite_b=True, check_finite=False)
            blas.dgemm(-1, n.T, t, 1, g, trans_a=True, overwrite_c=True)

    def solve(self, w: Floats) -> None:
        parts = [self.xtf @ self.y, self.u]
        right = sparse.vstack(parts).T.tocsr() if sparse.issparse(self.y) else np.vstack(parts).T

        def multiply(_: None, rows: slice) -> None:
            w[self.columns[rows]] = (right @ self.g[rows].T).T

        map_tasks(multiply, None, slices(len(self.g), max(_STRIP, 2**16 // w.shape[1])))

    def refine(self, w: Floats) -> None:
        """Correct W until it is exact, or as near as the arithmetic allows."""
        # W is linear in Y, so random sums of its columns show the error of them all.
        mix = np.random.default_rng(0).standard_normal((w.shape[1], 4))
        y, u, last = self.y @ mix, self.u @ mix, np.inf
        while True:
            probe = product(w, mix)[self.columns]
            error = np.abs(self._correction(probe, y, u)).max() / max(1, np.abs(probe).max())
            if not _EXACT < error < last / 2:
                break
            last = error
            for part in slices(w.shape[1], max(64, _BLOCK // max(self.x.shape))):
                targets = _array(self.y[:, part]), _array(self.u[:, part])
                w[self.columns, part] += self._correction(w[self.columns, part], *targets)
        if not error < _WRONG:
            raise self._refusal()

    def _correction(self, w: Floats, y: Floats, u: Floats) -> Floats:
        # Subtracting before weighting by F is what keeps the rare rows' digits.
        step = product(self.g[:, : self.rank], self.xtf @ (y - self.x @ w))
        if self.n.size:
            slope = product(self.n.T, w + self.v.T @ (self.d * (self.v @ w - u)))
            step -= product(self.n, linalg.cho_solve(self.h, slope, check_finite=False))
        return step

    def _refusal(self) -> InputError:
        return InputError(
            f"the smallest frequency is {self.f.min():.1g} of the largest, and the equilibrium of "
            "these events cannot be computed accurately; leave out the rarest events"
        )


def _array(y: Any) -> Floats:
    return y.toarray() if sparse.issparse(y) else y


def product(a: Floats, b: Floats) -> Floats:
    """`a @ b` by SciPy's BLAS. NumPy has another, whose idle threads would spin against these."""
    if not (a.size and b.size):
        return a @ b
    flip_a, flip_b = a.flags.c_contiguous, b.flags.c_contiguous
    return blas.dgemm(1, a.T if flip_a else a, b.T if flip_b else b, trans_a=flip_a, trans_b=flip_b)
