"""The look that all figures share: colours, type and safe text."""

import html
import re
import textwrap
from collections.abc import Hashable, Iterable
from itertools import cycle

INK, MUTED, GREY, FAINT = "#1b2733", "#5b6875", "#aab2ba", "#eceff2"
# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, PINK, AMBER, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
PALETTE = (BLUE, ORANGE, GREEN, PINK, AMBER, SKY, INK)
DIVERGING = [[0, "#8a3500"], [0.25, "#ec9a5c"], [0.5, "#ffffff"], [0.75, "#5ba3d0"], [1, "#06335f"]]

_OF_METHODS = {
    "NestedFactors": INK,
    "PCA": BLUE,
    "OrthogonalFactors": BLUE,
    "HPCA": ORANGE,
    "HPCA(depth=1)": ORANGE,
    "NonlinearShrinkage": GREEN,
    "LedoitWolf": PINK,
    "Sample": AMBER,
}
_AXIS = {
    "automargin": True,
    "gridcolor": FAINT,
    "zerolinecolor": GREY,
    "zerolinewidth": 1,
    "tickfont": {"size": 11, "color": MUTED},
    "title": {"font": {"size": 12, "color": MUTED}, "standoff": 10},
    "ticklabelstandoff": 4,
    "ticks": "",
}
TEMPLATE = {
    "layout": {
        "font": {"family": 'system-ui, "Segoe UI", Helvetica, Arial, sans-serif', "size": 12, "color": INK},
        "title": {"x": 0.01, "xanchor": "left", "y": 1, "yanchor": "top", "pad": {"t": 16}},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 8, "r": 12, "t": 12, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom", "traceorder": "normal"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}, "namelength": -1},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def literal(name: Hashable, most: int | None = None) -> str:
    """Text that Plotly shows as it is, and not as markup, a template or TeX. Past ``most`` characters it is cut."""
    text = str(name) if most is None else shortened(name, most)
    return html.escape(text, quote=False).replace("%{", "&#37;{").replace("$", "&#36;")


def shortened(name: Hashable, most: int) -> str:
    """Cut at the end, except for a number such as "(2)", which tells it from its namesakes."""
    if len(text := str(name)) <= most:
        return text
    number = "".join(re.findall(r" \(\d{1,4}\)$", text))
    return f"{text[: most - len(number) - 1].rstrip()}…{number}"


def wrapped(name: Hashable, width: int) -> str:
    """A name on one line or, if it needs them, two."""
    first = (textwrap.wrap(text := " ".join(str(name).split()), width) or [""])[0]
    rest = text[len(first) :].strip()
    return f"{literal(first)}<br>{literal(rest, width)}" if rest else literal(first)


def literals(names: Iterable[Hashable], most: int | None = None) -> list[str]:
    return [literal(name, most) for name in names]


def colours(names: Iterable[Hashable]) -> list[str]:
    """A method has the same colour in every figure; other names take the colours that are left."""
    fixed = [_OF_METHODS.get(str(name)) for name in names]
    spare = cycle([colour for colour in PALETTE if colour not in fixed] or PALETTE)
    return [colour or next(spare) for colour in fixed]


def translucent(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def risk_format(additive: bool) -> str:
    """Returns show as percentages, and changes in levels in their own unit."""
    return ",.3~r" if additive else ".2~%"


def risk_unit(additive: bool) -> str:
    return "the data's units a year" if additive else "% a year"
