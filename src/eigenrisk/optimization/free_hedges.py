"""Keeps an optimiser from trading a fund against its own members.

A fund that holds cash, less its members, is cash by another name, and a fully invested portfolio of least variance
would pile into it. Any gap between a fund's expected return and its members' is likewise an arbitrage.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from eigenrisk.linalg.look_through import LookThrough
from eigenrisk.optimization.problem import Problem

_REDUNDANT = 0.05
"""The share of a fund's variance that is left once its members are sold against it."""
_ROUNDING = 1e-9


def without_free_hedges(problem: Problem) -> Problem:
    """The problem with a fund fixed at the benchmark's weight, or at zero, where nothing else limits such a trade."""
    covariance, bounds = problem.covariance, problem.bounds
    if not isinstance(remainder := covariance.remainder, LookThrough) or bounds.centres:
        return problem
    funds = np.flatnonzero(remainder.is_mix)
    members = remainder.weights[funds]
    hedges = sparse.eye_array(covariance.size, format="csr")[funds] - members
    common = np.square(hedges @ covariance.core_root).sum(axis=1) + (hedges @ covariance.local_root).power(2).sum(
        axis=1
    )
    redundant = common + remainder.own.diagonal[funds] < _REDUNDANT * covariance.diagonal[funds]

    cash, gains, sizes = hedges.sum(axis=1), problem.expected_returns is not None, abs(members)
    can_buy = np.isinf(bounds.upper[funds]) & (2 * sizes @ np.isinf(bounds.lower) > sizes.sum(axis=1))
    can_sell = np.isinf(bounds.lower[funds]) & (2 * sizes @ np.isinf(bounds.upper) > sizes.sum(axis=1))
    fixed = np.zeros(covariance.size, dtype=bool)
    fixed[funds] = redundant & ((can_buy & (gains | (cash > _ROUNDING))) | (can_sell & (gains | (cash < -_ROUNDING))))
    for row in bounds.rows:
        if fixed[row.indices].all():  # the user has said how much of these to hold
            fixed[row.indices] = False
    if not fixed.any():
        return problem
    held = np.clip(0 if problem.benchmark is None else problem.benchmark, bounds.lower, bounds.upper)
    lower, upper = np.where(fixed, held, bounds.lower), np.where(fixed, held, bounds.upper)
    return replace(problem, bounds=replace(bounds, lower=lower, upper=upper))
