"""Generalised advantage estimation for a rollout of `self_play_env`."""

import numpy as np
from numpy.typing import ArrayLike

from trefliki.arrays import Floats
from trefliki.errors import ArgumentError
from trefliki.inputs.checks import real_number


def advantages(
    rewards: ArrayLike,
    values: ArrayLike,
    players: ArrayLike,
    dones: ArrayLike,
    last_values: ArrayLike,
    last_players: ArrayLike,
    gamma: float = 1.0,
    gae_lambda: float = 0.95,
) -> Floats:
    """(steps, games): GAE that follows each player's own turns. Add `values` for the returns.

    A decision earns all that its player is paid until that player's next one, and is discounted
    once for it. A player's last decision before the rollout is cut off has no next value, unless
    that player is to move: its own value then stands in, so only its rewards count.

    A truncated game counts as ended, and nothing is bootstrapped from it. Every game does end, so
    leave `max_episode_steps` unset unless that is what you want.

    Args:
        rewards: (steps, games, players), as each step returned them.
        values: (steps, games): the critic's value of each observation, for the one who chose.
        players: (steps, games): who chose, which is `infos["player"]` before the step.
        dones: (steps, games): `terminated | truncated`, as each step returned them.
        last_values: (games,): the values of the observations that follow the rollout.
        last_players: (games,): whom those are for.
        gamma: The discount from one of a player's decisions to the next.
        gae_lambda: The λ of GAE.
    """
    gamma = real_number("gamma", gamma, 0, 1)
    gae_lambda = real_number("gae_lambda", gae_lambda, 0, 1)
    _check_arrays(rewards, values, players, dones, last_values, last_players)
    rewards = np.asarray(rewards, np.float64)
    values = np.asarray(values, np.float64)
    players = np.asarray(players).astype(int)
    dones = np.asarray(dones, bool)
    games = np.arange(rewards.shape[1])

    # By game and player, about that player's next decision.
    next_value = np.zeros(rewards.shape[1:])
    next_advantage = np.zeros_like(next_value)
    earned_until_next = np.zeros_like(next_value)
    has_next = np.zeros(next_value.shape, bool)
    last_movers = games, np.asarray(last_players).astype(int)
    next_value[last_movers] = last_values
    has_next[last_movers] = True

    result = np.zeros(values.shape, np.float32)
    for step in reversed(range(len(rewards))):
        # The end of a game is a next decision that is worth nothing.
        next_value[dones[step]] = 0
        next_advantage[dones[step]] = 0
        earned_until_next[dones[step]] = 0
        has_next[dones[step]] = True
        earned_until_next += rewards[step]

        movers = games, players[step]
        bootstrap = gamma * (next_value[movers] + gae_lambda * next_advantage[movers])
        future = np.where(has_next[movers], bootstrap, values[step])
        advantage = earned_until_next[movers] + future - values[step]
        result[step] = advantage

        next_value[movers] = values[step]
        next_advantage[movers] = advantage
        earned_until_next[movers] = 0
        has_next[movers] = True
    return result


def _check_arrays(*arrays: ArrayLike) -> None:
    shapes = [np.shape(array) for array in arrays]
    by_step = shapes[0][:2]
    by_game = shapes[0][1:2]
    if len(shapes[0]) != 3 or shapes[1:] != [by_step, by_step, by_step, by_game, by_game]:
        raise ArgumentError(
            "advantages takes rewards of shape (steps, games, players), then three arrays of "
            f"shape (steps, games) and two of shape (games,), not {', '.join(map(str, shapes))}."
        )
    _, _, players, dones, _, last_players = arrays
    if np.asarray(players).dtype == bool or not np.isin(dones, (0, 1)).all():
        raise ArgumentError(
            "advantages takes players, which are numbers, and then dones, which are true or false."
        )
    *_, seats = shapes[0]
    if not np.isin(np.append(players, last_players), range(seats)).all():
        raise ArgumentError(f"players must be whole numbers from 0 to {seats - 1}.")
