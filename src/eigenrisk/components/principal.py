"""Principal components, of the data or of a model, and the portfolios that they stand for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd

from eigenrisk.components.labels import label_components
from eigenrisk.data.completion import Standardised, gap_notes, standardise
from eigenrisk.data.examination import examine
from eigenrisk.data.panel import UNDATED, Panel, Returns, value_paths
from eigenrisk.data.universe import usable
from eigenrisk.display import Displayed
from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.findings import Note, counted, listing
from eigenrisk.hierarchy.levels import Groups, Hierarchy
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.eigen import gram_eigenpairs, positive_signs
from eigenrisk.linalg.spectrum import Eigenpairs, Spectrum

Scaling = Literal["gross", "variance", "sum"]
_MOST_LEVERAGE = 10


@dataclass(frozen=True, eq=False, repr=False)
class Components(Displayed):
    """Eigenpairs of a correlation or covariance matrix, largest first, named ``PC1``, ``PC2`` and so on.

    This is the result of `pca` and of ``RiskModel.components``.

    Examples
    --------
    >>> returns, groups = er.simulate(18, 500, ragged=False)
    >>> components = er.pca(returns, 3, groups=groups)
    >>> components.labels["PC1"], components.vectors.shape
    ('Market', (18, 3))
    >>> components.portfolios.abs().sum().round(6).tolist()
    [1.0, 1.0, 1.0]
    """

    spectrum: Spectrum
    """The eigenpairs as arrays; `eigenvalues` and `vectors` label them."""
    count: int
    """The number of components."""
    total: float
    """The matrix's trace, in the unit of `eigenvalues`."""
    scale: Floats
    """What each asset's returns were divided by: its volatility, or 1 for the covariance matrix."""
    history: Panel
    """The returns that they were found in."""
    hierarchy: Hierarchy | None = None
    """The groups that label them, if any."""
    homes: tuple[str | None, ...] | None = None
    """For HPCA, the group that each component lies inside; ``None`` for one between groups."""
    notes: tuple[Note, ...] = ()
    """What was dropped or assumed."""

    def __len__(self) -> int:
        return self.count

    def head(self, count: int) -> Self:
        """The first ``count`` components, or all if there are fewer, as `Components`."""
        require_count("count", count)
        return replace(self, count=min(count, self.count))

    @cached_property
    def names(self) -> pd.Index:
        """``PC1``, ``PC2`` and so on."""
        return pd.Index([f"PC{rank}" for rank in range(1, self.count + 1)], name="component")

    @property
    def eigenvalues(self) -> pd.Series:
        """By component: a pure number for a correlation matrix, and a variance per period for a covariance matrix."""
        return pd.Series(self.spectrum.values[: self.count], self.names, name="eigenvalue")

    @property
    def explained(self) -> pd.Series:
        """Each component's share of the total variance, as a fraction."""
        return (self.eigenvalues / self.total).rename("explained")

    @property
    def vectors(self) -> pd.DataFrame:
        """Assets x components. Each has unit length, and entries that sum to a positive number."""
        return pd.DataFrame(self._vectors, self.history.assets, self.names)

    @property
    def labels(self) -> pd.Series:
        """What each component means, such as "Market" or "Energy vs Utilities"."""
        labels = label_components(self._vectors, self.history.assets, self.hierarchy, self.homes)
        return pd.Series([label.text for label in labels], self.names, name="label")

    @property
    def origins(self) -> pd.Series | None:
        """For HPCA, "between groups" or "inside" a named group; ``None`` for other components."""
        if self.homes is None:
            return None
        origins = ["between groups" if home is None else f"inside {home}" for home in self.homes[: self.count]]
        return pd.Series(origins, self.names, name="origin")

    @property
    def portfolios(self) -> pd.DataFrame:
        """Assets x components: the eigenportfolios (Avellaneda and Lee, 2010), whose absolute weights sum to one."""
        return self.weights()

    def weights(self, scaling: Scaling = "gross") -> pd.DataFrame:
        """Assets x components: weights scaled to unit gross exposure, to unit variance per period, or to sum to one.

        Beyond the first, an eigenportfolio's longs and shorts nearly cancel, so ``"sum"`` is refused wherever
        it would take more than ten times leverage.
        """
        require_choice("scaling", scaling, get_args(Scaling))
        weights = self._vectors / self.scale[:, None]
        gross = np.abs(weights).sum(axis=0)
        if scaling == "gross":
            return pd.DataFrame(weights / gross, self.history.assets, self.names)
        if scaling == "sum":
            divisor = weights.sum(axis=0)
            unsafe = np.abs(divisor) * _MOST_LEVERAGE < gross
        else:
            divisor = np.sqrt(self.spectrum.values[: self.count])
            unsafe = divisor < 1e-7 * divisor[0]
        if unsafe.any():
            raise SettingError(
                f"The {scaling} of {listing(self.names[unsafe])} is too near zero to scale to one. "
                'Use scaling="gross", or keep only the earlier components with head().'
            )
        return pd.DataFrame(weights / divisor, self.history.assets, self.names)

    @property
    def returns(self) -> pd.DataFrame:
        """Dates x components: the decimal returns per period of ``portfolios``, rebalanced every period."""
        returns = self._standardised.portfolio_returns(self.portfolios.to_numpy())
        return pd.DataFrame(returns, self.history.dates, self.names)

    @property
    def paths(self) -> pd.DataFrame:
        """Dates x components: the value of 1 invested in each of ``portfolios``. Changes in levels add up from 0."""
        return pd.DataFrame(value_paths(self.returns.to_numpy(), self.history.additive), self.history.dates, self.names)

    def summary(self) -> pd.DataFrame:
        """Components x ``label``, ``eigenvalue``, fractions ``explained`` and ``cumulative``, and HPCA's ``origin``."""
        columns = [self.labels, self.eigenvalues, self.explained, self.explained.cumsum().rename("cumulative")]
        return pd.concat(columns if self.origins is None else [*columns, self.origins], axis=1)

    @cached_property
    def _vectors(self) -> Floats:
        vectors = self.spectrum.vectors(self.count)
        return vectors * positive_signs(vectors, self.history.assets)

    @cached_property
    def _standardised(self) -> Standardised:
        return standardise(self.history.values)

    def _display(self) -> tuple[str, pd.DataFrame]:
        title = f"{counted(self.count, 'component')} of {counted(len(self.history.assets), 'asset')}"
        return title, self.head(10).summary()


