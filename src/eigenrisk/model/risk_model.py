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
from eigenrisk.model.parts import NO_PARENT, ModelParts, Role, follow_the_market
from eigenrisk.model.term_structure import trading_days

FACTORS_SHOWN = 8


@dataclass(frozen=True, eq=False, repr=False)
class RiskModel(ModelParts, Displayed):
    """A forecast of the covariance ``loadings @ factor_covariance @ loadings.T + remainder``, per period.

    Labelled tables are built on request, and changing one does not change the model. Matrices and variances are per
    period, and volatilities are annualised decimals. ``factors`` is the factors' names, and ``estimator`` and
    ``settings`` say what fitted it.

    Examples
    --------
    >>> model = er.fit(*er.simulate(30, 300, ragged=False))
    >>> model.covariance().shape, model.periods_per_year
    ((30, 30), 252)
    >>> model.as_of == model.factor_returns.index[-1]
    True
    >>> model.factor_table.loc["Market", "role"]
    'market'
    >>> common = model.loadings @ model.factor_covariance @ model.loadings.T
    >>> np.allclose(np.diag(common) + model.specific_variance, model.volatilities**2 / 252)
    True
    >>> model.residuals.shape, model.groups.shape[0], model.funds
    ((300, 30), 30, {})
    """

    @property
    def assets(self) -> pd.Index:
        """The names, in the order of every table and array."""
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
        """The rows in a year, by which variances are annualised."""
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
        """Assets x factors: each asset's return for a return of one in the factor."""
        self._require_room(len(self.assets), "loadings")
        loadings = np.hstack([self.structure.core_loadings, self.structure.local_loadings.toarray()])
        return pd.DataFrame(loadings, self.assets, self.factors, copy=False)

    @property
    def factor_covariance(self) -> pd.DataFrame:
        """Factors x factors, per period."""
        self._require_room(len(self.factors), "factor covariance")
        matrix = bordered(self.structure.core_covariance, self.structure.local_variances)
        return pd.DataFrame(matrix, self.factors, self.factors, copy=False)

    @property
    def specific_variance(self) -> pd.Series:
        """By asset, the variance per period that the factors leave: the remainder's diagonal."""
        return pd.Series(self.structure.remainder.diagonal, self.assets, name="specific_variance")

    @property
    def volatilities(self) -> pd.Series:
        """Each asset's annualised volatility, as a decimal."""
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
        """One line on the estimator, the sizes and the dates."""
        return (
            f"{self.estimator} model of {counted(len(self.assets), 'asset')} "
            f"with {counted(len(self.factors), 'factor')}, from {counted(len(self.history.dates), 'date')} "
            f"to {day(self.as_of)} ({self.periods_per_year:g} a year)"
        )

    def summary(self) -> pd.DataFrame:
        """The factors that carry risk, largest first, with their mean share of an asset's variance, as a fraction.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> model.summary().index[0]
        'Market'
        """
        structure = self.structure
        precision = 1 / (structure.diagonal * len(self.assets))
        core = precision @ structure.core_loadings**2 * structure.core_covariance.diagonal()
        factors = NamedFactors.of(self)
        shares = pd.Series(factors.merged(np.r_[core, precision @ structure.local_root.power(2)]), factors.names)
        return shares[shares > 0].sort_values(ascending=False, kind="stable").to_frame("share of variance")

    def factor_paths(self, volatility: float = 0.1) -> pd.DataFrame:
        """Dates x factors: the value of 1 in each factor's portfolio, held at this annual ``volatility``.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> paths = model.factor_paths(0.2)
        >>> print(f"{paths.Market.pct_change().std() * 252**0.5:.2f}")
        0.20
        """
        if not 0 < volatility < np.inf:
            raise SettingError(f"volatility must be a positive decimal such as 0.1, not {volatility!r}.")
        spread = self.scores.std(axis=0, ddof=1) * np.sqrt(self.periods_per_year)
        returns = self.scores * (volatility / np.where(spread > 0, spread, np.inf))
        return pd.DataFrame(value_paths(returns, self.history.additive), self.history.dates, self.factors)

    def covariance(self) -> pd.DataFrame:
        """Assets x assets, per period. Times ``periods_per_year`` it is annual.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> np.allclose(np.diag(model.covariance()) * 252, model.volatilities**2)
        True
        """
        return pd.DataFrame(self.structure.dense(), self.assets, self.assets, copy=False)

    def correlation(self) -> pd.DataFrame:
        """Assets x assets, between -1 and 1.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> float(model.correlation().iloc[0, 0])
        1.0
        """
        matrix = np.clip(self.structure.correlation().dense(), -1, 1)
        np.fill_diagonal(matrix, 1)
        return pd.DataFrame(matrix, self.assets, self.assets, copy=False)

    def components(self, n_components: int | None = None) -> Components:
        """The components of the model's own correlation matrix: all, or the largest ``n_components``.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> model.components(3).vectors.shape
        (30, 3)
        """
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
        """The annualised volatility of a portfolio: a Series or dict of fractions, by asset. It is a decimal.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> name = model.assets[0]
        >>> bool(np.isclose(model.volatility({name: 0.5}), model.volatilities[name] / 2))
        True
        """
        vector = weight_vector(weights, self.assets, fractions=not self.history.additive)
        return float(np.sqrt(self.structure.variance(vector) * self.periods_per_year))

    def for_horizon(self, rows: int) -> Self:
        """The model whose covariance is the mean one per period over the next ``rows``. Only variances change.

        A fit looks a month ahead. An estimator without dynamics gives the same model for every horizon.

        Examples
        --------
        >>> returns, groups = er.simulate(40, 500, ragged=False)
        >>> returns.iloc[-5:] -= 0.03
        >>> model = er.fit(returns, groups)
        >>> tomorrow, year = (model.for_horizon(rows).volatilities.mean() for rows in (1, 252))
        >>> bool(tomorrow > model.volatilities.mean() > year)
        True
        """
        require_count("The horizon", rows)
        if self.term_structure is None:
            return self
        days = trading_days(rows, self.periods_per_year)
        structure, term = self.term_structure.moved(self.structure, follow_the_market(self.roles), days)
        return replace(self, structure=structure, term_structure=term)

    def subset(self, assets: Iterable[Hashable]) -> Self:
        """The same model of fewer assets, in the order given. Their covariance does not change.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> np.allclose(model.subset(model.assets[:5]).covariance(), model.covariance().iloc[:5, :5])
        True
        """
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
        """Write the whole model to one zip file, which ``eigenrisk.load`` reads back.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> model.save("model.zip")
        >>> er.load("model.zip").assets.equals(model.assets)
        True
        """
        storage.save(self, path)

    def to_csv(self, folder: str | PathLike[str]) -> None:
        """Write the model's tables as CSV files in ``folder``, all or none, and never over an edited file.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> model.to_csv("tables")
        >>> pd.read_csv("tables/loadings.csv").columns.tolist()
        ['asset', 'factor', 'loading']
        """
        export_csv(self, folder)

    def solve(self, x: Floats) -> Floats:
        """``inverse(covariance) @ x`` for an array in the order of ``assets``; a singular model is explained.

        The covariance is per period, and no assets x assets matrix is formed for a large model.

        Examples
        --------
        >>> model = er.fit(*er.simulate(30, 300, ragged=False))
        >>> np.allclose(model.covariance() @ model.solve(np.ones(30)), 1)
        True
        """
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
    """The `RiskModel` that ``model.save`` or ``eigenrisk fit`` wrote, bit for bit. Nothing in the file is ever run.

    Raises ``DataError`` for a file that is damaged, edited, of another kind or of a newer format.

    Examples
    --------
    >>> model = er.fit(*er.simulate(30, 300, ragged=False))
    >>> model.save("model.zip")
    >>> er.load("model.zip").covariance().equals(model.covariance())
    True
    """
    return RiskModel(**vars(storage.read(path)))


def require_model(given: RiskModel) -> None:
    if not isinstance(given, RiskModel):
        raise SettingError(f"Give a fitted model first, such as fit(returns), not a {type(given).__name__}.")
