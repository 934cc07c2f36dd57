"""Many clients that each ask again as soon as they are answered, at a small part of a server's cost."""

import re
import selectors
import socket
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass

_LENGTH = re.compile(rb"content-length: (\d+).*?\r\n\r\n", re.DOTALL)
_PATIENCE_SECONDS = 10


@dataclass
class Tally:
    answers: int = 0
    errors: int = 0
    seconds: float = 0.0
    own_cpu_seconds: float = 0.0

    @property
    def per_second(self) -> float:
        return self.answers / self.seconds


def poll(port: int, requests: Sequence[str], seconds: float, tally: Tally) -> None:
    """One client for each of `requests`, such as "GET /". Anything but a whole 200 is an error."""
    with ExitStack() as cleanup, selectors.DefaultSelector() as clients:
        started, cpu_before = time.perf_counter(), time.thread_time()
        for request in requests:
            client = cleanup.enter_context(socket.create_connection(("127.0.0.1", port)))
            message = f"{request} HTTP/1.1\r\nHost: 127.0.0.1:{port}\r\n\r\n".encode()
            clients.register(client, selectors.EVENT_READ, (client, message, bytearray()))
            client.sendall(message)
        while clients.get_map() and (ready := clients.select(_PATIENCE_SECONDS)):
            goes_on = time.perf_counter() < started + seconds
            for key, _ in ready:
                client, message, answer = key.data
                answer += (received := client.recv(65536))
                head = _LENGTH.search(answer)
                if received and (head is None or len(answer) < head.end() + int(head[1])):
                    continue
                is_good = bool(received) and answer.startswith(b"HTTP/1.1 200")
                tally.answers += is_good
                tally.errors += not is_good
                answer.clear()
                if received and goes_on:
                    client.sendall(message)
                else:
                    clients.unregister(client)
        tally.errors += len(clients.get_map())
        tally.seconds += time.perf_counter() - started
        tally.own_cpu_seconds += time.thread_time() - cpu_before
