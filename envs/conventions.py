"""What all the environments share: their ids, and their answers to a wrong use."""

import warnings
from collections.abc import Mapping
from typing import Any

from trefliki.errors import ArgumentError, MaskedActionWarning, ResetNeededError
from trefliki.support.messages import shown, unknown

GYMNASIUM_ID, PETTINGZOO_ID = "Trefliki-v0", "trefliki/trefliki-v0"


def warn_of_forfeit(pick: str) -> None:
    warnings.warn(
        "A masked action forfeits the game. Choose among the legal actions, "
        f"for example with {pick}, or train with MaskablePPO.",
        MaskedActionWarning,
        stacklevel=3,
    )


def reset_needed(started: bool) -> ResetNeededError:
    reason = "The episode is over" if started else "No game has been dealt yet"
    return ResetNeededError(f"{reason}. Call reset() first.")


def known_options(options: Mapping[str, Any] | None, known: tuple[str, ...]) -> dict[str, Any]:
    """The reset options that are known, with a warning for each of the others."""
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise ArgumentError(f"options must be a dict, not {shown(options)}.")
    for name in options:
        if name not in known:
            reason = unknown("reset option", name, known)
            warnings.warn(f"{reason} It is ignored.", stacklevel=6)
    return {name: options[name] for name in known if options.get(name) is not None}
