"""A covariance estimator and a prior for skfolio. Assets that a model leaves out are NaN: not investable."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import validate_data

from eigenrisk.data.examination import examine
from eigenrisk.data.frames import Frame
from eigenrisk.data.panel import UNDATED, Returns
from eigenrisk.interop.fitting import FitsModel, widened
from eigenrisk.linalg.arrays import Floats
from eigenrisk.model.factors import NamedFactors

try:
    from skfolio.moments import BaseCovariance, BaseMu
    from skfolio.prior import BasePrior, FactorModel, ReturnDistribution
except ImportError as error:
    raise ImportError('These adapters need skfolio 1.15 or later: pip install "eigenrisk[skfolio]"') from error


@dataclass(eq=False, repr=False)
class RiskCovariance(FitsModel, BaseCovariance):  # type: ignore[misc]
    """For ``EmpiricalPrior(covariance_estimator=...)`` and the like. ``model_`` is the fitted ``RiskModel``.

    ``estimator`` is one of eigenrisk's, by default the default model. The other arguments are those of its ``fit``.
    ``covariance_`` and ``location_`` are of decimal returns per period.

    Examples
    --------
    >>> from skfolio.optimization import MeanRisk
    >>> from skfolio.prior import EmpiricalPrior
    >>> returns, _ = er.simulate(6, 500, ragged=False)
    >>> prior = EmpiricalPrior(covariance_estimator=RiskCovariance(er.HPCA()))
    >>> weights = MeanRisk(prior_estimator=prior).fit(returns).weights_
    >>> np.allclose(weights, er.min_variance(er.HPCA().fit(returns), long_only=True), atol=1e-3)
    True
    """

    assume_centered = False

    def fit(self, X: Returns, y: Frame | None = None) -> Self:
        """Fit to dates x assets of decimal returns, and return this estimator. ``y`` is ignored."""
        size = validate_data(self, X, ensure_all_finite="allow-nan").shape[1]
        self.model_, covered = self._fit_model(examine(X, self.periods_per_year, undated=UNDATED))
        self.location_ = widened(self.model_.standardised.mean, covered, size)
        self.covariance_ = widened(self.model_.structure.dense(), covered, size, axes=2)
        return self


@dataclass(eq=False, repr=False)
class RiskPrior(FitsModel, BasePrior):  # type: ignore[misc]
    """A prior with its factor model filled in, so that ``linear_constraints`` can name factors.

    ``return_distribution_`` is of decimal returns per period, and ``model_`` is the fitted ``RiskModel``.

    Parameters
    ----------
    estimator, groups, periods_per_year
        As for `RiskCovariance`.
    mu_estimator
        One of skfolio's estimators of expected returns. By default, each asset's mean.
    factor_prefix
        Goes before each factor's name. skfolio refuses a factor that has the name of a group or an asset.

    Examples
    --------
    >>> prior = RiskPrior(er.OrthogonalFactors(2)).fit(er.simulate(6, 500, ragged=False)[0])
    >>> prior.return_distribution_.factor_model.loading_matrix.shape
    (6, 2)
    """

    mu_estimator: BaseMu | None = None
    factor_prefix: str = ""

    def fit(self, X: Returns, y: Frame | None = None) -> Self:
        """Fit to dates x assets of decimal returns, and return this prior. ``y`` is ignored."""
        size = validate_data(self, X, ensure_all_finite="allow-nan").shape[1]
        panel = examine(X, self.periods_per_year, undated=UNDATED)
        model, covered = self._fit_model(panel)
        data, remainder = model.standardised, model.structure.remainder
        mean: Floats = data.mean if self.mu_estimator is None else clone(self.mu_estimator).fit(X).mu_[covered]
        back = np.linalg.inv(basis := NamedFactors.of(model).basis())
        loadings, scores = model.loadings.to_numpy() @ basis, model.scores @ back.T
        specific = remainder.to_sparse().toarray() if remainder.correlated else remainder.diagonal
        factor_model = FactorModel(
            observations=panel.dates.to_numpy(),
            asset_names=panel.assets.astype(str).to_numpy(),
            factor_names=(self.factor_prefix + model.factors).to_numpy(),
            factor_families=None,
            loading_matrix=widened(loadings, covered, size),
            exposures=None,
            factor_covariance=back @ model.factor_covariance.to_numpy() @ back.T,
            factor_mu=scores.mean(axis=0),
            factor_returns=scores,
            idio_covariance=widened(specific, covered, size, specific.ndim),
            idio_mu=None,
            idio_returns=widened(model.residuals.T, covered, size).T,
            idio_variances=None,
        )
        # Scenarios must be complete, and a gap filled with zeros would make a short history look safe.
        scenarios = data.completed(model.history.values)
        self.model_ = model
        self.return_distribution_ = ReturnDistribution(
            mu=widened(mean, covered, size),
            covariance=widened(model.structure.dense(), covered, size, axes=2),
            returns=np.nan_to_num(widened(scenarios.T, covered, size).T),
            factor_model=factor_model,
        )
        return self
