"""The section on what simple factor models leave unexplained."""

from dataclasses import replace

from eigenrisk import plot
from eigenrisk.diagnostics import group_residuals, residual_spectrum
from eigenrisk.errors import DataError, EigenriskError
from eigenrisk.estimators.orthogonal import OrthogonalFactors
from eigenrisk.reporting.blocks import Block, Notes, Section, SideBySide
from eigenrisk.reporting.market import Market
from eigenrisk.reporting.tables import Table
from eigenrisk.reporting.wording import span

_FEWEST_ASSETS = 8


def checks_section(market: Market) -> Section:
    if len(market.panel.assets) < _FEWEST_ASSETS:
        raise DataError(f"Residuals tell little with fewer than {_FEWEST_ASSETS} assets.")
    lead = (
        "A factor model assumes that what its factors leave, the residuals, is noise. These checks put that to PCA "
        f"and HPCA, on the {span(market.panel)}. The backtest shows how much a failure matters."
    )
    return Section("Checks", lead, [*_across_groups(market), *_after_factors(market)])


def _across_groups(market: Market) -> list[Block]:
    left_out = "The checks of HPCA are left out."
    if isinstance(market.hpca, str):
        return [f"{left_out} {market.hpca}"]
    try:
        check = group_residuals(market.complete, market.groups)
    except EigenriskError as error:
        return [f"The check across groups is left out. {error}"]
    columns = {
        "first_group": ("Its group", ""),
        "second": ("Other asset", ""),
        "second_group": ("Its group", ""),
        "correlation": ("Residual correlation", ".0%"),
    }
    pairs = check.asset_pairs.head(10).set_index("first").rename_axis("asset")
    return [
        f"HPCA assumes that groups are linked through their first components alone. {check.verdict}",
        SideBySide([plot.residual_correlations.chart(check, log=log) for log in (False, True)]),
        Table(
            "The strongest links across groups", "Pairs that share something which their groups miss.", pairs, columns
        ),
    ]


def _after_factors(market: Market) -> list[Block]:
    try:
        checks = [replace(residual_spectrum(OrthogonalFactors().fit(market.complete)), estimator="PCA")]
        if not isinstance(market.hpca, str):
            checks.append(residual_spectrum(market.hpca, checks[0].n_factors))
    except EigenriskError as error:
        return [f"The check of the residuals' eigenvalues is left out. {error}"]
    order = market.order
    maps = [
        plot.correlation.chart(check, order[order.isin(check.residuals.columns)], groups=market.groups)
        for check in checks
    ]
    verdicts = " ".join(check.verdict.replace("OrthogonalFactors", "PCA") for check in checks)
    return [
        verdicts,
        SideBySide([plot.residual_spectrum.chart(check) for check in checks]),
        SideBySide(maps),
        Notes("Notes on the checks", list(dict.fromkeys(note for check in checks for note in check.notes))),
    ]
