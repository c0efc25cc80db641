import json
import socket
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from trefliki import Game, Record, Rules
from trefliki.game.record import bytes_of, record_until
from trefliki.web.app import create_app
from trefliki.web.live_games import MOST_GAMES
from trefliki.web.server import _listening

ROUTES_OF_0_2 = Path(__file__).parents[1] / "promises/samples/routes-0.2.jsonl"
PERSON = {"name": "Ola"}


@pytest.fixture
def client():
    with TestClient(create_app(seed=0), base_url="http://127.0.0.1:8000") as client:
        yield client


def new_game(client, *seats, **options):
    table = {"rules": {"players": len(seats), "pawns": 2}, "seats": seats}
    return client.post("/api/games", json=table, **options)


def step(client, game, **changes):
    action = game["moves"][0]["action"] if game["moves"] else None
    asked = {"after": game["step"], "action": action} | changes
    return client.post(f"/api/games/{game['id']}/step", json=asked)


def assert_holds(answer, released):
    """An answer may have more keys than it was released with."""
    if isinstance(released, dict):
        for key in released.keys() - {"error", "saved"}:
            assert_holds(answer[key], released[key])
        assert released.keys() <= answer.keys()
    elif isinstance(released, list):
        for part, released_part in zip(answer, released, strict=True):
            assert_holds(part, released_part)
    else:
        assert answer == pytest.approx(released, abs=1e-5)


def test_routes_answer_as_in_version_0_2():
    game_id = "ID"
    with TestClient(create_app(seed=2), base_url="http://localhost") as client:
        for line in ROUTES_OF_0_2.read_text("utf-8").splitlines():
            old = json.loads(line)
            path = old["path"].replace("ID", game_id)
            response = client.request(old["method"], path, json=old["body"])
            if path == "/api/games":
                game_id = response.json()["id"]
            assert response.status_code == old["status"], path
            assert_holds(json.loads(response.text.replace(game_id, "ID")), old["answer"])


def test_whole_game_gives_its_record_and_analysis(client, tmp_path):
    game = new_game(client, PERSON, {"agent": "perfect"}).json()
    while game["winner"] is None:
        game = step(client, game).json()
    content = client.get(f"/api/games/{game['id']}/record").content
    (tmp_path / "game.json").write_bytes(content)
    record = Record.load(tmp_path / "game.json")
    assert (record.names, record.winner) == (("Ola", "perfect"), game["winner"])
    assert len(record.throws) == game["throws"]
    assert client.post("/api/analysis", content=content).json()["given_away"][1] == 0
    assert "cut short" in client.post("/api/analysis", content=content[:500]).json()["error"]
    assert step(client, game).status_code == 409


def test_record_holds_what_was_shown_and_any_of_them_can_be_played_on(client, tmp_path):
    seats = [PERSON, {"agent": "greedy"}]
    table = {"rules": {"players": 2, "pawns": 1}, "seats": seats}
    game = client.post("/api/games", json=table).json()
    while game["winner"] is None:
        (tmp_path / "game.json").write_bytes(client.get(f"/api/games/{game['id']}/record").content)
        record, end = Record.load(tmp_path / "game.json"), json.loads(game["record"])["end"]
        assert len(record.throws) == game["throws"]
        assert end["die"] == (game["moves"][0]["die"] if game["moves"] else 0)
        again = client.post("/api/resume", json={"record": game["record"], "seats": seats}).json()
        assert again | {"id": game["id"]} == game
        game = step(client, again).json()


def test_shorter_record_never_replaces_a_live_game(client):
    seats, game = [PERSON, PERSON], new_game(client, PERSON, PERSON).json()
    later = step(client, game).json()
    asked = {"record": game["record"], "seats": seats, "id": game["id"]}
    assert client.post("/api/resume", json=asked).json() == later


def test_longer_record_replaces_a_live_game_and_the_other_line_of_play_is_stale(client):
    def resumed(*dice):
        record = Record.of(Game(Rules(2), first=0, dice=[*dice, 6]))
        asked = {"record": bytes_of(record).decode(), "seats": [PERSON] * 2, "id": "a" * 24}
        return client.post("/api/resume", json=asked).json()

    assert resumed(1)["throws"] == 1
    longer = resumed(2, 3)
    assert [throw["die"] for throw in longer["log"]] == [2, 3]
    assert resumed(4, 5) == longer
    assert step(client, longer, checksum=longer["checksum"] + 1).status_code == 409
    assert step(client, longer, checksum=longer["checksum"]).status_code == 200


def test_seed_fixes_the_dice_and_a_restart_does_not_repeat_them():
    def dice_of(client, game):
        seen = game["throws"]
        while game["throws"] < seen + 10:
            game = step(client, game).json()
        return game, [throw["die"] for throw in game["log"][-10:]]

    def after_a_restart(game):
        with TestClient(create_app(seed=0), base_url="http://localhost") as client:
            asked = {"record": game["record"], "seats": [PERSON] * 2, "id": game["id"]}
            return dice_of(client, client.post("/api/resume", json=asked).json())

    with TestClient(create_app(seed=0), base_url="http://localhost") as client:
        game, first_dice = dice_of(client, new_game(client, PERSON, PERSON).json())
    later, second_dice = after_a_restart(game)
    _, third_dice = after_a_restart(later)
    assert first_dice != second_dice != third_dice != first_dice
    assert after_a_restart(game) == (later, second_dice)


