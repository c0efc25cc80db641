"""Agents as the players of an exact match, whose probabilities must follow from the position."""

import itertools
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.marks import sample_choices
from trefliki.agents.memory import no_history
from trefliki.errors import AgentError
from trefliki.game.positions import Positions
from trefliki.game.tree import with_game_ids
from trefliki.rules.deciders import RANDOM
from trefliki.rules.options import Rules
from trefliki.solver.match import UNIFORM, FixedPolicy, Play

_BATCHES_BETWEEN_REPEATS = 16
_TRIAL_ROUNDS = 4
_ROUNDING = 1e-3  # Of a probability, in a batch of another size.

Answer = NDArray[Any]  # (n,) actions, or (n, 4) probabilities from an agent that plays by chance.


@dataclass(frozen=True)
class ExactPlayer:
    """An agent that has been found fit for an exact match."""

    name: str
    play: Play
    knows_its_seat: bool = False  # If not, it plays alike from two opposite corners.
    seconds_an_answer: float = 0.0


def exact_player(agent: SeatedAgent, rules: Rules) -> ExactPlayer:
    """Prepare an agent, and refuse one that is seen to play by memory or by a chance of its own."""
    if agent.has_memory:
        raise no_history(agent, "An exact match")
    agent.prepare(rules)
    if agent.decider == RANDOM:
        return ExactPlayer(agent.name, UNIFORM)

    seconds = _try_out(agent, rules)
    answer = _watched(agent) if agent.is_users_code else lambda asked: _answer(agent, asked)
    policy = FixedPolicy(answer, agent.is_stochastic, is_thread_safe=not agent.is_users_code)
    return ExactPlayer(agent.name, policy, agent.knows_its_seat, seconds)


def _answer(agent: SeatedAgent, positions: Positions) -> Answer:
    answers = agent.ask(positions)
    return answers.probabilities if agent.is_stochastic else answers.actions


def _watched(agent: SeatedAgent) -> Callable[[Positions], Answer]:
    """A user's agent, of whose batches some are repeated, to find rare chance."""
    batches = itertools.count()

    def answer(positions: Positions) -> Answer:
        answered = _answer(agent, positions)
        # The batch keeps its order, since a library may round differently in another one, and
        # among millions of moves some are that close.
        if next(batches) % _BATCHES_BETWEEN_REPEATS == 0:
            _expect_again(agent, positions, answered)
        return answered

    return answer


def _try_out(agent: SeatedAgent, rules: Rules) -> float:
    """Compare its answers in a few games with those out of context. Return the seconds for one."""
    positions = sample_choices(rules)
    if not len(positions):  # One pawn leaves no choice.
        return 0.0
    # As if the positions followed one another in a few games, which a memory by game id shows in.
    parts = np.array_split(np.arange(len(positions)), _TRIAL_ROUNDS)
    in_games = with_game_ids(positions, np.concatenate([np.arange(len(part)) for part in parts]))
    answered = np.concatenate([_answer(agent, in_games[part]) for part in parts])

    order = np.random.default_rng(0).permutation(len(positions))
    return _expect_again(agent, positions[order], answered[order]) / len(positions)


def _expect_again(agent: SeatedAgent, positions: Positions, before: Answer) -> float:
    """In the same positions, with other game ids and other seeds. Returns the agent's seconds."""
    anew = Positions.from_arrays(
        positions.rules, positions.pawns, positions.players, positions.dice
    )
    started = time.perf_counter()
    now = _answer(agent, anew)
    seconds = time.perf_counter() - started
    differs = (abs(now - before) > _ROUNDING).reshape(len(now), -1).any(axis=1)
    if differs.any():
        at = int(differs.argmax())
        raise AgentError(
            f"Agent {agent.name!r} is not a function of the position: it answered "
            f"{before[at].tolist()} and then {now[at].tolist()} in {positions.state(at)!r}. It "
            "plays at random, remembers, or depends on the rest of its batch. Give its "
            "probabilities to trefliki.policy_agent, or measure it in whole games, with evaluate "
            "or `trefliki eval`."
        )
    return seconds
