"""The quick way through delimited text: one run of dates and plain numbers, parsed in a single call."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from eigenrisk.data.dates import DATE_HEADER, DATE_SHAPE
from eigenrisk.data.numbers import MISSING_WORDS
from eigenrisk.data.vocabulary import asset_rank
from eigenrisk.io.cells import Block, Sheet, split_rows
from eigenrisk.io.layout import block_between, has_numbers
from eigenrisk.io.sources import MOST_CELLS, require_size

_MISSING = sorted({spelling for word in MISSING_WORDS for spelling in (word, word.lower(), word.upper())})
_PLAIN_NUMBER = re.compile(r"-?\d+(?P<mark>[.,])?\d*([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_MOST_MARGIN_LINES = 100
_SAMPLE_BYTES = 4096


def clean_block(sheet: Sheet, decimal: str | None) -> Block | None:
    """What `layout.dated_blocks` would find, or None at the first sign of anything that needs its care."""
    if not isinstance(sheet.cells, bytes) or sheet.separator not in ",;\t|":
        return None
    blocks = (_block(sheet.cells, sheet.separator, at, decimal) for at in _date_columns(sheet.cells, sheet.separator))
    return next(filter(None, blocks), None)


def _opening_cells(text: bytes, at: int, separator: str) -> list[str]:
    line = re.split(rb"[\r\n]", text[at : at + 1000], maxsplit=1)[0].decode(errors="ignore")
    return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _date_columns(text: bytes, separator: str) -> Iterator[int]:
    """The first column, then the first one that is headed as dates."""
    yield 0
    start = 0
    for _ in range(_MOST_MARGIN_LINES):
        named = [at for at, cell in enumerate(_opening_cells(text, start, separator)) if DATE_HEADER.match(cell)]
        if named and named[0]:
            yield named[0]
            return
        start = text.find(b"\n", start) + 1


def _dated_span(text: bytes, separator: str, column: int) -> tuple[int, int] | None:
    """From the first line with a digit or a date in the column to the last, if few lines lie outside."""

    def is_dated(at: int) -> bool:
        cell = "".join(_opening_cells(text, at, separator)[column : column + 1])
        return cell[:1].isdigit() or DATE_SHAPE.fullmatch(cell) is not None

    start, stop = 0, len(text)
    for _ in range(_MOST_MARGIN_LINES):
        last = text.rfind(b"\n", 0, stop) + 1
        opened, closed = is_dated(start), is_dated(last)
        if opened and closed:
            return start, stop
        start = start if opened else text.find(b"\n", start) + 1
        stop = stop if closed else max(last - 1, 0)
    return None


def _block(text: bytes, separator: str, column: int, decimal: str | None) -> Block | None:
    start, stop = _dated_span(text, separator, column) or (0, 0)
    sampled = text.find(b"\n", start + _SAMPLE_BYTES, stop)
    parts = text[:start].rstrip(b"\r\n"), text[start : stop if sampled < 0 else sampled].rstrip(b"\r"), text[stop:]
    if not start or any(part.count(b'"') % 2 for part in parts):
        return None
    above, sample, below = (split_rows(part.decode(), separator) for part in parts)
    header = above[-1]
    if {len(row) for row in (header, *sample)} != {max(map(len, above + below))}:
        return None
    if not DATE_SHAPE.fullmatch(sample[0][column]) or (column and not DATE_HEADER.match(header[column])):
        return None
    require_size("The table", cells=len(header) * text.count(b"\n") if len(text) > MOST_CELLS else 0)
    repeats = len({row[column] for row in sample}) < len(sample)
    numbers = {
        at: cells
        for at, (name, *cells) in enumerate(zip(header, *sample, strict=True))
        if at != column and asset_rank(name) is None
        if all(cell in _MISSING or _PLAIN_NUMBER.fullmatch(cell) for cell in cells)
        if not _are_codes(cells, repeats)
    }
    mark = decimal or _settled_mark(cell for cells in numbers.values() for cell in cells)
    if mark is None and separator == ";":
        return None
    types = {str(at): pa.float64() if at in numbers else pa.string() for at in range(len(header))}
    body = _parsed(memoryview(text)[start:stop], types, separator, mark or ".")
    if body is None or not all(map(DATE_SHAPE.fullmatch, body[column].unique().tolist())):
        return None
    footer = [row for row in below if has_numbers(row, column)]
    return replace(block_between(above, sample, footer, column, "", body), decimal=mark)


def _are_codes(cells: list[str], dates_repeat: bool) -> bool:
    """Whether whole numbers may name a long table's assets, and so must keep their leading zeros."""
    if not all(map(str.isdigit, cells)):
        return False
    return dates_repeat or 10 * len(set(cells)) < len(cells) or any(cell[0] == "0" != cell for cell in cells)


def _settled_mark(cells: Iterator[str]) -> str | None:
    """The mark of the first number in which it cannot separate thousands."""
    for cell in cells:
        if (number := _PLAIN_NUMBER.fullmatch(cell)) and number["mark"] and not _THOUSANDS.fullmatch(cell):
            return number["mark"]
    return None


def _parsed(run: memoryview, types: dict[str, pa.DataType], separator: str, mark: str) -> pd.DataFrame | None:
    block_size = min(len(run) // pa.cpu_count(), 1 << 26) + (1 << 20)
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(run),
            arrow_csv.ReadOptions(column_names=list(types), block_size=block_size),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=types, null_values=_MISSING, decimal_point=mark),
        )
    except pa.ArrowInvalid:
        return None
    body: pd.DataFrame = table.to_pandas().set_axis(range(len(types)), axis=1)
    return body