def test_study_addresses_hold_whole_states(client):
    seats = [PERSON, PERSON]
    game = Game(Rules(2, pawns=1, tries=3), first=1, dice=[1, 2, 6])
    report = client.post("/api/analysis", content=bytes_of(Record.of(game))).json()
    start = "#study?0=-1&2=-1&turn=2"
    endings = ["&tries", "&die=1&tries", "&die=2&misses=1&tries"]
    assert report["studies"] == [start + ending for ending in endings]
    assert report["study_end"] == f"{start}&die=6&misses=2&tries"

    asked = {"rules": report["rules"], "pawns": [[-1], [-1]], "player": 1, "die": 2, "misses": 1}
    study = client.post("/api/study", json=asked).json()
    assert study["address"] == report["studies"][2]
    assert study["chances"] == pytest.approx(report["chances"][2])

    third_try = bytes_of(record_until(game, ["a", "b"], 2)).decode()
    live = client.post("/api/resume", json={"record": third_try, "seats": seats}).json()
    assert live["study"] == f"{start}&misses=2&tries"
    thrown = {"record": bytes_of(Record.of(game)).decode(), "seats": seats}
    assert client.post("/api/resume", json=thrown).json()["study"] == report["study_end"]
    unthrown = bytes_of(record_until(game, ["a", "b"], 0))
    assert client.post("/api/analysis", content=unthrown).json()["studies"] == [f"{start}&tries"]


def test_kept_connections_do_not_wait_for_more_to_send():
    with (
        _listening("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_stale_doubled_or_wrong_click_moves_nothing(client):
    game = new_game(client, PERSON, PERSON).json()
    assert (game["moves"], game["log"]) == ([], [])  # No die shows before it is thrown.
    while not game["moves"]:
        game = step(client, game).json()
    assert step(client, game, action=3).status_code == 400
    assert step(client, game, die=6).status_code == 400
    moved = step(client, game).json()
    assert step(client, game).status_code == 409
    assert client.get(f"/api/games/{game['id']}").json() == moved


@pytest.mark.parametrize(
    "headers",
    [
        {"host": "other.example"},
        {"host": "127.0.0.1.other.example"},
        {"origin": "http://other.example"},
        {"origin": "http://127.0.0.1:9"},
        {"origin": "null"},
    ],
)
def test_foreign_host_or_origin_is_refused(client, headers):
    assert new_game(client, PERSON, PERSON, headers=headers).status_code == 403


def test_server_on_every_address_takes_bare_addresses_and_no_names():
    with TestClient(create_app(host="0.0.0.0")) as client:
        assert client.get("/", headers={"host": "192.0.2.7:8000"}).status_code == 200
        assert client.get("/", headers={"host": "other.example"}).status_code == 403


def test_only_agents_named_at_the_start_are_seated(client, tmp_path, monkeypatch):
    (tmp_path / "house_policy.py").write_text("def act(seen): return seen['action_mask'].argmax()")
    monkeypatch.syspath_prepend(tmp_path)
    for agent in ("house_policy:act", "agents/ppo-2.safetensors"):
        assert "Unknown agent" in new_game(client, PERSON, {"agent": agent}).json()["error"]
    with TestClient(create_app(["house_policy:act"]), base_url="http://localhost") as own:
        assert new_game(own, PERSON, {"agent": "house_policy:act"}).status_code == 200


def test_request_cannot_start_minutes_of_solving(client):
    table = {"rules": {"players": 2, "pawns": 3}, "seats": [PERSON, {"agent": "perfect"}]}
    assert "trefliki solve --pawns 3" in client.post("/api/games", json=table).json()["error"]


def test_request_size_and_live_games_are_bounded(client):
    for path, content in ("analysis", bytes(2**20 + 1)), ("games", iter([bytes(2**19)] * 3)):
        refusal = client.post(f"/api/{path}", content=content)
        assert refusal.status_code == 413
        assert "1,024 KiB" in refusal.json()["error"]
    ids = [new_game(client, PERSON, PERSON).json()["id"] for _ in range(MOST_GAMES + 1)]
    assert [client.get(f"/api/games/{id}").status_code for id in ids[:2]] == [404, 200]


def test_only_the_pages_own_files_are_served(client):
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    assert client.get("/static/main.js").headers["content-type"].startswith("text/javascript")
    assert client.get("/static/%2E%2E").status_code == 404
    assert client.get("/static/..%2Fapp.py").status_code == 404


def test_busy_port_names_the_cure(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use. Choose another" in refusal("serve", "--port", taken.getsockname()[1])
