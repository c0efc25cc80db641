"""Knowing code again by what it does, so that stored work never mixes two things as one.

*Marks* are a few numbers that sum up its answers in a fixed sample. Stored files rely on the
samples and the sums here, so neither may change.
"""

import copy
import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.agents.judge import Judge
from trefliki.agents.lineup import Lineup
from trefliki.game.encoding import Encoding
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import numbered_games
from trefliki.game.starts import Starts
from trefliki.game.tree import with_game_ids
from trefliki.rules.dice import seed_key
from trefliki.rules.options import Rules

Marks = list[float] | None  # None for what cannot be known again so.

_GAMES = 64
_CHOICES = 512
_STARTS = 64
_STAGES = 9  # Of a curriculum.
_SUMS = 31


def is_unchanged(then: Marks, now: Marks) -> bool:
    """What had no marks is taken on the user's word. Rounding does not count."""
    if then is None:
        return True
    return now is not None and len(now) == len(then) and np.allclose(now, then, 1e-5, 1e-4)


def steady_marks(answer: Callable[[], ArrayLike]) -> Marks:
    """The marks of some code's answer, if it gives the same one twice."""
    first = _summed(answer())
    return first if is_unchanged(first, _summed(answer())) else None


def agent_marks(agent: SeatedAgent, rules: Rules) -> Marks:
    """Of a prepared agent."""
    if not agent.can_be_probed:
        return None

    def answer() -> ArrayLike:
        positions = sample_choices(rules)
        if not len(positions):
            return []
        if isinstance(agent, Judge):
            return np.nan_to_num(agent.own_chances_after(positions))
        return agent.ask(positions, "forfeit").probabilities

    return steady_marks(answer)


def encoding_marks(encoding: Encoding, rules: Rules) -> Marks:
    positions = sample_choices(rules)
    return steady_marks(lambda: encoding.observe(positions) if len(positions) else [])


def starts_marks(starts: Any, rules: Rules, steps: int) -> Marks:
    """Of what they deal all through a run of so many `steps`."""

    def answer() -> ArrayLike:
        dealer = Starts(copied(starts), rules, steps=0)
        if not dealer.is_users_code:
            return _numbers_of(dealer.source)
        dealt = []
        for stage in range(_STAGES):
            dealer.steps = steps * stage // (_STAGES - 1)
            dealt.append(_numbers_of(dealer.drawn(np.arange(_STARTS) + stage)))
        return np.array(dealt)

    return steady_marks(answer)


def copied(thing: Any) -> Any:
    """A copy, so that using it leaves the user's object as it is. What has none is used itself."""
    with suppress(Exception):
        return copy.deepcopy(thing)
    return thing


def sample_choices(rules: Rules) -> Positions:
    """Positions with a choice, from all through some games. Each is in a new game every time."""
    positions = _sample_choices(rules)
    return with_game_ids(positions, np.arange(len(positions)))


@functools.lru_cache(maxsize=16)
def _sample_choices(rules: Rules) -> Positions:
    batch, _ = numbered_games(rules, seed_key(0, "marks"), np.arange(_GAMES), keeps_history=True)
    players = [Baseline("random"), *[Baseline("greedy")] * (rules.players - 1)]
    Lineup(batch).play_out(players, first_seats=batch.slots % rules.players)
    choices = batch.transcript().choices().thrown()
    return choices[np.linspace(0, len(choices) - 1, min(len(choices), _CHOICES)).astype(np.int64)]


def _numbers_of(positions: Positions) -> ArrayLike:
    pawns = positions.pawns.reshape(len(positions), -1)
    return np.column_stack([pawns, positions.players, positions.dice])


def _summed(answer: ArrayLike) -> list[float]:
    """How many numbers there are, and some sums in which each has a weight of its own."""
    numbers = np.ravel(np.asarray(answer, np.float64))
    places = np.arange(len(numbers))
    sums = np.bincount(places % _SUMS, numbers * (2 + np.sin(places)), _SUMS)
    return [float(len(numbers)), *sums.tolist()]
