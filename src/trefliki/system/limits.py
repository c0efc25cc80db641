"""The memory and the cores that this process may use, so that too much is refused at the start."""

import math
import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from trefliki.errors import ArgumentError, TreflikiError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
_BYTES_THAT_ALWAYS_FIT = 10**7


def refuse_beyond_memory(
    needed: int, work: str, cure: str, error: type[TreflikiError] = ArgumentError
) -> None:
    """Refuse early what the system would grant on paper, and then end the process for."""
    if needed <= _BYTES_THAT_ALWAYS_FIT:
        return
    left = memory_left()
    if needed > left:
        raise error(
            f"{work} needs {in_gb(needed)} of memory, and this process has {in_gb(left)} left. "
            f"{cure}"
        )


def memory_left() -> int:
    """In bytes, under the machine's size, a container's or a Slurm job's limit, and `ulimit`."""
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    sizes = [psutil.virtual_memory().total]
    sizes += [int(limit) for limit in _group_settings("memory.max") if limit != "max"]
    sizes += map(int, _group_settings("memory.limit_in_bytes"))
    held = used.rss - getattr(used, "shared", 0)  # Pages of files can be dropped.
    left = [min(sizes) - held]

    if hasattr(process, "rlimit"):
        for kind, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
            limit, _ = process.rlimit(kind)
            if limit != psutil.RLIM_INFINITY:
                left.append(limit - taken)
    return max(int(min(left)), 0)


def usable_cores() -> int:
    """Under the process's CPU affinity, and a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = [tuple(setting.split()) for setting in _group_settings("cpu.max")]
    quotas += zip(*map(_group_settings, ("cpu.cfs_quota_us", "cpu.cfs_period_us")), strict=False)
    shares = [math.ceil(int(time) / int(period)) for time, period in quotas if time.isdigit()]
    return min([cores or 1, *shares])


def in_gb(size: int) -> str:
    """Some bytes, for a message."""
    tenths, unit = (size // 10**5, "MB") if size < 10**9 else ((size + 5 * 10**7) // 10**8, "GB")
    return f"{tenths // 10:,}.{tenths % 10} {unit}"  # A float could not hold every size asked for.


def _group_settings(name: str) -> Iterator[str]:
    """A setting of this process's Linux control groups, and of every group above them."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)  # Version 2 of cgroups names no controllers.
        if controllers and name.partition(".")[0] not in controllers.split(","):
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            file = _GROUPS / controllers / folder / name
            if file.exists():
                yield file.read_text().strip()
