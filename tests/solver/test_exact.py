import functools
import json
import pickle
import threading

import numpy as np
import pytest
from typer.testing import CliRunner

from trefliki import BatchAgent, Positions, Rules, load_agent
from trefliki.arena import best_response, evaluate, exact_win_rate
from trefliki.cli import app
from trefliki.errors import AgentError, RulesError
from trefliki.solver import count_states
from trefliki.solver.match import ExactMatch, FixedPolicy
from trefliki.system.threads import limited_threads

pytestmark = pytest.mark.filterwarnings("ignore::trefliki.errors.OtherRulesWarning")

TWO_PAWNS = Rules(2, 2)
HOUSE = Rules.preset("maedn", players=2, pawns=2, tries=3)
NEIGHBOURS = Rules(None, 2, ["Treflik", "Rudolf"], tries=3)


@functools.cache
def response_to(agent, rules=TWO_PAWNS):
    return best_response(agent, rules=rules, threads=2)


def assert_match_agrees(exact, agent, against, rules, games):
    played = evaluate(agent, against, rules=rules, games=games, seed=5).win_rate
    assert played == pytest.approx(exact, abs=3.5 * 0.5 / games**0.5)


def first_or_last(positions, takes_last):
    masks = positions.action_masks()
    return np.where(takes_last, 3 - masks[:, ::-1].argmax(axis=1), masks.argmax(axis=1))


class BySeat(BatchAgent):
    """Plays as `greedy` in the first seat, and as `runner` in the second."""

    def __init__(self):
        self.threads = set()

    def act_batch(self, positions):
        self.threads.add(threading.get_ident())
        clever = load_agent("greedy").act_batch(positions)
        return np.where(positions.players == 0, clever, load_agent("runner").act_batch(positions))


class Dawdler(BatchAgent):
    """Moves its last pawn, which keeps both on the track and makes games long."""

    def act_batch(self, positions):
        return first_or_last(positions, True)


def test_win_rate_agrees_with_an_independent_value_iteration():
    rate = exact_win_rate("heuristic", "random", rules=TWO_PAWNS)
    assert type(rate) is float
    assert rate == pytest.approx(0.601447, abs=1e-6)


@pytest.mark.parametrize(("agent", "value"), [("random", 0.659244), ("greedy", 0.574851)])
def test_best_response_agrees_with_an_independent_value_iteration(agent, value):
    assert response_to(agent).win_rate == pytest.approx(value, abs=1e-6)
    assert response_to(agent).exploitability == pytest.approx(value - 0.5, abs=1e-6)


def test_perfect_cannot_be_exploited():
    assert best_response("perfect", rules=TWO_PAWNS).exploitability < 1e-6


@pytest.mark.parametrize("rules", [HOUSE, NEIGHBOURS], ids=["house", "neighbours"])
def test_win_rate_agrees_with_a_long_match(rules):
    exact = exact_win_rate("heuristic", "random", rules=rules)
    assert_match_agrees(exact, "heuristic", "random", rules, 400_000)


@pytest.mark.parametrize("rules", [TWO_PAWNS, NEIGHBOURS], ids=["usual", "neighbours"])
def test_seated_response_wins_what_it_promises(rules):
    response = response_to("greedy", rules)
    assert_match_agrees(response.win_rate, response, "greedy", rules, 30_000)


def test_response_wins_as_much_in_an_exact_match_of_its_own():
    response = response_to("random")
    rate = exact_win_rate(response, "random", rules=TWO_PAWNS)
    assert rate == pytest.approx(response.win_rate, abs=1e-7)


def assert_fixed_point(values, player, own, other, turns):
    """Each stored chance is the mean over the faces, of the chances after the agents' moves."""

    def backed_up(turns):
        total = np.zeros(len(turns))
        for face in range(1, 7):
            thrown = turns.throw(face)
            waits = thrown.dice > 0
            moves = thrown[waits]
            is_own = moves.players == player
            after = moves.play(np.where(is_own, own.act_batch(moves), other.act_batch(moves)))
            total[waits] += stored(after)
            total[~waits] += stored(thrown[~waits])
        return total / 6

    def stored(turns):
        chances = values.chances(turns, player)
        is_later_try = turns.misses > 0
        if is_later_try.any():
            chances[is_later_try] = backed_up(turns[is_later_try])
        return chances

    assert stored(turns) == pytest.approx(backed_up(turns), abs=1e-7)


