"""A model's tables as a folder of CSV files, written all together or not at all."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from zlib import crc32

import pyarrow as pa

from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.model.parts import ModelParts
from eigenrisk.model.storage import MANIFEST, manifest_text, parsed_manifest
from eigenrisk.model.stored_tables import to_tables
from eigenrisk.writing import csv_bytes, is_among, whole_file

_NOT_EXPORTED = ("history", "dates", "notes")
"""The user has the first two already, and the manifest holds the notes."""


def export_csv(model: ModelParts, folder: str | PathLike[str], inputs: Iterable[Path | None] = ()) -> None:
    """The folder is made if need be. Only an earlier export is replaced, less what was edited or is in ``inputs``."""
    (manifest, tables), target = to_tables(model), Path(folder).expanduser()
    frames = {name: pa.concat_tables(parts).to_pandas() for name, parts in tables.items() if name not in _NOT_EXPORTED}
    files = {f"{name}.csv": csv_bytes(frame.set_index(frame.columns[0])) for name, frame in frames.items()}
    checksums = {name: crc32(content) for name, content in files.items()}
    files[MANIFEST] = manifest_text({**manifest, "crc32": checksums}).encode()
    with ExitStack() as stack:
        try:
            _require_nothing_lost(target, files, list(inputs))
            if not target.is_dir():
                target.mkdir()
                stack.callback(_remove_if_empty, target)
        except OSError as error:
            raise DataError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from error
        for name, content in files.items():
            stack.enter_context(whole_file(target / name)).write_bytes(content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _require_nothing_lost(folder: Path, files: dict[str, bytes], inputs: list[Path | None]) -> None:
    present = {name: (folder / name).read_bytes() for name in files if (folder / name).is_file()}
    if not (changing := [name for name in present if present[name] != files[name]]):
        return
    if (earlier := parsed_manifest(BytesIO(present.get(MANIFEST, b"")))) is None:
        raise DataError(f"{folder} already has {listing(changing)}, and not from a model. Choose another folder.")
    written = earlier.get("crc32", {})
    edited = [name for name in written if name in changing and written[name] != crc32(present[name])]
    if lost := edited or [name for name in changing if is_among(folder / name, inputs)]:
        why = "was edited after it was written" if edited else "is one of the inputs"
        raise DataError(
            f"In {folder}, {listing(lost)} {why}, and would be lost. Move it, or choose another folder.",
            code="overwrite",
        )
