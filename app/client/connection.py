"""Requests that outlast a restart of the service. Every call of the client is safe to repeat."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import IO, Any

import httpx
import tenacity

from app.client.errors import ServerError, UnreachableError

_LOOPBACK = {"localhost", "127.0.0.1", "::1"}
# What a proxy answers while the service behind it is away.
_GATEWAY_FAULTS = {HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT}
# A large upload is read before it is answered.
_TIMEOUT = httpx.Timeout(1800, connect=5)
_BACKOFF = tenacity.wait_random_exponential(multiplier=0.1, max=5)


class Connection:
    def __init__(self, url: str, key: str | None, patience: float) -> None:
        self.url = url = (url if "://" in url else f"http://{url}").rstrip("/")
        self._http = httpx.Client(
            base_url=f"{url}/v1",
            headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
            timeout=_TIMEOUT,
            # A proxy cannot reach this machine's own service.
            trust_env=httpx.URL(url).host not in _LOOPBACK,
        )
        self._patience, self._has_answered = patience, False

    def close(self) -> None:
        self._http.close()

    def call(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        body: IO[bytes] | bytes | None = None,
        wait: float | None = None,
        idempotency_key: str | None = None,
        into: IO[bytes] | None = None,
    ) -> bytes:
        """The answer, unless it goes `into` a file. A body is a file, or the bytes of JSON."""
        params = {name: value for name, value in (query or {}).items() if value is not None}
        headers = {"Prefer": wait and f"wait={wait:.3f}", "Idempotency-Key": idempotency_key}
        if isinstance(body, bytes):
            headers["Content-Type"] = "application/json"
        sent = {name: value for name, value in headers.items() if isinstance(value, str)}
        try:
            return self._retrying()(self._once, method, path, params, sent, body, into)
        except httpx.TransportError as error:
            raise UnreachableError(
                f"No answer from {self.url} ({error or type(error).__name__}). "
                "Start the service with `netlasso serve`, or set NETLASSO_URL to where it runs."
            ) from error

    def delete(self, path: str) -> None:
        """What is gone already, perhaps by a first try whose answer was lost, is no error."""
        try:
            self.call("DELETE", path)
        except ServerError as error:
            if error.status != HTTPStatus.NOT_FOUND:
                raise

    def _once(
        self,
        method: str,
        path: str,
        params: dict[str, Any],
        headers: dict[str, str],
        content: IO[bytes] | bytes | None,
        into: IO[bytes] | None,
    ) -> bytes:
        if content is not None and not isinstance(content, bytes):
            content.seek(0)
        with self._http.stream(method, path, params=params, headers=headers, content=content) as response:
            self._has_answered = True
            if not response.is_success:
                raise _refusal(response)
            if into is None:
                return response.read()
            into.seek(0)
            into.truncate()
            into.writelines(response.iter_bytes())
            return b""

    def _retrying(self) -> tenacity.Retrying:
        faults: list[float] = []

        def is_out_of_patience(state: tenacity.RetryCallState) -> bool:
            # From the first fault, since the call before it may have taken long.
            faults.append(state.seconds_since_start or 0.0)
            return faults[-1] - faults[0] + state.upcoming_sleep > self._patience

        retry = tenacity.retry_if_exception(self._may_pass)
        return tenacity.Retrying(retry=retry, wait=_pause, stop=is_out_of_patience, reraise=True)

    def _may_pass(self, error: BaseException) -> bool:
        if isinstance(error, ServerError):
            return error.retry_after is not None or error.status in _GATEWAY_FAULTS
        # An address that has never taken a connection is more likely wrong than restarting.
        is_unknown = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self._has_answered
        is_in_transit = httpx.NetworkError | httpx.TimeoutException | httpx.RemoteProtocolError
        return isinstance(error, is_in_transit) and not is_unknown


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return (error.retry_after if isinstance(error, ServerError) else None) or _BACKOFF(state)


def _refusal(response: httpx.Response) -> ServerError:
    response.read()
    if response.headers.get("content-type") == "application/problem+json":
        problem = response.json()
    else:
        problem = {"detail": f"{response.url.host} answered {response.status_code} {response.reason_phrase}."}
    seconds = response.headers.get("retry-after", "")
    return ServerError(response.status_code, problem, float(seconds) if seconds.isdecimal() else None)
