"""Every operation of the structured covariance, against dense algebra."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from eigenrisk.errors import DataError
from eigenrisk.linalg.blocks import Block, BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.inverse import SingularMatrixError
from eigenrisk.linalg.spectrum import spectrum


def build(seed, size, n_core, n_local, n_blocks, n_null):
    """A structure and its dense twin. The remainder has ``n_null`` zero eigenvalues, in blocks and on the diagonal."""
    rng = np.random.default_rng(seed)
    core, mixing = rng.normal(size=(size, n_core)), rng.normal(size=(n_core, n_core + 2))
    local = rng.normal(size=(size, n_local)) * (rng.random((size, n_local)) < 0.1)
    variances, diagonal = rng.uniform(0.1, 2, n_local), rng.uniform(0.2, 2, size)
    parts, blocks = np.array_split(rng.permutation(size), 2 * n_blocks + 1), []
    for members in parts[1 : n_blocks + 1]:
        if len(members) > 1:
            root = rng.normal(size=(len(members), len(members) - 1 if n_null else 2 * len(members)))
            blocks.append(Block(members, root @ root.T))
            n_null = max(n_null - 1, 0)
    diagonal[parts[0][:n_null]] = 0
    remainder = np.diag(diagonal)
    for members, matrix in blocks:
        remainder[np.ix_(members, members)] = matrix
    dense = core @ mixing @ mixing.T @ core.T + local * variances @ local.T + remainder
    structure = FactorCovariance(
        core, mixing @ mixing.T, sparse.csc_array(local), variances, BlockDiagonal.of(diagonal, blocks)
    )
    scale = 10 ** rng.uniform(-4, 0, size)
    return structure.scaled(scale), dense * np.outer(scale, scale), rng


@st.composite
def covariances(draw):
    n_core = draw(st.integers(0, 6))
    size = draw(st.sampled_from([1, 2, 9, 40, 170, 230]))  # both sides of the switch to Woodbury's identity
    counts = st.integers(0, 12), st.integers(0, 5), st.integers(0, n_core // 2)
    return build(draw(st.integers(0, 10**6)), size, n_core, *map(draw, counts))


def assert_same_matrix(ours, dense):
    scale = np.sqrt(np.outer(dense.diagonal(), dense.diagonal()))
    np.testing.assert_allclose(ours / scale, dense / scale, atol=1e-11)


@given(covariances())
def test_dense_diagonal_root_and_correlation(case):
    structure, dense, _ = case
    assert_same_matrix(structure.dense(), dense)
    assert_same_matrix((structure.root() @ structure.root().T).toarray(), dense)
    np.testing.assert_allclose(structure.diagonal, dense.diagonal(), rtol=1e-10)
    np.testing.assert_allclose(structure.correlation().diagonal, 1)


@given(covariances())
def test_the_covariance_among_some_assets(case):
    structure, dense, rng = case
    some = rng.permutation(len(dense))[: len(dense) // 3 + 1]
    assert_same_matrix(structure.among(some), dense[np.ix_(some, some)])


@given(covariances(), st.sampled_from([(), (3,)]))
def test_multiply_and_variance(case, columns):
    structure, dense, rng = case
    x = rng.normal(size=(len(dense), *columns))
    np.testing.assert_allclose(structure.multiply(x), dense @ x, rtol=1e-7, atol=1e-14)
    np.testing.assert_allclose(structure.variance(x), (x * (dense @ x)).sum(axis=0), rtol=1e-9)


@given(covariances(), st.sampled_from([(), (3,)]))
def test_solve_and_log_determinant(case, columns):
    structure, dense, rng = case
    scale = np.sqrt(dense.diagonal())
    correlation, x = dense / np.outer(scale, scale), rng.normal(size=(len(dense), *columns))
    expected = np.linalg.solve(correlation, x)
    ours = (structure.solve((x.T * scale).T).T * scale).T
    np.testing.assert_allclose(ours, expected, atol=1e-7 * np.abs(expected).max())
    assert structure.log_determinant() == pytest.approx(np.linalg.slogdet(dense)[1], abs=1e-6)


@given(covariances())
def test_subset_and_factor_units(case):
    structure, dense, rng = case
    keep = rng.permutation(len(dense))[: len(dense) // 2 + 1]
    assert_same_matrix(structure.subset(keep).dense(), dense[np.ix_(keep, keep)])
    units = rng.choice([-3.0, 0.5], structure.n_factors)
    assert_same_matrix(structure.rescaled_factors(units).dense(), dense)


@given(covariances())
def test_spectrum(case):
    correlation = case[0].correlation()
    pairs, dense = spectrum(correlation), correlation.dense()
    vectors = pairs.vectors(len(pairs.values))
    np.testing.assert_allclose(vectors * pairs.values @ vectors.T, dense, atol=1e-9)
    np.testing.assert_allclose(pairs.values, np.linalg.eigvalsh(dense)[::-1], atol=1e-9)


def test_a_few_eigenpairs_of_a_large_structure():
    correlation = build(1, 1600, 4, 10, 0, 0)[0].correlation()
    np.testing.assert_allclose(spectrum(correlation, 5).values, np.linalg.eigvalsh(correlation.dense())[:-6:-1])


@pytest.mark.parametrize("size", [20, 200])
@pytest.mark.parametrize("n_null", [3, 8])
def test_more_null_directions_than_factors_is_singular(size, n_null):
    with pytest.raises(SingularMatrixError):
        build(0, size, 2, 0, 0, n_null)[0].solve(np.ones(size))


@pytest.mark.parametrize("size", [20, 200])
def test_a_riskless_spread_is_found(size):
    loadings = np.random.default_rng(0).normal(size=(size, 3))
    loadings[5] = loadings[2]
    specific = np.ones(size)
    specific[[2, 5]] = 0
    with pytest.raises(SingularMatrixError) as caught:
        FactorCovariance.of(loadings, np.eye(3), BlockDiagonal(specific)).solve(np.ones(size))
    assert sorted(np.argsort(np.abs(caught.value.riskless))[-2:]) == [2, 5]


def test_it_pickles_after_a_solve():
    structure = build(0, 200, 2, 5, 2, 0)[0]
    solved = structure.solve(np.ones(200))
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(structure)).solve(np.ones(200)), solved)


def test_a_huge_structure_solves_but_refuses_to_be_dense():
    size = 60_000
    structure = FactorCovariance.of(np.ones((size, 1)), np.eye(1), BlockDiagonal(np.ones(size)))
    np.testing.assert_allclose(structure.solve(np.ones(size)), 1 / (size + 1), rtol=1e-6)
    with pytest.raises(DataError, match="subset"):
        structure.dense()