def kept(available: int, n_components: int | None) -> tuple[int, tuple[Note, ...]]:
    """How many components to give, and a note if that is fewer than were asked for."""
    if n_components is None or n_components <= available:
        return n_components or available, ()
    words = f"These assets and dates have only {counted(available, 'component')}, not {n_components}."
    return available, (Note("few_components", words),)


def pca(
    returns: Returns,
    n_components: int | None = None,
    *,
    scale: bool | None = None,
    groups: Groups | None = None,
    periods_per_year: float | None = None,
) -> Components:
    """Principal components of returns.

    Parameters
    ----------
    returns
        Dates x assets. Histories may be ragged.
    n_components
        How many to keep. By default, all that have any variance.
    scale
        ``True`` for the correlation matrix, ``False`` for the covariance matrix. The default is the correlation
        matrix, except for changes in levels (yields, spreads), which share a unit already.
    groups
        Assets x levels, used to label the components.
    periods_per_year
        For returns without dates. It only sets how long a price must stand still to count as stale.

    Returns
    -------
    Components
        Eigenvalues, unit eigenvectors, labels and eigenportfolios. Shares of variance are fractions.

    Examples
    --------
    >>> returns, _ = er.simulate(18, 500, ragged=False)
    >>> components = er.pca(returns)
    >>> round(float(components.eigenvalues.sum()), 6)  # the trace of a correlation matrix
    18.0
    >>> components.explained.head(2).round(2).to_dict()
    {'PC1': 0.4, 'PC2': 0.1}
    """
    if n_components is not None:
        require_count("n_components", n_components)
    require_choice("scale", scale, (True, False, None))
    panel = usable(examine(returns, periods_per_year, undated=UNDATED), live_only=False)
    data = standardise(panel.values)
    if not panel.additive if scale is None else scale:
        rows, divisor = data.z, data.volatility
    else:
        rows, divisor = data.z * data.volatility, np.ones(len(panel.assets))
    values, vectors = gram_eigenpairs(rows, min(n_components or data.degrees, data.degrees))
    count, short = kept(len(values), n_components)
    hierarchy = None if groups is None else Hierarchy.matched(groups, panel.assets)
    notes = (*panel.notes, *gap_notes(panel, data.gappy), *(hierarchy.notes if hierarchy else ()), *short)
    total = float(np.sum((data.volatility / divisor) ** 2))
    return Components(Eigenpairs(values / data.degrees, vectors), count, total, divisor, panel, hierarchy, notes=notes)
