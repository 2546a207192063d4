"""Components: how much they explain, what they hold, and how they fared."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from eigenrisk.components.principal import Components
from eigenrisk.data.panel import value_paths
from eigenrisk.errors import SettingError, require_choice, require_count
from eigenrisk.model.factors import NamedFactors
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.plot.bars import bar_chart
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.lines import date_labels, evenly_spaced, lines, marked_line, narrow_legend, time_axis, value_axis
from eigenrisk.plot.parts import TEXT, axis, scatter
from eigenrisk.plot.style import BLUE, GREY, ORANGE, colours, literals, translucent

_MOST_GREY, _GREY_POINTS = 80, 260


def titled(components: Components) -> pd.Index:
    """``PC1: Market`` and so on."""
    return pd.Index([f"{name}: {label}" for name, label in components.labels.items()])


@Drawing
def spectrum(components: Components | Mapping[str, Components], count: int = 30) -> Chart:
    """The cumulative share of variance of the first ``count`` components. A dict of several, by name, is overlaid.

    Returns
    -------
    Figure
        Percent of the total variance, by number of components.

    Examples
    --------
    >>> components = er.pca(er.simulate(18, 500, ragged=False)[0], 4)
    >>> er.plot.spectrum(components).data[0].y.round(2).tolist()
    [0.4, 0.5, 0.58, 0.63]
    """
    require_count("count", count)
    named = {"Cumulative": components} if isinstance(components, Components) else components
    if not isinstance(named, Mapping) or not named or not all(isinstance(each, Components) for each in named.values()):
        raise SettingError("Give the result of pca() or model.components(), or a dict of them by name.")
    shown = [each.head(count) for each in named.values()]
    curves = []
    for name, each, colour in zip(named, shown, colours(named), strict=True):
        ranks, shares = list(range(1, len(each) + 1)), each.explained.cumsum().to_numpy()
        trace = marked_line(ranks, shares, name, colour, TEXT, "%{y:.1%} so far")
        curves.append(trace | {"marker": {"size": 5}, "hovertext": literals(titled(each))})
    most = max(map(len, shown))
    ticks = range(1, most + 1) if most <= 12 else [1, *range(5, most + 1, 5 * (1 + most // 60))]
    guide = "Where the curve flattens, further components add little."
    if {"PCA", "HPCA"} <= set(named):
        guide += " PCA always leads here, so only a backtest can rank the two."
    across = axis("Number of components", tickvals=list(ticks), showgrid=False, zeroline=False)
    upward = axis("Share of total variance", ".0%", rangemode="tozero")
    return Chart("Cumulative share of variance explained", guide, curves, {"xaxis": across, "yaxis": upward}, 320)


@Drawing
def eigenportfolio(components: Components, component: str = "PC1", top: int = 16) -> Chart:
    """The ``top`` largest positions of one eigenportfolio, shared between its long and short sides.

    Returns
    -------
    Figure
        One bar for each asset, in percent of gross exposure.

    Examples
    --------
    >>> components = er.pca(er.simulate(18, 500, ragged=False)[0], 4)
    >>> len(er.plot.eigenportfolio(components, "PC2", top=6).data[0].x)
    6
    """
    require_choice("component", component, components.names)
    require_count("top", top)
    head = components.head(components.names.tolist().index(component) + 1)
    weights = head.portfolios[component].sort_values(ascending=False, kind="stable")
    count, shorts = len(weights), int((weights < 0).sum())
    if count > top:
        shorts = min(shorts, max(top // 2, top - (count - shorts)))
        weights = pd.concat([weights.head(top - shorts), weights.iloc[count - shorts :]])
    if head.hierarchy:
        level = head.hierarchy.levels[0]
        group = dict(zip(head.history.assets, np.array(level.names)[level.codes], strict=True))
        weights = weights.rename(lambda asset: f"{asset} · {group[asset]}")
    guide = "An eigenportfolio is the mix of assets whose return is the component."
    if count > top:
        guide += f" These are the largest {'longs and shorts ' if shorts else ''}of its {count:,} positions."
    title = f"Weights of the eigenportfolio {titled(head)[-1]}"
    sides = [BLUE if weight > 0 else ORANGE for weight in weights]
    return bar_chart(title, guide, weights, "Weight, % of gross exposure", ".3~p", sides)


@Drawing
def eigenportfolio_paths(components: Components, count: int = 4) -> Chart:
    """The value of the first ``count`` eigenportfolios, over the assets' own in grey.

    Returns
    -------
    Figure
        The value of 1 invested, by date or, for levels, the running total in the data's units.

    Examples
    --------
    >>> components = er.pca(er.simulate(18, 500, ragged=False)[0], 4)
    >>> [line.name for line in er.plot.eigenportfolio_paths(components, 1).data]
    ['Assets', 'PC1: Market']
    """
    head, history = components.head(count), components.history
    paths = head.paths.set_axis(titled(head), axis=1)
    whole = np.flatnonzero(~np.isnan(history.values[: 1 + len(paths) // 100]).all(axis=0))
    whole = whole[history.assets[whole].astype(str).argsort()]
    chosen, rows = whole[evenly_spaced(len(whole), _MOST_GREY)], evenly_spaced(len(paths), _GREY_POINTS)
    own = value_paths(np.nan_to_num(history.values[:, chosen]), history.additive)[rows]
    grey = scatter(
        "lines",
        [*date_labels(history.dates[rows]), None] * len(chosen),
        np.vstack([own, np.full(len(chosen), np.nan)]).ravel(order="F"),
        name="Assets" if len(chosen) == len(history.assets) else f"{len(chosen)} of the assets",
        line={"color": translucent(GREY, 0.5 if len(chosen) > 20 else 0.9), "width": 0.7},
        legendrank=2000,
    )
    scale = value_axis(pd.DataFrame(np.hstack([own[:, (own > 0).all(axis=0)], paths.iloc[rows]])), history.additive)
    return Chart(
        f"{'Running total' if history.additive else 'Value'} of the leading eigenportfolios",
        "Each has a gross exposure of 1. The weights use hindsight, so these are not strategies to follow.",
        [grey, *lines(paths)],
        {"xaxis": time_axis(history.dates), "yaxis": scale},
        440,
        narrow_legend(paths.columns, 1),
    )


@Drawing
def factor_paths(model: RiskModel, count: int = 5) -> Chart:
    """The value of the model's first ``count`` factors, each held at the same volatility.

    Returns
    -------
    Figure
        The value of 1 invested at a volatility of 10% a year or, for levels, the running total in annual standard
        deviations.

    Examples
    --------
    >>> model = er.OrthogonalFactors(3).fit(er.simulate(18, 500)[0])
    >>> len(er.plot.factor_paths(model, 2).data)
    2
    """
    require_count("count", count)
    additive = model.history.additive
    paths = model.factor_paths(1 if additive else 0.1)[NamedFactors.of(model).names].iloc[:, :count]
    if paths.empty:
        raise SettingError(f"This {model.estimator} model has no factors to draw.")
    scale = axis("Annual standard deviations") if additive else value_axis(paths, additive)
    return Chart(
        f"{'Running total' if additive else 'Value'} of the risk model's leading factors",
        f"Each factor's portfolio is scaled to a volatility of {'1' if additive else '10%'} a year, so that the "
        "lines can be compared. The factors are found with hindsight.",
        lines(paths),
        {"xaxis": time_axis(paths.index), "yaxis": scale},
        380,
        narrow_legend(paths.columns),
    )
