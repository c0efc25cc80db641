import inspect
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from trefliki import Positions, Record, Rules, State, TreflikiError, load_agent
from trefliki.arena import Evaluation, compare, evaluate, tournament
from trefliki.rules.observation import FEATURES_SIZE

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
        ({"precision": 0}, "precision, in percentage points, must be a finite number from"),
        ({"games": 4, "precision": 1}, "either games or precision"),
        ({"against": "perfect"}, "'perfect' cannot play here"),
        ({"against": lambda observation: 1 / 0}, "'<lambda>' raised ZeroDivisionError"),
        ({"against": lambda observation: 3}, "'<lambda>' played the masked action 3"),
        ({"luck_adjusted": "greedy"}, "knows no winning chances"),
        ({"luck_adjusted": ""}, "Unknown agent ''"),
        ({"luck_adjusted": 2}, "luck_adjusted must be True or False"),
        ({"progress": "no"}, "progress must be True or False"),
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


def test_mixed_table_sits_clockwise_from_the_agent(tmp_path):
    table = ["greedy", "random", "ppo"]
    result = evaluate("heuristic", table, games=8, save_games=tmp_path, luck_adjusted=True)
    assert [one.name for one in result.opponents] == table
    for path in tmp_path.glob("game-*.json"):
        record = Record.load(path)
        assert "heuristic greedy random ppo" in " ".join(record.names * 2)
        greedy, seat = load_agent("greedy"), record.names.index("greedy")
        moves = (throw for throw in record.throws if throw.action is not None)
        assert all(
            greedy.act(game) == move.action
            for move, game in zip(moves, record.replay(), strict=False)
            if move.player == seat
        )


def test_starts_are_played_from_every_seat_and_their_die_is_no_luck():
    rules = Rules(2, pawns=2)
    starts = Positions.of([State(rules, [[41, 24], [8, 2]], 0, 4)])
    result = evaluate(
        "perfect", "perfect", rules=rules, games=4000, starts=starts, luck_adjusted="perfect"
    )
    assert result.by_seat[0].win_rate == pytest.approx(
        load_agent("perfect").chances(starts)[0, 0], abs=0.02
    )
    lopsided = partial(evaluate, "perfect", "runner", rules=rules, starts=starts)
    assert lopsided(games=1000, luck_adjusted="perfect").luck_adjusted.win_rate == pytest.approx(
        lopsided(games=100_000).win_rate, abs=0.005
    )


@pytest.mark.parametrize("answer", [3, -1, "pass", None, 10**30])
def test_illegal_answers_are_counted_and_the_match_goes_on(answer, tmp_path):
    match = partial(evaluate, lambda seen: answer, "random", rules=Rules(2, 3), games=200)
    lost = match(on_illegal="forfeit", save_games=tmp_path)
    unfinished = [path for path in tmp_path.glob("*.json") if Record.load(path).winner is None]
    assert lost.illegal_answers == len(unfinished) > 190
    assert lost.wins <= 200 - len(unfinished)
    drawn = match(on_illegal="random")
    assert (drawn.win_rate, drawn.opponent_illegal_answers) == (0.5, 0)  # It is `random` now.
    assert f"{drawn.illegal_answers:,} by the agent" in str(drawn)
    drawn.save(tmp_path / "result")
    assert Evaluation.load(tmp_path / "result") == drawn


def test_forfeits_bias_neither_luck_adjustment_nor_regret():
    def superstitious(seen):
        return 3 if seen["observation"][9:14].any() else lowest_action(seen)

    result = evaluate(
        superstitious,
        "perfect",
        rules=Rules(2, 2),
        games=8000,
        on_illegal="forfeit",
        luck_adjusted="perfect",
    )
    assert result.illegal_answers > 1000
    for estimate in (result.luck_adjusted, result.against_perfect):
        assert estimate.win_rate == pytest.approx(result.win_rate, abs=0.012)


