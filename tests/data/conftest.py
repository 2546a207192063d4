import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def file(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def returns():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.008, (300, 1)) + rng.normal(0, 0.01, (300, 6))
    return pd.DataFrame(values, pd.bdate_range("2020-01-01", periods=300, name="date"), list("ABCDEF"))


@pytest.fixture
def prices(returns):
    return 100 * (1 + returns).cumprod()
