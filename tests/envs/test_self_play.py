import numpy as np
import pytest

import trefliki
from trefliki.errors import ArgumentError


def rollout(players, steps, **options):
    envs, chance, found = (
        trefliki.self_play_env(16, players=players, pawns=2, **options),
        np.random.default_rng(0),
        [],
    )
    seen, infos = envs.reset(seed=0)
    for _ in range(steps):
        positions, movers = envs.unwrapped.positions, infos["player"]
        assert np.array_equal(positions.observe(), seen)
        assert np.array_equal(positions.players, movers)
        choices = infos["action_mask"].sum(axis=1)[positions.dice > 0]
        seen, rewards, ended, _, infos = envs.step(
            (infos["action_mask"] * (1 + chance.random((16, 4)))).argmax(axis=1)
        )
        found.append((rewards, movers, ended, choices.min()))
    return (*map(np.array, zip(*found, strict=True)), infos["player"])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_every_row_is_a_real_choice_and_every_seat_is_paid(players):
    rewards, _, ended, fewest_choices, _ = rollout(players, 100)
    assert fewest_choices.min() == 2
    assert ended.sum() > 16
    assert not rewards[~ended].any()
    assert np.sort(rewards[ended]) == pytest.approx(
        np.tile([-1 / (players - 1)] * (players - 1) + [1], (ended.sum(), 1))
    )
    assert rollout(players, 5, skip_forced=False)[3].min() == 1


def test_advantages_follow_each_players_own_turns():
    rewards, movers, ended, _, last = rollout(3, 60, rewards={"captured": -0.3, "squares": 0.01})
    *values, last_values = np.random.default_rng(1).normal(size=(61, 16))
    found = trefliki.advantages(rewards, values, movers, ended, last_values, last, 0.9, 0.8)

    def by_hand(step, game):
        me, earned, value = movers[step, game], 0, values[step][game]
        for later in range(step, 60):
            if later > step and movers[later, game] == me:
                return earned + 0.9 * (values[later][game] + 0.8 * by_hand(later, game)) - value
            earned += rewards[later, game, me]
            if ended[later, game]:
                return earned - value
        return earned + (0.9 * last_values[game] - value if last[game] == me else 0)

    assert found == pytest.approx(
        np.array([[by_hand(step, game) for game in range(16)] for step in range(60)]), abs=1e-5
    )
    with pytest.raises(ArgumentError, match=r"rewards of shape \(steps, games, players\)"):
        trefliki.advantages(rewards[:, :, 0], values, movers, ended, last_values, last)


@pytest.mark.parametrize(("seats", "dtype"), [(2, bool), (3, np.float32)])
def test_advantages_refuse_players_and_dones_in_each_others_place(seats, dtype):
    players = np.arange(6).reshape(3, 2) % seats
    dones, values = np.zeros((3, 2), dtype), np.zeros((3, 2))
    with pytest.raises(trefliki.TreflikiError, match=r"players, .* and then dones"):
        trefliki.advantages(np.zeros((3, 2, seats)), values, dones, players, values[0], players[0])
