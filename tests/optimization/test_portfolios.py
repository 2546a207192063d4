import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import eigenrisk as er
from eigenrisk.optimization import active_set, interior_point, problem


def by_cvxpy(model, benchmark=None, gains=None, **limits):
    """The same problem on the dense matrix, written out plainly."""
    cp = pytest.importorskip("cvxpy", reason="needs cvxpy, whose OSQP has no build for Python 3.15")
    covariance = model.covariance().to_numpy()
    w, k = cp.Variable(len(covariance)), 1 if gains is None else cp.Variable(nonneg=True)
    rules = [cp.sum(w) == k] + ([] if gains is None else [(gains / gains.abs().max()).to_numpy() @ w == 1])
    if limits.get("long_only"):
        rules.append(w >= 0)
    if "max_weight" in limits:
        rules.append(w <= k * limits["max_weight"])
    if "min_weight" in limits:
        rules.append(w >= k * limits["min_weight"])
    rows = [((model.groups == name).any(axis=1), ends) for name, ends in limits.get("group_bounds", {}).items()]
    rows += [(model.loadings[name], ends) for name, ends in limits.get("factor_bounds", {}).items()]
    for row, (low, high) in rows:
        value = row.to_numpy(float) @ w
        rules += [value >= k * low] if low is not None else []
        rules += [value <= k * high] if high is not None else []
    if "max_leverage" in limits:
        rules.append(cp.norm1(w) <= k * limits["max_leverage"])
    if "max_turnover" in limits:
        rules.append(cp.norm1(w - k * limits["current"].to_numpy()) <= k * limits["max_turnover"])
    active = w if benchmark is None else w - benchmark.to_numpy()
    risk = cp.quad_form(active, cp.psd_wrap(covariance * (1 / covariance.diagonal()).sum()))
    cp.Problem(cp.Minimize(risk), rules).solve(cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
    return None if w.value is None else w.value / w.value.sum()


def cases(model, index):
    second = model.factors[1]
    usual = model.loadings[second] @ index
    return {
        "none": {},
        "long": {"long_only": True},
        "box": {"min_weight": -0.01, "max_weight": 0.04},
        "groups": {
            "long_only": True,
            "group_bounds": {"Energy": (0.3, None), "Banks": (0.1, 0.1), "Software": (None, 0)},
        },
        "factor": {"max_weight": 0.1, "factor_bounds": {second: (usual / 2, usual / 2)}},
        "leverage": {"max_leverage": 1.1},
        "trading": {"max_leverage": 1.05, "max_turnover": 0.4, "current": 0.95 * index[::-1].set_axis(index.index)},
    }


@pytest.mark.parametrize("case", ["none", "long", "box", "groups", "factor", "leverage", "trading"])
def test_every_objective_agrees_with_cvxpy(model, index, case):
    limits = cases(model, index)[case]
    gains = model.volatilities * np.random.default_rng(0).uniform(0.2, 0.4, 60)
    found = er.min_variance(model, **limits)
    np.testing.assert_allclose(found, by_cvxpy(model, **limits), atol=2e-6)
    found = er.min_tracking_error(model, 0.9 * index, **limits)
    np.testing.assert_allclose(found, by_cvxpy(model, 0.9 * index, **limits), atol=2e-6)
    found = er.max_sharpe(model, gains[::-1], **limits)
    np.testing.assert_allclose(found, by_cvxpy(model, gains=gains, **limits), atol=2e-6)


def test_factor_form_and_dense_form_agree(model, monkeypatch):
    found = []
    for dense in (True, False):
        monkeypatch.setattr(interior_point, "_dense_is_quicker", lambda *_, dense=dense: dense)
        found.append(er.min_variance(model, max_weight=0.08, max_leverage=1.2))
    np.testing.assert_allclose(*found, atol=1e-7)


def test_weights_are_clean(model):
    weights = er.min_variance(model, long_only=True, max_weight=0.07)
    assert weights.sum() == pytest.approx(1, abs=1e-14)
    assert weights.max() == 0.07 and weights.min() == 0 and not np.signbit(weights).any()
    assert not weights.between(0, 1e-6, "neither").any() and not weights.between(0.069999, 0.07, "neither").any()


def test_untraded_holdings_stay_exactly_as_they_are(model, index):
    weights = er.min_variance(model, long_only=True, max_turnover=0.1, current=index)
    assert (weights == index).sum() > 40
    assert (weights - index).abs().sum() == pytest.approx(0.1, abs=1e-9)
    assert er.min_variance(model, max_turnover=0, current=index).tolist() == index.tolist()


def test_a_benchmark_that_meets_the_constraints_is_its_own_tracker(model, index):
    assert er.min_tracking_error(model, index, long_only=True).tolist() == index.tolist()


@pytest.mark.parametrize("limits", [{}, {"long_only": True, "group_bounds": {"Banks": (0, 0.02)}}])
def test_tracking_a_benchmark_that_the_model_covers_in_part(model, index, limits):
    benchmark, choice = {**(0.9 * index), "NEW": 0.1}, {"uncovered": "group", "groups": {"NEW": "Energy"}}
    with pytest.raises(er.DataError, match="NEW"):
        er.min_tracking_error(model, benchmark)
    weights, wider = (
        er.min_tracking_error(model, benchmark, **choice, **limits),
        er.risk(model, benchmark, **choice).model,
    )
    bounds = {"min_weight": np.r_[np.full(60, -1), 0], "max_weight": np.r_[np.ones(60), 0]}
    np.testing.assert_allclose(weights, by_cvxpy(wider, pd.Series(benchmark), **bounds, **limits)[:60], atol=2e-6)


def test_caps_that_leave_one_portfolio(model):
    np.testing.assert_allclose(er.min_variance(model, max_weight=1 / 60), 1 / 60, rtol=1e-12)


@given(st.integers(0, 10_000))
def test_optimal_or_explained_at_any_scale(seed):
    rng = np.random.default_rng(seed)
    returns, groups = er.simulate(size := int(rng.integers(8, 200)), 150, seed, ragged=False)
    returns = returns * 10 ** rng.uniform(-rng.uniform(0, 2.5), 0, size) * 10 ** rng.uniform(-1, 0)
    model = [er.HPCA(), er.OrthogonalFactors(2), er.LedoitWolf()][seed % 3].fit(returns, groups)
    offered = {
        "long_only": True,
        "max_weight": rng.uniform(1, 6) / size,
        "group_bounds": {"Technology": (rng.uniform(0, 0.5), 0.6)},
        "max_leverage": rng.uniform(1, 1.5),
        "max_turnover": rng.uniform(0, 1),
    }
    limits = {name: value for name, value in offered.items() if rng.random() < 0.6}
    limits["current"] = pd.Series(rng.dirichlet(np.ones(size)), model.assets)
    expected = by_cvxpy(model, **limits)
    if expected is None:
        with pytest.raises(er.InfeasibleError):
            er.min_variance(model, **limits)
    else:
        best = model.volatility(pd.Series(expected, model.assets))
        assert model.volatility(er.min_variance(model, **limits)) == pytest.approx(best, rel=1e-6)


def test_bounds_by_asset_go_by_name(calibrated):
    weights = er.min_variance(calibrated, long_only=True, min_weight={"ene01": 0.2}, max_weight=pd.Series({"FIN02": 0}))
    assert weights["ENE01"] == 0.2 and weights["FIN02"] == 0


def test_factor_bounds_hold_the_exposure_that_risk_reports(calibrated):
    weights = er.min_variance(calibrated, factor_bounds={"market": (0.95, None), "Energy": (0, 0)})
    exposure = er.risk(calibrated, weights).by_factor["exposure"]
    assert exposure[["Market", "Energy"]].tolist() == pytest.approx([0.95, 0], abs=1e-9)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_weight": 0.01}, "60 assets capped at 1% reach only 60%"),
        ({"min_weight": 0.02}, "60 assets held at 2% or more already take 120%"),
        ({"long_only": True, "max_weight": {"TEC01": -0.1}}, "above the highest for TEC01"),
        ({"max_weight": 0.02, "group_bounds": {"Energy": (0.3, None)}}, "Energy at 30% or more.*at most 24%"),
        (
            {"group_bounds": {"Energy": (0.6, 1), "Banks": (0, 0.1), "Technology": (0.5, 1)}, "long_only": True},
            "Technology between 50% and 100%: it is at most 40%.*100%, the weight of Energy between 60% and 100%",
        ),
        ({"long_only": True, "factor_bounds": {"Market": (None, 0)}}, "exposure to Market at 0 or less.*at least 0.6"),
        ({"max_weight": 0.1, "max_turnover": 1, "current": {"TEC01": 1}}, "turnover at 100% or less.*at least 180%"),
        ({"max_leverage": 1.1, "max_weight": {"TEC01": -0.2}}, "leverage at 110% or less.*at least 140%"),
        ({"max_leverage": 0.6}, "at least 1"),
        ({"group_bounds": {"Energy": (0.2, 0.1)}}, "Nothing lies between"),
    ],
)
def test_impossible_constraints_are_explained(calibrated, index, limits, message):
    with pytest.raises(er.InfeasibleError, match=message):
        er.min_variance(calibrated, **limits)
    with pytest.raises(er.InfeasibleError, match=message):
        er.max_sharpe(calibrated, index, **limits)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"longonly": True}, "Did you mean long_only"),
        ({"long_only": "no"}, "True or False"),
        ({"max_weight": 5}, "means 500%"),
        ({"max_weight": "5%"}, "such as 0.05"),
        ({"max_weight": float("nan")}, "such as 0.05"),
        ({"max_weight": {"TEC001x": 0.1}}, "did you mean TEC01"),
        ({"max_weight": [0.1] * 60}, "need asset names"),
        ({"group_bounds": {"Enrgy": (0, 0.1)}}, "Did you mean Energy"),
        ({"group_bounds": {"Energy": 0.1}}, r"\(lowest, highest\)"),
        ({"group_bounds": {"Energy": (0, 10)}}, "means 1000%"),
        ({"factor_bounds": {"Markt": (0, 1)}}, "Did you mean Market"),
        ({"max_turnover": 0.1}, "current="),
        ({"max_turnover": 20, "current": {"TEC01": 1}}, "means 2000%"),
        ({"max_leverage": 160}, "such as 1.6"),
    ],
)
def test_mistaken_constraints_are_named(calibrated, limits, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.min_variance(calibrated, **limits)


def test_a_group_name_used_at_two_levels_needs_its_level(market):
    returns, groups = market
    model = er.HPCA().fit(returns, groups.replace({"industry": {"Pipelines": "Energy"}}))
    with pytest.raises(er.SettingError, match='"sector: Energy" or "industry: Energy"'):
        er.min_variance(model, group_bounds={"Energy": (0, 0)})
    weights = er.min_variance(model, group_bounds={"industry: Energy": (0.5, 0.5)})
    assert weights[groups["industry"] == "Pipelines"].sum() == pytest.approx(0.5)


def test_sharpe_ratio_without_a_maximum(calibrated, index):
    for limits in ({"long_only": True}, {"long_only": True, "max_weight": 0.1}, {"max_leverage": 1}):
        with pytest.raises(er.InfeasibleError, match="positive expected return"):
            er.max_sharpe(calibrated, -index, **limits)
    for limits in ({}, {"group_bounds": {"Energy": (0, 0.1)}}):
        with pytest.raises(er.InfeasibleError, match="keeps rising with leverage"):
            er.max_sharpe(calibrated, -index, **limits)
    with pytest.raises(er.DataError, match="no expected return for 1 asset: TEC01"):
        er.max_sharpe(calibrated, index.drop("TEC01"))


def test_a_singular_model_gives_no_riskless_portfolio(market):
    model = er.Sample().fit(market[0].iloc[:30])
    for limits in ({}, {"max_weight": 0.5}):
        with pytest.raises(er.NumericalError, match="singular"):
            er.min_variance(model, **limits)
    np.testing.assert_allclose(er.min_variance(model, long_only=True), by_cvxpy(model, long_only=True), atol=1e-6)


@pytest.mark.parametrize("answer", [None, np.full(60, 0.5), np.full(60, np.nan)])
def test_a_failed_solve_returns_no_weights(calibrated, monkeypatch, answer):
    monkeypatch.setattr(problem, "least_variance", lambda *_: answer)
    with pytest.raises(er.NumericalError, match="did not converge"):
        er.min_variance(calibrated, long_only=True, max_leverage=1.5)


@pytest.mark.parametrize("sharpe", [False, True])
@pytest.mark.parametrize("estimator", [er.NestedFactors(), er.HPCA(), er.LedoitWolf()], ids=["nested", "hpca", "lw"])
@pytest.mark.parametrize("case", ["free", "loose caps", "tight caps", "groups", "turnover", "factor"])
def test_the_active_set_finds_the_optimum_of_all_assets(monkeypatch, estimator, case, sharpe):
    returns, groups = er.simulate(120, 300, seed=5, ragged=False)
    model, gains = estimator.fit(returns, groups), returns.mean() if sharpe else None
    sectors, current = groups["sector"].unique(), pd.Series(np.arange(120) % 12 == 0, returns.columns) / 10
    limits = {
        "free": {},
        "loose caps": {"max_weight": 0.1},
        "tight caps": {"max_weight": 0.03},
        "groups": {"group_bounds": {sectors[0]: (0.3, None), sectors[1]: (None, 0), sectors[2]: (0.1, 0.1)}},
        "turnover": {"max_turnover": 0.5, "current": current},
        "factor": {"factor_bounds": {model.factors[1]: (model.loadings.iloc[:, 1].quantile(0.8), None)}},
    }[case] | {"long_only": True}
    for name, value in {"_FIRST_CANDIDATES": 2, "_SPARE": 1, "_ACTIVE_SET_FROM": 0}.items():
        monkeypatch.setattr(active_set, name, value)
    ours = er.max_sharpe(model, gains, **limits) if sharpe else er.min_variance(model, **limits)
    np.testing.assert_allclose(ours, by_cvxpy(model, gains=gains, **limits), atol=2e-5)


def test_the_active_set_does_not_hide_a_conflict(monkeypatch):
    monkeypatch.setattr(active_set, "_ACTIVE_SET_FROM", 0)
    model = er.fit(*er.simulate(200, 100, ragged=False))
    with pytest.raises(er.InfeasibleError, match="Energy"):
        er.min_variance(model, long_only=True, max_weight=0.01, group_bounds={"Energy": (0.9, None)})


def test_the_closed_form_loads_no_solver():
    script = "import sys, eigenrisk as er; er.min_variance(er.Sample().fit(er.simulate(5, 50)[0])); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "eigenrisk.optimization.portfolios" in loaded and not {"piqp", "scipy.optimize"} & set(loaded)


def test_a_range_without_ends_binds_nothing_and_prints_nothing(calibrated, capfd):
    found = er.min_variance(calibrated, long_only=True, group_bounds={"Energy": (None, None)})
    np.testing.assert_allclose(found, er.min_variance(calibrated, long_only=True), atol=1e-7)
    assert capfd.readouterr() == ("", "")


def test_tight_caps_beside_a_very_quiet_asset():
    returns, groups = er.simulate(400, 300)
    returns = returns.dropna(axis=1)
    returns.iloc[:, 0] *= 0.003
    model, gains = er.HPCA().fit(returns, groups), returns.mean()
    best = er.max_sharpe(model, gains, long_only=True, max_weight=0.003)
    # At the best ratio, no move of weight from one asset to another raises it.
    covariances = model.covariance() @ best
    slopes = gains - (gains @ best) * covariances / (covariances @ best)
    assert slopes[best < 0.003 - 1e-9].max() <= slopes[best > 1e-9].min() + 1e-8


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: er.risk(frame, {"TEC01": 1}),
        lambda frame: er.min_variance(frame.cov()),
        lambda frame: er.stress(frame, {"TEC01": 1}, {"Market": -0.1}),
        lambda frame: er.exposures(frame, {"TEC01": 1}),
        lambda frame: er.plot.contributions(frame),
    ],
)
def test_a_frame_in_place_of_a_result_is_explained(call):
    with pytest.raises(er.SettingError, match="not a DataFrame"):
        call(er.simulate(5, 60)[0])