@pytest.mark.parametrize("player", range(2))
def test_values_of_a_response_are_a_fixed_point_of_the_game_tree(player, positions):
    """In each seat and with three tries, which a match could check only roughly."""
    response = response_to("greedy", NEIGHBOURS)
    pawns = [game.pawns for seed in range(6) for game in positions(NEIGHBOURS, seed) if game.die]
    turns = Positions.from_arrays(NEIGHBOURS, pawns * 2, np.repeat([0, 1], len(pawns)))
    assert_fixed_point(response._by_player[player], player, response, load_agent("greedy"), turns)


def test_endgames_of_three_pawns_are_a_fixed_point_of_the_game_tree(positions):
    """Unlike those of two pawns, their rows are wider than a stretch, and shared among threads."""
    rules = Rules(2, 3)
    own, other = load_agent("heuristic"), load_agent("greedy")
    match = ExactMatch(rules, *(FixedPolicy(one.choose, False, True) for one in (own, other)))
    match._homes = [(2, 2), (2, 1), (2, 0)]
    with limited_threads(2):
        values = match.solve(0, lambda *_: None)

    games = [game for seed in range(20) for game in positions(rules, seed) if game.die]
    pawns = [game.pawns for game in games if game.pawns[0][1] >= 40]
    assert any(placement[1][0] < 40 for placement in pawns)
    turns = Positions.from_arrays(rules, pawns * 2, np.repeat([0, 1], len(pawns)))
    assert_fixed_point(values, 0, own, other, turns)


def test_threads_do_not_change_the_result():
    alone = best_response("greedy", rules=TWO_PAWNS, threads=1)
    assert alone.sha256() == response_to("greedy").sha256()


def test_agent_that_plays_by_its_seat_is_solved_in_both_and_from_one_thread():
    agent = BySeat()
    response = best_response(agent, rules=TWO_PAWNS)
    halves = response_to("greedy").win_rate + response_to("runner").win_rate
    assert response.win_rate == pytest.approx(halves / 2, abs=1e-7)
    assert agent.threads == {threading.get_ident()}


def test_long_games_are_solved_as_closely(monkeypatch):
    """The sweeps converge most slowly where pawns are captured most often."""
    monkeypatch.setattr("trefliki.agents.own.ObjectAgent.knows_its_seat", False)  # For speed.
    rate = exact_win_rate(Dawdler(), "greedy", rules=TWO_PAWNS)
    monkeypatch.setattr("trefliki.solver.match._TOLERANCE", 1)
    assert rate == pytest.approx(exact_win_rate(Dawdler(), "greedy", rules=TWO_PAWNS), abs=1e-7)


@pytest.mark.parametrize("agent", ["ppo", "expert", "heuristic", "perfect"])
def test_agents_that_are_asked_in_one_seat_play_alike_in_the_other(agent, positions):
    games = [game for seed in range(20) for game in positions(TWO_PAWNS, seed) if game.die]
    asked = Positions.of(games)
    swapped = Positions.from_arrays(TWO_PAWNS, asked.pawns[:, ::-1], 1 - asked.players, asked.dice)
    assert (load_agent(agent).act_batch(asked) == load_agent(agent).act_batch(swapped)).all()
    assert (asked.observe() == swapped.observe()).all()


def test_one_pawn_leaves_nothing_to_choose():
    rules = Rules(None, 1, ["Treflik", "Treflinka"])
    assert exact_win_rate(lambda _: 0, ["ppo"], rules=rules) == pytest.approx(0.5, abs=1e-7)


class Noisy(BatchAgent):
    def __init__(self, epsilon):
        self.epsilon = epsilon
        self.rng = np.random.default_rng(0)

    def act_batch(self, positions):
        return first_or_last(positions, self.rng.random(len(positions)) < self.epsilon)


class CountsItsMoves(BatchAgent):
    def __init__(self):
        self.seen = set()

    def act_batch(self, positions):
        ids = positions.game_ids.tolist()
        is_known = [one in self.seen for one in ids]
        self.seen.update(ids)
        return first_or_last(positions, is_known)


class PlaysByTheGamesSeed(BatchAgent):
    def act_batch(self, positions):
        return load_agent("random").act_batch(positions)


class Remembers:
    def start_game(self, player): ...

    def act(self, game):
        return game.legal_actions()[0]


