"""Leading components by subspace iteration: a few thin products, however large the matrix."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eigenrisk.linalg.arrays import Floats

EXACT_UP_TO = 48
_SPARE = 4
"""Extra directions, which speed up the last of those wanted."""


class Leading(NamedTuple):
    values: Floats
    vectors: Floats
    """Assets x components, orthonormal."""
    series: Floats
    """Components x dates: ``vectors.T @ x``."""


def leading(x: Floats, weights: Floats, count: int, start: Floats | None = None, passes: int = 3) -> Leading:
    """The top of the spectrum of ``x * weights @ x.T``, for ``x`` assets x dates or a stack of such matrices.

    Components well above the noise converge at once; those near it stay rough, and shrinkage discounts them anyway.
    The search starts among the dates, from the series ``start`` if given, so the order of the assets does not matter.
    """
    n_assets, n_periods = x.shape[-2:]
    count = min(count, n_assets, n_periods)
    if n_assets <= max(EXACT_UP_TO, 3 * count):
        values, vectors = _top(x * weights @ x.mT, count)
        return Leading(values, vectors, vectors.mT @ x)
    series = _random_series(count + _SPARE, n_periods)
    if start is not None:
        series = np.vstack([start, series[len(start) :]])
    for _ in range(passes):
        basis = _orthonormal((x @ (series * weights).mT).mT)  # BLAS shares out the work better this way round
        series = (x.mT @ basis.mT).mT
    values, rotation = _top(series * weights @ series.mT, count)
    return Leading(values, basis.mT @ rotation, rotation.mT @ series)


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
