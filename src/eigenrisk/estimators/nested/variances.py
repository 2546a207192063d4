"""Forecasts of the factors' covariance and of specific variances."""

import numpy as np

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.factors import Factors
from eigenrisk.estimators.nested.gaps import Gaps
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.shrinkage import unit_diagonal

_FALLS = 0.35
"""This much of the fast weight is added on dates when the market fell, and taken off when it rose."""
_RECENT_CORRELATION = 0.7
_DOUBT_ROWS = 3.0
"""Rows of no correlation at all, added to the evidence. They matter to monthly data, and hardly to daily."""
_OWN_JUMP, _ANY_JUMP = 8.0, 20.0
"""In specific standard deviations: how much of a jump counts for the asset itself, and for the market's average."""
_OWN_SHARE = 0.75
_MOST_UNEARNED = 0.3
"""Of specific variance: neighbours on a curve have so little that any more would swamp their spreads."""
_LEAST_SPECIFIC = 1e-3


def strong_covariance(strong: Factors, recency: Recency, effective_rows: float) -> tuple[Floats, Floats]:
    """The strong factors' covariance, and each asset's variance that is handed from them to its specific risk.

    They are uncorrelated over the window, but not lately; and volatility rises after the market falls.
    """
    loadings, series = strong
    market = series[0] * np.sign(loadings[:, 0].sum())
    volatility = np.sqrt(series**2 @ (recency.forecast - _FALLS * np.sign(market) * recency.fast))
    recent = unit_diagonal(series * (recency.fast + recency.medium) @ series.T)
    correlation = _RECENT_CORRELATION * recent + (1 - _RECENT_CORRELATION) * np.eye(len(series))
    covariance = correlation * np.outer(volatility, volatility)
    doubt = _DOUBT_ROWS / (_DOUBT_ROWS + effective_rows)
    return (1 - doubt) * covariance, doubt * np.einsum("ij,ij->i", loadings @ covariance, loadings)


def specific_variances(
    residuals: Floats, returns: Floats, unearned: Floats, cleaned: Cleaned, gaps: Gaps, recency: Recency, pool: Flags
) -> Floats:
    """On the cleaned scale: the forecast without jumps, times the usual ratio of all variance to that."""
    work = np.square(residuals)
    usual, forecast = gaps.mean(work, cleaned.weights) + 1e-12, gaps.mean(work, recency.forecast)
    np.multiply(returns, (1 / cleaned.scale)[:, None], out=work)
    work -= cleaned.z
    work += residuals
    forecast *= jump_ratio(work, usual, gaps, cleaned.weights, pool)
    forecast = np.maximum(forecast + np.minimum(unearned, _MOST_UNEARNED * forecast), _LEAST_SPECIFIC)
    return gaps.toward_peers(forecast * cleaned.scale**2) / cleaned.scale**2


def minor_variances(series: Floats, recency: Recency) -> Floats:
    """Of group and weak factors, which count as uncorrelated with every other."""
    return np.asarray(np.square(series) @ recency.forecast)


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
