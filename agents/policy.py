"""Agents that give each action a probability, such as `ppo`."""

from abc import abstractmethod

import numpy as np

from trefliki.agents.agent import LOWEST_SCORE, SeatedAgent, best_legal
from trefliki.arrays import Floats, Ints, Masks
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State


class Policy(SeatedAgent):
    """An agent that knows the probability of each action, and plays the likeliest legal one."""

    is_foreseeable = True

    @abstractmethod
    def logits(self, positions: Positions, masks: Masks) -> Floats:
        """(n, 4). Those of masked actions mean nothing."""

    def choose(self, positions: Positions) -> Ints:
        masks = positions.action_masks()
        return best_legal(self.logits(positions, masks), masks)

    def probabilities(self, positions: Game | State | Positions) -> Floats:
        """How likely it was to pick each action in training, with 0 for the masked ones.

        Args:
            positions: `Positions` give (n, 4), and a `Game` or a `State` gives (4,).
        """
        asked = as_positions(positions)
        self.prepare(asked.rules)
        masks = asked.action_masks()
        probs = legal_softmax(self.logits(asked, masks), masks)
        return probs if isinstance(positions, Positions) else probs[0]


def legal_softmax(logits: Floats, masks: Masks) -> Floats:
    """(n, 4) float32: probabilities among the legal actions. Without a move, all are 0."""
    legal_logits = np.where(masks, np.fmax(logits, LOWEST_SCORE), LOWEST_SCORE)
    with np.errstate(under="ignore"):  # An unlikely action is meant to get 0.
        weights = np.exp(legal_logits - legal_logits.max(axis=1, keepdims=True)) * masks
        totals = np.maximum(weights.sum(axis=1, keepdims=True), 1)
        probs: Floats = (weights / totals).astype(np.float32)
    return probs
