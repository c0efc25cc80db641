"""Reading files within a size limit, and writing them whole or not at all."""

import errno
import io
import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from trefliki.errors import ArgumentError, FolderError, TreflikiError
from trefliki.inputs.messages import shown

PathLike = str | os.PathLike[str]

_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2)  # In seconds.


def user_path(path: PathLike) -> Path:
    """A path as a user wrote it, with `~` expanded. An unknown `~name` stays as it is."""
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"Expected a path, not {shown(path)}.")
    return Path(os.path.expanduser(path))


def read_bytes(path: PathLike, kind: str, limit: int, error: type[TreflikiError]) -> bytes:
    """The content of a `kind` of file, refused unread if it is over `limit` bytes."""
    try:
        with user_path(path).open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            # A pipe or a device reports no size, so the read is bounded too.
            content = b"" if too_large else file.read(limit + 1)
    except (OSError, ValueError) as problem:
        reason = getattr(problem, "strerror", None) or problem
        raise error(f"Cannot read the {kind} {path}: {reason}. Check the path.") from None
    if too_large or len(content) > limit:
        raise error(
            f"{path} is over the limit of {limit // 1024:,} KiB for any {kind}. "
            "Check that it is the right file."
        )
    return content


def read_text(path: PathLike, kind: str, limit: int, error: type[TreflikiError]) -> str:
    """The same as text, from any of the Unicode encodings that JSON files may have."""
    content = read_bytes(path, kind, limit, error)
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError as problem:
        line = content.count(b"\n", 0, problem.start) + 1
        raise error(f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8.") from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` once it is safely on disk."""
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            move_into_place(scratch, path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as problem:
        raise unwritable(path, problem) from None


def move_into_place(scratch: Path, path: Path) -> None:
    """On Windows this fails while a virus scanner or a viewer reads either file, so it waits."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            scratch.replace(path)
            return
        time.sleep(pause)
    scratch.replace(path)


def write_whole(path: Path, content: str | bytes) -> None:
    """Write a file so that a crash or a full disk leaves the old one in place."""
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def unwritable(place: object, problem: OSError) -> FolderError:
    cure = "Free some space" if is_full(problem) else "Check its folder and who has it open"
    return FolderError(
        f"Cannot write {place}: {problem.strerror or problem}. {cure}, or choose another place. "
        "What was saved before is intact."
    )


def is_full(problem: OSError) -> bool:
    return problem.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
