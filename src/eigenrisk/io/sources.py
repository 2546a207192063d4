"""Paths to bytes: files, folders and archives, within a size limit."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from compression import bz2, gzip, lzma, zlib, zstd
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePath

from eigenrisk.errors import DataError
from eigenrisk.io.cell_styles import column_number

Location = str | os.PathLike[str]
MOST_BYTES = 2_000_000_000
MOST_CELLS = 250_000_000
_ENDINGS = re.compile(r"(?i)(\.(csv|tsv|txt|dat|xls[xmb]?|ods|parquet|pq|gz|bz2|xz|zst|zip))+$")
_COMPRESSIONS: dict[bytes, Callable[[io.BytesIO], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh.1AY&SY": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\\(\xb5/\xfd": zstd.open,
}
_DAMAGED = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, zstd.ZstdError)
_SHEET_EXTENT = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"')


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes
    collected: bool = False
    """True if the file was found in a folder or an archive, and not asked for by name."""
    encoding: str | None = None
    """As the user gave it."""

    @property
    def stem(self) -> str:
        return _ENDINGS.sub("", PurePath(self.name).name)


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Start the message of any error with the file's name."""
    try:
        yield
    except DataError as error:
        error.args = (f"{source.name}: {error}",)
        raise


def require_size(name: str, size: int = 0, cells: int = 0) -> None:
    remedy = "Keep fewer assets, dates or fields."
    if size > MOST_BYTES:
        raise DataError(f"{name} is over the limit of {MOST_BYTES / 1e9:g} GB, unpacked. {remedy}", code="too_large")
    if cells > MOST_CELLS:
        raise DataError(f"{name} spans {cells:,} cells, over the limit of {MOST_CELLS:,}. {remedy}", code="too_large")


def sources(paths: Location | Iterable[Location]) -> Iterator[Source]:
    """The unpacked content of each file that the paths name or hold."""
    several = isinstance(paths, list | tuple | set | Iterator) and not isinstance(paths, io.IOBase)
    given = list(paths) if several and isinstance(paths, Iterable) else [paths]
    if not given:
        raise DataError("No file was given. Give the path of a file or a folder.")
    for location in given:
        if not isinstance(location, str | os.PathLike):
            raise DataError(f"Expected a path, not {type(location).__name__}. For a frame in memory, use to_returns.")
        path = Path(location).expanduser()
        try:
            files = (
                sorted(file for file in path.iterdir() if _is_data(file) and file.is_file())
                if path.is_dir()
                else [path]
            )
            _refuse_a_model(path.name, [file.name for file in files])
            if not files:
                raise DataError(f"The folder {path} holds no CSV, Excel or Parquet file. Check the path.")
            for file in files:
                require_size(file.name, file.stat().st_size)
                with file.open("rb") as stream:
                    content = stream.read() if file.is_file() else _bounded(file.name, stream)
                yield from _unpacked(Source(file.name, content, collected=file != path))
        except FileNotFoundError as error:
            raise DataError(f"The file {path} does not exist. Check the path.") from error
        except _DAMAGED as error:
            reason = getattr(error, "strerror", None) or error
            raise DataError(
                f"Cannot read {path}: {reason}. Check that it is whole and that you may open it."
            ) from error


def _refuse_a_model(name: str, members: list[str]) -> None:
    """Its tables have dates and numbers, so its factors would pass for assets."""
    if {"loadings", "factor_covariance", "remainder"} <= {PurePath(member).stem for member in members}:
        raise DataError(f"{name} is a saved model, which load, risk and optimize take. Give the file of data here.")


def _is_data(path: PurePath) -> bool:
    return _ENDINGS.search(path.name) is not None and not path.name.startswith((".", "~$"))


def _bounded(name: str, stream: io.BufferedIOBase) -> bytes:
    whole = io.BytesIO()
    while piece := stream.read(1 << 24):
        require_size(name, whole.tell() + len(piece))
        whole.write(piece)
    return whole.getvalue()


def _unpacked(source: Source) -> Iterator[Source]:
    name, content = source.name, source.content
    if content.startswith(b"PK\x03\x04"):
        yield from _members(source)
        return
    if content.startswith(b"\x1f\x8b"):
        # The trailer states the size, so a file that is too large need not be unpacked, unless it is cut short.
        stated = int.from_bytes(content[-4:], "little")
        require_size(name, stated if stated < 1100 * len(content) else 0)
    for opening, unpack in _COMPRESSIONS.items():
        if re.match(opening, content, re.DOTALL):
            with unpack(io.BytesIO(content)) as stream:
                content = _bounded(name, stream)
            break
    yield replace(source, content=content)


def _members(source: Source) -> Iterator[Source]:
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        require_size(source.name, sum(member.file_size for member in archive.infolist()))
        names = sorted(archive.namelist())
        _refuse_a_model(source.name, names)
        if "[Content_Types].xml" in names or "mimetype" in names:
            for name in names:
                with archive.open(name) as part:
                    extent = _SHEET_EXTENT.search(part.read(4096))
                if extent:
                    require_size(source.name, cells=column_number(extent[1].decode()) * int(extent[2]))
            yield source
            return
        names = [name for name in names if _is_data(PurePath(name))]
        if not names:
            raise DataError(f"{source.name} holds no CSV, Excel or Parquet file. Check the archive.")
        for name in names:
            yield Source(name, archive.read(name), collected=source.collected or len(names) > 1)
