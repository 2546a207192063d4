"""Leading components by subspace iteration: a few thin products, however large the matrix."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigenrisk.linalg.arrays import Floats

EXACT_UP_TO = 48
_GRAM_SPEEDUP = 8
"""How much quicker, for each multiplication, a Gram matrix is than a thin product."""
_SPARE = 4
"""Extra directions, which speed up the last of those wanted."""


class Leading(NamedTuple):
    values: Floats
    vectors: Floats
    """Assets x components, orthonormal."""
    series: Floats
    """Components x dates: ``vectors.T @ x``."""


def leading(x: Floats, weights: Floats | None, count: int, start: Floats | None = None, passes: int = 3) -> Leading:
    """The top of the spectrum of ``x * weights @ x.T``, for ``x`` assets x dates (Halko, Martinsson and Tropp, 2011).

    Components well above the noise converge at once; those near it stay rough, and shrinkage discounts them anyway.
    The search starts among the dates, from the series ``start`` if given, so the order of the assets does not matter.
    Either ``x`` may be a stack of matrices, or ``weights`` a stack of single rows, which share each pass over ``x``.
    """

    def weighted(series: Floats) -> Floats:
        return series if weights is None else series * weights

    n_assets, n_periods = x.shape[-2:]
    count = min(count, n_assets, n_periods)
    exact = n_assets <= max(EXACT_UP_TO, 3 * count)
    few = exact or n_assets <= _GRAM_SPEEDUP * (count + _SPARE) * (passes - 1)
    gram = weighted(x) @ x.mT if few else None
    if gram is not None and exact:
        values, vectors = _top(gram, count)
        return Leading(values, vectors, vectors.mT @ x)
    series = random_series(count, n_periods)
    if start is not None:
        series = np.vstack([start, series[len(start) :]])
    basis = _orthonormal(times(weighted(series), x.mT))
    for _ in range(passes - 1):
        basis = _orthonormal(times(weighted(times(basis, x)), x.mT) if gram is None else basis @ gram)
    series = times(basis, x)
    values, rotation = _top(weighted(series) @ series.mT, count)
    return Leading(values, basis.mT @ rotation, rotation.mT @ series)


def times(rows: Floats, matrix: Floats) -> Floats:
    """``rows @ matrix``, in one product however ``rows`` is stacked. BLAS shares out the work better transposed."""
    if matrix.ndim > 2:
        return np.asarray(rows @ matrix)
    return np.reshape((matrix.T @ rows.reshape(-1, len(matrix)).T).T, (*rows.shape[:-1], -1))


@lru_cache(maxsize=16)
def random_series(count: int, n_periods: int) -> Floats:
    """Where a search for ``count`` components starts."""
    return np.random.default_rng(0).standard_normal((n_periods, count + _SPARE))[::-1].T.copy()


def _top(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    values, vectors = np.linalg.eigh(matrix)
    return np.maximum(values[..., : -count - 1 : -1], 0), np.ascontiguousarray(vectors[..., : -count - 1 : -1])


def _orthonormal(rows: Floats) -> Floats:
    """An orthonormal basis of the rows' span, through their small Gram matrix, which is far quicker than QR.

    A little is added to its diagonal, so rows that repeat earlier ones come out near zero.
    """
    gram = rows @ rows.mT
    diagonal = np.einsum("...ii->...i", gram)
    diagonal += 1e-12 * diagonal + 1e-100
    return np.asarray(np.linalg.inv(np.linalg.cholesky(gram)) @ rows)
