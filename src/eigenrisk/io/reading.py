"""Files and frames to a table of dates x assets, and on to returns."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import require_periods
from eigenrisk.data.conversion import returns_of, rows_between
from eigenrisk.data.dates import DateLike
from eigenrisk.data.examination import arranged
from eigenrisk.data.frames import Frame, as_frame, dated, in_date_order, refuse_cells
from eigenrisk.data.kinds import KINDS, Table, level_like
from eigenrisk.data.record import Record, packed, record_of
from eigenrisk.data.splits import NO_SPLITS, Flagged, Splits
from eigenrisk.data.timestamps import one_a_day, trading_days
from eigenrisk.data.units import typical_size
from eigenrisk.data.vocabulary import are_fields
from eigenrisk.errors import require_choice
from eigenrisk.findings import summarised
from eigenrisk.io.cells import block_of
from eigenrisk.io.files import read_files
from eigenrisk.io.headers import refuse_bars
from eigenrisk.io.sources import Location
from eigenrisk.io.splits import read_splits
from eigenrisk.io.tables import Choices
from eigenrisk.io.tabulation import tabulate


def read_table(
    paths: Location | Iterable[Location],
    *,
    field: str | None = None,
    asset_column: str | None = None,
    table: str | int | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    start: DateLike | None = None,
    end: DateLike | None = None,
    exclude: str | Iterable[str] | None = None,
) -> pd.DataFrame:
    """The values in a file, unconverted, as dates x assets, oldest first. Rows without any value are left out.

    Parameters
    ----------
    paths
        A CSV, TSV, Excel or Parquet file, perhaps compressed; several of them; or a folder.
    field
        The column to take for each asset. By default the adjusted close, else the close.
    asset_column
        In a file with one row for each date and asset, the column that names the asset, by heading or by number from 1.
    table
        Which stacked table or sheet to read, by words from its title or by its number from 1. By default the first.
    dayfirst
        Whether 01/02/2024 is 1 February. Needed only if no date settles it.
    decimal
        The decimal mark, ``"."`` or ``","``. Needed only if no number settles it.
    encoding
        Of a text file, such as ``"cp1252"`` or ``"gbk"``. Needed only if names come out garbled.
    start, end
        The first and last date, inclusive. They may be partial: ``end="2017"`` runs to the end of 2017.
    exclude
        Assets to leave out.

    Examples
    --------
    >>> _ = Path("prices.csv").write_text("Date;ACME\\n16.01.2024;20,5\\n15.01.2024;20,0\\n")
    >>> er.read_table("prices.csv")["ACME"].tolist()
    [20.0, 20.5]
    """
    read = read_files(paths, table, _choices(field, dayfirst, decimal, exclude, asset_column, encoding))
    frame = read.frame[read.frame.notna().any(axis=1)]
    frame = frame.iloc[rows_between(frame.index, start, end)]
    size = typical_size(frame.to_numpy()) if read.percent else None
    Record(how=read.how, notes=(*read.notes, *summarised(read.findings)), size=size).attach(frame)
    return frame


def read_returns(
    paths: Location | Iterable[Location],
    kind: str | None = None,
    *,
    field: str | None = None,
    asset_column: str | None = None,
    table: str | int | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    start: DateLike | None = None,
    end: DateLike | None = None,
    exclude: str | Iterable[str] | None = None,
    periods_per_year: float | None = None,
    splits: Location | pd.DataFrame | None = None,
    flagged: Flagged = "keep",
) -> pd.DataFrame:
    """Simple decimal returns from a file, as dates x assets. A return that follows missing ones spans the gap.

    ``kind`` is as in `to_returns`, and the rest as in `read_table`. ``start`` and ``end`` select returns, so the first
    one may draw on a price before ``start``. ``periods_per_year`` is for dates that do not tell it, such as hours or
    fortnights; models fitted to the result use it. A raw close is adjusted by any column beside it that shows its
    splits, such as a previous close. ``splits`` and ``flagged`` are as in `to_returns`.

    Examples
    --------
    >>> _ = Path("raw.csv").write_text("Date,Close,Factor\\n2024-01-15,100,1\\n2024-01-16,102,1\\n2024-01-17,51,2\\n")
    >>> er.read_returns("raw.csv")["raw"].round(4).abs().tolist()
    [0.02, 0.0]
    """
    require_choice("kind", kind, (*KINDS, None))
    require_periods(periods_per_year)
    read = read_files(paths, table, _choices(field, dayfirst, decimal, exclude, asset_column, encoding))
    return returns_of(read, kind, start, end, periods_per_year, _splits(splits, flagged, dayfirst))


def to_returns(
    frame: Frame,
    kind: str | None = None,
    *,
    field: str | None = None,
    asset_column: str | None = None,
    splits: Location | pd.DataFrame | None = None,
    flagged: Flagged = "keep",
) -> pd.DataFrame:
    """Simple decimal returns from a frame or array, with the checks and repairs of `read_returns`.

    Parameters
    ----------
    frame
        Dates x assets. A frame of fields such as open and close, or with one row for each date and asset, also works.
    kind
        What the values are: ``"prices"``, decimal ``"returns"``, ``"percent"`` returns, ``"log"`` returns, or
        ``"levels"`` such as yields, which become changes in their own unit. By default told from the values.
    field, asset_column
        As in `read_table`.
    splits
        A file or frame of splits to take out of the returns, with the columns ``asset``, ``date`` and ``ratio``: new
        shares for old ones, as in ``3:2`` or ``1.5``. Dates x assets of ratios also works.
    flagged
        ``"missing"`` makes missing the returns that are still flagged as possible splits or splices, crashes included
        if they look like one.

    Examples
    --------
    >>> prices = pd.DataFrame({"ACME": [100, 102, 52.02]}, pd.bdate_range("2024-01-15", periods=3))
    >>> splits = pd.DataFrame({"asset": ["ACME"], "date": ["2024-01-17"], "ratio": ["2:1"]})
    >>> er.to_returns(prices, splits=splits)["ACME"].round(4).tolist()
    [0.02, 0.02]
    """
    require_choice("kind", kind, (*KINDS, None))
    record, given, settled = record_of(frame), as_frame(frame), _splits(splits, flagged, None)
    nested = given.columns.nlevels > 1 or given.index.nlevels > 1
    if not nested and not given.empty:
        given = dated(given)
    # Names or whole-number codes beside repeated dates make a long table.
    kinds = "f" if given.index.nunique() <= 0.8 * len(given) else "fiu"
    long = not given.index.is_unique and any(dtype.kind not in kinds for dtype in given.dtypes)
    fields = given.shape[1] > 1 and are_fields([str(name) for name in given.columns])
    if not given.empty and (nested or long or fields or field is not None or asset_column is not None):
        table = tabulate(block_of(given), "asset", Choices(field, asset_column=asset_column))
        return returns_of(table, kind, splits=settled)
    values, dates, assets, notes = arranged(given)
    refuse_cells(np.isinf(values), values, dates, assets, "Correct it or make it missing.")
    refuse_bars(values, assets.tolist())
    if isinstance(dates, pd.DatetimeIndex) and not dates.is_normalized and one_a_day(values, dates):
        days, moved = trading_days(dates.tz_localize(None), dates)
        if moved:
            values, dates, more = in_date_order(values, days, assets)
            notes += moved + more
    plain = pd.DataFrame(values, dates, assets)
    unchanged = record.size is not None and bool(np.isclose(typical_size(values), record.size))
    if kind is None and record.kind and (unchanged or (record.kind == "levels" and not level_like(values).any())):
        return _settled(plain, record, settled)
    earlier = record.notes if record.kind is None else ()
    table = Table(plain, unchanged and record.kind is None, how=record.how, notes=(*earlier, *notes))
    return returns_of(table, kind, splits=settled)


def _settled(returns: pd.DataFrame, record: Record, splits: Splits) -> pd.DataFrame:
    """Returns that a reader made, with what the user now says about their splits."""
    if splits != NO_SPLITS:
        values, given = splits.taken_out(returns.to_numpy(), returns.index, returns.columns)
        values, dropped = splits.without_flagged(values, returns.index, returns.columns, record.kind == "levels")
        returns, found = pd.DataFrame(values, returns.index, returns.columns), given + dropped
        notes, repairs = (*record.notes, *summarised(found)), packed(found + record.findings)
        record = replace(record, notes=notes, repairs=repairs, size=typical_size(values))
    record.attach(returns)
    return returns


def _splits(given: Location | pd.DataFrame | None, flagged: Flagged, dayfirst: bool | None) -> Splits:
    require_choice("flagged", flagged, ("keep", "missing"))
    return Splits(() if given is None else read_splits(given, dayfirst), flagged)


def _choices(
    field: str | None,
    dayfirst: bool | None,
    decimal: str | None,
    exclude: str | Iterable[str] | None,
    asset_column: str | None,
    encoding: str | None,
) -> Choices:
    require_choice("dayfirst", dayfirst, (True, False, None))
    require_choice("decimal", decimal, (".", ",", None))
    names = [exclude] if isinstance(exclude, str) else [] if exclude is None else exclude
    return Choices(
        field, dayfirst, decimal, tuple(map(str, names)), None if asset_column is None else str(asset_column), encoding
    )
