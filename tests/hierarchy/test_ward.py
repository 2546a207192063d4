import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage, ward
from scipy.stats import zscore
from sklearn.metrics import adjusted_rand_score as agreement

from eigenrisk.hierarchy.trees import cut, linkage_tree
from eigenrisk.hierarchy.ward import piecewise_tree, weighted_ward


@given(st.lists(st.integers(1, 4), min_size=2, max_size=15), st.integers(0, 99))
def test_weights_act_as_repeated_points(sizes, seed):
    points = np.random.default_rng(seed).normal(size=(len(sizes), 4))
    expected = ward(np.repeat(points, sizes, axis=0))[1 - len(sizes) :, 2]
    np.testing.assert_allclose(weighted_ward(points, np.array(sizes))[:, 2], expected)


def test_one_piece_is_exact():
    z = zscore(np.random.default_rng(0).normal(size=(40, 90)), ddof=1)
    np.testing.assert_allclose(piecewise_tree(z, 100, 30), linkage_tree(z))


def test_many_pieces_find_planted_groups():
    rng, truth = np.random.default_rng(0), np.arange(900) % 30
    z = zscore(rng.normal(size=(200, 900)) + rng.normal(size=(200, 30))[:, truth], ddof=1)
    tree = piecewise_tree(z, 100, 150)
    assert is_valid_linkage(tree)
    assert is_monotonic(tree)
    assert agreement(cut(tree, 30), truth) > 0.95


def test_pieces_of_identical_assets():
    z = zscore(np.random.default_rng(0).normal(size=(20, 2)), ddof=1)[:, np.arange(80) % 2]
    assert agreement(cut(piecewise_tree(z, 10, 30), 5), np.arange(80) % 2) == 1
