"""Stage 3 forecasts the factors' covariance and the specific variances."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.gaps import Gaps
from eigenrisk.estimators.nested.loadings import Factors, Loadings, sparse_columns
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.estimators.nested.twins import take_shared
from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.blocks import Block, BlockDiagonal, bordered
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.shrinkage import shrunk_correlation, unit_diagonal

_USUAL_VOLATILITY = 0.3
_MOST_KEPT = 0.995
"""Of the residuals' correlations, which holds the remainder away from singular."""


class Forecast(NamedTuple):
    structure: FactorCovariance
    """In the returns' own unit. The factors are the strong, the weak, the groups' and then the twins'."""
    series: Floats
    """Factors x dates."""
    twins: list[Integers]
    """The members of each twins' factor."""
    residual_level: Floats
    """Each date's mean squared residual, in units of each asset's usual one."""


def forecast_variances(
    found: Loadings, cleaned: Cleaned, in_market: Flags, pinned: Floats, year: int, constants: Constants
) -> Forecast:
    """The variances that go with these loadings. Assets ``in_market`` share their jumps.

    ``year`` is the rows in one, or 0 for changes in levels, which have no high to fall from and no common unit.
    """
    recency, residuals = cleaned.recency, found.residuals
    covariance, transferred = strong_covariance(found.strong, recency, cleaned.effective_rows, constants)
    specific, level = specific_variances(residuals, transferred, cleaned, in_market, constants)
    scale = cleaned.scale
    if year:
        specific *= np.exp(constants.drawdown_effect * _drawdowns(cleaned, year, in_market))
    usual = constants.pinned_variance * np.median(specific * scale**2) / scale**2
    specific *= np.maximum(usual / specific, 1) ** pinned
    residuals = residuals.copy() if found.twins else residuals
    shared = [(at, *take_shared(residuals, at, specific, cleaned.weights, constants)) for at in found.twins]
    shared = [(members, loadings, series) for members, loadings, series in shared if loadings.any()]
    twins = sparse_columns([(members[None], loadings) for members, loadings, _ in shared], len(specific))
    few = len(specific) <= constants.most_correlated_residuals
    # Weak and group factors count as uncorrelated with every other.
    weak, grouped = (np.square(series) @ recency.forecast for series in (found.weak.series, found.local_series))
    structure = FactorCovariance(
        np.hstack([found.strong.loadings, found.weak.loadings]),
        bordered(covariance, weak),
        sparse.hstack([found.local, twins], format="csc") if shared else found.local,
        np.r_[grouped, np.ones(len(shared))],
        linked_remainder(residuals, cleaned.weights, specific, constants) if few else BlockDiagonal(specific),
    )
    series = np.vstack([found.strong.series, found.weak.series, found.local_series, *(each[2] for each in shared)])
    return Forecast(structure.scaled(scale), series, [each[0] for each in shared], level)


def _drawdowns(cleaned: Cleaned, year: int, in_market: Flags) -> Floats:
    """Each asset's fall from its high of the year, less the market's average. It raises leverage, and so risk."""
    path = np.cumulative_sum(cleaned.z[:, -year:], axis=1, include_initial=True)
    # As if the median asset had a usual stock's volatility, so that the unit of the returns does not matter.
    usual = np.median((cleaned.scale * np.sqrt(cleaned.variances * year))[in_market]) / _USUAL_VOLATILITY
    falls = -np.expm1((path[:, -1] - path.max(axis=1)) * cleaned.scale / usual)
    return np.asarray((falls - falls[in_market].mean()) * in_market)


def strong_covariance(
    strong: Factors, recency: Recency, effective_rows: float, constants: Constants
) -> tuple[Floats, Floats]:
    """The strong factors' covariance, and each asset's variance that is handed from them to its specific risk.

    They are uncorrelated over the window, but not lately; and volatility rises after the market falls.
    """
    loadings, series = strong
    market = series[0] * np.sign(loadings[:, 0].sum())
    volatility = np.sqrt(series**2 @ (recency.forecast - constants.leverage_effect * np.sign(market) * recency.fast))
    recent = unit_diagonal(series * (recency.fast + recency.medium) @ series.T)
    correlation = constants.recent_correlation * recent + (1 - constants.recent_correlation) * np.eye(len(series))
    covariance = correlation * np.outer(volatility, volatility)
    shrinkage = constants.prior_rows / (constants.prior_rows + effective_rows)
    return (1 - shrinkage) * covariance, shrinkage * np.einsum("ij,ij->i", loadings @ covariance, loadings)


def specific_variances(
    residuals: Floats, transferred: Floats, cleaned: Cleaned, pool: Flags, constants: Constants
) -> tuple[Floats, Floats]:
    """On the cleaned scale: the forecast without jumps, times the usual ratio of all variance to that.

    Also gives each date's mean squared residual.
    """
    work, gaps, recency = np.square(residuals), cleaned.gaps, cleaned.recency
    usual, forecast = gaps.mean(work, cleaned.weights) + 1e-12, gaps.mean(work, recency.forecast)
    work *= (1 / usual)[:, None]
    level = gaps.mean_across(np.minimum(work, 16, out=work))
    np.multiply(cleaned.returns, (1 / cleaned.scale)[:, None], out=work)
    work -= cleaned.z
    work += residuals
    forecast *= jump_ratio(work, usual, gaps, cleaned.weights, pool, constants)
    forecast = np.maximum(
        forecast + np.minimum(transferred, constants.most_transferred * forecast), constants.least_specific
    )
    return gaps.toward_peers(forecast * cleaned.scale**2) / cleaned.scale**2, level


def jump_ratio(
    unclipped: Floats, ordinary: Floats, gaps: Gaps, weights: Floats, pool: Flags, constants: Constants
) -> Floats:
    """Specific variance with jumps over that without: what clipping took, put back evenly over time.

    A jump says little about the next month, and may be a bad price. So only part of it counts for its own asset,
    and the rest is spread over the assets in ``pool``. ``unclipped`` holds residuals, and is overwritten.
    """
    np.square(unclipped, out=unclipped)
    unclipped *= (1 / ordinary)[:, None]
    every = gaps.mean(np.minimum(unclipped, constants.pooled_jump_limit**2, out=unclipped), weights)
    own = gaps.mean(np.minimum(unclipped, constants.own_jump_limit**2, out=unclipped), weights)
    pooled = constants.own_jump_share * (own - own[pool].mean()) + every[pool].mean()
    return np.maximum(np.where(pool, pooled, own), 1)


def linked_remainder(residuals: Floats, weights: Floats, specific: Floats, constants: Constants) -> BlockDiagonal:
    """One block with the residuals' correlations, after nonlinear shrinkage, and less where most are sampling noise.

    Shrinking each eigenvalue alone keeps a near-perfect hedge, such as a currency basket against its members.
    """
    unit = residuals * np.sqrt(weights)
    unit /= np.linalg.norm(unit, axis=1)[:, None] + 1e-150
    correlation, squares, identity = unit @ unit.T, unit**2, np.eye(len(unit))
    np.fill_diagonal(correlation, 1)
    noise = (squares.sum(axis=0) ** 2).sum() - (squares**2).sum()
    signal = max(0, 1 - noise / max(((correlation - identity) ** 2).sum(), 1e-300))
    if kept := min(constants.residual_correlation * signal, _MOST_KEPT):
        correlation = shrunk_correlation(correlation, max(1 / (weights @ weights), 2))
    correlation = kept * correlation + (1 - kept) * identity
    block = Block(np.arange(len(specific)), correlation * np.sqrt(np.outer(specific, specific)))
    return BlockDiagonal.of(specific, [block])
