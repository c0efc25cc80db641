import itertools

import numpy as np
import pytest

from trefliki import Batch, Game, Rules, load_agent
from trefliki.errors import AgentError, PositionError, RulesError
from trefliki.solver import count_states, solve


@pytest.mark.parametrize(
    ("pawns", "states"), [(1, 1_641), (2, 893_565), (3, 168_081_341), (4, 16_052_754_015)]
)
def test_state_count(pawns, states):
    assert count_states(Rules(2, pawns)) == states


@pytest.mark.parametrize(("pawns", "value"), [(1, 0.523984914), (2, 0.511858789)])
def test_first_players_chances(pawns, value):
    assert solve(Rules(2, pawns)).first_player_wins == pytest.approx(value, abs=1e-6)


def throws_from(rules, pawns, first, missed=()):
    """For each face, the placements and throwers that `Game` lets follow; None for a win.

    Later tries are spelt out, so each entry is a likelihood and the choices.
    """
    for die in range(1, 7):
        game = Game(rules, 0, pawns, first, [*missed, die, 6])
        if len(game.history) == len(missed):
            choices = []
            for action in game.legal_actions():
                (after := game.copy()).play(action)
                thrower = first if die == 6 else 1 - first
                choices.append(None if after.winner is not None else (after.pawns, thrower))
            yield 6.0 ** -(len(missed) + 1), choices
            continue
        following = game.history[len(missed) + 1 :]
        thrower = following[0].player if following else game.player
        if thrower == first and die != 6:
            yield from throws_from(rules, pawns, first, (*missed, die))
        else:
            yield 6.0 ** -(len(missed) + 1), [(pawns, thrower)]


@pytest.mark.parametrize(
    "rules", [Rules(2, 1), Rules(None, 1, ["Treflik", "Rudolf"], tries=3)], ids=["usual", "house"]
)
def test_one_pawn_against_plain_value_iteration(rules):
    gap = 10 * (rules.corners[1] - rules.corners[0])
    placements = [
        ((a,), (b,))
        for a, b in itertools.product(range(-1, 40), repeat=2)
        if min(a, b) < 0 or a != (b + gap) % 40
    ]
    states = {state: at for at, state in enumerate(itertools.product(placements, (0, 1)))}
    count = len(states)
    # A value is player 0's chances. The two last entries are the wins of player 0 and 1.
    sources, likelihoods, targets = map(np.array, zip(*(
        (at, likelihood, count + state[1] if only is None else states[only])
        for state, at in states.items()
        for likelihood, (only,) in throws_from(rules, *state)
    ), strict=True))  # fmt: skip
    values = np.append(np.full(count, 0.5), [1, 0])
    for _ in range(2000):
        values[:count] = np.bincount(sources, likelihoods * values[targets])
    solution = solve(rules)
    assert solution.states == len(placements)
    assert [solution.chances(*state)[0] for state in states] == pytest.approx(
        values[:count], abs=1e-6
    )


@pytest.mark.parametrize(
    "rules",
    [
        Rules(2, 2),
        Rules.preset("maedn", players=2, pawns=2, tries=3),
        Rules(None, 2, ["Treflinka", "Mikołaj"], forced_clearing=True),
    ],
    ids=["usual", "maedn", "neighbours"],
)
def test_two_pawn_values_are_a_fixed_point_of_game(rules, positions):
    solution = solve(rules)
    for game in itertools.chain(*(list(positions(rules, seed))[:-1] for seed in range(6))):
        for first in (0, 1):
            backed_up = sum(
                likelihood * max(solution.chances(*one)[first] if one else 1 for one in choices)
                for likelihood, choices in throws_from(rules, game.pawns, first)
            )
            assert solution.chances(game.pawns, first)[first] == pytest.approx(backed_up, abs=2e-7)


def test_perfect_plays_the_best_valued_move_alone_or_in_a_batch():
    rules, perfect = Rules(2, 2), load_agent("perfect")
    batch, solution = Batch(rules, 20, seed=0), solve(rules)
    for _ in range(30):
        batch.reset(batch.over)
        actions = perfect.act_batch(batch)
        for slot, action in enumerate(actions):
            game = batch.game(slot)
            moves, player = perfect.move_chances(game), game.player
            assert perfect.act(game) == action == max(moves, key=lambda move: moves[move][player])
            thrower = player if game.die == 6 else 1 - player
            game.play(action)
            if game.winner is None:
                assert moves[action] == pytest.approx(solution.chances(game.pawns, thrower))
        batch.step(actions)


def test_game_of_three_players_is_refused_with_its_size():
    with pytest.raises(RulesError, match=f"{count_states(Rules(3, 1)):,} states"):
        solve(Rules(3, 1))


def test_perfect_never_starts_the_large_solve():
    with pytest.raises(AgentError, match=r"cannot play here.*trefliki solve --pawns 4"):
        load_agent("perfect").act(Game(Rules(2)))


def test_impossible_placement_is_refused():
    with pytest.raises(PositionError, match="shares its square"):
        solve(Rules(2, 1)).chances([[20], [0]], 0)


def test_solution_is_immutable():
    solution = solve(Rules(2, 1))
    for name in ("rules", "path", "states"):
        with pytest.raises(AttributeError):
            setattr(solution, name, Rules(2, 2))


@pytest.mark.parametrize(
    ("pawns", "first"),
    [
        ([[44], [0]], 0),
        ([[-2], [0]], 0),
        ([[1.5], [0]], 0),
        ([[1, 2], [0, 3]], 0),
        (np.array([[2**63], [0]], np.uint64), 0),
        ([[40], [0]], 0),
        ([[1], [0]], 2),
        ([[1], [0]], -1),
    ],
)
def test_numbers_that_would_reach_outside_the_table_are_refused(pawns, first):
    with pytest.raises(PositionError):
        solve(Rules(2, 1)).chances(pawns, first)
