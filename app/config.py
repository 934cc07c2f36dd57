"""Settings, read from `NETLASSO_*` environment variables."""

import re
from functools import cache
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import NoDecode

from netlasso.limits import Limits


def _split_commas(value: object) -> object:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _path_prefix(value: str) -> str:
    prefix = value.rstrip("/")
    if not re.fullmatch(r"(/[\w~-][\w.~-]*)*", prefix, re.ASCII):
        raise ValueError("give a plain path that starts with a slash, such as /netlasso")
    # Nobody could tell whether a proxy has stripped such a prefix.
    if re.fullmatch(r"/(v1(/(jobs|models|graphs|datasets))?|docs|static|metrics|healthz|readyz)", prefix):
        raise ValueError("the service has a path of that name itself, so choose another")
    return prefix


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _scheduler_url(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("tcp", "tls") or not parts.hostname or not parts.port or parts.path:
        raise ValueError("give the scheduler's address, such as tls://scheduler:8786")
    if parts.scheme == "tls" or is_loopback(parts.hostname):
        return url
    raise ValueError("whoever reaches a Dask scheduler can run code on it, so use tls:// beyond loopback")


Keys = Annotated[list[SecretStr], NoDecode, BeforeValidator(_split_commas)]


class Settings(Limits):
    host: str = "127.0.0.1"
    port: Annotated[int, Field(ge=0, le=65535)] = 8000
    # The prefix under which a proxy shows the service.
    root_path: Annotated[str, AfterValidator(_path_prefix)] = ""
    # Where `netlasso serve` keeps its data, and where it installs Postgres and Redis from and to.
    data_dir: Path | None = None
    programs_dir: Path | None = None
    conda_channel: str = "conda-forge"
    database_url: str | None = None
    broker_url: str | None = None
    api_keys: Keys = Field(default=[])
    read_keys: Keys = Field(default=[])
    log_level: Annotated[Literal["debug", "info", "warning", "error"], BeforeValidator(str.lower)] = "info"
    max_body_bytes: PositiveInt = 2 * 1024**3
    max_read_seconds: PositiveFloat = 1800.0
    max_spec_bytes: PositiveInt = 4 * 1024**2
    max_queued_jobs: PositiveInt = 10_000
    max_result_bytes: PositiveInt = 100 * 1024**3
    # Large uploads that an API process reads at a time. The others wait on disk.
    large_uploads: PositiveInt = 2
    # Memory that an API process may spend on fitted models, for `predict`, `edges` and the steps of paths.
    model_cache_bytes: PositiveInt = 512 * 1024**2
    # Jobs that one worker runs at a time. Its cores are divided among them.
    concurrency: PositiveInt = 1
    # By default, those of the machine or the container.
    threads: PositiveInt | None = None
    worker_memory_bytes: PositiveInt | None = None
    lease_seconds: PositiveFloat = 30.0
    # The scheduler of a Dask cluster. TLS takes the authority's certificate, and this process's with its key.
    dask_url: Annotated[str, AfterValidator(_scheduler_url)] | None = None
    dask_ca_file: Path | None = None
    dask_cert_file: Path | None = None
    dask_key_file: Path | None = None
    # The workers of a cluster that `netlasso serve` starts itself.
    shards: Annotated[int, Field(ge=2, le=256)] | None = None


@cache
def settings() -> Settings:
    return Settings()
