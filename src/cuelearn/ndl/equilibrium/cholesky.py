"""Cholesky factors and inverses of symmetric matrices of any size.

With threads, OpenBLAS's symmetric product (`dsyrk`) writes past its buffer from about 15,000 rows,
and the process dies. LAPACK's `dpotrf`, `dpstrf` and `dpotri` all call it. So they get only blocks
on the diagonal, and general products, which are safe and as fast, do the rest.

Dense matrices are in Fortran order, and are overwritten. Factors are lower triangles.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from cuelearn.core.arrays import Floats, Ints
from cuelearn.core.tasks import check_stop

_BLOCK = 4096
# The share of the best pivot outside a block, below which one inside it must wait. Much less gives
# a worse basis, whose weights then need a costly refinement.
_SHARE = 0.5


def dense(matrix: Any) -> Floats:
    """The transpose of a sparse matrix, in Fortran order."""
    return matrix.toarray(order="C").T


def cholesky(a: Floats) -> Floats:
    """L, where A = L Lᵀ. Raises `LinAlgError` unless A is positive definite."""
    for before, here, after in _blocks(len(a)):
        if before.stop:
            a[here, here] -= a[here, before] @ a[here, before].T
        corner, failed = lapack.dpotrf(a[here, here], lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("the matrix is not positive definite")
        a[here, here], a[here, after] = corner, 0
        a[after, here] = _under(corner, a[after, here], a[after, before], a[here, before])
    return a


def inverse(a: Floats) -> Floats:
    """A⁻¹ = L⁻ᵀ L⁻¹, where A is positive definite."""
    if not a.size:
        return a
    a = lapack.dtrtri(cholesky(a), lower=True, overwrite_c=True)[0]
    for before, here, after in _blocks(len(a)):
        if before.stop:
            a[here, before] = blas.dtrmm(
                1, a[here, here], a[here, before], lower=True, trans_a=True
            )
        a[here, here] = lapack.dlauum(a[here, here], lower=True, overwrite_c=True)[0]
        if after.start < len(a):
            a[here, : here.stop] += (a[after, : here.stop].T @ a[after, here]).T
    for _, here, after in _blocks(len(a), 256):  # so far, only the lower triangle is right
        a[here, here] = np.tril(a[here, here]) + np.tril(a[here, here], -1).T
        a[here, after] = a[after, here].T
    return a


def pivoted_cholesky(a: Any, smallest: float) -> tuple[Floats, Ints]:
    """L and an order of the sparse, semidefinite A's rows and columns, in which A = L Lᵀ.

    L has a column for each pivot above `smallest`, so as many as A's rank. What stands above its
    diagonal has no meaning.
    """
    n = a.shape[0]
    if n <= _BLOCK:
        L, order, rank, _ = lapack.dpstrf(dense(a), smallest, lower=True, overwrite_a=True)
        return L[:, :rank], order - 1
    L, order, pivots, rank = np.zeros((n, n), order="F"), np.arange(n), a.diagonal(), 0

    def reorder(rows: slice, by: Ints) -> None:
        for values in order, pivots, *L.T[:rank]:
            values[rows] = values[rows][by]

    while rank < n and pivots[rank:].max() > smallest:
        check_stop()
        reorder(slice(rank, n), np.argsort(-pivots[rank:], kind="stable"))
        before, here, after = slice(rank), slice(rank, rank + _BLOCK), slice(rank + _BLOCK, n)
        corner = dense(a[order[here]][:, order[here]])
        corner -= L[here, before] @ L[here, before].T
        floor = max(smallest, _SHARE * pivots[after].max(initial=0))
        corner, by, k, _ = lapack.dpstrf(corner, floor, lower=True, overwrite_a=True)
        if not k:
            break
        reorder(here, by - 1)
        new = slice(rank, rank + k)
        L[here, new] = corner[:, :k]
        below = dense(a[order[new]][:, order[after]])
        L[after, new] = _under(corner[:k, :k], below, L[after, before], L[new, before])
        rank += k
        pivots[rank:] -= np.einsum("ij,ij->i", L[rank:, new], L[rank:, new])
    return L[:, :rank], order


def _under(corner: Floats, below: Floats, left: Floats, above_left: Floats) -> Floats:
    """The part of L under a block on its diagonal, from that part of A and L's earlier columns."""
    if not below.size:
        return below
    if left.size:
        below -= (above_left @ left.T).T
    return blas.dtrsm(1, corner, below, side=1, lower=True, trans_a=True, overwrite_b=True)


def _blocks(n: int, size: int | None = None) -> Iterator[tuple[slice, slice, slice]]:
    """The rows before, in and after each block."""
    size = size or _BLOCK
    for start in range(0, n, size):
        check_stop()
        yield slice(start), slice(start, start + size), slice(start + size, n)
