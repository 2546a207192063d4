"""What a page is made of. All text here is plain; the template escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from eigenrisk.plot.chart import Chart
from eigenrisk.reporting.tables import Table


@dataclass(frozen=True)
class Exhibit:
    """One figure, or several views of it under tabs."""

    views: Mapping[str, Chart]


@dataclass(frozen=True)
class SideBySide:
    charts: Sequence[Chart]


@dataclass(frozen=True)
class Headlines:
    """Each is a name, a value and a word on its unit."""

    figures: Sequence[tuple[str, str, str]]


@dataclass(frozen=True)
class Notes:
    title: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Code:
    title: str
    text: str


Block = str | Chart | Exhibit | SideBySide | Table | Headlines | Notes | Code


@dataclass(frozen=True)
class Section:
    """One without blocks was left out, and ``lead`` says why."""

    title: str
    lead: str
    blocks: Sequence[Block] = ()
    answers: Mapping[str, str] = field(default_factory=dict)
    """What it adds to the opening of the page, by topic."""
