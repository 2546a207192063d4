"""Leading components by subspace iteration: a few thin products, however large the matrix."""

from typing import NamedTuple

import numpy as np

from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.eigen import symmetric_eigenpairs

_EXACT_UP_TO = 64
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
    """
    n_assets, n_periods = x.shape
    count = min(count, n_assets, n_periods)
    if n_assets <= max(_EXACT_UP_TO, 3 * count):
        values, vectors = symmetric_eigenpairs(x * weights @ x.T, count)
        return Leading(np.maximum(values, 0), vectors, vectors.T @ x)
    series = np.random.default_rng(0).standard_normal((n_periods, count + _SPARE))[::-1].T.copy()
    if start is not None:
        series[: len(start)] = start[: len(series)]
    for _ in range(passes):
        basis = _orthonormal((series * weights) @ x.T)
        series = basis @ x
    values, rotation = symmetric_eigenpairs(series * weights @ series.T, count)
    return Leading(np.maximum(values, 0), basis.T @ rotation, rotation.T @ series)


def _orthonormal(rows: Floats) -> Floats:
    """An orthonormal basis of the rows' span, through their small Gram matrix, which is far quicker than QR."""
    gram = rows @ rows.T
    length = np.sqrt(np.maximum(gram.diagonal(), np.finfo(float).tiny))
    values, vectors = np.linalg.eigh(gram / np.outer(length, length))
    spanned = values >= 1e-11 * values[-1]
    return np.asarray((vectors[:, spanned] / np.sqrt(np.maximum(values[spanned], 1e-11)) / length[:, None]).T @ rows)
