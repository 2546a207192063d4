"""Finding the dated tables among rows of cells: titles, header rows, footers, and tables stacked or on their side."""

import re
from itertools import groupby, zip_longest

import pandas as pd

from eigenrisk.data.dates import DATE_HEADER, DATE_SHAPE, PACKED_DATE
from eigenrisk.data.numbers import NUMBER_SHAPE, RATIO, is_missing
from eigenrisk.data.vocabulary import asset_rank
from eigenrisk.findings import Note, counted, listing
from eigenrisk.io.cells import Block, Rows, Sheet, text_frame

_COUNT = re.compile(r"[1-6]\d{4}(\.\d+)?|\d{9,10}|\d{12,13}")
_MOST_HEADER_ROWS = 12


def dated_blocks(sheet: Sheet) -> list[Block]:
    if isinstance(sheet.cells, Block):
        return [sheet.cells]
    rows = sheet.rows()
    column = _date_column(rows)
    if column is None and any(map(_is_row_of_dates, rows[:50])):
        rows = _turned(rows)
        column = _date_column(rows)
    return [] if column is None else _stacked(rows, column, sheet.title)


def _is_date(cell: str) -> bool:
    return DATE_SHAPE.fullmatch(cell) is not None


def _is_row_of_dates(row: list[str]) -> bool:
    cells = [cell for cell in row[1:50] if cell]
    return len(cells) > 1 and 2 * sum(map(_is_date, cells)) > len(cells)


def _cell(row: list[str], column: int) -> str:
    return row[column] if column < len(row) else ""


def _turned(rows: Rows) -> Rows:
    """A table with its dates across the top, turned upright."""
    top = next(at for at, row in enumerate(rows) if _is_row_of_dates(row))
    body = [row for row in rows[top:] if sum(map(bool, row)) > 1]
    return [list(column) for column in zip_longest(*body, fillvalue="")]


