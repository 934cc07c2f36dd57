"""Answers a request to `predict`."""

from functools import partial
from typing import BinaryIO
from uuid import UUID

from anyio import CapacityLimiter, to_thread
from fastapi import Response
from starlette.datastructures import UploadFile

from app.inference.schemas import PredictOptions
from app.results import render
from app.results.models import recent_model
from app.uploads import intake
from app.web.files import SMALL_FILE_BYTES
from netlasso.scoring import batches, queries
from netlasso.scoring.batch_json import is_batch
from netlasso.scoring.predictor import predictions
from netlasso.tables.inputs import read_columns_of
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table

# A table that may unpack to more is read in a process of its own, like a large upload.
IN_PROCESS_BYTES = 8 * 1024**2

_LARGE_BODIES = CapacityLimiter(2)


async def predict(job_id: UUID, file: UploadFile, options: PredictOptions) -> Response:
    body: BinaryIO | Table = file.file
    if await intake.is_large(file, IN_PROCESS_BYTES) and not await to_thread.run_sync(is_batch, file.file):
        names = queries.columns_of((await to_thread.run_sync(recent_model, job_id)).manifest)
        plain = ReadOptions(**options.model_dump(include=set(ReadOptions.model_fields)))
        body = await intake.take_apart(partial(read_columns_of, options=plain, names=names), file)
    is_large = (body.cells.estimated_size() if isinstance(body, Table) else file.size or 0) > SMALL_FILE_BYTES
    limiter = _LARGE_BODIES if is_large else None
    return await to_thread.run_sync(_answer, job_id, body, options, limiter=limiter)


def _answer(job_id: UUID, body: BinaryIO | Table, options: PredictOptions) -> Response:
    """Whatever is wrong with the request is found before the answer starts."""
    model = recent_model(job_id)
    step = model.step(options.step)
    if isinstance(body, Table):
        asked = queries.of_table(model, body, options.explain)
    # The content type is not asked, since curl calls every body a form.
    elif is_batch(body):
        asked = batches.read(model, body, options.explain)
    else:
        asked = queries.of_table(model, read_table(body.read(), options), options.explain)
    listing = predictions(model, asked, step)
    if options.format == "json":
        return render.json_list(listing, "predictions")
    name = render.name_of(job_id, model, "predictions", step)
    return render.file(listing, name, options.format, model.manifest.stored_types)
