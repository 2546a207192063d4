"""Phrases that several sections use."""

from collections.abc import Sequence

import pandas as pd

from eigenrisk.data.panel import Panel
from eigenrisk.findings import counted, day

NAMES = (
    "Names are read from the data: “A + B” move together, “A vs B” rises when A beats B, “Short A” rises when A "
    "lags, and “Mixed” has no clear theme."
)
_PERIODS = {365: "day", 252: "day", 52: "week", 12: "month", 4: "quarter", 1: "year"}


def period(periods_per_year: float) -> str:
    return _PERIODS.get(round(periods_per_year), "period")


def span(panel: Panel) -> str:
    """``504 days from 2023-01-03 to 2024-12-31``."""
    length = counted(len(panel.dates), period(panel.periods_per_year))
    rows = "" if isinstance(panel.dates, pd.DatetimeIndex) else "row "
    return f"{length} from {rows}{day(panel.dates[0])} to {day(panel.dates[-1])}"


def joined(parts: Sequence[str]) -> str:
    """``A, B and C``."""
    return f"{', '.join(parts[:-1])} and {parts[-1]}" if len(parts) > 1 else "".join(parts)
