import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score as agreement

import eigenrisk as er
from eigenrisk.data.record import how_read
from eigenrisk.hierarchy.clustering import default_hierarchy

METHODS = ["ward", "average", "complete", "single", "theory", "signs"]


@pytest.fixture(scope="module")
def market():
    return er.simulate(300, 400, ragged=False)


def blocks(n_groups, size, seed=0, strength=0.8):
    rng = np.random.default_rng(seed)
    truth = np.arange(n_groups * size) % n_groups
    values = rng.normal(size=(400, len(truth))) + strength * rng.normal(size=(400, n_groups))[:, truth]
    return pd.DataFrame((values + rng.normal(size=(400, 1))) / 200).add_prefix("S"), truth


@pytest.mark.parametrize("method", METHODS[:4])
def test_matches_scipy(market, method):
    returns, _ = market
    tree = linkage(squareform(np.sqrt(2 * (1 - returns.corr())), checks=False), method)
    found = er.cluster(returns, (30, 7), method=method)
    assert found.columns.tolist() == ["cluster_7", "cluster_30"]
    assert agreement(found["cluster_7"], fcluster(tree, 7, "maxclust")) == 1
    assert agreement(found["cluster_30"], fcluster(tree, 30, "maxclust")) == 1


@pytest.mark.parametrize(("n_groups", "size"), [(2, 2), (2, 3), (5, 10), (12, 20)])
def test_chooses_the_planted_number(n_groups, size):
    returns, truth = blocks(n_groups, size)
    assert agreement(er.cluster(returns)["cluster"], truth) == 1


def test_one_factor_and_noise_is_one_cluster():
    assert er.cluster(blocks(5, 20, strength=0)[0])["cluster"].nunique() == 1


@pytest.mark.parametrize("refine", [False, True])
@pytest.mark.parametrize("method", METHODS)
def test_levels_nest_whatever_the_column_order(market, method, refine):
    returns, groups = market
    returns = returns.iloc[:, :80].assign(TWIN=returns["TEC01"])
    found, backward = (
        er.cluster(table, (3, 11), method=method, groups=groups, refine=refine)
        for table in (returns, returns.iloc[:, ::-1])
    )
    assert found.index.equals(returns.columns)
    assert found.nunique().tolist() == [3, 11]
    assert found.groupby("cluster_11")["cluster_3"].nunique().max() == 1
    pd.testing.assert_frame_equal(found, backward.loc[found.index])


@given(st.lists(st.integers(0, 3), min_size=1, max_size=5), st.sampled_from([None, (0, 1), (2, 9)]))
def test_tiny_universes_keep_duplicates_together(sources, counts):
    z = np.random.default_rng(0).normal(size=(30, 4))[:, sources]
    z = (z - z.mean(axis=0)) / z.std(axis=0, ddof=1)
    finest = default_hierarchy(z, pd.Index(list("EDCBA")[: len(sources)]), counts).frame.iloc[:, -1]
    assert finest.groupby(np.array(sources)).nunique().max() == 1
    if counts == (2, 9):
        assert finest.nunique() == len(set(sources))


def test_names_come_from_the_taxonomy_or_the_members():
    returns, truth = blocks(3, 8)
    sectors = pd.Series(np.array(["Banks", "Oil", "Oil"])[truth], returns.columns)
    named, plain = er.cluster(returns, 3, groups=sectors)["cluster"], er.cluster(returns, 3)["cluster"]
    assert named["S0"] == "Banks"
    assert named["S1"] == f"Oil ({plain['S1'].removesuffix(' cluster')})"
    for name, members in plain.groupby(plain):
        assert set(name.removesuffix(" cluster").split("/")) <= set(members.index)


def test_the_tilt_runs_from_the_data_to_the_taxonomy():
    returns, truth = blocks(4, 12, strength=0.5)
    taxonomy = pd.Series(np.arange(48) // 12, returns.columns)
    found = [er.cluster(returns, 4, groups=taxonomy, tilt=tilt)["cluster"] for tilt in (0, 0.05, 0.8, 1)]
    assert [agreement(each, truth) for each in found[:2]] == [1, 1]
    assert [agreement(each, taxonomy) for each in found[2:]] == [1, 1]


def test_a_tilt_does_not_pull_unlabelled_assets_together():
    returns, truth = blocks(2, 10)
    found = er.cluster(returns, 2, groups=pd.Series(truth, returns.columns).iloc[4:], tilt=0.8)
    assert agreement(found["cluster"], truth) == 1


def test_the_theory_tree_gives_back_the_taxonomy(market):
    returns, groups = market
    found = er.cluster(returns, method="theory", groups=groups)
    assert found.to_numpy().tolist() == groups.to_numpy().tolist()


def test_says_what_it_left_out(market):
    returns = market[0].iloc[:, :3].assign(FLAT=0.0, TWIN=market[0]["TEC01"])
    notes = " ".join(how_read(er.cluster(returns, 4)))
    assert "FLAT" in notes
    assert "only 3 clusters, not 4" in notes


def test_hpca_without_groups_uses_the_same_clusters(market):
    assert er.HPCA().fit(market[0]).groups.equals(er.cluster(market[0]))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_clusters": 0}, "whole number"),
        ({"n_clusters": 2.5}, "whole number"),
        ({"n_clusters": (3, 301)}, "300 assets cannot form"),
        ({"method": "kmeans"}, "must be one of"),
        ({"tilt": 50}, "from 0"),
        ({"tilt": 0.5}, "needs a taxonomy"),
        ({"method": "theory"}, "needs a taxonomy"),
        ({"method": "signs", "tilt": 0.5}, "takes no tilt"),
    ],
)
def test_bad_settings(market, settings, message):
    with pytest.raises(er.SettingError, match=message):
        er.cluster(market[0], **settings)


def test_a_correlation_matrix_is_not_taken_for_returns(market):
    with pytest.raises(er.DataError, match="assets x assets"):
        er.cluster(market[0].corr())


def test_a_count_that_met_the_limit_says_so():
    rng = np.random.default_rng(0)
    pairs = np.repeat(rng.normal(size=(500, 30)), 2, axis=1) + 0.3 * rng.normal(size=(500, 60))
    assert "Chose 15 clusters, the default's limit" in " ".join(how_read(er.cluster(pairs / 100)))


def test_groups_in_the_place_of_the_count_are_explained():
    returns, groups = er.simulate(20, 100)
    with pytest.raises(er.SettingError, match="groups="):
        er.cluster(returns, groups)
    with pytest.raises(er.SettingError, match="not '12'"):
        er.cluster(returns, "12")
