"""Styles: assets picked on their past returns share a risk that the history of today's picks does not show."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.recency import normalised
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.covariance import FactorCovariance

STYLES = ("Momentum", "Last month's return", "Volatility")
_FEWEST_MONTHS = 6
_FULL_SCORE = 0.6
"""Of the median specific volatility. A bond fund that ranks first has little of the risk of a stock that does."""


class Styles(NamedTuple):
    scores: Floats
    """Assets x styles: today's ranks, with mean 0 and variance 1. They fade to 0 for quiet assets."""
    portfolios: Floats
    """Assets x styles: each has an exposure of one to its style, and none to the others."""
    variances: Floats
    """Of such portfolios over the last year, each picked as the ranks then stood, and held for a month."""


def measure_styles(cleaned: Cleaned, members: Flags, periods_per_year: float, constants: Constants) -> Styles | None:
    """None where there are too few assets or rows. Momentum is that of Jegadeesh and Titman (1993)."""
    month, (n_assets, n_periods) = round(periods_per_year / 12), cleaned.z.shape
    n_months = min(n_periods // max(month, 1), 24)
    if (
        month < 4
        or n_months < _FEWEST_MONTHS
        or members.sum() < constants.least_style_assets
        or not constants.style_excess
    ):
        return None
    rows, gaps = slice(n_periods - n_months * month, None), cleaned.gaps
    monthly = cleaned.returns[:, rows].reshape(n_assets, n_months, month)
    sums, squares = monthly @ np.ones(month), np.vecdot(monthly, monthly)
    filled = (cleaned.z[gaps.assets, rows] * ~gaps.observed[:, rows] * cleaned.scale[gaps.assets, None]).reshape(
        -1, n_months, month
    )
    sums[gaps.assets] += filled.sum(axis=2)
    # A month without returns has the asset's usual variance, and not the least of all.
    absent = (~gaps.observed[:, rows]).reshape(filled.shape).sum(axis=2)
    squares[gaps.assets] += absent * (cleaned.scale**2 * cleaned.variances)[gaps.assets, None]
    growth, risk = (np.cumulative_sum(x[members].T, axis=0, include_initial=True) for x in (sums, squares))
    ends = np.arange(max(3, n_months - 12), n_months + 1)
    traits = [
        growth[ends - 1] - growth[np.maximum(ends - 12, 0)],
        growth[ends] - growth[ends - 1],
        risk[ends] - risk[ends - 3],
    ]
    scores = np.zeros((len(ends), len(STYLES), n_assets))
    scores[:, :, members] = _standardised_ranks(np.stack(traits, axis=1))
    scores *= np.minimum(cleaned.scale / (_FULL_SCORE * np.median(cleaned.scale[members])), 1)
    portfolios = np.linalg.solve(scores @ scores.mT + 1e-6 * n_assets * np.eye(len(STYLES)), scores)
    held = cleaned.z[:, n_periods - (len(ends) - 1) * month :].reshape(n_assets, -1, month).transpose(1, 0, 2)
    returns = np.hstack(list(portfolios[:-1] * cleaned.scale @ held))
    weights = normalised(cleaned.recency.decay(constants.style_half_life_months * month)[-returns.shape[1] :])
    return Styles(scores[-1].T, portfolios[-1].T, constants.style_inflation * returns**2 @ weights)


def _standardised_ranks(traits: Floats) -> Floats:
    """Along the last axis. Ties share a rank, so the order of the assets does not matter."""
    order, count = traits.argsort(axis=-1), traits.shape[-1]
    steps, places = (
        np.diff(np.take_along_axis(traits, order, axis=-1), prepend=-np.inf, append=np.inf) > 1e-12,
        np.arange(count),
    )
    first = np.maximum.accumulate(np.where(steps[..., :-1], places, 0), axis=-1)
    last = np.minimum.accumulate(np.where(steps[..., 1:], places, count)[..., ::-1], axis=-1)[..., ::-1]
    ranks = np.empty(traits.shape)
    np.put_along_axis(ranks, order, (first + last) / 2, axis=-1)
    return np.asarray((ranks / (count - 1) - 0.5) * 12**0.5)


def with_styles(
    structure: FactorCovariance, styles: Styles, least_risk: Floats | None, constants: Constants
) -> FactorCovariance:
    """Adds a core factor for each style, with the variance that its past portfolios had beyond the model's.

    Calibration has measured the risk of the portfolio ``least_risk``, tilts and all. So its common beta, the last
    core factor, offsets those tilts, and minimum variance does not trade to undo them.
    """
    excess = constants.style_excess * np.maximum(styles.variances - structure.variance(styles.portfolios), 0)
    excess = np.minimum(excess, constants.most_style_excess * np.median(structure.remainder.diagonal))
    covariance, last = block_diag(structure.core_covariance, np.diag(excess)), structure.n_core - 1
    if least_risk is not None:
        change = np.eye(len(covariance))
        change[last, last + 1 :] = -least_risk @ styles.scores
        covariance = change @ covariance @ change.T
    return replace(
        structure, core_loadings=np.hstack([structure.core_loadings, styles.scores]), core_covariance=covariance
    )
