"""Output folders: one process at a time, and tables that are safe to open in a spreadsheet."""

import csv
import io
import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import platformdirs

from trefliki.errors import FolderError
from trefliki.storage.files import PathLike, user_path, write_whole
from trefliki.storage.locks import held

_LITTER = ("thumbs.db", "desktop.ini", "__macosx", "nohup.out")


def cache_folder() -> Path:
    """The user's cache, which holds the solver's tables and the judges' games."""
    folder = os.environ.get("TREFLIKI_CACHE") or platformdirs.user_cache_dir("trefliki")
    return user_path(folder).absolute()


@contextmanager
def locked_folder(folder: PathLike) -> Iterator[Path]:
    """Make a folder if need be, and keep other processes out of it. A crash frees it."""
    path = user_path(folder)
    with ExitStack() as lock:
        try:
            path.mkdir(parents=True, exist_ok=True)
            lock.enter_context(held(path / ".lock"))
        except (OSError, ValueError) as problem:
            reason = getattr(problem, "strerror", None) or problem
            raise FolderError(f"Cannot use {path} as a folder: {reason}. Choose another.") from None
        yield path


def write_csv(path: Path, rows: Iterable[Iterable[object]]) -> None:
    """Write a UTF-8 table in which every string stays text."""
    table = io.StringIO()
    csv.writer(table).writerows([as_text(cell) for cell in row] for row in rows)
    with unless_open():
        write_whole(path, table.getvalue().encode(errors="backslashreplace"))


@contextmanager
def unless_open() -> Iterator[None]:
    """For a table or a plot that follows from other files. On Windows, a viewer may hold it."""
    try:
        yield
    except FolderError as problem:
        if not isinstance(problem.__context__, PermissionError):
            raise
        warnings.warn(f"{problem} The work goes on without it.", stacklevel=3)


def contents(folder: Path) -> list[str]:
    """The names in a folder, but for hidden files and what file managers and editors leave."""
    names = sorted(path.name for path in folder.glob("[!.]*"))
    return [name for name in names if name.lower() not in _LITTER and not name.startswith("~$")]


def as_text(cell: object) -> object:
    """A string that a spreadsheet would run as a formula gets an apostrophe in front."""
    if isinstance(cell, str) and (cell.lstrip().startswith(tuple("=+-@")) or cell[:1].isspace()):
        return f"'{cell}"
    return cell
