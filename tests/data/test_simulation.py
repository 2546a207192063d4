import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eigenrisk as er


def test_the_seed_fixes_the_market():
    pd.testing.assert_frame_equal(er.simulate(30, 100, seed=1)[0], er.simulate(30, 100, seed=1)[0])
    assert not er.simulate(30, 100, seed=1)[0].equals(er.simulate(30, 100, seed=2)[0])


def test_it_behaves_like_a_stock_market():
    returns, groups = er.simulate(200, 2520)
    assert list(groups.index) == list(returns.columns)
    assert (returns.iloc[0].isna().sum(), returns.iloc[-1].isna().sum()) == (20, 10)
    assert 0.2 < returns.std().median() * np.sqrt(252) < 0.4
    market = returns.mean(axis=1)
    assert stats.kurtosis(market) > 2
    assert market.abs().autocorr() > 0.04
    correlation = returns.corr().fillna(0).to_numpy()
    sector, industry = (np.equal.outer(*[pd.factorize(groups[level])[0]] * 2) for level in groups)
    apart, near = correlation[~sector].mean(), correlation[sector & ~industry].mean()
    assert 0.1 < apart < near < correlation[industry & ~np.eye(200, dtype=bool)].mean()


@pytest.mark.parametrize("periods_per_year", [252, 365, 52, 12, 4])
def test_dates_tell_the_frequency(periods_per_year):
    returns, _ = er.simulate(3, 80, periods_per_year=periods_per_year)
    assert er.Sample().fit(returns).periods_per_year == periods_per_year


def test_bad_sizes_are_refused():
    with pytest.raises(er.SettingError, match="n_assets"):
        er.simulate(0)
