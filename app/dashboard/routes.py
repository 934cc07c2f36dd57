"""/ and /static"""

import os
from importlib.metadata import distribution
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

_PLOTLY = "plotly.min.js"
_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    # Plotly styles its charts inline.
    "style-src": "'self' 'unsafe-inline'",
    # It draws a heat map as an image.
    "img-src": "'self' data:",
    "connect-src": "'self'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
}
_HEADERS = {
    "Content-Security-Policy": "; ".join(map(" ".join, _POLICY.items())),
    "X-Content-Type-Options": "nosniff",
    # A browser keeps each file and asks whether it has changed, so that an upgrade never mixes versions.
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    """Those of the folder `static`, and plotly.js from the package that ships it."""

    def lookup_path(self, path: str) -> tuple[str, os.stat_result | None]:
        if path != _PLOTLY:
            return super().lookup_path(path)
        file = Path(str(distribution("plotly").locate_file(f"plotly/package_data/{_PLOTLY}")))
        return str(file), file.stat()

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS)
        return response


def install(app: FastAPI) -> None:
    files = _Files(directory=Path(__file__).with_name("static"))
    app.mount("/static", GZipMiddleware(files, compresslevel=5))

    @app.get("/", include_in_schema=False)
    async def page(request: Request) -> Response:
        return await files.get_response("index.html", request.scope)
