import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

import eigenrisk as er
from eigenrisk.plot.lines import evenly_spaced
from eigenrisk.plot.style import colours, literal, wrapped


@pytest.fixture(scope="module")
def market():
    return er.simulate(60, 400, ragged=False)


@pytest.fixture(scope="module")
def risk(market):
    returns, groups = market
    holdings, benchmark = pd.Series(0.05, returns.columns[:20]), pd.Series(1 / 60, returns.columns)
    return er.risk(er.fit(returns, groups), holdings, benchmark)


def yields():
    rng, years = np.random.default_rng(0), np.array([10, 1, 2, 30, 3, 5, 7, 20])
    place = np.log(years) - np.log(years).mean()
    changes = rng.normal(size=(300, 3)) * [0.05, 0.015, 0.004] @ [place**0, place, place**2 - 1]
    levels = 4 + (changes + rng.normal(0, 0.002, changes.shape)).cumsum(axis=0)
    frame = pd.DataFrame(levels, pd.bdate_range("2020", periods=300), [f"{year} Yr" for year in years])
    return er.to_returns(frame, kind="levels")


def test_every_figure_passes_plotlys_own_checks(market, risk):
    returns, groups = market
    pca, hpca = er.pca(returns, 10, groups=groups), er.HPCA(depth=1).fit(returns, groups)
    result = er.backtest(returns, ["hpca", "sample"], groups=groups, hold=50)
    left, clusters = er.diagnostics.residual_spectrum(hpca, n_simulations=3), er.cluster(returns)
    arguments = {
        "backtest_paths": [result],
        "bias": [result],
        "contributions": [risk],
        "correlation": [left],
        "curve": [er.pca(yields())],
        "dendrogram": [returns, clusters],
        "eigenportfolio": [pca, "PC2"],
        "eigenportfolio_paths": [pca],
        "eigenvectors": [pca, hpca.components(10)],
        "exposures": [risk],
        "factor_paths": [risk.model],
        "realised_volatility": [result],
        "residual_correlations": [er.diagnostics.group_residuals(returns, groups)],
        "residual_spectrum": [left],
        "sankey": [groups, clusters],
        "spectrum": [pca],
        "sweep": [er.sweep(returns, "pca", {"n_factors": [1, 3]}, hold=100)],
    }
    assert sorted(arguments) == sorted(er.plot.__all__)
    for name, given in arguments.items():
        figure = getattr(er.plot, name)(*given)
        assert isinstance(figure, Figure)
        assert figure.data and figure.layout.title.text and figure.layout.title.subtitle.text, name


@pytest.mark.parametrize("by", ["factor", "group", "asset"])
def test_the_bars_add_up_to_the_risk(risk, by):
    assert er.plot.contributions(risk, by, top=3).data[0].x.sum() == pytest.approx(risk.volatility)
    assert er.plot.contributions(risk, by, active=True).data[0].x.sum() == pytest.approx(risk.tracking_error)


def test_an_uncorrelated_factors_exposure_is_the_root_of_its_variance_part(market):
    returns, _ = market
    risk = er.risk(er.OrthogonalFactors(3).fit(returns), pd.Series(0.1, returns.columns[:10]))
    expected = np.sqrt(risk.by_factor["contribution"].iloc[:-1] * risk.volatility).sort_values(ascending=False)
    np.testing.assert_allclose(np.abs(er.plot.exposures(risk).data[0].x), expected)
    with pytest.raises(er.SettingError, match="needs a benchmark"):
        er.plot.exposures(risk, active=True)


def test_a_map_holds_the_correlations_in_order_with_groups_outlined(market):
    returns, groups = market
    figure = er.plot.correlation(returns, groups=groups)
    order = [name.rstrip("\N{ZERO WIDTH SPACE}") for name in figure.data[0].x]
    np.testing.assert_allclose(figure.data[0].z, 100 * returns[order].corr(), atol=0.5)
    assert [shape.x1 - shape.x0 for shape in figure.layout.shapes] == groups.groupby("sector").size().tolist()
    assert not er.plot.correlation(returns, "given", groups=groups).layout.shapes
    assert figure.layout.coloraxis.cmin == -figure.layout.coloraxis.cmax


def test_a_large_map_averages_pairs_of_distinct_assets():
    returns, _ = er.simulate(800, 60, ragged=False)
    model = er.OrthogonalFactors(3).fit(returns)
    for source, dense in ((returns, returns.corr()), (model, model.correlation())):
        pairs = np.where(np.eye(800), np.nan, dense).reshape(400, 2, 400, 2)
        drawn = er.plot.correlation(source, "given").data[0].z
        np.testing.assert_allclose(drawn, 100 * np.nanmean(pairs, axis=(1, 3)), atol=0.5)


def test_the_dendrogram_has_scipys_branches(market):
    from scipy.cluster.hierarchy import dendrogram

    from eigenrisk.hierarchy import orderings

    tree = orderings.dendrogram(market[0])
    theirs, ours = dendrogram(tree.linkage, no_plot=True), er.plot.dendrogram(tree).data[0]
    drawn = np.hstack([ours.x.reshape(-1, 5)[:, :4], ours.y.reshape(-1, 5)[:, :4]])
    expected = np.hstack([theirs["dcoord"], (np.array(theirs["icoord"]) - 5) / 10])
    np.testing.assert_allclose(drawn[drawn[:, 1].argsort()], expected[expected[:, 1].argsort()])


def test_the_sankey_keeps_every_asset_and_equal_names_apart():
    first = {f"A{number}": f"G{number % 40}" for number in range(120)}
    diagram = er.plot.sankey(first, {asset: f"G{len(asset)}" for asset in first}).data[0]
    assert sum(diagram.link.value) == 120
    assert not set(diagram.link.source) & set(diagram.link.target)
    assert "11 smaller ones" in diagram.node.label


def test_a_curve_runs_by_maturity(market):
    figure = er.plot.curve(er.pca(yields()))
    assert figure.data[0].x.tolist() == [1, 2, 3, 5, 7, 10, 20, 30]
    assert [trace.name.split()[1] for trace in figure.data] == ["Level", "Slope", "Curvature"]
    with pytest.raises(er.DataError, match="no curve"):
        er.plot.curve(er.pca(market[0]))


def test_a_sweep_has_a_line_for_each_other_setting(market):
    result = er.sweep(market[0], "pca", {"n_factors": [1, 3, 5], "window": [100, 200]}, hold=100)
    figure = er.plot.sweep(result)
    assert [trace.name for trace in figure.data] == ["window=100", "window=200"]
    np.testing.assert_allclose(figure.data[1].y, result.summary()["volatility"].xs(200, level="window"))


def test_names_stay_text():
    assert literal("<b>R&D</b> %{x} $a$") == "&lt;b&gt;R&amp;D&lt;/b&gt; &#37;{x} &#36;a&#36;"
    assert literal("Semiconductors (2)", 12) == "Semicon… (2)"
    assert wrapped("Oil & Gas <Drilling>", 10) == "Oil &amp; Gas<br>&lt;Drilling&gt;"


def test_a_method_keeps_its_colour():
    assert colours(["mine", "HPCA", "PCA"])[1:] == colours(["PCA", "HPCA"])[::-1]
    assert len(set(colours(["mine", "HPCA", "PCA", "yours"]))) == 4


def test_thinning_keeps_both_ends():
    assert evenly_spaced(5000, 3).tolist() == [0, 2500, 4999]
    assert evenly_spaced(3, 100).tolist() == [0, 1, 2]
