"""The orthogonal factor model: leading principal components, and a diagonal for what they leave."""

from dataclasses import dataclass

import numpy as np

from eigenrisk.errors import SettingError, require_count
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.naming import continued, names_and_signs
from eigenrisk.findings import Note, counted
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import gram_eigenpairs
from eigenrisk.linalg.random_matrix import MOST_COUNTED, count_above_edge, countable

_LEAST_SPECIFIC = 1e-6
"""Of an asset's variance. GLS divides by the specific variance, which enough factors can take to zero."""


@dataclass(frozen=True)
class OrthogonalFactors(Estimator):
    """Loadings ``diag(s) V sqrt(L)`` from the correlation matrix, on uncorrelated factors of unit variance.

    Factor returns are cross-sectional GLS estimates. The loadings are estimated too, so those returns carry
    errors-in-variables noise. ``fit`` returns a `RiskModel`, whose covariance is per period.

    Parameters
    ----------
    n_factors
        By default, as many as stand above the Marchenko-Pastur edge: at least 1 and at most 30.

    Examples
    --------
    >>> returns, groups = er.simulate(30, 300, ragged=False)
    >>> model = er.OrthogonalFactors(n_factors=3).fit(returns)
    >>> model.loadings.shape, np.allclose(model.factor_covariance, np.eye(3))
    ((30, 3), True)
    """

    n_factors: int | None = None

    def __post_init__(self) -> None:
        if self.n_factors is not None:
            require_count("n_factors", self.n_factors)

    def estimate(self, evidence: Evidence) -> Estimate:
        data, assets = evidence.data, evidence.panel.assets
        values, vectors = gram_eigenpairs(data.z, min(self.n_factors or MOST_COUNTED, data.degrees))
        values, notes = values / data.degrees, []
        if self.n_factors is None:
            candidates = values[: countable(len(assets), data.degrees)]
            count = max(1, count_above_edge(candidates, len(assets), len(assets), evidence.noise_degrees))
            values, vectors = values[:count], vectors[:, :count]
            notes.append(Note("factor_count", f"Chose {counted(count, 'factor')} by the Marchenko-Pastur edge."))
        elif self.n_factors > len(values):
            raise SettingError(
                f"n_factors={self.n_factors} is more than the {counted(len(values), 'component')} of "
                f"{counted(len(assets), 'asset')} over {counted(len(data.z), 'date')}. Ask for fewer."
            )
        names, signs = names_and_signs(vectors, evidence)
        betas = vectors * (signs * np.sqrt(values))
        left = 1 - np.einsum("ij,ij->i", betas, betas)
        if len(assets) > 1 and (left < _LEAST_SPECIFIC).any():
            notes.append(
                Note("no_residual", t"The factors leave no specific risk for {assets[left < _LEAST_SPECIFIC]:assets}.")
            )

        weighted = betas / np.maximum(left, _LEAST_SPECIFIC)[:, None]
        portfolios = weighted @ np.linalg.inv(betas.T @ weighted) / data.volatility[:, None]
        remainder = BlockDiagonal(np.maximum(left, 0) * data.volatility**2)
        structure = FactorCovariance.of(betas * data.volatility[:, None], np.eye(len(values)), remainder)
        scores = data.portfolio_returns(portfolios)
        return continued(Estimate(structure, names, scores, evidence.hierarchy, tuple(notes)), evidence)
