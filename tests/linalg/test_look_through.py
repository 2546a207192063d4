"""Assets that are mixes of others, against dense algebra."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from eigenrisk.linalg.blocks import Block, BlockDiagonal
from eigenrisk.linalg.covariance import FactorCovariance
from eigenrisk.linalg.inverse import SingularMatrixError
from eigenrisk.linalg.spectrum import spectrum


def build(seed, size, n_funds, n_blocks):
    """Funds have loadings of their own, may hold earlier funds, and may share a block with any other asset."""
    rng = np.random.default_rng(seed)
    core, local = rng.normal(size=(size, 3)), rng.normal(size=(size, 6)) * (rng.random((size, 6)) < 0.2)
    blocks = []
    for members in np.array_split(rng.permutation(size), 4)[:n_blocks]:
        root = rng.normal(size=(len(members), 2 * len(members))) / np.sqrt(len(members))
        blocks.append(Block(members, root @ root.T))
    own = BlockDiagonal.of(rng.uniform(0.2, 2, size), blocks)
    plain = FactorCovariance(core, np.eye(3), sparse.csc_array(local), np.ones(6), own)
    weights, order = np.zeros((size, size)), rng.permutation(size)
    for rank in range(size - n_funds, size):
        weights[order[rank], order[:rank]] = rng.normal(0, 1 / np.sqrt(rank), rank) * (rng.random(rank) < 0.5)
    mix, scale = np.linalg.inv(np.eye(size) - weights), 10 ** rng.uniform(-3, 0, size)
    dense = mix @ plain.dense() @ mix.T * np.outer(scale, scale)
    return plain.holding(sparse.csr_array(weights)).scaled(scale), dense, rng


cases = st.builds(build, st.integers(0, 10**6), st.sampled_from([12, 40, 230]), st.integers(1, 8), st.integers(0, 4))


def assert_is(structure, dense):
    scale = np.sqrt(dense.diagonal())
    unit, x = np.outer(scale, scale), np.random.default_rng(0).normal(size=(len(dense), 2))
    np.testing.assert_allclose(structure.dense() / unit, dense / unit, atol=1e-10)
    np.testing.assert_allclose((structure.root() @ structure.root().T).toarray() / unit, dense / unit, atol=1e-10)
    np.testing.assert_allclose(structure.diagonal, dense.diagonal(), rtol=1e-9)
    np.testing.assert_allclose(structure.multiply(x.T[0] / scale) / scale, dense / unit @ x.T[0], atol=1e-9)
    solved = structure.solve(x * scale[:, None]) * scale[:, None]
    np.testing.assert_allclose(solved, np.linalg.solve(dense / unit, x), atol=1e-6)
    assert structure.log_determinant() == pytest.approx(np.linalg.slogdet(dense)[1])


@given(cases)
def test_every_operation(case):
    structure, dense, _ = case
    assert_is(structure, dense)
    correlation = dense / np.sqrt(np.outer(dense.diagonal(), dense.diagonal()))
    np.testing.assert_allclose(spectrum(structure.correlation(), 2).values[:2], np.linalg.eigvalsh(correlation)[:-3:-1])


@given(cases)
def test_subsets_of_subsets_are_exact(case):
    structure, dense, rng = case
    for _ in range(3):
        keep = rng.permutation(len(dense))[: int(0.85 * len(dense))]
        among, structure, dense = structure.among(keep), structure.subset(keep), dense[np.ix_(keep, keep)]
        np.testing.assert_allclose(among, structure.dense(), atol=1e-11)
        assert_is(structure, dense)


@given(cases)
def test_the_remainder_scales_by_one_number_and_takes_further_assets(case):
    remainder = case[0].remainder
    dense = remainder.to_sparse().toarray()
    np.testing.assert_allclose(remainder.scaled(3.0).to_sparse().toarray(), 9 * dense, atol=1e-12)
    np.testing.assert_array_equal(remainder.extended(np.array([7.0])).diagonal, np.r_[remainder.diagonal, 7])


def test_a_lost_member_of_singular_blocks_does_not_join_them():
    rng, roots = np.random.default_rng(0), np.random.default_rng(1).normal(size=(4, 5, 4))
    own = BlockDiagonal.of(np.ones(21), [Block(5 * at + np.arange(5), root @ root.T) for at, root in enumerate(roots)])
    weights = sparse.csr_array((np.full(20, 0.05), (np.full(20, 20), np.arange(20))), (21, 21))
    whole = FactorCovariance.of(rng.normal(size=(21, 4)), np.eye(4), own).holding(weights)
    keep = np.delete(np.arange(21), [0, 5, 6, 10])
    part = whole.subset(keep)
    np.testing.assert_allclose(part.dense(), whole.dense()[np.ix_(keep, keep)], atol=1e-11)
    assert max(len(block.members) for block in part.remainder.own.blocks) == 5


def test_foreign_stocks_hold_their_currency_and_a_fund_holds_them():
    """Two look-throughs, one after the other. The currency is the last asset but one, and all factor."""
    size, rng = 200, np.random.default_rng(0)
    stocks, currency, fund = np.arange(size - 2), size - 2, size - 1
    loadings = np.zeros((size, 2))
    loadings[stocks, 0], loadings[currency, 1] = rng.uniform(0.5, 1.5, size - 2), 1
    own = BlockDiagonal(np.r_[rng.uniform(1, 2, size - 2), 0, 0.01])
    local = FactorCovariance.of(loadings, np.array([[1, 0.3], [0.3, 0.5]]), own)
    converts, holds = np.zeros((2, size, size))
    converts[stocks, currency], holds[fund, stocks] = 1, 1 / len(stocks)
    both = local.holding(sparse.csr_array(converts)).holding(sparse.csr_array(holds))
    mix = (np.eye(size) + holds) @ (np.eye(size) + converts)
    assert_is(both, mix @ local.dense() @ mix.T)
    hedged = np.eye(size)[fund] - np.eye(size)[currency]
    assert both.variance(hedged) == pytest.approx(local.variance(holds[fund]) + 0.01)


def test_a_fund_without_a_residual_is_named_as_the_riskless_position():
    weights = sparse.csr_array(([0.5, 0.5], ([199, 199], [0, 1])), (200, 200))
    plain = FactorCovariance.of(np.r_[np.ones(199), 0][:, None], np.eye(1), BlockDiagonal(np.r_[np.ones(199), 0]))
    with pytest.raises(SingularMatrixError) as raised:
        plain.holding(weights).solve(np.ones(200))
    assert np.flatnonzero(np.abs(raised.value.riskless) > 1e-6).tolist() == [0, 1, 199]
