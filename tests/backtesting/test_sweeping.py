import numpy as np
import pytest
from sklearn.covariance import ShrunkCovariance

import eigenrisk as er


def test_each_combination_is_its_own_backtest_on_the_same_dates(clean):
    swept = er.sweep(clean, er.OrthogonalFactors(), {"n_factors": np.array([1, 2]), "window": [60, 100]}, hold=50)
    table = swept.summary()
    assert table.index.tolist() == [(1, 60), (1, 100), (2, 60), (2, 100)]
    assert swept.varied == tuple(table.index.names) == ("n_factors", "window")
    for (n_factors, window), row in table.iterrows():
        alone = er.backtest(clean.iloc[100 - window :], er.OrthogonalFactors(n_factors), window=window, hold=50)
        same = alone.summary().columns
        np.testing.assert_allclose(row[same], alone.summary().iloc[0])
    assert tuple(swept.best.values()) == table["volatility"].idxmin()
    assert table["p_value"].isna().sum() == 1
    assert swept.verdict in repr(swept)


def test_depth_and_constraints(market):
    returns, groups = market
    grid = {"depth": [1, None], "long_only": [False, True]}
    table = er.sweep(returns, "hpca", grid, groups=groups, hold=100, n_jobs=1).summary()
    assert table["volatility"].nunique() == 4
    assert table.loc[("default", True), "leverage"] == pytest.approx(1)


def test_outside_estimators(clean):
    def shrunk(past, shrinkage=0.5):
        return (1 - shrinkage) * past.cov() + shrinkage * past.var().mean() * np.eye(6)

    one, two = (
        er.sweep(clean, each, {"shrinkage": [0, 0.9]}, hold=50).returns for each in (shrunk, ShrunkCovariance())
    )
    np.testing.assert_allclose(one, two, atol=1e-12)
    assert not np.allclose(one["shrinkage=0"], one["shrinkage=0.9"])


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({}, "dict of values"),
        ({"factors": [1]}, "Did you mean n_factors"),
        ({"n_factors": []}, "list of plain values"),
        ({"n_factors": [0]}, "at least 1"),
        ({"window": [50, 500]}, "Too few rows"),
        ({"n_factors": range(1, 100), "window": range(50, 100)}, "200 combinations"),
        ({"n_factors": range(1, 10**12)}, "combinations"),
    ],
)
def test_bad_grids(clean, grid, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.sweep(clean, er.OrthogonalFactors(), grid)
