"""The labelled, immutable result of every estimator."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Self

import numpy as np
import pandas as pd

from eigenrisk.components.principal import Components, kept
from eigenrisk.data.completion import Standardised, spans, standardise
from eigenrisk.data.names import match_names
from eigenrisk.data.panel import value_paths
from eigenrisk.data.weights import ByAsset, weight_vector
from eigenrisk.display import Displayed
from eigenrisk.errors import DataError, NumericalError, SettingError, require_count
from eigenrisk.findings import Note, counted, day
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.blocks import bordered
from eigenrisk.linalg.inverse import SingularMatrixError
from eigenrisk.linalg.look_through import LookThrough
from eigenrisk.linalg.memory import require_room
from eigenrisk.linalg.spectrum import BETWEEN, GroupSpectrum, spectrum
from eigenrisk.model import storage
from eigenrisk.model.export import export_csv
from eigenrisk.model.factors import NamedFactors
from eigenrisk.model.parts import NO_PARENT, ModelParts, Role

FACTORS_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class RiskModel(ModelParts, Displayed):
    """A forecast of the covariance ``loadings @ factor_covariance @ loadings.T + remainder``, per period.

    Labelled tables are built on request, and changing one does not change the model.
    """

    @property
    def assets(self) -> pd.Index:
        return self.history.assets

    @property
    def groups(self) -> pd.DataFrame | None:
        """Assets x levels, coarse to fine: the groups given, or the clusters found."""
        return None if self.hierarchy is None else self.hierarchy.frame.copy()

    @property
    def funds(self) -> dict[Hashable, pd.Series]:
        """By fund, given or found: its weights on the model's other assets, as fractions, largest first."""
        if not isinstance(remainder := self.structure.remainder, LookThrough):
            return {}
        rows = zip(self.assets[remainder.is_mix], remainder.weights[remainder.is_mix], strict=True)
        held = {fund: pd.Series(row.data, self.assets[row.indices], name="weight") for fund, row in rows}
        return {fund: weights.sort_values(ascending=False, kind="stable") for fund, weights in held.items()}

    @property
    def as_of(self) -> Hashable:
        """The last date that it saw."""
        last: Hashable = self.history.dates[-1]
        return last

    @property
    def periods_per_year(self) -> float:
        return self.history.periods_per_year

    @property
    def notes(self) -> tuple[Note, ...]:
        """Whatever was dropped, clipped or assumed."""
        return self.history.notes

    @property
    def factor_table(self) -> pd.DataFrame:
        """By factor: its ``role``, such as market, statistical or group, and the ``parent`` that it is nested in."""
        parents = self.factors.take(self.parents).where(self.parents != NO_PARENT)
        return pd.DataFrame({"role": self.roles, "parent": parents}, self.factors)

    @property
    def loadings(self) -> pd.DataFrame:
        """Assets x factors."""
        self._require_room(len(self.assets), "loadings")
        loadings = np.hstack([self.structure.core_loadings, self.structure.local_loadings.toarray()])
        return pd.DataFrame(loadings, self.assets, self.factors, copy=False)

    @property
    def factor_covariance(self) -> pd.DataFrame:
        self._require_room(len(self.factors), "factor covariance")
        matrix = bordered(self.structure.core_covariance, self.structure.local_variances)
        return pd.DataFrame(matrix, self.factors, self.factors, copy=False)

    @property
    def specific_variance(self) -> pd.Series:
        """The variance that the factors leave: the remainder's diagonal."""
        return pd.Series(self.structure.remainder.diagonal, self.assets, name="specific_variance")

    @property
    def volatilities(self) -> pd.Series:
        """Each asset's annualised volatility."""
        return pd.Series(np.sqrt(self.structure.diagonal * self.periods_per_year), self.assets, name="volatility")

    @property
    def factor_returns(self) -> pd.DataFrame:
        """Dates x factors, centred. They are in the factors' own units, so use ``factor_paths`` to compound them."""
        return pd.DataFrame(self.scores - self.scores.mean(axis=0), self.history.dates, self.factors, copy=False)

    @property
    def residuals(self) -> pd.DataFrame:
        """Dates x assets: centred returns less the factors' part. Missing for a gap and the return that spans it."""
        fitted = self.structure.response(self.factor_returns.to_numpy().T).T
        residuals = self.history.values - self.standardised.mean - fitted
        residuals[spans(~np.isnan(residuals)) > 1] = np.nan
        return pd.DataFrame(residuals, self.history.dates, self.assets, copy=False)

    @cached_property
    def standardised(self) -> Standardised:
        """The history as a complete matrix."""
        return standardise(self.history.values)

    @property
    def title(self) -> str:
        return (
            f"{self.estimator} model of {counted(len(self.assets), 'asset')} "
            f"with {counted(len(self.factors), 'factor')}, from {counted(len(self.history.dates), 'date')} "
            f"to {day(self.as_of)} ({self.periods_per_year:g} a year)"
        )

    def summary(self) -> pd.DataFrame:
        """The factors that carry risk, largest first, with their mean share of an asset's variance."""
        structure = self.structure
        precision = 1 / (structure.diagonal * len(self.assets))
        core = precision @ structure.core_loadings**2 * structure.core_covariance.diagonal()
        factors = NamedFactors.of(self)
        shares = pd.Series(factors.merged(np.r_[core, precision @ structure.local_root.power(2)]), factors.names)
        return shares[shares > 0].sort_values(ascending=False, kind="stable").to_frame("share of variance")

    def factor_paths(self, volatility: float = 0.1) -> pd.DataFrame:
        """Dates x factors: the value of 1 in each factor's portfolio, held at this annual ``volatility``."""
        if not 0 < volatility < np.inf:
            raise SettingError(f"volatility must be a positive decimal such as 0.1, not {volatility!r}.")
        spread = self.scores.std(axis=0, ddof=1) * np.sqrt(self.periods_per_year)
        returns = self.scores * (volatility / np.where(spread > 0, spread, np.inf))
        return pd.DataFrame(value_paths(returns, self.history.additive), self.history.dates, self.factors)

    def covariance(self) -> pd.DataFrame:
        """Assets x assets, per period."""
        return pd.DataFrame(self.structure.dense(), self.assets, self.assets, copy=False)

    def correlation(self) -> pd.DataFrame:
        matrix = np.clip(self.structure.correlation().dense(), -1, 1)
        np.fill_diagonal(matrix, 1)
        return pd.DataFrame(matrix, self.assets, self.assets, copy=False)

    def components(self, n_components: int | None = None) -> Components:
        """The components of the model's own correlation matrix."""
        if n_components is not None:
            require_count("n_components", n_components)
        pairs = spectrum(self.structure.correlation(), n_components)
        count, short = kept(len(pairs.values), n_components)
        homes = None
        if isinstance(pairs, GroupSpectrum) and (self.roles == Role.GROUP).all():
            names = self.factors.tolist()
            homes = tuple(None if home == BETWEEN else names[home] for home in pairs.home.tolist())
        scale, notes = np.sqrt(self.structure.diagonal), (*self.notes, *short)
        return Components(pairs, count, len(self.assets), scale, self.history, self.hierarchy, homes, notes)

    def volatility(self, weights: ByAsset) -> float:
        """The annualised volatility of a portfolio: a Series or dict of fractions, by asset."""
        vector = weight_vector(weights, self.assets, fractions=not self.history.additive)
        return float(np.sqrt(self.structure.variance(vector) * self.periods_per_year))

    def subset(self, assets: Iterable[Hashable]) -> Self:
        """The same model of fewer assets, in the order given."""
        names = pd.Index([assets] if isinstance(assets, str) else list(assets))
        keep = match_names(names, self.assets)
        if (keep < 0).any():
            raise DataError(
                t"The model does not cover {names[keep < 0]:assets}. See model.assets and model.notes.",
                code="uncovered",
            )
        if not len(keep) or len(np.unique(keep)) < len(keep):
            raise SettingError("A subset needs at least one asset, and none twice.")
        history = self.history.columns(keep)
        hierarchy = self.hierarchy and Hierarchy(self.hierarchy.frame.iloc[keep])
        return replace(self, structure=self.structure.subset(keep), history=history, hierarchy=hierarchy)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the whole model to one zip file, which ``eigenrisk.load`` reads back."""
        storage.save(self, path)

    def to_csv(self, folder: str | PathLike[str]) -> None:
        """Write the model's tables as CSV files in ``folder``."""
        export_csv(self, folder)

    def solve(self, x: Floats) -> Floats:
        """``inverse(covariance) @ x`` for an array in the order of ``assets``; a singular model is explained."""
        with self.explaining_singularity():
            return self.structure.solve(x)

    @contextmanager
    def explaining_singularity(self) -> Iterator[None]:
        """Turns a failure to invert the covariance into an error that names the assets or the lack of dates."""
        try:
            yield
        except SingularMatrixError as singular:
            raise NumericalError(self._why_singular(singular.riskless)) from None

    def _why_singular(self, riskless: Floats | None) -> Note:
        n_periods, n_assets = self.history.values.shape
        cause = f"{counted(n_periods, 'date')} cannot pin down {counted(n_assets, 'asset')}"
        remedy = "Use more dates"
        if riskless is not None:
            size = np.abs(riskless)
            involved = self.assets[size > 0.1 * size.max()]
            if n_assets < n_periods or len(involved) <= 3:
                cause, remedy = (
                    Note("singular", t"a combination of {involved:assets} has no risk"),
                    "Leave one of them out",
                )
        return Note(
            "singular",
            t"The {self.estimator} covariance is singular, so it gives no weights: {cause}. "
            t"{remedy}, or use the default model or LedoitWolf.",
        )

    def _require_room(self, rows: int, what: str) -> None:
        remedy = "model.structure holds the same numbers in sparse form."
        require_room(rows * len(self.factors), f"The {what} as a dense table", remedy)

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.title, self.summary().head(FACTORS_SHOWN)


def load(path: str | PathLike[str]) -> RiskModel:
    """Read a model that ``model.save`` or ``eigenrisk fit`` wrote. Nothing in the file is ever run."""
    return RiskModel(**vars(storage.read(path)))


def require_model(given: RiskModel) -> None:
    if not isinstance(given, RiskModel):
        raise SettingError(f"Give a fitted model first, such as fit(returns), not a {type(given).__name__}.")
