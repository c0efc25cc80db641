"""Self-play on the batched engine: REINFORCE for a linear policy that plays every seat."""

import numpy as np

import trefliki
from trefliki.arena import evaluate

RULES, GAMES = trefliki.Rules(players=2), 512


def moves_of(positions):
    """(games, 4, 32): the features of each action."""
    return positions.observe()[:, 190:].reshape(-1, 4, 32)


class Linear(trefliki.BatchAgent):
    def __init__(self):
        self.weights = np.zeros(32, np.float32)

    def scores(self, moves, masks):
        return np.where(masks, moves @ self.weights, -1e9)

    def act_batch(self, positions):
        return self.scores(moves_of(positions), positions.action_masks()).argmax(axis=1)


policy, chance = Linear(), np.random.default_rng(0)
batch, games = trefliki.Batch(RULES, GAMES, seed=0), np.arange(GAMES)
for _ in range(20):
    batch.reset()
    gradients = np.zeros((GAMES, RULES.players, 32))
    while not batch.over.all():
        moves = moves_of(batch)  # All zero in a game that is over.
        scores = policy.scores(moves, batch.action_masks())
        actions = (scores + chance.gumbel(size=scores.shape)).argmax(axis=1)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        expected = np.einsum("ga,gaf->gf", odds / odds.sum(axis=1, keepdims=True), moves)
        gradients[games, batch.players] += moves[games, actions] - expected
        batch.step(actions)
    rewards = np.where(batch.winners[:, None] == np.arange(RULES.players), 1, -1)
    policy.weights += np.einsum("gp,gpf->f", rewards, gradients) / GAMES

result = evaluate(policy, "random", rules=RULES, games=2000)
low, high = result.interval
print(f"Wins {result.win_rate:.1%} ({low:.1%} to {high:.1%}) of {result.games} games")
