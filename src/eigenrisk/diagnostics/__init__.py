"""Checks of a model's assumptions."""

from eigenrisk.diagnostics.counts import factor_counts
from eigenrisk.diagnostics.groups import group_residuals
from eigenrisk.diagnostics.residuals import residual_spectrum

__all__ = ["factor_counts", "group_residuals", "residual_spectrum"]
