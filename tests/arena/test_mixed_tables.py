"""Tournaments that seat different agents at each table."""

import csv
import math
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from benchmarks.rating_coverage import ELO, LOG_STRENGTHS, simulated_coverage
from tests.promises.stored import holds

from trefliki import Rules, TreflikiError
from trefliki.arena import Standings, evaluate, tournament

SAMPLE = Path(__file__).parents[1] / "promises/samples/tournament-mixed-1"
FOUR = ["random", "runner", "greedy", "heuristic"]
SHORT = Rules(4, pawns=2)


@pytest.mark.parametrize(
    ("players", "deals", "shared"), [(4, 100, 0), (4, 100, 0.9), (3, 50, 0.5), (4, 5, 0.5)]
)
def test_intervals_cover_however_alike_the_games_of_a_deal_are(players, deals, shared):
    coverage = simulated_coverage(LOG_STRENGTHS, players, deals, shared, repeats=300)
    assert 0.93 < coverage < (0.975 if deals > 5 else 1)


def test_every_table_is_played_in_every_order_and_evaluate_repeats_each():
    agents = [*FOUR, "greedy"]
    standings = tournament(agents, rules=SHORT, games=96, mixed=True)
    seatings = [
        (match.agent.name, *(one.name for one in match.opponents)) for match in standings.matches
    ]
    assert len(set(seatings)) == 5 * 6
    assert set(Counter(frozenset(seating) for seating in seatings).values()) == {6}
    assert {match.games for match in standings.matches} == {16}

    match = standings.matches[3]
    agent, *against = seatings[3]
    again = evaluate(agent, against, rules=SHORT, games=16, seed=match.seed)
    assert (again, again.wins_by_entrant) == (match, match.wins_by_entrant)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_equal_agents_get_equal_ratings(players):
    standings = tournament(["greedy"] * 4, rules=Rules(players, 2), games=12, mixed=True)
    for rating in standings.ratings:
        assert rating.interval[0] < rating.rating == pytest.approx(0, abs=1e-6)
    assert not any(pair.significant for pair in standings.differences)
    assert standings.cross_table[0][1].win_rate == pytest.approx(1 / players)


def test_ratings_of_one_table_are_its_odds():
    standings = tournament(FOUR, rules=SHORT, games=24_000, mixed=True)
    wins = Counter()
    for match in standings.matches:
        for entrant, won in zip(
            (match.agent, *match.opponents), match.wins_by_entrant, strict=True
        ):
            wins[entrant.name] += won
    assert wins.total() == 24_000
    for pair in standings.differences:
        odds = wins[pair.better] / wins[pair.worse]
        assert pair.difference == pytest.approx(ELO * math.log(odds), abs=0.2)
    assert standings.cross_table[0][1].win_rate == pytest.approx(wins["random"] / 24_000)


def test_luck_adjustment_narrows_the_intervals_around_the_same_ratings():
    agents, rules = FOUR[1:], Rules(3, pawns=2)
    long_run = tournament(agents, rules=rules, games=300_000, mixed=True)
    truth = {rating.name: rating.rating for rating in long_run.ratings}
    plain = tournament(agents, rules=rules, games=600, mixed=True, seed=1)
    sure = tournament(agents, rules=rules, games=600, mixed=True, seed=1, luck_adjusted=True)
    narrowest = min(np.ptp(rating.interval) for rating in plain.ratings)
    for rating in sure.ratings:
        three_errors = 0.75 * np.ptp(rating.interval)
        assert rating.rating == pytest.approx(truth[rating.name], abs=three_errors)
        assert np.ptp(rating.interval) < 0.6 * narrowest


def test_folder_carries_on_and_refuses_plain_tables(tmp_path):
    whole = tournament(FOUR, rules=SHORT, games=48, mixed=True, out=tmp_path)
    assert Standings.load(tmp_path) == whole
    rows = list(csv.DictReader((tmp_path / "matches.csv").read_text("utf-8-sig").splitlines()))
    assert int(rows[0]["opponent_3_wins"]) == whole.matches[0].wins_by_entrant[3]

    lost, kept, *_ = sorted((tmp_path / "parts").iterdir())
    lost.unlink()
    written = kept.stat().st_mtime_ns
    again = tournament(FOUR, rules=SHORT, games=48, mixed=True, out=tmp_path)
    assert again.to_json() == whole.to_json()
    assert kept.stat().st_mtime_ns == written
    with pytest.raises(TreflikiError, match="its seating was mixed, and is now not mixed"):
        tournament(FOUR, rules=SHORT, games=48, out=tmp_path)


def test_stored_sample_opens_and_goes_on(tmp_path):
    folder = Path(shutil.copytree(SAMPLE, tmp_path / "cup"))
    stored = Standings.load(folder)
    assert holds(stored.to_json(), folder / "results.json")
    written = {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")}
    again = tournament(FOUR[:3], rules=Rules(3), games=30, mixed=True, out=folder)
    assert again.cross_table == stored.cross_table
    assert {path: path.stat().st_mtime_ns for path in folder.glob("parts/*")} == written


@pytest.mark.parametrize(
    ("agents", "mixed", "message"),
    [
        (3, True, "4 players need at least 4 agents, and there are 3"),
        (40, True, "list at most 24 agents"),
        (4, "no", "mixed must be True or False"),
    ],
)
def test_tables_that_cannot_be_filled_are_refused(agents, mixed, message):
    with pytest.raises(TreflikiError, match=message):
        tournament(["random"] * agents, mixed=mixed)
