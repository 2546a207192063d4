import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenrisk.linalg.eigen import gram_eigenpairs, positive_signs, symmetric_eigenpairs
from eigenrisk.linalg.random_matrix import count_above_edge, signal_share
from eigenrisk.linalg.subspace import leading


@given(st.integers(2, 90), st.integers(1, 90), st.none() | st.integers(1, 12))
def test_gram_eigenpairs_match_the_svd(n_rows, n_columns, count):
    rows = np.random.default_rng(n_rows).normal(size=(n_rows, n_columns))
    values, vectors = gram_eigenpairs(rows, count)
    _, singular, right = np.linalg.svd(rows, full_matrices=False)
    np.testing.assert_allclose(values, singular[:count] ** 2, atol=1e-10)
    np.testing.assert_allclose(np.abs(np.einsum("ij,ji->i", right[:count], vectors)), 1, rtol=1e-6)


def test_lanczos_route_matches_the_dense_one():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1500, 3)) @ rng.normal(size=(3, 1600)) + rng.normal(size=(1500, 1600))
    np.testing.assert_allclose(gram_eigenpairs(rows, 3)[0], np.linalg.eigvalsh(rows @ rows.T)[:-4:-1])


def test_equal_eigenvalues_all_come_back():
    values, vectors = symmetric_eigenpairs(np.eye(60) + 1, 5)
    np.testing.assert_allclose(values, [61, 1, 1, 1, 1])
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(5), atol=1e-12)


def test_a_spread_is_signed_by_name():
    vectors = np.array([[-1.0, -2.0], [1.0, 1.0]])
    assert positive_signs(vectors, ["B", "A"]).tolist() == [1, -1]
    assert positive_signs(vectors, ["A", "B"]).tolist() == [-1, -1]


def spiked(spikes, n_assets, n_periods, seed=0):
    rng = np.random.default_rng(seed)
    directions = np.linalg.qr(rng.normal(size=(n_assets, len(spikes))))[0]
    signal = directions * np.sqrt(spikes) @ rng.normal(size=(len(spikes), n_periods))
    return signal + rng.normal(size=(n_assets, n_periods)), directions


@pytest.mark.parametrize("n_assets", [30, 400])
def test_subspace_iteration_finds_strong_components(n_assets):
    x, _ = spiked([200, 60, 30], n_assets, 300)
    weights = np.linspace(1, 2, 300) / 450
    found = leading(x, weights, 3)
    values, vectors = np.linalg.eigh(x * weights @ x.T)
    np.testing.assert_allclose(found.values, values[:-4:-1], rtol=1e-3)
    np.testing.assert_allclose(np.abs((found.vectors * vectors[:, :-4:-1]).sum(axis=0)), 1, atol=1e-3)
    np.testing.assert_allclose(found.series, found.vectors.T @ x, atol=1e-9)


@pytest.mark.parametrize("n_assets", [30, 400])
def test_several_sets_of_weights_share_their_passes(n_assets):
    x, _ = spiked([200, 60, 30], n_assets, 300)
    weights = np.random.default_rng(0).random((2, 1, 300))
    for at, found in enumerate(zip(*leading(x, weights, 3), strict=True)):
        for together, alone in zip(found, leading(x, weights[at, 0], 3), strict=True):
            np.testing.assert_allclose(np.abs(together), np.abs(alone), atol=1e-8)


@pytest.mark.parametrize("n_assets", [30, 100, 400])
def test_leading_components_of_a_correlation_matrix(n_assets):
    x = spiked([200, 60], n_assets, 300)[0] * np.linspace(0.01, 5, n_assets)[:, None]
    roots = np.sqrt(np.linspace(1, 2, 300) / 450)
    unit = x * roots / np.sqrt(x**2 @ roots**2)[:, None]
    found = leading(np.array([unit, unit[::-1]]), None, 2, passes=4)
    np.testing.assert_allclose(found.values[1], found.values[0])
    np.testing.assert_allclose(found.values[0], np.linalg.eigvalsh(unit @ unit.T)[:-3:-1], rtol=1e-3)
    np.testing.assert_allclose(found.series[0], found.vectors[0].T @ unit, atol=1e-9)


def test_signal_share_is_the_variance_that_a_sample_direction_truly_has():
    predicted, true = [], []
    for seed in range(20):
        x, directions = spiked([4.0], 300, 300, seed)
        values, vectors = gram_eigenpairs(x.T / np.sqrt(300), 1)
        predicted.append(signal_share(values, 1, 1)[0] * values[0])
        true.append(4 * (directions[:, 0] @ vectors[:, 0]) ** 2)
    assert np.mean(predicted) == pytest.approx(np.mean(true), rel=0.05)
    assert signal_share(np.array([3.9, 1.0]), 1, 1).tolist() == [0, 0]


@pytest.mark.parametrize("spikes", [[], [20], [30, 12, 6]])
def test_the_edge_counts_planted_factors(spikes):
    x, _ = spiked(spikes, 200, 400, seed=1)
    values = np.linalg.eigvalsh(x @ x.T / 400)[::-1]
    assert count_above_edge(values[:30], values.sum(), 200, 400) == len(spikes)


def test_rounding_error_is_never_a_factor():
    assert count_above_edge(np.array([3.0, 1.0, 1e-16, 1e-17]), 4.0, 8, 500) == 2
