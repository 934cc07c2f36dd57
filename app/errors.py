"""The refusals that only a service has. `app.web.problems` sends them, and the model's, as problem+json."""

# ruff: noqa: N818  (named after their HTTP statuses)

from http import HTTPStatus
from typing import ClassVar

from netlasso.errors import Refusal


class SetupError(Exception):
    """A URL or a server with which the service cannot work. It stops the start, and holds no secret."""


class ServiceError(Refusal):
    status: ClassVar[HTTPStatus]
    headers: ClassVar[dict[str, str]] = {}


class Unauthorized(ServiceError):
    status = HTTPStatus.UNAUTHORIZED
    headers: ClassVar[dict[str, str]] = {"WWW-Authenticate": "Bearer"}


class Forbidden(ServiceError):
    status = HTTPStatus.FORBIDDEN


class NotFound(ServiceError):
    status = HTTPStatus.NOT_FOUND


class Conflict(ServiceError):
    status = HTTPStatus.CONFLICT


class TooMany(ServiceError):
    status = HTTPStatus.TOO_MANY_REQUESTS
    headers: ClassVar[dict[str, str]] = {"Retry-After": "10"}


class Full(ServiceError):
    """Waiting does not help, so there is no `Retry-After`."""

    status = HTTPStatus.TOO_MANY_REQUESTS


class Unavailable(ServiceError):
    status = HTTPStatus.SERVICE_UNAVAILABLE
    headers: ClassVar[dict[str, str]] = {"Retry-After": "2"}
