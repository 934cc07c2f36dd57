"""The broker. It carries only ids: Postgres holds the truth, so a lost message is sent again."""

import logging
from functools import cache
from importlib import import_module
from types import ModuleType
from uuid import UUID

import redis
from celery import Celery
from celery.loaders.app import AppLoader
from kombu.exceptions import OperationalError
from redis.backoff import NoBackoff
from redis.retry import Retry

from app.config import settings

QUEUE = "jobs"
RUN_WORK = "netlasso.run_work"

# Without these, a call to a hung Redis blocks for minutes.
_TIMEOUTS = {"socket_timeout": 1.0, "socket_connect_timeout": 1.0}

logger = logging.getLogger(__name__)


class _Loader(AppLoader):
    def import_from_cwd(self, module: str, *_: object, **__: object) -> ModuleType:
        """Celery would look in the working directory first, where a user may have a `worker` of their own."""
        return import_module(module)


def create_celery() -> Celery:
    """A Celery application with the settings that senders and workers share."""
    celery = Celery("netlasso", broker=_broker_url(), loader=_Loader, set_as_current=False)
    celery.conf.update(
        task_default_queue=QUEUE,
        task_ignore_result=True,
        task_publish_retry=False,
        # Leases bring lost work back. An acknowledgement that Redis missed would hold its slot for good.
        broker_transport_options=_TIMEOUTS | {"ack_emulation": False},
    )
    return celery


def publish(work_table: str, work_id: UUID) -> bool:
    """Tell the workers of a committed row in the work table of that name. False if the broker is away."""
    try:
        _sender().send_task(RUN_WORK, args=[work_table, str(work_id)], ignore_result=True)
    except (OperationalError, redis.RedisError, OSError) as error:
        logger.warning("%s in %s waits for the broker: %s", work_id, work_table, error)
        return False
    return True


def length() -> int | None:
    """The messages that no worker has taken yet, or None if the broker is away."""
    try:
        return _redis().llen(QUEUE)
    except redis.RedisError:
        return None


def broker_is_up() -> bool:
    return length() is not None


def _broker_url() -> str:
    url = settings().broker_url
    if url is None:
        raise RuntimeError("No broker is set: set NETLASSO_BROKER_URL, or run `netlasso serve`.")
    return url


@cache
def _sender() -> Celery:
    celery = create_celery()
    celery.conf.broker_transport_options = _TIMEOUTS | {"max_retries": 0}
    return celery


@cache
def _redis() -> redis.Redis:
    # Celery and redis-py spell a unix socket's URL differently.
    url = _broker_url().replace("redis+socket://", "unix://", 1).replace("virtual_host=", "db=", 1)
    return redis.Redis.from_url(url, retry=Retry(NoBackoff(), 0), **_TIMEOUTS)
