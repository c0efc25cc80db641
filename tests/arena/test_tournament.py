import csv
import hashlib
import json
import shutil
import socket
from pathlib import Path

import dask
import distributed
import gymnasium
import pytest
import torch
from sb3_contrib import MaskablePPO

from trefliki import Rules, TreflikiError, __version__
from trefliki.arena import Standings, evaluate, tournament
from trefliki.storage.folders import locked_folder
from trefliki.system.cluster import run_jobs
from trefliki.system.threads import thread_count

AGENT_FILE = Path(__file__).parents[1] / "promises/samples/run-1/agent.safetensors"
TWO = Rules(2)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_real_differences_are_told_from_chance(players):
    false_alarms = 0
    for seed in range(40):
        agents = ["random", "greedy", "greedy"]
        standings = tournament(agents, rules=Rules(players, 2), games=2400, seed=seed)
        real = {frozenset((d.better, d.worse)): d.significant for d in standings.differences}
        assert standings.ratings[-1].name == "random"
        assert real[frozenset(("greedy", "random"))]
        false_alarms += real[frozenset(("greedy", "greedy (2)"))]
    assert false_alarms <= 6
    assert standings.cross_table[1][2].win_rate == pytest.approx(1 / players)
    assert standings.cross_table[0][1].win_rate < 1 / players < standings.cross_table[1][0].win_rate


def test_rating_intervals_cover():
    agents, rules = ["random", "greedy", "heuristic"], Rules(2, pawns=2)
    large = tournament(agents, rules=rules, games=1_000_000, seed=10**6)
    truth = {rating.name: rating.rating for rating in large.ratings}
    covered = [
        rating.interval[0] <= truth[rating.name] <= rating.interval[1]
        for seed in range(300)
        for rating in tournament(agents, rules=rules, games=400, seed=seed).ratings
    ]
    assert 0.92 < sum(covered) / len(covered) < 0.985


def mumbles(observation):
    return "pardon?"


@pytest.mark.parametrize(("on_illegal", "mixed"), [("random", False), ("forfeit", True)])
def test_tournament_that_an_illegal_answer_stopped_carries_on(tmp_path, on_illegal, mixed):
    agents = ["greedy", "random", mumbles]
    options = {"rules": Rules(3, pawns=2), "games": 12, "mixed": mixed}
    with pytest.raises(TreflikiError, match="pardon"):
        tournament(agents, out=tmp_path, **options)

    again = {"out": tmp_path, "resume": True, "on_illegal": on_illegal}
    standings = tournament(agents, **again, **options)
    assert standings == tournament(agents, on_illegal=on_illegal, **options)
    assert standings == tournament(agents, **again, **options)
    count = sum(one.illegal_answers + one.opponent_illegal_answers for one in standings.matches)
    assert count > 0
    assert f"(on_illegal={on_illegal}): {count} in all" in str(Standings.load(tmp_path))
    assert "opponent_illegal_answers" in (tmp_path / "matches.csv").read_text()

    with pytest.raises(TreflikiError, match=f"on_illegal was {on_illegal}, and is now raise"):
        tournament(agents, out=tmp_path, **options)


def test_folder_says_what_was_played_and_names_stay_text(tmp_path):
    agents = {'=HYPERLINK("x")': "random", "$a^$, Mikołaj": AGENT_FILE}
    standings = tournament(agents, rules=TWO, games=200, seed=5, out=tmp_path)
    stored = json.loads((tmp_path / "results.json").read_text())
    assert Standings.load(tmp_path) == standings
    assert (stored["seed"], stored["version"], stored["rules"]["players"]) == (5, __version__, 2)
    assert stored["agents"][1]["sha256"] == hashlib.sha256(AGENT_FILE.read_bytes()).hexdigest()
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")
    for name in ("ratings.csv", "matches.csv"):
        rows = csv.reader((tmp_path / name).read_text("utf-8-sig").splitlines())
        assert {'\'=HYPERLINK("x")', "$a^$, Mikołaj"} <= {cell for row in rows for cell in row}


def test_finished_parts_outlive_a_failing_policy(tmp_path):
    def policy(observation):
        return (
            1 / 0
            if broken and (tmp_path / "parts").exists()
            else observation["action_mask"].argmax()
        )

    agents, broken = ["random", "greedy", policy], True
    with pytest.raises(TreflikiError, match=r"'policy' raised ZeroDiv.*test_tournament.py, line"):
        tournament(agents, rules=TWO, games=100, out=tmp_path)
    [kept] = (tmp_path / "parts").iterdir()
    written, broken = kept.stat().st_mtime_ns, False
    resumed = tournament(agents, rules=TWO, games=100, out=tmp_path, resume=True)
    assert resumed == tournament(agents, rules=TWO, games=100)
    assert kept.stat().st_mtime_ns == written


