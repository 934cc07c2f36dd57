"""Gives up on a Postgres that is frozen, and never on one that is only busy.

A frozen server's kernel keeps its sockets open, so no network timeout fires, and a limit on statements would
end long COPYs too. So a connection that has heard nothing for a while asks whether a new one can be made.
"""

import threading
import time
from contextlib import suppress
from typing import Any, TypeVar

import psycopg
import sqlalchemy as sa
from psycopg.abc import PQGen

_SILENCE_SECONDS = 1.0
# For this long after a verdict, calls fail at once. Requests would else queue up to wait in turn.
_VERDICT_SECONDS = 1.0
_FROZEN = "The server accepts no connection in time."

_Answer = TypeVar("_Answer")


def watch(engine: sa.Engine) -> None:
    server = _Server()

    @sa.event.listens_for(engine, "do_connect")
    def connect(dialect: object, record: object, arguments: object, options: Any) -> psycopg.Connection[Any]:
        return server.connect(options)


class _Server:
    def __init__(self) -> None:
        self._asking = threading.Lock()
        self._frozen_until = 0.0
        self._options: dict[str, Any] = {}

    @property
    def is_frozen(self) -> bool:
        return time.monotonic() < self._frozen_until

    def connect(self, options: dict[str, Any]) -> "_WatchedConnection":
        if self.is_frozen:
            raise psycopg.OperationalError(_FROZEN)
        self._options = options
        try:
            connection = _WatchedConnection.connect(**options)
        except psycopg.errors.ConnectionTimeout:
            self._frozen_until = time.monotonic() + _VERDICT_SECONDS
            raise
        connection.server = self
        return connection

    def ask(self) -> None:
        """One thread asks for all. A refusal, such as of too many clients, is a sign of life too."""
        if self._asking.acquire(blocking=False):
            try:
                with suppress(psycopg.OperationalError):
                    self.connect(self._options).close()
            finally:
                self._asking.release()


class _WatchedConnection(psycopg.Connection[Any]):
    server: _Server

    def wait(self, gen: PQGen[_Answer], *arguments: Any, **options: Any) -> _Answer:
        return super().wait(self._watched(gen), *arguments, **options)

    def _watched(self, exchange: PQGen[_Answer]) -> PQGen[_Answer]:
        """psycopg resumes an exchange ten times a second, whether or not its socket is ready."""
        try:
            awaited, heard_at = next(exchange), time.monotonic()
            while True:
                ready = yield awaited
                heard_at = time.monotonic() if ready else self._bear_silence(heard_at)
                awaited = exchange.send(ready)
        except StopIteration as end:
            answer: _Answer = end.value
            return answer

    def _bear_silence(self, heard_at: float) -> float:
        if time.monotonic() - heard_at > _SILENCE_SECONDS:
            self.server.ask()
            heard_at = time.monotonic()
        if self.server.is_frozen:
            self.close()
            raise psycopg.OperationalError(_FROZEN)
        return heard_at
