"""Agents that give each action a probability, such as `ppo`."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import LOWEST_SCORE, SeatedAgent, best_legal
from trefliki.arrays import Doubles, Floats, Ints, Masks
from trefliki.errors import AgentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.state import State


class Policy(SeatedAgent):
    """An agent that knows the probability of each action, and plays the likeliest legal one."""

    is_quickly_foreseen = True
    has_logits = True  # False for a model that scores its actions in another way.

    @abstractmethod
    def logits(self, positions: Positions, masks: Masks) -> NDArray[Any]:
        """(n, 4). Those of masked actions mean nothing."""

    def choose(self, positions: Positions) -> Ints:
        masks = positions.action_masks()
        return best_legal(self.logits(positions, masks), masks)

    def probabilities(self, positions: Game | State | Positions) -> Floats:
        """The probability of each action, with 0 for the masked ones.

        For an agent with a `temperature` or an `epsilon`, a `policy_agent` and a `mixture`, these
        are what it really plays. Any other policy gives those that it was trained with, and plays
        the likeliest.

        Args:
            positions: `Positions` give (n, 4), and a `Game` or a `State` gives (4,).
        """
        if not self.has_logits:
            raise AgentError(f"A {self.name} has no probabilities: it plays its best action.")
        asked = as_positions(positions)
        self.prepare(asked.rules)
        with np.errstate(under="ignore"):
            probs = self.softmax(asked, temperature=1).astype(np.float32)
        return probs if isinstance(positions, Positions) else probs[0]

    def softmax(self, positions: Positions, temperature: float) -> Doubles:
        """(n, 4): probabilities among the legal actions. Without a move, all are 0."""
        masks = positions.action_masks()
        logits = np.fmax(self.logits(positions, masks).astype(np.float64), LOWEST_SCORE)
        logits = np.where(masks, np.minimum(logits, -LOWEST_SCORE), LOWEST_SCORE)
        with np.errstate(under="ignore", over="ignore"):  # An unlikely action is meant to get 0.
            weights = np.exp((logits - logits.max(axis=1, keepdims=True)) / temperature) * masks
            probs: Doubles = weights / weights.sum(axis=1, keepdims=True).clip(min=1)
        return probs

    def without_nan(self, scores: NDArray[Any], positions: Positions) -> NDArray[Any]:
        """The scores of a user's network, if every legal action has one."""
        is_nan = np.isnan(scores)
        if is_nan.any():
            wrong = np.flatnonzero((is_nan & (positions.action_masks() != 0)).any(axis=1))
            if len(wrong):
                raise AgentError(
                    f"Agent {self.name!r} scored a move as NaN in {positions.state(wrong[0])!r}. "
                    "Check its network."
                )
        return scores


def are_probabilities(scores: Floats) -> bool:
    """Whether a network ends in a softmax of its own, by its scores in some samples."""
    return bool((scores >= 0).all()) and np.allclose(scores.sum(axis=1), 1, atol=2e-3)


def as_logits(probabilities: Floats) -> Any:
    """In doubles, which keep close probabilities apart."""
    return np.log(np.maximum(probabilities.astype(np.float64), np.finfo(np.float64).tiny))
