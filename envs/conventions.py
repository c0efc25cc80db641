"""What all the environments share: their ids, and their answers to a wrong use."""

import warnings
from collections.abc import Mapping
from typing import Any

from trefliki.errors import ArgumentError, MaskedActionWarning, ResetNeededError
from trefliki.inputs.messages import shown, unknown

GYMNASIUM_ID = "Trefliki-v0"
PETTINGZOO_ID = "trefliki/trefliki-v0"

NO_WINNER = -1  # `info["winner"]` is there from the reset, since some libraries fix the keys then.

Options = Mapping[str, Any] | None  # Of `reset`.


def warn_of_forfeit(pick: str) -> None:
    """`pick` is the code that picks a legal action in the caller's form."""
    warnings.warn(
        f"A masked action forfeits the game. Choose among the legal actions, for example with "
        f'{pick}, or train with MaskablePPO. For a learner without masks, set on_illegal="random".',
        MaskedActionWarning,
        stacklevel=3,
    )


def reset_needed(started: bool) -> ResetNeededError:
    reason = "The episode is over" if started else "No game has been dealt yet"
    return ResetNeededError(f"{reason}. Call reset() first.")


def checked_options(options: object) -> dict[str, Any]:
    if options is None:
        return {}
    if not isinstance(options, Mapping):
        raise ArgumentError(f"options must be a dict, not {shown(options)}.")
    return dict(options)


def known_options(options: Options, known: tuple[str, ...]) -> dict[str, Any]:
    """The reset options that are known, with a warning for each of the others."""
    given = checked_options(options)
    for name in given:
        if name not in known:
            warnings.warn(f"{unknown('reset option', name, known)} It is ignored.", stacklevel=6)
    return {name: given[name] for name in known if given.get(name) is not None}
