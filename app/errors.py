"""The errors that a client can be told about. `app.web.problems` sends them as problem+json."""

# ruff: noqa: N818  (named after their HTTP statuses)

from collections.abc import Iterable
from http import HTTPStatus
from typing import ClassVar


class ServiceError(Exception):
    """`detail` names the cause and the mend; `members` say the same for programs."""

    status: ClassVar[HTTPStatus]
    headers: ClassVar[dict[str, str]] = {}

    def __init__(self, detail: str, **members: object) -> None:
        super().__init__(detail)
        self.detail = detail
        self.members = {name: value for name, value in members.items() if value is not None}


class Unauthorized(ServiceError):
    status = HTTPStatus.UNAUTHORIZED
    headers: ClassVar[dict[str, str]] = {"WWW-Authenticate": "Bearer"}


class Forbidden(ServiceError):
    status = HTTPStatus.FORBIDDEN


class NotFound(ServiceError):
    status = HTTPStatus.NOT_FOUND


class Conflict(ServiceError):
    status = HTTPStatus.CONFLICT


class TooLarge(ServiceError):
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


class Invalid(ServiceError):
    """Bad input. Give `field=` for a request, or `column=`, `line=` and `value=` for a table."""

    status = HTTPStatus.UNPROCESSABLE_ENTITY


class TooMany(ServiceError):
    status = HTTPStatus.TOO_MANY_REQUESTS
    headers: ClassVar[dict[str, str]] = {"Retry-After": "10"}


class Full(ServiceError):
    """Waiting does not mend it, so there is no `Retry-After`."""

    status = HTTPStatus.TOO_MANY_REQUESTS


class Unavailable(ServiceError):
    status = HTTPStatus.SERVICE_UNAVAILABLE
    headers: ClassVar[dict[str, str]] = {"Retry-After": "2"}


def quoted(values: Iterable[object], limit: int = 12) -> str:
    """List names or cells for a message, cut short where they are many or long."""
    texts = [str(value) for value in values]
    shown = ", ".join(repr(text if len(text) <= 60 else f"{text[:57]}...") for text in texts[:limit])
    return shown if len(texts) <= limit else f"{shown} and {len(texts) - limit} more"
