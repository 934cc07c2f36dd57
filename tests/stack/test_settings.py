"""What is read from URLs, from a path prefix and from control groups."""

import pytest
from pydantic import ValidationError

from app.config import Settings
from app.db import server
from app.errors import SetupError
from worker import cgroups

GIB = 2**30
V1_UNLIMITED = 9223372036854771712


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("postgresql://me:a%20b+c@db/x", {"password": "a b+c", "connect_timeout": 3}),
        ("postgresql+psycopg://me:a/b@c%=@db:1/x", {"password": "a/b@c%=", "host": "db", "port": "1"}),
        ("postgres://me@corp:a?b@db/x", None),
        ("postgres://me@corp:ab@db/x", {"user": "me@corp", "password": "ab", "host": "db"}),
        (
            "postgresql://db:1/x?user=me@corp&options=-cwork_mem=1GB",
            {"options": "-cwork_mem=1GB", "port": "1"},
        ),
        ("postgresql://me@a:1,[::1]:2/x?keepalives_idle=9", {"host": "a,::1", "keepalives_idle": "9"}),
        ("postgresql://me:secret/?@db/x", None),
        ("postgresql://me:secret@db/x?colour=red", None),
        ("host=db password=secret", None),
    ],
)
def test_a_database_s_url_is_read_right_or_refused_unquoted(url, expected):
    if expected:
        assert expected.items() <= server.parameters(url).items()
    else:
        with pytest.raises(SetupError, match=r"^NETLASSO_DATABASE_URL is not a postgresql://") as refused:
            server.parameters(url)
        assert "secret" not in str(refused.value)


@pytest.mark.parametrize("prefix", ["netlasso", "https://example.com/a", "//a", "/a b", "/a/../b", "/v1"])
def test_a_prefix_that_cannot_work_is_refused(prefix):
    with pytest.raises(ValidationError, match="root_path"):
        Settings(root_path=prefix)


# A process's groups, the mounts (root, folder, type and options), their files, and its bytes and cores.
MACHINES = {
    "a container": (
        "0::/",
        [("/", "all", "cgroup2 cgroup2 rw")],
        {"all/memory.max": GIB, "all/cpu.max": "150000 100000"},
        (GIB, 2),
    ),
    "a systemd unit in a tighter slice": (
        "0::/ml.slice/netlasso.service",
        [("/", "all", "cgroup2 cgroup2 rw,nsdelegate")],
        {
            "all/ml.slice/memory.max": 2 * GIB,
            "all/ml.slice/cpu.max": "max 100000",
            "all/ml.slice/netlasso.service/memory.max": 3 * GIB,
            "all/ml.slice/netlasso.service/cpu.max": "300000 100000",
            "all/ml.slice/other.service/memory.max": 1,
        },
        (2 * GIB, 3),
    ),
    "a unit under version 1": (
        "4:memory:/a.slice/b.service\n2:cpu,cpuacct:/a.slice\n1:cpuset:/\n0::/a.slice",
        [("/", "m", "cgroup cgroup rw,memory"), ("/", "c", "cgroup cgroup rw,cpu,cpuacct")],
        {
            "m/memory.limit_in_bytes": V1_UNLIMITED,
            "m/a.slice/b.service/memory.limit_in_bytes": GIB,
            "c/cpu.cfs_quota_us": -1,
            "c/cpu.cfs_period_us": 100000,
            "c/a.slice/cpu.cfs_quota_us": 50000,
            "c/a.slice/cpu.cfs_period_us": 100000,
        },
        (GIB, 1),
    ),
    "a container under version 1, limited from above": (
        "4:memory:/pods/a\\x2db",
        [("/pods/a\\134x2db", "m", "cgroup cgroup rw,memory"), ("/other", "n", "cgroup cgroup rw,memory")],
        {
            "m/memory.limit_in_bytes": V1_UNLIMITED,
            "m/memory.stat": f"cache 5\nhierarchical_memory_limit {GIB}\nhierarchical_memsw_limit 7",
            "n/memory.limit_in_bytes": 1,
        },
        (GIB, None),
    ),
    "no limit": ("0::/", [("/", "all", "cgroup2 none rw")], {"all/memory.max": "max"}, (None, None)),
}


@pytest.mark.parametrize(("groups", "mounts", "files", "expected"), MACHINES.values(), ids=MACHINES)
def test_the_tightest_limit_of_a_control_group_is_found(tmp_path, groups, mounts, files, expected):
    lines = [f"30 20 0:26 {root} {tmp_path / name} rw shared:4 - {kind}" for root, name, kind in mounts]
    for name, content in (files | {"cgroup": groups, "mountinfo": "\n".join(lines)}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    found = (min(limits(tmp_path), default=None) for limits in (cgroups.memory_limits, cgroups.core_limits))
    assert tuple(found) == expected


def test_a_system_without_control_groups_has_no_limit(tmp_path):
    assert [*cgroups.memory_limits(tmp_path), *cgroups.core_limits(tmp_path)] == []
