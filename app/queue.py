"""The broker. It carries only ids: Postgres holds the truth, so a lost message is sent again."""

import logging
import os
import ssl
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any, cast
from uuid import UUID

import redis
from celery import Celery
from celery.loaders.app import AppLoader
from kombu.exceptions import OperationalError

from app.config import settings
from app.errors import SetupError

QUEUE = "jobs"
RUN_WORK = "netlasso.run_work"

# Without these, a call to a hung Redis blocks for minutes.
_TIMEOUTS = {"socket_timeout": 1.0, "socket_connect_timeout": 1.0}
_AWAY = (OperationalError, redis.RedisError, OSError)
# Answers of a live server that no waiting will change.
_REFUSALS = (ssl.SSLError, redis.AuthenticationError, redis.ResponseError)
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_BAD_URL = (
    "NETLASSO_BROKER_URL is not a redis://, rediss:// or redis+socket:// URL that Celery can read. Check its "
    "parameters, and percent-encode the password."
)

logger = logging.getLogger(__name__)


class _Loader(AppLoader):
    def import_from_cwd(self, module: str, *_: object, **__: object) -> ModuleType:
        """Celery would look in the working directory first, where a user may have a `worker` of their own."""
        return import_module(module)


def create_celery() -> Celery:
    """A Celery application with the settings that senders and workers share."""
    # These are some other project's, and Celery would let them overrule ours.
    for name in [name for name in os.environ if name.startswith(("CELERY_", "DJANGO_SETTINGS_MODULE"))]:
        del os.environ[name]
    url = _broker_url()
    celery = Celery("netlasso", broker=url, loader=_Loader, set_as_current=False)
    celery.conf.update(
        # Unless the URL has `ssl_` parameters, kombu would accept any certificate.
        broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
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
    except _AWAY as error:
        logger.warning("%s in %s waits for the broker: %s", work_id, work_table, error)
        return False
    return True


def length() -> int | None:
    """The messages that no worker has taken yet, or None if the broker is away."""
    try:
        return _redis().llen(QUEUE)
    except _AWAY:
        return None


def broker_is_up() -> bool:
    return length() is not None


def check_broker() -> None:
    """Raise `SetupError` if it can never work. If it is only away, say so."""
    try:
        tls = cast(dict[str, str], _sender().connection_for_write().ssl or {})
        if unreadable := [name for name in _TLS_FILES if name in tls and not os.access(tls[name], os.R_OK)]:
            raise SetupError(f"The file that `{unreadable[0]}` names in NETLASSO_BROKER_URL cannot be read.")
        _redis().llen(QUEUE)
    except _AWAY as error:
        if refusal := _refusal(error):
            is_untrusted = isinstance(refusal, ssl.SSLCertVerificationError)
            advice = " Use the certificate's host name, and name its authority's file in `ssl_ca_certs`."
            raise SetupError(
                f"Cannot use the Redis at NETLASSO_BROKER_URL ({refusal}).{advice if is_untrusted else ''}"
            ) from None
        logger.warning("Waiting for the broker: %s", error)
    except KeyError, TypeError, ValueError:
        raise SetupError(_BAD_URL) from None  # Their messages may show the password.


def _refusal(error: BaseException | None) -> BaseException | None:
    """kombu and redis-py each wrap the cause in an error of their own."""
    return error if error is None or isinstance(error, _REFUSALS) else _refusal(error.__context__)


def _broker_url() -> str:
    url = settings().broker_url
    if url is None:
        raise SetupError("No broker is set: set NETLASSO_BROKER_URL, or run `netlasso serve`.")
    if not url.startswith(("redis://", "rediss://", "redis+socket://")):
        raise SetupError(_BAD_URL)
    return url


@cache
def _sender() -> Celery:
    celery = create_celery()
    # Any number of threads may share `_redis`.
    celery.conf.broker_transport_options = _TIMEOUTS | {"max_retries": 0, "max_connections": 2**31}
    return celery


@cache
def _redis() -> redis.Redis:
    """kombu's own client, since redis-py would read the same URL differently."""
    channel: Any = _sender().connection_for_write().default_channel
    return cast(redis.Redis, channel.client)
