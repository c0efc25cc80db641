import pytest

from trefliki import load_agent
from trefliki.train.config_file import load_config
from trefliki.train.ppo.learner import PpoLearner


def test_move_is_charged_for_the_chances_that_it_gives_away():
    coached = {"ppo.coach": "perfect", "ppo.coach_weight": 3, "rules.pawns": 2, "games": 200}
    learner, perfect = PpoLearner(load_config("quick-plain", coached), None), load_agent("perfect")
    venv = learner.method.model.get_env()
    venv.reset()
    games = [learner.league.batch.game(slot) for slot in range(200)]
    actions = learner.league.masks.argmax(axis=1)
    _, rewards, ended, _ = venv.step(actions)
    for game, action, reward, over in zip(games, actions, rewards, ended, strict=True):
        if not over:
            lost = (
                perfect.chances(game)[game.player] - perfect.move_chances(game)[action][game.player]
            )
            assert reward == pytest.approx(-3 * lost, abs=1e-6)
    assert rewards[~ended].min() < -0.01
