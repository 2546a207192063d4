"""A model's factors as the user sees them: a calibration factor is part of its parent."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.linalg.arrays import Flags, Floats, Integers
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.model.parts import ModelParts, Role


@dataclass(frozen=True, eq=False)
class NamedFactors:
    structure: FactorCovariance
    shown: Flags
    """Which of the model's factors stand on their own."""
    names: pd.Index
    owners: Integers
    """For each of the model's factors, the one that it is shown as."""
    blend: Floats
    """Its share in its owner's loadings. Both sets are betas that average one, so their blend is a beta too."""

    @classmethod
    def of(cls, model: ModelParts) -> Self:
        shown, variances = model.roles != Role.CALIBRATION, model.structure.factor_variances
        owners = np.where(shown, np.arange(len(shown)), model.parents)
        totals = np.bincount(owners, variances, len(owners))[owners]
        blend = np.divide(variances, totals, out=shown.astype(float), where=totals > 0)
        return cls(model.structure, shown, model.factors[shown], owners, blend)

    def merged(self, values: Floats) -> Floats:
        """One value for each of the model's factors, added up by owner."""
        return np.bincount(self.owners, values, len(values)).astype(float)[self.shown]

    def exposures(self, weights: Floats) -> Floats:
        return self.merged(self.blend * self.structure.exposures(weights))

    def variance_parts(self, weights: Floats) -> Floats:
        """Each factor's part in the portfolio's variance."""
        exposures = self.structure.exposures(weights)
        return self.merged(exposures * self.structure.factor_multiply(exposures))

    def variances(self) -> Floats:
        """A factor that has absorbed another gets the variance that gives its part in the risk of equal weights."""
        equal = np.full(self.structure.size, 1 / self.structure.size)
        squares, absorbing = self.exposures(equal) ** 2, self.merged(np.ones(len(self.owners))) > 1
        own, parts = self.structure.factor_variances[self.shown], np.maximum(self.variance_parts(equal), 0)
        return np.divide(parts, squares, out=own, where=absorbing & (squares > 0))

    def loadings(self, factor: int) -> sparse.csr_array:
        """One factor's loadings, as a row."""
        own = self.owners == np.flatnonzero(self.shown)[factor]
        return sparse.csr_array(self.structure.response(self.blend * own)[None])

    def basis(self) -> Floats:
        """The matrix that turns the model's loadings into those with each blend in its owner's place."""
        change = np.eye(len(self.blend))
        change[np.arange(len(change)), self.owners] = self.blend
        return change
