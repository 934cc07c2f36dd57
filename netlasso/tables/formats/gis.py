"""GeoPackages and zipped shapefiles. GDAL reads a checked copy, and its table goes on as GeoParquet."""

import io
import json
import re
import sqlite3
import tempfile
import warnings
import zipfile
import zlib
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pyarrow as pa
import pyarrow.parquet as pq

from netlasso.errors import Invalid, quoted
from netlasso.tables import crs
from netlasso.tables.expected import Shape
from netlasso.tables.formats import excel, parquet
from netlasso.tables.limits import check_unpacked
from netlasso.tables.schemas import FileFormat, ReadOptions
from netlasso.tables.table import Table

_SHAPEFILE = b"\0\0\x27\x0a"
_NEEDED_PARTS, _OTHER_PARTS = (".shp", ".shx", ".dbf"), (".prj", ".cpg")
_GEOMETRY = "geometry"


def read_zip(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    """A shapefile, or else a workbook."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        return excel.read(data, options, shape)
    members = {PurePosixPath(each.filename.lower()): each for each in archive.infolist()}
    layers = {
        PurePosixPath(member.filename).stem: path
        for path, member in members.items()
        if path.suffix == ".shp" and not path.name.startswith("._")
    }
    if not layers:
        return excel.read(data, options, shape)
    path = layers[_one_of(list(layers), options.sheet)]
    parts = {
        end: members[own] for end in _NEEDED_PARTS + _OTHER_PARTS if (own := path.with_suffix(end)) in members
    }
    if missing := [end for end in _NEEDED_PARTS if end not in parts]:
        raise Invalid(f"The shapefile lacks {quoted(missing)}. Zip all its files together.", field="file")
    check_unpacked(sum(member.file_size for member in parts.values()))
    try:
        files = {end: archive.read(member) for end, member in parts.items()}
    except zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, OSError:
        raise Invalid("The zip archive is damaged or has a password. Zip it again.", field="file") from None
    # GDAL tells a format by its content, and some formats are only links to other files.
    if not files[".shp"].startswith(_SHAPEFILE):
        raise Invalid(f"{quoted([path.name])} is not a shapefile. Export it again.", field="file")
    crs.refuse_references(files.get(".prj", b"").decode(errors="replace"))
    return _read(files, None, "shapefile", options, shape)


def read_geopackage(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    try:
        layers = _checked_layers(data)
    except sqlite3.Error, UnicodeError:
        raise Invalid(
            "This SQLite database is no GeoPackage, or it is damaged. Export it as a GeoPackage or CSV.",
            field="file",
        ) from None
    return _read({".gpkg": data}, _one_of(layers, options.sheet), "geopackage", options, shape)


def _checked_layers(data: bytes) -> list[str]:
    """Views, virtual tables and computed columns run SQL of the file's, which could open other files."""
    with closing(sqlite3.connect(":memory:")) as database:
        # A database in memory cannot be in WAL mode, which these two bytes declare.
        database.deserialize(data[:18] + b"\1\1" + data[20:])
        database.execute("PRAGMA trusted_schema = OFF")
        kinds = dict(database.execute("SELECT name, type FROM pragma_table_list"))
        trees = {
            name
            for name, sql in database.execute("SELECT name, sql FROM sqlite_schema")
            if _is_rtree(name, sql)
        }
        for name, kind in kinds.items():
            hidden = "SELECT 1 FROM pragma_table_xinfo(?) WHERE hidden"
            if name not in trees and (
                kind in ("view", "virtual") or database.execute(hidden, [name]).fetchone()
            ):
                raise Invalid(
                    f"The GeoPackage computes {quoted([name])} when it is read, and only stored tables are. "
                    "Export the layer to a new file.",
                    field="file",
                )
        for row in database.execute("SELECT * FROM gpkg_spatial_ref_sys"):
            crs.refuse_references(str(row))
        listed = (
            "SELECT table_name, data_type FROM gpkg_contents WHERE data_type IN ('features', 'attributes')"
        )
        layers = dict(database.execute(listed))
    return [name for name, kind in layers.items() if kind == "features" or "features" not in layers.values()]


def _is_rtree(name: str, sql: str | None) -> bool:
    """The spatial index, as the standard spells it."""
    return (
        re.fullmatch(rf'(?i)CREATE VIRTUAL TABLE "?{re.escape(name)}"? USING rtree\s*\([\w\s,]*\)', sql or "")
        is not None
    )


def _one_of(layers: list[str], asked: str | None) -> str:
    if asked in layers or (asked is None and len(layers) == 1):
        return asked or layers[0]
    detail = f"The file has the layers {quoted(layers, 30)}. Choose one with `sheet=`."
    raise Invalid(detail if layers else "The file has no layer of features.", field="sheet", sheets=layers)


def _read(
    files: dict[str, bytes], layer: str | None, format: FileFormat, options: ReadOptions, shape: Shape
) -> Table:
    """The first of `files` is opened. Their folder holds nothing else."""
    import pyogrio  # Slow to import.

    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        paths = [Path(folder, "layer").with_suffix(end) for end in files]
        for path, content in zip(paths, files.values(), strict=True):
            path.write_bytes(content)
        try:
            encoding = options.encoding if format == "shapefile" else None
            facts, rows = pyogrio.read_arrow(paths[0], layer=layer, encoding=encoding)
            rows.validate(full=True)
        except (RuntimeError, ValueError, OSError, pa.ArrowException) as error:
            cause = str(error).replace(folder, "").partition("\n")[0][:200]
            advice = "Export it again, or name the `encoding` of its text"
            raise Invalid(f"The {format} cannot be read ({cause}). {advice}.", field="file") from None
    own, note = facts["geometry_name"] or "wkb_geometry", {}
    if facts["geometry_type"]:
        name = own if _GEOMETRY in rows.column_names else _GEOMETRY
        rows = rows.rename_columns({own: name})
        note = {"geo": json.dumps({"columns": {name: {"crs": crs.as_json(crs.name_of(facts["crs"]))}}})}
    plain = pa.table({name: rows[name] for name in rows.column_names}, metadata=note)
    pq.write_table(plain, file := io.BytesIO(), compression="none")
    table = parquet.read(file.getvalue(), options, shape)
    return replace(table, reading=table.reading.model_copy(update={"format": format, "sheet": layer}))
