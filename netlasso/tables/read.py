"""Read a file as a table. Its content decides the format: clients label files carelessly."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from netlasso.errors import Invalid
from netlasso.tables import blanks, gzipped, points, totals
from netlasso.tables.expected import ROWS, Shape
from netlasso.tables.formats import (
    delimited,
    excel,
    gis,
    graphml,
    json_documents,
    matrix_market,
    neighbor_lists,
    networkx_edges,
    parquet,
)
from netlasso.tables.formats.lines import split_lines
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table

Reader = Callable[[bytes, ReadOptions, Shape], Table]

_HEAD_BYTES = 4096
# Each maps how a file starts to its reader, or to its name if it is not read. Any other is delimited text.
_BINARY: dict[bytes, Reader | str] = {
    rb"PAR[1E]\x15": parquet.read,
    rb"PK\x03\x04": gis.read_zip,
    rb"\xd0\xcf\x11\xe0": excel.read,
    rb"\0\0\x27\x0a\0{20}": "one part of a shapefile, whose files go together in a zip",
    rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "compressed by other than one gzip",
    rb"(?s).{257}ustar(?:\0|  \0)": "a tar archive",
    rb"ARROW1\0": "an Arrow or Feather file",
    rb"SQLite format 3\0": gis.read_geopackage,
    rb"%PDF-[0-9]": "a PDF document",
}
_TEXT: dict[bytes, Reader | str] = {
    # A CSV file can start with a GUID in braces, or with a name in brackets.
    rb"\{(?![\w-]+\})|\[\s*[\[{\]]": json_documents.read,
    rb"(?i)%+ ?MatrixMarket\s+(?:matrix|vector)": matrix_market.read,
    rb"(?i)<(?:!doctype html|(?:html|table|gexf)[\s>])": "HTML or GEXF",
    rb"<(?:\?xml|!--|!DOCTYPE|(?:\w+:)?graphml[\s>/])": graphml.read,
    rb"(?i)\*(?:vertices|network) ": "a Pajek network",
    rb'(?:Creator "[^"]*"\s*)?(?:Version \S+\s*)?graph\s*\[': "a GML graph",
    rb"(?:strict )?(?:di)?graph[^\n,;{]*\{": "a Graphviz graph",
}
# These have no signature, and are told by their first lines.
_GRAPHS: dict[Callable[[Sequence[str]], bool], Reader] = {
    networkx_edges.recognizes: networkx_edges.read,
    neighbor_lists.is_gal: neighbor_lists.read_gal,
    neighbor_lists.is_gwt: neighbor_lists.read_gwt,
    neighbor_lists.is_sif: neighbor_lists.read_sif,
}


def read_table(data: bytes, options: ReadOptions | None = None, shape: Shape = ROWS) -> Table:
    options = options or ReadOptions()
    is_gzipped = data.startswith(gzipped.SIGNATURE)
    if is_gzipped:
        data = gzipped.unpack(data)
    table = _choose_reader(data, shape)(data, options, shape)
    if not shape.is_edge_list:
        table = points.find_in_text(totals.drop(table))
    known = {"compression": "gzip" if is_gzipped else None, "date_order": options.date_order}
    if options.decimal:
        known |= {"decimal": options.decimal, "decimal_source": "given"}
    return blanks.empty(replace(table, reading=table.reading.model_copy(update=known)), options.missing)


def _choose_reader(data: bytes, shape: Shape) -> Reader:
    head = data[:_HEAD_BYTES]
    # The signatures are ASCII, which is how they look in UTF-16 and UTF-32 without the NULs.
    text = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe\x1e \t\r\n")
    for start, signatures in ((head, _BINARY), (text, _TEXT)):
        for signature, reader in signatures.items():
            if not re.match(signature, start):
                continue
            if isinstance(reader, str):
                raise Invalid(
                    f"This file is {reader}, which cannot be read. Send CSV, Parquet, Excel, JSON, GeoJSON, "
                    "GeoPackage, a zipped shapefile, GraphML or Matrix Market, plain or in gzip.",
                    field="file",
                )
            return reader
    if not shape.is_edge_list:
        return delimited.read
    lines = [line.text for line in split_lines(text.decode(errors="replace"))[0]]
    whole = lines[:-1] if len(data) > len(head) and len(lines) > 1 else lines
    reader = next((reader for recognizes, reader in _GRAPHS.items() if recognizes(whole)), delimited.read)
    # Of these, only networkx's has columns to name.
    return delimited.read if shape.has_named_columns and reader is not networkx_edges.read else reader
