"""The oldest supported Postgres behind PgBouncer, Redis with TLS and a path prefix, under one `serve`."""

import asyncio
import os
import re
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import quote
from uuid import uuid4

import httpx
import psutil
import pytest
from kombu import pools

import migrations
from app import db, queue
from app.client import Client
from app.config import Settings
from app.db import server
from app.errors import SetupError
from app.local.child import wait_until
from app.local.services import install_postgres
from app.local.stack import run_stack
from app.local.supervisor import supervise
from app.work import endings, store
from benchmarks.chaos.faults import frozen
from tests.conftest import reachable_folder
from tests.service import jobs
from tests.stack import backups, servers
from tests.stack.launcher import NETLASSO, alive, paste, refusal, serving

PASSWORD, KEY, READ_KEY, PREFIX = "a secret/+@%", "first-secret", "read-secret", "/tools/netlasso"
LOGIN = f"netlasso:{quote(PASSWORD, safe='')}"


@pytest.fixture(scope="module")
def theirs():
    with reachable_folder() as folder, supervise(folder) as supervisor:
        programs, port = install_postgres(server.OLDEST_VERSION, Settings()), servers.free_port()
        options = ["--encoding=UTF8", "--locale=C"]
        servers.start_postgres(supervisor, programs, port, "netlasso", PASSWORD, "live", options)
        pooler = servers.PGBOUNCER and servers.start_pgbouncer(supervisor, port, "netlasso", PASSWORD)
        redis_port, certificate = servers.start_redis_with_tls(supervisor, PASSWORD)
        yield SimpleNamespace(
            postgres=supervisor.children["postgres"],
            address=f"127.0.0.1:{port}",
            direct=f"postgresql://{LOGIN}@127.0.0.1:{port}",
            pooled=f"postgresql://{LOGIN}@127.0.0.1:{pooler or port}",
            redis=f"rediss://:{quote(PASSWORD, safe='')}@127.0.0.1:{redis_port}",
            certificate=certificate,
        )


@pytest.fixture(scope="module")
def launcher(theirs):
    elsewhere = f"redis://127.0.0.1:{servers.free_port()}"
    another_project = dict.fromkeys(["CELERY_BROKER_URL", "CELERY_BROKER_WRITE_URL", "BROKER_URL"], elsewhere)
    missing = ["CELERY_RESULT_BACKEND", "CELERY_CONFIG_MODULE", "CELERY_LOADER", "DJANGO_SETTINGS_MODULE"]
    another_project |= dict.fromkeys([*missing, "APP"], "shop.settings")
    with reachable_folder() as folder:
        settings = {
            "NETLASSO_DATABASE_URL": f"{theirs.pooled}/live",
            "NETLASSO_BROKER_URL": f"{theirs.redis}/1?ssl_ca_certs={theirs.certificate}",
            "NETLASSO_PROGRAMS_DIR": str(folder / "programs"),
            "NETLASSO_API_KEYS": f"{KEY},second-secret",
            "NETLASSO_READ_KEYS": READ_KEY,
            "NETLASSO_ROOT_PATH": f"{PREFIX}/",
        }
        with serving(folder, "--demo", "--workers=2", **settings, **another_project) as launcher:
            assert launcher.curl_line
            yield launcher


def client_of(url, key=KEY):
    return httpx.Client(
        base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=120, trust_env=False
    )


def new_database(theirs, options=""):
    with server.connect(f"{theirs.direct}/postgres") as connection:
        connection.execute(f"CREATE DATABASE {(name := f'test_{uuid4().hex}')} {options}")
    return f"{theirs.direct}/{name}"


def netlasso(*arguments, **env):
    subprocess.run([NETLASSO, *arguments], env=os.environ | env, check=True, timeout=300)


