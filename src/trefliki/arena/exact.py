"""Exact matches for two players: win rates without an interval, and best responses."""

import hashlib
import math
import sys
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from trefliki.agents.agent import AgentSpec, SeatedAgent, best_legal
from trefliki.agents.loading import load_seated, seat_specs
from trefliki.arena.entrants import notice_unused_observation
from trefliki.arena.exact_players import ExactPlayer, exact_player
from trefliki.arrays import Ints
from trefliki.errors import AgentError, RulesError
from trefliki.game.positions import Positions
from trefliki.game.tree import afterstates
from trefliki.inputs.checks import switch
from trefliki.inputs.messages import printable
from trefliki.rules.board import ACTIONS
from trefliki.rules.options import Rules, describe, rules_or_default
from trefliki.solver.layout import sit_opposite
from trefliki.solver.match import BEST, ExactMatch, MatchValues
from trefliki.solver.size import count_states, in_gb
from trefliki.system.limits import machine_memory
from trefliki.system.progress import part_of, progress_bar
from trefliki.system.threads import limited_threads, thread_count

_MOST_PAWNS = 3
_SECONDS_WORTH_A_NOTICE = 60
_RESPONDER = ExactPlayer("the best response", BEST)


class BestResponse(SeatedAgent):
    """The agent that wins most often against one given agent, as `best_response` returns it.

    It is seated like any other, under the rules that it was computed for. It holds its winning
    chances in every position: at most 16 MB with two pawns, and 3.2 GB with three.
    """

    is_foreseeable = True

    def __init__(self, against: str, seats: Sequence[MatchValues]) -> None:
        self.name = f"best response to {against}"
        self.knows_its_seat = len(seats) > 1
        self._by_player = seats[0], seats[-1]

    @property
    def rules(self) -> Rules:
        """The options of the game that it plays."""
        return self._by_player[0].rules

    @property
    def win_rate(self) -> float:
        """Its exact win rate against that agent, from 0 to 1, over both seats and both starters."""
        # A copy of that agent would win one half, so only rounding could take it below.
        return max(fmean(values.win_rate for values in self._by_player), 0.5)

    @property
    def exploitability(self) -> float:
        """How much that agent can be beaten by: `win_rate` less one half. Perfect play has 0."""
        return self.win_rate - 0.5

    def prepare(self, rules: Rules) -> None:
        if rules != self.rules:
            raise AgentError(
                f"Agent {self.name!r} was computed for {describe(self.rules)}, and cannot play "
                f"with {describe(rules)}. Pass rules=response.rules, or compute another."
            )

    def choose(self, positions: Positions) -> Ints:
        after = afterstates(positions)
        movers = positions.players[after.parents]
        chances = np.zeros((len(positions), ACTIONS))
        for player, values in enumerate(self._by_player):
            is_mover = movers == player
            moves = after.parents[is_mover], after.actions[is_mover]
            chances[moves] = values.chances(after.positions[is_mover], player)
        return best_legal(chances, positions.action_masks())

    def fingerprint(self) -> str:
        digest = hashlib.sha256()
        for values in self._by_player:
            digest.update(values.values.data)
        return digest.hexdigest()

    def __repr__(self) -> str:
        return (
            f"<BestResponse {self.name!r} with {describe(self.rules)}: win rate "
            f"{self.win_rate:.4%}, exploitability {100 * self.exploitability:.4f} points>"
        )


def exact_win_rate(
    agent: AgentSpec,
    against: AgentSpec = "heuristic",
    *,
    rules: Rules | None = None,
    observation: Any = "features",
    threads: int | None = None,
    progress: bool | None = None,
) -> float:
    """The win rate that an endless match would give, exact to 1e-6.

    `"random"` counts as uniform over the legal moves. Any other agent must be a function of the
    position, and is asked for its move in every position that leaves it a choice.

    Args:
        agent: Anything that `load_agent` takes.
        against: The same, for the other seat.
        rules: Two players with up to three pawns, under any other options. With two pawns, a
            baseline or `ppo` takes seconds, and with three, up to an hour.
        observation: The encoding that a function is called with, or that your own network learnt
            on.
        threads: The most threads to use. By default, one for each core. The result is the same
            for any number, and your own code is only called from the caller's thread.
        progress: Say what long work will cost, and show a progress bar, on standard error. By
            default only with three pawns, or where an agent will need over a minute.

    Returns:
        The agent's share of the wins, from 0 to 1: the mean over both seats and both starters.

    Raises:
        RulesError: The game is too large.
        AgentError: An agent has memory, is seen to play at random, or plays a masked action.
    """
    rules = _small_rules(rules)
    threads = thread_count(threads)
    [opponent] = seat_specs(against, rules)
    agents = [load_seated(spec, observation=observation) for spec in (agent, opponent)]
    notice_unused_observation(observation, agents)

    with limited_threads(threads):
        own, other = (exact_player(one.for_rules(rules), rules) for one in agents)
        return fmean(values.win_rate for values in _solve_seats(own, other, rules, progress))


