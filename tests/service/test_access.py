"""Keys, the loopback rule, the body limit and health."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from uuid import uuid4

import httpx
import psutil
import psycopg
import pytest

from app.local.child import wait_until
from tests.conftest import isolated_stack

WRITE = {"Authorization": "Bearer second-key"}
READ = {"Authorization": "Bearer read-key"}


@pytest.fixture(scope="module")
def keyed_stack(services):
    keys = {"api_keys": ["first-key", "second-key"], "read_keys": ["read-key"]}
    with isolated_stack(services, database_url=None, max_body_bytes=1000, **keys) as stack:
        yield stack


@pytest.fixture(scope="module")
def keyed(keyed_stack):
    with httpx.Client(base_url=keyed_stack.url, timeout=60, trust_env=False) as client:
        yield client


def operations(client):
    paths = client.get("/openapi.json").json()["paths"]
    return [(method, path, operation) for path in paths for method, operation in paths[path].items()]


def test_every_route_asks_for_the_key_that_it_needs(keyed):
    for method, path, operation in operations(keyed):
        url = re.sub(r"\{.*?\}", str(uuid4()), path)
        keys = [{}, {"Authorization": "Bearer first-ke"}, READ, WRITE]
        statuses = [keyed.request(method, url, headers=key).status_code for key in keys]
        refusals = [status if status in (401, 403) else None for status in statuses]
        if path in ("/healthz", "/readyz"):
            assert refusals == [None] * 4
        else:
            reads = (method == "get" and not path.endswith("/model")) or path.endswith(
                ("/predict", "/evaluate")
            )
            assert refusals == [401, 401, None if reads else 403, None], (method, path)
            assert operation["security"] == [{"bearer": []}]
        assert list(operation["responses"]["4XX"]["content"]) == ["application/problem+json"]


def test_a_refusal_says_how_to_send_the_key_and_is_readable_from_any_origin(keyed):
    response = keyed.get(
        "/v1/graphs", headers={"Origin": "https://example.org", "Authorization": b"Bearer \xff"}
    )
    assert (response.status_code, response.headers["content-type"]) == (401, "application/problem+json")
    assert response.headers["www-authenticate"] == "Bearer"
    assert response.headers["access-control-allow-origin"] == "*"
    assert "X-Job-ID" in response.headers["access-control-expose-headers"]


def test_with_keys_any_host_is_served_and_preflights_need_none(keyed):
    asks = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    preflight = keyed.options("/v1/jobs", headers={"Origin": "https://example.org", **asks})
    assert preflight.headers["access-control-allow-headers"] == "authorization"
    assert "access-control-allow-credentials" not in preflight.headers
    for path in ("/docs", "/docs/static/swagger-ui.css"):
        assert keyed.get(path, headers={"Host": "example.org"}).status_code == 200


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, 200),
        ({"Host": "[::1]:{port}"}, 200),
        ({"Host": "example.org"}, 403),
        ({"Host": "localhost.example.org:{port}"}, 403),
        ({"Origin": "http://example.org:{port}"}, 403),
        ({"Origin": "http://localhost:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_without_keys_only_this_machine_and_its_own_pages_are_served(client, headers, status):
    sent = {name: value.format(port=client.base_url.port) for name, value in headers.items()}
    response = client.get("/v1/graphs", headers=sent)
    assert response.status_code == status
    assert "access-control-allow-origin" not in response.headers


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_body_over_the_limit_is_refused(keyed, is_chunked):
    lines = [b"a,b\n"] * 300
    response = keyed.post("/v1/graphs", content=iter(lines) if is_chunked else b"".join(lines), headers=WRITE)
    assert (response.status_code, response.json()["limit"]) == (413, 1000)


def test_the_key_is_checked_before_the_body(keyed):
    assert keyed.post("/v1/graphs", content=b"a,b\n" * 300).status_code == 401


def test_a_request_outwaits_a_busy_database_but_not_a_frozen_one(keyed_stack, keyed):
    with ThreadPoolExecutor(60) as pool:
        with psycopg.connect(keyed_stack.database_url) as connection:
            connection.execute("LOCK TABLE graphs")
            waiting = pool.submit(keyed.get, "/v1/graphs", headers=READ)
            time.sleep(1.5)
            assert not waiting.done()
        assert waiting.result().status_code == 200

        postmaster = psutil.Process(keyed_stack.children["postgres"].pid)
        postmaster.suspend()
        with ExitStack() as frozen:
            frozen.callback(postmaster.resume)
            for process in postmaster.children():
                with suppress(psutil.NoSuchProcess):
                    process.suspend()
                    frozen.callback(process.resume)
            paths = ["/v1/graphs", f"/v1/jobs/{uuid4()}", "/readyz"] * 20
            responses = list(pool.map(lambda path: keyed.get(path, headers=READ), paths))
    assert {(each.status_code, each.headers["retry-after"]) for each in responses} == {(503, "2")}
    assert wait_until(lambda: keyed.get("/readyz").is_success, 20)


def test_connections_that_postgres_has_closed_are_replaced_unnoticed(keyed_stack, keyed):
    assert keyed.get("/v1/graphs", headers=READ).status_code == 200
    with psycopg.connect(keyed_stack.database_url) as connection:
        connection.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE query LIKE 'COMMIT%'"
        )
    assert {keyed.get("/v1/graphs", headers=READ).status_code for _ in range(12)} == {200}
    assert wait_until(lambda: keyed.get("/readyz").is_success, 20)


def test_answers_are_503_while_the_database_is_away(keyed_stack, keyed):
    assert keyed.get("/readyz").json() == {"database": True, "broker": True, "workers": 1}
    keyed_stack.children["postgres"].stop()
    for path in ("/v1/graphs", "/readyz"):
        response = keyed.get(path, headers=READ)
        assert (response.status_code, response.headers["retry-after"]) == (503, "2")
        assert "database" in response.json()["detail"]
    assert keyed.get("/healthz").status_code == 200
    assert "netlasso_database_up 0.0" in keyed.get("/metrics", headers=READ).text


def test_a_key_learns_what_it_may_do(keyed, client):
    assert [keyed.get("/v1/access", headers=key).json()["may_write"] for key in (READ, WRITE)] == [
        False,
        True,
    ]
    assert client.get("/v1/access").json() == {"may_write": True}
