import numpy as np
import pytest

from trefliki import Game, Record, Rules, TreflikiError, load_agent, value_agent
from trefliki.arena import analyse
from trefliki.solver import solve


def played(rules, *names):
    game, agents = Game(rules, seed=3), [load_agent(name, seed=0) for name in names]
    while game.winner is None:
        game.play(agents[game.player].act(game))
    return Record.of(game, names)


@pytest.mark.parametrize("tries", [1, 3])
def test_exact_where_a_table_applies(tries):
    rules = Rules(2, pawns=2, tries=tries)
    record = played(rules, "perfect", "runner")
    analysis = analyse(record)
    opening = solve(rules).chances([[-1, -1]] * 2, record.throws[0].player)
    assert analysis.judge == "perfect"
    assert analysis.chances[0] == pytest.approx(opening, abs=1e-5)
    assert {mistake.played.player for mistake in analysis.mistakes} == {1}
    assert analysis.given_away[0] == 0
    # The result is the opening chances, the luck and what the opponent gave away.
    explained = opening[0] + analysis.luck[0] + analysis.given_away[1]
    assert explained == pytest.approx(1 - record.winner, abs=1e-3)


def test_master_judges_elsewhere():
    record = played(Rules(3), "master", "random", "runner")
    analysis = analyse(record)
    assert (analysis.judge, len(analysis.chances)) == ("master", len(record.throws) + 1)
    assert analysis.chances[-1][record.winner] == 1
    assert analysis.given_away[0] == pytest.approx(0, abs=1e-5)
    assert sum(analysis.luck) == pytest.approx(0, abs=1e-3)
    worst = analysis.mistakes[0]
    assert worst.played == record.throws[worst.throw - 1]
    assert worst.better.action != worst.played.action
    assert worst.cost == max(mistake.cost for mistake in analysis.mistakes)


def test_own_value_function_judges():
    record = played(Rules(2, pawns=2), "greedy", "runner")
    exact = analyse(record)
    own = analyse(record, value_agent(load_agent("perfect").chances))
    assert np.array(own.chances) == pytest.approx(np.array(exact.chances), abs=1e-5)
    assert own.luck == pytest.approx(exact.luck, abs=1e-4)
    assert own.given_away == pytest.approx(exact.given_away, abs=1e-4)


@pytest.mark.parametrize("lookahead", [0, 1])
def test_estimate_is_never_called_exact(lookahead):
    def perfect(positions):
        return np.full((len(positions), 3), 1 / 3)

    record = Record.of(Game(Rules(3), first=0, dice=[1, 6]))
    analysis = analyse(record, value_agent(perfect, lookahead))
    assert analysis.judge != "perfect"
    assert f"estimated by {analysis.judge}." in str(analysis)


def test_game_without_a_move_can_be_analysed():
    analysis = analyse(Record.of(Game(Rules(2, 1), first=0, dice=[6])))
    assert (len(analysis.chances), analysis.mistakes) == (1, ())


def test_judge_must_know_winning_chances():
    with pytest.raises(TreflikiError, match="'greedy' knows no winning chances"):
        analyse(Record.of(Game(seed=0)), "greedy")
