"""The file of a table, finished or not: a header, then the blocks. See docs/formats.md."""

import json
import mmap
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.rules.options import stored_options
from trefliki.solver.grids import Grid, Values
from trefliki.solver.layout import Block, Layout
from trefliki.system.limits import memory_left

HEADER_BYTES = 4096
_BYTES_CHECKED_EVERY_TIME = 10**8


class TableFile:
    """A file that is missing, foreign or damaged reads as one that holds nothing."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path
        self.layout = layout
        self._size = HEADER_BYTES + layout.cells * layout.dtype.itemsize
        self._identity = {
            "format": "trefliki table",
            "format_version": layout.version,
            "rules": stored_options(layout.rules) | {"characters": list(layout.rules.characters)},
        }
        self._blocks = self._solved_blocks()

    def grid(self, block: Block) -> Grid:
        offset = HEADER_BYTES + self.layout.offset(block) * self.layout.dtype.itemsize
        return Grid(self.path, offset, *self.layout.shape(block), self.layout.dtype)

    def holds(self, block: Block) -> bool:
        """Whether the block is solved, and still as it was written."""
        stored = self._blocks.get(block.name)
        return stored is not None and stored.get("crc32") == self.grid(block).checksum()

    def is_finished(self) -> bool:
        """Whether the header calls every block solved."""
        return len(self._blocks) == len(self.layout.blocks)

    def is_whole(self) -> bool:
        """Whether it is, too. A large file is read through only if it has changed since."""
        if not self.is_finished():
            return False
        if self._is_marked_checked():
            return True
        if not all(map(self.holds, self.layout.blocks)):
            return False
        self.mark_checked()
        return True

    def mark_checked(self) -> None:
        """Note beside a large file when it was last changed, now that it is known to be sound."""
        if self._size > _BYTES_CHECKED_EVERY_TIME:
            with suppress(OSError):  # A table may lie in a folder that others own.
                self.path.with_suffix(".checked").write_text(self._last_change())

    def make_room(self) -> None:
        self.path.touch()
        os.truncate(self.path, self._size)

    def mark_solved(self, blocks: Iterable[Block]) -> None:
        """Enter written blocks in the header, once they are safely on disk."""
        for block in blocks:
            self.grid(block).flush()
            self._blocks[block.name] = {"crc32": self.grid(block).checksum(), "settled": True}
        header = json.dumps(self._identity | {"blocks": self._blocks})
        with self.path.open("rb+") as file:
            file.write(header.encode().ljust(HEADER_BYTES - 1) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def mapped(self) -> Values:
        with self.path.open("rb") as file:
            content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if self._size > memory_left() // 2 and hasattr(mmap, "MADV_RANDOM"):
            content.madvise(mmap.MADV_RANDOM)  # Reading ahead would push out what is in use.
        return np.frombuffer(content, self.layout.dtype, offset=HEADER_BYTES)

    def _is_marked_checked(self) -> bool:
        if self._size <= _BYTES_CHECKED_EVERY_TIME:
            return False
        try:
            return self.path.with_suffix(".checked").read_text() == self._last_change()
        except (OSError, ValueError):
            return False

    def _last_change(self) -> str:
        return str(self.path.stat().st_mtime_ns)

    def _solved_blocks(self) -> dict[str, dict[str, Any]]:
        try:
            if self.path.stat().st_size != self._size:
                return {}
            with self.path.open("rb") as file:
                header = json.loads(file.read(HEADER_BYTES))
        except (OSError, ValueError, RecursionError):
            return {}

        blocks = header.pop("blocks", None) if isinstance(header, dict) else None
        if header != self._identity or not isinstance(blocks, dict):
            return {}
        found = {block.name: blocks.get(block.name) for block in self.layout.blocks}
        return {
            name: entry
            for name, entry in found.items()
            if isinstance(entry, dict) and entry.get("settled") is True
        }
