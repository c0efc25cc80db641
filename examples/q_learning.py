"""Linear Q-learning with hand-made features and rewards for events, and its learning curve."""

import gymnasium
import numpy as np
from matplotlib.figure import Figure

import trefliki
from trefliki.arena import evaluate

RULES, GAMES, RATE, DISCOUNT, EXPLORATION = trefliki.Rules(players=2), 256, 0.05, 0.5, 0.1
REWARDS = {"capture": 0.5, "captured": -0.5, "enter": 0.3, "home": 0.3, "win": 0.3, "loss": -0.3}


def features(positions):
    """(n, 4, 7): what each action would do."""
    own, other = positions.sides[:, 0, :, None], positions.sides[:, 1, None, :]
    target = np.where(own < 0, 0, own + positions.dice[:, None, None])
    # The other player's pawns on the track, as we count the squares.
    other = np.where((other >= 0) & (other < 40), (other + 20) % 40, np.nan)

    def hunted(square):
        behind = (square - other) % 40
        return ((behind >= 1) & (behind <= 6) & (square >= 0) & (square < 40)).any(axis=2)

    captures, enters, home = (target == other).any(axis=2), own[:, :, 0] < 0, target[:, :, 0] >= 40
    columns = (
        captures,
        enters,
        home,
        hunted(own),
        hunted(target),
        own[:, :, 0] / 40,
        np.ones_like(home),
    )
    return np.stack(columns, axis=2)


def best(moves, masks):
    return np.where(masks, moves @ weights, -np.inf).argmax(axis=-1)


class Learner(trefliki.BatchAgent):
    def act_batch(self, positions):
        return best(features(positions), positions.action_masks())


envs = gymnasium.make_vec(
    "Trefliki-v0",
    GAMES,
    players=2,
    observation=features,
    rewards=REWARDS,
    autoreset_mode="SameStep",
)
weights, chance, games, curve = np.zeros(7), np.random.default_rng(0), np.arange(GAMES), []
moves, infos = envs.reset(seed=0)
for step in range(401):
    if step % 50 == 0:
        result = evaluate(Learner(), "random", rules=RULES, games=2000, seed=step)
        curve.append((step * GAMES, result.win_rate, *result.interval))
    masks = infos["action_mask"]
    at_random = (masks * (1 + chance.random(masks.shape))).argmax(axis=1)
    actions = np.where(chance.random(GAMES) < EXPLORATION, at_random, best(moves, masks))
    chosen = moves[games, actions]
    moves, rewards, ended, _, infos = envs.step(actions)
    ahead = moves[games, best(moves, infos["action_mask"])] @ weights
    errors = rewards + DISCOUNT * ahead * ~ended - chosen @ weights
    weights += RATE * errors @ chosen / GAMES

steps, rates, lows, highs = np.array(curve).T
axes = Figure().subplots()
axes.plot(steps, rates)
axes.fill_between(steps, lows, highs, alpha=0.2)
axes.set(xlabel="Steps", ylabel="Win rate against random")
axes.figure.savefig("q_learning.png")
print(evaluate(Learner(), "random", rules=RULES, games=20_000, seed=1))
