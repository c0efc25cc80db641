"""The arrays that users hand to `Positions` and `Batch`, checked before compiled code sees them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.arrays import Ints
from trefliki.engine.reading import NONE_WRONG, take_actions
from trefliki.errors import ArgumentError, IllegalActionError
from trefliki.inputs.checks import as_array
from trefliki.inputs.messages import shown
from trefliki.rules.board import ACTIONS

_LARGEST = np.iinfo(np.int64).max


class IndexOutOfRangeError(ArgumentError, IndexError):
    """It is an `IndexError` too, which ends a `for` loop over `Positions`."""


def integers(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Ints:
    """A fresh array of a shape. One number, or one row, stands for all."""
    array = as_array(values)
    is_integer = array.dtype.kind in "iu" or array.size == 0
    if not is_integer or array.shape not in (shape, shape[1:], ()):
        raise ArgumentError(
            f"{name} must be integers of shape {shape}, or one for all, not {array.dtype} of "
            f"shape {array.shape}."
        )
    if array.dtype == np.uint64:
        array = np.minimum(array, _LARGEST)  # Or the largest would turn into -1.
    filled = np.empty(shape, np.int64)
    filled[...] = array
    return filled


def picked_places(which: Any, size: int) -> Ints:
    """The places among `size` that a slice, a boolean mask, a number or a list of them picks."""
    if isinstance(which, tuple) and len(which) == 1:  # As `np.where` and `np.nonzero` give it.
        [which] = which
    if isinstance(which, slice):
        return np.arange(*which.indices(size))
    if which is Ellipsis:
        return np.arange(size)
    array = np.atleast_1d(as_array(which))
    if array.dtype == bool and array.shape == (size,):
        return array.nonzero()[0]
    if array.ndim != 1 or (array.dtype.kind not in "iu" and array.size):
        raise IndexOutOfRangeError(
            f"Pick among {size:,} positions by a slice, a list of numbers or a boolean mask of "
            f"that length, not {shown(which)}."
        )
    if not array.size:
        return np.empty(0, np.int64)

    lowest = int(array.min())
    highest = int(array.max())
    if array.itemsize == 1 and len(array) == size > 1 and 0 <= lowest <= highest <= 1:
        raise ArgumentError(
            f"These {array.dtype} values could be a mask, or the numbers of positions. For a "
            "mask write `values != 0`, and for numbers `values.astype(int)`."
        )
    if lowest < -size or highest >= size:
        wrong = lowest if lowest < -size else highest
        raise IndexOutOfRangeError(f"There is no index {wrong} among {size:,} positions.")
    places = array.astype(np.int64)
    return places % size if lowest < 0 else places


def repeats_among(values: Ints) -> Ints:
    """The places of the values that an earlier place has too."""
    if (values[1:] > values[:-1]).all():  # The usual case, which spares the sorting.
        return np.empty(0, np.int64)
    order = np.argsort(values, kind="stable")
    ordered = values[order]
    repeats: Ints = order[1:][ordered[1:] == ordered[:-1]]
    return repeats


def marked_games(name: str, where: ArrayLike | None, size: int) -> Ints:
    """The games that a boolean array marks, or without one, all."""
    if where is None:
        return np.arange(size)
    marked = as_array(where)
    if marked.dtype != bool or marked.shape != (size,):
        raise ArgumentError(
            f"{name} must be a boolean array of shape ({size},), with True for each game to deal, "
            f"not {marked.dtype} of shape {marked.shape}."
        )
    return marked.nonzero()[0]


def action_array(actions: Any, size: int, ignored: Ints) -> Ints:
    """One action for each of `size` games: inside the action space, or NO_ACTION in `ignored`."""
    array = as_array(actions)
    if array.shape != (size,) or array.dtype.kind not in "iu":
        raise ArgumentError(
            f"Expected an integer array of shape ({size},), with one action for each game, "
            f"not {array.dtype} of shape {array.shape}. No game has changed."
        )
    chosen = array.astype(np.int64)
    wrong = take_actions(chosen, ignored)
    if wrong != NONE_WRONG:
        raise IllegalActionError(
            f"Action {array[wrong]} for game {wrong} is outside the action space, which is 0 to "
            f"{ACTIONS - 1}. No game has changed."
        )
    return chosen
