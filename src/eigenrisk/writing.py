"""Writing files whole or not at all, and CSV whose names a spreadsheet shows as text."""

import os
import re
import shutil
import tempfile
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import pandas as pd

from eigenrisk.errors import DataError

# Where a spreadsheet may start a cell, whatever its separator, and finds a formula. Apostrophes that are there already
# gain one more, so that taking one off always restores the name.
_CELL_START, _FORMULA = r"(?:^|(?<=[;\t\r\n]))", r"""(?=[\s'"]*[=+\-@\t\r])"""
_UNSAFE, _ESCAPED = re.compile(_CELL_START + _FORMULA), re.compile(f"{_CELL_START}'{_FORMULA}")
_FORMATS = re.compile(r"\.(csv|html?|xls[xmb]?|ods|parquet|pq|json|zip|gz|bz2|xz|zst|pdf|docx?|pptx?|png|svg|md)")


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
        # Not in a temporary folder, whose private permissions the file would keep on Windows.
        draft = (Path(tempfile.gettempdir()) if is_stream else target.resolve().parent) / f".eigenrisk-{uuid4().hex}"
        try:
            draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield draft
            if is_stream:
                target.write_bytes(draft.read_bytes())
                return
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


def require_ending(path: str | os.PathLike[str], what: str, *endings: str) -> None:
    """Refuse a name that promises another format."""
    if _FORMATS.fullmatch(ending := Path(path).suffix.lower()) and ending not in endings:
        raise DataError(
            f"Cannot write {path}: {what}. End the name in {endings[0]}, not {ending}.", code="wrong_ending"
        )


def is_among(file: Path, inputs: Iterable[Path | str | None]) -> bool:
    """Whether a file is one of ``inputs``, or lies in one that is a folder, by whatever path or link."""
    paths = [Path(each).expanduser() for each in inputs if each]
    files = (inner for path in paths for inner in (path.iterdir() if path.is_dir() else [path]))
    return (file := file.expanduser()).exists() and any(each.exists() and file.samefile(each) for each in files)


def as_text(name: Hashable) -> Hashable:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return _UNSAFE.sub("'", name) if isinstance(name, str) else name


def as_written(name: str) -> str:
    """Undo `as_text`."""
    return _ESCAPED.sub("", name) if "'" in name else name


def csv_text(table: pd.DataFrame | pd.Series) -> str:
    """A frame or series, with its index, as CSV in which no label can run as a formula."""
    frame = pd.DataFrame(table).rename(index=as_text, columns=as_text)
    frame.index = frame.index.set_names([as_text(name) for name in frame.index.names])
    frame.columns = frame.columns.set_names([as_text(name) for name in frame.columns.names])
    for position, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            frame.isetitem(position, frame.iloc[:, position].map(as_text).to_numpy())
    return frame.to_csv(lineterminator="\n")


def csv_bytes(table: pd.DataFrame | pd.Series) -> bytes:
    # Without the byte-order mark, Excel garbles names that are not ASCII.
    return (text := csv_text(table)).encode("utf-8" if text.isascii() else "utf-8-sig")


def write_csv(table: pd.DataFrame | pd.Series, path: str | os.PathLike[str]) -> None:
    """Write a frame or series, with its index, to a CSV file, whole or not at all. Returns nothing.

    Numbers keep their units and full precision. Text that a spreadsheet would run as a formula gets an apostrophe,
    which eigenrisk's readers take off again.

    Examples
    --------
    >>> er.write_csv(pd.Series({"AAPL": 0.75, "=1+1": 0.25}, name="weight").rename_axis("asset"), "weights.csv")
    >>> print(Path("weights.csv").read_text().strip())
    asset,weight
    AAPL,0.75
    '=1+1,0.25
    """
    require_ending(path, "tables are written as CSV", ".csv")
    with whole_file(path) as draft:
        draft.write_bytes(csv_bytes(table))
