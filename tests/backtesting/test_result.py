"""The figures, each against its definition worked out apart."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import eigenrisk as er
from eigenrisk.linalg.density import log_density
from eigenrisk.portfolio.value_at_risk import tail_risk


def test_performance(clean):
    index, cash = clean.mean(axis=1), pd.Series(np.linspace(0, 2e-4, 200), clean.index)
    result = er.backtest(clean, er.Sample(), window=100, hold=20, market=index, risk_free=cash)
    own = result.returns["Sample"]
    excess, premium, active = ((a - b).dropna() for a, b in ((own, cash), (index[100:], cash), (own, index)))
    line, value = stats.linregress(premium, excess), pd.Series([1, *(1 + own).cumprod()])
    expected = {
        "volatility": own.std() * 252**0.5,
        "return": value.iloc[-1] ** 2.52 - 1,
        "sharpe": excess.mean() / excess.std() * 252**0.5,
        "sortino": excess.mean() / ((excess[excess < 0] ** 2).sum() / 100) ** 0.5 * 252**0.5,
        "information_ratio": active.mean() / active.std() * 252**0.5,
        "alpha": line.intercept * 252,
        "beta": line.slope,
        "drawdown": -(value / value.cummax() - 1).min(),
        "leverage": result.weights().abs().sum(axis=1).mean(),
    }
    assert result.summary().loc["Sample", list(expected)].to_dict() == pytest.approx(expected)
    assert result.benchmark_summary().loc["market", "beta"] == pytest.approx(1)
    decay = 0.5 ** (np.arange(100)[::-1] / 10)
    assert result.realised_volatility(10).iloc[-1, 0] == pytest.approx(np.average(own**2 * 252, weights=decay) ** 0.5)


def test_forecast_scores(clean):
    result = er.backtest(clean, er.Sample(), window=60, hold=50)
    ratios, densities, breaches = {"optimised": [], "equal weight": []}, [], 0
    for cut in (60, 110, 160):
        model, future = er.Sample().fit(clean.iloc[cut - 60 : cut]), clean.iloc[cut : cut + 50]
        weights = er.min_variance(model)
        for name, book in (("optimised", weights), ("equal weight", weights * 0 + 1 / 6)):
            ratios[name] += list(future @ book / model.volatility(book) * 252**0.5)
        densities += list(stats.multivariate_normal(cov=model.covariance()).logpdf(future) / 6)
        breaches += (-future @ weights > tail_risk(model, weights.to_numpy(), 0.95).value_at_risk).sum()
        assert result.forecasts.loc[future.index, "Sample"].tolist() == pytest.approx(
            [model.volatility(weights)] * len(future)
        )
    for name, values in ratios.items():
        assert result.bias().loc[("Sample", name), "bias"] == pytest.approx(np.std(values, ddof=1))
    assert result.summary().loc["Sample", "log_likelihood"] == pytest.approx(np.mean(densities))
    assert result.coverage().loc[("Sample", "optimised", 0.95), "breaches"] == breaches > 0


@pytest.mark.parametrize("n_assets", [8, 170])
def test_missing_returns_are_integrated_out_of_the_likelihood(n_assets):
    returns = er.simulate(n_assets, 110, ragged=False)[0]
    model, future = er.OrthogonalFactors(2).fit(returns.iloc[:100]), returns.to_numpy()[100:]
    observed = np.random.default_rng(0).random(future.shape) > 0.2
    observed[0], observed[1], observed[2] = True, False, observed[3]
    matrix = model.covariance().to_numpy()
    expected = sum(
        stats.multivariate_normal(cov=matrix[np.ix_(seen, seen)]).logpdf(row[seen])
        for row, seen in zip(future, observed, strict=True)
        if seen.any()
    )
    assert log_density(model.structure, future * observed, observed) == pytest.approx(expected)


def test_the_true_model_is_calibrated_and_a_timid_one_is_not():
    rng = np.random.default_rng(0)
    root = 0.01 * (np.eye(12) + rng.uniform(0, 0.3, (12, 12)))
    returns = pd.DataFrame(rng.standard_normal((2250, 12)) @ root.T, pd.bdate_range("2010", periods=2250))
    estimators = {
        "true": lambda _: root @ root.T,
        "timid": lambda _: root @ root.T / 2,
        "blind": lambda _: np.eye(12) / 1e4,
    }
    result = er.backtest(returns, estimators, window=250, hold=250, n_jobs=1)
    bias, coverage = result.bias(), result.coverage()
    np.testing.assert_allclose(bias.loc["true", "bias"], 1, atol=3 / np.sqrt(2 * 2000))
    assert (bias.loc["timid", "low"] > 1.2).all()
    np.testing.assert_allclose(bias.loc["timid", "bias"], bias.loc["true", "bias"] * 2**0.5)
    assert coverage.loc["true", "p_kupiec"].min() > 0.003  # three standard errors, as for the bias
    assert coverage.loc["timid", "p_kupiec"].max() < 1e-4
    assert result.summary()["log_likelihood"].idxmax() == "true"
    sentences = " ".join(result.comparisons()["sentence"])
    lead = 1 - result.returns["true"].std() / result.returns["blind"].std()
    assert f"true's volatility was {lead:.0%} lower than blind's (p < 0.001)." in sentences
    assert "no detectable difference in volatility (p = 1.00)" in sentences


def test_one_spliced_price_does_not_decide_the_forecast_scores(clean):
    scores = []
    for leap in (30.0, 300.0):
        clean.iloc[190, 0] = leap
        scores.append(er.backtest(clean, er.Sample(), window=100, hold=50).summary()[["bias", "log_likelihood"]])
    pd.testing.assert_frame_equal(*scores)


def test_a_jump_that_decides_the_volatility_is_named(clean):
    assert not er.backtest(clean, er.Sample(), hold=50).notes
    clean.iloc[160, 2] = 3.0
    notes = er.backtest(clean, er.Sample(), hold=50, long_only=True, min_weight=0.1).notes
    [note] = [note for note in notes if "of the variance" in note]
    assert f"{clean.columns[2]} moved +300% on {clean.index[160]:%Y-%m-%d}" in note


def test_an_outage_is_not_scored(clean):
    clean.iloc[120:124] = np.nan
    result = er.backtest(clean, er.Sample(), window=100, hold=2)
    assert result.bias()["dates"].tolist() == [96] * 3
    assert result.summary().notna().all(axis=None)
    assert not any("singular" in note for note in result.notes)


def test_a_few_dates_give_no_p_value(clean):
    result = er.backtest(clean, [er.Sample(), er.LedoitWolf()], window=190)
    assert "too little data" in result.verdict


def test_names_stay_text_in_a_notebook(clean):
    assert "<b>" not in er.backtest(clean, {"<b>": er.Sample()}, hold=50)._repr_html_()
