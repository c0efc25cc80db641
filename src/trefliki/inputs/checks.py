"""Checks of the numbers, switches, names and arrays that users pass in."""

import numbers
import operator
from collections.abc import Collection, MappingView, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.errors import ArgumentError, TreflikiError
from trefliki.inputs.messages import shown, unknown

_LARGEST_FLOAT = 1e308


def whole_number(
    name: str,
    value: Any,
    least: int,
    most: int | None = None,
    error: type[TreflikiError] = ArgumentError,
) -> int:
    """`value` as a Python int within the bounds. NumPy integers pass; bools and floats do not."""
    try:
        number = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        number = None
    if number is None or number < least or (most is not None and number > most):
        span = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise error(f"{name} must be a whole number {span}, not {shown(value)}.")
    return number


def int_if_whole(value: Any) -> Any:
    """People write large numbers as 1e4. Anything else is returned as it is."""
    if not isinstance(value, float | np.floating | Decimal):
        return value
    is_whole = abs(float(value)) < _LARGEST_FLOAT and value == int(value)
    return int(value) if is_whole else value


def count_of(name: str, value: Any, most: int | None = None) -> int:
    """How many there are to be of something: at least one."""
    return whole_number(name, int_if_whole(value), 1, most)


def real_number(name: str, value: Any, least: float, most: float) -> float:
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= most):
        raise ArgumentError(
            f"{name} must be a finite number from {least:g} to {most:g}, not {shown(value)}."
        )
    return float(value)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise ArgumentError(f"{name} must be True or False, not {shown(value)}.")
    return bool(value)


def choice(kind: str, name: object, choices: Collection[str]) -> str:
    if not isinstance(name, str) or name not in choices:
        raise ArgumentError(unknown(kind, name, choices))
    return name


def is_listing(value: Any) -> bool:
    """Whether a value serves as a list: any sequence but a text, an array, or a view of a dict."""
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence | MappingView) and not isinstance(value, str | bytes)


def as_list(value: Any) -> list[Any]:
    """The items of whatever serves as a list. Anything else is its only item."""
    return list(value) if is_listing(value) else [value]


def as_array(values: Any) -> NDArray[Any]:
    """An array whatever is given, so that the caller has only its type and shape to check."""
    try:
        if hasattr(values, "detach"):  # A tensor, which may have gradients or lie on a GPU.
            values = values.detach().cpu()
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError):  # A ragged list, or a type that NumPy lacks.
        return np.array(None)


def real_array(culprit: str, values: Any, error: type[TreflikiError]) -> NDArray[Any]:
    """What a user's code returned, if it is an array of real numbers with none masked out."""
    array = as_array(values)
    if array.dtype.kind not in "biuf" or np.ma.is_masked(values):
        raise error(f"{culprit} must return an array of real numbers, not {shown(values)}.")
    return array
