"""What all the environments share: spaces, reset options, and the answer to a wrong action."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from trefliki.errors import (
    ArgumentError,
    MaskedActionWarning,
    ResetNeededError,
    shown,
    unknown,
)
from trefliki.game.board import ACTIONS


def observation_box(size: int) -> Space[Any]:
    return Box(0.0, 1.0, (size,), np.float32)


def action_choice() -> "Discrete[np.int64]":
    return Discrete(ACTIONS)


def warn_of_forfeit(mask: str) -> None:
    warnings.warn(
        "A masked action forfeits the game with a reward of -1. Choose among the legal actions, "
        f"for example with action_space.sample({mask}), or train with MaskablePPO.",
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
            reason = unknown("reset option", name, known or ("none in a batch",))
            warnings.warn(f"{reason} It is ignored.", stacklevel=4)
    return {name: options[name] for name in known if options.get(name) is not None}
