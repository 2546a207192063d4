"""Puts returns on an equal footing: outliers clipped, assets scaled by specific risk, turbulent dates discounted."""

from dataclasses import dataclass

import numpy as np

from eigenrisk.data.completion import spans
from eigenrisk.estimators.nested.gaps import Gaps
from eigenrisk.estimators.nested.recency import Recency, normalised
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.subspace import leading

_GAUSSIAN_ROOT_MOMENT = 0.8222
"""The mean of sqrt(|x|) for a standard normal x."""
_TOTAL_LIMIT, _RESIDUAL_LIMIT = 8.0, 3.0
"""In standard deviations."""
_LEAST_LIMIT = 1.5
"""In total standard deviations. On a curve, residuals are tiny and their tails are real moves of a few neighbours."""
_ROUNDS = 2
_LEAST_TURBULENCE = 0.1
_TAIL_DEGREES = 15
_MOST_INFLUENCE = 0.2
"""The share of the market's weighted variance that one date can approach, so that no crash alone sets the betas."""


@dataclass(frozen=True, eq=False)
class Cleaned:
    """``z * scale[:, None]`` is the returns, clipped, with their gaps filled."""

    z: Floats
    scale: Floats
    weights: Floats
    """Recency over turbulence, summing to one."""
    variances: Floats
    """Of the rows of ``z``, under ``weights``."""
    series: Floats
    """Rough leading components, x dates, for later searches to start from."""
    wild: Flags
    """The assets with a return beyond the limit on total deviations."""

    @property
    def effective_rows(self) -> float:
        return float(1 / (self.weights @ self.weights))


def per_period(values: Floats, levels: tuple[Level, ...]) -> tuple[Floats, Gaps]:
    """Assets x dates of returns, zero in gaps, each for one period, less any mean too large to be chance.

    Subtracting a stock's sample mean only adds noise, but a cash fund's mean dwarfs its risk.
    """
    returns = np.array(values.T, order="C")
    n_assets, n_periods = returns.shape
    mean = returns @ np.full(n_periods, 1 / n_periods)
    gappy = np.flatnonzero(np.isnan(mean))
    gaps = Gaps.of(gappy, ~np.isnan(returns[gappy]), n_assets, levels)
    covered, count = spans(gaps.observed.T).T, gaps.counts(n_assets)
    moves = np.where(gaps.observed, returns[gappy], 0)
    mean[gappy] = moves.sum(axis=1) / covered.sum(axis=1)
    returns[gappy] = moves / np.sqrt(np.maximum(covered, 1))
    variance = np.vecdot(returns, returns) / count - mean**2
    drift = np.where((mean**2 * count > 16 * variance) & (count >= 12), mean, 0)
    returns[gappy] -= np.sqrt(covered) * drift[gappy, None]
    drift[gappy] = 0
    returns[drift != 0] -= drift[drift != 0, None]
    return returns, gaps


def robust_volatility(returns: Floats, gaps: Gaps, weights: Floats) -> Floats:
    """Each asset's volatility, which no single return can move far."""
    work = np.abs(returns)
    moved = np.count_nonzero(work, axis=1)  # so that an asset which seldom trades keeps its moves
    rough = (np.sqrt(work, out=work) @ np.ones(work.shape[1]) / moved / _GAUSSIAN_ROOT_MOMENT) ** 2
    np.minimum(np.square(returns, out=work), ((_TOTAL_LIMIT * rough) ** 2)[:, None], out=work)
    return np.sqrt(gaps.toward_peers(gaps.mean(work, weights)))


def turbulence(squares: Floats, gaps: Gaps, weights: Floats) -> Floats:
    """How large each date's squared standardised residuals were; 1 on average.

    As in a multivariate t distribution, the fewer the assets, the less one date's evidence is believed.
    """
    level = gaps.mean_across(np.minimum(squares, 16, out=squares))
    doubt = max(_LEAST_TURBULENCE, _TAIL_DEGREES / (_TAIL_DEGREES + len(squares)))
    level[level == 0] = weights @ level  # a date on which nothing moved says nothing
    average = weights @ level
    return np.asarray(doubt + (1 - doubt) * level / average) if average > 0 else np.ones(len(level))


def clean(returns: Floats, gaps: Gaps, recency: Recency, *, clip: bool, discount: bool) -> Cleaned:
    """Alternates between a rough factor fit and what its residuals say about scales, outliers and dates."""
    n_assets, n_periods = returns.shape
    weights = recency.slow
    scale = total = robust_volatility(returns, gaps, weights)
    z = returns / scale[:, None]
    wild = np.zeros(n_assets, dtype=bool)
    if clip:
        bound = _TOTAL_LIMIT * (1 - 0.45 / np.sqrt(n_assets))  # few assets cannot vouch for each other's outliers
        low, high = np.minmax(z, axis=1)
        wild = (high > bound) | (low < -bound)
        z[wild] = np.clip(z[wild], -bound, bound)
    gaps.fill(z, scale)
    count = max(1, min(max(3, min(8, n_assets // 12)), n_assets // 4, n_periods // 6))
    series, common, work = None, np.empty_like(z), np.empty_like(z)
    for _ in range(_ROUNDS if n_assets > 1 else 0):
        _, vectors, series = leading(z, weights, count, series, passes=3 if series is None else 2)
        z -= np.matmul(vectors, series, out=common)
        spread = np.sqrt(gaps.mean(np.square(z, out=work), weights)) + 1e-6
        work *= (1 / spread**2)[:, None]
        rough = turbulence(work, gaps, recency.slow)
        if clip:
            limit = np.maximum(_RESIDUAL_LIMIT * spread, _LEAST_LIMIT * total / scale)
            np.multiply(limit[:, None], np.sqrt(rough / (weights @ rough)), out=work)
            np.maximum(np.minimum(z, work, out=z), np.negative(work, out=work), out=z)
        # An asset that weighs heavily in the components is fitted too well, and must not be trusted ever more.
        leverage = np.minimum(np.einsum("ij,ij->i", vectors, vectors), 0.5)
        specific = scale**2 * gaps.mean(np.square(z, out=work), weights) / (1 - leverage)
        previous, scale = scale, np.sqrt(gaps.toward_peers(np.maximum(specific, (total / 4) ** 2)))
        z += common
        z *= (previous / scale)[:, None]
        if discount:
            market = series[0] ** 2
            weights = normalised(recency.slow / rough)
            weights = normalised(weights / (1 + weights * market / (weights @ market) / _MOST_INFLUENCE))
    return Cleaned(z, scale, weights, np.square(z, out=work) @ weights, z[:1] if series is None else series, wild)
