"""Rules for the number of factors, from all the eigenvalues of a sample correlation matrix, largest first."""

import numpy as np

from eigenrisk.linalg.arrays import Flags, Floats

_ONATSKI_SPAN = 5


def noise_degrees(observed: Flags) -> float:
    """The degrees of freedom of a complete history whose noise reaches as high as that of these dates x assets.

    A short history is scaled up to stand for all the dates, so noise crowds into the dates that such histories share.
    The most crowded date bounds the spectrum (Bandeira and van Handel, 2016). Without gaps, this is the dates less one.
    """
    return float(observed.shape[1] / (observed @ (1 / (observed.sum(axis=0) - 1))).max())


def bai_ng_criterion(eigenvalues: Floats, n_assets: int, n_periods: int, most: int) -> Floats:
    """IC2 of Bai and Ng (2002) for 0 to ``most`` factors. The count is where it is least."""
    left = eigenvalues.sum() - np.r_[0, eigenvalues[:most].cumsum()]
    penalty = (n_assets + n_periods) / (n_assets * n_periods) * np.log(min(n_assets, n_periods))
    return np.asarray(np.log(np.maximum(left / n_assets, 1e-12)) + penalty * np.arange(len(left)))


def onatski_count(eigenvalues: Floats, most: int) -> int | None:
    """Onatski's (2010) edge distribution: the last gap wider than twice the slope of the noise's edge.

    ``None`` where there are too few eigenvalues to measure that slope.
    """
    count = most = min(most, len(eigenvalues) - _ONATSKI_SPAN)
    if most < 1:
        return None
    gaps = -np.diff(eigenvalues[: most + 1])
    for _ in range(20):
        ranks = np.arange(count, count + _ONATSKI_SPAN)
        slope = np.polyfit(ranks ** (2 / 3), eigenvalues[ranks], 1)[0]
        wide = np.flatnonzero(gaps >= max(2 * abs(slope), 1e-10))
        count, before = int(wide[-1]) + 1 if len(wide) else 0, count
        if count == before:
            break
    return count


def ratio_count(eigenvalues: Floats, most: int) -> int:
    """Where an eigenvalue is the largest multiple of the next (Ahn and Horenstein, 2013)."""
    leading = np.maximum(eigenvalues[: most + 1], 1e-12)
    return 1 + int(np.argmax(leading[:-1] / leading[1:])) if len(leading) > 1 else 1


def share_count(eigenvalues: Floats, share: float) -> int:
    """The fewest components that explain ``share`` of the variance."""
    return 1 + int(np.searchsorted(eigenvalues.cumsum(), (share - 1e-12) * eigenvalues.sum()))


def marchenko_pastur(ratio: float, variance: float = 1.0, points: int = 200) -> tuple[Floats, Floats]:
    """Points across the band, and the density there of the non-zero eigenvalues, for assets / dates = ``ratio``."""
    low, high = variance * (1 - np.sqrt(ratio)) ** 2, variance * (1 + np.sqrt(ratio)) ** 2
    # Closer together near the ends, where the curve is steep.
    x = low + (high - low) * (1 - np.cos(np.pi * (np.arange(points) + 0.5) / points)) / 2
    return x, np.sqrt((high - x) * (x - low)) / (2 * np.pi * variance * x * min(ratio, 1))
