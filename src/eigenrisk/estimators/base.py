"""What every estimator shares: the way from a user's frames to a ``RiskModel``."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import ClassVar

import pandas as pd

from eigenrisk.data.completion import Standardised, gap_notes, standardise
from eigenrisk.data.examination import examine
from eigenrisk.data.panel import Panel
from eigenrisk.data.universe import usable
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.labels import distinct
from eigenrisk.model.risk_model import RiskModel


@dataclass(frozen=True, eq=False)
class Evidence:
    """What an estimator works from. ``data`` is ``panel`` standardised and complete; ``hierarchy`` has its assets."""

    panel: Panel
    data: Standardised
    hierarchy: Hierarchy | None
    previous: RiskModel | None


@dataclass(frozen=True, eq=False)
class Estimate:
    """What an estimator finds. ``scores`` is dates x factors: the returns of the factors' portfolios, not centred."""

    structure: FactorCovariance
    factors: Sequence[str]
    scores: Floats
    hierarchy: Hierarchy | None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Estimator(ABC):
    """Frozen settings. A subclass adds its fields and ``estimate``."""

    uses_groups: ClassVar[bool] = False
    """Whether groups shape the covariance, and do not just label it."""

    def fit(
        self,
        returns: object,
        groups: object = None,
        *,
        periods_per_year: float | None = None,
        previous: RiskModel | None = None,
    ) -> RiskModel:
        """Fit a model on all the rows given.

        Parameters
        ----------
        returns
            Dates x assets of simple decimal returns: a pandas or polars frame, or an array. Histories may be ragged.
        groups
            Assets x levels, coarse to fine, or a Series or dict for one level.
        periods_per_year
            Needed only where there are no dates to tell it from.
        previous
            An earlier model, whose factors' names and signs are kept where they still apply. Risk is unaffected.
        """
        panel = usable(examine(returns, periods_per_year))
        data = standardise(panel.values)
        hierarchy = None if groups is None else Hierarchy.matched(groups, panel.assets)
        found = self.estimate(Evidence(panel, data, hierarchy, previous))
        unlabelled = hierarchy.notes if hierarchy and self.uses_groups else ()
        return RiskModel(
            found.structure,
            pd.Index(distinct(found.factors), name="factor", dtype=str),
            panel.noting(*gap_notes(panel, data.gappy), *unlabelled, *found.notes),
            found.scores,
            found.hierarchy,
            type(self).__name__,
            asdict(self),
        )

    @abstractmethod
    def estimate(self, evidence: Evidence) -> Estimate: ...
