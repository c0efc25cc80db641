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
from trefliki.arena.entrants import enter, enter_all
from trefliki.arena.match import portions
from trefliki.arena.options import MOST_GAMES
from trefliki.arrays import Doubles, Floats, Ints
from trefliki.errors import AgentError
from trefliki.game.encoding import Encoding
from trefliki.game.positions import Positions, seen_by
from trefliki.game.rewards import Rewards, checked_rewards
from trefliki.game.seated_batch import SeatedBatch, numbered_games
from trefliki.game.starts import Starts
from trefliki.game.tree import joined
from trefliki.inputs.checks import as_list, count_of, switch
from trefliki.inputs.user_code import resolved
from trefliki.rules.board import ACTIONS
from trefliki.rules.deciders import NO_ACTION
from trefliki.rules.dice import checked_seed, seed_key
from trefliki.rules.options import Rules, rules_or_default, stored_options
from trefliki.system.limits import refuse_beyond_memory
from trefliki.system.progress import progress_bar
from trefliki.system.threads import in_order, thread_count
from trefliki.version import __version__

_GAMES_AT_ONCE = 1024
_ROWS_AT_ONCE = 8192
_BYTES_A_ROW = 450  # Beside its observation.


class _Rows(NamedTuple):
    """An entry for each decision of some games."""

    positions: Positions
    actions: Ints
    probabilities: Floats
    games: Ints  # Their numbers.
    results: Floats  # The mover's reward at the end of the game, by the rules.
    rewards: Floats  # What the mover earned until their next decision.


class IdleSeats(NamedTuple):
    """An entry for each player who had no choice in a whole game."""

    endings: Positions  # The finished games.
    games: Ints
    players: Ints
    rewards: Floats  # All that they earned.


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
    progress = switch("progress", progress)
    encoding = Encoding.of(observation)
    shape = encoding.shape_under(rules)
    starts = None if starts is None else Starts(starts, rules)
    rewards = checked_rewards(resolved(rewards, "rewards"))

    specs = as_list(agents)
    if len(specs) not in (1, rules.players):
        raise AgentError(
            f"Give one agent for all, or {rules.players}: one a player, not {len(specs)}."
        )
    entries = enter_all(specs, rules, encoding)
    players = [entry.agent for entry in entries]
    for player in players:
        player.prepare(rules)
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
    parts: list[_Rows] = []
    idle_parts = []
    key = seed_key(seed, "collect")
    pay = Rewards(rules, rewards)
    bytes_a_row = encoding.dtype.itemsize * math.prod(shape) + _BYTES_A_ROW
    with progress_bar(f"{games:,} games", games, progress) as report:
        for numbers in portions(range(games), _GAMES_AT_ONCE):
            choices, idle = _play(players, rules, key, numbers, starts, pay, threads)
            if not parts:
                needed = games * len(choices.actions) * bytes_a_row // len(numbers)
                refuse_beyond_memory(needed, f"Collecting {games:,} games", "Collect fewer.")
            parts.append(choices)
            idle_parts.append(idle)
            report(numbers.stop)
    choices = _Rows(*map(_joined, zip(*parts, strict=True)))
    idle = IdleSeats(*map(_joined, zip(*idle_parts, strict=True)))
    positions = choices.positions

    move_chances = None
    if judge is not None:
        judges_threads = 1 if judge.is_users_code else threads
        move_chances = _in_portions(
            judge.own_chances_after, positions, (ACTIONS,), np.float32, judges_threads
        )
    return Decisions(
        observation=_observed(positions, encoding, shape),
        mask=positions.action_masks(),
        action=choices.actions,
        player=positions.players,
        game=choices.games,
        result=choices.results,
        about=json.loads(json.dumps(about)),  # As it comes back from a file.
        move_chances=move_chances,
        reward=choices.rewards,
        pawns=positions.pawns.astype(np.int8),
        die=positions.dice.astype(np.int8),
        misses=positions.misses.astype(np.int8),
        probabilities=choices.probabilities,
        idle_observation=_observed(seen_by(idle.endings, idle.players), encoding, shape),
        idle_game=idle.games,
        idle_player=idle.players,
        idle_reward=idle.rewards,
    )


