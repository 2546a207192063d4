"""``NestedFactors``: the stages, in order."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.naming import continued
from eigenrisk.estimators.nested.cleaning import clean
from eigenrisk.estimators.nested.constants import STEPS, Constants
from eigenrisk.estimators.nested.labelling import label
from eigenrisk.estimators.nested.loadings import find_loadings
from eigenrisk.estimators.nested.recency import Recency
from eigenrisk.estimators.nested.risks import risk_of
from eigenrisk.findings import Note
from eigenrisk.linalg.threads import one_thread

_NOTED = 0.1
"""From here on, being pinned changes an asset's risk enough to say so."""
_THREADS_FROM = 500_000
"""Returns in all, from which BLAS threads pay."""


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
        ``"group_factors"``, ``"weak_factors"``, ``"fast_variances"``, ``"timing"``, ``"drawdown"``,
        ``"pinned_prices"``, ``"styles"``, ``"twins"``, ``"residual_correlation"`` or ``"calibration"``.

    Examples
    --------
    >>> returns, groups = er.simulate(60, 400)
    >>> model = er.NestedFactors(slow_months=6, without="styles").fit(returns, groups)
    >>> sorted(set(model.factor_table["role"]))
    ['calibration', 'group', 'market', 'statistical']
    """

    slow_months: float = 10.0
    fast_months: float = 1.5
    depth: int | None = None
    without: tuple[str, ...] = ()

    uses_groups: ClassVar[bool] = True
    finds_funds: ClassVar[bool] = True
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

    @property
    def constants(self) -> Constants:
        switches: dict[str, Any] = {name: off for step in self.without for name, off in STEPS[step].items()}
        return Constants(**switches)

    def estimate(self, evidence: Evidence) -> Estimate:
        panel, hierarchy, constants, notes = evidence.panel, evidence.hierarchy, self.constants, list[Note]()
        if clustered := hierarchy is None and len(panel.assets) >= 4:
            counts = tuple(max(2, len(panel.assets) // size) for size in constants.cluster_sizes)
            hierarchy, notes = evidence.groups_or_clusters(counts)
            evidence = replace(evidence, hierarchy=hierarchy)
        recency = Recency.of(len(panel.dates), panel.periods_per_year, self.slow_months, self.fast_months, constants)
        with one_thread(unless=panel.values.size > _THREADS_FROM):
            cleaned = clean(panel.values, hierarchy.levels[: self.depth] if hierarchy else (), recency, constants)
            found = find_loadings(cleaned, hierarchy, self.depth, clustered, constants)
            risks = risk_of(found, cleaned, panel, None if clustered else hierarchy, constants)
            estimate = continued(label(risks, found, cleaned, evidence), evidence)

        if len(names := panel.assets[cleaned.clipped]):
            notes.append(
                Note("clipped", t"Clipped extreme returns, which count in part, for {names:count}: {names:assets}.")
            )
        if len(names := panel.assets[found.regrouped]):
            notes.append(Note("regrouped", t"Modelled in the group of a near-identical asset: {names:assets}."))
        if len(names := panel.assets[risks.pinned >= _NOTED]):
            words = (
                t"Quiet prices that look pinned by a merger or takeover get the risk of a jump, for {names:count}: "
                t'{names:assets}. If they are safe, give without="pinned_prices".'
            )
            notes.append(Note("pinned", words))
        if constants.calibrates and len(names := panel.assets[risks.membership < 0.5]):
            notes.append(Note("quiet", t"Too quiet to be calibrated with the market: {names:assets}."))
        return replace(estimate, notes=notes)
