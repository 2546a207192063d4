"""The portfolio that each model is asked for, and how its keywords follow a changing universe."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from eigenrisk.backtesting.membership import AsOf
from eigenrisk.data.completion import spans
from eigenrisk.data.panel import Panel
from eigenrisk.data.weights import ByAsset, numbers_by_asset, positions, weight_vector
from eigenrisk.errors import DataError, EigenriskError, InfeasibleError, SettingError, require_choice
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.hierarchy.lookup import GroupFinder
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.optimization.bounds import Bounds
from eigenrisk.optimization.constraints import checked, ranges
from eigenrisk.optimization.feasibility import least_turnover
from eigenrisk.optimization.portfolios import bounds_on, max_sharpe, min_tracking_error, min_variance, optimal_weights
from eigenrisk.optimization.problem import Problem, solve

PORTFOLIOS = ("min_variance", "max_sharpe", "min_tracking_error")
_SLACK = 1e-5
"""Added to the least feasible turnover, since an interior-point solver needs an interior."""
Portfolio = str | Callable[..., ByAsset]


@dataclass(frozen=True, eq=False)
class Mandate:
    portfolio: Portfolio
    constraints: Mapping[str, Any]
    benchmark: AsOf | None
    optional_groups: tuple[str, ...]
    """Bounded groups whose bounds are met on a date when they have no member."""

    @classmethod
    def of(
        cls,
        portfolio: Portfolio,
        constraints: Mapping[str, Any],
        benchmark: AsOf | None,
        panel: Panel,
        hierarchy: Hierarchy | None,
    ) -> Self:
        """Checks names against all the assets and groups once, since a window has only some of them."""
        if portfolio in (min_variance, max_sharpe, min_tracking_error):
            portfolio = getattr(portfolio, "__name__", "")
        if not callable(portfolio):
            require_choice("portfolio", portfolio, PORTFOLIOS)
        given, keywords = checked(constraints), dict[str, Any](constraints)
        if "current" in given:
            raise SettingError("A backtest keeps its own holdings, starting from cash, so it takes no current=.")
        if (benchmark is not None) != (portfolio == "min_tracking_error"):
            raise SettingError(
                'portfolio="min_tracking_error" and benchmark=, the weights to follow, go together. '
                "For a series of returns to compare with, give market=."
            )
        for name in ("min_weight", "max_weight"):
            if (bound := keywords.get(name)) is not None and not isinstance(bound, Real):
                by_asset = numbers_by_asset(bound, panel.assets, f"The bounds in {name}")
                keywords[name] = by_asset.set_axis(panel.assets[positions(by_asset.index, panel.assets, name)])
        bounds = ranges("group_bounds", given.get("group_bounds")) if hierarchy else {}
        for name in bounds:
            GroupFinder(hierarchy).members(name)
        optional = tuple(name for name, (low, high) in bounds.items() if low <= 0 <= high)
        return cls(portfolio, keywords, benchmark, optional)

    @property
    def turnover_limit(self) -> float:
        return float(limit) if isinstance(limit := self.constraints.get("max_turnover"), Real) else np.inf

    @property
    def limits_turnover(self) -> bool:
        return self.turnover_limit < np.inf

    @property
    def reads_factors(self) -> bool:
        return callable(self.portfolio) or bool(self.constraints.get("factor_bounds"))

    def followed(self, row: int, columns: Integers) -> Floats | None:
        """The benchmark's weights in force at ``row``, spread over the universe."""
        if self.benchmark is None:
            return None
        weights = self.benchmark.at(row)[columns]
        if not weights.sum() > 0:
            raise DataError("The benchmark holds none of the assets that can be modelled.")
        return np.asarray(weights / weights.sum())

    def choose(
        self, model: RiskModel, past: Panel, risk_free: float, followed: Floats | None, current: Floats | None
    ) -> Floats:
        """Weights in the order of the model's assets. ``risk_free`` is the mean return on cash over the window."""
        keywords = self._keywords(past.assets, model.hierarchy, current)
        if callable(self.portfolio):
            return weight_vector(self.portfolio(model, **keywords), model.assets, fractions=not past.additive)
        alphas = None
        if self.portfolio == "max_sharpe":
            alphas = np.nansum(past.values, axis=0) / spans(~np.isnan(past.values)).sum(axis=0) - risk_free
        bounds = bounds_on(model, checked(keywords))
        try:
            return optimal_weights(model, bounds, followed, alphas)
        except InfeasibleError:
            # Once drift has carried the holdings too far outside the other bounds, every later refit would fail too.
            if current is None or not (needed := least_turnover(bounds)) > keywords["max_turnover"]:
                raise
        keywords["max_turnover"] = needed + _SLACK
        return optimal_weights(model, bounds_on(model, checked(keywords)), followed, alphas)

    def stand_in(self, past: Panel, hierarchy: Hierarchy | None, current: Floats | None) -> Floats:
        """What is held without a model: the holdings under a turnover limit, else the nearest to equal weights."""
        if current is not None and current.sum() > 0:
            return np.asarray(current / current.sum())
        count = len(past.assets)
        identity = FactorCovariance.of(np.zeros((count, 0)), np.zeros((0, 0)), BlockDiagonal(np.ones(count)))
        equal = np.full(count, 1 / count)
        with suppress(EigenriskError):  # constraints that nothing meets, which the estimators have failed on already
            bounds = Bounds.of(checked(self._keywords(past.assets, hierarchy, None)), past, hierarchy, None)
            return solve(Problem(identity, bounds, equal))
        return equal

    def _keywords(self, assets: pd.Index, hierarchy: Hierarchy | None, current: Floats | None) -> dict[str, Any]:
        keywords = dict(self.constraints)
        for name in ("min_weight", "max_weight"):
            if isinstance(bound := keywords.get(name), pd.Series):
                present = bound[bound.index.isin(assets)]
                keywords[name] = present if len(present) else None
        if self.optional_groups and isinstance(bounds := keywords["group_bounds"], Mapping):
            finder = GroupFinder(hierarchy)
            absent = [name for name in self.optional_groups if name not in finder]
            keywords["group_bounds"] = {name: ends for name, ends in bounds.items() if name not in absent}
        keywords.pop("max_turnover", None)
        if current is not None:
            # Assets that left the universe have to be sold, and the proceeds reinvested, whatever the limit.
            keywords["max_turnover"] = self.turnover_limit + abs(1 - current.sum())
            keywords["current"] = pd.Series(current, assets)
        return keywords
