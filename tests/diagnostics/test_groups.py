import numpy as np
import pytest
from scipy.stats import zscore

import eigenrisk as er
from eigenrisk.diagnostics import pairs


def test_matches_dense_algebra(world):
    returns, groups = world(0, 0.3, n_assets=300)
    residuals, labels = zscore(returns.to_numpy()), groups.to_numpy(dtype=str)
    for group in set(labels):
        part = residuals[:, labels == group]
        vector = np.linalg.svd(part)[2][0]
        residuals[:, labels == group] -= np.outer(part @ vector, vector)
    matrix = np.corrcoef(residuals.T)
    across = matrix[labels[:, None] < labels]

    check = er.diagnostics.group_residuals(returns, groups)
    found, worst = check.correlations, check.group_pairs.iloc[0]
    assert (found.n_pairs, found.mean, found.spread) == pytest.approx((len(across), across.mean(), across.std(ddof=1)))
    np.testing.assert_allclose(check.asset_pairs["correlation"].abs(), np.sort(np.abs(across))[:-21:-1])
    block = matrix[np.ix_(labels == worst["first"], labels == worst["second"])]
    assert worst["rms"] == pytest.approx(np.sqrt(np.mean(block**2)))
    assert found.histogram["pairs"].sum() == len(across)
    assert found.histogram.loc[0.0, "pairs"] == np.count_nonzero(np.abs(across) < 0.0025)


@pytest.mark.parametrize("turbulent", [False, True])
def test_quiet_where_hpca_is_true(world, turbulent):
    assert all(er.diagnostics.group_residuals(*world(seed, 0, turbulent)).holds for seed in range(15))


def test_names_the_groups_and_assets_that_break_it(world):
    returns, groups = world(0)
    link = np.random.default_rng(1).normal(0, 0.01, (len(returns), 1))
    returns[["S1", "S5", "S9", "S3", "S7", "S11"]] += link * [2, 1, 1, 2, 1, 1]
    check = er.diagnostics.group_residuals(returns, groups)
    assert not check.holds
    assert "G1 with G3" in check.verdict
    assert check.asset_pairs.iloc[0].drop("correlation").tolist() == ["S1", "S3", "G1", "G3"]


def test_groups_of_one_have_no_residual(world):
    returns, groups = world(0)
    groups["S0"] = "Solo"
    assert "S0" in er.diagnostics.group_residuals(returns, groups).notes[-1]
    with pytest.raises(er.DataError, match="at least two groups"):
        er.diagnostics.group_residuals(returns.iloc[:, :4], groups)


def test_a_large_universe_is_sampled_whatever_its_order(world, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_ASSETS", 30)
    returns, _ = world(0)
    check, backward = (er.diagnostics.group_residuals(table) for table in (returns, returns.iloc[:, ::-1]))
    assert "30 of the 60" in check.notes[-1]
    assert check.spread == pytest.approx(backward.spread)


def test_the_spread_that_r_gives(shared):
    returns = er.read_returns(shared / "data/files/sp500_prices_2017_2019.csv.gz")
    check = er.diagnostics.group_residuals(returns, er.read_groups(shared / "data/panels/sp500_2000_2024/sectors.csv"))
    assert round(check.spread, 4) == 0.0721
    assert not check.holds
