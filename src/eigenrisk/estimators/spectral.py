"""Estimators that keep the sample covariance's eigenvectors, and differ in the eigenvalues they give them."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from eigenrisk.data.completion import Standardised
from eigenrisk.estimators.base import Estimate, Estimator, Evidence
from eigenrisk.estimators.naming import continued, names_and_signs
from eigenrisk.linalg.arrays import Floats
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.shrinkage import linear_intensity, quadratic_inverse


@dataclass(frozen=True)
class _Spectral(Estimator):
    @abstractmethod
    def _variances(self, eigenvalues: Floats, data: Standardised) -> tuple[Floats, float]:
        """The variance along each eigenvector, and along every direction that they do not span."""

    def estimate(self, evidence: Evidence) -> Estimate:
        data, (values, vectors, scores) = evidence.data, evidence.principal
        variances, unspanned = self._variances(values, data)
        names, signs = names_and_signs(vectors / data.volatility[:, None], evidence)
        # The level that all directions share is the remainder, so that both terms are positive semidefinite.
        above = np.maximum(variances - unspanned, 0)
        remainder = BlockDiagonal(np.full(len(vectors), unspanned))
        structure = FactorCovariance.of(vectors * signs, np.diag(above), remainder)
        return continued(Estimate(structure, names, scores * signs, evidence.hierarchy), evidence)


@dataclass(frozen=True)
class Sample(_Spectral):
    """The sample covariance, over T - 1. It is singular unless there are more dates than assets.

    ``fit`` returns a `RiskModel`, whose covariance is per period.

    Examples
    --------
    >>> returns, groups = er.simulate(30, 300, ragged=False)
    >>> np.allclose(er.Sample().fit(returns).covariance(), returns.cov())
    True
    """

    def _variances(self, eigenvalues: Floats, data: Standardised) -> tuple[Floats, float]:
        return eigenvalues, 0.0


@dataclass(frozen=True)
class LedoitWolf(_Spectral):
    """Linear shrinkage toward a multiple of the identity (Ledoit and Wolf, 2004).

    Variances divide by T - 1, so the matrix is scikit-learn's times T / (T - 1).
    ``fit`` returns a `RiskModel`, whose covariance is per period.

    Examples
    --------
    >>> returns, groups = er.simulate(30, 300, ragged=False)
    >>> shrunk = er.LedoitWolf().fit(returns).covariance()
    >>> bool(np.linalg.cond(shrunk) < np.linalg.cond(returns.cov()))
    True
    """

    def _variances(self, eigenvalues: Floats, data: Standardised) -> tuple[Floats, float]:
        intensity = linear_intensity(data.z * data.volatility, eigenvalues * data.degrees)
        target = intensity * float(eigenvalues.sum()) / len(data.mean)
        return (1 - intensity) * eigenvalues + target, target


@dataclass(frozen=True)
class NonlinearShrinkage(_Spectral):
    """Quadratic-inverse shrinkage of each eigenvalue (Ledoit and Wolf, 2022).

    With more assets than dates, no direction gets less variance than those that the sample does not span.
    ``fit`` returns a `RiskModel`, whose covariance is per period.

    Examples
    --------
    >>> returns, _ = er.simulate(100, 60, ragged=False)
    >>> int(np.linalg.matrix_rank(er.NonlinearShrinkage().fit(returns).covariance()))
    100
    """

    def _variances(self, eigenvalues: Floats, data: Standardised) -> tuple[Floats, float]:
        return quadratic_inverse(eigenvalues, len(data.mean), data.degrees)