def test_games_that_ended_before_a_failure_stay_saved(tmp_path):
    asked = []
    evaluate(lambda seen: asked.append(0) or lowest_action(seen), rules=Rules(2, 2), games=200)
    with pytest.raises(TreflikiError, match="IndexError"):
        evaluate(
            lambda seen: asked.pop() + asked[0] + lowest_action(seen),  # The last answer fails.
            rules=Rules(2, 2),
            games=200,
            save_games=tmp_path,
        )
    records = [Record.load(path) for path in tmp_path.glob("game-*.json")]
    assert 0 < len(records) < 200
    assert None not in {record.winner for record in records}


def test_users_names_stay_text_in_a_terminal_and_a_notebook():
    lowest_action.__name__ = "<b>\x1b[2J\nWin rate 100%"
    try:
        result = evaluate(lowest_action, games=4)
    finally:
        lowest_action.__name__ = "lowest_action"
    assert str(result).startswith("<b>?[2J?Win rate 100% against heuristic")
    assert "<b>" not in result._repr_html_()
    assert f"<td>{result.win_rate:.2%}</td>" in result._repr_html_()


def test_every_entrants_wins_and_each_deals_outcome(tmp_path):
    table = ["greedy", "random", "runner"]
    result = evaluate("heuristic", table, rules=Rules(4, 2), games=40, save_games=tmp_path)
    records = [Record.load(path) for path in sorted(tmp_path.glob("game-*.json"))]
    winners = [record.names[record.winner] for record in records]
    assert result.wins_by_entrant == tuple(map(winners.count, ["heuristic", *table]))
    assert result.outcomes.tolist() == (np.reshape(winners, (10, 4)) == "heuristic").tolist()

    result.save(tmp_path / "result")
    loaded = Evaluation.load(tmp_path / "result")
    assert (loaded.wins_by_entrant, loaded.outcomes) == (result.wins_by_entrant, None)


def test_stored_sample_has_every_entrants_wins():
    sample = Path(__file__).parents[1] / "promises/samples/evaluation-1-entrants.json"
    stored = Evaluation.load(sample)
    again = evaluate("heuristic", ["greedy", "random"], rules=Rules(3), games=30)
    assert stored.wins_by_entrant == again.wins_by_entrant
    assert stored.to_json() == sample.read_text("utf-8")


def test_observation_that_no_agent_is_given_gets_a_notice():
    with pytest.warns(UserWarning, match="The observation board has no effect"):
        evaluate("ppo", games=4, observation="board")


def by_size(observation):
    """Its move depends on the encoding that it is given."""
    legal = observation["action_mask"].nonzero()[0]
    return legal[observation["observation"].size % len(legal)]


OTHER_VALUES = {
    "against": "random",
    "rules": Rules(2, pawns=3),
    "games": 60,
    "precision": 20,
    "seed": 1,
    "luck_adjusted": True,
    "observation": lambda positions: np.zeros((len(positions), 1 + FEATURES_SIZE), np.float32),
    "starts": [State(Rules(2, pawns=2), [[41, 24], [8, 2]], 0, 4)],
    "on_illegal": "forfeit",
    "mixed": True,
}
# Other tests show what these do, which is never to change a result.
BESIDE_THE_RESULT = {"save_games", "out", "resume", "scheduler", "threads", "progress"}


@pytest.mark.parametrize(
    "match",
    [
        partial(evaluate, by_size),
        partial(compare, by_size, "greedy"),
        partial(tournament, [by_size, "greedy"]),
    ],
)
def test_every_option_changes_the_result(match):
    usual = {"rules": Rules(2, pawns=2), "games": 40}
    result = match(**usual)
    for name in inspect.signature(match).parameters.keys() - BESIDE_THE_RESULT:
        other = {name: OTHER_VALUES[name]} | ({"games": None} if name == "precision" else {})
        assert match(**usual | other) != result, name
