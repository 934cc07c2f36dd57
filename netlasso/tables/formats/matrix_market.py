"""Matrix Market: a square matrix as an edge list whose nodes are its row numbers, from 1.

SciPy reads the header. Its reader of the entries takes `1,5` for 1 and mirrors a symmetric matrix, so they
are read as the delimited text that they are, which also keeps their lines.
"""

import io
import re
from dataclasses import replace

import numpy as np
import polars as pl
import scipy.io

from netlasso.errors import Invalid, quoted
from netlasso.tables.charsets import decode
from netlasso.tables.expected import Shape
from netlasso.tables.formats import delimited
from netlasso.tables.formats.cells import row_numbers
from netlasso.tables.limits import check_unpacked
from netlasso.tables.schemas import Reading, ReadOptions
from netlasso.tables.table import Table

# What a declared node counts for: its id, and its places in the index and the components.
_NODE_BYTES = 64
_HEADER = re.compile(r"\s*+%+ ?\w+(?P<kind>[^\n]*+)(?:\s*+%[^\n]*+)*+\s*+(?P<size>[^\n]*+)")
_ENDS = ["source", "target"]


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    if not shape.is_edge_list:
        raise Invalid("A Matrix Market file is read as a graph. Send it to /v1/graphs.", field="file")
    text, encoding = decode(data, options.encoding)
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if (header := _HEADER.match(text)) is None:
        raise Invalid("Line 1 must start with `%%MatrixMarket matrix`.", line=1)
    line = header[0].count("\n") + 1
    n_nodes, n_entries, layout, field, symmetry = _describe(header, line)
    body = "\n" * (line - 1) + text[header.end() :]
    if not re.search(r"(?m)^[^\S\n]*[^\s%]", body):
        raise Invalid(f"The matrix has no entries after line {line}. A graph needs an edge.", line=line)
    table = delimited.read(body.encode(), delimited.BARE_COLUMNS, shape)

    names = ["weight"] if layout == "array" else _ENDS if field == "pattern" else [*_ENDS, "weight"]
    if len(table.columns) != len(names):
        raise Invalid(
            f"Line {table.line(0)} has {len(table.columns)} numbers, where an entry of a `{layout} {field}` "
            f"matrix has {len(names)}. Correct the first line.",
            line=table.line(0),
        )
    if layout == "array" and symmetry == "symmetric":
        n_entries = n_nodes * (n_nodes + 1) // 2
    if table.n_rows != n_entries:
        raise Invalid(
            f"Line {line} announces {n_entries:,} entries, but the file has {table.n_rows:,}, up to line "
            f"{table.line(-1)}. Send the whole file, or correct the count.",
            line=table.line(-1),
        )
    reading = Reading(format="matrix_market", encoding=encoding)
    table = replace(
        table, cells=table.cells.rename(dict(zip(table.columns, names, strict=True))), reading=reading
    )
    ends = _dense_ends(n_nodes, symmetry) if layout == "array" else _listed_ends(table, n_nodes)
    cells = ends.cast(pl.String).hstack(table.cells.drop(_ENDS, strict=False))
    return replace(table, cells=cells, nodes=row_numbers(n_nodes).cast(pl.String))


def _describe(header: re.Match[str], line: int) -> tuple[int, int, str, str, str]:
    kind, size = (" ".join(header[part].lower().split()) for part in ("kind", "size"))
    try:
        if not re.fullmatch(r"[0-9]{1,18}(?: [0-9]{1,18}){1,2}", size):
            raise ValueError(f"{quoted([size])} are not the matrix's sizes")
        plain = f"%%MatrixMarket {kind}\n{size}\n".encode("ascii", "replace")
        n_rows, n_columns, n_entries, layout, field, symmetry = scipy.io.mminfo(io.BytesIO(plain))
    except ValueError as error:
        raise Invalid(
            f"The Matrix Market header, which ends at line {line}, is not valid ({error}). Start like "
            "`%%MatrixMarket matrix coordinate real symmetric`, then give the rows, columns and entries.",
            line=line,
        ) from None
    if field == "complex" or symmetry not in ("general", "symmetric"):
        raise Invalid(
            f"A {field} {symmetry} matrix does not hold weights. Send real ones of 0 or more.", line=1
        )
    if n_rows != n_columns:
        raise Invalid(
            f"Line {line} declares a matrix of {n_rows:,} by {n_columns:,}, but a graph's is square. "
            "Send a bipartite graph as an edge list, with different ids on its two sides.",
            line=line,
        )
    check_unpacked(n_rows * _NODE_BYTES)
    return n_rows, n_entries, layout, field, symmetry


def _listed_ends(table: Table, n_nodes: int) -> pl.DataFrame:
    ends = table.cells.select(_ENDS).cast(pl.Int64, strict=False)
    for end in ends:
        if len(strays := (~end.is_between(1, n_nodes).fill_null(False)).arg_true()):
            reason = f"{quoted([table.text(end.name)[strays[0]]])} is not an index from 1 to {n_nodes}."
            raise table.refusal(end.name, strays[0], reason)
    return ends


def _dense_ends(n_nodes: int, symmetry: str) -> pl.DataFrame:
    """Entries come column by column, and a symmetric matrix leaves out those above the diagonal."""
    is_whole = symmetry == "general"
    columns, rows = np.divmod(np.arange(n_nodes**2), n_nodes) if is_whole else np.triu_indices(n_nodes)
    return pl.DataFrame({"source": rows + 1, "target": columns + 1})
