"""Files of many blocks, and uploads that are read in a process of their own."""

import gzip
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from uuid import UUID

import numpy as np
import polars as pl
import psutil
import psycopg
import pytest
import sqlalchemy as sa
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from app.db import create_engine
from app.local.child import wait_until
from app.uploads import graphs
from app.web.files import SMALL_FILE_BYTES
from netlasso import threads
from netlasso.edge_lists import ids
from netlasso.edge_lists import pairs as edges
from netlasso.errors import Invalid
from netlasso.graphs.base import Edges
from netlasso.tables import charsets
from netlasso.tables.read import read_table

N_EDGES = 150_000
CHAIN = "source,target,weight\n" + "".join(f"n{i:06},n{i + 1:06},{i % 7 + 1}\n" for i in range(N_EDGES))
ODD_CELLS = ["", " a", '"x,y"', '"two\nlines"', '"a\n\n# b"', '5"', '""', "#tag", "# note", "é", "\xa0", "\0"]


def reading_of(data):
    try:
        table = read_table(data)
    except Invalid as error:
        return error.detail
    return table.columns, table.cells.rows(), table.lines.to_list(), table.reading


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(40))
def test_where_the_blocks_end_makes_no_difference(seed, monkeypatch):
    rng = random.Random(seed)
    delimiter = rng.choice([",", ";", "\t", " ", "  "])
    cells = [*map(str, range(12)), *rng.sample(ODD_CELLS, 2)]
    header = delimiter.join("abc")
    rows = [delimiter.join(rng.choices(cells, k=3)) for _ in range(24)]
    rows += rng.sample(["", header, "# a remark", delimiter * 2, "short"], 2)
    rng.shuffle(rows)
    titles = rng.sample(["Title", '# one " quote', ""], 2)
    data = (
        rng.choice(["\n", "\r\n", "\r"])
        .join([*titles, header, *rows])
        .encode(rng.choice(["utf-8", "utf-16"]))
    )
    at_once = reading_of(data)
    monkeypatch.setattr(charsets, "BLOCK_CHARACTERS", rng.randint(5, 60))
    assert reading_of(data) == at_once


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_one_accent_at_the_end_of_a_long_file_is_read(codec):
    table = read_table(f"{CHAIN}Zoë,n0,1\n".encode(codec))
    assert (table.reading.encoding, table.text("source")[-1], table.line(-1)) == (codec, "Zoë", N_EDGES + 2)


@pytest.mark.parametrize("n_distinct", [1, 1000, 10**9])
def test_ids_that_share_a_slot_stay_apart(n_distinct):
    numbers = pl.Series(np.random.default_rng(0).integers(n_distinct, size=3 * threads.BLOCK_ROWS + 1))
    typed = numbers.cast(pl.String) + pl.Series(["", " is too long to be held inline", "é"]).gather(
        numbers % 3
    )
    nodes, index = ids.index_ids(typed)
    assert nodes.equals(typed.unique().sort())
    assert nodes.gather(index).equals(typed)


@pytest.mark.parametrize("merge", ["max", "sum", "mean"])
@pytest.mark.parametrize("n_nodes", [300, 2**30])
def test_pairs_merge_as_a_group_by_would(merge, n_nodes):
    """With many nodes, a pair and its row do not fit one key together."""
    rng = np.random.default_rng(0)
    source, target = n_nodes - 1 - rng.integers(300, size=(2, threads.BLOCK_ROWS + 9), dtype=np.int32)
    rows = pl.DataFrame({"a": source, "b": target, "weight": rng.integers(1, 99, len(source)) / 4})
    rows = rows.filter(pl.col("a") != pl.col("b"))
    expected = (
        rows.group_by(low=pl.min_horizontal("a", "b"), high=pl.max_horizontal("a", "b"))
        .agg(getattr(pl.col("weight"), merge)(), two_way=pl.col("a").n_unique() == 2)
        .sort("low", "high")
    )
    source, target, weight = (column.to_numpy(writable=True) for column in rows)
    pairs = edges.pack_pairs(n_nodes, source, target)
    graph, n_reversed = edges.merge_pairs(n_nodes, pairs, weight, merge)
    np.testing.assert_array_equal([graph.source, graph.target, graph.weight], expected[:, :3].to_numpy().T)
    assert n_reversed == expected["two_way"].sum()


