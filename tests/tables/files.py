"""What the tests of file formats share: a writer for each format, and the calls that read them back."""

import codecs
import gzip
import io
import json
from io import BytesIO
from xml.etree import ElementTree

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from app.web.problems import respond
from netlasso.edge_lists.build import read_edge_list
from netlasso.edge_lists.schemas import EdgeOptions
from netlasso.errors import Refusal
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions
from tests.service.jobs import as_csv

IDS = ["007", "NA", "#tag", "a/b", "Zoë", "9007199254740993", "=1+1", "<script>"]


def read(data, **options):
    return read_table(data.encode() if isinstance(data, str) else data, ReadOptions(**options))


def texts(table):
    return list(zip(*map(table.text, table.columns), strict=True))


def read_graph(data, **options):
    """The weights by pair, the nodes and the report."""
    options, data = EdgeOptions(**options), data.encode() if isinstance(data, str) else data
    graph, report = read_edge_list(BytesIO(data), options)
    ends = zip(graph.nodes.gather(graph.edges.source), graph.nodes.gather(graph.edges.target), strict=True)
    return dict(zip(ends, graph.edges.weight, strict=True)), graph.nodes.to_list(), report


def problem(action, *arguments, **options):
    with pytest.raises(Refusal) as caught:
        action(*arguments, **options)
    error = caught.value
    return {"status": respond(error).status_code, "detail": error.detail, **error.members}


def objects(header, rows):
    return [dict(zip(header, row, strict=True)) for row in rows]


def json_lines(header, rows):
    return "".join(f"{json.dumps(row)}\n" for row in objects(header, rows)).encode()


def parquet(columns, **options):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, **options)
    return file.getvalue()


def xlsx(sheets, edit=lambda workbook: None):
    file = io.BytesIO()
    options = {"in_memory": True, "strings_to_formulas": False, "default_date_format": "dd/mm/yy hh:mm"}
    with xlsxwriter.Workbook(file, options) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        edit(workbook)
    return file.getvalue()


def xls(sheets):
    file, workbook = io.BytesIO(), xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.add_sheet(name)
        for number, row in enumerate(rows):
            for place, cell in enumerate(row):
                sheet.write(number, place, cell)
    workbook.save(file)
    return file.getvalue()


def feature(properties, coordinates=(1, 2), **members):
    geometry = coordinates and {"type": "Point", "coordinates": coordinates}
    return {"type": "Feature", "properties": properties, "geometry": geometry} | members


def geojson(features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features} | members).encode()


def graphml(header, rows, nodes=()):
    root = ElementTree.Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    for name in header[2:]:
        ElementTree.SubElement(root, "key", {"id": f"d_{name}", "for": "edge", "attr.name": name})
    graph = ElementTree.SubElement(root, "graph", edgedefault="undirected")
    for node in dict.fromkeys([*nodes, *(end for row in rows for end in row[:2])]):
        ElementTree.SubElement(graph, "node", id=node)
    for source, target, *cells in rows:
        edge = ElementTree.SubElement(graph, "edge", source=source, target=target)
        for name, cell in zip(header[2:], cells, strict=True):
            ElementTree.SubElement(edge, "data", key=f"d_{name}").text = str(cell)
    ElementTree.indent(root)
    return ElementTree.tostring(root, "utf-8", xml_declaration=True)


# Each takes a header and rows.
WRITERS = {
    "csv": lambda header, rows: as_csv(header, rows).encode(),
    "csv.gz": lambda header, rows: gzip.compress(as_csv(header, rows).encode(), mtime=0),
    "json": lambda header, rows: json.dumps(objects(header, rows), indent=1).encode(),
    "jsonl": json_lines,
    "jsonl from windows": lambda *table: codecs.BOM_UTF8 + json_lines(*table).replace(b"\n", b"\r\n"),
    "jsonl.gz": lambda *table: gzip.compress(json_lines(*table), mtime=0),
    "parquet": lambda header, rows: parquet(dict(zip(header, zip(*rows, strict=True), strict=True))),
    "xlsx": lambda header, rows: xlsx({"Data": [header, *rows]}),
    "xls": lambda header, rows: xls({"Data": [header, *rows]}),
}
TABLE_WRITERS = WRITERS | {"geojson": lambda *table: geojson([feature(row) for row in objects(*table)])}
GRAPH_WRITERS = WRITERS | {"graphml": graphml}
