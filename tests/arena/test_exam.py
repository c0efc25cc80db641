import itertools

import numpy as np
import pytest

from trefliki import BatchAgent, Game, Rules, TreflikiError
from trefliki.arena import Exam, exam, exam_positions


class Cribber(BatchAgent):
    """Looks the answers up."""

    def __init__(self):
        self.answers = iter(np.nanargmax(exam_positions().move_chances, axis=1))

    def act_batch(self, positions):
        return np.fromiter(self.answers, int, len(positions))


def test_every_legal_move_has_its_answer_and_no_move_is_forced():
    positions, chances, _ = exam_positions()
    assert (positions.action_masks() == ~np.isnan(chances)).all()
    assert positions.action_masks().sum(axis=1).min() == 2


def test_perfect_answers_lose_nothing():
    graded = exam(Cribber())
    assert (graded.best_share, graded.mean_loss, graded.mistakes) == (1, 0, ())
    assert graded.win_rate == 0.5


def test_agents_rank_as_they_play():
    graded = [exam(name, 15_000) for name in ("greedy", "heuristic", "ppo", "expert", "master")]
    for weaker, stronger in itertools.pairwise(graded):
        assert weaker.interval[1] < stronger.interval[0]
        assert weaker.mean_loss > stronger.mean_loss
    assert graded[-1].win_rate > 0.499


def test_subset_is_fixed_and_its_interval_holds_the_whole_exams_estimate():
    some, whole = exam("heuristic", 3000), exam("heuristic")
    assert some == exam("heuristic", 3000)
    assert some.positions == 3000
    assert some.interval[0] < whole.interval[0] < whole.interval[1] < some.interval[1]


def test_costliest_mistake_can_be_set_up_and_is_what_the_agent_plays():
    worst = exam("runner", 2000).mistakes[0]
    game = worst.game(Rules(2))
    assert isinstance(game, Game)
    assert game.legal_actions()[0] == worst.action != worst.best_action


def test_illegal_answers_stop_the_exam_or_are_counted():
    with pytest.raises(TreflikiError, match="played the masked action 3"):
        exam(lambda observation: 3, 200)
    wrong = (~exam_positions().positions[:200].action_masks().astype(bool)[:, 3]).sum()
    assert exam(lambda observation: 3, 200, on_illegal="random").illegal_answers == wrong


def test_command_prints_a_result_that_loads(command, refusal, tmp_path):
    printed = command("exam", "greedy", "--positions", "500", "--json").stdout
    (tmp_path / "exam.json").write_text(printed, "utf-8")
    assert Exam.load(tmp_path / "exam.json") == exam("greedy", 500)
    assert "positions" in refusal("exam", "greedy", "--positions", "1e9")
