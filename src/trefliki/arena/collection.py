"""`collect`: agents' decisions as plain arrays, for learning offline."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.lineup import Lineup
from trefliki.agents.loading import load_judge
from trefliki.arena.decisions import Decisions
from trefliki.arena.entrants import enter
from trefliki.arena.match import portions
from trefliki.arena.options import MOST_GAMES
from trefliki.errors import AgentError
from trefliki.game.board import ACTIONS
from trefliki.game.dice import checked_seed, seed_key
from trefliki.game.encoding import Encoding
from trefliki.game.options import Rules, rules_or_default, stored_options
from trefliki.game.positions import Positions
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.starts import Starts
from trefliki.game.tree import joined
from trefliki.support.arrays import Floats, Ints
from trefliki.support.checks import count_of
from trefliki.support.machine import refuse_beyond_memory
from trefliki.support.progress import progress_bar
from trefliki.version import __version__

_GAMES_AT_ONCE = 512
_ROWS_AT_ONCE = 8192
_BYTES_A_ROW = 400  # Beside its observation.


class Choices(NamedTuple):
    """An entry for each decision of some games."""

    positions: Positions
    actions: Ints
    games: Ints  # Their numbers.
    results: Floats  # The mover's reward at the end of the game.


def collect(
    agents: AgentSpec,
    *,
    rules: Rules | None = None,
    games: int = 1000,
    seed: int = 0,
    judge: AgentSpec = None,
    observation: Any = "features",
    starts: Any = None,
    progress: bool = False,
) -> Decisions:
    """Play games, each with dice of its own, and keep every decision in which there was a choice.

    Args:
        agents: One for all players, or a list with one for each, in the players' order.
        rules: By default four players and the rule sheet.
        games: How many to play.
        seed: Fixes the dice.
        judge: An agent that knows winning chances, which adds `move_chances`.
        observation: The encoding of the rows, and of the agents that you bring.
        starts: `Positions` or a function, from which each game draws its start.
        progress: Show a progress bar on standard error.
    """
    rules = rules_or_default(rules)
    games = count_of("games", games, MOST_GAMES)
    seed = checked_seed(seed)
    encoding = Encoding.of(observation)
    shape = encoding.shape_under(rules)
    starts = None if starts is None else Starts(starts, rules)

    specs = list(agents) if isinstance(agents, list | tuple) else [agents]
    if len(specs) not in (1, rules.players):
        raise AgentError(
            f"Give one agent for all, or {rules.players}: one a player, not {len(specs)}."
        )
    players, entrants = zip(*(enter(spec, rules, encoding) for spec in specs), strict=True)
    if len(players) == 1:
        players *= rules.players
    about = {
        "rules": stored_options(rules),
        "agents": [asdict(entrant) for entrant in entrants],
        "games": games,
        "seed": seed,
        "observation": encoding.name,
        "version": __version__,
    }
    if judge is not None:
        judge, judge_entrant = enter(judge, rules)
        judge = load_judge(judge, rules)
        judge.prepare(rules)
        about["judge"] = asdict(judge_entrant)

    # First the positions, which are small. Then the large array can be made once, at its size.
    parts = []
    bytes_a_row = encoding.dtype.itemsize * math.prod(shape) + _BYTES_A_ROW
    with progress_bar(f"{games:,} games", games, progress) as report:
        for numbers in portions(range(games), _GAMES_AT_ONCE):
            parts.append(choices_in(players, rules, seed_key(seed, "collect"), numbers, starts))
            refuse_beyond_memory(
                games, len(parts[0].actions) * bytes_a_row // min(games, _GAMES_AT_ONCE)
            )
            report(numbers.stop)
    positions = joined([part.positions for part in parts])

    if encoding.function:
        observations = _in_portions(encoding.observe, positions, shape, encoding.dtype)
    else:
        observations = encoding.observe(positions)
    move_chances = None
    if judge is not None:
        move_chances = _in_portions(judge.own_chances_after, positions, (ACTIONS,), np.float32)
    return Decisions(
        observation=observations,
        mask=positions.action_masks(),
        action=np.concatenate([part.actions for part in parts]),
        player=positions.players,
        game=np.concatenate([part.games for part in parts]),
        result=np.concatenate([part.results for part in parts]),
        about=json.loads(json.dumps(about)),  # As it comes back from a file.
        move_chances=move_chances,
    )


def choices_in(
    players: Sequence[SeatedAgent],
    rules: Rules,
    key: int,
    numbers: range,
    starts: Starts | None = None,
) -> Choices:
    """Play some games of a key, with an agent for each player."""
    batch = SeatedBatch(rules, len(numbers), keeps_history=True)
    lots = batch.deal_numbered(batch.slots, key, batch.slots + numbers.start)
    if starts:
        batch.place(batch.slots, starts.drawn(lots.bits))
    Lineup(batch).play_out(np.zeros(len(batch), np.int64), players)

    choices = batch.transcript().choices()
    positions = choices.thrown()
    results = batch.returns[choices.games, positions.players]
    return Choices(positions, choices.actions, choices.games + numbers.start, results)


def _in_portions(
    function: Callable[[Positions], NDArray[Any]],
    positions: Positions,
    shape: tuple[int, ...],
    dtype: Any,
) -> NDArray[Any]:
    """So that whatever the function needs on the way stays small."""
    result = np.empty((len(positions), *shape), dtype)
    for start in range(0, len(positions), _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        result[some] = function(positions[some])
    return result
