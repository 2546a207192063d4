"""A workbook's sheets as the text that they show, at full precision."""

import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from eigenrisk.data.dates import DATE_HEADER
from eigenrisk.data.vocabulary import GROUP, asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.io.cell_styles import Place, Styles, styles_of

type Cell = float | str | date | time | timedelta | CellError

_DAY_COUNTS = (10_000, 70_000)


class Page(NamedTuple):
    name: str
    rows: list[list[str]]
    hidden: bool
    formatted: bool
    """Whether the number formats could be read."""


def pages(content: bytes) -> Iterator[Page]:
    """Hidden sheets come last."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        # calamine finds no merged cells in OpenDocument, and refuses to be asked.
        merges = b"opendocument" not in content[:200]
        found = {name: book.get_sheet_by_name(name, load_merged_cells=merges) for name in book.sheet_names}
        styles = styles_of(content, {name: sheet.end or (0, 0) for name, sheet in found.items()})
        hidden = {about.name: about.visible != SheetVisibleEnum.Visible for about in book.sheets_metadata}
        for name in sorted(found, key=hidden.__getitem__):
            yield Page(name, _rows(found[name], styles.get(name, Styles())), hidden[name], name in styles)
    except (CalamineError, ElementTree.ParseError, zipfile.BadZipFile, KeyError) as error:
        raise DataError(f"The workbook cannot be opened ({error}). Save it again, without a password.") from error


def _rows(sheet: CalamineSheet, styles: Styles) -> list[list[str]]:
    cells: list[list[Cell]] = [list(row) for row in sheet.to_python(preserve_errors=True)]
    top, left = sheet.start or (0, 0)
    if styles.from_1904:
        _date_day_counts(cells)
    rows = [[_text(cell) for cell in row] for row in cells]
    formats = {(row - top, column - left): code for (row, column), code in styles.formats.items()}
    for (row, column), code in _evened(cells, formats).items():
        text = rows[row][column]
        if code == "%":
            rows[row][column] = f"{Decimal(text).scaleb(2):f}%"
        else:
            rows[row][column] = text.zfill(len(code)) if code.isdigit() else f"{Decimal(text):f} {code}"
    for first, last in sheet.merged_cell_ranges if styles.merged is None else styles.merged:
        # Only downwards: a title that is merged across would pass for a header.
        row, column = first[0] - top, first[1] - left
        if 0 <= row < len(rows) and 0 <= column < len(rows[0]) and _is_label(cells, row, column):
            for below in rows[row + 1 : last[0] - top + 1]:
                below[column] = rows[row][column]
    return rows


def _text(cell: Cell) -> str:
    if isinstance(cell, float):
        return str(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else str(cell).strip()


def _is_number(cell: Cell) -> bool:
    return type(cell) in (int, float)


def _heading(cells: list[list[Cell]], row: int, column: int) -> str:
    above = (cells[at][column] for at in range(row - 1, -1, -1))
    return next((cell for cell in above if cell and isinstance(cell, str)), "")


def _is_label(cells: list[list[Cell]], row: int, column: int) -> bool:
    """A label holds for every row that it is merged over. An amount would be counted again in each."""
    if not _is_number(cells[row][column]):
        return True
    heading = _heading(cells, row, column)
    return asset_rank(heading) is not None or bool(GROUP.search(squeezed(heading)) or DATE_HEADER.match(heading))


def _evened(cells: list[list[Cell]], formats: dict[Place, str]) -> dict[Place, str]:
    """The formats of numbers. Fractions that were left plain among percentages are in the same unit, so join them."""
    if not formats:
        return {}
    numbers = {
        (at, column): abs(cell)
        for at, row in enumerate(cells)
        for column, cell in enumerate(row)
        if isinstance(cell, int | float) and _is_number(cell)
    }
    formats = {place: code for place, code in formats.items() if place in numbers}
    # A currency matters only where its column has another.
    shown = Counter(column for column, code in {(place[1], code) for place, code in formats.items() if code.isalpha()})
    formats = {place: code for place, code in formats.items() if not code.isalpha() or shown[place[1]] > 1}
    percent = {column for (_, column), code in formats.items() if code == "%"}
    large = {place[1] for place, size in numbers.items() if size > 1 and formats.get(place) != "%"}
    # In a table of returns, whole columns may be left plain.
    if percent and not large and 2 * sum(any(isinstance(cell, date) for cell in row) for row in cells) > len(cells):
        return dict.fromkeys(numbers, "%")
    return formats | {place: "%" for place in numbers if place[1] in percent and place[1] not in large}


def _date_day_counts(cells: list[list[Cell]]) -> None:
    """calamine dates the cells that are formatted as dates. Bare counts of days would be taken to start in 1900."""
    dated: dict[int, bool] = {}
    for at, row in enumerate(cells):
        for column, cell in enumerate(row):
            if isinstance(cell, int | float) and _DAY_COUNTS[0] <= cell < _DAY_COUNTS[1]:
                if column not in dated:
                    heading = _heading(cells, at, column)
                    dated[column] = bool(DATE_HEADER.match(heading)) or not (column or heading)
                if dated[column]:
                    row[column] = datetime(1904, 1, 1) + timedelta(seconds=round(cell * 86_400))
