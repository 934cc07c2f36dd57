"""Loads a model before its name leads to it, in every API process."""

import asyncio
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Self
from uuid import UUID

import numpy as np
from anyio import to_thread

from app import db
from app.errors import NotFound
from app.named_models import store
from app.results.models import recent_model
from app.work.endings import endings
from app.work.states import State
from netlasso.contents.contents import Contents
from netlasso.design.node_ids import UNKNOWN
from netlasso.guards.flags import Flag
from netlasso.scoring.links import Links
from netlasso.scoring.predictor import predictions
from netlasso.scoring.queries import Queries

# More would push each other out of the cache. The others load on their first request.
_MOST_PRELOADED = 16

logger = logging.getLogger(__name__)


def warm(job_id: UUID) -> None:
    """In this process. It raises if the job has no model that can score."""
    model = recent_model(job_id)
    model.keep("warm", partial(_score_once, model))


def warm_everywhere(job_id: UUID) -> None:
    """The other processes load it while this one does."""
    recent_model(job_id)
    with db.transaction() as connection:
        store.announce(connection, job_id)
    warm(job_id)


def _score_once(model: Contents) -> None:
    """A row of its own, as that of a known node and as that of a new one at the same place."""
    design, twice = model.design(), np.zeros(2, np.int64)
    nodes, is_new = design.row_nodes[twice], np.array([False, True])
    places = model.places()[nodes]
    is_placed = is_new & (model.locator() is not None) & ~np.isnan(places).any()
    values = design.values[twice]
    asked = Queries(
        names=model.nodes()[nodes],
        known=np.where(is_placed, UNKNOWN, nodes),
        neighbors=Links.none(2),
        is_placed=is_placed,
        method="weber",
        values=values,
        places=places,
        smoothed=values[:, :0] if design.smoothed is None else design.smoothed[twice],
        flags=Flag.moved_node.where(is_placed),
        explain=False,
        cells=values[:, :0],
    )
    predictions(model, asked, None).items(slice(0, 2))
    model.edges()  # An explanation asks for them only while its answer streams.


class _Preloader:
    """To `endings` it is work that never ends, and so is read again at each notice."""

    def __init__(self) -> None:
        self.state = State.RUNNING
        self._tried: set[UUID] = set()

    async def read(self) -> Self:
        try:
            await to_thread.run_sync(self._load, abandon_on_cancel=True)
        except db.AWAY:
            pass
        except Exception:
            logger.exception("A named model could not be loaded ahead of its requests")
        return self

    def _load(self) -> None:
        with db.autocommit() as connection:
            wanted = store.wanted_jobs(connection, _MOST_PRELOADED)
        self._tried &= set(wanted)
        for job_id in wanted:
            if job_id not in self._tried:
                self._tried.add(job_id)
                with suppress(NotFound):
                    warm(job_id)


@asynccontextmanager
async def preloading() -> AsyncIterator[None]:
    task = asyncio.create_task(endings.wait_for(store.CANDIDATE_NOTICE, _Preloader().read, math.inf))
    try:
        yield
    finally:
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task
