"""Agents in the seats of an engine's games. Environments and matches both play here."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from trefliki.agents.agent import NO_ANSWER, BatchAgent, SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.engine.engine import NO_ACTION, Engine, are_over, players_in
from trefliki.engine.rows import ASK_ALWAYS, ASK_CHOICES, DECIDERS, OPEN_COLUMNS
from trefliki.engine.tree import are_masked
from trefliki.errors import AgentError, ArgumentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions, positions_in, rows_of
from trefliki.support.arrays import Flags, Ints
from trefliki.support.messages import shown, unknown
from trefliki.support.user_code import blaming

# The number of the seat that no agent takes: its games wait for whoever drives the engine.
CALLER = 0
_ON_ILLEGAL = ("raise", "forfeit", "random")


class Lineup:
    """Who sits where in each game. An agent is asked once a round, for all of its games.

    Forced moves are played without asking, and so are the baselines' moves.
    """

    def __init__(self, engine: Engine, skip_forced: bool = True, on_illegal: str = "raise") -> None:
        self.engine, self._on_illegal = engine, on_illegal
        self.illegal: list[tuple[Ints, Ints]] = []  # The games and the players of such answers.
        self.agents: dict[int, SeatedAgent] = {}
        self.seated = np.full((len(engine.rows), engine.rules.players), CALLER)
        self.live: Game | None = None  # An engine's one game, if agents may see its history.
        self._deciders = np.array([ASK_CHOICES if skip_forced else ASK_ALWAYS])
        self.asked: list[int] = []  # The numbers of the agents that are not baselines.
        self._seatings: dict[tuple[int, ...], tuple[Ints, Ints]] = {}

    def add(self, agent: SeatedAgent, number: int | None = None) -> int:
        """Make an agent available to `seat` under a number, by default a new one, and return it."""
        agent.prepare(self.engine.rules)
        number = len(self._deciders) if number is None else number
        self._deciders = np.pad(self._deciders, (0, max(number + 1 - len(self._deciders), 0)))
        self._deciders[number] = agent.decider
        self.agents[number] = agent.for_rules(self.engine.rules)
        self.asked += [number] * (agent.decider == ASK_CHOICES)
        return number

    def add_each(self, agents: Sequence[SeatedAgent]) -> tuple[int, ...]:
        """The numbers of several agents, some of which may be the same one."""
        numbers = {key: self.add(agent) for key, agent in {id(one): one for one in agents}.items()}
        return tuple(numbers[id(agent)] for agent in agents)

    def keep_only(self, numbers: set[int]) -> None:
        """Let go of every other agent, except those that still sit in a game."""
        wanted = numbers | set(np.unique(self.seated).tolist())
        self.agents = {number: agent for number, agent in self.agents.items() if number in wanted}
        self.asked = [number for number in self.asked if number in wanted]
        self._seatings.clear()

    def seat(self, games: Ints, seats: Ints, clockwise: tuple[int, ...]) -> None:
        """Seat agents by number, starting from a seat in each game."""
        if clockwise not in self._seatings:
            by_seat = np.array([np.roll(clockwise, seat) for seat in range(len(clockwise))])
            self._seatings[clockwise] = by_seat, self.engine.decider_words(self._deciders[by_seat])
        by_seat, words = self._seatings[clockwise]
        self.seated[games], self.engine.rows[games, DECIDERS] = (
            by_seat.take(seats, axis=0),
            words[seats],
        )

    def play_out(self) -> None:
        """Play every game to its end, where the caller has no seat."""
        self.engine.advance(self.engine.every_game)
        self.answer(self.engine.every_game)

    def answer(self, games: Ints) -> None:
        """Ask the agents until each of some games at rest is over or waits for the caller."""
        if len(self.asked) == 1 and self.agents[number := self.asked[0]].plays_inside:
            self.agents[number].play_inside(self.engine, games, self.seated, number)
            return
        while self.asked and len(games):
            rows = self.engine.rows[games]
            numbers = self.seated[games, players_in(rows, self.engine.rules)]
            waiting = (numbers != CALLER) & ~are_over(rows)
            games, numbers = games[waiting], numbers[waiting]
            for number in np.bincount(numbers).nonzero()[0].tolist():
                agent, some = self.agents[number], games[numbers == number]
                if agent.plays_inside:
                    agent.play_inside(self.engine, some, self.seated, number)
                else:
                    self._ask(agent, some)

    def _ask(self, agent: SeatedAgent, games: Ints) -> None:
        positions = positions_in(self.engine.rules, self.engine.rows[games, :OPEN_COLUMNS])
        actions, wrong = legal_answers(agent, positions, self._on_illegal, self.live)
        if wrong.any():
            self.illegal.append((games[wrong], positions.players[wrong]))
            # A forfeited game stays where it is, and nobody is asked again.
            forfeited = actions == NO_ANSWER
            actions[forfeited], self.seated[games[forfeited]] = NO_ACTION, CALLER
        self.engine.advance(games, actions)


def legal_answers(
    agent: SeatedAgent, positions: Positions, on_illegal: str, live: Game | None = None
) -> tuple[Ints, Flags]:
    """The agent's actions, with NO_ANSWER for a forfeit, and which answers were illegal."""
    agent = agent if on_illegal == "raise" else agent.tolerant()
    with choosing(agent):
        given = np.asarray([agent.act_in(live)] if live else agent.act_batch(positions))
    if given.shape != (len(positions),) or given.dtype.kind not in "iu":
        raise AgentError(
            f"Agent {agent.name!r} must return {len(positions)} integer actions from act_batch, "
            f"not {shown(given)}."
        )
    actions = given.astype(np.int64)
    if (wrong := are_masked(rows_of(positions), actions)).any():
        if on_illegal == "raise":
            raise _masked(agent, given[wrong][0], positions[wrong].game(0))
        instead = Baseline("random").act_batch(positions)[wrong]
        actions[wrong] = instead if on_illegal == "random" else NO_ANSWER
    return actions, wrong


def checked_on_illegal(on_illegal: Any) -> str:
    if not isinstance(on_illegal, str) or on_illegal not in _ON_ILLEGAL:
        raise ArgumentError(unknown("on_illegal", on_illegal, _ON_ILLEGAL))
    return on_illegal


def ask(agent: SeatedAgent, game: Game) -> int:
    """The legal action that an agent picks in a single game, whose dice it does not get to see."""
    legal = game.legal_actions()
    if len(legal) == 1:
        return legal[0]
    with choosing(agent):
        action = agent.act_in(game)
    if action not in legal:
        raise _masked(agent, action, game)
    return action


def choosing(agent: SeatedAgent) -> AbstractContextManager[None]:
    return blaming(f"Agent {agent.name!r}", AgentError, " while choosing a move")


def _masked(agent: BatchAgent, action: int, game: Game) -> AgentError:
    return AgentError(
        f"Agent {agent.name!r} played the masked action {action} in {game!r}, where the legal "
        f"actions are {game.legal_actions()}. It must choose among those in its action mask."
    )
