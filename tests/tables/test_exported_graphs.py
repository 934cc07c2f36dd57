"""Graphs as other programs write them: the right edges, or a refusal whose advice leads to those."""

import csv
import io
import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import netlasso
from tests.tables.files import problem, read_graph, xlsx

PAIRS = [("a", "b"), ("b", "c"), ("a", "d")]
NUMBERED = [(f"{n}", f"{n + 1}") for n in range(11, 18)]
WEIGHTS = {("a", "b"): 2.5, ("b", "c"): 1, ("a", "d"): 3}
NODES = ["a", "b", "c", "d", "lone"]
MATRIX = nx.to_pandas_adjacency(
    nx.Graph({"lone": {}} | {u: {v: {"weight": w} for (s, v), w in WEIGHTS.items() if s == u} for u in "ab"}),
    NODES,
)


def lines(header, row, pairs):
    return header + "".join(row.format(n=n, m=n + 1, u=u, v=v) + "\n" for n, (u, v) in enumerate(pairs))


@pytest.mark.parametrize("pairs", [PAIRS, NUMBERED], ids=["words", "numbers"])
@pytest.mark.parametrize(
    ("header", "row"),
    [
        (",source,target\n", "{n},{u},{v}"),
        (",left,right\n", "{n},{u},{v}"),
        (",0,1\n", "{n},{u},{v}"),
        (",left,right,weight\n", "{n},{u},{v},1"),
        ("Unnamed: 0,left,right\n", "{n},{u},{v}"),
        ('"","V1","V2"\n', '"{m}","{u}","{v}"'),
        ('"V1" "V2"\n', '"{m}" "{u}" "{v}"'),
        ("edge_id,left,right\n", "e{n},{u},{v}"),
        ("~relationship_id,~start_node_id,~end_node_id,~relationship_type\n", "{n},{u},{v},KNOWS"),
        ("~id,~from,~to,~label\n", "e{n},{u},{v},knows"),
        (":TYPE,:START_ID(Person),:END_ID(Person)\n", "KNOWS,{u},{v}"),
        ("id,node1,node2,weight\n", "{n},{u},{v},1"),
        ("name\tinteraction\tother\n", "{u}\tpp\t{v}"),
        ("", "{u} pp {v}"),
        ("", "{u}\tinteracts with\t{v}"),
    ],
)
def test_the_ends_are_found_beside_an_index_an_id_or_a_relation(header, row, pairs):
    for options in ({}, {"weight": ""}):
        assert read_graph(lines(header, row, pairs), **options)[0] == dict.fromkeys(pairs, 1)


@pytest.mark.parametrize(
    ("header", "row"),
    [("", "{n},{u},{v}"), ("0,1\n", "{u},{v}"), ("", "{u} likes {v}"), ("id,left,right\n", "e{n},{u},{v}")],
)
def test_ids_that_are_words_show_the_ends_without_a_name(header, row):
    assert read_graph(lines(header, row, PAIRS))[0] == dict.fromkeys(PAIRS, 1)


@pytest.mark.parametrize(
    ("header", "row", "pairs", "ends"),
    [
        ("", "{n},{u},{v}", NUMBERED, ("column_2", "column_3")),
        ("", "e{n},{u},{v}", PAIRS, ("column_2", "column_3")),
        (",left,right\n", "e{n},{u},{v}", PAIRS, ("left", "right")),
        ("year,left,right\n", "2024,{u},{v}", NUMBERED, ("left", "right")),
        ("id,left,right\n", "{n},{u},{v}", NUMBERED, ("left", "right")),
        ("", "{u} likes {v}", NUMBERED, ("column_1", "column_3")),
        ("", "{u},likes,{v}", PAIRS, ("column_1", "column_3")),
        (",parent,share\n", "{u},{v},0.5", NUMBERED, ("column_1", "parent")),
    ],
)
def test_open_ends_are_asked_for_whatever_the_weight(header, row, pairs, ends):
    text = lines(header, row, pairs)
    assert problem(read_graph, text)["field"] == problem(read_graph, text, weight="")["field"] == "source"
    assert read_graph(text, source=ends[0], target=ends[1], weight="")[0] == dict.fromkeys(pairs, 1)


