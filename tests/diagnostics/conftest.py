import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def world():
    """Four groups on correlated factors, so HPCA and a four-factor model are both true until a factor is planted."""

    def make(seed, planted=0.0, turbulent=False, n_assets=60, n_periods=200):
        rng, groups = np.random.default_rng(seed), np.arange(n_assets) % 4
        values = rng.normal(size=(n_periods, n_assets))
        if turbulent:
            values = rng.standard_t(5, values.shape) * rng.lognormal(-0.4, 0.4, (n_periods, 1))
        values += 0.8 * (rng.normal(size=(n_periods, 4)) + rng.normal(size=(n_periods, 1)))[:, groups]
        values += planted * rng.normal(size=(n_periods, 1)) * rng.choice([-1, 1], n_assets)
        returns = pd.DataFrame(values / 200, pd.bdate_range("2020", periods=n_periods)).add_prefix("S")
        return returns, pd.Series([f"G{group}" for group in groups], returns.columns)

    return make
