"""Bytes to cells, from delimited text, a workbook or Parquet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import charset_normalizer
import pandas as pd
import pyarrow as pa
import python_calamine
from pyarrow import csv as arrow_csv
from pyarrow import parquet

from eigenrisk.data.dates import DATE_SHAPE
from eigenrisk.data.sources import MOST_CELLS, Source, require_size
from eigenrisk.data.vocabulary import asset_rank
from eigenrisk.errors import DataError

Rows = list[list[str]]
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_PLAIN_NUMBER = re.compile(r"(-?\d+\.?\d*([eE][-+]?\d+)?|NA|NaN|nan|null)?")
_MOST_MARGIN_LINES = 100
_END = "\x00end"


@dataclass(frozen=True)
class Block:
    """One table's cells. The body's columns are numbered, and hold text or, if the source was typed, values."""

    header: Rows
    body: pd.DataFrame
    title: str = ""
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Sheet:
    """Rows of text whose layout is yet to be found, or a block if the source leaves no doubt about it."""

    cells: Rows | Block
    form: str
    title: str = ""
    separator: str = ","
    body: pd.DataFrame | None = None
    """A clean run of dated rows, already parsed. Its first row alone stands for it among the cells."""


def sheets(source: Source, quick: bool = False) -> Iterator[Sheet]:
    """``quick`` lets a clean CSV file of dated numbers skip the stage of text cells."""
    if source.content.startswith(b"PAR1"):
        yield Sheet(block_of(_parquet(source)), "Parquet")
    elif source.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        yield from _workbook(source)
    else:
        yield _delimited(source, quick)


def block_of(frame: pd.DataFrame) -> Block:
    """A frame as it would be written out, with its index as the first columns unless it only counts rows."""
    index = frame.index.to_frame(index=False)
    names = ["" if name is None else str(name) for name in frame.index.names]
    if names == [""] and frame.index.dtype.kind == "i" and not (frame.index > 100_000).all():
        index, names = index.iloc[:, :0], []
    header = [[*names, *map(str, frame.columns.get_level_values(level))] for level in range(frame.columns.nlevels)]
    body = pd.concat([index, frame.reset_index(drop=True)], axis=1, ignore_index=True)
    return Block(header, body)


def text_frame(rows: Rows, width: int) -> pd.DataFrame:
    require_size("The table", cells=len(rows) * width)
    return pd.DataFrame([row + [""] * (width - len(row)) for row in rows], columns=range(width), dtype="str")


def _parquet(source: Source) -> pd.DataFrame:
    try:
        file = parquet.ParquetFile(pa.BufferReader(source.content))
        about = file.metadata
        size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        require_size("The table", size, about.num_rows * about.num_columns)
        frame: pd.DataFrame = file.read(use_pandas_metadata=True).to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise DataError(f"The Parquet file is damaged ({error}). Save or download it again.") from error
    return frame


def _workbook(source: Source) -> Iterator[Sheet]:
    try:
        book = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(source.content))
        visible = python_calamine.SheetVisibleEnum.Visible
        for about in sorted(book.sheets_metadata, key=lambda about: about.visible != visible):
            cells = book.get_sheet_by_name(about.name, load_merged_cells=False).to_python()
            rows = [
                [str(cell).removesuffix(".0" if isinstance(cell, float) else "").strip() for cell in row]
                for row in cells
            ]
            yield Sheet(rows, "a workbook", about.name)
    except python_calamine.CalamineError as error:
        raise DataError(f"The workbook cannot be opened ({error}). Save it again, without a password.") from error


def _delimited(source: Source, quick: bool) -> Sheet:
    decoded = charset_normalizer.from_bytes(source.content).best()
    if decoded is None:
        raise DataError("The file is not text, Excel or Parquet. Save it as CSV.")
    text = str(decoded).lstrip("\ufeff").rstrip("\x1a\x00")
    if not text or text.isspace():
        raise DataError("The file is empty. Save or download it again.")
    if re.match(r'\s*(<[!?a-zA-Z][^>]*>\s*<|[\[{]\s*["\[{])', text):
        raise DataError("The file holds HTML, XML or JSON, not a table. Download it again as CSV.")
    if stated := re.match(r'(?i)"?sep=(.)"?[^\w\r\n]*[\r\n]', text):
        text = text[stated.end() :]
    separator = stated[1] if stated else _separator(text)
    form = f"text separated by {_SEPARATORS.get(separator, separator)}"
    if quick and separator in ",\t|" and (clean := _clean(text, separator, source.content)):
        return Sheet(clean[0], form, separator=separator, body=clean[1])
    rows = _rows(text, separator)
    if (
        text[-1:] not in "\r\n"
        and len(rows) > 2
        and 1 < len(rows[-1]) < len(rows[-2]) == len(rows[-3])
        and DATE_SHAPE.fullmatch(rows[-1][0])
    ):
        raise DataError(
            f"The file stops in the middle of the row for {rows[-1][0]}. Download it again, or remove that row."
        )
    return Sheet(rows, form, separator=separator)


def _separator(text: str) -> str:
    """The mark that most lines have equally often. Commas and spaces also occur inside cells, so they come last."""
    sample = re.sub(r'"[^"]*"', "x", text[:2_000_000])
    lines = [line.strip(" ") for line in sample.splitlines()[:2000] if line.strip() and not line.startswith("# ")]
    scores = {}
    for mark in "\t;|,":
        counts = Counter(line.count(mark) for line in lines if mark in line)
        scores[mark] = max(counts.values(), default=0) + counts.total()
    best = max(scores.values())
    if best < len(lines) / 4 and 2 * sum(" " in line for line in lines) > len(lines):
        return " "
    return next(mark for mark, score in scores.items() if score >= 0.8 * best) if best else ","


def _rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=None), delimiter=separator, skipinitialspace=True)
    rows: Rows = []
    try:
        rows.extend([cell.strip() for cell in row] for row in reader)
    except csv.Error:
        rows.append([])
    if rows.pop() != [_END]:
        raise DataError(f"A quotation mark opens in row {len(rows) + 1} and never closes. Close or remove it.")
    return rows


def _dated_span(text: str, separator: str) -> tuple[int, int] | None:
    """From the first line that starts with a digit or a date to the last, if few lines lie outside."""

    def opens_row(at: int) -> bool:
        cell = re.split(rf"[\r\n{separator}]", text[at : at + 60], maxsplit=1)[0].strip('" ')
        return cell[:1].isdigit() or DATE_SHAPE.fullmatch(cell) is not None

    start, stop = 0, len(text)
    for _ in range(_MOST_MARGIN_LINES):
        last = text.rfind("\n", 0, stop) + 1
        opened, closed = opens_row(start), opens_row(last)
        if opened and closed:
            return start, stop
        start = start if opened else text.find("\n", start) + 1
        stop = stop if closed else max(last - 1, 0)
    return None


def _clean(text: str, separator: str, content: bytes) -> tuple[Rows, pd.DataFrame] | None:
    """The rows around one run of dates and plain numbers, and the run; None at the first sign of anything else."""
    if (span := _dated_span(text, separator)) is None:
        return None
    start, stop = span
    second = text.find("\n", start, stop)
    parts = text[:start].rstrip("\r\n"), text[start:second].rstrip("\r"), text[stop:]
    if not start or second < 0 or any(part.count('"') % 2 for part in parts):
        return None
    above, (first, *_), below = (_rows(part, separator) for part in parts)
    header = above[-1]
    if not len(header) == len(first) == max(map(len, above + below)) or not DATE_SHAPE.fullmatch(first[0]):
        return None
    require_size("The table", cells=len(header) * text.count("\n") if len(text) > MOST_CELLS else 0)
    types = {
        str(at): pa.float64() if at and _PLAIN_NUMBER.fullmatch(cell) and asset_rank(name) is None else pa.string()
        for at, (name, cell) in enumerate(zip(header, first, strict=True))
    }
    # Where every character is one byte, the file's own bytes save two copies.
    run = memoryview(content)[start:stop] if len(text) == len(content) and text.isascii() else text[start:stop].encode()
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(run),
            arrow_csv.ReadOptions(
                column_names=list(types), block_size=min(len(run) // pa.cpu_count(), 1 << 26) + (1 << 20)
            ),
            arrow_csv.ParseOptions(delimiter=separator),
            arrow_csv.ConvertOptions(column_types=types),
        )
    except pa.ArrowInvalid:
        return None
    body = table.to_pandas().set_axis(range(len(header)), axis=1)
    return ([*above, first, *below], body) if all(map(DATE_SHAPE.fullmatch, body[0].unique())) else None
