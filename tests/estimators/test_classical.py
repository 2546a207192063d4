"""The sample, shrinkage and orthogonal-factor estimators, against independent answers."""

import numpy as np
import pytest
from sklearn.covariance import ledoit_wolf

import eigenrisk as er

shapes = pytest.mark.parametrize("shape", [(20, 300), (90, 40)], ids=["long", "wide"])


@shapes
def test_sample_and_ledoit_wolf(shape):
    returns = er.simulate(*shape, ragged=False)[0]
    np.testing.assert_allclose(er.Sample().fit(returns).covariance(), returns.cov(), atol=1e-15)
    expected = ledoit_wolf(returns)[0] * len(returns) / (len(returns) - 1)
    np.testing.assert_allclose(er.LedoitWolf().fit(returns).covariance(), expected, atol=1e-15)


@shapes
def test_nonlinear_shrinkage_against_the_published_formula(shape):
    returns = er.simulate(*shape, ragged=False)[0]
    p, n = returns.shape[1], len(returns) - 1
    c, sample = p / n, np.linalg.eigvalsh(returns.cov())
    inverse, h = 1 / sample[max(0, p - n) :], min(c**2, c**-2) ** 0.35 / p**0.35
    shrunk = []
    for x in inverse:
        theta = np.mean([y * (y - x) / ((y - x) ** 2 + h**2 * y**2) for y in inverse])
        amplitude = theta**2 + np.mean([h * y**2 / ((y - x) ** 2 + h**2 * y**2) for y in inverse]) ** 2
        shrunk.append(1 / (x * (amplitude if p > n else (1 - c) ** 2 + 2 * c * (1 - c) * theta + c**2 * amplitude)))
    shrunk = np.r_[[1 / ((c - 1) * inverse.mean())] * max(0, p - n), shrunk]
    shrunk *= sample.sum() / shrunk.sum()
    expected = np.sort(np.maximum(shrunk, shrunk[0]) if p > n else shrunk)
    np.testing.assert_allclose(np.linalg.eigvalsh(er.NonlinearShrinkage().fit(returns).covariance()), expected)


@pytest.mark.parametrize("n_periods", [59, 60, 61, 62, 400])
def test_nonlinear_shrinkage_recovers_a_flat_spectrum(n_periods):
    returns = np.random.default_rng(0).normal(0, 0.01, (n_periods, 60))
    values = np.linalg.eigvalsh(er.NonlinearShrinkage().fit(returns, periods_per_year=252).covariance())
    assert 0.3e-4 < values[0] < values[-1] < 2.5e-4


def test_nonlinear_shrinkage_survives_a_duplicate():
    returns = er.simulate(20, 300, ragged=False)[0]
    weights = er.min_variance(er.NonlinearShrinkage().fit(returns.assign(COPY=returns["TEC01"])))
    assert weights["COPY"] == pytest.approx(weights["TEC01"])


def test_orthogonal_factors_by_the_book():
    returns = er.simulate(25, 300, ragged=False)[0]
    model = er.OrthogonalFactors(3).fit(returns)
    values, vectors = (part[..., :-4:-1] for part in np.linalg.eigh(returns.corr()))
    loadings = returns.std().to_numpy()[:, None] * vectors * np.sign(vectors.sum(axis=0)) * np.sqrt(values)
    specific = returns.var().to_numpy() - (loadings**2).sum(axis=1)
    np.testing.assert_allclose(model.loadings, loadings, atol=1e-12)
    np.testing.assert_allclose(model.specific_variance, specific)
    assert specific.min() > 0
    root = np.sqrt(specific)[:, None]
    gls = np.linalg.lstsq(loadings / root, (returns - returns.mean()).to_numpy().T / root)[0].T
    np.testing.assert_allclose(model.factor_returns, gls, atol=1e-9)


def test_orthogonal_factors_choose_their_number():
    rng = np.random.default_rng(0)
    loadings = rng.normal(size=(4, 150))
    returns = 0.01 * (
        rng.normal(size=(600, 4)) @ (loadings / np.linalg.norm(loadings, axis=0)) + rng.normal(size=(600, 150))
    )
    assert len(er.OrthogonalFactors().fit(returns, periods_per_year=252).factors) == 4


def test_late_listings_are_not_counted_as_factors():
    rng = np.random.default_rng(0)
    returns = 0.01 * (rng.normal(size=(500, 1)) + rng.normal(size=(500, 120)))
    returns[:440, :40] = np.nan
    assert len(er.OrthogonalFactors().fit(returns, periods_per_year=252).factors) == 1


@pytest.mark.parametrize("n_factors", [0, 2.5, True, 9])
def test_impossible_factor_counts(n_factors):
    with pytest.raises(er.SettingError, match="n_factors"):
        er.OrthogonalFactors(n_factors).fit(er.simulate(5, 100)[0])