def _play(
    players: Sequence[SeatedAgent],
    rules: Rules,
    key: int,
    numbers: range,
    starts: Starts | None,
    pay: Rewards,
    threads: int,
) -> tuple[_Rows, IdleSeats]:
    """Play some games of a key, with an agent for each player."""
    game_numbers = np.arange(numbers.start, numbers.stop, dtype=np.int64)
    batch, lots = numbered_games(rules, key, game_numbers, threads, keeps_history=True)
    if starts:
        batch.place(batch.slots, starts.drawn(lots.bits))
    lineup = Lineup(batch)
    lineup.play_out(players, first_seats=np.zeros(len(batch), np.int64))

    chosen = batch.transcript().choices()
    positions = chosen.thrown()
    movers = positions.players
    by_decision, by_idle_seat = _earnings(batch, chosen.games, movers, pay)
    with np.errstate(under="ignore"):
        probabilities = lineup.probabilities(chosen.games, positions, chosen.actions)
        choices = _Rows(
            positions=positions,
            actions=chosen.actions,
            probabilities=probabilities.astype(np.float32),
            games=game_numbers[chosen.games],
            results=batch.returns[chosen.games, movers],
            rewards=by_decision.astype(np.float32),
        )

    is_idle = ~np.isnan(by_idle_seat)
    slots, idlers = is_idle.nonzero()
    earned = by_idle_seat[is_idle].astype(np.float32)
    return choices, IdleSeats(batch[slots], game_numbers[slots], idlers, earned)


def _earnings(
    batch: SeatedBatch, games: Ints, movers: Ints, pay: Rewards
) -> tuple[Doubles, Doubles]:
    """What each decision earns until its mover's next, and (games, players) each idle seat.

    As in the environments, what precedes a player's first decision is paid with that decision. A
    seat that had a decision is NaN.
    """
    is_winner = batch.winners[:, None] == np.arange(batch.rules.players)
    by_seat = np.where(is_winner, pay.win, pay.loss).astype(np.float64)
    # It is read again, since holding every throw would slow the usual case, which pays no event.
    throws = batch.transcript() if pay.event_weights.any() else None
    if throws is not None:
        by_throw = batch.event_rewards(throws, pay.event_weights)

    by_decision = np.zeros(len(movers))
    for player in range(batch.rules.players):
        rows = np.flatnonzero(movers == player)
        firsts = np.searchsorted(games[rows], batch.slots)  # Among those rows, for each game.
        lasts = np.searchsorted(games[rows], batch.slots, side="right") - 1
        is_idle = lasts < firsts

        if throws is not None:
            is_own_choice = (throws.actions != NO_ACTION) & (throws.turns.players == player)
            latest = is_own_choice.cumsum() - 1  # For each throw, again among those rows.
            is_paid = ~is_idle[throws.games]
            payees = rows[np.maximum(latest, firsts[throws.games])[is_paid]]
            np.add.at(by_decision, payees, by_throw[is_paid, player])
            np.add.at(by_seat[:, player], throws.games[~is_paid], by_throw[~is_paid, player])

        by_decision[rows[lasts[~is_idle]]] += by_seat[~is_idle, player]
        by_seat[~is_idle, player] = np.nan
    return by_decision, by_seat


def _joined(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    return joined(parts) if isinstance(parts[0], Positions) else np.concatenate(parts)


def _observed(positions: Positions, encoding: Encoding, shape: tuple[int, ...]) -> NDArray[Any]:
    if encoding.function:
        return _in_portions(encoding.observe, positions, shape, encoding.dtype)
    return encoding.observe(positions)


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
