"""Agents in the seats of a batch's games. Environments and matches both play here."""

from collections.abc import Sequence

import numpy as np

from trefliki.agents.agent import Answers, SeatedAgent
from trefliki.agents.memory import in_two_places, refuse_in_several_seats
from trefliki.agents.mixture import Mixture
from trefliki.arrays import Doubles, Ints
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT, SeatedBatch
from trefliki.rules.deciders import ASK_ALWAYS, ASK_CHOICES, NO_ACTION

# The number of the seat that no agent takes: its games wait for whoever drives the batch.
CALLER = 0


class Lineup:
    """Who sits where in each game. An agent is asked about all its waiting games at once.

    Agents go by numbers. Their forced moves are played without asking, as are the baselines' moves.
    A mixture and each of its members have a number, and the member that is drawn takes the seat.
    """

    def __init__(
        self, batch: SeatedBatch, skip_forced: bool = True, on_illegal: str = "raise"
    ) -> None:
        self.batch = batch
        self.agents: dict[int, SeatedAgent] = {}
        self.seated = np.full((len(batch), batch.rules.players), CALLER)  # By game and player.
        self.illegal_answers = np.zeros_like(self.seated)
        self._is_forfeited = np.zeros(len(batch), bool)
        self.asked: list[int] = []  # The agents that are not baselines.
        self._on_illegal = on_illegal
        self._deciders = [ASK_CHOICES if skip_forced else ASK_ALWAYS]  # By number.
        self._mixtures: dict[int, tuple[Mixture, Ints]] = {}  # With their members' numbers.
        self._seatings: dict[tuple[int, ...], tuple[Ints, Ints]] = {}
        self._is_one_table = False  # The games are played one after another.
        # By slot: each agent with memory that sits there, its game's id, and its player.
        self._remembering: dict[int, list[tuple[SeatedAgent, int, int]]] = {}

    # The agents.

    def add(self, agent: SeatedAgent, number: int | None = None) -> int:
        """Make a prepared agent available for a seat of each game, and return its number."""
        if agent.is_single and len(self.batch) > 1 and not self._is_one_table:
            raise in_two_places(agent, f"in {len(self.batch):,} games at once")

        agent = agent.for_rules(self.batch.rules)
        if number is None:
            number = len(self._deciders)
        self._deciders += [ASK_CHOICES] * (number + 1 - len(self._deciders))
        self._deciders[number] = agent.decider
        if isinstance(agent, Mixture):
            self._mixtures[number] = agent, np.array([self.add(one) for one in agent.members])
            return number

        self.agents[number] = agent
        if agent.decider == ASK_CHOICES:
            self.asked.append(number)
        if agent.needs_history:
            self.batch.keep_history()
        return number

    def add_each(self, agents: Sequence[SeatedAgent]) -> tuple[int, ...]:
        """The numbers of a table's agents, some of which may be the same one."""
        refuse_in_several_seats(agents)
        numbers: dict[int, int] = {}
        for agent in agents:
            if id(agent) not in numbers:
                numbers[id(agent)] = self.add(agent)
        return tuple(numbers[id(agent)] for agent in agents)

    def numbers_of(self, number: int) -> list[int]:
        """The numbers that `seated` may show for an agent: its members', or else its own."""
        return self._mixtures[number][1].tolist() if number in self._mixtures else [number]

    def keep_only(self, numbers: set[int]) -> None:
        """Let go of every other agent, except those that still sit in a game."""
        wanted = set(np.unique(self.seated).tolist()).union(*map(self.numbers_of, numbers))
        self.agents = {number: agent for number, agent in self.agents.items() if number in wanted}
        self.asked = [number for number in self.asked if number in wanted]
        self._mixtures = {
            number: self._mixtures[number] for number in numbers & set(self._mixtures)
        }
        self._seatings.clear()

    # Seating.

    def seat(self, games: Ints, first_seats: Ints, clockwise: tuple[int, ...]) -> None:
        """Seat agents in games that were just set out, `clockwise` from the `first_seats`."""
        if clockwise not in self._seatings:
            by_first = np.array([np.roll(clockwise, first) for first in range(len(clockwise))])
            self._seatings[clockwise] = by_first, self._decider_words(by_first)
        by_first, words_by_first = self._seatings[clockwise]
        seated = by_first.take(first_seats, axis=0)
        words = words_by_first.take(first_seats)
        if self._mixtures:
            self._draw_members(games, seated)
            words = self._decider_words(seated)

        self.seated[games] = seated
        self.batch.seat(games, words)
        if self.asked or self._remembering:
            self._begin_games(games, first_seats)

    def restore(self, seated: Ints, first_seats: Ints) -> None:
        """Seat agents in the games of a checkpoint. Those with memory start theirs anew."""
        self.seated[:] = seated
        self._begin_games(self.batch.slots, first_seats)

    def abandon_games(self, games: Ints) -> None:
        """Let agents with memory leave their seats in games that will not be finished."""
        for slot in games.tolist() if self._remembering else ():
            self._end_game(slot, is_finished=False)

    def _decider_words(self, seated: Ints) -> Ints:
        return self.batch.decider_words(np.take(self._deciders, seated))

    def _draw_members(self, games: Ints, seated: Ints) -> None:
        lots = self.batch.lots_by_player(games)
        for number, (mixture, members) in self._mixtures.items():
            is_its = seated == number
            seated[is_its] = members[mixture.members_by_lot(lots[is_its])]

    def _begin_games(self, games: Ints, first_seats: Ints) -> None:
        self.abandon_games(games)
        for number in self.asked:
            agent = self.agents[number]
            if not agent.has_memory:
                continue
            game_ids = self.batch.for_movers(games).game_ids
            for at, player in np.argwhere(self.seated[games] == number).tolist():
                slot = games.item(at)
                table = 0 if self._is_one_table else slot
                seats_on = (player - first_seats.item(at)) % self.batch.rules.players
                self._remembering.setdefault(slot, []).append((agent, game_ids.item(at), player))
                agent.begin_game(game_ids.item(at), player, (table, seats_on))

    def _end_game(self, slot: int, is_finished: bool) -> None:
        for agent, game_id, player in self._remembering.pop(slot, ()):
            is_shown = is_finished and agent.needs_history
            agent.end_game(
                game_id, player, self.batch.game_with_history(slot) if is_shown else None
            )

    # Playing.

    def play_out(self, clockwise: Sequence[SeatedAgent], first_seats: Ints) -> None:
        """Seat prepared agents in every game, and play them all to their ends."""
        # A user's agent with memory meets one game after another, as a person would.
        self._is_one_table = any(agent.needs_history for agent in clockwise)
        numbers = self.add_each(clockwise)
        slots = self.batch.slots
        for games in slots[:, None] if self._is_one_table else [slots]:
            try:
                self.seat(games, first_seats[games], numbers)
                self.batch.advance(games)
                self.answer(games)
            finally:
                self.abandon_games(games)

    def answer(self, games: Ints) -> None:
        """Ask the agents until each of some games at rest is over or waits for the caller."""
        if len(self.asked) == 1 and self.agents[self.asked[0]].plays_compiled:
            self._play_round(self.asked[0], games)  # It finds its own games, and finishes them.
        elif self.asked:
            self._serve_queues(games)
        if self._remembering:
            for slot in games[self.batch.for_movers(games).over].tolist():
                self._end_game(slot, is_finished=True)

    def probabilities(self, games: Ints, positions: Positions, actions: Ints) -> Doubles:
        """(n, 4): the movers' chances of each action, at some choices of the games as played.

        A row is NaN where we cannot know them.
        """
        probabilities = Answers.legal(actions).probabilities
        for number, agent in self.agents.items():
            if agent.knows_probabilities and not agent.is_stochastic:
                continue
            is_its = self.seated[games, positions.players] == number
            if not agent.knows_probabilities:
                probabilities[is_its] = np.nan
            elif is_its.any():
                probabilities[is_its] = agent.ask(positions[is_its]).probabilities
        return probabilities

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
        is_running = (positions.dice > 0) & ~self._is_forfeited[games]
        return np.where(is_running, self.seated[games, positions.players], CALLER)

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
        actions, were_illegal, _ = agent.ask(positions, self._on_illegal, histories)
        if were_illegal.any():
            self.illegal_answers[games, positions.players] += were_illegal
            # A forfeited game stays where it is, and nobody is asked again.
            forfeited = actions == FORFEIT
            actions[forfeited] = NO_ACTION
            self._is_forfeited[games[forfeited]] = True
        batch.advance(games, actions)
