from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import squareform
from scipy.stats import zscore

import eigenrisk as er
from eigenrisk.hierarchy.levels import Hierarchy
from eigenrisk.hierarchy.taxonomy import implied_correlation, theory_tree


def by_definition(returns, groups):
    distance = np.sqrt(np.maximum(1 - returns.corr().to_numpy(), 0) / 2)
    implied, units = np.eye(len(distance)), [[asset] for asset in range(len(distance))]
    for depth in range(groups.shape[1], -1, -1):
        families = {}
        for unit in units:
            families.setdefault(tuple(groups.iloc[unit[0], :depth]), []).append([unit])

        def gap(pair):
            return min(distance[np.ix_(one, other)].mean() for one in pair[0] for other in pair[1])

        for branches in families.values():
            while len(branches) > 1:
                left, right = min(combinations(branches, 2), key=gap)
                rows, columns = np.concatenate(left), np.concatenate(right)
                implied[np.ix_(rows, columns)] = implied[np.ix_(columns, rows)] = 1 - 2 * gap((left, right)) ** 2
                branches[:] = [left + right, *(branch for branch in branches if branch not in (left, right))]
        units = [np.concatenate(branches[0]).tolist() for branches in families.values()]
    return implied


@given(st.integers(1, 14), st.integers(1, 3), st.integers(0, 99))
def test_the_tree_follows_its_definition(size, depth, seed):
    rng = np.random.default_rng(seed)
    returns, groups = pd.DataFrame(rng.normal(size=(30, size))), pd.DataFrame(rng.choice(["a", "b"], (size, depth)))
    tree = theory_tree(zscore(returns.to_numpy(), ddof=1), Hierarchy(groups).levels)
    np.testing.assert_allclose(implied_correlation(tree)(np.eye(size)), by_definition(returns, groups), atol=1e-12)


def test_the_model_averages_the_noise_and_keeps_the_volatilities():
    returns, groups = er.simulate(40, 300, ragged=False)
    model = er.TheoryImplied().fit(returns, groups)
    values, vectors = np.linalg.eigh(by_definition(returns, groups))
    noise = slice(0, -len(model.factors))
    values[noise] = values[noise].mean()
    assert values[noise.stop] > values[0] * (1 + np.sqrt(40 / 299)) ** 2
    matrix = vectors * values @ vectors.T
    scale = returns.std().to_numpy() / np.sqrt(matrix.diagonal())
    np.testing.assert_allclose(model.covariance(), matrix * np.outer(scale, scale))
    backward = er.TheoryImplied().fit(returns.iloc[:, ::-1], groups)
    np.testing.assert_allclose(backward.covariance().iloc[::-1, ::-1], model.covariance())


def test_a_large_universe_gets_the_dense_matrixs_eigenvectors():
    returns, groups = er.simulate(850, 200, ragged=False)
    returns = returns.sort_index(axis=1)
    model = er.TheoryImplied().fit(returns, groups)
    tree = theory_tree(zscore(returns.to_numpy(), ddof=1), Hierarchy(groups.loc[returns.columns]).levels)
    values, vectors = np.linalg.eigh(1 - squareform(cophenet(tree)) ** 2 / 2)
    values[: -len(model.factors)] = values[: -len(model.factors)].mean()
    matrix = vectors * values @ vectors.T
    scale = 1 / np.sqrt(matrix.diagonal())
    np.testing.assert_allclose(model.correlation(), matrix * np.outer(scale, scale), atol=1e-9)


@given(st.integers(1, 25), st.integers(5, 40), st.integers(0, 99), st.sampled_from([0, 0.01, 1]), st.booleans())
def test_always_positive_definite(size, n_periods, seed, noise, grouped):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(n_periods, 2)) @ rng.normal(size=(2, size)) + noise * rng.normal(size=(n_periods, size))
    groups = pd.DataFrame(rng.choice(["a", "b", "c"], (size, 2))) if grouped else None
    model = er.TheoryImplied().fit(values / 200, groups, periods_per_year=252)
    assert np.linalg.eigvalsh(model.correlation())[0] > 1e-6
    assert er.min_variance(model).sum() == pytest.approx(1)


def test_its_tree_serves_as_hpcas_hierarchy():
    returns, groups = er.simulate(60, 300, ragged=False)
    tree = er.cluster(returns, groups["sector"].nunique(), method="theory", groups=groups)
    expected = er.HPCA(depth=1).fit(returns, groups).covariance()
    np.testing.assert_allclose(er.HPCA().fit(returns, tree).covariance(), expected)
