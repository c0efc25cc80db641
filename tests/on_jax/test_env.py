"""Whole games through `Env`, every moment at which it can be called, and what it refuses."""

import pickle

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import trefliki
from trefliki import Positions, Rules
from trefliki.errors import ArgumentError, MaskedActionWarning, RulesError
from trefliki.game.positions import seen_by
from trefliki.jax import Env

ENV = Env(players=2, pawns=2, tries=3)
KEY = jax.random.key(0)
Y = -1


def state_at(pawns, player=0, die=0, misses=0):
    states = ENV.from_positions(Positions.from_arrays(ENV.rules, pawns, player, die, misses))
    return jax.tree.map(lambda array: np.asarray(array)[0], states)


def are_equal(first, second):
    return jax.tree.all(jax.tree.map(np.array_equal, first, second))


@pytest.fixture(scope="module")
def moments():
    before_throw = state_at([[9, Y], [3, Y]])
    waiting = ENV.throw(before_throw, 2)
    return {
        "before its throw": before_throw,
        "waiting": waiting,
        "passing": ENV.throw(state_at([[9, Y], [Y, Y]], player=1, misses=1), 2),
        "won": ENV.play(state_at([[3, Y], [43, 39]], player=1, die=1), 1),
        "forfeited": ENV.play(waiting, 1),
        "truncated": waiting.replace(truncated=np.bool_(True)),
    }


def test_whole_games_in_a_scan_are_those_of_positions(settings):
    env = Env(preset="maedn", characters=["Treflinka", "Mikołaj", "Rudolf"], tries=3)

    def game(key):
        def step(state, key):
            move_key, throw_key = jax.random.split(key)
            action = jax.random.categorical(move_key, jnp.log(state.legal_action_mask))
            after = env.step(state, action, throw_key)
            return after, (state, action, after)

        return jax.lax.scan(step, env.init(key), jax.random.split(key, 1000))[1]

    with settings(jax_disable_most_optimizations=False):
        games = jax.jit(jax.vmap(game))(jax.random.split(KEY, 32))
    states, actions, afters = jax.device_get(games)
    assert afters.terminated[:, -1].all()
    assert set(states.current_player[:, 0]) == {0, 1, 2}

    positions = env.to_positions(states)
    moving = positions.dice > 0
    observations = states.observation.reshape(-1, 318)
    assert np.array_equal(observations[moving], positions[moving].observe())
    faces = observations[:, 184:190].sum(axis=0)
    assert faces.min() > 0.9 * faces.max()

    # What follows a move is its afterstate, with the face that the next observation shows.
    next_faces = afters.observation.reshape(-1, 318)[moving, 184:190].argmax(axis=1) + 1
    expected = positions[moving].play(actions.ravel()[moving]).throw(next_faces)
    assert env.to_positions(afters)[moving] == expected
    assert np.array_equal(afters.rewards.reshape(-1, 3)[moving], expected.returns)
    assert not afters.rewards.reshape(-1, 3)[~moving].any()


def test_step_is_a_move_and_then_a_throw(moments):
    for state in moments.values():
        stepped = ENV.step(state, 0, KEY)
        outcomes = [ENV.throw(ENV.play(state, 0), face) for face in range(1, 7)]
        assert any(are_equal(stepped, outcome) for outcome in outcomes)


def test_win_is_paid_by_the_move_and_kept_by_the_throw(moments):
    won = moments["won"]
    assert (won.terminated, won.current_player, won.rewards.tolist()) == (True, 1, [-1, 1])
    assert are_equal(ENV.throw(won, 3), won)


@pytest.mark.parametrize("moment", ["won", "forfeited", "truncated"])
def test_nothing_happens_after_the_end(moments, moment):
    state = moments[moment]
    unpaid = state.replace(rewards=np.zeros(2))
    for action in (0, 1, 4):
        assert are_equal(ENV.play(state, action), unpaid)
        assert are_equal(ENV.step(state, action, KEY), unpaid)


@pytest.mark.parametrize("moment", ["before its throw", "waiting", "passing"])
@pytest.mark.parametrize("action", [1, 3, 4, -1, -4, 2**31 - 1])
def test_action_that_is_masked_or_out_of_range_forfeits(moments, moment, action):
    state = moments[moment]
    after = ENV.step(state, action, KEY)
    assert after.terminated
    assert after.legal_action_mask.all()
    assert np.array_equal(after.rewards, -np.eye(2)[state.current_player])
    assert ENV.to_positions(after) == ENV.to_positions(state)


def test_forfeit_is_as_in_pettingzoo():
    theirs = trefliki.env(rules=ENV.rules)
    theirs.reset(options={"pawns": [[9, Y], [3, Y]], "first": 1, "dice": [2]})
    with pytest.warns(MaskedActionWarning):
        theirs.step(1)
    ours = ENV.play(state_at([[9, Y], [3, Y]], player=1, die=2), 1)
    assert ours.rewards.tolist() == list(theirs.rewards.values())
    assert np.array_equal(ours.observation, theirs.observe("player_1")["observation"])


