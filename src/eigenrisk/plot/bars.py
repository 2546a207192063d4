"""Horizontal bars with names, the first at the top."""

import numpy as np
import pandas as pd

from eigenrisk.plot.chart import Chart
from eigenrisk.plot.parts import TEXT, Properties, axis, hover, named_axis
from eigenrisk.plot.style import MUTED, literals, wrapped

_LONGEST_NAME, _LONGEST_ON_A_PHONE = 60, 26


def rows_axis(names: pd.Index) -> Properties:
    return named_axis(range(len(names)), names, _LONGEST_NAME, range=[len(names) - 0.5, -0.5], fixedrange=True)


def narrow_rows(names: pd.Index) -> Properties:
    return {"yaxis.ticktext": [wrapped(name, _LONGEST_ON_A_PHONE) for name in names], "yaxis.tickfont.size": 10}


def bar_chart(title: str, guide: str, values: pd.Series, unit: str, number: str, colour: str | list[str]) -> Chart:
    """``number`` is the format of the value written beside each bar."""
    sizes = values.to_numpy(dtype=float)
    bars: Properties = {
        "type": "bar",
        "orientation": "h",
        "x": sizes,
        "y": list(range(len(sizes))),
        "marker": {"color": colour},
        "hovertext": literals(values.index),
        "hovertemplate": hover(TEXT, f"%{{x:{number}}}"),
        "texttemplate": f"%{{x:{number.replace('~', '')}}}",
        "textposition": "outside",
        "textfont": {"size": 11, "color": MUTED},
        "constraintext": "none",
        "cliponaxis": False,
    }
    low, high = np.min(sizes, initial=0), np.max(sizes, initial=0)
    extent = (high - low) or 1

    def padded_range(share: float) -> list[float]:
        return [low - share * extent * (low < 0), high + share * extent * (high > 0 or low == 0)]

    across = axis(unit, number, range=padded_range(0.2), nticks=6)
    # The top margin keeps the toolbar off the first bar.
    layout = {"xaxis": across, "yaxis": rows_axis(values.index), "bargap": 0.3, "margin": {"t": 26}}
    narrow = {**narrow_rows(values.index), "xaxis.range": padded_range(0.45), "xaxis.nticks": 4}
    return Chart(title, guide, [bars], layout, 80 + 25 * len(sizes), narrow)
