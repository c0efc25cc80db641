"""Users' values and names, as they appear in messages."""

import difflib
import reprlib
from collections.abc import Iterable
from typing import Any, TypeVar

Raised = TypeVar("Raised", bound=BaseException)

_JOINERS = "\u200c\u200d"  # They hold emoji and some scripts together.


def shown(value: object) -> str:
    """A `repr` that stays short however large the value is."""
    limits = reprlib.Repr()
    limits.maxstring = 80
    limits.maxother = 80
    try:
        return limits.repr(value)
    except ValueError:
        return "a number with thousands of digits"


def printable(text: str, longest: int = 60) -> str:
    """Somebody's text on one short line, without the codes that would steer a terminal."""
    if len(text) > longest:
        text = "..." + text[3 - longest :]
    return "".join(one if one.isprintable() or one in _JOINERS else "?" for one in text)


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a name that is not among the choices, with the likeliest one."""
    choices = list(choices)
    by_lower = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(str(name)[:80].lower(), by_lower, n=1)
    hint = f" Did you mean {by_lower[near[0]]!r}?" if near else ""
    return f"Unknown {kind} {shown(name)}.{hint} The choices are: {', '.join(choices)}."


def with_reason(error: Raised, reason: str, **values: Any) -> Raised:
    """An error with its reason as a key and values, which the page can put into any language."""
    vars(error)["_reason"] = {"reason": reason, "values": values}
    return error


def reason_of(error: BaseException) -> dict[str, Any] | None:
    return vars(error).get("_reason")
