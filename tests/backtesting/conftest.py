import numpy as np
import pandas as pd
import pytest

import eigenrisk as er


@pytest.fixture(scope="session")
def market():
    """Ragged daily returns, with halts, and their groups."""
    returns, groups = er.simulate(24, 330, seed=3)
    returns.iloc[138:143, 0] = returns.iloc[95:103, 1] = returns.iloc[200, :5] = np.nan
    return returns, groups


@pytest.fixture
def clean():
    return er.simulate(6, 200, seed=1, ragged=False)[0]


@pytest.fixture(scope="session")
def fixed():
    """Makes a portfolio rule that ignores the model."""
    return lambda weights: lambda model: pd.Series(weights).reindex(model.assets).fillna(0)