def test_urls_in_the_settings_replace_the_local_services(theirs, launcher):
    assert paste(launcher.curl_line, NETLASSO_API_KEYS=f"{KEY},x") == pytest.approx(520e3, rel=0.1)
    assert launcher.child("worker").environ()["NETLASSO_CONCURRENCY"] == "2"
    assert len(psutil.Process(launcher.process.pid).children()) == 2
    assert not (launcher.folder / "programs").exists()
    with server.connect(f"{theirs.direct}/live") as connection:
        assert server.major_version(connection.info) == server.OLDEST_VERSION
        assert connection.execute("SELECT state FROM job_summaries").fetchall() == [("succeeded",)]
        assert connection.execute("SELECT count(*) FROM job_rows").fetchone() == (1500,)
    for log in (launcher.folder / "logs").iterdir():
        assert not re.search(r"Could not|could not|Traceback|insecure", log.read_text()), log.read_text()


@pytest.mark.parametrize("kept", ["", PREFIX], ids=["stripped", "kept"])
def test_every_address_has_the_prefix_whatever_the_proxy_does_with_it(launcher, kept):
    with client_of(launcher.url + kept) as client, client_of(launcher.url + kept, READ_KEY) as reader:
        submitted = jobs.submit(client, jobs.uploads(client), **jobs.WAIT)
        job = jobs.ok(submitted, 202)
        model = client.get(f"/v1/jobs/{job['id']}/model").content
        for answer in (
            submitted,
            client.post("/v1/graphs", content=jobs.CHAIN),
            client.post("/v1/jobs/import", content=model),
            jobs.diagnose(client, job, {}, **jobs.WAIT),
        ):
            assert answer.headers["location"].startswith(f"{PREFIX}/v1/")
            jobs.ok(client.get(launcher.url + answer.headers["location"]))
        jobs.refusal(reader.get(f"/v1/jobs/{job['id']}/model"), 403)
        jobs.ok(jobs.predict(reader, job, {"node": "a"}))
        assert f"{PREFIX}/docs" in jobs.refusal(client.get("/nothing"), 404)["detail"]

    jobs.refusal(launcher.get(f"{kept}/v1/jobs"), 401)
    assert launcher.get(f"{kept}/openapi.json").json()["servers"] == [{"url": PREFIX}]
    assets = re.findall(rf"""["']{PREFIX}(/[^"']+\.\w+)["']""", launcher.get(f"{kept}/docs").text)
    assert len(assets) == 4
    for path in (*assets, "/", "/static/main.js", "/readyz"):
        assert launcher.get(kept + path).status_code == 200
    assert launcher.get(PREFIX).headers["location"] == f"{launcher.url}{PREFIX}/"
    with Client(launcher.url + kept, KEY) as client:
        assert job["id"] in [str(each.id) for each in client.jobs()]


def test_behind_a_pooler_a_long_poll_does_not_wait_for_a_notice(theirs, monkeypatch):
    servers.require_pgbouncer()
    monkeypatch.setattr(store, "settings", lambda: Settings(database_url=f"{theirs.pooled}/live"))
    monkeypatch.setattr(endings, "_RECHECK_SECONDS", 3600)
    waiter, states = endings.Endings(), iter(["running"] * 10 + ["succeeded"])

    async def read():
        return SimpleNamespace(state=next(states))

    async def wait():
        async with store.listen_for_endings() as notices, waiter.listening(), asyncio.timeout(60):
            assert notices is None
            return await waiter.wait_for(uuid4(), read, 3600)

    assert asyncio.run(wait()).state == "succeeded"


def test_a_frozen_postgres_behind_a_live_pooler_is_a_503(theirs, launcher):
    servers.require_pgbouncer()
    with client_of(launcher.url) as client:
        with frozen(theirs.postgres):
            jobs.refusal(client.get("/v1/jobs"), 503)
        assert wait_until(lambda: client.get("/v1/jobs").is_success, 60)


def test_a_backup_is_not_taken_through_a_pooler(theirs, tmp_path):
    servers.require_pgbouncer()
    sentence = refusal("backup", tmp_path / "x.dump", NETLASSO_DATABASE_URL=f"{theirs.pooled}/live")
    assert "name Postgres itself" in sentence


