"""Asking a seated agent for its moves, and dealing with answers that are not legal."""

from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from trefliki.agents.agent import SeatedAgent
from trefliki.agents.baseline import Baseline
from trefliki.arrays import Flags, Ints
from trefliki.errors import AgentError
from trefliki.game.game import Game
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import FORFEIT
from trefliki.game.tree import masked
from trefliki.inputs.checks import as_array, choice
from trefliki.inputs.messages import shown
from trefliki.inputs.user_code import blaming


class Answers(NamedTuple):
    actions: Ints  # Legal ones, or FORFEIT.
    were_illegal: Flags


def checked_on_illegal(on_illegal: Any) -> str:
    return choice("on_illegal", on_illegal, ("raise", "forfeit", "random"))


def ask_batch(
    agent: SeatedAgent, positions: Positions, on_illegal: str, games: list[Game] | None = None
) -> Answers:
    """`games` are the same positions with their histories, where the agent is to see those."""
    if on_illegal != "raise":
        agent = agent.tolerant()
    with _choosing(agent):
        answer = agent.choose(positions) if games is None else list(map(agent.act_in, games))
    given = as_array(answer)
    if given.shape != (len(positions),) or given.dtype.kind not in "iu":
        raise AgentError(
            f"Agent {agent.name!r} must return {len(positions)} integer actions from act_batch, "
            f"not {shown(answer)}."
        )

    actions = given.astype(np.int64)
    illegal = masked(positions, actions)
    if illegal.any():
        if on_illegal == "raise":
            first = int(illegal.argmax())
            raise _masked_action(agent, given[first], positions.game(first))
        actions[illegal] = random_actions(positions)[illegal] if on_illegal == "random" else FORFEIT
    return Answers(actions, illegal)


def ask(agent: SeatedAgent, game: Game) -> int:
    """The legal action that an agent picks in a single game, whose dice it does not get to see."""
    legal = game.legal_actions()
    if len(legal) == 1:
        return legal[0]
    with _choosing(agent):
        action = agent.act_in(game)
    if action not in legal:
        raise _masked_action(agent, action, game)
    return action


def random_actions(positions: Positions) -> Ints:
    """A legal action each, drawn from its game's seed."""
    return Baseline("random").choose(positions)


def _choosing(agent: SeatedAgent) -> AbstractContextManager[None]:
    return blaming(f"Agent {agent.name!r}", AgentError, " while choosing a move")


def _masked_action(agent: SeatedAgent, action: int, game: Game) -> AgentError:
    return AgentError(
        f"Agent {agent.name!r} played the masked action {action} in {game!r}, where the legal "
        f"actions are {game.legal_actions()}. It must choose among those in its action mask."
    )
