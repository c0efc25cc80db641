"""Agents whose moves the table draws: by a temperature, an epsilon, or a user's probabilities."""

from collections.abc import Callable
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from trefliki.agents.agent import Answers, BatchAgent, Place, SeatedAgent
from trefliki.agents.asking import ask_running
from trefliki.agents.baseline import uniform
from trefliki.agents.composite import Composite
from trefliki.agents.memory import refuse_memory
from trefliki.agents.networks.scorer import ScorerAgent
from trefliki.agents.policy import Policy
from trefliki.arrays import Doubles, Ints, Masks
from trefliki.engine.rows import rows_of
from trefliki.engine.sampling import drawn_actions, exploring_actions
from trefliki.errors import AgentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import SeatedBatch
from trefliki.inputs.checks import real_array
from trefliki.inputs.labels import label
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import NO_ACTION

_ROUNDING = 0.01  # A softmax in half precision is off by less.
_NEGLIGIBLE = 1e-6  # What a large negative logit leaves of a masked action.


def policy_agent(probabilities: Callable[[Positions], ArrayLike]) -> BatchAgent:
    """An agent that plays by your probabilities. The table draws its moves, so a seed fixes them.

    Args:
        probabilities: A function from `n` `Positions` that wait for a move to an `(n, 4)` array.
            Each row adds up to 1, and has 0 for every masked action.

    Returns:
        The agent. A wrong answer of the function raises an `AgentError` that names the position.
    """
    if not callable(probabilities):
        raise AgentError(
            "policy_agent takes a function from Positions to (n, 4) probabilities, not "
            f"{shown(probabilities)}."
        )
    refuse_memory(probabilities, "policy_agent")
    policy = FunctionPolicy(probabilities)
    return Sampled(policy.name, policy, temperature=1, epsilon=0)


class Sampled(Composite):
    """A policy's softmax at a `temperature`, or at 0 any agent's move, with an `epsilon`."""

    def __init__(self, name: str, agent: SeatedAgent, temperature: float, epsilon: float) -> None:
        if temperature and not (isinstance(agent, Policy) and agent.has_logits):
            raise AgentError(
                f"A temperature is for a policy with logits, such as 'ppo', and agent "
                f"{agent.name!r} has none. Give it an epsilon, or make one with policy_agent."
            )
        super().__init__(name, [agent])
        self.temperature = temperature
        self.epsilon = epsilon

    @property
    def agent(self) -> SeatedAgent:
        return self.members[0]

    @property
    def plays_compiled(self) -> bool:  # type: ignore[override]
        return isinstance(self.agent, ScorerAgent)

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        own = self._without_epsilon(positions, on_illegal, games)
        if not self.epsilon:
            return own

        explored = exploring_actions(rows_of(positions), self.epsilon)
        is_own = explored == NO_ACTION
        drawn_from = (1 - self.epsilon) * own.probabilities + self.epsilon * uniform(positions)
        return Answers(
            np.where(is_own, own.actions, explored), own.were_illegal & is_own, drawn_from
        )

    def choose(self, positions: Positions) -> Ints:
        return ask_running(self, positions)

    def play_seats(self, batch: SeatedBatch, games: Ints, seated: Ints, number: int) -> None:
        sampling = float(self.temperature), float(self.epsilon)
        cast(ScorerAgent, self.agent).play_seats(batch, games, seated, number, sampling)

    def begin_game(self, game_id: int, player: int, place: Place) -> None:
        self.agent.begin_game(game_id, player, place)

    def _without_epsilon(
        self, positions: Positions, on_illegal: str, games: list[Game] | None
    ) -> Answers:
        if not self.temperature:
            return self.agent.ask(positions, on_illegal, games)
        with self.choosing():
            probabilities = cast(Policy, self.agent).softmax(positions, self.temperature)
        if self.has_memory:  # A recurrent policy's state moves on when it is asked.
            self.agent.ask(positions, on_illegal, games)
        return drawn(positions, probabilities)


def drawn(positions: Positions, probabilities: Doubles) -> Answers:
    """An action for each position, by its random bits."""
    actions = drawn_actions(rows_of(positions), np.ascontiguousarray(probabilities))
    return Answers.legal(actions, probabilities)


class FunctionPolicy(Policy):
    """A user's probabilities, checked. Their logarithms are its logits."""

    is_users_code = True

    def __init__(self, function: Callable[[Positions], ArrayLike]) -> None:
        self.name = label(function)
        self._function = function

    def logits(self, positions: Positions, masks: Masks) -> Doubles:
        culprit = f"Agent {self.name!r}"
        with blaming(culprit, AgentError, " while choosing a move"):
            answer = self._function(positions[:])
        probabilities = real_array(culprit, answer, AgentError).astype(np.float64)
        if probabilities.shape != (len(positions), ACTIONS):
            raise AgentError(
                f"{culprit} must return probabilities of shape {(len(positions), ACTIONS)}, with a "
                f"row for each position from {positions.state(0)!r} on, not {probabilities.shape}."
            )

        faults = {
            "are NaN or infinite": ~np.isfinite(probabilities),
            "are negative": probabilities < 0,
            "lie on a masked action": (probabilities > _NEGLIGIBLE) & (masks == 0),
            "do not add up to 1": abs(probabilities.sum(axis=1, keepdims=True) - 1) > _ROUNDING,
        }
        for fault, is_wrong in faults.items():
            if is_wrong.any():
                at = int(is_wrong.any(axis=1).argmax())
                state = positions.state(at)
                raise AgentError(
                    f"{culprit} returned probabilities that {fault}: {probabilities[at].tolist()} "
                    f"in {state!r}. Share 1 among the legal actions, here {state.legal_actions()}."
                )
        with np.errstate(divide="ignore"):
            return np.log(probabilities)
