"""Portfolios chosen from a risk model."""

import numpy as np
import pandas as pd

from eigenrisk.model.risk_model import RiskModel


def min_variance(model: RiskModel) -> pd.Series:
    """The fully invested portfolio with the least forecast variance."""
    weights = model.solve(np.ones(len(model.assets)))
    return pd.Series(weights / weights.sum(), model.assets, name="weight")