def test_model_with_other_weights_is_another_agent(tmp_path):
    env = gymnasium.make("Trefliki-v0", players=2)
    first, second = (MaskablePPO("MlpPolicy", env, seed=seed) for seed in (0, 1))
    chance = torch.get_rng_state()
    tournament([first, "random"], rules=TWO, games=20, out=tmp_path)
    assert torch.equal(torch.get_rng_state(), chance)
    with pytest.raises(TreflikiError, match="'MaskablePPO' has changed"):
        tournament([second, "random"], rules=TWO, games=20, out=tmp_path)


def test_killed_tournament_carries_on(tmp_path, start, wait_for):
    agents, out = ["random", "greedy"], tmp_path / "cup"
    process = start("trefliki", "tournament", *agents, "--games", 120_000, "--out", out)
    wait_for(lambda: len(list(out.glob("parts/*.json"))) > 3)
    process.kill()
    process.wait()
    assert not (out / "results.json").exists()
    next(out.glob("parts/*.json")).write_text("{")
    with pytest.warns(UserWarning, match="is damaged, and is played again"):
        assert tournament(agents, games=120_000, out=out) == tournament(agents, games=120_000)


def test_folder_of_other_work_is_refused(tmp_path):
    tournament(["random", "greedy"], games=40, out=tmp_path)
    with pytest.raises(TreflikiError, match="its seed was 0, and is now 1"):
        tournament(["random", "greedy"], games=40, seed=1, out=tmp_path)
    with locked_folder(tmp_path), pytest.raises(TreflikiError, match="Another process"):
        tournament(["random", "greedy"], games=40, out=tmp_path)


def test_cluster_gives_the_local_result_though_a_worker_dies(cluster, start, wait_for, tmp_path):
    # Neither the user's module nor the agent file lies where a worker could find it by its name.
    shutil.copy(AGENT_FILE, tmp_path / "mine.safetensors")
    (tmp_path / "own.py").write_text("def act(seen): return seen['action_mask'].argmax()")
    command = "trefliki", "tournament", "random", "mine.safetensors", "own:act", "--json"
    command += "--players", 2, "--games", 10_000
    remote = start(*command, "--scheduler", cluster.address, "--out", "cup")
    wait_for(lambda: any(tmp_path.glob("cup/parts/*.json")) or remote.poll() is not None)
    cluster.workers[0].kill()
    assert not (tmp_path / "cup/results.json").exists()
    printed, problems = remote.communicate()
    assert remote.returncode == 0, problems
    assert printed == start(*command).communicate()[0]


def test_unreachable_scheduler_is_named():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(TreflikiError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            tournament(["random", "greedy"], games=40, scheduler=address)


def test_empty_address_starts_no_cluster():
    with pytest.raises(TreflikiError, match="that is no address"):
        tournament(["random", "greedy"], rules=TWO, games=2, scheduler=" ")


def test_seed_of_a_match_gives_its_games_in_evaluate():
    for match in tournament(
        ["random", "greedy", "heuristic"], rules=Rules(3), games=300, seed=4
    ).matches:
        assert (
            evaluate(
                match.agent.name, match.against.name, rules=match.rules, games=300, seed=match.seed
            )
            == match
        )


def test_parts_of_another_release_are_not_mixed_in(tmp_path):
    tournament(["random", "greedy"], games=40, out=tmp_path)
    plan = json.loads((tmp_path / "plan.json").read_text())
    (tmp_path / "plan.json").write_text(json.dumps(plan | {"version": "9.0.0"}))
    with pytest.raises(TreflikiError, match=r"version of trefliki was 9\.0\.0"):
        tournament(["random", "greedy"], games=40, out=tmp_path)


def test_cluster_is_borrowed_quietly_and_the_death_of_its_last_worker_is_no_hang(
    cluster, monkeypatch
):
    for _, threads in run_jobs(thread_count, [None], cluster.address):
        assert threads == 1
        assert dask.config.get("scheduler", None) is None
        with pytest.raises(ValueError, match="No clients found"):
            distributed.Client.current()

    mixed = {"rules": Rules(3, 2), "games": 60, "mixed": True}
    agents = ["random", "greedy", "runner", "heuristic"]
    with pytest.warns(UserWarning, match="threads has no effect with a scheduler"):
        remote = tournament(agents, **mixed, scheduler=cluster.address, threads=2)
    assert remote.to_json() == tournament(agents, **mixed).to_json()

    def timing_out(job):
        raise TimeoutError("The job's own, and not that of waiting for it.")

    with pytest.raises((TimeoutError, TreflikiError), match="The job's own"):
        list(run_jobs(timing_out, [None], cluster.address))

    monkeypatch.setattr("trefliki.system.cluster.SECONDS_WITHOUT_WORKERS", 2)
    fetch = distributed.Future.result

    def fetch_too_late(future, *arguments):
        for worker in cluster.workers:
            worker.kill()
            worker.wait()
        return fetch(future, *arguments)

    monkeypatch.setattr(distributed.Future, "result", fetch_too_late)
    with pytest.raises(TreflikiError, match="has had no workers"):
        tournament(["random", "greedy"], games=40, scheduler=cluster.address)
