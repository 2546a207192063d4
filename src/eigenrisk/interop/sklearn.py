"""A covariance estimator and a transformer for scikit-learn."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.covariance import EmpiricalCovariance
from sklearn.utils.validation import _check_feature_names_in, check_array, check_is_fitted, validate_data

from eigenrisk.components.principal import pca
from eigenrisk.data.examination import examine
from eigenrisk.data.frames import Frame
from eigenrisk.data.panel import UNDATED, Panel, Returns
from eigenrisk.errors import DataError, require_choice
from eigenrisk.estimators.hpca import HPCA
from eigenrisk.findings import listing
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.interop.fitting import FitsModel, TakesGaps
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.density import log_density


@dataclass(eq=False, repr=False)
class RiskCovariance(FitsModel, EmpiricalCovariance):  # type: ignore[misc]
    """Any of eigenrisk's estimators as a scikit-learn covariance. ``model_`` is the fitted ``RiskModel``.

    ``covariance_`` and ``location_`` are per period, in the units of the data.

    Parameters
    ----------
    estimator
        Such as ``er.HPCA()``. By default, the default model.
    groups
        As for ``er.fit``, by column name.
    periods_per_year
        By default told from the dates.
    check_returns
        Whether a dated frame must hold decimal returns. Turn it off for other numbers, such as a scaler's output.

    Examples
    --------
    >>> returns, _ = er.simulate(6, 500, ragged=False)
    >>> np.allclose(RiskCovariance(er.Sample()).fit(returns).covariance_, returns.cov())
    True
    """

    check_returns: bool = True

    def fit(self, X: Returns, y: Frame | None = None) -> Self:
        """Fit to dates x assets, and return this estimator. ``y`` is ignored."""
        panel = _panel(self, X)
        model, _ = self._fit_model(panel)
        if len(left_out := panel.assets.difference(model.assets, sort=False)):
            raise DataError(
                t"No covariance can be given for {left_out:assets}, so drop them. {' '.join(model.notes)}",
                code="uncovered",
            )
        self.model_, self.location_, self.covariance_ = model, model.standardised.mean, model.structure.dense()
        return self

    @property
    def precision_(self) -> Floats:
        """The inverse of ``covariance_``."""
        return self.model_.solve(np.eye(len(self.location_)))

    def get_precision(self) -> Floats:
        """The inverse of ``covariance_``."""
        return self.precision_

    def mahalanobis(self, X: Returns) -> Floats:
        """The squared Mahalanobis distance of each row from the mean, a pure number."""
        check_is_fitted(self)
        centred = (validate_data(self, X, reset=False, dtype=np.float64) - self.location_).T
        return np.asarray((centred * self.model_.solve(centred)).sum(axis=0))

    def score(self, X_test: Returns, y: Frame | None = None) -> float:
        """The mean Gaussian log-likelihood of the rows, in nats. A row with gaps is scored on the columns it has."""
        check_is_fitted(self)
        centred = _values(self, X_test) - self.location_
        self.model_.solve(self.location_)  # says why, if it is singular
        return log_density(self.model_.structure, np.nan_to_num(centred), ~np.isnan(centred)) / len(centred)


@dataclass(eq=False, repr=False)
class Eigenportfolios(TransformerMixin, TakesGaps):  # type: ignore[misc]
    """Turns returns into the centred scores of their leading components, whose variances are the eigenvalues.

    A missing value counts as its column's mean. ``result_`` holds the labelled ``Components``.

    Parameters
    ----------
    n_components
        How many to keep. By default, all that have any variance.
    method
        ``"pca"`` or ``"hpca"``, both on the correlation matrix. HPCA clusters the columns if there are no ``groups``.
    groups, periods_per_year, check_returns
        As for `RiskCovariance`.

    Examples
    --------
    >>> returns, _ = er.simulate(6, 500, ragged=False)
    >>> scores = (transformer := Eigenportfolios(2)).fit_transform(returns)
    >>> scores.shape, np.allclose(scores.var(axis=0, ddof=1), transformer.explained_variance_)
    ((500, 2), True)
    """

    n_components: int | None = None
    method: str = "pca"
    groups: Groups | None = None
    periods_per_year: float | None = None
    check_returns: bool = True

    def fit(self, X: Returns, y: Frame | None = None) -> Self:
        """Find the components of dates x assets, and return this transformer. ``y`` is ignored."""
        require_choice("method", self.method, ("pca", "hpca"))
        panel = _panel(self, X)
        if self.method == "pca":
            found = pca(panel, self.n_components, scale=True, groups=self.groups)
        else:
            found = HPCA().fit(panel, self.groups).components(self.n_components)
        if len(left_out := panel.assets.difference(found.history.assets, sort=False)):
            warnings.warn(f"No component holds {listing(left_out)}. {' '.join(found.notes)}", stacklevel=2)
        self.result_, self.n_components_ = found, len(found)
        self.components_ = found.vectors.reindex(panel.assets, fill_value=0).to_numpy().T
        self.scale_ = pd.Series(found.scale, found.history.assets).reindex(panel.assets, fill_value=1).to_numpy()
        self.mean_ = panel.frame().mean().fillna(0).to_numpy()
        self.explained_variance_ = found.eigenvalues.to_numpy()
        self.explained_variance_ratio_ = found.explained.to_numpy()
        return self

    def transform(self, X: Returns) -> Floats:
        """Dates x components of scores, in units of the assets' standard deviations."""
        check_is_fitted(self)
        return np.asarray(np.nan_to_num((_values(self, X) - self.mean_) / self.scale_) @ self.components_.T)

    def inverse_transform(self, X: Returns) -> Floats:
        """From scores, dates x assets of the part of the returns that they explain, in the units of the data."""
        check_is_fitted(self)
        return np.asarray(check_array(X) @ self.components_ * self.scale_ + self.mean_)

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> np.typing.NDArray[np.object_]:
        """An array of ``PC1``, ``PC2`` and so on."""
        check_is_fitted(self)
        _check_feature_names_in(self, input_features)
        return self.result_.names.to_numpy(dtype=object)


def _values(adapter: BaseEstimator, X: Returns, fitting: bool = False) -> Floats:
    options = {"reset": fitting, "ensure_min_samples": 3 if fitting else 1}
    return np.asarray(validate_data(adapter, X, dtype=np.float64, ensure_all_finite="allow-nan", **options))


def _panel(adapter: RiskCovariance | Eigenportfolios, X: Returns) -> Panel:
    """Pipelines pass on numbers of any kind, so only a dated frame is taken for returns and checked as such."""
    values = _values(adapter, X, fitting=True)
    if adapter.check_returns and isinstance(X, pd.DataFrame) and isinstance(X.index, pd.DatetimeIndex | pd.PeriodIndex):
        return examine(X, adapter.periods_per_year, undated=UNDATED)
    names = X.columns if isinstance(X, pd.DataFrame) else getattr(adapter, "feature_names_in_", range(values.shape[1]))
    rows = pd.RangeIndex(len(values))
    return Panel(values, rows, pd.Index(names), adapter.periods_per_year or UNDATED, additive=True)
