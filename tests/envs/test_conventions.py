"""What holds for every form alike, and what Gymnasium's and SB3's own vector forms do."""

import copy
import pickle
import re
import warnings
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import trefliki
from trefliki import Game, Rules, load_agent
from trefliki.errors import ArgumentError, ResetNeededError

ID = "trefliki:Trefliki-v0"
ALMOST_WON = {"pawns": [[39], [39]], "first": 1, "dice": [6, 5, 2]}


def test_copies_that_were_never_reset_deal_games_of_their_own(form):
    env = form.make(players=2)
    assert form.observations(copy.deepcopy(env)) != form.observations(
        pickle.loads(pickle.dumps(env))
    )


def test_copy_of_a_running_environment_keeps_its_dice(form):
    form.episode(env := form.make(players=2))
    assert form.observations(copy.deepcopy(env)) == form.observations(env)


def test_unseeded_random_agent_and_its_copy_choose_differently():
    agent, game = (
        load_agent("random"),
        Game(Rules(2), pawns=[[9, 8, 7, -1], [-1] * 4], first=0, dice=[6]),
    )
    one, other = ([twin.act(game) for _ in range(40)] for twin in (copy.deepcopy(agent), agent))
    assert one != other


def test_assigned_generator_decides_the_games(form):
    def games(seed):
        env = form.make(players=2)
        env.np_random = np.random.default_rng(seed)
        return form.observations(env)

    assert games(1) == games(1) != games(2)


@pytest.mark.parametrize(
    "setting",
    [
        {"seat": 0},
        {"skip_forced": False},
        {"players": 3},
        {"tries": 3},
        {"rules": Rules(3)},
        {"observation": "board"},
        {"rewards": {"capture": 1}},
        {"max_episode_steps": 3},
    ],
    ids=str,
)
def test_setting_that_cannot_change_is_refused(form, setting):
    with pytest.raises(ArgumentError, match="cannot change"):
        setattr(form.make(), *next(iter(setting.items())))


def test_setting_is_refused_through_wrappers_too():
    with pytest.raises(ArgumentError, match="seat cannot change"):
        gymnasium.make(ID).set_wrapper_attr("seat", 0)
    with pytest.raises(ArgumentError, match="seat cannot change"):
        trefliki.sb3_vec_env(2).set_attr("seat", 0)


def test_assigned_opponents_play_or_are_refused(form):
    env = form.make(players=2)
    if form.name in ("aec", "parallel", "self-play"):
        with pytest.raises(ArgumentError, match="was made without opponents"):
            env.opponents = "greedy"
        return
    env.opponents = "greedy"
    assert form.observations(env, 0) == form.observations(
        form.make(players=2, opponents="greedy"), 0
    )
    assert form.observations(env, 0) != form.observations(form.make(players=2), 0)


def test_assigned_render_mode_takes_effect_and_the_metadata_names_it(form):
    env = form.make()
    env.render_mode = "ansi"
    form.episode(env, 0)
    assert "Treflinka" in str(env.render())
    assert env.metadata["render_fps"] == 4
    with pytest.raises(ArgumentError, match="Unknown render_mode"):
        env.render_mode = "png"


def test_keyword_of_another_form_is_refused(form):
    keyword = "skip_forced" if form.name in ("aec", "parallel") else "max_cycles"
    with pytest.raises(ArgumentError, match=f"Unknown option '{keyword}'"):
        form.make(**{keyword: 1})


def test_reset_options_set_up_the_game(form):
    steps = form.episode(form.make(players=2, pawns=1), 0, ALMOST_WON)
    results = {player: reward for player, _, reward, _ in steps if reward}
    assert results
    assert results.items() <= {0: 1, 1: -1}.items()


def test_numpy_values_and_round_floats_mean_the_same(form):
    odd = form.make(
        players=np.int64(2), forced_entry=np.True_, characters=np.array(["Treflik", "Rudolf"])
    )
    plain = form.make(forced_entry=True, characters=["Treflik", "Rudolf"])
    assert form.observations(odd, np.uint8(3)) == form.observations(plain, 3)
    assert gymnasium.make_vec(ID, 1e1, max_episode_steps=1e3).num_envs == 10


def same(ours, theirs):
    """As far as Gymnasium's marks say that a game has a value."""
    assert ours.keys() == theirs.keys()
    for name in (name for name in ours if name[0] != "_"):
        assert np.array_equal(marks := ours[f"_{name}"], theirs[f"_{name}"])
        if isinstance(ours[name], dict):
            same(ours[name], theirs[name])
        else:
            assert np.array_equal(np.stack(ours[name][marks]), np.stack(theirs[name][marks]))


