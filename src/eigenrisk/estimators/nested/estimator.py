"""``NestedFactors``: the steps, in order."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import ClassVar

import numpy as np

from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.naming import continued
from eigenrisk.estimators.nested import assembly, calibration, factors, links, variances
from eigenrisk.estimators.nested.cleaning import clean, per_period
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.findings import Note
from eigenrisk.linalg.blocks import BlockDiagonal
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
_SMALL_UNIVERSE = 150
_THREADS_FROM = 500_000
"""Returns in all, from which BLAS threads pay."""
_CLUSTER_SIZES = (30, 6)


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
        n_assets, notes = len(evidence.panel.assets), list[Note]()
        clustered = evidence.hierarchy is None and n_assets >= 4
        if clustered:
            counts = tuple(max(2, n_assets // size) for size in _CLUSTER_SIZES)
            clusters, notes = evidence.groups_or_clusters(counts)
            evidence = replace(evidence, hierarchy=clusters)
        with one_thread(unless=evidence.panel.values.size > _THREADS_FROM):
            return continued(self._estimate(evidence, clustered, notes), evidence)

    def _estimate(self, evidence: Evidence, clustered: bool, notes: list[Note]) -> Estimate:
        panel, hierarchy = evidence.panel, evidence.hierarchy
        levels = hierarchy.levels[: self.depth] if hierarchy else ()
        recency = Recency.of(len(panel.values), panel.periods_per_year, self.slow_months, self.fast_months)
        if not self._does("fast_variances"):
            recency = Recency(recency.slow, recency.slow)
        returns, gaps = per_period(panel.values, levels)
        cleaned = clean(returns, gaps, recency, clip=self._does("clipping"), discount=self._does("turbulence"))
        z, scale, weights = cleaned.z, cleaned.scale, cleaned.weights
        if cleaned.wild.any():
            names = panel.assets[cleaned.wild]
            notes.append(
                Note("clipped", t"Clipped extreme returns, which count in part, for {names:count}: {names:assets}.")
            )

        wide, shares = factors.market_wide(cleaned)
        strong, residuals = factors.take_strong(z, wide, shares)
        if self._does("beta_drift"):
            strong.loadings[:, 0] += np.sqrt(shares[0]) * factors.beta_drift(z, wide, weights, recency)
        twins = links.twins(z, residuals, weights) if self._does("twins") else []
        if hierarchy and (moves := links.parted(hierarchy, twins)):
            hierarchy = hierarchy.take(np.array([moves.get(asset, asset) for asset in range(len(z))]))
            levels = hierarchy.levels[: self.depth]
            notes.append(
                Note(
                    "regrouped",
                    t"Modelled in the group of a near-identical asset: {panel.assets[sorted(moves)]:assets}.",
                )
            )
        grouped = levels if self._does("group_factors") else ()
        groups, weak = factors.take_minor(
            residuals, weights, grouped, clustered=clustered, weak=self._does("weak_factors")
        )

        in_market = calibration.in_the_market(returns, gaps, cleaned, wide) | panel.additive
        strong_covariance, unearned = variances.strong_covariance(strong, recency, cleaned.effective_rows)
        specific = variances.specific_variances(residuals, returns, unearned, cleaned, gaps, recency, in_market)
        shared = [(members, links.take_shared(residuals, members, specific, weights)) for members in twins]
        remainder = BlockDiagonal(specific)
        if len(specific) <= _SMALL_UNIVERSE and self._does("residual_correlation"):
            remainder = links.linked_remainder(residuals, weights, specific)

        local = assembly.local_factors(groups, shared, recency, evidence, hierarchy.levels if hierarchy else ())
        found = assembly.assembled(strong, strong_covariance, weak, local, remainder, recency, scale, evidence)
        if not self._does("calibration"):
            return replace(found, notes=tuple(notes))

        ratio = calibration.shortfall(returns, cleaned, gaps, wide, in_market, recency)
        if not in_market.all():
            notes.append(
                Note("quiet", t"Too quiet to be calibrated with the market: {panel.assets[~in_market]:assets}.")
            )
        last = found.structure.n_core
        return Estimate(
            calibration.with_common_beta(found.structure, in_market, ratio, panel.additive),
            [*found.factors[:last], COMMON_BETA, *found.factors[last:]],
            np.insert(found.scores, last, 0, axis=1),
            found.hierarchy,
            tuple(notes),
        )
