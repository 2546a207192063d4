"""Constraints as numbers in the order of a model's assets, and as one linear system."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.data.lookup import position
from eigenrisk.data.panel import Panel
from eigenrisk.data.weights import ByAsset, numbers_by_asset, positions, weight_vector
from eigenrisk.errors import InfeasibleError, SettingError
from eigenrisk.findings import counted, listing
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.hierarchy.lookup import GroupFinder
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.factors import NamedFactors
from eigenrisk.optimization.constraints import Constraints, ranges
from eigenrisk.optimization.system import System

_AS_PERCENT = {"min_weight": 2, "max_weight": 2, "group_bounds": 2, "max_turnover": 5, "max_leverage": 100}
"""A bound of this size or more was meant as a percentage, and would silently bind nothing."""


class Bounded(NamedTuple):
    """A quantity with a name, kept between ``low`` and ``high``."""

    label: str
    low: float
    high: float
    percent: bool = True


@dataclass(frozen=True, eq=False)
class Bounds:
    lower: Floats
    upper: Floats
    rows: list[sparse.csr_array]
    """Quantities that are linear in the weights."""
    centres: list[Floats]
    """Quantities that are the sum of absolute differences from these weights."""
    named: list[Bounded]
    """The bounds on ``rows``, and then those on ``centres``."""

    @classmethod
    def of(cls, given: Constraints, universe: Panel, hierarchy: Hierarchy | None, factors: NamedFactors | None) -> Self:
        """Without ``factors``, bounds on them are left out."""
        assets, fractions = universe.assets, not universe.additive
        lower = _by_asset(given.get("min_weight"), assets, "min_weight", -np.inf)
        lower = np.maximum(lower, 0) if given.get("long_only") else lower
        upper = _by_asset(given.get("max_weight"), assets, "max_weight", np.inf)
        leverage, turnover = given.get("max_leverage"), given.get("max_turnover")
        rows, centres, named = [], [], []
        if groups := ranges("group_bounds", given.get("group_bounds")):
            finder = GroupFinder(hierarchy)
            for name, (low, high) in groups.items():
                members = finder.members(name)
                rows.append(sparse.csr_array((np.ones(len(members)), members, [0, len(members)]), (1, len(assets))))
                named.append(Bounded(f"the weight of {name}", low, high))
        if fractions:
            _require_fractions(
                min_weight=lower,
                max_weight=upper,
                group_bounds=np.ravel([*groups.values()]),
                max_turnover=np.array([turnover or 0]),
                max_leverage=np.array([leverage or 0]),
            )
        if factors and (exposures := ranges("factor_bounds", given.get("factor_bounds"))):
            names = factors.names.tolist()
            for name, (low, high) in exposures.items():
                rows.append(factors.loadings(position("factor", name, names)))
                named.append(Bounded(f"the exposure to {name}", low, high, percent=False))
        if leverage is not None and leverage < np.inf:
            centres.append(np.zeros(len(assets)))
            named.append(Bounded("gross leverage", -np.inf, leverage))
        if turnover is not None and turnover < np.inf:
            if (current := given.get("current")) is None:
                raise SettingError("max_turnover needs the holdings to trade from. Give current= (--current).")
            centres.append(weight_vector(current, assets, fractions=fractions, what="current portfolio"))
            named.append(Bounded("turnover", -np.inf, turnover))
        _require_reachable(lower, upper, assets)
        return cls(lower, upper, rows, centres, named)

    def barring(self, count: int) -> Self:
        """With ``count`` further assets, none of which may be held."""
        lower, upper, *centres = (np.pad(values, (0, count)) for values in (self.lower, self.upper, *self.centres))
        rows = [sparse.csr_array((row.data, row.indices, row.indptr), (1, len(lower))) for row in self.rows]
        return type(self)(lower, upper, rows, centres, self.named)

    @property
    def units(self) -> Floats:
        """For each of ``named``, the most that one unit of weight moves it."""
        return np.array([np.abs(row.data).max(initial=0) or 1 for row in self.rows] + [1] * len(self.centres))

    def excess(self, weights: Floats) -> float:
        """By how much the weights break the constraint that they break most, in units of weight."""
        values = [(row @ weights)[0] for row in self.rows] + [np.abs(weights - at).sum() for at in self.centres]
        violations = [
            max(bound.low - value, value - bound.high) / size
            for bound, value, size in zip(self.named, values, self.units, strict=True)
        ]
        by_asset = np.max([self.lower - weights, weights - self.upper])
        return float(np.max([abs(weights.sum() - 1), *violations, by_asset]))

    @property
    def budget_only(self) -> bool:
        return not self.named and bool(np.isinf(self.lower).all() and np.isinf(self.upper).all())

    @cached_property
    def system(self) -> System:
        """As the weights sum to one, a distance from a centre needs a variable only for each shortfall from it."""
        size, count = len(self.lower), len(self.centres)
        budget = sparse.csr_array((np.ones(size), np.arange(size), [0, size]), (1, size))
        linear = sparse.vstack([budget, *self.rows], format="csr") if self.rows else budget
        offsets = np.r_[np.zeros(len(self.rows)), [1 - centre.sum() for centre in self.centres]]
        low = np.r_[1, [bound.low for bound in self.named] - offsets]
        high = np.r_[1, [bound.high for bound in self.named] - offsets]
        if not count:
            return System(linear, low, high, self.lower, self.upper, offsets)
        which, assets = np.nonzero(self.lower < np.array(self.centres))
        extra = np.arange(len(assets))
        totals = sparse.csr_array((np.full(len(extra), 2.0), (which, extra)), (count, len(extra)))
        held = sparse.csr_array((np.ones(len(extra)), (extra, assets)), (len(extra), size))
        blocks = [[linear, None], [None, totals], [held, sparse.eye_array(len(extra))]]
        matrix = sparse.block_array(blocks, format="csr")
        zeros, unbounded = np.zeros(len(extra)), np.full(len(extra), np.inf)
        low, high = np.r_[low, np.array(self.centres)[which, assets]], np.r_[high, unbounded]
        return System(matrix, low, high, np.r_[self.lower, zeros], np.r_[self.upper, unbounded], offsets)


def _by_asset(bound: float | ByAsset | None, assets: pd.Index, what: str, free: float) -> Floats:
    if bound is None or isinstance(bound, int | float | np.number):
        return np.full(len(assets), free if bound is None else float(bound))
    given, bounds = numbers_by_asset(bound, assets, f"The bounds in {what}"), np.full(len(assets), free)
    if given.hasnans:
        raise SettingError(f"{what} has no number for {listing(given.index[given.isna()])}. Give one, or leave it out.")
    bounds[positions(given.index, assets, what)] = given.to_numpy()
    return bounds


def _require_fractions(**bounds: Floats) -> None:
    for what, values in bounds.items():
        for value in values[np.isfinite(values) & (np.abs(values) >= _AS_PERCENT[what])][:1]:
            raise SettingError(
                f"{what} has {value:g}, which means {value:.0%}. Give fractions, such as {value / 100:g} for "
                f"{value:g}%, or no bound at all."
            )


def _require_reachable(lower: Floats, upper: Floats, assets: pd.Index) -> None:
    """The conflicts that can be seen without a solver."""
    if (crossed := (lower > upper) | (lower == np.inf) | (upper == -np.inf)).any():
        raise InfeasibleError(
            t"The lowest weight allowed is above the highest for {assets[crossed]:assets} "
            t"({shown(lower[crossed][0])} against {shown(upper[crossed][0])}). Loosen one of them.",
            code="crossed_bounds",
        )
    count = counted(len(assets), "asset")
    if upper.sum() < 1 - 1e-10:
        caps = f"capped at {shown(upper[0])}" if np.ptp(upper) == 0 else "at their caps"
        raise InfeasibleError(
            f"{count} {caps} reach only {shown(upper.sum())}, and the weights must sum to 100%. Raise max_weight."
        )
    if lower.sum() > 1 + 1e-10:
        floors = f"held at {shown(lower[0])} or more" if np.ptp(lower) == 0 else "at their floors"
        raise InfeasibleError(
            f"{count} {floors} already take {shown(lower.sum())}, and the weights must sum to 100%. Lower min_weight."
        )


def shown(value: float, percent: bool = True) -> str:
    return f"{round(100 * value, 8) + 0:.6g}%" if percent else f"{value + 0:.4g}"
