"""The grade is played, and its interval holds the truth."""

import numpy as np
import pytest

import trefliki
from trefliki import Rules
from trefliki.arena import Exam, evaluate, exact_win_rate, exam, exam_positions
from trefliki.errors import AgentError

SMALL = Rules(2, pawns=2)
# From the solved table of the whole game, with the half-width of each one's own interval.
TRUTHS = {
    "random": (0.180, 0.006),
    "runner": (0.195, 0.005),
    "heuristic": (0.361, 0.003),
    "ppo": (0.4857, 0.0005),
}


class LateBlunderer(trefliki.BatchAgent):
    """Perfect until it has a pawn home, and then as bad as can be."""

    def __init__(self):
        self.perfect = trefliki.load_agent("perfect")

    def act_batch(self, positions):
        chances = self.perfect.move_chances(positions)[
            np.arange(len(positions)), :, positions.players
        ]
        is_late = (positions.pawns >= 40).any(axis=(1, 2))
        return np.where(is_late, np.nanargmin(chances, axis=1), np.nanargmax(chances, axis=1))


@pytest.mark.parametrize("name", TRUTHS)
def test_grade_of_the_whole_game_holds_the_true_rate(name):
    truth, doubt = TRUTHS[name]
    result = exam(name, positions=1, games=5000)
    low, high = result.interval
    assert low - doubt <= truth <= high + doubt
    assert (high - low) / 2 <= {"random": 0.007, "ppo": 0.0015}.get(name, 0.01)
    assert (result.against.name, result.stand_in.name) == ("perfect", "master@lookahead=1")


@pytest.mark.parametrize("agent", ["runner", "greedy@epsilon=0.3", LateBlunderer])
def test_interval_covers_the_exact_rate_over_seeds(agent):
    truth = exact_win_rate(agent, "perfect", rules=SMALL)
    grades = [exam(agent, 1, SMALL, games=400, seed=seed) for seed in range(40)]
    assert sum(one.interval[0] <= truth <= one.interval[1] for one in grades) >= 35
    assert np.mean([one.win_rate for one in grades]) == pytest.approx(truth, abs=0.003)
    assert grades[0].stand_in is None


def test_knowing_the_positions_by_heart_does_not_help():
    paper = exam_positions()
    book = dict(
        zip(paper.positions.hashes.tolist(), np.nanargmax(paper.move_chances, axis=1), strict=True)
    )

    class Crammer(trefliki.BatchAgent):
        def act_batch(self, positions):
            firsts = positions.action_masks().argmax(axis=1)
            return list(map(book.get, positions.hashes.tolist(), firsts))

    result = exam(Crammer(), positions=2000, games=400)
    assert result.mean_loss < 1e-5
    assert result.interval[1] < 0.25


def test_grade_of_a_larger_table_is_a_match_against_the_agent_that_it_names():
    rules = Rules(3, pawns=2)
    with pytest.warns(trefliki.errors.OtherRulesWarning):
        result = exam("greedy", 1, rules, judge="expert@lookahead=0", games=600)
    with pytest.warns(trefliki.errors.OtherRulesWarning):
        match = evaluate("greedy", result.against.name, rules=rules, games=30_000)
    assert result.against.name == "expert@lookahead=0"
    assert result.interval[0] - 0.005 < match.win_rate < result.interval[1] + 0.005


def test_positions_alone_play_no_game(tmp_path):
    asked = []

    def slow(observation):
        asked.append(1)
        return observation["action_mask"].argmax()

    result = exam(slow, positions=30)
    assert (len(asked), result.win_rate, result.interval, result.games) == (30, None, None, None)
    assert "No game was played" in str(result)
    result.save(tmp_path / "exam.json")
    assert Exam.load(tmp_path / "exam.json") == result


def test_agent_with_memory_gets_its_grade_alone(tmp_path):
    class Remembering:
        def start_game(self, player):
            pass

        def act(self, game):
            return game.legal_actions()[0]

    result = exam(Remembering(), rules=SMALL, games=300)
    assert (
        result.interval[0] < exact_win_rate("runner", "perfect", rules=SMALL) < result.interval[1]
    )
    assert (result.best_share, result.mean_loss, result.losses, result.mistakes) == (None,) * 4
    assert "300 games" in str(result)
    result.save(tmp_path / "exam.json")
    assert Exam.load(tmp_path / "exam.json") == result
    with pytest.raises(AgentError, match="games="):
        exam(Remembering(), positions=10)


def test_cache_that_cannot_be_written_changes_nothing(tmp_path, monkeypatch):
    usual = exam("greedy", rules=SMALL, games=200)
    (tmp_path / "file").touch()
    monkeypatch.setenv("TREFLIKI_CACHE", str(tmp_path / "file" / "cache"))
    with pytest.warns(UserWarning, match="Cannot keep"):
        assert exam("greedy", rules=SMALL, games=200) == usual


@pytest.mark.filterwarnings("ignore::trefliki.errors.OtherRulesWarning")
@pytest.mark.parametrize("agent", ["runner", "ppo"])
def test_stand_in_under_other_rules_allows_for_what_it_gives_away(agent, monkeypatch):
    rules = Rules(characters=("Treflik", "Treflinka"), pawns=2)
    truth = exact_win_rate(agent, "perfect", rules=rules)
    monkeypatch.setattr("trefliki.arena.exams.grade.is_quickly_solved", lambda rules: False)
    result = exam(agent, 1, rules, games=1800)
    assert (result.against.name, result.stand_in.name) == ("perfect", "master@lookahead=1")
    assert result.interval[0] < truth < result.win_rate < result.interval[1] <= 0.5
