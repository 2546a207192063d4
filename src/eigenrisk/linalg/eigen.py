"""Eigenpairs of symmetric matrices, largest first."""

from collections.abc import Callable, Hashable, Iterable
from functools import partial

import numpy as np
from scipy import linalg

from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.threads import one_thread

_LANCZOS_FROM = 1500
"""The size from which a few eigenpairs come quicker from products than from a dense matrix."""


def symmetric_eigenpairs(matrix: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """The ``count`` largest eigenvalues (default: all), and their eigenvectors as columns."""
    size = len(matrix)
    count = size if count is None else min(count, size)
    if size >= 32 and count <= size // 6:
        with one_thread():
            values, vectors = linalg.eigh(matrix, subset_by_index=[size - count, size - 1], check_finite=False)
        # LAPACK's selection can come back short where the cut falls among equal eigenvalues.
        if len(values) == count:
            return values[::-1], vectors[:, ::-1]
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def suits_lanczos(size: int, count: int | None) -> bool:
    return count is not None and size >= _LANCZOS_FROM and count <= size // 40


@one_thread()
def lanczos_eigenpairs(multiply: Callable[[Floats], Floats], size: int, count: int) -> tuple[Floats, Floats]:
    """The largest eigenpairs, to full precision, of a matrix known only by its products."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    start = np.random.default_rng(0).standard_normal(size)
    values, vectors = eigsh(LinearOperator((size, size), multiply, dtype=float), count, which="LA", v0=start)
    return values[::-1], vectors[:, ::-1]


def gram_eigenpairs(rows: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """The leading eigenpairs of ``rows.T @ rows``, from the smaller of the two Gram matrices.

    Those with a zero eigenvalue are left out, so fewer than ``count`` may come back.
    """
    wide = rows.shape[1] > rows.shape[0]
    short = rows if wide else rows.T
    size = len(short)
    if count is not None and suits_lanczos(size, count):
        values, vectors = lanczos_eigenpairs(lambda x: short @ (short.T @ x), size, count)
    else:
        require_room(size**2, f"Every component of {size:,} series", "Ask for a few with n_components.")
        gram = short @ short.T
        if count is not None and size >= 200 and count <= size // 25:
            values, vectors = lanczos_eigenpairs(partial(linalg.blas.dsymv, 1.0, gram.T), size, count)
        else:
            values, vectors = symmetric_eigenpairs(gram, count)
    rank = np.count_nonzero(values > values[0] * size * np.finfo(float).eps)
    values, vectors = values[:rank], vectors[:, :rank]
    return values, rows.T @ (vectors / np.sqrt(values)) if wide else vectors


def gram_eigenvalues(rows: Floats) -> Floats:
    """The eigenvalues of the smaller of the two Gram matrices, without the cost of their eigenvectors."""
    short = rows if rows.shape[1] > rows.shape[0] else rows.T
    require_room(len(short) ** 2, f"The spectrum of {len(short):,} series", "Use fewer dates or assets.")
    return np.asarray(np.maximum(np.linalg.eigvalsh(short @ short.T)[::-1], 0))


def positive_signs(vectors: Floats, names: Iterable[Hashable]) -> Floats:
    """+1 or -1 for each column, so that its entries sum to a positive number.

    Where they cancel, as in a spread, the first name in alphabetical order that takes part is long.
    """
    sums, largest = vectors.sum(axis=0), np.abs(vectors).max(axis=0, initial=0)
    tied = np.flatnonzero(np.abs(sums) <= 1e-8 * largest)
    if len(tied):
        by_name = vectors[:, tied][np.argsort([str(name) for name in names])]
        first = (np.abs(by_name) > 1e-6 * largest[tied]).argmax(axis=0)
        sums[tied] = by_name[first, np.arange(len(tied))]
    return np.where(sums < 0, -1.0, 1.0)
