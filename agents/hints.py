"""The best judge that can answer at once, and its hints."""

import functools
from typing import cast

from trefliki.agents.judge import Judge
from trefliki.agents.loading import load_seated
from trefliki.game.game import Game
from trefliki.game.state import State
from trefliki.rules.options import Rules, is_by_the_sheet
from trefliki.solver import is_solved
from trefliki.solver.size import is_quickly_solved


def hint(game: Game | State) -> dict[int, float]:
    """The mover's winning chances after each legal action."""
    by_action = judge_at_hand(game.rules).move_chances(game)
    return {action: chances[game.player] for action, chances in by_action.items()}


def judge_at_hand(rules: Rules) -> Judge:
    """`perfect` if it can answer without solving for long, and otherwise the best network."""
    if is_perfect_at_hand(rules):
        return _judge("perfect")
    return _judge("master" if is_by_the_sheet(rules) else "expert")


def is_perfect_at_hand(rules: Rules) -> bool:
    return is_quickly_solved(rules) or is_solved(rules)


@functools.cache
def _judge(name: str) -> Judge:
    return cast(Judge, load_seated(name))
