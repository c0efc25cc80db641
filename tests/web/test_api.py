import json
import socket

import pytest
from fastapi.testclient import TestClient

from trefliki import Record
from trefliki.web.app import create_app
from trefliki.web.room import MOST_GAMES
from trefliki.web.server import _listening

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
    game = new_game(client, *seats).json()
    while game["winner"] is None:
        (tmp_path / "game.json").write_bytes(client.get(f"/api/games/{game['id']}/record").content)
        record, end = Record.load(tmp_path / "game.json"), json.loads(game["record"])["end"]
        assert len(record.throws) == game["throws"]
        assert end["die"] == (game["moves"][0]["die"] if game["moves"] else 0)
        again = client.post("/api/resume", json={"record": game["record"], "seats": seats}).json()
        assert again | {"id": game["id"]} == game
        game = step(client, again).json()


def test_resuming_never_replaces_a_live_game(client):
    seats, game = [PERSON, PERSON], new_game(client, PERSON, PERSON).json()
    later = step(client, game).json()
    asked = {"record": game["record"], "seats": seats, "id": game["id"]}
    assert client.post("/api/resume", json=asked).json() == later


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
    assert client.post("/api/analysis", content=bytes(2**20 + 1)).status_code == 413
    ids = [new_game(client, PERSON, PERSON).json()["id"] for _ in range(MOST_GAMES + 1)]
    assert [client.get(f"/api/games/{id}").status_code for id in ids[:2]] == [404, 200]


def test_only_the_pages_own_files_are_served(client):
    assert "default-src 'self'" in client.get("/").headers["content-security-policy"]
    assert client.get("/static/..%2Fapp.py").status_code == 404


def test_busy_port_names_the_cure(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use. Choose another" in refusal("serve", "--port", taken.getsockname()[1])
