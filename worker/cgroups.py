"""The limits that Linux's control groups set: those of a container, or of a systemd unit or slice."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_OWN_PROCESS = Path("/proc/self")
# A mount's root, its place, its type and its options.
_MOUNT = re.compile(r"^\S+ \S+ \S+ (\S+) (\S+) .* - (cgroup2?) \S+ (\S+)$", re.MULTILINE)
# In version 1 the last one also covers the groups above a container's own, which it cannot see.
_MEMORY = {
    "memory.max": r"^\d+",
    "memory.limit_in_bytes": r"^\d+",
    "memory.stat": r"(?<=hierarchical_memory_limit )\d+",
}


def memory_limits(process: Path = _OWN_PROCESS) -> Iterator[int]:
    """In bytes."""
    for group in _groups(process, "memory"):
        for name, limit in _MEMORY.items():
            yield from map(int, re.findall(limit, _read(group / name)))


def core_limits(process: Path = _OWN_PROCESS) -> Iterator[int]:
    for group in _groups(process, "cpu"):
        names = ("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        match " ".join(_read(group / name) for name in names).split():
            # No limit is `max` in version 2, and -1 in version 1.
            case [quota, period] if quota.isdecimal():
                yield math.ceil(int(quota) / int(period))


def _groups(process: Path, controller: str) -> Iterator[Path]:
    """The folders of the process's group and of those above it, in either version."""
    memberships = [line.split(":", 2) for line in _read(process / "cgroup").splitlines()]
    paths = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    for root, place, kind, options in _MOUNT.findall(_read(process / "mountinfo")):
        if kind == "cgroup2" or controller in options.split(","):
            own = paths.get("" if kind == "cgroup2" else controller, Path(root))
            with suppress(ValueError):  # The mount shows some other group.
                # Here the kernel spells a backslash, which systemd's names may have, in octal.
                below = own.relative_to(root.replace("\\134", "\\"))
                yield from (place / group for group in (below, *below.parents))


def _read(file: Path) -> str:
    """Empty where there is none, as on macOS."""
    try:
        return file.read_text(errors="replace")
    except OSError:
        return ""
