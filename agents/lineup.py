"""Agents at the tables of the batched engine. Vector environments and matches both play here."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from trefliki.agents.agent import BatchAgent
from trefliki.agents.baseline import Baseline
from trefliki.compiling import compiled
from trefliki.errors import AgentError, TreflikiError, shown, with_place
from trefliki.game.engine import Engine
from trefliki.game.game import Game, whim_of, with_other_dice
from trefliki.game.rows import ASK_ALWAYS, ASK_CHOICES, CORNER, LEGAL, Ints

# The number of the seat that no agent takes: its games wait for whoever called `play`.
CALLER = 0

# Told of each round of decisions before it is played: the agent's number, the games, the actions.
Watcher = Callable[[int, Ints, Ints], None]


class Lineup:
    """Who sits where in each game. An agent is asked once a round, for all of its games.

    Forced moves are played without asking. So are the baselines' moves, unless there is a watcher.
    """

    def __init__(
        self, engine: Engine, watcher: Watcher | None = None, skip_forced: bool = True
    ) -> None:
        self.engine = engine
        self.agents: dict[int, BatchAgent] = {}
        self.seated = np.full((len(engine.rows), engine.rules.players), CALLER)
        self._pilots = np.array([ASK_CHOICES if skip_forced else ASK_ALWAYS])
        self._watcher = watcher

    def add(self, agent: BatchAgent, number: int | None = None) -> int:
        """Make an agent available to `seat` under a number, by default a new one, and return it."""
        agent.prepare(self.engine.rules)
        number = len(self._pilots) if number is None else number
        room = (0, max(number + 1 - len(self._pilots), 0))
        self._pilots = np.pad(self._pilots, room, constant_values=ASK_CHOICES)
        if isinstance(agent, Baseline) and not self._watcher:
            self._pilots[number] = agent.pilot
        self.agents[number] = agent
        return number

    def keep_only(self, numbers: set[int]) -> None:
        """Let go of every other agent, except those that still sit in a game."""
        wanted = numbers | set(np.unique(self.seated).tolist())
        self.agents = {number: agent for number, agent in self.agents.items() if number in wanted}

    def seat(self, games: Ints, numbers: Ints) -> None:
        """Seat agents by number, in an array of shape (games, players)."""
        self.seated[games] = numbers
        self.engine.seat(games, self._pilots[numbers])

    def play(self, games: Ints) -> None:
        """Play until each of the games is over or waits for the caller."""
        engine = self.engine
        while len(games):
            engine.advance(games)
            games, to_move = _waiting(engine.rows, games, self.seated, engine.players_at)
            for number in np.bincount(to_move).nonzero()[0].tolist():
                self._ask(number, games[to_move == number])

    def _ask(self, number: int, games: Ints) -> None:
        agent, positions = self.agents[number], self.engine.positions(games)
        with _blaming(agent):
            actions = np.asarray(agent.act_batch(positions))
        if actions.shape != games.shape or actions.dtype.kind not in "iu":
            raise AgentError(
                f"Agent {agent.name!r} must return {len(games)} integer actions from act_batch, "
                f"not {shown(actions)}."
            )
        actions = np.ascontiguousarray(actions, np.int64)
        if (place := self.engine.choose(games, actions)) >= 0:
            raise _masked(agent, actions[place], positions.game(place))
        if self._watcher:
            self._watcher(number, games, actions)


@compiled
def _waiting(rows: Ints, games: Ints, seated: Ints, players_at: Ints) -> tuple[Ints, Ints]:
    """The games that wait for an agent, and that agent's number."""
    waiting, numbers = np.empty_like(games), np.empty_like(games)
    found = 0
    for game in games:
        waiting[found], numbers[found] = game, seated[game, players_at[rows[game, CORNER]]]
        found += (rows[game, LEGAL] != 0) & (numbers[found] != CALLER)
    return waiting[:found], numbers[:found]


def ask(agent: BatchAgent, game: Game) -> int:
    """The legal action that an agent picks in a single game, whose dice it does not get to see."""
    legal = game.legal_actions()
    if len(legal) == 1:
        return legal[0]
    with _blaming(agent):
        if isinstance(agent, Baseline):
            # As in a batch, `random` draws from the game's stream: the game's seed fixes its play.
            action = agent.act_on_whim(game, whim_of(game))
        else:
            action = agent.act(with_other_dice(game))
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
