"""Funds among their members: given, and found."""

import json

import numpy as np
import pandas as pd
import pytest

import eigenrisk as er
from eigenrisk.cli import main
from eigenrisk.diagnostics import residual_spectrum
from eigenrisk.estimators.catalogue import MODELS
from eigenrisk.optimization.free_hedges import without_free_hedges
from eigenrisk.optimization.portfolios import bounds_on
from eigenrisk.optimization.problem import Problem, solve

RETURNS, GROUPS = er.simulate(200, 500, seed=4, ragged=False)
BASKET = pd.Series(np.random.default_rng(0).dirichlet(np.full(25, 3.0)), RETURNS.columns[::8])
NOISE = pd.Series(np.random.default_rng(1).normal(0, 0.01 / 252**0.5, 500), RETURNS.index)
"""A tracking error of 1%."""


def returns_of(weights):
    return RETURNS[weights.index] @ weights


def hedge(model, fund, weights):
    return model.volatility({**weights, fund: -1})


def note(model, code):
    (found,) = (each for each in model.notes if each.code == code)
    return found


@pytest.fixture(scope="module")
def known():
    return er.fit(RETURNS, GROUPS, funds={"F": BASKET})


@pytest.mark.parametrize("kind", MODELS.values())
@pytest.mark.parametrize("listed", [False, True])
def test_every_estimator_looks_through_known_members(kind, listed):
    returns = pd.concat([returns_of(BASKET).rename("F"), RETURNS], axis=1) if listed else RETURNS
    model, plain = kind().fit(returns, GROUPS, funds={"F": BASKET}), kind().fit(RETURNS, GROUPS).covariance()
    assert model.assets.get_loc("F") == (0 if listed else 200)
    covariance = model.covariance()
    np.testing.assert_allclose(covariance.loc[plain.index, plain.index], plain, rtol=1e-7, atol=1e-12)
    np.testing.assert_allclose(covariance.loc[plain.index, "F"], plain[BASKET.index] @ BASKET, rtol=1e-7)
    assert hedge(model, "F", BASKET) < 0.001
    assert abs(er.min_variance(model)["F"]) < 1e-5
    keep = ["F", *RETURNS.columns[20:]]
    np.testing.assert_allclose(model.subset(keep).covariance(), covariance.loc[keep, keep], rtol=1e-7, atol=1e-12)


def test_risk_and_stress_are_those_of_the_members(known):
    fund, members = er.risk(known, {"F": 1}), er.risk(known, BASKET)
    pd.testing.assert_frame_equal(fund.by_factor, members.by_factor, atol=1e-4)
    assert fund.value_at_risk == pytest.approx(members.value_at_risk, rel=1e-4)
    assert fund.by_group.loc["Funds", "risk_share"] == pytest.approx(1)
    assert er.risk(known, {"F": 1}, BASKET).tracking_error < 0.001
    shocked = er.stress(known, {**BASKET, "F": -1}, {BASKET.idxmax(): -0.3})
    assert abs(shocked.total) < 1e-6 < -shocked.by_asset.loc["F", "move"]
    assert not [each for each in known.notes if each.code == "unlabelled"]


def test_stand_ins_and_diagnostics_keep_the_look_through(known):
    groups = pd.concat([GROUPS, GROUPS.iloc[[0]].set_axis(["NEW"])])
    alone, beside = (
        er.risk(known, {"NEW": 0.1, **more}, uncovered="group", groups=groups) for more in ({}, {**BASKET, "F": -1})
    )
    assert beside.volatility == pytest.approx(alone.volatility, rel=1e-3)
    assert residual_spectrum(known).residuals.shape[0] == 500


@pytest.mark.parametrize("limits", [{"long_only": True, "max_weight": 0.02}, {"min_weight": -0.02, "max_weight": 0.03}])
def test_constrained_weights_match_the_dense_problem(limits):
    cp = pytest.importorskip("cvxpy")
    from eigenrisk.interop.cvxpy import annual_variance

    model = er.fit(RETURNS.assign(F=returns_of(BASKET) / 2 + NOISE), GROUPS, funds={"F": BASKET / 2})
    weights, ours = cp.Variable(201), er.min_variance(model, **limits)
    within = [cp.sum(weights) == 1, weights >= limits.get("min_weight", 0), weights <= limits["max_weight"]]
    for variance in (cp.quad_form(weights, 252 * model.covariance().to_numpy()), annual_variance(model, weights)):
        assert model.volatility(ours) ** 2 == pytest.approx(cp.Problem(cp.Minimize(variance), within).solve(), rel=1e-4)


