"""The four baselines as agents. `engine/baselines.py` defines their play."""

from trefliki.agents.agent import Answers, SeatedAgent
from trefliki.arrays import Doubles, Ints
from trefliki.engine.baselines import baseline_actions
from trefliki.engine.rows import rows_of
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.rules.deciders import BASELINES, RANDOM
from trefliki.rules.options import packed


class Baseline(SeatedAgent):
    is_quickly_foreseen = True  # Of `random`, luck is measured over all its moves.
    knows_its_seat = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.decider = BASELINES[name]
        self.is_stochastic = self.decider == RANDOM

    def choose(self, positions: Positions) -> Ints:
        return baseline_actions(self.decider, rows_of(positions), packed(positions.rules))

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        drawn_from = uniform(positions) if self.is_stochastic else None
        return Answers.legal(self.choose(positions), drawn_from)


def random_actions(positions: Positions) -> Ints:
    """A legal action each, drawn from its game's seed."""
    return Baseline("random").choose(positions)


def uniform(positions: Positions) -> Doubles:
    """(n, 4): the same probability for each legal action."""
    masks = positions.action_masks()
    probabilities: Doubles = masks / masks.sum(axis=1, keepdims=True).clip(min=1)
    return probabilities
