"""Serves under a proxy's path prefix, whether or not the proxy strips it."""

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send


def route_path(scope: Scope) -> str:
    """The request's path without the prefix."""
    path: str = scope["path"].removeprefix(scope.get("root_path", ""))
    return path or "/"


class RootPathMiddleware:
    def __init__(self, app: ASGIApp, root_path: str) -> None:
        self.app = app
        self.root_path = root_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_prefix(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = self._prefixed(headers["location"])
            await send(message)

        if scope["type"] == "http":
            scope = {**scope, "root_path": self.root_path, "path": self._prefixed(scope["path"])}
        await self.app(scope, receive, send_with_prefix)

    def _prefixed(self, path: str) -> str:
        return path if f"{path}/".startswith(f"{self.root_path}/") else self.root_path + path
