"""Fully invested portfolios chosen from a risk model. ``Constraints`` lists the keywords that they all take."""

import numpy as np
import pandas as pd

from eigenrisk.data.names import match_names
from eigenrisk.data.record import Record
from eigenrisk.data.weights import ByAsset, numbers_by_asset
from eigenrisk.errors import DataError, InfeasibleError, NumericalError
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.risk_model import RiskModel, require_model
from eigenrisk.optimization.active_set import least_variance
from eigenrisk.optimization.bounds import Bounds
from eigenrisk.optimization.constraints import Constraints
from eigenrisk.optimization.feasibility import least, require_feasible, require_reachable
from eigenrisk.portfolio.proxies import Uncovered, cover

_TOLERANCE = 1e-8
"""Weights that break a constraint by more are never returned."""
_MOST_GROSS = 1e5
"""Of the best weights by Sharpe ratio. Beyond it they are running off to infinity."""


def min_variance(model: RiskModel, **constraints: object) -> pd.Series:
    """The weights with the least forecast variance, such as ``min_variance(model, long_only=True, max_weight=0.05)``.

    The keywords are ``long_only``, ``max_weight``, ``min_weight``, ``group_bounds``, ``factor_bounds``,
    ``max_leverage``, and ``max_turnover`` with ``current``.
    """
    return _nearest(model, _limits(model, constraints), np.zeros(len(model.assets)))


def min_tracking_error(
    model: RiskModel,
    benchmark: ByAsset,
    *,
    uncovered: Uncovered = "error",
    groups: Groups | None = None,
    **constraints: object,
) -> pd.Series:
    """The weights that follow ``benchmark``, a Series or dict by asset, most closely. Keywords as in `min_variance`.

    ``uncovered`` and ``groups`` are as in `risk`, for the benchmark's members outside the model. They are never bought.
    """
    limits, size = _limits(model, constraints), len(model.assets)
    if benchmark is None:
        raise DataError("min_tracking_error needs the benchmark's weights. Without a benchmark, use min_variance.")
    wider, books = cover(model, {"benchmark": benchmark}, uncovered, groups)
    found = _nearest(wider, limits.barring(len(wider.assets) - size), books["benchmark"].weights)
    weights = _labelled(model, found.to_numpy()[:size])
    if notes := books["benchmark"].notes:
        Record(notes=notes).attach(weights)
    return weights


def max_sharpe(model: RiskModel, expected_returns: ByAsset, **constraints: object) -> pd.Series:
    """The weights with the most expected return for their volatility. Keywords as in `min_variance`.

    ``expected_returns`` is a Series or dict with every asset's return in excess of cash, over any one horizon.
    """
    limits, gains = _limits(model, constraints), _gains(expected_returns, model.assets)
    if limits.budget_only:
        direction = model.solve(gains)
        scale = direction.sum()
    else:
        found = least_variance(model.structure, limits, np.zeros(len(gains)), gains)
        if found is None:
            _require_gain(limits, gains)
            raise _failure(limits)
        direction, scale = found[: len(gains)], found[-1]
        _require_risk(model, direction)
    if scale * _MOST_GROSS <= np.abs(direction).sum():
        require_feasible(limits)
        raise InfeasibleError(
            "No weights that sum to 100% have the highest Sharpe ratio: with these expected returns it keeps rising "
            "with leverage. Limit that with long_only, max_leverage or min_weight."
        )
    return _labelled(model, direction / scale if limits.budget_only else _cleaned(direction / scale, limits))


def _limits(model: RiskModel, keywords: dict[str, object]) -> Bounds:
    require_model(model)
    limits = Bounds.of(model, Constraints.of(keywords))
    require_reachable(limits, model.assets)
    return limits


def _nearest(model: RiskModel, limits: Bounds, target: Floats) -> pd.Series:
    if limits.excess(target) < 1e-12:
        return _labelled(model, target)
    if limits.budget_only:
        safest = model.solve(np.ones(len(target)))
        return _labelled(model, target + safest * ((1 - target.sum()) / safest.sum()))
    found = least_variance(model.structure, limits, target)
    if found is None:
        raise _failure(limits)
    _require_risk(model, found[: len(target)] - target)
    return _labelled(model, _cleaned(found[: len(target)], limits))


def _cleaned(weights: Floats, limits: Bounds) -> Floats:
    """An interior-point solver stops just short of every bound. Puts the weights on them, and restores the sum."""
    if limits.excess(weights) < 100 * _TOLERANCE:
        for near in (1e-7, 1e-9, 1e-11):
            clean = _snapped(weights, limits, near)
            if limits.excess(clean) < _TOLERANCE and abs(clean.sum() - 1) < 1e-10:
                return clean
    raise _failure(limits)


def _snapped(weights: Floats, limits: Bounds, near: float) -> Floats:
    stops = np.clip([*limits.centres, limits.lower, limits.upper], limits.lower, limits.upper)
    distances = np.abs(np.clip(weights, limits.lower, limits.upper) - stops)
    distance, nearest = distances.min(axis=0), stops[distances.argmin(axis=0), np.arange(len(weights))]
    clean = np.where(distance < near, nearest, weights)
    room = np.where(distance < near, 0, np.minimum(distance, np.abs(weights)))
    if room.any():
        clean += (1 - clean.sum()) * room / room.sum()
    return np.asarray(np.clip(clean, limits.lower, limits.upper) + 0)


def _require_risk(model: RiskModel, position: Floats) -> None:
    """A singular model sees no risk in some positions, and an optimiser runs straight to them."""
    if model.structure.variance(position) < 1e-7 * (position**2 @ model.structure.diagonal):
        model.solve(position)


def _failure(limits: Bounds) -> NumericalError:
    require_feasible(limits)
    return NumericalError(
        "The solver did not converge, so there are no weights. The constraints may leave almost no room, or the "
        "covariance may be nearly singular. Loosen them a little, or use the default model."
    )


def _require_gain(limits: Bounds, gains: Floats) -> None:
    costs = np.r_[-gains, np.zeros(len(limits.system.lower) - len(gains))]
    if least(costs, limits.system)[0] > -_TOLERANCE:
        raise InfeasibleError(
            "No portfolio within the constraints has a positive expected return, so none has a highest Sharpe ratio. "
            "Check the expected returns, or use min_variance."
        )


def _gains(expected_returns: ByAsset, assets: pd.Index) -> Floats:
    """In the order of ``assets``, scaled to a largest of one. Forecasts for other assets do no harm."""
    given = numbers_by_asset(expected_returns, assets, "The expected returns")
    if given.index.has_duplicates:
        raise DataError(
            t"There are two expected returns for {given.index[given.index.duplicated()]:assets}. Keep one.",
            code="repeated_asset",
        )
    gains: Floats = np.append(given.to_numpy(), np.nan)[match_names(assets, given.index)]
    if len(missing := assets[~np.isfinite(gains)]):
        raise DataError(
            t"There is no expected return for {missing:count}: {missing:assets}. "
            t"Give one for each, or leave them out with model.subset.",
            code="uncovered",
        )
    if not gains.any():
        raise DataError("Every expected return is zero, so no portfolio has a highest Sharpe ratio. Use min_variance.")
    return gains / float(np.abs(gains).max())


def _labelled(model: RiskModel, weights: Floats) -> pd.Series:
    return pd.Series(weights, model.assets, name="weight")
