"""The header `Prefer: wait=N`."""

import re
from typing import Annotated

from fastapi import Header

MAX_WAIT_SECONDS = 3600.0

Prefer = Annotated[
    str | None,
    Header(
        description="`wait=N` holds the answer until the work ends or N seconds pass.", examples=["wait=30"]
    ),
]

_WAIT = re.compile(r'(?:^|,)\s*wait\s*=\s*"?([0-9]+(?:\.[0-9]+)?)', re.IGNORECASE)


def seconds_to_wait(prefer: str | None) -> float:
    # RFC 7240: a preference that is not understood is ignored.
    wait = _WAIT.search(prefer or "")
    return min(float(wait[1]), MAX_WAIT_SECONDS) if wait else 0.0
