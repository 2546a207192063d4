import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

import eigenrisk as er

MODELS = [er.HPCA(), er.OrthogonalFactors(4)]


def alarms(world, estimator, seeds, **settings):
    models = (estimator.fit(*world(seed, **settings)) for seed in range(seeds))
    return sum(not er.diagnostics.residual_spectrum(model, n_simulations=12).holds for model in models)


@pytest.mark.parametrize("turbulent", [False, True])
@pytest.mark.parametrize("estimator", MODELS)
def test_rarely_cries_wolf(world, estimator, turbulent):
    assert alarms(world, estimator, 30, turbulent=turbulent) <= 2


@pytest.mark.parametrize("estimator", MODELS)
def test_finds_a_planted_factor(world, estimator):
    assert alarms(world, estimator, 10, planted=0.3) == 10


@pytest.mark.parametrize("n_periods", [40, 200])
def test_matches_least_squares(world, n_periods):
    returns, groups = world(0, n_periods=n_periods)
    model, z = er.HPCA().fit(returns, groups), zscore(returns.to_numpy())
    factors = z @ np.linalg.eigh(model.correlation())[1][:, -6:]
    expected = np.corrcoef((z - factors @ np.linalg.lstsq(factors, z)[0]).T)
    check = er.diagnostics.residual_spectrum(model, 6)
    np.testing.assert_allclose(check.correlation(), expected, atol=1e-9)
    values = np.linalg.eigvalsh(expected)[::-1]
    np.testing.assert_allclose(check.spectrum["eigenvalue"], values[values > 1e-9])
    assert check.correlations.spread == pytest.approx(expected[np.triu_indices(60, 1)].std(ddof=1))
    curve = check.marchenko_pastur
    assert np.trapezoid(curve * curve.index, curve.index) == pytest.approx(values[values > 1e-9].mean(), rel=0.01)


@pytest.mark.parametrize("estimator", [*MODELS, er.TheoryImplied(), er.Sample(), er.LedoitWolf()])
def test_any_model_on_ragged_histories_in_any_order(estimator):
    returns, groups = er.simulate(40, 200)
    check, backward = (
        er.diagnostics.residual_spectrum(estimator.fit(table, groups), n_simulations=5)
        for table in (returns, returns.iloc[:, ::-1])
    )
    assert np.isfinite(check.spectrum.to_numpy()).all()
    assert check.verdict in repr(check)
    pd.testing.assert_frame_equal(check.spectrum, backward.spectrum)


def test_refusals(world):
    returns, _ = world(0)
    with pytest.raises(er.SettingError, match="fitted model"):
        er.diagnostics.residual_spectrum(returns)
    with pytest.raises(er.DataError, match="no residuals"):
        er.diagnostics.residual_spectrum(er.Sample().fit(returns), 59)
    with pytest.raises(er.DataError, match="no residuals"):
        er.diagnostics.residual_spectrum(er.Sample().fit(returns.iloc[:, :2]))
