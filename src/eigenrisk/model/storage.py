"""The model file: one zip of Parquet tables and a JSON manifest."""

import json
import zlib
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.parquet as pq

from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.model.parts import ModelParts
from eigenrisk.model.stored_labels import Description
from eigenrisk.model.stored_tables import from_tables, to_tables
from eigenrisk.writing import require_ending, whole_file

FORMAT, VERSION = "eigenrisk model", 2
MANIFEST = "manifest.json"
_MOST_MANIFEST_BYTES = 1_000_000
_REFIT = "Restore it from a copy, or fit the model again."


def save(model: ModelParts, path: str | PathLike[str]) -> None:
    """The same model always gives the same bytes, and a file that is there already is replaced whole or not at all."""
    require_ending(path, "a model is written as a zip file", ".zip")
    manifest, tables = to_tables(model)
    with whole_file(path) as draft, ZipFile(draft, "w") as archive:
        for name, parts in tables.items():
            rest, buffer = iter(parts), pa.BufferOutputStream()
            first = next(rest)
            labels = [field.name for field in first.schema if field.type != pa.float64()]
            with pq.ParquetWriter(buffer, first.schema, use_dictionary=labels, store_schema=False) as writer:
                writer.write_table(first)
                for part in rest:
                    writer.write_table(part)
            archive.writestr(_entry(f"{name}.parquet"), memoryview(buffer.getvalue()))
        checksums = {entry.filename: entry.CRC for entry in archive.infolist()}
        archive.writestr(_entry(MANIFEST), manifest_text({**manifest, "crc32": checksums}))


def read(path: str | PathLike[str]) -> ModelParts:
    if not isinstance(path, str | PathLike):
        raise DataError(f"load needs the path of a model file, not {type(path).__name__}.")
    try:
        with Path(path).expanduser().open("rb") as file:
            if (start := file.read(2)) != b"PK":
                raise _foreign(path, "it is not a zip" if start else "it is empty")
            with ZipFile(file) as archive:
                return _read(archive, path)
    except DataError:
        raise
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Give the path of a model file.") from None
    except (BadZipFile, zlib.error, pa.ArrowException, EOFError, OSError, RuntimeError) as error:
        raise DataError(f"{path} is cut short or damaged ({error}). {_REFIT}") from error
    except (LookupError, TypeError, ValueError) as error:
        raise DataError(
            f"{path} is damaged: its manifest does not describe its tables ({error!r}). {_REFIT}"
        ) from error


def _read(archive: ZipFile, path: str | PathLike[str]) -> ModelParts:
    manifest = parsed_manifest(archive.open(MANIFEST)) if MANIFEST in archive.namelist() else None
    if manifest is None:
        raise _foreign(path, "it has no eigenrisk manifest, or one over 1 MB")
    if manifest["version"] > VERSION:
        raise DataError(
            f"{path} is in format version {manifest['version']}, and this eigenrisk reads up to version {VERSION}. "
            "Upgrade eigenrisk."
        )
    # Rows are read back by their order, so a table that was edited or sorted must not get through.
    checksums = {entry.filename: entry.CRC for entry in archive.infolist()}
    changed = [name for name, checksum in manifest["crc32"].items() if checksums.get(name) != checksum]
    # Version 1 has neither a table of notes nor a check of its manifest.
    if (manifest["version"] > 1 or "notes.parquet" in checksums) and manifest.pop("sha256", "") != _digest(manifest):
        changed.append(MANIFEST)
    if changed:
        raise DataError(f"{path} has been changed since it was saved, in {listing(changed)}. {_REFIT}")

    def table(name: str, columns: list[str] | None) -> pa.Table:
        buffer = pa.BufferReader(archive.read(f"{name}.parquet"))
        return pq.ParquetFile(buffer, read_dictionary=["asset", "factor"] if name == "loadings" else None).read(columns)

    return from_tables(manifest, table)


def _entry(name: str) -> ZipInfo:
    entry = ZipInfo(name)
    entry.external_attr = 0o644 << 16
    return entry


def manifest_text(manifest: Description) -> str:
    manifest = {"format": FORMAT, "version": VERSION, **manifest}
    return json.dumps({**manifest, "sha256": _digest(manifest)}, indent=2, allow_nan=False) + "\n"


def _digest(manifest: Description) -> str:
    return sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def parsed_manifest(file: IO[bytes]) -> Description | None:
    """None for a file that is no manifest of ours."""
    if len(text := file.read(_MOST_MANIFEST_BYTES + 1)) > _MOST_MANIFEST_BYTES:
        return None
    try:
        manifest = json.loads(text)
    except ValueError, RecursionError:
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _foreign(path: str | PathLike[str], why: str) -> DataError:
    return DataError(
        f"{path} is not a model file: {why}. Make one with `eigenrisk fit PRICES -o model.zip` or model.save."
    )
