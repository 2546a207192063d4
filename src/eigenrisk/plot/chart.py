"""A figure as plain data, and the step that makes a Plotly figure of it.

Plotly checks every property as a figure is built, which costs more than the report's mathematics. So the report
takes the plain data, and only a notebook pays for the checks.
"""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import update_wrapper
from typing import TYPE_CHECKING, get_args, get_origin

from eigenrisk.errors import SettingError
from eigenrisk.plot.parts import Properties
from eigenrisk.plot.style import TEMPLATE, literal

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_TITLE_ROOM = 90


@dataclass(frozen=True, eq=False)
class Chart:
    """``title`` and ``guide`` are plain text. Users' names in ``data`` and ``layout`` have been through `literal`."""

    title: str
    guide: str
    """How to read it."""
    data: Sequence[Properties]
    layout: Properties
    height: int = 360
    narrow: Properties = field(default_factory=dict)
    """What changes in the layout at a phone's width, by dotted path. Paths from ``data`` reach the traces."""
    square: bool = False
    """Whether a narrow one should be about as tall as it is wide."""

    def figure(self) -> Figure:
        from plotly.graph_objects import Figure

        lines = [literal(line) for line in textwrap.wrap(self.guide, 110)]
        room = _TITLE_ROOM + 16 * len(lines)
        figure = Figure(list(self.data), {**self.layout, "template": TEMPLATE, "height": self.height + room})
        title = {"text": literal(self.title), "subtitle": {"text": "<br>".join(lines)}}
        return figure.update_layout(title=title, margin={"t": room})


class Drawing[**P]:
    """Decorates a function that makes a `Chart`, so that it returns a Plotly figure. ``chart`` is the function."""

    def __init__(self, chart: Callable[P, Chart]) -> None:
        self.chart = chart
        update_wrapper(self, chart, assigned=("__module__", "__name__", "__qualname__", "__doc__"))

    def __call__(self, *arguments: P.args, **keywords: P.kwargs) -> Figure:
        kind = next(iter(self.chart.__annotations__.values()))
        kinds = tuple(get_origin(each) or each for each in get_args(kind) or (kind,))
        # A union with an alias, such as Returns, stands for many types, which the function itself checks.
        if arguments and all(isinstance(each, type) for each in kinds) and not isinstance(arguments[0], kinds):
            wanted, given = " or ".join(each.__name__ for each in kinds), type(arguments[0]).__name__
            raise SettingError(f"plot.{self.chart.__name__} draws a {wanted}, not a {given}.")
        return self.chart(*arguments, **keywords).figure()
