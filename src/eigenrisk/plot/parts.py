"""The parts of a figure as plain data: axes, shapes and traces."""

from collections.abc import Hashable, Iterable
from typing import Any

from eigenrisk.plot.style import INK, MUTED, literals, translucent

type Properties = dict[str, Any]
"""Plotly's JSON, with arrays in it."""

NAME, TEXT = "%{fullData.name}", "%{hovertext}"
"""In a hover label: the name of the trace, and the text of the point."""


def axis(title: str, tickformat: str = "", **more: Any) -> Properties:
    return {"title": {"text": title}, "tickformat": tickformat, **more}


def named_axis(positions: Iterable[float], names: Iterable[Hashable], most: int = 30, **more: Any) -> Properties:
    """Names at numbered places. Plotly's own categories would merge equal names and read some as dates."""
    return {"tickvals": list(positions), "ticktext": literals(names, most), "showgrid": False, "zeroline": False} | more


def vertical_line(x: float) -> Properties:
    style = {"color": MUTED, "width": 1, "dash": "dot"}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": style}


def band(along: str, start: float, stop: float) -> Properties:
    """A faint stripe between two places along the ``x`` or the ``y`` axis."""
    other = "y" if along == "x" else "x"
    ends = {f"{along}0": start, f"{along}1": stop, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    return {"type": "rect", "layer": "below", "fillcolor": translucent(INK, 0.045), "line": {"width": 0}, **ends}


def hover(*lines: str) -> str:
    return "<br>".join(lines) + "<extra></extra>"


def scatter(mode: str, x: Iterable[Any], y: Iterable[Any], *tips: str, **more: Any) -> Properties:
    """A trace of lines, markers or both. ``tips`` are the lines of its hover label; without any it has none."""
    label = {"hovertemplate": hover(*tips)} if tips else {"hoverinfo": "skip"}
    return {"type": "scatter", "mode": mode, "x": x, "y": y, **label, **more}
