"""The `maedn` preset against OpenSpiel's game of that name, move by move."""

import pyspiel
import pytest

from trefliki import Rules

PASS, ENTER, FIRST_FIELD = 0, 1, 2


def their_action(progress):
    return ENTER if progress == -1 else FIRST_FIELD + progress


@pytest.mark.parametrize("players", [2, 3, 4])
def test_whole_games_agree(players, positions):
    theirs = pyspiel.load_game("maedn", {"players": players})
    compared = 0
    for seed in range(60):
        *before, end = positions(Rules.preset("maedn", players=players), seed)
        state, before = theirs.new_initial_state(), iter(before)
        # OpenSpiel has no lot. Throws of one, which nobody can use yet, pass the die on.
        while True:
            thrown = state.child(0)
            if thrown.current_player() == end.history[0].player:
                break
            state = thrown.child(PASS)
        for throw in end.history:
            state.apply_action(throw.die - 1)
            assert state.current_player() == throw.player
            if throw.action is None:
                assert state.legal_actions() == [PASS]
                state.apply_action(PASS)
            else:
                game = next(before)
                ours = [game.pawns[game.player][action] for action in game.legal_actions()]
                assert state.legal_actions() == sorted(map(their_action, ours))
                state.apply_action(their_action(throw.source))
                compared += 1
        assert state.is_terminal()
        assert state.returns()[end.winner] == max(state.returns()) > 0
    assert compared > 5000
