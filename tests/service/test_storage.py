"""Results of many batches: their pages, their downloads, and the room that they take."""

import numpy as np
import polars as pl
import psycopg
import pytest

from app.local.child import wait_until
from app.paging import encode_cursor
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
def test_a_page_may_start_anywhere(client, job, kind, key):
    keys = whole(client, job, kind)[key]
    assert keys.to_list() == sorted(set(keys))
    assert len(keys) == N_NODES
    for place in (0, N_NODES // 2, *range(N_NODES - 5, N_NODES)):
        params = {"limit": 3, "cursor": encode_cursor(place)}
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


@pytest.mark.thorough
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
    database.execute("VACUUM FULL result_nodes, result_parts, graph_chunks, dataset_chunks")
    database.execute("ALTER SYSTEM SET autovacuum_naptime = 1")
    database.execute("SELECT pg_reload_conf()")
    empty = size()
    first, estimate = churn()
    assert 0.5 < estimate / (first - empty) < 2
    second, _ = churn()
    assert second - empty < 1.6 * int(first - empty)
    database.execute("ALTER SYSTEM RESET autovacuum_naptime")
    database.execute("SELECT pg_reload_conf()")
