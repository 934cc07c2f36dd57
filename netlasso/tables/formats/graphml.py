"""GraphML: the edges with their attributes, and the nodes that the file declares."""

from dataclasses import dataclass, field
from xml.parsers import expat

import polars as pl

from netlasso.errors import Invalid, quoted
from netlasso.tables.expected import Shape
from netlasso.tables.formats.cells import clean_cells, clean_names
from netlasso.tables.limits import check_grid, check_nesting, check_width
from netlasso.tables.schemas import Reading, ReadOptions
from netlasso.tables.table import Table

_ENDS = ("source", "target")
_NAMESPACE = "http://graphml.graphdrawing.org/"


def read(data: bytes, options: ReadOptions, shape: Shape) -> Table:
    document = _Document.parse(data)
    if not shape.is_edge_list:
        raise Invalid("A GraphML file is read as a graph. Send it to /v1/graphs.", field="file")
    edges, nodes = document.edges, document.nodes
    if not edges.lines:
        raise Invalid("The GraphML file has no `edge`. A graph needs one.", field="file")
    ids = nodes.identifiers("id")
    ends = [edges.identifiers(end) for end in _ENDS]
    if shape.node_attribute is not None:
        ids, ends = _rename(document, shape.node_attribute, ids, ends)
    given = [name for name in edges.attribute_names() if name in edges.values or name in edges.defaults]
    check_grid(len(edges.lines), len(given) + len(ends))
    columns = ends + [edges.attribute(name, shape.defaults.get(name.lower())) for name in given]
    names = clean_names([*_ENDS, *(f"data.{name}" if name in _ENDS else name for name in given)])
    reading = Reading(format="graphml", encoding=document.encoding)
    cells = pl.DataFrame(dict(zip(names, columns, strict=True)))
    return Table(cells, pl.Series(edges.lines, dtype=pl.UInt32), reading, nodes=ids)


@dataclass
class _Elements:
    """All nodes or all edges."""

    tag: str
    own: dict[str, list[str | None]]
    lines: list[int] = field(default_factory=list)
    # By a key's id, its attribute's name. yEd's keys of shapes and colors have none.
    keys: dict[str, str | None] = field(default_factory=dict)
    defaults: dict[str, str] = field(default_factory=dict)
    # By an attribute's name, then by an element's number.
    values: dict[str, dict[int, str]] = field(default_factory=dict)

    def add(self, attributes: dict[str, str], line: int) -> int:
        for name, cells in self.own.items():
            cells.append(attributes.get(name))
        self.lines.append(line)
        return len(self.lines) - 1

    def attribute_names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.keys.values())))

    def attribute(self, name: str, default: str | None) -> pl.Series:
        values, default = self.values.get(name, {}), self.defaults.get(name, default)
        return clean_cells(
            pl.Series(name, [values.get(n, default) for n in range(len(self.lines))], pl.String)
        )

    def identifiers(self, name: str) -> pl.Series:
        ids = clean_cells(pl.Series(name, self.own[name], pl.String))
        self.refuse_first(ids.is_null(), f"has no `{name}`. Give it one.")
        return ids

    def refuse_first(self, is_faulty: pl.Series, reason: str) -> None:
        if is_faulty.any():
            line = self.lines[is_faulty.arg_true()[0]]
            raise Invalid(f"The {self.tag} on line {line} {reason}", line=line)


