"""An agent with `start_game` sees one game at a time, on the page and in the terminal."""

import sys

import pytest
from fastapi.testclient import TestClient

from trefliki import BatchAgent, Game, Record, Rules
from trefliki.cli.terminal_game import play
from trefliki.errors import AgentError
from trefliki.game.record import bytes_of
from trefliki.web.app import create_app

SEEN = []  # The player and the length of the history, at each question to any of them.


class Strict:
    """It fails unless each history that it is shown goes on from the last."""

    def start_game(self, player):
        self.player = player
        self.history = ()

    def act(self, game):
        assert game.player == self.player
        assert game.history[: len(self.history)] == self.history
        self.history = game.history
        SEEN.append((game.player, len(game.history)))
        return game.legal_actions()[-1]


ONE = Strict()


class ByGameIds(BatchAgent):
    def act_batch(self, positions):
        SEEN.append(positions.game_ids.item())
        return positions.action_masks().argmax(axis=1)


@pytest.fixture(autouse=True)
def _importable(monkeypatch):
    monkeypatch.setitem(sys.modules, "remembering", sys.modules[__name__])
    SEEN.clear()


def server(label):
    return TestClient(create_app([label], seed=0), base_url="http://localhost")


def step(client, game):
    answer = client.post(f"/api/games/{game['id']}/step", json={"after": game["step"]})
    assert answer.status_code == 200, answer.json()
    return answer.json()


def test_games_that_take_turns_and_outlast_a_restart():
    seats = [{"agent": "remembering:Strict"}] * 2
    rules = {"players": 2, "tries": 3}
    with server("remembering:Strict") as client:
        games = [client.post("/api/games", json={"rules": rules, "seats": seats}) for _ in "ab"]
        games = [game.json() for game in games]
        while len(SEEN) < 12 or len({player for player, _ in SEEN}) < 2:
            games = [step(client, game) for game in games]

    SEEN.clear()
    with server("remembering:Strict") as client:
        kept = {"record": games[0]["record"], "seats": seats, "id": games[0]["id"]}
        game = client.post("/api/resume", json=kept).json()
        while not SEEN:
            game = step(client, game)
    [(_, throws_shown)] = SEEN
    assert throws_shown == game["throws"] - 1 >= games[0]["throws"]


def test_one_object_leaves_its_game_when_it_begins_another():
    seats = [{"agent": "remembering:ONE"}, {"agent": "greedy"}]
    start = Game(Rules(2), pawns=[[9, 5, 3, 1]] * 2, first=0, dice=[1])
    kept = {"record": bytes_of(Record.of(start)).decode(), "seats": seats}
    with server("remembering:ONE") as client:
        first, _ = (step(client, client.post("/api/resume", json=kept).json()) for _ in "ab")
        while "error" not in first:
            assert first["winner"] is None
            answer = client.post(f"/api/games/{first['id']}/step", json={"after": first["step"]})
            first = answer.json()
    assert "give its class" in first["error"]
    assert len(SEEN) == 2


def test_batch_agent_tells_two_games_of_one_record_apart():
    start = Game(Rules(2), pawns=[[9, 5, 3, 1]] * 2, first=0, dice=[1])
    kept = {"record": bytes_of(Record.of(start)).decode()}
    kept["seats"] = [{"agent": "remembering:ByGameIds"}] * 2
    with server("remembering:ByGameIds") as client:
        games = [client.post("/api/resume", json=kept).json() for _ in "ab"]
        for _ in range(3):
            games = [step(client, game) for game in games]
    first, second = SEEN[:2]
    assert first != second
    assert [first, second] * 3 == SEEN


def test_study_has_no_history_and_says_so():
    position = {"rules": {"players": 2, "pawns": 2}, "pawns": [[9, 3], [5, 1]], "player": 0}
    position["die"] = 1
    with server("remembering:Strict") as client:
        study = client.post("/api/study", json=position).json()
        pick = client.post("/api/study/pick", json=position | {"agent": "remembering:Strict"})
    assert study["with_memory"] == ["remembering:Strict"]
    assert "remembering:Strict" not in study["agents"]
    assert "has memory" in pick.json()["error"]


def test_one_agent_in_several_seats_of_the_terminal_game(monkeypatch, tmp_path):
    monkeypatch.setattr("trefliki.cli.terminal_game._choice", lambda game: game.legal_actions()[0])
    with pytest.raises(AgentError, match="in 2 seats of one table"):
        play(Rules(3, pawns=2), [Strict()], seed=0, out=tmp_path / "game.json")
    record = play(Rules(3, pawns=2), [Strict], seed=0, out=tmp_path / "game.json")
    assert record.winner is not None
    assert {player for player, _ in SEEN} == {1, 2}