def test_asking_for_the_ends_mentions_a_header_that_passed_for_an_edge():
    text = lines("road,here,there\n", "r{n},{u},{v}", PAIRS)
    assert "`header=true`" in problem(read_graph, text)["detail"]
    assert "'road', 'here', 'there'. Line 2" in problem(read_graph, text, header=True)["detail"]
    assert read_graph(text, source="here", target="there", weight="")[0] == dict.fromkeys(PAIRS, 1)


def test_an_index_is_never_the_weight():
    edges = read_graph(lines("", "{n},{u},{v}", NUMBERED), source="column_2", target="column_3")[0]
    assert edges == dict.fromkeys(NUMBERED, 1)


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1 2 3\n2 3 1\n3 1 2\n", {}, {("1", "2"): 3, ("2", "3"): 1, ("1", "3"): 2}),
        ("0 1 5\n1 2 3\n2 3 9\n3 4 1\n4 5 7\n5 6 2\n", {}, 6),
        ("ann film 5\nbob film 3\n", {}, {("ann", "film"): 5, ("bob", "film"): 3}),
        ("id,parent,note\nb,a,old\nc,b,new\n", {"weight": ""}, {("a", "b"): 1, ("b", "c"): 1}),
        ("New York City,San Jose\nNew York City,El Paso\n", {}, 2),
    ],
)
def test_a_plain_edge_list_is_taken_for_nothing_else(text, options, expected):
    edges = read_graph(text, **options)[0]
    assert expected in (edges, len(edges))


def test_the_header_that_r_leaves_short_is_not_to_be_removed():
    assert "row names" in problem(read_graph, "from to\n1 a b\n2 b c\n")["detail"]


def test_sif_lists_several_targets_and_lone_nodes():
    edges, nodes, report = read_graph("a pp b d\nb pd c\nlone\n")
    assert (edges, nodes, report.read.format) == (dict.fromkeys(PAIRS, 1), NODES, "sif")
    assert problem(read_graph, "a pp b\n" * 700 + "c pp\n")["line"] == 701


@pytest.mark.parametrize(
    "data",
    [
        MATRIX.to_csv(),
        MATRIX.to_csv(sep=";", decimal=","),
        MATRIX.to_csv(index_label="node"),
        MATRIX.to_csv(index=False),
        MATRIX.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
        MATRIX[NODES[::-1]].to_csv(),
        MATRIX.where(np.triu(MATRIX) > 0).to_csv(),
        MATRIX.rename_axis("node").to_parquet(),
        xlsx({"A": [[None, *NODES], *MATRIX.reset_index().values.tolist()]}),
    ],
    ids=["pandas", "semicolons", "corner", "no index", "r", "another order", "triangle", "parquet", "xlsx"],
)
def test_an_adjacency_matrix_is_read(data):
    edges, nodes, report = read_graph(data)
    assert (edges, nodes, report.read.is_matrix) == (WEIGHTS, NODES, True)


def test_a_matrix_with_numbers_for_labels_or_none():
    frame = pd.DataFrame(MATRIX.to_numpy())
    expected = {("0", "1"): 2.5, ("1", "2"): 1, ("0", "3"): 3}
    for text in (frame.to_csv(), frame.to_csv(index=False), frame.add_prefix("X").to_csv()):
        assert read_graph(text)[0] == expected
    edges, _, report = read_graph(frame.to_csv(index=False, header=False, sep=" "))
    assert edges == expected
    assert "0 to 4" in report.warnings[0]


def test_a_faulty_matrix_is_refused_as_one():
    assert "differ in 'lone'" in problem(read_graph, MATRIX[:4].to_csv(), weight="")["detail"]
    assert "same labels" in problem(read_graph, MATRIX.add_prefix("to ")[:3].to_csv(), weight="")["detail"]
    assert problem(read_graph, MATRIX.replace(1, -1).to_csv())["line"] == 4


@pytest.mark.parametrize("delimiter", " ,\t")
def test_what_networkx_writes_is_read(delimiter):
    graph, file = nx.Graph(PAIRS), io.BytesIO()
    graph.add_edge("a", "b", weight=np.float64(2.5), color="a, b")
    graph.add_edge("a", "d", weight=3)
    nx.write_edgelist(graph, file, delimiter=delimiter)
    assert read_graph(file.getvalue())[0] == WEIGHTS


def test_networkxs_ids_are_never_cut_by_guess():
    assert read_graph("(0, 0) (0, 1) {}\n")[1] == ["(0, 0)", "(0, 1)"]
    for line in ("San Jose c {}", "b c", "b c {'weight': len('x')}"):
        assert problem(read_graph, f"a b {{}}\n{line}\n")["line"] == 2


