"""What all the environments share: spaces, rewards, and the answer to a wrong action."""

import warnings
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from trefliki.errors import IllegalActionError, MaskedActionWarning, ResetNeededError, whole_number
from trefliki.game.moves import ACTIONS

WIN_REWARD = 1.0
FORFEIT_REWARD = -1.0


def loss_reward(players: int) -> float:
    return -WIN_REWARD / (players - 1)


def observation_box(size: int) -> Space[Any]:
    return Box(0.0, 1.0, (size,), np.float32)


def action_choice() -> "Discrete[np.int64]":
    return Discrete(ACTIONS)


def in_action_space(action: Any) -> int:
    return whole_number("An action", action, 0, ACTIONS - 1, IllegalActionError)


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
