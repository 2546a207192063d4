"""A long-only portfolio of least variance holds few assets, so it is sought among a few candidates at a time."""

import numpy as np

from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.threads import one_thread
from eigenrisk.optimization.bounds import Bounds
from eigenrisk.optimization.pivoting import pivoted
from eigenrisk.optimization.system import Solution, System

_FIRST_CANDIDATES, _MOST_CANDIDATES = 80, 1000
_SPARE = 10
"""Candidates for each bounded quantity, such as a group's weight."""
_ACTIVE_SET_FROM = 30_000
"""Assets x (core factors + 10). Below it, one run of the general solver is quicker than several small ones."""
_ROUNDING = 1e-8


@one_thread()
def least_variance(
    structure: FactorCovariance, bounds: Bounds, target: Floats, alphas: Floats | None = None
) -> Floats | None:
    """The variables of ``bounds.system`` with the least variance of the weights less ``target``; None on failure.

    With expected returns ``alphas``, those of the homogeneous system, whose least variance is the highest Sharpe ratio.

    This is column generation. Candidates are solved for alone. The duals of the constraints then show which
    other assets would help, and those join, until none would. The answer is that of the whole problem.
    """
    system = bounds.system if alphas is None else bounds.system.homogeneous(alphas)
    size, extras = structure.size, np.arange(structure.size, len(system.lower))
    caps, pivots = bounds.upper, alphas is None and not bounds.named
    large = size * (structure.n_core + 10) > _ACTIVE_SET_FROM
    if (pivots or large) and not (target.any() or bounds.lower.any()):
        merit = -structure.multiply(1 / structure.diagonal) if alphas is None else alphas / np.sqrt(structure.diagonal)
        order = np.argsort(merit, stable=True, descending=True)
        order = order[caps[order] > 0]
        candidates = _first_candidates(order, bounds)
        weights, newcomers = np.zeros(size), np.ones(size, dtype=bool)
        while len(candidates) <= _MOST_CANDIDATES:
            found, columns, held = None, np.concatenate([candidates, extras]), weights[candidates]
            if pivots:
                capped = held >= caps[candidates]
                free = ((held > 0) & ~capped) | newcomers[candidates]
                found = pivoted(structure.among(candidates), caps[candidates], free, capped)
                pivots = found is not None
            found = found or _solved(structure.subset(candidates), system.on(columns), target[candidates])
            if found is None:
                if len(candidates) == len(order):
                    return None
                candidates = np.union1d(candidates, order[: 3 * len(candidates)])
                continue
            weights[candidates], newcomers[candidates] = found.variables[: len(candidates)], False
            marginal = structure.multiply(weights)
            savings = (found.duals @ system.matrix)[:size] - marginal
            entering = order[newcomers[order] & (savings[order] > _ROUNDING * np.abs(marginal).max())]
            if not len(entering):
                return np.concatenate([weights, found.variables[len(candidates) :]])
            best = np.argsort(savings[entering], stable=True, descending=True)[: len(candidates)]
            candidates = np.concatenate([candidates, entering[best]])
    found = _solved(structure, system, target)
    return None if found is None else found.variables


def _first_candidates(order: Integers, bounds: Bounds) -> Integers:
    """The first of ``order``, and enough others to meet the bounds as a rule."""

    def enough(assets: Integers, weight: float, spare: int) -> Integers:
        return assets[: spare + 2 * int(bounds.upper[assets].cumsum().searchsorted(weight))]

    chosen = np.zeros(len(bounds.upper), dtype=bool)
    chosen[enough(order, 1, _FIRST_CANDIDATES)] = True
    for row, bound in zip(bounds.rows, bounds.named, strict=False):
        # A floor needs some of the assets that count toward it, and a cap some of those that do not.
        counts = row.toarray()[0, order]
        if bound.low > 0:
            chosen[enough(order[np.argsort(counts, stable=True, descending=True)], min(bound.low, 1), _SPARE)] = True
        if bound.high < np.inf:
            chosen[enough(order[np.argsort(counts, stable=True)], 0, _SPARE)] = True
    for current in bounds.centres:
        chosen |= current > 0
    return order[chosen[order]]


def _solved(structure: FactorCovariance, system: System, target: Floats) -> Solution | None:
    from eigenrisk.optimization.interior_point import solved

    return solved(structure, system, target)
