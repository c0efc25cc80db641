"""The user's cache of tables. A table appears there whole or not at all."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from trefliki.errors import FolderError
from trefliki.game.options import HOUSE_RULES, Rules, changed_options
from trefliki.solver.iteration import fill
from trefliki.solver.layout import VALUE, Layout
from trefliki.solver.table_file import FORMAT_VERSION, TableFile
from trefliki.storage.files import user_path


def table_path(rules: Rules) -> Path:
    folder = os.environ.get("TREFLIKI_CACHE") or platformdirs.user_cache_dir("trefliki")
    changed = {name: value for name, value in changed_options(rules).items() if name in HOUSE_RULES}
    words = [
        f"pawns{rules.pawns}",
        "opposite" if rules.corners[1] - rules.corners[0] == 2 else "adjacent",
        f"tries{changed.pop('tries', 1)}",
        *(name if value is True else f"{name}{value}" for name, value in changed.items()),
    ]
    return user_path(folder).absolute() / f"{'-'.join(words)}.v{FORMAT_VERSION}.table"


def whole_table(layout: Layout, progress: bool) -> TableFile:
    """The cached table, checked; solved first if it is missing or damaged."""
    path = table_path(layout.rules)
    try:
        if not (file := TableFile(path, layout)).is_whole():
            path.parent.mkdir(parents=True, exist_ok=True)
            with _lock(path, progress):
                if not TableFile(path, layout).is_whole():
                    _build(path, layout, progress)
            file = TableFile(path, layout)
    except OSError as problem:
        raise FolderError(
            f"Cannot keep the solver's table in {path.parent}: {problem.strerror or problem}. It "
            f"needs {layout.cells * VALUE.itemsize / 1e6:,.0f} MB. Free some space, or set "
            "TREFLIKI_CACHE to another folder."
        ) from None
    return file


def _build(path: Path, layout: Layout, progress: bool) -> None:
    unfinished = path.with_suffix(".part")
    if path.exists():
        warnings.warn(f"The table {path} is damaged, and is being rebuilt.", stacklevel=2)
        path.replace(unfinished)  # Its sound layers are kept.
    fill(TableFile(unfinished, layout), layout, progress)
    unfinished.replace(path)


@contextmanager
def _lock(path: Path, progress: bool) -> Iterator[None]:
    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if progress:
            print("Waiting for another process that is solving this game...", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
