"""Agents as the players of an exact match, which only a function of the position can be."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trefliki.agents.agent import SeatedAgent, refuse_memory
from trefliki.agents.asking import ask_batch
from trefliki.arena.entrants import may_share_threads
from trefliki.arrays import Ints
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.rules.board import SIX, YARD
from trefliki.rules.deciders import RANDOM
from trefliki.rules.options import Rules
from trefliki.solver.match import UNIFORM, FixedPolicy, Play

_TRIAL_GAMES = 128
_TRIAL_THROWS = 120
_BATCHES_BETWEEN_REPEATS = 16


@dataclass(frozen=True)
class ExactPlayer:
    """An agent that has been found fit for an exact match."""

    name: str
    play: Play
    knows_its_seat: bool = False  # If not, it plays alike from two opposite corners.
    seconds_an_answer: float = 0.0


def exact_player(agent: SeatedAgent, rules: Rules) -> ExactPlayer:
    """Prepare an agent, and refuse one that is seen to play by chance or by memory."""
    refuse_memory(agent, "An exact match")
    agent.prepare(rules)
    if agent.decider == RANDOM:
        return ExactPlayer(agent.name, UNIFORM)

    seconds = _try_in_games(agent, rules)
    if may_share_threads(agent):
        policy = FixedPolicy(agent.choose, is_thread_safe=True)
    else:
        policy = FixedPolicy(_watched(agent), is_thread_safe=False)
    return ExactPlayer(agent.name, policy, agent.knows_its_seat, seconds)


def _watched(agent: SeatedAgent) -> Callable[[Positions], Ints]:
    """A user's agent with its answers checked. Some batches are repeated, to find rare chance."""
    batches = itertools.count()

    def choose(positions: Positions) -> Ints:
        actions = _ask(agent, positions)
        # The batch keeps its order, since a library may round differently in another one, and
        # among millions of moves some are that close.
        if next(batches) % _BATCHES_BETWEEN_REPEATS == 0:
            _expect_again(agent, _in_new_games(positions), actions)
        return actions

    return choose


def _try_in_games(agent: SeatedAgent, rules: Rules) -> float:
    """Compare its moves in some games with those out of context. Return the seconds for one."""
    rng = np.random.default_rng(0)
    yards = np.full((rules.players, rules.pawns), YARD)
    games = Positions.from_arrays(rules, yards, np.arange(_TRIAL_GAMES) % rules.players)
    asked = []
    answers = []
    for _ in range(_TRIAL_THROWS):
        games = games.throw(rng.integers(1, SIX + 1, len(games)))
        masks = games.action_masks()
        actions = masks.argmax(axis=1)
        has_choice = masks.sum(axis=1) > 1
        if has_choice.any():
            asked.append(games[has_choice])
            answers.append(_ask(agent, asked[-1]))
            actions[has_choice] = answers[-1]
        waits = games.dice > 0
        games = Positions.of([games[~waits], games[waits].play(actions[waits])])
    if not asked:  # One pawn leaves no choice.
        return 0.0

    positions = Positions.of(asked)
    order = rng.permutation(len(positions))
    shuffled = _in_new_games(positions[order])
    started = time.perf_counter()
    _expect_again(agent, shuffled, np.concatenate(answers)[order])
    return (time.perf_counter() - started) / len(positions)


def _ask(agent: SeatedAgent, positions: Positions) -> Ints:
    return ask_batch(agent, positions, "raise").actions


def _in_new_games(positions: Positions) -> Positions:
    """The same positions, with other game ids and other seeds."""
    rules = positions.rules
    return Positions.from_arrays(rules, positions.pawns, positions.players, positions.dice)


def _expect_again(agent: SeatedAgent, positions: Positions, before: Ints) -> None:
    actions = _ask(agent, positions)
    differs = actions != before
    if differs.any():
        at = int(differs.argmax())
        raise AgentError(
            f"Agent {agent.name!r} is not a function of the position: it played action "
            f"{before[at]} and then action {actions[at]} in {positions.state(at)!r}. It plays at "
            "random, remembers, or depends on the rest of its batch. An exact match allows chance "
            "only for 'random'. Make it deterministic, or measure it in whole games, with evaluate "
            "or `trefliki eval`."
        )
