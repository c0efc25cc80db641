"""A tournament's folder knows a user's code again by what it does."""

import itertools
import time
import warnings

import numpy as np
import pytest

import trefliki
from trefliki import Rules
from trefliki.arena import tournament
from trefliki.errors import AgentError, FolderError

MATCH = {"rules": Rules(2, pawns=3), "games": 60}
SETTINGS = {"end": 0}


@pytest.fixture(autouse=True)
def _as_at_first():
    SETTINGS["end"] = 0


def pick(masks):
    return [np.flatnonzero(mask)[SETTINGS["end"]] for mask in masks]


class Object:
    def act(self, game):
        return game.legal_actions()[SETTINGS["end"]]


class Batched(trefliki.BatchAgent):
    def act_batch(self, positions):
        return pick(positions.action_masks())


def function(observation):
    return pick([observation["action_mask"]])[0]


def probabilities(positions):
    return np.eye(4)[pick(positions.action_masks())]


def chances(positions):
    weights = (positions.pawns + 2.0) ** (2 + 1.5 * SETTINGS["end"])
    return weights.sum(axis=2) / weights.sum(axis=(1, 2))[:, None]


def encode(positions):
    return np.array(pick(positions.action_masks() | (positions.dice == 0)[:, None]))[:, None]


def by_encoding(observation):
    return int(observation["observation"][0])


EDITED = {
    "object": lambda: ([Object()], {}),
    "class": lambda: ([Object], {}),
    "batch": lambda: ([Batched()], {}),
    "function": lambda: ([function], {}),
    "probabilities": lambda: ([trefliki.policy_agent(probabilities)], {}),
    "with epsilon": lambda: ([trefliki.load_agent(function, epsilon=0.2)], {}),
    "in a mixture": lambda: ([trefliki.mixture([function, "greedy"])], {}),
    "values": lambda: ([trefliki.value_agent(chances)], {}),
    "encoding": lambda: ([by_encoding], {"observation": encode}),
    "judge": lambda: (["runner"], {"luck_adjusted": trefliki.value_agent(chances)}),
}


def play(form, **more):
    agents, options = EDITED[form]()
    return tournament([*agents, "random", "greedy"], **MATCH, **options, **more)


def stored(folder):
    files = [path for path in folder.rglob("[!.]*") if path.is_file()]
    return {path.name: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}


@pytest.mark.parametrize("form", EDITED)
def test_own_code_goes_on_only_when_told_and_an_edit_plays_its_matches_again(form, tmp_path):
    first = play(form, out=tmp_path)
    before = stored(tmp_path)
    with pytest.raises(FolderError, match="resume=True or --resume"):
        play(form, out=tmp_path)
    assert stored(tmp_path) == before

    assert play(form, out=tmp_path, resume=True) == first
    assert stored(tmp_path)["0-1-0.json"] == before["0-1-0.json"]

    SETTINGS["end"] = -1
    with pytest.warns(UserWarning, match="has changed, so its matches start again"):
        again = play(form, out=tmp_path, resume=True)
    assert again == play(form) != first
    assert (stored(tmp_path)["1-2-0.json"] == before["1-2-0.json"]) == (form != "judge")


def test_harmless_state_and_a_typo_that_is_undone_change_nothing(tmp_path):
    class Busy(Object):
        def __init__(self):
            self.made = time.time()
            self.calls = itertools.count()

        def act(self, game):
            next(self.calls)
            return super().act(game)

    first = tournament([Busy(), "greedy"], **MATCH, out=tmp_path)
    before = stored(tmp_path)
    SETTINGS["end"] = "typo"
    with pytest.raises(AgentError, match="TypeError"):
        tournament([Busy(), "greedy"], **MATCH, out=tmp_path, resume=True)
    assert stored(tmp_path) == before

    SETTINGS["end"] = 0
    with warnings.catch_warnings(action="error"):
        assert tournament([Busy(), "greedy"], **MATCH, out=tmp_path, resume=True) == first
    assert stored(tmp_path)["0-1-0.json"] == before["0-1-0.json"]