def _date_column(rows: Rows) -> int | None:
    """The first column that is mostly dates. A bare number may be a price, so it needs a heading or the first place."""
    filled = [row for row in rows if sum(map(bool, row[:200])) > 1] or rows
    sample = filled[:: len(filled) // 200 + 1]
    leftmost, found = True, []
    for column in range(min(max(map(len, sample), default=0), 200)):
        cells = [cell for row in sample if (cell := _cell(row, column))]
        named = any(DATE_HEADER.match(_cell(row, column)) for row in filled[:50])
        written = sum(_is_date(cell) and not cell.isdigit() for cell in cells)
        bare = sum(_is_date(cell) or (named and _COUNT.fullmatch(cell) is not None) for cell in cells)
        if written and (5 if written > 1 else 2) * written >= len(cells):
            found.append((not named, 0, column))
        elif cells and (named or leftmost) and 2 * bare >= len(cells):
            found.append((not named, 1, column))
        elif 2 * sum(PACKED_DATE.fullmatch(cell) is not None for cell in cells) > max(len(cells), 2):
            found.append((True, 2, column))
        leftmost = leftmost and not cells
    return min(found)[2] if found else None


def _values(row: list[str], column: int) -> list[str]:
    return [cell for at, cell in enumerate(row) if cell and at != column]


def has_numbers(row: list[str], column: int) -> bool:
    return any(NUMBER_SHAPE.fullmatch(cell) or RATIO.fullmatch(cell) for cell in _values(row, column))


def _stacked(rows: Rows, column: int, sheet_title: str) -> list[Block]:
    """Split at each header row. Other rows with numbers stay, so that a mistyped date is refused and not skipped."""

    def is_dated(row: list[str]) -> bool:
        cell = _cell(row, column)
        return _is_date(cell) or (cell[:1].isdigit() and has_numbers(row, column))

    runs = [(dated, list(run)) for dated, run in groupby(rows, is_dated)]
    tables: list[tuple[Rows, Rows, Rows]] = []
    above: Rows = []
    for position, (dated, run) in enumerate(runs):
        if dated:
            if above or not tables:
                tables.append((above, [], []))
            tables[-1][1].extend(run)
            above = []
        elif position == 0:
            above = run
        elif position == len(runs) - 1:
            tables[-1][2].extend(row for row in run if has_numbers(row, column))
        elif all(row in tables[-1][0] for row in run if any(row)):
            continue
        elif _starts_table(run, column) or not any(has_numbers(row, column) for row in tables[-1][1]):
            above = run
        else:
            tables[-1][1].extend(row for row in run if has_numbers(row, column))
    return [
        block_between(above, body, below, column, sheet_title)
        for above, body, below in tables
        if any(has_numbers(row, column) for row in body)
    ]


def _starts_table(run: Rows, column: int) -> bool:
    last = next(row for row in reversed(run) if any(row))
    label, cells = _cell(last, column), _values(last, column)
    if DATE_HEADER.match(label):
        return True
    if not has_numbers(last, column):
        return not all(map(is_missing, cells))
    return not label and any(any(row) and not _values(row, column) for row in run)


def _is_undated(row: list[str], above: Rows, first: list[str], column: int) -> bool:
    """Whether the row over the ``first`` dated one is of values too, and not a header of codes or maturities."""
    label, cells = _cell(row, column), [cell for cell in _values(row, column) if not is_missing(cell)]
    if not cells or not all(NUMBER_SHAPE.fullmatch(cell) or _is_date(cell) for cell in cells):
        return False
    if not has_numbers(row, column) or (not is_missing(label) and DATE_HEADER.match(label)):
        return False
    if label and is_missing(label):
        return True
    headed = [other for other in above if len(_values(other, column)) >= len(cells)]
    if asset_rank(label) is not None or not headed:
        return False
    if DATE_HEADER.match(_cell(headed[-1], column)) and not any(map(_is_date, _values(headed[-1], column))):
        return True
    # Values are written alike down a column: as long, give or take their decimals.
    pairs = [(one, other) for one, other in zip(row, first, strict=False) if one and other]
    return not label and all(one[:1] == other[:1] and one.find(".") == other.find(".") for one, other in pairs)


def undated_rows(rows: Rows) -> list[Note]:
    shown = listing((f"'{' '.join(filter(None, row))[:30]}'" for row in rows), 3)
    return [Note("undated_row", f"Left out {counted(len(rows), 'row')} without a date: {shown}.")] if rows else []


def block_between(
    above: Rows, body: Rows, below: Rows, column: int, sheet_title: str, parsed: pd.DataFrame | None = None
) -> Block:
    """``body`` under the header and title in ``above``. If it is ``parsed`` already, a sample of it will do."""
    above = [row for row in above if any(row)]
    undated: Rows = []
    while above and _is_undated(above[-1], above[:-1], body[0], column):
        undated.insert(0, above.pop())
    lengths = [len(row) for row in body]
    # R leaves out the heading of the row names.
    lacks_one = bool(above) and column == 0 and len(above[-1]) + 1 == min(lengths) and body[0][-1] != ""
    if lacks_one and above[-1][0] and not DATE_HEADER.match(above[-1][0]):
        above[-1] = ["", *above[-1]]
    headings = [row for row in above if _values(row, column)][-_MOST_HEADER_ROWS:]
    titles = [row[column] for row in above if not _values(row, column) and not DATE_HEADER.match(row[column])]
    title = " ".join(titles[-1].split()) if titles else ""
    width = max(*lengths, *map(len, headings), 0)
    notes = undated_rows(undated + below)
    usual = sorted(lengths)[len(lengths) // 2]
    if short := [row[column] for row in body if column < len(row) < usual and has_numbers(row, column)]:
        notes.append(
            Note("short_row", f"Rows with too few cells are read as missing their last values: {listing(short, 3)}.")
        )
    header = [row + [""] * (width - len(row)) for row in headings]
    return Block(
        header,
        text_frame(body, width) if parsed is None else parsed,
        ": ".join(filter(None, (sheet_title, title))),
        notes,
    )
