"""Dates in any usual spelling."""

import re
from datetime import date

import numpy as np
import pandas as pd

from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import option

type DateLike = str | int | date | np.datetime64
"""A date, which may be partial, such as ``"2017-06"``."""

DATE_HEADER = re.compile(
    r"(?i)^(.*[\W_])?(dates?|datetime|time|timestamp|day|week|month|year|quarter|period|dat[ao]|datum|fecha)([\W_].*)?$"
    r"|^(trade|data|price|asof|nav|value)date$"
)
_MONTHS = (
    "jan|ene|gen",
    "feb|f[eé]v",
    "m[aä]r|mrz|mrt",
    "apr|avr|abr",
    "ma[yijg]|mei",
    "jun|juin|giu",
    "jul|juil|lug",
    "aug|ao[uû]|ago",
    "sep|set",
    "o[ckut]t",
    "nov",
    "d[eé][cz]|dic",
)
_ABBREVIATIONS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TIME = r"(?i)[t ,_]+(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?) ?(?:[a-z]{1,4})? ?(?:[+-]\d\d:?(?:\d\d)?)?$"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_NAME = rf"(?:{'|'.join(_MONTHS)})[a-zéû]*\.?"
DATE_SHAPE = re.compile(
    rf"(?i)'?(?:{_WEEKDAY})?(?:\d{{1,4}}[-/. 年]+\d{{1,2}}[-/. 月]+\d{{1,4}}[.日]?"
    rf"|(?:1[789]|2[01])\d\d(?:[-/m]?[01]\d(?:[0-3]\d)?|[-/m]\d|[- :]?q[1-4])?|(?:\d\d?[-/]|q[1-4][- ])\d{{4}}"
    rf"|(?:\d{{1,4}}(?:st|nd|rd|th)?[-/. ]*)?{_NAME}[-/, ']*\d{{1,4}}(?:st|nd|rd|th)?(?:[-/, ]+\d{{2,4}})?"
    rf"|\d{{4}}[- ]{_NAME})(?:[t ,_]+\d{{1,2}}:\d\d.*)?"
)
PACKED_DATE = re.compile(r"(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])")
"""So few numbers have this shape that a column of them is dates under any heading."""
# Shape, format, and the length of the period that it names. A period is dated by its last day.
_FORMATS = (
    (r"\d{4}-\d\d?-\d\d?", "%Y-%m-%d", None),
    (r"\d{8}", "%Y%m%d", None),
    (r"\d{6}", "%Y%m", "M"),
    (r"\d{4}-\d\d?", "%Y-%m", "M"),
    (r"\d\d?-\d{4}", "%m-%Y", "M"),
    (r"(?:1[789]|2[01])\d\d", "%Y", "Y"),
    (r"\d\d?-[a-z]+-\d{4}", "%d-%b-%Y", None),
    (r"\d\d?-[a-z]+-\d\d", "%d-%b-%y", None),
    (r"[a-z]+-\d\d?-\d{4}", "%b-%d-%Y", None),
    (r"[a-z]+-\d\d?-\d\d", "%b-%d-%y", None),
    (r"\d{4}-[a-z]+-\d\d?", "%Y-%b-%d", None),
    (r"[a-z]+-\d{4}", "%b-%Y", "M"),
    (r"[a-z]+-\d\d", "%b-%y", "M"),
    (r"\d{4}-[a-z]+", "%Y-%b", "M"),
)
# Counts since an epoch: spreadsheet days, then Unix seconds and milliseconds.
_COUNTS = (
    (r"[1-6]\d{4}(?:\.\d+)?", 86_400, "1899-12-30"),
    (r"\d{9,10}", 1, "1970-01-01"),
    (r"\d{12,13}", 1e-3, "1970-01-01"),
)


def parse_dates(labels: pd.Index, dayfirst: bool | None = None) -> tuple[pd.DatetimeIndex, str]:
    """Local dates, with NaT for what is no date, and "day" or "month" if one had to be taken as first."""
    if isinstance(labels, pd.PeriodIndex):
        return labels.to_timestamp(how="end").normalize(), ""
    if isinstance(labels, pd.DatetimeIndex):
        return labels.tz_localize(None), ""
    codes, distinct = pd.factorize(labels)
    text = pd.Series(distinct.astype(object).map(str), dtype="str").str.strip().str.lower()
    text = text.str.replace(r"^'|\.0$", "", regex=True)
    dates, first = _parse_distinct(text, dayfirst)
    return pd.DatetimeIndex(np.append(dates.to_numpy(), np.datetime64("NaT", "us"))[codes]), first


def _parse_distinct(text: pd.Series, dayfirst: bool | None) -> tuple[pd.Series, str]:
    if text.str.fullmatch(r"\d{4}-\d\d-\d\d").all():
        return _formatted(text, "%Y-%m-%d"), ""
    plain = _without_ornament(text.str.replace(_TIME, "", regex=True))
    dates, first = _day_and_month(plain, text, dayfirst)
    for shape, form, period in _FORMATS:
        fits = plain.str.fullmatch(shape)
        if fits.any():
            parsed = _formatted(plain[fits], form)
            dates[fits] = parsed.dt.to_period(period).dt.end_time.dt.normalize() if period else parsed
    for shape, seconds, epoch in _COUNTS:
        fits = text.str.fullmatch(shape)
        if fits.any():
            elapsed = pd.to_timedelta((text[fits].astype(float) * seconds).round(), unit="s")
            dates[fits] = elapsed + pd.Timestamp(epoch)
    if text.str.contains(":").any():
        clock = pd.to_datetime("2000-01-01 " + text.str.extract(_TIME)[0], format="mixed", errors="coerce")
        dates += (clock - pd.Timestamp("2000-01-01")).fillna(pd.Timedelta(0))
    return dates, first