def test_the_skfolio_prior_adds_up():
    pytest.importorskip("skfolio")
    from eigenrisk.interop import skfolio

    prior = skfolio.RiskPrior(groups=GROUPS).fit(RETURNS.assign(F=returns_of(BASKET))).return_distribution_
    parts = prior.factor_model
    common = parts.loading_matrix @ parts.factor_covariance @ parts.loading_matrix.T
    np.testing.assert_allclose(common + parts.idio_covariance, prior.covariance, atol=1e-12)


def test_a_funds_own_returns_give_its_tracking_error():
    returns = RETURNS.assign(F=returns_of(BASKET) + NOISE, G=returns_of(BASKET) + NOISE + NOISE.shift().fillna(0) / 5)
    returns.loc[: returns.index[200], "G"] = np.nan
    model = er.fit(returns, GROUPS, funds={"F": BASKET, "G": BASKET})
    assert hedge(model, "F", BASKET) == pytest.approx(0.01, rel=0.15)
    assert model.volatility({"F": 1, "G": -1}) < 0.007  # 1.4% if their residuals were independent


def test_cash_and_funds_of_funds():
    funds = {"TOP": {"HALF": 0.8, RETURNS.columns[1]: 0.2}, "HALF": {**BASKET / 2, "Cash": 0.5}, "TWICE": 2 * BASKET}
    model = er.fit(RETURNS, GROUPS, funds=funds | {"ROUNDED": 0.997 * BASKET})
    for fund, share in {"HALF": 0.5, "TWICE": 2, "ROUNDED": 1}.items():
        assert model.volatility({fund: 1}) == pytest.approx(share * model.volatility(BASKET), rel=1e-4)
    assert hedge(model, "TOP", {**0.4 * BASKET, RETURNS.columns[1]: 0.2}) < 0.001
    assert note(model, "fund_cash").assets == ("TWICE",)
    assert model.funds["TOP"].to_dict() == funds["TOP"]
    np.testing.assert_allclose(model.history.frame()["TOP"], 0.4 * returns_of(BASKET) + 0.2 * RETURNS.iloc[:, 1])


@pytest.mark.parametrize("share", [0.95, 2])
def test_the_optimiser_gets_no_free_hedge_from_cash(share):
    model, plain = er.fit(RETURNS, GROUPS, funds={"F": share * BASKET}), er.fit(RETURNS, GROUPS)

    def weights(gains=None, **limits):
        return solve(without_free_hedges(Problem(model.structure, bounds_on(model, limits), None, gains)))

    np.testing.assert_allclose(weights(), np.r_[er.min_variance(plain), 0], atol=1e-6)
    best = er.max_sharpe(plain, plain.volatilities)
    np.testing.assert_allclose(weights(np.r_[plain.volatilities, 0.5]), np.r_[best, 0], atol=1e-5)
    assert weights(min_weight={"F": -0.1}, max_weight={"F": 0.1})[-1] == pytest.approx(0.1 if share < 1 else -0.1)
    assert weights(group_bounds={"Funds": (0.2, 0.2)})[-1] == pytest.approx(0.2)


@pytest.mark.parametrize("listed", [False, True])
def test_members_outside_the_panel(listed):
    lost = BASKET.index[::5]
    returns = (RETURNS.assign(F=returns_of(BASKET)) if listed else RETURNS).drop(columns=lost)
    model, whole = (
        er.fit(returns, GROUPS, funds={"F": BASKET, "TWIN": BASKET, "TRIPLET": BASKET}),
        er.fit(RETURNS, GROUPS),
    )
    assert model.volatility({"F": 1}) == pytest.approx(whole.volatility(BASKET), rel=0.08)
    assert hedge(model, "F", BASKET.drop(lost)) == pytest.approx(whole.volatility(BASKET[lost]), rel=0.25)
    assert model.volatility({"TWIN": 1, "TRIPLET": -1}) < 0.001
    assert {"F", *lost} in [set(each.assets) for each in model.notes if each.code == "fund_outside"]


