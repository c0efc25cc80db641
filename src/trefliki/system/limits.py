"""How much memory there is, so that what cannot fit is refused before it starts."""

import functools
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from trefliki.errors import ArgumentError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# By the controller that a line of _OWN_GROUPS names. Version 2 of cgroups names none.
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}
_BYTES_THAT_ALWAYS_FIT = 10**8


@functools.cache
def machine_memory() -> int:
    """In bytes. Inside a container or a Slurm job, its limit, which psutil does not know."""
    import psutil

    return min([int(psutil.virtual_memory().total), *_group_limits()])


def refuse_beyond_memory(games: int, bytes_per_game: int) -> None:
    """Refuse early what the system would grant on paper, and then end the process for."""
    needed = games * bytes_per_game
    if needed > _BYTES_THAT_ALWAYS_FIT and needed > machine_memory():
        memory = machine_memory()
        raise ArgumentError(
            f"A batch of {games:,} games needs {needed // 10**9:,} GB, and this machine has "
            f"{memory // 10**9:,} GB. Use at most {memory // bytes_per_game:,} games."
        )


def _group_limits() -> Iterator[int]:
    """Those of this process's Linux control groups, and of every group above them."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for line in lines:
        _, controller, path = line.split(":", 2)
        if controller not in _LIMIT_FILES:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            file = _GROUPS / controller / folder / _LIMIT_FILES[controller]
            if file.exists() and file.read_text().strip().isdigit():
                yield int(file.read_text())
