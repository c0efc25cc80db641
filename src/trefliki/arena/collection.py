"""`collect`: agents' decisions as plain arrays, for learning offline."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from trefliki.agents.agent import AgentSpec, SeatedAgent
from trefliki.agents.lineup import Lineup
from trefliki.agents.loading import load_judge
from trefliki.arena.decisions import Decisions
from trefliki.arena.entrants import enter, may_share_threads, told_apart
from trefliki.arena.match import portions
from trefliki.arena.options import MOST_GAMES
from trefliki.arrays import Doubles, Floats, Ints
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.positions import Positions
from trefliki.game.rewards import Rewards, checked_rewards
from trefliki.game.seated_batch import SeatedBatch
from trefliki.game.starts import Starts
from trefliki.game.tree import joined
from trefliki.inputs.checks import count_of
from trefliki.inputs.user_code import resolved
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import ASK_CHOICES
from trefliki.rules.dice import checked_seed, seed_key
from trefliki.rules.options import Rules, rules_or_default, stored_options
from trefliki.system.limits import refuse_beyond_memory
from trefliki.system.progress import progress_bar
from trefliki.system.threads import in_order, thread_count
from trefliki.version import __version__

_GAMES_AT_ONCE = 1024
_ROWS_AT_ONCE = 8192
_BYTES_A_ROW = 400  # Beside its observation.
_NO_ROW = -1


class Choices(NamedTuple):
    """An entry for each decision of some games."""

    positions: Positions
    actions: Ints
    games: Ints  # Their numbers.
    results: Floats  # The mover's reward at the end of the game, by the rules.
    rewards: Floats  # What the mover earned until their next decision.


def collect(
    agents: AgentSpec,
    *,
    rules: Rules | None = None,
    games: int = 1000,
    seed: int = 0,
    judge: AgentSpec = None,
    observation: Any = "features",
    starts: Any = None,
    rewards: Mapping[str, float] | None = None,
    threads: int | None = None,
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
        rewards: What events earn, such as `{"capture": 0.1}`, as in the environments. By default
            only winning and losing are paid.
        threads: The most threads to use, as for `evaluate`. Any number gives the same rows.
        progress: Show a progress bar on standard error.

    Returns:
        The decisions, with a row for each.
    """
    rules = rules_or_default(rules)
    games = count_of("games", games, MOST_GAMES)
    seed = checked_seed(seed)
    threads = thread_count(threads)
    encoding = Encoding.of(observation)
    shape = encoding.shape_under(rules)
    starts = None if starts is None else Starts(starts, rules)
    rewards = checked_rewards(resolved(rewards, "rewards"))

    specs = list(agents) if isinstance(agents, list | tuple) else [agents]
    if len(specs) not in (1, rules.players):
        raise AgentError(
            f"Give one agent for all, or {rules.players}: one a player, not {len(specs)}."
        )
    entries = told_apart(specs, [enter(spec, rules, encoding) for spec in specs])
    players = [entry.agent for entry in entries]
    if len(players) == 1:
        players *= rules.players
    about = {
        "rules": stored_options(rules),
        "agents": [asdict(entry.entrant) for entry in entries],
        "games": games,
        "seed": seed,
        "observation": encoding.name,
        "version": __version__,
    }
    if rewards is not None:
        about["rewards"] = rewards
    if judge is not None:
        judge, judge_entrant = enter(judge, rules)
        judge = load_judge(judge, rules)
        judge.prepare(rules)
        about["judge"] = asdict(judge_entrant)

    # First the positions, which are small. Then the large array can be made once, at its size.
    parts = []
    key = seed_key(seed, "collect")
    bytes_a_row = encoding.dtype.itemsize * math.prod(shape) + _BYTES_A_ROW
    with progress_bar(f"{games:,} games", games, progress) as report:
        for numbers in portions(range(games), _GAMES_AT_ONCE):
            parts.append(_choices_in(players, rules, key, numbers, starts, rewards, threads))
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
        judges_threads = threads if may_share_threads(judge) else 1
        move_chances = _in_portions(
            judge.own_chances_after, positions, (ACTIONS,), np.float32, judges_threads
        )
    return Decisions(
        observation=observations,
        mask=positions.action_masks(),
        action=np.concatenate([part.actions for part in parts]),
        player=positions.players,
        game=np.concatenate([part.games for part in parts]),
        result=np.concatenate([part.results for part in parts]),
        about=json.loads(json.dumps(about)),  # As it comes back from a file.
        move_chances=move_chances,
        reward=np.concatenate([part.rewards for part in parts]),
        pawns=positions.pawns.astype(np.int8),
        die=positions.dice.astype(np.int8),
        misses=positions.misses.astype(np.int8),
    )


