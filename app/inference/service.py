"""Answers a request to `predict`."""

import codecs
from functools import partial
from uuid import UUID

from fastapi import Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from app.inference.schemas import PredictOptions
from app.results import render
from app.results.models import recent_model
from app.uploads import intake
from netlasso.scoring import batches, queries
from netlasso.scoring.predictor import predictions
from netlasso.tables.inputs import read_columns_of
from netlasso.tables.limits import check_json_size
from netlasso.tables.read import read_table
from netlasso.tables.schemas import ReadOptions
from netlasso.tables.table import Table

# A table that may unpack to more is read in a process of its own, like a large upload.
IN_PROCESS_BYTES = 64 * 1024**2


async def receive(job_id: UUID, file: UploadFile, options: PredictOptions) -> bytes | Table:
    """The body, or if that is a large table, what a process of its own has read of it."""
    if not await intake.is_large(file, IN_PROCESS_BYTES):
        return await file.read()
    head = await file.read(batches.HEAD_BYTES)
    await file.seek(0)
    if batches.is_batch(head.removeprefix(codecs.BOM_UTF8)):
        check_json_size(file.size or 0)
        return await file.read()
    model = await run_in_threadpool(recent_model, job_id)
    plain = ReadOptions(**options.model_dump(include=set(ReadOptions.model_fields)))
    return await intake.take_apart(
        partial(read_columns_of, options=plain, names=queries.columns_of(model.manifest)), file
    )


def predict(job_id: UUID, body: bytes | Table, options: PredictOptions) -> Response:
    """Whatever is wrong with the request is found before the answer starts."""
    model = recent_model(job_id)
    step = model.step(options.step)
    if isinstance(body, Table):
        asked = queries.of_table(model, body)
    # The content type is not asked, since curl calls every body a form.
    elif batches.is_batch(unmarked := body.removeprefix(codecs.BOM_UTF8)):
        asked = batches.read(model, unmarked)
    else:
        asked = queries.of_table(model, read_table(body, options))
    listing = predictions(model, asked, step)
    if options.format == "json":
        return render.json_list(listing, "predictions")
    return render.file(listing, "predictions", options.format, model.manifest.stored_types)
