"""In every form, each keyword takes effect or is refused."""

import dataclasses

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import trefliki
from trefliki import Game, IllegalActionError, Positions, Rules, State
from trefliki.envs.settings import BATCHED, EVERY_FORM, WITH_OPPONENTS
from trefliki.errors import ArgumentError, MaskedActionWarning
from trefliki.rules.options import OPTIONS

TWO = Rules(2)
LATE = Positions.of([State(TWO, [[43, 42, 30, 20], [43, 42, 30, 9]], 0, 1)])
CHANGES = {
    "players": 3,
    "pawns": 3,
    "characters": ["Treflik", "Treflinka"],
    "move_in_home": True,
    "tries": 3,
    "forced_entry": True,
    "forced_clearing": True,
    "preset": "maedn",
    "observation": "board",
    "rewards": {"squares": 0.1},
    "events": True,
    "starts": LATE,
    "opponents": "greedy",
    "seat": 1,
    "skip_forced": False,
}
TESTED_BY_THEMSELVES = {"rules", "on_illegal", "max_episode_steps", "threads"}
LACKING = {
    "aec": WITH_OPPONENTS,
    "parallel": WITH_OPPONENTS,
    "self-play": ("opponents", "seat"),
}


def story(form, **options):
    env = form.make(**options)
    steps = [step for seed in range(3) for step in form.episode(env, seed)]
    return [(seat, seen.tobytes(), reward, bool(events)) for seat, seen, reward, events in steps]


def test_no_keyword_is_left_out_here():
    keywords = {*OPTIONS, "preset", *EVERY_FORM, *WITH_OPPONENTS, *BATCHED}
    assert {*CHANGES, *TESTED_BY_THEMSELVES} == keywords


def test_each_keyword_changes_the_games_or_is_refused(form):
    plain = story(form, players=2)
    for keyword, value in CHANGES.items():
        options = {"players": 2, keyword: value}
        if keyword in LACKING.get(form.name, ()):
            refusal = f"Unknown option '{keyword}'|{keyword} must be a dict from players"
            with pytest.raises(ArgumentError, match=refusal):
                form.make(**options)
        else:
            assert story(form, **options) != plain, keyword


def test_keywords_can_be_read_back(form):
    env = form.make(preset="maedn", pawns=2, on_illegal="random")
    assert (env.preset, env.pawns, env.forced_entry, env.on_illegal) == ("maedn", 2, True, "random")


def test_rules_stand_for_their_keywords(form):
    rules = Rules.preset("maedn", pawns=2, characters=["Treflinka", "Rudolf"])
    assert story(form, rules=rules) == story(form, **dataclasses.asdict(rules))


def test_rules_come_back_from_the_json_of_a_spec():
    rules = Rules.preset("maedn", pawns=2, characters=["Treflinka", "Mikołaj"])
    stored = gymnasium.make("Trefliki-v0", rules=rules).spec.to_json()
    assert gymnasium.make(EnvSpec.from_json(stored)).unwrapped.rules == rules


@pytest.mark.parametrize("other", [{"players": 2}, {"tries": 3}, {"preset": "maedn"}], ids=str)
def test_rules_beside_a_rule_keyword_are_refused(form, other):
    with pytest.raises(ArgumentError, match="either rules= or"):
        form.make(rules=TWO, **other)


@pytest.mark.parametrize("option", [{"first": 1}, {"dice": [6]}], ids=str)
def test_reset_option_that_would_undo_a_start_is_refused(form, option):
    with pytest.raises(ArgumentError, match="cannot be combined with a start"):
        form.episode(form.make(rules=TWO, starts=LATE), 0, option)


def stepper(form, **options):
    """A function that plays one action in every game, and returns slot 0's end flag and info."""
    env = form.make(rules=TWO, **options)
    if form.name == "sb3":
        env.seed(0)
        env.reset()
    else:
        env.reset(seed=0)

    def step(action):
        if form.name == "aec":
            mover = env.agent_selection
            env.step(action)
            return env.terminations[mover], env.infos[mover]
        if form.name == "parallel":
            _, _, ended, _, infos = env.step(dict.fromkeys(env.agents, action))
            marked = [info for info in infos.values() if info.get("illegal")]
            return ended["player_0"], marked[0] if marked else infos["player_0"]
        if form.name == "single":
            _, _, ended, _, info = env.step(action)
            return ended, info
        if form.name == "sb3":
            _, _, ended, infos = env.step(np.full(3, action))
            return ended[0], infos[0]
        _, _, ended, _, infos = env.step(np.full(3, action))
        infos = infos["final_info"] if ended[0] and "final_info" in infos else infos
        return ended[0], {name: infos[name][0] for name in ("winner", "illegal") if name in infos}

    return env, step


def test_masked_action_forfeits_without_a_winner(form):
    _, step = stepper(form, on_illegal="forfeit")
    with pytest.warns(MaskedActionWarning):
        ended, info = step(3)
    assert (ended, info["winner"]) == (True, -1)


def test_masked_action_raises_and_changes_nothing(form):
    env, step = stepper(form, on_illegal="raise")

    def position():
        return env.positions if hasattr(env, "positions") else env.game.state

    before = position()
    with pytest.raises(IllegalActionError, match="not legal"):
        step(3)
    assert position() == before


def test_masked_action_is_replaced_by_a_legal_one_that_follows_from_the_seed(form):
    def marks():
        _, step = stepper(form, on_illegal="random")
        found = []
        ended = False
        while not ended:
            ended, info = step(3)
            found.append(bool(info["illegal"]))
        assert info["winner"] in (0, 1)
        return found

    assert marks() == marks()
    assert set(marks()) == {True, False}


def test_unknown_way_with_masked_actions_is_refused(form):
    with pytest.raises(ArgumentError, match="Unknown on_illegal"):
        form.make(on_illegal="ignore")


def test_winner_is_the_player_and_not_the_corner():
    rules = Rules(characters=["Treflinka", "Rudolf"], pawns=1)
    envs = gymnasium.make_vec("Trefliki-v0", 1, rules=rules, opponents="runner")
    selves = trefliki.self_play_env(1, rules=rules)
    for seed in range(6):
        game = Game(rules, seed)
        while game.winner is None:
            game.play(0)
        for env in (envs, selves):
            env.reset(seed=seed)
            assert env.step([0])[-1]["winner"].tolist() == [game.winner]
