"""A process's resident memory, as Linux reports it."""

import re
from pathlib import Path


def resident_bytes(field: str, pid: int | str = "self") -> int:
    """`VmRSS` is the present size and `VmHWM` the peak. A process that has exited gives 0."""
    found = re.search(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return 1024 * int(found[1]) if found else 0


def reset_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")
