"""Both encodings, against the tables of docs/environments.md."""

import dataclasses

import numpy as np
import pytest

import trefliki
from trefliki import Batch, Rules


def observed(pawns, dice, agent="player_0", **options):
    env = trefliki.raw_env(players=len(pawns), **options)
    env.reset(options={"pawns": pawns, "first": 0, "dice": dice})
    return env.observe(agent)["observation"]


def nonzero(values):
    return {int(index): float(values[index]) for index in values.nonzero()[0]}


def test_board_is_seen_from_the_observers_corner():
    pawns = [[41, 7, -1, -1], [3, -1, -1, -1]]
    mover = {0: 0.5, 8: 1, 42: 1, 90: 0.75, 94: 1, 180: 1, 185: 1}
    waiting = {0: 0.75, 4: 1, 90: 0.5, 98: 1, 132: 1, 182: 1, 185: 1}
    assert nonzero(observed(pawns, [2], observation="board")) == mover
    assert nonzero(observed(pawns, [2], "player_1")) == waiting


def test_block_describes_its_move():
    # In the mover's terms the others stand on 20, 24 and 33, with one more in the yard.
    blocks = observed([[22, 18, -1, -1], [13, 4, 0, -1]], [2])[190:].reshape(4, 32)
    assert not blocks[2:].any()
    move = {0: 1, 4: 23 / 44, 5: 25 / 44, 6: 1, 7: 5 / 40, 8: 20 / 176}
    left = {9: 1 / 4, 10: 23 / 160, 13: 16 / 100, 14: 25 / 100}
    reached = {18: 1 / 4, 19: 25 / 160, 23: 25 / 100}
    context = {28: 2 / 4, 29: 1 / 4, 30: 42 / 176, 31: 20 / 176}
    assert nonzero(blocks[0]) == pytest.approx(move | left | reached | context)


def test_batch_and_single_game_observe_alike(every_rules):
    for seed, rules in enumerate(every_rules):
        batch = Batch(rules, 1, seed)
        env = trefliki.raw_env(**dataclasses.asdict(rules))
        env.reset(seed=seed)
        for move in range(60):
            if batch.over[0]:
                break
            seen = env.last()[0]
            if move % 6 == 5:
                assert np.array_equal(batch.observe()[0], seen["observation"])
                assert np.array_equal(batch.observe("board")[0], seen["observation"][:190])
                assert np.array_equal(seen["observation"][190::32], seen["action_mask"])
                assert env.observation_space("player_0").contains(seen)
            action = seen["action_mask"].nonzero()[0][-1]
            env.step(action)
            batch.step([action])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_board_tells_any_two_positions_apart(players):
    batch, agent, meaning = Batch(Rules(players), 200, seed=0), trefliki.load_agent("random"), {}
    for _ in range(100):
        batch.reset(batch.over)
        for seen, pawns, player, die in zip(
            batch.observe("board"), batch.pawns, batch.players, batch.dice, strict=True
        ):
            position = np.roll(pawns, -player, axis=0).tolist(), die
            assert meaning.setdefault((player, seen.tobytes()), position) == position
        batch.step(agent.act_batch(batch))
    assert len(meaning) > 15_000
