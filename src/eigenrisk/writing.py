"""Writing files whole or not at all, and CSV whose names a spreadsheet shows as text."""

import os
import re
import shutil
import tempfile
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from eigenrisk.errors import DataError

# A name that already starts with apostrophes gains one more, so that taking one off always restores it.
_FORMULA = re.compile(r"'*\s*[=+\-@\t\r]")
_NOT_CSV = (".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".pq", ".json", ".zip", ".gz", ".html")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path, which replaces ``path`` if the block ends without an error."""
    target = Path(path).expanduser()
    try:
        if target.is_dir():
            raise DataError(f"Cannot write {path}: it is a folder. Give the name of a file.")
        if not target.parent.is_dir():
            raise DataError(f"Cannot write {path}: the folder {target.parent} does not exist. Create it first.")
        if target.exists() and not os.access(target, os.W_OK):
            raise DataError(f"Cannot write {path}: the file is read-only. Choose another name.")
        is_stream = target.exists() and not target.is_file()
        beside = None if is_stream else target.resolve().parent
        with tempfile.TemporaryDirectory(prefix=".eigenrisk-", dir=beside) as folder:
            draft = Path(folder, target.name)
            yield draft
            if is_stream:
                target.write_bytes(draft.read_bytes())
                return
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target.resolve())
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


def as_text(name: Hashable) -> Hashable:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{name}" if isinstance(name, str) and _FORMULA.match(name) else name


def as_written(name: str) -> str:
    """Undo `as_text`."""
    return name[1:] if name.startswith("'") and _FORMULA.match(name) else name


def csv_text(table: pd.DataFrame | pd.Series) -> str:
    """A frame or series, with its index, as CSV in which no label can run as a formula."""
    frame = pd.DataFrame(table).rename(index=as_text, columns=as_text)
    frame.index = frame.index.set_names([as_text(name) for name in frame.index.names])
    frame.columns = frame.columns.set_names([as_text(name) for name in frame.columns.names])
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            frame.isetitem(position, frame.iloc[:, position].map(as_text).to_numpy())
    return frame.to_csv(lineterminator="\n")


def write_csv(table: pd.DataFrame | pd.Series, path: str | os.PathLike[str]) -> None:
    if (ending := Path(path).suffix.lower()) in _NOT_CSV:
        raise DataError(f"Cannot write {path}: tables are written as CSV. End the name in .csv, not {ending}.")
    text = csv_text(table)
    with whole_file(path) as draft:
        # Without the byte-order mark, Excel garbles names that are not ASCII.
        draft.write_text(text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline="")
