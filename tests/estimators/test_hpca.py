import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenrisk as er


def by_definition(z, paths):
    """The HPCA matrix entry by entry. ``paths`` has a tuple of labels, coarse to fine, for each column of ``z``."""
    sample = np.atleast_2d(np.corrcoef(z.T))
    if not paths[0]:
        return sample
    groups = sorted(set(paths))
    own = np.array([groups.index(path) for path in paths])
    factors = np.column_stack(
        [z[:, own == g] @ np.linalg.eigh(sample[np.ix_(own == g, own == g)])[1][:, -1] for g in range(len(groups))]
    )
    factors /= factors.std(axis=0)
    beta = np.array([np.corrcoef(z[:, i], factors[:, g])[0, 1] for i, g in enumerate(own)])
    between = by_definition(factors, [group[:-1] for group in groups])
    return np.where(own[:, None] == own, sample, np.outer(beta, beta) * between[np.ix_(own, own)])


@given(st.integers(0, 1000), st.integers(1, 3), st.integers(2, 30))
def test_any_hierarchy_matches_the_definition(seed, depth, n_assets):
    """Random labels give groups of one, unlabelled assets, and labels that recur under several parents."""
    returns = er.simulate(n_assets, 200, seed=seed, ragged=False)[0]
    labels = np.random.default_rng(seed).choice(["a", "b", "c", ""], (n_assets, depth))
    labels[0] = "a"
    model = er.HPCA().fit(returns, pd.DataFrame(labels, returns.columns).replace("", None))
    expected = by_definition((returns / returns.std()).to_numpy(), [tuple(row) for row in labels])
    np.testing.assert_allclose(model.correlation(), expected, atol=1e-10)
    np.testing.assert_allclose(model.components().eigenvalues, np.linalg.eigvalsh(expected)[::-1], atol=1e-10)


@pytest.fixture
def market():
    returns, groups = er.simulate(60, 400, ragged=False)
    return returns, groups[["sector"]]


def test_components_lie_between_groups_or_inside_a_named_one(market):
    returns, groups = market
    components = er.HPCA().fit(returns, groups).components()
    assert (components.origins == "between groups").sum() == groups["sector"].nunique()
    for name, origin in components.origins.items():
        sectors = groups["sector"][components.vectors[name] != 0].unique().tolist()
        assert sectors == [origin.removeprefix("inside ")] if origin.startswith("inside") else len(sectors) > 1


@pytest.mark.parametrize("group_size", [1.5, 40])
def test_the_closed_form_inverse_matches_dense_algebra(group_size):
    returns = er.simulate(200, 400, ragged=False)[0]
    groups = pd.Series((np.arange(200) // group_size).astype(str), returns.columns)
    structure = er.HPCA().fit(returns, groups).structure
    np.testing.assert_allclose(structure.solve(structure.dense()), np.eye(200), atol=1e-9)
    assert structure.log_determinant() == pytest.approx(np.linalg.slogdet(structure.dense())[1])
    twins = returns.assign(TEC02=returns["TEC01"])
    for homes in (["together", "together"], ["one", "other"]):
        groups[["TEC01", "TEC02"]] = homes
        with pytest.raises(er.NumericalError, match="TEC01, TEC02 has no risk"):
            er.min_variance(er.HPCA(blocks="textbook").fit(twins, groups))


def test_pca_explains_at_least_as_much_at_every_rank(market):
    hierarchical = er.HPCA().fit(*market).components().eigenvalues.cumsum()
    assert (er.pca(market[0]).eigenvalues.cumsum() >= hierarchical - 1e-9).all()


def test_assets_that_the_table_lacks_are_kept_with_a_note(market):
    returns, groups = market
    model = er.HPCA().fit(returns, groups.iloc[3:])
    assert (model.loadings["Unlabelled"] != 0).tolist() == [True] * 3 + [False] * 57
    assert "3 assets" in model.notes[-1]


def test_a_table_of_other_assets_is_refused(market):
    with pytest.raises(er.DataError, match="lists none of the assets"):
        er.HPCA().fit(market[0], {"X": "Energy"})


def test_a_share_class_is_regularised_and_other_groups_are_untouched(market):
    returns, groups = market
    returns["TWIN"] = returns["TEC01"] + np.random.default_rng(0).normal(0, 1e-5, 400)
    groups.loc["TWIN"] = "Technology"
    model, textbook = er.HPCA().fit(returns, groups), er.HPCA(blocks="textbook").fit(returns, groups)
    assert "Technology" in model.notes[-1]
    assert 0.97 < model.correlation().loc["TWIN", "TEC01"] < 0.99
    assert er.min_variance(model).abs().max() < 0.3 < 2 < er.min_variance(textbook).abs().max()
    others = groups.index[groups["sector"] != "Technology"]
    np.testing.assert_allclose(model.covariance().loc[others, others], textbook.covariance().loc[others, others])


def test_more_members_than_dates():
    returns, groups = er.simulate(200, 1060, ragged=False)
    halves = pd.Series(np.where(groups["sector"] < "G", "A", "B"), groups.index)
    model = er.HPCA().fit(returns.iloc[:60], halves)
    assert (returns.iloc[60:] @ er.min_variance(model)).std() < returns.iloc[60:].mean(axis=1).std()
    np.testing.assert_allclose(model.volatilities, returns.iloc[:60].std() * np.sqrt(252))


def test_shrinking_every_block_brings_it_nearer_the_truth():
    rng = np.random.default_rng(0)
    sector = np.repeat([0, 1], 40)
    returns = 0.01 * (rng.normal(size=(200, 2))[:, sector] + rng.normal(size=(200, 80)))
    truth = 0.5 * (sector[:, None] == sector) + 0.5 * np.eye(80)

    def error(blocks):
        model = er.HPCA(blocks=blocks).fit(returns, pd.Series(sector).astype(str), periods_per_year=252)
        return np.linalg.norm(np.linalg.inv(model.correlation()) - np.linalg.inv(truth))

    assert error("shrunk") < 0.5 * error("auto")
