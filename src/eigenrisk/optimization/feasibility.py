"""Explains, in the user's terms, why no portfolio meets the constraints."""

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.errors import InfeasibleError
from eigenrisk.findings import counted, listing
from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.optimization.bounds import Bounded, Bounds
from eigenrisk.optimization.system import System

_ROUNDING = 1e-10


def require_reachable(limits: Bounds, assets: pd.Index) -> None:
    """The conflicts that can be seen without a solver."""
    lower, upper = limits.lower, limits.upper
    if (crossed := (lower > upper) | (lower == np.inf) | (upper == -np.inf)).any():
        raise InfeasibleError(
            t"The lowest weight allowed is above the highest for {assets[crossed]:assets} "
            t"({_shown(lower[crossed][0])} against {_shown(upper[crossed][0])}). Loosen one of them.",
            code="crossed_bounds",
        )
    count = counted(len(assets), "asset")
    if upper.sum() < 1 - _ROUNDING:
        caps = f"capped at {_shown(upper[0])}" if np.ptp(upper) == 0 else "at their caps"
        raise InfeasibleError(
            f"{count} {caps} reach only {_shown(upper.sum())}, and the weights must sum to 100%. Raise max_weight."
        )
    if lower.sum() > 1 + _ROUNDING:
        floors = f"held at {_shown(lower[0])} or more" if np.ptp(lower) == 0 else "at their floors"
        raise InfeasibleError(
            f"{count} {floors} already take {_shown(lower.sum())}, and the weights must sum to 100%. Lower min_weight."
        )


def require_feasible(limits: Bounds) -> None:
    """After a failed solve: finds bounds that conflict, if any do, and how near the last of them can be approached."""
    if not limits.named:
        return
    system, count = limits.system, len(limits.named)
    # Let every named bound be broken at a price. Those that matter to the total price are the conflict.
    give = sparse.eye_array(len(system.low), count, k=-1) * limits.units
    elastic = system._replace(
        matrix=sparse.hstack([system.matrix, give, -give], format="csr"),
        lower=np.r_[system.lower, np.zeros(2 * count)],
        upper=np.r_[system.upper, np.full(2 * count, np.inf)],
    )
    broken, binding = least(np.r_[np.zeros(len(system.lower)), np.ones(2 * count)], elastic)
    if not broken > _ROUNDING:
        return
    conflict = np.flatnonzero(binding[1 : count + 1]).tolist()
    # A bound that cannot be met even alone is the clearest thing to report.
    for index, others in [*((index, []) for index in conflict[-5:]), (conflict[-1], conflict[:-1])]:
        bound = limits.named[index]
        if reach := _out_of_reach(system, bound, index, others):
            given = ["a total weight of 100%", *(_described(limits.named[other]) for other in others)]
            if np.isfinite(limits.lower).any() or np.isfinite(limits.upper).any():
                given.append("the bounds on single assets")
            raise InfeasibleError(
                f"No portfolio has {_described(bound)}: it is {reach}, given {listing(given, 12)}. Loosen one of these."
            )
    described = listing((_described(limits.named[index]) for index in conflict), 12)
    raise InfeasibleError(f"No portfolio has all of: {described}. Loosen one of these.")


def _out_of_reach(system: System, bound: Bounded, index: int, others: list[int]) -> str | None:
    low, high = system.low.copy(), system.high.copy()
    ignored = 1 + np.setdiff1d(np.arange(len(system.offsets)), others)
    low[ignored], high[ignored] = -np.inf, np.inf
    row, rest = system.matrix[[1 + index]].toarray()[0], system._replace(low=low, high=high)
    if bound.high < np.inf and (lowest := system.offsets[index] + least(row, rest)[0]) > bound.high:
        return f"at least {_shown(lowest, bound.percent)}"
    if bound.low > -np.inf and (most := system.offsets[index] - least(-row, rest)[0]) < bound.low:
        return f"at most {_shown(most, bound.percent)}"
    return None


def least(costs: Floats, system: System) -> tuple[float, Flags]:
    """The least of ``costs @ v``, NaN if there is none, and the rows that hold it up."""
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
    low, high = _shown(bound.low, bound.percent), _shown(bound.high, bound.percent)
    if bound.low == bound.high:
        return f"{bound.label} at {low}"
    if np.isinf([bound.low, bound.high]).any():
        return f"{bound.label} at {f'{high} or less' if bound.high < np.inf else f'{low} or more'}"
    return f"{bound.label} between {low} and {high}"


def _shown(value: float, percent: bool = True) -> str:
    return f"{round(100 * value, 8) + 0:.6g}%" if percent else f"{value + 0:.4g}"


def least_turnover(limits: Bounds) -> float:
    """What it takes to meet the other constraints; NaN if nothing does."""
    system = limits.system
    row, high = len(system.offsets), system.high.copy()  # turnover is the last of the named quantities
    high[row] = np.inf
    return float(system.offsets[-1] + least(system.matrix[[row]].toarray()[0], system._replace(high=high))[0])
