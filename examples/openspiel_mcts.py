"""OpenSpiel's Monte Carlo tree search against `heuristic`.

Usage: python examples/openspiel_mcts.py [GAMES SIMULATIONS]
"""

import sys

import numpy as np
from open_spiel.python.algorithms import mcts

import trefliki
from trefliki.arena import evaluate
from trefliki.openspiel import bot_agent, spiel_game

GAMES, SIMULATIONS = map(int, sys.argv[1:]) if len(sys.argv) > 1 else (200, 100)
RULES = trefliki.Rules(players=2)
rng = np.random.RandomState(0)


class Rollouts(mcts.RandomRolloutEvaluator):
    """OpenSpiel's own rollouts work too, but these run on the batched engine."""

    def evaluate(self, spiel_state):
        state = spiel_state.state
        dice = [state.die] if state.die else []
        games = [trefliki.Game(RULES, rng.randint(2**31), state.pawns, state.player, dice)]
        starts = trefliki.Positions.of(games)[[0] * self.n_rollouts]
        winners = trefliki.Batch.of(starts, rng.randint(2**31)).play_out("greedy")
        return 2 * np.bincount(winners, minlength=2) / self.n_rollouts - 1


bot = mcts.MCTSBot(spiel_game(RULES), 0.5, SIMULATIONS, Rollouts(64), random_state=rng)
print(evaluate(bot_agent(bot), "heuristic", rules=RULES, games=GAMES, luck_adjusted=True))
