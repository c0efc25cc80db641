"""One error for each kind of mistake. The command line reports all of them without a traceback."""

import difflib
import operator
import reprlib
import traceback
from collections.abc import Iterable
from typing import Any

import numpy as np

__all__ = [
    "AgentError",
    "AgentFileError",
    "ArgumentError",
    "ClusterError",
    "ConfigError",
    "FolderError",
    "IllegalActionError",
    "MaskedActionWarning",
    "MissingExtraError",
    "OtherRulesWarning",
    "PositionError",
    "RecordError",
    "ResetNeededError",
    "ResultsError",
    "RulesError",
    "TreflikiError",
]


class TreflikiError(Exception):
    """The root of every error that trefliki raises on purpose."""


class ArgumentError(TreflikiError, ValueError):
    """An argument is of the wrong kind or out of range."""


class RulesError(ArgumentError):
    """A rule option is unknown or has an impossible value."""


class PositionError(ArgumentError):
    """A position cannot arise under the rules."""


class IllegalActionError(ArgumentError):
    """An action is not legal in the position. The game is unchanged."""


class AgentError(TreflikiError, ValueError):
    """An agent cannot be loaded or seated, or failed while it played."""


class AgentFileError(AgentError):
    """An agent file is missing, damaged, foreign or of an unknown version."""


class ConfigError(TreflikiError, ValueError):
    """A training config cannot be read or holds a wrong key or value."""


class RecordError(TreflikiError, ValueError):
    """A game record cannot be read or does not describe a legal game."""


class FolderError(TreflikiError):
    """An output folder is in use, holds other work, or cannot be written."""


class ResetNeededError(TreflikiError, RuntimeError):
    """An environment was used before `reset`, or after its episode ended."""


class MissingExtraError(TreflikiError, ImportError):
    """An optional dependency is not installed."""


class ClusterError(TreflikiError):
    """A Dask cluster cannot be reached, or cannot do the work."""


class ResultsError(TreflikiError, ValueError):
    """A file of results is missing, damaged, foreign or of an unknown version."""


class MaskedActionWarning(UserWarning):
    """A player chose a masked action, and forfeited."""


class OtherRulesWarning(UserWarning):
    """An agent plays under rules that it was not trained for."""


def shown(value: object) -> str:
    """A `repr` that stays short however large the value is."""
    limits = reprlib.Repr()
    limits.maxstring = limits.maxother = 80
    return limits.repr(value)


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices, with the likeliest one."""
    choices = list(choices)
    near = difflib.get_close_matches(str(name)[:80].lower(), choices, n=1)
    hint = f" Did you mean {near[0]!r}?" if near else ""
    return f"Unknown {kind} {shown(name)}.{hint} The choices are: {', '.join(choices)}."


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


def with_place(problem: BaseException) -> str:
    """An exception from a user's code, with the last line of theirs that it passed through."""
    theirs = [
        f" at {frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(problem.__traceback__)
        if not str(frame.f_globals.get("__name__")).startswith(
            ("trefliki.", "importlib", "contextlib")
        )
        and "site-packages" not in frame.f_code.co_filename
    ]
    return f"{problem!r}{theirs[-1] if theirs else ''}"
