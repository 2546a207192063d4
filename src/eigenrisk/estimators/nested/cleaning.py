"""Stage 1 puts returns on one footing: outliers clipped, assets scaled by specific risk, turbulence discounted."""

from dataclasses import dataclass

import numpy as np

from eigenrisk.estimators.nested.constants import Constants
from eigenrisk.estimators.nested.gaps import Gaps
from eigenrisk.estimators.nested.recency import Recency, normalised
from eigenrisk.hierarchy.levels import Level
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.subspace import leading

_GAUSSIAN_ROOT_MOMENT = 0.8222
"""The mean of sqrt(|x|) for a standard normal x."""


@dataclass(frozen=True, eq=False)
class Cleaned:
    """``z * scale[:, None]`` is the returns, clipped, with their gaps filled."""

    returns: Floats
    """Each for one period, unclipped, and zero where not ``gaps.observed``."""
    gaps: Gaps
    recency: Recency
    z: Floats
    scale: Floats
    weights: Floats
    """Recency over turbulence, summing to one."""
    variances: Floats
    """Of the rows of ``z``, under ``weights``."""
    series: Floats
    """Rough leading components, x dates, for later searches to start from."""
    clipped: Flags
    """The assets with a return beyond the limit on total deviations."""

    @property
    def effective_rows(self) -> float:
        return float(1 / (self.weights @ self.weights))


def per_period(values: Floats, levels: tuple[Level, ...], constants: Constants) -> tuple[Floats, Gaps]:
    """Assets x dates of returns, zero in gaps, each for one period, less any mean too large to be chance."""
    returns = np.array(values.T, order="C")
    n_assets, n_periods = returns.shape
    mean = returns @ np.full(n_periods, 1 / n_periods)
    gappy = np.flatnonzero(np.isnan(mean))
    gaps = Gaps.of(gappy, ~np.isnan(returns[gappy]), n_assets, levels)
    covered, count = gaps.covered.T, np.full(n_assets, n_periods)
    count[gappy] = np.count_nonzero(covered, axis=1)
    moves = np.where(covered > 0, returns[gappy], 0)
    mean[gappy] = moves.sum(axis=1) / covered.sum(axis=1)
    returns[gappy] = moves / np.sqrt(np.maximum(covered, 1))
    variance = np.vecdot(returns, returns) / count - mean**2
    drift = np.where((mean**2 * count > constants.drift_t_statistic**2 * variance) & (count >= 12), mean, 0)
    returns[gappy] -= np.sqrt(covered) * drift[gappy, None]
    returns[gappy] = np.take_along_axis(returns[gappy], gaps.sources.T, axis=1) * gaps.observed
    drift[gappy] = 0
    returns[drift != 0] -= drift[drift != 0, None]
    return returns, gaps


def robust_volatility(returns: Floats, gaps: Gaps, weights: Floats, constants: Constants) -> Floats:
    """Each asset's volatility, which no single return can move far."""
    work = np.abs(returns)
    moved = np.count_nonzero(work, axis=1)  # so that an asset which seldom trades keeps its moves
    rough = (np.sqrt(work, out=work) @ np.ones(work.shape[1]) / moved / _GAUSSIAN_ROOT_MOMENT) ** 2
    np.minimum(np.square(returns, out=work), ((constants.total_limit * rough) ** 2)[:, None], out=work)
    return np.sqrt(gaps.toward_peers(gaps.mean(work, weights)))


def turbulence(squares: Floats, gaps: Gaps, weights: Floats, constants: Constants) -> Floats:
    """How large each date's squared standardised residuals were; 1 on average.

    As in a multivariate t distribution, the fewer the assets, the less one date's evidence is believed.
    """
    level = gaps.mean_across(np.minimum(squares, 16, out=squares))
    shrinkage = max(constants.least_turbulence, constants.tail_degrees / (constants.tail_degrees + len(squares)))
    level[level == 0] = weights @ level  # a date on which nothing moved says nothing
    average = weights @ level
    return np.asarray(shrinkage + (1 - shrinkage) * level / average) if average > 0 else np.ones(len(level))


def clean(values: Floats, levels: tuple[Level, ...], recency: Recency, constants: Constants) -> Cleaned:
    """Alternates between a rough factor fit and what its residuals say about scales, outliers and dates."""
    returns, gaps = per_period(values, levels, constants)
    n_assets, n_periods = returns.shape
    recency = recency.on(gaps.quoted)
    weights = recency.slow
    scale = total = robust_volatility(returns, gaps, weights, constants)
    z = returns / scale[:, None]
    clipped = np.zeros(n_assets, dtype=bool)
    if constants.clips:
        bound = constants.total_limit * (
            1 - 0.45 / np.sqrt(n_assets)
        )  # few assets cannot vouch for each other's outliers
        low, high = np.minmax(z, axis=1)
        clipped = (high > bound) | (low < -bound)
        z[clipped] = np.clip(z[clipped], -bound, bound)
    gaps.fill(returns, z, scale)
    count = max(1, min(max(3, min(8, n_assets // 12)), n_assets // 4, n_periods // 6))
    series, common, work = None, np.empty_like(z), np.empty_like(z)
    for _ in range(constants.cleaning_rounds if n_assets > 1 else 0):
        _, vectors, series = leading(z, weights, count, series, passes=3 if series is None else 2)
        z -= np.matmul(vectors, series, out=common)
        spread = np.sqrt(gaps.mean(np.square(z, out=work), weights)) + 1e-6
        work *= (1 / spread**2)[:, None]
        rough = turbulence(work, gaps, recency.slow, constants)
        if constants.clips:
            limit = np.maximum(constants.residual_limit * spread, constants.least_residual_limit * total / scale)
            np.multiply(limit[:, None], np.sqrt(rough / (weights @ rough)), out=work)
            np.maximum(np.minimum(z, work, out=z), np.negative(work, out=work), out=z)
        # An asset that weighs heavily in the components is fitted too well, and must not be trusted ever more.
        leverage = np.minimum(np.einsum("ij,ij->i", vectors, vectors), 0.5)
        specific = scale**2 * gaps.mean(np.square(z, out=work), weights) / (1 - leverage)
        previous, scale = scale, np.sqrt(gaps.toward_peers(np.maximum(specific, (total / 4) ** 2)))
        z += common
        z *= (previous / scale)[:, None]
        if constants.discounts_turbulence:
            market = series[0] ** 2
            weights = normalised(recency.slow / rough)
            weights = normalised(weights / (1 + weights * market / (weights @ market) / constants.most_influence))
    variances = np.square(z, out=work) @ weights
    return Cleaned(returns, gaps, recency, z, scale, weights, variances, z[:1] if series is None else series, clipped)
