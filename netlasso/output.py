"""Where results are written: whole, or not at all."""

import io
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any, Literal, get_args

type Target = str | os.PathLike[str] | IO[bytes]
Format = Literal["csv", "parquet", "geojson", "gpkg", "shapefile"]
ListName = Literal["rows", "nodes", "clusters", "regions", "edges", "path", "shared", "importance"]

LISTS = get_args(ListName)
# Under this key, a Parquet file of results has its model's `stored_types`, as JSON.
TYPES_KEY = "netlasso.stored_types"

_FORMATS: dict[str, Format] = {
    ".parquet": "parquet",
    ".geojson": "geojson",
    ".gpkg": "gpkg",
    ".zip": "shapefile",
}


class Outlet(io.RawIOBase):
    """A file whose bytes are handed on as they are written."""

    def __init__(self) -> None:
        self._waiting: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._waiting.append(bytes(data))
        return len(self._waiting[-1])

    def take(self) -> bytes:
        waiting, self._waiting = self._waiting, []
        return b"".join(waiting)


@contextmanager
def writing(target: Target) -> Iterator[tuple[IO[bytes], Format]]:
    """A file that a retry can start again, and the format that the target's name asks for."""
    path = Path(target).expanduser() if isinstance(target, str | os.PathLike) else None
    format = _FORMATS.get(path.suffix.lower(), "csv") if path else "csv"
    if path and (path.is_file() or not path.exists()):
        with _replacing(path.resolve()) as file:
            yield file, format
        return
    # A pipe or a device.
    with tempfile.TemporaryFile() as spool, ExitStack() as files:
        yield spool, format
        spool.seek(0)
        if isinstance(target, str | os.PathLike):
            target = files.enter_context(Path(target).open("wb"))
        shutil.copyfileobj(spool, target)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".netlasso-") as folder:
        partial = Path(folder) / path.name
        with partial.open("wb") as file:
            yield file
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
