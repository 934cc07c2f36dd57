"""Each shard's direct connections to the others, by Dask's own transport and with its worker's TLS."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from distributed import Worker
from distributed.comm.addressing import get_address_host, parse_address
from distributed.comm.core import connect, listen
from distributed.protocol.serialize import Serialized

from solver.arrays import AnyArray

_CONNECT_SECONDS = 60


class Links:
    """It has an event loop of its own, and is used from one thread. Arrays travel as plain bytes."""

    def __init__(self, worker: Worker, rank: int, size: int) -> None:
        self.rank, self.size, self._worker = rank, size, worker
        self._loop = asyncio.new_event_loop()
        self._comms: dict[int, Any] = {}
        self._listener: Any = None

    def listen(self) -> str:
        scheme = parse_address(self._worker.address)[0]
        host = "127.0.0.1" if scheme == "inproc" else get_address_host(self._worker.address)
        address = f"{'tls' if scheme == 'tls' else 'tcp'}://{f'[{host}]' if ':' in host else host}:0"

        async def accept(comm: Any) -> None:
            self._comms[await comm.read()] = comm

        async def start() -> str:
            options = self._worker.security.get_listen_args("worker")
            self._listener = await listen(address, accept, deserialize=False, allow_offload=False, **options)
            return str(self._listener.contact_address)

        return self._loop.run_until_complete(start())

    def connect(self, addresses: Sequence[str]) -> None:
        """Each shard calls those before it."""

        async def call() -> None:
            async with asyncio.timeout(_CONNECT_SECONDS):
                for rank in range(self.rank):
                    self._comms[rank] = comm = await connect(
                        addresses[rank], deserialize=False, **self._worker.connection_args
                    )
                    comm.allow_offload = False
                    await comm.write(self.rank)
                while len(self._comms) < self.size - 1:
                    await asyncio.sleep(0.002)
            self._listener.stop()

        self._loop.run_until_complete(call())

    def exchange(self, outgoing: Mapping[int, AnyArray]) -> dict[int, AnyArray]:
        """An array from each shard that gets one, of the same type and width."""

        async def swap() -> list[Serialized]:
            for rank, array in outgoing.items():
                await self._comms[rank].write(Serialized({}, [array.tobytes()]))
            received = [await self._comms[rank].read() for rank in outgoing]
            # Writing only queues, and nothing is sent while the loop rests.
            for stream in (self._comms[rank].stream for rank in outgoing):
                if stream is not None and stream.writing():
                    await stream.write(b"")
            return received

        received = zip(outgoing.items(), self._loop.run_until_complete(swap()), strict=True)
        return {
            rank: np.frombuffer(_joined(data.frames), own.dtype).reshape(-1, *own.shape[1:])
            for (rank, own), data in received
        }

    def gather(self, array: AnyArray) -> list[AnyArray]:
        """Every shard's, in their order."""
        found = self.exchange({rank: array for rank in range(self.size) if rank != self.rank}) | {
            self.rank: array
        }
        return [found[rank] for rank in range(self.size)]

    def close(self) -> None:
        """The other shards' next exchange fails, so none waits for this one."""

        async def hang_up() -> None:
            for comm in self._comms.values():
                comm.abort()
            if self._listener is not None:
                self._listener.stop()

        self._loop.run_until_complete(hang_up())
        self._loop.close()


def _joined(frames: Sequence[Any]) -> Any:
    return frames[0] if len(frames) == 1 else b"".join(frames)
