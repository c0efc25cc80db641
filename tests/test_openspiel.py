import pyspiel
import pytest

from trefliki import Rules
from trefliki.openspiel import spiel_game, spiel_state


@pytest.mark.parametrize(
    "options",
    [
        "",
        "(players=2,pawns=2,tries=3)",
        "(preset=maedn,pawns=2,characters=Treflinka+Mikolaj+Rudolf)",
    ],
)
def test_openspiels_own_random_sim_test(options):
    pyspiel.random_sim_test(
        pyspiel.load_game(f"python_trefliki{options}"), num_sims=2, serialize=True, verbose=False
    )


def test_it_plays_the_throws_of_a_game_to_the_same_end(positions):
    rules = Rules.preset("maedn", characters=["Treflinka", "Rudolf", "Mikołaj"], tries=3)
    *_, end = positions(rules)
    state = spiel_game(rules).new_initial_state().child(end.history[0].player)
    for throw in end.history:
        assert state.chance_outcomes() == [(face, 1 / 6) for face in range(6)]
        state.apply_action(throw.die - 1)
        if throw.action is not None:
            assert state.observation_tensor(throw.player) == state.state.observe().tolist()
            state.apply_action(throw.action)
    assert state.returns() == spiel_state(end.state).returns() == list(end.state.returns)
