"""Theory-implied correlation (Lopez de Prado, 2019)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.naming import continued, names_and_signs
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.hierarchy.taxonomy import implied_correlation, theory_tree
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.eigen import lanczos_eigenpairs, symmetric_eigenpairs
from eigenrisk.linalg.random_matrix import count_above_edge, countable

_MOST_FACTORS = 80
_LANCZOS_FROM = 800
_LEAST_NOISE = 1e-4
"""Heights need not rise, so the tree's matrix can have negative eigenvalues, and they can outweigh the other noise."""


@dataclass(frozen=True)
class TheoryImplied(Estimator):
    """Correlations read off a dendrogram that respects the groups, with the noise in their spectrum averaged.

    The result is always positive definite. Without groups, it clusters the assets first. It works on an
    assets x assets matrix, so it suits a few thousand assets at most.
    ``fit`` returns a `RiskModel`, whose covariance is per period, with the sample's variances.

    Examples
    --------
    >>> returns, groups = er.simulate(30, 300, ragged=False)
    >>> np.allclose(np.diag(er.TheoryImplied().fit(returns, groups).covariance()), returns.var())
    True
    """

    uses_groups: ClassVar[bool] = True

    def estimate(self, evidence: Evidence) -> Estimate:
        data, assets = evidence.data, evidence.panel.assets
        hierarchy, notes = evidence.groups_or_clusters()
        sample = SortedReturns.of(data.z, assets)
        tree = theory_tree(sample.z, hierarchy.take(sample.restore.argsort()).levels)
        betas, noise = denoised(implied_correlation(tree), len(assets), evidence.noise_degrees)
        betas = betas[sample.restore]
        # Dividing by the diagonal that the averaging left makes it a correlation matrix again.
        scale = data.volatility / np.sqrt(np.einsum("ij,ij->i", betas, betas) + noise)
        names, signs = names_and_signs(betas, evidence)
        betas *= signs
        structure = FactorCovariance.of(betas * scale[:, None], np.eye(len(signs)), BlockDiagonal(noise * scale**2))
        portfolios = betas / np.einsum("ij,ij->j", betas, betas) / scale[:, None]
        scores = data.portfolio_returns(portfolios)
        return continued(Estimate(structure, names, scores, hierarchy, tuple(notes)), evidence)


def denoised(multiply: Callable[[Floats], Floats], size: int, degrees: float) -> tuple[Floats, float]:
    """The matrix with its eigenvalues under the Marchenko-Pastur edge averaged, as ``betas @ betas.T + noise * I``."""
    most = min(countable(size, degrees), _MOST_FACTORS)
    if size >= _LANCZOS_FROM:
        values, vectors = lanczos_eigenpairs(multiply, size, most)
    else:
        values, vectors = symmetric_eigenpairs(multiply(np.eye(size)), most)
    above = count_above_edge(values, size, size, degrees)
    count = max(1, min(above, int(np.count_nonzero(values > 2 * _LEAST_NOISE))))
    noise = max((size - values[:count].sum()) / max(size - count, 1), _LEAST_NOISE)
    return vectors[:, :count] * np.sqrt(np.maximum(values[:count] - noise, 1e-12)), float(noise)
