"""What noise alone does to a sample spectrum (Marchenko and Pastur, 1967; Laloux and others, 1999)."""

import numpy as np

from eigenrisk.linalg.arrays import Floats

MOST_COUNTED = 30
"""The default limit on a number of factors that is chosen from the data."""


def countable(n_assets: int, n_periods: float) -> int:
    """How many eigenvalues can be tested. Past half the rank, what is left is too little to tell noise from."""
    return max(1, min(n_assets, int(n_periods)) // 2)


def noise_edge(noise: Floats | float, ratio: Floats | float) -> Floats:
    """The top of the Marchenko-Pastur band for assets / dates = ``ratio`` and variance ``noise``."""
    return np.asarray(noise * (1 + np.sqrt(ratio)) ** 2)


def noise_left(eigenvalues: Floats, trace: float, n_assets: int, n_periods: float) -> Floats:
    """The variance of noise, if the first 1, 2, ... of the leading ``eigenvalues`` are factors.

    Each fitted factor also takes one date's worth of the noise, which is put back.
    """
    taken = np.arange(1, len(eigenvalues) + 1)
    room = np.maximum(n_assets - taken, 1) * np.maximum(1 - taken / n_periods, 1 / n_periods)
    return np.asarray(np.maximum(trace - eigenvalues.cumsum(), 0) / room)


def count_above_edge(eigenvalues: Floats, trace: float, n_assets: int, n_periods: float) -> int:
    """How many of the leading ``eigenvalues`` each stand above the edge of the noise that they leave."""
    edge = noise_edge(noise_left(eigenvalues, trace, n_assets, n_periods), n_assets / n_periods)
    return int(np.cumprod(eigenvalues > np.maximum(edge, 1e-12 * trace))[: n_assets - 1].sum())


def signal_share(eigenvalues: Floats, noise: Floats | float, ratio: Floats | float) -> Floats:
    """The share of each sample eigenvalue that is still signal out of sample; zero inside the noise band.

    In the spiked model, this is the true spike times the squared cosine between the true and the sample eigenvector
    (Paul, 2007).
    """
    relative = eigenvalues / np.maximum(noise, 1e-12 * eigenvalues[..., :1] + 1e-300)
    edge = noise_edge(1.0, ratio)
    gap = np.maximum(relative, edge) - 1 - ratio
    spike = (gap + np.sqrt(np.maximum(gap**2 - 4 * ratio, 0))) / 2
    share: Floats = np.maximum(spike**2 - ratio, 0) / (spike + ratio) / (gap + 1 + ratio)
    return np.where(relative > edge, share, 0.0)
