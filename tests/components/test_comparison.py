import numpy as np
import pytest
from scipy.linalg import subspace_angles

import eigenrisk as er


@pytest.fixture(scope="module")
def market():
    return er.simulate(60, 300, ragged=False)


def test_the_same_components_in_another_order_match_exactly(market):
    comparison = er.compare_components(er.pca(market[0]), er.Sample().fit(market[0].iloc[:, ::-1]), 5)
    assert comparison.matches["match"].tolist() == comparison.matches.index.tolist()
    np.testing.assert_allclose(comparison.first_vectors, comparison.second_vectors, atol=1e-8)
    assert comparison.overlap == pytest.approx(1)


def test_pca_against_hpca(market):
    plain, nested = er.pca(market[0]), er.HPCA(depth=1).fit(*market).components()
    comparison = er.compare_components(plain, nested, 6)
    assert len(comparison.cumulative) == 60
    assert (comparison.cumulative["first"] >= comparison.cumulative["second"] - 1e-12).all()
    assert comparison.matches["match"].is_unique
    products = (comparison.first_vectors * comparison.second_vectors).sum()
    np.testing.assert_allclose(products, comparison.matches["cosine"])
    angles = subspace_angles(plain.head(6).vectors, nested.head(6).vectors)
    assert comparison.overlap == pytest.approx(np.mean(np.cos(angles) ** 2))
    assert comparison.verdict in repr(comparison)


def test_different_assets_and_matrices_are_noted(market):
    comparison = er.compare_components(er.pca(market[0], scale=False), er.pca(market[0].iloc[:, :3]))
    assert comparison.first_vectors.shape == (3, 1)
    assert "57 assets" in comparison.notes[0]
    assert "covariance" in comparison.notes[1]


def test_refusals(market):
    with pytest.raises(er.SettingError, match="not a DataFrame"):
        er.compare_components(market[0], market[0])
    with pytest.raises(er.DataError, match="no asset in common"):
        er.compare_components(er.pca(market[0].iloc[:, :3]), er.pca(market[0].iloc[:, 3:]))


def test_too_few_shared_assets_do_not_pass_for_agreement():
    returns = er.simulate(40, 300, ragged=False)[0]
    comparison = er.compare_components(er.pca(returns.iloc[:, :22]), er.pca(returns.iloc[:, 18:]), 5)
    assert len(comparison.matches) == 2
    assert comparison.overlap < 0.99
    assert "the other 4" in comparison.notes[0]
