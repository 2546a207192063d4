"""Tables that sort in the page and download as CSV."""

import re
from base64 import b64encode
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenrisk.findings import day
from eigenrisk.writing import csv_text

_MOST_SHOWN, _MOST_SAVED = 600, 10_000


class Cell(NamedTuple):
    text: str
    number: float | None = None
    """What it sorts by."""


@dataclass(frozen=True, eq=False)
class Table:
    """``columns`` maps those to show to a heading and, for numbers, a format. The CSV file has the whole frame."""

    title: str
    guide: str
    frame: pd.DataFrame
    columns: Mapping[str, tuple[str, str]]

    @property
    def _shown(self) -> dict[str, tuple[str, str]]:
        return {name: column for name, column in self.columns.items() if name in self.frame}

    @property
    def headings(self) -> list[tuple[str, bool]]:
        """Each with whether its column holds numbers."""
        first = str(self.frame.index.name or "").replace("_", " ")
        return [(first[:1].upper() + first[1:], False), *((name, bool(spec)) for name, spec in self._shown.values())]

    @property
    def rows(self) -> list[list[Cell]]:
        specs = ["", *(spec for _, spec in self._shown.values())]
        rows = self.frame[list(self._shown)].head(_MOST_SHOWN).itertuples()
        return [[_cell(value, spec) for value, spec in zip(row, specs, strict=True)] for row in rows]

    @property
    def cut(self) -> str:
        """A word on any rows that are not shown."""
        if (count := len(self.frame)) <= _MOST_SHOWN:
            return ""
        saved = "them all" if count <= _MOST_SAVED else f"the first {_MOST_SAVED:,}"
        return f"The first {_MOST_SHOWN} of {count:,} rows. The CSV file has {saved}."

    @property
    def file_name(self) -> str:
        return "-".join(re.findall(r"\w+", self.title.lower())) + ".csv"

    @property
    def download(self) -> str:
        text = csv_text(self.frame.head(_MOST_SAVED))
        return "data:text/csv;base64," + b64encode(text.encode("utf-8-sig", "replace")).decode()


def shown(value: float, spec: str) -> str:
    """A number with a true minus sign, or a dash for a missing one. ``p`` is the format of p-values."""
    if not np.isfinite(value):
        return "\N{EN DASH}"
    if spec == "p":
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    if spec.endswith("g") and abs(value) >= 999.5:
        spec = ",.0f"
    return format(float(value), f"z{spec}").replace("-", "\N{MINUS SIGN}")


def risk_spec(additive: bool) -> str:
    return ".3g" if additive else ".2%"


def _cell(value: Hashable, spec: str) -> Cell:
    if spec and isinstance(value, int | float | np.integer | np.floating):
        return Cell(shown(float(value), spec), float(f"{value:.7g}") if np.isfinite(value) else None)
    if value is None or value is pd.NaT or value is pd.NA or value != value:
        return Cell("")
    return Cell(day(value) if isinstance(value, pd.Timestamp) else str(value))