def test_what_cannot_be_checked_is_taken_on_the_users_word(tmp_path):
    rng = np.random.default_rng(0)
    prompts = []

    def whimsical(observation):
        return rng.choice(np.flatnonzero(observation["action_mask"]))

    def model(prompt):
        prompts.append(prompt)
        return prompt.rpartition("\nMove ")[2][0]

    class Remembering(Object):
        def start_game(self, player):
            pass

    def field():
        return [whimsical, Remembering, trefliki.text_agent(model)]

    first = tournament(field(), rules=MATCH["rules"], games=4, out=tmp_path)
    prompts.clear()
    SETTINGS["end"] = -1
    assert tournament(field(), rules=MATCH["rules"], games=4, out=tmp_path, resume=True) == first
    assert not prompts


def test_our_agents_go_on_unasked_and_are_known_behind_a_users_names(tmp_path):
    field = {"A": "greedy@epsilon=0.5", "B": "random"}
    first = tournament(field, **MATCH, out=tmp_path)
    assert tournament(field, **MATCH, out=tmp_path) == first

    field["A"] = "heuristic"
    with pytest.raises(FolderError, match=r"finished tournament.*'A' has changed"):
        tournament(field, **MATCH, out=tmp_path)
    with pytest.warns(UserWarning, match="'A' has changed"):
        again = tournament(field, **MATCH, out=tmp_path, resume=True)
    assert again == tournament(field, **MATCH) != first


def test_comment_in_an_imported_module_changes_nothing(tmp_path, command):
    code = "def act(seen): return seen['action_mask'].argmax()"
    arguments = "tournament", "mine:act", "random", "--players=2", "--games=20", "--out=cup"
    (tmp_path / "mine.py").write_text(code)
    assert command(*arguments).returncode == 0
    before = stored(tmp_path / "cup")["0-1-0.json"]

    (tmp_path / "mine.py").write_text(f"# A comment.\n{code}")
    assert command(*arguments, "--resume").returncode == 0
    assert stored(tmp_path / "cup")["0-1-0.json"] == before


@pytest.mark.parametrize(
    "options",
    [
        {"rules": Rules(2)},
        {"rules": Rules(3)},
        {"rules": Rules(3), "mixed": True},
        {"rules": Rules(2), "luck_adjusted": True},
    ],
    ids=["two", "three", "mixed", "luck-adjusted"],
)
def test_entrant_that_always_forfeits_leaves_the_other_gaps_alone(options):
    class Broken(trefliki.BatchAgent):
        def act_batch(self, positions):
            return np.full(len(positions), 9)

    def gap(field):
        games = 1200 if "luck_adjusted" in options else 12_000
        result = tournament(field, games=games, on_illegal="forfeit", **options)
        return next(
            one for one in result.differences if (one.better, one.worse) == ("heuristic", "random")
        )

    alone = gap(["random", "greedy", "heuristic"])
    beside = gap(["random", "greedy", "heuristic", Broken()])
    assert beside.difference == pytest.approx(alone.difference, abs=3)
    assert beside.interval == pytest.approx(alone.interval, abs=4)


class Remembering(Object):
    def start_game(self, player):
        pass


@pytest.mark.parametrize("earlier", [Remembering, function, "runner"])
def test_name_that_passes_to_one_of_ours_never_keeps_the_games(earlier, tmp_path):
    tournament({"a": earlier, "b": "greedy"}, out=tmp_path, **MATCH)
    agents = {"a": "heuristic", "b": "greedy"}
    with pytest.raises(FolderError, match=r"finished tournament.*'a' has changed"):
        tournament(agents, out=tmp_path, **MATCH)

    (tmp_path / "results.json").unlink()
    with pytest.warns(UserWarning, match="'a' has changed, so its matches start again"):
        assert tournament(agents, out=tmp_path, **MATCH) == tournament(agents, **MATCH)
