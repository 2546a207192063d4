"""The section on which assets move together."""

from dataclasses import replace

import pandas as pd

from eigenrisk import plot
from eigenrisk.findings import counted
from eigenrisk.hierarchy.comparison import compare_groups
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.plot.chart import Chart
from eigenrisk.reporting.blocks import Block, Exhibit, Section, SideBySide
from eigenrisk.reporting.market import Market
from eigenrisk.reporting.tables import Table
from eigenrisk.reporting.wording import span


def structure_section(market: Market, model: RiskModel) -> Section:
    clusters, taxonomy = market.clusters, market.taxonomy
    count = clusters["cluster"].nunique()
    found = f"By their moves alone, the assets fall into {counted(count, 'cluster')}."
    if count == 1:
        found = "No clusters stand out from noise."
    views = {"By clusters": _map(market, "ordered by clusters", market.tree.order, clusters)}
    if taxonomy:
        views = {"By given groups": _map(market, "ordered by the given groups", market.order, taxonomy), **views}
    views["As given"] = _map(market, "in the order given", market.panel.assets, None)
    if market.curves is not None:
        views = dict(reversed(views.items()))
    blocks: list[Block] = [Exhibit(views), plot.dendrogram.chart(market.tree, clusters)]

    members = clusters.rename_axis("asset")
    if taxonomy and len(taxonomy.levels[0].names) > 1 and count > 1:
        comparison = compare_groups(taxonomy, clusters)
        found += f" {comparison.verdict} That index is 1 if clusters and given groups are the same, and 0 by chance."
        blocks += [found, plot.sankey.chart(comparison)]
        apart = members.index.isin(comparison.disagreements.index)
        members = members.assign(group=comparison.labels["first"], agree=["no" if each else "yes" for each in apart])
    elif not taxonomy:
        blocks.append(f"{found} No groups, such as sectors, were given to compare them with.")
    if count > 1:
        columns = {"cluster": ("Cluster", ""), "group": ("Given group", ""), "agree": ("They agree", "")}
        members = members.sort_values([name for name in ("agree", "cluster") if name in members], kind="stable")
        namesake = "its most central members"
        if taxonomy:
            namesake = f"the groups that it most resembles, or else {namesake}"
        blocks.append(Table("Clusters", f"A cluster is named after {namesake}.", members, columns))

    shared = market.order[market.order.isin(model.assets)]
    if len(shared) > 1:
        pair = [plot.correlation.chart(source, shared, groups=market.groups) for source in (model.history, model)]
        blocks += [
            f"The risk model is fitted on the {span(model.history)}. Below, its correlations stand beside those "
            "measured on the same dates. The model gives recent dates more weight, so it may be darker or paler.",
            SideBySide(pair),
        ]
    lead = (
        f"How {counted(len(market.panel.assets), 'asset')} moved together over the {span(market.panel)}. "
        "Clusters are sets of assets that move alike, found from the data alone."
    )
    return Section("Structure", lead, blocks)


def _map(market: Market, how: str, order: pd.Index, groups: Groups | None) -> Chart:
    chart = plot.correlation.chart(market.complete, order, groups=groups)
    return replace(chart, title=f"{chart.title}, {how}")