def _without_ornament(text: pd.Series) -> pd.Series:
    """``friday, 5th january 2024`` as ``5-jan-2024``."""
    if text.str.contains("[a-z]").any():
        text = text.str.replace(f"^{_WEEKDAY}", "", regex=True).str.replace(r"(\d)(?:st|nd|rd|th)\b", r"\1", regex=True)
        for quarter in range(1, 5):
            shape = rf"^(?:(\d{{4}})[- :]?q{quarter}|q{quarter}[- ](\d{{4}}))$"
            text = text.str.replace(shape, rf"\1\2-{3 * quarter}", regex=True)
        for spellings, month in zip(_MONTHS, _ABBREVIATIONS, strict=True):
            text = text.str.replace(rf"(^|[^a-z])(?:{spellings})[a-zéû]*", rf"\1-{month}-", regex=True)
        text = text.str.replace(r"(\d)m(\d)", r"\1-\2", regex=True)
    return text.str.replace(r"[-/.,' 年月日]+", "-", regex=True).str.strip("-")


def _formatted(text: pd.Series, form: str) -> pd.Series:
    dates = pd.to_datetime(text, format=form, errors="coerce").dt.as_unit("us")
    if "%y" in form:
        # Price histories lie in the past: 62 is 1962.
        return dates.mask(dates.dt.year > date.today().year + 10, dates - pd.DateOffset(years=100))
    return dates


def _day_and_month(plain: pd.Series, text: pd.Series, dayfirst: bool | None) -> tuple[pd.Series, str]:
    """The dates that are written as three numbers with the year last."""
    dates = pd.Series(pd.NaT, plain.index, dtype="datetime64[us]")
    fits = plain.str.fullmatch(r"\d\d?-\d\d?-(?:\d\d|\d{4})")
    if not fits.any():
        return dates, ""
    by_day, by_month = (
        _formatted(plain[fits], f"{order}-%y").fillna(_formatted(plain[fits], f"{order}-%Y"))
        for order in ("%d-%m", "%m-%d")
    )
    if dayfirst is None:
        _refuse_year_first(_formatted(plain[fits], "%y-%m-%d"), by_day.fillna(by_month), text[fits])
        dayfirst = _is_day_first(by_day, by_month, text[fits])
    dates[fits] = by_day if dayfirst else by_month
    return dates, "day" if dayfirst else "month"


def _refuse_year_first(by_year: pd.Series, otherwise: pd.Series, text: pd.Series) -> None:
    """24-01-15 and 24-01-16 are more likely a day apart than a year."""
    if by_year.notna().all() and 5 * by_year.std() < otherwise.std():
        raise DataError(
            f"The date {text.iloc[0]} may have its year first. Write years with four digits or, if the year is last, "
            f"give {option('dayfirst', True)} or {option('dayfirst', False)}.",
            code="ambiguous_date",
        )


def _is_day_first(by_day: pd.Series, by_month: pd.Series, text: pd.Series) -> bool:
    only_day, only_month = by_day.notna() & by_month.isna(), by_month.notna() & by_day.isna()
    if only_day.any() and only_month.any():
        raise DataError(
            f"The dates mix day first ({text[only_day].iloc[0]}) and month first ({text[only_month].iloc[0]}). "
            "Write them all one way, such as 2024-01-31.",
            code="bad_date",
        )
    if only_day.any() or only_month.any() or by_day.equals(by_month):
        return not only_month.any()
    if text.str.match(r"\d+\.").all():
        return True
    # Over more than twelve dates, the wrong reading of a monthly or weekly series comes in bursts.
    gaps = [dates.drop_duplicates().sort_values().diff().dt.days for dates in (by_day, by_month)]
    even = [bool(gap.max() <= 2.5 * gap.median()) for gap in gaps]
    if len(gaps[0]) > 12 and even[0] != even[1]:
        return even[0]
    raise DataError(
        f"The date {text[by_day != by_month].iloc[0]} could be day first or month first, and no other date settles it. "
        f"Give {option('dayfirst', True)} or {option('dayfirst', False)}.",
        code="ambiguous_date",
    )


def period_of(name: str, when: DateLike) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The first and last instant of a whole or partial date such as ``2017`` or ``2017-06``."""
    text = re.sub(r"^(\d{4})(\d\d)$", r"\1-\2", str(when).strip())
    if isinstance(when, date | np.datetime64):
        text = text[:10]
    if re.match(r"\d{4}", text):
        try:
            period = pd.Period(text)
            return period.start_time, period.end_time
        except ValueError:
            pass
    raise SettingError(f"{name} must be a date with the year first, such as 2017, 2017-06 or 2017-06-30, not {when!r}.")
