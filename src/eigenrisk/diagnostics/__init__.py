"""Checks of a model's assumptions."""

from eigenrisk.diagnostics.counts import FactorCounts, factor_counts
from eigenrisk.diagnostics.groups import GroupResiduals, group_residuals
from eigenrisk.diagnostics.residuals import ResidualSpectrum, residual_spectrum

__all__ = [
    "FactorCounts",
    "GroupResiduals",
    "ResidualSpectrum",
    "factor_counts",
    "group_residuals",
    "residual_spectrum",
]
