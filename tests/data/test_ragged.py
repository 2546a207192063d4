"""The shared rules for which assets are modelled, and for gaps in their histories."""

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.data.completion import spans, standardise

ESTIMATORS = [
    er.NestedFactors(),
    er.HPCA(),
    er.OrthogonalFactors(),
    er.TheoryImplied(),
    er.Sample(),
    er.LedoitWolf(),
    er.NonlinearShrinkage(),
]
every_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)


@pytest.fixture
def market():
    return er.simulate(40, 600, seed=3, ragged=False)


def test_spans():
    observed = np.array([[0, 1, 1, 0, 0, 1, 0]], dtype=bool).T
    assert spans(observed)[:, 0].tolist() == [0, 1, 1, 0, 0, 3, 0]


def test_a_late_listing_keeps_its_own_volatility_and_correlation():
    rng = np.random.default_rng(0)
    values = 0.01 * (rng.normal(size=(4000, 1)) + rng.normal(size=(4000, 30)))
    ragged = values.copy()
    ragged[:3000, :5] = np.nan
    data = standardise(ragged)
    np.testing.assert_allclose(data.volatility, np.nanstd(ragged, axis=0, ddof=1))
    correlation = np.corrcoef(data.z.T)
    assert correlation[:5, 5:].mean() == pytest.approx(0.5, abs=0.03)  # filling with zeros would give 0.25
    assert correlation[0, 1:5].mean() == pytest.approx(0.5, abs=0.05)
    np.testing.assert_allclose(correlation[5:, 5:], np.corrcoef(values[:, 5:].T))


def test_returns_across_gaps_keep_the_volatility_and_correlation():
    rng = np.random.default_rng(0)
    values = 0.01 * (rng.normal(size=(8000, 1)) + rng.normal(size=(8000, 20)))
    weekly = values[:, 0].reshape(-1, 5).sum(axis=1)
    values[:, 0] = np.nan
    values[4::5, 0] = weekly
    data = standardise(values)
    assert data.volatility[0] == pytest.approx(0.01 * np.sqrt(2), rel=0.05)
    assert np.corrcoef(data.z.T)[0, 1:].mean() == pytest.approx(0.5, abs=0.05)


@every_estimator
def test_no_row_is_dropped_and_no_gap_is_a_zero(market, estimator):
    returns, groups = market
    returns.iloc[:450, 0] = np.nan
    returns.iloc[:, 0] *= 2
    model = estimator.fit(returns, groups)
    assert len(model.history.dates) == 600
    assert model.volatilities.iloc[0] == pytest.approx(returns.iloc[:, 0].std() * np.sqrt(252), rel=0.2)
    assert model.residuals.iloc[:450, 0].isna().all()
    assert returns.columns[0] in " ".join(model.notes)


@every_estimator
def test_dead_assets_leave_with_a_note(market, estimator):
    returns, groups = market
    delisted, frozen, constant, empty = returns.columns[:4]
    returns.loc[returns.index[-30:], delisted] = np.nan
    returns.loc[returns.index[-21:], frozen] = 0
    returns[constant], returns[empty] = 1e-4, np.nan
    model = estimator.fit(returns, groups)
    assert list(model.assets) == list(returns.columns[4:])
    for asset, cause in [
        (delisted, "delisted"),
        (frozen, "stopped moving"),
        (constant, "never vary"),
        (empty, "no ret"),
    ]:
        assert any(asset in note and cause in note for note in model.notes)


def test_pca_describes_delisted_assets_too(market):
    returns, _ = market
    returns.iloc[-100:, 0] = np.nan
    components = er.pca(returns)
    assert list(components.vectors.index) == list(returns.columns)
    assert components.explained.sum() == pytest.approx(1)


def test_a_backfilled_price_does_not_lower_volatility(market):
    returns, _ = market
    returns.iloc[:400, 0] = 0
    expected = returns.iloc[400:, 0].std() * np.sqrt(252)
    assert er.Sample().fit(returns).volatilities.iloc[0] == pytest.approx(expected)


def test_zeros_beside_holidays_are_ordinary_returns():
    returns = er.simulate(5, 200, periods_per_year=12, ragged=False)[0]
    returns.iloc[50:54, 0] = [0, np.nan, 0, 0.01]
    assert not np.isnan(er.Sample().fit(returns).history.values[[50, 52], 0]).any()


def test_nothing_to_model_is_an_error():
    returns = pd.DataFrame({"A": 0.0, "B": 0.001}, pd.bdate_range("2020", periods=60))
    with pytest.raises(er.DataError, match="never vary"):
        er.fit(returns)
