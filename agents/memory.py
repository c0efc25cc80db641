"""Users' agents that have `start_game`. Each object sits in one seat of one game at a time."""

import copy
from threading import Lock
from typing import Any
from weakref import WeakValueDictionary

from trefliki.agents.adapters import OneByOne
from trefliki.agents.agent import SeatedAgent, no_history
from trefliki.arrays import Ints
from trefliki.errors import AgentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, as_positions
from trefliki.inputs.user_code import blaming, with_place
from trefliki.rules.options import Rules


class Loan:
    """An adapted object in a seat. The object is taken for as long as anybody holds this."""

    def __init__(self, adapter: OneByOne) -> None:
        self.adapter = adapter
        _LOANS[id(adapter.own)] = self

    def __reduce__(self) -> tuple[Any, ...]:
        return Loan, (self.adapter,)  # In a copy of an environment, the object is taken too.


# By the id of the user's object, since it may be seated by several matches and environments.
_LOANS: WeakValueDictionary[int, Loan] = WeakValueDictionary()
_LENDING = Lock()


class MemoryAgent(SeatedAgent):
    """Lends the user's own object to a seat while it is free, and otherwise a deep copy of it."""

    is_users_code = True
    has_memory = True
    needs_history = True
    _is_tolerant = False

    def __init__(self, original: OneByOne) -> None:
        self.name = original.name
        self._original = original
        self._spares: list[OneByOne] = []  # Copies whose games have ended.
        self._loans: dict[tuple[int, int], Loan] = {}  # By game id and player.

    @property
    def own(self) -> Any:
        return self._original.own

    def prepare(self, rules: Rules) -> None:
        self._original.prepare(rules)
        self._spares.clear()  # They may have been prepared for other rules.

    def begin_game(self, game_id: int, player: int) -> None:
        with _LENDING:
            loan = Loan(self._free_adapter())
        self._loans[game_id, player] = loan
        with blaming(f"Agent {self.name!r}", AgentError, " in start_game"):
            loan.adapter.own.start_game(player)

    def end_game(self, game_id: int, player: int) -> None:
        loan = self._loans.pop((game_id, player), None)
        if loan is None:
            return
        _LOANS.pop(id(loan.adapter.own), None)  # A traceback may hold on to the loan.
        if loan.adapter is not self._original:
            self._spares.append(loan.adapter)

    def act_in(self, game: Game) -> int:
        """A game that nobody has announced begins here."""
        seat = as_positions(game).game_ids.item(), game.player
        if seat not in self._loans:
            self.begin_game(*seat)

        adapter = self._loans[seat].adapter
        _ = game.history  # Kept in the game, so that the agent's copy need not read it all again.
        return (adapter.tolerant() if self._is_tolerant else adapter).act_in(game)

    def choose(self, positions: Positions) -> Ints:
        raise no_history(self, "A batch of positions")

    def fingerprint(self) -> str | None:
        return self._original.fingerprint()

    def fresh(self) -> SeatedAgent:
        return with_memory(self._original.fresh())

    def tolerant(self) -> SeatedAgent:
        twin = copy.copy(self)  # With the same loans.
        twin._is_tolerant = True
        return twin

    def _free_adapter(self) -> OneByOne:
        if id(self._original.own) not in _LOANS:
            return self._original
        if self._spares:
            return self._spares.pop()

        try:
            twin = copy.deepcopy(self._original)
        except Exception as problem:
            raise self._not_copied(f"copy.deepcopy raised {with_place(problem)}") from problem
        if twin.own is self._original.own:
            raise self._not_copied("copy.deepcopy gives the same object again")
        return twin

    def _not_copied(self, cause: str) -> AgentError:
        return AgentError(
            f"Agent {self.name!r} has start_game and already sits in a game, so another seat needs "
            f"a copy of it, but {cause}. Give it a __deepcopy__ that makes a new agent and shares "
            "what cannot be copied, or give each seat an object of its own."
        )


def with_memory(agent: SeatedAgent) -> SeatedAgent:
    """The agent as it must be seated if the user's code in it has `start_game`."""
    if isinstance(agent, OneByOne) and callable(getattr(agent.own, "start_game", None)):
        return MemoryAgent(agent)
    return agent
