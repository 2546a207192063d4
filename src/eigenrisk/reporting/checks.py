"""The section on what simple factor models leave unexplained."""

from dataclasses import replace

from eigenrisk import plot
from eigenrisk.data.panel import Panel
from eigenrisk.diagnostics import group_residuals, residual_spectrum
from eigenrisk.errors import DataError, EigenriskError
from eigenrisk.estimators.hpca import HPCA
from eigenrisk.estimators.orthogonal import OrthogonalFactors
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.reporting.blocks import Block, Notes, Section, SideBySide
from eigenrisk.reporting.market import Market, seasoned
from eigenrisk.reporting.tables import Table
from eigenrisk.reporting.wording import span

_FEWEST_ASSETS, _ASSETS_A_FACTOR, _SIMULATIONS = 20, 8, 10


def checks_section(market: Market) -> Section:
    # A short history's correlations are noisy, and would pass for the strongest links.
    panel = seasoned(market.panel)
    if len(panel.assets) < _FEWEST_ASSETS:
        raise DataError(f"Tests of what factors leave unexplained say little with fewer than {_FEWEST_ASSETS} assets.")
    lead = (
        "A factor model assumes that the moves which its factors do not explain, the residuals, are unrelated from "
        f"one asset to the next. These checks test that for PCA and HPCA, on the {span(panel)}. They do not test "
        "the risk model used on this page; the backtest does."
    )
    blocks: list[Block] = [*panel.notes[len(market.panel.notes) :]]
    hpca = market.hpca
    if isinstance(hpca, str):
        blocks += [f"The checks of HPCA are left out. {hpca}", *_after_factors(market, panel, None)]
    else:
        hpca = hpca if panel is market.panel else HPCA(depth=1).fit(panel, market.groups)
        blocks += [*_across_groups(market, panel), *_after_factors(market, panel, hpca)]
    return Section("Checks", lead, blocks)


def _across_groups(market: Market, panel: Panel) -> list[Block]:
    try:
        check = group_residuals(panel, market.groups)
    except EigenriskError as error:
        return [f"The check across groups is left out. {error}"]
    columns = {
        "first_group": ("Its group", ""),
        "second": ("Other asset", ""),
        "second_group": ("Its group", ""),
        "correlation": ("Residual correlation", ".0%"),
    }
    pairs = check.asset_pairs.head(10).set_index("first").rename_axis("asset")
    guide = "Pairs that still move together, or apart, once the move of each group is taken out."
    return [
        f"HPCA assumes that groups are linked through their first components alone. {check.verdict}",
        SideBySide([plot.residual_correlations.chart(check, log=log) for log in (False, True)]),
        Table("The strongest links across groups", guide, pairs, columns),
    ]


def _after_factors(market: Market, panel: Panel, hpca: RiskModel | None) -> list[Block]:
    try:
        model, most = OrthogonalFactors().fit(panel), len(panel.assets) // _ASSETS_A_FACTOR
        # With a factor for every few assets, the residuals are tied to one another by the regression alone.
        model = model if len(model.factors) <= most else OrthogonalFactors(most).fit(panel)
        checks = [replace(residual_spectrum(model, n_simulations=_SIMULATIONS), estimator="PCA")]
        if hpca:
            checks.append(residual_spectrum(hpca, checks[0].n_factors, n_simulations=_SIMULATIONS))
    except EigenriskError as error:
        return [f"The check of the residuals' eigenvalues is left out. {error}"]
    order = market.order
    maps = [
        plot.correlation.chart(check, order[order.isin(check.residuals.columns)], groups=market.groups)
        for check in checks
    ]
    return [
        "An eigenvalue measures the strength of a pattern in the residuals. One that is larger than noise can "
        "produce points to a missing factor.",
        *(check.verdict for check in checks),
        SideBySide([plot.residual_spectrum.chart(check) for check in checks]),
        SideBySide(maps),
        Notes("Notes on the checks", list(dict.fromkeys(note for check in checks for note in check.notes))),
    ]
