"""Correlation matrices as coloured maps. Large ones are averaged in blocks, and never built whole."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from eigenrisk.data.names import distinct, match_names
from eigenrisk.data.panel import UNDATED, Panel, Returns
from eigenrisk.diagnostics.pairs import unit_length
from eigenrisk.diagnostics.residuals import ResidualSpectrum
from eigenrisk.errors import DataError
from eigenrisk.findings import counted
from eigenrisk.hierarchy.levels import Groups
from eigenrisk.hierarchy.orderings import Order, order_assets
from eigenrisk.hierarchy.sample import SortedReturns
from eigenrisk.linalg.arrays import Floats, Integers
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.plot.arrangement import MOST_NAMED, Arrangement, within
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.parts import Properties, hover
from eigenrisk.plot.style import DIVERGING, INK, literal

type Source = Returns | RiskModel | ResidualSpectrum

_MOST_WHOLE, _BLOCKS = 600, 400
_BESIDE = {"title": {"text": "Correlation", "side": "right"}}
_BENEATH = {"title": {"text": "Correlation", "side": "bottom"}, "orientation": "h", "y": -0.01, "yanchor": "top"}


@Drawing
def correlation(source: Source, order: Order | pd.Index | None = None, *, groups: Groups | None = None) -> Chart:
    """A map of a correlation matrix.

    Parameters
    ----------
    source
        Returns, for the sample matrix; a fitted model, for its own; or the result of ``residual_spectrum``.
    order
        One of the orders of ``order_assets``, or the assets themselves in order. By default the taxonomy's where
        there are ``groups``, and otherwise the dendrogram's.
    groups
        Outlined, at the coarsest level, if the order keeps each one together.

    Returns
    -------
    Figure
        A heat map in whole percent. Beyond 600 assets, a cell is the mean over a block of neighbours.

    Examples
    --------
    >>> returns, _ = er.simulate(3, 200)
    >>> np.array_equal(er.plot.correlation(returns, "given").data[0].z, (100 * returns.corr()).round())
    True
    """
    matrix: RiskModel | Floats
    returns: Returns
    guide, limit = "Blue pairs move together, and orange pairs move apart.", 100
    if isinstance(source, RiskModel):
        title = f"Correlations of the {source.estimator} model"
        matrix, assets, returns = source, source.assets, source.history
        guide = "What the model expects, on the same scale. It smooths away what it takes for noise."
    elif isinstance(source, ResidualSpectrum):
        residuals = source.residuals
        limit = 50 if residuals.shape[1] > MOST_NAMED else 100
        title = f"Correlations left by {counted(source.n_factors, 'factor')} of {source.estimator}"
        matrix, assets = unit_length(residuals.to_numpy()), residuals.columns
        returns = Panel(matrix, residuals.index, assets, UNDATED)
        guide = "Scattered colour and faint orange in a group are expected. A blue block is missed risk."
    else:
        sample = SortedReturns.read(source)
        title, matrix, assets, returns = "Sample correlations", unit_length(sample.z), sample.assets, source
    if order is None or isinstance(order, str):
        order = order_assets(returns, order or ("dendrogram" if groups is None else "taxonomy"), groups=groups)
    rows = match_names(order := pd.Index(order), assets)
    if (rows < 0).any():
        unknown = order[rows < 0]
        raise DataError(t"The order names {unknown:assets}, which the matrix lacks. Leave them out.", code="uncovered")
    return _map(title, guide, matrix, rows, Arrangement.of(assets[rows], groups), limit)


def block_means(matrix: RiskModel | Floats, rows: Integers, blocks: Integers) -> Floats:
    """The mean correlation between the distinct assets of each two blocks.

    ``matrix`` is a model, or centred series of unit length. The asset ``rows[i]`` is in ``blocks[i]``.
    """
    sizes = np.bincount(blocks)
    count = len(matrix.assets) if isinstance(matrix, RiskModel) else matrix.shape[1]
    averaging = sparse.csr_array((1 / sizes[blocks], (rows, blocks)), (count, len(sizes)))
    if isinstance(matrix, RiskModel):
        means = averaging.T @ matrix.structure.correlation().multiply(averaging.toarray())
    else:
        averages = matrix @ averaging
        means = averages.T @ averages
    # Each asset's correlation with itself would darken the diagonal.
    np.fill_diagonal(means, np.where(sizes > 1, (means.diagonal() * sizes - 1) / np.maximum(sizes - 1, 1), 1))
    return np.asarray(means)


def _map(title: str, guide: str, matrix: RiskModel | Floats, rows: Integers, along: Arrangement, limit: int) -> Chart:
    count, assets, few = len(rows), along.assets.tolist(), len(rows) <= MOST_NAMED
    size = count if count <= _MOST_WHOLE else _BLOCKS
    blocks, scale = np.arange(count) * size // count, size / count
    starts = np.searchsorted(blocks, np.arange(size + 1)).tolist()
    names = [
        f"{assets[start]} and {stop - start - 1} more" if stop - start > 1 else str(assets[start])
        for start, stop in pairwise(starts)
    ]
    # The invisible mark keeps Plotly from taking a name such as 7203 for a position.
    names = [f"{literal(name)}\N{ZERO WIDTH SPACE}" for name in distinct(names)]
    bar = {"thickness": 10, "outlinewidth": 0, "len": 0.6, "ticksuffix": "%", "tickvals": [-limit, 0, limit]}
    cells: Properties = {
        "type": "heatmap",
        "x": names,
        "y": names,
        "z": (100 * block_means(matrix, rows, blocks)).round().clip(-100, 100).astype(np.int8),
        "coloraxis": "coloraxis",
        "hovertemplate": hover("%{y}", "%{x}", "Correlation %{z}%"),
    }
    edges = ((along.edges + 0.5) * scale - 0.5).tolist()
    # Few assets tend to be highly correlated, and on dark cells a dark line needs a pale one under it.
    pale, dark = {"color": "white", "width": 3}, {"color": INK, "width": 1}
    pens = [pale, dark] if few else [dark]
    outlines = [
        {"type": "rect", "x0": low, "y0": low, "x1": high, "y1": high, "line": pen}
        for pen in pens
        for low, high in pairwise(edges)
    ]
    if along.groups:
        guide += " Boxes outline the groups."
    if size < count:
        guide += f" Each cell averages about {count / size:.0f} neighbouring assets a side."
    elif not few and not along.groups:
        guide += " Only some assets are named."
    most_across, most_down = (MOST_NAMED, MOST_NAMED) if few else (24, 38)
    font = {"size": 10 if few and count > 30 else 11}
    both = {"type": "category", "ticks": "", "ticklabeloverflow": "allow", "constrain": "domain", "tickfont": font}
    across = {"tickangle": -90 if few else -45, "range": [-0.5, size - 0.5], "constraintoward": "left"}
    down = {"range": [size - 0.5, -0.5], "scaleanchor": "x", "constraintoward": "top"}
    layout: Properties = {
        "xaxis": along.axis(most_across, 24, scale) | both | across,
        "yaxis": along.axis(most_down, 36, scale) | both | down,
        "shapes": outlines,
        "coloraxis": {"colorscale": DIVERGING, "cmin": -limit, "cmax": limit, "colorbar": bar | _BESIDE},
    }
    narrow = {
        **within("yaxis", along.axis(24, 18, scale)),
        "yaxis.tickfont.size": 10,
        "xaxis.showticklabels": False,
        "coloraxis.colorbar": bar | _BENEATH,
    }
    return Chart(title, guide, [cells], layout, min(700, 340 + 12 * count), narrow, square=True)
