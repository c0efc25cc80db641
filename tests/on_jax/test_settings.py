"""The package minds the user's settings of JAX, and changes none."""

import jax
import numpy as np

from trefliki import Positions
from trefliki.jax import Env, policy

ENV = Env(players=2)


def opening(key):
    """The first steps of a game."""
    logits = policy("ppo", ENV)
    states = [ENV.init(key)]
    for step_key in jax.random.split(key, 40):
        action = np.argmax(np.asarray(logits(states[-1].observation))).astype(np.int32)
        states.append(ENV.step(states[-1], action, step_key))
    return jax.tree.leaves(states), logits(states[-1].observation)


def assert_identical(first, second):
    for one, other in zip(jax.tree.leaves(first), jax.tree.leaves(second), strict=True):
        assert (one.dtype, one.weak_type) == (other.dtype, False)
        assert np.array_equal(one, other)


def test_games_are_the_same_with_x64_and_an_old_style_key(settings):
    usual = opening(jax.random.key(1))
    with settings(jax_enable_x64=True, jax_numpy_rank_promotion="raise"):
        assert_identical(opening(jax.random.PRNGKey(1)), usual)


def test_conversions_and_search_keep_32_bits_with_x64(settings):
    env = Env(players=2, pawns=1, observation="board")
    turns = Positions.from_arrays(env.rules, [[[9], [3]]])
    with settings(jax_enable_x64=True):
        turn = jax.tree.map(lambda array: array[0], env.from_positions(turns))
        thrown = env.throw(turn, 2)
        played = env.play(thrown, 0)
        # Neither number wraps round to one that is in range.
        assert env.to_positions(env.throw(turn, np.int64(2**32 + 2))) == turns
        assert env.play(thrown, np.int64(2**32)).terminated
    assert env.to_positions(played) == turns.throw(2).play(0)
    assert max(array.dtype.itemsize for array in jax.tree.leaves((turn, thrown, played))) == 4


def test_import_changes_no_setting_and_claims_no_device(python):
    code = """
        import os, sys, trefliki
        print("jax" in sys.modules)
        import jax
        before = dict(jax.config.values), dict(os.environ)
        import trefliki.jax
        trefliki.jax.policy("ppo", trefliki.jax.Env())
        print(before == (dict(jax.config.values), dict(os.environ)))
    """
    # Any use of a device would fail on this platform.
    assert python(code, JAX_PLATFORMS="nowhere") == "False\nTrue\n"


def test_missing_extra_names_the_install_command(python):
    code = """
        import sys
        sys.modules["jax"] = None
        from trefliki.errors import MissingExtraError
        try:
            import trefliki.jax
        except MissingExtraError as problem:
            print(problem)
    """
    assert 'pip install "trefliki[jax]"' in python(code)
