import numpy as np
import pytest
from scipy.cluster.hierarchy import leaves_list, ward
from scipy.stats import zscore

import eigenrisk as er
from eigenrisk.hierarchy.orderings import dendrogram


@pytest.fixture(scope="module")
def market():
    return er.simulate(60, 300, ragged=False)


def test_given_and_taxonomy(market):
    returns, groups = market
    assert er.order_assets(returns, "given").equals(returns.columns)
    expected = groups.sort_values(["sector", "industry", "asset"]).index
    assert er.order_assets(returns, "taxonomy", groups=groups).equals(expected)


def test_neighbours_are_nearer_than_in_the_plain_leaf_order(market):
    returns, _ = market
    plain = returns.columns[leaves_list(ward(zscore(returns).T))]

    def length(order):
        return np.sqrt(1 - np.diag(returns[order].corr(), 1)).sum()

    assert length(er.order_assets(returns)) < length(plain)


def test_the_linkage_draws_the_order(market):
    for method in ("ward", "theory"):
        tree = dendrogram(market[0], method=method, groups=market[1])
        assert tree.assets[leaves_list(tree.linkage)].equals(tree.order)
        assert sorted(tree.order) == sorted(market[0].columns)


def test_a_matrix_gives_the_tree_of_its_returns(market):
    returns, _ = market
    for table in (returns.corr(), returns.cov().iloc[::-1], returns.iloc[:, ::-1]):
        np.testing.assert_allclose(dendrogram(table).linkage, dendrogram(returns).linkage)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_tiny_universes(market, size):
    assert set(er.order_assets(market[0].iloc[:, :size])) == set(market[0].columns[:size])


def test_refusals(market):
    with pytest.raises(er.SettingError, match="Give groups"):
        er.order_assets(market[0], "taxonomy")
    with pytest.raises(er.DataError, match="no correlations for FLAT"):
        er.order_assets(market[0].assign(FLAT=0.0).corr())


def test_an_array_of_covariances_is_not_taken_for_returns():
    returns = er.simulate(30, 300, ragged=False)[0].set_axis(range(30), axis=1)
    matrix = returns.cov().to_numpy()
    assert er.order_assets(matrix).tolist() == er.order_assets(returns).tolist()
    with pytest.raises(er.DataError, match="assets x assets"):
        er.cluster(matrix)


def test_duplicates_are_ordered_alike_in_any_column_order():
    returns = er.simulate(60, 500)[0]
    returns = returns.assign(AAA=returns.iloc[:, 0], ZZZ=returns.iloc[:, 0])
    shuffled = returns.sample(frac=1, axis=1, random_state=1)
    assert er.order_assets(returns).tolist() == er.order_assets(shuffled).tolist()
