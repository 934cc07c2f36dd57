"""Assemble the HTTP application."""

from importlib.metadata import metadata
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware

from app import health, problems
from app.auth import AccessMiddleware, uses_keys
from app.body_limit import BodyLimitMiddleware
from app.config import settings
from app.datasets import routes as datasets
from app.diagnostics import routes as diagnostics
from app.graphs import routes as graphs
from app.inference import routes as inference
from app.jobs import routes as jobs
from app.openapi import add_access_and_problems
from app.request_log import RequestLogMiddleware
from app.results import routes as results

_EXPOSED = ["Content-Disposition", "ETag", "Location", "Preference-Applied", "Retry-After", "X-Request-ID"]


class Application(FastAPI):
    def openapi(self) -> dict[str, Any]:
        return add_access_and_problems(super().openapi())


def create_app() -> FastAPI:
    package = metadata("netlasso")
    app = Application(
        title=package["Name"],
        summary=package["Summary"],
        version=package["Version"],
        redoc_url=None,
    )
    problems.install(app)
    for feature in (graphs, datasets, jobs, results, inference, diagnostics, health):
        app.include_router(feature.router)

    # The last one added sees a request first: preflights need no key, and refusals carry CORS headers.
    app.add_middleware(BodyLimitMiddleware, max_body_size=settings().max_body_bytes)
    app.add_middleware(AccessMiddleware, settings=settings())
    if uses_keys(settings()):
        app.add_middleware(
            CORSMiddleware,
            allow_origins=["*"],
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=_EXPOSED,
        )
    app.add_middleware(RequestLogMiddleware)
    return app