@pytest.mark.parametrize(
    ("agent", "reason"),
    [
        (Noisy(0.5), "not a function of the position"),
        (Noisy(2e-5), "not a function of the position"),
        (CountsItsMoves(), "not a function of the position"),
        (PlaysByTheGamesSeed(), "not a function of the position"),
        (Remembers(), "has memory"),
        (lambda _: 3, "masked action 3"),
    ],
    ids=["random", "rarely random", "by game id", "by seed", "start_game", "illegal"],
)
def test_agent_that_is_no_function_of_the_position_is_refused(agent, reason):
    with pytest.raises(AgentError, match=reason):
        best_response(agent, rules=TWO_PAWNS)


def test_opponent_is_checked_too():
    with pytest.raises(AgentError, match="'Noisy' is not a function"):
        exact_win_rate("random", Noisy(0.5), rules=TWO_PAWNS)


@pytest.mark.parametrize("rules", [Rules(2), Rules(3, 1), None])
@pytest.mark.parametrize("function", [best_response, exact_win_rate])
def test_larger_game_is_refused_with_its_size_and_a_way_on(function, rules):
    with pytest.raises(RulesError, match=f"{count_states(rules or Rules()):,} states.*evaluate"):
        function("heuristic", rules=rules)


@pytest.fixture
def notices(monkeypatch, capsys):
    """What a best response says before its work, which is then stopped."""

    def stop(*_):
        raise KeyboardInterrupt

    def said(agent, pawns, **options):
        with pytest.raises(KeyboardInterrupt):
            best_response(agent, rules=Rules(2, pawns), **options)
        return capsys.readouterr().err

    monkeypatch.setattr("trefliki.solver.match.ExactMatch.solve", stop)
    monkeypatch.setattr("trefliki.system.limits.memory_left", lambda: 12 * 10**9)
    return said


def first_legal(seen):
    return seen["action_mask"].argmax()


def test_three_pawns_say_their_cost_before_the_work(notices):
    assert "2.1 GB of memory" in notices("random", 3)
    assert "GB" not in notices("random", 3, progress=False)


def test_slow_agent_is_announced_with_its_questions_in_the_seats_that_it_can_tell_apart(
    notices, monkeypatch
):
    monkeypatch.setattr("trefliki.arena.exact.matches._SECONDS_WORTH_A_NOTICE", 0)
    assert "some 4 million positions" in notices(first_legal, 2)
    assert "some 9 million positions" in notices(first_legal, 2, observation=lambda at: at.pawns)
    assert "some 9 million positions" in notices(Dawdler(), 2)


def test_match_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr("trefliki.system.limits.memory_left", lambda: 10**9)
    with pytest.raises(RulesError, match=r"this process has 1\.0 GB left"):
        best_response("random", rules=Rules(2, 3))


def test_response_prints_its_figures():
    assert "win rate 57.485" in str(response_to("greedy"))
    assert "exploitability 7.485" in str(response_to("greedy"))


def test_response_is_a_value_for_its_own_rules():
    response = response_to("greedy")
    assert pickle.loads(pickle.dumps(response)).win_rate == response.win_rate
    with pytest.raises(AttributeError):
        response.win_rate = 1
    with pytest.raises(AgentError, match="was computed for 2 players, pawns=2"):
        evaluate(response, "greedy", rules=HOUSE, games=2)


def test_commands():
    run = functools.partial(CliRunner().invoke, app)
    figures = json.loads(run("exploit random --pawns 2 --json").stdout)
    assert figures["win_rate"] == pytest.approx(0.659244, abs=1e-6)
    assert figures["exploitability"] == pytest.approx(0.159244, abs=1e-6)
    assert "is 0.0000 points" in run("exploit random --pawns 1").stdout

    match = "eval random --against heuristic --players 2 --pawns 2 --exact --json"
    assert json.loads(run(match).stdout)["win_rate"] == pytest.approx(1 - 0.601447, abs=1e-6)
    assert "16,052,754,015 states" in str(run("exploit random").exception)


@pytest.mark.parametrize("solved", [exact_win_rate, best_response])
def test_observation_that_no_agent_is_given_gets_a_notice(solved):
    with pytest.warns(UserWarning, match="The observation board has no effect"):
        solved("greedy", rules=Rules(2, pawns=1), observation="board")
