import copy
import itertools
import pickle

import numpy as np
import pyspiel
import pytest
from open_spiel.python import observation, policy
from open_spiel.python.algorithms import mcts
from open_spiel.python.algorithms.tabular_qlearner import QLearner
from open_spiel.python.bots.policy import PolicyBot
from open_spiel.python.bots.uniform_random import UniformRandomBot

from trefliki import Game, Rules
from trefliki.arena import evaluate
from trefliki.errors import AgentError, RulesError
from trefliki.openspiel import bot_agent, spiel_game, spiel_state

SMALL = Rules(players=2, pawns=2)
GAME = spiel_game(SMALL)
RNG = np.random.RandomState(0)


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


@pytest.mark.parametrize("preset", ["trefliki", "maedn"])
def test_every_option_takes_effect_beside_a_preset_and_in_every_copy(preset):
    names = ("forced_clearing", "forced_entry", "move_in_home")
    for values in itertools.product([None, False, True], repeat=3):
        options = {name: one for name, one in zip(names, values, strict=True) if one is not None}
        game = pyspiel.load_game("python_trefliki", {"preset": preset, "players": 3} | options)
        copies = (
            game,
            copy.deepcopy(game),
            pickle.loads(pickle.dumps(game)),
            pyspiel.load_game(str(game)),
        )
        for twin in copies:
            assert twin.new_initial_state().state.rules == Rules.preset(
                preset, players=3, **options
            )


def test_preset_that_all_the_other_parameters_contradict_is_refused():
    with pytest.raises(RulesError, match="Leave out either the preset"):
        pyspiel.load_game(
            "python_trefliki(characters=,forced_clearing=False,forced_entry=False,"
            "move_in_home=False,pawns=4,players=2,preset=maedn,tries=1)"
        )


def test_information_states_tell_positions_apart_and_nothing_is_private(positions):
    states = {game.state for game in positions(SMALL)}
    assert len({spiel_state(one).information_state_string(0) for one in states}) == len(states)

    private = pyspiel.IIGObservationType(perfect_recall=False, public_info=False)
    observer = observation.make_observation(GAME, private)
    assert observer.string_from(spiel_state(Game(SMALL, 0).state), 0) == ""


class Follower(pyspiel.Bot):
    """It knows the game only from what it is told."""

    def inform_action(self, state, player, action):
        self.state.apply_action(action)

    def step(self, state):
        return self.state.legal_actions()[-1]


class Restartable(Follower):
    def restart_at(self, state):
        self.state = state.clone()


class WithoutPlayerId:
    def step(self, state):
        return (state.legal_actions(0) or [pyspiel.INVALID_ACTION])[0]


@pytest.mark.parametrize(
    "bot",
    [
        lambda player: pyspiel.make_uniform_random_bot(player, 1),
        lambda player: UniformRandomBot(player, RNG),
        pyspiel.make_policy_bot(GAME, 0, 1, pyspiel.UniformPolicy()),
        mcts.MCTSBot(GAME, 2, 2, mcts.RandomRolloutEvaluator(1, RNG, max_length=4)),
        Restartable(),
        lambda player: PolicyBot(
            player, np.random.default_rng(0), policy.UniformRandomPolicy(GAME)
        ),
    ],
)
def test_bot_plays_from_every_seat(bot):
    result = evaluate(bot_agent(bot), "random", rules=SMALL, games=4)
    assert (result.games, result.illegal_answers) == (4, 0)


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        (pyspiel.make_uniform_random_bot(0, 1), "belongs to player 0.*function"),
        (lambda player: pyspiel.make_uniform_random_bot(1 - player, 1), "belongs to player"),
        (UniformRandomBot(1, RNG), "belongs to player 1"),
        (WithoutPlayerId(), "found no move.*seat of player 1"),
        (
            pyspiel.MCTSBot(GAME, pyspiel.RandomRolloutEvaluator(1, 0), 2, 3, 9, True, 0, False),
            "C[+]",
        ),
        (lambda _: pyspiel.ISMCTSBot(0, pyspiel.RandomRolloutEvaluator(1, 0), 2, 3), "C[+]"),
        (lambda player: pyspiel.make_stateful_random_bot(GAME, player, 1), "state of its own"),
        (Follower(), "restart_at"),
        (lambda player: player, "must return an OpenSpiel bot"),
        (QLearner(0, 4), "takes time steps"),
        (policy.UniformRandomPolicy(GAME), "is a policy.*PolicyBot"),
        ("mcts", "Expected an OpenSpiel bot"),
    ],
)
def test_bot_that_cannot_play_is_refused_with_the_cause(bot, cause):
    with pytest.raises(AgentError, match=cause):
        evaluate(bot_agent(bot), "random", rules=SMALL, games=4)


def test_python_exits_cleanly_once_the_game_is_registered(python):
    python("import sys, trefliki.openspiel; sys.held_to_the_end = trefliki.openspiel")
