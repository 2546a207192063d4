"""The tree of the assets, and how two ways of grouping them differ."""

import numpy as np
import pandas as pd

from eigenrisk.data.panel import Returns
from eigenrisk.errors import SettingError
from eigenrisk.hierarchy import orderings
from eigenrisk.hierarchy.comparison import GroupComparison, compare_groups
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.plot.arrangement import MOST_NAMED, Arrangement, within
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.parts import TEXT, Properties, axis, hover, scatter
from eigenrisk.plot.style import BLUE, GREEN, GREY, INK, ORANGE, literals, translucent

_MOST_MERGES, _MOST_NODES = 600, 30


@Drawing
def dendrogram(returns: Returns | orderings.Dendrogram, clusters: Groups | None = None) -> Chart:
    """The tree that ``cluster`` cuts, from returns or a ``Dendrogram``. The ``clusters`` found are coloured.

    Returns
    -------
    Figure
        The assets down the side, joined at their linkage distance, which for two assets is sqrt(2 (1 - correlation)).

    Examples
    --------
    >>> returns, _ = er.simulate(6, 200)
    >>> list(er.plot.dendrogram(returns).layout.yaxis.ticktext) == er.order_assets(returns).tolist()
    True
    """
    tree = returns if isinstance(returns, orderings.Dendrogram) else orderings.dendrogram(returns)
    count, along = len(tree.assets), Arrangement.of(tree.order, clusters)
    if count < 2:
        raise SettingError("A dendrogram needs at least two assets.")
    children, heights = tree.linkage[:, :2].astype(np.intp), np.r_[np.zeros(count), tree.linkage[:, 2]]
    places = tree.order.get_indexer(tree.assets).astype(float).tolist()
    runs = (np.searchsorted(along.edges, places) if along.groups else np.zeros(count, dtype=np.intp)).tolist()
    for left, right in children.tolist():
        places.append((places[left] + places[right]) / 2)
        runs.append(runs[left] if runs[left] == runs[right] else 0)
    hidden = max(0, count - 1 - _MOST_MERGES)
    heights[: count + hidden] = 0
    children, top, inside = children[hidden:], heights[count + hidden :], np.array(runs[count + hidden :])
    low, ends, gap = heights[children], np.array(places)[children], np.full(len(top), np.nan)
    x = np.column_stack([low[:, 0], top, top, low[:, 1], gap])
    y = np.column_stack([ends[:, 0], ends[:, 0], ends[:, 1], ends[:, 1], gap])
    shades = {GREY if along.groups else BLUE: inside == 0}
    if along.groups:
        shades |= {BLUE: inside % 2 == 1, GREEN: (inside % 2 == 0) & (inside > 0)}
    width, most_named = (1.4, MOST_NAMED) if count <= MOST_NAMED else (0.9, 40)
    branches = [
        scatter("lines", x[chosen].ravel(), y[chosen].ravel(), line={"color": colour, "width": width})
        for colour, chosen in shades.items()
    ]
    leaves = scatter("markers", np.zeros(count), np.arange(count), TEXT, hovertext=literals(tree.order))
    leaves["marker"] = {"opacity": 0}
    guide = "Branches that join further to the left are more alike."
    guide += " Blue and green mark the clusters in turn." if along.groups else ""
    guide += f" Only the top {_MOST_MERGES} joins are drawn." if hidden else ""
    layout: Properties = {
        "xaxis": axis(f"Dissimilarity ({tree.method.capitalize()} distance)", range=[0, 1.02 * top.max() or 1]),
        "yaxis": along.axis(most_named, 52) | {"range": [count - 0.5, -0.5]},
        "showlegend": False,
    }
    narrow = within("yaxis", along.axis(most_named, 20))
    height = 90 + 13 * max(count, 12) if count <= MOST_NAMED else 600
    return Chart("Which assets are most alike", guide, [*branches, leaves], layout, height, narrow)


@Drawing
def sankey(
    first: Groups | GroupComparison,
    second: Groups | None = None,
    *,
    names: tuple[str, str] = ("Given groups", "Clusters"),
) -> Chart:
    """The flow of assets from one grouping to another: two groups frames, or the result of ``compare_groups``.

    Returns
    -------
    Figure
        A band for each pair of groups, as wide as the number of assets that they share.

    Examples
    --------
    >>> figure = er.plot.sankey({"A": "Oil", "B": "Oil", "C": "Banks"}, {"A": "X", "B": "X", "C": "Y"})
    >>> figure.data[0].node.label, figure.data[0].link.value
    (('Banks', 'Oil', 'Y', 'X'), (1, 2))
    """
    if not isinstance(comparison := first, GroupComparison):
        if second is None:
            raise SettingError("plot.sankey needs two groupings, or the result of compare_groups.")
        comparison = compare_groups(comparison, second)
    labels = comparison.labels.apply(_with_the_smallest_pooled)
    labels["disagree"] = labels.index.isin(comparison.disagreements.index)
    flows = labels.groupby(["first", "second", "disagree"]).size().rename("assets").reset_index()
    (sources, left), (targets, right) = pd.factorize(flows["first"]), pd.factorize(flows["second"])
    nodes = [*left, *right]
    diagram: Properties = {
        "type": "sankey",
        "arrangement": "fixed",
        "valueformat": ",d",
        "textfont": {"size": 12, "color": INK, "shadow": "0 0 2px white, 0 0 2px white, 0 0 3px white"},
        "node": {
            "label": literals(nodes, 60),
            "color": INK,
            "line": {"width": 0},
            "thickness": 6,
            "pad": 13,
            "hovertemplate": hover("%{label}", "Assets: %{value}"),
        },
        "link": {
            "source": sources.tolist(),
            "target": (targets + len(left)).tolist(),
            "value": flows["assets"].tolist(),
            "color": [translucent(ORANGE, 0.4) if apart else translucent(BLUE, 0.18) for apart in flows["disagree"]],
            "hovertemplate": hover("%{source.label} to %{target.label}", "Assets: %{value}"),
        },
    }
    heads = [
        {"text": f"<b>{name}</b>", "x": x, "y": 1, "xref": "paper", "yref": "paper", "yshift": 24, "showarrow": False}
        for x, name in enumerate(literals(names))
    ]
    return Chart(
        f"{names[0]} against {names[1].lower()}",
        "Each band is as wide as its number of assets. Orange bands are the assets on which the two disagree.",
        [diagram],
        {"annotations": heads, "margin": {"t": 32, "l": 2, "r": 2}},
        180 + 24 * max(len(left), len(right)),
        {"data.0.node.label": literals(nodes, 24), "data.0.textfont.size": 10},
    )


def _with_the_smallest_pooled(labels: pd.Series) -> pd.Series:
    sizes = labels.value_counts()
    if len(sizes) <= _MOST_NODES:
        return labels
    return labels.where(labels.isin(sizes.index[: _MOST_NODES - 1]), f"{len(sizes) - _MOST_NODES + 1} smaller ones")
