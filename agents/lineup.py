"""Agents in the seats of an engine's games. Environments and matches both play here."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from trefliki.agents.agent import BatchAgent, Competitor
from trefliki.errors import AgentError, TreflikiError, shown, with_place
from trefliki.game.board import ACTIONS
from trefliki.game.engine.engine import Engine, are_over, players_in
from trefliki.game.engine.rows import ASK_ALWAYS, ASK_CHOICES, OPEN_COLUMNS, Ints
from trefliki.game.game import Game
from trefliki.game.positions import Positions

# The number of the seat that no agent takes: its games wait for whoever drives the engine.
CALLER = 0


class Lineup:
    """Who sits where in each game. An agent is asked once a round, for all of its games.

    Forced moves are played without asking, and so are the baselines' moves.
    """

    def __init__(self, engine: Engine, skip_forced: bool = True) -> None:
        self.engine = engine
        self.agents: dict[int, Competitor] = {}
        self.seated = np.full((len(engine.rows), engine.rules.players), CALLER)
        self.live: Game | None = None  # An engine's one game, if agents may see its history.
        self._deciders = np.array([ASK_CHOICES if skip_forced else ASK_ALWAYS])
        self._asks = False

    def add(self, agent: Competitor, number: int | None = None) -> int:
        """Make an agent available to `seat` under a number, by default a new one, and return it."""
        agent.prepare(self.engine.rules)
        number = len(self._deciders) if number is None else number
        self._deciders = np.pad(self._deciders, (0, max(number + 1 - len(self._deciders), 0)))
        self._deciders[number], self.agents[number] = (
            agent.decider,
            agent.for_rules(self.engine.rules),
        )
        self._asks |= agent.decider == ASK_CHOICES
        return number

    def add_each(self, agents: list[Competitor]) -> Ints:
        """The numbers of several agents, some of which may be the same one."""
        numbers = {key: self.add(agent) for key, agent in {id(one): one for one in agents}.items()}
        return np.array([numbers[id(agent)] for agent in agents])

    def keep_only(self, numbers: set[int]) -> None:
        """Let go of every other agent, except those that still sit in a game."""
        wanted = numbers | set(np.unique(self.seated).tolist())
        self.agents = {number: agent for number, agent in self.agents.items() if number in wanted}

    def seat(self, games: Ints, seats: Ints, clockwise: Ints) -> None:
        """Seat agents by number, (games, players), starting from a seat in each game."""
        players = self.engine.rules.players
        self.seated[games[:, None], (seats[:, None] + np.arange(players)) % players] = clockwise
        self.engine.seat(games, self._deciders[self.seated[games]])

    def play_out(self) -> None:
        """Play every game to its end, where the caller has no seat."""
        if self._asks or self.engine.tapes.size:
            self.engine.advance(self.engine.every_game)
            self.answer(self.engine.every_game)
        else:
            self.engine.play_out(self.engine.every_game)

    def answer(self, games: Ints) -> None:
        """Ask the agents until each of some games at rest is over or waits for the caller."""
        while self._asks and len(games):
            rows = self.engine.rows[games]
            numbers = self.seated[games, players_in(rows, self.engine.rules)]
            waiting = (numbers != CALLER) & ~are_over(rows)
            games, numbers = games[waiting], numbers[waiting]
            for number in np.bincount(numbers).nonzero()[0].tolist():
                self._ask(self.agents[number], games[numbers == number])

    def _ask(self, agent: Competitor, games: Ints) -> None:
        positions = Positions(self.engine.rules, self.engine.rows[games, :OPEN_COLUMNS])
        with _blaming(agent):
            actions = np.asarray(
                [agent.act_in(self.live)] if self.live else agent.act_batch(positions)
            )
        if actions.shape != games.shape or actions.dtype.kind not in "iu":
            raise AgentError(
                f"Agent {agent.name!r} must return {len(games)} integer actions from act_batch, "
                f"not {shown(actions)}."
            )
        # No number that an agent answers may pass for NO_ACTION.
        chosen = np.where(actions < 0, ACTIONS, actions.astype(np.int64))
        if (place := self.engine.advance(games, chosen)) >= 0:
            raise _masked(agent, actions[place], positions.game(place))


def ask(agent: Competitor, game: Game) -> int:
    """The legal action that an agent picks in a single game, whose dice it does not get to see."""
    legal = game.legal_actions()
    if len(legal) == 1:
        return legal[0]
    with _blaming(agent):
        action = agent.act_in(game)
    if action not in legal:
        raise _masked(agent, action, game)
    return action


@contextmanager
def _blaming(agent: BatchAgent) -> Iterator[None]:
    try:
        yield
    except Exception as problem:
        if isinstance(problem, AgentError):
            raise
        detail = problem if isinstance(problem, TreflikiError) else with_place(problem)
        raise AgentError(
            f"Agent {agent.name!r} raised {detail} while choosing a move."
        ) from problem


def _masked(agent: BatchAgent, action: int, game: Game) -> AgentError:
    return AgentError(
        f"Agent {agent.name!r} played the masked action {action} in {game!r}, where the legal "
        f"actions are {game.legal_actions()}. It must choose among those in its action mask."
    )
