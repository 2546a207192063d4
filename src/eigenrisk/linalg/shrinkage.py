"""Shrinkage of a sample covariance's eigenvalues."""

import numpy as np

from eigenrisk.linalg.arrays import Floats

_SPARE_DATES = 10
"""With fewer dates to spare than this, the smallest eigenvalues are near zero and the formula keeps them so."""


def linear_intensity(centred: Floats, eigenvalues: Floats) -> float:
    """Ledoit and Wolf's (2004) weight on the scaled identity, from the non-zero eigenvalues of ``centred.T @ centred``.

    Their formula needs the sample matrix only through its trace and Frobenius norm, so none is built.
    """
    n_periods, n_assets = centred.shape
    values = eigenvalues / n_periods
    squared_norm = float(values @ values)
    dispersion = squared_norm - values.sum() ** 2 / n_assets
    noise = (np.mean(np.einsum("ij,ij->i", centred, centred) ** 2) - squared_norm) / n_periods
    return float(np.clip(noise / dispersion, 0, 1)) if dispersion > 1e-12 * squared_norm else 0.0


def quadratic_inverse(eigenvalues: Floats, n_assets: int, degrees: float) -> tuple[Floats, float]:
    """Ledoit and Wolf's (2022) quadratic-inverse shrinkage of the non-zero ``eigenvalues``; the trace is kept.

    Also gives the variance of every direction that the sample does not span. ``degrees`` is the dates less one.
    """
    rank = len(eigenvalues)
    # Duplicated assets lower the rank without making dates scarce, so only the distinct directions count.
    scarce = n_assets > degrees and rank > 0.9 * degrees
    dimension = n_assets if scarce else rank
    ratio = dimension / degrees
    bandwidth = min(ratio, 1 / ratio) ** 0.7 / dimension**0.35
    inverse = 1 / eigenvalues
    distance = inverse - inverse[:, None]
    kernel = inverse / (distance**2 + (bandwidth * inverse) ** 2)
    hilbert = (kernel * distance).mean(axis=1)
    amplitude = hilbert**2 + (bandwidth * (kernel @ inverse) / rank) ** 2
    if scarce:
        shrunk = eigenvalues / amplitude
        unspanned = min(1 / ((ratio - 1) * inverse.mean()), eigenvalues.mean())
    else:
        shrunk = eigenvalues / ((1 - ratio) ** 2 + 2 * ratio * (1 - ratio) * hilbert + ratio**2 * amplitude)
        if ratio > 0.8 and degrees - rank < _SPARE_DATES:
            shrunk = np.maximum(shrunk, np.quantile(shrunk, 0.2))
        unspanned = shrunk.min()
    to_trace = eigenvalues.sum() / (shrunk.sum() + (n_assets - rank) * unspanned)
    return shrunk * to_trace, float(unspanned * to_trace)


def unit_diagonal(matrix: Floats) -> Floats:
    """The correlation matrix of a covariance matrix."""
    scale = np.sqrt(matrix.diagonal())
    return np.asarray(matrix / np.outer(scale, scale))


def shrunk_correlation(correlation: Floats, degrees: float) -> Floats:
    """A sample correlation matrix after quadratic-inverse shrinkage."""
    values, vectors = np.linalg.eigh(correlation)
    spanned = values > 1e-10 * values[-1]
    shrunk, unspanned = quadratic_inverse(values[spanned], len(values), degrees)
    values[spanned], values[~spanned] = shrunk, unspanned
    return unit_diagonal(vectors * values @ vectors.T)
