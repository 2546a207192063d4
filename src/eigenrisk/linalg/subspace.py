"""Leading components by subspace iteration: a few thin products, however large the matrix."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigenrisk.linalg.arrays import Floats

EXACT_UP_TO = 48
_GRAM_UP_TO = 192
"""Rows whose own Gram matrix costs less than the passes over their dates."""
_SPARE = 4
"""Extra directions, which speed up the last of those wanted."""


class Leading(NamedTuple):
    values: Floats
    vectors: Floats
    """Assets x components, orthonormal."""
    series: Floats
    """Components x dates: ``vectors.T @ x``."""


def leading(x: Floats, weights: Floats, count: int, start: Floats | None = None, passes: int = 3) -> Leading:
    """The top of the spectrum of ``x * weights @ x.T``, for ``x`` assets x dates.

    Components well above the noise converge at once; those near it stay rough, and shrinkage discounts them anyway.
    The search starts among the dates, from the series ``start`` if given, so the order of the assets does not matter.
    ``weights`` may be a stack of single rows, which then share each pass over ``x``.
    """
    n_assets, n_periods = x.shape
    count = min(count, n_assets, n_periods)
    if _is_exact(n_assets, count):
        values, vectors = _top(x * weights @ x.T, count)
        return Leading(values, vectors, vectors.mT @ x)
    series = _random_series(count + _SPARE, n_periods)
    if start is not None:
        series = np.vstack([start, series[len(start) :]])
    for _ in range(passes):
        basis = _orthonormal(times(series * weights, x.T))
        series = times(basis, x)
    values, rotation = _top(series * weights @ series.mT, count)
    return Leading(values, basis.mT @ rotation, rotation.mT @ series)


def leading_correlated(rooted: Floats, roots: Floats, count: int, passes: int) -> tuple[Floats, Leading]:
    """Each row's spread, and `leading` of the rows divided by it, for a stack of matrices.

    Dates come multiplied by ``roots``, the square roots of their weights, and so do the series that go back.
    """
    n_assets, n_periods = rooted.shape[-2:]
    count = min(count, n_assets, n_periods)
    start = _random_series(count + _SPARE, n_periods) * roots
    if n_assets > _GRAM_UP_TO:
        spread = np.sqrt(np.vecdot(rooted, rooted) + 1e-12)[:, :, None]
        found = [leading(each, np.ones(n_periods), count, start, passes) for each in rooted * (1 / spread)]
        return spread, Leading(*map(np.array, zip(*found, strict=True)))
    gram = rooted @ rooted.mT
    spread = np.sqrt(gram.diagonal(axis1=1, axis2=2) + 1e-12)[:, :, None]
    gram /= spread * spread.mT
    if _is_exact(n_assets, count):
        values, vectors = _top(gram, count)
    else:
        images = start @ rooted.mT / spread.mT
        for _ in range(passes):
            basis = _orthonormal(images)
            images = basis @ gram
        values, rotation = _top(images @ basis.mT, count)
        vectors = basis.mT @ rotation
    return spread, Leading(values, vectors, (vectors / spread).mT @ rooted)


def times(rows: Floats, matrix: Floats) -> Floats:
    """``rows @ matrix``, in one product however ``rows`` is stacked. BLAS shares out the work better transposed."""
    return np.reshape((matrix.T @ rows.reshape(-1, len(matrix)).T).T, (*rows.shape[:-1], -1))


def _is_exact(n_assets: int, count: int) -> bool:
    return n_assets <= max(EXACT_UP_TO, 3 * count)


@lru_cache(maxsize=16)
def _random_series(count: int, n_periods: int) -> Floats:
    return np.random.default_rng(0).standard_normal((n_periods, count))[::-1].T.copy()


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
