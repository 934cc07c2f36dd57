"""The requests that this process has answered."""

import os
import socket

from prometheus_client import CollectorRegistry, Counter, Histogram, disable_created_metrics

# Keeps the counts of several processes apart, also when a load balancer picks which one is scraped.
_PROCESS = f"{os.getpid()}@{socket.gethostname()}"
_BUCKETS = (0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60, 300)

disable_created_metrics()  # type: ignore[no-untyped-call]
registry = CollectorRegistry()
_requests = Counter(
    "netlasso_http_requests",
    "Requests answered.",
    ["process", "method", "route", "status"],
    registry=registry,
)
_seconds = Histogram(
    "netlasso_http_request_seconds",
    "From a request's headers to the end of its answer.",
    ["process", "method", "route"],
    buckets=_BUCKETS,
    registry=registry,
)


def count(method: str, route: str, status: int, seconds: float) -> None:
    _requests.labels(_PROCESS, method, route, status).inc()
    _seconds.labels(_PROCESS, method, route).observe(seconds)
