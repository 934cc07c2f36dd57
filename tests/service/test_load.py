"""Heavy requests take turns, hold no connection while they compute, and keep off the event loop."""

import asyncio
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import numpy as np
import polars as pl
import psutil
import pytest
import sqlalchemy as sa

from app import db
from app.config import settings
from app.db import chunks
from app.diagnostics.schemas import DiagnosticsSpec
from app.diagnostics.service import table_of_partition
from app.jobs import service
from app.jobs.schemas import JobSpec
from app.local.child import wait_until
from app.results import render
from app.results.models import open_model
from netlasso.errors import Invalid
from tests.service.jobs import fit, items, ok, uploads

N_NODES = 30_000
# Only the last step of planning refuses it, so no worker is kept busy.
REFUSED_LAST = {"target": "y", "lambda": 1, "penalty": "laplacian", "method": "cuts"}


@pytest.fixture(scope="module")
def chain_spec(client):
    nodes = np.arange(N_NODES)
    edges = pl.DataFrame({"source": nodes[:-1], "target": nodes[1:]})
    rows = pl.DataFrame({"id": nodes, "y": nodes // 1000 + 0.5, "half": nodes < N_NODES / 2})
    return uploads(client, edges.write_csv(), rows.write_csv())


@pytest.fixture(scope="module")
def chain(client, chain_spec):
    return fit(client, chain_spec | {"target": "y"})


@pytest.fixture
def engine(stack, monkeypatch):
    """This process as a second API on the stack's database."""
    monkeypatch.setattr(settings(), "database_url", stack.database_url)
    db.engine.cache_clear()
    yield db.engine()
    db.engine().dispose()
    db.engine.cache_clear()


def before_each_call(monkeypatch, module, name, look):
    function = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: (look(*arguments), function(*arguments))[1])


def test_nothing_is_unpacked_or_planned_on_a_connection(engine, chain_spec, chain, monkeypatch):
    held = []
    for module, name in ((chunks, "join"), (service, "make_plan"), (service.problem, "check")):
        before_each_call(monkeypatch, module, name, lambda *_: held.append(engine.pool.checkedout()))
    with pytest.raises(Invalid, match="cuts"):
        asyncio.run(service.submit(JobSpec.model_validate(chain_spec | REFUSED_LAST), None))
    open_model(UUID(chain["id"])).edges()
    table_of_partition(UUID(chain["id"]), DiagnosticsSpec(partition="half"))
    assert held == [0] * 7


def test_forty_submissions_take_turns_and_a_small_one_passes_them(client, engine, chain_spec, monkeypatch):
    large, small = (JobSpec.model_validate(each | REFUSED_LAST) for each in (chain_spec, uploads(client)))
    planning, connections, may_go_on = [], [], threading.Event()
    sa.event.listen(engine, "checkout", lambda *_: connections.append(engine.pool.checkedout()))

    def hold_up(table, graph, spec):
        if spec.dataset == large.dataset:
            planning.append(spec)
            assert may_go_on.wait(60)

    async def submit_all():
        burst = asyncio.gather(*(service.submit(large, None) for _ in range(40)), return_exceptions=True)
        try:
            assert await asyncio.to_thread(wait_until, lambda: len(planning) >= 2, 60)
            with pytest.raises(Invalid, match="cuts"):
                await service.submit(small, None)
            assert len(planning) == 2
        finally:
            may_go_on.set()
        return await burst

    before_each_call(monkeypatch, service, "make_plan", hold_up)
    assert Counter(error.members["field"] for error in asyncio.run(submit_all())) == {"method": 40}
    assert max(connections) <= 4


def test_a_long_chain_is_laid_out_in_a_process_of_its_own(client, stack, chain):
    api = psutil.Process(stack.children["api"].pid)
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(client.get, f"/v1/jobs/{chain['id']}/layout")
        assert wait_until(lambda: len(api.children(recursive=True)) > len(api.children()), 30)
    layout = ok(asked.result())
    nodes, places = np.array(layout["nodes"], int), np.array(layout["x"]) + 1j * np.array(layout["y"])
    assert np.corrcoef(nodes, np.abs(places - places[0]))[0, 1] > 0.99
    values = ok(client.get(f"/v1/jobs/{chain['id']}/layout/values", params={"field": "target"}))["values"]
    assert values == (nodes // 1000 + 0.5).tolist()


def test_pages_that_are_written_in_pieces_are_whole(client, chain):
    assert [row["row"] for row in items(client, chain, "rows", limit=10_000)] == list(range(N_NODES))


def test_a_dropped_download_is_wound_up_off_the_event_loop():
    closed_on = []

    def pieces():
        try:
            yield from (b"one", b"two")
        finally:
            closed_on.append(threading.current_thread())

    async def drop():
        body = render.attachment(pieces(), "file", "text/csv").body_iterator
        assert await anext(body) == b"one"
        await body.aclose()

    asyncio.run(drop())
    [thread] = closed_on
    assert thread is not threading.current_thread()
