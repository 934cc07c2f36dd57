"""Answers a request to `predict`: a small one at once, and a large one as a stream."""

import codecs
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from uuid import UUID

import numpy as np
import polars as pl
from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.inference import from_json, from_table, reading
from app.inference.predictor import Predictor, load_predictor
from app.inference.queries import Queries
from app.inference.schemas import PredictOptions
from app.results import cache, fits, positions, render
from app.results.fields import as_frame, as_plain
from app.uploads import intake
from netlasso.tables import json_limits
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table
from netlasso.threads import map_ahead

# Up to this many rows are quicker to write without polars.
_FEW_ROWS = 64
# A block of rows gathers about this many numbers from its neighbors.
_BLOCK_CELLS = 1_000_000
_BLOCKS_AHEAD = 3
# Requests within these take a millisecond or two, which the event loop can spare.
SMALL_BODY_BYTES, _SMALL_CELLS = 2048, 20_000
# A table that may unpack to more is read in a process of its own, like a large upload.
IN_PROCESS_BYTES = 64 * 1024**2

_scoring = ThreadPoolExecutor(_BLOCKS_AHEAD + 1, "scoring")


def predict_at_once(job_id: str, body: bytes) -> Response | None:
    """The answer to a small body without options, or None unless all that it needs is in memory."""
    fit = fits.recently_opened(job_id)
    # Loose matching reads every id of the job.
    if fit is None or fit.spec.id_match == "loose" or from_table.recognizes(body):
        return None
    predictor = cache.peek(load_predictor, fit)
    if predictor is None or (predictor.locator is not None and not predictor.locator.is_quick):
        return None
    queries = from_json.parse(body, predictor, wants_points=False)
    if len(queries.values) * _cells_per_row(predictor, queries) > _SMALL_CELLS:
        return None
    return _plain_answer(predictor, queries)


async def receive(job_id: UUID, file: UploadFile, options: PredictOptions) -> bytes | Table:
    """The body, or if that is a large table, what a process of its own has read of it."""
    if not await intake.is_large(file, IN_PROCESS_BYTES):
        return await file.read()
    head = await file.read(from_table.HEAD_BYTES)
    await file.seek(0)
    if not from_table.recognizes(head.removeprefix(codecs.BOM_UTF8)):
        json_limits.check_size(file.size or 0)
        return await file.read()
    fit = await run_in_threadpool(fits.open_fit, job_id, options.step)
    plain = ReadOptions(**options.model_dump(include=set(ReadOptions.model_fields)))
    read = partial(reading.read_only, options=plain, columns=from_table.columns_of(fit))
    return await intake.take_apart(read, file)


def predict(job_id: UUID, body: bytes | Table, options: PredictOptions) -> Response:
    """Whatever is wrong with the request is found before the answer starts."""
    fit = fits.open_fit(job_id, options.step)
    located = positions.load(fit) if options.format == "geojson" else None
    predictor = load_predictor(fit)
    if isinstance(body, Table):
        queries = from_table.parse(body, predictor)
    # The content type is not asked, since curl calls every body a form.
    elif not from_table.recognizes(unmarked := body.removeprefix(codecs.BOM_UTF8)):
        queries = from_json.parse(unmarked, predictor, wants_points=located is not None)
    else:
        queries = from_table.parse(reading.read(body, options), predictor)
    if options.format != "json":
        return render.file(_frames(predictor, queries, located), "predictions", options.format)
    if len(queries.values) <= _FEW_ROWS:
        return _plain_answer(predictor, queries)
    return render.json_list(_frames(predictor, queries, None), "predictions")


def _plain_answer(predictor: Predictor, queries: Queries) -> Response:
    return render.json_value({"predictions": as_plain(predictor.score(queries))})


def _frames(predictor: Predictor, queries: Queries, located: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
    """The next few blocks are scored while one is written and sent."""
    size = max(1, _BLOCK_CELLS // _cells_per_row(predictor, queries))
    blocks = (queries.between(at, at + size) for at in range(0, max(1, len(queries.values)), size))
    return map_ahead(_scoring, lambda block: _frame(predictor, block, located), blocks, _BLOCKS_AHEAD)


def _frame(predictor: Predictor, block: Queries, located: pl.DataFrame | None) -> pl.DataFrame:
    fields = predictor.score(block)
    if located is not None:
        points = np.array(block.points)
        points[block.is_known] = positions.of_nodes(located, block.links.of_rows(block.is_known).nodes)
        fields[render.POSITION] = positions.of_points(points)
    return as_frame(fields)


def _cells_per_row(predictor: Predictor, queries: Queries) -> int:
    given = len(queries.links.nodes) // max(1, len(queries.values))
    found = 0 if predictor.locator is None else predictor.locator.k
    return (1 + given + found) * (4 + predictor.fit.encoding.n_coefficients)
