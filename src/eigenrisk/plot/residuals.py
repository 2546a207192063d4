"""What factors leave, against what noise would."""

import numpy as np
import pandas as pd

from eigenrisk.diagnostics.groups import GroupResiduals
from eigenrisk.diagnostics.residuals import ResidualSpectrum
from eigenrisk.findings import counted
from eigenrisk.plot.chart import Chart, Drawing
from eigenrisk.plot.parts import Properties, axis, hover, scatter, vertical_line
from eigenrisk.plot.style import GREY, INK, ORANGE, colours, translucent

_FEWEST_PAIRS_A_BIN, _MOST_MERGED = 20, 15


def _bars(density: pd.Series, colour: str) -> Properties:
    return {
        "type": "bar",
        "name": "Observed",
        "x": density.index.to_numpy(),
        "y": density.to_numpy(),
        "marker": {"color": translucent(colour, 0.55), "line": {"width": 0}},
        "hovertemplate": hover("Density at %{x:.3f}: %{y:.3g}"),
    }


def _curve(density: pd.Series, name: str, **line: str | float) -> Properties:
    return scatter("lines", density.index.to_numpy(), density.to_numpy(), name=name, line=line)


@Drawing
def residual_correlations(check: GroupResiduals | ResidualSpectrum, *, log: bool = False) -> Chart:
    """The distribution of the correlations that a check found, against that of unrelated series.

    Returns
    -------
    Figure
        A histogram of probability density by correlation, and the normal curve of pure noise.

    Examples
    --------
    >>> check = er.diagnostics.group_residuals(*er.simulate(18, 500))
    >>> [trace.name for trace in er.plot.residual_correlations(check).data]
    ['Observed', 'Pure noise']
    """
    found = check.correlations
    # Few pairs in narrow bins make a comb, so neighbouring bins are merged.
    width = int(np.clip(_FEWEST_PAIRS_A_BIN * len(found.histogram) / found.n_pairs, 1, _MOST_MERGED)) | 1
    density = found.histogram["density"]
    step = density.index[1] - density.index[0]
    merged = density.groupby((density.index.to_numpy() / step / width).round() * step * width).sum() / width
    if isinstance(check, GroupResiduals):
        title, colour = "Residual correlations across groups", ORANGE
    else:
        title = f"Spread of the correlations that {check.estimator} leaves"
        [colour] = colours([check.estimator])
    guide = f"If the {counted(found.n_pairs, 'pair')} were unrelated, the bars would follow the curve."
    upward = axis("Density")
    if log:
        title, guide = f"{title}, log scale", "Bars far outside the curve are the pairs with strong links."
        ends = np.log10([merged[merged > 0].min() / 3, 2 * max(merged.max(), found.histogram["noise"].max())])
        upward = axis("Density (log scale)", "~r", type="log", range=ends.tolist(), dtick=1)
    traces = [_bars(merged, colour), _curve(found.histogram["noise"], "Pure noise", color=INK, width=1.5)]
    across = axis("Correlation", ".0%", zeroline=False, showgrid=False)
    return Chart(title, guide, traces, {"xaxis": across, "yaxis": upward, "bargap": 0}, 300)


@Drawing
def residual_spectrum(check: ResidualSpectrum) -> Chart:
    """The residuals' eigenvalues, against the Marchenko-Pastur curve and simulations of the model.

    Returns
    -------
    Figure
        Probability density by eigenvalue of the residuals' correlation matrix, with the largest eigenvalues marked.

    Examples
    --------
    >>> check = er.diagnostics.residual_spectrum(er.OrthogonalFactors(1).fit(er.simulate(18, 500)[0]))
    >>> bool(er.plot.residual_spectrum(check).data[-1].x[0] == check.spectrum["eigenvalue"].max())
    True
    """
    [colour], histogram, limit = colours([check.estimator]), check.histogram, float(check.spectrum["high"].iloc[0])
    if len(check.spectrum) < 2 * len(histogram):
        histogram = histogram.reset_index().groupby(np.arange(len(histogram)) // 3).mean().set_index("eigenvalue")
    beyond = check.spectrum["eigenvalue"].head(max(1, check.n_above)).to_numpy()
    marks = scatter("markers", beyond, np.zeros(len(beyond)), "Eigenvalue %{x:.2f}", name="Largest observed")
    triangle = {"symbol": "triangle-up", "size": 11, "color": colour, "line": {"color": INK, "width": 1}}
    caption = {"text": "Limit", "x": limit, "yref": "paper", "y": 1, "yanchor": "top", "xanchor": "right"}
    # The curve shoots up near zero when assets are about as many as dates, and must not flatten the bars.
    bars = histogram.to_numpy().max()
    tallest = 1.1 * np.clip(check.marchenko_pastur.max(), bars, 2 * bars)
    return Chart(
        f"Eigenvalues left by {counted(check.n_factors, 'factor')} of {check.estimator}",
        "A triangle right of the limit, which simulations of the model set, is missed risk. The Marchenko-Pastur "
        "curve is what pure noise gives in theory.",
        [
            _bars(histogram["density"], colour),
            _curve(histogram["null"], "Simulated model", color=INK, width=1.2, shape="hvh"),
            _curve(check.marchenko_pastur, "Marchenko-Pastur", color=GREY, width=2.2),
            marks | {"marker": triangle, "cliponaxis": False},
        ],
        {
            "xaxis": axis("Eigenvalue", showgrid=False, rangemode="tozero"),
            "yaxis": axis("Density", range=[0, float(tallest)]),
            "shapes": [vertical_line(limit)],
            "annotations": [caption | {"showarrow": False}],
            "bargap": 0,
        },
        340,
        {"legend.font.size": 11},
    )
