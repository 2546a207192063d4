"""Forecasts of the factors' covariance and of specific variances."""

import numpy as np

from eigenrisk.estimators.nested.gaps import Gaps
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.shrinkage import unit_diagonal

_FALLS = 0.6
"""Recent dates on which the market fell count this much more, and those on which it rose this much less."""
_RECENT_CORRELATION = 0.9
_OWN_JUMP, _ANY_JUMP = 8.0, 20.0
"""In specific standard deviations: how much of a jump counts for the asset itself, and for the market's average."""
_OWN_SHARE = 0.75
_UNDERSTATED = 1.3
"""Random-matrix corrections assume fixed loadings. They drift, so what those corrections size is scaled up."""
_LEAST_SPECIFIC = 1e-3


def strong_covariance(series: Floats, market_sign: float, recency: Recency) -> Floats:
    """The strong factors are uncorrelated over the window, but not lately; and volatility rises after falls."""
    tilt = _FALLS * np.sign(market_sign * series[0]) * np.minimum(recency.fast * 0.6, recency.forecast)
    volatility = np.sqrt(series**2 @ (recency.forecast - tilt))
    recent = unit_diagonal(series * (recency.fast + recency.medium) @ series.T)
    correlation = _RECENT_CORRELATION * recent + (1 - _RECENT_CORRELATION) * np.eye(len(series))
    return np.asarray(correlation * np.outer(volatility, volatility))


def specific_variances(
    residuals: Floats, clipped_off: Floats, noise: Floats, gaps: Gaps, weights: Floats, recency: Recency, pool: Flags
) -> Floats:
    """On the cleaned scale. ``noise`` is the variance that the strong factors took but do not earn."""
    squares = np.square(residuals)
    usual = gaps.mean(squares, weights) + 1e-12
    forecast = gaps.mean(squares, recency.forecast) * jump_ratio(residuals + clipped_off, usual, gaps, weights, pool)
    return np.maximum(forecast + _UNDERSTATED * noise * np.minimum(forecast / usual, 2), _LEAST_SPECIFIC)


def minor_variances(series: Floats, recency: Recency) -> Floats:
    """Of group and weak factors, which count as uncorrelated with every other."""
    return np.asarray(_UNDERSTATED * np.square(series) @ recency.forecast)


def jump_ratio(unclipped: Floats, ordinary: Floats, gaps: Gaps, weights: Floats, pool: Flags) -> Floats:
    """Specific variance with jumps over that without: what clipping took, put back evenly over time.

    A jump says little about the next month, and may be a bad price. So only part of it counts for its own asset,
    and the rest is spread over the assets in ``pool``. ``unclipped`` holds residuals, and is overwritten.
    """
    np.square(unclipped, out=unclipped)
    unclipped *= (1 / ordinary)[:, None]
    every = gaps.mean(np.minimum(unclipped, _ANY_JUMP**2, out=unclipped), weights)
    own = gaps.mean(np.minimum(unclipped, _OWN_JUMP**2, out=unclipped), weights)
    pooled = _OWN_SHARE * (own - own[pool].mean()) + every[pool].mean()
    return np.maximum(np.where(pool, pooled, own), 1)
