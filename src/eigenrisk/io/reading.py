"""Files and frames to a table of dates x assets, and on to returns."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from eigenrisk.data.calendars import require_periods
from eigenrisk.data.conversion import returns_of, rows_between
from eigenrisk.data.dates import DateLike
from eigenrisk.data.examination import arranged
from eigenrisk.data.frames import Frame, as_frame, dated, refuse_cells
from eigenrisk.data.kinds import KINDS, Table, level_like
from eigenrisk.data.record import Record, record_of
from eigenrisk.data.units import typical_size
from eigenrisk.data.vocabulary import are_fields, squeezed
from eigenrisk.errors import DataError, SettingError, require_choice
from eigenrisk.findings import Note, counted, day, listing
from eigenrisk.io.cells import Block, Sheet, block_of, sheets
from eigenrisk.io.fast_csv import clean_block
from eigenrisk.io.headers import refuse_bars
from eigenrisk.io.layout import dated_blocks
from eigenrisk.io.sources import Location, Source, naming, sources
from eigenrisk.io.tables import Choices, NoTableError, joined
from eigenrisk.io.tabulation import tabulate


def read_table(
    paths: Location | Iterable[Location],
    *,
    field: str | None = None,
    table: str | int | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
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
    table
        Which stacked table or sheet to read, by words from its title or by its number from 1. By default the first.
    dayfirst
        Whether 01/02/2024 is 1 February. Needed only if no date settles it.
    decimal
        The decimal mark, ``"."`` or ``","``. Needed only if no number settles it.
    start, end
        The first and last date, inclusive. They may be partial: ``end="2017"`` runs to the end of 2017.
    exclude
        Assets to leave out.
    """
    read = _read(paths, table, _choices(field, dayfirst, decimal, exclude))
    frame = read.frame[read.frame.notna().any(axis=1)]
    frame = frame.iloc[rows_between(frame.index, start, end)]
    size = typical_size(frame.to_numpy()) if read.percent else None
    Record(how=read.how, notes=read.notes, size=size).attach(frame)
    return frame


def read_returns(
    paths: Location | Iterable[Location],
    kind: str | None = None,
    *,
    field: str | None = None,
    table: str | int | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    start: DateLike | None = None,
    end: DateLike | None = None,
    exclude: str | Iterable[str] | None = None,
    periods_per_year: float | None = None,
) -> pd.DataFrame:
    """Simple decimal returns from a file, as dates x assets. A return that follows missing ones spans the gap.

    ``kind`` is as in `to_returns`, and the rest as in `read_table`. ``start`` and ``end`` select returns, so the first
    one may draw on a price before ``start``. ``periods_per_year`` is for dates that do not tell it, such as hours or
    fortnights; models fitted to the result use it.
    """
    require_choice("kind", kind, (*KINDS, None))
    require_periods(periods_per_year)
    read = _read(paths, table, _choices(field, dayfirst, decimal, exclude))
    return returns_of(read, kind, start, end, periods_per_year)


def to_returns(frame: Frame, kind: str | None = None, *, field: str | None = None) -> pd.DataFrame:
    """Simple decimal returns from a frame or array, with the checks and repairs of `read_returns`.

    Parameters
    ----------
    frame
        Dates x assets. A frame of fields such as open and close, or with one row for each date and asset, also works.
    kind
        What the values are: ``"prices"``, decimal ``"returns"``, ``"percent"`` returns, ``"log"`` returns, or
        ``"levels"`` such as yields, which become changes in their own unit. By default told from the values.
    field
        As in `read_table`.
    """
    require_choice("kind", kind, (*KINDS, None))
    record, given = record_of(frame), as_frame(frame)
    nested = given.columns.nlevels > 1 or given.index.nlevels > 1
    if not nested and not given.empty:
        given = dated(given)
    long = not given.index.is_unique and not given.select_dtypes(exclude="number").empty
    fields = given.shape[1] > 1 and are_fields([str(name) for name in given.columns])
    if not given.empty and (nested or long or fields or field is not None):
        return returns_of(tabulate(block_of(given), "asset", Choices(field)), kind)
    values, dates, assets, notes = arranged(given)
    refuse_cells(np.isinf(values), values, dates, assets, "Correct it or make it missing.")
    refuse_bars(values, assets.tolist())
    plain = pd.DataFrame(values, dates, assets)
    unchanged = record.size is not None and bool(np.isclose(typical_size(values), record.size))
    if kind is None and record.kind and (unchanged or (record.kind == "levels" and not level_like(values).any())):
        record.attach(plain)
        return plain
    earlier = record.notes if record.kind is None else ()
    return returns_of(Table(plain, unchanged and record.kind is None, how=record.how, notes=(*earlier, *notes)), kind)


