"""Explains, in the user's terms, why no portfolio meets the constraints."""

import numpy as np
from scipy import sparse

from eigenrisk.errors import InfeasibleError
from eigenrisk.findings import listing
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.optimization.bounds import Bounded, Bounds, shown
from eigenrisk.optimization.system import System

_ROUNDING = 1e-10


def require_feasible(bounds: Bounds) -> None:
    """After a failed solve: finds bounds that conflict, if any do, and how near the last of them can be approached."""
    if not bounds.named:
        return
    system, count = bounds.system, len(bounds.named)
    # An elastic programme: every named bound gets a slack with a cost. Those with non-zero duals are the conflict.
    slack = sparse.eye_array(len(system.low), count, k=-1) * bounds.units
    elastic = system._replace(
        matrix=sparse.hstack([system.matrix, slack, -slack], format="csr"),
        lower=np.r_[system.lower, np.zeros(2 * count)],
        upper=np.r_[system.upper, np.full(2 * count, np.inf)],
    )
    violation, binding = linear_minimum(np.r_[np.zeros(len(system.lower)), np.ones(2 * count)], elastic)
    if not violation > _ROUNDING:
        return
    conflict = np.flatnonzero(binding[1 : count + 1]).tolist()
    # A bound that cannot be met even alone is the clearest thing to report.
    for index, others in [*((index, []) for index in conflict[-5:]), (conflict[-1], conflict[:-1])]:
        bound = bounds.named[index]
        if reach := _out_of_reach(system, bound, index, others):
            given = ["a total weight of 100%", *(_described(bounds.named[other]) for other in others)]
            if np.isfinite(bounds.lower).any() or np.isfinite(bounds.upper).any():
                given.append("the bounds on single assets")
            raise InfeasibleError(
                f"No portfolio has {_described(bound)}: it is {reach}, given {listing(given, 12)}. Loosen one of these."
            )
    described = listing((_described(bounds.named[index]) for index in conflict), 12)
    raise InfeasibleError(f"No portfolio has all of: {described}. Loosen one of these.")


def _out_of_reach(system: System, bound: Bounded, index: int, others: list[int]) -> str | None:
    low, high = system.low.copy(), system.high.copy()
    ignored = 1 + np.setdiff1d(np.arange(len(system.offsets)), others)
    low[ignored], high[ignored] = -np.inf, np.inf
    row, rest = system.matrix[[1 + index]].toarray()[0], system._replace(low=low, high=high)
    if bound.high < np.inf and (lowest := system.offsets[index] + linear_minimum(row, rest)[0]) > bound.high:
        return f"at least {shown(lowest, bound.percent)}"
    if bound.low > -np.inf and (most := system.offsets[index] - linear_minimum(-row, rest)[0]) < bound.low:
        return f"at most {shown(most, bound.percent)}"
    return None


def linear_minimum(costs: Floats, system: System) -> tuple[float, Flags]:
    """The least of ``costs @ v``, NaN if there is none, and the rows that bind."""
    from scipy.optimize import linprog

    below, above = np.flatnonzero(system.high < np.inf), np.flatnonzero(system.low > -np.inf)
    size = np.abs(costs).max() or 1
    found = linprog(
        costs / size,
        sparse.vstack([system.matrix[below], -system.matrix[above]]),
        np.r_[system.high[below], -system.low[above]],
        bounds=np.c_[system.lower, system.upper],
        options={"primal_feasibility_tolerance": _ROUNDING},
    )
    binding = np.zeros(len(system.low), dtype=bool)
    if not found.success:
        return np.nan, binding
    binding[np.r_[below, above][np.abs(found.ineqlin.marginals) > 1e-9]] = True
    return found.fun * size, binding


def _described(bound: Bounded) -> str:
    low, high = shown(bound.low, bound.percent), shown(bound.high, bound.percent)
    if bound.low == bound.high:
        return f"{bound.label} at {low}"
    if np.isinf([bound.low, bound.high]).any():
        return f"{bound.label} at {f'{high} or less' if bound.high < np.inf else f'{low} or more'}"
    return f"{bound.label} between {low} and {high}"


def least_turnover(bounds: Bounds) -> float:
    """What it takes to meet the other constraints; NaN if nothing does."""
    system = bounds.system
    row, high = len(system.offsets), system.high.copy()  # turnover is the last of the named quantities
    high[row] = np.inf
    return float(system.offsets[-1] + linear_minimum(system.matrix[[row]].toarray()[0], system._replace(high=high))[0])
