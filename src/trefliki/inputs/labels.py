"""What results and messages call a user's things."""

import re
from collections.abc import Sequence
from functools import partial
from numbers import Number
from typing import Any

import numpy as np

# Labels end up in logs and papers, where a credential must not.
_SECRET = re.compile("key|token$|secret|passw|auth", re.IGNORECASE)
_LONGEST_TEXT = 16


def label(thing: Any) -> str:
    """The thing's `name`, or that of its function or class, with a partial's keywords."""
    if isinstance(thing, str):
        return thing
    name = getattr(thing, "name", None)
    if isinstance(name, str):
        return name
    if not isinstance(thing, partial):
        return str(getattr(thing, "__name__", type(thing).__name__))

    keywords = ", ".join(f"{key}={_spelt(key, value)}" for key, value in thing.keywords.items())
    return f"{label(thing.func)}({keywords})" if keywords else label(thing.func)


def numbered(things: Sequence[Any], labels: Sequence[str]) -> list[str]:
    """The labels of some things, where a second thing with the same label gets a `(2)`.

    Two things are the same if they are one object, or equal texts.
    """
    taken: dict[str, Any] = {}
    given = []
    for thing, wish in zip(things, labels, strict=True):
        name = wish
        number = 1
        while not _is_same(taken.setdefault(name, thing), thing):
            number += 1
            name = f"{wish} ({number})"
        given.append(name)
    return given


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (isinstance(one, str) and isinstance(other, str) and one == other)


def _spelt(key: str, value: Any) -> str:
    if _SECRET.search(key):
        return "..."
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return repr(value) if len(value) <= _LONGEST_TEXT else "..."
    if value is None or isinstance(value, Number):
        return repr(value)
    if isinstance(value, list | tuple) and len(value) <= _LONGEST_TEXT:
        return f"[{', '.join(_spelt(key, item) for item in value)}]"
    return label(value) if callable(value) else "..."
