"""Users' own policies, adapted to be seated, and kept from seeing the dice to come."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import Agent, BatchAgent, SeatedAgent
from trefliki.arrays import Ints
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.game import Game, with_other_dice
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT
from trefliki.inputs.checks import whole_number
from trefliki.inputs.identity import label
from trefliki.inputs.user_code import blaming
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import Rules

Observation = dict[str, NDArray[Any]]


class OneByOne(SeatedAgent):
    """A user's code that is asked about one position after another."""

    is_users_code = True
    answers_at_once: int | None = 1
    _is_tolerant = False

    @abstractmethod
    def answers(self, positions: Positions) -> Iterable[Any]:
        """What it says in each of some positions, which all wait for a move."""

    def choose(self, positions: Positions) -> Ints:
        actions = np.zeros(len(positions), np.int64)
        is_running = positions.dice > 0
        if is_running.any():
            answers = self.answers(positions[is_running])
            actions[is_running] = [self._action(answer) for answer in answers]
        return actions

    def tolerant(self) -> SeatedAgent:
        twin = copy.copy(self)
        twin._is_tolerant = True
        return twin

    def _action(self, answer: Any) -> int:
        name = f"The action of agent {self.name!r}"
        try:
            return whole_number(name, answer, 0, ACTIONS - 1, AgentError)
        except AgentError:
            if self._is_tolerant:
                return FORFEIT
            raise


class FunctionAgent(OneByOne):
    """A function from the PettingZoo observation dict to an action."""

    def __init__(self, function: Callable[[Observation], Any], encoding: Encoding) -> None:
        self.name = function_name(function)
        self._function = function
        self._encoding = encoding
        self.knows_its_seat = encoding.function is not None

    @property
    def own(self) -> Any:
        return self._function

    def answers(self, positions: Positions) -> Iterator[Any]:
        observations = self._encoding.observe(positions)
        for observation, mask in zip(observations, positions.action_masks(), strict=True):
            yield self._function({"observation": observation, "action_mask": mask})


class ObjectAgent(OneByOne):
    """An object with `act(game)`. A `BatchAgent` is asked for all its games at once."""

    def __init__(self, agent: Agent) -> None:
        name = getattr(agent, "name", None)
        self.name = name if isinstance(name, str) else type(agent).__name__
        self._agent = agent
        if isinstance(agent, BatchAgent):
            self.answers_at_once = None

    @property
    def own(self) -> Any:
        return self._agent

    def prepare(self, rules: Rules) -> None:
        if isinstance(self._agent, BatchAgent):
            with blaming(f"Agent {self.name!r}", AgentError, " in prepare"):
                self._agent.prepare(rules)

    def answers(self, positions: Positions) -> Iterator[Any]:
        return (self._agent.act(positions.game(at)) for at in range(len(positions)))

    def choose(self, positions: Positions) -> Ints:
        if isinstance(self._agent, BatchAgent):
            return self._agent.act_batch(positions)
        return super().choose(positions)

    def act_in(self, game: Game) -> int:
        return self._action(self._agent.act(with_other_dice(game)))

    def fresh(self) -> SeatedAgent:
        if not isinstance(self._agent, BatchAgent):
            with suppress(Exception):  # What cannot be copied cannot go to a cluster either.
                return copy.deepcopy(self)
        return self


class Blindfolded:
    """A user's agent as `load_agent` returns it: the same, but what it acts on has other dice.

    Its attributes are those of the agent itself, which is `__wrapped__`.
    """

    __wrapped__: Agent

    def __init__(self, agent: Agent) -> None:
        vars(self)["__wrapped__"] = agent

    def act(self, *arguments: Any, **options: Any) -> Any:
        return _call_blindly(self.__wrapped__.act, *arguments, **options)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return _call_blindly(self.__wrapped__, *arguments, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        found = getattr(self.__wrapped__, name)
        return partial(_call_blindly, found) if name == "act_batch" else found

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self.__wrapped__, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return Blindfolded, (self.__wrapped__,)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def function_name(function: Any) -> str:
    """What results call an agent that is made of a function."""
    if isinstance(function, partial):
        return label(function, short=True)
    return str(getattr(function, "__name__", type(function).__name__))


def _call_blindly(function: Any, /, *arguments: Any, **options: Any) -> Any:
    options = {name: _without_dice(value) for name, value in options.items()}
    return function(*_without_dice(arguments), **options)


def _without_dice(argument: Any) -> Any:
    if type(argument) in (list, tuple):
        return type(argument)(map(_without_dice, argument))
    if isinstance(argument, Game):
        return with_other_dice(argument)
    return argument[:] if isinstance(argument, Positions) else argument
