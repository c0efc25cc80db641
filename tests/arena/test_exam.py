import itertools
import json
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from tests.promises.stored import holds

from trefliki import BatchAgent, Rules, TreflikiError, load_agent, text_agent, value_agent
from trefliki.arena import Exam, evaluate, exact_win_rate, exam, exam_positions
from trefliki.arena.exams import cache
from trefliki.arena.exams.choices import _play
from trefliki.arena.exams.exam_file import read_shipped
from trefliki.arena.exams.losses import _mean_loss_interval

pytestmark = pytest.mark.filterwarnings("ignore::trefliki.errors.OtherRulesWarning")

SAMPLES = Path(__file__).parents[1] / "promises/samples"
SOLVED = Rules(2, 2)
QUICK = Rules(3, 2)  # Its judge plays in a fraction of a second.


class Cribber(BatchAgent):
    """Looks the answers up, and notes how it was asked."""

    def __init__(self, rules=None):
        self.answers = iter(np.nanargmax(exam_positions(rules).move_chances, axis=1))
        self.sizes = []
        self.threads = set()

    def act_batch(self, positions):
        self.sizes.append(len(positions))
        self.threads.add(threading.get_ident())
        return np.fromiter(self.answers, int, len(positions))


class Lapsing(BatchAgent):
    """Plays perfectly, but for the worst move wherever `lapses(positions)` holds."""

    def __init__(self, lapses):
        self.lapses = lapses
        self.perfect = load_agent("perfect")

    def act_batch(self, positions):
        own = self.perfect.move_chances(positions)[np.arange(len(positions)), :, positions.players]
        own[self.lapses(positions)] *= -1
        return np.nanargmax(own, axis=1)


def by_progress(weight):
    def chances(positions):
        odds = np.exp(weight * positions.pawns.sum(axis=2))
        return odds / odds.sum(axis=1, keepdims=True)

    return chances


@pytest.fixture
def plays(tmp_path, monkeypatch):
    """An empty cache, and a list that grows whenever a judge plays its games."""
    monkeypatch.setenv("TREFLIKI_CACHE", str(tmp_path / "cache"))
    played = []
    play_games = cache.play_games

    def counted(judge, *arguments):
        played.append(judge.name)
        return play_games(judge, *arguments)

    monkeypatch.setattr(cache, "play_games", counted)
    return played


# The positions.


@pytest.mark.parametrize("rules", [None, SOLVED, QUICK, Rules.preset("maedn", players=2, tries=3)])
def test_every_legal_move_has_its_answer_and_no_move_is_forced(rules):
    paper = exam_positions(rules)
    masks = paper.positions.action_masks()
    assert (masks == ~np.isnan(paper.move_chances)).all()
    assert masks.sum(axis=1).min() == 2
    assert len(paper.games) == len(paper)
    assert len(set(paper.games[:100])) > 70


@pytest.mark.parametrize(
    ("rules", "judge"), [(SOLVED, "perfect"), (QUICK, "master"), (Rules(2, 3), "master")]
)
def test_answers_are_the_judges_and_only_the_solvers_are_exact(rules, judge):
    paper = exam_positions(rules)
    graded = exam(judge, 500, rules)
    assert paper.judge == graded.judge
    assert (graded.judge.name, graded.is_exact) == (judge, judge == "perfect")
    assert ("estimated by master" in str(graded)) != graded.is_exact
    assert (graded.mean_loss, graded.value_error, graded.best_share) == (0, 0, 1)


def test_exam_1_is_that_of_its_rules_however_they_are_given():
    first = exam("greedy", 50)
    assert first == exam("greedy", 50, Rules(2), "perfect")
    assert first.mean_loss == pytest.approx(Exam.load(SAMPLES / "exam-1.json").mean_loss)
    turned = exam("greedy", 50, Rules(characters=["Treflinka", "Rudolf"]))
    assert (turned.is_exact, turned.mean_loss) == (True, first.mean_loss)


