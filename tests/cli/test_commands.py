import json
import re
from pathlib import Path

import pytest

from trefliki import Record, Rules
from trefliki.arena import compare
from trefliki.cli import app

RECORD = Path(__file__).parents[1] / "promises/samples/record-1.json"
PLAY = "play", "--players", 2, "--against", "greedy", "--seed", 1
TINY = [
    f"--set={setting}"
    for setting in ("steps=2048", "games=64", "report_games=12", "selection.games=12")
]


def test_eval_finds_a_policy_in_the_current_folder_and_prints_only_json(command, tmp_path):
    policy = "def act(seen):\n    print('thinking')\n    return seen['action_mask'].argmax()"
    (tmp_path / "my_policy.py").write_text(policy)
    table = "--players", 2, "--pawns", 2, "--games", 40, "--against", "perfect"
    result = json.loads(
        command("eval", "my_policy:act", *table, "--luck-adjusted", "--json").stdout
    )
    assert result["win_rate"] == result["wins"] / result["games"] == result["wins"] / 40
    for estimate in (result, result["luck_adjusted"], result["against_perfect"]):
        assert estimate["interval"][0] < estimate["win_rate"] < estimate["interval"][1]


def test_eval_shows_the_fair_share_the_seats_and_a_notice(command):
    finished = command("eval", "ppo", "--preset", "MAEDN", "--precision", 5)
    assert re.search(r"Win rate +\d+\.\d+% +\(.* to .*\) +fair share 25.0%", finished.stdout)
    assert "as Mikołaj" in finished.stdout
    assert "Notice: Agent 'ppo' was trained for 4 players" in finished.stderr


def test_tournament_takes_on_illegal(command):
    printed = command("tournament", "random", "greedy", "--games", 8, "--on-illegal", "random")
    assert "Illegal answers (on_illegal=random): 0" in printed.stdout


def test_tournament_says_which_differences_could_be_chance(command):
    printed = command("tournament", "random", "greedy", "greedy", "--games", 2000).stdout
    assert re.search(r"could be chance.*\n +greedy.* over greedy.*\nThe others are real", printed)


