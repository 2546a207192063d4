"""Histories that a model could have produced, with the real one's fat tails, turbulent dates and gaps."""

from collections.abc import Iterator

import numpy as np

from eigenrisk.data.completion import spans, standardise
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import positive_signs


def simulations(
    model: FactorCovariance, residuals: Floats, columns: Integers, observed: Flags, seed: int
) -> Iterator[Floats]:
    """Standardised histories, dates x assets, with the correlations of ``model``.

    This is a wild bootstrap (Wu, 1986): shocks are the ``residuals`` of the assets ``columns`` with random signs, since
    fat tails and common volatility widen a spectrum without any factor. So does filling in gaps, so each history
    loses and regains the same entries.
    """
    rng, n_periods, covered = np.random.default_rng(seed), len(residuals), spans(observed)
    shocks = rng.standard_normal((model.size, n_periods))
    shocks[columns] = residuals.T
    seen = observed.T
    shocks /= np.sqrt(np.mean(shocks**2, axis=1, where=seen, keepdims=True))
    dispersion = np.sqrt(np.sum(shocks**2, axis=0, where=seen) / np.maximum(seen.sum(axis=0), 1))
    shocks = np.where(seen, shocks, dispersion)
    roots = [(members, _symmetric_root(block)) for members, block in model.remainder.own.blocks]
    scale = np.sqrt(np.maximum(model.remainder.own.diagonal, 0))
    for members, _ in roots:
        scale[members] = 1
    shocks *= scale[:, None]
    core = model.core_root * positive_signs(model.core_root, range(model.size))  # a solver's signs follow column order
    gappy, missing = np.flatnonzero((covered > 1).any(axis=0)), np.nonzero(~seen)
    rows, places = np.nonzero(covered[:, gappy] > 1)
    starts, history, part = (rows - covered[rows, gappy[places]]).clip(0), np.empty_like(shocks), np.empty_like(shocks)
    while True:
        np.multiply(shocks, 2 * rng.integers(0, 2, shocks.shape, dtype=np.int8) - 1, out=history)
        for members, root in roots:
            history[members] = root @ history[members]
        history = model.remainder.mixed(history)
        history += np.matmul(core, rng.standard_normal((core.shape[1], n_periods)) * dispersion, out=part)
        if count := len(model.local_variances):
            history += model.local_root @ (rng.standard_normal((count, n_periods)) * dispersion)
        running = history[gappy].cumsum(axis=1)  # a return after a gap spans it
        history[gappy[places], rows] = running[places, rows] - running[places, starts]
        history[missing] = np.nan
        yield standardise(history.T).z


def _symmetric_root(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T)
