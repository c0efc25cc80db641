"""Matrices of values that are read and written by the row, so that none has to be in memory."""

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
_BYTES_AT_ONCE = 2**24


class Grid(NamedTuple):
    """A matrix in a file, from `offset` on."""

    path: Path
    offset: int
    rows: int
    columns: int
    dtype: np.dtype[Any]

    @property
    def size(self) -> int:
        """In bytes."""
        return self.rows * self.columns * self.dtype.itemsize

    def read(self, first: int, rows: Iterable[Values], column: int = 0) -> None:
        """Fill some arrays from consecutive rows, as far as either is long."""
        with self.path.open("rb", buffering=0) as file:
            for number, row in enumerate(rows, first):
                wanted = row[: self.columns - column].data
                file.seek(self._place(number, column))
                if file.readinto(wanted) != wanted.nbytes:
                    raise OSError(f"{self.path.name} is cut short")

    def write(self, first: int, rows: Iterable[Values]) -> None:
        self.path.touch()
        with self.path.open("rb+") as file:
            file.seek(self._place(first, 0))
            for row in rows:
                file.write(row[: self.columns].data)

    def mirror_into(self, target: "Grid") -> None:
        """Write the same values as the other player sees them: transposed, and negated."""
        columns_that_fit = BYTES_TO_TRANSPOSE // (self.rows * self.dtype.itemsize)
        width = min(max(columns_that_fit, 1), self.columns)
        room = np.empty((self.rows, width), self.dtype)
        for start in range(0, self.columns, width):
            band = room[:, : self.columns - start]
            self.read(0, band, start)
            for at in range(0, band.shape[1], _COLUMNS_AT_ONCE):
                negated = -band[:, at : at + _COLUMNS_AT_ONCE]
                target.write(start + at, negated.T.copy())

    def checksum(self) -> int:
        total = 0
        with self.path.open("rb", buffering=0) as file:
            file.seek(self.offset)
            for start in range(0, self.size, _BYTES_AT_ONCE):
                total = zlib.crc32(file.read(min(_BYTES_AT_ONCE, self.size - start)), total)
        return total

    def flush(self) -> None:
        with self.path.open("rb+") as file:
            os.fsync(file.fileno())

    def _place(self, row: int, column: int) -> int:
        return self.offset + (row * self.columns + column) * self.dtype.itemsize


class GridInMemory(NamedTuple):
    """An array that is read and written as a `Grid` is."""

    values: Values

    def read(self, first: int, rows: Iterable[Values]) -> None:
        for stored, row in zip(self.values[first:], rows, strict=False):
            row[: len(stored)] = stored

    def write(self, first: int, rows: Iterable[Values]) -> None:
        for stored, row in zip(self.values[first:], rows, strict=False):
            stored[:] = row[: len(stored)]


class Decided(NamedTuple):
    """Stands for a grid in which one player has every pawn home."""

    value: int

    def read(self, first: int, rows: Iterable[Values]) -> None:
        for row in rows:
            row[:] = self.value


Writable = Grid | GridInMemory
Readable = Writable | Decided