def test_match_options_reach_the_library(capsys):
    def printed(*arguments):
        app([*map(str, arguments), "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)

    table = "--players", 2, "--pawns", 2
    options = "--games", 8, "--seed", 3, "--judge", "perfect", "--threads", 1
    for start in (["eval"], ["compare", "random"], ["tournament", "random", "--mixed"]):
        result = printed(*start, "greedy", *table, *options)
        judge = result.get("luck_adjusted", result)["judge"]
        assert (result["games"], result["seed"], judge["name"]) == (8, 3, "perfect")
    assert result["mixed"]
    assert printed("eval", "greedy", "--players", 2, "--pawns", 1, "--exact")["win_rate"] == (
        pytest.approx(0.5)
    )


def test_solve_prints_the_states_and_the_value(command):
    result = json.loads(command("solve", "--pawns", 1, "--json").stdout)
    assert (result["states"], result["first_player_wins"]) == (1641, pytest.approx(0.523984914))


def test_train_ends_with_python_that_seats_the_agent(command, python):
    printed = command("train", "quick", *TINY, "--set", "rules.tries=3").stdout
    assert re.search(r"heuristic +\d+\.\d+% +\(.* to .*\) +12 games", printed)
    code = printed[printed.index("import gymnasium") :]
    assert python(f"{code}env.reset()\nprint(env.unwrapped.rules.tries)") == "3\n"


def test_sweep_prints_its_table(command):
    printed = command("sweep", "quick", "--over", "ppo.scorer=[8],[8,8]", *TINY).stdout
    assert re.search(r"ppo.scorer=\[8\] +1 +12 .*\nppo.scorer=\[8, 8\] +1 +12 ", printed)


def test_play_asks_again_after_a_typo_and_offers_the_record_on_quitting(command, tmp_path):
    printed = command(*PLAY, stdin="seven\nh\n0\nq\nmy game.json\n").stdout
    assert "'seven' is not one of your moves" in printed
    assert "% to win" in printed
    record = Record.load(tmp_path / "my game.json")
    assert (record.names, record.winner) == (("person", "greedy"), None)


def test_play_goes_to_the_end(command, tmp_path):
    printed = command(*PLAY, "--out", "game.json", stdin="0\n1\n2\n3\n" * 200).stdout
    record = Record.load(tmp_path / "game.json")
    assert f"{record.rules.characters[record.winner]} wins!" in printed


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_console_that_is_not_utf8(command, encoding):
    for name in ("replay", "analyse"):
        finished = command(name, RECORD, PYTHONIOENCODING=encoding)
        assert finished.returncode == 0, finished.stderr
        assert "Mikolaj threw" in finished.stdout


def test_replay_and_analyse_write_pictures(command, tmp_path):
    command("replay", RECORD, "--out", "game.gif")
    analysis = json.loads(command("analyse", RECORD, "--plot", "game.png", "--json").stdout)
    assert (tmp_path / "game.gif").read_bytes().startswith(b"GIF89a")
    assert (tmp_path / "game.png").read_bytes().startswith(b"\x89PNG")
    assert analysis["chances"][-1][analysis["winner"]] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("eval heuristik", "Did you mean 'heuristic'?"),
        ("eval greedy --games 0", "games must be a whole number"),
        ("eval greedy --games many", "Invalid value for '--games'"),
        ("eval greedy --players 5", "from 2 to 4"),
        ("eval missing.safetensors", "Cannot read the agent file missing.safetensors"),
        ("eval greedy --exact --games 8 --judge ppo", "so --games, --judge cannot apply"),
        ("tournament greedy", "two or more agents"),
        ("solve", "with --pawns"),
        ("solve --pawns 4 --players 3", "beyond the exact solver"),
        ("eval greedy --against ppo --against random", "3 other seat(s), and 2"),
        ("train quik", "Did you mean 'quick'?"),
        ("train quick --set step=5", "Did you mean 'steps'?"),
        ("sweep quick --over seed", "Expected KEY=VALUE"),
        ("play --against greedy --against random", "A table of 4 has 3 other seat"),
        ("serve --agent nobody", "Unknown agent 'nobody'"),
        ("replay missing.json", "Cannot read the record missing.json"),
    ],
)
def test_mistake_exits_with_status_2_and_one_message(refusal, arguments, message, tmp_path):
    assert message in refusal(*arguments.split(), *["--port", 0] * arguments.startswith("serve"))
    assert list(tmp_path.iterdir()) == []


def test_compare_prints_its_attributes_and_takes_numbers_as_people_type_them(command):
    printed = command(
        "compare", "heuristic", "greedy", "--games", "1e3", "--players", "2.0", "--json"
    ).stdout
    assert json.loads(printed) == json.loads(
        compare("heuristic", "greedy", rules=Rules(2), games=1000).to_json()
    )


def test_no_command_lets_a_name_steer_the_terminal(command, tmp_path):
    name = "a\x1b[31m\x07.safetensors"
    (tmp_path / name).write_bytes(RECORD.with_name("exported-1.safetensors").read_bytes())
    record = Record.load(RECORD)
    Record.of(record.game(), [name, name]).save(tmp_path / "game.json")
    matches = ["eval", name], ["compare", name, name], ["tournament", name, "random"]
    others = (
        ["analyse", "game.json"],
        ["replay", "game.json"],
        ["play", "--against", name],
        ["train", name],
    )
    for arguments in (*([*match, "--games", 4] for match in matches), *others):
        finished = command(*arguments)
        assert "a?[31m?" in finished.stdout + finished.stderr
        assert not {"\x1b", "\x07"} & set(finished.stdout + finished.stderr)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs a device that is always full.")
def test_full_standard_output_gets_one_message(start):
    with Path("/dev/full").open("w") as full:
        process = start("trefliki", "eval", "greedy", "--games", 4, stdout=full)
    said = process.communicate()[1]
    assert process.returncode == 2
    assert said.endswith("No space left on device. Free some space.\n")
