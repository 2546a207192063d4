import numpy as np
import pytest
from scipy.stats import zscore

import eigenrisk as er


@pytest.mark.parametrize(("n_assets", "n_periods"), [(60, 400), (300, 120)])
def test_the_rules_find_the_true_number(world, n_assets, n_periods):
    returns, _ = world(0, n_assets=n_assets, n_periods=n_periods)
    found = er.diagnostics.factor_counts(returns, share=0.6)
    draws = (world(seed, n_assets=n_assets, n_periods=n_periods)[0] for seed in range(20))
    counts = np.array([er.diagnostics.factor_counts(draw).counts.iloc[:3] for draw in draws])
    assert (counts == 4).mean(axis=0).min() >= 0.85
    assert found.counts["Eigenvalue ratio"] == (found.eigenvalues / found.eigenvalues.shift(-1)).iloc[:30].idxmax()
    assert found.counts["60% of variance"] == (er.pca(returns).explained.cumsum() < 0.6).sum() + 1
    assert found.eigenvalues[4] > found.edge > found.eigenvalues[5]
    assert len(er.OrthogonalFactors().fit(returns).factors) == 4


def test_noise_has_none():
    counts = er.diagnostics.factor_counts(np.random.default_rng(0).normal(0, 0.01, (300, 100))).counts
    assert counts.iloc[:3].tolist() == [0, 0, 0]


def test_bai_and_ng_from_the_residuals_themselves(world):
    returns, _ = world(0)
    z = zscore(returns.to_numpy(), ddof=1)
    vectors = np.linalg.svd(z)[2][:3].T
    expected = np.log(np.sum((z - z @ vectors @ vectors.T) ** 2) / (60 * 199)) + 3 * 260 / (60 * 200) * np.log(60)
    assert er.diagnostics.factor_counts(returns).criterion[3] == pytest.approx(expected)


def test_a_count_at_the_limit_says_so(world):
    assert "2 or more by Marchenko-Pastur" in er.diagnostics.factor_counts(world(0)[0], most=2).verdict


@pytest.mark.parametrize("size", [1, 2, 5])
def test_tiny_universes(world, size):
    found = er.diagnostics.factor_counts(world(0)[0].iloc[:, :size])
    assert found.counts.between(0, size).all()
    assert "Onatski" in found.notes[-1]


def test_a_share_in_percent_is_refused(world):
    with pytest.raises(er.SettingError, match="fraction"):
        er.diagnostics.factor_counts(world(0)[0], share=80)


def test_duplicates_add_no_factor(world):
    copies = world(0)[0].iloc[:, [0, 1] * 5].set_axis(list("abcdefghij"), axis=1)
    assert er.diagnostics.factor_counts(copies).counts.max() == 2
