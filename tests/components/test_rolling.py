import numpy as np
import pandas as pd
import pytest

import eigenrisk as er


def test_components_keep_identity_and_sign_when_their_ranks_cross():
    rng, fading = np.random.default_rng(0), np.linspace(1, 0.2, 1500)[:, None]
    first, second = np.resize([1, -1], 40), np.resize([1, 1, -1, -1], 40)
    values = rng.normal(size=(1500, 40)) + 2 * rng.normal(size=(1500, 1))
    values += rng.normal(size=(1500, 1)) * fading * first + rng.normal(size=(1500, 1)) * fading[::-1] * second
    rolling = er.rolling_pca(pd.DataFrame(values / 200), 3, window=250, step=250)
    assert rolling.ranks["PC2"].iloc[[0, -1]].tolist() == [2, 3]
    for name, pattern in (("PC2", first), ("PC3", second)):
        cosines = rolling.vectors(name) @ pattern / np.sqrt(40)
        assert (cosines * np.sign(cosines.iloc[0]) > 0.6).all()


def test_each_window_is_a_pca_and_the_future_changes_nothing():
    returns, groups = er.simulate(40, 900)
    returns.iloc[:600, 0] = np.nan
    rolling, earlier = er.rolling_pca(returns, 4, groups=groups), er.rolling_pca(returns.iloc[: 504 + 63], 4)
    assert rolling.explained.index[-1] == returns.index[-1]
    last = er.pca(returns.iloc[-504:], 4)
    np.testing.assert_allclose(rolling.explained.iloc[-1], last.explained.iloc[rolling.ranks.iloc[-1] - 1])
    np.testing.assert_allclose(rolling.loadings[:4], earlier.loadings)
    assert (rolling.labels["PC1"] == "Market").all()
    assert "too few returns" in repr(rolling)


def test_a_window_with_fewer_assets_than_components():
    returns = er.simulate(3, 300, ragged=False)[0]
    returns.iloc[:150, 2] = np.nan
    assert er.rolling_pca(returns, window=100, step=100).explained.count(axis=1).tolist() == [2, 3, 3]


def test_a_window_longer_than_the_data():
    with pytest.raises(er.SettingError, match="504 rows is more than the 100"):
        er.rolling_pca(er.simulate(5, 100)[0])


def test_a_curve_keeps_its_shapes_in_their_places(shared):
    yields = er.read_returns(shared / "data/panels/treasury_1990_2021/yields.parquet", kind="levels")
    labels = er.rolling_pca(yields, 3, step=63).labels
    assert ((labels == ["Level", "Slope", "Curvature"]).mean() > 0.85).all()


def test_fewer_components_than_asked_for_and_unlabelled_assets_are_noted():
    returns, groups = er.simulate(3, 300, ragged=False)
    notes = " ".join(er.rolling_pca(returns, 5, window=100, groups=groups.iloc[1:]).notes)
    assert "only 3 components, not 5" in notes
    assert "No group is given for 1 asset" in notes
