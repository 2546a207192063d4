"""The table that the user means in each file, and all of them as one."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd

from eigenrisk.data.kinds import Table
from eigenrisk.data.vocabulary import squeezed
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Finding, Note, counted, day, listing
from eigenrisk.io.cells import Block, Sheet, sheets
from eigenrisk.io.fast_csv import clean_block
from eigenrisk.io.layout import dated_blocks
from eigenrisk.io.sources import Location, Source, naming, sources
from eigenrisk.io.tables import Choices, NoTableError, joined
from eigenrisk.io.tabulation import tabulate


def read_files(paths: Location | Iterable[Location], title: str | int | None, choices: Choices) -> Table:
    found: list[tuple[str, Table]] = []
    origin, skipped = "", []
    for source in sources(paths):
        try:
            with naming(source):
                sheet, block, notes, unread = _chosen_block(replace(source, encoding=choices.encoding), title, choices)
                settled = replace(choices, separator=sheet.separator, decimal=choices.decimal or block.decimal)
                table = tabulate(block, source.stem, settled)
        except NoTableError:
            if not source.collected:
                raise
            skipped.append(source.name)
        else:
            origin = f"{source.name} as {sheet.form}"
            lone = [Finding("unread_tables", detail=unread)] if unread and table.frame.shape[1] == 1 else []
            found.append((source.stem, replace(table, notes=(*notes, *table.notes), findings=(*table.findings, *lone))))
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
            return [_renamed(table, stem) for stem, table in found]
    return tables


def _renamed(table: Table, name: str) -> Table:
    def named(parsed: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        return parsed().rename(columns={table.frame.columns[0]: name})

    beside = {heading: partial(named, parsed) for heading, parsed in table.beside.items()}
    return replace(table, frame=table.frame.set_axis([name], axis=1), beside=beside)


def _chosen_block(source: Source, title: str | int | None, choices: Choices) -> tuple[Sheet, Block, list[Note], str]:
    """The last is the other tables, if the user chose none."""
    found: list[tuple[Sheet, Block]] = []
    for sheet in sheets(source):
        clean = clean_block(sheet, choices.decimal)
        found += [(sheet, block) for block in ([clean] if clean else dated_blocks(sheet))]
    if not found:
        raise NoTableError
    titles = [block.title for _, block in found]
    position = 0 if title is None else titled(titles, title)
    notes, others = [], ""
    if len(found) > 1:
        others = listing((f"'{name}'" if name else at + 1 for at, name in enumerate(titles) if at != position), 8)
        words = f"Read table {position + 1} of {len(found)}" + (f", '{titles[position]}'" if titles[position] else "")
        notes.append(
            Note("table", f"{words}. The others (table, --table) are {others}." if title is None else f"{words}.")
        )
    return *found[position], notes, others if title is None else ""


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
