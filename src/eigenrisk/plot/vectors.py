"""Eigenvectors, asset by asset or along a curve."""

from itertools import pairwise

import numpy as np
import pandas as pd

from eigenrisk.components.comparison import compare_components
from eigenrisk.components.principal import Components
from eigenrisk.data.names import name_order
from eigenrisk.errors import DataError, require_choice
from eigenrisk.model.curves import maturities
from eigenrisk.plot.arrangement import MOST_NAMED, Arrangement, within
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.components import titled
from eigenrisk.plot.lines import narrow_legend
from eigenrisk.plot.parts import NAME, TEXT, Properties, axis, band, hover, named_axis, scatter
from eigenrisk.plot.style import colours, literal, literals

MATCHED = 10


@Drawing
def eigenvectors(
    first: Components, second: Components | None = None, count: int = 4, *, names: tuple[str, str] = ("PCA", "HPCA")
) -> Chart:
    """The loadings of the first ``count`` components by group, each overlaid with its match among ``second``.

    Returns
    -------
    Figure
        One panel for each component, with the entries of its unit eigenvector by asset.

    Examples
    --------
    >>> components = er.pca(er.simulate(18, 500, ragged=False)[0], 4)
    >>> np.allclose(er.plot.eigenvectors(components).data[1].y, components.vectors["PC2"])
    True
    """
    head = first.head(count)
    tables, titles = [head.vectors], titled(head).tolist()
    captions, brief = ([f"<b>{literal(title, most)}</b>" for title in titles] for most in (70, 40))
    if second is not None:
        # Matching only the few that are drawn could take a partner that suits a later component better.
        pair = compare_components(first, second, max(count, MATCHED))
        tables = [pair.first_vectors, pair.second_vectors]
        for row, match in enumerate(pair.matches.head(len(titles)).itertuples()):
            line = f"<br>{literal(names[1])}'s match (similarity {match.cosine:.2f})"
            captions[row] += f"{line}: {literal(match.match_label, 84)}"
            brief[row] += line
    hierarchy, assets = first.hierarchy or (second.hierarchy if second else None), tables[0].index
    if hierarchy:
        by_name = assets[name_order(assets)]
        assets = by_name[np.argsort(hierarchy.matched(hierarchy, by_name).levels[-1].codes, stable=True)]
    along, rows, few = Arrangement.of(assets, hierarchy), len(captions), len(assets) <= MOST_NAMED
    dots: list[Properties] = [
        {
            "type": "scatter",
            "mode": "markers" if len(assets) <= 1000 else "lines",
            "name": literal(name),
            "legendgroup": colour,
            "showlegend": not row and second is not None,
            "y": table.iloc[:, row].loc[assets].to_numpy(),
            "yaxis": f"y{row + 1}",
            "marker": {"size": 7 if few else 3.5, "color": colour, "symbol": symbol, "opacity": 0.8},
            "line": {"width": 0.6, "color": colour},
            "hovertext": literals(assets),
            "hovertemplate": hover(TEXT, NAME + ": %{y:.3f}"),
        }
        for row in range(rows)
        for table, name, colour, symbol in zip(tables, names, colours(names), ("circle", "diamond"), strict=False)
    ]
    domains = [[(rows - row - 1) / rows, (rows - row - 0.27) / rows] for row in range(rows)]
    place = {"x": 0, "xref": "paper", "yref": "paper", "yanchor": "bottom", "align": "left", "showarrow": False}
    ticks = along.axis(MOST_NAMED if few else 36, 24) | {"tickangle": -90 if few else -35}
    layout: Properties = {
        "xaxis": ticks | {"anchor": f"y{rows}", "ticklabeloverflow": "allow", "range": [-0.5, len(assets) - 0.5]},
        **{
            f"yaxis{row + 1}": axis("Loading", domain=domain, nticks=6, rangemode="tozero")
            for row, domain in enumerate(domains)
        },
        "annotations": [place | {"text": text, "y": top} for text, (_, top) in zip(captions, domains, strict=True)],
        "shapes": [
            band("x", *ends) | {"y0": low, "y1": high}
            for ends in list(pairwise(along.edges.tolist()))[::2]
            for low, high in domains
        ],
        "legend": {"itemsizing": "constant", "y": 1},
    }
    narrow = within("xaxis", along.axis(24, 20)) | {"xaxis.tickangle": -90}
    narrow |= {f"annotations.{row}.text": text for row, text in enumerate(brief)}
    guide = "A loading is how strongly an asset follows a component. Those on the same side of zero move together."
    if second is not None:
        guide += " At a similarity of 1, both methods found the same pattern."
    return Chart("What the leading components hold", guide, dots, layout, 130 + 165 * rows, narrow)


@Drawing
def curve(components: Components, name: str | None = None, count: int = 3) -> Chart:
    """The first ``count`` components by maturity. Where there are several curves, ``name`` picks one.

    Returns
    -------
    Figure
        One line for each component: the entries of its unit eigenvector, by maturity in years or by contract.

    Examples
    --------
    >>> moves = np.random.default_rng(0).normal(0, [0.01, 0.002], (200, 2)) @ [[1, 1, 1, 1], [-3, -1, 1, 3]]
    >>> components = er.pca(pd.DataFrame(moves, columns=["3M", "2Y", "10Y", "30Y"]))
    >>> er.plot.curve(components).data[0].x.tolist()
    [0.25, 2.0, 10.0, 30.0]
    """
    points = maturities(components.head(4).vectors)
    if points is None:
        raise DataError("These assets form no curve that can be recognised. Use plot.eigenvectors.")
    found = points["curve"].unique().tolist()
    require_choice("name", name := found[0] if name is None else name, found)
    points, head = points[points["curve"] == name], components.head(count)
    titles = [f"{title} ({share:.1%})" for title, share in zip(titled(head), head.explained, strict=True)]
    shapes = []
    for title, (_, vector), colour in zip(titles, head.vectors.loc[points.index].items(), colours(titles), strict=True):
        trace = scatter("lines+markers", points["maturity"].to_numpy(), vector.to_numpy(), NAME, TEXT + ": %{y:.3f}")
        pen = {"color": colour, "width": 2}
        shapes.append(trace | {"name": literal(title, 60), "line": pen, "hovertext": literals(points.index)})
    unit = points["unit"].iloc[0]
    across = axis("Contract" if unit == "contract" else "Place along the curve", showgrid=False, zeroline=False)
    if unit == "years":
        logarithmic = points["maturity"].min() > 0
        across = named_axis(points["maturity"], points.index, type="log" if logarithmic else "linear")
        across |= axis("Maturity (log scale)" if logarithmic else "Maturity")
    return Chart(
        "The leading components by maturity" + (f": {name}" if len(found) > 1 else ""),
        "A level shift moves all maturities alike, slope sets the short end against the long, and curvature the "
        "middle against both ends. In brackets is each one's share of the variance.",
        shapes,
        {"xaxis": across, "yaxis": axis("Loading")},
        380,
        narrow_legend(pd.Index(titles)) | ({"xaxis.tickangle": -90} if unit == "years" else {}),
    )
