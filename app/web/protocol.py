"""HTTP as Uvicorn speaks it, with one fix. Its other parser, h11, needs none but is half as fast."""

import re

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_UPGRADE = re.compile(rb"\r\nupgrade:[^\r]*", re.IGNORECASE)


class HttpProtocol(HttpToolsProtocol):
    """The parser drops the body of a request that offers an upgrade, as Java's client does by default."""

    def data_received(self, data: bytes | memoryview) -> None:
        if self.cycle is None or self.cycle.response_complete:
            head, gap, body = bytes(data).partition(b"\r\n\r\n")
            data = _UPGRADE.sub(b"", head) + gap + body
        super().data_received(data)
