"""A wire between two network namespaces that delays its frames. Unlike netem, it needs no kernel module."""

import fcntl
import os
import select
import struct
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

# Python carries every frame, so they are few and large.
MTU = 65_000
# From linux/if_tun.h.
_TUNSETIFF, _TAP_WITHOUT_HEADER = 0x400454CA, 0x1002
_IDLE_SECONDS = 0.1

# A namespace, and the name of the device in it.
End = tuple[str, str]


@contextmanager
def wire(near: End, far: End, delay: float) -> Iterator[None]:
    """Frames from `near` arrive `delay` seconds later. The devices last as long as the block."""
    is_done = threading.Event()
    with ThreadPoolExecutor(1) as visitor:
        devices = list(visitor.map(_open_tap, (near, far)))
    carrier = threading.Thread(target=_carry, args=(*devices, delay, is_done))
    carrier.start()
    try:
        yield
    finally:
        is_done.set()
        carrier.join()
        for device in devices:
            os.close(device)


def _open_tap(end: End) -> int:
    """It leaves the calling thread in that namespace."""
    namespace, name = end
    with Path("/run/netns", namespace).open() as entrance:
        os.setns(entrance, os.CLONE_NEWNET)
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _TAP_WITHOUT_HEADER))
    return device


def _carry(near: int, far: int, delay: float, is_done: threading.Event) -> None:
    under_way: deque[tuple[float, bytes]] = deque()
    while not is_done.is_set():
        wait = max(under_way[0][0] - time.monotonic(), 0) if under_way else _IDLE_SECONDS
        ready = select.select([near, far], [], [], wait)[0]
        if near in ready:
            under_way.append((time.monotonic() + delay, os.read(near, 2 * MTU)))
        if far in ready:
            _deliver(near, os.read(far, 2 * MTU))
        while under_way and under_way[0][0] <= time.monotonic():
            _deliver(far, under_way.popleft()[1])


def _deliver(device: int, frame: bytes) -> None:
    # A device that is not up yet drops it.
    with suppress(OSError):
        os.write(device, frame)
