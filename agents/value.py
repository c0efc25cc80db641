"""`value_agent`: a player and a judge made of a user's value function."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trefliki.agents.adapters import function_name
from trefliki.agents.judge import MOST_LOOKAHEAD, Chances, Judge, with_lookahead
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.game.tree import outcomes
from trefliki.inputs.checks import as_array, whole_number
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming

ValueFunction = Callable[[Positions], ArrayLike]

_LARGEST_BATCH = 65_536  # It bounds the memory of each level of the search, and of the function.
_ROUNDING = 0.01  # A softmax in half precision is off by less.


def value_agent(chances: ValueFunction, lookahead: int = 0) -> Judge:
    """An agent that plays the move with the best afterstate, by your value function.

    It is a judge like `expert`: it has `chances` and `move_chances`, and is taken wherever a
    judge is.

    Args:
        chances: A function from `n` unfinished `Positions` before their throws to an
            `(n, players)` array of winning chances, in the players' order. Each row adds up to 1.
            Column `p` is player `p`, whoever moves. `observe()` and `sides` put the mover first, so
            rotate what you compute from them by `positions.players`, as in
            `np.take_along_axis(values, (np.arange(k) - positions.players[:, None]) % k, axis=1)`
            for `k` players.
        lookahead: The throws of expectimax between the move and the function, from 0 to 3.

    Returns:
        The agent. A wrong answer of the function raises an `AgentError` that names the function.
    """
    if not callable(chances):
        raise AgentError(
            "value_agent takes a function from Positions to (n, players) winning chances, not "
            f"{shown(chances)}."
        )
    return FunctionJudge(chances, whole_number("lookahead", lookahead, 0, MOST_LOOKAHEAD))


class FunctionJudge(Judge):
    """Searches level by level, so that the function gets large batches."""

    is_users_code = True

    def __init__(self, function: ValueFunction, lookahead: int) -> None:
        self.name = with_lookahead(function_name(function), lookahead or None)
        self.lookahead = lookahead
        self._function = function

    @property
    def own(self) -> Any:
        return self._function

    def looking_ahead(self, most: int) -> Judge:
        twin = copy.copy(self)
        twin.lookahead = min(self.lookahead, most)
        return twin

    def turn_chances(self, turns: Positions) -> Chances:
        return self._searched(turns, self.lookahead)

    def _searched(self, turns: Positions, throws: int) -> Chances:
        winners = turns.winners
        has_won = winners[:, None] == np.arange(turns.rules.players)
        chances: Chances = has_won.astype(np.float64)

        unfinished = np.flatnonzero(winners < 0)
        for start in range(0, len(unfinished), _LARGEST_BATCH):
            some = unfinished[start : start + _LARGEST_BATCH]
            if throws:
                following = outcomes(turns[some])
                chances[some] = following.expected(self._searched(following.positions, throws - 1))
            else:
                chances[some] = self._asked(turns[some])
        return chances

    def _asked(self, turns: Positions) -> Chances:
        culprit = f"The value function {function_name(self._function)!r}"
        with blaming(culprit, AgentError):
            answer = self._function(turns)

        chances = as_array(answer)
        shape = (len(turns), turns.rules.players)
        if chances.dtype.kind not in "biuf":
            raise AgentError(
                f"{culprit} must return an array of numbers, not {shown(answer)}. A tensor needs "
                ".detach().cpu().numpy()."
            )
        if chances.shape != shape:
            raise AgentError(
                f"{culprit} must return the shape {shape}, with a row for each position and a "
                f"column for each player, not {chances.shape}."
            )

        are_in_range = ((chances >= -_ROUNDING) & (chances <= 1 + _ROUNDING)).all(axis=1)
        are_chances = are_in_range & (abs(chances.sum(axis=1) - 1) <= _ROUNDING)
        if not are_chances.all():
            wrong = int(are_chances.argmin())
            raise AgentError(
                f"{culprit} returned {chances[wrong].tolist()} at index {wrong}, for "
                f"{turns.state(wrong)!r}. Winning chances lie between 0 and 1, are never NaN, and "
                "add up to 1, as a softmax over the players does."
            )
        return chances.clip(0, 1)
