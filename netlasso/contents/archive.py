"""The model file: a zip of `manifest.json` and an Arrow file for each part. Nothing in it is run."""

import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

import polars as pl
import pyarrow as pa

from netlasso.contents import checks
from netlasso.contents.contents import STEPS, Contents
from netlasso.contents.manifest import VERSION, Manifest
from netlasso.contents.parts import Spool, held
from netlasso.errors import Invalid, Refusal
from netlasso.limits import limits
from netlasso.output import Outlet
from netlasso.tables.limits import check_json, check_json_size

_MANIFEST, _SUFFIX = "manifest.json", ".arrow"
_BATCH_ROWS = 2**20
_FAULTS = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, pa.ArrowException),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
)


def write(contents: Contents) -> Iterator[bytes]:
    """The file, a piece at a time."""
    outlet = Outlet()
    with zipfile.ZipFile(outlet, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(_MANIFEST, "w") as member:
            member.write(contents.manifest.to_json().encode())
        for name in sorted(contents.parts):
            table = contents.parts[name]().rechunk().to_arrow(compat_level=pl.CompatLevel.oldest())
            with (
                archive.open(name + _SUFFIX, "w", force_zip64=True) as member,
                pa.ipc.new_file(member, table.schema) as writer,
            ):
                for batch in table.to_batches(_BATCH_ROWS):
                    writer.write_batch(batch)
                    yield outlet.take()
    yield outlet.take()


def read(file: IO[bytes]) -> Contents:
    """All of it is read and checked now, so the file may go afterwards."""
    try:
        with zipfile.ZipFile(file) as archive:
            # A member never yields more than the size that it declares.
            size = sum(member.file_size for member in archive.infolist())
            limits().check("max_model_bytes", size, "Unpacked, the model has {:,} bytes", "Fit fewer steps")
            manifest, spool, parts = _read_manifest(archive), Spool(), {}
            for member in archive.infolist():
                if (name := member.filename.removesuffix(_SUFFIX)) != member.filename:
                    frame = _read_part(archive, member)
                    parts[name] = spool.put(frame) if name.startswith(STEPS) else held(frame)
        contents = Contents(manifest, parts)
        checks.check(contents)
    except Refusal:
        raise
    except _FAULTS as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")[:200]
        cause = f"it lacks {cause}" if isinstance(error, KeyError) else cause
        raise Invalid(
            f"This is not a model file, or it is cut off or damaged ({cause}). Save or download it again, "
            "and with curl send it by `--data-binary`.",
            field="file",
        ) from None
    return contents


def _read_manifest(archive: zipfile.ZipFile) -> Manifest:
    if _MANIFEST not in archive.namelist():
        raise KeyError(_MANIFEST)
    check_json_size(archive.getinfo(_MANIFEST).file_size)
    check_json(text := archive.read(_MANIFEST))
    if (version := json.loads(text)["version"]) > VERSION:
        raise Invalid(
            f"A newer netlasso has written this model, in version {version} of the format, and this one "
            f"reads up to version {VERSION}. Upgrade netlasso.",
            field="file",
            version=version,
        )
    if b"\\u0000" in text.replace(b"\\\\", b""):
        raise ValueError("its manifest holds a NUL character")
    return Manifest.model_validate_json(text)


def _read_part(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> pl.DataFrame:
    reader, size = pa.ipc.open_file(archive.read(member)), 0
    if not all(pa.types.is_primitive(kind) or kind == pa.large_string() for kind in reader.schema.types):
        raise ValueError(f"{member.filename} holds other than numbers and text")
    batches = []
    for number in range(reader.num_record_batches):
        batches.append(batch := reader.get_batch(number))
        batch.validate(full=True)
        # Compression of its own would escape the limit on size.
        if (size := size + max(batch.nbytes, len(batch) // 8)) > member.file_size:
            raise ValueError(f"{member.filename} is packed twice")
    return pl.DataFrame(pa.Table.from_batches(batches, reader.schema))
