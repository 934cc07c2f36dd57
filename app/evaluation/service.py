"""Answers a request to `evaluate`."""

from functools import partial
from uuid import UUID

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import UploadFile

from app.evaluation import body
from app.evaluation.schemas import EvaluateOptions
from app.results.models import recent_model
from app.uploads import intake
from netlasso.evaluation import evaluate as evaluation
from netlasso.evaluation.schemas import Evaluation
from netlasso.tables.schemas import ReadOptions

# Each goes through all of a model's training rows, however short its table is.
_EVALUATIONS = CapacityLimiter(2)


async def evaluate(job_id: UUID, file: UploadFile, options: EvaluateOptions) -> Evaluation:
    model = await to_thread.run_sync(recent_model, job_id)
    reading = ReadOptions(**options.model_dump(include=set(ReadOptions.model_fields)))
    table = await intake.take(partial(body.read, options=reading), file)
    work = partial(
        evaluation.evaluate, model, table, options.period, all_new=options.all_new, rows=options.rows
    )
    return await to_thread.run_sync(work, limiter=_EVALUATIONS)