def _choices_in(
    players: Sequence[SeatedAgent],
    rules: Rules,
    key: int,
    numbers: range,
    starts: Starts | None,
    rewards: Mapping[str, float] | None,
    threads: int,
) -> Choices:
    """Play some games of a key, with an agent for each player."""
    batch = SeatedBatch(rules, len(numbers), threads, keeps_history=True)
    game_numbers = batch.slots + numbers.start
    lots = batch.deal_numbered(batch.slots, key, game_numbers)
    if starts:
        batch.place(batch.slots, starts.drawn(lots.bits))
    openings = batch.positions
    Lineup(batch).play_out(np.zeros(len(batch), np.int64), players)

    choices = batch.transcript().choices()
    positions = choices.thrown()
    games = choices.games
    movers = positions.players
    results = batch.returns[games, movers]

    pay = Rewards(rules, rewards)
    earned = np.zeros(len(games))
    if pay.event_weights.any():
        replay = SeatedBatch(rules, len(numbers), counts_events=True)
        replay.deal_numbered(replay.slots, key, game_numbers)
        replay.place(replay.slots, openings)
        earned = _paid_for_events(replay, games, movers, choices.actions, pay.event_weights)
    last = _last_decisions(games, movers, rules)
    earned[last] += np.where(batch.winners[games[last]] == movers[last], pay.win, pay.loss)
    return Choices(
        positions, choices.actions, game_numbers[games], results, earned.astype(np.float32)
    )


def _paid_for_events(
    replay: SeatedBatch, games: Ints, movers: Ints, actions: Ints, weights: Doubles
) -> Doubles:
    """What each decision's mover earns by events until their next one, as the games are replayed.

    As in the environments, what precedes a player's first decision is paid with that decision.
    """
    slots = replay.slots
    players = replay.rules.players
    everyone = np.tile(np.arange(players), (len(replay), 1))
    replay.seat(slots, replay.decider_words(np.full(everyone.shape, ASK_CHOICES)))
    replay.advance(slots)

    earned = np.zeros(len(games))
    latest = np.full(everyone.shape, _NO_ROW)  # By game and player: the row of their last decision.
    unpaid = np.zeros(everyone.shape)
    turns = np.arange(len(games)) - np.searchsorted(games, games)  # Each row's place in its game.
    for turn in range(turns.max(initial=-1) + 1):
        rows = np.flatnonzero(turns == turn)
        latest[games[rows], movers[rows]] = rows
        replay.advance(games[rows], actions[rows])

        unpaid += replay.take_events(everyone, but=slots[:0]) @ weights
        has_decided = latest != _NO_ROW
        earned[latest[has_decided]] += unpaid[has_decided]
        unpaid[has_decided] = 0
    return earned


def _last_decisions(games: Ints, movers: Ints, rules: Rules) -> Ints:
    """The row of each player's last decision in each game."""
    _, from_the_end = np.unique((games * rules.players + movers)[::-1], return_index=True)
    return len(games) - 1 - from_the_end


def _in_portions(
    function: Callable[[Positions], NDArray[Any]],
    positions: Positions,
    shape: tuple[int, ...],
    dtype: Any,
    threads: int = 1,
) -> NDArray[Any]:
    """So that whatever the function needs on the way stays small."""
    result = np.empty((len(positions), *shape), dtype)
    starts = range(0, len(positions), _ROWS_AT_ONCE)
    parts = (positions[start : start + _ROWS_AT_ONCE] for start in starts)
    for start, answers in zip(starts, in_order(function, parts, threads), strict=True):
        result[start : start + _ROWS_AT_ONCE] = answers
    return result
