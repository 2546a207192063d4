"""The trading day that a timestamp stands for."""

import numpy as np
import pandas as pd

from eigenrisk.findings import Note
from eigenrisk.linalg.arrays import Floats

_UNIVERSAL = r"(?i)(?:z|utc|gmt|[+-]00:?(?:00)?)$|^\d{9,13}(?:\.0)?$"
_FRIDAY, _SUNDAY = 4, 6


def one_a_day(values: Floats, dates: pd.DatetimeIndex) -> bool:
    """Whether the times of day only say when each market closed."""
    if dates.is_normalized or not values.size:
        return True
    busiest = dates[~np.isnan(values[:, np.isnan(values).sum(axis=0).argmin()])]
    return 1.5 * busiest.normalize().nunique() >= busiest.nunique()


def trading_days(stamps: pd.DatetimeIndex, written: pd.Index) -> tuple[pd.DatetimeIndex, list[Note]]:
    """The dates of stamps that come once a day for each asset. ``written`` is the stamps as the source had them.

    An exchange's midnight, written in a time zone west of it, falls on the evening before. Such stamps run from Sunday
    to Thursday, or lie one day before those of the other exchanges.
    """
    days = stamps.normalize()
    hours = np.asarray((stamps - days) / pd.Timedelta(hours=1))
    if not (hours >= 11).any():
        return days, []
    # In local time an afternoon is a close, and some exchanges do trade from Sunday to Thursday.
    universal = written[:1].astype(str).str.contains(_UNIVERSAL).any() or ((hours >= 3) & (hours <= 8)).any()
    late = (hours >= (11 if universal else 17)) & (hours * 4 % 1 == 0)
    clocks, others = np.unique(hours[late]), days[~late].unique()
    verdicts = {clock: _is_early(days[hours == clock].unique(), others) for clock in clocks}
    # A few days of summer time cannot tell, and follow the clock an hour away.
    moved = [
        clock
        for clock, early in verdicts.items()
        if early or (early is None and (verdicts.get(clock - 1) or verdicts.get(clock + 1)))
    ]
    if not moved:
        return days, []
    times = " and ".join(f"{int(clock):02}:{round(clock % 1 * 60):02}" for clock in moved)
    note = Note("next_day", f"Stamps at {times} are midnight on an exchange further east, so count as the next day.")
    return days + pd.to_timedelta(np.isin(hours, moved).astype(int), unit="D"), [note]


def _is_early(days: pd.DatetimeIndex, others: pd.DatetimeIndex) -> bool | None:
    """None if the dates cannot tell."""
    weekdays = np.bincount(days.day_of_week, minlength=7)
    if weekdays[_SUNDAY] and not weekdays[_FRIDAY]:
        return True
    as_written, a_day_on = (int(each.isin(others).sum()) for each in (days, days + pd.Timedelta(days=1)))
    if a_day_on > max(1.1 * as_written, len(days) / 2):
        return True
    return False if weekdays[_FRIDAY] else None
