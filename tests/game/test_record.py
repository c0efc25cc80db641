import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trefliki import Game, Record, Rules
from trefliki.errors import RecordError
from trefliki.game.record import bytes_of, record_from


@pytest.fixture(scope="module")
def record(positions):
    return Record.of(list(positions(Rules(2, 2)))[-1], ["Żaneta", "greedy"])


def edited(record, edit):
    document = json.loads(bytes_of(record))
    edit(document)
    return json.dumps(document).encode()


def test_record_loads_back_exactly(every_rules, positions, tmp_path):
    for rules in every_rules[::23]:
        games = list(positions(rules))
        for game in (games[0], games[len(games) // 2], games[-1]):
            Record.of(game).save(tmp_path / "game.json")
            loaded = Record.load(tmp_path / "game.json")
            assert loaded == Record.of(game)
            assert (loaded.game().history, loaded.game().die) == (game.history, game.die)


def test_record_keeps_a_set_up_position():
    game = Game(Rules(2, 1), pawns=[[38], [2]], first=0, dice=[3])
    game.play(0)
    replay = record_from(bytes_of(Record.of(game)), "it").replay()
    assert [game.pawns for game in replay] == [((38,), (2,)), ((41,), (2,))]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_record_as_people_save_it(record, encoding, tmp_path, monkeypatch):
    text = bytes_of(record).decode().replace("\n", "\r\n").replace("Mikołaj", "MIKOLAJ")
    (tmp_path / "moja gra ż.json").write_bytes(text.encode(encoding))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))  # Windows looks here.
    assert Record.load("~/moja gra ż.json") == record


def test_illegal_move_is_refused_with_its_place(record):
    place = next(at for at, throw in enumerate(record.throws) if throw.action is not None)
    content = edited(record, lambda document: document["throws"][place].__setitem__(2, 3))
    with pytest.raises(RecordError, match=f"throw {place + 1}: action 3 is not legal"):
        record_from(content, "it")


def test_record_cut_short_is_refused_with_its_place(record):
    with pytest.raises(RecordError, match=r"line \d+.*cut short"):
        record_from(bytes_of(record)[:600], "it")
    with pytest.raises(RecordError, match=f"cut short after throw {len(record.throws) - 1}"):
        record_from(edited(record, lambda document: document["throws"].pop()), "it")


def test_later_version_asks_for_an_upgrade(record):
    with pytest.raises(RecordError, match="Upgrade"):
        record_from(edited(record, lambda document: document.update(format_version=3)), "it")


@pytest.mark.parametrize(
    ("content", "message"),
    [(b" " * (2**20 + 1), "over the limit"), (b"[" * 10**6, "too deeply")],
    ids=["large", "deep"],
)
def test_huge_or_deep_file_is_refused(content, message, tmp_path):
    (tmp_path / "game.json").write_bytes(content)
    with pytest.raises(RecordError, match=message):
        Record.load(tmp_path / "game.json")


@given(data=st.data())
def test_fuzzed_bytes_give_a_record_or_our_error(record, damaged, data):
    with contextlib.suppress(RecordError):
        loaded = record_from(data.draw(damaged(bytes_of(record))), "it")
        assert loaded.game().history == loaded.throws


@given(data=st.data())
def test_fuzzed_values_give_a_record_or_our_error(record, altered, data):
    document = data.draw(altered(json.loads(bytes_of(record))))
    with contextlib.suppress(RecordError):
        loaded = record_from(json.dumps(document).encode(), "it")
        assert loaded.game().history == loaded.throws
