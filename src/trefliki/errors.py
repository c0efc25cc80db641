"""One error for each kind of mistake. The command line reports all of them without a traceback."""

import difflib
import operator
import reprlib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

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


Raised = TypeVar("Raised", bound=BaseException)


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


def because(error: Raised, reason: str, **values: Any) -> Raised:
    """The error, with its cause in a form that the page can put into any language."""
    vars(error)["_because"] = {"reason": reason, "values": values}
    return error


def cause_of(error: BaseException) -> dict[str, Any] | None:
    return vars(error).get("_because")


def shown(value: object) -> str:
    """A `repr` that stays short however large the value is."""
    limits = reprlib.Repr()
    limits.maxstring = limits.maxother = 80
    try:
        return limits.repr(value)
    except ValueError:
        return "a number with thousands of digits"


def printable(text: str, longest: int = 60) -> str:
    """Somebody's text on one short line, without the codes that would steer a terminal."""
    short = text if len(text) <= longest else "..." + text[3 - longest :]
    # The two joiners hold emoji and some scripts together.
    return "".join(one if one.isprintable() or one in "\u200c\u200d" else "?" for one in short)


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices, with the likeliest one."""
    choices = list(choices)
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(name)[:80].lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[near[0]]!r}?" if near else ""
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


def count_of(name: str, value: Any, most: int | None = None) -> int:
    """The same for how many there are to be of something, which people also write as 1e4."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return whole_number(name, int(value) if is_whole else value, 1, most)


def switch(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer) or value not in (0, 1):
        raise ArgumentError(f"{name} must be True or False, not {shown(value)}.")
    return bool(value)


@contextmanager
def blaming(
    culprit: str, error: type[TreflikiError] = ArgumentError, when: str = ""
) -> Iterator[None]:
    """Runs a user's code. Whatever it raises, `sys.exit()` too, becomes an error that names it."""
    try:
        yield
    except (Exception, SystemExit) as problem:
        if isinstance(problem, AgentError):
            raise
        detail = problem if isinstance(problem, TreflikiError) else with_place(problem)
        raise error(f"{culprit} raised {str(detail).rstrip('.')}{when}.") from problem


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