@pytest.mark.parametrize("mode", AutoresetMode)
def test_native_vector_form_steps_as_gymnasiums_own(mode):
    options = {"players": 2, "pawns": 2, "opponents": "random"}
    native = gymnasium.make_vec(ID, 4, autoreset_mode=mode, max_episode_steps=-1, **options)
    sync = gymnasium.make_vec(ID, 4, "sync", {"autoreset_mode": mode}, **options)
    pair, ends = [trefliki.shaped(envs) for envs in (native, sync)], 0
    assert native.metadata["autoreset_mode"] is mode
    ours, theirs = (envs.reset(seed=[5, 1, 1, 9]) for envs in pair)
    for step in range(60):
        assert np.array_equal(ours[0], theirs[0])
        ours, theirs = stepped(pair, native)
        assert ours[1] == pytest.approx(theirs[1], abs=1e-6)
        assert np.array_equal(ours[2:4], theirs[2:4])
        same(ours[4], theirs[4])
        ends += ours[2].sum()
        marked = ours[2] if mode is AutoresetMode.DISABLED else np.arange(4) == step % 7
        if marked.any():
            ours, theirs = (envs.reset(options={"reset_mask": marked}) for envs in pair)
    assert ends > 3


def stepped(pair, native):
    actions = np.stack(native.call("action_masks")).argmax(axis=1)
    return [envs.step(actions) for envs in pair]


def test_finished_game_must_be_reset_where_autoreset_is_off():
    envs = gymnasium.make_vec(ID, 2, pawns=1, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.step([0, 0])
    with pytest.raises(ResetNeededError, match="reset_mask"):
        envs.step([0, 0])


def test_reset_mask_spares_a_finished_game_its_due_reset_only_where_it_is_marked():
    envs = trefliki.shaped(gymnasium.make_vec(ID, 2, max_episode_steps=1))
    envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(axis=1))
    infos = envs.reset(options={"reset_mask": np.array([True, False])})[1]
    _, rewards, _, truncated, _ = envs.step(infos["action_mask"].argmax(axis=1))
    assert (rewards[1], truncated.tolist()) == (0, [True, False])


def test_sb3_form_has_a_spec_and_takes_a_seed_for_each_game():
    venv = trefliki.sb3_vec_env(2, seed=[7, 3])
    assert venv.spec.id == venv.get_attr("spec")[1].id == "Trefliki-v0"
    assert np.array_equal(venv.reset()[1], gymnasium.make(ID).reset(seed=3)[0])


def test_truncation_by_a_wrapper_lets_every_agent_leave():
    env = trefliki.env(players=3)
    env.reset(seed=0)
    env.truncations = dict.fromkeys(env.agents, True)
    for _ in env.agent_iter(9):
        env.step(None)
    assert env.agents == []


@pytest.mark.parametrize("name", ["aec", "single", "vector", "sb3"])
def test_advice_after_a_forfeit_works_when_followed(name):
    makers = {"aec": trefliki.env, "sb3": partial(trefliki.sb3_vec_env, 2)}
    makers |= {"single": partial(gymnasium.make, ID), "vector": partial(gymnasium.make_vec, ID, 2)}
    env = makers[name]() if name == "aec" else makers[name](skip_forced=False)
    env.reset()
    with pytest.warns(UserWarning, match="forfeits") as notices:
        env.step(3 if name in ("aec", "single") else np.array([3, 3]))
    advice, seen = re.search(r"with (env.*), or", str(notices[0].message))[1], env.reset()
    names = (
        {"agent": env.agent_selection, "observation": env.last()[0]}
        if name == "aec"
        else {"info": seen[1]}
    )
    with warnings.catch_warnings(action="error"):
        env.step(eval(advice, names | {"env": env}))


@pytest.mark.parametrize("opponents", ["heuristic", "ppo", "expert"])
def test_any_number_of_threads_gives_the_same_games(opponents):
    def played(threads):
        envs = gymnasium.make_vec(
            ID, 1500, players=2, opponents=opponents, events=True, threads=threads
        )
        steps = [envs.reset(seed=0)]
        for _ in range(12):
            steps.append(envs.step(steps[-1][-1]["action_mask"].argmax(axis=1)))
        return steps

    np.testing.assert_equal(played(3), played(1))


def test_winner_is_minus_one_from_the_reset(form):
    env = form.make(players=2)
    if form.name == "aec":
        env.reset()
        infos = list(env.infos.values())
    elif form.name == "sb3":
        env.reset()
        infos = env.reset_infos
    else:
        _, info = env.reset()
        infos = list(info.values()) if form.name == "parallel" else [info]
    assert {winner for info in infos for winner in np.ravel(info["winner"])} == {-1}
