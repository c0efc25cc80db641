"""Generalised advantage estimation for a rollout of `self_play_env`."""

import numpy as np
from numpy.typing import ArrayLike

from trefliki.errors import ArgumentError
from trefliki.support.arrays import Floats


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

    Args:
        rewards: (steps, games, players), as each step returned them.
        values: (steps, games): the critic's value of each observation, for the one who chose.
        players: (steps, games): who chose, which is `infos["player"]` before the step.
        dones: (steps, games): `terminated | truncated`, as each step returned them.
        last_values: (games,): the values of the observations that follow the rollout.
        last_players: (games,): whom those are for.
    """
    paid, worth = np.asarray(rewards, np.float64), np.asarray(values, np.float64)
    movers, ended, last = np.asarray(players), np.asarray(dones, bool), np.asarray(last_players)
    shapes = [paid.shape, worth.shape, movers.shape, ended.shape, np.shape(last_values), last.shape]
    if paid.ndim != 3 or shapes[1:] != [paid.shape[:2]] * 3 + [paid.shape[1:2]] * 2:
        raise ArgumentError(
            "advantages takes rewards of shape (steps, games, players), then three arrays of "
            f"shape (steps, games) and two of shape (games,), not {', '.join(map(str, shapes))}."
        )
    every_mover = np.append(movers, last)
    if not np.isin(every_mover, range(paid.shape[2])).all():
        raise ArgumentError(f"players must be whole numbers from 0 to {paid.shape[2] - 1}.")
    games, found = np.arange(paid.shape[1]), np.zeros(worth.shape, np.float32)
    # For each player, about its next decision: its value, its advantage, and the pay until then.
    value, advantage, earned = np.zeros((3, *paid.shape[1:]))
    known = np.zeros(value.shape, bool)
    value[games, last.astype(int)], known[games, last.astype(int)] = last_values, True
    for step in reversed(range(len(paid))):
        over, mover = ended[step], (games, movers[step].astype(int))
        value[over], advantage[over], earned[over], known[over] = 0, 0, 0, True
        earned += paid[step]
        ahead = np.where(
            known[mover], gamma * (value[mover] + gae_lambda * advantage[mover]), worth[step]
        )
        found[step] = advantage[mover] = earned[mover] + ahead - worth[step]
        value[mover], earned[mover], known[mover] = worth[step], 0, True
    return found
