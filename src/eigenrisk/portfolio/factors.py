"""A model's factors as the user sees them: the common beta that calibration adds is part of the first."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.risk_model import COMMON_BETA, RiskModel


@dataclass(frozen=True, eq=False)
class NamedFactors:
    structure: FactorCovariance
    shown: Flags
    """Which of the model's factors stand on their own."""
    names: pd.Index
    first_loadings: Floats
    variances: Floats

    @classmethod
    def of(cls, model: RiskModel) -> Self:
        structure = model.structure
        shown = np.asarray(model.factors != COMMON_BETA)
        variances = np.r_[structure.core_covariance.diagonal(), structure.local_variances]
        first = structure.response(np.eye(structure.n_factors, 1)[:, 0])
        if not shown.all():
            # The merged factor is the two factors' part in the equal-weight portfolio, in the first one's unit.
            pair = np.r_[0, np.flatnonzero(~shown)]
            loadings, covariance = structure.core_loadings[:, pair], structure.core_covariance[np.ix_(pair, pair)]
            average = loadings.mean(axis=0)
            if average[0] and (variance := average @ covariance @ average):
                first = loadings @ covariance @ average * (average[0] / variance)
                variances[0] = variance / average[0] ** 2
        return cls(structure, shown, model.factors[shown], first, variances[shown])

    def exposures(self, weights: Floats) -> Floats:
        exposures = self.structure.exposures(weights)[self.shown]
        exposures[:1] = self.first_loadings @ weights
        return exposures

    def variance_parts(self, weights: Floats) -> Floats:
        """Each factor's part in the portfolio's variance."""
        exposures = self.structure.exposures(weights)
        parts = exposures * self.structure.factor_multiply(exposures)
        parts[:1] += parts[~self.shown].sum()
        return parts[self.shown]

    def loadings(self, factor: int) -> sparse.csr_array:
        """One factor's loadings, as a row."""
        column, n_core = np.flatnonzero(self.shown)[factor], self.structure.n_core
        if column >= n_core:
            return sparse.csr_array(self.structure.local_loadings[:, [column - n_core]].T)
        return sparse.csr_array((self.structure.core_loadings[:, column] if column else self.first_loadings)[None])
