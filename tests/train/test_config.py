import contextlib
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trefliki import Rules
from trefliki.errors import ConfigError
from trefliki.system.threads import limited_threads
from trefliki.train.config import Config, keys_of
from trefliki.train.config_file import config_text, load_config, parse_settings, parse_value
from trefliki.train.folder import config_in

ROOT = Path(__file__).parents[2]
CLEAN = """steps = 1000000
opponents = ["heuristic"]

[rules]
preset = "maedn"
characters = ["Treflik", "Mikołaj"]
"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("zażółć gęślą") / "my config.toml"


def loaded(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_config(path)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("1000000", "1e6"),
        CLEAN.replace("1000000", "1_000_000"),
        CLEAN.replace("heuristic", "Heuristic").replace("maedn", "MAEDN"),
        CLEAN.replace("Mikołaj", "MIKOLAJ"),
    ],
)
def test_config_as_people_save_it(path, content):
    config = loaded(path, content)
    assert config == loaded(path, CLEAN)
    assert (config.steps, config.rules) == (10**6, Rules.preset("maedn", players=2))


def test_paths_are_relative_to_the_config_or_the_home(path, monkeypatch):
    monkeypatch.setenv("HOME", str(path.parent))
    monkeypatch.setenv("USERPROFILE", str(path.parent))  # Windows looks here.
    path.write_text("start_from = 'old runs\\one'\nopponents = ['~/two', 'mine:act']")
    config = load_config("~/my config.toml")
    assert config.start_from == str(path.parent / "old runs/one")
    assert config.opponents == [str(path.parent / "two"), "mine:act"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("seed = 1\nstep = 5", "config.toml: Unknown config key 'step'. Did you mean 'steps'"),
        ("\n\nepochs = 5", "Did you mean 'ppo.epochs'"),
        ("[ppo]\nent_coef = 0.1", "'ppo.ent_coef'. Did you mean 'ppo.entropy_weight'"),
        ("[ppo]\ngae_lambda = 0.9", "Did you mean 'trace_decay'"),
        ("[ppo]\nuse_sde = true", "'ppo.use_sde'. The choices are: ppo.network"),
        ("[rules]\nplayer = 2", "Did you mean 'players'"),
        ("[rules]\nplayers = 5", "from 2 to 4, not 5"),
        ("steps = 1.5", "steps = 1.5 is wrong"),
        ("steps = 1,000,000", "line 1.* Write numbers as"),
        ("learning_rate = nan", "learning_rate = nan is wrong"),
        ("seed = 1\nseed = 2\n", "line 2.* Give each key once"),
        ("format_version = 2", "Upgrade trefliki"),
        ('format_version = "1"', "without quotes"),
        (CLEAN.encode("cp1250"), "line 6: this is not UTF-8"),
        ("a = " + "[" * 30_000, "nested too deeply"),
        ("a." * 30_000 + "a = 1", "nested too deeply"),
        ("seed = 0x" + "f" * 60_000, "thousands of digits"),
        ("seed = " + "9" * 60_000, "not valid TOML"),
        ("#" * 70_000, "over the limit of 64 KiB"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_mistake_is_named(path, content, message):
    with pytest.raises(ConfigError, match=message):
        loaded(path, content)


def test_preset_overrides_the_switches_of_a_resolved_config(path):
    path.write_text(config_text(load_config("quick"), path.parent), "utf-8")
    assert load_config(path, {"rules.preset": "maedn"}).rules == Rules.preset("maedn", players=2)


@pytest.mark.parametrize("nothing", [None, "none"])
def test_no_encoding_is_the_default_one(path, nothing):
    config = load_config("quick", {"ppo.observation": nothing})
    assert loaded(path, config_text(config, path.parent)) == config == load_config("quick")


def test_rewards_that_an_override_leaves_in_place_are_named():
    with pytest.warns(UserWarning, match=r"added to the config's \{'capture': 0.1\}"):
        config = load_config({"ppo.rewards.capture": 0.1}, {"ppo.rewards": {"win": 2}})
    assert (config.ppo.rewards["capture"], config.ppo.rewards["win"]) == (0.1, 2)


def test_coach_can_be_switched_off():
    assert load_config("ppo", parse_settings(["ppo.coach=None"])).ppo.coach is None


def test_rewards_are_a_table_a_name_or_none(tmp_path, monkeypatch):
    (tmp_path / "my_rewards.py").write_text('WEIGHTS = {"capture": 0.1}')
    monkeypatch.syspath_prepend(tmp_path)
    for value in ("{capture = 0.1}", "my_rewards:WEIGHTS"):
        config = load_config("quick", parse_settings([f"ppo.rewards={value}"]))
        assert "[ppo.rewards]\ncapture = 0.1" in config_text(config, tmp_path)
    assert load_config(config.model_dump(), {"ppo.rewards": "none"}).ppo.rewards is None


@pytest.mark.parametrize("typed", ['{"capture": 0.1}', "capture", "0.1"])
def test_spelling_that_is_advised_for_rewards_works_as_typed(typed):
    with pytest.raises(ConfigError) as refusal:
        load_config("quick", parse_settings([f"ppo.rewards={typed}"]))
    advice = re.search(r"such as (\S+)$", str(refusal.value))[1]
    assert load_config("quick", parse_settings([advice])).ppo.rewards == {"capture": 0.1}


def test_reading_a_runs_config_imports_nothing(tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text('WEIGHTS = {"capture": 0.1}')
    (tmp_path / "config.toml").write_text('ppo.rewards = "planted:WEIGHTS"')
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(ConfigError, match="not a table of weights"):
        config_in(tmp_path)


@pytest.mark.parametrize(("given", "cores"), [({}, 6), ({"threads": 1}, 1), ({"threads": 9}, 6)])
def test_threads_limits_the_cores_only_if_it_is_given(path, given, cores):
    stored = config_text(load_config("quick", given), path.parent)
    with limited_threads(6):
        assert loaded(path, stored).thread_count() == cores


def test_manual_gives_every_key_with_its_default():
    page = (ROOT / "docs/training.md").read_text("utf-8")
    rows = dict(re.findall(r"^\| `([\w.]+)` \| `([^`]+)` \| \S", page, re.MULTILINE))
    documented = {key: parse_value(default) for key, default in rows.items()}

    defaults = {key: "none" if value is None else value for key, _, value in keys_of(Config())}
    del defaults["rules"]  # Its options have a page of their own.
    assert documented == defaults


def test_settings_override_the_file():
    settings = parse_settings(
        ["rules.players=4", "steps=1e3", "learning_rate=.001", "opponents=[greedy, random]"]
    )
    config = load_config("Quick", settings)
    assert config.learning_rate == 0.001
    assert (config.rules.players, config.steps, config.opponents) == (4, 1000, ["greedy", "random"])


@pytest.mark.parametrize("name", [path.stem for path in (ROOT / "configs").glob("*.toml")])
def test_resolved_config_loads_back(path, name):
    assert loaded(path, config_text(load_config(name), path.parent)) == load_config(name)


@given(data=st.data())
def test_fuzzed_config_loads_or_gives_our_error(path, damaged, altered, data):
    config = load_config("ppo")
    with contextlib.suppress(ConfigError):
        assert loaded(path, data.draw(damaged(config_text(config, path.parent).encode()))).steps > 0
    with contextlib.suppress(ConfigError):
        assert load_config(data.draw(altered(config.model_dump(mode="json")))).steps > 0
