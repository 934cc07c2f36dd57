"""From an edge list to a graph, without the HTTP around it."""

import random
from collections import defaultdict
from io import BytesIO
from statistics import fmean

import pytest

from netlasso.edge_lists.build import read_edge_list
from netlasso.edge_lists.schemas import EdgeOptions
from netlasso.errors import Invalid


def build(text, **options):
    options = EdgeOptions(**options)
    graph, report = read_edge_list(BytesIO(text.encode()), options)
    ends = zip(graph.nodes.gather(graph.edges.source), graph.nodes.gather(graph.edges.target), strict=True)
    return dict(zip(ends, graph.edges.weight, strict=True)), report


@pytest.mark.parametrize(
    "text",
    [
        "1,2\n2,3",
        "1 2\n2 3",
        "  1    2\n2\t3  \n",
        "1\t2\r\n2\t3\r\n",
        "# Directed graph, saved once\n# Nodes: 3\n# FromNodeId\tToNodeId\n1\t2\n2\t3",
        "% sym unweighted\n% 2\n1 2\n% more\n2 3",
        "1,2\n# 7,8\n2,3",
        "#source,target\n1,2\n2,3",
        "from,to\n1,2\n2,3",
        "id1,id2\n1,2\n2,3",
        "left,right\n1,2\n2,3",
        "My roads\n\nSource,Target,Weight\n1,2,1\n2,3,1",
        "Ends,,Values\nsource,target,weight\n1,2,1\n2,3,1",
        "Weight,Target,Type,Source\n1,2,road,1\n1,3,road,2",
        ",source,target,weight\n0,1,2,1\n1,2,3,1",
        '[{"source": 1, "target": "2"}, {"source": 2, "target": 3, "weight": 1}]',
    ],
)
def test_every_edge_is_read(text):
    assert build(text)[0] == {("1", "2"): 1, ("2", "3"): 1}


@pytest.mark.parametrize(
    ("text", "first_edge"),
    [
        ("a,b\nc,d", ("a", "b")),
        ("u,v\nv,w", ("u", "v")),
        ("node1,node2\nnode3,node4", ("node1", "node2")),
        ("root,1\n2,3\n3,4", ("1", "root")),
        ("#tag,NA\n007,7", ("#tag", "NA")),
        ("#tag #other\n#a #b", ("#other", "#tag")),
        ("x^2,y\nz,y", ("x^2", "y")),
        ("{1F-2A},{3B}\n{4C},{3B}", ("{1F-2A}", "{3B}")),
        ("New York,San Jose\nSan Jose,El Paso", ("New York", "San Jose")),
        ("Doe, J\tRoe, A\nRoe, A\tPoe, E", ("Doe, J", "Roe, A")),
        ("1,2\n\nleft,right\n3,4", ("1", "2")),
        ("user_id,friend_id\nann,bob\ncy,di", ("ann", "bob")),
        ("node1,node2\nann,bob\ncy,di", ("ann", "bob")),
    ],
)
def test_the_first_edge_is_told_from_a_header(text, first_edge):
    assert first_edge in build(text)[0]
    assert build(text)[1].read.header == (first_edge == ("ann", "bob"))


def test_a_first_line_in_doubt_is_an_edge_with_a_warning():
    text = "person,pal\nann,bob\nbob,cy"
    assert "header=true" in build(text)[1].warnings[0]
    assert list(build(text, header=True)[0]) == [("ann", "bob"), ("bob", "cy")]


@pytest.mark.parametrize(
    ("text", "options", "weight"),
    [
        ("a,b,2.5", {}, 2.5),
        ("a;b;2,5\nb;c;1,5", {}, 2.5),
        ("a,b,2.5", {"weight": ""}, 1),
        ("a b 2.5 1700000000", {"weight": "column_3"}, 2.5),
        ("source,target,length\na,b,9", {"weight": "length", "weight_is": "similarity"}, 9),
        ("source,target,length\na,b,9", {"weight": ""}, 1),
        ("w,p,q\n4,a,b", {"source": "p", "target": "q", "weight": "w"}, 4),
    ],
)
def test_the_weight_column(text, options, weight):
    assert build(text, **options)[0]["a", "b"] == weight


@pytest.mark.parametrize(
    ("text", "options", "members"),
    [
        ("source,target,length\na,b,9", {}, {"field": "weight"}),
        ("# source,target,length\na,b,9", {}, {"field": "weight"}),
        ("p,q,length\na,b,9", {}, {"field": "weight"}),
        ("a b 1 1700000000", {}, {"field": "weight"}),
        (
            '[{"source": 1, "target": 2, "weight": 2}, {"source": 2, "target": 3, "wieght": 2}]',
            {},
            {"field": "weight"},
        ),
        ("source,target\na,b", {"weight": "w"}, {"field": "weight"}),
        ("source,target\na,b", {"source": "source", "target": "source"}, {"field": "target"}),
        ("k,p,q,weight\n0,a,b,1", {}, {"field": "source"}),
        ("1\n2\n3", {}, {"field": "source"}),
        ("a,b,1\nb,c,-1", {}, {"line": 2}),
        ("a,b,1\nb,c,NaN", {}, {"line": 2}),
        ("a,b,1\nb,c,inf", {}, {"line": 2}),
        ("a,b,1\nb,c,", {}, {"line": 2}),
        ("a,b,1\nb,c\nc,d,1", {}, {"line": 2}),
        ("a\nb,c\nc,d", {}, {"line": 1}),
        ("source,target\na,b\n,c", {}, {"line": 3, "column": "source"}),
        ("1 2 0,5\n2 3 1,5", {}, {"line": 1}),
        ("a,b,1e308\nb,a,1e308", {"duplicates": "sum"}, {"field": "duplicates"}),
    ],
)
def test_a_doubtful_edge_list_is_refused(text, options, members):
    with pytest.raises(Invalid) as caught:
        build(text, **options)
    assert caught.value.members.items() >= members.items()


def test_ids_that_only_look_alike_stay_apart_with_a_warning():
    edges, report = build("from,to\nSan Jose,Köln\nSan\u00a0Jose,Köln")
    assert len(edges) == 2
    assert "'San Jose'" in report.warnings[0]
    assert "'2'" in build("1,2.0\n2,3.0")[1].warnings[0]


def test_nodes_outlive_their_dropped_edges():
    edges, report = build("a,a,1\nb,c,0")
    assert edges == {}
    assert (report.self_loops, report.zero_weights, report.component_sizes) == (1, 1, [1, 1, 1])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("duplicates", "merge"), [("max", max), ("sum", sum), ("mean", fmean)])
def test_pairs_merge_as_a_dictionary_would_in_any_order(seed, duplicates, merge):
    rng = random.Random(seed)
    rows = [
        (*rng.choices("0123456789", k=2), rng.choice([0, rng.random(), rng.random()])) for _ in range(150)
    ]
    weights = defaultdict(list)
    for source, target, weight in rows:
        if source != target and weight:
            weights[min(source, target), max(source, target)].append(weight)

    edges, report = build("\n".join(f"{u},{v},{w}" for u, v, w in rows), duplicates=duplicates)
    rng.shuffle(rows)
    turned, _ = build("\n".join(f"{v},{u},{w}" for u, v, w in rows), duplicates=duplicates)

    assert edges == pytest.approx({pair: merge(values) for pair, values in weights.items()})
    assert list(turned.items()) == list(edges.items())
    dropped = report.self_loops + report.zero_weights + report.repeated + report.reversed
    assert len(edges) + dropped == report.rows == 150
