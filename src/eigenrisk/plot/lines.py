"""Lines. Those through time are thinned to what a screen can show."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from eigenrisk.linalg.arrays import Integers
from eigenrisk.plot.parts import NAME, Properties, axis, scatter
from eigenrisk.plot.style import colours, literal

_MOST_POINTS = 1200


def evenly_spaced(count: int, most: int) -> Integers:
    """At most ``most`` evenly spaced positions of ``count``, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def date_labels(dates: pd.Index) -> list[Hashable]:
    """Dates as text, which no browser shifts by its time zone. Rows without dates keep their labels."""
    if isinstance(dates, pd.DatetimeIndex):
        return list(dates.tz_localize(None).astype(str))
    return [label if isinstance(label, int | float) else literal(label) for label in dates.tolist()]


def time_axis(dates: pd.Index) -> Properties:
    if isinstance(dates, pd.DatetimeIndex):
        return {"type": "date", "showgrid": False, "hoverformat": "%Y-%m-%d", "ticks": "outside", "tickcolor": "#ccc"}
    return axis("Row", showgrid=False, zeroline=False)


def line(series: pd.Series, name: Hashable, colour: str, number: str = ".3f", **style: str | float) -> Properties:
    kept = series.iloc[evenly_spaced(len(series), _MOST_POINTS)]
    trace = scatter("lines", date_labels(kept.index), kept.to_numpy(float), NAME, f"%{{x}}: %{{y:{number}}}")
    return trace | {"name": literal(name, 64), "line": {"color": colour, "width": 1.6, **style}}


def lines(paths: pd.DataFrame) -> list[Properties]:
    return [line(path, name, colour) for (name, path), colour in zip(paths.items(), colours(paths), strict=True)]


def marked_line(x: Iterable[float], y: Iterable[float], name: str, colour: str, *tips: str) -> Properties:
    return scatter("lines+markers", x, y, NAME, *tips, name=literal(name), line={"color": colour, "width": 1.6})


def narrow_legend(names: pd.Index, first: int = 0) -> Properties:
    """Shorter names for the traces from the ``first`` on."""
    return {"legend.font.size": 11} | {f"data.{at}.name": literal(name, 40) for at, name in enumerate(names, first)}


def value_axis(paths: pd.DataFrame, additive: bool) -> Properties:
    """Logarithmic once values range widely, so that equal returns look equal."""
    if additive:
        return axis("Running total, in the data's units")
    low, high = np.nanmin(paths.to_numpy()), np.nanmax(paths.to_numpy())
    if low <= 0 or high < 4 * low:
        return axis("Value of 1 invested", zeroline=False)
    steps = (1, 2, 5) if high < 1000 * low else (1,)
    ticks = [step * 10.0**power for power in range(-9, 13) for step in steps]
    return axis("Value of 1 invested (log scale)", ",~r", type="log", tickvals=ticks)
