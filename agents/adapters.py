"""Users' own policies, adapted to be seated, and kept from seeing the dice to come."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import NO_ANSWER, Agent, BatchAgent, SeatedAgent, as_positions
from trefliki.errors import AgentError
from trefliki.game.board import ACTIONS
from trefliki.game.encoding import Encoding
from trefliki.game.game import Game, with_other_dice
from trefliki.game.options import Rules
from trefliki.game.positions import Positions
from trefliki.support.arrays import Ints
from trefliki.support.checks import whole_number
from trefliki.support.user_code import blaming

Observation = dict[str, NDArray[Any]]


class OneByOne(SeatedAgent):
    """A user's code that is asked about one position after another."""

    is_users_code = True
    _is_tolerant = False

    @abstractmethod
    def answers(self, positions: Positions) -> Iterator[Any]:
        """What it says in each of some positions, which all wait for a move."""

    def act_batch(self, positions: Positions) -> Ints:
        actions, asked = np.zeros(len(positions), np.int64), np.flatnonzero(positions.dice)
        if len(asked):
            actions[asked] = [
                self._action(answer) for answer in self.answers(as_positions(positions)[asked])
            ]
        return actions

    def tolerant(self) -> SeatedAgent:
        twin = copy.copy(self)
        twin._is_tolerant = True
        return twin

    def _action(self, answer: Any) -> int:
        try:
            return whole_number(
                f"The action of agent {self.name!r}", answer, 0, ACTIONS - 1, AgentError
            )
        except AgentError:
            if self._is_tolerant:
                return NO_ANSWER
            raise


class FunctionAgent(OneByOne):
    """A function from the PettingZoo observation dict to an action."""

    def __init__(self, function: Callable[[Observation], Any], encoding: Encoding) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self._function, self._encoding = function, encoding

    def answers(self, positions: Positions) -> Iterator[Any]:
        for seen, mask in zip(
            self._encoding.observe(positions), positions.action_masks(), strict=True
        ):
            yield self._function({"observation": seen, "action_mask": mask})


class ObjectAgent(OneByOne):
    """An object with `act(game)`. A `BatchAgent` is asked for all its games at once."""

    def __init__(self, agent: Agent) -> None:
        name = getattr(agent, "name", None)
        self.name = name if isinstance(name, str) else type(agent).__name__
        self._agent, self._batched = agent, agent if isinstance(agent, BatchAgent) else None

    def prepare(self, rules: Rules) -> None:
        if self._batched is not None:
            with blaming(f"Agent {self.name!r}", AgentError, " in prepare"):
                self._batched.prepare(rules)

    def answers(self, positions: Positions) -> Iterator[Any]:
        return (self._agent.act(positions.game(at)) for at in range(len(positions)))

    def act_batch(self, positions: Positions) -> Ints:
        return (
            super().act_batch(positions)
            if self._batched is None
            else self._batched.act_batch(positions)
        )

    def act_in(self, game: Game) -> int:
        return self._action(self._agent.act(with_other_dice(game)))

    def fresh(self) -> SeatedAgent:
        with suppress(Exception):  # What cannot be copied cannot go to a cluster either.
            return copy.deepcopy(self) if self._batched is None else self
        return self


class Blindfolded:
    """A user's agent as `load_agent` returns it: the same, but what it acts on has other dice."""

    __wrapped__: Agent

    def __init__(self, agent: Agent) -> None:
        self.__dict__["__wrapped__"] = agent

    def act(self, *arguments: Any, **options: Any) -> Any:
        return _blindly(self.__wrapped__.act, *arguments, **options)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return _blindly(self.__wrapped__, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = getattr(self.__wrapped__, name)
        return partial(_blindly, found) if name == "act_batch" else found

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that `isinstance` sees the user's own class."""
        return type(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return Blindfolded, (self.__wrapped__,)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _blindly(function: Any, /, *arguments: Any, **options: Any) -> Any:
    return function(
        *map(_hidden, arguments), **{name: _hidden(one) for name, one in options.items()}
    )


def _hidden(shown: Any) -> Any:
    if type(shown) in (list, tuple):
        return type(shown)(map(_hidden, shown))
    if isinstance(shown, Game):
        return with_other_dice(shown)
    return shown[:] if isinstance(shown, Positions) else shown
