"""`exact_win_rate`, `exact_chances` and `best_response`."""

import itertools
import math
import sys
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.loading import seat_specs
from trefliki.agents.mixture import Mixture, members_of
from trefliki.arena.entrants import enter_all
from trefliki.arena.exact.players import ExactPlayer, exact_player
from trefliki.arena.exact.results import BestResponse, ExactChances
from trefliki.errors import AgentError, RulesError
from trefliki.inputs.checks import is_listing, switch
from trefliki.inputs.messages import printable, shown
from trefliki.rules.options import Rules, describe, rules_or_default
from trefliki.solver.layout import sit_opposite
from trefliki.solver.match import BEST, ExactMatch, MatchValues
from trefliki.solver.size import count_states
from trefliki.system.limits import in_gb, refuse_beyond_memory
from trefliki.system.progress import part_of, progress_bar
from trefliki.system.threads import limited_threads, thread_count

_MOST_PAWNS = 3
_SECONDS_WORTH_A_NOTICE = 60
_RESPONDER = ExactPlayer("the best response", BEST)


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

    An agent counts by its probabilities, which must be a function of the position. It is asked in
    every position that leaves it a choice. A `mixture` gives the weighted mean over its members.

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
        AgentError: An agent has memory, plays by a chance of its own, or plays a masked action.
    """
    rules = _small_rules(rules)
    threads = thread_count(threads)
    agents = _loaded([agent, *seat_specs(against, rules)], rules, observation)

    with limited_threads(threads):
        sides = [
            [(exact_player(member, rules), weight) for member, weight in members_of(one)]
            for one in agents
        ]
        win_rate = 0.0
        for (own, own_weight), (other, other_weight) in itertools.product(*sides):
            by_seat = _solve_seats(own, other, rules, progress)
            win_rate += own_weight * other_weight * fmean(values.win_rate for values in by_seat)
            del by_seat  # With three pawns, the next match needs their room.
    return win_rate


def exact_chances(
    agents: Sequence[AgentSpec],
    *,
    rules: Rules | None = None,
    observation: Any = "features",
    threads: int | None = None,
    progress: bool | None = None,
) -> ExactChances:
    """The true value function of two policies, which is what a critic estimates, exact to 1e-6.

    Args:
        agents: One for each player, in the players' order, as for `exact_win_rate`.
        rules: Two players with up to three pawns, under any other options.
        observation: The encoding of the agents that you bring.
        threads: The most threads to use, as for `exact_win_rate`.
        progress: Say what long work will cost, and show a progress bar, as for `exact_win_rate`.

    Returns:
        A function from `n` `Positions`, at any moment, to each player's chances as (n, 2).

    Raises:
        RulesError: The game is too large.
        AgentError: An agent has memory, is a mixture, plays by a chance of its own, or plays a
            masked action.
    """
    rules = _small_rules(rules)
    threads = thread_count(threads)
    if not is_listing(agents) or len(agents) != rules.players:
        raise AgentError(
            "exact_chances takes a list with an agent for each of the two players, such as "
            f'["ppo", "heuristic"], not {shown(agents)}.'
        )
    seated = _loaded(list(agents), rules, observation)
    for agent in seated:
        _refuse_mixture(agent, "The chances in a position")

    with limited_threads(threads):
        first, second = (exact_player(agent, rules) for agent in seated)
        [values] = _solve(first, second, rules, seats=1, progress=progress)
    return ExactChances(seated, values)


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
        agent: Anything that `load_agent` takes, whose probabilities follow from the position.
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
        AgentError: The agent has memory, is a mixture, plays by a chance of its own, or plays a
            masked action.
    """
    rules = _small_rules(rules)
    threads = thread_count(threads)
    [seated] = _loaded([agent], rules, observation)
    _refuse_mixture(seated, "Its best response")

    with limited_threads(threads):
        other = exact_player(seated, rules)
        return BestResponse(other.name, _solve_seats(_RESPONDER, other, rules, progress))


def _loaded(specs: Sequence[AgentSpec], rules: Rules, observation: Any) -> list[SeatedAgent]:
    return [entry.agent for entry in enter_all(specs, rules, observation)]


def _refuse_mixture(agent: SeatedAgent, result: str) -> None:
    if isinstance(agent, Mixture):
        raise AgentError(
            f"Agent {agent.name!r} is a mixture. {result} would depend on the game's history, "
            "which tells its members apart. Ask about each member, or use exact_win_rate."
        )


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
    return _solve(own, other, rules, 2 if seat_matters else 1, progress)


def _solve(
    own: ExactPlayer, other: ExactPlayer, rules: Rules, seats: int, progress: bool | None
) -> list[MatchValues]:
    """The values with `own` as each of the first so many players."""
    match = ExactMatch(rules, own.play, other.play)

    memory = match.memory(seats)
    work = f"An exact match with {describe(rules)}"
    refuse_beyond_memory(memory, work, "Use fewer pawns.", RulesError)
    needs = f"{work} needs {in_gb(memory)} of memory"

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
