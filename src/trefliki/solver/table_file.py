"""The file of a table, finished or not: a header, then the blocks. See docs/formats.md."""

import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from trefliki.game.options import stored_options
from trefliki.solver.layout import VALUE, Block, Layout
from trefliki.solver.sweep import Values

FORMAT_VERSION = 1
HEADER_BYTES = 4096
_ROWS_AT_ONCE = 256


class TableFile:
    """A file that is missing, foreign or damaged reads as one that holds nothing."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path, self._layout = path, layout
        self._size = HEADER_BYTES + layout.cells * VALUE.itemsize
        self._identity = {
            "format": "trefliki table",
            "format_version": FORMAT_VERSION,
            "rules": stored_options(layout.rules) | {"characters": list(layout.rules.characters)},
        }
        self._blocks = self._stored_blocks()

    def holds(self, block: Block) -> bool:
        """Whether the block was written, and is still as it was written."""
        if _name(block) not in self._blocks:
            return False
        checksum = 0
        for _, rows in self.read(block):
            checksum = zlib.crc32(rows.data, checksum)
        return bool(self._blocks[_name(block)].get("crc32") == checksum)

    def is_settled(self, block: Block) -> bool:
        """Whether the header calls the block's values final."""
        return self._blocks.get(_name(block), {}).get("settled") is True

    def is_whole(self) -> bool:
        return all(self.is_settled(block) and self.holds(block) for block in self._layout.blocks)

    def read(self, block: Block) -> Iterator[tuple[int, Values]]:
        """A block's rows, a few at a time, with the number of the first."""
        rows, columns = self._layout.shape(block)
        with self.path.open("rb") as file:
            file.seek(self._place(block))
            for start in range(0, rows, _ROWS_AT_ONCE):
                content = file.read(min(_ROWS_AT_ONCE, rows - start) * columns * VALUE.itemsize)
                yield start, np.frombuffer(content, VALUE).reshape(-1, columns)

    def write(self, blocks: dict[Block, Values], settled: bool) -> None:
        """Store blocks. The header goes last, so a crash loses these blocks and no others."""
        self.path.touch()
        with self.path.open("rb+") as file:
            file.truncate(self._size)
            for block, values in blocks.items():
                file.seek(self._place(block))
                file.write(values.data)
                self._blocks[_name(block)] = {"crc32": zlib.crc32(values.data), "settled": settled}
            file.seek(0)
            header = json.dumps(self._identity | {"blocks": self._blocks})
            file.write(header.encode().ljust(HEADER_BYTES - 1) + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def mapped(self) -> Values:
        return np.asarray(np.memmap(self.path, VALUE, "r", HEADER_BYTES))

    def _place(self, block: Block) -> int:
        return HEADER_BYTES + self._layout.offset(block) * VALUE.itemsize

    def _stored_blocks(self) -> dict[str, dict[str, Any]]:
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
        names = map(_name, self._layout.blocks)
        return {name: blocks[name] for name in names if isinstance(blocks.get(name), dict)}


def _name(block: Block) -> str:
    return "-".join(map(str, block))
