"""The memory that a process may have."""

import os
import sys
from types import SimpleNamespace

import psutil
import pytest

from editlearn.runtime import _limits
from tests.core.common import run_python

pytestmark = pytest.mark.oldest

V1, V2 = "memory.limit_in_bytes", "memory.max"
LAYOUTS = {  # a process's groups, the subtree that is mounted, its type, and the files in it
    "v2 container": ("0::/", "/", "cgroup2", {V2: 500}),
    "v2 job": ("0::/jobs/7", "/", "cgroup2", {f"jobs/{V2}": 900, f"jobs/7/{V2}": 500}),
    "v2 parent": ("0::/jobs/7", "/", "cgroup2", {f"jobs/{V2}": 500, f"jobs/7/{V2}": "max"}),
    "v2 sibling": ("0::/a", "/", "cgroup2", {f"a/{V2}": 500, f"b/{V2}": 100}),
    "v1 job": ("5:cpu:/b\n4:memory:/a\n0::/", "/", "cgroup", {f"a/{V1}": 500, f"b/{V1}": 100}),
    "v1 container": ("4:memory:/docker/f0", "/docker/f0", "cgroup", {V1: 500}),
    "v1 within one": ("4:cpu,memory:/docker/f0/a", "/docker/f0", "cgroup", {f"a/{V1}": 500}),
}


@pytest.mark.parametrize(("groups", "root", "system", "files"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_tightest_control_group_around_a_process_counts(tmp_path, groups, root, system, files):
    for name, limit in files.items():
        (path := tmp_path / "mount" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{limit}\n")
    (tmp_path / "cgroup").write_text(f"{groups}\n")
    (tmp_path / "mountinfo").write_text(
        "27 1 8:1 / / rw,relatime - ext4 /dev/sda1 rw\n"
        f"40 27 0:36 {root} {tmp_path / 'mount'} rw,relatime shared:9 - {system} cgroup rw\n"
    )
    assert min(_limits._cgroup_limits(tmp_path)) == 500


def test_a_system_without_control_groups_or_sysconf_gives_its_memory(monkeypatch, tmp_path):
    assert not list(_limits._cgroup_limits(tmp_path))
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.delattr(os, "sysconf", raising=False)
        windows.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2**26))
        windows.setattr(_limits, "_capacity", _limits._capacity.__wrapped__)
        limit = _limits.memory_limit()
    assert limit == 2**25


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce these limits")
@pytest.mark.parametrize(("kind", "used"), [("RLIMIT_AS", "vms"), ("RLIMIT_DATA", "data")])
def test_a_ulimit_refuses_what_is_too_large_for_the_room_that_is_left(kind, used):
    program = f"""
        import mmap, resource, psutil
        import editlearn as el
        el.pairwise_distances(["a"] * 1000)
        taken = mmap.mmap(-1, 2**30, mmap.MAP_PRIVATE)  # so that half the limit would not fit
        limit = psutil.Process().memory_info().{used} + 2**28
        resource.setrlimit(resource.{kind}, (limit, limit))
        print(el.pairwise_distances(["a"] * 1000).shape)
        try:
            el.pairwise_distances(["a"] * 7500)
        except el.TooLargeError as error:
            print(error)
    """
    small, large = run_python(program).splitlines()
    assert small == "(1000, 1000)"
    assert "0.4 GiB, and the limit is 0.1 GiB" in large
