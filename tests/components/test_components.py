import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA

import eigenrisk as er


@pytest.fixture(scope="module")
def returns():
    return er.simulate(30, 400, ragged=False)[0]


@pytest.mark.parametrize("shape", [(30, 400), (120, 50)])
@pytest.mark.parametrize("scale", [True, False])
def test_against_scikit_learn(shape, scale):
    returns = er.simulate(*shape, ragged=False)[0]
    peer = PCA(8, svd_solver="full").fit(returns / returns.std() if scale else returns)
    components = er.pca(returns, 8, scale=scale)
    np.testing.assert_allclose(components.eigenvalues, peer.explained_variance_)
    np.testing.assert_allclose(components.explained, peer.explained_variance_ratio_)
    np.testing.assert_allclose(
        components.vectors, peer.components_.T * np.sign(peer.components_.sum(axis=1)), atol=1e-9
    )


@pytest.mark.parametrize("scale", [True, False])
def test_eigenportfolios_are_uncorrelated(returns, scale):
    components = er.pca(returns, 6, scale=scale)
    np.testing.assert_allclose((returns @ components.weights("variance")).cov(), np.eye(6), atol=1e-10)
    np.testing.assert_allclose(components.portfolios.abs().sum(), 1)


def test_sum_to_one_is_offered_only_where_it_is_safe(returns):
    components = er.pca(returns, 10)
    assert components.head(1).weights("sum").sum().item() == pytest.approx(1)
    with pytest.raises(er.SettingError, match="too near zero"):
        components.weights("sum")


def test_paths_compound_the_weighted_returns(returns):
    components = er.pca(returns, 3)
    np.testing.assert_allclose(components.paths, (1 + returns @ components.portfolios).cumprod())


def test_levels_use_the_covariance_and_add_up(returns):
    changes = er.to_returns(3 + returns.cumsum(), "levels")
    components = er.pca(changes, 2)
    np.testing.assert_allclose(components.eigenvalues, np.linalg.eigvalsh(changes.cov())[:-3:-1])
    np.testing.assert_allclose(components.paths, (changes @ components.portfolios).cumsum(), atol=1e-12)


def test_arrays_and_polars_frames(returns):
    expected = er.pca(returns, 3).vectors.to_numpy()
    np.testing.assert_allclose(er.pca(returns.to_numpy(), 3).vectors, expected)
    np.testing.assert_allclose(er.pca(pl.from_pandas(returns.reset_index()), 3).vectors, expected)


def test_asking_for_too_many_gives_all_with_a_note(returns):
    components = er.pca(returns.iloc[:, :4], 10)
    assert len(components) == 4
    assert "only 4 components" in repr(components)


@pytest.mark.parametrize("as_array", [False, True])
def test_results_do_not_follow_later_edits(returns, as_array):
    edited = returns.to_numpy().copy(order="F") if as_array else returns.copy()
    components = er.pca(edited, 2)
    (edited if as_array else edited.iloc)[:9] = 0.0
    edited *= 2
    vectors = components.vectors
    vectors.iloc[0, 0] = 9.0
    np.testing.assert_allclose(components.returns, er.pca(returns, 2).returns, atol=1e-14)


def test_names_stay_text_in_a_notebook(returns):
    html = er.pca(returns.iloc[:, :1].set_axis(["<script>"], axis=1))._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html
