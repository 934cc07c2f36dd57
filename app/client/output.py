"""Where results are written: whole, or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TypeAlias

Target: TypeAlias = str | os.PathLike[str] | IO[bytes]

_FORMATS = {".parquet": "parquet", ".geojson": "geojson"}


@contextmanager
def writing(target: Target) -> Iterator[tuple[IO[bytes], str]]:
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
