"""A model's factors as the user sees them: the common beta that calibration adds is part of the first."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.linalg.arrays import Flags, Floats
from eigenrisk.model.risk_model import COMMON_BETA, RiskModel


@dataclass(frozen=True, eq=False)
class NamedFactors:
    model: RiskModel
    shown: Flags
    """Which of the model's factors stand on their own."""
    names: pd.Index
    blend: Floats
    """The mix of the model's factors' loadings that stands for the first one's."""

    @classmethod
    def of(cls, model: RiskModel) -> Self:
        structure = model.structure
        shown = np.asarray(model.factors != COMMON_BETA)
        blend = np.eye(structure.n_factors, 1)[:, 0]
        if not shown.all():
            # Both sets of loadings are betas, with an average of one, so their blend is a beta too.
            pair = np.r_[0, np.flatnonzero(~shown)]
            variances = structure.core_covariance.diagonal()[pair]
            blend[pair] = variances / variances.sum()
        return cls(model, shown, model.factors[shown], blend)

    def exposures(self, weights: Floats) -> Floats:
        exposures = self.model.structure.exposures(weights)
        exposures[:1] = self.blend @ exposures
        return exposures[self.shown]

    def variance_parts(self, weights: Floats) -> Floats:
        """Each factor's part in the portfolio's variance."""
        exposures = self.model.structure.exposures(weights)
        parts = exposures * self.model.structure.factor_multiply(exposures)
        parts[:1] += parts[~self.shown].sum()
        return parts[self.shown]

    def loadings(self, factor: int) -> sparse.csr_array:
        """One factor's loadings, as a row."""
        column, n_core = np.flatnonzero(self.shown)[factor], self.model.structure.n_core
        if column >= n_core:
            return sparse.csr_array(self.model.structure.local_loadings[:, [column - n_core]].T)
        dense = self.model.structure.core_loadings[:, column] if column else self.model.structure.response(self.blend)
        return sparse.csr_array(dense[None])

    def rebased(self) -> tuple[Floats, Floats, Floats]:
        """Dense loadings, factor covariance and scores of the same model, with the blend as its first loadings."""
        loadings, change = self.model.loadings.to_numpy(copy=True), np.eye(len(self.blend))
        loadings[:, 0], change[:, 0] = loadings @ self.blend, self.blend
        back = np.linalg.inv(change)
        return loadings, back @ self.model.factor_covariance.to_numpy() @ back.T, self.model.scores @ back.T
