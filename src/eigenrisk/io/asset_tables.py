"""Undated tables with one row an asset, as groups and holdings come."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

import pandas as pd

from eigenrisk.data.numbers import NUMBER_SHAPE, is_missing
from eigenrisk.data.vocabulary import asset_rank, squeezed
from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.io.cells import Rows, sheets, text_frame
from eigenrisk.io.sources import Location, Source, sources
from eigenrisk.writing import as_written

_TICKER = re.compile(r"[A-Z0-9^][A-Z0-9.=/ -]{0,11}(?: Equity)?")
_DEEPEST_HEADER = 60


@dataclass(frozen=True)
class AssetTable:
    cells: pd.DataFrame
    """Text, under the file's headings."""
    key: str
    """The heading over the assets' names."""
    separator: str

    def column(self, name: str) -> str:
        """The heading that a user's spelling means."""
        for heading in sorted(self.cells.columns, key=lambda heading: heading != name):
            if squeezed(heading) == squeezed(name):
                return heading
        raise DataError(f"There is no column '{name}'. Choose from {listing(self.cells.columns, 20)}.")


def one_source(path: Location) -> Source:
    found = list(sources(path))
    if len(found) > 1:
        raise DataError(f"{path} holds several files: {listing(source.name for source in found)}. Give one of them.")
    return found[0]


def read_asset_table(source: Source, expected: re.Pattern[str]) -> AssetTable:
    """The first sheet with a heading that ``expected`` matches once squeezed, or else the first with any table."""
    tables = []
    for sheet in sheets(source):
        if (cells := _cells(sheet.rows(), expected)) is not None:
            tables.append(AssetTable(cells, _key(cells), sheet.separator))
    if not tables:
        raise DataError("Found no table. It needs a column of asset names, and at least one row and one more column.")
    return max(tables, key=lambda table: any(expected.search(squeezed(name)) for name in table.cells.columns))


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _cells(rows: Rows, expected: re.Pattern[str]) -> pd.DataFrame | None:
    filled_rows = [row for row in rows if any(row)]
    if (
        len(filled_rows) == 2
        and _filled(filled_rows[1]) > 1
        and all(map(NUMBER_SHAPE.fullmatch, filled_rows[1]))
        and all(map(_TICKER.fullmatch, filled_rows[0]))
    ):
        # One row of names over one row of numbers.
        rows = [list(pair) for pair in zip_longest(*filled_rows, fillvalue="")]
    widths = Counter(filled for row in rows if (filled := _filled(row)) > 1)
    if not widths:
        return None
    usual = max(widths, key=lambda width: width * widths[width])
    top, headed = _top(rows, usual, expected)
    width = max(map(len, rows[top:]))
    header = rows[top] if headed else []
    body = [row for row in rows[top + headed :] if row != header]
    # A footer is prose, or lone cells under a blank row.
    last = max((at for at, row in enumerate(body) if _filled(row) > 1), default=-1)
    stop = next((at for at in range(last + 1, len(body)) if not any(body[at])), len(body))
    body = [row for row in body[:stop] if _filled(row) > 1 or (any(row) and not _is_prose(max(row)))]
    if not body:
        return None
    header = header + [""] * (width - len(header))
    cells = text_frame([[as_written(cell) for cell in row] for row in body], width)
    used = [at for at in range(width) if header[at] or (cells[at] != "").any()]
    if headed and (strays := [at for at in used if at >= len(rows[top])]):
        row = cells[cells[strays[0]] != ""].iloc[0]
        raise DataError(
            f"The row '{' '.join(filter(None, row))[:60]}' has more cells than the header. "
            "Put quotes around any cell that holds the separator."
        )
    names = [as_written(header[at]) or f"column {at + 1}" for at in used]
    if len(set(names)) < len(names):
        twice = [name for name, count in Counter(names).items() if count > 1]
        raise DataError(f"More than one column is named {listing(twice)}. Remove or rename the repeats.")
    return cells[used].set_axis(names, axis=1)


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 3 or ":" in cell.partition(" ")[0][-1:] or cell.startswith(("#", "©", "*", "`"))


def _top(rows: Rows, usual: int, expected: re.Pattern[str]) -> tuple[int, bool]:
    """The table's first row, and whether it is a header."""
    wide = [at for at, row in enumerate(rows) if any(row) and 2 * _filled(row) >= usual and len(row) > 1]
    best, most = None, 0
    for at in wide[:_DEEPEST_HEADER]:
        row = [cell for cell in rows[at] if cell]
        if not any(NUMBER_SHAPE.fullmatch(cell) for cell in row) and (len(row) > 1 or not rows[at][0]):
            names = any(asset_rank(cell) is not None and cell not in ("RIC", "TIC", "ID") for cell in row)
            values = any(expected.search(squeezed(cell)) for cell in row)
            merit = 2 * names + (values and (names or _stands_apart(rows, at)))
            if merit > most:
                best, most = at, merit
    if best is not None:
        return best, True
    top = next(at for at in wide if _filled(rows[at]) > 1 or not rows[at][0])
    first, below = rows[top], rows[top + 1 :]
    recurs = any(cell and cell == row[at] for row in below for at, cell in enumerate(first[: len(row)]))
    is_data = recurs or _TICKER.fullmatch(first[0]) or any(NUMBER_SHAPE.fullmatch(cell) for cell in first)
    return top, not (is_data and first[0])


def _stands_apart(rows: Rows, at: int) -> bool:
    """Whether a row can be a header, and is not just an asset with a label such as "Industrials"."""
    row = rows[at]
    opens = at == 0 or _filled(rows[at - 1]) < _filled(row)
    recurs = any(other[1:] == row[1:] and other[:1] != row[:1] for other in rows)
    return opens and not recurs and not _TICKER.fullmatch(row[0])


def _key(cells: pd.DataFrame) -> str:
    ranks = {name: rank for name in cells.columns if (rank := asset_rank(name)) is not None}
    ranks = {name: rank for name, rank in ranks.items() if cells[name].map(is_missing).mean() <= 0.5}
    # Tickers that a frame's index wrote out have no heading, and outrank company names.
    first = cells.iloc[:, 0]
    if cells.columns[0] == "column 1" and not first.str.isdigit().all():
        ranks.setdefault("column 1", 2)
    if ranks:
        return min(ranks, key=ranks.__getitem__)
    numeric = {name: cells[name].map(lambda cell: bool(NUMBER_SHAPE.fullmatch(cell))).all() for name in cells.columns}
    distinct = [name for name in cells.columns if not numeric[name] and cells[name].nunique() > 0.8 * len(cells)]
    return distinct[0] if distinct else cells.columns[0]
