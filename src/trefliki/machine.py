"""How much memory there is, so that what cannot fit is refused before it starts."""

import ctypes
import functools
import os
import sys
from contextlib import suppress
from pathlib import Path

from trefliki.errors import ArgumentError


@functools.cache
def machine_memory() -> int:
    """In bytes. Inside a container, its limit."""
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # A MEMORYSTATUSEX, which starts with its own size.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1]) or sys.maxsize
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    with suppress(OSError, ValueError):
        return min(memory, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return memory


def refuse_beyond_memory(games: int, bytes_per_game: int) -> None:
    """Refuse early what the system would grant on paper, and then end the process for."""
    if games * bytes_per_game > (memory := machine_memory()):
        raise ArgumentError(
            f"A batch of {games:,} games needs {games * bytes_per_game // 10**9:,} GB, and this "
            f"machine has {memory // 10**9:,} GB. Use at most {memory // bytes_per_game:,} games."
        )
