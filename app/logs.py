"""Logs: a JSON object to a line, on standard error, with no secret in it."""

import logging
import re
import sys
from contextlib import AbstractContextManager
from urllib.parse import unquote
from uuid import UUID

import structlog
from structlog.typing import EventDict, Processor

from app.config import Settings, settings

_HIDDEN = "***"
# In front of a URL's host, or in its query.
_PASSWORD = re.compile(r"://[^:/]*:(.+)@|password=([^&]+)")


def configure() -> None:
    """Call it as a process starts. Libraries' records, warnings and a crash all take the same form."""
    level = settings().log_level.upper()
    describe: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso", key="time"),
        structlog.processors.format_exc_info,
    ]
    render: list[Processor] = [_hiding(_secrets(settings())), structlog.processors.JSONRenderer()]
    # The line for each request goes this way, at a third of the cost of `logging`.
    structlog.configure(
        [*describe, *render],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    formatter = structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[structlog.stdlib.add_logger_name, *describe],
        processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(formatter)
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda *crash: logging.critical("%s: %s", crash[0].__name__, crash[1], exc_info=crash)


def about_job(job_id: UUID, **more: object) -> AbstractContextManager[None]:
    """Lines in this block carry the job's id. For another thread, run it in `contextvars.copy_context()`."""
    return structlog.contextvars.bound_contextvars(job_id=str(job_id), **more)


def _secrets(settings: Settings) -> set[str]:
    urls = [url for url in (settings.database_url, settings.broker_url) if url]
    passwords = {before or after for url in urls for before, after in _PASSWORD.findall(url)}
    keys = {key.get_secret_value() for key in [*settings.api_keys, *settings.read_keys]}
    return keys | passwords | set(map(unquote, passwords))


def _hiding(secrets: set[str]) -> Processor:
    # The longest first, since one may hold another.
    ordered = sorted(secrets, key=len, reverse=True)

    def hide(_logger: object, _method: str, line: EventDict) -> EventDict:
        for secret in ordered:
            for name, value in line.items():
                if isinstance(value, str) and secret in value:
                    line[name] = value.replace(secret, _HIDDEN)
        return line

    return hide
