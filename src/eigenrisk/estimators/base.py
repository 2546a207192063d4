"""What every estimator shares: the way from a user's frames to a ``RiskModel``."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import ClassVar, Self, final

import numpy as np
import pandas as pd

from eigenrisk.data.completion import Standardised, gap_notes, standardise
from eigenrisk.data.examination import examine
from eigenrisk.data.names import distinct
from eigenrisk.data.panel import Panel, Returns
from eigenrisk.data.universe import usable
from eigenrisk.errors import SettingError, require_choice
from eigenrisk.estimators.funds.finding import find_funds, stay_in_the_fit
from eigenrisk.estimators.funds.fund import Fund, Past
from eigenrisk.estimators.funds.joining import found_notes, with_fund_groups, with_funds
from eigenrisk.estimators.funds.known import Funds, known_funds
from eigenrisk.findings import Note, counted, notes_of
from eigenrisk.hierarchy.clustering import default_hierarchy
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import gram_eigenpairs
from eigenrisk.linalg.factor_rules import noise_degrees
from eigenrisk.linalg.threads import one_thread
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
    funds: tuple[Fund, ...] | None = ()
    """Those whose members are known. None where no others are to be sought either."""

    def among(self, columns: Integers) -> Self:
        """For these assets, none of them a fund."""
        if len(columns) == len(self.panel.assets):
            return self
        hierarchy = self.hierarchy and self.hierarchy.take(columns)
        return replace(self, panel=self.panel.columns(columns), hierarchy=hierarchy, funds=())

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
    """What `Estimator.estimate` returns. `Estimator` has an example of one in use.

    ``structure`` is the covariance per period, in the order of the evidence's assets, and ``factors`` names its
    factors. ``scores`` is dates x factors: the returns of the factors' portfolios, not centred.

    Examples
    --------
    >>> model = er.OrthogonalFactors(2).fit(*er.simulate(20, 200))
    >>> Estimate(model.structure, ["First", "Second"], model.scores, None).factors
    ['First', 'Second']
    """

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

    def among(self, columns: Integers) -> Self:
        hierarchy = self.hierarchy and self.hierarchy.take(columns)
        return replace(self, structure=self.structure.subset(columns), hierarchy=hierarchy)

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
    """Frozen settings, whose `fit` returns a `RiskModel`. A subclass adds its fields and `estimate`.

    Examples
    --------
    >>> class OneFactor(er.Estimator):
    ...     def estimate(self, evidence):
    ...         found = er.OrthogonalFactors(1).estimate(evidence)
    ...         return Estimate(found.structure, ["Common"], found.scores, evidence.hierarchy)
    >>> OneFactor().fit(*er.simulate(20, 200)).factors.tolist()
    ['Common']
    """

    uses_groups: ClassVar[bool] = False
    """Whether groups shape the covariance, and do not just label it."""
    least_returns: ClassVar[int | None] = None
    """The shortest history that it can use, if that is less than the shared rule's."""
    finds_funds: ClassVar[bool] = False
    """Whether it looks for columns that are mixes of other columns, and treats them as funds."""

    @final
    def fit(
        self,
        returns: Returns,
        groups: Groups | None = None,
        *,
        funds: Funds | None = None,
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
        funds
            Each fund's weights on its members, as in ``{"SPY": weights}``. A fund needs no column of returns, and may
            hold cash, other funds and assets outside ``returns``. The default model also finds funds that are not
            named here, unless this is False.
        periods_per_year
            Needed only where there are no dates to tell it from.
        previous
            An earlier model, whose factors' names and signs are kept where they still apply. Risk is unaffected.

        Returns
        -------
        RiskModel
            The forecast covariance per period. Its ``notes`` name any asset that was left out.

        Examples
        --------
        >>> returns, groups = er.simulate(40, 300, ragged=False)
        >>> basket = dict.fromkeys(returns.columns[:10], 0.1)
        >>> model = er.LedoitWolf().fit(returns, groups, funds={"TEN": basket})
        >>> round(model.volatility({"TEN": 1}) / model.volatility(basket), 4)
        1.0
        """
        panel = usable(examine(returns, periods_per_year), least=self.least_returns)
        if previous is not None and not isinstance(previous, RiskModel):
            raise SettingError(f"previous must be an earlier RiskModel, not a {type(previous).__name__}.")
        known: tuple[Fund, ...] | None = None if funds is False else ()
        if funds is not None and funds is not False:
            panel, known = known_funds(panel, funds)
        hierarchy = None if groups is None else Hierarchy.matched(groups, panel.assets)
        return self.model_from(Evidence(panel, hierarchy, previous, funds=known))

    def model_from(self, evidence: Evidence) -> RiskModel:
        """As `fit`, from returns that are already checked and a universe that is already chosen."""
        (found, hierarchy), panel = self._through_funds(evidence), evidence.panel
        unlabelled = hierarchy.notes if hierarchy and self.uses_groups else ()
        history = panel.noting(*gap_notes(panel, panel.counts < len(panel.dates)), *unlabelled)
        return found.model(history, type(self).__name__, asdict(self))

    def _through_funds(self, evidence: Evidence) -> tuple[Estimate, Hierarchy | None]:
        """`estimate` on the assets that are no funds, with the funds then added; and the groups that it was given."""
        known, assets, more = evidence.funds or (), evidence.panel.assets, list[Fund]()
        plain = np.delete(np.arange(len(assets)), [fund.column for fund in known])
        found = self.estimate(members := evidence.among(plain))
        if self.finds_funds and evidence.funds is not None:
            with one_thread():
                more = find_funds(Past(members.panel), found.structure, found.scores)
        if more:
            keep = np.delete(np.arange(len(plain)), [fund.column for fund in more])
            members = members.among(keep)
            found = found.among(keep) if stay_in_the_fit(more, found.structure) else self.estimate(members)
            more = [replace(fund, column=int(plain[fund.column]), members=plain[fund.members]) for fund in more]
            plain = plain[keep]
        if funds := [*known, *more]:
            structure = with_funds(found.structure, plain, funds, past := Past(evidence.panel))
            hierarchy = found.hierarchy and with_fund_groups(found.hierarchy, evidence.hierarchy, plain, funds, assets)
            notes = [*found.notes, *found_notes(more, structure, past)]
            found = replace(found, structure=structure, hierarchy=hierarchy, notes=notes)
        return found, members.hierarchy

    @abstractmethod
    def estimate(self, evidence: Evidence) -> Estimate:
        """The covariance per period of all the assets in ``evidence``, in their order. It never sees a fund."""