def test_losses_of_random_are_the_means_over_the_legal_moves():
    answers = exam_positions().move_chances[:77]
    expected = np.nanmax(answers, axis=1) - np.nanmean(answers, axis=1)
    assert exam("random", 77).losses == pytest.approx(expected)


def test_judges_games_begin_as_those_of_exam_1_did():
    """`master` makes the moves of perfect play in nearly every position."""
    played = _play(load_agent("master").for_rules(Rules(2)), Rules(2), range(2))
    shipped = read_shipped(Rules(2))
    for game in range(2):
        opening = played.positions.hashes[played.games == game][:5]
        assert np.isin(opening, shipped.positions.hashes[shipped.games == game]).all()


def test_editing_the_answers_does_not_change_the_exam():
    before = exam("greedy", 100)
    exam_positions().move_chances[:] = 0
    assert exam("greedy", 100) == before


def test_one_pawn_leaves_nothing_to_ask():
    assert len(exam_positions(Rules(4, 1))) == 0
    graded = exam("random", rules=Rules(4, 1), games=40)
    assert (graded.positions, len(graded.losses)) == (0, 0)
    assert graded.interval[0] < 0.25 < graded.interval[1]
    assert "No move is a choice" in str(graded)


# The losses.


def test_perfect_answers_lose_nothing():
    graded = exam(Cribber(), len(exam_positions()))
    assert (graded.best_share, graded.mean_loss, graded.mistakes) == (1, 0, ())


def test_agents_rank_as_they_play():
    graded = [exam(name, 4000) for name in ("greedy", "heuristic", "ppo", "expert", "master")]
    for weaker, stronger in itertools.pairwise(graded):
        assert weaker.mean_loss_interval[0] > stronger.mean_loss_interval[1]


def test_losses_and_value_error_follow_from_the_public_answers():
    paper = exam_positions()
    positions = paper.positions[:300]
    answers = paper.move_chances[:300]
    every = np.arange(300)
    judge = value_agent(by_progress(0.03))

    graded = exam(judge, 300)
    played = answers[every, judge.act_batch(positions)]
    own = judge.move_chances(positions)[every, :, positions.players]
    assert graded.losses == pytest.approx(np.nanmax(answers, axis=1) - played)
    assert graded.mean_loss == pytest.approx(graded.losses.mean())
    assert graded.value_error == pytest.approx(np.sqrt(np.nanmean((own - answers) ** 2)))
    assert exam("ppo", 300).value_error is None


def test_costliest_mistake_can_be_set_up_and_is_what_the_agent_plays():
    graded = exam("runner", 2000, QUICK)
    worst = graded.mistakes[0]
    assert worst.game(graded.rules).legal_actions()[0] == worst.action != worst.best_action
    assert worst.cost == graded.losses.max()


def test_illegal_answers_stop_the_exam_or_are_counted():
    with pytest.raises(TreflikiError, match="played the masked action 3"):
        exam(lambda observation: 3, 200)
    wrong = (exam_positions().positions[:200].action_masks()[:, 3] == 0).sum()
    assert exam(lambda observation: 3, 200, on_illegal="random").illegal_answers == wrong


@pytest.mark.parametrize("on_illegal", ["forfeit", "random"])
def test_illegal_answer_is_not_shown_as_a_move(on_illegal, tmp_path):
    graded = exam(lambda observation: 9, 20, on_illegal=on_illegal)
    assert {move.action for move in graded.mistakes} == {None}
    assert "illegal answer, best" in str(graded)
    graded.save(tmp_path / "exam.json")
    assert Exam.load(tmp_path / "exam.json") == graded


def test_observation_that_the_agent_is_not_given_gets_a_notice(recwarn):
    exam(lambda seen: seen["action_mask"].argmax(), 5, observation="board")
    assert not recwarn
    with pytest.warns(UserWarning, match="The observation board has no effect"):
        exam("greedy", 5, observation="board")


