"""Formats that declare their nodes: Matrix Market, GraphML and node-link JSON."""

import io
import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from tests.tables.files import feature, geojson, problem, read_graph

BANNER = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize("layout", ["coordinate", "array", "pattern"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("seed", range(2))
def test_what_scipy_writes_is_read_back(layout, symmetry, seed):
    rng = np.random.default_rng(seed)
    matrix = rng.lognormal(0, 9, (12, 12)) * (rng.random((12, 12)) < 0.1)
    if symmetry == "symmetric":
        matrix += matrix.T
    file = io.BytesIO()
    written = matrix if layout == "array" else scipy.sparse.coo_array(matrix)
    scipy.io.mmwrite(file, written, field="pattern" if layout == "pattern" else "real", symmetry=symmetry)

    edges, nodes, _ = read_graph(file.getvalue(), duplicates="sum")

    given = (matrix > 0) * 1.0 if layout == "pattern" else matrix
    expected = given if symmetry == "symmetric" else given + given.T
    pairs = zip(*np.nonzero(np.triu(expected, 1)), strict=True)
    assert edges == {tuple(sorted([str(u + 1), str(v + 1)])): expected[u, v] for u, v in pairs}
    assert sorted(map(int, nodes)) == list(range(1, 13))


@pytest.mark.parametrize(
    "data",
    [
        f"{BANNER} real symmetric\r\n%a b c\r\n\r\n  3\t3 1 \r\n%more\r\n02\t1  1.5\r\n".encode("utf-16"),
        b"%MatrixMarket Matrix Coordinate Real General\r3 3 1\r1 2 1.5",
    ],
    ids=["windows", "one percent sign"],
)
def test_a_matrix_is_read_however_it_is_spaced(data):
    assert read_graph(data)[:2] == ({("1", "2"): 1.5}, ["1", "2", "3"])


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("real general\n3 3 2\n1 2 1\n", 3, "announces 2"),
        ("real general\n3 3 1\n1 2 1\n2 3 1\n", 4, "announces 1"),
        ("real general\n%\n3 3 2\n1 2 1\n2 3 -1\n", 5, "negative"),
        ("real general\n3 3 3\n1 2 1\n2 3\n1 3 1\n", 4, "2 cells"),
        ("real general\n3 3 1\n1 2 1x\n", 3, "not a finite number"),
        ("pattern general\n3 3 1\n0 2\n", 3, "from 1 to 3"),
        ("pattern general\n3 3 1\n1 4\n", 3, "from 1 to 3"),
        ("pattern general\n3 3 1\n1 2 5\n", 3, "has 3 numbers"),
        ("pattern general\n3 4 1\n1 2\n", 2, "square"),
        ("pattern general\n3 3 0\n", 2, "no entries"),
        ("pattern general\n", 2, "header"),
        ("complex hermitian\n3 3 1\n2 1 1 1\n", 1, "complex"),
        ("real skew-symmetric\n3 3 1\n2 1 1\n", 1, "skew"),
    ],
)
def test_a_faulty_matrix_is_refused_with_its_line(text, line, cause):
    refused = problem(read_graph, f"{BANNER} {text}")
    assert (refused["line"], cause in refused["detail"]) == (line, True), refused


def graphml(content, keys='<key id="w" for="edge" attr.name="weight"/>'):
    namespaces = 'xmlns="http://graphml.graphdrawing.org/xmlns" xmlns:y="http://www.yworks.com/xml/graphml"'
    return f"<graphml {namespaces}>{keys}\n<graph>\n{content}</graph></graphml>"


def edge(source, target, **data):
    values = "".join(f'<data key="{key}">{value}</data>' for key, value in data.items())
    return f'<edge source="{source}" target="{target}">{values}</edge>\n'


def test_graphml_keeps_lone_nested_and_undeclared_nodes():
    keys = """<key id="i" for="edge" attr.name="weight" attr.type="long"/>
        <key id="f" for="edge" attr.name="weight" attr.type="double"/>
        <key id="n" for="node" attr.name="weight"><default>9</default></key>
        <key id="look" for="edge" yfiles.type="edgegraphics"/>"""
    content = f"""<node id="lone"><data key="n">7</data></node><!-- <node id="gone"/> -->
        <node id="a&amp;b"><graph><node id="in"/>{edge("in", "a&amp;b", i=2)}</graph></node>
        {edge("in", "x", f="<![CDATA[0.5]]>")}{edge("x", "y", look='<y:Line/><node id="drawn"/>')}"""
    edges, nodes, report = read_graph(graphml(content, keys))
    assert edges == {("a&b", "in"): 2, ("in", "x"): 0.5, ("x", "y"): 1}
    assert (nodes, report.isolated_nodes) == (["a&b", "in", "lone", "x", "y"], 1)


def test_a_graphml_attribute_is_the_weight_only_by_name():
    keys = '<key id="d0" attr.name="length"><default>3</default></key>'
    text = graphml(edge("a", "b", d0=2) + edge("b", "c"), keys)
    assert problem(read_graph, text)["field"] == "weight"
    assert read_graph(text, weight="length", weight_is="similarity")[0] == {("a", "b"): 2, ("b", "c"): 3}


def test_graphml_nodes_can_go_by_an_attribute():
    def text(*names):
        nodes = [f'<node id="n{n}"><data key="v">{name}</data></node>\n' for n, name in enumerate(names)]
        return graphml("".join(nodes) + edge("n0", "n1"), '<key id="v" for="node" attr.name="name"/>')

    assert read_graph(text("007", "b", "c"), node="name")[:2] == ({("007", "b"): 1}, ["007", "b", "c"])
    assert problem(read_graph, text("a", "a"), node="name")["line"] == 4
    assert "They have 'name'" in problem(read_graph, text("a", "b"), node="label")["detail"]
    assert problem(read_graph, "n0,n1", node="name")["field"] == "node"


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "windows-1252"])
def test_graphml_is_read_in_the_encoding_that_it_declares(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?>{graphml(edge("Zoë", "a"))}'
    assert read_graph(text.encode(encoding))[1] == ["Zoë", "a"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (edge("b", "c", w=-1), "negative"),
        (edge("b", "c", w=""), "missing"),
        ('<edge source="a"/>', "no `target`"),
        ("<node/>", "no `id`"),
        ("<hyperedge/>", "hyperedge"),
        ("</graph><graph>", "second graph"),
        ("<edge>", "not valid XML"),
        (edge("&unknown;", "c"), "undefined entity"),
        ('<edge source="a" target="b"><data key="w">1</data><data key="w">2</data></edge>', "second"),
    ],
)
def test_faulty_graphml_is_refused_with_its_line(content, cause):
    refused = problem(read_graph, graphml(edge("a", "b") + content))
    assert (refused["line"], cause in refused["detail"]) == (4, True), refused


@pytest.mark.parametrize("key", ["links", "edges"])
def test_node_link_json_keeps_its_lone_nodes(key):
    def text(*ends):
        nodes = [{"id": 7, "color": [0]}, {"id": "a"}, {"id": "lone"}]
        links = [{"source": ends[0], "target": ends[1], "weight": 2}]
        return json.dumps({"directed": False, "graph": {}, "nodes": nodes, key: links})

    assert read_graph(text(7, "a"))[:2] == ({("7", "a"): 2}, ["7", "a", "lone"])
    assert "no node has this `id`" in problem(read_graph, text(0, 1))["detail"]


def test_geojson_is_no_graph():
    assert "dataset" in problem(read_graph, geojson([feature({"a": 1, "b": 2})]))["detail"]
