"""Agents in the seats of a batch's games. Environments and matches both play here."""

from collections.abc import Sequence

import numpy as np

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.asking import ask_batch
from trefliki.arrays import Ints
from trefliki.game.seated_batch import FORFEIT, SeatedBatch
from trefliki.rules.deciders import ASK_ALWAYS, ASK_CHOICES, NO_ACTION

# The number of the seat that no agent takes: its games wait for whoever drives the batch.
CALLER = 0


class Lineup:
    """Who sits where in each game. An agent is asked about all its waiting games at once.

    Agents go by numbers. Their forced moves are played without asking, as are the baselines' moves.
    """

    def __init__(
        self, batch: SeatedBatch, skip_forced: bool = True, on_illegal: str = "raise"
    ) -> None:
        self.batch = batch
        self.agents: dict[int, SeatedAgent] = {}
        self.seated = np.full((len(batch), batch.rules.players), CALLER)  # By game and player.
        self.illegal_answers = np.zeros_like(self.seated)
        self.asked: list[int] = []  # The agents that are not baselines.
        self._on_illegal = on_illegal
        self._deciders = [ASK_CHOICES if skip_forced else ASK_ALWAYS]  # By number.
        self._seatings: dict[tuple[int, ...], tuple[Ints, Ints]] = {}
        # By slot: each agent with memory that sits there, its game's id, and its player.
        self._remembering: dict[int, list[tuple[SeatedAgent, int, int]]] = {}

    def add(self, agent: SeatedAgent, number: int | None = None) -> int:
        """Make an agent available to `seat` under a number, by default a new one, and return it."""
        agent.prepare(self.batch.rules)
        if number is None:
            number = len(self._deciders)
        self._deciders += [ASK_CHOICES] * (number + 1 - len(self._deciders))
        self._deciders[number] = agent.decider
        self.agents[number] = agent.for_rules(self.batch.rules)
        if agent.decider == ASK_CHOICES:
            self.asked.append(number)
        if agent.needs_history:
            self.batch.keep_history()
        return number

    def add_each(self, agents: Sequence[SeatedAgent]) -> tuple[int, ...]:
        """The numbers of several agents, some of which may be the same one."""
        numbers: dict[int, int] = {}
        for agent in agents:
            if id(agent) not in numbers:
                numbers[id(agent)] = self.add(agent)
        return tuple(numbers[id(agent)] for agent in agents)

    def keep_only(self, numbers: set[int]) -> None:
        """Let go of every other agent, except those that still sit in a game."""
        wanted = numbers | set(np.unique(self.seated).tolist())
        self.agents = {number: agent for number, agent in self.agents.items() if number in wanted}
        self.asked = [number for number in self.asked if number in wanted]
        self._seatings.clear()

    def seat(self, games: Ints, firsts: Ints, clockwise: tuple[int, ...]) -> None:
        """Seat agents in games that were just set out, `clockwise` from a player in each."""
        if clockwise not in self._seatings:
            by_first = np.array([np.roll(clockwise, first) for first in range(len(clockwise))])
            words = self.batch.decider_words(np.take(self._deciders, by_first))
            self._seatings[clockwise] = by_first, words
        by_first, words = self._seatings[clockwise]
        self.seated[games] = by_first.take(firsts, axis=0)
        self.batch.seat(games, words.take(firsts))
        if self.asked or self._remembering:
            self._tell_those_with_memory(games)

    def play_out(self, firsts: Ints, clockwise: Sequence[SeatedAgent]) -> None:
        """Seat agents in every game, and play them all to their ends."""
        numbers = self.add_each(clockwise)
        slots = self.batch.slots
        # A user's agent with memory plays one game after another, so that it need not be copied.
        is_one_by_one = any(agent.needs_history for agent in clockwise)
        for games in slots[:, None] if is_one_by_one else [slots]:
            try:
                self.seat(games, firsts[games], numbers)
                self.batch.advance(games)
                self.answer(games)
            finally:
                self.end_games(games)

    def answer(self, games: Ints) -> None:
        """Ask the agents until each of some games at rest is over or waits for the caller."""
        if len(self.asked) == 1 and self.agents[self.asked[0]].plays_compiled:
            self._play_round(self.asked[0], games)  # It finds its own games, and finishes them.
        elif self.asked:
            self._serve_queues(games)
        if self._remembering:
            self.end_games(games[self.batch.over[games]])

    def restore(self, seated: Ints) -> None:
        """Seat agents in the games of a checkpoint. Those with memory start theirs anew."""
        self.seated[:] = seated
        self._tell_those_with_memory(self.batch.slots)

    def end_games(self, games: Ints) -> None:
        """Let agents with memory leave their seats in some games."""
        if self._remembering:
            for game in games.tolist():
                for agent, game_id, player in self._remembering.pop(game, ()):
                    agent.end_game(game_id, player)

    def _serve_queues(self, games: Ints) -> None:
        """The longest queue goes first. Meanwhile the others grow, which keeps batches large."""
        awaited = self._awaited(games)
        while len(queued := awaited[awaited != CALLER]):
            number = int(np.bincount(queued).argmax())
            is_served = awaited == number
            served = games[is_served]
            self._play_round(number, served)
            awaited[is_served] = self._awaited(served)

    def _awaited(self, games: Ints) -> Ints:
        """The number of the agent that each game waits for. A finished game has CALLER."""
        positions = self.batch.for_movers(games)
        return np.where(positions.dice > 0, self.seated[games, positions.players], CALLER)

    def _play_round(self, number: int, games: Ints) -> None:
        agent = self.agents[number]
        batch = self.batch
        if agent.plays_compiled:
            agent.play_seats(batch, games, self.seated, number)
            return

        positions = batch.for_movers(games)
        histories = None
        if agent.needs_history or batch.is_live:
            histories = [batch.game_with_history(game) for game in games.tolist()]
        actions, were_illegal = ask_batch(agent, positions, self._on_illegal, histories)
        if were_illegal.any():
            self.illegal_answers[games, positions.players] += were_illegal
            # A forfeited game stays where it is, and nobody is asked again.
            forfeited = actions == FORFEIT
            actions[forfeited] = NO_ACTION
            self.seated[games[forfeited]] = CALLER
        batch.advance(games, actions)

    def _tell_those_with_memory(self, games: Ints) -> None:
        self.end_games(games)
        for number in self.asked:
            agent = self.agents[number]
            if not agent.has_memory:
                continue
            game_ids = self.batch.for_movers(games).game_ids
            for at, player in np.argwhere(self.seated[games] == number).tolist():
                game_id = game_ids.item(at)
                self._remembering.setdefault(games.item(at), []).append((agent, game_id, player))
                agent.begin_game(game_id, player)