def test_components_count_the_edges_outside_the_sample():
    rng = np.random.default_rng(0)
    clique, thin = rng.integers(100, size=(2, 9000)), rng.integers(1000, size=(2, 500))
    source, target = rng.permutation(np.hstack([clique, thin]), axis=1).astype(np.int32)
    weight = np.ones(len(source))
    count, expected = connected_components(
        coo_array((weight, (source, target)), (1000, 1000)), directed=False
    )
    found = edges.label_components(1000, Edges(source, target, weight))
    assert len(set(found)) == len(set(zip(found, expected, strict=True))) == count


@pytest.mark.parametrize(
    "body",
    [{"content": CHAIN}, {"files": {"file": CHAIN.encode()}}, {"content": gzip.compress(CHAIN.encode(), 1)}],
    ids=["raw", "form", "gzip"],
)
def test_a_large_graph_is_stored_whole(client, stack, body):
    graph = client.post("/v1/graphs", **body).raise_for_status().json()
    with create_engine(stack.database_url, poolclass=sa.NullPool).connect() as connection:
        stored = graphs.fetch(connection, UUID(graph["id"]))()
    steps = np.arange(N_EDGES)
    np.testing.assert_array_equal(stored.edges, [steps, steps + 1, steps % 7 + 1])
    assert graph["report"]["component_sizes"] == [N_EDGES + 1]


def test_a_large_dataset_is_summarized(client):
    weight = client.post("/v1/datasets", content=CHAIN).json()["columns"][2]
    assert (weight["distinct"], weight["min"], weight["max"]) == (7, 1, 7)


def test_a_fault_in_a_large_file_is_named(client):
    refusal = client.post("/v1/graphs", content=f"{CHAIN}a,b,-1\n").json()
    assert (refusal["status"], refusal["line"], refusal["column"]) == (422, N_EDGES + 2, "weight")


def newest_graph(client):
    return client.get("/v1/graphs", params={"limit": 1}).raise_for_status().json()["items"]


def nameless_files(process):
    """Those on disk that the process holds open."""
    links = []
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            links.append(str(descriptor.readlink()))
    return [link for link in links if link.endswith("(deleted)")]


@pytest.mark.skipif(not psutil.LINUX, reason="reads /proc")
@pytest.mark.parametrize(
    ("media_type", "start"),
    [
        ("text/csv", ""),
        (
            "multipart/form-data; boundary=b",
            '--b\r\nContent-Disposition: form-data; name="file"; filename="f"\r\n\r\n',
        ),
    ],
    ids=["raw", "form"],
)
def test_a_client_that_drops_leaves_nothing(client, stack, media_type, start):
    api, before = psutil.Process(stack.children["api"].pid), newest_graph(client)
    assert len(CHAIN) > 2 * SMALL_FILE_BYTES
    head = f"POST /v1/graphs HTTP/1.1\r\nHost: localhost\r\nContent-Type: {media_type}\r\n"
    with socket.create_connection((client.base_url.host, client.base_url.port)) as dropped:
        dropped.sendall(f"{head}Content-Length: {2 * len(CHAIN)}\r\n\r\n{start}{CHAIN}".encode())
        address = dropped.getsockname()
        assert wait_until(lambda: nameless_files(api), 20)
    assert wait_until(lambda: not nameless_files(api), 20)
    assert wait_until(lambda: address not in [each.raddr for each in api.net_connections()], 20)
    assert newest_graph(client) == before


def test_a_reader_that_is_killed_for_its_memory_stores_nothing_and_spares_the_api(client, stack):
    api, before = psutil.Process(stack.children["api"].pid), newest_graph(client)
    waiting = "SELECT FROM pg_locks WHERE relation = 'graph_chunks'::regclass AND NOT granted"
    with ThreadPoolExecutor(1) as pool, psycopg.connect(stack.database_url) as holder:
        holder.execute("LOCK graph_chunks")  # Stops the reader between the graph's row and its contents.
        answer = pool.submit(client.post, "/v1/graphs", content=CHAIN)
        assert wait_until(lambda: holder.execute(waiting).rowcount, 60)
        assert newest_graph(client) == before
        (reader,) = [each for server in api.children() for each in server.children()]
        reader.kill()
        refusal = answer.result().json()
    assert refusal["status"] == 413
    assert "memory" in refusal["detail"]
    assert newest_graph(client) == before
    assert client.post("/v1/graphs", content=CHAIN).status_code == 201
