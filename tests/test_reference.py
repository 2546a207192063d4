"""Against values computed in base R, to 1e-7."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er

FRENCH = "data/files/french_48_Industry_Portfolios_201807.csv"


def assert_matches(ours, reference):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(reference), rtol=1e-7, atol=1e-12)


@pytest.fixture(scope="module")
def reference(shared):
    return lambda name: pd.read_csv(shared / "reference" / f"{name}.csv", index_col=0)


@pytest.fixture(scope="module")
def industries(shared):
    return er.read_returns(shared / FRENCH, start="2000", end="2017")


@pytest.fixture(scope="module")
def stocks(shared):
    returns = er.read_returns(shared / "data/files/sp500_prices_2017_2019.csv.gz")
    return returns, er.read_groups(shared / "data/panels/sp500_2000_2024/sectors.csv")


def test_industry_components(industries, reference):
    components = er.pca(industries)
    assert_matches(components.eigenvalues, reference("industries/eigenvalues")["eigenvalue"])
    assert_matches(components.explained.cumsum(), reference("industries/eigenvalues")["cumulative"])
    assert_matches(er.pca(industries, 10).vectors, reference("industries/eigenvectors"))


def test_four_factor_model(industries, reference):
    model = er.OrthogonalFactors(n_factors=4).fit(industries)
    expected = reference("industries/four_factor_model")
    assert_matches(model.loadings, expected.iloc[:, :4])
    assert_matches(model.specific_variance, expected["specific_variance"])
    assert_matches(er.min_variance(model), expected["min_variance"])
    assert_matches(model.factor_returns, reference("industries/gls_factor_returns"))


def test_industry_backtest(shared, reference):
    returns = er.read_returns(shared / FRENCH, start="1980", end="2017")
    result = er.backtest(returns, {"sample": er.Sample(), "five_factors": er.OrthogonalFactors(5)}, window=60, hold=1)
    assert_matches(result.returns[["sample", "five_factors"]], reference("industries/backtest_returns"))
    volatility = result.summary()["volatility"]
    assert volatility[["sample", "five_factors"]].round(4).tolist() == [0.2284, 0.1136]


def test_stock_components(stocks, reference):
    assert_matches(er.pca(stocks[0]).eigenvalues, reference("sp500/eigenvalues")["pca"])


@pytest.mark.parametrize(("depth", "column"), [(1, "one_level"), (None, "four_levels")])
def test_hpca(stocks, reference, depth, column):
    model = er.HPCA(depth=depth).fit(*stocks)
    by_asset = reference("sp500/by_asset").loc[model.assets]
    assert_matches(model.components().eigenvalues, reference("sp500/eigenvalues")[column])
    assert_matches(model.correlation()["AAPL"], by_asset[f"aapl_{column}"])
    assert_matches(er.min_variance(model), by_asset[f"min_variance_{column}"])
