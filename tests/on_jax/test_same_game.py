"""The game in JAX is held to `Positions`, under every rule option and at every table."""

import functools
from collections import Counter

import jax
import numpy as np
import pytest

from trefliki import Positions, Rules
from trefliki.jax import Env, steps
from trefliki.jax.conversion import position_of
from trefliki.rules.options import packed

TURNS = 64
FACES = np.tile(np.arange(1, 7, dtype=np.int32), TURNS)
# The rules are about the yard, the start squares and the home, so pawns crowd there.
PROGRESS = [*range(-1, 44), *[-1] * 20, *[0] * 6, *range(34, 44), *list(range(40, 44)) * 5]


def placement(corners, pawns, rng):
    """A random one in which nobody has won."""
    taken = set()
    sides = rng.choice(PROGRESS, (len(corners), pawns))
    if rng.random() < 0.3:  # One side is a move from winning.
        sides[rng.integers(len(corners))] = [rng.integers(36, 40), *40 + rng.permutation(4)][:pawns]
    for corner, side in zip(corners, sides, strict=True):
        for pawn, progress in enumerate(side):
            square = (corner, progress) if progress >= 40 else (10 * corner + progress) % 40
            if square in taken:
                side[pawn] = -1
            elif progress >= 0:
                taken.add(square)
        if side.min() >= 40:
            side[0] = -1
    return sides


@functools.cache
def placements(corners, pawns):
    rng = np.random.default_rng([pawns, *corners])
    return np.array([placement(corners, pawns, rng) for _ in range(TURNS)])


def turns_under(rules, rng):
    """Each is there once for every face. With `tries=3` some have used up a try or two."""
    pawns = placements(rules.corners, rules.pawns)
    players = rng.integers(rules.players, size=TURNS)
    has_more_tries = Positions.from_arrays(rules, pawns, players).throw(1).misses > 0
    misses = rng.integers(3, size=TURNS) * has_more_tries
    return Positions.from_arrays(rules, pawns, players, misses=misses)[np.arange(TURNS).repeat(6)]


def compiled_for(players, pawns):
    """A throw and a move. The table and the house rules are traced, so that it compiles once."""

    def throw_and_play(options, positions, actions):
        turns = steps.states_at(positions, Rules(players, pawns), options, "board")
        thrown = jax.vmap(lambda *game: steps.throw(*game, options, "features"))(turns, FACES)
        played = jax.vmap(lambda *game: steps.play(*game, options, "board"))(thrown, actions)
        return thrown, played

    return jax.jit(throw_and_play)


def picked(states, which):
    return jax.tree.map(lambda array: array[which], states)


def assert_same(env, states, positions):
    masks = positions.action_masks().astype(bool)
    masks[:, 0] |= positions.dice == 0
    masks[positions.over] = True
    assert env.to_positions(states) == positions
    assert np.array_equal(states.observation, positions.observe(env.observation))
    assert np.array_equal(states.legal_action_mask, masks)
    assert np.array_equal(states.current_player, positions.players)
    assert np.array_equal(states.rewards, positions.returns)
    assert np.array_equal(states.terminated, positions.over)


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("pawns", [1, 2, 3, 4])
def test_throws_and_moves_are_those_of_positions(every_rules, players, pawns):
    throw_and_play = compiled_for(players, pawns)
    rng = np.random.default_rng(0)
    met = Counter()
    for rules in every_rules:
        if (rules.players, rules.pawns) != (players, pawns):
            continue
        turns = turns_under(rules, rng)
        thrown = turns.throw(FACES)
        usable = thrown.dice > 0
        actions = (thrown.action_masks() * (1 + rng.random((len(FACES), 4)))).argmax(axis=1)
        played = thrown[usable].play(actions[usable])

        results = jax.device_get(throw_and_play(packed(rules), position_of(turns), actions))
        our_thrown, our_played = (states.replace(_rules=rules) for states in results)
        features = Env(rules=rules)
        board = Env(rules=rules, observation="board")
        assert_same(features, picked(our_thrown, usable), thrown[usable])
        assert_same(board, picked(our_played, usable), played)

        # Whoever cannot use a throw sees it, and passes.
        passing = picked(our_thrown, ~usable)
        seen = turns[~usable].observe()
        seen[np.arange(len(seen)), 183 + FACES[~usable]] = 1
        assert np.array_equal(passing.observation, seen)
        assert np.array_equal(passing.current_player, turns.players[~usable])
        assert (passing.legal_action_mask == [True, False, False, False]).all()
        assert features.to_positions(passing) == thrown[~usable]
        assert_same(board, picked(our_played, ~usable), thrown[~usable])

        met["wins"] += played.over.sum()
        met["captures"] += our_thrown.observation[:, 196::32].sum()
        met["last tries"] += (turns.misses == 2).sum()
    assert min(met[event] for event in ("wins", "captures", "last tries")) > 0
