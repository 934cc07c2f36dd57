"""The socket on which the API listens."""

import errno
import os
import socket

from app.config import Settings, is_loopback
from app.local.errors import LaunchError

BACKLOG = 2048


def listen(settings: Settings) -> socket.socket:
    host, port = settings.host, settings.port
    try:
        addresses = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror as error:
        raise LaunchError(f"Cannot listen on '{host}': {error.strerror}.") from error
    family, _, _, _, address = min(addresses)  # IPv4 first: `localhost` may name an IPv6 that is off.
    if not (settings.api_keys or settings.read_keys or is_loopback(str(address[0]))):
        raise LaunchError(
            f"Without keys netlasso listens on loopback only: set NETLASSO_API_KEYS to listen on {host}."
        )
    try:
        return socket.create_server(address, family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise LaunchError(
                f"Port {port} is in use: free it, or choose another with --port or NETLASSO_PORT."
            ) from error
        raise LaunchError(f"Cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}.") from error


def url_of(listener: socket.socket) -> str:
    """A URL by which this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
