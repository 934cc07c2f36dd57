"""Which Postgres to reach and how, and what it has to be."""

import re
from typing import Any
from urllib.parse import quote, unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from app.errors import SetupError

OLDEST_VERSION = 13
# A pooler may give each transaction another session, which knows none of the last one's statements.
DRIVER_OPTIONS: dict[str, Any] = {"prepare_threshold": None}
SESSION_PID = "SELECT pg_backend_pid()"

# Keepalives find a server whose machine has vanished, in about half a minute.
_DEFAULTS = {"connect_timeout": 3, "keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3}
_SCHEME = re.compile(r"^postgres(ql)?(\+\w+)?://")
# The user, the password and a parameter's value. People leave `@`, `/` and `=` in them, which libpq misreads.
_SELDOM_QUOTED = (r"^(\w+://)([^:/?]*)(?=:[^?]*@|@)", r"^(\w+://[^:/]*:)([^?]*)(?=@)", r"([?&]\w+=)([^&]*)")
_BAD_URL = (
    "NETLASSO_DATABASE_URL is not a postgresql:// URL that libpq can read. Check its parameters, and "
    "percent-encode the password."
)


def parameters(url: str | None) -> dict[str, Any]:
    """libpq's parameters for every connection: those of the URL, over our defaults."""
    if url is None:
        raise SetupError("No database is set: set NETLASSO_DATABASE_URL, or run `netlasso serve`.")
    url, has_scheme = _SCHEME.subn("postgresql://", url)
    for part in _SELDOM_QUOTED:
        url = re.sub(part, lambda match: match[1] + quote(unquote(match[2]), safe=""), url)
    try:
        given = conninfo_to_dict(url)
    except psycopg.ProgrammingError:
        raise SetupError(_BAD_URL) from None  # Its message would show the password.
    # So would that about a port which is a piece of the password.
    if not has_scheme or not re.fullmatch(r"[\d,]*", str(given.get("port", ""))):
        raise SetupError(_BAD_URL)
    # Binary COPY sends text as UTF-8, whatever the session has been told.
    return _DEFAULTS | given | {"client_encoding": "UTF8"}


def connect(url: str | None) -> psycopg.Connection[Any]:
    """A connection outside the pool."""
    return psycopg.connect(autocommit=True, **parameters(url), **DRIVER_OPTIONS)


def major_version(server: psycopg.ConnectionInfo) -> int:
    return server.server_version // 10_000


def is_pooled(server: psycopg.ConnectionInfo, session: tuple[int] | None) -> bool:
    """`session` is the row of `SESSION_PID`. A pooler such as PgBouncer greets with a pid of its own."""
    return session != (server.backend_pid,)


def require_usable(server: psycopg.ConnectionInfo) -> None:
    if (version := major_version(server)) < OLDEST_VERSION:
        raise SetupError(
            f"The server at NETLASSO_DATABASE_URL is Postgres {version}, and netlasso needs {OLDEST_VERSION} "
            "or later. Upgrade it."
        )
    if (encoding := server.parameter_status("server_encoding")) != "UTF8":
        raise SetupError(
            f"The database at NETLASSO_DATABASE_URL is encoded in {encoding}, and ids and names in any "
            "language need UTF8. Create one with `createdb --encoding=UTF8 --locale=C --template=template0`; "
            "`netlasso backup` and `restore` move any data there."
        )
