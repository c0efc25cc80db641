import numpy as np
import pytest

from trefliki import Record, Rules, TreflikiError, load_agent
from trefliki.arena import Evaluation, evaluate

TWO = Rules(2)


def lowest_action(observation):
    return observation["action_mask"].argmax()


@pytest.mark.parametrize("players", [2, 3, 4])
@pytest.mark.parametrize("agent", ["random", "heuristic", "ppo"])
def test_agent_against_itself_gets_its_fair_share(agent, players):
    result = evaluate(agent, agent, rules=Rules(players), games=1200)
    assert result.win_rate == result.fair_share == 1 / players
    assert result.interval[0] < result.fair_share < result.interval[1]


@pytest.mark.parametrize(("players", "games"), [(2, 40), (2, 1000), (3, 300), (4, 400)])
def test_intervals_cover(players, games):
    rules = Rules(players, pawns=2)
    truth = evaluate("greedy", "random", rules=rules, games=1_200_000, seed=10**6).win_rate
    intervals = [
        evaluate("greedy", "random", rules=rules, games=games, seed=seed).interval
        for seed in range(1000)
    ]
    covered = np.mean([low <= truth <= high for low, high in intervals])
    assert 0.93 <= covered <= (0.99 if games < 100 else 0.975)


def test_precision_is_reached_without_bias():
    rules = Rules(2, pawns=2)
    truth = evaluate("greedy", "random", rules=rules, games=2_000_000, seed=10**6).win_rate
    results = [evaluate("greedy", "random", rules=rules, precision=2, seed=s) for s in range(200)]
    widths = np.array([high - low for low, high in (result.interval for result in results)]) / 2
    assert widths.max() <= 0.0205
    assert widths.mean() > 0.015
    assert np.mean([result.win_rate for result in results]) == pytest.approx(truth, abs=0.002)


def test_seed_fixes_the_result():
    first, again, other = (evaluate("random", games=400, seed=seed) for seed in (1, 1, 2))
    assert first == again
    assert first.throws_per_game != other.throws_per_game


def test_own_function_and_object_play_the_same_games_as_the_baseline_they_copy():
    class Runner:
        def act(self, game):
            return game.legal_actions()[0]

    results = [evaluate(agent, rules=TWO, games=200) for agent in ("runner", lowest_action, Runner)]
    assert len({(result.wins, result.throws_per_game) for result in results}) == 1


def test_saved_games_add_up_to_the_result(tmp_path):
    result = evaluate("greedy", "random", rules=Rules(3), games=36, save_games=tmp_path)
    records = [Record.load(path) for path in sorted(tmp_path.glob("game-*.json"))]
    seats = [record.names.index("greedy") for record in records]
    won = [record.winner == seat for record, seat in zip(records, seats, strict=True)]
    captures = sum(
        throw.player == seat and throw.captured is not None
        for record, seat in zip(records, seats, strict=True)
        for throw in record.throws
    )
    assert [seat.wins for seat in result.by_seat] == [sum(won[seat::3]) for seat in range(3)]
    assert result.throws_per_game == np.mean([len(record.throws) for record in records])
    assert result.captures_per_game == captures / 36
    starts = [(seat, record.throws[0].player) for record, seat in zip(records, seats, strict=True)]
    assert {starts.count(start) for start in starts} == {4}
    assert len({tuple(throw.die for throw in record.throws[:40]) for record in records[:3]}) == 1
    with pytest.raises(TreflikiError, match="already holds saved games"):
        evaluate("greedy", games=4, save_games=tmp_path)


def test_result_loads_back(tmp_path):
    result = evaluate("greedy", "perfect", rules=Rules(2, 2), games=100, luck_adjusted="perfect")
    result.save(tmp_path / "result.json")
    assert Evaluation.load(tmp_path / "result.json") == result


def test_games_are_rounded_up_to_whole_deals():
    with pytest.warns(UserWarning, match="Playing 12 games in place of 10"):
        assert evaluate("greedy", games=10).games == 12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"games": 0}, "games must be a whole number from 1"),
        ({"precision": 0}, "precision must be from"),
        ({"games": 4, "precision": 1}, "either games or precision"),
        ({"against": "perfect"}, "'perfect' cannot play here"),
        ({"against": lambda observation: 1 / 0}, "'<lambda>' raised ZeroDivisionError"),
        ({"against": lambda observation: 3}, "'<lambda>' played the masked action 3"),
        ({"luck_adjusted": "greedy"}, "knows no winning chances"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(TreflikiError, match=message):
        evaluate("greedy", **arguments)


def test_perfect_has_no_regret():
    exact = evaluate("perfect", "perfect", rules=Rules(2, 2), games=1000).against_perfect
    assert (exact.win_rate, exact.best_share, exact.mistakes) == (0.5, 1, ())


@pytest.mark.parametrize(("agent", "reference"), [("random", 0.345), ("heuristic", 0.440)])
def test_regret_agrees_with_counted_wins(agent, reference):
    result = evaluate(agent, "perfect", rules=Rules(2, 2), games=60_000)
    assert result.against_perfect.win_rate == pytest.approx(result.win_rate, abs=0.006)
    assert result.against_perfect.win_rate == pytest.approx(reference, abs=0.004)


def test_costliest_mistakes_load_as_games():
    rules, perfect = Rules(2, 2), load_agent("perfect")
    mistakes = evaluate("runner", "perfect", rules=rules, games=200).against_perfect.mistakes
    assert [move.cost for move in mistakes] == sorted((m.cost for m in mistakes), reverse=True)
    assert mistakes
    for move in mistakes:
        game = move.game(rules)
        chances = {action: of[game.player] for action, of in perfect.move_chances(game).items()}
        assert (move.action, move.best_action) == (game.legal_actions()[0], perfect.act(game))
        assert move.cost == pytest.approx(chances[move.best_action] - chances[move.action])