def test_wrong_holdings_are_pointed_out():
    model = er.fit(RETURNS, GROUPS, funds={RETURNS.columns[1]: BASKET})
    assert note(model, "poor_holdings").assets == (RETURNS.columns[1],)


def test_a_spread_of_levels_is_a_fund():
    levels = pd.DataFrame(RETURNS.iloc[:, :3].cumsum().to_numpy() + 3, RETURNS.index, ["2y", "5y", "10y"])
    model = er.fit(er.to_returns(levels, kind="levels"), funds={"2s10s": {"10y": 100, "2y": -100}})
    assert model.volatility({"2s10s": 1}) == pytest.approx(model.volatility({"10y": 100, "2y": -100}), rel=1e-4)


@pytest.mark.parametrize(
    ("funds", "message"),
    [
        ({"F": {"F": 0.5, BASKET.index[0]: 0.5}}, "cannot hold itself.*F"),
        ({"F": {"G": 1}, "G": {"F": 1}}, "cannot hold itself.*(F, G|G, F)"),
        ({"F": {"NONE": 1}}, "fund F.*NONE.*all of them"),
        ({"F": {"NONE": 0.7, BASKET.index[0]: 0.3}}, "fund F.*70.00%.*too much"),
        ({"F": {"Cash": 1}}, "nothing but cash"),
        ({"F": 100 * BASKET}, "fund F.*percentages"),
        ({"F": {BASKET.index[0]: np.nan}}, "no finite weight"),
        ({"F": "holdings.csv"}, "read_weights"),
        (BASKET.to_dict(), "each fund's name"),
        (["F"], "each fund's name"),
    ],
)
def test_bad_funds(funds, message):
    with pytest.raises(er.EigenriskError, match=message):
        er.fit(RETURNS, GROUPS, funds=funds)


@pytest.mark.parametrize(
    "weights",
    [BASKET, 2 * BASKET, pd.Series(1 / 200, RETURNS.columns), pd.Series([0.7, 0.3], RETURNS.columns[[3, 150]])],
    ids=["basket", "levered", "index", "pair"],
)
@pytest.mark.parametrize("groups", [GROUPS, None], ids=["grouped", "clustered"])
def test_an_exact_mix_is_found(weights, groups):
    model = er.fit(RETURNS.assign(F=returns_of(weights)), groups)
    assert note(model, "fund_found").assets == ("F",)
    pd.testing.assert_series_equal(model.funds["F"], weights, check_like=True, check_names=False, atol=1e-5)
    assert hedge(model, "F", weights) < 0.002
    plain = er.fit(RETURNS, groups).covariance()
    np.testing.assert_allclose(model.covariance().loc[plain.index, plain.index], plain, rtol=1e-7, atol=1e-12)


def test_only_the_default_model_searches_and_only_if_allowed():
    returns = RETURNS.assign(F=returns_of(BASKET) + NOISE)
    assert list(er.fit(returns, GROUPS, funds={"G": BASKET}).funds) == ["F", "G"]
    assert er.fit(returns, GROUPS, funds=False).funds == er.HPCA().fit(returns, GROUPS).funds == {}


def test_many_inexact_funds_in_any_order():
    rng, sectors = np.random.default_rng(2), GROUPS.iloc[:, 0]
    held = {
        f"{name} {copy}": pd.Series(1 / len(at), at.index) for name, at in sectors.groupby(sectors) for copy in "AB"
    }
    funds = pd.DataFrame({name: returns_of(w) + rng.permutation(NOISE.to_numpy()) for name, w in held.items()})
    returns = RETURNS.join(funds)
    model, shuffled = er.fit(returns, GROUPS), er.fit(returns.iloc[:, rng.permutation(returns.shape[1])], GROUPS)
    assert set(model.funds) == set(held)
    np.testing.assert_allclose(shuffled.covariance().loc[model.assets, model.assets], model.covariance(), atol=1e-9)
    for name, weights in held.items():
        assert 0.008 < hedge(model, name, weights) < 0.016
        assert model.groups.loc[name].iloc[0] == name[:-2]
    assert er.min_variance(model)[list(held)].abs().max() < 1e-5


