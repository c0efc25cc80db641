"""The keywords of the environments. They are checked here, once for all forms."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, Space
from gymnasium.vector import AutoresetMode

from trefliki.agents.asking import checked_on_illegal
from trefliki.game.encoding import Encoding
from trefliki.game.rewards import checked_rewards
from trefliki.inputs.checks import choice, count_of, switch, whole_number
from trefliki.inputs.user_code import resolved
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import rules_among
from trefliki.system.threads import MOST_THREADS

# The keywords beside the rule options, by the forms that take them.
EVERY_FORM = ("rules", "observation", "rewards", "events", "starts", "on_illegal")
WITH_OPPONENTS = ("opponents", "seat", "skip_forced")
BATCHED = ("max_episode_steps", "threads")

USUAL_OPPONENT = "heuristic"


class Settings:
    """`own` names the keywords that a form takes beyond the rules and those of every form."""

    def __init__(self, options: Mapping[str, Any], own: Sequence[str]) -> None:
        self.rules = rules_among(options, (*EVERY_FORM, "render_mode", *own))
        self.preset = options.get("preset")
        self.observation = options.get("observation", "features")
        self.encoding = Encoding.of(self.observation)
        self.starts = options.get("starts")
        self.on_illegal = checked_on_illegal(options.get("on_illegal", "forfeit"))

        self.rewards = checked_rewards(resolved(options.get("rewards"), "rewards"))
        self.events = switch("events", resolved(options.get("events", False), "events"))
        self.events |= self.rewards is not None

        self.skip_forced = switch("skip_forced", options.get("skip_forced", "skip_forced" in own))
        self.seat = options.get("seat")
        if self.seat is not None:
            self.seat = whole_number("seat", self.seat, 0, self.rules.players - 1)

        self.threads = count_of("threads", options.get("threads", 1), MOST_THREADS)
        self.max_episode_steps = _step_limit(options.get("max_episode_steps"))
        if "autoreset_mode" in options:
            self.autoreset_mode = _autoreset_mode(options["autoreset_mode"])

    def observation_space(self) -> Space[Any]:
        shape = self.encoding.shape_under(self.rules)
        if self.encoding.space is not None:
            space: Space[Any] = copy.deepcopy(self.encoding.space)
            return space
        if self.encoding.function:
            return Box(-np.inf, np.inf, shape, np.float32)
        return unit_box(*shape)


def unit_box(size: int) -> Space[Any]:
    return Box(0.0, 1.0, (size,), np.float32)


def action_space() -> "Discrete[np.int64]":
    return Discrete(ACTIONS)


def _step_limit(limit: Any) -> int | None:
    is_unlimited = limit is None or (np.ndim(limit) == 0 and limit == -1)  # As Gymnasium has it.
    return None if is_unlimited else count_of("max_episode_steps", limit)


def _autoreset_mode(mode: Any) -> AutoresetMode:
    if isinstance(mode, AutoresetMode):
        return mode
    return AutoresetMode(choice("autoreset_mode", mode, [one.value for one in AutoresetMode]))