class _Document:
    """Collects what expat reports, without building a tree."""

    def __init__(self) -> None:
        self.nodes = _Elements("node", {"id": []})
        self.edges = _Elements("edge", {end: [] for end in _ENDS})
        self.encoding = "utf-8"
        self._by_tag = {"node": self.nodes, "edge": self.edges}
        # Each open element's tag and attributes, and its number if it is a node or an edge.
        self._open: list[tuple[str, dict[str, str], int]] = []
        self._text: list[str] = []
        self._has_graph = False
        self._parser = expat.ParserCreate(namespace_separator=" ")

    @classmethod
    def parse(cls, data: bytes) -> _Document:
        document = cls()
        parser = document._parser
        parser.buffer_text = True
        parser.XmlDeclHandler = document._declare
        parser.StartDoctypeDeclHandler = document._refuse_doctype
        parser.StartElementHandler = document._start
        parser.EndElementHandler = document._end
        parser.CharacterDataHandler = document._text.append
        try:
            parser.Parse(data, True)
        except expat.ExpatError as error:
            detail = f"Line {error.lineno} is not valid XML: {expat.ErrorString(error.code)}."
            raise Invalid(detail, line=error.lineno) from None
        except Invalid:
            raise
        except LookupError, ValueError:
            detail = f"The XML declares the encoding {quoted([document.encoding])}. Save it as UTF-8."
            raise Invalid(detail, line=1) from None
        return document

    def _declare(self, version: str, encoding: str | None, standalone: int) -> None:
        self.encoding = (encoding or self.encoding).lower()

    def _refuse_doctype(self, *details: object) -> None:
        raise self._refusal("has a DOCTYPE, whose entities could expand without bound. Remove it.")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        namespace, _, tag = name.rpartition(" ")
        parent = self._open[-1][0] if self._open else None
        if parent is None and tag != "graphml":
            raise self._refusal(f"opens the XML element {quoted([tag])}. Of XML, only GraphML is read.")
        # An extension, or the content of a value, may use any names.
        if parent in ("data", "") or (parent and namespace and not namespace.startswith(_NAMESPACE)):
            tag = ""
        check_nesting(len(self._open) + 1)
        number = 0
        if tag in self._by_tag:
            number = self._by_tag[tag].add(attributes, self._parser.CurrentLineNumber)
        elif tag == "key":
            for elements in self._owners(attributes):
                elements.keys[attributes.get("id", "")] = _attribute_name(attributes)
                check_width(len(elements.keys))
        elif tag == "graph" and parent == "graphml":
            if self._has_graph:
                raise self._refusal("starts a second graph. Send each in a file of its own.")
            self._has_graph = True
        elif tag == "hyperedge":
            raise self._refusal("has a hyperedge. Replace it by edges between two nodes.")
        self._open.append((tag, attributes, number))
        self._text.clear()

    def _end(self, name: str) -> None:
        tag, attributes, _ = self._open.pop()
        if tag not in ("data", "default"):
            return
        parent, parents_attributes, number = self._open[-1]
        if tag == "default" and parent == "key" and (named := _attribute_name(parents_attributes)):
            for elements in self._owners(parents_attributes):
                elements.defaults[named] = "".join(self._text)
        elif tag == "data" and parent in self._by_tag:
            elements, key = self._by_tag[parent], attributes.get("key", "")
            # Some writers do not declare their keys.
            if named := elements.keys.setdefault(key, key):
                check_width(len(elements.keys))
                values = elements.values.setdefault(named, {})
                if number in values:
                    raise self._refusal(f"gives one {parent} a second {quoted([named])}. Remove one.")
                values[number] = "".join(self._text)

    def _owners(self, key: dict[str, str]) -> list[_Elements]:
        return [elements for tag, elements in self._by_tag.items() if key.get("for", "all") in (tag, "all")]

    def _refusal(self, reason: str) -> Invalid:
        line = self._parser.CurrentLineNumber
        return Invalid(f"Line {line} {reason}", line=line)


def _attribute_name(key: dict[str, str]) -> str | None:
    return None if "yfiles.type" in key else key.get("attr.name", key.get("id"))


def _rename(
    document: _Document, attribute: str, ids: pl.Series, ends: list[pl.Series]
) -> tuple[pl.Series, list[pl.Series]]:
    """igraph and yEd number their nodes `n0`, `n1`, and keep the user's ids in an attribute."""
    nodes = document.nodes
    if attribute not in nodes.attribute_names():
        raise Invalid(
            f"The nodes have no attribute {quoted([attribute])}. "
            f"They have {quoted(nodes.attribute_names(), 30) or 'none'}.",
            field="node",
        )
    names = nodes.attribute(attribute, None)
    nodes.refuse_first(names.is_null(), f"has no {attribute!r}. Give it one.")
    nodes.refuse_first(~ids.is_first_distinct(), "has the `id` of another. Give each its own.")
    nodes.refuse_first(~names.is_first_distinct(), f"has the {attribute!r} of another. Give each its own.")
    for end in ends:
        document.edges.refuse_first(~end.is_in(ids.implode()), f"has a `{end.name}` that is not a node.")
    return names, [end.replace_strict(ids, names) for end in ends]
