"""Stage 4 makes the forecast hold for optimised portfolios, which hedge estimated betas as if they were true."""

from dataclasses import replace

import numpy as np

from eigenrisk.estimators.nested.cleaning import Cleaned
from eigenrisk.estimators.nested.constants import Constants, fade
from eigenrisk.estimators.nested.loadings import shares_of
from eigenrisk.estimators.nested.recency import normalised
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.blocks import bordered
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.subspace import Leading, leading, times


def calibrate(
    structure: FactorCovariance,
    found: Leading,
    cleaned: Cleaned,
    membership: Floats,
    replayed: Flags,
    additive: bool,
    constants: Constants,
) -> tuple[FactorCovariance, Floats]:
    """The covariance with one more core factor, as large as replays of the market-wide components call for.

    Also gives the market's least risky portfolio.
    """
    return with_common_beta(
        structure, membership, variance_ratio(cleaned, found, replayed, constants), additive, constants
    )


def market_membership(cleaned: Cleaned, found: Leading, constants: Constants) -> Floats:
    """1, fading to 0 for cash and bonds: far quieter than the rest, or calm, set apart and unmoved by the market.

    An optimiser hedges with whatever is left out, so the quiet end of an unbroken range of stocks stays in.
    """
    returns, gaps = cleaned.returns, cleaned.gaps
    volatility = np.sqrt(gaps.toward_peers(np.vecdot(returns, returns) / gaps.counts(len(returns))))
    relative, first = volatility / np.median(volatility), found.vectors[:, 0]
    correlation = first * np.sign(first.sum()) * np.sqrt(found.values[0] / cleaned.variances)
    ladder = np.sort(relative)
    breaks = fade(ladder[1:] / ladder[:-1], constants.volatility_step) * fade(ladder[:-1], constants.calm_volatility)
    apart = np.maximum.accumulate(np.r_[0, breaks[::-1]])[::-1][ladder.searchsorted(relative)]
    return np.asarray(
        (1 - fade(relative, constants.quiet_volatility))
        * (1 - apart * fade(correlation, constants.unmoved_correlation))
    )


def variance_ratio(cleaned: Cleaned, found: Leading, members: Flags, constants: Constants) -> float:
    """Realised over forecast variance of minimum-variance portfolios, fitted and held inside the window; at least 1."""
    z, gaps, n_periods = cleaned.z, cleaned.gaps, cleaned.z.shape[1]
    if n_periods < constants.least_replay_rows or members.sum() < 2:
        return 1.0
    hold = min(constants.rows_held, n_periods // 10)
    stops = (n_periods - hold * np.arange(1, constants.replays + 1)).tolist()
    # Dates from a replay's stop on get no weight, so that all replays share each pass over the returns.
    weights, forecasts = np.zeros((2, constants.replays, 1, n_periods))
    for at, stop in enumerate(stops):
        weights[at, :, :stop] = normalised(cleaned.weights[:stop])
        forecasts[at, :, :stop] = cleaned.recency.until(stop).forecast
    replays = leading(z, weights, len(found.values), found.series, passes=2)
    settled, latests = times(np.array([weights, forecasts])[:, :, 0], np.square(z).T)
    recent = replays.series * forecasts
    crosses, surprises = times(recent, z.T).mT, []
    for at, stop in enumerate(stops):
        past, latest = Leading(*(part[at] for part in replays)), latests[at]
        shares = np.zeros(len(past.values))
        lasting = shares_of(past, settled[at].sum(), 1 / float(np.vdot(weights[at], weights[at])))
        shares[: len(lasting)] = lasting
        # The residuals' variance from their expansion, which saves building them.
        moments = recent[at] @ past.series.T
        left = latest + np.vecdot(past.vectors, past.vectors @ moments - 2 * crosses[at])
        specific = np.maximum(
            left + past.vectors**2 @ (past.values * (1 - shares)), constants.least_replay_specific * latest
        )
        # Only assets with a history by then could have been held.
        held = members & (latest > 0)
        held[gaps.assets] &= gaps.observed[:, :stop].sum(axis=1) >= stop / 2
        if held.any():
            root = (past.vectors * np.sqrt(shares * moments.diagonal()))[held]
            portfolio = np.zeros(len(z))
            portfolio[held] = _least_risk(root, specific[held], 1 / cleaned.scale[held]) / cleaned.scale[held]
            surprises.append(portfolio @ cleaned.returns[:, stop : stop + hold] / np.sqrt(portfolio.sum()))
    squared = np.concatenate([np.zeros(0), *surprises]) ** 2
    if not squared.any():
        return 1.0
    places = (np.arange(hold) + 0.5) / hold
    taper = np.tile(np.minimum(np.minimum(places, 1 - places) / constants.replay_taper, 1), len(surprises)) * (
        squared > 0
    )  # zero in a hole
    return max(
        float(
            np.average(np.minimum(squared, constants.surprise_limit * np.median(squared[squared > 0])), weights=taper)
        ),
        1.0,
    )


def _least_risk(root: Floats, specific: Floats, budget: Floats) -> Floats:
    """``inverse(root @ root.T + diag(specific)) @ budget``."""
    scaled = root / specific[:, None]
    capacitance = np.eye(root.shape[1]) + root.T @ scaled
    return np.asarray(budget / specific - scaled @ np.linalg.solve(capacitance, scaled.T @ budget))


def with_common_beta(
    structure: FactorCovariance, members: Floats, ratio: float, additive: bool, constants: Constants
) -> tuple[FactorCovariance, Floats]:
    """Adds a last core factor, on which every member loads one, so that no fully invested portfolio can hedge it.

    Its variance lifts the least possible variance by ``ratio``. Part of it is taken from the estimated betas, except
    for changes in levels (``additive``): each may have its own unit, so their betas do not centre on one.
    """
    market = members / members.sum()
    covariance = structure.core_covariance
    direction = covariance @ (market @ structure.core_loadings)
    market_variance = float(market @ structure.core_loadings @ direction)
    inside, least_risk, moved = np.flatnonzero(members), np.zeros(len(members)), 0.0
    least_risk[inside] = (structure if members.all() else structure.subset(inside)).solve(members[inside])
    least_variance = 1 / float(least_risk @ members)
    if ratio > 1 and market_variance > 0:
        moved = min((ratio - 1) * least_variance, constants.most_common_beta * market_variance)
        taken = 0 if additive else constants.taken_from_betas * moved
        covariance = covariance - taken * np.outer(direction, direction) / market_variance**2
    loadings = np.column_stack([structure.core_loadings, members])
    structure = replace(structure, core_loadings=loadings, core_covariance=bordered(covariance, np.array([moved])))
    return structure, least_risk * least_variance
