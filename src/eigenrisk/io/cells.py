"""Bytes to cells, from delimited text, a workbook or Parquet."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import charset_normalizer
import pandas as pd
import pyarrow as pa
from charset_normalizer.constant import IANA_SUPPORTED
from pyarrow import parquet

from eigenrisk.data.dates import DATE_SHAPE
from eigenrisk.errors import DataError, SettingError
from eigenrisk.findings import Note, option
from eigenrisk.io.sources import Source, require_size
from eigenrisk.io.workbooks import pages

Rows = list[list[str]]
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "cp932", "gb18030"]
"""Those that spreadsheets write; with more, short files are misread. The first wins a tie, as over a lone £."""
_END = "\x00end"


@dataclass(frozen=True)
class Block:
    """One table's cells. The body's columns are numbered, and hold text or, if the source was typed, values."""

    header: Rows
    body: pd.DataFrame
    title: str = ""
    notes: list[Note] = field(default_factory=list)
    decimal: str | None = None
    """The decimal mark, if numbers that are already parsed settled it."""


@dataclass(frozen=True)
class Sheet:
    """UTF-8 text or rows whose layout is yet to be found, or a block if the source leaves no doubt about it."""

    cells: bytes | Rows | Block
    form: str
    title: str = ""
    separator: str = ","
    hidden: bool = False
    formatted: bool = True
    """False if a cell that shows 25% arrives as 0.25."""

    def rows(self) -> Rows:
        if isinstance(self.cells, Block):
            return [self.cells.header[-1], *self.cells.body.astype("str").fillna("").to_numpy().tolist()]
        if not isinstance(self.cells, bytes):
            return self.cells
        rows = split_rows(self.cells.decode(), self.separator)
        if (
            not self.cells.endswith((b"\r", b"\n"))
            and len(rows) > 2
            and 1 < len(rows[-1]) < len(rows[-2]) == len(rows[-3])
            and DATE_SHAPE.fullmatch(rows[-1][0])
        ):
            raise DataError(
                f"The file stops in the middle of the row for {rows[-1][0]}. Download it again, or remove that row."
            )
        return rows


def sheets(source: Source) -> Iterator[Sheet]:
    if source.content.startswith(b"PAR1"):
        yield Sheet(block_of(_parquet(source)), "Parquet")
    elif source.content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        for page in pages(source.content):
            yield Sheet(page.rows, "a workbook", page.name, hidden=page.hidden, formatted=page.formatted)
    else:
        yield _delimited(source)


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


def _codec(encoding: str) -> str:
    """A user's name for an encoding, as charset-normalizer spells it."""
    try:
        name = codecs.lookup(encoding).name.removesuffix("-sig")
        return next(known for known in IANA_SUPPORTED if codecs.lookup(known).name == name)
    except LookupError, StopIteration, TypeError, ValueError:
        raise SettingError(f"There is no encoding {encoding!r}. Give one such as utf-8, cp1252 or shift_jis.") from None


def _delimited(source: Source) -> Sheet:
    candidates = _ENCODINGS if source.encoding is None else [_codec(source.encoding)]
    # Tickers are not prose: they look untidy, and are in no language.
    readings = charset_normalizer.from_bytes(
        source.content, threshold=0.5, language_threshold=1, cp_isolation=candidates
    )
    decoded = min(readings, key=lambda reading: (reading.chaos, candidates.index(reading.encoding)), default=None)
    if decoded is None:
        what = f"text in {source.encoding}" if source.encoding else "text, Excel or Parquet"
        remedy = f"Save it as CSV in UTF-8, or give its encoding, such as {option('encoding', 'cp1250')}."
        raise DataError(f"The file is not {what}. {remedy}", code="bad_encoding")
    text = source.content if decoded.encoding in ("ascii", "utf_8") else decoded.output()
    text = text.removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a\x00")
    if not text or text.isspace():
        raise DataError("The file is empty. Save or download it again.")
    if re.match(rb'\s*(<[!?a-zA-Z][^>]*>\s*<|[\[{]\s*["\[{])', text):
        raise DataError("The file holds HTML, XML or JSON, not a table. Download it again as CSV.")
    if stated := re.match(rb'(?i)"?sep=([\t -~])"?[^\w\r\n]*[\r\n]', text):
        text = text[stated.end() :]
    separator = stated[1].decode() if stated else _separator(text[:2_000_000].decode(errors="ignore"))
    form = "text" if decoded.encoding.startswith(("ascii", "utf")) else f"{decoded.encoding} text"
    return Sheet(text, f"{form} separated by {_SEPARATORS.get(separator, separator)}", separator=separator)


def _separator(text: str) -> str:
    """The mark that most lines have equally often. Commas and spaces also occur inside cells, so they come last."""
    sample = re.sub(r'"[^"]*"', "x", text)
    lines = [line.strip(" ") for line in sample.splitlines()[:2000] if line.strip() and not line.startswith("# ")]
    scores = {}
    for mark in "\t;|,":
        counts = Counter(line.count(mark) for line in lines if mark in line)
        scores[mark] = max(counts.values(), default=0) + counts.total()
    best = max(scores.values())
    if best < len(lines) / 4 and 2 * sum(" " in line for line in lines) > len(lines):
        return " "
    return next(mark for mark, score in scores.items() if score >= 0.8 * best) if best else ","


def split_rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(f"{text}\n{_END}", newline=None), delimiter=separator, skipinitialspace=True)
    rows: Rows = []
    try:
        rows.extend([cell.strip() for cell in row] for row in reader)
    except csv.Error:
        rows.append([])
    if rows.pop() != [_END]:
        raise DataError(f"A quotation mark opens in row {len(rows) + 1} and never closes. Close or remove it.")
    return rows
