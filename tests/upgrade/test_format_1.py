"""What commit 5e63886 stored opens whole. `write_format_1.py` made the backup and recorded the answers."""

import csv
import gzip
import io
import json
import math
import os
import subprocess
import uuid
from contextlib import suppress
from pathlib import Path

import httpx
import psycopg
import pytest
from psycopg import sql

import netlasso
from app.config import Settings
from app.local.backup import restore
from app.local.child import wait_until
from app.local.stack import NETLASSO
from tests.conftest import isolated_stack
from tests.service.jobs import WAIT, diagnose, ended, items, ok, predict, refusal

FOLDER = Path(__file__).parent / "format_1"
RECORDED = json.loads(gzip.decompress((FOLDER / "answers.json.gz").read_bytes()))
JOBS = {name: {"id": job_id} for name, job_id in RECORDED["jobs"].items()}
NAMES = {job["id"]: name for name, job in JOBS.items()}
QUEUED = {job["id"] for name, job in JOBS.items() if name.startswith("queued")}
VIEW_KEYS = {
    "job_summaries": [],
    "job_nodes": ["node"],
    "job_rows": ["row"],
    "job_clusters": ["cluster"],
    "job_coefficients": ["cluster", "node", "class", "term"],
    "job_path": ["step"],
}
# Roles belong to the server, which other tests share.
READER = f"dashboard_{uuid.uuid4().hex}"
MAX_SHOWN = 20
# That commit read these cells otherwise in a small JSON batch than in the table.
# This is what it took them for.
MISREAD = {'"1/2/69"': '"1969-01-02"', '"1.250"': "1.25", '"1.285"': "1.285"}


def differences(old, new, place=""):
    """Where `new` does not say what `old` said. It may have more keys, and more warnings.

    A prediction that now has a warning may differ, and so may a null in a picture's values.
    """
    if isinstance(old, dict) and isinstance(new, dict):
        if any(key.startswith("prediction") for key in old) and new.get("warnings"):
            old = {key: old[key] for key in old.keys() & {"node", "row", "target", "support"}}
        for key, value in old.items():
            if key not in new:
                yield f"{place}.{key} is missing"
            elif key == "warnings" and value is not None:
                for warning in value:
                    if all(any(differences(warning, other)) for other in new[key] or []):
                        yield f"{place}.warnings lacks {warning}"
            elif key != "stored_bytes":
                yield from differences(value, new[key], f"{place}.{key}")
    elif isinstance(old, list) and isinstance(new, list):
        if len(old) != len(new):
            yield f"{place} had {len(old)} items, and has {len(new)}"
        else:
            for index, pair in enumerate(zip(old, new, strict=True)):
                yield from differences(*pair, f"{place}[{index}]")
    elif not is_same(old, new) and not (old is None and place.startswith("answer.values[")):
        yield f"{place} was {old!r:.200}, and is {new!r:.200}"


def is_same(old, new):
    types = {type(old), type(new)}
    if float in types and types <= {float, int}:
        return math.isclose(old, new, rel_tol=1e-9)
    return len(types) == 1 and old == new


def parsed_csv(text):
    def parsed(cell):
        # Whole numbers stay text, since they may be ids.
        with suppress(ValueError):
            if isinstance(value := json.loads(cell), float | list):
                return value
        return cell

    reader = csv.DictReader(io.StringIO(text))
    rows = [{column: parsed(cell) for column, cell in row.items()} for row in reader]
    return {"columns": dict.fromkeys(reader.fieldnames or []), "rows": rows}


def as_it_was_read(batch):
    text = json.dumps(batch)
    for cell, meaning in MISREAD.items():
        text = text.replace(cell, meaning)
    return json.loads(text)


def replay(client, request):
    """How the answer to a recorded request differs now."""
    method, path, query, body, old = (request[key] for key in ("method", "path", "query", "body", "answer"))
    content = {"content": body} if isinstance(body, str) else {"json": as_it_was_read(body)}
    response = client.request(method, path, params=query, headers=request["headers"], **content)
    if response.status_code != request["status"]:
        found = [f"status was {request['status']}, and is {response.status_code}: {response.text:.200}"]
    elif isinstance(old, str):
        found = list(differences(parsed_csv(old), parsed_csv(response.text), "csv"))
    else:
        found = list(differences(old, response.json(), "answer"))
    job = "".join(f" (job {NAMES[part]!r})" for part in path.split("/") if part in NAMES)
    return [f"{method} {path} {query}{job}: {difference}" for difference in found[:3]]


def assert_none(found):
    if found:
        pytest.fail("\n".join([f"{len(found)} differences:", *found[:MAX_SHOWN]]), pytrace=False)


def read_view(database_url, view, role="NONE"):
    with psycopg.connect(database_url) as connection:
        connection.execute(f"SET ROLE {role}")
        connection.execute("SET TIME ZONE 'UTC'")
        return [row for (row,) in connection.execute(f"SELECT to_json(v) FROM {view} v")]


def view_differences(view, rows):
    def by_job(rows):
        found = {}
        for row in sorted(rows, key=lambda row: [str(row[key]) for key in VIEW_KEYS[view]]):
            if row["job_id"] not in QUEUED:  # Those have begun to run.
                found.setdefault(NAMES[row["job_id"]], []).append(row)
        return found

    old, new = by_job(RECORDED["views"][view]), by_job(rows)
    return [*differences(old, new, view), *(f"{view} has gained {name!r}" for name in new.keys() - old)]


def restored(services):
    database_url = services.new_database()
    restore(Settings(database_url=database_url), FOLDER / "netlasso.dump")
    return database_url