def test_positions_alone_are_refused_for_an_agent_with_memory_before_the_judge_plays(plays):
    class Remembering:
        def start_game(self, player): ...
        def act(self, game): ...

    with pytest.raises(TreflikiError, match="histor"):
        exam(Remembering(), 10, QUICK)
    assert not plays


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"positions": 0}, "positions must be"),
        ({"positions": 10**6}, "from 1 to 124169"),
        ({"positions": Rules(4)}, "positions must be"),
        ({"rules": 4}, "Expected Rules"),
        ({"judge": "ppo"}, "knows no winning chances"),
        ({"rules": Rules(4), "judge": "perfect"}, "takes two players"),
        ({"threads": 0}, "threads must be"),
        ({"progress": "no"}, "progress must be"),
    ],
)
def test_wrong_argument_is_named(options, message):
    with pytest.raises(TreflikiError, match=message):
        exam("greedy", **options)


# The intervals.


@pytest.mark.parametrize("agent", ["ppo", "heuristic", "runner", "random"])
def test_interval_of_a_short_exam_holds_the_mean_loss_of_the_whole(agent):
    every = read_shipped(Rules(2))
    whole = exam(agent, len(every.positions))
    rng = np.random.default_rng(0)
    for size in (1, 10, 50, 1000):
        samples = rng.integers(len(every.positions), size=(200, size))
        intervals = [
            _mean_loss_interval(whole.losses[some], every.part(some), every, may_forfeit=False)
            for some in samples
        ]
        assert sum(low <= whole.mean_loss <= high for low, high in intervals) >= 184


def test_interval_holds_for_an_agent_that_always_forfeits():
    options = {"rules": SOLVED, "on_illegal": "forfeit"}
    real = evaluate(lambda observation: 9, "perfect", games=2000, **options)
    low, high = exam(lambda observation: 9, 20, games=2000, **options).interval
    assert low <= real.win_rate < high


def test_interval_allows_for_an_agent_that_is_better_than_the_judge():
    graded = exam("perfect", 10, SOLVED, load_agent("expert", lookahead=0), games=2000)
    truth = exact_win_rate("perfect", "expert@lookahead=0", rules=SOLVED)
    assert graded.interval[0] < truth < graded.interval[1]
    assert truth > 0.5


def test_own_judge_is_played_against_and_named():
    judge = value_agent(by_progress(0.03))
    graded = exam("greedy", 100, QUICK, judge, games=600)
    plain = evaluate("greedy", judge, rules=QUICK, games=6000)
    assert (graded.is_exact, graded.against.name) == (False, "chances@lookahead=0")
    assert graded.interval[0] < plain.win_rate < graded.interval[1]


def test_short_match_against_perfect_allows_for_rare_bad_mistakes():
    agent = Lapsing(lambda positions: positions.hashes % 100 == 0)

    def against_perfect(games, seed):
        return evaluate(agent, agent.perfect, rules=SOLVED, games=games, seed=seed).against_perfect

    truth = against_perfect(4000, 1000).win_rate
    intervals = [against_perfect(30, seed).interval for seed in range(30)]
    assert sum(low <= truth <= high for low, high in intervals) >= 28


# How agents are asked.


def test_users_agent_gets_large_batches_on_the_callers_thread():
    cribber = Cribber()
    exam(cribber, 10_000, threads=4)
    assert cribber.sizes == [8192, 1808]
    assert cribber.threads == {threading.get_ident()}


def test_each_position_is_a_new_game_to_an_agent(plays):
    ids = []

    class Noting(BatchAgent):
        def act_batch(self, positions):
            ids.extend(positions.game_ids.tolist())
            return positions.action_masks().argmax(axis=1)

    for rules in (QUICK, QUICK, None, None):  # Played, from the cache, and shipped.
        exam(Noting(), 1000, rules)
    assert len(set(ids)) == 4000


