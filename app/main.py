"""Assemble the HTTP application."""

import gc
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import metadata

from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline

import solver
from app import access, health
from app.config import settings
from app.dashboard import routes as dashboard
from app.diagnostics import routes as diagnostics
from app.evaluation import routes as evaluation
from app.explanations import routes as explanations
from app.inference import routes as inference
from app.jobs import routes as jobs
from app.layouts import routes as layouts
from app.metrics import routes as metrics
from app.model_files import routes as model_files
from app.named_models import routes as named_models
from app.named_models.serving import JOB_HEADER
from app.named_models.warming import preloading
from app.results import routes as results
from app.uploads import routes as uploads
from app.web import openapi, problems
from app.web.auth import AccessMiddleware, uses_keys
from app.web.body_limit import BodyLimitMiddleware
from app.web.request_log import RequestLogMiddleware
from app.web.root_path import RootPathMiddleware
from app.work.endings import endings

_EXPOSED = [
    "Content-Disposition",
    "ETag",
    "Location",
    "Preference-Applied",
    "Retry-After",
    "X-Request-ID",
    JOB_HEADER,
]
# A request gives up the GIL a dozen times, and beside a busy thread waits this long for it each time.
_SWITCH_SECONDS = 0.0005


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    solver.warm_up_scoring()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gc.freeze()  # Or each full collection stops all requests to look through the libraries' objects.
    async with endings.listening(), preloading():
        yield


def create_app() -> FastAPI:
    package = metadata("netlasso")
    app = FastAPIOffline(
        title=package["Name"],
        summary=package["Summary"],
        version=package["Version"],
        lifespan=_lifespan,
        redoc_url=None,
        static_url="/docs/static",
        # Swagger UI would else have another host validate the document.
        swagger_ui_parameters={"validatorUrl": None},
    )
    describe = app.openapi
    app.openapi = cache(lambda: openapi.complete(describe()))  # type: ignore[method-assign]
    problems.install(app)
    for feature in (
        jobs,
        model_files,
        inference,
        evaluation,
        results,
        explanations,
        layouts,
        uploads,
        diagnostics,
        access,
        health,
        metrics,
    ):
        app.include_router(feature.router)
    named_models.install(app)
    dashboard.install(app)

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
    app.add_middleware(RootPathMiddleware, root_path=settings().root_path)
    return app