@pytest.fixture(scope="module")
def stack(services):
    database_url = restored(services)
    with psycopg.connect(database_url) as connection:
        connection.execute(f"CREATE ROLE {READER}")
        connection.execute(f"GRANT SELECT ON {', '.join(VIEW_KEYS)} TO {READER}")
    with isolated_stack(services, database_url=database_url) as stack:
        yield stack


@pytest.fixture(scope="module")
def client(stack):
    with httpx.Client(base_url=stack.url, timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def changes(client):
    """Tests that alter old jobs ask for this, so that it is taken before they do."""
    return [found for request in RECORDED["requests"] for found in replay(client, request)]


def test_every_answer_is_given_again(changes):
    assert_none(changes)


@pytest.mark.parametrize("view", VIEW_KEYS)
def test_a_view_holds_the_same_rows(stack, view):
    assert_none(view_differences(view, read_view(stack.database_url, view)))


@pytest.mark.parametrize("view", VIEW_KEYS)
def test_a_role_keeps_its_grant_on_a_view(stack, view):
    assert_none(view_differences(view, read_view(stack.database_url, view, READER)))


def test_queued_work_runs(client):
    for path in RECORDED["queued"]:
        work = ok(client.get(path, headers=WAIT))
        assert work["state"] == "succeeded", work
    assert items(client, JOBS["targets"], "diagnostics/clusters")


@pytest.mark.parametrize(("queued", "twin"), [("queued fixed", "values"), ("queued warm", "slopes")])
def test_a_queued_job_reaches_the_optimum_of_its_old_twin(client, queued, twin):
    new, old = (ended(client, JOBS[name])["result"] for name in (queued, twin))
    assert new["objective"] == pytest.approx(old["objective"], rel=1e-5)


@pytest.mark.usefixtures("changes")
@pytest.mark.parametrize(
    ("name", "spec"),
    [("slopes", {}), ("two classes", {"partition": "block"}), ("auto shared", {}), ("path", {})],
)
def test_new_diagnostics_run_on_an_old_job(client, name, spec):
    diagnostics = ok(diagnose(client, JOBS[name], spec, **WAIT), 202)
    assert diagnostics["state"] == "succeeded", diagnostics
    assert len(items(client, JOBS[name], "diagnostics/clusters")) == diagnostics["result"]["n_clusters"] > 0


@pytest.mark.usefixtures("changes")
def test_an_old_job_can_be_deleted(stack, client):
    job_id = JOBS["columns"]["id"]
    assert client.delete(f"/v1/jobs/{job_id}").status_code == 204
    for part in ("", "/nodes", "/diagnostics"):
        refusal(client.get(f"/v1/jobs/{job_id}{part}"), 404)
    for view in VIEW_KEYS:
        rows = read_view(stack.database_url, view)
        assert view_differences(view, rows) == [f"{view}.columns is missing"]


def checksums(connection):
    """Of every table and view, by name."""
    names = connection.execute(
        "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()"
    ).fetchall()
    query = sql.SQL("SELECT md5(string_agg(t::text, ',' ORDER BY t::text)) FROM {} t")
    return {name: connection.execute(query.format(sql.Identifier(name))).fetchone() for (name,) in names}


def revision(connection):
    return connection.execute("SELECT version_num FROM alembic_version").fetchone()[0]


@pytest.mark.thorough
def test_an_interrupted_migration_loses_nothing(services):
    database_url = restored(services)
    command, env = [*NETLASSO, "migrate"], os.environ | {"NETLASSO_DATABASE_URL": database_url}
    with psycopg.connect(database_url, autocommit=True) as watcher:

        def sessions(condition, *values):
            query = f"SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND {condition}"
            return watcher.execute(query, values).fetchall()

        def waiting():
            return sessions("wait_event_type = 'Lock' AND query LIKE %s", "UPDATE alembic_version%")

        before = checksums(watcher)
        with psycopg.connect(database_url) as holder:
            # A migration writes its revision last, so it waits here with all its work done.
            holder.execute("SELECT FROM alembic_version FOR UPDATE")
            migration = subprocess.Popen(command, env=env)
            try:
                wait_until(lambda: waiting() or migration.poll() is not None, 120)
                blocked = waiting()
                assert blocked, f"The migration never came to write a revision (status {migration.poll()})."
            finally:
                migration.kill()
                migration.wait()
        # Postgres notices that its client is gone only once it has the lock.
        assert wait_until(lambda: not sessions("pid = %s", *blocked[0]), 60)
        assert revision(watcher) == "0002"
        assert checksums(watcher) == before

        subprocess.run(command, env=env, check=True, timeout=120)
        assert revision(watcher) > "0002"
    for view in VIEW_KEYS:
        assert_none(view_differences(view, read_view(database_url, view)))


def test_an_old_job_reads_a_new_cell_as_it_read_its_table(client):
    job = JOBS["commas"]
    values = {"rooms": "4,11", "plot": "1.250", "since": "10.03.2001"}
    [answer] = ok(predict(client, job, {"node": "0", "values": values}))["predictions"]
    assert answer["prediction"] == pytest.approx(items(client, job, "rows")[0]["prediction"])


@pytest.mark.parametrize("name", ["three classes", "clustering"])
def test_an_old_job_gives_a_model_file(client, name):
    model = netlasso.load(client.get(f"/v1/jobs/{JOBS[name]['id']}/model").content)
    assert model.clusters()["size"].to_list() == [
        each["size"] for each in items(client, JOBS[name], "clusters")
    ]
