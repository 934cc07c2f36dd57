"""Liveness and readiness."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from app import db, queue
from app.errors import Unavailable
from app.work import workers_store

router = APIRouter(tags=["health"])


class Liveness(BaseModel):
    status: Literal["ok"] = Field("ok", examples=["ok"])


class Readiness(BaseModel):
    database: bool = Field(examples=[True])
    broker: bool = Field(examples=[True])
    workers: int = Field(description="Workers with a recent heartbeat.", examples=[1])


@router.get("/healthz")
async def liveness() -> Liveness:
    """The API process is running."""
    return Liveness()


@router.get("/readyz")
def readiness() -> Readiness:
    """A job submitted now would run. Otherwise a 503 names the part that is away."""
    live = _count_workers()
    state = Readiness(database=live is not None, broker=queue.broker_is_up(), workers=live or 0)
    faults = {
        "The database does not answer.": not state.database,
        "The broker does not answer.": not state.broker,
        "No worker is running.": live == 0,
    }
    if any(faults.values()):
        raise Unavailable(" ".join(fault for fault, holds in faults.items() if holds), **state.model_dump())
    return state


def _count_workers() -> int | None:
    try:
        with db.autocommit() as connection:
            return workers_store.count_live(connection)
    except db.AWAY:
        return None
