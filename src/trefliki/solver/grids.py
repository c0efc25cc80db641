"""Matrices of values on disk, read and written by the row, so that none has to fit in memory."""

import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.signedinteger[Any]]

BYTES_TO_TRANSPOSE = 3 * 2**30
_COLUMNS_AT_ONCE = 64


class Grid(NamedTuple):
    path: Path
    offset: int
    rows: int
    columns: int
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        return self.rows * self.columns * self.dtype.itemsize

    def read(self, first: int, rows: Iterable[Values], column: int = 0) -> None:
        """Fill some arrays from consecutive rows, as far as either is long."""
        with self.path.open("rb", buffering=0) as file:
            for number, row in enumerate(rows, first):
                file.seek(self._place(number, column))
                if file.readinto(wanted := row[: self.columns - column].data) != wanted.nbytes:
                    raise OSError(f"{self.path.name} is cut short")

    def write(self, first: int, rows: Iterable[Values]) -> None:
        self.path.touch()
        with self.path.open("rb+") as file:
            file.seek(self._place(first, 0))
            for row in rows:
                file.write(row[: self.columns].data)

    def mirror_into(self, target: "Grid") -> None:
        """The same values as the other player sees them: transposed, and negated."""
        width = min(max(BYTES_TO_TRANSPOSE // (self.rows * self.dtype.itemsize), 1), self.columns)
        room = np.empty((self.rows, width), self.dtype)
        for start in range(0, self.columns, width):
            self.read(0, band := room[:, : self.columns - start], start)
            for at in range(0, band.shape[1], _COLUMNS_AT_ONCE):
                target.write(start + at, (-band[:, at : at + _COLUMNS_AT_ONCE]).T.copy())

    def checksum(self) -> int:
        total = 0
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.offset)
            for start in range(0, self.size, 2**24):
                total = zlib.crc32(file.read(min(2**24, self.size - start)), total)
        return total

    def flush(self) -> None:
        with self.path.open("rb+") as file:
            os.fsync(file.fileno())

    def _place(self, row: int, column: int) -> int:
        return self.offset + (row * self.columns + column) * self.dtype.itemsize


class Decided(NamedTuple):
    """Stands for a grid in which one player has every pawn home."""

    value: int

    def read(self, first: int, rows: Iterable[Values]) -> None:
        for row in rows:
            row[:] = self.value
