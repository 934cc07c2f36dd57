"""Seeded fuzzing: what a library writes is read back exactly, and no damage ends in a crash."""

import json
import random
import struct

import pytest

from netlasso.errors import Refusal
from tests.tables.files import (
    GRAPH_WRITERS,
    IDS,
    TABLE_WRITERS,
    feature,
    geojson,
    graphml,
    parquet,
    read,
    read_graph,
)

# A longer search sets these higher.
SEEDS, DAMAGES = range(2), 20

WORDS = [*IDS, "a,b", "a;b", 'say "hi"', "two\nlines", "back\\", "[{", "東京", "😀", "&amp;", "1.0", "true"]
EDGES = ["source", "target", "weight"], [["a", "b", 1.5], ["b", "007", 2.0], ["007", "Zoë", 3.0]]
NODE_LINK = {"nodes": [{"id": "a"}, {"id": 1}], "links": [{"source": "a", "target": 1}]}
COLLECTION = json.loads(
    geojson([feature({"y": 1, "t": []}, id=1), feature({"id": "a"})], crs={"properties": {"name": "CRS84"}})
)
SAMPLES = {name: write(*EDGES) for name, write in (TABLE_WRITERS | GRAPH_WRITERS).items()} | {
    "plain parquet": parquet({"source": ["a"], "target": [1], "weight": [2.5]}, compression="none"),
    "sparse matrix": b"%%MatrixMarket matrix coordinate real symmetric\n%\n3 3 2\n2 1 1.5\n3 2 2\n",
    "dense matrix": b"%%MatrixMarket matrix array real general\n2 2\n0\n1\n2\n0\n",
    "networkx": b"a b {'weight': 2.5}\nb 007 {}\n",
    "sif": b"a pp b c\nb pd c\nlone\n",
    "gal": b"0 3 map id\n1 1\n2\n2 1\n1\n3 0\n\n",
    "gwt": b"0 3 map id\n1 2 1\n2 3 1\n",
    "adjacency matrix": b",a,b,c\na,0,1,0\nb,1,0,2\nc,0,2,0\n",
    "notes": b"id,y,WKT\n,m,\na,1,POINT (1 2)\nb,2,POINT (3 4)\n\nSource: me\n",
    "node-link": json.dumps(NODE_LINK).encode(),
    "graphml with defaults": graphml(*EDGES).replace(b'"weight" />', b'"weight"><default>1</default></key>'),
}


def any_float(rng):
    while not 1e-300 < (value := struct.unpack("d", rng.randbytes(8))[0]) < 1e300:
        pass
    # A workbook is written with 16 digits.
    return float(f"{rng.choice([value, rng.randint(1, 9999) / 1000, rng.randint(1, 99)]):.15g}")


def any_word(rng):
    return "".join(rng.choices(WORDS, k=rng.randint(1, 2)))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", TABLE_WRITERS)
def test_a_table_is_read_back_exactly(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    rows = [[any_word(rng), rng.choice([any_word(rng), None]), -any_float(rng)] for _ in range(30)]
    table = read(TABLE_WRITERS[kind](["id", "note", "y"], rows))
    assert list(map(list, zip(table.text("id"), table.text("note"), table.numbers("y"), strict=True))) == rows


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", GRAPH_WRITERS)
def test_a_graph_is_read_back_exactly(kind, seed):
    rng = random.Random(f"{kind}{seed}")
    pairs = [sorted({any_word(rng), any_word(rng)}) for _ in range(30)]
    edges = {tuple(pair): any_float(rng) for pair in pairs if len(pair) == 2}
    data = GRAPH_WRITERS[kind](EDGES[0], [[*pair, weight] for pair, weight in edges.items()])
    assert read_graph(data)[0] == edges


def is_read(data):
    """Either way is fine. Any error but a refusal fails the test."""
    outcomes = []
    for action in (read_graph, summarize):
        try:
            action(data)
            outcomes.append(True)
        except Refusal:
            outcomes.append(False)
    return any(outcomes)


def summarize(data):
    table = read(data)
    table.reading.model_dump_json()
    assert table.cells.height == table.n_rows > 0
    assert table.summary(table.columns[-1]).missing <= table.n_rows


@pytest.mark.thorough
@pytest.mark.parametrize("kind", [kind for kind in SAMPLES if kind != "csv"])
def test_a_damaged_file_is_read_or_refused(kind):
    rng, sample = random.Random(kind), SAMPLES[kind]
    assert is_read(sample)
    # Each workbook starts a process.
    for _ in range(DAMAGES // 10 if "xls" in kind else DAMAGES):
        data = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            start, other = rng.randrange(len(data) + 1), rng.randrange(len(sample))
            if rng.random() < 0.6:
                data[start : start + 1] = rng.choice([rng.randbytes(1), *(bytes([c]) for c in b'0-9"\n\0 ')])
            else:
                data[start : start + rng.choice([0, 9, 999])] = sample[other : other + rng.choice([0, 9, 40])]
        is_read(bytes(data))


def bend(value, rng):
    """The JSON value with some of its parts of another type."""
    if rng.random() < 0.08:
        return rng.choice([None, True, 1, "", "ab", "\ud800", "\0", [], [[]], {}, {"\ud800": []}, {"*": 1}])
    if isinstance(value, dict):
        return {key: bend(part, rng) for key, part in value.items() if rng.random() > 0.03}
    return [bend(part, rng) for part in value] if isinstance(value, list) else value


@pytest.mark.parametrize("document", [COLLECTION, NODE_LINK], ids=["geojson", "node-link"])
def test_json_of_the_wrong_shape_is_read_or_refused(document):
    rng = random.Random(0)
    assert {is_read(json.dumps(bend(document, rng)).encode()) for _ in range(3 * DAMAGES)} == {True, False}
