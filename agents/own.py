"""Users' own functions and objects, adapted to be seated, and kept from seeing the dice to come."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from numpy.typing import NDArray

from trefliki.agents.agent import PASS, Agent, BatchAgent
from trefliki.agents.asking import UsersAgent
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.game import Game, with_other_dice
from trefliki.game.positions import Positions
from trefliki.game.state import State
from trefliki.inputs.labels import label
from trefliki.inputs.user_code import blaming
from trefliki.rules.options import Rules

Observation = dict[str, NDArray[Any]]


class OwnAgent(UsersAgent):
    """`own` is the user's function or object."""

    answers_at_once: int | None = 1

    def __init__(self, own: Any) -> None:
        self.name = label(own)
        self.own = own


class FunctionAgent(OwnAgent):
    """A function from the PettingZoo observation dict to an action."""

    takes_observation = True

    def __init__(self, function: Callable[[Observation], Any], encoding: Encoding) -> None:
        super().__init__(function)
        self._encoding = encoding
        self.knows_its_seat = encoding.function is not None

    def answers(self, positions: Positions, games: list[Game] | None) -> Iterator[Any]:
        observations = self._encoding.observe(positions)
        for observation, mask in zip(observations, positions.action_masks(), strict=True):
            yield self.own({"observation": observation, "action_mask": mask})


class ObjectAgent(OwnAgent):
    """An object with `act(game)`. A `BatchAgent` is asked for all its games at once."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        if isinstance(agent, BatchAgent):
            self.answers_at_once = None

    def prepare(self, rules: Rules) -> None:
        if isinstance(self.own, BatchAgent):
            with blaming(f"Agent {self.name!r}", AgentError, " in prepare"):
                self.own.prepare(rules)

    def answers(self, positions: Positions, games: list[Game] | None) -> Any:
        has_own_act = getattr(type(self.own), "act", None) is not BatchAgent.act
        if games is not None and has_own_act:
            return (self.own.act(with_other_dice(game)) for game in games)
        if isinstance(self.own, BatchAgent):
            return self.own.act_batch(positions)
        return (self.own.act(positions.game(at)) for at in range(len(positions)))


class Blindfolded:
    """A user's agent as `load_agent` returns it: the same, but what it acts on has other dice.

    Its attributes are those of the agent itself, which is `__wrapped__`.
    """

    __wrapped__: Agent
    __maker__: Any  # Of further agents with memory, if this one came from a class.

    def __init__(self, agent: Agent, maker: Any = None) -> None:
        vars(self).update(__wrapped__=agent, __maker__=maker)

    def act(self, *arguments: Any, **options: Any) -> Any:
        if any(map(_is_finished_game, (*arguments, *options.values()))):
            return PASS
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
        return Blindfolded, (self.__wrapped__, self.__maker__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _is_finished_game(argument: Any) -> bool:
    return isinstance(argument, Game | State) and argument.winner is not None


def _call_blindly(function: Any, /, *arguments: Any, **options: Any) -> Any:
    options = {name: _without_dice(value) for name, value in options.items()}
    return function(*_without_dice(arguments), **options)


def _without_dice(argument: Any) -> Any:
    if type(argument) in (list, tuple):
        return type(argument)(map(_without_dice, argument))
    if isinstance(argument, Game):
        return with_other_dice(argument)
    return argument[:] if isinstance(argument, Positions) else argument
