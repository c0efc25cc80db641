"""Asking a user's code for moves. Whatever it returns is checked here, for every form of agent."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from trefliki.agents.agent import Answers, SeatedAgent
from trefliki.agents.baseline import random_actions
from trefliki.arrays import Ints
from trefliki.errors import AgentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.game.seated_batch import FORFEIT
from trefliki.game.tree import masked
from trefliki.inputs.checks import as_array, choice, is_listing, whole_number
from trefliki.inputs.messages import shown
from trefliki.rules.board import ACTIONS


class UsersAgent(SeatedAgent):
    """An agent whose answers may be anything at all."""

    is_users_code = True
    knows_probabilities = False  # It may play by a chance of its own.

    @abstractmethod
    def answers(self, positions: Positions, games: list[Game] | None) -> Any:
        """What it says in each position: an array, a list, or an iterator that asks as it goes."""

    def ask(
        self, positions: Positions, on_illegal: str = "raise", games: list[Game] | None = None
    ) -> Answers:
        with self.choosing():
            actions = self._actions_in(self.answers(positions, games), positions, on_illegal)
        return made_legal(self, actions, positions, on_illegal)

    def choose(self, positions: Positions) -> Ints:
        return ask_running(self, positions)

    def _actions_in(self, answers: Any, positions: Positions, on_illegal: str) -> Ints:
        """With FORFEIT for each answer that is no action."""
        if not isinstance(answers, Iterator):
            answers = self._one_for_each(answers, positions)
        if type(answers) is np.ndarray and answers.dtype.kind in "iu":
            return answers.astype(np.int64)  # The usual case, without a loop.
        return np.array([self._action_in(answer, on_illegal) for answer in answers], np.int64)

    def _one_for_each(self, answers: Any, positions: Positions) -> Any:
        """A list stays one, since NumPy would turn a True among numbers into a 1."""
        listed = answers if is_listing(answers) else as_array(answers)
        shape = listed.shape if isinstance(listed, np.ndarray) else (len(listed),)
        if shape != (len(positions),):
            raise AgentError(
                f"Agent {self.name!r} must return {len(positions)} integer actions, one for each "
                f"position, not {shown(answers)}."
            )
        return listed

    def _action_in(self, answer: Any, on_illegal: str) -> int:
        name = f"The action of agent {self.name!r}"
        try:
            return whole_number(name, answer, 0, ACTIONS - 1, AgentError)
        except AgentError:
            if on_illegal == "raise":
                raise
            return FORFEIT


def checked_on_illegal(on_illegal: Any) -> str:
    return choice("on_illegal", on_illegal, ("raise", "forfeit", "random"))


def made_legal(agent: SeatedAgent, actions: Ints, positions: Positions, on_illegal: str) -> Answers:
    """The actions as `on_illegal` has them played."""
    is_illegal = masked(positions, actions)
    if not is_illegal.any():
        return Answers(actions, is_illegal)
    if on_illegal == "raise":
        first = int(is_illegal.argmax())
        game = positions.game(first)
        raise AgentError(
            f"Agent {agent.name!r} played the masked action {actions[first]} in {game!r}, where "
            f"the legal actions are {game.legal_actions()}. It must choose among those in its "
            "action mask."
        )
    instead = random_actions(positions) if on_illegal == "random" else FORFEIT
    return Answers(np.where(is_illegal, instead, actions), is_illegal)


def ask_running(agent: SeatedAgent, positions: Positions) -> Ints:
    """`choose` for an agent that has its own `ask`. A finished game gets action 0."""
    is_running = positions.dice > 0
    if is_running.all() and len(positions):
        return agent.ask(positions).actions
    actions = np.zeros(len(positions), np.int64)
    if is_running.any():
        actions[is_running] = agent.ask(positions[is_running]).actions
    return actions


def move_in(game: Game, agent: SeatedAgent) -> int:
    """The legal action that an agent picks in a single game, whose dice it does not get to see."""
    legal = game.legal_actions()
    if len(legal) == 1:
        return legal[0]
    return int(agent.ask(as_positions(game), games=[game]).actions[0])
