"""Results of many blocks: their pages, their downloads, and the room that they take."""

import numpy as np
import polars as pl
import psycopg
import pytest

from app.local.child import wait_until
from app.paging import encode_cursor
from app.results import binary_copy
from tests.service.jobs import download, fit, items, ok, uploads

N_NODES = 70_000
PATIENCE_SECONDS = 60


def stars(client):
    """Seven clusters whose ids interleave. Ids are long, so that no socket holds a whole download."""
    ids = pl.Series(np.random.default_rng(0).permutation(N_NODES)).cast(pl.String) + "x" * 100
    edges = pl.DataFrame({"source": ids.gather(np.arange(N_NODES) % 7), "target": ids})
    rows = pl.DataFrame({"id": ids, "y": pl.Series(range(7)).extend_constant(None, N_NODES - 7)})
    return uploads(client, edges.write_csv(), rows.write_csv())


@pytest.fixture(scope="module")
def job(client):
    return fit(client, stars(client) | {"lambda": [0.1, 0.2]})


@pytest.fixture
def database(stack):
    with psycopg.connect(stack.database_url, autocommit=True) as connection:
        yield connection


def whole(client, job, kind, **params):
    return pl.read_parquet(
        client.get(f"/v1/jobs/{job['id']}/{kind}", params={"format": "parquet"} | params).content
    )


@pytest.mark.parametrize(("kind", "key"), [("nodes", "node"), ("rows", "row")])
def test_a_page_may_start_anywhere_in_a_block(client, database, job, kind, key):
    keys = whole(client, job, kind)[key]
    assert keys.to_list() == sorted(set(keys))
    assert len(keys) == N_NODES
    query = "SELECT last_key FROM result_blocks JOIN jobs USING (result_id) WHERE id = %s AND list = %s"
    ends = [
        keys.index_of(int(last) if key == "row" else last)
        for (last,) in database.execute(query, [job["id"], f"result_{kind}"])
    ]
    assert len(ends) > 1
    for place in {min(end + shift, N_NODES - 1) for end in ends for shift in (-4, -3, -2, -1, 0, 1)}:
        params = {"limit": 3, "cursor": encode_cursor(keys[place])}
        page = ok(client.get(f"/v1/jobs/{job['id']}/{kind}", params=params))
        assert [item[key] for item in page["items"]] == keys[place + 1 : place + 4].to_list()
        assert (page["next"] is None) == (place + 4 >= N_NODES)


@pytest.mark.parametrize("step", [0, 1])
def test_a_clusters_nodes_are_those_of_the_whole_list(client, job, step):
    nodes = whole(client, job, "nodes", step=step)
    for cluster in (0, 6, 7):
        members = nodes.filter(cluster=cluster)
        assert len(members) == (N_NODES // 7 if cluster < 7 else 0)
        assert whole(client, job, "nodes", step=step, cluster=cluster).equals(members)
        paged = items(client, job, "nodes", step=step, cluster=cluster, limit=4000)
        assert [node["node"] for node in paged] == members["node"].to_list()


def test_stalled_and_dropped_downloads_hold_no_connection(client, database, job):
    def n_in_use():
        query = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND state LIKE 'idle in%'"
        return database.execute(query).rowcount

    for _ in range(3):
        with client.stream("GET", f"/v1/jobs/{job['id']}/nodes?format=csv") as stalled:
            body = stalled.iter_raw()
            assert next(body).startswith(b"node,")
            assert wait_until(lambda: n_in_use() == 0, PATIENCE_SECONDS)
            assert ok(client.get(f"/v1/jobs/{job['id']}"))["state"] == "succeeded"
    assert wait_until(lambda: n_in_use() == 0, PATIENCE_SECONDS)
    assert len(download(client, job, "clusters")) == 7


def test_deleting_frees_the_space(client, database):
    def size(measure="pg_total_relation_size"):
        tables = "pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
        return database.execute(f"SELECT sum({measure}(oid)) FROM {tables}").fetchone()[0]

    def churn():
        """The size of the database while it holds one more job, and the job's own estimate."""
        before = size("pg_table_size")
        spec = stars(client)
        job = fit(client, spec)
        held, taken = size(), size("pg_table_size") - before
        query = "SELECT stored_bytes FROM job_summaries WHERE job_id = %s"
        [estimate] = database.execute(query, [job["id"]]).fetchone()
        for path in (f"jobs/{job['id']}", f"graphs/{spec['graph']}", f"datasets/{spec['dataset']}"):
            assert client.delete(f"/v1/{path}").status_code == 204
        # Indexes never shrink, but their pages are used again.
        assert wait_until(lambda: size("pg_table_size") < before + taken // 10, PATIENCE_SECONDS, 0.1)
        return held, estimate

    # Without the holes that other tests have left, new rows lie at the ends of their tables.
    database.execute("VACUUM FULL result_nodes, result_blocks, graph_chunks, dataset_chunks")
    empty = size()
    first, estimate = churn()
    assert 0.5 < estimate / (first - empty) < 2
    second, _ = churn()
    assert second - empty < 1.6 * int(first - empty)


@pytest.mark.parametrize("seed", range(5))
def test_postgres_reads_back_what_is_encoded(database, seed):
    rng = np.random.default_rng(seed)
    n, floats = rng.integers(1, 50), [np.nan, np.inf, 0.0, -1.5, 5e-324, 1e308]
    texts = [None, "", "a", "é\t\n\\", "long " * 100]
    frame = pl.DataFrame(
        [
            pl.Series("whole", [[None, -1, 0, 2**31 - 1][i] for i in rng.integers(4, size=n + 1)], pl.Int32),
            pl.Series("words", [texts[i] for i in rng.integers(5, size=n + 1)], pl.String),
            pl.Series("number", rng.choice(floats, n + 1)),
            pl.Series("numbers", rng.choice(floats, (n + 1, seed + 1))),
        ]
    ).slice(1)
    database.execute("CREATE TEMP TABLE copied (whole int4, words text, number float8, numbers float8[])")
    with database.cursor().copy("COPY copied FROM STDIN (FORMAT BINARY)") as copy:
        copy.write(binary_copy.HEADER + binary_copy.encode(frame) + binary_copy.TRAILER)
    expected = frame.with_columns(
        pl.col("number").fill_nan(None), pl.col("numbers").arr.eval(pl.element().fill_nan(None))
    )
    assert database.execute("SELECT * FROM copied").fetchall() == expected.rows()
