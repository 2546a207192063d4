"""What every estimator shares: the way from a user's frames to a ``RiskModel``."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import ClassVar, final

import numpy as np
import pandas as pd

from eigenrisk.data.completion import Standardised, gap_notes, standardise
from eigenrisk.data.examination import examine
from eigenrisk.data.names import distinct
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.data.universe import usable
from eigenrisk.errors import SettingError, require_choice
from eigenrisk.findings import Note, counted, notes_of
from eigenrisk.hierarchy.clustering import default_hierarchy
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import gram_eigenpairs
from eigenrisk.linalg.factor_rules import noise_degrees
from eigenrisk.model.parts import NO_PARENT, Role
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.model.term_structure import TermStructure


@dataclass(frozen=True, eq=False)
class Evidence:
    """What an estimator works from. ``hierarchy`` has the panel's assets."""

    panel: Panel
    hierarchy: Hierarchy | None
    previous: RiskModel | None = None
    named: bool = True
    """False where only the covariance will be used, so that factors need no name, sign or unit."""

    @cached_property
    def data(self) -> Standardised:
        """The panel, standardised and complete."""
        return standardise(self.panel.values)

    @cached_property
    def principal(self) -> tuple[Floats, Floats, Floats]:
        """The sample covariance's non-zero eigenvalues, their eigenvectors, and those vectors' returns."""
        values, vectors = gram_eigenpairs(self.data.z * self.data.volatility, self.data.degrees)
        return values / self.data.degrees, vectors, self.data.portfolio_returns(vectors)

    @property
    def noise_degrees(self) -> float:
        """The dates less one, or fewer where short histories raise the noise in the spectrum."""
        return noise_degrees(~np.isnan(self.panel.values)) if self.data.gappy.any() else self.data.degrees

    def groups_or_clusters(self, n_clusters: tuple[int, ...] | None = None) -> tuple[Hierarchy, list[Note]]:
        """The groups given, or else clusters found in these returns, with a note."""
        if self.hierarchy:
            return self.hierarchy, []
        clusters = default_hierarchy(self.data.z, self.panel.assets, n_clusters)
        return clusters, [
            Note("clustered", f"No groups were given, so found {counted(len(clusters.levels[-1].names), 'cluster')}.")
        ]


@dataclass(frozen=True, eq=False)
class Estimate:
    """What an estimator finds. ``scores`` is dates x factors: the returns of the factors' portfolios, not centred."""

    structure: FactorCovariance
    factors: Sequence[str]
    scores: Floats
    hierarchy: Hierarchy | None
    notes: Sequence[str] = ()
    roles: Sequence[str] | None = None
    """For each factor: ``"market"``, ``"group"`` or another `Role`. By default ``"statistical"``."""
    parents: Sequence[int] | None = None
    """For each factor, the position of the one that it is nested in, or -1. By default none has one."""
    term_structure: TermStructure | None = None

    def model(self, history: Panel, estimator: str, settings: Mapping[str, Hashable]) -> RiskModel:
        count = self.structure.n_factors
        roles = np.array([Role.STATISTICAL] * count if self.roles is None else self.roles, dtype=str)
        parents = np.array([NO_PARENT] * count if self.parents is None else self.parents, dtype=np.intp)
        for role in set(roles.tolist()):
            require_choice("A factor's role", role, [each.value for each in Role])
        if (
            not len(self.factors) == len(roles) == len(parents) == count
            or (parents[roles == Role.CALIBRATION] < 0).any()
        ):
            raise SettingError("An estimate needs one name, role and parent for each factor, and calibration a parent.")
        self.scores.flags.writeable = False
        names = pd.Index(distinct(self.factors), name="factor", dtype=str)
        history = history.noting(*notes_of(self.notes, "estimator"))
        return RiskModel(
            self.structure,
            names,
            roles,
            parents,
            history,
            self.scores,
            self.hierarchy,
            estimator,
            settings,
            self.term_structure,
        )


@dataclass(frozen=True)
class Estimator(ABC):
    """Frozen settings. A subclass adds its fields and ``estimate``."""

    uses_groups: ClassVar[bool] = False
    """Whether groups shape the covariance, and do not just label it."""
    least_returns: ClassVar[int | None] = None
    """The shortest history that it can use, if that is less than the shared rule's."""

    @final
    def fit(
        self,
        returns: Returns,
        groups: Groups | None = None,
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
        panel = usable(examine(returns, periods_per_year), least=self.least_returns)
        if previous is not None and not isinstance(previous, RiskModel):
            raise SettingError(f"previous must be an earlier RiskModel, not a {type(previous).__name__}.")
        hierarchy = None if groups is None else Hierarchy.matched(groups, panel.assets)
        return self.model_from(Evidence(panel, hierarchy, previous))

    def model_from(self, evidence: Evidence) -> RiskModel:
        """As `fit`, from returns that are already checked and a universe that is already chosen."""
        found, panel, hierarchy = self.estimate(evidence), evidence.panel, evidence.hierarchy
        unlabelled = hierarchy.notes if hierarchy and self.uses_groups else ()
        history = panel.noting(*gap_notes(panel, panel.counts < len(panel.dates)), *unlabelled)
        return found.model(history, type(self).__name__, asdict(self))

    @abstractmethod
    def estimate(self, evidence: Evidence) -> Estimate: ...
