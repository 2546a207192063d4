"""Users' own estimators, and those that fail."""

import numpy as np
import pytest
from sklearn.covariance import LedoitWolf, ShrunkCovariance
from sklearn.model_selection import GridSearchCV

import eigenrisk as er

QUICK = {"window": 100, "hold": 25, "n_jobs": 1}


def test_outside_estimators_equal_ours(clean):
    theirs = LedoitWolf()
    estimators = {
        "sample": er.Sample(),
        "frame": lambda past: past.cov().iloc[::-1, ::-1],
        "array": lambda past: np.cov(past.T),
        "model": lambda past: er.Sample().fit(past.iloc[:, ::-1]),
        "search": GridSearchCV(ShrunkCovariance(), {"shrinkage": [0]}, cv=2),
        "ours": er.LedoitWolf(),
        "theirs": theirs,
    }
    result = er.backtest(clean, estimators, **QUICK)
    returns, summary = result.returns, result.summary()
    for name in ("frame", "array", "model"):
        np.testing.assert_allclose(summary.loc[name], summary.loc["sample"], rtol=1e-8)
    np.testing.assert_allclose(returns["search"], returns["sample"], atol=1e-12)
    np.testing.assert_allclose(returns["theirs"], returns["ours"], atol=1e-12)
    assert not hasattr(theirs, "covariance_")


def test_an_estimator_cannot_spoil_the_data_for_the_next(clean):
    def vandal(past):
        past.iloc[:] *= 2
        return past.cov()

    together = er.backtest(clean, [vandal, er.Sample()], **QUICK).returns["Sample"]
    assert together.equals(er.backtest(clean, er.Sample(), **QUICK).returns["Sample"])


def test_names_come_from_the_estimators(clean):
    result = er.backtest(clean, ["sample", er.Sample(), er.OrthogonalFactors(2)], **QUICK)
    assert result.returns.columns.tolist() == ["Sample", "Sample (2)", "OrthogonalFactors(n_factors=2)"]


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (lambda past: None, "square covariance"),
        (lambda past: past.cov().iloc[1:, 1:], "lacks"),
        (lambda past: past.cov() * np.nan, "missing value"),
        (lambda past: 2 * np.ones((6, 6)) - np.eye(6), "positive semidefinite"),
        (lambda past: np.tril(past.cov()), "symmetric"),
        (lambda past: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_what_is_no_covariance_is_explained(clean, estimator, message):
    with pytest.raises(er.DataError, match=message):
        er.backtest(clean, estimator, **QUICK)


def test_a_covariance_in_other_units_is_pointed_out(clean):
    result = er.backtest(clean, {"yearly": lambda past: past.cov() * 252, "daily": er.Sample()}, **QUICK)
    assert [note.split()[0] for note in result.notes if "annualised" in note] == ["yearly"]


def test_an_estimator_cannot_win_by_failing(clean):
    clean.iloc[:, 0] *= 0.2

    def shirker(past):
        if past.index[-1] == clean.index[124]:
            raise RuntimeError("too hard")
        return past.cov()

    def poor(past):
        return np.diag(1e-4 / past.var() * past.var().mean())

    result = er.backtest(clean, [shirker, poor], **QUICK)
    summary = result.summary()
    assert summary["failures"].tolist() == [1, 0]
    assert summary["volatility"].idxmin() == "shirker"
    assert result.best == "poor"
    assert not result.comparisons()["significant"].any()
    assert summary["log_likelihood"].isna().tolist() == [True, False]
    np.testing.assert_allclose(result.returns["shirker"][25:50], result.benchmarks["equal weight"][25:50])
    assert result.failures.iloc[0].tolist() == [clean.index[124], "shirker", "RuntimeError: too hard"]
    assert "failed on 1 of 4 windows" in repr(result)


def test_an_estimator_that_always_fails_has_no_figures(market):
    result = er.backtest(market[0].iloc[:60], [er.Sample(), er.LedoitWolf()], window=15, hold=15, n_jobs=1)
    assert result.summary().loc["Sample"].dropna().to_dict() == {"failures": 3}
    assert result.best == "LedoitWolf"
    assert result.comparisons().empty
    assert result.coverage().loc["Sample", "dates"].sum() == 0
    assert any("Sample failed on every window" in note and "singular" in note for note in result.notes)


def test_a_failed_window_still_keeps_the_bounds(market):
    returns, groups = market
    barred = groups["sector"].iloc[0]

    def flaky(past):
        if past.index[-1] == returns.index[99]:
            raise RuntimeError("too hard")
        return past.cov()

    result = er.backtest(returns, flaky, groups=groups, group_bounds={barred: (0, 0)}, long_only=True, **QUICK)
    held = result.weights().iloc[0]
    assert len(result.failures) == 1
    assert held[groups["sector"] == barred].abs().sum() < 1e-8
    np.testing.assert_allclose(held[held > 1e-8], 1 / (held > 1e-8).sum(), rtol=1e-6)


def test_a_wide_gap_that_one_date_makes_is_not_called_a_tie(clean):
    clean.iloc[:, 0] *= 0.05
    clean.iloc[150, 0] = 0.8
    result = er.backtest(clean, {"sample": er.Sample(), "flat": lambda past: np.eye(6) / 1e4}, **QUICK)
    assert f"wide gap to sample ({result.summary().loc['sample', 'volatility']:.2%})" in result.verdict
    assert any("cap the weights" in note for note in result.notes)