def _choices(
    field: str | None, dayfirst: bool | None, decimal: str | None, exclude: str | Iterable[str] | None
) -> Choices:
    require_choice("dayfirst", dayfirst, (True, False, None))
    require_choice("decimal", decimal, (".", ",", None))
    names = [exclude] if isinstance(exclude, str) else [] if exclude is None else exclude
    return Choices(field, dayfirst, decimal, tuple(map(str, names)))


def _read(paths: Location | Iterable[Location], title: str | int | None, choices: Choices) -> Table:
    found: list[tuple[str, Table]] = []
    origin, skipped = "", []
    for source in sources(paths):
        try:
            with naming(source):
                sheet, block, notes = _chosen_block(source, title, choices)
                settled = replace(choices, separator=sheet.separator, decimal=choices.decimal or block.decimal)
                table = tabulate(block, source.stem, settled)
        except NoTableError:
            if not source.collected:
                raise
            skipped.append(source.name)
        else:
            origin = f"{source.name} as {sheet.form}"
            found.append((source.stem, replace(table, notes=(*notes, *table.notes))))
    if not found:
        raise DataError(f"Found no table of dates and numbers in {listing(skipped)}. Check the path.")
    table = joined(_named_apart(found))
    frame, notes = table.frame, list(table.notes)
    if unknown := [name for name in choices.exclude if name not in table.excluded]:
        raise SettingError(
            f"Cannot exclude {listing(unknown)}: no such asset. The assets are {listing(frame.columns)}."
        )
    dates = frame.index[frame.notna().any(axis=1)]
    if dates.empty:
        raise DataError(f"No values are left of {origin}. Check the file and the excluded assets.")
    if skipped:
        notes.append(Note("skipped_file", f"Left out files with no table of dates and numbers: {listing(skipped)}."))
    if table.excluded:
        notes.append(Note("excluded", t"Left out as asked: {table.excluded:assets}."))
    summary = (
        f"Read {origin if len(found) == 1 else counted(len(found), 'file')}: {counted(frame.shape[1], 'asset')}, "
        f"{counted(len(dates), 'date')} from {day(dates[0])} to {day(dates[-1])}."
    )
    return replace(table, how=(Note("source", summary), *table.how), notes=tuple(notes))


def _named_apart(found: list[tuple[str, Table]]) -> list[Table]:
    """Files of one column with the same heading and shared dates are different assets, named by their files."""
    tables = [table for _, table in found]
    headings = {tuple(table.frame.columns) for table in tables}
    if len(tables) > 1 and len(headings) == 1 and tables[0].frame.shape[1] == 1:
        one, other = tables[0].frame.iloc[:, 0].align(tables[1].frame.iloc[:, 0], join="inner")
        if len(one) and (one != other).mean() > 0.5:
            return [replace(table, frame=table.frame.set_axis([stem], axis=1)) for stem, table in found]
    return tables


def _chosen_block(source: Source, title: str | int | None, choices: Choices) -> tuple[Sheet, Block, list[Note]]:
    found: list[tuple[Sheet, Block]] = []
    for sheet in sheets(source):
        clean = clean_block(sheet, choices.decimal)
        found += [(sheet, block) for block in ([clean] if clean else dated_blocks(sheet))]
    if not found:
        raise NoTableError
    titles = [block.title for _, block in found]
    position = 0 if title is None else titled(titles, title)
    notes = []
    if len(found) > 1:
        others = listing((f"'{name}'" if name else at + 1 for at, name in enumerate(titles) if at != position), 8)
        words = f"Read table {position + 1} of {len(found)}" + (f", '{titles[position]}'" if titles[position] else "")
        notes.append(
            Note("table", f"{words}. The others (table, --table) are {others}." if title is None else f"{words}.")
        )
    return *found[position], notes


def titled(titles: list[str], wanted: str | int) -> int:
    """The position of the table with this title, these words in its title, or this number."""
    text = str(wanted)
    exact = [
        at for at, title in enumerate(titles) if squeezed(text) in map(squeezed, (title, title.partition(": ")[0]))
    ]
    if not exact and text.isdigit() and 1 <= int(text) <= len(titles):
        return int(text) - 1
    fits = exact[:1] or [
        at for at, title in enumerate(titles) if all(squeezed(word) in squeezed(title) for word in text.split())
    ]
    if len(fits) == 1:
        return fits[0]
    choices = listing((f"{at + 1} '{titles[at]}'" for at in fits or range(len(titles))), 12)
    raise DataError(
        f"{'More than one' if fits else 'No'} table is titled '{wanted}'. Give a title or number from: {choices}."
    )
