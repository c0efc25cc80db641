from functools import partial

import numpy as np
import pytest

import trefliki
from trefliki import Batch, Game, Rules, TreflikiError, load_agent, value_agent
from trefliki.agents import value
from trefliki.arena import analyse, collect, evaluate, exam


def in_mid_game(rules, size=60, moves=70):
    batch = Batch(rules, size, seed=1)
    for _ in range(moves):
        batch.step(batch.action_masks().argmax(axis=1))
    return batch.positions


def even(positions):
    players = positions.rules.players
    return np.full((len(positions), players), 1 / players)


@pytest.mark.filterwarnings("ignore:Agent .expert")
@pytest.mark.parametrize("lookahead", [0, 1, 2])
@pytest.mark.parametrize("rules", [Rules(2), Rules(3, tries=3), Rules(4, pawns=2)])
def test_its_search_is_that_of_the_shipped_networks(rules, lookahead):
    mine = value_agent(load_agent("expert", lookahead=0).chances, lookahead)
    expert = load_agent("expert", lookahead=lookahead)
    positions = in_mid_game(rules)

    np.testing.assert_allclose(
        mine.move_chances(positions), expert.move_chances(positions), atol=1e-5
    )
    np.testing.assert_allclose(mine.chances(positions), expert.chances(positions), atol=1e-5)


def test_exact_values_make_the_perfect_player():
    rules = Rules(2, pawns=2)
    mine = value_agent(load_agent("perfect").chances)
    wins = [evaluate(agent, rules=rules, games=400).wins for agent in (mine, "perfect")]
    assert wins[0] == wins[1]


def test_the_function_gets_unfinished_turns_in_few_bounded_batches(monkeypatch):
    monkeypatch.setattr(value, "_LARGEST_BATCH", 1000)
    batches = []

    def noting(positions):
        batches.append(positions)
        return even(positions)

    positions = in_mid_game(Rules(2, pawns=1), size=500, moves=22)
    assert 0 < positions.over.sum() < 500
    value_agent(noting, lookahead=1).act_batch(positions)

    assert len(batches) <= 3
    for batch in batches:
        assert 0 < len(batch) <= 1000
        assert not batch.over.any()
        assert not batch.dice.any()


def test_a_win_is_certain_whatever_the_function_says():
    game = Game(Rules(2, pawns=2), pawns=[[41, 39], [5, -1]], first=0, dice=[1])
    assert value_agent(even).move_chances(game) == {1: (1.0, 0.0)}


def test_it_is_taken_wherever_a_judge_is():
    rules = Rules(2)
    mine = value_agent(load_agent("expert", lookahead=0).chances)
    expert = load_agent("expert", lookahead=0)

    mine_adjusted, adjusted = (
        evaluate("greedy", rules=rules, games=200, luck_adjusted=judge).luck_adjusted
        for judge in (mine, expert)
    )
    assert mine_adjusted.win_rate == pytest.approx(adjusted.win_rate, abs=1e-3)

    game = Game(rules, seed=3)
    while game.winner is None:
        game.play(game.legal_actions()[0])
    record = trefliki.Record.of(game)
    mine_analysed, analysed = (analyse(record, judge=judge) for judge in (mine, expert))
    assert mine_analysed.luck == pytest.approx(analysed.luck, abs=1e-4)

    mine_collected, collected = (
        collect("greedy", rules=rules, games=2, judge=judge) for judge in (mine, expert)
    )
    np.testing.assert_allclose(mine_collected.move_chances, collected.move_chances, atol=1e-5)

    mine_graded, graded = (exam(judge, positions=100) for judge in (mine, expert))
    assert mine_graded.value_error == pytest.approx(graded.value_error, abs=1e-5)


def leaning(positions, towards):
    return even(positions) + np.array([towards, -towards])


def test_its_name_tells_its_settings():
    agents = [
        value_agent(partial(leaning, towards=towards), lookahead)
        for towards, lookahead in [(0.1, 0), (0.2, 0), (0.1, 1)]
    ]
    assert [agent.name for agent in agents] == [
        "leaning(towards=0.1)",
        "leaning(towards=0.2)",
        "leaning(towards=0.1)@lookahead=1",
    ]


def by_player(positions):
    return load_agent("expert", lookahead=0).chances(positions)


def mover_first(positions):
    players = positions.rules.players
    columns = (positions.players[:, None] + np.arange(players)) % players
    return np.take_along_axis(by_player(positions), columns, axis=1)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_chances_may_come_with_the_mover_first(players):
    positions = in_mid_game(Rules(players))
    np.testing.assert_allclose(
        value_agent(mover_first, 1, order="mover").move_chances(positions),
        value_agent(by_player, 1).move_chances(positions),
    )


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize(
    ("chances", "declared", "seen"),
    [(mover_first, "players", "mover"), (by_player, "mover", "players")],
)
def test_the_other_order_is_refused(players, chances, declared, seen):
    with pytest.raises(TreflikiError, match=f'{chances.__name__}.*order="{seen}"'):
        evaluate(value_agent(chances, order=declared), rules=Rules(players), games=4)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda chances: chances[:, 0], "shape"),
        (lambda chances: chances[:1], "shape"),
        (lambda chances: None, "array of real numbers"),
        (lambda chances: chances.astype(str), "array of real numbers"),
        (lambda chances: chances * np.nan, r"\[nan, nan\] at index 0"),
        (lambda chances: chances + np.array([1, -1]), "between 0 and 1"),
        (lambda chances: chances / 2, "add up to 1"),
        (lambda chances: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_what_is_no_chances_names_the_function(spoil, words):
    def my_critic(positions):
        return spoil(even(positions))

    with pytest.raises(TreflikiError, match=f"my_critic.*{words}"):
        evaluate(value_agent(my_critic), rules=Rules(2), games=20)


@pytest.mark.parametrize(
    "arguments", [("expert",), (even, 4), (even, -1), (even, 1.5), (even, 0, "seats")]
)
def test_wrong_arguments_are_refused(arguments):
    with pytest.raises(TreflikiError):
        value_agent(*arguments)