def best_response(
    agent: AgentSpec,
    *,
    rules: Rules | None = None,
    observation: Any = "features",
    threads: int | None = None,
    progress: bool | None = None,
) -> BestResponse:
    """The best way to play against an agent, and so its exploitability, exact to 1e-6.

    Args:
        agent: Anything that `load_agent` takes: `"random"`, or a function of the position.
        rules: Two players with up to three pawns, under any other options. With two pawns, a
            baseline or `ppo` takes seconds, and with three, up to an hour.
        observation: The encoding that a function is called with, or that your own network learnt
            on.
        threads: The most threads to use. By default, one for each core. The result is the same
            for any number, and your own code is only called from the caller's thread.
        progress: Say what long work will cost, and show a progress bar, on standard error. By
            default only with three pawns, or where an agent will need over a minute.

    Returns:
        An agent that can be seated against `agent`, with its `win_rate` and the `exploitability`.

    Raises:
        RulesError: The game is too large.
        AgentError: The agent has memory, is seen to play at random, or plays a masked action.
    """
    rules = _small_rules(rules)
    threads = thread_count(threads)
    seated = load_seated(agent, observation=observation).for_rules(rules)
    notice_unused_observation(observation, [seated])

    with limited_threads(threads):
        other = exact_player(seated, rules)
        return BestResponse(other.name, _solve_seats(_RESPONDER, other, rules, progress))


def _small_rules(given: Rules | None) -> Rules:
    rules = rules_or_default(given)
    if rules.players == 2 and rules.pawns <= _MOST_PAWNS:
        return rules
    raise RulesError(
        f"The game with {rules.players} players and {rules.pawns} pawn(s) each has "
        f"{count_states(rules):,} states, and an exact match takes two players with up to "
        f"{_MOST_PAWNS} pawns. Choose --players 2 --pawns 2, or in Python "
        "Rules(players=2, pawns=2). For this game, play a match with evaluate or `trefliki eval`, "
        "or get a grade with `trefliki exam`. What `master` wins against an agent beyond its fair "
        "share is a lower bound of that agent's exploitability."
    )


def _solve_seats(
    own: ExactPlayer, other: ExactPlayer, rules: Rules, progress: bool | None
) -> list[MatchValues]:
    """The values with `own` as each player, or as the first alone if the seat does not matter."""
    seat_matters = own.knows_its_seat or other.knows_its_seat or not sit_opposite(rules)
    seats = 2 if seat_matters else 1
    match = ExactMatch(rules, own.play, other.play)

    memory = match.memory(seats)
    needs = f"An exact match with {describe(rules)} needs {in_gb(memory)} of memory"
    if memory > machine_memory():
        raise RulesError(
            f"{needs}, and this machine has {in_gb(machine_memory())}. Use fewer pawns."
        )

    notices = _notices(needs, rules, seats * match.questions, (own, other))
    is_shown = bool(notices) if progress is None else switch("progress", progress)
    if is_shown and notices:
        print(*notices, sep="\n", file=sys.stderr)

    title = printable(f"Solving {own.name} against {other.name}", 100)
    with progress_bar(title, seats, is_shown) as report:
        by_seat = [match.solve(player, part_of(report, player, 1)) for player in range(seats)]
        report(seats)
    return by_seat


def _notices(needs: str, rules: Rules, questions: int, players: Sequence[ExactPlayer]) -> list[str]:
    """What a user should know before long work. Short work has nothing."""
    notices = []
    if rules.pawns == _MOST_PAWNS:
        notices.append(
            f"{needs}, for {count_states(rules):,} states. On two cores a baseline takes a few "
            "minutes, and `ppo` less than an hour."
        )
    for player in players:
        seconds = questions * player.seconds_an_answer
        if seconds > _SECONDS_WORTH_A_NOTICE:
            notices.append(
                f"Agent {player.name!r} will be asked about some {questions / 10**6:,.0f} million "
                f"positions. At its speed that is about {_duration(seconds)} of one core."
            )
    return notices


def _duration(seconds: float) -> str:
    minutes = math.ceil(seconds / 60)
    return f"{minutes} minutes" if minutes < 120 else f"{minutes / 60:,.0f} hours"
