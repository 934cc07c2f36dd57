"""Who may call what. It is settled from the headers alone, before any body is read."""

import hmac
import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from app.config import Settings, is_loopback
from app.errors import Forbidden, ServiceError, Unauthorized
from app.web import problems
from app.web.root_path import route_path

_PUBLIC = re.compile(r"/|/healthz|/readyz|/docs|/docs/static/.*|/openapi\.json|/favicon\.ico|/static/.*")
_MODEL_FILE = re.compile(r"/v1/jobs/[^/]+/model")
_SCORING = re.compile(r"/v1/(jobs|models)/[^/]+/(predict|evaluate)")


def uses_keys(settings: Settings) -> bool:
    return bool(settings.api_keys or settings.read_keys)


def may_write(settings: Settings, authorization: str) -> bool:
    return not uses_keys(settings) or _is_among(authorization.partition(" ")[2], settings.api_keys)


def is_public(path: str) -> bool:
    return _PUBLIC.fullmatch(path) is not None


class AccessMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app = app
        self.settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                self._admit(scope["method"], route_path(scope), Headers(scope=scope))
            except ServiceError as refusal:
                return await problems.respond(refusal)(scope, receive, send)
        return await self.app(scope, receive, send)

    def _admit(self, method: str, path: str, headers: Headers) -> None:
        if not uses_keys(self.settings):
            _require_local(headers.get("host", ""), headers.get("origin"))
        elif not is_public(path):
            self._require_key(method, path, headers)

    def _require_key(self, method: str, path: str, headers: Headers) -> None:
        scheme, _, key = (authorization := headers.get("authorization", "")).partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("This call needs an API key. Send it as `Authorization: Bearer <key>`.")
        if may_write(self.settings, authorization):
            return
        if not _is_among(key, self.settings.read_keys):
            raise Unauthorized("This key is not known. Send one of NETLASSO_API_KEYS or NETLASSO_READ_KEYS.")
        if _MODEL_FILE.fullmatch(path):
            raise Forbidden("A model file holds the training rows. Send one of NETLASSO_API_KEYS.")
        if method not in ("GET", "HEAD") and not (method == "POST" and _SCORING.fullmatch(path)):
            raise Forbidden("This key may only read and predict or evaluate. Send one of NETLASSO_API_KEYS.")


def _is_among(key: str, known: Sequence[SecretStr]) -> bool:
    sent = key.strip().encode("latin-1")
    # Every key is compared, so that the time taken tells nothing about any of them.
    return sum(hmac.compare_digest(sent, secret.get_secret_value().encode()) for secret in known) > 0


def _require_local(host_header: str, origin: str | None) -> None:
    """Keep web pages out: DNS rebinding shows in `Host`, a cross-site request in `Origin`."""
    advice = "Set NETLASSO_API_KEYS to admit others."
    host, port = _address(f"//{host_header}")
    if not is_loopback(host):
        raise Forbidden(f"Without keys, the service answers only at localhost. {advice}", field="Host")
    if origin is not None:
        origin_host, origin_port = _address(origin)
        if not is_loopback(origin_host) or origin_port != port:
            raise Forbidden(f"Without keys, the service answers only its own pages. {advice}", field="Origin")


def _address(url: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(url)
        return parts.hostname or "", parts.port
    except ValueError:
        return "", None
