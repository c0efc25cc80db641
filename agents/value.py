"""`value_agent`: a player and a judge made of a user's value function."""

import copy
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from trefliki.agents.judge import MOST_LOOKAHEAD, Chances, Judge, with_lookahead
from trefliki.agents.memory import refuse_memory
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.game.samples import sample_positions
from trefliki.game.tree import afterstates, outcomes
from trefliki.inputs.checks import choice, real_array, whole_number
from trefliki.inputs.labels import label
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import CORNERS
from trefliki.rules.options import Rules

ValueFunction = Callable[[Positions], ArrayLike]

_LARGEST_BATCH = 65_536  # It bounds the memory of each level of the search, and of the function.
_ROUNDING = 0.01  # A softmax in half precision is off by less.
_SAMPLES = 64
_NO_DIFFERENCE = 1e-6
_ORDERS = {
    "players": "with column p for player p",
    "mover": "with the mover first, and the others clockwise",
}


def value_agent(chances: ValueFunction, lookahead: int = 0, order: str = "players") -> Judge:
    """An agent that plays the move with the best afterstate, by your value function.

    It is a judge like `expert`: it has `chances` and `move_chances`, and is taken wherever a
    judge is.

    Args:
        chances: A function from `n` unfinished `Positions` before their throws to an
            `(n, players)` array of winning chances. Each row adds up to 1.
        lookahead: The throws of expectimax between the move and the function, from 0 to 3.
        order: `"players"` if column `p` is player `p`, as in `positions.pawns`. `"mover"` if the
            mover comes first and the others clockwise, as in `observe()` and `sides`.

    Returns:
        The agent. A wrong answer of the function raises an `AgentError` that names the function.
        So does one that is seen to have the other order.
    """
    if not callable(chances):
        raise AgentError(
            "value_agent takes a function from Positions to (n, players) winning chances, not "
            f"{shown(chances)}."
        )
    refuse_memory(chances, "value_agent")
    lookahead = whole_number("lookahead", lookahead, 0, MOST_LOOKAHEAD)
    return FunctionJudge(chances, lookahead, choice("order", order, _ORDERS))


class FunctionJudge(Judge):
    """Searches level by level, so that the function gets large batches."""

    is_users_code = True

    def __init__(self, function: ValueFunction, lookahead: int, order: str) -> None:
        self.name = with_lookahead(label(function), lookahead or None)
        self.lookahead = lookahead
        self._function = function
        self._order = order
        self._checked_for: set[Rules] = set()

    def prepare(self, rules: Rules) -> None:
        if rules not in self._checked_for and _is_symmetric(rules):
            self._refuse_other_order(rules)
        self._checked_for.add(rules)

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
                chances[some] = self._by_player(turns[some])
        return chances

    def _by_player(self, turns: Positions) -> Chances:
        chances = self._asked(turns)
        if self._order == "players":
            return chances
        players = turns.rules.players
        columns = (np.arange(players) - turns.players[:, None]) % players
        return np.take_along_axis(chances, columns, axis=1)

    def _refuse_other_order(self, rules: Rules) -> None:
        """Turning the table moves the players' columns round, and leaves the mover's alone."""
        turns = afterstates(sample_positions(rules, _SAMPLES)).positions
        turns = turns[~turns.over]
        next_players = (turns.players + 1) % rules.players
        turned = Positions.from_arrays(rules, np.roll(turns.pawns, 1, axis=1), next_players)
        before = self._asked(turns)
        after = self._asked(turned)

        misfits = {
            "players": abs(after - np.roll(before, 1, axis=1)).mean(),
            "mover": abs(after - before).mean(),
        }
        [other] = misfits.keys() - {self._order}
        # An untrained function fits neither order better than it tells two positions apart.
        spread = abs(before - before.mean(axis=0)).mean()
        if misfits[other] < 0.25 * min(spread, misfits[self._order]) - _NO_DIFFERENCE:
            raise AgentError(
                f"The value function {label(self._function)!r} gives its chances {_ORDERS[other]}, "
                f"and was declared to give them {_ORDERS[self._order]}. Call "
                f'value_agent(chances, order="{other}").'
            )

    def _asked(self, turns: Positions) -> Chances:
        culprit = f"The value function {label(self._function)!r}"
        with blaming(culprit, AgentError):
            answer = self._function(turns)

        chances = real_array(culprit, answer, AgentError).astype(np.float64)
        shape = (len(turns), turns.rules.players)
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


def _is_symmetric(rules: Rules) -> bool:
    """Whether the game is the same once everybody has moved on to the next player's corner."""
    neighbours = zip(rules.corners, rules.corners[1:] + rules.corners[:1], strict=True)
    return len({(after - corner) % CORNERS for corner, after in neighbours}) == 1
