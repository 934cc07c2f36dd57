"""A FastAPI application that does no work, as a yardstick. It serves the socket that its argument numbers."""

import socket
import sys
from io import BytesIO
from typing import Any

import polars as pl
import pydantic_core
import uvicorn
from fastapi import FastAPI, Request, Response

app = FastAPI()
_READERS: dict[str, Any] = {
    "json": pydantic_core.from_json,
    "geojson": pydantic_core.from_json,
    "csv": pl.read_csv,
    "parquet": pl.read_parquet,
}
_FRAME_WRITERS: dict[str, Any] = {"csv": pl.DataFrame.write_csv, "parquet": pl.DataFrame.write_parquet}
_answers: dict[str, Any] = {}


@app.post("/nothing")
async def nothing() -> dict[str, str]:
    return {}


@app.put("/answers/{format}")
async def keep_answer(format: str, request: Request) -> None:
    _answers.clear()  # Those of JSON take a lot of memory.
    _answers[format] = _READERS[format](await request.body())


@app.post("/rows/{asked}/{answered}")
async def parse_and_write(asked: str, answered: str, request: Request) -> Response:
    """Parse the request's rows, and write those of the answer that was kept."""
    _READERS[asked](await request.body())
    if answered not in _FRAME_WRITERS:
        return Response(pydantic_core.to_json(_answers[answered]))
    written = BytesIO()
    _FRAME_WRITERS[answered](_answers[answered], written)
    return Response(written.getvalue())


if __name__ == "__main__":
    uvicorn.Server(uvicorn.Config(app)).run(sockets=[socket.socket(fileno=int(sys.argv[1]))])
