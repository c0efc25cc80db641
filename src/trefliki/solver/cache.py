"""The user's cache of tables. A table appears there whole or not at all."""

import shutil
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from trefliki.errors import FolderError, RulesError
from trefliki.rules.options import HOUSE_RULES, changed_options, describe
from trefliki.solver.iteration import cost_of, fill
from trefliki.solver.layout import Layout, sit_opposite
from trefliki.solver.table_file import TableFile
from trefliki.storage.files import is_full, move_into_place
from trefliki.storage.folders import cache_folder
from trefliki.storage.locks import HeldError, held
from trefliki.system.limits import in_gb, refuse_beyond_memory

_CELLS_A_MINUTE = 4 * 10**8  # Roughly, on two cores and an ordinary disk.
_SECONDS_BETWEEN_TRIES = 0.2


def table_path(layout: Layout) -> Path:
    rules = layout.rules
    words = [
        f"pawns{rules.pawns}",
        "opposite" if sit_opposite(rules) else "adjacent",
        f"tries{rules.tries}",
    ]
    for name, value in changed_options(rules).items():
        if name in HOUSE_RULES and name != "tries":
            words.append(name if value is True else f"{name}{value}")
    return cache_folder() / f"{'-'.join(words)}.v{layout.version}.table"


def whole_table(layout: Layout, progress: bool, path: Path) -> TableFile:
    """The table at a path, checked; solved first if it is missing or damaged."""
    try:
        if not TableFile(path, layout).is_whole():
            path.parent.mkdir(parents=True, exist_ok=True)
            with _lock(path, progress):
                if not TableFile(path, layout).is_whole():
                    _build(path, layout, progress)
    except OSError as problem:
        cure = "Free some space, and repeat this to carry on. Or set" if is_full(problem) else "Set"
        raise FolderError(
            f"Cannot keep the solver's table in {path.parent}: {problem.strerror or problem}. "
            f"{cure} TREFLIKI_CACHE to another folder."
        ) from None
    return TableFile(path, layout)


def _build(path: Path, layout: Layout, progress: bool) -> None:
    unfinished = path.with_suffix(".part")
    scratch = path.with_suffix(".work")
    cost = cost_of(layout)
    solving = f"Solving {describe(layout.rules)}"
    needs = f"{solving} needs {in_gb(cost.memory)} of memory and {in_gb(cost.disk)} of disk"

    refuse_beyond_memory(cost.memory, solving, "Use fewer pawns.", RulesError)
    already_written = sum(map(_on_disk, (path, unfinished, *scratch.glob("*"))))
    room = shutil.disk_usage(path.parent).free + already_written
    if cost.disk > room:
        raise FolderError(
            f"{needs}, and {path.parent} has room for {in_gb(room)}. Free some space, or set "
            "TREFLIKI_CACHE to another folder."
        )
    if progress and layout.cells > _CELLS_A_MINUTE:
        table = in_gb(layout.cells * layout.dtype.itemsize)
        print(
            f"{needs}, of which {table} stay in {path.parent}. It takes about "
            f"{layout.cells / _CELLS_A_MINUTE:.0f} minutes on two cores. If it is stopped, the "
            "same command carries on.",
            file=sys.stderr,
        )

    if path.exists():
        warnings.warn(f"The table {path} is damaged, and is being rebuilt.", stacklevel=2)
        path.replace(unfinished)  # Its sound layers are kept.
    fill(TableFile(unfinished, layout), scratch, progress)
    move_into_place(unfinished, path)
    TableFile(path, layout).mark_checked()


def _on_disk(path: Path) -> int:
    """An unfinished table has its full length, but takes room only where it is written."""
    if not path.exists():
        return 0
    status = path.stat()
    return getattr(status, "st_blocks", 0) * 512 or status.st_size  # Windows counts no blocks.


@contextmanager
def _lock(path: Path, progress: bool) -> Iterator[None]:
    with ExitStack() as lock:
        while True:
            try:
                lock.enter_context(held(path.with_suffix(".lock")))
                break
            except HeldError:
                if progress:
                    print("Waiting for another process that solves this game...", file=sys.stderr)
                    progress = False
                time.sleep(_SECONDS_BETWEEN_TRIES)
        yield
