"""The keywords of the environments. They are checked here, once for all forms."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space

from trefliki.engine.playing import EVENTS
from trefliki.errors import ArgumentError
from trefliki.game.board import ACTIONS
from trefliki.game.encoding import Encoding
from trefliki.game.options import rules_from
from trefliki.support.checks import count_of, switch, whole_number
from trefliki.support.messages import shown, unknown
from trefliki.support.user_code import resolved

_EVERY_FORM = ("observation", "rewards", "events", "starts", "render_mode")
LEARNER = ("opponents", "seat", "skip_forced")
BATCHED = ("max_episode_steps", "threads")


class Settings:
    """`own` names the keywords that a form takes beyond the rules and those of every form."""

    def __init__(self, options: Mapping[str, Any], own: Sequence[str]) -> None:
        known = (*_EVERY_FORM, *own)
        self.rules = rules_from(
            {name: one for name, one in options.items() if name not in known}, known
        )
        self.observation = options.get("observation", "features")
        self.encoding = Encoding.of(self.observation)
        self.rewards = checked_rewards(resolved(options.get("rewards"), "rewards"))
        self.events = (
            switch("events", resolved(options.get("events", False), "events"))
            or self.rewards is not None
        )
        self.starts = options.get("starts")
        self.skip_forced = switch("skip_forced", options.get("skip_forced", "skip_forced" in own))
        self.threads = count_of("threads", options.get("threads", 1), 1024)
        seat, limit = options.get("seat"), options.get("max_episode_steps")
        self.seat = None if seat is None else whole_number("seat", seat, 0, self.rules.players - 1)
        # To Gymnasium, -1 means no limit.
        unlimited = limit is None or (np.ndim(limit) == 0 and limit == -1)
        self.max_episode_steps = None if unlimited else count_of("max_episode_steps", limit)

    def observation_space(self) -> Space[Any]:
        shape = self.encoding.shape_under(self.rules)
        if self.encoding.space is not None:
            return copy.deepcopy(self.encoding.space)  # type: ignore[no-any-return]
        return (
            Box(-np.inf, np.inf, shape, np.float32) if self.encoding.function else unit_box(*shape)
        )


def unit_box(size: int) -> Space[Any]:
    return Box(0.0, 1.0, (size,), np.float32)


def action_choice() -> "Discrete[np.int64]":
    return Discrete(ACTIONS)


def checked_rewards(rewards: object) -> dict[str, float] | None:
    if rewards is None:
        return None
    if not isinstance(rewards, Mapping):
        raise ArgumentError(
            f'rewards must be a dict such as {{"capture": 0.1}}, not {shown(rewards)}.'
        )
    for name, weight in rewards.items():
        if name not in (choices := (*EVENTS, "win", "loss")):
            raise ArgumentError(unknown("event", name, choices))
        is_number = isinstance(weight, int | float | np.integer | np.floating)
        if isinstance(weight, bool) or not is_number or not -1e30 <= weight <= 1e30:
            raise ArgumentError(
                f"The reward for {name!r} must be a finite number, not {shown(weight)}."
            )
    return {name: float(weight) for name, weight in rewards.items()}