def test_pass_before_the_throw_uses_up_nothing():
    state = state_at([[Y, Y], [3, Y]], misses=1)
    assert state.legal_action_mask.tolist() == [True, False, False, False]
    assert ENV.to_positions(ENV.play(state, 0)) == ENV.to_positions(state)


@pytest.mark.parametrize("face", [0, 7, -1, 262])
def test_face_out_of_range_is_no_throw(moments, face):
    state = moments["before its throw"]
    assert are_equal(ENV.throw(state, face), state)


@pytest.mark.parametrize("moment", ["waiting", "passing", "won", "forfeited", "truncated"])
def test_throw_at_the_wrong_moment_changes_nothing(moments, moment):
    assert are_equal(ENV.throw(moments[moment], 6), moments[moment])


def test_changed_fields_lead_to_no_impossible_position(moments):
    unmasked = moments["waiting"].replace(legal_action_mask=np.ones(4, bool))
    assert are_equal(ENV.play(unmasked, 1), moments["forfeited"])
    revived = ENV.step(moments["won"].replace(terminated=np.bool_(False)), 0, KEY)
    assert are_equal(revived, moments["won"].replace(rewards=np.zeros(2)))


def test_positions_of_a_pass_and_of_a_forfeit(moments):
    after_pass = trefliki.State(ENV.rules, [[9, Y], [Y, Y]], player=1, misses=2)
    assert ENV.to_positions(moments["passing"]).state(0) == after_pass
    as_it_stood = trefliki.State(ENV.rules, [[9, Y], [3, Y]], die=2)
    assert ENV.to_positions(moments["forfeited"]).state(0) == as_it_stood


@pytest.mark.parametrize("moment", ["before its throw", "waiting", "won"])
def test_state_comes_back_from_positions(moments, moment):
    state = moments[moment]
    back = ENV.from_positions(ENV.to_positions(state))
    back = jax.tree.map(lambda array: np.asarray(array)[0], back)
    assert are_equal(back.replace(_step_count=state._step_count), state)


def test_no_positions_are_no_states(moments):
    nothing = ENV.to_positions(moments["won"])[:0]
    states = ENV.from_positions(nothing)
    assert states.observation.shape == (0, 318)
    assert ENV.to_positions(states) == nothing


@pytest.mark.parametrize("moment", ["before its throw", "waiting", "won"])
def test_any_player_can_observe(moments, moment):
    state = moments[moment]
    assert np.array_equal(ENV.observe(state), state.observation)
    for player in (0, 1, 2, -1):
        expected = seen_by(ENV.to_positions(state), player % 2).observe()[0]
        assert np.array_equal(ENV.observe(state, player), expected)


def test_rules_are_given_as_to_the_other_environments():
    rules = Rules.preset("maedn", players=3)
    forms = [Env(preset="maedn", players=3), Env(rules=rules), Env(rules=rules._stored())]
    assert set(forms) == {pickle.loads(pickle.dumps(forms[0]))}
    assert forms[0].rules == rules
    assert (Env().rules, Env().observation_shape) == (Rules(), (318,))
    assert Env(observation="board") != Env()


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"players": 5}, RulesError, "from 2 to 4"),
        ({"observaton": "board"}, RulesError, "Did you mean 'observation'"),
        ({"on_illegal": "raise"}, RulesError, "Unknown option 'on_illegal'"),
        ({"rules": Rules(), "players": 2}, ArgumentError, "not both"),
        ({"observation": "bord"}, ArgumentError, "Did you mean 'board'"),
        ({"observation": Positions.observe}, ArgumentError, "cannot be traced"),
    ],
)
def test_wrong_option_is_refused(options, error, message):
    with pytest.raises(error, match=message):
        Env(**options)


def test_wrong_call_is_refused_before_anything_runs(moments):
    state = moments["waiting"]
    positions = ENV.to_positions(state)
    other = Env(players=2, pawns=2)
    calls = {
        "not float32 of shape": lambda: jax.jit(ENV.step)(state, 1.0, KEY),
        "not bool of shape": lambda: ENV.play(state, True),
        r"of shape \(2,\)": lambda: ENV.play(state, np.arange(2)),
        "face must be one whole number, not 'six'": lambda: ENV.throw(state, "six"),
        r"jax.vmap\(env.step\)": lambda: ENV.play(ENV.from_positions(positions), 0),
        "This state is for 2 players, pawns=2, tries=3": lambda: other.play(state, 0),
        "These positions are for": lambda: other.from_positions(positions),
        "Positions.of first": lambda: ENV.from_positions(positions.state(0)),
        "Expected a state": lambda: ENV.to_positions(positions),
        "being traced": lambda: jax.jit(ENV.to_positions)(state),
    }
    for message, call in calls.items():
        with pytest.raises(ArgumentError, match=message):
            call()
