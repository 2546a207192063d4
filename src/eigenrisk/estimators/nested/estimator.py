"""``NestedFactors``: the steps, in order."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar

import numpy as np
from scipy import linalg

from eigenrisk.errors import SettingError, counted, listing, require_choice, require_count
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.naming import continued, names_and_signs
from eigenrisk.estimators.nested import assembly, calibration, factors, links, variances
from eigenrisk.estimators.nested.cleaning import Cleaned, clean, per_period
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.hierarchy.clustering import default_hierarchy
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.blocks import Block, BlockDiagonal
from eigenrisk.linalg.threads import one_thread
from eigenrisk.model.risk_model import COMMON_BETA

STEPS = (
    "clipping",
    "turbulence",
    "beta_drift",
    "group_factors",
    "weak_factors",
    "fast_variances",
    "twins",
    "residual_correlation",
    "calibration",
)
_SMALL_UNIVERSE = 100
_CLUSTER_SIZES = (30, 6)
_SHRINK = 0.0


@dataclass(frozen=True)
class NestedFactors(Estimator):
    """The default model: market-wide factors, factors inside each group, and a calibration for optimised portfolios.

    It forecasts about a month ahead. Without groups, it clusters the assets first.

    Parameters
    ----------
    slow_months, fast_months
        Half-lives in calendar time. Loadings follow the slow one, and variances a blend of both. They are never
        shorter than 72 and 14 rows, which matters for weekly and monthly data.
    depth
        How many of the hierarchy's levels to use, from the coarsest. By default, all.
    without
        Steps to switch off, to see what each contributes: ``"clipping"``, ``"turbulence"``, ``"beta_drift"``,
        ``"group_factors"``, ``"weak_factors"``, ``"fast_variances"``, ``"twins"``, ``"residual_correlation"``
        or ``"calibration"``.
    """

    slow_months: float = 10.0
    fast_months: float = 1.5
    depth: int | None = None
    without: tuple[str, ...] = ()

    uses_groups: ClassVar[bool] = True
    least_returns: ClassVar[int | None] = 2

    def __post_init__(self) -> None:
        half_lives = self.fast_months, self.slow_months
        if not all(isinstance(months, Real) for months in half_lives) or not 0 < self.fast_months <= self.slow_months:
            raise SettingError(f"fast_months and slow_months must be positive and in that order, not {half_lives}.")
        if self.depth is not None:
            require_count("depth", self.depth)
        object.__setattr__(self, "without", tuple(np.atleast_1d(self.without).tolist()))
        for step in self.without:
            require_choice("A step to leave out", step, STEPS)

    def _does(self, step: str) -> bool:
        return step not in self.without

    def estimate(self, evidence: Evidence) -> Estimate:
        hierarchy, notes = evidence.hierarchy, []
        n_assets = len(evidence.panel.assets)
        if hierarchy is None and n_assets >= 4:
            counts = tuple(max(2, n_assets // size) for size in _CLUSTER_SIZES)
            hierarchy = default_hierarchy(evidence.data.z, evidence.panel.assets, counts)
            notes.append(f"No groups were given, so {counted(len(hierarchy.levels[-1].names), 'cluster')} stand in.")
        with one_thread():
            return continued(self._estimate(evidence, hierarchy, notes), evidence)

    def _estimate(self, evidence: Evidence, hierarchy: Hierarchy | None, notes: list[str]) -> Estimate:
        panel, assets = evidence.panel, evidence.panel.assets.astype(object)
        levels = hierarchy.levels[: self.depth] if hierarchy else ()
        fast_months = self.fast_months if self._does("fast_variances") else self.slow_months
        recency = Recency.of(len(panel.values), panel.periods_per_year, self.slow_months, fast_months)
        returns, gaps = per_period(panel.values, levels)
        cleaned = clean(returns, gaps, recency, clip=self._does("clipping"), discount=self._does("turbulence"))
        scale, weights = cleaned.scale, cleaned.weights

        wide, shares = factors.market_wide(cleaned)
        strong, residuals, noise = factors.take_strong(cleaned.z, wide, shares)
        if self._does("beta_drift"):
            strong.loadings[:, 0] += (
                factors.beta_drift(residuals, strong.series[0], weights, recency) * shares[0] ** 0.5
            )
        searched = levels if self._does("group_factors") else ()
        groups = factors.take_groups(residuals, weights, searched, clustered=evidence.hierarchy is None)
        weak = factors.take_weak(residuals, weights, self._does("weak_factors"))

        in_market = calibration.in_the_market(returns, gaps, cleaned, wide)
        clipped_off = returns / scale[:, None] - cleaned.z
        specific = variances.specific_variances(residuals, clipped_off, noise, gaps, weights, recency, in_market)
        covariance = linalg.block_diag(
            variances.strong_covariance(strong.series, np.sign(wide.vectors[:, 0].sum()), recency),
            np.diag(variances.minor_variances(weak.series, recency)),
        )
        a = _SHRINK / cleaned.effective_rows
        k = len(strong.series)
        specific += a * strong.loadings**2 @ covariance.diagonal()[:k]
        covariance[:k, :k] *= 1 - a
        specific = gaps.toward_peers(specific * scale**2)
        core = np.hstack([strong.loadings, weak.loadings])
        volatility = np.sqrt(core**2 @ covariance.diagonal() + specific / scale**2)
        names, signs = names_and_signs(core / volatility[:, None], replace(evidence, hierarchy=hierarchy))
        local = [
            factor
            for found in groups
            if hierarchy
            for factor in assembly.group_locals(
                found, variances.minor_variances(found.factors.series, recency), scale, assets, hierarchy
            )
        ]
        local += self._twins(cleaned, residuals, specific, assets.tolist())
        structure = assembly.packed(
            core * scale[:, None], covariance, local, self._remainder(residuals, weights, specific)
        )
        units = assembly.beta_units(structure) * np.r_[signs, np.ones(len(local))]
        structure = structure.rescaled_factors(units)
        scores = np.vstack([strong.series, weak.series, *(factor.series for factor in local)]).T * units

        if self._does("calibration"):
            ratio = calibration.shortfall(returns, cleaned, gaps, wide, in_market, recency, panel.periods_per_year)
            structure = calibration.with_common_beta(structure, in_market, ratio)
            scores = np.insert(scores, len(names), 0, axis=1)
            names.append(COMMON_BETA)
            if not in_market.all():
                notes.append(f"Far quieter than the market, so not calibrated with it: {listing(assets[~in_market])}.")
        return Estimate(structure, [*names, *(factor.name for factor in local)], scores, hierarchy, tuple(notes))

    def _twins(
        self, cleaned: Cleaned, residuals: Floats, specific: Floats, assets: list[object]
    ) -> list[assembly.Local]:
        """A factor for each set of share classes. What it takes leaves ``specific`` and ``residuals``, in place."""
        local = []
        for members, shared in links.twins(cleaned.z, residuals, cleaned.weights) if self._does("twins") else []:
            spread = np.sqrt(np.square(residuals[members]) @ cleaned.weights)
            series = (residuals[members] / spread[:, None]).mean(axis=0)
            loadings = shared * np.sqrt(specific[members])
            residuals[members] -= np.outer(shared * spread, series)
            specific[members] -= loadings**2
            size = np.mean(shared * spread * cleaned.scale[members] / loadings)
            name = f"Shared by {listing(sorted(str(assets[member]) for member in members), 3)}"
            local.append(assembly.Local(name, members, loadings, size * series, 1.0))
        return local

    def _remainder(self, residuals: Floats, weights: Floats, specific: Floats) -> BlockDiagonal:
        if len(specific) > _SMALL_UNIVERSE or not self._does("residual_correlation"):
            return BlockDiagonal(specific)
        block = links.residual_correlation(residuals, weights) * np.sqrt(np.outer(specific, specific))
        return BlockDiagonal.of(specific, [Block(np.arange(len(specific)), block)])
