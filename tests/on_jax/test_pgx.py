"""Pgx's own test and wrappers run on the environment."""

import importlib
from typing import Literal
from xml.etree import ElementTree

import jax
import numpy as np
import pgx
from pgx.experimental import act_randomly, auto_reset

from trefliki import Positions
from trefliki.jax import Env, State

ENV = Env(players=2, pawns=2, observation="board")


@jax.jit
def random_action(key, masks):
    return act_randomly(key, masks.reshape(-1, 4)).reshape(masks.shape[:-1])


def test_api_test_passes(monkeypatch, tmp_path):
    api_test = importlib.import_module("pgx._src.api_test")
    # It allows only the ids of Pgx's own games.
    monkeypatch.setattr(api_test, "EnvId", Literal["trefliki"])
    # In Pgx 2.6 its random player fails on a single game, of Pgx's own too.
    monkeypatch.setattr(api_test, "act_randomly", random_action)
    # It saves its pictures in a fixed place.
    save_svg = State.save_svg
    monkeypatch.setattr(State, "save_svg", lambda state, _: save_svg(state, tmp_path / "games.svg"))

    pgx.api_test(ENV, num=2)
    assert ElementTree.parse(tmp_path / "games.svg").getroot().tag.endswith("svg")


def test_environment_has_every_public_member_of_pgx():
    assert {name for name in dir(pgx.Env) if not name.startswith("_")} <= set(dir(ENV))
    assert (ENV.version, ENV.num_players, ENV.num_actions) == ("v0", 2, 4)


def test_auto_reset_deals_new_games_and_keeps_the_results():
    step = jax.vmap(auto_reset(ENV.step, ENV.init))

    def play_on(states, key):
        actions = act_randomly(key, states.legal_action_mask)
        states = step(states, actions, jax.random.split(key, 8))
        return states, states

    def play(key):
        states = jax.vmap(ENV.init)(jax.random.split(key, 8))
        return jax.lax.scan(play_on, states, jax.random.split(key, 1000))[1]

    states = jax.device_get(jax.jit(play)(jax.random.PRNGKey(0)))
    ended = states.terminated
    assert ended.sum(axis=0).min() >= 4
    assert (np.sort(states.rewards[ended]) == [-1, 1]).all()
    assert not states.rewards[~ended].any()
    assert (ENV.to_positions(states).pawns[ended.ravel()] == -1).all()


def test_picture_shows_the_pawns_the_mover_and_the_die():
    pawns = [[[9, -1], [3, -1]]] * 3 + [[[10, -1], [3, -1]]]
    states = ENV.from_positions(Positions.from_arrays(ENV.rules, pawns, [0, 0, 1, 0], [0, 2, 0, 0]))
    games = [jax.tree.map(lambda array, game=game: array[game], states) for game in range(4)]
    assert len({game.to_svg() for game in games}) == 4
