"""One process at a time, also on a shared disk that has no locks.

Whoever holds a lock writes their name into a file beside it. Where the disk has no locks, that
file is the lock: its holder rewrites it again and again, and one that stands still is taken over.
"""

import os
import secrets
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from trefliki.errors import FolderError
from trefliki.inputs.messages import printable

_SECONDS_BETWEEN_BEATS = 1.0
_BEATS_UNTIL_DEAD = 15


class HeldError(FolderError):
    """Another process holds the lock."""


@contextmanager
def held(lock: Path) -> Iterator[None]:
    """Hold a lock, or raise `HeldError`. A crash frees it."""
    holder = lock.with_name(f"{lock.name}.holder")
    me = f"process {os.getpid()} on {socket.gethostname()}"
    with _locked(lock, holder, me) if _has_locks(lock.parent) else _leased(lock, holder, me):
        try:
            yield
        finally:
            with suppress(OSError):
                holder.unlink()


def _has_locks(folder: Path) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    with tempfile.NamedTemporaryFile(dir=folder, prefix=".") as probe:
        try:
            fcntl.flock(probe.fileno(), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:  # Each file system has an error number of its own for this.
            return False
    return True


@contextmanager
def _locked(lock: Path, holder: Path, me: str) -> Iterator[None]:
    from filelock import FileLock, Timeout  # It is slow to import, and most commands need none.

    file_lock = FileLock(lock)
    try:
        file_lock.acquire(blocking=False)
    except Timeout:
        raise _refusal(lock, _read(holder)) from None
    try:
        with suppress(OSError):  # Only a refusal would read it.
            holder.write_text(me, "utf-8")
        yield
    finally:
        file_lock.release()


@contextmanager
def _leased(lock: Path, holder: Path, me: str) -> Iterator[None]:
    signature = f"{me}\n{secrets.token_hex(8)}\n"
    try:
        holder.touch(exist_ok=False)
    except FileExistsError:
        _take_over(lock, holder, signature)

    is_done = threading.Event()

    def beat() -> None:
        for number in count():
            # Not made anew: once it is gone, the next holder may have the name.
            with suppress(OSError), holder.open("r+", encoding="utf-8") as file:
                file.write(f"{signature}{number}\n")
            if is_done.wait(_SECONDS_BETWEEN_BEATS):
                return

    heart = threading.Thread(target=beat, name="trefliki lock", daemon=True)
    heart.start()
    try:
        yield
    finally:
        is_done.set()
        heart.join()


def _take_over(lock: Path, holder: Path, signature: str) -> None:
    """Watch the holder's file, and sign it if it stands still."""
    _refuse_unless_still(lock, holder, _read(holder), _BEATS_UNTIL_DEAD)
    holder.write_text(signature, "utf-8")
    # Of several who came at once, the last to sign goes on.
    _refuse_unless_still(lock, holder, signature, beats=2)


def _refuse_unless_still(lock: Path, holder: Path, content: str, beats: int) -> None:
    for _ in range(beats):
        time.sleep(_SECONDS_BETWEEN_BEATS)
        now = _read(holder)
        if now and now != content:
            raise _refusal(lock, now)


def _read(holder: Path) -> str:
    try:
        return holder.read_text("utf-8", "replace")
    except OSError:
        return ""


def _refusal(lock: Path, content: str) -> HeldError:
    name = printable(content.partition("\n")[0], 100) or "a process that gave no name"
    return HeldError(
        f"Another process is working in {lock.parent}: {name} holds {lock}. Wait for it, or "
        "choose another folder."
    )