@pytest.mark.thorough
def test_a_backup_of_a_running_service_restores_on_its_server_and_into_a_new_folder(theirs, launcher, folder):
    archive, copy = folder / "netlasso.dump", new_database(theirs)
    with client_of(launcher.url) as client, ExitStack() as thaw:
        check = backups.prepare(client, lambda: thaw.enter_context(frozen(launcher.child("worker"))))
        netlasso("backup", archive, NETLASSO_DATABASE_URL=f"{theirs.direct}/live")
        cut_short = folder / "short.dump"
        cut_short.write_bytes(archive.read_bytes()[: archive.stat().st_size * 9 // 10])
        assert "Could not restore" in refusal("restore", cut_short, NETLASSO_DATABASE_URL=copy)
        # It would refuse if that had left any table.
        netlasso("restore", archive, NETLASSO_DATABASE_URL=copy)
        with server.connect(copy) as restored, server.connect(f"{theirs.direct}/live") as live:
            for query in ("SELECT * FROM job_summaries ORDER BY 1", "SELECT * FROM job_nodes ORDER BY 1, 2"):
                assert restored.execute(query).fetchall() == live.execute(query).fetchall()
    assert archive.stat().st_mode & 0o777 == 0o600

    netlasso("restore", archive, "--data-dir", folder)
    # Over the limit from the start, which must stop new jobs and nothing else.
    with (
        run_stack(Settings(data_dir=folder, port=0, max_result_bytes=1)) as stack,
        client_of(stack.url) as client,
    ):
        check(client)
        netlasso("backup", newer := folder / "newer.dump", "--data-dir", folder)
        assert "exists already" in refusal("backup", newer, "--data-dir", folder)
        assert "is not empty" in refusal("restore", newer, "--data-dir", folder)
        assert "A newer Postgres" in refusal("restore", newer, NETLASSO_DATABASE_URL=new_database(theirs))

        spec = jobs.uploads(client)
        assert "NETLASSO_MAX_RESULT_BYTES" in jobs.refusal(jobs.submit(client, spec), 429)["detail"]
        for job in jobs.ok(client.get("/v1/jobs"))["items"]:
            client.delete(f"/v1/jobs/{job['id']}")
        jobs.fit(client, spec)
        assert wait_until(lambda: jobs.submit(client, spec).status_code == 429, 60, interval=0.2)


def test_it_stops_cleanly_and_has_shown_no_secret(launcher):
    """The last test of `launcher`."""
    children = launcher.descendants()
    launcher.process.terminate()
    assert launcher.process.wait() == 0
    assert wait_until(lambda: not alive(children), 120), alive(children)
    for file in (launcher.transcript, *(launcher.folder / "logs").iterdir()):
        assert "secret" not in file.read_text()


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf_8_is_refused(theirs, encoding):
    url = new_database(theirs, f"ENCODING {encoding} TEMPLATE template0")
    assert f"is encoded in {encoding}" in refusal("migrate", NETLASSO_DATABASE_URL=url)


def test_an_older_postgres_is_refused(theirs, monkeypatch):
    monkeypatch.setattr(server, "OLDEST_VERSION", 14)
    with pytest.raises(SetupError, match="is Postgres 13, and netlasso needs 14 or later"):
        migrations.upgrade(f"{theirs.direct}/live")


def test_the_pool_and_the_listener_use_a_url_as_given(theirs, dead_address, monkeypatch):
    query = "options=-c%20application_name%3Dmine&connect_timeout=7&target_session_attrs=read-write"
    url = f"postgres://{LOGIN}@{dead_address},{theirs.address}/postgres?{query}"
    for module in (db, store):
        monkeypatch.setattr(module, "settings", lambda: Settings(database_url=url))
    monkeypatch.setenv("PGCLIENTENCODING", "LATIN1")
    engine = db.engine.__wrapped__()

    async def hear(connection):
        async with store.listen_for_endings() as notices, asyncio.timeout(60):
            named = "SELECT FROM pg_stat_activity WHERE application_name = 'mine'"
            assert connection.exec_driver_sql(named).rowcount == 2
            connection.exec_driver_sql("NOTIFY work_ended, 'Łódź'")
            connection.commit()
            notice = await anext(notices)
            await notices.aclose()
            return notice.payload

    with engine.connect() as connection:
        assert db.driver_of(connection).info.get_parameters()["connect_timeout"] == "7"
        assert asyncio.run(hear(connection)) == "Łódź"
    engine.dispose()


@pytest.fixture
def use_broker(theirs, monkeypatch):
    def forget():
        queue._sender.cache_clear()
        queue._redis.cache_clear()
        pools.reset()

    def use(url):
        parts = {"by_name": theirs.redis.replace("127.0.0.1", "localhost"), "ca": theirs.certificate}
        parts |= {"redis": theirs.redis, "wrong": theirs.redis.replace("secret", "secret2")}
        monkeypatch.setattr(queue, "settings", lambda: Settings(broker_url=url.format(**parts)))

    forget()
    yield use
    forget()


@pytest.mark.parametrize(
    "url",
    [
        "{redis}/2?ssl_cert_reqs=CERT_REQUIRED&ssl_ca_certs={ca}",
        "{redis}/3?ssl_cert_reqs=required&ssl_ca_certs={ca}",
        "{redis}/4?ssl_cert_reqs=CERT_NONE",
        "{by_name}/5?ssl_ca_certs={ca}&ssl_check_hostname=false",
    ],
)
def test_a_message_over_tls_is_sent_and_counted(use_broker, url):
    use_broker(url)
    queue.check_broker()
    assert (queue.publish("jobs", uuid4()), queue.length()) == (True, 1)


def test_a_bare_url_trusts_the_system_s_authorities(theirs, use_broker, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(theirs.certificate))
    use_broker("{redis}/6")
    assert (queue.publish("jobs", uuid4()), queue.length()) == (True, 1)


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("{redis}/7", "certificate verify failed"),
        ("{redis}/7?ssl_cert_reqs=CERT_REQUIRED", "certificate verify failed"),
        ("{by_name}/7?ssl_ca_certs={ca}", "Hostname mismatch"),
        ("{redis}/7?ssl_ca_certs={ca}.missing", "`ssl_ca_certs` names"),
        ("{wrong}/7?ssl_ca_certs={ca}", "password"),
        ("{redis}/99?ssl_ca_certs={ca}", "out of range"),
    ],
)
def test_a_broker_that_cannot_work_is_refused_and_gets_no_message(use_broker, url, reason):
    use_broker(url)
    with pytest.raises(SetupError, match=reason) as refused:
        queue.check_broker()
    assert "secret" not in str(refused.value)
    assert (queue.publish("jobs", uuid4()), queue.length()) == (False, None)


@pytest.mark.parametrize(
    "url",
    [
        "{redis}?ssl_cert_reqs=yes",
        "{redis}?ssl_colour=red",
        "{redis}?colour=red",
        "redis://:secret/2@127.0.0.1:0",
        "amqp://me:secret@127.0.0.1:0",
    ],
)
def test_a_broker_s_url_that_cannot_be_read_is_not_quoted(use_broker, url):
    use_broker(url)
    with pytest.raises(SetupError, match="URL that Celery can read") as refused:
        queue.check_broker()
    assert "secret" not in str(refused.value)


def test_the_api_and_a_worker_refuse_to_start(theirs):
    untrusted = {"NETLASSO_DATABASE_URL": f"{theirs.direct}/live", "NETLASSO_BROKER_URL": theirs.redis}
    assert "name its authority's file in `ssl_ca_certs`" in refusal("worker", **untrusted)
    latin = {
        "NETLASSO_DATABASE_URL": new_database(theirs, "ENCODING LATIN1 TEMPLATE template0"),
        "NETLASSO_BROKER_URL": f"{theirs.redis}?ssl_ca_certs={theirs.certificate}",
    }
    assert "is encoded in LATIN1" in refusal("api", "--port=0", **latin)
