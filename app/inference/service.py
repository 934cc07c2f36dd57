"""Answers a request to `predict`: a small one at once, and a large one as a stream."""

import codecs
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from uuid import UUID

import numpy as np
import polars as pl
from fastapi import Response

from app.inference import from_json, from_table
from app.inference.predictor import Predictor, load_predictor
from app.inference.queries import Queries
from app.inference.schemas import PredictOptions
from app.results import cache, fits, positions, render
from app.results.fields import as_frame, as_plain

# Up to this many rows are quicker to write without polars.
_FEW_ROWS = 64
# A block of rows gathers about this many numbers from its neighbors.
_BLOCK_CELLS = 1_000_000
_BLOCKS_AHEAD = 3
# Requests within these take a millisecond or two, which the event loop can spare.
SMALL_BODY_BYTES, _SMALL_CELLS = 2048, 20_000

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


def predict(job_id: UUID, body: bytes, options: PredictOptions) -> Response:
    """Whatever is wrong with the request is found before the answer starts."""
    fit = fits.open_fit(job_id, options.step)
    located = positions.load(fit) if options.format == "geojson" else None
    predictor = load_predictor(fit)
    # The content type is not asked, since curl calls every body a form.
    if not from_table.recognizes(unmarked := body.removeprefix(codecs.BOM_UTF8)):
        queries = from_json.parse(unmarked, predictor, wants_points=located is not None)
    else:
        queries = from_table.parse(body, options, predictor)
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
    ahead: deque[Future[pl.DataFrame]] = deque()
    for start in range(0, max(1, len(queries.values)), size):
        ahead.append(_scoring.submit(_frame, predictor, queries.between(start, start + size), located))
        if len(ahead) > _BLOCKS_AHEAD:
            yield ahead.popleft().result()
    while ahead:
        yield ahead.popleft().result()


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
