"""The model file: one zip of Parquet tables and a JSON manifest."""

import json
import zlib
from os import PathLike
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

import pyarrow as pa
import pyarrow.parquet as pq

from eigenrisk.errors import DataError
from eigenrisk.findings import listing
from eigenrisk.model.risk_model import RiskModel
from eigenrisk.model.stored_labels import Description
from eigenrisk.model.stored_tables import from_tables, to_tables
from eigenrisk.writing import whole_file, write_csv

FORMAT, VERSION = "eigenrisk model", 1
_MANIFEST = "manifest.json"
_REFIT = "Restore it from a copy, or fit the model again."


def save(model: RiskModel, path: str | PathLike[str]) -> None:
    """The same model always gives the same bytes, and a file that is there already is replaced whole or not at all."""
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
        archive.writestr(_entry(_MANIFEST), _manifest_text({**manifest, "crc32": checksums}))


def load(path: str | PathLike[str]) -> RiskModel:
    """Read a model that ``model.save`` or ``eigenrisk fit`` wrote. Nothing in the file is ever run."""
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


def _read(archive: ZipFile, path: str | PathLike[str]) -> RiskModel:
    manifest = _ours(archive.read(_MANIFEST)) if _MANIFEST in archive.namelist() else None
    if manifest is None:
        raise _foreign(path, "it has no eigenrisk manifest")
    if manifest["version"] > VERSION:
        raise DataError(
            f"{path} is in format version {manifest['version']}, and this eigenrisk reads up to version {VERSION}. "
            "Upgrade eigenrisk."
        )
    # Rows are read back by their order, so a table that was edited or sorted must not get through.
    checksums = {entry.filename: entry.CRC for entry in archive.infolist()}
    if changed := [name for name, checksum in manifest["crc32"].items() if checksums.get(name) != checksum]:
        raise DataError(f"{path} has been changed since it was saved, in {listing(changed)}. {_REFIT}")

    def read(name: str, columns: list[str] | None) -> pa.Table:
        buffer = pa.BufferReader(archive.read(f"{name}.parquet"))
        return pq.ParquetFile(buffer, read_dictionary=["asset", "factor"] if name == "loadings" else None).read(columns)

    return from_tables(manifest, read)


def export_csv(model: RiskModel, folder: str | PathLike[str]) -> None:
    """The manifest and every table but the history, which the user has already. The folder is made if need be."""
    manifest, tables = to_tables(model)
    target = Path(folder).expanduser()
    files = {target / f"{name}.csv": parts for name, parts in tables.items() if name not in ("history", "dates")}
    try:
        taken = [file.name for file in (*files, target / _MANIFEST) if file.exists()]
        if taken and not (_MANIFEST in taken and _ours((target / _MANIFEST).read_bytes())):
            raise DataError(f"{folder} already has {listing(taken)}, and not from a model. Choose another folder.")
        target.mkdir(exist_ok=True)
    except OSError as error:
        raise DataError(f"Cannot write to the folder {folder}: {error.strerror}. Choose another.") from error
    with whole_file(target / _MANIFEST) as draft:
        draft.write_text(_manifest_text(manifest))
    for file, parts in files.items():
        frame = pa.concat_tables(parts).to_pandas()
        write_csv(frame.set_index(frame.columns[0]), file)


def _entry(name: str) -> ZipInfo:
    entry = ZipInfo(name)
    entry.external_attr = 0o644 << 16
    return entry


def _manifest_text(manifest: Description) -> str:
    return json.dumps({"format": FORMAT, "version": VERSION, **manifest}, indent=2, allow_nan=False) + "\n"


def _ours(text: bytes) -> Description | None:
    try:
        manifest = json.loads(text)
    except ValueError:
        return None
    return manifest if isinstance(manifest, dict) and manifest.get("format") == FORMAT else None


def _foreign(path: str | PathLike[str], why: str) -> DataError:
    return DataError(
        f"{path} is not a model file: {why}. Make one with `eigenrisk fit PRICES -o model.zip` or model.save."
    )
