"""/metrics"""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from app.metrics.jobs import JobCollector
from app.web import counters

router = APIRouter(tags=["health"])

_EXAMPLE = '# TYPE netlasso_queue_depth gauge\nnetlasso_queue_depth{queue="jobs"} 3.0\n'


@router.get(
    "/metrics",
    response_class=PlainTextResponse,
    responses={200: {"content": {"text/plain": {"example": _EXAMPLE}}}},
)
def metrics() -> PlainTextResponse:
    """The queue, outcomes, durations, workers and requests, for Prometheus."""
    text = generate_latest(JobCollector()) + generate_latest(counters.registry)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
