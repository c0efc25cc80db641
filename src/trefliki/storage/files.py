"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trefliki.errors import FolderError, TreflikiError

PathLike = str | os.PathLike[str]

# UTF-32 comes first because its little-endian mark starts with UTF-16's.
_MARKS = (
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def user_path(path: PathLike) -> Path:
    """A path as a user wrote it, with `~` expanded. An unknown `~name` stays as it is."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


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


def decode(content: bytes, source: str, error: type[TreflikiError]) -> str:
    """Text from UTF-8, UTF-16 or UTF-32, with any byte-order mark and any line ends."""
    encoding = next((name for marks, name in _MARKS if content.startswith(marks)), "utf-8-sig")
    if encoding == "utf-8-sig" and 0 in content[:2]:
        encoding = "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as problem:
        if 0 in content or content.startswith(b"GIF8"):
            raise error(
                f"{source} is not a text file. Check that it is the one you meant."
            ) from None
        line = content.count(b"\n", 0, problem.start) + 1
        raise error(
            f"{source}, line {line}: this is not UTF-8 or UTF-16 text. Save it as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as problem:
        raise unwritable(path, problem) from None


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
