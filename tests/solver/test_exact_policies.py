"""Exact answers for agents that play by chance, beside an independent value iteration's."""

import numpy as np
import pytest

from trefliki import Positions, Rules, State, load_agent, mixture, policy_agent
from trefliki.arena import best_response, collect, exact_chances, exact_win_rate
from trefliki.errors import AgentError, PositionError, RulesError

SMALL = Rules(2, pawns=2)


def uniform(positions):
    masks = positions.action_masks()
    return masks / masks.sum(axis=1, keepdims=True)


def test_reference_values():
    assert best_response("heuristic@epsilon=0.5", rules=SMALL).win_rate == pytest.approx(
        0.612221, abs=2e-6
    )
    rate = exact_win_rate("heuristic@epsilon=0.2", "greedy", rules=SMALL)
    assert rate == pytest.approx(0.495351, abs=2e-6)
    values = exact_chances(["heuristic", "greedy"], rules=SMALL)
    assert values(State(SMALL, [[17, 4], [0, -1]])) == pytest.approx((0.784454, 0.215546), abs=2e-6)


def test_own_probabilities_count_and_a_mixture_is_the_weighted_mean():
    against_random = exact_win_rate("heuristic", policy_agent(uniform), rules=SMALL)
    assert against_random == pytest.approx(0.601447, abs=2e-6)
    mixed = exact_win_rate("heuristic", mixture(["random", "heuristic"], [3, 1]), rules=SMALL)
    assert mixed == pytest.approx(0.75 * 0.601447 + 0.25 * 0.5, abs=2e-6)


def test_values_hold_at_every_moment_and_foretell_the_games():
    rules = Rules(characters=["Treflik", "Treflinka"], pawns=2, tries=3)
    agents = [load_agent("runner", epsilon=0.5), load_agent("heuristic")]
    values = exact_chances(agents, rules=rules)
    decisions = collect(agents, rules=rules, games=3000, observation="board")
    waiting = decisions.positions
    foretold = values(waiting)[np.arange(len(waiting)), decisions.player]
    assert np.mean((decisions.result > 0) - foretold) == pytest.approx(0, abs=0.015)

    later_try = Positions.from_arrays(rules, [[-1, -1], [12, 3]], 0, misses=[0, 1, 2])
    turns = Positions.of([waiting[:500].play(decisions.action[:500]), later_try])
    over_faces = np.mean([values(turns.throw(face)) for face in range(1, 7)], axis=0)
    np.testing.assert_allclose(values(turns), over_faces, atol=1e-6)
    assert values(State(rules, [[40, 41], [3, -1]])) == (1, 0)
    with pytest.raises(PositionError, match="computed for"):
        values(State(SMALL))


@pytest.mark.parametrize(
    "work", [best_response, lambda one, **more: exact_chances([one, "greedy"], **more)]
)
def test_mixture_is_refused_where_the_history_would_matter(work):
    with pytest.raises(AgentError, match=r"mixture.*history"):
        work(mixture(["greedy", "random"]), rules=SMALL)


def test_probabilities_that_change_are_refused():
    rng = np.random.default_rng(0)

    def noisy(positions):
        weights = positions.action_masks() * rng.random((len(positions), 4))
        return weights / weights.sum(axis=1, keepdims=True)

    with pytest.raises(AgentError, match="not a function of the position"):
        exact_win_rate(policy_agent(noisy), rules=SMALL)


def test_three_pawns_count_the_room_for_the_probabilities(monkeypatch):
    monkeypatch.setattr("trefliki.system.limits.memory_left", lambda: 6 * 10**9)
    with pytest.raises(RulesError, match=r"needs 10\.\d GB.*6\.0 GB left"):
        best_response("greedy@epsilon=0.1", rules=Rules(2, pawns=3))
