"""The one optimisation problem, and the choice of a method for it."""

from dataclasses import dataclass

import numpy as np

from eigenrisk.errors import InfeasibleError, NumericalError
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.optimization.active_set import least_variance
from eigenrisk.optimization.bounds import Bounds
from eigenrisk.optimization.feasibility import linear_minimum, require_feasible

_TOLERANCE = 1e-8
"""Weights that break a constraint by more are never returned."""
_MOST_GROSS = 1e5
"""Of the best weights by Sharpe ratio. Beyond it they are running off to infinity."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Minimise the variance of the weights less ``benchmark``, within ``bounds``. Arrays are by asset."""

    covariance: FactorCovariance
    bounds: Bounds
    benchmark: Floats | None = None
    expected_returns: Floats | None = None
    """With these the objective is the highest Sharpe ratio: the least variance for one unit of expected return."""


def solve(problem: Problem) -> Floats:
    """Weights that meet the bounds: in closed form where only the budget binds, and otherwise by `least_variance`.

    Raises ``InfeasibleError``, ``NumericalError``, or ``SingularMatrixError`` where some position has no risk.
    """
    covariance, bounds, size = problem.covariance, problem.bounds, problem.covariance.size
    target = np.zeros(size) if problem.benchmark is None else problem.benchmark
    alphas = None if (given := problem.expected_returns) is None else given / np.abs(given).max()
    if alphas is None and bounds.excess(target) < 1e-12:
        return target
    if bounds.budget_only:
        position = covariance.solve(np.ones(size) if alphas is None else alphas)
        scale = float(position.sum())
        if alphas is None:
            return target + position * ((1 - target.sum()) / scale)
    else:
        if (found := least_variance(covariance, bounds, target, alphas)) is None:
            if alphas is not None:
                _require_positive_return(bounds, alphas)
            raise _failure(bounds)
        position, scale = found[:size], 1.0 if alphas is None else float(found[-1])
        active = position - target
        if covariance.variance(active) < 1e-7 * (active**2 @ covariance.diagonal):
            covariance.solve(active)  # raises if the solver has run to a riskless position of a singular model
    if alphas is not None and scale * _MOST_GROSS <= np.abs(position).sum():
        require_feasible(bounds)
        raise InfeasibleError(
            "No weights that sum to 100% have the highest Sharpe ratio: with these expected returns it keeps rising "
            "with leverage. Limit that with long_only, max_leverage or min_weight."
        )
    return position / scale if bounds.budget_only else _cleaned(position / scale, bounds)


def _cleaned(weights: Floats, bounds: Bounds) -> Floats:
    """An interior-point solver stops just short of every bound. Puts the weights on them, and restores the sum."""
    if bounds.excess(weights) < 100 * _TOLERANCE:
        for near in (1e-7, 1e-9, 1e-11):
            clean = _snapped(weights, bounds, near)
            if bounds.excess(clean) < _TOLERANCE and abs(clean.sum() - 1) < 1e-10:
                return clean
    raise _failure(bounds)


def _snapped(weights: Floats, bounds: Bounds, near: float) -> Floats:
    stops = np.clip([*bounds.centres, bounds.lower, bounds.upper], bounds.lower, bounds.upper)
    distances = np.abs(np.clip(weights, bounds.lower, bounds.upper) - stops)
    distance, nearest = distances.min(axis=0), stops[distances.argmin(axis=0), np.arange(len(weights))]
    clean = np.where(distance < near, nearest, weights)
    room = np.where(distance < near, 0, np.minimum(distance, np.abs(weights)))
    if room.any():
        clean += (1 - clean.sum()) * room / room.sum()
    return np.asarray(np.clip(clean, bounds.lower, bounds.upper) + 0)


def _failure(bounds: Bounds) -> NumericalError:
    require_feasible(bounds)
    return NumericalError(
        "The solver did not converge, so there are no weights. The constraints may leave almost no room, or the "
        "covariance may be nearly singular. Loosen them a little, or use the default model."
    )


def _require_positive_return(bounds: Bounds, alphas: Floats) -> None:
    costs = np.r_[-alphas, np.zeros(len(bounds.system.lower) - len(alphas))]
    if linear_minimum(costs, bounds.system)[0] > -_TOLERANCE:
        raise InfeasibleError(
            "No portfolio within the constraints has a positive expected return, so none has a highest Sharpe ratio. "
            "Check the expected returns, or use min_variance."
        )
