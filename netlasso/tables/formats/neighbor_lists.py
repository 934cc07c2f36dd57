"""Graphs that list each node's neighbors: GeoDa's GAL and GWT, and Cytoscape's SIF.

libpysal reads the first two only from a path, needs geopandas, and names no line.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables.expected import Shape
from netlasso.tables.formats import delimited
from netlasso.tables.formats.lines import Line, read_lines
from netlasso.tables.schemas import Reading, ReadOptions
from netlasso.tables.table import Table

RELATION_NAME = re.compile(r"(?i)(?:^|[\W_])(?:interaction|relation|relationship|predicate|type|label)$")

# The number of nodes, alone or between a 0 and the names of the map and of its ids.
_NAME = r'(?:"[^"]*"|(?![0-9.]+(?:\s|$))\S+)'
_COUNT = re.compile(rf"(?:0\s+(?=[0-9]+\s+{_NAME}\s+{_NAME}$)|(?=[0-9]+$))([0-9]{{1,12}})\b")
_GAL_NODE = re.compile(r"(\S+)\s+([0-9]{1,12})")
_NUMBER = re.compile(r"[+\-]?[0-9.,]+(?:[eE][+\-]?[0-9]+)?")
_RELATION = re.compile(
    r"(?i)p[pdrm]|rc|cr|gl|mp"
    r"|(?:interacts|activates|inhibits|binds|regulates|controls|in-complex)(?:[ _-].*)?"
)
_LINES_PER_RELATION = 3


def is_gal(head: Sequence[str]) -> bool:
    return len(head) > 2 and bool(_COUNT.match(head[0]) and _GAL_NODE.fullmatch(head[1]))


def is_gwt(head: Sequence[str]) -> bool:
    return len(head) > 1 and bool(_COUNT.match(head[0])) and all(len(line.split()) == 3 for line in head[1:])


def is_sif(head: Sequence[str]) -> bool:
    """Between the nodes of each line stands a relation: a usual one, or one of a few that are no nodes."""
    rows = [row for row in _sif_cells(head) if len(row) > 1]
    if not rows or any(len(row) == 2 for row in rows) or RELATION_NAME.search(rows[0][1]):
        return False
    sources, relations = {row[0] for row in rows}, {row[1] for row in rows}
    targets = {cell for row in rows for cell in row[2:]}
    numbers = list(filter(_NUMBER.fullmatch, targets))
    are_weights = numbers and not ("".join(numbers).isdigit() and any(map(str.isdigit, sources)))
    if are_weights or relations & (sources | targets) or any(map(_NUMBER.fullmatch, relations)):
        return False
    return any(map(_RELATION.fullmatch, relations)) or (
        len(relations) <= max(1, len(rows) / _LINES_PER_RELATION)
        and all(len(row) == 3 for row in rows)
        and bool(sources & targets)
        and not numbers
        and not re.search('[,;|"]', "".join(head))
    )


def read_gal(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    (first, *lines), reading = read_lines(data, options, "gal")
    nodes, edges, rest = [], [], iter(lines)
    for line in rest:
        if not (node := _GAL_NODE.fullmatch(line.text)):
            raise _not_gal(line, "is not an id and its number of neighbors")
        nodes.append(node[1])
        if n_neighbors := int(node[2]):
            listed = next(rest, Line(line.number + 1, ""))
            if len(neighbors := listed.text.split()) != n_neighbors:
                raise _not_gal(listed, f"has {len(neighbors)} of the {n_neighbors} neighbors announced above")
            edges += [(listed.number, node[1], neighbor) for neighbor in neighbors]
    if len(nodes) != (n_nodes := _count(first)):
        raise _not_gal(first, f"announces {n_nodes:,} nodes, but the file has {len(nodes):,}")
    table = _table(edges, nodes, reading)
    if len(strays := (~table.text("target").is_in(nodes)).arg_true()):
        raise table.refusal("target", strays[0], "the GAL file has no such node. Give it lines of its own.")
    return table


def read_gwt(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    lines, reading = read_lines(data, options, "gwt")
    first, texts = lines[0], dict(lines[1:])
    body = "\n".join(texts.get(number, "") for number in range(1, lines[-1].number + 1))
    table = delimited.read(body.encode(), delimited.BARE_COLUMNS, shape)
    if len(table.columns) != 3:
        raise Invalid(f"Line {table.line(0)} is not two ids and a number, as in GWT.", line=table.line(0))
    cells = table.cells.rename(dict(zip(table.columns, ["source", "target", "weight"], strict=True)))
    warnings = table.warnings
    if (n_found := pl.concat([cells["source"], cells["target"]]).n_unique()) != _count(first):
        warnings += (f"Line {first.number} announces {_count(first):,} nodes; the edges name {n_found:,}.",)
    return replace(table, cells=cells, reading=reading, warnings=warnings)


def read_sif(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    lines, reading = read_lines(data, options, "sif")
    nodes, edges = [], []
    for line, (source, *others) in zip(lines, _sif_cells([line.text for line in lines]), strict=True):
        if len(others) == 1:
            detail = f"Line {line.number} of this SIF file has a relation and no second node. Complete it."
            raise Invalid(detail, line=line.number)
        nodes.append(source)
        edges += [(line.number, source, target) for target in others[1:]]
    return _table(edges, nodes, reading)


def _sif_cells(texts: Sequence[str]) -> Iterator[list[str]]:
    """In a file with tabs, a space belongs to its name."""
    gap = "\t" if any("\t" in text for text in texts) else None
    return (list(filter(None, map(str.strip, text.split(gap)))) for text in texts)


def _count(first: Line) -> int:
    if not (found := _COUNT.match(first.text)):
        raise Invalid(f"Line {first.number} does not give the number of nodes.", line=first.number)
    return int(found[1])


def _not_gal(line: Line, fault: str) -> Invalid:
    return Invalid(
        f"This file starts like GAL, but line {line.number} {fault}: {quoted([line.text])}. Send the whole "
        "file. If it has an edge on each line, remove the count from its top.",
        line=line.number,
    )


def _table(edges: list[tuple[int, str, str]], nodes: list[str], reading: Reading) -> Table:
    if not edges:
        raise Invalid("No node has a neighbor. A graph needs an edge.", field="file")
    frame = pl.DataFrame(edges, {"line": pl.UInt32, "source": pl.String, "target": pl.String}, orient="row")
    return Table(frame.drop("line"), frame["line"], reading, nodes=pl.Series(nodes))