def test_text_model_has_all_its_requests_in_flight():
    all_in_flight = threading.Barrier(64, timeout=60)

    def answer(prompt):
        all_in_flight.wait()
        return "Answer: 0"

    agent = text_agent(answer, concurrency=64)
    assert exam(agent, 192, on_illegal="random").positions == 192
    assert not all_in_flight.broken


def test_threads_change_no_result(plays, tmp_path):
    alone = exam("expert", 3000, QUICK, threads=1)
    shutil.rmtree(tmp_path / "cache")
    together = exam("expert", 3000, QUICK, threads=3)
    assert len(plays) == 2
    assert alone == together
    assert alone.losses.tolist() == together.losses.tolist()


# The cache.


def test_judge_plays_once_for_each_rules(plays):
    first = exam("random", 500, QUICK)
    again = exam("random", 500, QUICK)
    assert again == first
    assert again.losses.tolist() == first.losses.tolist()
    assert plays == ["master"]
    exam_positions(Rules(3, 2, tries=3))
    exam_positions(QUICK, load_agent("expert", lookahead=0))
    exam_positions(QUICK)
    assert plays == ["master", "master", "expert@lookahead=0"]


def test_damaged_file_is_made_anew(plays, tmp_path):
    judge = load_agent("expert", lookahead=0)
    first = exam("random", 500, QUICK, judge)
    [path] = (tmp_path / "cache/exams").iterdir()
    whole = path.read_bytes()
    middle = len(whole) // 2

    for damaged in (b"", whole[:middle], whole[:middle] + b"x" * 8 + whole[middle + 8 :]):
        path.write_bytes(damaged)
        assert exam("random", 500, QUICK, judge) == first
    exam_positions(QUICK, judge)
    assert len(plays) == 4


def test_users_judge_is_never_taken_from_the_cache(plays, tmp_path):
    file = tmp_path / "weight.txt"

    def from_a_file(positions):
        return by_progress(float(file.read_text()))(positions)

    for weight in (0.03, 0.03, 0.05):
        file.write_text(str(weight))
        assert (
            exam(value_agent(by_progress(weight)), 500, QUICK, value_agent(from_a_file)).value_error
            == 0
        )
    assert len(plays) == 3


def test_exams_at_the_same_time_leave_one_sound_file(plays, tmp_path):
    judge = load_agent("expert", lookahead=0)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: exam("random", 500, QUICK, judge), range(3)))
    plays.clear()
    assert results == [exam("random", 500, QUICK, judge)] * 3
    assert not plays
    assert len(list((tmp_path / "cache/exams").iterdir())) == 1


# Stored results.


def test_result_of_0_2_is_exam_1_with_the_estimate_that_it_had():
    stored = Exam.load(SAMPLES / "exam-1.json")
    assert (stored.rules, stored.judge.name, stored.is_exact) == (Rules(2), "perfect", True)
    assert (stored.losses, stored.value_error) == (None, None)
    assert (stored.games, stored.win_rate) == (None, pytest.approx(0.17854448327287914))


def test_stored_result_under_other_rules_keeps_every_field():
    path = SAMPLES / "exam-1-other-rules.json"
    stored = Exam.load(path)
    assert (stored.rules, stored.judge.name, stored.is_exact) == (QUICK, "master", False)
    assert holds(stored.to_json(), path)


def test_command_takes_rules_and_a_judge_and_prints_a_result_that_loads(command, tmp_path):
    options = ("--players", 3, "--pawns", 2, "--judge", "expert", "--positions", 500, "--json")
    printed = command("exam", "greedy", *options).stdout
    (tmp_path / "exam.json").write_text(printed, "utf-8")
    assert Exam.load(tmp_path / "exam.json") == exam("greedy", 500, QUICK, "expert")
    assert "losses" not in json.loads(printed)
