"""What clients can do with names."""

from contextlib import suppress
from itertools import groupby
from typing import Annotated
from uuid import UUID

import sqlalchemy as sa
from pydantic import Field, TypeAdapter

from app.db import autocommit, transaction
from app.errors import Conflict, NotFound, ServiceError, Unavailable
from app.named_models import store, warming
from app.named_models.schemas import Change, ModelStatus, Name
from app.paging import Page, decode_cursor, page_of
from netlasso.errors import blaming, quoted

_NAME: TypeAdapter[str] = TypeAdapter(Name)
_VERSION: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=1, lt=2**31)])


def get(name: str) -> ModelStatus:
    with autocommit() as connection:
        return _get(connection, name)


def find(limit: int, cursor: str | None) -> Page[ModelStatus]:
    after = "" if cursor is None else decode_cursor(cursor, _NAME)
    with autocommit() as connection:
        return page_of(_find(connection, None, after, limit + 1), limit, key=lambda model: model.name)


def history(name: str, limit: int, cursor: str | None) -> Page[Change]:
    before = None if cursor is None else decode_cursor(cursor, _VERSION)
    with autocommit() as connection:
        store.job_of(connection, name)
        changes = [Change.model_validate(row) for row in store.history(connection, name, limit + 1, before)]
    return page_of(changes, limit, key=lambda change: change.version)


def promote(name: str, job_id: UUID) -> ModelStatus:
    with blaming("job", NotFound):
        warming.warm_everywhere(job_id)
        with transaction() as connection:
            store.lock(connection, name)
            store.point(connection, name, job_id, "promote")
            return _get(connection, name)


def roll_back(name: str, leaving: UUID | None) -> ModelStatus:
    """No lock is held while the earlier model loads, so it looks again afterwards."""
    loaded = None
    while True:
        with transaction() as connection:
            store.lock(connection, name)
            model = _get(connection, name)
            if leaving not in (None, model.job):
                return _already_left(model, leaving)
            if (earlier := store.earlier(connection, name, model.job)) is None:
                raise Conflict(
                    f"Model {name!r} has no earlier job that still exists. Promote another.", job=model.job
                )
            version, job_id = earlier
            if job_id == loaded:
                with suppress(NotFound), connection.begin_nested():
                    store.point(connection, name, job_id, "rollback")
                    store.undo_after(connection, name, version)
                    return _get(connection, name)
        # A job that is deleted meanwhile is passed over in the next round.
        with suppress(NotFound):
            warming.warm_everywhere(job_id)
        loaded = job_id


def delete(name: str) -> None:
    with transaction() as connection:
        store.lock(connection, name)
        store.delete(connection, name)


def refusal_to_delete(job_id: UUID) -> ServiceError:
    """For a deletion that the foreign key has stopped."""
    with autocommit() as connection:
        names = list(store.names_of(connection, job_id))
    if not names:
        return Unavailable(f"A model's name pointed at job {job_id} until a moment ago. Try again.")
    return Conflict(
        f"Job {job_id} serves the model {quoted(names)}. Promote another job, or delete the name, first.",
        models=names,
    )


def _already_left(model: ModelStatus, leaving: UUID | None) -> ModelStatus:
    """A rollback that is sent again gets the same answer."""
    if model.history[0].action == "rollback" and model.history[1].job == leaving:
        return model
    raise Conflict(
        f"Model {model.name!r} points at job {model.job}, not at {leaving}. Nothing was changed.",
        field="from",
        job=model.job,
    )


def _get(connection: sa.Connection, name: str) -> ModelStatus:
    if found := _find(connection, name, "", 1):
        return found[0]
    raise store.not_found(name)


def _find(connection: sa.Connection, name: str | None, after: str, limit: int) -> list[ModelStatus]:
    by_name = groupby(store.find(connection, name, after, limit), key=lambda row: row["name"])
    histories = (list(rows) for _, rows in by_name)
    return [ModelStatus.model_validate({**rows[0], "history": rows}) for rows in histories]
