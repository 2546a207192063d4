"""The section on the user's portfolio."""

from collections.abc import Callable, Hashable

import numpy as np
import pandas as pd

from eigenrisk import plot
from eigenrisk.findings import counted
from eigenrisk.plot.portfolio import Split
from eigenrisk.portfolio.decomposition import SPECIFIC, Risk, largest
from eigenrisk.reporting.blocks import Block, Exhibit, Headlines, Notes, Section
from eigenrisk.reporting.tables import Table, risk_spec, shown
from eigenrisk.reporting.wording import NAMES, joined, period, span

_TITLE = "Portfolio"
_WORTH_NAMING = 0.02


def portfolio_section(risk: Risk | None) -> Section:
    if risk is None:
        return Section(_TITLE, "Left out, as no holdings were given. Add them (--holdings) to see their risk.")
    model, has_benchmark = risk.model, risk.tracking_error is not None
    splits: list[Split] = ["factor", "group", "asset"] if len(risk.by_group) > 1 else ["factor", "asset"]
    blocks: list[Block] = [Headlines(_headlines(risk)), Notes("Notes on the holdings", risk.notes)]
    for active in [False, True] if has_benchmark else [False]:
        views = {f"By {by}": plot.contributions.chart(risk, by, active=active) for by in splits}
        if active:
            blocks.append("Active risk is that of the portfolio less its benchmark. Its total is the tracking error.")
        blocks += [Exhibit(views), plot.exposures.chart(risk, active=active)]
    blocks += [_table(risk, by, getattr(risk, f"by_{by}")) for by in splits]
    lead = (
        f"Forecasts by the {model.estimator} risk model, fitted on the {span(model.history)}. Its factors are "
        f"patterns that many assets share. {NAMES}"
    )
    return Section(_TITLE, lead, blocks, _answers(risk))


def _headlines(risk: Risk) -> list[tuple[str, str, str]]:
    additive, figures = risk.model.history.additive, risk.summary()
    size, weight = risk_spec(additive), ".4g" if additive else ".1%"
    yearly = "a year, in the data's units" if additive else "a year"
    one, odds = period(risk.model.periods_per_year), round(1 / (1 - risk.level))
    known = {
        "volatility": ("Volatility", size, yearly),
        "tracking_error": ("Tracking error", size, yearly),
        "beta": ("Beta", ".2f", "to the benchmark"),
        "value_at_risk": ("Value at risk", size, f"loss exceeded one {one} in {odds}"),
        "expected_shortfall": ("Expected shortfall", size, f"average loss on such a {one}"),
        "net_weight": ("Net weight", weight, f"{shown(figures['gross_weight'], weight)} gross"),
        "uncovered_weight": ("Not covered", weight, "has no prices in the model"),
    }
    if np.allclose(figures[["net_weight", "gross_weight"]], 1, atol=5e-4):
        del known["net_weight"]
    return [(name, shown(figures[key], spec), unit) for key, (name, spec, unit) in known.items() if key in figures]


def _answers(risk: Risk) -> dict[str, str]:
    additive = risk.model.history.additive
    size, unit = risk_spec(additive), " in the data's units" if additive else ""
    length = counted(len(risk.model.history.dates), period(risk.model.periods_per_year))
    total = f"The portfolio's forecast volatility is {shown(risk.volatility, size)} a year{unit}, "
    total += f"by a model of the last {length}.{_sources(risk, '')}"
    if len(risk.uncovered):
        weight = shown(risk.uncovered.abs().sum(), ".4g" if additive else ".1%")
        total += f" The model does not cover {counted(len(risk.uncovered), 'holding')}, with a weight of {weight}."
    if risk.tracking_error is None:
        return {"Portfolio risk": total}
    beta = "" if risk.beta is None else f", with a beta of {shown(risk.beta, '.2f')}"
    active = f"The tracking error against the benchmark is {shown(risk.tracking_error, size)} a year{beta}."
    return {"Portfolio risk": total, "Active risk": active + _sources(risk, "active_")}


def _sources(risk: Risk, prefix: str) -> str:
    def leading(table: pd.DataFrame, name: Callable[[Hashable], str] = str) -> str:
        shares = table[f"{prefix}risk_share"].nlargest(3)
        shares = shares[shares >= min(_WORTH_NAMING, shares.iloc[0])]
        return joined([f"{name(each)} ({share:.0%})" for each, share in shares.items() if share > 0])

    factors = leading(risk.by_factor, lambda factor: "asset-specific risk" if factor == SPECIFIC else f"“{factor}”")
    if not factors:
        return ""
    groups = f" By group: {leading(risk.by_group)}." if len(risk.by_group) > 1 else ""
    return f" Its largest shares by factor: {factors}.{groups} By asset: {leading(risk.by_asset)}."


def _table(risk: Risk, by: str, table: pd.DataFrame) -> Table:
    additive = risk.model.history.additive
    size, weight = risk_spec(additive), ".4g" if additive else ".2%"
    columns = {
        "weight": ("Weight", weight),
        "marginal": ("Marginal risk", size),
        "contribution": ("Contribution to volatility", size),
        "risk_share": ("Share of volatility", ".1%"),
        "active_weight": ("Active weight", weight),
        "active_contribution": ("Contribution to tracking error", size),
        "active_risk_share": ("Share of tracking error", ".1%"),
    }
    used = table[table.filter(regex="weight|contribution").any(axis=1)]
    guide = "Contributions are annual, and add up to the total."
    if by == "asset":
        guide += " Marginal risk is the rise in volatility for each unit of weight added."
    return Table(f"Risk by {by}", guide, largest(used, "contribution", len(used)).rename_axis(by), columns)