@pytest.mark.parametrize("key", ["name", "id"])
def test_d3_links_count_the_nodes(key):
    links = [
        {"source": NODES.index(u), "target": NODES.index(v), "value": w} for (u, v), w in WEIGHTS.items()
    ]
    document = {"nodes": [{key: name, "code": name.upper()} for name in NODES], "links": links}
    assert read_graph(json.dumps(document))[:2] == (WEIGHTS, NODES)
    assert read_graph(json.dumps(document), node="code")[0]["A", "B"] == 2.5
    assert (
        "from 0 to 2"
        in problem(read_graph, json.dumps(document | {"nodes": document["nodes"][:3]}))["detail"]
    )
    assert "Two nodes" in problem(read_graph, json.dumps(document | {"nodes": [{key: "a"}] * 5}))["detail"]


@pytest.mark.parametrize("header", ["5", '0 5 "my map" ID'])
@pytest.mark.parametrize("after_island", ["\n", ""])
def test_gal_is_read_with_its_islands(header, after_island):
    text = f"{header}\na 2\nb d\nlone 0\n{after_island}b 2\na c\nc 1\nb\nd 1\na\n"
    assert read_graph(text)[:2] == (dict.fromkeys(PAIRS, 1), NODES)
    assert "announces 5" in problem(read_graph, text.removesuffix("d 1\na\n"))["detail"]
    assert problem(read_graph, text.replace("b d", "b"))["line"] == 3


def test_gwt_may_hold_distances():
    text = "0 5 map.shp ID\na b   2.5\nb c   1\na d   3\n"
    assert problem(read_graph, text)["field"] == "weight_is"
    edges, _, report = read_graph(text, weight_is="similarity")
    assert (edges, report.warnings) == (WEIGHTS, ["Line 1 announces 5 nodes; the edges name 4."])
    assert read_graph("0 2 map ID\n1 2 1\n2 1 1\n")[0] == {("1", "2"): 1}


@pytest.mark.parametrize("name", ["distance", "Shape_Length", "travelTime", "cost", "dist_km"])
def test_a_column_named_like_a_distance_must_be_explained(name):
    text = f"from,to,{name}\na,b,4\n"
    assert "weight_is=distance" in problem(read_graph, text)["detail"]
    assert problem(read_graph, text, weight=name)["field"] == "weight_is"
    assert read_graph(text, weight=name, weight_is="similarity")[0] == {("a", "b"): 4}
    assert read_graph(text, weight_is="distance")[0] == {("a", "b"): 0.5}


@pytest.mark.parametrize("unit", [1, 1000])
def test_distances_become_weights_whatever_their_unit(unit):
    rows = [("a", "b", 0), ("b", "c", 1), ("c", "d", 3), ("d", "e", 9), ("e", "e", 99)]
    edges, _, report = read_graph("".join(f"{u},{v},{d * unit}\n" for u, v, d in rows), weight_is="distance")
    assert (list(edges.values()), report.distance_scale) == ([1, 0.75, 0.5, 0.25], 3 * unit)


def test_distances_are_neither_overlooked_nor_made_up():
    assert problem(read_graph, ",a,b,c\na,0,1,3\nb,1,0,2\nc,3,2,0\n")["field"] == "weight_is"
    assert problem(read_graph, "a,b\n", weight_is="distance")["field"] == "weight_is"
    assert read_graph("from,to,times_met\na,b,4\n", weight="times_met")[0] == {("a", "b"): 4}


def test_the_library_reads_distances():
    frame = pd.DataFrame({"from": ["a", "b"], "to": ["b", "c"], "km": [1, 3]})
    assert netlasso.read_graph(frame, weight_is="distance").edges.weight.tolist() == [2 / 3, 0.4]


@pytest.mark.parametrize(
    ("name", "n_nodes", "n_edges"),
    [
        ("gephi_matrix.csv", 5, 3),
        ("pysal_baltim_k4.gwt", 211, 512),
        ("pysal_columbus.gal", 49, 118),
        ("vega_miserables.json", 77, 254),
    ],
)
def test_public_exports(data_dir, name, n_nodes, n_edges):
    edges, nodes, report = read_graph((data_dir / "table_formats" / name).read_bytes())
    assert (len(nodes), len(edges), report.warnings) == (n_nodes, n_edges, [])
