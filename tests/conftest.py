import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings
from scipy import sparse

import eigenrisk as er
from eigenrisk.estimators.base import Estimate
from eigenrisk.linalg.blocks import BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values, which is not part of the project."""
    folder = os.environ.get("EIGENRISK_SHARED")
    if not folder or not Path(folder, "data").is_dir():
        pytest.skip("needs real market data: set EIGENRISK_SHARED to the folder that holds data/ and reference/")
    return Path(folder)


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


ESTIMATORS = ["NestedFactors", "OrthogonalFactors", "HPCA", "Sample", "LedoitWolf", "NonlinearShrinkage"]


@cache
def _market():
    return er.simulate(60, 400, seed=1, ragged=False)


@cache
def _fitted(name):
    return getattr(er, name)().fit(*_market())


@cache
def _calibrated():
    """Correlated core factors, a common beta and local factors, whatever the estimators choose to find."""
    base, rng = _fitted("OrthogonalFactors"), np.random.default_rng(0)
    sectors = base.hierarchy.levels[0]
    core = np.c_[rng.uniform(0.5, 1.5, 60), rng.normal(size=60), np.ones(60)]
    covariance = 1e-5 * np.array([[8, 1, 0], [1, 2, 0], [0, 0, 3]])
    local = sparse.csc_array((rng.uniform(0.5, 1.5, 60), (np.arange(60), sectors.codes)))
    remainder = BlockDiagonal(rng.uniform(1e-4, 4e-4, 60))
    structure = FactorCovariance(core, covariance, local, np.full(local.shape[1], 4e-5), remainder)
    factors, count = ["Market", "Style", "Market (beta of one)", *sectors.names], len(sectors.names)
    roles, parents = ["market", "statistical", "calibration", *["group"] * count], [-1, -1, 0, *[0] * count]
    found = Estimate(structure, factors, rng.normal(size=(400, len(factors))), base.hierarchy, (), roles, parents)
    return found.model(base.history, base.estimator, base.settings)


@pytest.fixture
def market():
    return _market()


@pytest.fixture
def calibrated():
    return _calibrated()


@pytest.fixture(params=[*ESTIMATORS, "calibrated"])
def model(request):
    return _calibrated() if request.param == "calibrated" else _fitted(request.param)


@pytest.fixture
def book():
    """Long and short, and fully invested."""
    weights = pd.Series(np.random.default_rng(1).normal(0.02, 0.03, 60), _market()[0].columns)
    return weights / weights.sum()


@pytest.fixture
def index():
    weights = pd.Series(np.random.default_rng(2).lognormal(0, 1, 60), _market()[0].columns)
    return weights / weights.sum()