def test_a_small_panel_keeps_an_inexact_fund_in_its_fit():
    returns = RETURNS[BASKET.index].assign(F=returns_of(BASKET) + NOISE)
    model, plain = er.fit(returns, GROUPS), er.fit(returns, GROUPS, funds=False)
    np.testing.assert_allclose(model.subset(BASKET.index).covariance(), plain.subset(BASKET.index).covariance())
    assert hedge(model, "F", BASKET) == pytest.approx(0.01, rel=0.2)


def test_more_assets_than_dates_with_ragged_histories():
    returns, groups = er.simulate(700, 250, seed=1)
    few = pd.Series(0.05, returns.dropna(axis=1).columns[::30][:20])
    broad = pd.Series(np.random.default_rng(0).lognormal(0, 1, 700), returns.columns).pipe(lambda w: w / w.sum())
    funds = {"ALL": returns.mean(axis=1), "FEW": returns[few.index] @ few, "BROAD": returns.fillna(0) @ broad}
    model = er.fit(returns.assign(**funds), groups)
    assert set(model.funds) == set(funds)
    assert hedge(model, "FEW", few) < 0.001
    # Too many members to tell apart, so the fitted ones must not pass for a close hedge.
    fitted = model.funds["BROAD"]
    truth = model.volatility(broad.sub(fitted, fill_value=0)[model.assets[:-3]])
    assert hedge(model, "BROAD", fitted) > 0.7 * truth


@pytest.mark.parametrize(("size", "dates", "seed"), [(5, 300, 0), (30, 60, 1), (120, 500, 2), (1500, 120, 3)])
def test_ordinary_stocks_and_share_classes_are_no_funds(size, dates, seed):
    returns, groups = er.simulate(size, dates, seed=seed)
    calmest = returns.dropna(axis=1).std().idxmin()
    noise = np.random.default_rng(seed).normal(0, 0.0005, (3, dates))
    classes = {"COPY": returns.iloc[:, 1], **{f"CLASS{at}": returns[calmest] + each for at, each in enumerate(noise)}}
    assert er.fit(returns.assign(**classes), groups).funds == {}


@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
@pytest.mark.parametrize("points", [5, 30])
def test_points_on_a_curve_are_no_funds(noise, points):
    rng, years = np.random.default_rng(0), np.geomspace(0.5, 30, points)
    slope = (1 - np.exp(-years / 2)) / (years / 2)
    moves = rng.normal(size=(500, 3)) @ [np.ones(points), slope, slope - np.exp(-years / 2)]
    bonds = -5e-4 * (moves + noise * rng.normal(size=moves.shape)) * years
    assert er.fit(pd.DataFrame(bonds, RETURNS.index)).funds == {}


def test_a_backtest_holds_none_of_a_found_fund():
    plain, beside = (
        er.backtest(returns, {"default": er.NestedFactors()}, groups=GROUPS, window=400, hold=50).returns["default"]
        for returns in (RETURNS, RETURNS.assign(F=returns_of(BASKET)))
    )
    np.testing.assert_allclose(beside, plain, atol=1e-7)


def test_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (50 * (1 + RETURNS.assign(G=returns_of(BASKET))).cumprod()).to_csv("prices.csv")
    (100 * BASKET).rename("Weight (%)").rename_axis("Ticker").to_csv("held.csv")
    main(["fit", "prices.csv", "--fund", "ES=F=held.csv", "--fund", "F=held.csv", "-o", "model.zip"])
    assert "Treated G as a fund" in capsys.readouterr().err
    assert hedge(er.load("model.zip"), "ES=F", BASKET) < 0.001
    main(["fit", "prices.csv", "--no-find-funds", "--json"])
    assert not [each for each in json.loads(capsys.readouterr().out)["notes"] if "as a fund" in str(each)]
    for arguments, message in [
        (["--fund", "held.csv"], "needs a name"),
        (["--fund", "F=held.csv", "--fund", "F=held.csv"], "twice"),
        (["--fund", "F=other.csv"], "other.csv"),
        (["--fund", "F=held.csv", "-o", "held.csv"], "one of the inputs"),
    ]:
        with pytest.raises(SystemExit):
            main(["fit", "prices.csv", *arguments])
        assert message in capsys.readouterr().err
